//! Finds one native vector instruction that computes a whole region, by the values on samples.

use itertools::Itertools;

use super::algebra::{Algebra, Lane};
use crate::gate::judge::{Judge, Proof};
use crate::gate::native::{Extensions, Meaning, Native, Source};
use crate::gate::region::Region;
use crate::semantics::term::{Head, TermId, Terms};
use crate::semantics::{Literal, Operand, Size, Sort, mask};
use crate::solve::Budget;

/// Fewer instructions than this are ones that the back end selects itself.
const MIN_REPLACED: usize = 3;
const SAMPLES: u64 = 4;
const MAX_SOURCES: usize = 6;
const MAX_PROOFS: usize = 2;

pub(crate) fn find_native(
    region: &Region,
    extensions: Extensions,
    budget: Budget,
) -> Option<(Native, Vec<Source>, Proof)> {
    let dying = region.terms.iter().filter(|it| it.1.op().is_some() && region.dies(it.0)).count();
    let is_integral = region.notes.iter().all(|it| it.sort != Sort::Float);
    (dying >= MIN_REPLACED && is_integral).then_some(())?;
    let natives = extensions.natives(region.terms[region.root].size());
    let uses =
        natives.iter().flat_map(|it| operands(region, it).into_iter().map(move |args| (it, args)));
    let agreeing = uses.filter_map(|(native, sources)| {
        let (terms, root) = native.on(&region.terms, &sources)?;
        let agrees = |seed: u64| {
            let sample = Sample::new(&terms, seed, None);
            let [old, new] = [region.root, root].map(|it| sample.numbers(it));
            old.iter().zip(new).all(|(old, new)| old.is_none() || *old == new)
        };
        (0..SAMPLES).all(agrees).then_some((native, sources, terms, root))
    });
    agreeing.take(MAX_PROOFS).find_map(|(native, sources, terms, root)| {
        let proof = Judge::new(region, budget).examine(&terms, &root.into()).ok()?;
        Some((native.clone(), sources, proof))
    })
}

/// The lists of operands that `native` could take.
fn operands(region: &Region, native: &Native) -> Vec<Vec<Source>> {
    let (terms, size) = (&region.terms, native.operands[0]);
    let below = || terms.iter().take(region.root.index());
    let values = below().filter(|it| it.1.size() == size && !it.1.is_literal()).map(|it| it.0);
    if let Meaning::LookUp(_) = native.meaning {
        let with_table = |index| vec![table(region, index), Source::Term(index)];
        return values.take(MAX_SOURCES).map(with_table).collect();
    }
    // A constant is mostly found where the other operand has been widened.
    let narrowed = |lane: Literal| match lane {
        Literal::Number(number) => Literal::Number(number & mask(size.width)),
        _ => Literal::Number(0),
    };
    let constants =
        below().filter(|it| it.1.lanes == size.lanes).filter_map(|it| terms.literals(it.0));
    let constants = constants.map(|it| Source::Constant(it.into_iter().map(narrowed).collect()));
    let sources = values.take(MAX_SOURCES).map(Source::Term).chain(constants.take(MAX_SOURCES));
    let lists = std::iter::repeat_n(sources.collect_vec(), native.operands.len());
    let reads_value = |list: &Vec<Source>| list.iter().any(|it| matches!(it, Source::Term(_)));
    lists.multi_cartesian_product().filter(reads_value).collect()
}

/// What the root is for each of the 16 least values of `index`.
fn table(region: &Region, index: TermId) -> Source {
    let lanes = Sample::new(&region.terms, 0, Some(index)).numbers(region.root);
    Source::Constant(lanes.into_iter().map(|it| Literal::Number(it.unwrap_or(0))).collect())
}

/// The lanes of all terms on one input.
struct Sample {
    algebra: Algebra,
    term_to_lanes: Vec<Vec<Lane>>,
}

impl Sample {
    /// The lanes of `counting` count from 0 to 15.
    fn new(terms: &Terms, seed: u64, counting: Option<TermId>) -> Sample {
        let (mut algebra, mut rng) = (Algebra::default(), fastrand::Rng::with_seed(seed));
        let mut term_to_lanes: Vec<Vec<Lane>> = Vec::new();
        for (id, term) in terms.iter() {
            let size @ Size { width, .. } = term.size();
            let mut number = |at: usize| match Some(id) == counting {
                true => at as u128 % 16,
                // Clamps hide all that they do to large numbers.
                false => (rng.i128(..) >> rng.u32(128 - width.min(127)..128)) as u128,
            };
            let operand = |&arg: &TermId| Operand {
                width: terms[arg].width,
                is_float: false,
                lanes: &term_to_lanes[arg.index()],
            };
            let lanes = match matches!(term.head, Head::Input(_)) || Some(id) == counting {
                true => {
                    (0..size.count()).map(|at| Some(algebra.constant(width, number(at)))).collect()
                }
                false => algebra.lanes_of((id, term), &term.args.iter().map(operand).collect_vec()),
            };
            term_to_lanes.push(lanes);
        }
        Sample { algebra, term_to_lanes }
    }

    /// `None` is poison.
    fn numbers(&self, id: TermId) -> Vec<Option<u128>> {
        self.term_to_lanes[id.index()]
            .iter()
            .map(|&it| self.algebra.terms[it?].constant())
            .collect()
    }
}
