//! Phis that are not needed, and phis of like instructions.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::proposer::{Proposal, Proposer};
use crate::gate::flow::{Edit, dying};
use crate::gate::region::{Fact, operation};
use crate::ir::{BlockId, InstId, Kind, Value};
use crate::semantics::Op;

/// How many instructions a dead cycle may have.
const MAX_CYCLE: usize = 8;
/// A phi with more edges is only compared with its own inputs.
pub(super) const MAX_EDGES: usize = 16;

impl Proposer<'_> {
    /// A phi that only feeds itself.
    pub(crate) fn dead_cycle(&self, phi: InstId) -> Option<Proposal> {
        let (function, mut cycle, mut next) = (self.function, vec![phi], 0);
        while let Some(&id) = cycle.get(next) {
            next += 1;
            for user in function.users(id) {
                if !cycle.contains(&user) {
                    let is_idle = function[user].is_pure() || function[user].kind == Kind::Phi;
                    cycle.push(Some(user).filter(|_| is_idle && cycle.len() < MAX_CYCLE)?);
                }
            }
        }
        Some(self.propose("unused-cycle", Edit::Erase(cycle.clone()), phi, cycle))
    }

    /// The values that a phi may equal on every edge.
    pub(crate) fn merges(&mut self, phi: InstId) -> Vec<Proposal> {
        let (function, inst) = (self.function, &self.function[phi]);
        let is_free = |value: &Value| *value == Value::Inst(phi) || *value == Value::Poison;
        let inputs = || inst.operands.iter().map(|it| it.value).filter(|it| !is_free(it));
        let is_fixed = |value: &Value| function.is_fixed_before(*value, inst.block);
        let values = if inputs().all_equal() {
            Vec::from_iter(inputs().next().or(Some(Value::Poison)).filter(is_fixed))
        } else if inst.ty.width().is_some() && inst.operands.len() <= MAX_EDGES {
            let above = function.cfg.immediate_dominator(inst.block);
            let tested = above.and_then(|it| function.terminator(it).operands.first());
            let tested = tested.filter(|it| it.ty == inst.ty).map(|it| it.value);
            let is_likely = |&value: &Value| {
                let mut edges = function.cfg.predecessors(inst.block);
                value != Value::Undef && edges.all(|from| self.may_equal(phi, from, value))
            };
            inputs().chain(tested).unique().filter(is_fixed).filter(is_likely).collect()
        } else {
            Vec::new()
        };
        let merge = |value: Value| {
            let kept = if let Value::Inst(id) = value { vec![id] } else { Vec::new() };
            let before = dying(function, phi, &kept);
            self.propose("phi-of-one-value", Edit::Merge { phi, value }, phi, before)
        };
        values.into_iter().map(merge).collect()
    }

    /// Whether the input on the edge is `value`, or some fact there speaks of their equality.
    fn may_equal(&self, phi: InstId, from: BlockId, value: Value) -> bool {
        let (function, input) = (self.function, self.function[phi].input(from).value);
        let is_side = |it: Value| matches!(it, Value::Inst(_)) && (it == value || it == input);
        let equates = |fact: &Fact| {
            let &Fact::Is(id, truth) = fact else { return false };
            is_side(Value::Inst(id))
                || operation(function, id).is_some_and(|(op, _, args)| {
                    matches!((op, truth), (Op::Eq, 1) | (Op::Ne, 0))
                        && args.iter().any(|it| is_side(it.value))
                        && args.iter().all(|it| is_side(it.value) || it.inst().is_none())
                })
        };
        matches!((input, value), (Value::Undef, Value::Int(_)))
            || [value, Value::Inst(phi), Value::Poison].contains(&input)
            || self.context.facts_on(function, from, function[phi].block).iter().any(equates)
    }

    /// The phis of integers that have the inputs of an earlier one in `block`.
    pub(crate) fn twins(&mut self, block: BlockId) -> Vec<Proposal> {
        let (function, mut inputs_to_phi) = (self.function, FxHashMap::default());
        let twin = |phi: InstId| {
            let (inst, edges) = (&function[phi], function[phi].labels.iter().map(|it| it.0));
            let inputs = edges.zip(inst.operands.iter().map(|it| it.value));
            let key = (inst.ty.width()?, inputs.sorted_by_key(|it| it.0).collect_vec());
            let first = *inputs_to_phi.entry(key).or_insert(phi);
            let edit = Edit::Merge { phi, value: Value::Inst(first) };
            (first != phi).then(|| self.propose("phi-twice", edit, phi, vec![phi]))
        };
        function.phis(block).filter_map(twin).collect()
    }

    /// A step that changes nothing the second time may read the phi's start every time.
    pub(crate) fn restart(&mut self, phi: InstId) -> Option<Proposal> {
        let function = self.function;
        let next = function.users(phi).exactly_one().ok()?;
        let inputs = function[phi].operands.iter().map(|it| it.value);
        let start = inputs.filter(|&it| it != Value::Inst(next)).all_equal_value().ok()?;
        let op = operation(function, next)?.0;
        matches!(op, Op::And | Op::Or | Op::UMin | Op::UMax | Op::SMin | Op::SMax)
            .then(|| self.propose("idle-recurrence", Edit::Restart { phi, start }, phi, vec![phi]))
    }

    /// Makes a phi of like instructions one such instruction on a phi of what differs.
    pub(crate) fn sink(&mut self, phi: InstId) -> Option<Proposal> {
        let (function, edges) = (self.function, &self.function[phi].operands);
        (self.counts_ir() && edges.len() <= MAX_EDGES).then_some(())?;
        let is_own = |&id: &InstId| function[id].is_pure() && function.users(id).all_equal();
        let inputs: Option<Vec<_>> = edges.iter().map(|it| it.inst().filter(is_own)).collect();
        let inputs = inputs?.into_iter().unique().collect_vec();
        let (model, mut kind) = (&function[inputs[0]], function[inputs[0]].kind.clone());
        for other in inputs.iter().map(|&id| &function[id]) {
            match (&mut kind, &other.kind) {
                (Kind::Op(op, flags), &Kind::Op(its, own)) if *op == its => *flags &= own,
                (kind, own) => (kind == own).then_some(())?,
            }
        }
        let column = |at: usize| inputs.iter().filter_map(move |&id| function[id].operands.get(at));
        let is_shared = |at: &usize| {
            let only = column(*at).map(|it| it.value).all_equal_value();
            only.is_ok_and(|it| function.is_fixed_before(it, function[phi].block))
        };
        let slot = (0..model.operands.len()).filter(|at| !is_shared(at)).exactly_one().ok()?;
        // A constant operand and the call behind an overflow bit are worth more where they are.
        let is_plain = |id: InstId| !matches!(function[id].kind, Kind::Checked(_));
        (inputs.len() > 1 && column(slot).all(|it| it.inst().is_some_and(is_plain)))
            .then_some(())?;
        let before = [&inputs[..], &[phi]].concat();
        Some(self.propose("phi-of-like-operations", Edit::Sink { phi, kind, slot }, phi, before))
    }
}
