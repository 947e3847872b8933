//! Input that is malformed, cut short, huge or wrongly asked for.

use crate::support::{FOLDS, Folder, STAYS, assert_has, in_project};

#[test]
fn malformed_modules_get_place_and_cause() {
    let cases = [
        ("%r = add i8 %x, %nope\n  ret i8 %r", "2:19: `%nope` is not a defined value"),
        ("%r = add i16 %x, 1\n  ret i8 0", "2:16: `%x` is not of type i16"),
        ("%r = add i8 %x, 1", "3:1: the block that ends here has no terminator"),
        ("%x = add i8 1, 1\n  ret i8 %x", "2:3: `%x` is defined twice"),
        ("%r = add i8 %r, 1\n  ret i8 %r", "2:15: `%r` is not defined on every path"),
        ("br label %nowhere", "2:12: `%nowhere` is not a defined block"),
        ("call void @missing()\n  ret i8 0", "2:13: `@missing` is not defined"),
        ("ret i8 ?", "2:10: unexpected character '?'"),
        ("%r = add i8 %x,\n  ret i8 %r", ""),
    ];
    for (body, message) in cases {
        let folder = Folder::with(&[("in.ll", &format!("define i8 @f(i8 %x) {{\n  {body}\n}}\n"))]);
        for command in ["opt", "explain"] {
            let error = folder.refuse(&format!("peepsat {command} in.ll"));
            assert_has(&error, &format!("error: in.ll:{message}"));
        }
    }
}

#[test]
fn fault_is_found_even_outside_the_selected_functions() {
    let text = format!("{FOLDS}define i8 @bad() {{\n  ret i8 %x\n}}\n");
    assert_has(&Folder::with(&[("in.ll", &text)]).refuse("peepsat opt in.ll --func folds"), ":7:");
}

#[test]
fn file_cut_anywhere_after_a_define_is_refused() {
    let whole = std::fs::read_to_string(in_project("tests/opt/files/debug.ll")).unwrap();
    let start = whole.find("define").unwrap() + 1;
    for end in start..whole.trim_end().len() {
        let result = peepsat::optimize("in.ll", &whole.as_bytes()[..end], &Default::default());
        assert!(matches!(result, Err(peepsat::Error::Syntax { .. })), "{}", &whole[..end]);
    }
}

#[test]
fn other_kinds_of_file_are_refused() {
    let folder = Folder::with(&[("in.ll", FOLDS), ("in.c", "int main() { return 0; }\n")]);
    assert_has(&folder.refuse("peepsat opt in.c"), "in.c:1:");
    assert_has(&folder.refuse("peepsat opt missing.ll"), "missing.ll: ");
    folder.succeed("llvm-as-22 in.ll -o in.bc");
    folder.write("cut.bc", &folder.bytes("in.bc")[..100]);
    assert_has(&folder.refuse("peepsat opt cut.bc"), "cut.bc: ");
}

#[test]
fn wrong_flags_are_refused() {
    let folder = Folder::with(&[("in.ll", FOLDS)]);
    for flag in ["--cost best", "--jobs 0", "--func [", "--llvm-version 13", "--frobnicate"] {
        let name = flag.split(' ').next().unwrap();
        assert_has(&folder.refuse(&format!("peepsat opt in.ll {flag}")), name);
    }
}

#[test]
fn failure_harms_no_existing_file() {
    let folder = Folder::with(&[("in.ll", FOLDS), ("cut.ll", &FOLDS[..50]), ("out.ll", STAYS)]);
    folder.refuse("peepsat opt cut.ll -o out.ll");
    folder.refuse("peepsat opt in.ll -o out.ll --report no/such/folder.json");
    folder.refuse("peepsat opt in.ll -o out.ll --rules missing.rules");
    assert_eq!(folder.read("out.ll"), STAYS);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 3);
}

#[test]
fn output_is_replaced_whole_and_not_written_over() {
    let folder = Folder::with(&[("in.ll", FOLDS), ("out.ll", STAYS)]);
    let reader = std::fs::File::open(folder.path("out.ll")).unwrap();
    folder.succeed("peepsat opt in.ll -o out.ll");
    assert_eq!(std::io::read_to_string(reader).unwrap(), STAYS);
    assert_has(&folder.read("out.ll"), "usub.sat");
}

#[test]
fn report_may_not_take_the_place_of_a_module() {
    let folder = Folder::with(&[("in.ll", FOLDS)]);
    for flags in ["--report ./in.ll", "--report out.ll -o out.ll", "--report -"] {
        assert_has(&folder.refuse(&format!("peepsat opt in.ll {flags}")), "--report");
    }
    assert_eq!(folder.read("in.ll"), FOLDS);
    assert_has(&folder.pipe("peepsat opt - -o out.ll --report -", b"").stdout, "\"version\": 1");
}

#[test]
fn long_chain_ends_within_its_budget_and_stays_right() {
    const LENGTH: usize = 100_000;
    let mut text = "define i32 @main() {\n  %v0 = call i32 @getpagesize()\n".to_string();
    (0..LENGTH).for_each(|n| text += &format!("  %v{} = add i32 %v{n}, 1\n", n + 1));
    text +=
        &format!("  %r = sub i32 %v{LENGTH}, %v0\n  ret i32 %r\n}}\ndeclare i32 @getpagesize()\n");
    let folder = Folder::with(&[("in.ll", &text)]);
    folder.succeed("peepsat opt in.ll -o out.ll --report r.json");
    let totals = &folder.json("r.json")["totals"];
    assert!(totals["changes"].as_u64() > Some(0) && totals["out_of_budget"].as_u64() > Some(0));
    let folded = folder.succeed("opt-22 -passes=instcombine -S out.ll").stdout;
    assert_has(&folded, &format!("ret i32 {LENGTH}"));
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    for (open, close) in [("[1 x ", "]"), ("{ ", " }"), ("<{ ", " }>")] {
        let ty = format!("{}i8{}", open.repeat(100_000), close.repeat(100_000));
        let text = format!("define {ty} @deep({ty} %x) {{\n  ret {ty} %x\n}}\n");
        let run =
            Folder::with(&[("in.ll", &format!("{text}{FOLDS}"))]).succeed("peepsat opt in.ll");
        assert!(run.stdout.starts_with(&text) && run.stdout.contains("usub.sat"));
    }
}
