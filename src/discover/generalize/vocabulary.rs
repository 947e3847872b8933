//! The words in which the constants and the guards of one fold are stated.
//!
//! They are those that LLVM has for constants. An operator is among them only if the fold has a
//! related one, and a width is never compared with a number, but for a least one.

use std::rc::Rc;

use itertools::Itertools;

use super::class::{Class, Role, bits, is_float};
use super::expr::{Expr, Kind, MACROS, Macro};
use super::template::Template;
use super::world::World;
use crate::rules::Literal;
use crate::semantics::{Family, Op};

/// The class in which guards compute on widths. No modelled example is likely to have it.
const COUNT: Class = 127;

pub(super) struct Vocabulary<'a> {
    pub(super) template: &'a Template,
    example: World,
    binary: Vec<Op>,
    macros: Vec<&'static Macro>,
}

impl<'a> Vocabulary<'a> {
    pub(super) fn new(template: &'a Template) -> Vocabulary<'a> {
        use Op::*;
        let has = |ops: &[Op]| template.has(|op| ops.contains(&op));
        let multiplies = template.has(Op::divides) || has(&[Mul, UMulO, SMulO, Gep]);
        let shifts = template.slots.iter().any(|it| it.role.contains(Role::AMOUNT))
            || template.has(Op::shifts);
        let masks = has(&[And, Or, Xor]);
        let related: [(bool, &[Op]); 10] = [
            (true, &[Add, Sub]),
            (masks || shifts || has(&[Trunc, Select]), &[And, Or, Xor]),
            (shifts || multiplies, &[Shl, LShr]),
            (shifts && has(&[AShr, SDiv, Slt, Sle, SMin, SMax, SExt]), &[AShr]),
            (multiplies, &[Mul, UDiv, URem]),
            (multiplies && has(&[SDiv, SRem, Slt, Sle, SMulO]), &[SDiv, SRem]),
            (has(&[UMin, UMax]), &[UMin, UMax]),
            (has(&[SMin, SMax]), &[SMin, SMax]),
            (has(&[FAdd, FSub]), &[FAdd, FSub]),
            (has(&[FMul, FDiv]), &[FMul, FDiv]),
        ];
        let is_related = |it: &&Macro| match it.name {
            "smear" => masks,
            _ => shifts || (it.takes != Role::AMOUNT && it.gives != Some(Role::AMOUNT)),
        };
        Vocabulary {
            template,
            example: World::example(template),
            binary: related.iter().filter(|it| it.0).flat_map(|it| it.1).copied().collect(),
            macros: MACROS.iter().filter(is_related).collect(),
        }
    }

    /// The slots of the left side, and the constants that widths give, in `class`.
    pub(super) fn atoms(&self, class: Class) -> Vec<Rc<Expr>> {
        let slots = self.template.slots[..self.template.left_slots]
            .iter()
            .enumerate()
            .take(u32::BITS as usize);
        let slots = slots.filter(|it| !it.1.role.is_empty() && it.1.class > 1);
        let slots = slots.map(|(index, it)| Expr::new(Kind::Slot(index), it.class, it.role));
        let (mut atoms, foreign): (Vec<_>, Vec<_>) = slots.partition(|it| it.class == class);
        let literal = |class, it: Literal, role| Expr::new(Kind::Literal(it), class, role);
        if class == 1 {
            return Vec::new();
        } else if is_float(class) {
            let numbers = [0.0, 1.0, f64::INFINITY].map(|it| Literal::Float(it.to_bits().into()));
            atoms.extend(numbers.map(|it| literal(class, it, Role::VALUE)));
        } else {
            let values = [Literal::Negative(1), Literal::SignedMin, Literal::SignedMax];
            atoms.extend([0, 1].map(|it| literal(class, Literal::Natural(it), Role::all())));
            atoms.extend(values.map(|it| literal(class, it, Role::VALUE)));
            atoms.extend([Literal::Msb, Literal::Width].map(|it| literal(class, it, Role::AMOUNT)));
        }
        for slot in &foreign {
            atoms.extend(casts(slot.class, class).iter().map(|&op| Expr::unary(op, class, slot)));
        }
        let is_other = |&&it: &&Class| it != class && !is_float(it) && !is_float(class);
        for &other in self.template.classes.iter().filter(is_other) {
            atoms.push(Expr::new(Kind::WidthOf(other), class, Role::AMOUNT));
            let edges = [
                (Op::ZExt, Literal::Negative(1)),
                (Op::ZExt, Literal::SignedMin),
                (Op::ZExt, Literal::SignedMax),
                (Op::SExt, Literal::SignedMin),
            ];
            let edges = edges.into_iter().filter(|_| other < class);
            atoms.extend(
                edges.map(|(op, it)| Expr::unary(op, class, &literal(other, it, Role::VALUE))),
            );
        }
        atoms
    }

    /// Every single operation on one of `firsts`, or on that and one of `others`, that makes sense.
    pub(super) fn steps(&self, firsts: &[Rc<Expr>], others: &[Rc<Expr>]) -> Vec<Rc<Expr>> {
        let mut steps = Vec::new();
        for a in firsts {
            if is_float(a.class) && !a.is_number() {
                steps.extend([Op::FNeg, Op::FAbs].map(|op| Expr::unary(op, a.class, a)));
            } else if !a.is_number() {
                let fitting = self
                    .macros
                    .iter()
                    .filter(|it| it.gives.is_some() && it.takes.intersects(a.role));
                steps.extend(fitting.map(|it| Expr::apply(it, a)));
            }
            for (&op, b) in self.binary.iter().cartesian_product(others) {
                let orders = [(a, b), (b, a)].into_iter().take(if op.commutes() { 1 } else { 2 });
                let orders = orders.filter(|(a, b)| self.makes_sense(op, a, b));
                steps.extend(orders.map(|(a, b)| Expr::binary(op, a, b)));
            }
        }
        steps
    }

    fn makes_sense(&self, op: Op, a: &Rc<Expr>, b: &Rc<Expr>) -> bool {
        let second = || b.value(self.template, &self.example);
        let fits = match op {
            Op::Add | Op::Sub | Op::UMin | Op::UMax => a.role.intersects(b.role),
            _ if op.shifts() => {
                a.role.contains(Role::VALUE)
                    && b.role.contains(Role::AMOUNT)
                    && second().is_some_and(|it| it < bits(a.class).into())
            }
            _ => (a.role & b.role).contains(Role::VALUE) && (!op.divides() || second() > Some(0)),
        };
        // The limits of a type are no factors.
        let scales_a_limit = (op == Op::Mul || op.divides())
            && (b.reads == 0 || (a.reads == 0 && (op != Op::UDiv || a.size > 1)));
        fits && !scales_a_limit
            && (op.family() != Family::Integer) == is_float(a.class)
            && !(a.is_number() && b.is_number())
            && !Rc::ptr_eq(a, b)
    }

    /// The tests of `values` that are no compares of integers.
    pub(super) fn tests(&self, values: &[Rc<Expr>], atoms: &[Rc<Expr>]) -> Vec<Rc<Expr>> {
        let Some(class) = values.first().map(|it| it.class) else { return Vec::new() };
        let symbols = values.iter().filter(|it| it.size == 1).collect_vec();
        if !is_float(class) {
            let shapes =
                self.macros.iter().filter(|it| it.gives.is_none()).cartesian_product(values);
            let shapes = shapes.filter(|it| it.1.role.contains(Role::VALUE) && it.1.size <= 3);
            let products =
                [Op::UMulO, Op::SMulO].into_iter().filter(|_| self.binary.contains(&Op::Mul));
            let wraps = [Op::UAddO, Op::SAddO, Op::SSubO].into_iter().chain(products);
            let pairs =
                symbols.iter().cartesian_product(&symbols).filter(|(a, b)| a.reads != b.reads);
            let wraps = wraps.cartesian_product(pairs).map(|(op, (a, b))| Expr::binary(op, a, b));
            return shapes.map(|(shape, value)| Expr::apply(shape, value)).chain(wraps).collect();
        }
        let mut tests = Vec::new();
        for (a, b) in values.iter().filter(|it| it.size <= 2).cartesian_product(atoms) {
            tests.extend([Op::FOrd, Op::FOne, Op::FUne].map(|op| Expr::binary(op, a, b)));
            let orders = [Op::FOlt, Op::FOle].into_iter().cartesian_product([(a, b), (b, a)]);
            tests.extend(orders.map(|(op, (a, b))| Expr::binary(op, a, b)));
        }
        for (&symbol, &other) in symbols.iter().cartesian_product(&self.template.classes) {
            for (&there, &back) in casts(class, other).iter().zip(casts(other, class)) {
                let kind = Kind::Survives([there, back], other, symbol.clone());
                tests.push(Expr::new(kind, 1, Role::VALUE));
            }
        }
        tests
    }

    pub(super) fn tests_of_widths(&self) -> Vec<Rc<Expr>> {
        let count = |kind: Kind| Expr::new(kind, COUNT, Role::all());
        let (floats, integers): (Vec<Class>, Vec<Class>) =
            self.template.classes.iter().partition(|&&it| is_float(it));
        let sizes = integers.iter().map(|&it| count(Kind::WidthOf(it))).collect_vec();
        let doubles = sizes.iter().map(|size| Expr::binary(Op::Add, size, size));
        let precisions = floats.iter().map(|&it| count(Kind::Precision(it)));
        let bounds = sizes.iter().cloned().chain(doubles).chain(precisions).collect_vec();
        let mut tests = Vec::new();
        for size in &sizes {
            for bound in &bounds {
                tests.extend([Op::Ult, Op::Ule, Op::Eq].map(|op| Expr::binary(op, size, bound)));
                tests.push(Expr::binary(Op::Ule, bound, size));
            }
            let least = (1..=3).map(|it| count(Kind::Literal(Literal::Natural(it))));
            tests.extend(least.map(|it| Expr::binary(Op::Ult, &it, size)));
            tests.extend(
                MACROS.iter().filter(|it| it.name == "pow2").map(|it| Expr::apply(it, size)),
            );
        }
        // A test that fails in the example would be negated, and then name a width.
        tests.retain(|it| it.value(self.template, &self.example) == Some(1));
        tests
    }
}

fn casts(from: Class, to: Class) -> &'static [Op] {
    match (is_float(from), is_float(to)) {
        _ if from == to => &[],
        (false, false) if from < to => &[Op::ZExt, Op::SExt],
        (false, false) => &[Op::Trunc],
        (true, true) if from < to => &[Op::FPExt],
        (true, true) => &[Op::FPTrunc],
        (true, false) => &[Op::FPToUI, Op::FPToSI],
        (false, true) => &[Op::UIToFP, Op::SIToFP],
    }
}
