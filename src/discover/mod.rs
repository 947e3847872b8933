//! Finds folds in patterns and makes rules of them, a batch at a time.
//!
//! Invariant: a batch is stored whole before the next begins, so a run can stop at any moment.

mod catalog;
pub(crate) mod corpus;
mod enumerate;
mod evidence;
mod findings;
pub(crate) mod fold;
pub(crate) mod generalize;
mod harvest;
mod memo;
mod mend;
mod merge;
mod novelty;
pub(crate) mod occurrences;
mod session;

use std::sync::Arc;

use indicatif::ProgressBar;
use itertools::Itertools;

pub(crate) use catalog::{Catalog, Entry, Filter, rule_file};
pub(crate) use enumerate::{enumerate, operators_named};
pub(crate) use evidence::Evidence;
pub(crate) use harvest::{Pattern, harvest};
pub(crate) use memo::Memo;
pub(crate) use novelty::{judge_novelty, measure};
pub(crate) use session::Session;

use crate::batch::Shard;
use crate::discover::fold::Fold;
use crate::discover::generalize::generalize;
use crate::error::Error;
use crate::ir::Dialect;
use crate::rules::{Rule, RuleSet};
use crate::search::egraph::Book;
use crate::search::{Effort, Plan, search};
use crate::solve::Prover;
use crate::target::{Goal, Model};
use session::Searched;

/// Patterns for each thread in one batch, at each effort.
const BATCH: [(Effort, usize); 2] = [(Effort::Fast, 48), (Effort::Max, 8)];

pub(crate) struct Discovery<'a> {
    pub(crate) session: &'a mut Session,
    /// What is already known. A fold that these derive is no find.
    pub(crate) rules: Vec<Arc<Rule>>,
    pub(crate) model: Model,
    /// The hardest search that a pattern gets.
    pub(crate) effort: Effort,
    pub(crate) shard: Option<Shard>,
    pub(crate) memo: Memo,
}

impl Discovery<'_> {
    /// Searches all patterns quickly, and then in earnest, until `is_over`. Returns how many
    /// searches are left.
    pub(crate) fn run(
        &mut self,
        patterns: &[Pattern],
        progress: &ProgressBar,
        is_over: &dyn Fn() -> bool,
    ) -> Result<usize, Error> {
        self.session.update_hits(patterns)?;
        let present = Book::new(self.rules.iter().cloned());
        let mut found = self.session.rules()?;
        let mut left = 0;
        for &(effort, size) in &BATCH[..if self.effort == Effort::Max { 2 } else { 1 }] {
            let done = self.session.searched(effort)?;
            let is_ours =
                |it: &&Pattern| self.shard.is_none_or(|shard| shard.holds(it.key.as_bytes()));
            let pending = patterns.iter().filter(is_ours).filter(|it| !done.contains(&it.key));
            let pending = pending.collect_vec();
            progress.reset();
            progress.set_length(pending.len() as u64);
            for batch in pending.chunks(size * rayon::current_num_threads()) {
                if is_over() {
                    left += batch.len();
                    continue;
                }
                self.batch(batch, effort, &present, &mut found)?;
                progress.set_message(
                    format!("effort {effort:?}, {} rules", found.rules().len()).to_lowercase(),
                );
                progress.inc(batch.len() as u64);
            }
        }
        Ok(left)
    }

    fn batch(
        &mut self,
        patterns: &[&Pattern],
        effort: Effort,
        present: &Book,
        found: &mut RuleSet,
    ) -> Result<(), Error> {
        let (model, plan) = (&self.model, Plan::new(effort, Prover::Auto));
        // The outer option is whether the pattern got cheaper.
        let find = |pattern: &&Pattern| -> Option<Option<Fold>> {
            let improvement =
                search(&pattern.region, model, Dialect::default(), present, &plan).improvement?;
            let fold = improvement
                .rules
                .is_none()
                .then(|| Fold::found_in(&pattern.region, &improvement.proof.replacement))
                .flatten();
            let fold =
                fold.filter(|fold| is_worthwhile(fold, model)).map(|fold| fold.shrink(model));
            Some(fold.filter(|fold| {
                is_worthwhile(fold, model) && derivation(fold, model, present).is_none()
            }))
        };
        // Folds are rare, so they are found again instead of being stored.
        let finds = self.memo.map(
            patterns,
            |pattern| format!("search {} {effort:?} {:?}", model.name(), pattern.region),
            find,
            |find| find.as_ref().map_or(Some(false), |fold| fold.is_none().then_some(true)),
            |is_cheaper| is_cheaper.then_some(None),
        )?;
        let mut book = None;
        let mut credit = |fold: &Fold, found: &RuleSet| {
            let stale = book.as_ref().is_none_or(|(count, _)| *count != found.rules().len());
            if stale {
                book = Some((
                    found.rules().len(),
                    Book::new(found.rules().iter().chain(&self.rules).cloned()),
                ));
            }
            derivation(fold, model, &book.as_ref()?.1)?
                .into_iter()
                .find(|name| found.named(name).is_some())
        };
        let fresh = finds
            .iter()
            .flatten()
            .flatten()
            .unique()
            .filter(|fold| credit(fold, found).is_none())
            .collect_vec();
        let generals = self.memo.map(
            &fresh,
            |fold| format!("refinement {} {fold:?}", model.name()),
            |fold| generalize(fold).and_then(|general| Evidence::of(fold, &general, model)),
            |evidence| Some(evidence.clone()),
            |evidence| evidence,
        )?;
        let (mut new, mut fold_to_name) = (Vec::new(), Vec::new());
        for (fold, evidence) in
            fresh.into_iter().zip(generals).filter_map(|(fold, it)| Some((fold, it?)))
        {
            if credit(fold, found).is_none() {
                fold_to_name.push((fold, evidence.name.clone()));
                if found.named(&evidence.name).is_none() {
                    found.merge(&RuleSet::parse(
                        "session",
                        &catalog::rule_file([&evidence.rule]),
                    )?)?;
                    new.push(evidence);
                }
            }
        }
        let mut name_of = |fold: &Fold| {
            fold_to_name
                .iter()
                .find(|it| it.0 == fold)
                .map(|it| it.1.clone())
                .or_else(|| credit(fold, found))
        };
        let results = patterns.iter().zip(&finds).map(|(&pattern, find)| Searched {
            pattern,
            // A pattern that got cheaper needs no harder search.
            effort: if find.is_some() { Effort::Max } else { effort },
            rule: find.as_ref().and_then(Option::as_ref).and_then(&mut name_of),
        });
        self.session.store(&new, &results.collect_vec())
    }
}

/// Under `ir`, a mere tie-break is not worth a rule.
fn is_worthwhile(fold: &Fold, model: &Model) -> bool {
    fold.pays(model, None) && (model.goal() != Goal::Ir || fold.instructions_saved() > 0)
}

/// The rules by which `book` alone makes the fold's left side as cheap as the fold does.
fn derivation(fold: &Fold, model: &Model, book: &Book) -> Option<Vec<String>> {
    let plan = Plan::new(Effort::Fast, Prover::Auto).without_synthesis();
    let improvement =
        search(&fold.region(true), model, Dialect::default(), book, &plan).improvement?;
    let [_, wanted] = fold.costs(model, None);
    improvement.rules.filter(|_| Some(improvement.cost_after) <= wanted)
}
