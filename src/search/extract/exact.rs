//! Branch and bound over all ways to choose one node in each class that the roots need.
//!
//! It finds the sharing that a greedy choice misses.

use itertools::Itertools;
use smallvec::SmallVec;

use super::classes::{Classes, Options, Roots, build};
use crate::search::candidates::{Draft, UNUSABLE};
use crate::target::Cost;

/// Ever cheaper terms for the roots. The last is the cheapest of all unless `steps` ran out.
pub(super) fn search(
    draft: &mut Draft,
    classes: &Classes,
    options: &Options,
    roots: &[usize],
    limit: Cost,
    steps: u32,
) -> Vec<Roots> {
    let chosen = vec![None; options.len()];
    let needed = roots.iter().copied().filter(|&it| classes.ready[it].is_none()).unique().collect();
    let mut search =
        Search { draft, classes, options, roots, chosen, needed, limit, steps, found: Vec::new() };
    search.choose(0, 0);
    search.found
}

struct Search<'s, 'a> {
    draft: &'s mut Draft<'a>,
    classes: &'s Classes,
    options: &'s Options,
    roots: &'s [usize],
    chosen: Vec<Option<usize>>,
    /// The classes that the choices so far read, in the order in which they are decided.
    needed: Vec<usize>,
    limit: Cost,
    steps: u32,
    found: Vec<Roots>,
}

impl Search<'_, '_> {
    fn choose(&mut self, position: usize, spent: Cost) {
        let least = |&class: &usize| {
            self.options[class].iter().map(|option| option.1).min().unwrap_or(UNUSABLE)
        };
        let bound = self.needed[position..].iter().map(least).fold(spent, Cost::saturating_add);
        // Where a longer program may win, a tile may make any part free: the sum bounds nothing.
        if self.steps == 0
            || (bound >= self.limit.saturating_add(self.draft.slack()) && !self.draft.may_grow)
        {
            return;
        }
        self.steps -= 1;
        let Some(&class) = self.needed.get(position) else { return self.complete() };
        for option in 0..self.options[class].len() {
            let ((index, price), count) = (self.options[class][option], self.needed.len());
            let args = &self.classes.choices[class][index].args;
            if args.iter().any(|&arg| self.leads_to(arg, class)) {
                continue;
            }
            for &arg in args {
                if self.classes.ready[arg].is_none() && !self.needed.contains(&arg) {
                    self.needed.push(arg);
                }
            }
            self.chosen[class] = Some(index);
            self.choose(position + 1, spent + price);
            self.chosen[class] = None;
            self.needed.truncate(count);
        }
    }

    fn leads_to(&self, from: usize, to: usize) -> bool {
        let mut seen: SmallVec<[usize; 16]> = SmallVec::from_slice(&[from]);
        let mut next = 0;
        while let Some(&class) = seen.get(next) {
            next += 1;
            for &arg in self.chosen[class]
                .iter()
                .flat_map(|&index| &self.classes.choices[class][index].args)
            {
                if !seen.contains(&arg) {
                    seen.push(arg);
                }
            }
        }
        seen.contains(&to)
    }

    fn complete(&mut self) {
        let mut class_to_term = self.classes.ready.clone();
        while self.roots.iter().any(|&root| class_to_term[root].is_none()) {
            for &class in self.needed.iter().rev() {
                if let (None, Some(index)) = (class_to_term[class], self.chosen[class]) {
                    class_to_term[class] =
                        build(self.draft, &self.classes.choices[class][index], &class_to_term);
                }
            }
        }
        let terms: Roots = self.roots.iter().filter_map(|&root| class_to_term[root]).collect();
        if let Some(cost) = self.draft.cost_of(&terms).filter(|&cost| cost < self.limit) {
            self.limit = cost;
            self.found.push(terms);
        }
    }
}
