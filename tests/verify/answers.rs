//! What an answer says, and the flags that `alive-tv` users know.

use crate::{fixture, pair, verify};

const UNARY: &str = "i8 @(i8 %x)";

fn gains_nsw() -> String {
    pair(UNARY, "%r = add i8 %x, 1; ret i8 %r", "%r = add nuw nsw i8 %x, 1; ret i8 %r")
}

#[test]
fn a_refutation_shows_both_runs_in_hex_and_decimal() {
    let text = pair(UNARY, "%r = sdiv i8 %x, 2; ret i8 %r", "%r = ashr i8 %x, 1; ret i8 %r");
    let expected = "\
@src => @tgt: refuted: the value differs (inputs may be poison but not undef)
  inputs:
    i8 %x               ; 0xff (255, -1)
  source:
    %r = sdiv i8 %x, 2  ; 0x00 (0)
    ret i8 %r           ; 0x00 (0)
  target:
    %r = ashr i8 %x, 1  ; 0xff (255, -1)
    ret i8 %r           ; 0xff (255, -1)
  proved repair: require `icmp sge i8 %x, 0`
";
    verify(&[&text], &["--disable-undef-input"]).expect(1, &[expected]);
}

#[test]
fn repairs_drop_flags_or_add_a_freeze() {
    let both = "drop `nuw` from %r in the target and drop `nsw` from %r in the target";
    verify(&[&gains_nsw()], &[]).expect(1, &["the target is poison", both]);
    let logical = "%r = select i1 %a, i1 %b, i1 false; ret i1 %r";
    let text = pair("i1 @(i1 %a, i1 %b)", logical, "%r = and i1 %a, %b; ret i1 %r");
    verify(&[&text], &[]).expect(1, &["`freeze` %b in the target", "%b is `noundef`"]);
}

#[test]
fn a_precondition_that_leaves_nothing_is_no_repair() {
    let text = pair("i8 @(i8 range(i8 5, 6) %x)", "ret i8 %x", "ret i8 6");
    let report = verify(&[&text], &["--json"]).json();
    assert_eq!(report["results"][0]["repairs"], serde_json::json!([]));
}

#[test]
fn inputs_may_be_undef_unless_the_user_opts_out() {
    let text = pair(UNARY, "%r = mul i8 %x, 2; ret i8 %r", "%r = add i8 %x, %x; ret i8 %r");
    for flags in [&[][..], &["--undef"]] {
        verify(&[&text], flags).expect(1, &["poison or undef", "; undef", "%x is `noundef`"]);
    }
    verify(&[&text], &["--disable-undef-input"]).expect(0, &["may be poison but not undef"]);
    let defined = verify(&[&text.replace("(i8 %x)", "(i8 noundef %x)")], &[]);
    assert_eq!(defined.out, "@src => @tgt: proved (inputs may be poison or undef)\n");
}

#[test]
fn an_unpaired_function_does_not_stop_the_pairs() {
    let right = pair(UNARY, "ret i8 %x", "%r = or i8 %x, 0; ret i8 %r");
    let single = "define i8 @src2() {\n  ret i8 0\n}\n";
    let expected = ["@src => @tgt: proved", "@src2: unknown: there is no `@tgt2`"];
    verify(&[&format!("{single}{right}")], &[]).expect(3, &expected);
    verify(&[&format!("{single}{}", gains_nsw())], &[]).expect(1, &["@src => @tgt: refuted"]);
    verify(&[&format!("{single}{right}@p = global ptr @src2")], &[]).expect(0, &[]);
}

#[test]
fn json_is_versioned_and_keeps_wide_numbers() {
    let text = pair("i1 @(i128 %x)", "%r = icmp eq i128 %x, -1; ret i1 %r", "ret i1 false");
    let report = verify(&[&text], &["--json"]).json();
    assert_eq!((&report["version"], &report["undef_inputs"]), (&1.into(), &true.into()));
    let example = &report["results"][0]["counterexample"];
    assert_eq!(example["differs"], "value");
    assert_eq!(example["inputs"][0]["values"][0]["unsigned"], u128::MAX.to_string());
}

#[test]
fn functions_can_be_named_and_checked_both_ways() {
    let text = gains_nsw().replace("@src", "@plain").replace("@tgt", "@flagged");
    let names = ["--src-fn=flagged", "--tgt-fn=plain"];
    verify(&[&text], &names).expect(0, &["@flagged => @plain: proved"]);
    let both = verify(&[&text], &[names[0], names[1], "--bidirectional"]);
    both.expect(1, &["@flagged => @plain: proved", "@plain => @flagged: refuted"]);
}

#[test]
fn running_out_of_time_is_unknown() {
    let flags = ["--smt-to=0", "--src-fn=src_common_factor_i64", "--tgt-fn=tgt_common_factor_i64"];
    verify(&[&fixture("identities.ll")], &flags).expect(3, &["ran out of budget"]);
}

#[test]
fn unknown_names_the_construct() {
    let text = pair("i8 @(ptr %p)", "%v = va_arg ptr %p, i8; ret i8 %v", "ret i8 1");
    verify(&[&text], &[]).expect(3, &["`%v = va_arg ptr %p, i8` (line 2) is not modelled"]);
    let doubling: String =
        (0..40).map(|n| format!("%v{} = add i8 %v{n}, %v{n}; ", n + 1)).collect();
    let text = pair("i8 @(i8 %v0)", "ret i8 0", &(doubling + "ret i8 %v40"));
    verify(&[&text], &["--undef"]).expect(3, &["more than 400 choices"]);
}

#[test]
fn bad_input_is_status_two() {
    let text = gains_nsw();
    verify(&[], &[]).expect(2, &["give PAIR.ll"]);
    verify(&[""], &[]).expect(2, &["no `@src` and `@tgt`"]);
    verify(&[&text], &["--src-fn=gone"]).expect(2, &["does not define `@gone`"]);
    verify(&[&text.replace("@tgt", "@tgt_b")], &[]).expect(2, &["0.ll:1:1: `@src` has no `@tgt`"]);
    let more = text.replace("@tgt(i8 %x", "@tgt(i8 %x, i8 %y");
    verify(&[&more], &[]).expect(2, &["0.ll:5:1:", "different signatures"]);
    for (body, cause) in [
        (
            "br label %a; a: %p = phi i8 [ 0, %a ]; ret i8 %p",
            "no value for one of its predecessors",
        ),
        ("switch i8 %x, label %a [ i4 1, label %a ]; a: ret i8 0", "a constant of the tested type"),
        ("switch i8 %x, label %a [ i8 1, label %a i8 1, label %a ]; a: ret i8 0", "appears twice"),
        ("a: br label %a", "the entry block"),
    ] {
        verify(&[&pair(UNARY, "ret i8 0", body)], &[]).expect(2, &[cause]);
    }
}

#[test]
fn queries_never_replace_an_input() {
    for path in ["0.ll", "./1.ll"] {
        let run = verify(&[&gains_nsw(), &gains_nsw()], &["--emit-smt", path]);
        run.expect(2, &["--emit-smt", "is an input"]);
    }
}

#[test]
fn constants_may_be_hexadecimal_or_as_llvm_23_writes_them() {
    for (ty, bits, spellings) in [
        ("i8", "240", "u0xF0 s0xF0 u0x1F0 s0x10"),
        ("i16", "-1", "s0x0001 s0x7F u0xffff"),
        ("i128", "-16", "s0xF0 u0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF0"),
        ("i64", "0", "s0x0 u0x00"),
        ("half", "0xH3C00", "f0x3C00 1.0 0x1.0p0 +1.0"),
        ("half", "0xHFC01", "-snan(0x1)"),
        ("float", "0x3FB99999A0000000", "1.000000e-01 f0x3DCCCCCD 0x1.99999ap-4"),
        ("float", "0xFFF0000000000000", "-inf f0xFF800000"),
        ("float", "0x7FF8000040000000", "+nan(0x2)"),
        ("double", "0xFFF8000000000000", "-qnan f0xFFF8000000000000"),
        ("double", "0x7FF0000000000004", "+snan(0x4)"),
    ] {
        let vector = |it: &str| format!("ret <2 x {ty}> <{ty} {it}, {ty} {bits}>");
        for spelling in spellings.split(' ') {
            let [old, new] = [spelling, bits].map(|it| format!("ret {ty} {it}"));
            verify(&[&pair(&format!("{ty} @()"), &old, &new)], &[]).expect(0, &[]);
            let lanes = pair(&format!("<2 x {ty}> @()"), &vector(spelling), &vector(bits));
            verify(&[&lanes], &[]).expect(0, &[]);
        }
    }
    verify(&[&pair("i8 @()", "ret i8 s0x0F", "ret i8 u0x0F")], &[]).expect(1, &[]);
    verify(&[&pair("float @()", "ret float +inf", "ret float -inf")], &[]).expect(1, &[]);
}

#[test]
fn flags_may_have_one_dash() {
    let text = pair(UNARY, "%r = mul i8 %x, 2; ret i8 %r", "%r = add i8 %x, %x; ret i8 %r");
    let flags =
        ["-disable-undef-input", "-smt-to=9000", "-src-unroll", "2", "-tgt-unroll=2", "-j1"];
    verify(&[&text], &flags).expect(0, &["may be poison but not undef"]);
    let named = verify(&[&text.replace("@src", "@-json")], &["-src-fn=-json", "-json"]);
    assert_eq!(named.json()["results"][0]["source"], "-json");
}
