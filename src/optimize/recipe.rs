//! What is kept of the work on one function, so that it need not be done again.
//!
//! Invariant: a recipe only says where to look. Each change is found and proved anew, and a recipe
//! that leads to another result than it did is not used.

use std::hash::{DefaultHasher, Hash, Hasher};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::report::{Counts, Machine};
use super::{Attempt, Engine, Job};
use crate::ir::{Definition, Function, InstId};

#[derive(Serialize, Deserialize)]
pub(crate) struct Recipe {
    /// `None` for a function that stays as it is.
    sites: Option<Vec<u32>>,
    digest: u64,
    counts: Counts,
    machine: Option<Machine>,
}

impl Attempt {
    /// `None` if it came from one, or has advice that only a whole search gives.
    pub(crate) fn recipe(&self) -> Option<Recipe> {
        let sites = self.sites.iter().map(|it| it.0).sorted().dedup();
        (!self.is_recalled && self.report.peeling.is_empty()).then(|| Recipe {
            sites: self.is_changed().then(|| sites.collect()),
            digest: self.digest(),
            counts: self.report.counts.clone(),
            machine: self.report.machine.clone(),
        })
    }

    /// It leaves out the numbers of attributes and metadata.
    fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.report.counts.instructions_after.hash(&mut hasher);
        for change in &self.report.changes {
            (&change.root, &change.result, &change.rules).hash(&mut hasher);
            change.after.iter().for_each(|line| line.split(['!', '#']).next().hash(&mut hasher));
        }
        hasher.finish()
    }
}

impl Job<'_> {
    pub(super) fn follow(
        &self,
        engine: &Engine,
        (definition, function): (&Definition, Function),
        recipe: &Recipe,
    ) -> Option<Attempt> {
        let mut attempt = match &recipe.sites {
            Some(sites) => {
                let allowed = sites.iter().copied().map(InstId).collect();
                self.attempt(engine, definition, function, Some(&allowed))
            }
            None => self.left_alone(definition, &function),
        };
        (attempt.digest() == recipe.digest).then_some(())?;
        attempt.report.counts = recipe.counts.clone();
        attempt.report.machine = recipe.machine.clone();
        Some(Attempt { is_recalled: true, ..attempt })
    }
}
