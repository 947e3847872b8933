//! A program as instruction selection receives it.
//!
//! Invariant: spellings that every back end treats alike are made one here, so that they cannot
//! differ in price.

mod bits;
mod detours;
mod respell;

use smallvec::SmallVec;

use super::{Arg, Use};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Flags, Op, Shape, Sort, mask};

/// A position in `Dag::nodes`.
pub(super) type NodeId = u32;

#[derive(Clone, Debug, Default)]
pub(super) struct Node {
    /// Absent for inputs and constants.
    pub(super) op: Option<Op>,
    pub(super) constant: Option<u128>,
    pub(super) width: u32,
    pub(super) args: SmallVec<[NodeId; 4]>,
    pub(super) uses: u32,
    pub(super) flags: Flags,
    /// As far as its operator and its users show.
    pub(super) is_float: bool,
    /// In a wider register, the bits above the value are already zeros.
    pub(super) zeros: bool,
    /// In a wider register, the bits above the value are already copies of its sign.
    pub(super) signs: bool,
    /// Some user reads it through a `freeze`, which is no instruction but can hide an idiom.
    pub(super) frozen: bool,
    /// The bits that may be set.
    pub(super) possible: u128,
    /// The bits that some user reads. None are marked in a `Dag::single`.
    pub(super) demanded: u128,
}

impl Node {
    /// Whether its row is one of those for floats.
    pub(super) fn works_on_floats(&self) -> bool {
        self.op.is_some_and(|op| op.is_float() || self.is_float)
    }
}

/// Operands come before their users.
#[derive(Default)]
pub(super) struct Dag {
    pub(super) nodes: SmallVec<[Node; 16]>,
    pub(super) outputs: SmallVec<[(NodeId, Use); 4]>,
    /// The AMDGPU operators, with their operands. No tile reaches into one, so each is also a leaf.
    pub(super) intrinsics: Vec<(Op, SmallVec<[NodeId; 4]>)>,
    /// How far operations were written in a roundabout way.
    pub(super) oddities: u32,
    /// The outputs lie in several blocks, where no instruction does the work of two operations.
    pub(super) spans_blocks: bool,
}

impl Dag {
    /// The part of `terms` that `outputs` need. `cone` lists it, operands first.
    pub(super) fn of(
        terms: &Terms,
        cone: &[TermId],
        outputs: &[(TermId, Use)],
        spans_blocks: bool,
    ) -> Dag {
        let mut dag = Dag { spans_blocks, ..Dag::default() };
        let mut places: SmallVec<[NodeId; 16]> = SmallVec::new();
        let place = |id: TermId| cone.partition_point(|&other| other < id);
        for &id in cone {
            let term = &terms[id];
            let args = term.args.iter().map(|&arg| places[place(arg)]).collect();
            places.push(match term.head {
                Head::Input(_) | Head::Op(Op::Poison | Op::Undef, _) => dag.leaf(term.width, None),
                Head::Const(value) => dag.leaf(term.width, Some(value)),
                Head::Op(op, _) if !spans_blocks && is_paired(terms, cone, term) => {
                    dag.shared_division(op, term.width, args)
                }
                Head::Op(op, flags) => dag.operation(op, flags, term.width, args),
            });
        }
        for &(id, usage) in outputs {
            let output = (places[place(id)], usage);
            if !dag.outputs.contains(&output) {
                dag.nodes[output.0 as usize].uses += 1;
                dag.outputs.push(output);
            }
        }
        dag.mark_demanded();
        dag
    }

    /// One operation on inputs and constants.
    pub(super) fn single(op: Op, width: u32, args: &[Arg]) -> Dag {
        let mut dag = Dag::default();
        let args = args.iter().map(|arg| dag.leaf(arg.width, arg.constant)).collect();
        dag.operation(op, Flags::empty(), width, args);
        dag
    }

    pub(super) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub(super) fn operations(&self) -> impl Iterator<Item = (Op, &Node)> {
        self.nodes.iter().filter_map(|node| Some((node.op?, node)))
    }

    /// The width at which `node` works: for a compare, that of its operands.
    pub(super) fn working_width(&self, node: &Node) -> u32 {
        match node.op.map(Op::shape) {
            Some(Shape::Test | Shape::ThreeWay | Shape::Widen | Shape::Narrow) => {
                self.node(node.args[0]).width
            }
            _ => node.width,
        }
    }

    /// Whether an ordering compare reads a minimum or a maximum, directly or through extensions.
    pub(super) fn orders_an_extremum(&self, node: &Node) -> bool {
        let is_extremum = |&id: &NodeId| {
            let mut value = self.node(id);
            while matches!(value.op, Some(Op::ZExt | Op::SExt)) {
                value = self.node(value.args[0]);
            }
            match value.op {
                Some(Op::SMin | Op::SMax | Op::UMin | Op::UMax) => true,
                Some(Op::Select) => {
                    let test = self.node(value.args[0]);
                    orders(test) && test.args.iter().any(|arg| value.args[1..].contains(arg))
                }
                _ => false,
            }
        };
        orders(node) && node.args.iter().any(is_extremum)
    }

    fn leaf(&mut self, width: u32, constant: Option<u128>) -> NodeId {
        let known = constant.is_some();
        let same = |node: &Node| known && node.constant == constant && node.width == width;
        let place = self.nodes.iter().position(same).unwrap_or_else(|| {
            self.nodes.push(Node {
                constant,
                width,
                zeros: known,
                signs: known,
                possible: constant.unwrap_or(mask(width)),
                ..Node::default()
            });
            self.nodes.len() - 1
        });
        place as NodeId
    }

    fn operation(&mut self, op: Op, flags: Flags, width: u32, mut args: Operands) -> NodeId {
        if op.is_amdgpu() {
            for &arg in args.iter().filter(|&&arg| self.node(arg).op.is_some()).collect::<Vec<_>>()
            {
                self.nodes[arg as usize].uses += 1;
                self.outputs.push((arg, Use::Value));
            }
            self.intrinsics.push((op, args));
            return self.leaf(width, None);
        } else if let Some(quotient) = self.exact_quotient(op, flags, width, &args) {
            return quotient;
        }
        let (written, on_bools) = (op, self.node(args[0]).width == 1);
        let op = self.respell(op, width, &mut args);
        let is_logic = matches!(op, Op::And | Op::Or);
        self.oddities +=
            u32::from((op != written && !is_logic) || (on_bools && op.shape() == Shape::Test));
        if op.commutes() && self.node(args[0]).constant.is_some() {
            args.swap(0, 1);
        }
        let last = self.node(args[args.len() - 1]).constant;
        let is_idle = match op {
            Op::Freeze => true,
            Op::Add | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr => last == Some(0),
            Op::Ne => on_bools && last == Some(0),
            Op::And => last == Some(mask(width)),
            Op::Mul | Op::UDiv | Op::SDiv => last == Some(1),
            _ => false,
        };
        if is_idle {
            self.nodes[args[0] as usize].frozen |= op == Op::Freeze;
            self.oddities += u32::from(op != Op::Freeze);
            return args[0];
        }
        for &arg in &args {
            self.nodes[arg as usize].uses += 1;
        }
        let (zeros, signs) = self.upper_bits(op, &args);
        for (at, &arg) in args.iter().enumerate() {
            self.nodes[arg as usize].is_float |= op.operand_sort(at, Sort::Integer) == Sort::Float;
        }
        let has_float_arm = || args[1..].iter().any(|&arg| self.node(arg).is_float);
        let is_float = op.result_sort().map_or_else(has_float_arm, |sort| sort == Sort::Float);
        let node =
            Node { op: Some(op), width, args, flags, is_float, zeros, signs, ..Node::default() };
        self.nodes.push(Node { possible: self.possible_bits(&node), ..node });
        self.nodes.len() as NodeId - 1
    }

    /// `Node::zeros` and `Node::signs` of a result.
    fn upper_bits(&self, op: Op, args: &[NodeId]) -> (bool, bool) {
        let values = || args[usize::from(op == Op::Select)..].iter().map(|&arg| self.node(arg));
        match op {
            Op::And => (values().any(|it| it.zeros), values().all(|it| it.signs)),
            Op::Or | Op::Xor | Op::Select => {
                (values().all(|it| it.zeros), values().all(|it| it.signs))
            }
            Op::ZExt | Op::CtPop | Op::Ctlz | Op::Cttz => (true, true),
            Op::LShr => (true, self.node(args[1]).constant.is_some()),
            Op::UDiv | Op::URem | Op::UMin | Op::UMax | Op::USubSat | Op::UAddSat => (true, false),
            Op::SExt | Op::AShr | Op::SDiv | Op::SRem | Op::SMin | Op::SMax => (false, true),
            Op::SAddSat | Op::SSubSat | Op::SCmp | Op::UCmp => (false, true),
            _ => (op.shape() == Shape::Test, false),
        }
    }
}

/// Whether `term` is a quotient or a remainder, and `cone` has the other of the two.
fn is_paired(terms: &Terms, cone: &[TermId], term: &Term) -> bool {
    let other = match term.op() {
        Some(Op::UDiv) => Op::URem,
        Some(Op::URem) => Op::UDiv,
        Some(Op::SDiv) => Op::SRem,
        Some(Op::SRem) => Op::SDiv,
        _ => return false,
    };
    cone.iter().any(|&id| terms[id].op() == Some(other) && terms[id].args == term.args)
}

type Operands = SmallVec<[NodeId; 4]>;

fn orders(node: &Node) -> bool {
    matches!(node.op, Some(Op::Ult | Op::Ule | Op::Slt | Op::Sle))
}
