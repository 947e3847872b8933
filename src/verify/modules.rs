//! Two modules, with globals matched by name.
//!
//! Invariant: whatever differs between them is proved, known to be harmless, or in the report.

use rustc_hash::FxHashMap;

use super::report::{Outcome, Report, Subject};
use super::verifier::{Direction, Verifier, find};
use crate::error::Error;
use crate::gate::refine::report::Verdict;
use crate::ir::{Definition, Module};
use crate::target::llvm::Tools;

impl Verifier<'_> {
    /// Checks all of the second module against the first, or only the pair that the user named.
    pub(crate) fn modules(&self, modules: [&Module; 2], tools: &Tools) -> Result<Report, Error> {
        let (source, target) = (self.names.source, self.names.target);
        let mut report = match source.or(target).zip(target.or(source)) {
            Some((source, target)) => {
                self.one_pair(modules, [find(modules[0], source)?, find(modules[1], target)?])?
            }
            None => self.whole(modules)?,
        };
        if !have_one_target(modules, tools) {
            let reason = "the triples or the data layouts differ".into();
            report.results.push(Outcome::unknown(Subject::Module, "target", reason, false));
        }
        Ok(report)
    }

    fn one_pair<'m>(
        &self,
        modules: [&'m Module; 2],
        pair: [&'m Definition; 2],
    ) -> Result<Report, Error> {
        let alone =
            |it: Direction<'m>| Direction { comparison: it.comparison.for_one_pair(), ..it };
        let directions: Vec<_> = self.directions(modules).into_iter().map(alone).collect();
        Ok(Report::new(self.options.undef, self.check_all(&directions, &[pair], false)?, 0))
    }

    fn whole(&self, [before, after]: [&Module; 2]) -> Result<Report, Error> {
        let name_to_definition: FxHashMap<&str, &Definition> =
            after.definitions.iter().map(|it| (&*it.name, it)).collect();
        let pairs = before.definitions.iter();
        let pairs = pairs.filter_map(|old| Some([old, *name_to_definition.get(&*old.name)?]));
        let directions = self.directions([before, after]);
        let comparison = &directions[0].comparison;
        let (mut unchanged, changed): (Vec<_>, Vec<_>) = pairs
            .partition(|[old, new]| !comparison.layout_differs && comparison.identical(old, new));
        unchanged.iter().try_for_each(|[old, _]| before.function(old).map(drop))?;
        let is_lost = |it: &Definition| !before.is_discardable(it) && !after.declares(&it.name);
        if before.definitions.iter().any(is_lost) && !before.shares_a_global_with(after) {
            let files = format!("{} and {}", before.file, after.file);
            return Err(Error::Usage(format!("{files} define no function of the same name")));
        }
        let mut results = self.check_all(&directions, &changed, true)?;
        for direction in &directions {
            unchanged.retain(|[it, _]| !direction.has_unproved(&it.name));
            direction.add_differences(&mut results);
        }
        Ok(Report::new(self.options.undef, results, unchanged.len()))
    }
}

impl Direction<'_> {
    fn has_unproved(&self, global: &str) -> bool {
        self.comparison.has_changed(global.as_bytes())
            && self.comparison.unproved_globals.iter().any(|it| it.0 == global)
    }

    /// Adds what differs outside the bodies. A function keeps one outcome, and a refutation.
    fn add_differences(&self, results: &mut Vec<Outcome>) {
        let own = results.iter().enumerate().filter(|it| it.1.reversed == self.reversed);
        let name_to_result: FxHashMap<String, usize> =
            own.map(|(at, it)| (it.source.clone(), at)).collect();
        for (name, reason) in &self.comparison.unproved_globals {
            let is_function = self.modules.iter().all(|it| it.defines_function(name.as_bytes()));
            let subject = if is_function { Subject::Function } else { Subject::Global };
            let unknown = Outcome::unknown(subject, name, reason.clone(), self.reversed);
            match name_to_result.get(name).map(|&at| &mut results[at]) {
                Some(Outcome { verdict: Verdict::Refuted { .. }, .. }) => {}
                Some(outcome) => *outcome = unknown,
                None => results.push(unknown),
            }
        }
        for (name, reason) in self.comparison.unproved_directives() {
            results.push(Outcome::unknown(Subject::Module, &name, reason, self.reversed));
        }
    }
}

/// LLVM fills in a missing layout and brings an old one up to date, so it is asked where the
/// lines differ.
fn have_one_target(modules: [&Module; 2], tools: &Tools) -> bool {
    let [old, new] = modules.map(Module::target_lines);
    let completed = |lines: &str| {
        let text = tools.run("opt", &["-S"], lines.as_bytes()).ok()?;
        Some(Module::parse("opt", &text).ok()?.target_lines())
    };
    old == new || completed(&old).is_some_and(|old| old == new || Some(old) == completed(&new))
}
