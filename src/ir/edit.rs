//! Changes to a function.
//!
//! Invariant: use counts are exact, and debug uses are not among them.

mod attachments;
mod inherit;
mod meet;
mod stage;

use std::sync::atomic::{AtomicU64, Ordering};

use bstr::ByteSlice;

pub(super) use meet::DISPENSABLE;
pub(crate) use stage::Mark;

use super::cursor::Type;
use super::function::{FRESH_PREFIX, Function, Inst, InstId, Kind, Name, Operand, State, Value};
use super::lexer::Span;

impl Function<'_> {
    pub(crate) fn is_changed(&self) -> bool {
        self.changed
    }

    /// What was inferred of the function's values holds for as long as this stays the same.
    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    /// A copy may later take this function's place, so no revision is ever given out twice.
    pub(super) fn touch(&mut self) {
        static LATEST: AtomicU64 = AtomicU64::new(1);
        (self.changed, self.revision) = (true, LATEST.fetch_add(1, Ordering::Relaxed));
    }

    /// Adds a pure instruction just before `point`, with `point`'s debug location.
    pub(crate) fn insert(
        &mut self,
        point: InstId,
        kind: Kind,
        ty: Type,
        args: &[(Type, Value)],
    ) -> InstId {
        let id = InstId(self.insts.len() as u32);
        let serial = self.next_serial();
        let operand = |(ty, value): &(Type, Value)| Operand {
            value: *value,
            ty: ty.clone(),
            attributes: None,
            span: Span::default(),
        };
        self.insts.push(Inst {
            name: Name::Fresh,
            operands: args.iter().map(operand).collect(),
            location: self[point].location,
            state: State { reprint: true, serial, is_fresh: true, ..State::default() },
            ..Inst::new("", kind, ty)
        });
        self.place(id, point);
        args.iter().for_each(|&(_, value)| self.add_use(value, id));
        self.changed = true;
        id
    }

    /// Gives `id`, which stands nowhere, the place just before `point`.
    pub(super) fn place(&mut self, id: InstId, point: InstId) {
        let (anchor, index) = self.position(point);
        (self[id].block, self[id].state.anchor) = (self[point].block, anchor);
        self[anchor].state.inserted.insert(index, Some(id));
        for slot in index..self[anchor].state.inserted.len() {
            if let Some(later) = self[anchor].state.inserted[slot] {
                self[later].state.slot = slot;
            }
        }
    }

    /// Forgets what was put at `slot` before `anchor`.
    pub(super) fn vacate(&mut self, anchor: InstId, slot: usize) {
        let inserted = &mut self[anchor].state.inserted;
        inserted[slot] = None;
        while inserted.pop_if(|it| it.is_none()).is_some() {}
    }

    /// Makes the users of `old` read `new`, then deletes what is dead.
    pub(crate) fn replace(&mut self, old: InstId, new: Value) {
        for user in std::mem::take(&mut self[old].state.users) {
            let slot = self[user].operands.iter().position(|operand| operand.inst() == Some(old));
            if let Some(slot) = slot.filter(|_| !self[user].is_deleted()) {
                self[user].operands[slot].value = new;
                self.add_use(new, user);
            }
        }
        // A new instruction in the old one's place keeps its name, for a small diff.
        if let Value::Inst(heir) = new
            && self[heir].name == Name::Fresh
            && self[heir].state.anchor == self[old].state.anchor
        {
            self[heir].name = self[old].name;
        }
        self[old].state.use_count = 0;
        self[old].state.replaced_by = Some(new);
        let dead = self.reap(old);
        self.inherit(old, new, &dead);
        self.touch();
    }

    /// Removes the flags and ranges of a modelled instruction, which makes it poison less often.
    pub(crate) fn drop_flags(&mut self, id: InstId) {
        if let Kind::Op(_, flags) | Kind::Mixed(_, flags) | Kind::Lanewise(_, flags) =
            &mut self[id].kind
        {
            *flags = Default::default();
        }
        self[id].attributes = Default::default();
        let mut kept = self.attachments(id);
        kept.retain(|it| !matches!(&it.kind[..], b"!range" | b"!noundef" | b"!nofpclass"));
        self.set_attachments(id, kept);
        self.touch();
    }

    /// Deletes `id` if it is unused and idle, and then likewise its operands.
    pub(crate) fn delete_if_dead(&mut self, id: InstId) {
        self.reap(id);
    }

    /// `delete_if_dead`, which returns what it deleted, users first.
    fn reap(&mut self, id: InstId) -> Vec<InstId> {
        let (mut work, mut dead) = (vec![id], Vec::new());
        while let Some(id) = work.pop() {
            if self[id].use_count() > 0 || self[id].is_deleted() || !self[id].is_idle() {
                continue;
            }
            self.delete(id);
            self.touch();
            dead.push(id);
            for used in self[id].operands.clone().iter().filter_map(Operand::inst) {
                self[used].state.use_count -= 1;
                work.push(used);
            }
        }
        dead
    }

    /// A number above all that stand in a name of the form that new instructions get.
    fn next_serial(&mut self) -> u64 {
        if let Some(new) = self.insts.last().filter(|last| last.span == Span::default()) {
            return new.state.serial + 1;
        }
        if let Some(first) = self.first_serial {
            return first;
        }
        let serial = |name: Name| {
            let Name::Spelled(span) = name else { return None };
            let name = span.of(self.module.text).trim_with(|c| c == '%' || c == '"');
            name.strip_prefix(FRESH_PREFIX.as_bytes())?.to_str().ok()?.parse::<u32>().ok()
        };
        let names = self.insts.iter().map(|it| it.name).chain(self.blocks.iter().map(|it| it.name));
        let first = names.filter_map(serial).max().map_or(0, |last| u64::from(last) + 1);
        *self.first_serial.insert(first)
    }

    pub(super) fn add_use(&mut self, value: Value, user: InstId) {
        if let Value::Inst(used) = value {
            self[used].state.users.push(user);
            self[used].state.use_count += 1;
        }
    }
}
