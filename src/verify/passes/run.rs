//! Checks the passes of a pipeline in turn, until one goes wrong.
//!
//! Invariant: if every result is proved, then what the whole pipeline gives in one run of `opt`
//! refines its input.

use itertools::Itertools;
use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

use super::pipeline::{Pass, split};
use super::reduce::Reducer;
use crate::error::Error;
use crate::gate::refine::report::Verdict;
use crate::ir::Module;
use crate::target::llvm::Tools;
use crate::verify::report::{Outcome, PassSummary, Report, Subject};
use crate::verify::verifier::Verifier;

impl Verifier<'_> {
    pub(crate) fn passes(
        &self,
        input: &Module,
        pipeline: &str,
        tools: &Tools,
    ) -> Result<Report, Error> {
        let passes = split(pipeline, tools)?;
        let quiet = Verifier { progress: &|_, _| {}, ..*self };
        let first = tools.run("opt", &["-S"], input.text)?;
        let mut report = Report { passes: Some(Vec::new()), ..self.report(Vec::new(), 0) };
        let mut texts = vec![first.clone()];
        // Several passes are checked at once, since one function may take most of a pass's time.
        for (count, batch) in passes.chunks(rayon::current_num_threads()).enumerate() {
            (self.progress)(count * rayon::current_num_threads(), passes.len());
            texts.drain(..texts.len() - 1);
            let failure = batch.iter().find_map(|pass| {
                let failed = |error| Error::Llvm(format!("in `{}`, {error}", pass.pipeline));
                pass.run(&texts[texts.len() - 1], tools)
                    .map(|it| texts.push(it))
                    .map_err(failed)
                    .err()
            });
            let pairs = texts.iter().tuple_windows().collect_vec();
            let checks: Vec<_> =
                pairs.par_iter().map(|(old, new)| quiet.texts(old, new, tools)).collect();
            for ((pass, text), checked) in batch.iter().zip(&texts).zip(checks) {
                quiet.add(&mut report, pass, text, checked?, tools)?;
                if report.culprit.is_some() {
                    return Ok(report);
                }
            }
            failure.map_or(Ok(()), Err)?;
        }
        // In one run, passes share analyses and take turns on each function, so the result may differ.
        let whole = Pass { name: "the whole pipeline".into(), pipeline: pipeline.into() };
        let (stepwise, real) = (&texts[texts.len() - 1], whole.run(&first, tools)?);
        let checked = quiet.whole_pipeline([&first, stepwise, &real], tools)?;
        if !checked.results.is_empty() {
            quiet.add(&mut report, &whole, &first, checked, tools)?;
        }
        Ok(report)
    }

    /// The real result need not refine the stepwise one, so only the input can refute it.
    fn whole_pipeline(
        &self,
        [input, stepwise, real]: [&[u8]; 3],
        tools: &Tools,
    ) -> Result<Report, Error> {
        let mut report = self.texts(stepwise, real, tools)?;
        let is_open = |it: &&mut Outcome| {
            it.subject == Subject::Function && !matches!(it.verdict, Verdict::Proved { .. })
        };
        let open = report.results.iter_mut().filter(is_open).collect_vec();
        let names = open.iter().map(|it| it.source.clone()).collect_vec();
        if names.is_empty() {
            return Ok(report);
        }
        let mut direct = Verifier { functions: &names, ..*self }.texts(input, real, tools)?.results;
        for outcome in open {
            match direct.iter().position(|it| it.source == outcome.source) {
                Some(at) => *outcome = direct.swap_remove(at),
                None => outcome.doubt("it differs from what the passes give one at a time"),
            }
        }
        Ok(report)
    }

    /// Adds what `pass` did to `input`.
    fn add(
        &self,
        report: &mut Report,
        pass: &Pass,
        input: &[u8],
        mut checked: Report,
        tools: &Tools,
    ) -> Result<(), Error> {
        let summaries = report.passes.get_or_insert_default();
        for outcome in &mut checked.results {
            outcome.pass = Some(summaries.len());
            if outcome.is_refuted() {
                let mut reducer = Reducer::new(*self, pass, &outcome.source, tools);
                match reducer.start(input)? {
                    Some(listing) if report.culprit.is_none() => {
                        report.culprit = Some(reducer.finish(listing, summaries.len())?);
                    }
                    Some(_) => {}
                    None => {
                        outcome.doubt("the pass relies on knowing every use of an internal global")
                    }
                }
            }
        }
        let Pass { name, pipeline } = pass;
        let (name, pipeline, unchanged) = (name.clone(), pipeline.clone(), checked.unchanged);
        summaries.push(PassSummary { name, pipeline, unchanged });
        report.unchanged += unchanged;
        report.results.append(&mut checked.results);
        Ok(())
    }
}
