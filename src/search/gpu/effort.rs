//! What the proofs of AMDGPU forms may spend, and what they are said to gain.

use crate::gate::judge::Proof;
use crate::search::Improvement;
use crate::semantics::term::Term;
use crate::solve::Budget;
use crate::target::{Cost, INSTRUCTION};

/// Few forms are tried and most are right, so Z3 gets this many times as long as in a search.
const FACTOR: u32 = 12;

pub(super) fn longer(budget: Budget) -> Budget {
    Budget { solver_resources: FACTOR * budget.solver_resources, ..budget }
}

/// Its costs count IR instructions.
pub(super) fn improvement(proof: Proof, rules: Option<Vec<String>>) -> Improvement {
    let before = proof.region.notes.iter().filter(|note| note.dies).count();
    let after = proof.replacement.terms.iter().filter_map(Term::op).count();
    let [cost_before, cost_after] = [before, after].map(|count| count as Cost * INSTRUCTION);
    Improvement { proof, cost_before, cost_after, rules }
}
