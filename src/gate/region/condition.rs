//! A region under a branch condition, as a pattern that needs no facts.

use rustc_hash::FxHashMap;

use super::window::{Note, Region};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Flags, Form, Op, Sort};

impl Region {
    /// `select(condition, root, other)` for the nearest compare that is known at the root, with
    /// the root in the arm that this compare chooses. A fold of it is a fold under the condition.
    pub(crate) fn under_condition(&self) -> Option<Region> {
        let is_compare =
            |id: TermId| self.terms[id].op().is_some_and(|op| op.form() == Form::Predicate);
        let &(condition, truth) = self.facts.iter().find(|it| is_compare(it.0))?;
        let is_integral = self.notes.iter().all(|note| note.sort == Sort::Integer);
        (is_integral && self.subject() == self.root).then_some(())?;
        let mut pattern =
            Region { terms: Terms::default(), notes: Vec::new(), facts: Vec::new(), ..*self };
        let mut add = |head: Head, width: u32, args: &[TermId], note: Note| {
            let head = if let Head::Input(_) = head {
                Head::Input(pattern.notes.len() as u32)
            } else {
                head
            };
            // A branch on undef is undefined, which a `select` does not say.
            pattern.notes.push(Note { noundef: matches!(head, Head::Input(_)), ..note });
            pattern.terms.push(Term { head, width, args: args.into(), lanes: None })
        };
        let mut old_to_new = FxHashMap::default();
        for id in self.terms.cone(&[self.root, condition]) {
            let (term, &Note { dies, surplus, .. }) = (&self.terms[id], &self.notes[id.index()]);
            let args: Vec<TermId> = term.args.iter().map(|arg| old_to_new[arg]).collect();
            old_to_new.insert(
                id,
                add(term.head, term.width, &args, Note { dies, surplus, ..Note::default() }),
            );
        }
        let width = self.terms[self.root].width;
        let mut args = [
            old_to_new[&condition],
            add(Head::Input(0), width, &[], Note::default()),
            old_to_new[&self.root],
        ];
        if truth == 1 {
            args.swap(1, 2);
        }
        let dying = Note { dies: true, ..Note::default() };
        let root = add(Head::Op(Op::Select, Flags::empty()), width, &args, dying);
        Some(Region { root, ..pattern })
    }
}
