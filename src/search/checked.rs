//! Merges the constants of `checked(x op a, b)`, for a `with.overflow` call that is used whole.

use crate::gate::judge::{Judge, Proof};
use crate::gate::region::Region;
use crate::semantics::term::TermId;
use crate::semantics::{Int, Op, evaluate};
use crate::solve::Budget;

/// Proofs that one checked operation on `x` and a constant gives each of the two results.
pub(crate) fn merge_constants(parts: [&Region; 2], budget: Budget) -> Option<[Proof; 2]> {
    let (_, [a, b]) = operands(parts[0])?;
    let guesses = [(Op::Add, a, b), (Op::Sub, a, b), (Op::Sub, b, a), (Op::Mul, a, b)];
    let guesses = guesses.map(|(op, a, b)| evaluate(op, a.width, &[a, b]));
    let own = parts[1].terms[parts[1].root].op()?;
    itertools::iproduct!([own, Op::SAddO, Op::UAddO], guesses).find_map(|(checked, merged)| {
        let prove = |region: &Region, op: Op| {
            let mut terms = region.terms.clone();
            let args = [operands(region)?.0, terms.constant(a.width, merged)];
            let root = terms.operation(op, terms[region.root].width, &args);
            Judge::new(region, budget).examine(&terms, &root.into()).ok()
        };
        Some([prove(parts[0], checked.wrapping()?)?, prove(parts[1], checked)?])
    })
}

/// `x`, `a` and `b`.
fn operands(region: &Region) -> Option<(TermId, [Int; 2])> {
    let terms = &region.terms;
    let split = |id: TermId| match terms[id].args[..] {
        [operand, last] if region.dies(id) => {
            Some((operand, Int::new(terms[last].width, terms[last].constant()?)))
        }
        _ => None,
    };
    let (inner, b) = split(region.root)?;
    let (x, a) = split(inner).filter(|it| it.1.width == b.width)?;
    Some((x, [a, b]))
}
