//! Decides refinement in a region of scalars, with the cheapest proof that does.

use super::refine::{Check, Source, Trace};
use super::sides::{Candidate, Sides};
use super::{local, undef};
use crate::gate::region::{Point, Region};
use crate::semantics::term::TermId;
use crate::solve::{Answer, Budget, Method, Prover};

/// Diagram steps that settle most queries, in under a millisecond.
const QUICK_STEPS: u64 = 10_000;
/// The same within a slight budget.
const SLIGHT_STEPS: u64 = 3_000;
/// Whatever the budget, so that all searches share the answers.
const SHAPE_STEPS: u64 = Budget::MOST_SLIGHT_STEPS;

/// Why a candidate is not proved.
pub(crate) enum Objection {
    /// The values differ on this input.
    Differs(Point),
    /// It is poison or undefined where the root is not.
    LessDefined(Trace),
    /// It is not proved for undef inputs, since it reads this value more than once.
    ReadsUndef(TermId),
    /// It is wrong in some lane, or cannot be written in the root's place.
    Unfit,
    Unknown,
}

/// Looks for a counterexample before a hard proof is tried. It can only refuse, so is not trusted.
pub(crate) type Refuter<'a> = &'a mut dyn FnMut() -> Option<Point>;

pub(super) struct ScalarJudge {
    source: Source,
    budget: Budget,
    heeds_undef: bool,
    /// How many quick checks settled nothing.
    pub(super) hard_checks: u32,
}

impl ScalarJudge {
    pub(super) fn new(region: &Region, budget: Budget) -> ScalarJudge {
        ScalarJudge { source: Source::new(region), budget, heeds_undef: true, hard_checks: 0 }
    }

    /// For a caller that has settled the case of undef inputs.
    pub(super) fn without_undef(self) -> ScalarJudge {
        ScalarJudge { heeds_undef: false, ..self }
    }

    pub(super) fn examine(
        &mut self,
        sides: &Sides,
        candidate: &Candidate,
        refute: Refuter,
    ) -> Result<Method, Objection> {
        let method = self.examine_by_the_reference(sides, candidate, refute)?;
        self.examine_for_back_ends(sides, candidate, self.budget).map(|()| method)
    }

    /// `examine` with a small budget, for what is only a courtesy.
    pub(super) fn glance(&mut self, sides: &Sides, candidate: &Candidate) -> Option<Method> {
        let Answer::Impossible(method) = self.quick_check(sides, candidate).answer else {
            return None;
        };
        let is_safe = undef::hazard(sides, candidate, self.quick()).is_none()
            && self.examine_for_back_ends(sides, candidate, self.quick()).is_ok();
        is_safe.then_some(method)
    }

    fn examine_for_back_ends(
        &self,
        sides: &Sides,
        candidate: &Candidate,
        budget: Budget,
    ) -> Result<(), Objection> {
        let has_floats = sides.region.has_floats();
        let Some(mut older) =
            has_floats.then(|| Source::with_unordered_zeros(sides, candidate)).flatten()
        else {
            return Ok(());
        };
        let check = older.check(sides, candidate, budget);
        match &check.answer {
            Answer::Impossible(_) => Ok(()),
            Answer::Possible(model) => Err(Objection::LessDefined(older.trace(&check, model))),
            Answer::Unknown => Err(Objection::Unknown),
        }
    }

    fn examine_by_the_reference(
        &mut self,
        sides: &Sides,
        candidate: &Candidate,
        refute: Refuter,
    ) -> Result<Method, Objection> {
        let (budget, heeds_undef) = (self.budget, self.heeds_undef);
        let for_undef = || {
            heeds_undef.then(|| undef::hazard(sides, candidate, budget))?.map(Objection::ReadsUndef)
        };
        if let Some(method) = self.prove_shape(sides, candidate) {
            return for_undef().map_or(Ok(method), Err);
        }
        let mut check = self.quick_check(sides, candidate);
        let is_hard = matches!(check.answer, Answer::Unknown);
        if is_hard {
            if let Some(objection) = refute().map(Objection::Differs).or_else(for_undef) {
                return Err(objection);
            }
            match local::prove(sides, candidate, |_, _| Vec::new(), budget) {
                Some(method) => return Ok(method),
                None => check = self.source.check(sides, candidate, budget),
            }
        }
        match &check.answer {
            Answer::Unknown => Err(Objection::Unknown),
            &Answer::Impossible(method) if is_hard => Ok(method),
            &Answer::Impossible(method) => for_undef().map_or(Ok(method), Err),
            Answer::Possible(model) => {
                let trace = self.source.trace(&check, model);
                let point = trace.disagreement(sides, candidate.term);
                Err(point.map_or(Objection::LessDefined(trace), Objection::Differs))
            }
        }
    }

    fn prove_shape(&self, sides: &Sides, candidate: &Candidate) -> Option<Method> {
        let budget = Budget { diagram_steps: SHAPE_STEPS, solver_resources: 0, ..self.budget };
        let is_plain = sides.region.subject() == sides.region.root;
        (is_plain && budget.prover != Prover::Z3)
            .then(|| local::prove_shape(sides, candidate, budget))?
    }

    fn quick_check(&mut self, sides: &Sides, candidate: &Candidate) -> Check {
        let check = self.source.check(sides, candidate, self.quick());
        self.hard_checks += u32::from(matches!(check.answer, Answer::Unknown));
        check
    }

    fn quick(&self) -> Budget {
        let solver_resources =
            if self.budget.prover == Prover::Z3 { self.budget.solver_resources / 16 } else { 0 };
        let diagram_steps = if self.budget.is_slight() { SLIGHT_STEPS } else { QUICK_STEPS };
        Budget { diagram_steps, solver_resources, ..self.budget }
    }
}
