//! Optimizes one function, root by root.
//!
//! Invariant: each change is proved against the function as it then stands, since two changes
//! that are each right can be wrong together.

use rustc_hash::FxHashSet;

use super::engine::Engine;
use super::pass::{Freezes, Pass, reachable};
use super::prints::prints;
use super::report::{Change, Counts};
use super::trail::{Finds, Trail};
use super::vector::moves_for_one_user;
use crate::gate::gpu::Gpu;
use crate::gate::native::Extensions;
use crate::gate::region::{is_inner, is_modelled, mixed_operation};
use crate::gate::{Edit, Gate};
use crate::ir::{Dialect, Frequencies, Function, InstId, Kind, Type};
use crate::search::Depth;
use crate::target::Model;

/// A change can open the way for one at an earlier root, or at a new instruction.
const MAX_ROUNDS: usize = 8;

/// What became of a function.
pub(super) struct Done<'a> {
    pub(super) function: Function<'a>,
    pub(super) counts: Counts,
    pub(super) changes: Vec<Change>,
    /// For each change: the instruction of the text at which it was made.
    pub(super) sites: Vec<InstId>,
    pub(super) finds: Finds,
}

pub(super) fn optimize_function<'a>(
    mut function: Function<'a>,
    engine: &Engine,
    model: Model,
    dialect: Dialect,
    (gpu, extensions): (Option<Gpu>, Extensions),
    trail: Trail,
) -> Done<'a> {
    let frequencies = Frequencies::of(&function);
    if gpu.is_none() {
        function.read_memory();
    }
    let mut counts =
        Counts { instructions_before: function.instruction_count(), ..Counts::default() };
    for name in reachable(&function).into_iter().filter_map(|id| unmodelled(&function, id)) {
        *counts.unmodelled.entry(name.to_string()).or_default() += 1;
    }
    let usual_depth = engine.depth(counts.instructions_before);
    let gate = Gate::new(function, dialect, engine.options.prover).on(gpu);
    let mut gate = gate.hurried(usual_depth == Depth::Brisk);
    let start = gate.function().moment();
    for id in reachable(gate.function()).into_iter().rev() {
        _ = gate.admit(Edit::EraseUnused(id));
    }
    counts.unused = gate.function().removed_since(start).count();
    let mut pass = Pass {
        gate,
        engine,
        model,
        dialect,
        counts,
        changes: Vec::new(),
        settled: FxHashSet::default(),
        paid: FxHashSet::default(),
        work: 0,
        flow_revision: None,
        memory_revision: None,
        relinks: 0,
        misses: Default::default(),
        freezes: Freezes::Deferred,
        frequencies,
        usual_depth,
        visited: Vec::new(),
        is_hot: false,
        trail,
        sites: Vec::new(),
    };
    for _ in 0..MAX_ROUNDS {
        let has_changed = pass.simplify_memory() | pass.round() | pass.simplify_flow();
        if !has_changed && !pass.regroup() && !pass.reshape() {
            break;
        }
    }
    pass.use_natives(extensions);
    pass.carry_cheaply();
    let Pass { gate, counts, changes, sites, trail, .. } = pass;
    Done { function: gate.finish(), counts, changes, sites, finds: trail.finds }
}

impl Pass<'_, '_> {
    /// Returns whether another round could change more.
    fn round(&mut self) -> bool {
        let earlier = self.changes.len();
        self.visit_gpu_calls();
        let function = self.gate.function();
        let earlier_prints = std::mem::take(&mut self.visited);
        if self.usual_depth == Depth::Brisk {
            self.visited = prints(function, self.gate.context());
        }
        let is_news = |id: &InstId| {
            self.visited.get(id.index()).is_none_or(|it| earlier_prints.get(id.index()) != Some(it))
        };
        // A small gain inside an expression could spoil a larger one of the whole.
        let (inner, outer): (Vec<_>, Vec<_>) = reachable(function)
            .into_iter()
            .filter(is_news)
            .partition(|&id| is_inner(function, id) || moves_for_one_user(function, id));
        for root in outer.into_iter().chain(inner) {
            self.at(root, |pass| {
                pass.merge_checked_constants(root);
                pass.visit(root);
                pass.visit_vector(root);
            });
        }
        let is_stuck = self.changes.len() == earlier;
        if is_stuck && self.freezes == Freezes::Waiting {
            self.freezes = Freezes::Allowed;
            return true;
        }
        !is_stuck
    }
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
            (!crate::gate::lanes::is_modelled(function, id)).then_some(inst.opcode)
        }
        Kind::Opaque => {
            (inst.has_result() && !LEAVES.contains(&inst.opcode)).then_some(inst.opcode)
        }
        _ => None,
    }
}
