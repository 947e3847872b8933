//! Proves that a candidate may replace a region's root, and repairs one that nearly may.
//!
//! Invariant: whatever leaves this module as a `Proof` was proved exactly as it is, with the real
//! flags of every instruction that it reuses. Nothing is taken from the search but the term.

mod inward;
mod local;
mod math_flags;
mod refine;
mod repair;
mod undef;

use itertools::Itertools;

use crate::search::candidates::Draft;
use crate::search::samples::{ExtraSamples, Point, Samples};
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Flags, Op};
use crate::solve::{Answer, Budget, Method, Prover};
use crate::target::Cost;
pub(crate) use math_flags::with_flags;
use refine::{Check, Source, Trace};

const MAX_REPAIRS: usize = 6;
/// Diagram steps that settle most queries, in under a millisecond.
const QUICK_STEPS: u64 = 10_000;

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

pub(crate) enum Finding {
    Refines(Method),
    Differs(Point),
    /// It is poison or undefined where the root is not.
    LessDefined(Trace),
    /// It is not proved for undef inputs, since it reads this value more than once.
    ReadsUndef(TermId),
    Unknown,
}

pub(crate) struct Judge {
    source: Source,
    extra: ExtraSamples,
    budget: Budget,
    /// How many quick checks settled nothing.
    pub(crate) hard_checks: u32,
}

impl Judge {
    pub(crate) fn new(draft: &Draft, budget: Budget) -> Judge {
        Judge {
            source: Source::new(draft.region),
            extra: ExtraSamples::default(),
            budget,
            hard_checks: 0,
        }
    }

    /// Judges `term`, or a repair of it that costs less than `limit`.
    pub(crate) fn judge(&mut self, draft: &mut Draft, term: TermId, limit: Cost) -> Verdict {
        let mut candidate = Candidate { term, stripped: Vec::new() };
        for _ in 0..MAX_REPAIRS {
            let Some(cost) = draft.cost(candidate.term).filter(|&cost| cost < limit) else { break };
            let repaired = match self.examine(draft, &candidate) {
                Finding::Refines(method) => {
                    return Verdict::Proved(Proof { candidate, cost, method });
                }
                Finding::Differs(point) => return Verdict::Differs(point),
                Finding::Unknown => return Verdict::OutOfBudget,
                Finding::ReadsUndef(input) => repair::freeze_all_reads(draft, &candidate, input),
                Finding::LessDefined(trace) => repair::remove_poison(draft, &candidate, &trace),
            };
            let Some(repaired) = repaired else { break };
            candidate = repaired;
        }
        Verdict::LessDefined
    }

    /// Whether `candidate` refines the root just as it is, whatever it costs.
    pub(crate) fn examine(&mut self, draft: &Draft, candidate: &Candidate) -> Finding {
        let finding = self.examine_by_the_reference(draft, candidate);
        let is_proved = draft.region.has_floats() && matches!(finding, Finding::Refines(_));
        let Some(mut older) =
            is_proved.then(|| Source::with_unordered_zeros(draft, candidate)).flatten()
        else {
            return finding;
        };
        let check = older.check(draft, candidate, self.budget);
        match &check.answer {
            Answer::Impossible(_) => finding,
            Answer::Possible(model) => Finding::LessDefined(older.trace(&check, model)),
            Answer::Unknown => Finding::Unknown,
        }
    }

    fn examine_by_the_reference(&mut self, draft: &Draft, candidate: &Candidate) -> Finding {
        let mut check = self.quick_check(draft, candidate);
        let is_hard = matches!(check.answer, Answer::Unknown);
        if is_hard {
            if let Some(point) = self.extra.disagreement(draft.region, &draft.terms, candidate.term)
            {
                return Finding::Differs(point);
            }
            if let Some(value) = undef::hazard(draft, candidate, self.budget) {
                return Finding::ReadsUndef(value);
            }
            match local::prove(draft, candidate, |_, _| Vec::new(), self.budget) {
                Some(method) => check.answer = Answer::Impossible(method),
                None => check = self.source.check(draft, candidate, self.budget),
            }
        }
        match &check.answer {
            Answer::Unknown => Finding::Unknown,
            &Answer::Impossible(method) if is_hard => Finding::Refines(method),
            &Answer::Impossible(method) => undef::hazard(draft, candidate, self.budget)
                .map_or(Finding::Refines(method), Finding::ReadsUndef),
            Answer::Possible(model) => {
                let trace = self.source.trace(&check, model);
                trace
                    .disagreement(draft, candidate.term)
                    .map_or(Finding::LessDefined(trace), Finding::Differs)
            }
        }
    }

    /// Gives the new instructions of a proved candidate the flags that keep it proved. A flag is
    /// a courtesy to later passes, and is worth only a quick proof.
    pub(crate) fn add_flags(
        &mut self,
        draft: &mut Draft,
        samples: &mut Samples,
        proof: &mut Proof,
    ) {
        self.add_math_flags(draft, samples, proof);
        // Flagging a term renumbers those above it but keeps their order.
        for (position, flag) in (0..draft.paid(proof.candidate.term).len())
            .cartesian_product((Flags::all() - Flags::MATH).iter().collect_vec())
        {
            let Some(&id) = draft.paid(proof.candidate.term).get(position) else { return };
            let Head::Op(op, flags) = draft.terms[id].head else { continue };
            let is_useful =
                !matches!(op, Op::Eq | Op::Ne | Op::Slt | Op::Sle) && !flags.contains(flag);
            if draft.region.contains(id) || !is_useful || !draft.dialect.flags_of(op).contains(flag)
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
            if matches!(self.quick_check(draft, &candidate).answer, Answer::Impossible(_))
                && undef::hazard(draft, &candidate, self.quick()).is_none()
            {
                proof.candidate = candidate;
            }
        }
    }

    fn quick_check(&mut self, draft: &Draft, candidate: &Candidate) -> Check {
        let check = self.source.check(draft, candidate, self.quick());
        self.hard_checks += u32::from(matches!(check.answer, Answer::Unknown));
        check
    }

    fn quick(&self) -> Budget {
        let solver_resources =
            if self.budget.prover == Prover::Z3 { self.budget.solver_resources / 16 } else { 0 };
        Budget { diagram_steps: QUICK_STEPS, solver_resources, ..self.budget }
    }
}
