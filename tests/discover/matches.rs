use crate::support::{Folder, assert_has};
use crate::{FLIP, FLIPPED, function, pair};

const RULE: &str = "(version 1)
(rule flip (xor (xor ?x (and ?y #m)) #c) => (xor ?x (or ?y #c)) if (eq #m (not #c)))";

fn corpus() -> Folder {
    let shared = format!("{FLIP}; call void @use(T %a)");
    let module = [("alone", FLIP), ("shared", &shared), ("other", &FLIP.replace("-9", "-11"))];
    let module: String = module.iter().map(|(name, body)| function(name, "i32", body)).collect();
    let folder = Folder::with(&[("flip.rules", RULE), ("pair.ll", &pair("i8", FLIP, FLIPPED))]);
    std::fs::create_dir_all(folder.path("all/zip/optimized")).unwrap();
    folder.write("all/zip/optimized/a.ll", module + "declare void @use(i32)\n");
    folder
}

#[test]
fn occurrences_are_split_by_what_stands_in_the_way() {
    let folder = corpus();
    let text = folder.succeed("peepsat match flip.rules all").stdout;
    assert_has(&text, "flip: 1 single-use, 1 multi-use, 1 guard failed");
    assert_has(&text, "single-use in zip: 1\n    all/zip/optimized/a.ll:4: @alone");
    assert_has(&text, "@other: the guard (eq #m (not #c)) failed");
    folder.write("m.json", folder.succeed("peepsat match flip.rules all --json").stdout);
    assert_eq!(folder.json("m.json")["rules"]["flip"]["multi_use"][0]["function"], "shared");
}

#[test]
fn a_pair_matches_at_other_widths() {
    assert_has(
        &corpus().succeed("peepsat match pair.ll all").stdout,
        ": 1 single-use, 1 multi-use",
    );
}

#[test]
fn a_bad_file_is_named_and_costs_only_itself() {
    let folder = corpus();
    folder.write("all/zip/bad.ll", "define i8 @f(");
    let run = folder.run("peepsat match flip.rules all");
    assert_eq!(run.status, Some(1));
    assert_has(&run.stderr, "skipped: all/zip/bad.ll:1:");
    assert_has(&run.stdout, "@alone");
}
