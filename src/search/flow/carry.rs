//! Cheaper ways for a loop to carry a value. They save no IR, but extensions and copies of registers.

use itertools::Itertools;

use super::proposer::{Proposal, Proposer};
use crate::gate::flow::{Edit, extensions};
use crate::ir::{BlockId, Frequencies, InstId, Kind, Operand, Value};
use crate::semantics::Op;

/// How many phis may pass one value around.
const MAX_PHIS: usize = 6;
/// Writing a register of this width clears the rest, on x86-64 and AArch64.
const CLEARING_WIDTH: u32 = 32;
/// The share of the old extensions' runs that the new ones may have.
const MAX_SHARE: f64 = 0.6;

impl Proposer<'_> {
    /// Extends what enters the phis under `root`, if that is free or happens less often.
    pub(crate) fn widen(&self, root: InstId, frequencies: &Frequencies) -> Option<Proposal> {
        let function = self.function;
        let Kind::Op(op @ (Op::ZExt | Op::SExt), _) = function[root].kind else { return None };
        (!function[root].is_deleted()).then_some(())?;
        let width = function[root].ty.width().filter(|&it| it <= u64::BITS)?;
        let is_phi = |&id: &InstId| function[id].kind == Kind::Phi;
        let first = function[root].operands[0].inst().filter(is_phi)?;
        let narrow = function[first].ty.width().filter(|&it| it >= u8::BITS)?;
        function.cfg.header(function[first].block)?;
        let (mut phis, mut next) = (vec![first], 0);
        while let Some(&phi) = phis.get(next) {
            next += 1;
            for input in function[phi].operands.iter().filter_map(Operand::inst).filter(is_phi) {
                if !phis.contains(&input) && phis.len() < MAX_PHIS {
                    phis.push(input);
                }
            }
        }
        let runs = |id: InstId| frequencies.at(function.position(id).0).0;
        let is_free = |from: BlockId, id: InstId| match function[id].kind {
            _ if function[id].opcode == "load" => true,
            Kind::Op(Op::ZExt, _) => true,
            Kind::Op(Op::SExt, _) if op == Op::SExt => true,
            Kind::Op(its, _) if op == Op::ZExt && narrow == CLEARING_WIDTH => {
                function[id].block == from && its != Op::Trunc
            }
            _ => false,
        };
        let edges = phis.iter().flat_map(|&phi| {
            let inputs = function[phi].labels.iter().zip(&function[phi].operands);
            inputs.filter_map(|(from, it)| Some((from.0, it.inst()?)))
        });
        let paid = edges.filter(|&(from, id)| !phis.contains(&id) && !is_free(from, id));
        let added: f64 = paid.map(|it| runs(function.terminator_id(it.0))).sum();
        let gone = phis.iter().flat_map(|&it| extensions(function, it, (op, width))).collect_vec();
        (added <= MAX_SHARE * gone.iter().map(|&id| runs(id)).sum::<f64>()).then_some(())?;
        let before = [&phis[..], &gone].concat();
        Some(self.propose("wide-phi", Edit::Widen { phis, op, width }, root, before))
    }

    /// `if (new != old) { ...; old = new; }` has fewer phis with the copy on both ways, and is slower.
    pub(crate) fn keep(&self, phi: InstId) -> Option<Proposal> {
        let (function, cfg, inst) = (self.function, &self.function.cfg, &self.function[phi]);
        let inputs = inst.labels.iter().zip(&inst.operands);
        let (latch, input) = { inputs }.find(|it| cfg.is_backward(it.0.0, inst.block))?;
        let value = input.inst().filter(|&it| it != phi)?;
        function.users(phi).find_map(|test| {
            let Kind::Op(op @ (Op::Eq | Op::Ne), _) = function[test].kind else { return None };
            function[test].operands.iter().any(|it| it.value == Value::Inst(value)).then_some(())?;
            let branch =
                &function[function.users(test).find(|&it| function[it].kind == Kind::Br)?];
            let arm = branch.labels[usize::from(op == Op::Ne)].0;
            let edge = match &function.terminator(arm).labels[..] {
                [(next, _)] if cfg.predecessors(arm).count() == 1 => (arm, *next),
                _ => (branch.block, arm),
            };
            let propose =
                || self.propose("kept-phi", Edit::Keep { phi, value, edge }, phi, vec![phi]);
            cfg.dominates(edge.1, latch.0).then(propose)
        })
    }
}
