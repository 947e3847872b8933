//! Notices a target that lets later passes change results which the source had fixed.
//!
//! `reassoc`, `arcp`, `contract` and `afn` are in no formula, so no proof sees them being added.

use itertools::Itertools;

use crate::ir::{Cross, Function, Kind};
use crate::semantics::{Flags, Op};

/// A flag that the target's arithmetic has, if the source has it nowhere, or if the same operator
/// occurs less often without it than in the source.
pub(super) fn gained(source: &Function, target: &Function) -> Option<Flags> {
    let (old, new) = (operators(source), operators(target));
    let loose = new.iter().filter(|it| it.0.is_float_math());
    let loose =
        loose.flat_map(|&(op, flags)| (flags & Flags::REWRITE).iter().map(move |it| (op, it)));
    let is_gained = |&(op, flag): &(Op, Flags)| {
        let without = |all: &[(Op, Flags)]| {
            all.iter().filter(|it| it.0 == op && !it.1.contains(flag)).count()
        };
        !old.iter().any(|it| it.1.contains(flag)) || without(&new) < without(&old)
    };
    loose.unique().find(is_gained).map(|it| it.1)
}

fn operators(function: &Function) -> Vec<(Op, Flags)> {
    let all = function.cfg.order().iter().flat_map(|&block| function.instructions(block));
    let operator = |id| match function[id].kind {
        Kind::Mixed(op, flags) | Kind::Lanewise(op, flags) => Some((op, flags)),
        Kind::Cross(Cross::Reduce(op, flags)) => Some((op, flags)),
        _ => None,
    };
    all.filter_map(operator).collect()
}
