//! Several roots in one extraction.

use crate::{machine_instructions, optimize};

const ARM32: &str = "--mtriple=armv7a-linux-gnueabihf";

/// `first` runs always, and `second` in a block of its own.
fn divisions(first: &str, second: &str) -> String {
    format!(
        "define void @f(i32 noundef %x, i32 noundef %y, ptr %p) {{
  %a = {first} i32 %x, %y
  %c = icmp ult i32 %a, 700
  br i1 %c, label %then, label %end
then:
  %b = {second} i32 %x, %y
  store i32 %b, ptr %p
  br label %end
end:
  ret void
}}
"
    )
}

#[test]
fn a_quotient_and_its_remainder_share_one_helper_call() {
    for (first, second) in [("udiv", "urem"), ("urem", "udiv"), ("srem", "sdiv")] {
        let after = optimize(&format!("{ARM32} --cost=speed"), &divisions(first, second));
        assert!(after.matches("div i32").count() == 1 && !after.contains("rem i32"), "{after}");
    }
}

#[test]
fn in_one_block_llc_shares_the_division_itself() {
    let module = "define i64 @f(i64 noundef %x, i64 noundef %y, ptr %p) {
  %q = udiv i64 %x, %y
  %r = urem i64 %x, %y
  store i64 %r, ptr %p
  ret i64 %q
}
";
    for target in [ARM32, "--mtriple=x86_64-linux-gnu"] {
        assert_eq!(optimize(&format!("{target} --cost=speed"), module), module);
    }
}

#[test]
fn shared_inversions_go_when_all_their_users_can_do_without() {
    let module = "define void @f(i64 noundef %x, i64 noundef %y, ptr %p, ptr %q) {
  %m = xor i64 %x, -1
  %n = xor i64 %y, -1
  %a = sub i64 %m, %n
  store i64 %a, ptr %p
  %b = xor i64 %m, %n
  store i64 %b, ptr %q
  ret void
}
";
    let target = "--mtriple=riscv64-linux-gnu";
    let after = optimize(&format!("{target} --cost=size"), module);
    assert!(!after.contains("-1"), "{after}");
    assert!(machine_instructions(target, &after) <= machine_instructions(target, module));
}
