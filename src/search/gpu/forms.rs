//! Candidates for an ordinary region that the samples, the prices or a rule would pass over.

use super::effort::{improvement, longer};
use crate::gate::judge::{Judge, Proof};
use crate::gate::region::Region;
use crate::ir::{Function, InstId, Kind, Value};
use crate::search::Improvement;
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{CLASSES, Flags, Format, Int, Op, Sort, Subtarget, convert_exactly};
use crate::solve::Budget;

/// The ordered and the unordered "greater" and "less" predicates of `fcmp`, by number.
const INEQUALITIES: [u8; 8] = [4, 2, 5, 3, 12, 10, 13, 11];

/// Whether `id` could have such a form. `for_machines` says that machine instructions count.
pub(crate) fn has_forms(
    function: &Function,
    id: InstId,
    subtarget: Subtarget,
    for_machines: bool,
) -> bool {
    let inst = &function[id];
    match inst.kind {
        Kind::Mixed(op @ (Op::Median | Op::QuietMedian), _) => {
            let is_extended = |it: InstId| matches!(function[it].kind, Kind::Mixed(Op::FPExt, _));
            inst.operands.iter().any(|operand| match operand.value {
                Value::Int(bits) => operand.ty.lane_width().is_some_and(|it| signals(it, bits)),
                _ => subtarget.has(op, 16, 16) && operand.inst().is_some_and(is_extended),
            })
        }
        Kind::Mixed(Op::LegacyMul, flags) => flags.contains(Flags::NSZ),
        // No table has the prices of these generations.
        Kind::Op(Op::Select, _) | Kind::Mixed(Op::Select, _) => {
            for_machines && subtarget.newest < 8 && inst.ty.lane_width() == Some(32)
        }
        _ => false,
    }
}

/// A proved form of the root.
pub(crate) fn form(region: &Region, budget: Budget) -> Option<Improvement> {
    let (mut terms, root) = (region.terms.clone(), &region.terms[region.root]);
    let is_signal =
        |&it: &TermId| terms[it].constant().is_some_and(|bits| signals(root.width, bits));
    let (rule, candidates) = match root.op()? {
        Op::Select => ("form-legacy-min-max", legacy_extremes(region, &mut terms)?),
        // The samples read a signalling NaN as a quiet one.
        Op::Median if root.args[..2].iter().any(is_signal) => {
            ("median-after-signal", vec![root.args[2]])
        }
        // A graph's nodes have no flags, so it would offer the sum that mends the sign of a zero.
        Op::LegacyMul => {
            let plain = Term { head: Head::Op(Op::FMul, root.flags()), ..root.clone() };
            ("legacy-mul-either-zero", vec![terms.push(plain)])
        }
        _ => ("median-of-halves", vec![in_halves(region, &mut terms)?]),
    };
    let mut judge = Judge::new(region, longer(budget));
    let proof = candidates.into_iter().find_map(|it| judge.examine(&terms, &it.into()).ok())?;
    Some(improvement(proof, Some(vec![rule.to_string()])))
}

fn signals(width: u32, bits: u128) -> bool {
    CLASSES[Format::of(width).class(bits)] == "snan"
}

/// The root on the halves that its operands were extended from, or that constants are. As a rule it
/// would need a copy for each place of a constant, and more time to check than a rule gets.
fn in_halves(region: &Region, terms: &mut Terms) -> Option<TermId> {
    let root = &region.terms[region.root];
    let half = |&id: &TermId| match region.terms[id].head {
        Head::Const(bits) => {
            Some(terms.constant(16, convert_exactly(Int::new(root.width, bits), 16)?))
        }
        Head::Op(Op::FPExt, _) if region.dies(id) => {
            Some(region.terms[id].args[0]).filter(|&it| region.terms[it].width == 16)
        }
        _ => None,
    };
    let halves: Vec<TermId> = root.args.iter().map(half).collect::<Option<_>>()?;
    let narrow = terms.operation(root.op().filter(|_| root.width > 16)?, 16, &halves);
    Some(terms.operation(Op::FPExt, root.width, &[narrow]))
}

/// Proves that `llvm.fma` with `flags` may take the place of the root, on the same operands.
pub(crate) fn fused(region: &Region, flags: Flags, budget: Budget) -> Option<Proof> {
    let mut terms = region.terms.clone();
    let fused = terms.push(Term { head: Head::Op(Op::Fma, flags), ..terms[region.root].clone() });
    Judge::new(region, longer(budget)).examine(&terms, &fused.into()).ok()
}

/// The selects between the very floats that they compare, which are one instruction before gfx8.
fn legacy_extremes(region: &Region, terms: &mut Terms) -> Option<Vec<TermId>> {
    let &[condition, first, second] = &terms[region.root].args[..] else { return None };
    let is_float = region.notes[region.root.index()].sort == Sort::Float;
    // With a constant arm, `llc` makes an IEEE minimum of it.
    let as_float = |arm: TermId| match terms[arm].op() {
        Some(Op::ToBits) => Some(terms[arm].args[0]),
        _ => (is_float && terms[arm].constant().is_none()).then_some(arm),
    };
    let ([a, b], compare) = ([as_float(first)?, as_float(second)?], &terms[condition]);
    let is_compared = compare.args.contains(&a) && compare.args.contains(&b);
    compare
        .op()?
        .float_outcomes()
        .filter(|_| !(is_float && is_compared) && region.dies(condition))?;
    let compare = |outcomes: u8| {
        let (op, is_swapped) = Op::from_float_outcomes(outcomes);
        terms.operation(op, 1, &if is_swapped { [b, a] } else { [a, b] })
    };
    let conditions = if is_compared { vec![condition] } else { INEQUALITIES.map(compare).into() };
    let select = |condition: TermId| {
        let select = terms.operation(Op::Select, 32, &[condition, a, b]);
        if is_float { select } else { terms.operation(Op::ToBits, 32, &[select]) }
    };
    Some(conditions.into_iter().map(select).collect())
}
