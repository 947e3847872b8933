//! The `@src` and `@tgt` of a change.

use crate::support::Folder;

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
            "%a = add nsw i8 %x, %y; store i8 %a, ptr null; %n = sub i8 0, %y; %r = sub i8 %x, %n; ret i8 %r",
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
