//! A hash for each instruction that changes when the code and the branches above it do.
//!
//! Invariant: this only spares a root another visit, so a mistake here makes no wrong code.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use crate::gate::region::Context;
use crate::ir::{Function, InstId, Kind, Operand};

/// By `InstId::index`. It is zero for what is not reachable.
pub(super) fn prints(function: &Function, context: &Context) -> Vec<u64> {
    let (cfg, mut prints) = (&function.cfg, Vec::new());
    let mut block_to_print = vec![0; function.blocks.len()];
    for &block in cfg.order() {
        let mut above = FxHasher::default();
        if let Some(dominator) = cfg.immediate_dominator(block) {
            prints.get(function.terminator_id(dominator).index()).hash(&mut above);
            block_to_print[dominator.index()].hash(&mut above);
        }
        cfg.predecessors(block).for_each(|from| from.hash(&mut above));
        let mut assumes =
            context.assumes(block).filter(|&it| !function[it].is_deleted()).peekable();
        for id in function.instructions(block) {
            let (inst, mut hasher) = (&function[id], above.clone());
            let print_of = |used: InstId| (function[used].use_count(), prints.get(used.index()));
            inst.use_count().hash(&mut hasher);
            inst.operands.iter().for_each(|it| it.value.hash(&mut hasher));
            if let Kind::Op(_, flags) | Kind::Mixed(_, flags) | Kind::Lanewise(_, flags) = inst.kind
            {
                flags.hash(&mut hasher);
            }
            if inst.is_pure() || inst.kind == Kind::Phi || !inst.has_result() {
                let used = inst.operands.iter().filter_map(Operand::inst);
                used.for_each(|it| print_of(it).hash(&mut hasher));
            }
            if inst.use_count() == 1 {
                function.users(id).next().hash(&mut hasher);
            }
            prints.resize(prints.len().max(id.index() + 1), 0);
            prints[id.index()] = hasher.finish();
            if assumes.next_if_eq(&id).is_some() {
                prints[id.index()].hash(&mut above);
            }
        }
        block_to_print[block.index()] = above.finish();
    }
    prints
}
