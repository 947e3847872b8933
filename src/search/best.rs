//! The state of one region's search: what has been proposed, and the best that was proved.
//!
//! Invariant: `best` changes only to a proved candidate that costs less.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;

use crate::gate::judge::{Candidate, Judge, Objection, Proof};
use crate::search::candidates::Draft;
use crate::search::extract::hides_bounds;
use crate::search::flags::add_flags;
use crate::search::repair;
use crate::search::samples::{ExtraSamples, Samples};
use crate::semantics::term::TermId;
use crate::solve::Budget;
use crate::target::{Cost, Goal, Model};

/// Why a proposer must stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The samples changed, so what was derived from them is stale.
    Learned,
    Finished,
}

/// How many candidates of each fate a search may have before it gives up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Patience {
    pub(crate) refuted: u32,
    /// These teach the samples nothing, and tend to come in long runs.
    pub(crate) less_defined: u32,
    pub(crate) undecided: u32,
    /// Of one candidate.
    pub(crate) repairs: usize,
    /// Sets of samples that are tried before a hard proof.
    pub(crate) extra_rounds: usize,
    pub(crate) has_few_samples: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    /// Terms that passed the samples and went to the prover.
    pub(crate) candidates: u32,
    pub(crate) refuted: u32,
    pub(crate) undecided: u32,
}

pub(crate) struct Trial<'a> {
    pub(crate) draft: Draft<'a>,
    pub(crate) samples: Samples,
    /// A candidate must cost less than this.
    pub(crate) limit: Cost,
    pub(crate) tally: Tally,
    /// The term as it was proposed, what repairs made of it, and the proof of that.
    best: Option<(TermId, Candidate, Proof)>,
    /// Most regions never need one.
    judge: Option<Judge<'a>>,
    extra: ExtraSamples,
    tried: FxHashSet<TermId>,
    pub(crate) budget: Budget,
    patience: Patience,
}

impl<'a> Trial<'a> {
    pub(crate) fn new(
        draft: Draft<'a>,
        limit: Cost,
        budget: Budget,
        patience: Patience,
    ) -> Trial<'a> {
        let sample = if patience.has_few_samples { Samples::few } else { Samples::new };
        let (samples, tried) = (sample(draft.region), FxHashSet::default());
        Trial {
            draft,
            samples,
            limit,
            tally: Tally::default(),
            best: None,
            judge: None,
            extra: ExtraSamples::default(),
            tried,
            budget,
            patience,
        }
    }

    /// Tests `term` on the samples and, if it passes and is cheaper, has it judged.
    pub(crate) fn propose(&mut self, term: TermId) -> ControlFlow<Stop> {
        let subject = self.draft.region.subject();
        let is_plausible = (self.draft.may_grow || self.draft.could_cost_less(term, self.limit))
            && self.tried.insert(term)
            && (self.samples.is_empty() || self.samples.agree(&self.draft.terms, term, subject))
            && self.draft.cost(term).is_some_and(|cost| cost < self.limit)
            && self.suits_machine(term);
        if !is_plausible {
            return ControlFlow::Continue(());
        }
        self.tally.candidates += 1;
        let mut flow = ControlFlow::Continue(());
        match self.prove(term) {
            Ok(()) => {}
            Err(Objection::Differs(point)) => {
                self.tally.refuted += 1;
                self.samples.learn(self.draft.region, point);
                flow = ControlFlow::Break(Stop::Learned);
            }
            Err(Objection::Unknown) => self.tally.undecided += 1,
            Err(_) => {
                self.tally.refuted += 1;
                self.patience.less_defined = self.patience.less_defined.saturating_sub(1);
            }
        }
        let is_spent = self.patience.less_defined == 0
            || self.tally.refuted >= self.patience.refuted
            || self.tally.undecided >= self.patience.undecided;
        if is_spent || self.limit == 0 { ControlFlow::Break(Stop::Finished) } else { flow }
    }

    /// Makes `term` the best if it is proved, or a repair of it that is still cheaper.
    fn prove(&mut self, term: TermId) -> Result<(), Objection> {
        let Trial { draft, extra, .. } = self;
        let (region, mut candidate) = (draft.region, Candidate::from(term));
        let judge = self.judge.get_or_insert_with(|| Judge::new(region, self.budget));
        let Patience { repairs, extra_rounds: rounds, .. } = self.patience;
        for _ in 0..repairs {
            let Some(cost) = draft.cost(candidate.term).filter(|&cost| cost < self.limit) else {
                break;
            };
            let refute = &mut || extra.disagreement(region, &draft.terms, candidate.term, rounds);
            let repaired = match judge.examine_with(&draft.terms, &candidate, refute) {
                Ok(proof) => {
                    (self.limit, self.best) = (cost, Some((term, candidate, proof)));
                    return Ok(());
                }
                Err(Objection::ReadsUndef(input)) => {
                    repair::freeze_all_reads(draft, &candidate, input)
                }
                Err(Objection::LessDefined(trace)) => {
                    repair::remove_poison(draft, &candidate, &trace)
                }
                Err(objection) => return Err(objection),
            };
            let Some(repaired) = repaired else { break };
            candidate = repaired;
        }
        Err(Objection::Unfit)
    }

    /// Whether `term` is free of what no price can be trusted to keep out.
    fn suits_machine(&self, term: TermId) -> bool {
        let draft = &self.draft;
        let detours = |root: TermId| Model::detours(&draft.terms, &[root]);
        draft.is_forced
            || draft.model.goal() == Goal::Ir
            || (detours(term) <= detours(draft.region.root)
                && !(draft.model.has_verifier() && hides_bounds(draft, term)))
    }

    pub(crate) fn hard_checks(&self) -> u32 {
        self.judge.as_ref().map_or(0, Judge::hard_checks)
    }

    /// The best term and its proof, with the flags that can be put back. It costs `limit`.
    pub(crate) fn finish(&mut self) -> Option<(TermId, Proof)> {
        let ((term, candidate, proof), judge) = self.best.take().zip(self.judge.as_mut())?;
        if self.samples.is_empty() {
            return Some((term, proof));
        }
        Some((term, add_flags(judge, &mut self.draft, &mut self.samples, (candidate, proof))))
    }
}
