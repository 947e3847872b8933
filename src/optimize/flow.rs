//! Hands the proposals for phis, branches and loops to the gate, and describes what it did.

mod peeling;

use itertools::Itertools;

pub(super) use peeling::peeling;

use super::credit::{Entry, credit_all};
use super::pass::{Pass, reachable};
use super::report::{Change, Origin};
use crate::gate::flow::{Cut, Made};
use crate::ir::{BlockId, InstId};
use crate::search::Depth;
use crate::search::flow::{Proposal, Proposer, price};
use crate::target::{Cost, Goal, INSTRUCTION};

/// What a report says of the instructions that go, taken down while they are there.
struct Before {
    root: String,
    source: Option<String>,
    lines: Vec<String>,
    entry: Entry,
}

impl Pass<'_, '_> {
    /// One round. Folds that keep a value's structure in sight come before those that hide it.
    /// Returns whether anything changed.
    pub(super) fn simplify_flow(&mut self) -> bool {
        let (earlier, revision) = (self.changes.len(), self.gate.function().revision());
        if self.flow_revision.replace(revision) == Some(revision) {
            return false;
        }
        self.cut_branches(|it, block| it.stop(block));
        self.cut_branches(|it, block| it.jump(block));
        self.cut_branches(|it, block| it.leave(block));
        self.drop_idle_phis();
        for block in self.blocks() {
            self.make_one(|it| it.close(block).unwrap_or_default());
        }
        self.each_phi(|pass, phi| {
            pass.make_one(|it| it.translate(phi))
                || pass.make_one(|it| it.select(phi))
                || pass.make_one(|it| it.sink(phi))
        });
        for block in self.blocks() {
            self.make_all(|it| it.idle_assumptions(block));
            _ = self.make_one(|it| it.retest(block)) || self.make_one(|it| it.substitute(block));
        }
        if self.changes.len() == earlier && self.model.goal() == Goal::Ir {
            self.each_phi(|pass, phi| pass.make_one(|it| it.flatten(phi)));
        }
        self.cut_branches(|it, block| it.bypass(block));
        self.changes.len() > earlier
    }

    /// Other folds would undo these, so they come last. No table prices them.
    pub(super) fn carry_cheaply(&mut self) {
        if self.model.goal() != Goal::Speed || !self.model.is_judged() {
            return;
        }
        self.each_phi(|pass, phi| pass.make_one(|it| it.keep(phi)));
        for root in reachable(self.gate.function()) {
            let (function, context) = (self.gate.function(), self.gate.context());
            let proposer =
                Proposer { function, context, model: &self.model, search: &mut |_| None };
            if let Some(proposal) = proposer.widen(root, &self.frequencies) {
                self.make(proposal);
            }
        }
    }

    pub(super) fn drop_idle_phis(&mut self) {
        self.each_phi(|pass, phi| {
            pass.make_one(|it| it.dead_cycle(phi))
                || pass.make_one(|it| it.merges(phi))
                || pass.make_one(|it| it.restart(phi))
        });
        self.blocks().into_iter().for_each(|block| self.make_all(|it| it.twins(block)));
    }

    pub(super) fn blocks(&self) -> Vec<BlockId> {
        self.gate.function().cfg.order().to_vec()
    }

    fn each_phi(&mut self, fold: impl Fn(&mut Self, InstId) -> bool) {
        let function = self.gate.function();
        for phi in self.blocks().into_iter().flat_map(|it| function.phis(it)).collect_vec() {
            _ = !self.gate.function()[phi].is_deleted() && fold(self, phi);
        }
    }

    pub(super) fn proposing<T>(&mut self, propose: impl FnOnce(&mut Proposer) -> T) -> T {
        let depth = self.depth().min(self.usual_depth).min(Depth::Careful);
        let mut search = |region| {
            let spent = (&mut self.work, &mut self.paid, &mut self.trail);
            self.engine.find_shorter(region, self.dialect, depth, spent)
        };
        let (function, context) = (self.gate.function(), self.gate.context());
        propose(&mut Proposer { function, context, model: &self.model, search: &mut search })
    }

    /// Makes the first of the proposals that the gate admits. Returns whether there was one.
    pub(super) fn make_one<P: IntoIterator<Item = Proposal>>(
        &mut self,
        propose: impl FnOnce(&mut Proposer) -> P,
    ) -> bool {
        self.proposing(propose).into_iter().any(|proposal| self.make(proposal))
    }

    fn make_all(&mut self, propose: impl FnOnce(&mut Proposer) -> Vec<Proposal>) {
        self.proposing(propose).into_iter().for_each(|proposal| _ = self.make(proposal));
    }

    fn make(&mut self, proposal: Proposal) -> bool {
        self.at(proposal.root, |pass| {
            let before = pass.take_down(&proposal);
            let Some(made) = pass.gate.admit_flow(&proposal.edit) else { return };
            let (entry, change) = pass.report(proposal, before, made);
            pass.changes.push(entry.credit(pass.gate.function(), &pass.model, change));
        })
    }

    pub(super) fn cut_branches(
        &mut self,
        propose: fn(&Proposer, BlockId) -> Option<Proposal<Cut>>,
    ) {
        let blocks = self.blocks().into_iter();
        let mut proposals =
            self.proposing(|it| blocks.filter_map(|block| propose(it, block)).collect_vec());
        proposals.retain(|it| self.is_allowed(it.root));
        let befores = proposals.iter().map(|it| self.take_down(it)).collect_vec();
        let cuts = proposals.iter().map(|it| (self.gate.function()[it.root].block, it.edit));
        let made = self.gate.admit_cuts(&cuts.collect_vec());
        let admitted = proposals.iter().zip(&made).filter(|it| it.1.is_some());
        let sites = admitted.map(|it| self.gate.function().position(it.0.root).0).collect_vec();
        let reports = itertools::izip!(proposals, befores, made)
            .filter_map(|(proposal, before, made)| Some(self.report(proposal, before, made?)));
        self.changes.extend(credit_all(self.gate.function(), &self.model, reports.collect()));
        self.place_changes(sites);
    }

    fn take_down<E>(&self, &Proposal { root, ref before, .. }: &Proposal<E>) -> Before {
        let function = self.gate.function();
        let in_order = before.iter().sorted_by_key(|&&id| (id == root, function.position(id)));
        Before {
            root: match function[root].has_result() {
                true => function.display_name(root),
                false => function.display_label(function[root].block),
            },
            source: function.source_place(root),
            lines: in_order.clone().map(|&id| function.describe(id)).collect(),
            entry: Entry::open(function, root, in_order.copied().collect()),
        }
    }

    fn report<E>(&self, proposal: Proposal<E>, before: Before, made: Made) -> (Entry, Change) {
        let function = self.gate.function();
        let result = made.result.map(|it| function.display_value(&function[proposal.root].ty, it));
        let in_instructions = |cost: Cost| f64::from(cost) / f64::from(INSTRUCTION);
        let change = Change {
            result: result.unwrap_or_else(|| before.root.clone()),
            root: before.root,
            source: before.source,
            before: before.lines,
            after: made.after.iter().map(|&id| function.describe(id)).collect(),
            instructions_saved: 0,
            heat: 1.0,
            dropped_flags: Vec::new(),
            found_by: Origin::Flow,
            rules: proposal.rules,
            cost_before: in_instructions(proposal.cost_before),
            cost_after: in_instructions(price(function, &self.model, &made.after)),
            verdict: "proved",
            proved_by: made.method,
            pair: None,
        };
        (before.entry.close(made.after), change)
    }
}
