//! The instructions around a root that has to do with several lanes, scalar ones included.
//!
//! Invariant: every instruction of a window is executed before the root on every path to it, and
//! one is marked as dying only if all its users die. Operands come before their users.

use smallvec::SmallVec;

use crate::ir::{Cross, Dialect, InstId, Type, Value};
use crate::semantics::{Flags, Op, Range, can_vary};

pub(super) type NodeId = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum What {
    /// A value of which nothing is known but its attributes.
    Leaf(InstId),
    /// For each lane a number, poison or undef.
    Constant(Vec<Value>),
    /// On a scalar or on each lane.
    Op(Op, Flags),
    Cross(Cross),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub(super) what: What,
    pub(super) ty: Type,
    pub(super) args: SmallVec<[NodeId; 3]>,
}

#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Note {
    /// `None` for a constant.
    pub(super) inst: Option<InstId>,
    pub(super) dies: bool,
    pub(super) noundef: bool,
    pub(super) ranges: Vec<Vec<Range>>,
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Window {
    pub(super) nodes: Vec<Node>,
    /// One for each node.
    pub(super) notes: Vec<Note>,
    pub(super) root: NodeId,
    /// It has other users, and is priced as if it died.
    pub(super) doomed: Option<NodeId>,
    pub(super) is_inside: bool,
    /// Elsewhere a `bitcast` is a leaf.
    pub(super) is_little_endian: bool,
    pub(super) dialect: Dialect,
}

impl Node {
    pub(super) fn lanes(&self) -> usize {
        self.ty.lanes().unwrap_or(1) as usize
    }

    pub(super) fn width(&self) -> u32 {
        self.ty.lane_width().expect("a window holds numbers")
    }

    /// For float arithmetic, the flags that let later passes change its result.
    pub(super) fn licence(&self) -> Option<Flags> {
        let (What::Op(op, flags) | What::Cross(Cross::Reduce(op, flags))) = self.what else {
            return None;
        };
        op.is_float_math().then_some(flags & Flags::REWRITE)
    }

    pub(super) fn can_vary(&self) -> bool {
        matches!(self.what, What::Op(op, flags) | What::Cross(Cross::Reduce(op, flags)) if can_vary(op, flags))
    }
}

impl Window {
    /// The instructions that are seen as operations, and whether each dies.
    pub(crate) fn instructions(&self) -> impl Iterator<Item = (InstId, bool)> {
        let opened = self.nodes.iter().zip(&self.notes).filter(|it| !it.0.args.is_empty());
        opened.filter_map(|(_, note)| Some((note.inst?, note.dies)))
    }

    /// Whether some lane is divided by a constant that is zero, poison or undef.
    pub(super) fn is_undefined(&self) -> bool {
        let by_nothing =
            |node: &Node| match (&node.what, node.args.last().map(|&it| &self.nodes[it].what)) {
                (What::Op(op, _), Some(What::Constant(lanes))) => {
                    op.divides() && lanes.iter().any(|lane| !matches!(lane, Value::Int(1..)))
                }
                _ => false,
            };
        self.nodes[..=self.root].iter().any(by_nothing)
    }

    /// Before LLVM 17, a lane that a mask leaves open is undef and not poison.
    pub(super) fn masks_give_undef(&self) -> bool {
        self.dialect.version < 17
    }
}
