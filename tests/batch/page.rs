//! `report.html` in Chromium.

use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use crate::support::{FOLDS, Folder, assert_has};
use crate::{BATCH, corpus};

const HELPERS: &str = r#"
    const all = (selector) => [...document.querySelectorAll(selector)];
    const texts = (selector) => all(selector).map((it) => it.textContent);
    const type = (text) => {
        all("input")[0].value = text;
        all("input")[0].dispatchEvent(new Event("input"));
        return texts("[role=status]")[0];
    };
    const press = (text) => all("button").find((it) => it.textContent === text).click();
    const names = () => texts(".change td:nth-child(2)");
"#;

/// What the JavaScript function body `script` returns in the report of the run `out`.
fn browse(folder: &Folder, script: &str) -> Value {
    let probe = format!(
        "<script>{{ {HELPERS} let answer;
           try {{ answer = (() => {{ {script} }})(); }} catch (error) {{ answer = error.stack; }}
           document.documentElement.textContent = encodeURIComponent(JSON.stringify(answer)); }}</script>"
    );
    folder.write("probe.html", [folder.bytes("out/report.html"), probe.into()].concat());
    let is_root = folder.path("probe.html").metadata().unwrap().uid() == 0;
    let run = folder.succeed(&format!(
        "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
         --disable-background-networking --disable-component-update --user-data-dir=profile \
         {} --dump-dom probe.html",
        if is_root { "--no-sandbox" } else { "" }
    ));
    let encoded = run.stdout.split(['<', '>']).find(|it| it.contains('%')).expect(&run.stdout);
    let mut parts = encoded.split('%');
    let mut bytes = parts.next().unwrap().as_bytes().to_vec();
    for part in parts {
        bytes.push(u8::from_str_radix(&part[..2], 16).unwrap());
        bytes.extend(part[2..].bytes());
    }
    serde_json::from_slice(&bytes).unwrap()
}

const EVIL: &str = "</script><script>window.pwned=1</script><!--<img src=x onerror=window.pwned=1>";

const WITH_CONTEXT: &str = r#"
define i32 @guarded(i32 %0, ptr %p) !dbg !3 {
  %2 = icmp ult i32 %0, 8
  br i1 %2, label %3, label %7
3:
  %4 = and i32 %0, 7
  %5 = mul i32 %4, 3
  %6 = lshr i32 %5, 9, !dbg !4
  ret i32 %6
7:
  %8 = va_arg ptr %p, i32
  ret i32 %8
}
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2)
!2 = !DIFile(filename: "guard.c", directory: "")
!3 = distinct !DISubprogram(name: "guarded", file: !2, unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 42, scope: !3)
"#;

#[test]
fn the_page_draws_sorts_searches_and_keeps_names_as_text() {
    let folder = corpus(2);
    folder.put("in/<script>/<b>.ll", FOLDS.replace("@folds", &format!("@\"{EVIL}\"")));
    folder.put("in/two/guard.ll", WITH_CONTEXT);
    folder.put("in/two/<i>bad.ll", "define");
    assert_eq!(folder.run("peepsat batch in --out out").status, Some(1));
    let seen = browse(
        &folder,
        r##"const seen = {
            projects: texts("#projects td:first-child"),
            failures: texts("#failures td:first-child"),
            bars: ["savings", "gains", "rules", "time", "slowest"].map((id) => all(`#${id} .bar`).length > 0),
            unmodelled: texts("#unmodelled .label"),
            first: names()[0],
        };
        press("function");
        seen.sorted = names();
        press("function");
        seen.reversed = names().reverse();
        seen.found = [type("USUB.sat two/"), type("no such thing"), type("<script>")];
        all(".change")[0].click();
        seen.diff = [texts("del").length, texts("ins")];
        type("guard.c:42");
        all(".change")[0].dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
        seen.facts = texts("dd").join("\n");
        navigator.clipboard.writeText = async (text) => { seen.copied = text; };
        press("Copy");
        seen.pwned = window.pwned ?? all("img, i, #changes b, #projects b").length;
        seen.fetched = performance.getEntriesByType("resource").length;
        return seen;"##,
    );
    assert_eq!(seen["projects"], json!(["<script>", "one", "two"]), "{seen}");
    assert_eq!(seen["failures"], json!(["two/<i>bad.ll"]));
    assert_eq!(seen["bars"], json!([true, true, true, true, true]));
    assert_eq!((&seen["unmodelled"], &seen["first"]), (&json!(["va_arg"]), &json!("guarded")));
    assert_eq!(seen["sorted"], json!([EVIL, "folds0", "folds1", "guarded"]));
    assert_eq!(seen["reversed"], seen["sorted"]);
    assert_eq!(seen["found"], json!(["1 to 1 of 1", "No change", "1 to 1 of 1"]));
    assert_eq!(seen["diff"], json!([2, ["%left = call i8 @llvm.usub.sat.i8(i8 %x, i8 %y)"]]));
    assert_eq!((&seen["pwned"], &seen["fetched"]), (&json!(0), &json!(0)));
    for fact in ["@guarded at two/guard.ll:2", "guard.c:42", "proved"] {
        assert_has(seen["facts"].as_str().unwrap(), fact);
    }
    folder.write("pair.ll", seen["copied"].as_str().unwrap());
    folder.verify("pair.ll");
    folder.succeed("peepsat verify pair.ll");
}

const BY_AXIOM: &str = r#"
target triple = "amdgcn-amd-amdhsa"
define float @inverse() {
  %r = call float @llvm.amdgcn.rcp.f32(float 2.0)
  ret float %r
}
"#;

#[test]
fn an_axiom_is_shown_with_its_statement_and_never_as_proved() {
    let folder = Folder::with(&[("gpu.ll", BY_AXIOM)]);
    assert_has(&folder.succeed(&format!("{BATCH} gpu.ll --out out")).stderr, "changes: 1 axiom;");
    let summary = folder.json("out/summary.json");
    assert_eq!(summary["verdicts"], json!({ "axiom": 1 }));
    let seen = browse(
        &folder,
        r#"all(".change")[0].click();
        return [texts(".change td")[4], texts("dd").join(" "), type("proved")];"#,
    );
    assert_eq!([&seen[0], &seen[2]], ["axiom", "No change"]);
    assert_has(seen[1].as_str().unwrap(), summary["axioms"][0]["statement"].as_str().unwrap());
}

#[test]
fn a_hundred_thousand_changes_make_one_page_of_rows() {
    let folder = Folder::with(&[]);
    let module: String = (0..500).map(|it| FOLDS.replace("@folds", &format!("@f{it}_"))).collect();
    (0..200).for_each(|index| folder.put(&format!("in/p{}/m{index}.ll", index % 7), &module));
    folder.succeed(&format!("{BATCH} in --out out --dry-run"));
    let seen = browse(
        &folder,
        r#"const seen = [type(""), all("*").length < 2000];
        press("Next");
        seen.push(texts("[role=status]")[0], type("f499_"), type("f499_ m199.ll"));
        all(".change")[0].click();
        return [...seen, texts(".pair")[0].includes("@tgt")];"#,
    );
    let counts = ["1 to 50 of 100,000", "51 to 100 of 100,000", "1 to 50 of 200", "1 to 1 of 1"];
    assert_eq!(seen, json!([counts[0], true, counts[1], counts[2], counts[3], true]));
}

#[test]
fn a_pair_carries_what_its_proof_knew() {
    let body = |name: &str, parameter: &str, lines: &str| {
        format!("define i8 @{name}(i8 {parameter}, i8 %y) {{\n{}\n}}\n", lines.replace("; ", "\n"))
    };
    let module = [
        body(
            "branch",
            "%0",
            "%2 = icmp ult i8 %0, 8; br i1 %2, label %3, label %5; 3:; %4 = and i8 %0, 7; ret i8 %4; 5:; ret i8 %y",
        ),
        body("ranged", "range(i8 0, 8) %x", "%r = and i8 %x, 7; ret i8 %r"),
        body(
            "reused",
            "%x",
            "%a = xor i8 %x, %y; store i8 %a, ptr null; %r = xor i8 %a, %y; ret i8 %r",
        ),
        body(
            "sibling",
            "%x",
            "%a = add nsw i8 %x, %y; store i8 %a, ptr null; %r = add i8 %y, %x; ret i8 %r",
        ),
        body("cases", "%x", "switch i8 %x, label %no [i8 2, label %yes i8 6, label %yes]; yes:; %r = or i8 %x, 2; ret i8 %r; no:; ret i8 %y"),
        "define float @finite(float nofpclass(ninf nnorm nsub nzero nan) %x) {\n %r = call float @llvm.fabs.f32(float %x)\n ret float %r\n}\n".to_string(),
    ];
    let folder = Folder::with(&[("a.ll", &module.concat())]);
    folder.succeed("peepsat batch a.ll --out out");
    for row in folder.rows("out") {
        folder.write(
            "pair.ll",
            row["changes"][0]["pair"].as_str().unwrap_or_else(|| panic!("{row}")),
        );
        folder.verify("pair.ll");
        folder.succeed("peepsat verify pair.ll");
    }
}
