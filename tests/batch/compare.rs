use crate::support::{FOLDS, Folder, assert_has};
use crate::{BATCH, corpus};

/// In `a`, only `@folds0` is optimized. In `b`, only the two others are.
fn runs() -> Folder {
    let folder = corpus(2);
    folder.put("in/two/odd.ll", FOLDS.replace("@folds", "@\"x|`y`<b>\""));
    folder.succeed("peepsat batch in --out all");
    let spared = |run: &str, keeps: fn(&str) -> bool| {
        let unchanged = |mut row: serde_json::Value| {
            if !keeps(row["name"].as_str().unwrap()) {
                row["changes"] = serde_json::json!([]);
                row["counts"]["instructions_after"] = row["counts"]["instructions_before"].clone();
            }
            format!("{row}\n")
        };
        let rows: String = folder.rows("all").into_iter().map(unchanged).collect();
        folder.put(&format!("{run}/results.jsonl"), rows);
    };
    spared("a", |name| name == "folds0");
    spared("b", |name| name != "folds0");
    folder
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn wins_and_losses_are_listed_as_text_and_markdown() {
    let folder = runs();
    let rule = folder.rows("all")[0]["changes"][0]["rules"][0].as_str().unwrap().to_string();
    let text = squeezed(&folder.succeed("peepsat compare a b/results.jsonl").stdout);
    assert_has(&text, "2 won and 1 lost of 5 functions; instructions left: 12 -> 11.");
    assert_has(&text, &format!("two/m1.ll folds1 0.0 1.0 +{rule}"));
    assert_has(text.split_once("Lost").unwrap().1, &format!("folds0 1.0 0.0 -{rule}"));
    assert_has(&text, &format!("{rule} 1 2 +1"));
    let markdown = squeezed(&folder.succeed("peepsat compare a b --markdown").stdout);
    assert_has(&markdown, "| `two/odd.ll` | `` x\\|`y`<b> `` | 0.0 | 1.0 |");
    assert_has(&folder.succeed("peepsat compare a b --limit 1").stdout, "Won (1 of 2)");
    assert_has(&folder.succeed("peepsat compare a a").stdout, "0 won and 0 lost");
}

#[test]
fn a_new_target_is_compared_by_its_own_costs() {
    let folder = corpus(2);
    folder.succeed(&format!("{BATCH} in --out a"));
    folder.write("in/two/m1.ll", FOLDS);
    folder.succeed(&format!("{BATCH} in --out b --mtriple x86_64"));
    let text = folder.succeed("peepsat compare a b").stdout;
    assert_has(&text, "The cost models differ");
    assert_has(&text, "2 functions of A, 1 of B");
}

#[test]
fn malformed_newer_and_unrelated_results_are_refused() {
    let folder = runs();
    let rows = folder.read("a/results.jsonl");
    folder.write("windows", format!("\u{feff}{}\r\n", rows.replace('\n', "\r\n")));
    assert_has(&folder.succeed("peepsat compare a windows").stdout, "0 won and 0 lost of 5");
    for (text, message) in [
        (rows.replacen('\n', "\n{\"version\": oops}\n", 1), "c:2:13: expected value"),
        (rows.replace("\"version\":1", "\"version\":2"), "upgrade peepsat"),
        (rows.replace(".ll", ".bc"), "no function in common"),
    ] {
        folder.write("c", text);
        assert_has(&folder.refuse("peepsat compare a c"), message);
    }
}
