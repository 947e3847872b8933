//! Whether a block is alive in a memory.

use super::blocks::Storage;
use super::memory::{Change, Epoch, Havoc, History, Memory};
use super::world::World;
use crate::semantics::Domain;
use crate::solve::Expr;
use std::rc::Rc;

impl World {
    pub(crate) fn is_alive(&mut self, start: Memory, block: Expr) -> Expr {
        let storage = self.known_block(block).map(|it| it.storage);
        if matches!(storage, Some(Storage::Global | Storage::Constant))
            || self.f.as_constant(block) == Some(0)
        {
            return self.f.truth(true);
        }
        if let Some(&known) = self.block_to_liveness.get(&(start, block)) {
            return known;
        }
        let mut memory = start;
        let is_alive = loop {
            if let Some([condition, a, b]) = self.f.as_choice(block) {
                let [a, b] = [a, b].map(|it| self.is_alive(memory, it));
                break self.f.ite(condition, a, b);
            }
            let (before, change) = match &self.memories[memory].history {
                History::After(before, Change::Store(..) | Change::Fill(..) | Change::Copy(..)) => {
                    memory = *before;
                    continue;
                }
                _ if memory != start => break self.is_alive(memory, block),
                History::After(before, change) => (*before, change.clone()),
                History::Start(_) if storage.is_some_and(|it| it != Storage::Restricted) => {
                    break self.f.truth(true);
                }
                History::Start(_) => break self.survives(Epoch::Initial, block),
                &History::Either(condition, a, b) => {
                    let [a, b] = [a, b].map(|it| self.is_alive(it, block));
                    break self.f.ite(condition, a, b);
                }
            };
            let (changes, new) = match change {
                Change::Life(other, is_alive) => {
                    (self.same_block(block, other), self.f.truth(is_alive))
                }
                Change::Havoc(havoc) => self.liveness_after(&havoc, before, block),
                _ => unreachable!("writes were passed above"),
            };
            if self.f.as_constant(changes) == Some(1) {
                break new;
            }
            let old = self.is_alive(before, block);
            break self.f.ite(changes, new, old);
        };
        self.block_to_liveness.insert((start, block), is_alive);
        is_alive
    }

    /// When `havoc` may change whether a block is alive, and what that is then.
    pub(super) fn liveness_after(
        &mut self,
        havoc: &Rc<Havoc>,
        before: Memory,
        block: Expr,
    ) -> (Expr, Expr) {
        let changes = self.covers_block(&havoc.lives, block);
        let can_be_freed = match self.known_block(block).map(|it| it.storage) {
            Some(Storage::Heap) => self.targets(block).locals & havoc.escaped != 0,
            storage => storage.is_none_or(|it| it == Storage::Restricted),
        };
        if !(havoc.frees && can_be_freed) {
            let is_unchanged = self.f.as_constant(changes) == Some(0);
            let new =
                if is_unchanged { changes } else { self.apply(&(havoc.epoch, "dies"), block, 1) };
            return (changes, self.f.not(new));
        }
        let mut new = self.survives(havoc.epoch, block);
        if self.is_exact {
            let old = self.is_alive(before, block);
            new = self.f.and(old, new);
        } else if let Some(dies) = self.f.inverted(new) {
            self.death_to_earlier.entry(dies).or_insert((before, block));
        }
        (self.f.truth(true), new)
    }

    pub(super) fn survives(&mut self, epoch: Epoch, block: Expr) -> Expr {
        let mut dies = self.apply(&(epoch, "dies"), block, 1);
        if self.is_exact {
            let lasting = self
                .blocks
                .known
                .iter()
                .filter(|it| !matches!(it.1.storage, Storage::Heap | Storage::Restricted));
            for number in lasting.map(|it| it.0).chain([0]).collect::<Vec<_>>() {
                let other = self.block_number(number);
                let is_it = self.same_block(block, other);
                dies = self.f.and_not(dies, is_it);
            }
            for other in self.lasting.clone().into_iter().filter(|_| epoch != Epoch::Initial) {
                let is_it = self.same_block(block, other);
                let is_kept = self.f.and(is_it, self.lenient);
                dies = self.f.and_not(dies, is_kept);
            }
        }
        self.f.not(dies)
    }
}
