//! The rules that tie instructions to their blocks and edges, also where those are unreachable.

use itertools::Itertools;

use crate::error::Fault;
use crate::ir::function::{BlockId, Function, Inst, InstId, Kind, Operand, Value};

const PADS: [&str; 4] = ["landingpad", "catchswitch", "catchpad", "cleanuppad"];

pub(super) fn check(function: &Function) -> Result<(), Fault> {
    let blocks = (0..function.blocks.len() as u32).map(BlockId);
    let mut block_to_predecessors = vec![Vec::new(); blocks.len()];
    for block in blocks.clone() {
        let exit = function.terminator(block);
        for (at, &(to, span)) in exit.labels.iter().enumerate() {
            block_to_predecessors[to.index()].push(block);
            let first = function.body(to).next().map_or("", |it| function[it].opcode);
            let unwinds = exit.opcode == "invoke" && at == 1;
            if to == BlockId::default() {
                return Err(span.fault("nothing may branch to the entry block"));
            } else if unwinds && !PADS.contains(&first) {
                return Err(span.fault("an `invoke` must unwind to a landing pad"));
            } else if !unwinds && first == "landingpad" {
                return Err(span.fault("only an unwinding `invoke` may reach a landing pad"));
            }
        }
    }
    for block in blocks {
        let mut is_at_top = true;
        let all = function.instructions(block).filter(|&it| function[it].kind != Kind::Debug);
        for id in all {
            let inst = &function[id];
            if !is_at_top && (inst.kind == Kind::Phi || PADS.contains(&inst.opcode)) {
                return Err(inst
                    .span
                    .fault(format!("only phis may stand before a `{}`", inst.opcode)));
            }
            if inst.opcode == "landingpad" && block == BlockId::default() {
                return Err(inst.span.fault("the entry block cannot be a landing pad"));
            }
            is_at_top &= inst.kind == Kind::Phi;
            if inst.kind == Kind::Phi {
                check_phi(function, inst, &block_to_predecessors[block.index()])?;
            }
            check_instruction(function, id)?;
        }
    }
    Ok(())
}

fn check_phi(function: &Function, phi: &Inst, predecessors: &[BlockId]) -> Result<(), Fault> {
    if let Some(label) = phi.labels.iter().find(|it| predecessors.binary_search(&it.0).is_err()) {
        return Err(label.1.fault("this block is no predecessor"));
    }
    let inputs = phi.labels.iter().map(|it| it.0).zip(&phi.operands).sorted_by_key(|it| it.0);
    if !inputs.clone().map(|it| it.0).eq(predecessors.iter().copied()) {
        return Err(phi.span.fault("a phi needs one value for each edge into its block"));
    }
    // Constants that are not modelled may be equal in two spellings.
    let differ = |a: &Operand, b: &Operand| a.value != b.value && a.value != Value::Other;
    for ((first, a), (second, b)) in inputs.clone().tuple_windows() {
        if first == second && differ(a, b) {
            return Err(b.span.fault("this block has two different values"));
        }
    }
    inputs.into_iter().try_for_each(|(from, operand)| {
        let invoke = operand.inst().map(|it| &function[it]).filter(|it| it.opcode == "invoke");
        let is_on_its_edge =
            invoke.is_some_and(|it| it.block == from && it.labels[0].0 == phi.block);
        if is_on_its_edge { Ok(()) } else { check_use(function, operand, from) }
    })
}

fn check_instruction(function: &Function, id: InstId) -> Result<(), Fault> {
    let inst = &function[id];
    let needs_personality = inst.opcode == "resume" || PADS.contains(&inst.opcode);
    if needs_personality && function.attribute("personality").is_none() {
        return Err(inst.span.fault(format!("`{}` needs a `personality`", inst.opcode)));
    }
    if let Kind::Call { callee, arguments: 1 } = &inst.kind
        && callee.starts_with("llvm.lifetime.")
        && let Operand { value, span, .. } = &inst.operands[0]
        && !matches!(*value, Value::Inst(it) if function[it].opcode == "alloca")
        && *value != Value::Poison
    {
        return Err(span.fault("only an `alloca` has a lifetime"));
    }
    let mut operands = inst.operands.iter().filter(|_| inst.kind != Kind::Phi);
    operands.try_for_each(|it| check_use(function, it, inst.block))
}

/// The result of an `invoke` exists only past its normal edge.
fn check_use(function: &Function, operand: &Operand, block: BlockId) -> Result<(), Fault> {
    let invoke = operand.inst().map(|it| &function[it]).filter(|it| it.opcode == "invoke");
    let cfg = &function.cfg;
    let Some(invoke) = invoke.filter(|_| cfg.rank(block).is_some()) else { return Ok(()) };
    let is_past = invoke.labels.first().is_some_and(|&(normal, _)| {
        let entries = cfg.predecessors(normal).filter(|&from| !cfg.dominates(normal, from));
        cfg.dominates(normal, block) && entries.eq([invoke.block])
    });
    if is_past {
        Ok(())
    } else {
        Err(operand.span.fault("this `invoke` may not have returned here"))
    }
}
