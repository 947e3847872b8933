//! The two kinds of proof that the checks of control flow are made of.
//!
//! Invariant: `Method::Structure` comes only from here, and never where Z3 is to prove everything.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::gate::edit::Gate;
use crate::gate::judge::Judge;
use crate::gate::region::{Code, Context, Place, Placed};
use crate::ir::{Function, InstId};
use crate::semantics::Domain;
use crate::semantics::term::TermId;
use crate::solve::{Answer, Budget, Formula, Method, Prover, Query, decide};

/// Diagram steps for a statement about a few values.
pub(super) const SMALL_STEPS: u64 = 15_000;
/// Enough to tell apart all that one edit names.
const NAME_WIDTH: u32 = 32;

#[derive(Clone, Copy)]
pub(super) struct Checker<'c> {
    pub(super) function: &'c Function<'c>,
    pub(super) context: &'c Context,
}

impl Gate<'_> {
    pub(super) fn checker(&self) -> Checker<'_> {
        Checker { function: &self.function, context: &self.context }
    }
}

impl Checker<'_> {
    /// Proves that `new` may stand in for `old` at `place`.
    pub(super) fn refines(
        &self,
        [new, old]: [&Code; 2],
        place: &Place,
        budget: Budget,
    ) -> Option<Method> {
        if budget.prover != Prover::Z3 && mirrors([new, old], [new.root, old.root]) {
            return Some(Method::Structure);
        }
        let leaves = [new, old].map(|it| Some((it.terms[it.root].width, it.leaf(it.root)?)));
        (!leaves.contains(&None)).then(|| self.alike([leaves])).flatten().or_else(|| {
            let mut placed = Placed::of(self.function, self.context, old, place);
            let (terms, root) = placed.extend(new)?;
            Some(Judge::new(&placed.region, budget).examine(&terms, &root.into()).ok()?.method)
        })
    }

    /// Proves that the two of each pair are the same, whatever their names stand for.
    pub(super) fn alike<T: Eq + Hash>(
        &self,
        pairs: impl IntoIterator<Item = [T; 2]>,
    ) -> Option<Method> {
        let budget = self.context.budget(0);
        if budget.prover != Prover::Z3 {
            return pairs.into_iter().all(|[a, b]| a == b).then_some(Method::Structure);
        }
        let (mut f, mut name_to_variable) = (Formula::default(), FxHashMap::default());
        let mut goal = f.truth(false);
        for pair in pairs {
            let [a, b] = pair
                .map(|it| *name_to_variable.entry(it).or_insert_with(|| f.variable(NAME_WIDTH)));
            let differs = f.differ(a, b);
            goal = f.or(goal, differs);
        }
        match decide(&f, &Query { goal, ..Query::default() }, budget) {
            Answer::Impossible(method) => Some(method),
            _ => None,
        }
    }

    /// Whether edges may lead elsewhere.
    pub(super) fn may_reshape(&self) -> bool {
        self.context.may_lose_blocks(self.function) && !self.context.is_rigid(self.function)
    }

    /// Proves that `twins` differ in no more than their operands and what they promise.
    pub(super) fn are_twins(&self, twins: impl Iterator<Item = InstId>) -> Option<Method> {
        let stencils = twins.map(|id| self.function.stencil(id)).collect::<Option<Vec<_>>>()?;
        self.alike(stencils.iter().map(|it| [&stencils[0], it]))
    }

    /// Whether `id` is still in the function, in a block that can be reached.
    pub(super) fn is_live(&self, id: InstId) -> bool {
        !self.function[id].is_deleted() && self.function.cfg.rank(self.function[id].block).is_some()
    }
}

/// The strongest method among `proofs`, if there are some and none failed.
pub(super) fn all(mut proofs: impl Iterator<Item = Option<Method>>) -> Option<Method> {
    let first = proofs.next()??;
    proofs.try_fold(first, |method, proof| Some(method.max(proof?)))
}

/// Whether `new` has the operators and the leaves of `old`, and no more flags. The recursion
/// is no deeper than `new` is long.
fn mirrors(codes @ [new, old]: [&Code; 2], [new_id, old_id]: [TermId; 2]) -> bool {
    let (a, b) = (&new.terms[new_id], &old.terms[old_id]);
    (a.op(), a.width, a.args.len()) == (b.op(), b.width, b.args.len())
        && new.leaf(new_id) == old.leaf(old_id)
        && b.flags().contains(a.flags())
        && a.args.iter().zip(&b.args).all(|(&a, &b)| mirrors(codes, [a, b]))
}
