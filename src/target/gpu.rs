//! The price of an AMDGPU operator on a machine. Each is one instruction, so no table has rows for
//! them.

use crate::semantics::{Format, Op, Sort, Subtarget, mask, to_signed};

/// What an intrinsic costs beyond its size, since LLVM's passes see less through it.
const OPACITY: i64 = 300;

/// `args` pairs the width of each operand with its value, if that is a constant. The price is in
/// thousandths of an instruction.
pub(super) fn price(
    subtarget: Option<Subtarget>,
    op: Op,
    args: impl Iterator<Item = (u32, Option<u128>)>,
) -> i64 {
    let is_literal = |(position, (width, constant)): (usize, (u32, Option<u128>))| {
        let is_float = op.operand_sort(position, Sort::Integer) == Sort::Float;
        constant.is_some_and(|bits| !is_inline(width, is_float, bits))
    };
    // The three-operand encoding has no room for a literal before gfx10, and for one since.
    let room = usize::from(subtarget.is_some_and(|it| it.oldest >= 10));
    let moves = args.enumerate().filter(|&it| is_literal(it)).count().saturating_sub(room);
    1000 * (1 + moves as i64) + OPACITY
}

/// Small integers, and a half to four of either sign, are part of an instruction's encoding.
fn is_inline(width: u32, is_float: bool, bits: u128) -> bool {
    let is_power = |format: Format| {
        let half = format.power_of_two(0) - (1 << format.fraction);
        bits & mask(format.fraction) == 0
            && (half..=format.power_of_two(2)).contains(&(bits & !format.sign()))
    };
    (-16..=64).contains(&to_signed(width, bits)) || (is_float && is_power(Format::of(width)))
}
