//! The search for a cheaper form of one window.
//!
//! Its lanes are taken as they are and as the scalar search simplifies them, covered by the
//! cheapest instructions, and proved.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::algebra::Lane;
use super::cover::Coverer;
use super::lane_region::region_of;
use super::proof::{Outcome, prove};
use super::sketch::{Rewrite, Sketch};
use super::window::{What, Window};
use crate::gate::region::Region;
use crate::ir::Cross;
use crate::search::Improvement;
use crate::search::best::Tally;
use crate::search::candidates::UNUSABLE;
use crate::semantics::Sort;
use crate::semantics::term::Head;
use crate::solve::{Budget, Method};
use crate::target::{Cost, Goal, INSTRUCTION, Model, Use};

/// The lanes that the covers of one window may look at.
const FUEL: usize = 1_500;
/// The lanes that may be searched in vain before the rest are left as they are.
const MAX_MISSES: usize = 2;
/// What a lane looked at and a proof count for, in the unit of a search's work.
const LANE_WORK: u64 = 100;
const PROOF_WORK: u64 = 100_000;
const UNDECIDED_WORK: u64 = 20_000_000;

pub(crate) struct Found {
    pub(crate) rewrite: Rewrite,
    pub(crate) costs: [Cost; 2],
    /// The part of the cost before that is owed to instructions with other users.
    pub(crate) shared: Cost,
    pub(crate) method: Method,
    /// Those that simplified a lane.
    pub(crate) rules: Vec<String>,
}

pub(crate) struct Searcher<'a> {
    pub(crate) model: &'a Model,
    pub(crate) usage: Use,
    pub(crate) budget: Budget,
    /// Searches a scalar region for fewer instructions.
    pub(crate) scalar: &'a mut dyn FnMut(Region) -> Option<Improvement>,
    pub(crate) tally: Tally,
    pub(crate) work: u64,
}

impl Searcher<'_> {
    /// In IR, only fewer instructions are a gain.
    pub(crate) fn pays(model: &Model, before: Cost, after: Cost, usage: Use) -> bool {
        (model.goal() != Goal::Ir || after + INSTRUCTION / 2 < before)
            && model.pays(Some(before), after, usage, true)
    }

    pub(crate) fn search(&mut self, window: &Window) -> Option<Found> {
        let mut sketch = Sketch::new(window, self.model);
        let before = Some(sketch.cost(window.root)).filter(|&it| it < UNUSABLE)?;
        let mut original = sketch.known(window.root).to_vec();
        if window.is_undefined() {
            original.fill(None);
        }
        let (simpler, rules) = self.simplify(&mut sketch, &original);
        let mut coverer = Coverer::new(&mut sketch, FUEL);
        let wants =
            [(original, Vec::new()), (simpler, rules)].into_iter().unique_by(|it| it.0.clone());
        let covers =
            wants.filter_map(|(want, rules)| Some((coverer.root(&want)?, rules))).collect_vec();
        self.work += LANE_WORK * (FUEL - coverer.fuel) as u64;
        for (cover, rules) in covers.into_iter().sorted_by_key(|it| sketch.cost(it.0)) {
            let after = sketch.cost(cover);
            if !Searcher::pays(self.model, before, after, self.usage) {
                break;
            }
            if self.model.goal() != Goal::Ir && !sketch.is_predictable(cover) {
                continue;
            }
            for candidate in [cover, sketch.without_flags(cover)].into_iter().dedup() {
                self.tally.candidates += 1;
                self.work += PROOF_WORK;
                match prove(&mut sketch, candidate, self.budget) {
                    Outcome::Proved(method) => {
                        let shared = window.doomed.map_or(0, |it| sketch.cost(it));
                        let rewrite = sketch.into_rewrite(candidate);
                        return Some(Found {
                            rewrite,
                            costs: [before, after],
                            shared,
                            method,
                            rules,
                        });
                    }
                    Outcome::Refuted => self.tally.refuted += 1,
                    Outcome::Undecided => {
                        self.tally.undecided += 1;
                        self.work += UNDECIDED_WORK;
                    }
                }
            }
        }
        None
    }

    fn simplify(&mut self, sketch: &mut Sketch, lanes: &[Lane]) -> (Vec<Lane>, Vec<String>) {
        let window = sketch.window;
        // Scalar code on extracted lanes is searched anyway, and so is lane-wise code.
        let hides_lanes = window.nodes.iter().zip(&window.notes).any(|(node, note)| {
            let reads_more = node.args.iter().any(|&arg| !window.nodes[arg].args.is_empty());
            match &node.what {
                What::Cross(Cross::Extract | Cross::Shuffle(_) | Cross::Bitcast) => {
                    reads_more && note.dies
                }
                what => matches!(what, What::Cross(_)),
            }
        });
        let (mut old_to_new, mut rules, mut misses) = (FxHashMap::default(), Vec::new(), 0);
        let sort = window.nodes[window.root].ty.element().scalar().map_or(Sort::Integer, |it| it.0);
        for &lane in lanes.iter().flatten().unique().filter(|_| hides_lanes && !window.is_inside) {
            let Some((region, mut ids)) = region_of(sketch, lane, sort) else { continue };
            let Some(found) = (self.scalar)(region) else {
                misses += 1;
                if misses >= MAX_MISSES && old_to_new.is_empty() {
                    break;
                }
                continue;
            };
            for term in &found.replacement.terms {
                let args = term.args.iter().map(|arg| ids[arg.index()]).collect_vec();
                ids.push(match term.head {
                    Head::Op(op, _) => sketch.algebra.op(op, term.width, &args),
                    _ => term.constant().map(|it| sketch.algebra.constant(term.width, it)),
                });
            }
            old_to_new.insert(lane, ids[found.replacement.root.index()]);
            rules.extend(found.rules.into_iter().flatten());
        }
        let new = lanes.iter().map(|&lane| old_to_new.get(&lane?).copied().unwrap_or(lane));
        (new.collect(), rules.into_iter().unique().collect())
    }
}
