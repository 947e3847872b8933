//! Control flow as conditions: blocks are encoded in an order that puts predecessors first.
//!
//! Where loops are unrolled a block is encoded again, so each edge carries the values that were
//! current when it was taken. Any one run is on just one of the edges that wait to be followed.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::encode::Encoder;
use super::repair::Tweak;
use crate::gate::refine::values::{self, Fields};
use crate::ir::{BlockId, InstId, Kind, Value};
use crate::semantics::Domain;
use crate::solve::Expr;

#[derive(Clone)]
pub(super) struct Edge {
    from: BlockId,
    to: BlockId,
    pub(super) taken: Expr,
    counts: Vec<Expr>,
    /// Only where loops are unrolled.
    values: Option<Rc<FxHashMap<InstId, Fields>>>,
}

/// How many instructions an unrolled function may have.
const MAX_STEPS: usize = 4000;

impl Encoder<'_> {
    /// Encodes the block that `edges` lead to, or else the entry.
    pub(super) fn block(&mut self, edges: &[Edge]) -> Result<(), String> {
        let block = edges.first().map_or(BlockId::default(), |edge| edge.to);
        if self.world.trips > 0 && self.run.steps.len() > MAX_STEPS {
            return Err("a loop is too long to unroll".into());
        }
        if let Some((last, others)) = edges.split_last() {
            self.restore(last, others);
            let f = &mut self.world.formula;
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
        ids.try_for_each(|id| self.step(id, edges))
    }

    /// Makes current the values that every edge has, each from the edge that was taken.
    fn restore(&mut self, last: &Edge, others: &[Edge]) {
        let Some(values) = &last.values else { return };
        let (f, function) = (&mut self.world.formula, self.function);
        let mut ids: Vec<InstId> = values.keys().copied().collect();
        ids.retain(|&id| function.is_fixed_before(Value::Inst(id), last.to));
        ids.sort_unstable();
        let merged = |id: InstId| {
            let value = others.iter().try_fold(values[&id].clone(), |rest, edge| {
                Some(values::choose(f, edge.taken, edge.values.as_ref()?.get(&id)?, &rest))
            });
            Some((id, value?))
        };
        self.inst_to_value = ids.into_iter().filter_map(merged).collect();
    }

    pub(super) fn phi(&mut self, id: InstId, edges: &[Edge]) -> Result<Fields, String> {
        let mut merged: Option<Fields> = None;
        for edge in edges {
            let earlier = edge.values.as_deref().cloned();
            let current = earlier.map(|it| std::mem::replace(&mut self.inst_to_value, it));
            let value = self.operand(id, values::incoming(&self.function[id], edge.from))?;
            if let Some(current) = current {
                self.inst_to_value = current;
            }
            let f = &mut self.world.formula;
            merged = Some(
                merged.map_or(value.clone(), |rest| values::choose(f, edge.taken, &value, &rest)),
            );
        }
        Ok(merged.expect("the entry has no phi"))
    }

    pub(super) fn ret(&mut self, id: InstId) -> Result<Fields, String> {
        let function = self.function;
        let mut value =
            if function[id].operands.is_empty() { Fields::new() } else { self.operand(id, 0)? };
        if !self.tweaks.contains(&Tweak::DropAttributes(id)) {
            value = self.attributed(value, &function.return_attributes);
        }
        let f = &mut self.world.formula;
        if function.attributes.iter().any(|it| !it.quoted && it.name == b"noreturn") {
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
        let values = (self.world.trips > 0).then(|| Rc::new(self.inst_to_value.clone()));
        for (to, condition) in successors.ok_or_else(|| self.unmodelled(id))? {
            let f = &mut self.world.formula;
            let taken = f.and(self.reach, condition);
            let trips = self.header_to_trips.entry(to).or_default();
            let is_backward = cfg.is_backward(inst.block, to);
            if is_backward && *trips == self.world.trips {
                self.run.loops = f.or(self.run.loops, taken);
            } else if f.as_constant(taken) != Some(0) {
                *trips += u32::from(is_backward);
                let (from, counts, values) = (inst.block, self.counts.clone(), values.clone());
                let rank = cfg.rank(to).expect("a successor is reachable");
                self.rank_to_edges.entry(rank).or_default().push(Edge {
                    from,
                    to,
                    taken,
                    counts,
                    values,
                });
            }
        }
        Ok(())
    }
}
