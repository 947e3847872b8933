//! Evaluation of one operator on many inputs at once, with vector instructions.

use multiversion::multiversion;

use super::op::Kernel;
use super::{Concrete, Flags, Int, Op, Word, creates_poison, undefined, value};

/// Inputs in a column. A set of lanes is a `u64`.
pub(crate) const LANES: usize = 64;

pub(crate) type Column<W = u128> = [W; LANES];

/// The total value of `op` in each lane. `args` pairs each operand with its width.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub(crate) fn value_column<W: Word>(op: Op, width: u32, args: &[(u32, &Column<W>)]) -> Column<W> {
    op.specialize(Values { width, args })
}

/// The lanes in which `op` gives poison or is undefined, on operands that are not poison.
pub(crate) fn poison_lanes<W: Word>(
    op: Op,
    flags: Flags,
    width: u32,
    args: &[(u32, &Column<W>)],
) -> u64 {
    if flags.is_empty() && !op.shifts() && !op.divides() && !matches!(op, Op::FPToSI | Op::FPToUI) {
        return 0;
    }
    let d = &mut Concrete::new();
    lanes_where(|lane| {
        let operands = &operands_in(args, lane)[..args.len()];
        creates_poison(d, op, flags, width, operands).is_true()
            || undefined(d, op, operands).is_true()
    })
}

#[inline(always)]
pub(crate) fn lanes_where(mut holds: impl FnMut(usize) -> bool) -> u64 {
    (0..LANES).fold(0, |lanes, lane| lanes | u64::from(holds(lane)) << lane)
}

#[inline(always)]
fn operands_in<W: Word>(args: &[(u32, &Column<W>)], lane: usize) -> [Int<W>; 3] {
    let at = |index: usize| {
        let (width, column) = args[index.min(args.len() - 1)];
        Int { value: column[lane], width }
    };
    [at(0), at(1), at(2)]
}

struct Values<'a, W> {
    width: u32,
    args: &'a [(u32, &'a Column<W>)],
}

impl<W: Word> Kernel for Values<'_, W> {
    type Output = Column<W>;

    #[inline(always)]
    fn run(self, op: Op) -> Column<W> {
        let mut result = [W::default(); LANES];
        let args = &self.args[..op.arity()];
        for (lane, slot) in result.iter_mut().enumerate() {
            *slot = value(&mut Concrete::new(), op, self.width, &operands_in(args, lane)).value;
        }
        result
    }
}
