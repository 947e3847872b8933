//! Moves an expression of phis onto their edges, where it folds.
//!
//! On each edge the expression is copied with the phis' inputs in their place, and searched with
//! the facts of that edge. Its other operands are computed before the phis' block, so they have
//! the same value on the edge as at the expression.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Flow;
use super::phis::{MAX_EDGES, has_plain_edges};
use super::record::{Ids, dying};
use super::sketch::{Leaf, Part, Place, Sketch};
use crate::ir::{BlockId, Function, InstId, Kind, Operand, Type, Value};
use crate::semantics::Op;
use crate::solve::Method;

/// How many instructions the expression may have.
pub(super) const MAX_COPIED: usize = 4;
/// How many of a phi's edges may need a search.
const MAX_SEARCHES: usize = 3;

/// The only user of `phi`, then the only user of that, and so on while they compute integers.
pub(super) fn roots_above(function: &Function, phi: InstId) -> Ids {
    let above = |&id: &InstId| {
        let user = function.users(id).all_equal_value().ok()?;
        let is_reachable = function.cfg.rank(function[user].block).is_some();
        (matches!(function[user].kind, Kind::Op(..)) && is_reachable).then_some(user)
    };
    std::iter::successors(above(&phi), above).take(MAX_COPIED - 1).collect()
}

impl Flow<'_, '_> {
    pub(super) fn translate(&mut self, phi: InstId) -> Option<()> {
        let inst = &self.function[phi];
        if let Type::Struct(_) = inst.ty {
            return self.take_field(phi);
        }
        let searched = inst.operands.iter().filter(|it| !matches!(it.value, Value::Int(_))).count();
        let is_small =
            searched == 0 || (searched <= MAX_SEARCHES && inst.operands.len() <= MAX_EDGES);
        inst.ty.width().filter(|_| is_small && has_plain_edges(self.function, inst.block))?;
        roots_above(self.function, phi).into_iter().find_map(|root| self.translate_root(phi, root))
    }

    fn translate_root(&mut self, phi: InstId, root: InstId) -> Option<()> {
        let (block, width) = (self.function[phi].block, self.function[root].ty.width()?);
        let doomed = dying(self.function, root, &[]);
        let mut edges = Vec::new();
        for from in self.function.cfg.predecessors(block).dedup() {
            let mut sketch = Sketch::default();
            let result = self.copy_onto(&mut sketch, (from, block), root, &doomed)?;
            edges.push((from, sketch, result));
        }
        edges.iter().filter(|edge| edge.1.len() > 0).nth(MAX_SEARCHES).is_none().then_some(())?;
        // With nothing but opaque inputs on every edge there is nothing to fold, and the step of
        // a counter would only go round its loop.
        let is_promising = |it: &Operand| it.inst().is_none_or(|id| doomed.contains(&id));
        let mut phis =
            doomed.iter().map(|&id| &self.function[id]).filter(|it| it.kind == Kind::Phi);
        let is_step = self.function[phi].operands.iter().any(|it| it.inst() == Some(root));
        (!is_step && phis.any(|it| it.operands.iter().any(is_promising))).then_some(())?;
        let (mut kept, mut added, mut method) = (Ids::new(), 1, Method::Exhaustive);
        for (from, sketch, result) in &mut edges {
            let point = self.function.terminator_id(*from);
            let place = Place { point, edge: Some(block), doomed: &doomed };
            if let Some((better, part, proof)) = self.improve(sketch, *result, place) {
                (*sketch, *result, method) = (better, part, method.max(proof));
            }
            kept.extend(sketch.reads(*result));
            added += sketch.len();
            let is_gain = dying(self.function, root, &kept).len() > added;
            (is_gain && self.may_run_on(sketch, (*from, block), root)).then_some(())?;
        }
        (edges.iter().filter(|edge| edge.1.freezes()).count() < 2).then_some(())?;
        let change =
            self.open("operation-into-phi", root, &dying(self.function, root, &kept), method);
        let (mut after, mut from_to_input) = (Vec::new(), FxHashMap::default());
        for (from, sketch, result) in edges {
            let placed = sketch.place(self.function, self.function.terminator_id(from));
            from_to_input.insert(from, placed.value(result));
            after.extend(placed.0);
        }
        let input = |from| from_to_input.get(&from).copied().unwrap_or(Value::Poison);
        let joined = self.function.insert_phi(phi, Type::Int(width), input);
        after.push(joined);
        self.replace(change, root, Value::Inst(joined), &after);
        Some(())
    }

    fn copy_onto(
        &self,
        sketch: &mut Sketch,
        (from, block): (BlockId, BlockId),
        root: InstId,
        doomed: &[InstId],
    ) -> Option<Part> {
        let function = &*self.function;
        let mut leaf = |_: &mut Sketch, id: InstId| {
            let inst = &function[id];
            let known = |value| match inst.ty.width() {
                Some(width) if value != Value::Other => Leaf::Is(Part::Known(width, value)),
                _ => Leaf::Refuse,
            };
            match inst.kind {
                Kind::Phi if inst.block == block => known(inst.input(from).value),
                _ if function.is_fixed_before(Value::Inst(id), block) => known(Value::Inst(id)),
                // Two copies of a `freeze` could choose differently.
                Kind::Op(op, _) if id == root || (op != Op::Freeze && doomed.contains(&id)) => {
                    Leaf::Copy
                }
                _ => Leaf::Refuse,
            }
        };
        let whole = Part::Known(function[root].ty.width()?, Value::Inst(root));
        sketch.copy(function, whole, &mut { MAX_COPIED }, &mut leaf)
    }

    /// Whether `sketch` may be executed before the edge, and not where `root` is.
    fn may_run_on(&self, sketch: &Sketch, (from, block): (BlockId, BlockId), root: InstId) -> bool {
        let (function, cfg) = (&*self.function, &self.function.cfg);
        let always_reaches_root = || {
            function.terminator(from).labels.len() == 1
                && function.body(block).take_while(|&id| function[id].is_pure()).contains(&root)
        };
        let is_no_deeper = cfg.header(from) == cfg.header(function[root].block)
            || (cfg.header(block) == Some(block) && cfg.header(from).is_none());
        sketch.len() == 0
            || (self.counts_ir() && is_no_deeper && (!sketch.divides() || always_reaches_root()))
    }

    /// One field of a phi of constant structures is a phi of constants.
    fn take_field(&mut self, phi: InstId) -> Option<()> {
        let (function, inst) = (&*self.function, &self.function[phi]);
        let root = function.users(phi).exactly_one().ok()?;
        let (Kind::ExtractValue(path), Type::Struct(fields)) = (&function[root].kind, &inst.ty)
        else {
            return None;
        };
        let &[index] = &path[..] else { return None };
        fields.iter().all(|field| field.width().is_some()).then_some(())?;
        let field = |(from, input): (&(BlockId, _), &Operand)| {
            input.inst().is_none().then_some(())?;
            Some((from.0, function.constant_fields(input)?[index as usize]))
        };
        let from_to_input: FxHashMap<BlockId, Value> =
            inst.labels.iter().zip(&inst.operands).map(field).collect::<Option<_>>()?;
        let change = self.open("operation-into-phi", root, &[phi, root], Method::Exhaustive);
        let ty = function[root].ty.clone();
        let joined = self.function.insert_phi(phi, ty, |from| from_to_input[&from]);
        self.replace(change, root, Value::Inst(joined), &[joined]);
        Some(())
    }
}
