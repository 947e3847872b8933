//! A window together with the instructions that a search adds to it, and what each would cost.
//!
//! Invariant: an instruction that stays is free, and one that several others share is paid once.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::algebra::{Algebra, Lane};
use super::window::{Node, NodeId, What, Window};
use crate::ir::{Cross, Function, InstId, Kind, Type, Value};
use crate::search::candidates::UNUSABLE;
use crate::semantics::Op;
use crate::target::{Arg, Cost, Crossing, Goal, INSTRUCTION, Model, ShuffleKind};

type Paid = SmallVec<[NodeId; 8]>;

pub(super) struct Sketch<'a> {
    pub(super) window: &'a Window,
    pub(super) model: &'a Model,
    /// Those of the window come first.
    pub(super) nodes: Vec<Node>,
    pub(super) algebra: Algebra,
    /// Of the window's nodes, and of those that `lanes` was asked for.
    node_to_lanes: FxHashMap<NodeId, Vec<Lane>>,
    /// For each node: its own price, and the nodes in its cone that do not stay anyway.
    prices: Vec<(Cost, Paid)>,
    /// Only the new ones.
    node_to_id: FxHashMap<Node, NodeId>,
}

/// What takes the place of a window's root.
pub(crate) struct Rewrite {
    nodes: Vec<Node>,
    /// What the root needs, each after its operands, with the instruction that it already is.
    steps: Vec<(NodeId, Option<InstId>)>,
}

impl<'a> Sketch<'a> {
    pub(super) fn new(window: &'a Window, model: &'a Model) -> Sketch<'a> {
        let mut sketch = Sketch {
            window,
            model,
            nodes: window.nodes.clone(),
            algebra: Algebra::default(),
            node_to_lanes: FxHashMap::default(),
            prices: Vec::new(),
            node_to_id: FxHashMap::default(),
        };
        for id in 0..window.nodes.len() {
            sketch.price(id);
            sketch.lanes(id);
        }
        sketch
    }

    pub(super) fn add(&mut self, what: What, ty: Type, args: &[NodeId]) -> NodeId {
        let node = Node { what, ty, args: args.into() };
        if let Some(&known) = self.node_to_id.get(&node) {
            return known;
        }
        let id = self.nodes.len();
        self.nodes.push(node.clone());
        self.node_to_id.insert(node, id);
        self.price(id);
        id
    }

    /// The lanes of a node of the window.
    pub(super) fn known(&self, id: NodeId) -> &[Lane] {
        &self.node_to_lanes[&id]
    }

    /// The recursion is no deeper than a candidate is long.
    pub(super) fn lanes(&mut self, id: NodeId) -> &[Lane] {
        if !self.node_to_lanes.contains_key(&id) {
            self.nodes[id].args.clone().into_iter().for_each(|arg| _ = self.lanes(arg));
            let node = &self.nodes[id];
            let args =
                node.args.iter().map(|arg| (&self.nodes[*arg].ty, &self.node_to_lanes[arg][..]));
            let lanes = self.algebra.lanes_of(
                (id, node),
                &args.collect_vec(),
                self.window.masks_give_undef(),
            );
            self.node_to_lanes.insert(id, lanes);
        }
        self.known(id)
    }

    pub(super) fn cost(&self, id: NodeId) -> Cost {
        self.prices[id]
            .1
            .iter()
            .fold(0, |sum: Cost, &it| sum.saturating_add(self.prices[it].0))
            .min(UNUSABLE)
    }

    /// Everything that `root` depends on, itself included, operands first.
    pub(super) fn cone(&self, root: NodeId) -> Vec<NodeId> {
        let (mut cone, mut work) = (Vec::new(), vec![root]);
        while let Some(id) = work.pop() {
            if let Err(place) = cone.binary_search(&id) {
                cone.insert(place, id);
                work.extend_from_slice(&self.nodes[id].args);
            }
        }
        cone
    }

    /// Whether the prices of `root` can be trusted on a machine. A back end merges moves between
    /// lanes itself, and knows which masks are cheap. So there may be no new move, or else one
    /// simple move that saves an operator.
    pub(super) fn is_predictable(&self, root: NodeId) -> bool {
        let computes = |id: &&NodeId| {
            matches!(self.nodes[**id].what, What::Op(..) | What::Cross(Cross::Reduce(..)))
        };
        let [old, new] = [self.window.root, root].map(|id| &self.prices[id].1);
        let moves = new.iter().filter(|id| **id >= self.window.nodes.len() && !computes(id));
        let is_simple = |node: &Node| match &node.what {
            What::Cross(Cross::Shuffle(mask)) => {
                let kind = ShuffleKind::of(mask, self.nodes[node.args[0]].lanes() as u32);
                !matches!(kind, ShuffleKind::Permute | ShuffleKind::Mix)
            }
            what => *what == What::Cross(Cross::Extract),
        };
        match moves.collect_vec()[..] {
            [] => true,
            [&only] => {
                is_simple(&self.nodes[only])
                    && new.iter().filter(computes).count() < old.iter().filter(computes).count()
            }
            _ => false,
        }
    }

    /// `root` with no flags on its new instructions.
    pub(super) fn without_flags(&mut self, root: NodeId) -> NodeId {
        let mut old_to_new = FxHashMap::default();
        for id in self.cone(root).into_iter().filter(|&id| id >= self.window.nodes.len()) {
            let Node { mut what, ty, args } = self.nodes[id].clone();
            if let What::Op(_, flags) | What::Cross(Cross::Reduce(_, flags)) = &mut what {
                *flags = Default::default();
            }
            let args = args.iter().map(|arg| *old_to_new.get(arg).unwrap_or(arg)).collect_vec();
            old_to_new.insert(id, self.add(what, ty, &args));
        }
        *old_to_new.get(&root).unwrap_or(&root)
    }

    pub(super) fn into_rewrite(self, root: NodeId) -> Rewrite {
        let inst = |id: NodeId| self.window.notes.get(id).and_then(|note| note.inst);
        let steps = self.cone(root).into_iter().map(|id| (id, inst(id))).collect();
        Rewrite { nodes: self.nodes, steps }
    }

    fn price(&mut self, id: NodeId) {
        let node = &self.nodes[id];
        if node.args.is_empty() || self.window.notes.get(id).is_some_and(|note| !note.dies) {
            return self.prices.push((0, Paid::new()));
        }
        let below = node.args.iter().flat_map(|&arg| &self.prices[arg].1).copied();
        let paid = below.chain([id]).sorted_unstable().dedup().collect();
        let mut own = self.own_price(node).unwrap_or(UNUSABLE);
        // A row stands for the worst mask of its kind. One that is there may well be a cheap one.
        if id < self.window.nodes.len() && matches!(node.what, What::Cross(Cross::Shuffle(_))) {
            let cheap = Crossing::Shuffle(ShuffleKind::Interleave);
            own = own.min(self.model.crossing(cheap, &self.in_register(node)).unwrap_or(UNUSABLE));
        }
        self.prices.push((own, paid));
    }

    fn own_price(&self, node: &Node) -> Option<Cost> {
        let arg = |at: usize| &self.nodes[node.args[at]];
        let splat = |node: &Node| match &node.what {
            What::Constant(lanes) => {
                match lanes.iter().filter(|&&it| it != Value::Poison).all_equal_value() {
                    Ok(&Value::Int(number)) => Some(number),
                    _ => None,
                }
            }
            _ => None,
        };
        let last = arg(node.args.len() - 1);
        let (crossing, vector) = match node.what {
            What::Op(op, _) => {
                let args = (0..node.args.len())
                    .map(arg)
                    .map(|it| Arg { width: it.width(), constant: splat(it) });
                let model = self.model.with_lanes(node.lanes() as u32);
                return model.operation(op, node.width(), &args.collect_vec());
            }
            // LLVM turns these into a cast and a compare again.
            What::Cross(Cross::Reduce(..))
                if self.model.goal() == Goal::Ir && node.width() == 1 =>
            {
                return Some(2 * INSTRUCTION);
            }
            _ if self.model.goal() == Goal::Ir => return Some(INSTRUCTION),
            What::Cross(Cross::Reduce(op, _)) => (Crossing::Reduce(op), last),
            What::Cross(Cross::Extract) => {
                (Crossing::Extract(splat(last)?.try_into().ok()?), arg(0))
            }
            What::Cross(Cross::Insert) => (Crossing::Insert(splat(last)?.try_into().ok()?), node),
            What::Cross(Cross::Shuffle(ref mask)) => {
                (Crossing::Shuffle(ShuffleKind::of(mask, last.lanes() as u32)), last)
            }
            _ if last.width() == 1 && node.ty.lanes().is_none() => (Crossing::Mask, last),
            _ if node.ty.lanes().is_none() => (Crossing::Extract(0), last),
            _ if last.ty.lanes().is_none() => (Crossing::Insert(0), node),
            // The register stays as it is.
            _ => return (last.width().min(node.width()) >= 8).then_some(1),
        };
        self.model.crossing(crossing, &self.in_register(vector))
    }

    /// A machine holds the results of a compare in lanes as wide as its operands.
    fn in_register<'n>(&'n self, mut vector: &'n Node) -> Type {
        let lanes = vector.ty.lanes();
        while vector.width() == 1 && matches!(vector.what, What::Op(op, _) if op != Op::Select) {
            vector = &self.nodes[vector.args[0]];
        }
        vector.ty.with_lanes(lanes)
    }
}

impl Rewrite {
    /// Whether all instructions that it reuses are still there.
    pub(crate) fn is_current(&self, function: &Function) -> bool {
        self.steps.iter().filter_map(|it| it.1).all(|id| !function[id].is_deleted())
    }

    /// Returns the new instructions, and the value that the users of `root` now read.
    pub(crate) fn graft(&self, function: &mut Function, root: InstId) -> (Vec<InstId>, Value) {
        let (mut added, mut node_to_value) = (Vec::new(), FxHashMap::default());
        let mut value = Value::Poison;
        for &(id, inst) in &self.steps {
            let Node { what, ty, args } = &self.nodes[id];
            let typed = |arg: &NodeId| (self.nodes[*arg].ty.clone(), node_to_value[arg]);
            let args = args.iter().map(typed).collect_vec();
            let is_integral =
                args.iter().map(|it| &it.0).chain([ty]).all(|it| it.width().is_some());
            let mut insert = |kind: Kind| {
                added.push(function.insert(root, kind, ty.clone(), &args));
                Value::Inst(added[added.len() - 1])
            };
            value = match (inst, what) {
                (Some(inst), _) | (_, &What::Leaf(inst)) => Value::Inst(inst),
                (_, What::Constant(lanes)) if ty.lanes().is_none() => lanes[0],
                (_, What::Constant(lanes)) => function.vector(ty.element(), lanes),
                (_, &What::Op(op, flags)) if ty.lanes().is_some() => {
                    insert(Kind::Lanewise(op, flags))
                }
                (_, &What::Op(op, flags)) if is_integral => insert(Kind::Op(op, flags)),
                (_, &What::Op(op, flags)) => insert(Kind::Mixed(op, flags)),
                (_, What::Cross(cross)) => insert(Kind::Cross(cross.clone())),
            };
            node_to_value.insert(id, value);
        }
        function.replace(root, value);
        (added, value)
    }
}
