//! Hands pairs of definitions to the gate, on all cores.
//!
//! Invariant: the outcomes, and the first error, are the same for any number of threads.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use rayon::prelude::{ParallelBridge, ParallelIterator};

use super::report::{FORMAT_VERSION, Outcome, Report, Subject};
use crate::error::Error;
use crate::gate::refine::{Options, Pair, check, headers};
use crate::ir::{Comparison, Definition, Module};

/// The names that the user gave for the two sides.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Names<'a> {
    pub(crate) source: Option<&'a str>,
    pub(crate) target: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub(crate) struct Verifier<'a> {
    pub(crate) options: Options,
    pub(crate) names: Names<'a>,
    /// Of two modules, only these functions are checked, unless there are none.
    pub(crate) functions: &'a [String],
    /// Hears how much of how much work is done.
    pub(crate) progress: &'a (dyn Fn(usize, usize) + Sync),
}

/// One way to compare two modules.
pub(super) struct Direction<'a> {
    pub(super) modules: [&'a Module<'a>; 2],
    pub(super) comparison: Comparison<'a>,
    /// The user's second side is the source.
    pub(super) reversed: bool,
}

impl Verifier<'_> {
    pub(super) fn report(&self, results: Vec<Outcome>, unchanged: usize) -> Report {
        Report {
            version: FORMAT_VERSION,
            undef_inputs: self.options.undef,
            poison_inputs: self.options.poison,
            results,
            unchanged,
            passes: None,
            culprit: None,
        }
    }

    /// Fails unless `module` defines the functions that the user has chosen.
    pub(crate) fn require_functions(&self, module: &Module) -> Result<(), Error> {
        self.functions.iter().try_for_each(|name| find(module, name).map(drop))
    }

    pub(super) fn directions<'m>(&self, [first, second]: [&'m Module; 2]) -> Vec<Direction<'m>> {
        let direction = |(modules, reversed): ([&'m Module; 2], bool)| Direction {
            modules,
            comparison: Comparison::new(modules[0], modules[1]),
            reversed,
        };
        let both = [([first, second], false), ([second, first], true)];
        both.into_iter().take(1 + usize::from(self.options.bidirectional)).map(direction).collect()
    }

    /// The outcomes of each pair in each direction. With `by_name`, differing signatures are no
    /// error.
    pub(super) fn check_all<'m>(
        &self,
        directions: &[Direction<'m>],
        pairs: &[[&'m Definition; 2]],
        by_name: bool,
    ) -> Result<Vec<Outcome>, Error> {
        let size = |pair: &[&Definition; 2]| pair[0].size() + pair[1].size();
        let (done, total) = (AtomicUsize::new(0), pairs.iter().map(size).sum());
        let check_both_ways = |(at, pair): (usize, &[&'m Definition; 2])| {
            let outcomes = directions.iter().map(|it| self.check_one(it, *pair, by_name)).collect();
            (self.progress)(done.fetch_add(size(pair), Ordering::Relaxed) + size(pair), total);
            (at, outcomes)
        };
        // The largest go first, so that no core is left alone with one at the end.
        let queue = pairs.iter().enumerate().sorted_by_key(|it| Reverse(size(it.1)));
        let checked: Vec<(usize, Result<Vec<Outcome>, Error>)> =
            queue.par_bridge().map(check_both_ways).collect();
        checked.into_iter().sorted_by_key(|it| it.0).map(|it| it.1).flatten_ok().collect()
    }

    fn check_one<'m>(
        &self,
        Direction { modules, comparison, reversed }: &Direction<'m>,
        [first, second]: [&'m Definition; 2],
        by_name: bool,
    ) -> Result<Outcome, Error> {
        let [old, new] = if *reversed { [second, first] } else { [first, second] };
        let functions = [modules[0].function(old)?, modules[1].function(new)?];
        let interfaces = &[modules[0].interface_of(old), modules[1].interface_of(new)];
        let pair = Pair::new(&functions[0], &functions[1], interfaces, comparison);
        let (source, target) = (old.name.clone(), new.name.clone());
        if !by_name && !headers::same_types(&pair) {
            let cause = format!("`@{source}` and `@{target}` have different signatures");
            return Err(at(modules[1], new, cause));
        }
        let (verdict, scripts) = check(&pair, self.options);
        let (subject, reversed) = (Subject::Function, *reversed);
        Ok(Outcome { subject, source, target, reversed, pass: None, verdict, scripts })
    }
}

pub(super) fn find<'m>(module: &'m Module, name: &str) -> Result<&'m Definition, Error> {
    let name = name.strip_prefix('@').unwrap_or(name);
    let missing = || Error::Usage(format!("{} does not define `@{name}`", module.file));
    module.definitions.iter().find(|it| it.name == name).ok_or_else(missing)
}

pub(super) fn at(module: &Module, definition: &Definition, cause: String) -> Error {
    Error::Syntax { file: module.file.to_string(), line: definition.line, column: 1, cause }
}
