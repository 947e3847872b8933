//! The kinds of values in a fold: their widths, and what their constants are used as.

use bitflags::bitflags;

use crate::semantics::term::{Term, TermId, Terms};
use crate::semantics::{Op, Shape};

/// Values that have one width in the example, and are all floats or all not. It is that width,
/// plus `FLOAT` for floats.
pub(super) type Class = u32;

pub(super) const FLOAT: Class = 1 << 8;

pub(super) fn bits(class: Class) -> u32 {
    class % FLOAT
}

pub(super) fn is_float(class: Class) -> bool {
    class >= FLOAT
}

bitflags! {
    /// What a constant may be read as. Like units in physics, this rules out most expressions that
    /// fit an example by chance. One that has no role is never computed.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Role: u8 {
        const VALUE = 1;
        /// A count of bits.
        const AMOUNT = 2;
    }
}

/// The role of each term.
pub(super) fn roles(terms: &Terms) -> Vec<Role> {
    let amount_of = |term: &Term| {
        let op = term.op()?;
        (op.shifts() || matches!(op, Op::FShl | Op::FShr)).then(|| term.args[op.arity() - 1])
    };
    let mut roles = vec![Role::VALUE; terms.len()];
    let mut counts: Vec<TermId> = terms.iter().filter_map(|it| amount_of(it.1)).collect();
    counts.iter().for_each(|id| roles[id.index()] = Role::AMOUNT);
    let counts_bits = |term: &Term| matches!(term.op(), Some(Op::Ctlz | Op::Cttz | Op::CtPop));
    counts.extend(terms.iter().filter(|it| counts_bits(it.1)).map(|it| it.0));
    while let Some(count) = counts.pop() {
        let groups =
            terms.iter().map(|(id, term)| alike(id, term)).filter(|it| it.contains(&count));
        for id in groups.flatten() {
            if !roles[id.index()].contains(Role::AMOUNT) {
                roles[id.index()] |= Role::AMOUNT;
                counts.push(id);
            }
        }
    }
    for (_, term) in terms.iter().filter(|it| it.1.op() == Some(Op::IsFPClass)) {
        roles[term.args[1].index()] = Role::empty();
    }
    roles
}

/// Those of `id` and its operands that count the same thing.
fn alike(id: TermId, term: &Term) -> Vec<TermId> {
    match term.op() {
        None | Some(Op::Ctlz | Op::Cttz | Op::CtPop | Op::FShl | Op::FShr) => Vec::new(),
        Some(Op::Select) => vec![id, term.args[1], term.args[2]],
        Some(op) if op.shifts() => Vec::new(),
        Some(op) if op.shape() == Shape::Test => term.args.to_vec(),
        Some(_) => [&[id], &term.args[..]].concat(),
    }
}
