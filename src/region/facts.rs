//! Chooses the facts that a region is told.

use super::carve::{Carver, Ids, inputs_of};
use super::context::Context;
use crate::ir::InstId;
use crate::term::TermId;

const MAX_FACTS: usize = 3;

impl Carver<'_> {
    /// Keeps the facts that speak of the region's values, directly or through two operations.
    pub(super) fn add_facts(&mut self, context: &Context) -> Vec<(TermId, u128)> {
        let mut kept = Vec::new();
        for (id, value) in context.facts_at(self.function, self.root) {
            let mut path = Ids::new();
            if kept.len() < MAX_FACTS
                && self.function[id].ty.width().is_some()
                && self.leads_inside(id, 2, &mut path)
            {
                self.opened.extend(path);
                kept.push((self.add_inst(id), value));
            }
        }
        kept
    }

    fn leads_inside(&self, id: InstId, depth: u32, path: &mut Ids) -> bool {
        if self.term_of(id).is_some() {
            return true;
        }
        let through = depth > 0
            && self.is_transparent(id)
            && inputs_of(self.function, id)
                .filter(|&used| self.leads_inside(used, depth - 1, path))
                .count()
                > 0;
        path.extend(through.then_some(id));
        through
    }
}
