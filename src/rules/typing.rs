//! Width inference by unification.

use crate::semantics::{Op, fixed_width};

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
    pub(super) fn result(&mut self, op: Op, args: &[Slot]) -> Result<Slot, Clash> {
        let (result, letters) = op.width_letters().split_at(1);
        for (letter, &arg) in letters.chars().zip(args) {
            match (fixed_width(letter), letters.find(letter)) {
                (None, Some(first)) => self.unify(args[first], arg)?,
                (width, _) => self.fix(arg, width.expect("a letter is among its own"))?,
            };
        }
        let fixed = result.chars().next().and_then(fixed_width);
        Ok(letters.find(result).map_or_else(|| self.fresh(fixed), |first| args[first]))
    }
}
