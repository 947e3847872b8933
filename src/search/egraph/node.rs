//! The e-graph's language, and what is known about each class.
//!
//! Invariant: nodes have no flags, and the nodes of a class have one column of sample values.

use std::fmt;

use egg::{Analysis, DidMerge, EGraph, Id, Language};
use smallvec::SmallVec;

use super::known::Known;
use crate::ir::spell_constant;
use crate::semantics::term::Head;
use crate::semantics::{Column, Flags, LANES, Op, value_column};

pub(super) type Egraph = EGraph<Node, Inputs>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Node {
    pub(super) head: Head,
    pub(super) width: u32,
    args: [Id; 3],
}

impl Node {
    /// Drops flags, and orders the operands of a commutative operator.
    pub(super) fn new(head: Head, width: u32, operands: &[Id]) -> Node {
        let mut node = Node { head, width, args: Default::default() };
        node.args[..operands.len()].copy_from_slice(operands);
        if let Head::Op(op, _) = head {
            node.head = Head::Op(op, Flags::empty());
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
        (self.head, self.width) == (other.head, other.width)
    }

    fn children(&self) -> &[Id] {
        &self.args[..self.op().map_or(0, Op::arity)]
    }

    fn children_mut(&mut self) -> &mut [Id] {
        let arity = self.op().map_or(0, Op::arity);
        &mut self.args[..arity]
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.head {
            Head::Input(index) => write!(f, "i{} input {index}", self.width),
            Head::Const(value) => {
                write!(f, "i{} {}", self.width, spell_constant(self.width, value))
            }
            Head::Op(op, _) => write!(f, "{} i{}", op.name(), self.width),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Class {
    pub(super) known: Known,
    pub(super) column: Box<Column>,
    /// The operators of its nodes, as `Op::bit`s.
    pub(super) operators: u128,
}

/// The class of each input, by its number.
pub(super) struct Inputs(pub(super) Vec<Option<Class>>);

impl Analysis<Node> for Inputs {
    type Data = Class;

    fn make(egraph: &mut Egraph, node: &Node, _: Id) -> Class {
        match node.head {
            Head::Input(index) => {
                egraph.analysis.0[index as usize].clone().expect("every input has samples")
            }
            Head::Const(value) => Class {
                known: Known::exactly(node.width, value),
                column: Box::new([value; LANES]),
                operators: 0,
            },
            Head::Op(op, _) => {
                let args = node.children().iter().map(|&arg| &egraph[arg].data);
                let knowns: SmallVec<[Known; 3]> = args.clone().map(|arg| arg.known).collect();
                let columns: SmallVec<[(u32, &Column); 3]> =
                    args.map(|arg| (arg.known.width, &*arg.column)).collect();
                let column = Box::new(value_column(op, node.width, &columns));
                Class { known: Known::of(op, node.width, &knowns), column, operators: op.bit() }
            }
        }
    }

    /// Only a new constant is passed up. Ranges could creep around a cycle for very long.
    fn merge(&mut self, kept: &mut Class, other: Class) -> DidMerge {
        let before = [kept.known.constant(), other.known.constant()];
        kept.known = kept.known.meet(other.known);
        kept.operators |= other.operators;
        let [first, second] =
            before.map(|constant| constant.is_none() && kept.known.constant().is_some());
        DidMerge(first, second)
    }

    fn modify(egraph: &mut Egraph, id: Id) {
        let known = egraph[id].data.known;
        if let Some(value) = known.constant() {
            let constant = egraph.add_uncanonical(Node::new(Head::Const(value), known.width, &[]));
            unite(egraph, id, constant, KNOWN_VALUE);
        }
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
