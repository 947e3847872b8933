//! What is asked: two functions, and what may be assumed of their inputs.

use std::time::Duration;

use crate::ir::{Comparison, Function, Interface};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    /// Inputs may be undef.
    pub(crate) undef: bool,
    /// Arguments may be poison.
    pub(crate) poison: bool,
    /// How often each loop of the source may go round in the search for a counterexample.
    pub(crate) source_unroll: Option<u32>,
    pub(crate) target_unroll: Option<u32>,
    pub(crate) bidirectional: bool,
    /// A refutation comes with repairs.
    pub(crate) repairs: bool,
    /// For each pair. Without it the budgets are deterministic.
    pub(crate) timeout: Option<Duration>,
    pub(crate) keep_scripts: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            undef: true,
            poison: true,
            source_unroll: None,
            target_unroll: None,
            bidirectional: false,
            repairs: true,
            timeout: None,
            keep_scripts: false,
        }
    }
}

pub(crate) struct Pair<'a> {
    pub(super) source: &'a Function<'a>,
    pub(super) target: &'a Function<'a>,
    pub(super) interfaces: &'a [Interface<'a>; 2],
    pub(super) comparison: &'a Comparison<'a>,
}

impl<'a> Pair<'a> {
    pub(crate) fn new(
        source: &'a Function<'a>,
        target: &'a Function<'a>,
        interfaces: &'a [Interface<'a>; 2],
        comparison: &'a Comparison<'a>,
    ) -> Pair<'a> {
        Pair { source, target, interfaces, comparison }
    }
}
