//! Takes back the changes that make the machine code worse.

use indicatif::ProgressBar;
use itertools::Itertools;

use super::{Engine, Job, Optimized};
use crate::error::Error;
use crate::optimize::report::Counts;
use crate::target::llvm::Tools;
use crate::target::worse_functions;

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
        self.spared = worse_functions(
            tools,
            &self.options.request(),
            self.module.text,
            &optimized.text,
            &changed,
        )?;
        // The engine remembers its searches, so the second run is short.
        let mut kept = if self.spared.is_empty() {
            optimized
        } else {
            self.finish(self.run(engine, &ProgressBar::hidden())?)
        };
        let (version, worse) = (tools.version("llc")?, self.spared.len());
        kept.report.notes.push(format!("--measure: llc {version} made {worse} of {} changed functions larger; those stay as they were", changed.len()));
        Ok(kept)
    }
}
