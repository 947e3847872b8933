//! Guesses the least and the greatest value of an integer.
//!
//! Invariant: nothing rests on a guess. `bounds` proves each one that it keeps.

use super::bounds::Nesting;
use super::context::{Context, Fact, case_ranges};
use super::operations::operation;
use crate::ir::{Function, InstId, Kind, Value};
use crate::semantics::{Flags, Op, Range, mask, sign_bit, to_signed};

/// One closed interval in each order. A signed end is stored with its sign bit flipped, so that
/// both orders are those of `u128`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Hull {
    pub(super) width: u32,
    ends: [[u128; 2]; 2],
}

impl Hull {
    pub(super) fn full(width: u32) -> Hull {
        Hull { width, ends: [[0, mask(width)]; 2] }
    }

    fn empty(width: u32) -> Hull {
        Hull { width, ends: [[mask(width), 0]; 2] }
    }

    fn between(width: u32, signed: bool, least: u128, greatest: u128) -> Hull {
        Hull::full(width).limited(signed, false, least).limited(signed, true, greatest)
    }

    /// The bits of the greatest or the least value.
    pub(super) fn end(self, signed: bool, upper: bool) -> u128 {
        self.ends[usize::from(signed)][usize::from(upper)] ^ self.bias(signed)
    }

    /// Without the values beyond `limit`.
    pub(super) fn limited(self, signed: bool, upper: bool, limit: u128) -> Hull {
        let mut other = Hull::full(self.width);
        other.ends[usize::from(signed)][usize::from(upper)] =
            (limit & mask(self.width)) ^ self.bias(signed);
        self.meet(other)
    }

    /// Whether no value lies beyond `limit`.
    pub(super) fn respects(self, signed: bool, upper: bool, limit: u128) -> bool {
        self.limited(signed, upper, limit) == self
    }

    pub(super) fn is_empty(self) -> bool {
        self.ends.iter().any(|[least, greatest]| least > greatest)
    }

    /// The same values as the sets of a `Note`.
    pub(super) fn ranges(self) -> Vec<Vec<Range>> {
        let range = |signed| Range {
            start: self.end(signed, false),
            end: self.end(signed, true).wrapping_add(1) & mask(self.width),
        };
        let mut sets = vec![vec![range(false)], vec![range(true)]];
        sets.retain(|set| set[0].start != set[0].end && !self.is_empty());
        sets.dedup();
        sets
    }

    pub(super) fn join(self, other: Hull) -> Hull {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => self.zip(other, u128::min, u128::max),
        }
    }

    fn meet(self, other: Hull) -> Hull {
        let mut hull = self.zip(other, u128::max, u128::min);
        // An interval within one half is an interval in the other order too.
        let sign = sign_bit(self.width);
        for (from, to) in [(0, 1), (1, 0)] {
            let ([least, greatest], ends) = (hull.ends[from], &mut hull.ends[to]);
            if (least ^ greatest) & sign == 0 {
                *ends = [ends[0].max(least ^ sign), ends[1].min(greatest ^ sign)];
            }
        }
        hull
    }

    fn zip(self, other: Hull, low: fn(u128, u128) -> u128, high: fn(u128, u128) -> u128) -> Hull {
        let pair = |at: usize| {
            [low(self.ends[at][0], other.ends[at][0]), high(self.ends[at][1], other.ends[at][1])]
        };
        Hull { ends: [pair(0), pair(1)], ..self }
    }

    fn bias(self, signed: bool) -> u128 {
        if signed { sign_bit(self.width) } else { 0 }
    }

    fn of_ranges(width: u32, ranges: &[Range]) -> Hull {
        let one = |range: &Range| {
            let last = range.end.wrapping_sub(1);
            let orders =
                [false, true].map(|signed| Hull::between(width, signed, range.start, last));
            orders.into_iter().find(|it| !it.is_empty()).unwrap_or(Hull::full(width))
        };
        ranges.iter().map(one).fold(Hull::empty(width), Hull::join)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Guesser<'g> {
    pub(super) function: &'g Function<'g>,
    pub(super) context: &'g Context,
    pub(super) facts: &'g [Fact],
    pub(super) nesting: Option<Nesting>,
    /// The phi whose bounds are being sought.
    pub(super) subject: InstId,
}

impl Guesser<'_> {
    pub(super) fn guess(self, width: u32, value: Value, depth: u32) -> Hull {
        let id = match value {
            Value::Int(number) => return Hull::between(width, false, number, number),
            Value::Poison => return Hull::empty(width),
            Value::Inst(id) => id,
            _ => return Hull::full(width),
        };
        let inst = &self.function[id];
        let computed = match self.nesting {
            Some(nesting) if inst.kind == Kind::Phi && id != self.subject => {
                Some(self.context.bounds_within(self.function, id, nesting).hull)
            }
            _ => depth.checked_sub(1).and_then(|depth| self.computed(id, width, depth)),
        };
        let stated = inst.attributes.ranges.iter().map(|it| Hull::of_ranges(width, it));
        let told = self.facts.iter().filter_map(|&fact| self.told(id, width, fact));
        stated.chain(told).chain(computed).fold(Hull::full(width), Hull::meet)
    }

    fn told(self, id: InstId, width: u32, fact: Fact) -> Option<Hull> {
        let (tested, truth) = match fact {
            Fact::Is(it, number) if it == id => {
                return Some(self.guess(width, Value::Int(number), 0));
            }
            Fact::Case(it, from, to) if it == id => {
                return Some(Hull::of_ranges(width, &case_ranges(self.function, from, to)?));
            }
            Fact::Is(tested, truth) => (tested, truth == 1),
            _ => return None,
        };
        let (op, _, [a, b]) = operation(self.function, tested)? else { return None };
        let is_left = a.inst() == Some(id);
        let other = if is_left { b } else { Some(a).filter(|_| b.inst() == Some(id))? };
        let other = Guesser { facts: &[], ..self }.guess(width, other.value, 1);
        let (signed, upper) = (matches!(op, Op::Slt | Op::Sle), is_left == truth);
        let is_strict = match (op, truth) {
            (Op::Eq, true) | (Op::Ne, false) => return Some(other),
            (Op::Eq | Op::Ne, _) if other.end(false, true) == 0 => {
                return Some(Hull::full(width).limited(false, false, 1));
            }
            (Op::Ult | Op::Slt, _) => truth,
            (Op::Ule | Op::Sle, _) => !truth,
            _ => return None,
        };
        // That a value is less than some unknown other one is not worth a proof.
        let limit = other.end(signed, upper);
        let inward = if upper { -i128::from(is_strict) } else { is_strict.into() };
        (!Hull::full(width).respects(signed, upper, limit))
            .then(|| Hull::full(width).limited(signed, upper, limit.wrapping_add_signed(inward)))
    }

    fn computed(self, id: InstId, width: u32, depth: u32) -> Option<Hull> {
        let (op, flags, args) = operation(self.function, id)?;
        let arg = |at: usize| self.guess(args[at].ty.width().unwrap_or(1), args[at].value, depth);
        let most = |at: usize| arg(at).end(false, true);
        let up_to = |greatest| Hull::between(width, false, 0, greatest);
        let amount = match args[args.len() - 1].value {
            Value::Int(number) => Some(number),
            _ => None,
        };
        let mapped = |signed: bool, map: &dyn Fn(u128, u32) -> u128| {
            let hull = arg(0);
            let end = |upper| map(hull.end(signed, upper), hull.width);
            Some(Hull::between(width, signed, end(false), end(true))).filter(|it| !it.is_empty())
        };
        let shift = amount.filter(|&it| it < width.into());
        Some(match op {
            Op::ZExt if flags.contains(Flags::NNEG) => {
                mapped(false, &|end, from| end.min(sign_bit(from) - 1))?
            }
            Op::ZExt => mapped(false, &|end, _| end)?,
            Op::SExt => mapped(true, &|end, from| to_signed(from, end) as u128)?,
            Op::Trunc if most(0) <= mask(width) => mapped(false, &|end, _| end)?,
            Op::And | Op::UMin => up_to(most(0).min(most(1))),
            Op::Or | Op::Xor => up_to(u128::MAX >> (most(0) | most(1) | 1).leading_zeros()),
            Op::LShr => shift.and_then(|by| mapped(false, &|end, _| end >> by))?,
            Op::AShr => shift
                .and_then(|by| mapped(true, &|end, _| (to_signed(width, end) >> by) as u128))?,
            Op::Shl => up_to(most(0).checked_mul(1 << shift?).filter(|&it| it <= mask(width))?),
            Op::Add => {
                let sum = |upper| arg(0).end(false, upper).checked_add(arg(1).end(false, upper));
                let greatest = sum(true).filter(|&it| it <= mask(width))?;
                Hull::between(width, false, sum(false)?, greatest)
            }
            Op::UDiv => up_to(most(0).checked_div(amount?)?),
            Op::URem => up_to(amount?.checked_sub(1)?),
            Op::CtPop | Op::Ctlz | Op::Cttz => up_to(width.into()),
            Op::SCmp | Op::UCmp => Hull::between(width, true, u128::MAX, 1),
            Op::Select => arg(1).join(arg(2)),
            Op::UMax | Op::SMin | Op::SMax => {
                let (signed, upper, a, b) = (op != Op::UMax, op == Op::SMin, arg(0), arg(1));
                let hull = a.join(b).limited(signed, upper, a.end(signed, upper));
                hull.limited(signed, upper, b.end(signed, upper))
            }
            _ => return None,
        })
    }
}
