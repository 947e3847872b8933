//! The rows of operations on floats and on vectors, which are measured whole and have no tiles.
//!
//! Invariant: calibration and pricing both name these rows through this module alone.

use smallvec::SmallVec;

use super::dag::{Dag, Node};
use super::pattern::{Pattern, Word, pattern};
use crate::semantics::{Flags, Form, Op, Shape};

/// One way to price a node.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub(super) row: Pattern,
    /// The row also pays for the compare that a `select` reads.
    pub(super) covers_condition: bool,
}

/// The rows that could price `node` in each of `lanes` lanes, the most particular first.
pub(super) fn offers(dag: &Dag, op: Op, node: &Node, lanes: u32) -> SmallVec<[Offer; 8]> {
    let mut offers = SmallVec::new();
    // Logic on conditions is logic on masks, which here are taken to fill 128 bits.
    let is_logic = node.width == 1 && matches!(op, Op::And | Op::Or | Op::Xor);
    let ty = |it: &Node| Word::ty(it.is_float, if is_logic { 128 / lanes } else { it.width });
    let Some(lanes) = (if lanes == 1 { Some(None) } else { Word::lanes(lanes).map(Some) }) else {
        return offers;
    };
    let first = dag.node(node.args[0]);
    let from = if op == Op::Select { node } else { first };
    let base = pattern![op, ty(from), op.is_cast().then(|| ty(node)), lanes];
    let mut offer = |row: Pattern, promises: Flags, covers_condition: bool| {
        let [nnan, nsz] = [Flags::NNAN, Flags::NSZ].map(|flag| promises.contains(flag));
        let rows = [
            (nnan && nsz).then(|| pattern![row, Word::NoNan, Word::NoSignedZero]),
            nnan.then(|| pattern![row, Word::NoNan]),
            Some(row),
        ];
        offers.extend(rows.into_iter().flatten().map(|row| Offer { row, covers_condition }));
    };
    let test = first.op.filter(|it| op == Op::Select && it.form() == Form::FloatPredicate);
    if let Some(test) = test.filter(|_| node.is_float) {
        let (row, arms) = (pattern![base, Word::X, test], &node.args[1..]);
        let orders = [
            (arms.iter().eq(&first.args), Word::Same),
            (arms.iter().rev().eq(&first.args), Word::Reverse),
        ];
        if let Some((_, order)) = orders.into_iter().find(|it| it.0) {
            let constant = first.args.iter().position(|&arg| dag.node(arg).constant.is_some());
            offer(
                pattern![row, order, constant.map(|at| [Word::XConst, Word::YConst][at])],
                node.flags,
                true,
            );
        }
        offer(row, Flags::empty(), true);
    }
    let last = dag.node(node.args[node.args.len() - 1]).constant;
    if let Some(value) = last.filter(|_| op.shape() != Shape::Select) {
        let is_power = (op == Op::Mul || op.divides()) && value.is_power_of_two();
        offer(base.then(if is_power { Word::Power } else { Word::Const }), node.flags, false);
    }
    offer(base, node.flags, false);
    offers
}
