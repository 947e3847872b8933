//! Checks that an earlier instruction computes what a later one does.

use crate::ir::{Function, InstId, Operand, Value};

/// The pairs of operands that must be the same for `earlier` to stand in for `root`. A constant
/// that is known only by its text has been compared here.
pub(super) fn operands_to_match(
    function: &Function,
    root: InstId,
    earlier: InstId,
) -> Option<Vec<[Value; 2]>> {
    let (old, new) = (&function[root], &function[earlier]);
    let is_alike = !new.is_deleted()
        && (old.is_pure() || old.is_opaque_operator())
        && function.dominates(earlier, root)
        && function.are_alike(earlier, root);
    let mut others: Vec<&Operand> = is_alike.then(|| new.operands.iter().collect())?;
    if old.kind.commutes() && old.operands[0].value != others[0].value {
        others.swap(0, 1);
    }
    let text = |it: &Operand| it.span.of(function.module.text);
    let pair = |(a, b): (&Operand, &Operand)| {
        (a.value != Value::Other || text(a) == text(b)).then_some([a.value, b.value])
    };
    old.operands.iter().zip(others).map(pair).collect()
}
