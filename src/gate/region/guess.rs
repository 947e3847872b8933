//! Guesses the least and the greatest value of an integer.
//!
//! Invariant: nothing rests on a guess. `bounds` proves each one that it keeps.

use super::context::{Context, Fact, case_ranges};
use super::hull::{Hull, Nesting};
use super::operations::operation;
use crate::ir::{Function, InstId, Kind, Value};
use crate::semantics::{Flags, Op, mask, sign_bit, to_signed};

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
