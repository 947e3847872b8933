//! The search for a cheaper form of one region: rules first, then synthesis.
//!
//! Invariant: the outcome depends on nothing but the arguments, so it can be shared.

pub(crate) mod alternatives;
pub(crate) mod best;
pub(crate) mod candidates;
pub(crate) mod checked;
pub(crate) mod egraph;
pub(crate) mod extract;
mod flags;
pub(crate) mod flow;
pub(crate) mod gpu;
pub(crate) mod lanes;
#[cfg(test)]
mod lie_tests;
pub(crate) mod memory;
mod plan;
pub(crate) mod reals;
mod repair;
pub(crate) mod samples;
pub(crate) mod several_roots;
mod spare;
pub(crate) mod synthesize;

use std::ops::ControlFlow::{self, Break};

pub use plan::Effort;
pub(crate) use plan::{Depth, Plan};

use crate::gate::judge::Proof;
use crate::gate::region::Region;
use crate::ir::Dialect;
use crate::search::best::{Stop, Tally, Trial};
use crate::search::candidates::Draft;
use crate::search::egraph::{Book, Graph, Limits};
use crate::search::extract::{extract, keep_bounds};
use crate::search::samples::Samples;
use crate::search::synthesize::{Reach, synthesize, synthesize_floats};
use crate::semantics::term::TermId;
use crate::solve::Budget;
use crate::target::{Cost, Goal, INSTRUCTION, Model, Use};

/// How many graphs may rest on conjectures and be refuted before one is built without.
const CONJECTURED_GRAPHS: u32 = 3;
/// What sampling a region, looking at a match and asking the prover count for, in terms tested.
const REGION_WORK: u64 = 10_000;
pub(crate) const MATCH_WORK: u64 = 200;
const CANDIDATE_WORK: u64 = 50_000;
/// For each diagram step in the budget of a proof that was given up.
const UNDECIDED_WORK: u64 = 50;

const NARROW_WIDTH: u32 = 8;
const RESULT_FACTOR: u32 = 2;

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) improvement: Option<Improvement>,
    pub(crate) tally: Tally,
    /// A measure of time that is the same on every run.
    pub(crate) work: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Improvement {
    pub(crate) proof: Proof,
    pub(crate) cost_before: Cost,
    pub(crate) cost_after: Cost,
    /// The chain of rules, or `None` if only synthesis reaches it.
    pub(crate) rules: Option<Vec<String>>,
}

pub(crate) fn search(
    region: &Region,
    model: &Model,
    dialect: Dialect,
    book: &Book,
    plan: &Plan,
) -> Outcome {
    if region.is_wide() {
        return gpu::search_call(region, model, dialect, book, plan);
    } else if model.has_verifier() {
        let spread = impose(region, model, dialect, book, plan, keep_bounds);
        if spread.improvement.is_some() {
            return spread;
        }
    }
    let draft = Draft::new(region, model, dialect);
    let loose = if plan.over_reals { reals::loose_terms(region) } else { Vec::new() };
    // One instruction cannot be regrouped.
    let is_exact = loose.is_empty() || draft.paid(region.root).len() == 1;
    if is_exact && plan.spares.covers(&draft) && Samples::set_root_apart(region) {
        return Outcome { improvement: None, tally: Tally::default(), work: REGION_WORK };
    }
    let mut searcher = Searcher::new(draft, book, plan);
    while searcher.attempt() == Break(Stop::Learned) {}
    let exact = searcher.finish();
    if loose.is_empty() {
        return exact;
    }
    search_over_reals(exact, Draft::new(region, model, dialect), &loose, book, plan)
}

/// `outcome`, unless something that is equal only over the reals is cheaper still.
fn search_over_reals(
    mut outcome: Outcome,
    mut draft: Draft,
    loose: &[TermId],
    book: &Book,
    plan: &Plan,
) -> Outcome {
    let Plan { graph, extraction_steps, proof, .. } = *plan;
    let effort =
        reals::Effort { graph, extraction_steps, synthesizes: plan.reach.is_some(), proof };
    let (cost_before, tried) = (draft.original_cost(), outcome.tally.candidates);
    let limit = outcome.improvement.as_ref().map_or(cost_before, |it| it.cost_after);
    draft.may_grow = draft.model.goal() != Goal::Ir;
    if let Some(reals::Found { proof, cost, rules }) =
        reals::search((&mut draft, loose), book, &effort, limit, &mut outcome.tally)
    {
        outcome.improvement = Some(Improvement { proof, cost_before, cost_after: cost, rules });
    }
    outcome.work += REGION_WORK + CANDIDATE_WORK * u64::from(outcome.tally.candidates - tried);
    outcome
}

/// Proves the one term that `build` makes, with repairs, whatever it costs.
pub(crate) fn impose(
    region: &Region,
    model: &Model,
    dialect: Dialect,
    book: &Book,
    plan: &Plan,
    build: impl FnOnce(&mut Draft) -> Option<TermId>,
) -> Outcome {
    let mut draft = Draft::new(region, model, dialect);
    (draft.is_forced, draft.may_grow) = (true, true);
    let Some(term) = build(&mut draft) else {
        return Outcome { improvement: None, tally: Tally::default(), work: 0 };
    };
    let mut searcher = Searcher::new(draft, book, plan);
    searcher.trial.limit = Cost::MAX;
    _ = searcher.trial.propose(term);
    searcher.finish()
}

fn chain(trial: &mut Trial, book: &Book, plan: &Plan, term: TermId) -> Option<Vec<String>> {
    if trial.samples.is_empty() {
        return None;
    }
    let mut graph = Graph::new(trial.draft.region, &mut trial.samples, true);
    graph.chain(book, plan.graph, &trial.draft.terms, term)
}

struct Searcher<'s, 'a> {
    trial: Trial<'a>,
    book: &'s Book,
    plan: &'s Plan,
    /// The cheap terms of a graph whose candidates have all been judged.
    hints: Option<Vec<TermId>>,
    graphs: u32,
    synthesis_work: u64,
    matches: u64,
}

impl<'s, 'a> Searcher<'s, 'a> {
    fn new(draft: Draft<'a>, book: &'s Book, plan: &'s Plan) -> Self {
        let is_narrow = draft.region.terms.iter().all(|(_, term)| term.width <= NARROW_WIDTH);
        let factor = if is_narrow { plan.narrow_factor } else { 1 };
        let proof = Budget {
            diagram_steps: plan.proof.diagram_steps * u64::from(factor),
            solver_resources: plan.proof.solver_resources * factor,
            ..plan.proof
        };
        let limit = draft.original_cost();
        let trial = Trial::new(draft, limit, proof, plan.patience);
        Searcher { trial, book, plan, hints: None, graphs: 0, synthesis_work: 0, matches: 0 }
    }

    fn finish(self) -> Outcome {
        let Searcher { mut trial, book, plan, synthesis_work, matches, .. } = self;
        let cost_before = trial.draft.original_cost();
        let improvement = trial.finish().map(|(proposed, proof)| Improvement {
            rules: chain(&mut trial, book, plan, proposed),
            proof,
            cost_before,
            cost_after: trial.limit,
        });
        let tally = trial.tally;
        let proof_work = CANDIDATE_WORK * u64::from(tally.candidates)
            + plan.charges.hard_check * u64::from(trial.hard_checks())
            + UNDECIDED_WORK * trial.budget.diagram_steps * u64::from(tally.undecided);
        let factor = if trial.draft.region.has_floats() { plan.charges.floats } else { 1 };
        let work = REGION_WORK + MATCH_WORK * matches + synthesis_work + proof_work;
        Outcome { improvement, tally, work: factor * work }
    }

    fn attempt(&mut self) -> ControlFlow<Stop> {
        let region = self.trial.draft.region;
        if self.trial.samples.is_empty() {
            // Either the root is never defined, or the prover's counterexample is a first sample.
            // Code that its conditions make unreachable is left alone.
            let zero = self.trial.draft.constant(region.terms[region.root].width, 0);
            return if region.facts.is_empty() {
                self.trial.propose(zero)
            } else {
                Break(Stop::Finished)
            };
        }
        // Only a constant or an existing value beats one cheap instruction, and samples show those.
        let is_single = region.notes.iter().filter(|note| note.dies).count() == 1;
        let on_machine = self.trial.draft.model.goal() != Goal::Ir;
        // Vectors have no tiles, so a longer form could break a pack or a blend unseen.
        let is_blind = self.trial.draft.model.is_for_vectors()
            && region.root_use != Use::Result
            && !region.has_floats();
        let may_grow = on_machine
            && !is_blind
            && (self.plan.splits_lone || !is_single)
            && self.trial.limit >= self.trial.draft.model.floor(region.root_use);
        let is_lone =
            if on_machine { is_single && !may_grow } else { self.trial.limit <= INSTRUCTION };
        self.trial.draft.may_grow = may_grow;
        if self.hints.is_none()
            && !(is_lone && self.plan.reach.is_some())
            && self.graphs <= CONJECTURED_GRAPHS
        {
            self.apply_rules()?;
        }
        let Some(reach) = self.plan.reach else { return ControlFlow::Continue(()) };
        // Among all that synthesis can build, something longer always fools a table of costs.
        self.trial.draft.may_grow = false;
        if region.has_floats() {
            let factor = self.plan.charges.float_step;
            let (reach, mut work) =
                (Reach { work: reach.work / factor, ..reach }, self.synthesis_work / factor);
            let flow = synthesize_floats(&mut self.trial, &reach, &mut work);
            self.synthesis_work = work * factor;
            return flow;
        }
        synthesize(
            &mut self.trial,
            self.hints.as_deref().unwrap_or_default(),
            &if is_single && on_machine { Reach { stages: &[], ..reach } } else { reach },
            &mut self.synthesis_work,
        )
    }

    fn apply_rules(&mut self) -> ControlFlow<Stop> {
        let trial = &mut self.trial;
        let mut graph = Graph::new(trial.draft.region, &mut trial.samples, false);
        // The price of a returned value is the most exact, so a longer search is worth it.
        let is_exact = trial.draft.may_grow && trial.draft.usage() == Use::Result;
        let factor = if is_exact { RESULT_FACTOR } else { 1 };
        let nodes = self.plan.graph.nodes * factor as usize;
        let conjectures = self.graphs < CONJECTURED_GRAPHS;
        graph.saturate(self.book, Limits { nodes, conjectures, ..self.plan.graph });
        self.graphs += 1;
        self.matches += graph.work;
        if trial.draft.may_grow {
            self.matches += self.plan.charges.climb * u64::from(self.plan.extraction_steps);
        }
        let classes = graph.classes(&mut trial.draft);
        let extracted = extract(
            &mut trial.draft,
            &classes,
            trial.limit,
            self.plan.extraction_steps * factor * factor,
        );
        extracted.candidates.into_iter().try_for_each(|term| trial.propose(term))?;
        self.hints = Some(extracted.hints);
        ControlFlow::Continue(())
    }
}
