//! A rule as trees, for those who write it in another language.

use itertools::Itertools;

use super::rule::{Class, NodeId, NodeKind, Rule};
use super::sorts::sorts;
use crate::semantics::{Op, Sort};

const MAX_COMMUTATIONS: usize = 64;

/// A part of a rule, with its definitions filled in. Equal parts are equal trees.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tree {
    pub(crate) kind: NodeKind,
    pub(crate) class: Class,
    pub(crate) lanes: Option<Class>,
    pub(crate) sort: Sort,
    /// Whether it reads a `?` value.
    pub(crate) varies: bool,
    pub(crate) args: Vec<Tree>,
}

pub(crate) struct Trees {
    pub(crate) left: Tree,
    pub(crate) right: Tree,
    /// One for each of `Rule::guards`.
    pub(crate) guards: Vec<Tree>,
}

impl Rule {
    /// `None` if it reads a float as an integer, or the other way round.
    pub(crate) fn trees(&self) -> Option<Trees> {
        let sorts = sorts(&self.nodes, self.variables.len(), [self.lhs, self.rhs]).ok()?;
        Some(Trees {
            left: self.tree(self.lhs, &sorts),
            right: self.tree(self.rhs, &sorts),
            guards: self.guards.iter().map(|guard| self.tree(guard.node, &sorts)).collect(),
        })
    }

    fn tree(&self, id: NodeId, sorts: &[Sort]) -> Tree {
        let node = &self.nodes[id];
        let args: Vec<Tree> = node.args.iter().map(|&arg| self.tree(arg.into(), sorts)).collect();
        let varies = match node.kind {
            NodeKind::Variable(index) => !self.variables[index].is_constant(),
            _ => args.iter().any(|arg| arg.varies),
        };
        let (kind, class, lanes) = (node.kind, node.class, node.lanes);
        Tree { kind, class, lanes, sort: sorts[id], varies, args }
    }
}

impl Tree {
    pub(crate) fn op(&self) -> Option<Op> {
        if let NodeKind::Op(op, _) = self.kind { Some(op) } else { None }
    }

    /// Whether it is an instruction, and no variable or constant.
    pub(crate) fn is_instruction(&self) -> bool {
        self.varies && !self.args.is_empty()
    }

    /// Itself, and some of the ways to write it with operands swapped that commute.
    pub(crate) fn commutations(&self) -> Vec<Tree> {
        if !self.is_instruction() {
            return vec![self.clone()];
        }
        let commutes = self.op().is_some_and(Op::commutes) && self.args.iter().all(|it| it.varies);
        let operands = self.args.iter().map(Tree::commutations).multi_cartesian_product();
        let orders = operands.flat_map(|args| {
            let swapped = commutes.then(|| args.iter().rev().cloned().collect());
            [args].into_iter().chain(swapped)
        });
        orders.map(|args| Tree { args, ..*self }).unique().take(MAX_COMMUTATIONS).collect()
    }

    /// With the operands of `part` swapped, wherever that stands.
    pub(crate) fn swapped(&self, part: &Tree) -> Tree {
        let mut args = self.args.iter().map(|it| it.swapped(part)).collect_vec();
        args.rotate_left(usize::from(self == part));
        Tree { args, ..*self }
    }

    /// Its parts, with the variables numbered as they come. Equal outlines match the same code.
    pub(crate) fn outline(&self) -> Vec<(NodeKind, bool)> {
        let parts = self.parts();
        let anonymous = |part: &&Tree| match part.kind {
            NodeKind::Variable(_) => {
                NodeKind::Variable(parts.iter().take_while(|it| it.kind != part.kind).count())
            }
            other => other,
        };
        parts.iter().map(|part| (anonymous(part), part.varies)).collect()
    }

    /// Those of its commutations.
    pub(crate) fn outlines(&self) -> impl Iterator<Item = Vec<(NodeKind, bool)>> {
        self.commutations().into_iter().map(|it| it.outline())
    }

    /// All its parts, each before its operands and as often as it is written.
    pub(crate) fn parts(&self) -> Vec<&Tree> {
        [self].into_iter().chain(self.args.iter().flat_map(Tree::parts)).collect()
    }
}
