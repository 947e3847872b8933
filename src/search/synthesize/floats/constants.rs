//! The constants that a cheaper form of a region with floats is likely to need.

use itertools::{Itertools, iproduct};

use crate::gate::region::Region;
use crate::semantics::{Format, Int, Op, Rounded, Sort, evaluate, mask};

const MAX_SEEDS: usize = 4;

/// The floats of `width` bits, those of the region first.
pub(super) fn floats(region: &Region, width: u32) -> Vec<u128> {
    let format = Format::of(width);
    let apply = |op: Op, args: &[u128]| {
        evaluate(op, width, &args.iter().map(|&it| Int::new(width, it)).collect_vec())
    };
    let converted = |(sort, constant): (Sort, Int)| match sort {
        Sort::Float if constant.width == width => constant.value,
        Sort::Float => evaluate(Op::FPExt, width, &[constant]),
        _ => evaluate(Op::SIToFP, width, &[constant]),
    };
    let (seeds, one) = (
        seeds(region).map(converted).unique().take(MAX_SEEDS).collect_vec(),
        format.power_of_two(0),
    );
    let mut all = thresholds(region, Sort::Float, width);
    all.extend(&seeds);
    let mut scale = one;
    for term in region.terms.iter().map(|it| it.1).filter(|it| it.op() == Some(Op::Ldexp)) {
        let exponent = region.terms[term.args[1]].constant().map(|it| Int::new(32, it));
        let power = exponent.map(|it| evaluate(Op::Ldexp, width, &[Int::new(width, one), it]));
        scale = power.map_or(scale, |it| apply(Op::FMul, &[it, scale]));
        all.extend(power.into_iter().chain([scale]));
    }
    all.extend([0, one, format.infinity()]);
    for &seed in &seeds {
        all.extend([
            apply(Op::FDiv, &[one, seed]),
            apply(Op::FAdd, &[seed, one]),
            apply(Op::FSub, &[seed, one]),
        ]);
    }
    for ([&a, &b], op) in
        iproduct!(seeds.iter().array_combinations(), [Op::FAdd, Op::FSub, Op::FMul, Op::FDiv])
    {
        all.extend([apply(op, &[a, b]), apply(op, &[b, a])]);
    }
    all.push(format.power_of_two(1));
    all.iter()
        .flat_map(|&it| [it, it ^ format.sign()])
        .filter(|&it| !format.is_nan(it))
        .unique()
        .collect()
}

/// The integers of `width` bits: those of the region, and those next to its floats.
pub(super) fn integers(region: &Region, width: u32) -> Vec<u128> {
    let converted = |(sort, constant): (Sort, Int)| match sort {
        Sort::Float => evaluate(Op::FPToSI, width, &[constant]),
        _ => constant.value,
    };
    let seeds = seeds(region).map(converted).take(MAX_SEEDS).chain([0]);
    let near = seeds.flat_map(|it| [0, 1, -1].map(|by| it.wrapping_add_signed(by) & mask(width)));
    thresholds(region, Sort::Integer, width).into_iter().chain(near).unique().collect()
}

/// Where a rounded value is compared with a constant, the operands on either side of each step of
/// that compare.
fn thresholds(region: &Region, sort: Sort, width: u32) -> Vec<u128> {
    let (terms, mut all) = (&region.terms, Vec::new());
    let compares = terms.iter().filter(|it| it.1.op().and_then(Op::float_outcomes).is_some());
    for (term, at) in iproduct!(compares.map(|it| it.1).collect_vec(), 0..2) {
        let (mut rounded, bound) = (&terms[term.args[at]], terms[term.args[1 - at]].constant());
        while let Some(Op::FAbs | Op::FNeg) = rounded.op() {
            rounded = &terms[rounded.args[0]];
        }
        let prim = match (rounded.op(), sort) {
            (Some(Op::FPTrunc | Op::FPExt), Sort::Float) => Rounded::Convert,
            (Some(Op::Sqrt), Sort::Float) => Rounded::Sqrt,
            (Some(Op::SIToFP | Op::UIToFP), Sort::Integer) => Rounded::FromUnsigned,
            _ => continue,
        };
        let Some(bound) = bound.filter(|_| terms[rounded.args[0]].width == width) else { continue };
        let size = bound & !Format::of(rounded.width).sign();
        let steps = [size, size + 1].map(|it| prim.first_reaching(width, rounded.width, it));
        let sizes = steps.into_iter().flatten().flat_map(|it| [it, it.saturating_sub(1)]);
        all.extend(sizes.map(|it| match sort {
            _ if size == bound => it,
            Sort::Float => it | Format::of(width).sign(),
            _ => it.wrapping_neg() & mask(width),
        }));
    }
    all
}

/// Each constant of the region in each sort in which it is read, the root's first.
fn seeds(region: &Region) -> impl Iterator<Item = (Sort, Int)> {
    let users = region.terms.iter().rev().filter(|(_, term)| term.op() != Some(Op::IsFPClass));
    let reads = users.flat_map(|(id, term)| {
        term.args
            .iter()
            .zip(region.operand_sorts(term, region.notes[id.index()].sort, &|id| &region.terms[id]))
    });
    reads.filter_map(|(&arg, sort)| {
        let term = &region.terms[arg];
        Some((sort, Int::new(term.width, term.constant().filter(|_| term.width > 1)?)))
    })
}
