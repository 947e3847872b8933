//! The one limit that every cost model shares: no cheap instructions pay for a slow one.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::semantics::Op;
use crate::semantics::term::{TermId, Terms};

/// One lane of a division, a remainder or a square root.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Slow {
    /// A back end multiplies where the divisor is a constant.
    is_by_variable: bool,
    width: u32,
    /// Integer divisions are all alike.
    kind: Op,
}

/// Whether the instructions `new` have a slow operation that no one of `old` is as slow as.
pub(crate) fn adds_slow(terms: &Terms, old: &[TermId], new: &[TermId]) -> bool {
    let lanes = |&id: &TermId| {
        let term = &terms[id];
        let slow = term.op().filter(|op| op.is_slow()).map(|op| Slow {
            is_by_variable: !op.divides() || !terms[term.args[1]].is_literal(),
            width: term.width,
            kind: if op.divides() { Op::UDiv } else { op },
        });
        slow.into_iter().cycle().take(term.size().count())
    };
    let mut new = new.iter().flat_map(lanes).sorted_by_key(|&it| Reverse(it)).peekable();
    let mut spare =
        if new.peek().is_some() { old.iter().flat_map(lanes).collect_vec() } else { Vec::new() };
    spare.sort_by_key(|it| (it.width, it.is_by_variable));
    !new.all(|own| {
        let covers = |it: &Slow| {
            it.kind == own.kind
                && it.width >= own.width
                && (it.is_by_variable || !own.is_by_variable)
        };
        spare.iter().position(covers).map(|at| spare.remove(at)).is_some()
    })
}
