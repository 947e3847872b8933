//! Phis that are not needed, and phis of like instructions.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Flow;
use super::record::{Ids, dying};
use crate::gate::region::{Claim, Fact, operation};
use crate::ir::{BlockId, Function, InstId, Kind, Operand, Type, Value};
use crate::semantics::Op;
use crate::solve::Method;

/// How many instructions a dead cycle may have.
const MAX_CYCLE: usize = 8;
/// A phi with more edges is only compared with its own inputs.
pub(super) const MAX_EDGES: usize = 16;

/// Whether code may be put before the terminators that lead to `block`, and after its phis.
pub(super) fn has_plain_edges(function: &Function, block: BlockId) -> bool {
    let mut jumps = function.cfg.predecessors(block).map(|from| function.terminator(from));
    jumps.all(|jump| matches!(jump.kind, Kind::Br | Kind::Switch))
}

impl Flow<'_, '_> {
    /// Deletes a phi that only feeds itself. Like any unused code, that is not a change.
    pub(super) fn drop_cycle(&mut self, phi: InstId) -> Option<()> {
        let (function, mut cycle, mut next) = (&*self.function, Ids::from_slice(&[phi]), 0);
        while let Some(&id) = cycle.get(next) {
            next += 1;
            for user in function.users(id) {
                if !cycle.contains(&user) {
                    let is_idle = function[user].is_pure() || function[user].kind == Kind::Phi;
                    cycle.push(Some(user).filter(|_| is_idle && cycle.len() < MAX_CYCLE)?);
                }
            }
        }
        self.function.erase(&cycle);
        Some(())
    }

    /// Replaces a phi by a value that may stand in for its input on every edge.
    pub(super) fn merge_inputs(&mut self, phi: InstId) -> Option<()> {
        let (function, inst) = (&*self.function, &self.function[phi]);
        let is_free = |value: &Value| *value == Value::Inst(phi) || *value == Value::Poison;
        let inputs = || inst.operands.iter().map(|it| it.value).filter(|it| !is_free(it));
        let is_fixed = |value: &Value| function.is_fixed_before(*value, inst.block);
        let (value, method) = match inputs().all_equal_value() {
            Ok(only) => (Some(only).filter(is_fixed)?, Method::Exhaustive),
            Err(_) if inputs().next().is_none() => (Value::Poison, Method::Exhaustive),
            Err(_) => {
                inst.ty.width().filter(|_| inst.operands.len() <= MAX_EDGES)?;
                let branch = function.terminator(function.cfg.immediate_dominator(inst.block)?);
                let tested =
                    branch.operands.first().filter(|it| it.ty == inst.ty).map(|it| it.value);
                let mut candidates = inputs().chain(tested).unique().filter(is_fixed);
                candidates.find_map(|value| Some((value, self.stands_in(value, phi)?)))?
            }
        };
        let kept: Ids = if let Value::Inst(id) = value { [id][..].into() } else { Ids::new() };
        let change = self.open("phi-of-one-value", phi, &dying(function, phi, &kept), method);
        self.replace(change, phi, value, &[]);
        Some(())
    }

    fn stands_in(&self, value: Value, phi: InstId) -> Option<Method> {
        let (function, inst) = (&*self.function, &self.function[phi]);
        let width = inst.ty.width().filter(|_| value != Value::Undef)?;
        let on_edge = |from: BlockId| {
            let input = inst.input(from).value;
            let fills_undef = input == Value::Undef && matches!(value, Value::Int(_));
            if fills_undef || [value, Value::Inst(phi), Value::Poison].contains(&input) {
                return Some(Method::Exhaustive);
            }
            let facts = self.context.facts_on(function, from, inst.block);
            let is_side = |it: Value| matches!(it, Value::Inst(_)) && (it == value || it == input);
            let equates = |fact: &Fact| match *fact {
                Fact::Is(id, truth) => {
                    is_side(Value::Inst(id))
                        || operation(function, id).is_some_and(|(op, _, args)| {
                            matches!((op, truth), (Op::Eq, 1) | (Op::Ne, 0))
                                && args.iter().any(|it| is_side(it.value))
                                && args.iter().all(|it| is_side(it.value) || it.inst().is_none())
                        })
                }
                _ => false,
            };
            (input != Value::Other && facts.iter().any(equates)).then_some(())?;
            let mut claim = Claim::new(function, self.context);
            let (new, old) = (claim.value(width, value, 0), claim.value(width, input, 1));
            claim.given(&facts);
            claim.refines(new, old)
        };
        let mut edges = function.cfg.predecessors(inst.block);
        edges.try_fold(Method::Exhaustive, |method, from| Some(method.max(on_edge(from)?)))
    }

    /// Replaces each phi of integers that has the inputs of an earlier one in its block.
    pub(super) fn merge_twins(&mut self) {
        for block in self.function.cfg.order().to_vec() {
            let phis = self.function.phis(block).collect_vec();
            let mut inputs_to_phi: FxHashMap<_, InstId> = FxHashMap::default();
            for &phi in phis.iter().filter(|_| phis.len() > 1) {
                let inst = &self.function[phi];
                let is_known = |it: &Operand| matches!(it.value, Value::Inst(_) | Value::Int(_));
                if inst.is_deleted()
                    || inst.ty.width().is_none()
                    || !inst.operands.iter().all(is_known)
                {
                    continue;
                }
                let mut inputs = inst
                    .labels
                    .iter()
                    .zip(&inst.operands)
                    .map(|(from, it)| (from.0, it.value))
                    .collect_vec();
                inputs.sort_by_key(|it| it.0);
                let first = *inputs_to_phi.entry((inst.ty.width(), inputs)).or_insert(phi);
                if first != phi && !self.function[first].is_deleted() {
                    let change = self.open("phi-twice", phi, &[phi], Method::Exhaustive);
                    self.replace(change, phi, Value::Inst(first), &[]);
                }
            }
        }
    }

    /// A step that changes nothing the second time may read the phi's start every time.
    pub(super) fn settle_recurrence(&mut self, phi: InstId) -> Option<()> {
        let (function, inst) = (&*self.function, &self.function[phi]);
        let next = function.users(phi).exactly_one().ok()?;
        let (op, flags, [a, b]) = operation(function, next)? else { return None };
        let other = if a.inst() == Some(phi) { b.value } else { a.value };
        let inputs = inst.operands.iter().map(|it| it.value);
        let start = inputs.filter(|&it| it != Value::Inst(next)).all_equal_value().ok()?;
        let is_lattice = matches!(op, Op::And | Op::Or | Op::UMin | Op::UMax | Op::SMin | Op::SMax);
        let is_fixed = [start, other].iter().all(|&it| function.is_fixed_before(it, inst.block));
        let width = inst.ty.width().filter(|_| is_lattice && is_fixed)?;
        let mut claim = Claim::new(function, self.context);
        let [first, second] = [start, other].map(|it| claim.value(width, it, 0));
        let once = claim.operation(op, flags, width, &[first, second]);
        let twice = claim.operation(op, flags, width, &[once, second]);
        let change = self.open("idle-recurrence", phi, &[phi], claim.refines(once, twice)?);
        self.replace(change, phi, start, &[]);
        Some(())
    }

    /// Makes a phi of like instructions one such instruction on a phi of what differs.
    pub(super) fn sink(&mut self, phi: InstId) -> Option<()> {
        let (function, block) = (&*self.function, self.function[phi].block);
        let edges = &function[phi].operands;
        (self.counts_ir() && edges.len() <= MAX_EDGES).then_some(())?;
        let is_own =
            |&id: &InstId| function[id].is_pure() && function.users(id).all(|it| it == phi);
        let inputs: Ids = edges.iter().map(|it| it.inst().filter(is_own)).collect::<Option<_>>()?;
        let (model, mut kind) = (&function[inputs[0]], function[inputs[0]].kind.clone());
        for other in inputs.iter().map(|&id| &function[id]) {
            match (&mut kind, &other.kind) {
                (Kind::Op(op, flags), &Kind::Op(its, its_flags)) if *op == its => {
                    *flags &= its_flags
                }
                (own @ (Kind::ExtractValue(_) | Kind::InsertValue(_)), its) if own == its => {}
                _ => return None,
            }
            let types = other.operands.iter().map(|it| &it.ty);
            types.eq(model.operands.iter().map(|it| &it.ty)).then_some(())?;
        }
        let column = |at: usize| inputs.iter().map(move |&id| function[id].operands[at].value);
        let is_shared = |at: &usize| {
            column(*at).all_equal_value().is_ok_and(|it| function.is_fixed_before(it, block))
        };
        let slot = (0..model.operands.len()).filter(|at| !is_shared(at)).exactly_one().ok()?;
        // A constant operand and the call behind an overflow bit are worth more where they are.
        let is_plain = |value| matches!(value, Value::Inst(id) if !matches!(function[id].kind, Kind::Checked(_)));
        // What ran once before a loop must not run on each trip: a `freeze` would choose anew.
        let is_join = function[phi].labels.iter().zip(&inputs).all(|(&(from, _), &input)| {
            function.cfg.rank(from).is_some()
                && !function.cfg.is_backward(from, block)
                && !function.cfg.is_deeper(from, function[input].block)
        });
        let is_spellable = model.operands.iter().all(|it| it.ty.is_spellable());
        (is_join && is_spellable && !inputs.iter().all_equal() && column(slot).all(is_plain))
            .then_some(())?;
        has_plain_edges(function, block).then_some(())?;

        let before = inputs.iter().copied().unique().chain([phi]).collect_vec();
        let change = self.open("phi-of-like-operations", phi, &before, Method::Exhaustive);
        let mut args: Vec<(Type, Value)> =
            model.operands.iter().map(|it| (it.ty.clone(), it.value)).collect();
        let from_to_input: FxHashMap<BlockId, Value> =
            function[phi].labels.iter().map(|it| it.0).zip(column(slot)).collect();
        let (ty, point) = (model.ty.clone(), function.body(block).next()?);
        let joined =
            self.function.insert_phi(phi, args[slot].0.clone(), |from| from_to_input[&from]);
        args[slot].1 = Value::Inst(joined);
        let sunk = self.function.insert(point, kind, ty, &args);
        self.replace(change, phi, Value::Inst(sunk), &[joined, sunk]);
        Some(())
    }
}
