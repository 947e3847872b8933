//! The two sides of a proof.

use crate::gate::region::Region;
use crate::semantics::Op;
use crate::semantics::term::{TermId, Terms};

/// What is to take the place of a region's root.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Candidate {
    pub(crate) term: TermId,
    /// The reused instructions that lose their flags and attributes.
    pub(crate) stripped: Vec<TermId>,
}

impl From<TermId> for Candidate {
    fn from(term: TermId) -> Candidate {
        Candidate { term, stripped: Vec::new() }
    }
}

pub(super) struct Sides<'a> {
    pub(super) region: &'a Region,
    /// Those of the region, and then new ones.
    pub(super) terms: &'a Terms,
    /// Several reads of an input in the region may be one read in the function, so the source
    /// cannot pick apart for them.
    pub(super) ties_reads: bool,
}

impl Sides<'_> {
    pub(super) fn sees_wave(&self, candidate: &Candidate) -> bool {
        let cone = self.terms.cone(&[self.region.root, candidate.term]);
        cone.into_iter().any(|id| self.terms[id].op().is_some_and(Op::sees_wave))
    }
}
