//! What is known beside a formula, found by the expressions near the top of each fact.

use rustc_hash::{FxHashMap, FxHashSet};

use super::depth::{STEP, cost};
use super::expr::Expr;
use super::formula::Formula;

/// The expressions under a fact by which it is found.
const MAX_TRIGGERS: usize = 160;

/// Pairs of conditions that never hold together: a guard, and what it rules out.
#[derive(Default)]
pub(crate) struct Facts {
    pub(crate) all: Vec<[Expr; 2]>,
    known: FxHashSet<[Expr; 2]>,
    pub(super) trigger_to_facts: FxHashMap<Expr, Vec<u32>>,
    /// Those that rule out their guard, which any query may need.
    pub(super) dead_ends: Vec<u32>,
    /// How many came from `add_guarded`.
    pub(crate) guarded: usize,
    /// How many of `all` the three above know.
    indexed: usize,
}

impl Facts {
    pub(crate) fn add(&mut self, guard: Expr, never: Expr) {
        if self.known.insert([guard, never]) {
            self.all.push([guard, never]);
        }
    }

    /// Adds a fact after which queries that have failed are worth another try.
    pub(crate) fn add_guarded(&mut self, guard: Expr, never: Expr) {
        self.guarded += usize::from(!self.known.contains(&[guard, never]));
        self.add(guard, never);
    }

    /// Must follow `add` before the next query.
    pub(crate) fn index(&mut self, formula: &Formula) {
        for (id, &[_, never]) in self.all.iter().enumerate().skip(self.indexed) {
            if formula.as_constant(never) == Some(1) {
                self.dead_ends.push(id as u32);
            }
            let (mut near, mut next) = (vec![(never, 3 * STEP)], 0);
            while let Some(&(expr, depth)) = near.get(next).filter(|_| next < MAX_TRIGGERS) {
                next += 1;
                let facts = self.trigger_to_facts.entry(expr).or_default();
                if formula.as_constant(expr).is_none() && facts.last() != Some(&(id as u32)) {
                    facts.push(id as u32);
                    let below = depth.checked_sub(cost(formula, expr).min(STEP));
                    near.extend(formula.operands(expr).iter().filter_map(|&it| Some((it, below?))));
                }
            }
        }
        self.indexed = self.all.len();
    }
}
