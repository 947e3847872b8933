//! Lists the patterns that occur in a program. Its price is the sum of their rows.
//!
//! Each shape is listed several times, from the general to the particular, so that a table can
//! state a rule once and then its exceptions.
//!
//! Invariant: calibration and pricing both see programs through this module alone.

mod sharing;
mod view;

use smallvec::SmallVec;

use self::view::View;
use super::Use;
use super::constant::{Traits, amount_traits, traits};
use super::dag::{Dag, Node, NodeId};
use super::pattern::{Pattern, Word, pattern};
use crate::semantics::{Flags, Op, Shape, mask, sign_bit};

const SLOTS: [Word; 3] = [Word::X, Word::Y, Word::Z];

/// The row that is measured for `node` alone: its operator and types.
pub(super) fn operator_row(dag: &Dag, op: Op, node: &Node) -> Pattern {
    let result = op.is_cast().then(|| Word::width(node.width));
    pattern![op, Word::width(dag.working_width(node)), result]
}

/// The row for the cycles of `node`, where a constant operand changes the instructions used.
pub(super) fn timing_row(dag: &Dag, op: Op, node: &Node) -> Pattern {
    let row = operator_row(dag, op, node);
    match node.args.get(1).and_then(|&arg| dag.node(arg).constant) {
        Some(by) if op == Op::Mul || op.divides() => {
            let size = by.min(by.wrapping_neg() & mask(node.width));
            let is_signed = !matches!(op, Op::UDiv | Op::URem);
            row.then(if (if is_signed { size } else { by }).is_power_of_two() {
                Word::Power
            } else {
                Word::Const
            })
        }
        _ => row,
    }
}

/// Calls `found` with each pattern in `dag` other than the operators' own rows.
pub(super) fn each_tile(dag: &Dag, found: impl FnMut(Pattern)) {
    let views = dag.nodes.iter().map(|node| View::of(dag, node)).collect();
    let mut lister = Lister { dag, views, found };
    for (id, node) in (0..).zip(&dag.nodes) {
        if node.is_float || node.works_on_floats() {
            continue;
        }
        if let Some(op) = node.op {
            lister.operation(id, op);
        }
        if node.frozen {
            let view = lister.view(id);
            lister.list(Op::Freeze.into(), view.width, pattern![Word::X, view.form]);
        }
    }
    for &(id, usage) in dag.outputs.iter().filter(|it| !dag.node(it.0).is_float) {
        lister.output(id, usage);
    }
}

/// Calls `found` with the patterns that the last node of `dag` has whatever surrounds it.
pub(super) fn each_own_tile(dag: &Dag, found: impl FnMut(Pattern)) {
    let views = dag.nodes.iter().map(|node| View::of(dag, node)).collect();
    let id = dag.nodes.len() as NodeId - 1;
    if let Some(op) = dag.node(id).op.filter(|op| !op.is_float()) {
        Lister { dag, views, found }.own(id, op);
    }
}

struct Lister<'a, F> {
    dag: &'a Dag,
    views: SmallVec<[View; 16]>,
    found: F,
}

impl<F: FnMut(Pattern)> Lister<'_, F> {
    /// Lists `head tail` for every width, for the group of `width`, and for its class if that is
    /// not the usual one of the group.
    fn list(&mut self, head: Pattern, width: u32, tail: Pattern) {
        self.list_in(head, Word::group(width), tail);
        let class = Word::width(width);
        if matches!(class, Word::I16 | Word::I33To63 | Word::I65To127)
            && head.words() + tail.words() < Pattern::MAX_WORDS
        {
            (self.found)(pattern![class, head, tail]);
        }
    }

    fn list_in(&mut self, head: Pattern, group: Word, tail: Pattern) {
        if head.words() + tail.words() < Pattern::MAX_WORDS {
            (self.found)(pattern![head, tail]);
            (self.found)(pattern![group, head, tail]);
        }
    }

    fn view(&self, id: NodeId) -> View {
        self.views[id as usize]
    }

    fn operation(&mut self, id: NodeId, op: Op) {
        let (node, view) = (self.dag.node(id), self.view(id));
        self.own(id, op);
        for word in part(node.demanded, node.width).filter(|_| node.demanded != 0) {
            self.list(view.form, node.width, pattern![Word::Read, word]);
        }
        for (at, &arg) in node.args.iter().enumerate() {
            let slot = if op.commutes() { Word::X } else { SLOTS[at] };
            if self.dag.node(arg).constant.is_some() {
                self.shared_constant(id, arg);
                continue;
            }
            self.upper_bits(id, op, slot, arg);
            let operand = self.dag.node(arg);
            for word in part(operand.possible, operand.width) {
                self.list(view.form, operand.width, pattern![slot, Word::Only, word]);
            }
            self.edge(view, slot, arg);
            self.constants_across(id, op, slot, arg);
            self.common_operands(id, slot, arg);
        }
        if let [.., left, right] = node.args[..] {
            let mut sides = [self.view(left), self.view(right)];
            if op.commutes() {
                sides.sort_by_key(|side| side.form);
            }
            if left == right {
                self.list(view.name, view.width, Word::Twice.into());
            } else if [left, right].iter().all(|&side| self.dag.node(side).op.is_some()) {
                self.list(view.name, view.width, Word::Both.into());
                self.list(
                    view.name,
                    view.width,
                    pattern![Word::Both, sides[0].name, sides[1].name],
                );
                self.list(
                    view.name,
                    view.width,
                    pattern![Word::Both, sides[0].form, sides[1].form],
                );
            }
        }
        if !self.dag.spans_blocks {
            self.siblings(id, op);
        }
    }

    /// The operator with its constants.
    fn own(&mut self, id: NodeId, op: Op) {
        let (node, view) = (self.dag.node(id), self.view(id));
        let exact = Word::width(self.dag.working_width(node));
        let result = op.is_cast().then(|| Word::group(node.width));
        let is_partial = node.flags.contains(Flags::POISON) && op != Op::Abs;
        let form = pattern![view.form, result, is_partial.then_some(Word::Poison)];
        (self.found)(pattern![form, Word::Any]);
        (self.found)(pattern![view.group, form]);
        (self.found)(pattern![exact, form]);
        for (at, slot) in SLOTS.into_iter().enumerate().take(node.args.len()) {
            for word in self.operand_traits(node, op, at) {
                self.list_in(view.name, view.group, pattern![slot, word]);
                (self.found)(pattern![exact, view.name, slot, word]);
                if !is_amount(op, at) {
                    self.list(Word::Const.into(), view.width, word.into());
                }
            }
        }
    }

    fn operand_traits(&self, node: &Node, op: Op, at: usize) -> Traits {
        let operand = self.dag.node(node.args[at]);
        let of = if is_amount(op, at) { amount_traits } else { traits };
        operand.constant.map(|value| of(operand.width, value)).unwrap_or_default()
    }

    /// A reader with its operand, and with the operand's operands.
    fn edge(&mut self, reader: View, slot: Word, id: NodeId) {
        let (node, view) = (self.dag.node(id), self.view(id));
        let width = reader.width;
        if view.shared.is_some() {
            self.list(reader.form, width, pattern![slot, Word::Shared]);
        }
        let Some(op) = node.op else { return };
        self.list(reader.name, width, pattern![slot, view.shared, view.name]);
        self.list(reader.form, width, pattern![slot, view.shared, view.form, Word::Any]);
        if node.frozen {
            self.list(reader.name, width, pattern![slot, Op::Freeze, view.name]);
        }
        if view.group != reader.group {
            self.list(reader.name, width, pattern![slot, view.shared, view.group, view.name]);
            self.list(
                reader.form,
                width,
                pattern![slot, view.shared, view.group, view.form, Word::Any],
            );
        }
        for (at, &arg) in node.args.iter().enumerate() {
            let inner = self.view(arg);
            if self.dag.node(arg).op.is_some() && view.shared.and(inner.shared).is_none() {
                let inner_slot = if op.commutes() { Word::X } else { SLOTS[at] };
                self.list(
                    reader.form,
                    inner.width,
                    pattern![slot, view.shared, view.form, inner_slot, inner.shared, inner.form],
                );
            }
        }
    }

    /// A tile that depends on the constant of the reader or of its operand.
    fn constants_across(&mut self, id: NodeId, op: Op, slot: Word, arg: NodeId) {
        let (node, operand) = (self.dag.node(id), self.dag.node(arg));
        let (view, inner) = (self.view(id), self.view(arg));
        let Some(inner_op) = operand.op.filter(|_| inner.shared.is_none()) else { return };
        for (at, own_slot) in SLOTS.into_iter().enumerate().take(node.args.len()) {
            for word in self.operand_traits(node, op, at).into_iter().filter(is_shape) {
                self.list(view.name, view.width, pattern![own_slot, word, slot, inner.form]);
            }
        }
        self.inner_constants(view, slot, arg, inner_op);
    }

    fn inner_constants(&mut self, reader: View, slot: Word, id: NodeId, op: Op) {
        let (node, view) = (self.dag.node(id), self.view(id));
        for (at, inner_slot) in SLOTS.into_iter().enumerate().take(node.args.len()) {
            for word in self.operand_traits(node, op, at).into_iter().filter(is_shape) {
                self.list(reader.form, view.width, pattern![slot, view.name, inner_slot, word]);
            }
        }
    }

    /// What the reader outside the program pays or absorbs.
    fn output(&mut self, id: NodeId, usage: Use) {
        let (node, view) = (self.dag.node(id), self.view(id));
        let word = match usage {
            Use::Operand if node.width == 1 => Word::Condition,
            Use::Value | Use::Operand | Use::Result => Word::Value,
            Use::Condition => Word::Condition,
            Use::Index => Word::Index,
        };
        let name = Pattern::from(word);
        let (width, group) = (node.width, Word::group(node.width));
        let reader = View { name, form: name, width, group, shared: None };
        if node.constant.is_none() {
            self.list(name, reader.width, Pattern::default());
        }
        self.edge(reader, Word::X, id);
        match (node.op, node.constant) {
            (Some(op), _) if view.shared.is_none() => self.inner_constants(reader, Word::X, id, op),
            (_, Some(value)) if word == Word::Value => {
                self.list(name, reader.width, Word::Const.into());
                for word in traits(node.width, value) {
                    self.list(Word::Const.into(), reader.width, word.into());
                    self.list(name, reader.width, word.into());
                }
            }
            _ => {}
        }
    }
}

/// Where in a value of `width` bits the set bits of `bits` lie, if that is not all over.
fn part(bits: u128, width: u32) -> impl Iterator<Item = Word> {
    let half = width.next_power_of_two() / 2;
    let tests = [
        (bits == 1, Word::One),
        (bits == sign_bit(width), Word::Min),
        (bits >> half == 0, Word::HighZero),
        (bits & mask(half.max(1)) == 0, Word::LowZero),
        (bits & sign_bit(width) == 0, Word::Max),
    ];
    tests.into_iter().filter_map(move |(holds, word)| (holds && width > 1).then_some(word))
}

fn is_amount(op: Op, at: usize) -> bool {
    (op.shifts() && at == 1) || (op.shape() == Shape::Ternary && at == 2)
}

/// Whether a trait can decide a tile, and not only the cost of building the constant.
fn is_shape(word: &Word) -> bool {
    use Word::{Byte, Bytes, From32, Half, HighMask, Last, LowMask, Max, Min, Negative};
    use Word::{OverS12, Power, Run, Scale, UpTo3};
    matches!(word, Min | Max | Negative | Power | LowMask | HighMask | Run | Byte | Half | Scale)
        || matches!(word, OverS12 | Last | UpTo3 | Bytes | From32)
}
