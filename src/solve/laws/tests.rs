//! The laws against the evaluator.

use itertools::{Itertools, iproduct};

use super::laws;
use crate::semantics::{Direction, Domain, Format, Op, Rounded, likely_float, likely_value, value};
use crate::solve::formula::{Expr, Formula, Model};

const OPERATORS: [Op; 10] = [
    Op::FAdd,
    Op::FSub,
    Op::FMul,
    Op::FDiv,
    Op::FRem,
    Op::Sqrt,
    Op::Ceil,
    Op::Round,
    Op::Fma,
    Op::MaxNum,
];

/// `build` gets three inputs of `width` bits, and gives the floats whose roundings get laws.
fn check(width: u32, are_floats: bool, build: impl Fn(&mut Formula, [Expr; 3]) -> Vec<Expr>) {
    let (f, rng) = (&mut Formula::default(), &mut fastrand::Rng::with_seed(1));
    let inputs = [(); 3].map(|()| f.variable(width));
    let goal = build(f, inputs).into_iter().fold(f.truth(true), |all, float| {
        let bound = f.constant(f.width(float), likely_float(rng, f.width(float), &[]));
        let is_less = value(f, Op::FOlt, 1, &[float, bound]);
        f.differ(all, is_less)
    });
    let all = laws(f, goal);
    assert!(f.as_constant(all).is_none(), "something is stated");
    for _ in 0..1500 {
        let mut values = Vec::new();
        for _ in inputs {
            let likely = if are_floats { likely_float } else { likely_value };
            values.push(likely(rng, width, &values));
        }
        let model: Model = inputs.into_iter().zip(values).collect();
        assert_eq!(f.evaluate(&model)[all.index()], 1, "a law is false on {model:x?}");
    }
}

#[test]
fn laws_hold_of_each_rounding() {
    let directions = [Direction::Down, Direction::TowardZero, Direction::TiesToEven];
    let prims =
        [Rounded::Add, Rounded::Mul, Rounded::Div, Rounded::Rem, Rounded::Fma, Rounded::Sqrt];
    for (width, prim) in
        iproduct!(Format::WIDTHS, prims.into_iter().chain(directions.map(Rounded::Integral)))
    {
        check(width, true, |f, [a, b, c]| {
            let once = f.rounded(prim, width, &[a, b, c][..prim.arity()]);
            vec![f.rounded(prim, width, &[once, c, b][..prim.arity()])]
        });
    }
    for width in Format::WIDTHS {
        check(width, true, |f, [a, b, _]| {
            let exponents = [(0, 5), (3, 13)].map(|(low, bits)| f.extract(b, low, bits));
            let [small, large] = exponents.map(|it| f.sext(it, 32));
            let fixed = [3, -20].map(|it: i32| f.constant(32, it as u128));
            let chains = [[small, large], [large, large], fixed].into_iter();
            chains
                .map(|it| it.into_iter().fold(a, |a, n| value(f, Op::Ldexp, width, &[a, n])))
                .collect()
        });
    }
}

#[test]
fn laws_hold_of_widened_floats() {
    for ((from, wide), op) in iproduct!([(16, 32), (16, 64), (32, 64)], OPERATORS) {
        check(from, true, |f, inputs| {
            let mut args = inputs.map(|it| value(f, Op::FPExt, wide, &[it]));
            let first = value(f, op, wide, &args[..op.arity()]);
            args[1] = f.constant(wide, Format::of(wide).power_of_two(3) | 1 << (wide - 16));
            let results = [first, value(f, op, wide, &args[..op.arity()])];
            let narrower = iproduct!(results, Format::WIDTHS).filter(|it| it.1 < wide);
            narrower.map(|(it, to)| value(f, Op::FPTrunc, to, &[it])).collect_vec()
        });
    }
}

#[test]
fn laws_hold_of_converted_integers() {
    let casts = [[Op::SIToFP; 2], [Op::UIToFP; 2], [Op::SIToFP, Op::UIToFP]];
    let widths = [(1, 32), (5, 16), (12, 16), (32, 32), (64, 64)];
    for ((from, width), casts, &op) in iproduct!(widths, casts, &OPERATORS[..3]) {
        check(from, false, |f, [a, b, _]| {
            let [a, b] = [(casts[0], a), (casts[1], b)].map(|(op, it)| value(f, op, width, &[it]));
            let four = f.constant(width, Format::of(width).power_of_two(2));
            let once = value(f, op, width, &[a, b]);
            let twice = value(f, op, width, &[once, four]);
            let back = value(f, Op::FPToSI, 8, &[once]);
            let other = if width == 32 {
                (Op::FPExt, 64)
            } else if width == 16 {
                (Op::FPExt, 32)
            } else {
                (Op::FPTrunc, 16)
            };
            vec![
                value(f, other.0, other.1, &[twice]),
                value(f, Op::SIToFP, width, &[back]),
                value(f, Op::Floor, width, &[a]),
            ]
        });
    }
}
