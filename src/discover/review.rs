//! Holds folds against what LLVM's reviewers ask first.

use std::sync::Arc;

use itertools::Itertools;
use rayon::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};

use super::catalog::{Entry, rule_file};
use super::findings::Machine;
use super::lit::{Sample, Test};
use super::matcher::{bindings, prove};
use super::novelty::{Combined, Examples};
use super::patch::{Patch, for_instcombine};
use crate::discover::fold::{Fold, read_pairs};
use crate::error::Error;
use crate::ir::Module;
use crate::rules::{Rule, RuleSet};
use crate::semantics::Op;
use crate::target::llvm::Tools;
use crate::target::{Model, Request};

/// In all guards of a rule together.
const MAX_GUARD_OPERATIONS: usize = 6;

/// Each fold on the forms that InstCombine leaves, if it still saves an instruction there, and
/// whether LLVM would take it.
pub(super) fn restate(tools: &Tools, folds: &[&Fold]) -> Result<Vec<(Fold, bool)>, Error> {
    if folds.is_empty() {
        return Ok(Vec::new());
    }
    let combined = Examples::new(folds.iter().map(|&it| (it, false))).combined(tools)?;
    let canonical = |(combined, &fold): (Combined, &&Fold)| {
        let is_changed = combined.changes_source || combined.changes_target;
        let new = combined
            .fold
            .filter(|it| is_changed && it.instructions_saved() > 0 && it.holds() == Some(true));
        new.map_or_else(|| fold.clone(), |it| it.shrink(&Model::ir()))
    };
    let folds: Vec<Fold> = combined.into_par_iter().zip(folds).map(canonical).collect();
    let examples = Examples::new(folds.iter().map(|it| (it, false)));
    let judged = folds.iter().zip(examples.combined(tools)?).zip(examples.assembly(tools)?);
    let is_welcome = |((fold, combined), assembly): ((&Fold, Combined), Vec<Machine>)| {
        // One that InstCombine makes already is of use to `opt --rules`.
        (
            fold.clone(),
            combined.fold.is_none() && combined.changes_source
                || against(fold, &combined, &assembly).is_empty(),
        )
    };
    Ok(judged.map(is_welcome).collect())
}

/// Asks `opt` whether each is new.
pub(crate) fn judge_novelty(tools: &Tools, entries: &mut [Entry]) -> Result<(), Error> {
    let verdicts = examples(entries)?.1.novelty(tools)?;
    entries.iter_mut().zip(verdicts).for_each(|(entry, it)| entry.novelty = Some(it));
    Ok(())
}

/// Compiles both sides of each for the user's target.
pub(crate) fn measure(
    tools: &Tools,
    request: &Request,
    entries: &mut [Entry],
) -> Result<(), Error> {
    let machines = examples(entries)?.1.machine(tools, request)?;
    entries.iter_mut().zip(machines).for_each(|(entry, it)| entry.machine = Some(it));
    Ok(())
}

/// Gives each its novelty, its assembly, its objections, its patch and its lit test.
pub(crate) fn review(tools: &Tools, entries: &mut [Entry]) -> Result<(), Error> {
    judge_novelty(tools, entries)?;
    let (folds, examples) = examples(entries)?;
    let findings = folds.into_iter().zip(examples.combined(tools)?).zip(examples.assembly(tools)?);
    findings.collect_vec().into_par_iter().zip(entries).try_for_each(
        |(((fold, combined), assembly), entry)| {
            let (rules, is_new, it) = (rules_of(entry)?, entry.is_new(), &mut entry.evidence);
            it.objections = if is_new { against(&fold, &combined, &assembly) } else { Vec::new() };
            it.objections.extend(against_rule(&rules[0], &it.open_widths));
            it.assembly = assembly;
            let patches: Result<Vec<Patch>, String> =
                rules.iter().map(|it| Patch::of(it)).collect();
            it.objections
                .extend(patches.as_ref().err().map(|it| format!("no patch, as the rule has {it}")));
            it.patch = patches.ok().map(|it| for_instcombine(&it));
            let test =
                Test::of(tools, &rules, sample_in(&rules[0], &fold))?.text("-passes=instcombine");
            it.test = test.unwrap_or_else(|| it.test.clone());
            it.is_reviewed = true;
            Ok(())
        },
    )
}

/// The rule of a find, and then its variants.
pub(super) fn rules_of(entry: &Entry) -> Result<Vec<Arc<Rule>>, Error> {
    let set = RuleSet::parse(&entry.evidence.name, &rule_file([&entry.evidence.rule]))?;
    match set.rules() {
        [] => Err(Error::Usage(format!("{}: this find has no rule", entry.evidence.name))),
        rules => Ok(rules.to_vec()),
    }
}

fn examples(entries: &[Entry]) -> Result<(Vec<Fold>, Examples), Error> {
    let read = |it: &Entry| {
        let module = Module::parse(&it.evidence.name, it.evidence.example.as_bytes())?;
        Ok::<_, Error>(read_pairs(&module)?.swap_remove(0).1)
    };
    let folds: Vec<Fold> = entries.iter().map(read).try_collect()?;
    let promised = entries.iter().map(|it| it.evidence.example.contains(" noundef "));
    let examples = Examples::new(folds.iter().zip(promised));
    Ok((folds, examples))
}

fn against(fold: &Fold, combined: &Combined, assembly: &[Machine]) -> Vec<String> {
    let divisions = |root| {
        fold.terms
            .cone(&[root])
            .iter()
            .filter(|&&it| fold.terms[it].op().is_some_and(Op::is_slow))
            .count()
    };
    let reasons = [
        (combined.changes_source, "InstCombine changes its left side first"),
        (combined.changes_target, "InstCombine rewrites its right side"),
        (divisions(fold.after) > divisions(fold.before), "it adds a division"),
    ];
    let longer = assembly.iter().filter(|it| it.instructions_saved < 0);
    let longer = longer.map(|it| format!("more machine code on {}", it.architecture()));
    reasons.iter().filter(|it| it.0).map(|it| it.1.to_string()).chain(longer).collect()
}

fn against_rule(rule: &Rule, open_widths: &str) -> Vec<String> {
    let operations: usize =
        rule.guards.iter().filter(|it| !it.implicit).map(|it| it.text.matches('(').count()).sum();
    // Reviewers take a proof at narrow widths where solvers cannot do more.
    let is_hard = rule.has(|op| op == Op::Mul || op.divides());
    let reasons = [
        (operations > MAX_GUARD_OPERATIONS, "its guard is long"),
        (!open_widths.is_empty() && !is_hard, "it is not proved at all widths"),
    ];
    reasons.iter().filter(|it| it.0).map(|it| it.1.to_string()).collect()
}

/// The widths and the constants with which `rule` applies to `fold`.
fn sample_in(rule: &Rule, fold: &Fold) -> Option<Sample> {
    let region = fold.region();
    let binding =
        bindings(rule, &region).into_iter().find(|it| prove(rule, &region, it).is_ok())?;
    let constant = |id: &Option<_>| id.and_then(|id| region.terms[id].constant()).unwrap_or(0);
    Some(Sample {
        constants: binding.variables.iter().map(constant).collect(),
        widths: binding.widths,
    })
}
