//! Covers whose last instruction is one operator on all lanes.

use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use super::Coverer;
use crate::ir::Type;
use crate::search::lanes::algebra::Lane;
use crate::semantics::term::{Head, TermId};
use crate::semantics::{Flags, Form, Literal, Op, Sort, mask, sign_bit};

/// Lanes with more different operators than this are not brought under one.
const MAX_OPERATORS: usize = 3;

type Operands = SmallVec<[TermId; 4]>;

impl Coverer<'_, '_> {
    pub(super) fn by_operators(&mut self, want: &[Lane], ty: &Type, depth: u32) -> Vec<TermId> {
        let (terms, dialect) = (&self.sketch.algebra.terms, self.sketch.draft.dialect);
        let mut ops = want.iter().flatten().filter_map(|&it| terms[it].op()).unique().collect_vec();
        let pieces = &self.sketch.algebra.term_to_pieces;
        if ops.len() > MAX_OPERATORS || want.iter().flatten().any(|it| pieces.contains_key(it)) {
            return Vec::new();
        }
        ops.retain(|&op| op != Op::Freeze && op.form() != Form::Overflow && dialect.has(op));
        ops.into_iter().filter_map(|op| self.by_operator(op, want, ty, depth)).collect()
    }

    fn by_operator(&mut self, op: Op, want: &[Lane], ty: &Type, depth: u32) -> Option<TermId> {
        let (sort, _) = ty.element().scalar()?;
        let is_float_select = op == Op::Select && sort == Sort::Float;
        let mut flags = if is_float_select { Flags::MATH } else { op.allowed_flags() };
        let mut rows: Vec<Option<Operands>> = Vec::new();
        for &lane in want {
            let row = match lane {
                Some(term) => Some(self.as_operation(term, op, &mut flags)?),
                None => None,
            };
            rows.push(row);
        }
        if op.commutes() {
            self.align(&mut rows);
        }
        let mut args = Vec::new();
        for at in 0..op.arity() {
            let column = rows.iter().map(|row| row.as_ref().map(|it| it[at])).collect_vec();
            let widths = column.iter().flatten().map(|&it| self.sketch.algebra.terms[it].width);
            let element = Type::of(op.operand_sort(at, sort), { widths }.all_equal_value().ok()?);
            let (vector, only) =
                (element.with_lanes(ty.lanes()), column.iter().flatten().all_equal_value().ok());
            args.push(match (op, at, only) {
                (Op::IsFPClass, 1, _) => self
                    .constant(&[only.copied()], &element, Literal::Poison)
                    .filter(|_| only.is_some())?,
                (Op::Select, 0, Some(&only)) => {
                    let both = [
                        self.cover(&[Some(only)], &element, depth),
                        self.cover(&column, &vector, depth),
                    ];
                    both.into_iter().flatten().min_by_key(|&it| self.sketch.cost(it))?
                }
                // A lane that nobody reads must still not divide by poison.
                (_, 1, _) if op.divides() => self
                    .constant(&column, &vector, Literal::Number(1))
                    .or_else(|| self.cover(&column, &vector, depth))?,
                // A splat is what machines and later passes know best.
                (_, _, Some(&only)) if let Some(number) = self.number(only) => {
                    self.constant(&column, &vector, Literal::Number(number))?
                }
                _ => self.cover(&column, &vector, depth)?,
            });
        }
        Some(self.sketch.add(op, flags, ty, &args))
    }

    /// Operands on which `op` gives `id`. `flags` loses those that would not hold of them.
    fn as_operation(&mut self, id: TermId, op: Op, flags: &mut Flags) -> Option<Operands> {
        let algebra = &mut self.sketch.algebra;
        let (term, own) = (algebra.terms[id].clone(), algebra.flags(id));
        if term.op() == Some(op) {
            *flags &= own;
            return Some(term.args);
        }
        let number = |at: usize| term.args.get(at).and_then(|&it| algebra.terms[it].constant());
        let (width, ones) = (term.width, mask(term.width));
        let (operand, constant, kept) = match (op, term.op(), number(0), number(1)) {
            (Op::Mul, Some(Op::Shl), _, Some(amount)) if amount < width.into() => {
                (term.args[0], 1 << amount, own & Flags::NUW)
            }
            (Op::Mul, Some(Op::Sub), Some(0), _) => (term.args[1], ones, own & Flags::NSW),
            (Op::Add, Some(Op::Sub), _, Some(it)) => {
                (term.args[0], it.wrapping_neg(), Flags::empty())
            }
            (Op::Add, Some(Op::Xor), _, Some(it)) if it == sign_bit(width) => {
                (term.args[0], it, Flags::empty())
            }
            // The bits are mostly disjoint, and the proof will tell.
            (Op::Add, Some(Op::Or), _, Some(it)) => (term.args[0], it, Flags::empty()),
            _ => (id, identity(op, width)?, Flags::all()),
        };
        *flags &= kept;
        Some(smallvec![operand, algebra.constant(width, constant)])
    }

    /// Puts in each column operands that are like those of the first lane.
    fn align(&self, rows: &mut [Option<Operands>]) {
        let algebra = &self.sketch.algebra;
        let kind = |id: TermId| match algebra.terms[id].head {
            Head::Input(input) => Head::Input(algebra.input_to_leaf[input as usize].0),
            Head::Const(_) => Head::Const(0),
            op => op,
        };
        let together = |a: TermId, b: TermId| {
            self.holders(a).iter().any(|a| self.holders(b).iter().any(|b| a.0 == b.0))
        };
        let mut rows = rows.iter_mut().flatten();
        let Some(first) = rows.next() else { return };
        for row in rows {
            let likeness = |a: usize, b: usize| {
                2 * u32::from(together(first[a], row[b]))
                    + u32::from(kind(first[a]) == kind(row[b]))
            };
            if likeness(0, 1) + likeness(1, 0) > likeness(0, 0) + likeness(1, 1) {
                row.swap(0, 1);
            }
        }
    }
}

/// The right operand with which `op` gives its left one.
fn identity(op: Op, width: u32) -> Option<u128> {
    Some(match op {
        Op::Add | Op::Sub | Op::Or | Op::Xor | Op::UMax => 0,
        Op::UAddSat | Op::SAddSat | Op::USubSat | Op::SSubSat => 0,
        _ if op.shifts() => 0,
        Op::Mul | Op::UDiv | Op::SDiv => 1,
        Op::And | Op::UMin => mask(width),
        Op::SMax => sign_bit(width),
        Op::SMin => sign_bit(width) - 1,
        _ => return None,
    })
}
