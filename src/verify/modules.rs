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
    /// Checks all of the second module against the first, or only the functions that the user named.
    pub(crate) fn modules(&self, modules: [&Module; 2], tools: &Tools) -> Result<Report, Error> {
        let (source, target) = (self.names.source, self.names.target);
        let mut report = match source.or(target).zip(target.or(source)) {
            Some((source, target)) => {
                let pair = [find(modules[0], source)?, find(modules[1], target)?];
                self.report(self.check_all(&self.apart(modules), &[pair], false)?, 0)
            }
            None if !self.functions.is_empty() => self.chosen(modules)?,
            None => self.whole(modules)?,
        };
        if !have_one_target(modules, tools) {
            let reason = "the triples or the data layouts differ".into();
            report.results.push(Outcome::unknown(Subject::Module, "target", reason, false));
        }
        Ok(report)
    }

    /// For checks of single pairs, whose callees nobody checks.
    fn apart<'m>(&self, modules: [&'m Module; 2]) -> Vec<Direction<'m>> {
        let alone =
            |it: Direction<'m>| Direction { comparison: it.comparison.for_one_pair(), ..it };
        self.directions(modules).into_iter().map(alone).collect()
    }

    fn chosen(&self, modules: [&Module; 2]) -> Result<Report, Error> {
        let directions = self.apart(modules);
        let comparison = &directions[0].comparison;
        let pairs = namesakes(modules).filter(|[it, _]| self.functions.contains(&it.name));
        let (unchanged, changed): (Vec<_>, Vec<_>) = pairs.partition(|[old, new]| {
            comparison.unproved_globals.is_empty() && comparison.is_unchanged(old, new)
        });
        let mut results = self.check_all(&directions, &changed, true)?;
        for direction in &directions {
            direction
                .add_differences(&mut results, |name| self.functions.iter().any(|it| it == name));
        }
        Ok(self.report(results, unchanged.len()))
    }

    fn whole(&self, [before, after]: [&Module; 2]) -> Result<Report, Error> {
        let directions = self.directions([before, after]);
        let comparison = &directions[0].comparison;
        let (mut unchanged, changed): (Vec<_>, Vec<_>) =
            namesakes([before, after]).partition(|[old, new]| comparison.is_unchanged(old, new));
        let is_lost = |it: &Definition| !before.is_discardable(it) && !after.declares(&it.name);
        if before.definitions.iter().any(is_lost) && !before.shares_a_global_with(after) {
            let files = format!("{} and {}", before.file, after.file);
            return Err(Error::Usage(format!("{files} define no function of the same name")));
        }
        let mut results = self.check_all(&directions, &changed, true)?;
        for direction in &directions {
            unchanged.retain(|[it, _]| !direction.has_unproved(&it.name));
            direction.add_differences(&mut results, |_| true);
            for (name, reason) in direction.comparison.unproved_directives() {
                results.push(Outcome::unknown(Subject::Module, &name, reason, direction.reversed));
            }
        }
        Ok(self.report(results, unchanged.len()))
    }
}

impl Direction<'_> {
    fn has_unproved(&self, global: &str) -> bool {
        self.comparison.has_changed(global.as_bytes())
            && self.comparison.unproved_globals.iter().any(|it| it.0 == global)
    }

    /// Adds what differs in globals, bodies apart. A function keeps one outcome, and a refutation.
    fn add_differences(&self, results: &mut Vec<Outcome>, matters: impl Fn(&str) -> bool) {
        let own = results.iter().enumerate().filter(|it| it.1.reversed == self.reversed);
        let name_to_result: FxHashMap<String, usize> =
            own.map(|(at, it)| (it.source.clone(), at)).collect();
        for (name, reason) in self.comparison.unproved_globals.iter().filter(|it| matters(&it.0)) {
            let is_function = self.modules.iter().all(|it| it.defines_function(name.as_bytes()));
            let subject = if is_function { Subject::Function } else { Subject::Global };
            let unknown = Outcome::unknown(subject, name, reason.clone(), self.reversed);
            match name_to_result.get(name).map(|&at| &mut results[at]) {
                Some(Outcome { verdict: Verdict::Refuted { .. }, .. }) => {}
                Some(outcome) => *outcome = unknown,
                None => results.push(unknown),
            }
        }
    }
}

fn namesakes<'m>([before, after]: [&'m Module; 2]) -> impl Iterator<Item = [&'m Definition; 2]> {
    let name_to_definition: FxHashMap<&str, &Definition> =
        after.definitions.iter().map(|it| (&*it.name, it)).collect();
    before
        .definitions
        .iter()
        .filter_map(move |old| Some([old, *name_to_definition.get(&*old.name)?]))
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
