//! What is known of a phi, as data: its least and greatest value, and its order with others.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::ir::{InstId, Value};
use crate::semantics::{Op, Range, mask, sign_bit};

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

    pub(super) fn empty(width: u32) -> Hull {
        Hull { width, ends: [[mask(width), 0]; 2] }
    }

    pub(super) fn between(width: u32, signed: bool, least: u128, greatest: u128) -> Hull {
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

    pub(super) fn meet(self, other: Hull) -> Hull {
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

    pub(super) fn of_ranges(width: u32, ranges: &[Range]) -> Hull {
        let one = |range: &Range| {
            let last = range.end.wrapping_sub(1);
            let orders =
                [false, true].map(|signed| Hull::between(width, signed, range.start, last));
            orders.into_iter().find(|it| !it.is_empty()).unwrap_or(Hull::full(width))
        };
        ranges.iter().map(one).fold(Hull::empty(width), Hull::join)
    }
}

/// The phi is at most or at least `limit`, unless one of them is poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bound {
    /// `Ult`, `Ule`, `Slt` or `Sle`.
    pub(crate) op: Op,
    pub(super) is_upper: bool,
    /// A constant, or a value that is computed before the phi's block.
    pub(crate) limit: Value,
}

impl Bound {
    pub(super) fn new(signed: bool, is_upper: bool, strict: bool, limit: Value) -> Bound {
        let op = [[Op::Ule, Op::Ult], [Op::Sle, Op::Slt]][usize::from(signed)][usize::from(strict)];
        Bound { op, is_upper, limit }
    }

    /// The operands of `op`.
    pub(crate) fn sides<T>(&self, phi: T, limit: T) -> [T; 2] {
        if self.is_upper { [phi, limit] } else { [limit, phi] }
    }

    pub(super) fn is_signed(&self) -> bool {
        matches!(self.op, Op::Slt | Op::Sle)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Bounds {
    pub(super) hull: Hull,
    /// The phi is poison unless it lies in one interval of each set.
    pub(crate) ranges: Vec<Vec<Range>>,
    /// The bounds whose limits are not constants.
    pub(crate) orders: Vec<Bound>,
}

impl Bounds {
    pub(super) fn of(hull: Hull) -> Bounds {
        Bounds { hull, ranges: hull.ranges(), orders: Vec::new() }
    }

    /// A bound by a constant is never strict.
    pub(super) fn with(&self, bound: Bound) -> Bounds {
        let Value::Int(limit) = bound.limit else {
            return Bounds { orders: [&self.orders[..], &[bound]].concat(), ..self.clone() };
        };
        let hull = self.hull.limited(bound.is_signed(), bound.is_upper, limit);
        Bounds { orders: self.orders.clone(), ..Bounds::of(hull) }
    }
}

/// How many more times the bounds of one phi may ask for those of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Nesting(pub(super) u8);

impl Nesting {
    pub(super) const OUTERMOST: Nesting = Nesting(1);
}

/// The bounds that were proved of one revision of a function.
#[derive(Default)]
pub(super) struct Memo {
    pub(super) revision: u64,
    pub(super) phi_to_bounds: FxHashMap<(InstId, Nesting), Rc<Bounds>>,
}
