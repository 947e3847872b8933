//! Loops and branches, as a user runs them. The file tests are `tests/opt/files/flow-*.ll`.

mod commands;
mod random;
mod sharing;
#[expect(dead_code, reason = "these tests need only a part of it")]
#[path = "../opt/support.rs"]
mod support;
