//! Checks and makes the edits of how a loop carries a value from trip to trip.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::check::{Checker, SMALL_STEPS, all};
use super::edit::Made;
use super::joins::has_plain_edges;
use crate::gate::edit::Gate;
use crate::gate::region::{Code, Place};
use crate::ir::{BlockId, Function, InstId, Kind, Type, Value};
use crate::semantics::{Flags, Op};
use crate::solve::Method;

/// The users of `phi` that extend it by `op` to `width`.
pub(crate) fn extensions(function: &Function, phi: InstId, (op, width): (Op, u32)) -> Vec<InstId> {
    let extends = |&id: &InstId| {
        matches!(function[id].kind, Kind::Op(its, _) if its == op)
            && function[id].ty == Type::Int(width)
    };
    function.users(phi).filter(extends).collect()
}

impl Gate<'_> {
    /// Each phi gets a twin of its extended inputs, which on each edge is the extended phi.
    pub(super) fn widen(&mut self, phis: &[InstId], op: Op, width: u32) -> Option<Made> {
        let method = self.checker().widens(phis, op, width)?;
        let (function, wide) = (&mut self.function, Type::Int(width));
        let (mut after, mut pairs) = (Vec::new(), Vec::new());
        for &phi in phis {
            let (block, narrow) = (function[phi].block, function[phi].ty.clone());
            let mut from_to_input = FxHashMap::default();
            for (from, _) in function[phi].labels.clone() {
                let input = function[phi].input(from).value;
                from_to_input.entry(from).or_insert_with(|| {
                    let code = extended(narrow.width(), input, op, width).expect("it was checked");
                    let (code, end) = (code.folded(code.root, None), function.terminator_id(from));
                    let (added, values) = code.insert(function, end, &[code.root]);
                    after.extend(added);
                    values[0]
                });
            }
            let twin = function.insert_phi(phi, wide.clone(), |from| from_to_input[&from]);
            let point = function.body(block).next().expect("a block has a terminator");
            let (kind, arg) = (Kind::Op(Op::Trunc, Flags::empty()), Value::Inst(twin));
            let cut = function.insert(point, kind, narrow, &[(wide.clone(), arg)]);
            after.extend([twin, cut]);
            pairs.push((phi, twin, cut));
        }
        for &(phi, twin, _) in &pairs {
            for user in extensions(function, phi, (op, width)) {
                function.replace(user, Value::Inst(twin));
            }
        }
        for &(phi, _, cut) in &pairs {
            if !function[phi].is_deleted() {
                function.replace(phi, Value::Inst(cut));
            }
        }
        pairs.iter().for_each(|it| function.delete_if_dead(it.2));
        after.retain(|&id| !function[id].is_deleted());
        Some(Made { method, after, result: Some(Value::Inst(pairs[0].1)) })
    }

    /// A new phi at `join` is `value`, which is computed before it, on every edge. So it may stand
    /// for `value` wherever `join` dominates.
    pub(super) fn keep(
        &mut self,
        phi: InstId,
        value: InstId,
        edge @ (from, join): (BlockId, BlockId),
    ) -> Option<Made> {
        let method = self.checker().keeps(phi, value, edge)?;
        let (function, [old, new]) = (&mut self.function, [value, phi].map(Value::Inst));
        let (model, ty) = (function.phis(join).next()?, function[phi].ty.clone());
        let is_header = join == function[phi].block;
        let joined = (!is_header).then(|| {
            function.insert_phi(model, ty.clone(), |it| if it == from { new } else { old })
        });
        let input = |at: BlockId| match (joined, function[phi].input(at).value) {
            (None, _) if at == from => new,
            (Some(it), input) if input == old && function.cfg.dominates(join, at) => {
                Value::Inst(it)
            }
            (_, input) => input,
        };
        let from_to_input: FxHashMap<_, _> =
            function[phi].labels.iter().map(|it| (it.0, input(it.0))).collect();
        let heir = function.insert_phi(phi, ty, |at| from_to_input[&at]);
        function.replace(phi, Value::Inst(heir));
        let after = [heir].into_iter().chain(joined).collect();
        Some(Made { method, after, result: Some(Value::Inst(heir)) })
    }
}

impl Checker<'_> {
    fn widens(&self, phis: &[InstId], op: Op, width: u32) -> Option<Method> {
        let (function, budget) = (self.function, self.context.budget(SMALL_STEPS));
        (phis.iter().all_unique() && matches!(op, Op::ZExt | Op::SExt)).then_some(())?;
        all(phis.iter().map(|&phi| {
            let inst = self.phi(phi).filter(|it| has_plain_edges(function, it.block))?;
            let narrow = inst.ty.width().filter(|&it| it < width)?;
            let is_plain = |value| matches!(value, Value::Inst(_) | Value::Int(_) | Value::Poison);
            inst.operands.iter().all(|it| is_plain(it.value)).then_some(())?;
            let proves = |new: &Code, old: &Code, point| {
                let place = Place { point, edge: None, depth: 0, doomed: Vec::new() };
                self.refines([new, old], &place, budget)
            };
            let twin = extended(Some(narrow), Value::Inst(phi), op, width)?;
            // A proof may not read the root that it replaces, so the old side is `phi | 0`.
            let old = Code::of(|it| {
                let args = [it.value(narrow, Value::Inst(phi))?, it.terms.constant(narrow, 0)];
                Some(it.add(Op::Or, Flags::empty(), narrow, &args))
            })?;
            let mut cut = twin.clone();
            cut.root = cut.add(Op::Trunc, Flags::empty(), narrow, &[twin.root]);
            let users = extensions(function, phi, (op, width)).into_iter();
            let users = users
                .map(|id| proves(&twin, &Code::of(|it| it.copy(function, id, Code::value))?, id));
            all(users.chain([proves(&cut, &old, function.body(inst.block).next()?)]))
        }))
    }

    fn keeps(
        &self,
        phi: InstId,
        value: InstId,
        (from, join): (BlockId, BlockId),
    ) -> Option<Method> {
        let (function, inst) = (self.function, self.phi(phi)?);
        let (width, [old, new]) = (inst.ty.width()?, [value, phi].map(Value::Inst));
        let is_edge = function.cfg.predecessors(join).contains(&from);
        let is_there = || match join == inst.block {
            true => function.cfg.dominates(join, from) && inst.input(from).value == old,
            false => [old, new].iter().all(|&it| function.is_fixed_before(it, join)),
        };
        let is_known = inst.operands.iter().all(|it| it.value != Value::Other);
        (is_edge && is_known && self.is_live(value) && function[value].ty == inst.ty && is_there())
            .then_some(())?;
        self.stands_in([new, old], width, (from, join))
    }
}

fn extended(narrow: Option<u32>, value: Value, op: Op, width: u32) -> Option<Code> {
    Code::of(|code| {
        let arg = code.value(narrow?, value)?;
        Some(code.add(op, Flags::empty(), width, &[arg]))
    })
}
