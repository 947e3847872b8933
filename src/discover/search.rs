//! Finds folds in patterns and makes rules of them, a batch at a time.
//!
//! Invariant: a batch is stored whole before the next begins, so a run can stop at any moment.

use std::sync::Arc;

use indicatif::ProgressBar;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::catalog::rule_file;
use super::evidence::Evidence;
use super::harvest::Pattern;
use super::memo::Memo;
use super::review::restate;
use super::session::{Searched, Session};
use crate::batch::Shard;
use crate::discover::fold::Fold;
use crate::discover::generalize::{generalize, with_same_constants};
use crate::error::Error;
use crate::ir::Dialect;
use crate::rules::{Rule, RuleSet};
use crate::search::egraph::Book;
use crate::search::{Effort, Plan, search};
use crate::solve::Prover;
use crate::target::llvm::Tools;
use crate::target::{Goal, Model};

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
    pub(crate) tools: &'a Tools,
}

/// The rules of the finds so far.
struct Found {
    rules: RuleSet,
    rule_to_find: FxHashMap<String, String>,
    /// With the rules that were known before. It is made when it is needed.
    book: Option<Book>,
}

impl Found {
    /// Returns whether it is new.
    fn add(&mut self, Evidence { name, rule, .. }: &Evidence) -> Result<bool, Error> {
        let rules = RuleSet::parse("the session", &rule_file([rule]))?;
        let is_new = rules.rules().iter().all(|it| self.rules.named(&it.name).is_none());
        if is_new {
            self.rules.merge(&rules)?;
            self.rule_to_find
                .extend(rules.rules().iter().map(|it| (it.name.clone(), name.clone())));
            self.book = None;
        }
        Ok(is_new)
    }

    /// The find that derives `fold`, with the help of `known`.
    fn credit(&mut self, fold: &Fold, model: &Model, known: &[Arc<Rule>]) -> Option<String> {
        let book = self
            .book
            .get_or_insert_with(|| Book::new(self.rules.rules().iter().chain(known).cloned()));
        derivation(fold, model, book)?.iter().find_map(|it| self.rule_to_find.get(it).cloned())
    }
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
        let mut found =
            Found { rules: RuleSet::default(), rule_to_find: FxHashMap::default(), book: None };
        self.session.entries()?.iter().try_for_each(|it| found.add(&it.evidence).map(drop))?;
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
                    format!("effort {effort:?}, {} rules", found.rules.rules().len())
                        .to_lowercase(),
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
        found: &mut Found,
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
                .flatten()
                .and_then(
                    |fold| if pattern.is_conditional { fold.in_one_arm() } else { Some(fold) },
                );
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
        let folds = finds.iter().flatten().flatten().unique();
        let fresh =
            folds.filter(|fold| found.credit(fold, model, &self.rules).is_none()).collect_vec();
        let restated = match model.goal() {
            Goal::Ir => restate(self.tools, &fresh)?,
            _ => fresh.iter().map(|&fold| (fold.clone(), true)).collect(),
        };
        let open =
            restated.iter().unique().filter(|it| found.credit(&it.0, model, &self.rules).is_none());
        let open = open.collect_vec();
        // The time for a general rule is spent only on what LLVM would take.
        let evidence_for = |(fold, is_welcome): &&(Fold, bool)| {
            let general = if *is_welcome { generalize(fold) } else { with_same_constants(fold) };
            Evidence::of(fold, &general?, model)
        };
        let name = |it: &&(Fold, bool)| format!("rule {} {it:?}", model.name());
        let generals = self.memo.map(&open, name, evidence_for, |it| Some(it.clone()), |it| it)?;
        let (mut new, mut fold_to_name) = (Vec::new(), FxHashMap::default());
        for ((fold, _), evidence) in
            open.into_iter().zip(generals).filter_map(|it| Some((it.0, it.1?)))
        {
            if found.credit(fold, model, &self.rules).is_none() {
                fold_to_name.insert(fold, evidence.name.clone());
                new.extend(found.add(&evidence)?.then_some(evidence));
            }
        }
        let mut name_of = |fold: &Fold| {
            let fold = fresh.iter().position(|it| *it == fold).map_or(fold, |at| &restated[at].0);
            let name = fold_to_name.get(fold).and_then(|it| found.rule_to_find.get(it)).cloned();
            name.or_else(|| found.credit(fold, model, &self.rules))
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
    let improvement = search(&fold.region(), model, Dialect::default(), book, &plan).improvement?;
    let [_, wanted] = fold.costs(model, None);
    improvement.rules.filter(|_| Some(improvement.cost_after) <= wanted)
}
