//! What a program costs for being in a hot loop.
//!
//! What reads only values from outside the loop runs once, before it. What lies between a value
//! of the last trip and its next one holds up all later trips.

use smallvec::SmallVec;

use crate::semantics::term::{Head, TermId, Terms};

/// Sets of a region's inputs, with a bit for each term.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Trip {
    pub(crate) invariant: u64,
    /// Those that the root gives their next value.
    pub(crate) carried: u64,
}

impl Trip {
    /// What to add to the price of `cone`, whose operations each have a size and a latency.
    pub(super) fn surcharge(
        &self,
        terms: &Terms,
        cone: &[TermId],
        timing: impl Fn(TermId) -> (i64, i64),
    ) -> i64 {
        let has =
            |set: u64, id: TermId| set.checked_shr(id.index() as u32).is_some_and(|it| it & 1 == 1);
        // For each term: whether it is invariant, and how long after a carried input it is ready.
        let mut states: SmallVec<[(bool, Option<i64>); 16]> = SmallVec::new();
        let mut hoisted = 0;
        for &id in cone {
            let state = |arg: &TermId| states[cone.partition_point(|other| other < arg)];
            let args = || terms[id].args.iter().map(state);
            let state = match terms[id].head {
                Head::Const(_) => (true, None),
                Head::Input(_) => (has(self.invariant, id), has(self.carried, id).then_some(0)),
                Head::Op(op, _) if args().all(|it| it.0) && !op.divides() => {
                    hoisted += timing(id).0;
                    (true, None)
                }
                Head::Op(..) => {
                    (false, args().filter_map(|it| it.1).max().map(|it| it + timing(id).1))
                }
            };
            states.push(state);
        }
        states.iter().filter_map(|it| it.1).max().unwrap_or(0) - hoisted
    }
}
