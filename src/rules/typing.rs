//! Width inference by unification.

use crate::semantics::Shape;

/// A width that may not be known yet.
pub(super) type Slot = usize;

#[derive(Default)]
pub(super) struct Widths {
    parents: Vec<Slot>,
    fixed: Vec<Option<u32>>,
}

/// Two widths that had to be equal.
pub(super) struct Clash(pub(super) u32, pub(super) u32);

impl Widths {
    pub(super) fn fresh(&mut self, fixed: Option<u32>) -> Slot {
        self.parents.push(self.parents.len());
        self.fixed.push(fixed);
        self.parents.len() - 1
    }

    pub(super) fn clear(&mut self) {
        self.parents.clear();
        self.fixed.clear();
    }

    pub(super) fn len(&self) -> usize {
        self.parents.len()
    }

    pub(super) fn find(&self, mut slot: Slot) -> Slot {
        while self.parents[slot] != slot {
            slot = self.parents[slot];
        }
        slot
    }

    pub(super) fn fixed(&self, slot: Slot) -> Option<u32> {
        self.fixed[self.find(slot)]
    }

    pub(super) fn unify(&mut self, a: Slot, b: Slot) -> Result<Slot, Clash> {
        let (a, b) = (self.find(a), self.find(b));
        let (kept, merged) = (a.min(b), a.max(b));
        match (self.fixed[a], self.fixed[b]) {
            (Some(first), Some(second)) if first != second => return Err(Clash(first, second)),
            (first, second) => self.fixed[kept] = first.or(second),
        }
        self.parents[merged] = kept;
        Ok(kept)
    }

    pub(super) fn fix(&mut self, slot: Slot, width: u32) -> Result<Slot, Clash> {
        let wanted = self.fresh(Some(width));
        self.unify(slot, wanted)
    }

    /// The width of an operator's result, given those of its operands.
    pub(super) fn result(&mut self, shape: Shape, args: &[Slot]) -> Result<Slot, Clash> {
        let mut alike = args;
        if shape == Shape::Select {
            self.fix(args[0], 1)?;
            alike = &args[1..];
        }
        let common = alike[1..].iter().try_fold(alike[0], |a, &b| self.unify(a, b))?;
        Ok(match shape {
            Shape::Unary | Shape::Binary | Shape::Ternary | Shape::Select => common,
            Shape::Test => self.fresh(Some(1)),
            Shape::Widen | Shape::Narrow | Shape::ThreeWay | Shape::Convert | Shape::Typed(_) => {
                self.fresh(None)
            }
        })
    }
}
