//! The search for a cheaper form of a region in which lanes cross.
//!
//! The rules that cross lanes are tried by saturation. Beside that, its lanes are taken as they are
//! and as the scalar search simplifies them, and covered by the cheapest instructions.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::algebra::Lane;
use super::cover::Coverer;
use super::lane_region::region_of;
use super::sketch::Sketch;
use crate::gate::judge::{Candidate, Judge, Objection, Proof};
use crate::gate::region::Region;
use crate::ir::Dialect;
use crate::search::best::Tally;
use crate::search::candidates::Draft;
use crate::search::egraph::{Book, Graph};
use crate::search::extract::extract;
use crate::search::{Improvement, MATCH_WORK, Plan};
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Literal, Op};
use crate::target::{Cost, Goal, INSTRUCTION, Model, Use};

/// The lanes that may be searched in vain before the rest are left as they are.
const MAX_MISSES: usize = 2;
/// What a lane looked at and a proof count for, in the unit of a search's work.
const LANE_WORK: u64 = 100;
const PROOF_WORK: u64 = 100_000;
/// For each diagram step in the budget of a proof that was given up.
const UNDECIDED_WORK: u64 = 80;

pub(crate) struct Found {
    /// Of a cover, its rules are those that simplified a lane.
    pub(crate) improvement: Improvement,
    /// No chain of rules leads to it.
    pub(crate) is_cover: bool,
    /// The part of the cost before that is owed to the doomed instruction.
    pub(crate) shared: Cost,
}

pub(crate) struct Searcher<'a> {
    pub(crate) model: &'a Model,
    pub(crate) dialect: Dialect,
    pub(crate) plan: &'a Plan,
    pub(crate) book: &'a Book,
    pub(crate) is_little_endian: bool,
    /// Searches a scalar region for fewer instructions. Without it, lanes stay as they are.
    pub(crate) scalar: Option<&'a mut dyn FnMut(Region) -> Option<Improvement>>,
    pub(crate) tally: Tally,
    pub(crate) work: u64,
}

impl Searcher<'_> {
    /// In IR, only fewer instructions are a gain.
    pub(crate) fn pays(model: &Model, before: Cost, after: Cost, usage: Use) -> bool {
        (model.goal() != Goal::Ir || after + INSTRUCTION / 2 < before)
            && model.pays(Some(before), after, usage, true)
    }

    /// `doomed` has other users, and is priced as if it died.
    pub(crate) fn search(&mut self, region: &Region, doomed: Option<TermId>) -> Option<Found> {
        let mut draft = Draft::new(region, self.model, self.dialect);
        draft.may_grow = true;
        let before = draft.program(region.root)?;
        let mut sketch = Sketch::new(draft, self.is_little_endian);
        let mut covers = self.covers(&mut sketch);
        let rewritten = self.rewritten(&mut sketch.draft, before);
        covers.extend(rewritten.iter().map(|&term| (term, Vec::new())));
        for (cover, rules) in covers.into_iter().sorted_by_key(|it| sketch.cost(it.0)) {
            let pays = |&after: &Cost| Searcher::pays(self.model, before, after, region.root_use);
            let Some(after) = sketch.draft.cost(cover).filter(pays) else { continue };
            if self.model.goal() != Goal::Ir && !sketch.is_predictable(cover) {
                continue;
            }
            if let Some(proof) = self.prove(&mut sketch, cover) {
                let chain =
                    (!rewritten.is_empty()).then(|| self.chain(&sketch.draft, cover)).flatten();
                let (is_cover, rules) = (chain.is_none(), chain.unwrap_or(rules));
                let improvement = Improvement {
                    proof,
                    cost_before: before,
                    cost_after: after,
                    rules: Some(rules),
                };
                return Some(Found {
                    improvement,
                    is_cover,
                    shared: doomed.map_or(0, |it| sketch.cost(it)),
                });
            }
        }
        None
    }

    /// The terms that rules lead to, and that cost less than `limit`.
    fn rewritten(&mut self, draft: &mut Draft, limit: Cost) -> Vec<TermId> {
        let Some(mut graph) = Graph::of(draft.region, false) else { return Vec::new() };
        graph.saturate(self.book, self.plan.graph);
        self.work += MATCH_WORK * graph.work;
        let classes = graph.classes(draft);
        extract(draft, &classes, limit, 0).candidates
    }

    fn chain(&self, draft: &Draft, term: TermId) -> Option<Vec<String>> {
        Graph::of(draft.region, true)?.chain(self.book, self.plan.graph, &draft.terms, term)
    }

    /// Each with the rules that simplified its lanes.
    fn covers(&mut self, sketch: &mut Sketch) -> Vec<(TermId, Vec<String>)> {
        let region = sketch.draft.region;
        let mut original = sketch.known(region.root).to_vec();
        if is_undefined(region) {
            original.fill(None);
        }
        let simpler = self.simplify(sketch, &original);
        let fuel = self.plan.lane_fuel;
        let mut coverer = Coverer::new(sketch, fuel);
        let wants =
            [(original, Vec::new())].into_iter().chain(simpler).unique_by(|it| it.0.clone());
        let covers =
            wants.filter_map(|(want, rules)| Some((coverer.root(&want)?, rules))).collect();
        self.work += LANE_WORK * (fuel - coverer.fuel) as u64;
        covers
    }

    /// Tries `term` as it is, without new flags, and without those of what it would keep alive.
    fn prove(&mut self, sketch: &mut Sketch, term: TermId) -> Option<Proof> {
        let (bare, draft) = (sketch.without_flags(term), &sketch.draft);
        let is_flagged = |&id: &TermId| {
            !draft.terms[id].flags().is_empty() && draft.terms[id].op().is_some_and(Op::is_lanewise)
        };
        let stripped = draft.paid(bare).iter().copied().filter(is_flagged).collect();
        let mut judge = Judge::new(draft.region, self.plan.proof);
        let candidates = [term.into(), bare.into(), Candidate { term: bare, stripped }];
        candidates.into_iter().dedup().find_map(|candidate| {
            self.tally.candidates += 1;
            self.work += PROOF_WORK;
            let answer = judge.examine(&draft.terms, &candidate);
            match answer {
                Ok(_) => {}
                Err(Objection::Unknown) => {
                    self.tally.undecided += 1;
                    self.work += UNDECIDED_WORK * self.plan.proof.diagram_steps;
                }
                Err(_) => self.tally.refuted += 1,
            }
            answer.ok()
        })
    }

    fn simplify(
        &mut self,
        sketch: &mut Sketch,
        lanes: &[Lane],
    ) -> Option<(Vec<Lane>, Vec<String>)> {
        let whole = sketch.draft.region;
        // Scalar code on extracted lanes is searched anyway, and so is lane-wise code.
        let hides_lanes = |(id, term): (TermId, &Term)| match term.op() {
            Some(Op::Extract | Op::Shuffle | Op::Regroup | Op::RegroupFloat) => {
                whole.dies(id) && term.args.iter().any(|&arg| whole.terms[arg].op().is_some())
            }
            op => op.is_some_and(|op| op.lane_letters().is_some()),
        };
        let scalar = self.scalar.as_mut().filter(|_| whole.terms.iter().any(hides_lanes))?;
        let (mut old_to_new, mut rules, mut misses) = (FxHashMap::default(), Vec::new(), 0);
        let sort = whole.notes[whole.root.index()].sort;
        for &lane in lanes.iter().flatten().unique() {
            let Some((region, mut ids)) = region_of(sketch, lane, sort) else { continue };
            let Some(found) = scalar(region) else {
                misses += 1;
                if misses >= MAX_MISSES && old_to_new.is_empty() {
                    break;
                }
                continue;
            };
            for term in &found.proof.replacement.terms {
                let args = term.args.iter().map(|arg| ids[arg.index()]).collect_vec();
                ids.push(match term.head {
                    Head::Op(op, _) => sketch.algebra.op(op, term.width, &args),
                    _ => term.constant().map(|it| sketch.algebra.constant(term.width, it)),
                });
            }
            old_to_new.insert(lane, ids[found.proof.replacement.root.index()]);
            rules.extend(found.rules.into_iter().flatten());
        }
        let new = lanes.iter().map(|&lane| old_to_new.get(&lane?).copied().unwrap_or(lane));
        Some((new.collect(), rules.into_iter().unique().collect()))
    }
}

/// Whether some lane is divided by a constant that is zero, poison or undef.
fn is_undefined(region: &Region) -> bool {
    let terms = region.terms.iter().take(region.root.index() + 1).map(|it| it.1);
    let divisions = terms.filter(|term| term.op().is_some_and(Op::divides));
    let mut divisors = divisions.filter_map(|term| region.terms.literals(term.args[1])).flatten();
    divisors.any(|lane| !matches!(lane, Literal::Number(1..)))
}
