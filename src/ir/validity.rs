//! The rules of SSA form. Later stages walk from users to operands and rely on them.

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::function::{BlockId, Function, Inst, Kind, Operand, Value};
use crate::error::Fault;

/// Checks the reachable blocks.
pub(super) fn check(function: &Function) -> Result<(), Fault> {
    for id in function.cfg.order().iter().flat_map(|&block| function.instructions(block)) {
        let inst = &function[id];
        match inst.kind {
            Kind::Debug => continue,
            Kind::Phi => {
                check_phi(function, inst)?;
                continue;
            }
            Kind::Switch => check_cases(inst)?,
            _ => {}
        }
        if let Some(label) = inst.labels.iter().find(|label| label.0 == BlockId::default()) {
            return Err(label.1.fault("nothing may branch to the entry block"));
        }
        let is_late = |it: &&Operand| it.inst().is_some_and(|used| !function.dominates(used, id));
        if let Some(operand) = inst.operands.iter().find(is_late) {
            return Err(not_available(function, operand));
        }
    }
    Ok(())
}

fn check_phi(function: &Function, phi: &Inst) -> Result<(), Fault> {
    let blocks = phi.labels.iter().map(|label| label.0);
    let block_to_operand: FxHashMap<BlockId, &Operand> = blocks.zip(&phi.operands).collect();
    if phi.block == BlockId::default() {
        return Err(phi.span.fault("the entry block cannot have a phi"));
    }
    for from in function.cfg.predecessors(phi.block) {
        let missing = || phi.span.fault("this phi has no value for one of its predecessors");
        let operand = block_to_operand.get(&from).ok_or_else(missing)?;
        if operand.inst().is_some_and(|used| !function.cfg.dominates(function[used].block, from)) {
            return Err(not_available(function, operand));
        }
    }
    Ok(())
}

fn check_cases(switch: &Inst) -> Result<(), Fault> {
    let (tested, cases) = (&switch.operands[0], &switch.operands[1..]);
    if let Some(case) = cases.iter().find(|case| case.ty != tested.ty || case.inst().is_some()) {
        return Err(case.span.fault("a case must be a constant of the tested type"));
    }
    let numbers = cases.iter().filter(|case| matches!(case.value, Value::Int(_)));
    match numbers.duplicates_by(|case| case.value).next() {
        Some(case) => Err(case.span.fault("this case appears twice")),
        None => Ok(()),
    }
}

fn not_available(function: &Function, operand: &Operand) -> Fault {
    let name = operand.span.of(function.module.text).as_bstr();
    operand.span.fault(format!("`{name}` is not defined on every path to here"))
}
