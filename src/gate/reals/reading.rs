//! The two sides of a rewrite as real numbers.
//!
//! A new constant stands for itself, or for the exact sum, difference, product or quotient of two
//! old ones that it is the rounding of. It must be a normal number then, so that it is off by at
//! most half a unit in its last place.

use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

use super::expression::Expression;
use crate::semantics::term::TermId;
use crate::semantics::{Flags, Format, Int, Op, evaluate};
use crate::solve::{Equation, Ratio, Reals};

const MAX_READINGS: usize = 48;

#[derive(Clone, Copy)]
enum Reading {
    Itself(Int),
    Folded { op: Op, operands: [Int; 2], is_negated: bool },
}

pub(super) fn equations(
    licence: Flags,
    old: &Expression,
    new: &Expression,
) -> impl Iterator<Item = Equation> {
    let given = old.constants.iter().filter_map(|&id| old.float(id)).collect_vec();
    let wanted = new.constants.iter().filter_map(|&id| new.float(id));
    let choices = wanted.map(|it| readings(licence, &given, it)).collect_vec();
    choices.into_iter().multi_cartesian_product().take(MAX_READINGS).filter_map(move |chosen| {
        let mut reals = Reals::default();
        let leaves: FxHashMap<_, _> = old.leaves.iter().map(|&id| (id, reals.variable())).collect();
        let plain = given.iter().map(|&it| Reading::Itself(it)).collect_vec();
        let old = side(&mut reals, (old, true), leaves.clone(), &plain)?;
        let new = side(&mut reals, (new, false), leaves, &chosen)?;
        // Where the old side divides by zero it gives a NaN or an infinity. To cancel that takes `nnan`.
        Some(Equation { reals, old, new, may_gain_values: licence.contains(Flags::NNAN) })
    })
}

fn readings(licence: Flags, given: &[Int], wanted: Int) -> Vec<Reading> {
    let format = Format::of(wanted.width);
    let size = |it: u128| it & !format.sign();
    if !(1 << format.fraction..format.infinity()).contains(&size(wanted.value)) {
        let is_known =
            size(wanted.value) == 0 || given.iter().any(|it| size(it.value) == size(wanted.value));
        return is_known.then_some(Reading::Itself(wanted)).into_iter().collect();
    }
    let licences = [
        (Op::FMul, Flags::REASSOC),
        (Op::FAdd, Flags::REASSOC),
        (Op::FSub, Flags::REASSOC),
        (Op::FDiv, Flags::ARCP),
    ];
    let ops = licences.into_iter().filter(|it| licence.contains(it.1)).map(|it| it.0);
    let one = Int::new(wanted.width, format.power_of_two(0));
    let operands = given.iter().copied().chain([one]).enumerate();
    let folded =
        iproduct!(ops, operands.clone(), operands).filter_map(|(op, (at, a), (other, b))| {
            let is_needless =
                (op != Op::FDiv && at > other) || (b == one && matches!(op, Op::FMul | Op::FDiv));
            let value = evaluate(op, wanted.width, &[a, b]);
            let reading =
                Reading::Folded { op, operands: [a, b], is_negated: value != wanted.value };
            (!is_needless && size(value) == size(wanted.value)).then_some(reading)
        });
    [Reading::Itself(wanted)].into_iter().chain(folded).collect()
}

/// `None` if a constant is no real number.
fn side(
    reals: &mut Reals,
    (side, is_old): (&Expression, bool),
    mut term_to_ratio: FxHashMap<TermId, Ratio>,
    constants: &[Reading],
) -> Option<Ratio> {
    for (&id, &reading) in side.constants.iter().zip_eq(constants) {
        let ratio = match reading {
            Reading::Itself(float) => reals.constant(float)?,
            Reading::Folded { op, operands: [a, b], is_negated } => {
                let operands = [reals.constant(a)?, reals.constant(b)?];
                let exact = operation(reals, op, &operands, is_old);
                if is_negated { reals.negate(exact) } else { exact }
            }
        };
        term_to_ratio.insert(id, ratio);
    }
    for &id in &side.operations {
        let term = &side.terms[id];
        let args: Vec<Ratio> =
            term.args.iter().map(|it| term_to_ratio.get(it).copied()).collect::<Option<_>>()?;
        term_to_ratio.insert(id, operation(reals, term.op()?, &args, is_old));
    }
    term_to_ratio.get(&side.root).copied()
}

fn operation(reals: &mut Reals, op: Op, args: &[Ratio], is_old: bool) -> Ratio {
    match op {
        Op::Freeze => args[0],
        Op::FNeg => reals.negate(args[0]),
        Op::FAdd => reals.add(args[0], args[1]),
        Op::FSub => {
            let negated = reals.negate(args[1]);
            reals.add(args[0], negated)
        }
        Op::FMul => reals.multiply(args[0], args[1]),
        Op::FDiv => reals.divide(args[0], args[1]),
        Op::Fma | Op::FMulAdd => {
            let product = reals.multiply(args[0], args[1]);
            reals.add(product, args[2])
        }
        Op::Sqrt => reals.root(args[0], is_old),
        Op::FAbs => {
            let square = reals.multiply(args[0], args[0]);
            reals.root(square, is_old)
        }
        _ => unreachable!("{} is no arithmetic", op.name()),
    }
}
