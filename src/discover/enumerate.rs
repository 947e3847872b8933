//! Makes patterns from operators, for discovery without a corpus.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::harvest::Pattern;
use crate::discover::fold::Fold;
use crate::error::Error;
use crate::semantics::likely_value;
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Column, Flags, Form, LANES, Op, Shape, poison_lanes, value_column};

const WIDTH: u32 = 8;
const VARIABLES: u32 = 3;
/// Two special constants, and two of which nothing is special.
const CONSTANTS: [u128; 4] = [0, 0xff, 11, 37];
const MAX_SIZE: usize = 4;
/// Past this many terms of one size, a request is refused.
const MAX_TERMS: usize = 3_000_000;

/// The set of operators with these names. `icmp` and `fcmp` are all their predicates.
pub(crate) fn operators_named(names: &[String]) -> Result<u128, Error> {
    let named = |name: &String| {
        let is_meant = |op: &&Op| {
            op.name() == name
                || (op.form() == Form::Predicate && op.swapped_name() == name)
                || (name == "icmp" && op.form() == Form::Predicate)
                || (name == "fcmp" && op.form() == Form::FloatPredicate)
        };
        let set = Op::LANEWISE.iter().filter(is_meant).map(|op| op.bit()).reduce(|a, b| a | b);
        set.ok_or_else(|| Error::Usage(format!("`{name}` is not a modelled operator")))
    };
    names.iter().map(named).fold_ok(0, |all, set| all | set)
}

struct Value {
    id: TermId,
    column: Column<u64>,
    poison: u64,
}

/// The patterns of up to `size` instructions on `i8` and `i1` whose parts are not equal to
/// anything smaller, the smallest first.
pub(crate) fn enumerate(operators: u128, size: usize) -> Result<Vec<Pattern>, Error> {
    let too_many = || {
        Error::Usage(format!(
            "--size {size} gives too many patterns: name fewer operators, or a size below {size}"
        ))
    };
    if !(1..=MAX_SIZE).contains(&size) {
        return Err(Error::Usage(format!("--size is from 1 to {MAX_SIZE}")));
    }
    let (mut terms, mut rng) = (Terms::default(), fastrand::Rng::with_seed(0));
    let heads = (0..VARIABLES).map(Head::Input).chain(CONSTANTS.map(Head::Const));
    let leaf = |head: Head| {
        Value {
        id: terms.intern(Term { head, width: WIDTH, args: SmallVec::new(), lanes: None }),
        column: std::array::from_fn(|_| if let Head::Const(value) = head { value } else { likely_value(&mut rng, WIDTH, &CONSTANTS) } as u64),
        poison: 0,
    }
    };
    let mut size_to_values = vec![heads.map(leaf).collect_vec()];
    let mut behaviours: FxHashSet<(u32, Column<u64>, u64)> =
        size_to_values[0].iter().map(|it| (WIDTH, it.column, 0)).collect();
    let (mut patterns, mut keys) = (Vec::new(), FxHashSet::default());
    for current in 1..=size {
        let (mut values, steps) = (Vec::new(), steps(operators, current));
        let count = |sizes: &Vec<usize>| {
            sizes.iter().map(|&size| size_to_values[size].len()).product::<usize>()
        };
        if steps.iter().map(|(.., sizes)| count(sizes)).sum::<usize>() > MAX_TERMS {
            return Err(too_many());
        }
        for (op, flags, sizes) in steps {
            for args in sizes.iter().map(|&size| &size_to_values[size]).multi_cartesian_product() {
                let Some(term) = well_formed(&terms, op, flags, &args) else { continue };
                let columns = args.iter().map(|it| (terms[it.id].width, &it.column)).collect_vec();
                let poison = args
                    .iter()
                    .fold(poison_lanes(op, flags, term.width, &columns), |any, it| any | it.poison);
                let (width, column, id) =
                    (term.width, value_column(op, term.width, &columns), terms.intern(term));
                let pattern = Pattern::new(Fold::region_of(&terms, id).into_pattern());
                patterns.extend(keys.insert(pattern.key.clone()).then_some(pattern));
                if current < size
                    && column != [column[0]; LANES]
                    && behaviours.insert((width, column, poison))
                {
                    values.push(Value { id, column, poison });
                }
            }
        }
        size_to_values.push(values);
    }
    Ok(patterns)
}

/// Each operator and flag, with each way to share `size - 1` instructions among its operands.
fn steps(operators: u128, size: usize) -> Vec<(Op, Flags, Vec<usize>)> {
    let chosen = Op::ON_INTEGERS.iter().filter(|op| operators & op.bit() != 0);
    let flagged = chosen.flat_map(|&op| {
        (op.allowed_flags() - Flags::SAMESIGN)
            .into_iter()
            .chain([Flags::empty()])
            .map(move |it| (op, it))
    });
    let shares = |op: Op| {
        vec![0..size; op.arity()]
            .into_iter()
            .multi_cartesian_product()
            .filter(|it| it.iter().sum::<usize>() == size - 1)
    };
    flagged.flat_map(|(op, flags)| shares(op).map(move |sizes| (op, flags, sizes))).collect()
}

/// Leaves out what is ill-typed, commuted or made of constants alone.
fn well_formed(terms: &Terms, op: Op, flags: Flags, args: &[&Value]) -> Option<Term> {
    let widths = args.iter().map(|it| terms[it.id].width).collect_vec();
    let (from, is_logic) = (*widths.last()?, matches!(op, Op::And | Op::Or | Op::Xor | Op::Select));
    let width = match op.shape() {
        Shape::Test | Shape::Narrow => 1,
        Shape::Widen => WIDTH,
        _ => from,
    };
    let is_typed = if op == Op::Select {
        widths[0] == 1 && widths[1] == from
    } else {
        widths.iter().all_equal()
    };
    let is_useful = (from == WIDTH || is_logic || op.shape() == Shape::Widen)
        && op != Op::Freeze
        && op.exists_at(from, width);
    let is_ordered = !op.commutes() || args[0].id <= args[1].id;
    let varies = args.iter().any(|it| terms[it.id].constant().is_none());
    (is_typed && is_useful && is_ordered && varies).then(|| Term {
        head: Head::Op(op, flags),
        width,
        args: args.iter().map(|it| it.id).collect(),
        lanes: None,
    })
}
