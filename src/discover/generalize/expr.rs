//! Expressions over symbolic constants and widths, as the rule language has them.

use std::rc::Rc;

use super::class::{Class, Role, bits, is_float};
use super::template::{Slot, Template};
use super::world::World;
use crate::rules::Literal;
use crate::semantics::{
    Format, Int, Op, Shape, convert_exactly, evaluate, mask, sign_bit, to_signed,
};

/// A definition of the prelude, or an operator, that has one argument.
pub(super) struct Macro {
    pub(super) name: &'static str,
    /// That of its argument.
    pub(super) takes: Role,
    /// `None` for a test, and no role for that of its argument.
    pub(super) gives: Option<Role>,
    apply: fn(u32, u128) -> u128,
}

const fn define(
    name: &'static str,
    takes: Role,
    gives: Option<Role>,
    apply: fn(u32, u128) -> u128,
) -> Macro {
    Macro { name, takes, gives, apply }
}

const VALUE: Role = Role::VALUE;
const AMOUNT: Role = Role::AMOUNT;

pub(super) static MACROS: [Macro; 14] =
    [
        define("not", VALUE, Some(VALUE), |_, x| !x),
        define("neg", VALUE, Some(VALUE), |_, x| x.wrapping_neg()),
        define("inc", Role::all(), Some(Role::empty()), |_, x| x.wrapping_add(1)),
        define("dec", Role::all(), Some(Role::empty()), |_, x| x.wrapping_sub(1)),
        define("log2", VALUE, Some(AMOUNT), |_, x| x.checked_ilog2().map_or(u128::MAX, u128::from)),
        define("log2-ceil", VALUE, Some(AMOUNT), |width, x| {
            (u128::BITS - (x.wrapping_sub(1) & mask(width)).leading_zeros()).into()
        }),
        define("cttz", VALUE, Some(AMOUNT), |width, x| x.trailing_zeros().min(width).into()),
        define("mask", AMOUNT, Some(VALUE), |width, x| {
            if x < width.into() { (1 << x) - 1 } else { u128::MAX }
        }),
        define("smear", VALUE, Some(VALUE), |_, x| {
            u128::MAX.checked_shr(x.leading_zeros()).unwrap_or(0)
        }),
        define("pow2", VALUE, None, |_, x| x.is_power_of_two().into()),
        define("pow2-or-zero", VALUE, None, |_, x| (x.count_ones() <= 1).into()),
        define("neg-pow2", VALUE, None, |width, x| {
            (x.wrapping_neg() & mask(width)).is_power_of_two().into()
        }),
        define("is-mask", VALUE, None, |_, x| (x & x.wrapping_add(1) == 0).into()),
        define("odd", VALUE, None, |_, x| x & 1),
    ];
pub(super) static NOT: &Macro = &MACROS[0];

#[derive(Clone)]
pub(super) struct Expr {
    pub(super) kind: Kind,
    pub(super) class: Class,
    pub(super) role: Role,
    /// The set of slots that it reads.
    pub(super) reads: u32,
    pub(super) size: u32,
}

#[derive(Clone)]
pub(super) enum Kind {
    Slot(usize),
    Literal(Literal),
    WidthOf(Class),
    Precision(Class),
    Macro(&'static Macro, Rc<Expr>),
    Op(Op, Vec<Rc<Expr>>),
    /// Whether the float is the same after a cast to the class, and one back.
    Survives([Op; 2], Class, Rc<Expr>),
}

impl Expr {
    pub(super) fn new(kind: Kind, class: Class, role: Role) -> Rc<Expr> {
        let (reads, size) = match &kind {
            Kind::Slot(index) => (1 << index, 1),
            Kind::Macro(_, arg) | Kind::Survives(.., arg) => (arg.reads, arg.size + 1),
            Kind::Op(_, args) => {
                args.iter().fold((0, 1), |(reads, size), arg| (reads | arg.reads, size + arg.size))
            }
            _ => (0, 1),
        };
        Rc::new(Expr { kind, class, role, reads, size })
    }

    /// The constant of the example, at every width that holds it. A large one is a last resort.
    pub(super) fn literal_of(slot: &Slot) -> Rc<Expr> {
        let (width, value) = (bits(slot.class), slot.value);
        let signed = if width == 1 { value as i128 } else { to_signed(width, value) };
        let size = 1 + signed.unsigned_abs().max(1).ilog2().min(4);
        let (literal, size) = if is_float(slot.class) && !slot.role.is_empty() {
            let double = convert_exactly(Int::new(width, value), 64).expect("a double holds it");
            let number = f64::from_bits(double as u64).abs();
            (
                Literal::Float(double),
                if [0.0, 1.0, f64::INFINITY].contains(&number) { 1 } else { 4 },
            )
        } else if signed < 0 {
            (Literal::Negative(signed.unsigned_abs()), size)
        } else {
            (Literal::Natural(value), size)
        };
        Rc::new(Expr {
            kind: Kind::Literal(literal),
            class: slot.class,
            role: slot.role,
            reads: 0,
            size,
        })
    }

    pub(super) fn apply(definition: &'static Macro, arg: &Rc<Expr>) -> Rc<Expr> {
        let (class, role) = match definition.gives {
            None => (1, VALUE),
            Some(role) => (arg.class, if role.is_empty() { arg.role } else { role }),
        };
        Expr::new(Kind::Macro(definition, arg.clone()), class, role)
    }

    pub(super) fn binary(op: Op, a: &Rc<Expr>, b: &Rc<Expr>) -> Rc<Expr> {
        let class = if op.shape() == Shape::Test { 1 } else { a.class };
        let counts = matches!(op, Op::Add | Op::Sub | Op::UMin | Op::UMax);
        let role = if counts { a.role & b.role } else { VALUE };
        Expr::new(Kind::Op(op, vec![a.clone(), b.clone()]), class, role)
    }

    pub(super) fn unary(op: Op, class: Class, arg: &Rc<Expr>) -> Rc<Expr> {
        Expr::new(Kind::Op(op, vec![arg.clone()]), class, arg.role)
    }

    /// Whether it is the same number at every width and for all constants.
    pub(super) fn is_number(&self) -> bool {
        matches!(
            self.kind,
            Kind::Literal(Literal::Natural(_) | Literal::Negative(_) | Literal::Float(_))
        )
    }

    /// `None` where a literal does not fit or a cast does not exist.
    pub(super) fn value(&self, template: &Template, world: &World) -> Option<u128> {
        let width_of = |class: Class| template.width_in(&world.mix, class);
        let width = width_of(self.class);
        let int = |arg: &Expr| Some(Int::new(width_of(arg.class), arg.value(template, world)?));
        let cast = |op: Op, to: u32, from: Int| {
            op.exists_at(from.width, to).then(|| Int::new(to, evaluate(op, to, &[from])))
        };
        match &self.kind {
            Kind::Slot(index) => Some(world.slots[*index]),
            Kind::Literal(literal) => literal.value(width),
            Kind::WidthOf(of) => Literal::Natural(width_of(*of).into()).value(width),
            Kind::Precision(of) => Some(u128::from(Format::of(width_of(*of)).fraction) + 1),
            Kind::Macro(it, arg) => {
                int(arg).map(|arg| (it.apply)(arg.width, arg.value) & mask(arg.width))
            }
            Kind::Op(op, args) => match &args[..] {
                [a, b] => Some(evaluate(*op, width, &[int(a)?, int(b)?])),
                _ => Some(cast(*op, width, int(&args[0])?)?.value),
            },
            &Kind::Survives([there, back], through, ref arg) => {
                let own = int(arg)?;
                let returned = cast(back, own.width, cast(there, width_of(through), own)?)?;
                Some(evaluate(Op::FOeq, 1, &[returned, own]))
            }
        }
    }
}

/// A key that orders values of `width` bits as signed numbers.
pub(super) fn signed_key(width: u32, value: u128) -> u128 {
    value ^ sign_bit(width)
}
