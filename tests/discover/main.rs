//! `discover`, `generalize`, `match` and `emit`, as a user runs them.

mod domains;
mod generalize;
mod matches;
mod patches;
mod session;
mod soundness;
#[expect(dead_code, reason = "the helpers are shared with the tests of `opt`")]
#[path = "../opt/support.rs"]
mod support;
mod wording;

/// `@src` and `@tgt` over `%x` and `%y` of type `ty`. Each body leaves its result in `%r`.
fn pair(ty: &str, source: &str, target: &str) -> String {
    function("src", ty, source) + &function("tgt", ty, target)
}

/// Instructions in `body` are separated by semicolons, and `T` stands for the type.
fn function(name: &str, ty: &str, body: &str) -> String {
    let lines = body.replace("; ", "\n  ");
    format!("define T @{name}(T %x, T %y) {{\n  {lines}\n  ret T %r\n}}\n").replace('T', ty)
}

/// Clearing a bit and then flipping it sets it.
const FLIP: &str = "%a = and T %y, -9; %b = xor T %x, %a; %r = xor T %b, 8";
const FLIPPED: &str = "%a = or T %y, 8; %r = xor T %x, %a";
