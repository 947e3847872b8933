//! Checks the edits that replace a phi or an expression of phis.

use itertools::Itertools;

use super::check::{Checker, SMALL_STEPS, all};
use super::joins::{Selects, has_plain_edges, on_edge};
use crate::gate::region::{Code, Place};
use crate::ir::{BlockId, Inst, InstId, Kind, Value};
use crate::semantics::Op;
use crate::solve::{Budget, Method};

/// Twice what the search had that found the code, since the query is not quite the same.
const SEARCH_STEPS: u64 = 480_000;
const SEARCH_RESOURCES: u32 = 600_000;

impl<'c> Checker<'c> {
    pub(super) fn erases(&self, ids: &[InstId]) -> Option<Method> {
        let function = self.function;
        ids.iter()
            .all(|&id| function[id].is_pure() || function[id].kind == Kind::Phi)
            .then_some(())?;
        let users = ids.iter().flat_map(|&id| function.users(id));
        self.alike(users.map(|user| [Some(user), ids.iter().copied().find(|&it| it == user)]))
    }

    /// By induction on the runs of the block: where the phi is its own input, `value` is already.
    pub(super) fn merges(&self, phi: InstId, value: Value) -> Option<Method> {
        let (function, inst) = (self.function, self.phi(phi)?);
        let other = if let Value::Inst(id) = value { Some(id) } else { None };
        let twin = other
            .and_then(|id| self.phi(id))
            .filter(|it| it.block == inst.block && it.ty.width().is_some());
        let is_typed = value == Value::Poison
            || inst.operands.iter().any(|it| it.value == value)
            || other.is_some_and(|id| inst.ty.width().is_some() && function[id].ty == inst.ty);
        let is_there = other.is_none_or(|id| id != phi && self.is_live(id))
            && (twin.is_some() || function.is_fixed_before(value, inst.block));
        (is_typed && is_there).then_some(())?;
        let sides = |from: BlockId| {
            let new = twin.map_or(value, |twin| twin.input(from).value);
            let sides = match (inst.input(from).value, new) {
                (Value::Poison, _) | (Value::Undef, Value::Int(_)) => [new, new],
                (old, _) => [new, old],
            };
            (from, sides.map(|it| if it == Value::Inst(phi) { value } else { it }))
        };
        let edges = function.cfg.predecessors(inst.block).dedup().map(sides).collect_vec();
        edges.iter().all(|edge| !edge.1.contains(&Value::Other)).then_some(())?;
        self.alike(edges.iter().map(|edge| edge.1)).or_else(|| {
            let width = inst.ty.width()?;
            all(edges.iter().map(|&(from, sides)| self.stands_in(sides, width, (from, inst.block))))
        })
    }

    /// Proves that `new` may stand in for `old` as control takes an edge.
    pub(super) fn stands_in(
        &self,
        [new, old]: [Value; 2],
        width: u32,
        (from, to): (BlockId, BlockId),
    ) -> Option<Method> {
        let mut both = Code::of(|code| code.value(width, old))?;
        let new = Code { root: both.value(width, new)?, ..both.clone() };
        let place = Place::on_edge(self.function, from, to, 1);
        self.refines([&new, &both], &place, self.context.budget(SMALL_STEPS))
    }

    /// The phi's only user is its only other input, and one step refines two.
    pub(super) fn restarts(&self, phi: InstId, start: Value) -> Option<Method> {
        let (function, inst) = (self.function, self.phi(phi)?);
        let next = function.users(phi).exactly_one().ok()?;
        let is_fixed = |value| function.is_fixed_before(value, inst.block);
        let is_total =
            matches!(function[next].kind, Kind::Op(op, _) if op != Op::Freeze && !op.divides());
        let inputs = inst.operands.iter().map(|it| it.value).filter(|&it| it != Value::Inst(next));
        (is_total && is_fixed(start) && inputs.dedup().eq([start])).then_some(())?;
        let mut code = Code::of(|code| code.value(inst.ty.width()?, start))?;
        let [once, twice] = [(); 2].map(|()| {
            code.root = code.copy(function, next, |code, width, value| match value {
                Value::Inst(id) if id == phi => Some(code.root),
                _ => code.value(width, value).filter(|_| is_fixed(value)),
            })?;
            Some(code.clone())
        });
        let place = Place { point: phi, edge: None, depth: 0, doomed: Vec::new() };
        self.refines([&once?, &twice?], &place, self.context.budget(SMALL_STEPS))
    }

    /// On each edge the new instruction is the one that ran, and nothing else reads that one.
    pub(super) fn sinks(&self, phi: InstId, kind: &Kind, slot: usize) -> Option<Method> {
        let (function, cfg, inst) = (self.function, &self.function.cfg, self.phi(phi)?);
        let model = &function[inst.operands.first()?.inst()?];
        let is_shared = |at: usize| function.is_fixed_before(model.operands[at].value, inst.block);
        let is_spellable = model.operands.iter().all(|it| it.ty.is_spellable());
        let shares = (0..model.operands.len()).all(|at| at == slot || is_shared(at));
        (is_spellable && shares && has_plain_edges(function, inst.block)).then_some(())?;
        all(inst.labels.iter().zip(&inst.operands).map(|(&(from, _), input)| {
            let (id, old) = input.inst().map(|id| (id, &function[id]))?;
            // What ran once before a loop must not run on each trip: a `freeze` would choose anew.
            let runs_no_more = cfg.rank(from).is_some()
                && !cfg.is_backward(from, inst.block)
                && !cfg.is_deeper(from, old.block)
                && function.users(id).all(|it| it == phi);
            let is_typed =
                old.operands.iter().map(|it| &it.ty).eq(model.operands.iter().map(|it| &it.ty));
            old.operands.get(slot)?.inst().filter(|_| runs_no_more && is_typed)?;
            let read = |at: usize| if at == slot { old } else { model }.operands[at].value;
            let &Kind::Op(op, flags) = kind else {
                let is_part = matches!(kind, Kind::ExtractValue(_) | Kind::InsertValue(_));
                let pairs = old.operands.iter().enumerate().map(|(at, it)| [read(at), it.value]);
                return (is_part && old.kind == *kind).then(|| self.alike(pairs))?;
            };
            let new = Code::of(|code| {
                let args = old.operands.iter().enumerate();
                let args = args.map(|(at, it)| code.value(it.ty.width()?, read(at)));
                let args = args.collect::<Option<Vec<_>>>()?;
                Some(code.add(op, flags, inst.ty.width()?, &args))
            })?;
            let old = Code::of(|code| code.copy(function, id, Code::value))?;
            let place = Place::on_edge(function, from, inst.block, 0);
            self.refines([&new, &old], &place, self.context.budget(SMALL_STEPS))
        }))
    }

    /// Also returns the instruction before which `code` goes.
    pub(super) fn selects(&self, root: InstId, code: &Code) -> Option<(Method, InstId)> {
        let Selects { code: old, place, .. } =
            self.is_live(root).then(|| Selects::of(self.function, root))??;
        Some((self.refines([code, &old], &place, self.search_budget())?, place.point))
    }

    pub(super) fn translates(
        &self,
        root: InstId,
        phi: InstId,
        edges: &[(BlockId, Code)],
    ) -> Option<Method> {
        let (function, block) = (self.function, self.phi(phi)?.block);
        let is_whole = function.cfg.predecessors(block).dedup().eq(edges.iter().map(|it| it.0));
        let is_below =
            self.is_live(root) && function[root].is_pure() && function.dominates(phi, root);
        (is_whole && is_below && has_plain_edges(function, block)).then_some(())?;
        let always_reaches_root = |from: BlockId| {
            function.terminator(from).labels.len() == 1
                && function.body(block).take_while(|&id| function[id].is_pure()).contains(&root)
        };
        all(edges.iter().map(|(from, code)| {
            let (old, place) = on_edge(function, root, (*from, block))?;
            (!code.operators().any(Op::divides) || always_reaches_root(*from))
                .then(|| self.refines([code, &old], &place, self.search_budget()))?
        }))
    }

    pub(super) fn phi(&self, id: InstId) -> Option<&'c Inst<'c>> {
        Some(&self.function[id]).filter(|it| it.kind == Kind::Phi && self.is_live(id))
    }

    fn search_budget(&self) -> Budget {
        let solver_resources = if self.context.is_hurried { 0 } else { SEARCH_RESOURCES };
        Budget { solver_resources, ..self.context.budget(SEARCH_STEPS) }
    }
}
