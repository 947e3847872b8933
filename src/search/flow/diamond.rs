//! Reads a phi of the two ways out of one branch as a `select`.
//!
//! The arms are copied to the join. There they run on both ways, so they must not divide, and the
//! `select` keeps the poison of the arm that was not taken from the result.

use itertools::Itertools;

use super::Flow;
use super::branches::follow;
use super::phis::has_plain_edges;
use super::record::{Ids, dying};
use super::sketch::{Leaf, Part, Place, Sketch};
use super::translate::{MAX_COPIED, roots_above};
use crate::gate::region::operation;
use crate::ir::{BlockId, Function, InstId, Kind, Operand, Value};
use crate::semantics::{Flags, Op};
use crate::solve::Method;

struct Diamond {
    phi: InstId,
    /// The block that branches.
    head: BlockId,
    /// The condition, the input when it is true, and the other.
    parts: [Part; 3],
}

impl Diamond {
    fn of(function: &Function, phi: InstId) -> Option<Diamond> {
        let (inst, cfg) = (&function[phi], &function.cfg);
        let (width, head) = (inst.ty.width()?, cfg.immediate_dominator(inst.block)?);
        let branch = function.terminator(head);
        let ([tested], Kind::Br) = (&branch.operands[..], &branch.kind) else { return None };
        let edges: [BlockId; 2] = cfg.predecessors(inst.block).collect_array()?;
        // An arm that only the branch enters is passed by all that it dominates.
        let comes_through = |way: usize, from: BlockId| {
            let arm = branch.labels[way].0;
            if arm == inst.block {
                return from == head;
            }
            cfg.predecessors(arm).exactly_one().is_ok() && cfg.dominates(arm, from)
        };
        let [first, second] = [0, 1]
            .map(|way| edges.into_iter().filter(|&it| comes_through(way, it)).exactly_one().ok());
        let ways = [first?, second?];
        (ways[0] != ways[1] && has_plain_edges(function, inst.block)).then_some(())?;
        let [then, otherwise] = ways.map(|from| Part::Known(width, inst.input(from).value));
        Some(Diamond {
            phi,
            head,
            parts: [Part::Known(1, Value::Inst(tested.inst()?)), then, otherwise],
        })
    }

    fn select(&self, function: &Function, sketch: &mut Sketch) -> Option<Part> {
        let mut leaf =
            |_: &mut Sketch, id: InstId| match (&function[id].kind, function[id].ty.width()) {
                (_, Some(width))
                    if function.is_fixed_before(Value::Inst(id), function[self.phi].block) =>
                {
                    Leaf::Is(Part::Known(width, Value::Inst(id)))
                }
                (&Kind::Op(op, _), _) if !op.divides() && op != Op::Freeze => Leaf::Copy,
                _ => Leaf::Refuse,
            };
        let mut room = MAX_COPIED;
        let [tested, then, otherwise] =
            self.parts.map(|it| sketch.copy(function, it, &mut room, &mut leaf));
        Some(sketch.add(
            Op::Select,
            Flags::empty(),
            self.parts[1].width(),
            &[tested?, then?, otherwise?],
        ))
    }

    /// Whether nothing is left for the branch to decide once `gone` are.
    fn branch_dies(&self, function: &Function, gone: &[InstId]) -> bool {
        let join = function[self.phi].block;
        let mut ways = function.terminator(self.head).labels.iter();
        function.phis(join).all(|phi| gone.contains(&phi))
            && ways.all(|way| follow(function, (self.head, way.0), gone).1 == join)
            && function.may_lose_blocks()
    }

    /// Whether a search could learn anything from the condition.
    fn is_telling(&self, function: &Function, sketch: &Sketch) -> bool {
        let Part::Known(_, Value::Inst(tested)) = self.parts[0] else { return false };
        let compared = operation(function, tested).into_iter().flat_map(|it| it.2);
        let reads = sketch.reads(self.parts[0]);
        self.parts[1..].iter().all(|it| matches!(it, Part::Known(_, Value::Int(_))))
            || compared.filter_map(Operand::inst).any(|it| reads.contains(&it))
    }
}

impl Flow<'_, '_> {
    /// Replaces the phi, or an expression of it, by what a search makes of the `select`.
    pub(super) fn fold_diamond(&mut self, phi: InstId) -> Option<()> {
        let diamond = Diamond::of(self.function, phi)?;
        let mut roots = [phi].into_iter().chain(roots_above(self.function, phi));
        roots.find_map(|root| self.fold_root(&diamond, root))
    }

    fn fold_root(&mut self, diamond: &Diamond, root: InstId) -> Option<()> {
        let (function, join) = (&*self.function, self.function[diamond.phi].block);
        let mut doomed = dying(function, root, &[]);
        let mut sketch = Sketch::default();
        let select = diamond.select(function, &mut sketch)?;
        let could_lose_branch = diamond.branch_dies(function, &doomed);
        let is_as_deep = function.cfg.header(join) == function.cfg.header(function[root].block);
        (is_as_deep && (could_lose_branch || diamond.is_telling(function, &sketch)))
            .then_some(())?;
        let mut leaf =
            |_: &mut Sketch, id: InstId| match (&function[id].kind, function[id].ty.width()) {
                _ if id == diamond.phi => Leaf::Is(select),
                (&Kind::Op(op, _), _)
                    if id == root
                        || (doomed.contains(&id) && op != Op::Freeze && !op.divides()) =>
                {
                    Leaf::Copy
                }
                (_, Some(width)) => Leaf::Is(Part::Known(width, Value::Inst(id))),
                _ => Leaf::Refuse,
            };
        let whole = Part::Known(function[root].ty.width()?, Value::Inst(root));
        let result = sketch.copy(function, whole, &mut { MAX_COPIED }, &mut leaf)?;
        let point = if root == diamond.phi { function.body(join).next()? } else { root };
        let branch = function.terminator_id(diamond.head);
        doomed
            .extend(dying(function, branch, &[]).into_iter().skip(1).filter(|_| could_lose_branch));

        let (sketch, result, method) =
            self.improve(&sketch, result, Place { point, edge: None, doomed: &doomed })?;
        let function = &*self.function;
        let kept = sketch.reads(result);
        let mut gone = dying(function, root, &kept);
        gone.contains(&diamond.phi).then_some(())?;
        if diamond.branch_dies(function, &gone) {
            gone.extend(dying(function, branch, &kept));
        }
        let is_cheaper = sketch.price(self.model, &[result])? < self.price(&gone);
        (gone.len() > sketch.len() && is_cheaper).then_some(())?;
        self.put("diamond-as-select", root, (&sketch, result), point, method);
        Some(())
    }

    /// Makes a `select` of a phi that is all that a branch decides.
    pub(super) fn flatten_diamond(&mut self, phi: InstId) -> Option<()> {
        let (function, diamond) = (&*self.function, Diamond::of(self.function, phi)?);
        let is_weighed = || function.has_weights(function.terminator_id(diamond.head));
        (diamond.branch_dies(function, &[phi]) && !is_weighed()).then_some(())?;
        let mut sketch = Sketch::default();
        let select = diamond.select(function, &mut sketch)?;
        let point = function.body(function[phi].block).next()?;
        self.put("diamond-as-select", phi, (&sketch, select), point, Method::Exhaustive);
        Some(())
    }

    fn put(
        &mut self,
        name: &str,
        root: InstId,
        (sketch, result): (&Sketch, Part),
        point: InstId,
        method: Method,
    ) {
        let gone: Ids = dying(self.function, root, &sketch.reads(result));
        let change = self.open(name, root, &gone, method);
        let placed = sketch.place(self.function, point);
        self.replace(change, root, placed.value(result), &placed.0);
    }
}
