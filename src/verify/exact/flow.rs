//! Control flow as conditions: blocks are encoded in an order that puts predecessors first.

use super::encode::Encoder;
use super::repair::Tweak;
use crate::ir::{BlockId, InstId, Kind};
use crate::prove::Expr;
use crate::semantics::Domain;
use crate::verify::values::{self, Fields};

#[derive(Clone)]
pub(super) struct Edge {
    pub(super) from: BlockId,
    pub(super) taken: Expr,
    counts: Vec<Expr>,
}

impl Encoder<'_> {
    pub(super) fn block(&mut self, block: BlockId) -> Result<(), String> {
        let edges = self.block_to_edges.remove(&block).unwrap_or_default();
        if block != BlockId::default() {
            let f = &mut self.world.formula;
            let Some((last, others)) = edges.split_last() else { return Ok(()) };
            self.reach = values::any(f, edges.iter().map(|edge| edge.taken));
            self.counts = last.counts.clone();
            for edge in others {
                let no = f.truth(false);
                self.counts.resize(self.counts.len().max(edge.counts.len()), no);
                for (count, slot) in self.counts.iter_mut().enumerate() {
                    *slot = f.ite(edge.taken, edge.counts.get(count).copied().unwrap_or(no), *slot);
                }
            }
        }
        let function = self.function;
        let mut ids = function.instructions(block).filter(|&id| function[id].kind != Kind::Debug);
        ids.try_for_each(|id| self.step(id, &edges))
    }

    pub(super) fn ret(&mut self, id: InstId) -> Result<Fields, String> {
        let function = self.function;
        let mut value =
            if function[id].operands.is_empty() { Fields::new() } else { self.operand(id, 0)? };
        if !self.tweaks.contains(&Tweak::DropAttributes(id)) {
            value = self.attributed(value, &function.return_attributes);
        }
        let f = &mut self.world.formula;
        if function.attribute("noreturn").is_some() {
            self.ub = f.truth(true);
        }
        let is_first = f.as_constant(self.run.returns) == Some(0);
        self.run.result = if is_first {
            value.clone()
        } else {
            values::choose(f, self.reach, &value, &self.run.result)
        };
        self.run.returns = f.or(self.run.returns, self.reach);
        Ok(value)
    }

    pub(super) fn branch(&mut self, id: InstId) -> Result<(), String> {
        let (inst, cfg) = (&self.function[id], &self.function.cfg);
        let mut tested = None;
        if !inst.operands.is_empty() {
            let value = self.operand(id, 0)?;
            tested = self.well_defined(value).first().map(|field| field.bits);
        }
        let successors = values::successors(&mut self.world.formula, inst, tested);
        for (to, condition) in successors.ok_or_else(|| self.unmodelled(id))? {
            let f = &mut self.world.formula;
            let taken = f.and(self.reach, condition);
            if cfg.rank(to) <= cfg.rank(inst.block) {
                self.run.loops = f.or(self.run.loops, taken);
            } else if f.as_constant(taken) != Some(0) {
                let edge = Edge { from: inst.block, taken, counts: self.counts.clone() };
                self.block_to_edges.entry(to).or_default().push(edge);
            }
        }
        Ok(())
    }
}
