//! Input past each limit in `docs/limits.md`, with a gigabyte of address space, and odd but fine
//! input.

use assert_cmd::cargo::cargo_bin_cmd;

use crate::support::{FOLDS, Folder, assert_has};

const CONFINED: &str = concat!("prlimit --as=1000000000 ", env!("CARGO_BIN_EXE_peepsat"), " -j1");

/// `x + 0`, on that type.
fn plus_zero(ty: &str) -> String {
    format!("define {ty} @f({ty} %x) {{\n  %r = add {ty} %x, zeroinitializer\n  ret {ty} %r\n}}\n")
}

#[test]
fn huge_files_are_refused_unread() {
    let folder = Folder::with(&[("in.ll", FOLDS)]);
    for (name, size, command, message) in [
        ("big.ll", 1 << 31, "opt", "big.ll: larger than the limit of 2048 MiB"),
        ("big.ll", 1 << 31, "verify", "big.ll: larger than the limit of 2048 MiB"),
        ("big.rules", 1 << 25, "verify", "big.rules: larger than the limit of 32 MiB"),
    ] {
        std::fs::File::create(folder.path(name)).unwrap().set_len(size + 1).unwrap();
        assert_has(&folder.refuse(&format!("{CONFINED} {command} {name}")), message);
    }
    let endless = folder.refuse(&format!("{CONFINED} opt in.ll --rules /dev/zero"));
    assert_has(&endless, "larger than the limit");
}

#[test]
fn types_are_optimized_up_to_their_limits_and_untouched_past_them() {
    let optimize = |ty: &str| {
        let folder = Folder::with(&[("in.ll", &plus_zero(ty))]);
        folder.succeed(&format!("{CONFINED} opt in.ll")).stdout
    };
    for ty in ["i128", "<64 x i128>"] {
        assert_has(&optimize(ty), &format!("ret {ty} %x"));
    }
    let deep = format!("{}i8{}", "<1 x ".repeat(100_000), ">".repeat(100_000));
    for ty in ["i129", "i8388608", "<65 x i8>", "<4294967295 x i8>", "<vscale x 2 x i8>", &deep] {
        assert!(optimize(ty) == plus_zero(ty), "{ty:.20}");
    }
}

#[test]
fn deep_constants_and_metadata_are_untouched() {
    let nest = |open: &str, inner: &str, close: &str| {
        format!("{}{inner}{}", open.repeat(100_000), close.repeat(100_000))
    };
    let (sum, node) = (nest("add (i8 1, i8 ", "1", ")"), nest("!{", "", "}"));
    let text =
        format!("define i8 @f(i8 %x) {{\n  %r = add i8 %x, {sum}\n  ret i8 %r\n}}\n!0 = {node}\n");
    let run = Folder::with(&[("in.ll", &text)]).succeed(&format!("{CONFINED} opt in.ll"));
    assert!(run.stdout == text);
}

#[test]
fn rules_past_their_limits_are_refused() {
    let twice = format!("{}?x{}", "(twice ".repeat(40), ")".repeat(40));
    let casts = format!("{}?x{}", "(zext ".repeat(9), ")".repeat(9));
    let signs = format!("{}(rule a (add ?x 0) => ?x){}", "(for signs ".repeat(40), ")".repeat(40));
    for (rules, message) in [
        ("(".repeat(1_000_000), "more than 100 nested lists"),
        (format!("(define (twice X) (add X X)) (rule a {twice} => ?x)"), "too large"),
        (format!("(rule a (add ?x 0) => ?x if {})", "true ".repeat(100_000)), "too large"),
        (format!("(rule a {casts} => (zext ?x))"), "more than 8"),
        (signs, "more than 100000 rules"),
    ] {
        let folder = Folder::with(&[("a.rules", &format!("(version 1) {rules}"))]);
        assert_has(&folder.refuse(&format!("{CONFINED} verify a.rules")), message);
    }
}

#[test]
fn module_may_be_empty_or_lack_its_last_newline() {
    for text in ["", "\n", "; nothing", "\u{feff}"] {
        let run = Folder::with(&[("in.ll", text)]).succeed("peepsat opt in.ll");
        assert_eq!(run.stdout, text.trim_start_matches('\u{feff}'));
    }
    let folder = Folder::with(&[("in.ll", FOLDS), ("cut.ll", FOLDS.trim_end())]);
    let [whole, cut] = ["in", "cut"].map(|it| folder.succeed(&format!("peepsat opt {it}.ll")));
    assert_eq!(whole.stdout, cut.stdout);
}

#[test]
fn odd_paths_names_and_bytes_change_nothing() {
    let rename = |text: &str| text.replace("@folds", "@\"größe 1\"").replace("%left", "%\"ü;x\"");
    let string = b"@s = constant [2 x i8] c\"\xff;\" ; \xfe\n";
    let rules = "(version 1) (rule größe (or ?ü 0) => ?ü)";
    let folder = Folder::with(&[("in.ll", FOLDS), ("my règles.rules", rules)]);
    folder.write("my fïle [1].ll", [string, rename(FOLDS).as_bytes()].concat());
    let mut command = cargo_bin_cmd!("peepsat");
    command.args(["opt", "my fïle [1].ll", "--rules", "my règles.rules", "-o", "日本 語.ll"]);
    command.args(["--func", "größe 1"]).current_dir(folder.path("")).assert().success();
    let clean = folder.succeed("peepsat opt in.ll").stdout;
    assert_eq!(folder.bytes("日本 語.ll"), [string, rename(&clean).as_bytes()].concat());
}
