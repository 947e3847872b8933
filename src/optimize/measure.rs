//! Takes back the changes that make the machine code worse.

use indicatif::ProgressBar;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use similar::TextDiff;

use super::{Engine, Job, Optimized};
use crate::error::Error;
use crate::optimize::report::{Counts, Machine};
use crate::target::llvm::Tools;
use crate::target::{Assembly, assemble_both};

impl Job<'_> {
    /// `optimized` without the changes to the functions for which `llc` then emits more.
    pub(crate) fn measure(
        &mut self,
        engine: &Engine,
        tools: &Tools,
        optimized: Optimized,
    ) -> Result<Optimized, Error> {
        let is_changed = |counts: &Counts| {
            counts.changes + counts.axioms > 0
                || counts.instructions_after < counts.instructions_before
        };
        let changed = optimized
            .report
            .functions
            .iter()
            .filter(|it| is_changed(&it.counts))
            .map(|it| it.name.clone())
            .collect_vec();
        let assembled = assemble_both(
            tools,
            &self.options.request(),
            self.module.text,
            &optimized.text,
            &changed,
        )?;
        let mut name_to_machine = FxHashMap::default();
        for (name, sides) in changed.iter().zip(assembled) {
            match sides.filter(|[old, new]| new.instructions <= old.instructions) {
                Some(sides) => _ = name_to_machine.insert(name, machine(&sides)),
                None => self.spared.push(name.clone()),
            }
        }
        // The engine remembers its searches, so the second run is short.
        let mut kept = if self.spared.is_empty() {
            optimized
        } else {
            self.finish(self.run(engine, &ProgressBar::hidden())?)
        };
        for function in &mut kept.report.functions {
            function.machine = name_to_machine.remove(&function.name);
        }
        let (version, worse) = (tools.version("llc")?, self.spared.len());
        kept.report.notes.push(format!("--measure: llc {version} made {worse} of {} changed functions larger; those stay as they were", changed.len()));
        Ok(kept)
    }
}

fn machine([old, new]: &[Assembly; 2]) -> Machine {
    Machine {
        instructions_before: old.instructions,
        instructions_after: new.instructions,
        diff: TextDiff::from_lines(&old.text, &new.text).unified_diff().to_string(),
    }
}
