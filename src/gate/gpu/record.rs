//! What the gate did to a call, and on what grounds.

use itertools::Itertools;

use super::builder::Builder;
use super::effects::is_inert;
use crate::gate::axioms::Axiom;
use crate::ir::{InstId, Operand, Value};
use crate::solve::Method;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Evidence {
    Proved(Method),
    Axiom(&'static Axiom),
}

/// What the gate did.
#[derive(Debug)]
pub(crate) struct Rewritten {
    pub(crate) evidence: Evidence,
    /// The instructions whose users read something else now, with that. The root is first.
    pub(crate) replaced: Vec<(InstId, Value)>,
    /// Those, and the instructions that only they needed.
    pub(crate) removed: Vec<InstId>,
    pub(crate) added: Vec<InstId>,
}

/// Erases what only the replaced instructions needed.
pub(super) fn finish(
    Builder { function, added, replaced, .. }: Builder,
    evidence: Evidence,
) -> Rewritten {
    let (mut removed, mut next) = (replaced.iter().map(|it| it.0).collect_vec(), 0);
    while let Some(&user) = removed.get(next) {
        next += 1;
        for id in function[user].operands.iter().filter_map(Operand::inst).collect_vec() {
            if function[id].use_count() == 0 && !function[id].is_deleted() && is_inert(function, id)
            {
                function.erase(&[id]);
            }
            if function[id].is_deleted() && !removed.contains(&id) {
                removed.push(id);
            }
        }
    }
    removed.sort_by_key(|&id| function.position(id));
    Rewritten { evidence, replaced, removed, added }
}
