//! Which instructions have come and gone since some moment.

use super::function::{Function, Inst, InstId, Kind};

/// A state of a function. A copy of the function shares those from before it was made.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    known: usize,
    deleted: usize,
}

impl Inst<'_> {
    /// Whether it is an instruction, and no parameter, constant or debug record.
    pub(super) fn is_counted(&self) -> bool {
        !matches!(self.kind, Kind::Parameter | Kind::Constant(_) | Kind::Debug)
    }
}

impl Function<'_> {
    pub(crate) fn moment(&self) -> Moment {
        Moment { known: self.insts.len(), deleted: self.deletions.len() }
    }

    /// The instructions that stood at `moment` and are gone, in the order in which they went.
    pub(crate) fn removed_since(&self, moment: Moment) -> impl Iterator<Item = InstId> {
        let deleted = self.deletions[moment.deleted..].iter().copied();
        deleted.filter(move |&id| id.index() < moment.known && self[id].is_counted())
    }

    /// The instructions that were made after `moment` and still stand.
    pub(crate) fn added_since(&self, moment: Moment) -> impl Iterator<Item = InstId> {
        let made = (moment.known as u32..self.insts.len() as u32).map(InstId);
        made.filter(|&id| !self[id].is_deleted() && self[id].is_counted())
    }

    /// Marks `id`, which stands, as deleted. Its operands keep their use counts.
    pub(super) fn delete(&mut self, id: InstId) {
        self[id].state.deleted = true;
        self.deletions.push(id);
    }
}
