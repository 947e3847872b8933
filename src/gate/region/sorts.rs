//! The type check of terms, which carry a size but no sort.
//!
//! Invariant: a term that passes can be written as valid IR, and it does nothing with a pointer
//! but compare it.

use smallvec::SmallVec;

use super::window::Region;
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Flags, Form, Op, Size, Sort, mask};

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

    /// Whether `root` can be written in the place of the root. `terms` starts with the region's.
    pub(crate) fn fits(&self, terms: &Terms, root: TermId) -> bool {
        let is_wide = self.is_wide();
        let exists = |id: TermId| {
            let term = &terms[id];
            let args: SmallVec<[Size; 4]> =
                term.args.iter().map(|&arg| terms[arg].size()).collect();
            (is_wide || term.is_plain())
                && match term.head {
                    Head::Input(_) => false,
                    Head::Const(value) => value <= mask(term.width),
                    Head::Op(op, flags) => {
                        let allowed =
                            if op == Op::Select { Flags::MATH } else { op.allowed_flags() };
                        op.accepts(term.size(), &args)
                            && allowed.contains(flags)
                            && (op != Op::Vector || terms.literals(id).is_some())
                            && (op != Op::Shuffle || terms.shuffle_mask(id).is_some())
                    }
                }
        };
        let is_right = |id: TermId| if self.contains(id) { id != self.root } else { exists(id) };
        terms[root].size() == self.terms[self.root].size()
            && terms.cone(&[root]).into_iter().all(is_right)
            && self.licenses_new(terms, root)
            && self.sorts(root, |id| &terms[id]).is_some()
    }

    /// The sort of `id`, unless it is made of constants alone and could have any.
    pub(crate) fn sort_of<'t>(
        &self,
        id: TermId,
        term_of: &impl Fn(TermId) -> &'t Term,
    ) -> Option<Sort> {
        let term = Some(term_of(id)).filter(|term| !term.is_literal())?;
        let by_operator = || {
            let op = term.op()?;
            let alike = term
                .args
                .iter()
                .enumerate()
                .filter(|it| op.operand_sort(it.0, Sort::Pointer) == Sort::Pointer);
            op.result_sort().or_else(|| { alike }.find_map(|it| self.sort_of(*it.1, term_of)))
        };
        self.notes.get(id.index()).map(|note| note.sort).or_else(by_operator)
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
            let fits = match (term.op(), self.notes.get(id.index())) {
                _ if term.is_literal() => sort != Sort::Pointer || term.constant() == Some(0),
                (_, Some(note)) => note.sort == sort,
                (Some(op), _) => match sorts.iter().find(|it| it.0 == id) {
                    Some(earlier) => earlier.1 == sort,
                    None => {
                        sorts.push((id, sort));
                        work.extend(
                            term.args.iter().copied().zip(self.operand_sorts(term, sort, &term_of)),
                        );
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
    pub(crate) fn operand_sorts<'t>(
        &self,
        term: &Term,
        result: Sort,
        term_of: &impl Fn(TermId) -> &'t Term,
    ) -> OperandSorts {
        let Some(op) = term.op() else { return OperandSorts::new() };
        let is = |id: &TermId, sort: Sort| {
            self.notes.get(id.index()).is_some_and(|it| it.sort == sort)
                && self.terms[*id].constant().is_none()
        };
        let on_pointers =
            op.form() == Form::Predicate && term.args.iter().any(|it| is(it, Sort::Pointer));
        let sort = |(position, arg): (usize, &TermId)| match (op, position) {
            _ if on_pointers => Sort::Pointer,
            _ if op.regroups() && self.sort_of(*arg, term_of) == Some(Sort::Float) => Sort::Float,
            (Op::Select, 0) if is(arg, Sort::ScalarCondition) => Sort::ScalarCondition,
            _ => op.operand_sort(position, result),
        };
        term.args.iter().enumerate().map(sort).collect()
    }
}
