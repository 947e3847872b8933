//! Optimizes one function, root by root.
//!
//! Invariant: each change is proved against the function as it then stands, since two changes
//! that are each right can be wrong together.

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::engine::Engine;
use crate::draft::INSTRUCTION;
use crate::ir::{Dialect, Function, InstId, Kind, Type, Value, spell_constant};
use crate::region::{Context, Region, Site, carve, graft, is_modelled};
use crate::report::{Change, Counts, Origin};
use crate::search::Improvement;
use crate::target::{Cost, Goal, Model};

/// A change can open the way for one at an earlier root, or at a new instruction.
const MAX_ROUNDS: usize = 6;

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
    let mut changes = Vec::new();
    let context = Context::of(function);
    let (mut seen, mut paid, mut work) = (FxHashSet::default(), FxHashSet::default(), 0);
    reachable(function).into_iter().rev().for_each(|id| function.delete_if_dead(id));
    for _ in 0..MAX_ROUNDS {
        let earlier = changes.len();
        for root in reachable(function) {
            let carved = (!function[root].is_deleted())
                .then(|| carve(function, &context, root, model.goal() != Goal::Ir));
            let Some((region, site)) = carved.flatten() else { continue };
            let hash = FxBuildHasher.hash_one(&region);
            if !seen.insert((root, hash)) {
                continue;
            }
            counts.regions += 1;
            if work >= engine.plan.function_work && !paid.contains(&hash) {
                counts.out_of_budget += 1;
                continue;
            }
            let key = (region, model.clone(), dialect);
            engine.with_outcome(&key, |outcome| {
                work += if paid.insert(hash) { outcome.work } else { 0 };
                counts.candidates += outcome.tally.candidates as usize;
                counts.refuted += outcome.tally.refuted as usize;
                counts.out_of_budget +=
                    usize::from(outcome.tally.undecided > 0 && outcome.improvement.is_none());
                changes.extend(
                    outcome.improvement.as_ref().map(|it| apply(function, &key.0, &site, it)),
                );
            });
        }
        if changes.len() == earlier {
            break;
        }
    }
    counts.changes = changes.len();
    counts.instructions_after = function.instruction_count();
    (counts, changes)
}

/// The instructions of the reachable blocks, each after those that dominate it.
pub(crate) fn reachable(function: &Function) -> Vec<InstId> {
    function.cfg.order().iter().flat_map(|&block| function.instructions(block)).collect()
}

fn apply(
    function: &mut Function,
    region: &Region,
    site: &Site,
    improvement: &Improvement,
) -> Change {
    let inst_of =
        |index: usize| if let Value::Inst(id) = site.values[index] { Some(id) } else { None };
    let dying =
        (0..region.notes.len()).filter(|&index| region.notes[index].dies).filter_map(inst_of);
    let with_call = |id: InstId| {
        matches!(function[id].kind, Kind::ExtractValue(_))
            .then(|| function[id].operands[0].inst())
            .flatten()
            .into_iter()
            .chain([id])
    };
    let dying =
        dying.flat_map(with_call).unique().sorted_by_key(|&id| function.position(id)).collect_vec();
    let before = dying.iter().map(|&id| function.display(id)).collect();
    let root = function.display_name(site.root);
    let source =
        function[site.root].location.and_then(|location| function.module.source_location(location));
    let (added, value) = graft(function, region, site, &improvement.replacement);
    let stripped = improvement.replacement.stripped.iter().filter_map(|id| inst_of(id.index()));
    let in_instructions = |cost: Cost| f64::from(cost) / f64::from(INSTRUCTION);
    Change {
        root,
        source: source.map(|(file, line)| format!("{file}:{line}")),
        before,
        after: dying
            .into_iter()
            .chain(added)
            .filter(|&id| !function[id].is_deleted())
            .map(|id| function.display(id))
            .collect(),
        result: match value {
            Value::Inst(id) => function.display_name(id),
            Value::Int(number) => spell_constant(region.terms[region.root].width, number),
            Value::Undef => "undef".to_string(),
            _ => "poison".to_string(),
        },
        dropped_flags: stripped.map(|id| function.display_name(id)).collect(),
        found_by: if improvement.rules.is_some() { Origin::Rules } else { Origin::Synthesis },
        rules: improvement.rules.clone().unwrap_or_default(),
        cost_before: in_instructions(improvement.cost_before),
        cost_after: in_instructions(improvement.cost_after),
        verdict: "proved",
        proved_by: improvement.method,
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
        Kind::Opaque => {
            (inst.has_result() && !LEAVES.contains(&inst.opcode)).then_some(inst.opcode)
        }
        _ => None,
    }
}
