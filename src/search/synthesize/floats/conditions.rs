//! The truth values that one or two instructions give, told apart by the lanes in which they hold.

use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

use super::bank::{Bank, Recipe};
use crate::semantics::{Format, LANES, Op, Sort, lanes_where};

/// The constants that each value is compared with.
const MAX_BOUNDS: usize = 12;

/// Adds compares to the bank, and returns each truth value with its lanes, the smallest first.
pub(super) fn conditions(
    bank: &mut Bank,
    most: u32,
    wanted: Option<u64>,
    work: &mut u64,
) -> Vec<(usize, u64)> {
    let mut found: Vec<(usize, u64)> = Vec::new();
    for sort in [Sort::Integer, Sort::ScalarCondition] {
        for index in bank.of_type(sort, 1, |it| !it.is_constant() && it.size() <= most) {
            found.push((index, lanes_where(|lane| bank.column(index)[lane] == 1)));
        }
    }
    let mut lanes_to_size: FxHashMap<u64, u32> = FxHashMap::from_iter([(0, 0), (u64::MAX, 0)]);
    let mut offer = |bank: &mut Bank, op: Op, args: [usize; 2], lanes: u64| {
        let size = bank.size_over(&args);
        // Terms that the samples cannot tell apart may still differ in poison.
        if size <= most
            && (Some(lanes) == wanted || lanes_to_size.get(&lanes).is_none_or(|&it| size < it))
        {
            lanes_to_size.insert(lanes, size);
            found.push((bank.add(op, 1, &args), lanes));
        }
    };
    for (sort, width) in bank.types().into_iter().filter(|it| it.1 > 1) {
        let is_simple = |recipe: &Recipe| {
            matches!(recipe, Recipe::Term(_) | Recipe::Operation(Op::FAbs | Op::ToBits, _))
        };
        let values = bank.of_type(sort, width, |it| is_simple(&it.recipe) && it.size() < most);
        let bounds = bank.of_type(sort, width, |it| it.is_constant());
        let bounded = iproduct!(values.iter().copied(), bounds.into_iter().take(MAX_BOUNDS));
        for (a, b) in
            values.iter().copied().array_combinations().map(|[a, b]| (a, b)).chain(bounded)
        {
            if bank.size_over(&[a, b]) > most {
                continue;
            }
            *work += LANES as u64;
            let lanes = |op: Op, args: [usize; 2]| {
                let column = bank.column_of(op, 1, &args);
                lanes_where(|lane| column[lane] == 1)
            };
            if sort == Sort::Float {
                let (less, equal, unordered) =
                    (lanes(Op::FOlt, [a, b]), lanes(Op::FOeq, [a, b]), lanes(Op::FUno, [a, b]));
                let outcomes = [equal, !(less | equal | unordered), less, unordered];
                for predicate in 1..15 {
                    let lanes = (0..4)
                        .filter(|bit| predicate >> bit & 1 == 1)
                        .fold(0, |all, bit| all | outcomes[bit]);
                    let (op, swapped) = Op::from_float_outcomes(predicate);
                    offer(bank, op, if swapped { [b, a] } else { [a, b] }, lanes);
                }
                continue;
            }
            let (equal, unsigned, signed) =
                (lanes(Op::Eq, [a, b]), lanes(Op::Ult, [a, b]), lanes(Op::Slt, [a, b]));
            offer(bank, Op::Eq, [a, b], equal);
            offer(bank, Op::Ne, [a, b], !equal);
            for (op, less) in [(Op::Ult, unsigned), (Op::Slt, signed)] {
                offer(bank, op, [a, b], less);
                offer(bank, op, [b, a], !(less | equal));
            }
        }
        for (&value, wanted) in iproduct!(&values, wanted.filter(|_| sort == Sort::Float)) {
            if let Some(classes) = classes_of(bank, value, wanted) {
                let classes = bank.constant(Sort::Integer, width, classes);
                offer(bank, Op::IsFPClass, [value, classes], wanted);
            }
        }
    }
    found.sort_by_key(|it| bank.entries[it.0].size());
    found
}

/// The classes that `value` has in the `wanted` lanes, if it has none of them in another.
fn classes_of(bank: &Bank, value: usize, wanted: u64) -> Option<u128> {
    let format = Format::of(bank.entries[value].width);
    let mut seen = [0u128; 2];
    for (lane, &bits) in bank.column(value).iter().enumerate() {
        seen[(wanted >> lane & 1) as usize] |= 1 << format.class(bits);
    }
    (seen[0] & seen[1] == 0).then_some(seen[1])
}
