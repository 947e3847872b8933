//! What the flags that license rewrites allow a replacement.
//!
//! They are in no formula. Invariant: nothing comes to be computed under such a flag unless all the
//! arithmetic that it replaces had the flag.

use super::window::Region;
use crate::semantics::Flags;
use crate::semantics::term::{Term, TermId, Terms};

impl Region {
    /// The flags that all the arithmetic has which goes when `root` replaces the root.
    pub(crate) fn licence(&self, terms: &Terms, root: TermId) -> Flags {
        self.common_flags(terms, &terms.cone(&[root])).unwrap_or_default()
    }

    /// Whether no new operation under `root` has a flag beyond the licence.
    pub(super) fn licenses_new(&self, terms: &Terms, root: TermId) -> bool {
        let cone = terms.cone(&[root]);
        let new = cone.iter().filter(|&&id| !self.contains(id));
        let wanted = rewrite_flags(terms, new);
        wanted.is_empty() || self.common_flags(terms, &cone).is_some_and(|it| it.contains(wanted))
    }

    /// The same for what `root` keeps alive. A proof that sees through such an instruction could
    /// put its loose result in the place of an exact one.
    pub(crate) fn licenses_kept(&self, terms: &Terms, root: TermId) -> bool {
        let cone = terms.cone(&[root]);
        let wanted = rewrite_flags(terms, cone.iter().filter(|&&id| self.dies(id)));
        wanted.is_empty() || self.common_flags(terms, &cone).is_none_or(|it| it.contains(wanted))
    }

    /// `None` if no arithmetic goes.
    fn common_flags(&self, terms: &Terms, kept: &[TermId]) -> Option<Flags> {
        let dying = self.terms.iter().map(|it| it.0).filter(|&id| self.dies(id));
        let going = dying.filter(|id| !kept.contains(id) && is_math(&terms[*id]));
        going.map(|id| terms[id].flags()).reduce(|a, b| a & b)
    }
}

fn rewrite_flags<'i>(terms: &Terms, ids: impl Iterator<Item = &'i TermId>) -> Flags {
    let math = ids.map(|&id| &terms[id]).filter(|it| is_math(it));
    math.fold(Flags::empty(), |all, it| all | it.flags()) & Flags::REWRITE
}

fn is_math(term: &Term) -> bool {
    term.op().is_some_and(|op| op.reduced().unwrap_or(op).is_float_math())
}
