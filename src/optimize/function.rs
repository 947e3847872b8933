//! Optimizes one function, root by root.
//!
//! Invariant: each change is proved against the function as it then stands, since two changes
//! that are each right can be wrong together.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::apply::apply;
use super::checked;
use super::engine::{Engine, Key};
use super::vector::moves_for_one_user;
use crate::gate::region::{
    Context, Region, Site, carve, carve_mixed, is_inner, is_modelled, mixed_operation,
};
use crate::ir::{Dialect, Function, InstId, Kind, Type};
use crate::optimize::report::{Change, Counts};
use crate::search::Improvement;
use crate::search::best::Tally;
use crate::semantics::Op;
use crate::target::{Goal, Model};

/// A change can open the way for one at an earlier root, or at a new instruction.
const MAX_ROUNDS: usize = 8;

pub(super) fn optimize_function(
    function: &mut Function,
    engine: &Engine,
    model: Model,
    dialect: Dialect,
) -> (Counts, Vec<Change>) {
    let mut counts =
        Counts { instructions_before: function.instruction_count(), ..Counts::default() };
    for name in reachable(function).into_iter().filter_map(|id| unmodelled(function, id)) {
        *counts.unmodelled.entry(name.to_string()).or_default() += 1;
    }
    function.write_for(dialect);
    let context = Context::of(function).proving_by(engine.options.prover);
    reachable(function).into_iter().rev().for_each(|id| function.delete_if_dead(id));
    let mut pass = Pass {
        function,
        engine,
        model,
        dialect,
        context,
        counts,
        changes: Vec::new(),
        settled: FxHashSet::default(),
        paid: FxHashSet::default(),
        work: 0,
        flow_revision: None,
        freezes: Freezes::Deferred,
    };
    for _ in 0..MAX_ROUNDS {
        if !(pass.round() | pass.simplify_flow()) && !pass.regroup() {
            break;
        }
    }
    let Pass { mut counts, changes, .. } = pass;
    counts.changes = changes.len();
    counts.instructions_after = function.instruction_count();
    (counts, changes)
}

/// A `freeze` hides its operand from every later search, so changes that need one come last.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Freezes {
    Deferred,
    Waiting,
    Allowed,
}

pub(super) struct Pass<'p, 'a> {
    pub(super) function: &'p mut Function<'a>,
    pub(super) engine: &'p Engine,
    pub(super) model: Model,
    pub(super) dialect: Dialect,
    pub(super) context: Context,
    pub(super) counts: Counts,
    pub(super) changes: Vec<Change>,
    /// Roots with the hash of a region that had nothing to gain.
    pub(super) settled: FxHashSet<(InstId, u64)>,
    /// The hashes of the regions whose search is part of `work`.
    pub(super) paid: FxHashSet<u64>,
    pub(super) work: u64,
    /// The revision of the function whose control flow was last looked at.
    pub(super) flow_revision: Option<u64>,
    freezes: Freezes,
}

impl Pass<'_, '_> {
    /// Returns whether another round could change more.
    fn round(&mut self) -> bool {
        let earlier = self.changes.len();
        // A small gain inside an expression could spoil a larger one of the whole.
        let (inner, outer): (Vec<_>, Vec<_>) = reachable(self.function)
            .into_iter()
            .partition(|&id| is_inner(self.function, id) || moves_for_one_user(self.function, id));
        for root in outer.into_iter().chain(inner) {
            self.changes.extend(checked::merge_constants(self.function, root));
            self.visit(root);
            self.visit_vector(root);
        }
        let is_stuck = self.changes.len() == earlier;
        if is_stuck && self.freezes == Freezes::Waiting {
            self.freezes = Freezes::Allowed;
            return true;
        }
        !is_stuck
    }

    pub(super) fn visit(&mut self, root: InstId) {
        let by_machine = self.model.goal() != Goal::Ir;
        for carve in [carve, carve_mixed] {
            if !self.function[root].is_deleted()
                && let Some((region, site)) = carve(self.function, &self.context, root, by_machine)
            {
                self.improve(region, &site);
            }
        }
    }

    pub(super) fn improve(&mut self, region: Region, site: &Site) {
        let hash = FxBuildHasher.hash_one(&region);
        if !self.settled.insert((site.root, hash)) {
            return;
        }
        let model = self.model.with_lanes(site.spread.as_ref().map_or(1, |it| it.lanes));
        let key = (region, model, self.dialect, self.engine.effort);
        let Some(found) = self.search_key(&key, hash) else { return };
        let freezes = found.replacement.terms.iter().any(|term| term.op() == Some(Op::Freeze));
        if !self.defers(site.root, hash, freezes) {
            self.changes.push(apply(self.function, &key.0, site, &found));
        }
    }

    pub(super) fn search(&mut self, region: Region, model: &Model) -> Option<Improvement> {
        let hash = FxBuildHasher.hash_one(&region);
        self.search_key(&(region, model.clone(), self.dialect, self.engine.effort), hash)
    }

    /// `hash` is that of the region.
    fn search_key(&mut self, key: &Key, hash: u64) -> Option<Improvement> {
        self.counts.regions += 1;
        if self.work >= self.engine.plan.function_work && !self.paid.contains(&hash) {
            self.counts.out_of_budget += 1;
            return None;
        }
        self.engine.with_outcome(key, |outcome| {
            self.work += if self.paid.insert(hash) { outcome.work } else { 0 };
            self.count(outcome.tally, outcome.improvement.is_some());
            outcome.improvement.clone()
        })
    }

    pub(super) fn count(&mut self, tally: Tally, is_improved: bool) {
        self.counts.candidates += tally.candidates as usize;
        self.counts.refuted += tally.refuted as usize;
        self.counts.out_of_budget += usize::from(tally.undecided > 0 && !is_improved);
    }

    /// Whether a change must wait because it `freezes`. The root is then visited again.
    pub(super) fn defers(&mut self, root: InstId, hash: u64, freezes: bool) -> bool {
        let waits = freezes && self.freezes != Freezes::Allowed;
        if waits {
            self.settled.remove(&(root, hash));
            self.freezes = Freezes::Waiting;
        }
        waits
    }
}

/// The instructions of the reachable blocks, each after those that dominate it.
pub(crate) fn reachable(function: &Function) -> Vec<InstId> {
    function.cfg.order().iter().flat_map(|&block| function.instructions(block)).collect()
}

/// The name of what `id` computes, if that is arithmetic which no region can hold.
fn unmodelled<'f>(function: &'f Function, id: InstId) -> Option<&'f str> {
    const LEAVES: [&str; 9] = [
        "load",
        "alloca",
        "getelementptr",
        "call",
        "invoke",
        "callbr",
        "landingpad",
        "atomicrmw",
        "cmpxchg",
    ];
    let inst = &function[id];
    match &inst.kind {
        Kind::Call { callee, .. } => {
            (callee.starts_with("llvm.") && inst.ty != Type::Void).then_some(callee)
        }
        Kind::Op(..) => (!is_modelled(function, id)).then_some(inst.opcode),
        Kind::Mixed(..) => mixed_operation(function, id).is_none().then_some(inst.opcode),
        Kind::Lanewise(..) | Kind::Cross(_) => {
            (!crate::search::lanes::is_modelled(function, id)).then_some(inst.opcode)
        }
        Kind::Opaque => {
            (inst.has_result() && !LEAVES.contains(&inst.opcode)).then_some(inst.opcode)
        }
        _ => None,
    }
}
