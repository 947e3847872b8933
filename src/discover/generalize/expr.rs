//! Expressions over symbolic constants and widths, as the rule language has them.

use std::rc::Rc;

use itertools::Itertools;

use super::template::Template;
use super::world::World;
use crate::rules::Literal;
use crate::semantics::{Int, Op, Shape, evaluate, mask, sign_bit, to_signed};

/// The width in which guards compute on widths. No modelled example is likely to have it.
pub(super) const COUNT: u32 = 127;

pub(super) const BINARY: [Op; 16] = {
    use Op::{
        AShr, Add, And, LShr, Mul, Or, SDiv, SMax, SMin, Shl, Sub, UDiv, UMax, UMin, URem, Xor,
    };
    [Add, Sub, And, Or, Xor, Shl, LShr, Mul, UDiv, AShr, SDiv, URem, UMin, UMax, SMin, SMax]
};

/// A definition of the prelude that has one argument.
pub(super) struct Macro {
    pub(super) name: &'static str,
    pub(super) is_test: bool,
    apply: fn(u32, u128) -> u128,
}

const fn define(name: &'static str, is_test: bool, apply: fn(u32, u128) -> u128) -> Macro {
    Macro { name, is_test, apply }
}

pub(super) static MACROS: [Macro; 13] = [
    define("not", false, |_, x| !x),
    define("neg", false, |_, x| x.wrapping_neg()),
    define("inc", false, |_, x| x.wrapping_add(1)),
    define("dec", false, |_, x| x.wrapping_sub(1)),
    define("cttz", false, |width, x| x.trailing_zeros().min(width).into()),
    define("log2", false, |_, x| x.checked_ilog2().map_or(u128::MAX, u128::from)),
    define("mask", false, |width, x| if x < width.into() { (1 << x) - 1 } else { u128::MAX }),
    define("smear", false, |_, x| u128::MAX.checked_shr(x.leading_zeros()).unwrap_or(0)),
    define("ctpop", false, |_, x| x.count_ones().into()),
    define("pow2", true, |_, x| x.is_power_of_two().into()),
    define("pow2-or-zero", true, |_, x| (x.count_ones() <= 1).into()),
    define("is-mask", true, |_, x| (x & x.wrapping_add(1) == 0).into()),
    define("odd", true, |_, x| x & 1),
];

#[derive(Clone)]
pub(super) struct Expr {
    pub(super) kind: Kind,
    /// In the example.
    pub(super) width: u32,
    /// The set of slots that it reads.
    pub(super) reads: u32,
    pub(super) size: u32,
}

#[derive(Clone)]
pub(super) enum Kind {
    Slot(usize),
    Literal(Literal),
    WidthOf(u32),
    Macro(&'static Macro, Rc<Expr>),
    Op(Op, Vec<Rc<Expr>>),
}

impl Expr {
    pub(super) fn slot(template: &Template, index: usize) -> Rc<Expr> {
        Rc::new(Expr {
            kind: Kind::Slot(index),
            width: template.slots[index].0,
            reads: 1 << index,
            size: 1,
        })
    }

    pub(super) fn literal(width: u32, literal: Literal) -> Rc<Expr> {
        Rc::new(Expr { kind: Kind::Literal(literal), width, reads: 0, size: 1 })
    }

    /// A number that is the same at every width that holds it. A large one is a last resort.
    pub(super) fn number(width: u32, value: u128) -> Rc<Expr> {
        let signed = if width == 1 { value as i128 } else { to_signed(width, value) };
        let literal = if signed < 0 {
            Literal::Negative(signed.unsigned_abs())
        } else {
            Literal::Natural(value)
        };
        Rc::new(Expr {
            kind: Kind::Literal(literal),
            width,
            reads: 0,
            size: 1 + signed.unsigned_abs().max(1).ilog2().min(4),
        })
    }

    pub(super) fn width_of(of: u32, width: u32) -> Rc<Expr> {
        Rc::new(Expr { kind: Kind::WidthOf(of), width, reads: 0, size: 1 })
    }

    pub(super) fn apply(definition: &'static Macro, arg: &Rc<Expr>) -> Rc<Expr> {
        let width = if definition.is_test { 1 } else { arg.width };
        Rc::new(Expr {
            kind: Kind::Macro(definition, arg.clone()),
            width,
            reads: arg.reads,
            size: arg.size + 1,
        })
    }

    pub(super) fn binary(op: Op, a: &Rc<Expr>, b: &Rc<Expr>) -> Rc<Expr> {
        let width = if op.shape() == Shape::Test { 1 } else { a.width };
        Rc::new(Expr {
            kind: Kind::Op(op, vec![a.clone(), b.clone()]),
            width,
            reads: a.reads | b.reads,
            size: a.size + b.size + if is_unusual(op) { 2 } else { 1 },
        })
    }

    fn cast(op: Op, width: u32, arg: &Rc<Expr>) -> Rc<Expr> {
        Rc::new(Expr {
            kind: Kind::Op(op, vec![arg.clone()]),
            width,
            reads: arg.reads,
            size: arg.size + 1,
        })
    }

    /// `None` where a literal does not fit or a cast does not exist.
    pub(super) fn value(&self, template: &Template, world: &World) -> Option<u128> {
        let width = template.width_in(&world.mix, self.width);
        let int = |arg: &Expr| {
            Some(Int::new(template.width_in(&world.mix, arg.width), arg.value(template, world)?))
        };
        match &self.kind {
            Kind::Slot(index) => Some(world.slots[*index]),
            Kind::Literal(literal) => literal.value(width),
            Kind::WidthOf(of) => {
                Literal::Natural(template.width_in(&world.mix, *of).into()).value(width)
            }
            Kind::Macro(definition, arg) => int(arg).map(|arg| definition.on(arg.width, arg.value)),
            Kind::Op(op, args) => {
                let first = int(&args[0])?;
                let second = args.get(1).map_or(Some(first), |arg| int(arg))?;
                op.exists_at(first.width, width).then(|| evaluate(*op, width, &[first, second]))
            }
        }
    }

    /// The slots of the left side, and the constants that widths give, at `width`.
    pub(super) fn atoms(template: &Template, width: u32) -> Vec<Rc<Expr>> {
        let slots = (0..template.left_slots).map(|index| Expr::slot(template, index)).collect_vec();
        let mut atoms = slots.iter().filter(|slot| slot.width == width).cloned().collect_vec();
        atoms.extend(
            [0, 1, mask(width)].into_iter().dedup().map(|value| Expr::number(width, value)),
        );
        if width == 1 {
            return atoms;
        }
        let limits = [Literal::SignedMin, Literal::SignedMax];
        atoms.extend(
            [Literal::Msb, Literal::Width]
                .into_iter()
                .chain(limits)
                .map(|it| Expr::literal(width, it)),
        );
        for &other in template.widths.iter().filter(|&&other| other != width) {
            atoms.push(Expr::width_of(other, width));
            let casts: &[Op] = if other < width { &[Op::ZExt, Op::SExt] } else { &[Op::Trunc] };
            let foreign = slots.iter().filter(|slot| slot.width == other);
            atoms.extend(
                foreign.cartesian_product(casts).map(|(slot, &op)| Expr::cast(op, width, slot)),
            );
            if other < width {
                let edges = [
                    (Op::ZExt, Literal::Negative(1)),
                    (Op::ZExt, limits[0]),
                    (Op::ZExt, limits[1]),
                    (Op::SExt, limits[0]),
                ];
                atoms
                    .extend(edges.map(|(op, literal)| {
                        Expr::cast(op, width, &Expr::literal(other, literal))
                    }));
            }
        }
        atoms
    }

    /// Every single operation on `atoms` that is meaningful in the example.
    pub(super) fn steps(template: &Template, atoms: &[Rc<Expr>]) -> Vec<Rc<Expr>> {
        let unary = MACROS
            .iter()
            .filter(|it| !it.is_test)
            .cartesian_product(atoms)
            .map(|(it, atom)| Expr::apply(it, atom));
        let pairs = (0..atoms.len()).cartesian_product(0..atoms.len());
        let binary = BINARY
            .into_iter()
            .cartesian_product(pairs)
            .filter(|&(op, (a, b))| a <= b || !op.commutes());
        let (example, width) = (World::example(template), atoms[0].width);
        let binary = binary.filter(|&(op, (_, b))| {
            atoms[b].value(template, &example).is_some_and(|it| is_defined(op, width, it))
        });
        unary.chain(binary.map(|(op, (a, b))| Expr::binary(op, &atoms[a], &atoms[b]))).collect()
    }
}

impl Macro {
    pub(super) fn on(&self, width: u32, value: u128) -> u128 {
        (self.apply)(width, value) & mask(width)
    }
}

/// A key that orders values of `width` bits as signed numbers.
pub(super) fn signed_key(width: u32, value: u128) -> u128 {
    value ^ sign_bit(width)
}

/// Whether `op` means anything in IR with `second` as its second operand.
pub(super) fn is_defined(op: Op, width: u32, second: u128) -> bool {
    !(op.divides() && second == 0 || op.shifts() && second >= width.into())
}

/// These fit an example by chance more often than the others do.
fn is_unusual(op: Op) -> bool {
    op.divides() || matches!(op, Op::UMin | Op::UMax | Op::SMin | Op::SMax)
}
