//! The e-graph's language, and what is known about each class.
//!
//! Invariant: nodes have no flags, and the nodes of a class have one column of sample values,
//! if the graph has samples.

use std::fmt;

use egg::{Analysis, DidMerge, EGraph, Id, Language};
use itertools::Itertools;
use smallvec::SmallVec;

use super::known::Known;
use crate::ir::spell_constant;
use crate::semantics::term::Head;
use crate::semantics::{Column, LANES, Literal, Numbers, Op, Size, value_column};

pub(super) type Egraph = EGraph<Node, Inputs>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Node {
    pub(super) head: Head,
    pub(super) size: Size,
    args: SmallVec<[Id; 4]>,
}

impl Node {
    /// Drops flags, and orders the operands of a commutative operator.
    pub(super) fn new(head: Head, size: Size, operands: &[Id]) -> Node {
        let mut node = Node { head, size, args: SmallVec::from_slice(operands) };
        if let Head::Op(op, _) = head {
            node.head = Head::plain(op);
            if op.commutes() {
                node.args[..2].sort_unstable();
            }
        }
        node
    }

    pub(super) fn op(&self) -> Option<Op> {
        if let Head::Op(op, _) = self.head { Some(op) } else { None }
    }
}

impl Language for Node {
    type Discriminant = Option<Op>;

    fn discriminant(&self) -> Option<Op> {
        self.op()
    }

    fn matches(&self, other: &Node) -> bool {
        (self.head, self.size) == (other.head, other.size)
    }

    fn children(&self) -> &[Id] {
        &self.args
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.args
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Size { width, lanes } = self.size;
        let ty = lanes.map_or(format!("i{width}"), |lanes| format!("{lanes} x i{width}"));
        match self.head {
            Head::Input(index) => write!(f, "{ty} input {index}"),
            Head::Const(value) => write!(f, "{ty} {}", spell_constant(width, value)),
            Head::Op(op, _) => write!(f, "{} {ty}", op.name()),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Class {
    /// Of every lane.
    pub(super) known: Known,
    /// `None` in a graph of vectors.
    pub(super) column: Option<Box<Column>>,
    /// The operators of its nodes, as `Op::bit`s.
    pub(super) operators: u128,
    pub(super) lanes: Option<u8>,
    /// The lanes of a constant that need not be one number.
    pub(super) literal: Option<Vec<Literal>>,
}

impl Class {
    pub(super) fn is_constant(&self) -> bool {
        self.known.constant().is_some() || self.literal.is_some()
    }

    pub(super) fn literals(&self) -> Option<Vec<Literal>> {
        let splat = |value| vec![Literal::Number(value); self.lanes.unwrap_or(1).into()];
        self.known.constant().map(splat).or_else(|| self.literal.clone())
    }

    pub(super) fn samples(&self) -> &Column {
        self.column.as_deref().expect("only a graph of vectors has no samples")
    }
}

pub(super) struct Inputs {
    /// The class of each input, by its number.
    pub(super) classes: Vec<Option<Class>>,
    pub(super) is_wide: bool,
}

impl Analysis<Node> for Inputs {
    type Data = Class;

    fn make(egraph: &mut Egraph, node: &Node, _: Id) -> Class {
        let (Size { width, lanes }, is_wide) = (node.size, egraph.analysis.is_wide);
        let op = match node.head {
            Head::Input(index) => {
                return egraph.analysis.classes[index as usize]
                    .clone()
                    .expect("every input has a class");
            }
            Head::Const(value) => {
                let column = (!is_wide).then(|| Box::new([value; LANES]));
                return Class {
                    known: Known::exactly(width, value),
                    column,
                    operators: 0,
                    lanes,
                    literal: None,
                };
            }
            Head::Op(op, _) => op,
        };
        let args = node.children().iter().map(|&arg| &egraph[arg].data);
        let knowns: SmallVec<[Known; 4]> = args.clone().map(|arg| arg.known).collect();
        let known = if op.is_plain() { Known::of(op, width, &knowns) } else { Known::any(width) };
        let mut class = Class { known, column: None, operators: op.bit(), lanes, literal: None };
        if !is_wide {
            let columns: SmallVec<[_; 4]> =
                args.map(|arg| (arg.known.width, arg.samples())).collect();
            class.column = Some(Box::new(value_column(op, width, &columns)));
        } else if !op.sees_wave() && args.clone().all(Class::is_constant) {
            let args = args.filter_map(|arg| Some((arg.known.width, arg.literals()?)));
            let lanes = Numbers::fold(op, node.size, &args.collect::<Vec<_>>());
            match lanes.iter().all_equal_value() {
                Ok(&Literal::Number(value)) => class.known = Known::exactly(width, value),
                _ => class.literal = Some(lanes),
            }
        }
        class
    }

    /// Only a new constant is passed up. Ranges could creep around a cycle for very long.
    fn merge(&mut self, kept: &mut Class, other: Class) -> DidMerge {
        let before = [kept.is_constant(), other.is_constant()];
        kept.known = kept.known.meet(other.known);
        kept.operators |= other.operators;
        kept.literal = kept.literal.take().or(other.literal);
        let [first, second] = before.map(|was_constant| !was_constant && kept.is_constant());
        DidMerge(first, second)
    }

    fn modify(egraph: &mut Egraph, id: Id) {
        let class = &egraph[id].data;
        let size = Size { width: class.known.width, lanes: class.lanes };
        let node = match (class.known.constant(), class.literal.clone()) {
            (Some(value), _) => Node::new(Head::Const(value), size, &[]),
            (_, Some(lanes)) if lanes.iter().all_equal() => Node::new(lanes[0].into(), size, &[]),
            (_, Some(lanes)) => {
                let lane = |&it: &Literal| {
                    egraph.add_uncanonical(Node::new(it.into(), Size::scalar(size.width), &[]))
                };
                Node::new(Head::plain(Op::Vector), size, &lanes.iter().map(lane).collect_vec())
            }
            _ => return,
        };
        let constant = egraph.add_uncanonical(node);
        unite(egraph, id, constant, KNOWN_VALUE);
    }
}

/// What a chain of rules calls a step that the analyses made.
const KNOWN_VALUE: &str = "known-bits-and-ranges";

/// A reason is interned for good, so it is given only where it will be read.
pub(super) fn unite(egraph: &mut Egraph, a: Id, b: Id, reason: &str) -> bool {
    if egraph.are_explanations_enabled() {
        egraph.union_trusted(a, b, reason)
    } else {
        egraph.union(a, b)
    }
}
