//! A rule of each family fires in the optimizer, and its guard stops it on a sibling.

use crate::{assert_says, peepsat};

/// A rule, a body over the `i8` values `%x`, `%y` and `%z` that ends in `%r`, and an edit of that
/// body after which the rule must not fire. `@name` is short for a call of an `i8` intrinsic.
const CASES: &[(&str, &str, [&str; 2])] = &[
    (
        "select-to-smin",
        "%c = icmp slt i8 %x, %y; %r = select i1 %c, i8 %x, i8 %y",
        ["8 %y", "8 %z"],
    ),
    (
        "select-add-of-smin-at",
        "%c = icmp slt i8 %x, 9; %a = add i8 %x, 3; %r = select i1 %c, i8 %a, i8 12",
        ["12", "40"],
    ),
    (
        "umax-of-sums",
        "%a = add nuw i8 %x, %z; %b = add nuw i8 %y, %z; %r = @umax(i8 %a, i8 %b)",
        ["nuw", "nsw"],
    ),
    (
        "smin-shared",
        "%a = @smin(i8 %x, i8 %y); %b = @smin(i8 %z, i8 %x); %r = @smin(i8 %a, i8 %b)",
        ["z, i8 %x", "z, i8 7"],
    ),
    ("sub-umin", "%m = @umin(i8 %y, i8 %x); %r = sub i8 %x, %m", ["umin", "smin"]),
    (
        "sum-minus-smin",
        "%s = add i8 %x, %y; %m = @smin(i8 %x, i8 %y); %r = sub i8 %s, %m",
        ["add", "mul"],
    ),
    (
        "smax-minus-smin",
        "%a = @smax(i8 %x, i8 %y); %b = @smin(i8 %x, i8 %y); %r = sub nsw i8 %a, %b",
        [" nsw", ""],
    ),
    (
        "umin-is-operand",
        "%m = @umin(i8 %x, i8 %y); %c = icmp eq i8 %m, %x; %r = zext i1 %c to i8",
        ["%m, %x", "%m, %z"],
    ),
    (
        "ult-lshr",
        "%s = lshr i8 %x, 2; %c = icmp ult i8 %s, 9; %r = zext i1 %c to i8",
        [", 2", ", %y"],
    ),
    (
        "intersect-ult-ugt",
        "%a = icmp ugt i8 %x, 9; %b = icmp ult i8 %x, 20; %c = select i1 %a, i1 %b, i1 false; %r = zext i1 %c to i8",
        ["%x, 20", "%y, 20"],
    ),
    (
        "and-zeros",
        "%a = icmp eq i8 %x, 0; %b = icmp eq i8 %y, 0; %c = and i1 %a, %b; %r = zext i1 %c to i8",
        ["%y, 0", "%y, 5"],
    ),
    (
        "select-to-uadd.sat",
        "%s = add i8 %x, %y; %c = icmp ult i8 %s, %x; %r = select i1 %c, i8 -1, i8 %s",
        ["-1", "-2"],
    ),
    ("or-to-fshl-constant", "%a = shl i8 %x, 3; %b = lshr i8 %y, 5; %r = or i8 %a, %b", ["5", "6"]),
    ("udiv-by-shifted-pow2", "%d = shl i8 4, %y; %r = udiv i8 %x, %d", ["4", "6"]),
    ("merge-lshr", "%a = lshr i8 %x, 3; %r = lshr i8 %a, 4", ["4", "%y"]),
    (
        "add-telescopes",
        "%a = sub i8 %x, %y; %b = sub i8 %y, %z; %r = add i8 %a, %b",
        ["%y, %z", "%z, %y"],
    ),
    (
        "select-capped-increment-to-umin",
        "%c = icmp ult i8 %x, %y; %a = add i8 %x, 1; %r = select i1 %c, i8 %a, i8 %y",
        ["%x, 1", "%x, 2"],
    ),
    ("add-own-bit", "%a = add i8 %x, 8; %b = and i8 %x, 2; %r = add i8 %a, %b", [", 8", ", 9"]),
    ("umin-ignores-smin", "%a = @smin(i8 %x, i8 20); %r = @umin(i8 %a, i8 9)", ["9", "30"]),
    (
        "and-of-nots",
        "%a = xor i8 %x, -1; %b = xor i8 %y, -1; %r = and i8 %a, %b",
        ["%y, -1", "%y, 5"],
    ),
];

#[test]
fn rules_fire_and_are_stopped() {
    for &(rule, body, [old, new]) in CASES {
        let explain = |body: &str| {
            let body =
                body.replace("; ", "\n  ").replace('@', "call i8 @llvm.").replace('(', ".i8(");
            let module =
                format!("define i8 @f(i8 %x, i8 %y, i8 %z) {{\n  {body}\n  ret i8 %r\n}}\n");
            peepsat(
                &["explain", "a.ll", "--func", "f", "--rule", rule],
                &[("a.ll", module.as_bytes())],
            )
        };
        let fired = format!("{rule} fired at");
        assert_says(&explain(body), 0, &fired);
        let sibling = explain(&body.replace(old, new));
        assert!(sibling.status == 0 && !sibling.stdout.contains(&fired), "{}", sibling.stdout);
    }
}
