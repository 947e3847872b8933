//! A rule as trees, for those who write it in another language.

use super::rule::{Class, NodeId, NodeKind, Rule};
use super::sorts::sorts;
use crate::semantics::{Op, Sort};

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

    /// All its parts, each before its operands and as often as it is written.
    pub(crate) fn parts(&self) -> Vec<&Tree> {
        [self].into_iter().chain(self.args.iter().flat_map(Tree::parts)).collect()
    }
}
