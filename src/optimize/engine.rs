//! What all functions of a run share: the rules, the budgets and the searches already made.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Options;
use super::trail::Trail;
use crate::error::Error;
use crate::gate::region::{Region, Replacement};
use crate::ir::Dialect;
use crate::rules::{Entry, RuleSet};
use crate::search::egraph::Book;
use crate::search::{Depth, Effort, Outcome, Plan, search};
use crate::solve::forget_answers;
use crate::target::{Goal, Model, Use};

/// Past this many, the searches already made are forgotten, which bounds the memory.
const MAX_REMEMBERED: usize = 100_000;
/// The same between modules, so that the memory of a batch does not grow with their number.
const MAX_CARRIED_OVER: usize = 4_000;

pub(super) type Key = (Region, Model, Dialect, Depth);

pub(crate) struct Engine {
    pub(crate) plan: Plan,
    pub(super) effort: Effort,
    pub(crate) options: Options,
    rules: Vec<Entry>,
    /// Without and with the rules that undo LLVM's canonical form.
    books: [OnceLock<Book>; 2],
    key_to_outcome: Mutex<FxHashMap<Key, Arc<OnceLock<Outcome>>>>,
}

impl Engine {
    pub(crate) fn new(options: &Options) -> Result<Engine, Error> {
        Ok(Engine {
            plan: Plan::new(options.effort, options.prover),
            effort: options.effort,
            options: options.clone(),
            rules: rules(options)?,
            books: Default::default(),
            key_to_outcome: Mutex::default(),
        })
    }

    /// The rules for machines come last, as a graph that is full takes no more.
    pub(crate) fn rules(&self, goal: Goal) -> impl Iterator<Item = Entry> {
        let of_kind = |is_for_machines: bool| {
            self.rules.iter().filter(move |it| it.outline().is_for_machines == is_for_machines)
        };
        let for_machines = (goal != Goal::Ir).then(|| of_kind(true));
        of_kind(false).chain(for_machines.into_iter().flatten()).cloned()
    }

    pub(crate) fn book(&self, goal: Goal) -> &Book {
        self.books[usize::from(goal != Goal::Ir)].get_or_init(|| Book::new(self.rules(goal)))
    }

    /// Prepares for another module.
    pub(crate) fn make_room(&self) {
        forget_answers();
        let mut key_to_outcome =
            self.key_to_outcome.lock().expect("no thread panics while it holds the lock");
        if key_to_outcome.len() > MAX_CARRIED_OVER {
            key_to_outcome.clear();
        }
    }

    /// A form of `region` with fewer IR instructions, and the rules that lead there. A function
    /// pays for the search once, and gets none when its `work` is spent.
    pub(super) fn find_shorter(
        &self,
        region: Region,
        dialect: Dialect,
        depth: Depth,
        (work, paid, trail): (&mut u64, &mut FxHashSet<u64>, &mut Trail),
    ) -> Option<(Replacement, Vec<String>)> {
        let hash = FxBuildHasher.hash_one(&region);
        let depth = trail.depth(hash, depth).filter(|_| *work < self.plan.function_work)?;
        self.with_outcome(&(region, Model::ir(), dialect, depth), |outcome| {
            *work += if paid.insert(hash) { outcome.work } else { 0 };
            let found = outcome.improvement.as_ref()?;
            trail.add_find(hash, depth);
            Some((found.proof.replacement.clone(), found.rules.clone().unwrap_or_default()))
        })
    }

    /// Calls `read` with the outcome of searching `region`, which is searched only once.
    pub(crate) fn with_outcome<T>(&self, key: &Key, read: impl FnOnce(&Outcome) -> T) -> T {
        let slot = {
            let mut key_to_outcome =
                self.key_to_outcome.lock().expect("no thread panics while it holds the lock");
            if key_to_outcome.len() >= MAX_REMEMBERED {
                key_to_outcome.clear();
            }
            let known = key_to_outcome.get(key).cloned();
            known.unwrap_or_else(|| key_to_outcome.entry(key.clone()).or_default().clone())
        };
        let (region, model, dialect, depth) = key;
        // An operand may not grow, and the rules for machines only make programs longer.
        let goal = if region.root_use == Use::Operand { Goal::Ir } else { model.goal() };
        read(slot.get_or_init(|| {
            let mut plan = Plan::at(*depth, self.options.prover);
            plan.over_reals = !self.options.bit_exact;
            search(region, model, *dialect, self.book(goal), &plan)
        }))
    }
}

fn rules(options: &Options) -> Result<Vec<Entry>, Error> {
    let mut set = match options.no_builtin_rules {
        true => RuleSet::default(),
        false if options.rules.is_empty() => return Ok(Entry::builtin().collect()),
        false => RuleSet::builtin().clone(),
    };
    for path in &options.rules {
        set.merge(&RuleSet::load_checked(path)?)?;
    }
    Ok(set.rules().iter().cloned().map(Entry::Read).collect())
}
