//! Searches an expression of phis with the rules: on each edge, and with selects for the phis.

use itertools::Itertools;

use super::phis::MAX_EDGES;
use super::proposer::{Proposal, Proposer, price};
use crate::gate::flow::{Edit, Selects, arrivals, dying, has_plain_edges, on_edge};
use crate::gate::region::{Use, is_modelled};
use crate::ir::{BlockId, Function, InstId, Kind, Operand};
use crate::semantics::Op;

/// How far above a phi its expression is followed.
const MAX_HEIGHT: usize = 3;
/// How many of a phi's edges may need a search.
const MAX_SEARCHES: usize = 3;
/// A phi with more edges is searched only if its branch could go too.
const MAX_LONE_EDGES: usize = 4;

impl Proposer<'_> {
    /// Moves an expression of `phi` onto the edges, where it folds.
    pub(crate) fn translate(&mut self, phi: InstId) -> Option<Proposal> {
        let inst = &self.function[phi];
        let searched = inst.operands.iter().filter_map(Operand::inst).count();
        let is_small =
            searched == 0 || (searched <= MAX_SEARCHES && inst.operands.len() <= MAX_EDGES);
        (is_small && has_plain_edges(self.function, inst.block)).then_some(())?;
        roots_above(self.function, phi).find_map(|root| self.translate_root(phi, root))
    }

    fn translate_root(&mut self, phi: InstId, root: InstId) -> Option<Proposal> {
        let (function, block) = (self.function, self.function[phi].block);
        // With nothing but opaque inputs on every edge there is nothing to fold, and the step of
        // a counter would only go round its loop.
        let doomed = dying(function, root, &[]);
        let is_promising = |it: &Operand| it.inst().is_none_or(|id| doomed.contains(&id));
        let mut phis = doomed.iter().map(|&id| &function[id]).filter(|it| it.kind == Kind::Phi);
        let is_step = function[phi].operands.iter().any(|it| it.inst() == Some(root));
        (!is_step && phis.any(|it| it.operands.iter().any(is_promising))).then_some(())?;
        let read = |from| {
            let (code, place) = on_edge(function, root, (from, block))?;
            Some((from, code.folded(code.root, None), place))
        };
        let old: Vec<_> =
            function.cfg.predecessors(block).dedup().map(read).collect::<Option<_>>()?;
        let searched = old.iter().filter(|it| it.1.operators().next().is_some());
        (searched.count() <= MAX_SEARCHES).then_some(())?;
        let (mut edges, mut kept, mut added, mut rules) = (Vec::new(), Vec::new(), 1, Vec::new());
        for (from, code, place) in old {
            let (code, chain) = self.improve(&code, &place).unwrap_or((code, Vec::new()));
            let length = code.operators().count();
            kept.extend(code.reads());
            added += length;
            let may_run =
                length == 0 || (self.counts_ir() && is_no_deeper(function, from, block, root));
            (may_run && dying(function, root, &kept).len() > added).then_some(())?;
            rules.extend(chain);
            edges.push((from, code));
        }
        // A second `freeze` would hide more than the one did.
        (edges.iter().filter(|it| it.1.operators().contains(&Op::Freeze)).count() < 2)
            .then_some(())?;
        let (edit, before) = (Edit::Translate { root, phi, edges }, dying(function, root, &kept));
        let mut proposal = self.propose("operation-into-phi", edit, root, before);
        proposal.rules.extend(rules);
        Some(proposal)
    }

    /// Replaces the phi, or an expression of it, by what a search makes of the `select`.
    pub(crate) fn select(&mut self, phi: InstId) -> Option<Proposal> {
        let mut roots = [phi].into_iter().chain(roots_above(self.function, phi));
        self.function[phi]
            .ty
            .width()
            .and_then(|_| roots.find_map(|root| self.select_root(phi, root)))
    }

    fn select_root(&mut self, phi: InstId, root: InstId) -> Option<Proposal> {
        let (function, join) = (self.function, self.function[phi].block);
        (function.cfg.header(join) == function.cfg.header(function[root].block)).then_some(())?;
        let Selects { code, mut place, branches } = Selects::of(function, root)?;
        let branch = branches[0];
        if self.is_idle_without(branch, join, &place.doomed) {
            place.doomed.extend(dying(function, branch, &[]));
        } else {
            let is_small = function[phi].operands.len() <= MAX_LONE_EDGES;
            (is_small && is_telling(function, phi, &branches, &place.doomed)).then_some(())?;
        }
        let (code, rules) = self.improve(&code, &place)?;
        let kept = code.reads().collect_vec();
        let before = dying(function, root, &kept);
        let mut gone = Some(before.clone()).filter(|it| it.contains(&phi))?;
        if self.is_idle_without(branch, join, &gone) {
            gone.extend(dying(function, branch, &kept));
            gone.extend(jumps_into(function, join, branch));
        }
        let cost = self.model.program(&code.terms, &[(code.root, Use::Value)])?;
        (gone.len() > code.operators().count() && cost < price(function, self.model, &gone))
            .then_some(())?;
        let mut proposal =
            self.propose("diamond-as-select", Edit::Select { root, code }, root, before);
        proposal.rules.extend(rules);
        Some(proposal)
    }

    /// Makes plain selects of a phi that, with its inputs, is all that a branch decides.
    pub(crate) fn flatten(&mut self, phi: InstId) -> Option<Proposal> {
        let (function, join) = (self.function, self.function[phi].block);
        let Selects { code, branches, .. } = Selects::of(function, phi)?;
        let (branch, before) = (branches[0], dying(function, phi, &code.reads().collect_vec()));
        let gone = before.len() + 1 + jumps_into(function, join, branch).count();
        (code.operators().count() < gone
            && !code.operators().any(Op::is_slow)
            && self.is_idle_without(branch, join, &before)
            && !function.has_weights(branch))
        .then(|| self.propose("diamond-as-select", Edit::Select { root: phi, code }, phi, before))
    }

    /// Whether nothing is left for `branch` to decide once `gone` are.
    fn is_idle_without(&self, branch: InstId, join: BlockId, gone: &[InstId]) -> bool {
        let (function, jump) = (self.function, &self.function[branch]);
        function.phis(join).all(|phi| gone.contains(&phi))
            && arrivals(function, jump.block, gone).all(|it| it.1 == join)
            && self.context.may_lose_blocks(function)
    }
}

/// The ends of the arms of `branch`.
fn jumps_into(function: &Function, join: BlockId, branch: InstId) -> impl Iterator<Item = InstId> {
    function
        .cfg
        .predecessors(join)
        .map(|it| function.terminator_id(it))
        .filter(move |&it| it != branch)
}

/// The only user of `phi`, then the only user of that, and so on while they compute integers.
fn roots_above<'f>(function: &'f Function, phi: InstId) -> impl Iterator<Item = InstId> + 'f {
    let above = move |&id: &InstId| {
        let user = function.users(id).all_equal_value().ok()?;
        let computes = matches!(function[user].kind, Kind::Op(..) | Kind::ExtractValue(_));
        (computes && function.cfg.rank(function[user].block).is_some()).then_some(user)
    };
    std::iter::successors(above(&phi), above).take(MAX_HEIGHT)
}

/// Whether the edge from `from` to `block` is in no loop that `root` is outside of.
fn is_no_deeper(function: &Function, from: BlockId, block: BlockId, root: InstId) -> bool {
    let cfg = &function.cfg;
    cfg.header(from) == cfg.header(function[root].block)
        || (cfg.header(block) == Some(block) && cfg.header(from).is_none())
}

/// Whether a search could learn anything from `branches`: the phi only chooses among constants, or
/// its inputs or the instructions that are `doomed` with it read what one of them compares.
fn is_telling(function: &Function, phi: InstId, branches: &[InstId], doomed: &[InstId]) -> bool {
    let reads = |id: InstId| function[id].operands.iter().filter_map(Operand::inst);
    let sides = |&branch: &InstId| match function[branch].kind {
        Kind::Br => reads(branch).filter(|&it| is_modelled(function, it)).flat_map(reads).collect(),
        _ => reads(branch).collect_vec(),
    };
    let readers = doomed.iter().copied().chain(reads(phi).filter(|&it| is_modelled(function, it)));
    let read = readers.flat_map(reads).collect_vec();
    reads(phi).next().is_none() || branches.iter().flat_map(sides).any(|it| read.contains(&it))
}
