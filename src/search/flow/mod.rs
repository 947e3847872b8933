//! Folds of phis, branches and loops, which a region cannot hold.
//!
//! Invariant: a fold removes more than it adds, and rests on a claim, on a search's proof, or on
//! the same operands meeting the same operator on every edge. No effect moves, no loop that might
//! not end goes, and nothing new runs in a deeper loop or divides on a new path.

mod branches;
mod counting;
mod diamond;
mod known;
mod peel;
mod phis;
mod record;
mod sketch;
mod translate;
mod trips;
mod unroll;

pub(crate) use peel::peeling;

use crate::gate::region::{Context, Region, Replacement};
use crate::ir::{Function, InstId};
use crate::optimize::report::Change;
use crate::solve::Method;
use crate::target::{Goal, Model};

/// Finds and proves a form of a region with fewer IR instructions.
pub(crate) type Search<'s> = dyn FnMut(Region) -> Option<(Replacement, Method)> + 's;

pub(crate) struct Flow<'f, 'a> {
    pub(crate) function: &'f mut Function<'a>,
    pub(crate) context: &'f mut Context,
    pub(crate) model: &'f Model,
    pub(crate) search: &'f mut Search<'f>,
    pub(crate) changes: &'f mut Vec<Change>,
}

impl Flow<'_, '_> {
    /// One round. Folds that keep a value's structure in sight come before those that hide it.
    pub(crate) fn simplify(&mut self) {
        let earlier = self.changes.len();
        self.each_branch(Self::cut_at_assumption);
        self.each_branch(Self::settle_branch);
        self.each_phi(|flow, phi| {
            flow.drop_cycle(phi)
                .or_else(|| flow.merge_inputs(phi))
                .or_else(|| flow.settle_recurrence(phi))
        });
        self.merge_twins();
        self.replace_counting_loops();
        self.each_phi(|flow, phi| {
            flow.translate(phi).or_else(|| flow.fold_diamond(phi)).or_else(|| flow.sink(phi))
        });
        for block in self.function.cfg.order().to_vec() {
            self.drop_idle_assumptions(block);
            self.retest(block).or_else(|| self.spread_constant(block));
        }
        if self.changes.len() == earlier && self.counts_ir() {
            self.each_phi(Self::flatten_diamond);
        }
        self.each_branch(Self::bypass);
    }

    fn each_phi(&mut self, fold: impl Fn(&mut Self, InstId) -> Option<()>) {
        let function = &*self.function;
        let phis: Vec<InstId> =
            function.cfg.order().iter().flat_map(|&it| function.phis(it)).collect();
        for phi in phis {
            if !self.function[phi].is_deleted() {
                fold(self, phi);
            }
        }
    }

    fn counts_ir(&self) -> bool {
        self.model.goal() == Goal::Ir
    }
}
