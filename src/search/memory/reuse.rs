//! Numbers values, to find an instruction that an earlier one has computed.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::proposer::{Proposal, Proposer};
use crate::gate::memory::{Edit, Patch};
use crate::ir::{InstId, Operand};

/// How many like instructions in other branches are passed.
const MAX_TRIED: usize = 256;

/// The instructions seen so far, each after those that dominate it.
#[derive(Default)]
pub(crate) struct Numbering {
    hash_to_ids: FxHashMap<u64, SmallVec<[InstId; 2]>>,
}

impl Proposer<'_> {
    pub(crate) fn reuse(&self, root: InstId, numbering: &mut Numbering) -> Option<Proposal> {
        let (function, inst) = (self.function, &self.function[root]);
        (inst.is_pure() || inst.is_opaque_operator()).then_some(())?;
        // The sum does not depend on the order of the operands.
        let operands = inst.operands.iter().map(|it| FxBuildHasher.hash_one(it.value));
        let hash = FxBuildHasher.hash_one((
            inst.kind.bare(),
            &inst.ty,
            operands.fold(0, u64::wrapping_add),
        ));
        let like = numbering.hash_to_ids.entry(hash).or_default();
        let has_operands = |id: InstId| {
            let values = |id: InstId| function[id].operands.iter().map(|it: &Operand| it.value);
            values(id).eq(values(root))
                || (inst.kind.commutes() && values(id).rev().eq(values(root)))
        };
        let is_same = |&id: &InstId| {
            !function[id].is_deleted()
                && function.dominates(id, root)
                && has_operands(id)
                && function.are_alike(id, root)
        };
        let Some(earlier) = like.iter().rev().take(MAX_TRIED).copied().find(is_same) else {
            like.push(root);
            return None;
        };
        self.weigh("computed-before", &[root], &Patch::of(earlier.into()), || Edit::Reuse {
            root,
            earlier,
        })
    }
}
