//! Proves that a candidate may replace a region's root, and repairs one that nearly may.
//!
//! Invariant: whatever leaves this module as a `Proof` was proved exactly as it is, with the real
//! flags of every instruction that it reuses. Nothing is taken from the search but the term.

mod refine;
mod repair;
mod undef;

use crate::draft::Draft;
use crate::prove::{Answer, Budget, Method};
use crate::samples::{Point, Samples};
use crate::semantics::{Flags, Op};
use crate::target::Cost;
use crate::term::{Head, Term, TermId};
use refine::Source;

const MAX_REPAIRS: usize = 6;
/// A flag is a courtesy to later passes, and is worth only a quick proof.
const FLAG_STEPS: u64 = 30_000;

#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub(crate) term: TermId,
    /// The reused instructions that lose their flags and attributes.
    pub(crate) stripped: Vec<TermId>,
}

#[derive(Clone, Debug)]
pub(crate) struct Proof {
    pub(crate) candidate: Candidate,
    pub(crate) cost: Cost,
    pub(crate) method: Method,
}

pub(crate) enum Verdict {
    Proved(Proof),
    /// The values differ on this input.
    Differs(Point),
    /// It has more poison, undef or undefined behaviour than a repair within the cost removes.
    LessDefined,
    OutOfBudget,
}

pub(crate) struct Judge {
    source: Source,
    budget: Budget,
}

impl Judge {
    pub(crate) fn new(draft: &Draft, budget: Budget) -> Judge {
        Judge { source: Source::new(draft.region), budget }
    }

    /// Judges `term`, or a repair of it that costs less than `limit`.
    pub(crate) fn judge(&mut self, draft: &mut Draft, term: TermId, limit: Cost) -> Verdict {
        let mut candidate = Candidate { term, stripped: Vec::new() };
        for _ in 0..MAX_REPAIRS {
            let Some(cost) = draft.cost(candidate.term).filter(|&cost| cost < limit) else { break };
            let check = self.source.check(draft, &candidate, self.budget);
            let repaired = match &check.answer {
                Answer::Unknown => return Verdict::OutOfBudget,
                &Answer::Impossible(method) => {
                    match undef::hazard(draft, &candidate, self.budget) {
                        None => return Verdict::Proved(Proof { candidate, cost, method }),
                        Some(input) => repair::freeze(draft, &candidate, input),
                    }
                }
                Answer::Possible(model) => {
                    let trace = self.source.trace(&check, model);
                    if let Some(point) = trace.disagreement(draft, candidate.term) {
                        return Verdict::Differs(point);
                    }
                    repair::remove_poison(draft, &candidate, &trace)
                }
            };
            let Some(repaired) = repaired else { break };
            candidate = repaired;
        }
        Verdict::LessDefined
    }

    /// Gives the new instructions of a proved candidate the flags that keep it proved.
    pub(crate) fn add_flags(
        &mut self,
        draft: &mut Draft,
        samples: &mut Samples,
        proof: &mut Proof,
    ) {
        let is_z3 = proof.method == Method::Z3 && self.budget.prover == crate::prove::Prover::Z3;
        let solver_resources = if is_z3 { self.budget.solver_resources / 16 } else { 0 };
        let budget = Budget { diagram_steps: FLAG_STEPS, solver_resources, ..self.budget };
        // Flagging a term renumbers those above it but keeps their order.
        for position in 0..draft.paid(proof.candidate.term).len() {
            for flag in Flags::all() {
                let Some(&id) = draft.paid(proof.candidate.term).get(position) else { return };
                let Head::Op(op, flags) = draft.terms[id].head else { continue };
                let is_useful =
                    !matches!(op, Op::Eq | Op::Ne | Op::Slt | Op::Sle) && !flags.contains(flag);
                if draft.region.contains(id)
                    || !is_useful
                    || !draft.dialect.flags_of(op).contains(flag)
                {
                    continue;
                }
                let flagged =
                    draft.add(Term { head: Head::Op(op, flags | flag), ..draft.terms[id].clone() });
                if samples.makes_poison(&draft.terms, flagged) {
                    continue;
                }
                let term = draft.substitute(proof.candidate.term, id, flagged);
                let candidate = Candidate { term, ..proof.candidate.clone() };
                if matches!(
                    self.source.check(draft, &candidate, budget).answer,
                    Answer::Impossible(_)
                ) && undef::hazard(draft, &candidate, budget).is_none()
                {
                    proof.candidate = candidate;
                }
            }
        }
    }
}
