//! The type check of terms, which carry a width but no sort.
//!
//! Invariant: a term that passes can be written as valid IR, and it does nothing with a pointer
//! but compare it.

use smallvec::SmallVec;

use super::Region;
use crate::semantics::term::{Term, TermId};
use crate::semantics::{Flags, Form, Op, Sort};

/// The sort of each operand of one term.
pub(crate) type OperandSorts = SmallVec<[Sort; 3]>;

impl Region {
    /// Whether it has anything but integers.
    pub(crate) fn is_mixed(&self) -> bool {
        self.notes.iter().any(|note| note.sort != Sort::Integer)
    }

    pub(crate) fn has_floats(&self) -> bool {
        self.notes.iter().any(|note| note.sort == Sort::Float)
    }

    /// The sort of each new operation under `root`, if that can stand for the region's root.
    pub(crate) fn sorts<'t>(
        &self,
        root: TermId,
        term_of: impl Fn(TermId) -> &'t Term,
    ) -> Option<Vec<(TermId, Sort)>> {
        let mut sorts: Vec<(TermId, Sort)> = Vec::new();
        let mut work = vec![(root, self.notes[self.root.index()].sort)];
        while let Some((id, sort)) = work.pop() {
            let term = term_of(id);
            let fits = match (term.constant(), term.op(), self.notes.get(id.index())) {
                (Some(value), ..) => sort != Sort::Pointer || value == 0,
                (_, _, Some(note)) => note.sort == sort,
                (_, Some(op), _) => match sorts.iter().find(|it| it.0 == id) {
                    Some(earlier) => earlier.1 == sort,
                    None => {
                        sorts.push((id, sort));
                        work.extend(term.args.iter().copied().zip(self.operand_sorts(term, sort)));
                        op.result_sort().is_none_or(|own| own == sort)
                            && matches!(sort, Sort::Integer | Sort::Float)
                            && (sort == Sort::Float
                                || op != Op::Select
                                || term.flags() == Flags::empty())
                            && (op != Op::IsFPClass
                                || term_of(term.args[1]).constant().is_some_and(|it| it < 1024))
                    }
                },
                _ => false,
            };
            fits.then_some(())?;
        }
        Some(sorts)
    }

    /// The sorts in which `term`, of sort `result`, reads its operands.
    pub(crate) fn operand_sorts(&self, term: &Term, result: Sort) -> OperandSorts {
        let Some(op) = term.op() else { return OperandSorts::new() };
        let is = |id: &TermId, sort: Sort| {
            self.notes.get(id.index()).is_some_and(|it| it.sort == sort)
                && self.terms[*id].constant().is_none()
        };
        let on_pointers =
            op.form() == Form::Predicate && term.args.iter().any(|it| is(it, Sort::Pointer));
        let sort = |(position, arg): (usize, &TermId)| match (op, position) {
            _ if on_pointers => Sort::Pointer,
            (Op::Select, 0) if is(arg, Sort::ScalarCondition) => Sort::ScalarCondition,
            _ => op.operand_sort(position, result),
        };
        term.args.iter().enumerate().map(sort).collect()
    }
}
