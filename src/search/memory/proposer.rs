//! What the proposers for memory see and give, and the folds that the gate works out itself.

use bstr::ByteSlice;

use super::price::{gone, price_of, price_of_patch};
use crate::gate::memory::{Edit, Patch, Source, Uses, copied_constant, derive, is_needless};
use crate::gate::region::{Context, Region, Replacement};
use crate::ir::{Access, Dialect, Function, InstId, Kind};
use crate::target::{Cost, Goal, INSTRUCTION, Model};

/// The least gain that a machine's table is trusted with, where code is added for it.
const MACHINE_MARGIN: Cost = INSTRUCTION / 2;

/// Finds a form of a region with fewer IR instructions, and names the rules that lead there.
type Search<'s> = dyn FnMut(Region) -> Option<(Replacement, Vec<String>)> + 's;

pub(crate) struct Proposer<'p> {
    pub(crate) function: &'p Function<'p>,
    pub(crate) context: &'p Context,
    pub(crate) model: &'p Model,
    pub(crate) dialect: Dialect,
    pub(crate) search: &'p mut Search<'p>,
}

pub(crate) struct Proposal {
    pub(crate) edit: Edit,
    /// The name of the fold, and then the rules that found its code.
    pub(crate) rules: Vec<String>,
    pub(crate) root: InstId,
    /// The instructions that go.
    pub(crate) before: Vec<InstId>,
    pub(crate) cost_before: Cost,
    pub(crate) cost_after: Cost,
}

impl Proposer<'_> {
    /// A known load, an access of another type, or the like.
    pub(crate) fn derived(&self, root: InstId) -> Option<Proposal> {
        let derived = derive(self.function, root)?;
        self.weigh(derived.name, &[root], &derived.patch, || Edit::Derive(root))
    }

    pub(crate) fn needless(&self, root: InstId) -> Option<Proposal> {
        let name = is_needless(self.function, root)?.name;
        self.weigh(name, &[root], &Patch::of(Source::number(0)), || Edit::Drop(root))
    }

    pub(crate) fn unread(&self, root: InstId) -> Option<Proposal> {
        let uses = Uses::of(self.function, root).filter(|it| !it.is_read && !it.is_compared)?;
        let mut roots = uses.writers;
        roots.sort_unstable();
        roots.dedup();
        let nothing = Patch::of(Source::number(0));
        let proposal = self.weigh("unread-alloca", &roots, &nothing, || Edit::Abandon(root))?;
        Some(Proposal { root, ..proposal })
    }

    pub(crate) fn copied(&self, root: InstId) -> Option<Proposal> {
        let (global, gone) = copied_constant(self.function, root)?;
        let roots = [gone, vec![root]].concat();
        self.weigh("copied-constant", &roots, &Patch::of(global.into()), || Edit::Uncopy(root))
    }

    pub(super) fn replace(&self, name: &str, root: InstId, patch: Patch) -> Option<Proposal> {
        self.weigh(name, &[root], &patch, || Edit::Replace { root, patch: patch.clone() })
    }

    /// The proposal to put `patch` in the place of `roots`, if that pays.
    pub(super) fn weigh(
        &self,
        name: &str,
        roots: &[InstId],
        patch: &Patch,
        edit: impl FnOnce() -> Edit,
    ) -> Option<Proposal> {
        let (function, &root) = (self.function, roots.last()?);
        let before = gone(function, roots, patch);
        let price = |&id: &InstId| price_of(function, self.model, id);
        let (cost_before, (count, cost_after)) =
            (before.iter().map(price).sum(), price_of_patch(function, self.model, root, patch)?);
        // What runs once before a loop cannot pay for what would run in it.
        let is_near =
            |id: &&InstId| !function.cfg.is_deeper(function[root].block, function[**id].block);
        let near: Cost = before.iter().filter(is_near).map(price).sum();
        let margin = if self.model.goal() == Goal::Ir || self.model.is_judged() {
            1
        } else {
            MACHINE_MARGIN
        };
        let pays =
            count <= before.len() && cost_after + margin <= cost_before && cost_after <= near;
        let rules = vec![name.to_string()];
        (pays || count == 0).then(|| Proposal {
            edit: edit(),
            rules,
            root,
            before,
            cost_before,
            cost_after,
        })
    }

    /// BPF's verifier knows the fields of a context, and takes only some sums of pointers.
    pub(crate) fn may_reshape(&self) -> bool {
        let is_bpf = self.function.module.triple.as_ref().is_some_and(|it| it.starts_with("bpf"));
        !is_bpf && !self.model.has_verifier()
    }

    /// Whether the target has one access of `size` bytes that are so aligned.
    pub(super) fn has_access(&self, size: u32, alignment: u32) -> bool {
        let (function, features) = (self.function, self.function.attribute("target-features"));
        let is_strict = features.is_some_and(|it| it.contains_str("+strict-align"));
        size.is_power_of_two()
            && function.pointers().is_some_and(|it| 8 * size <= it.width)
            && (alignment >= size || (self.model.allows_misalignment() && !is_strict))
    }

    /// `id`, if it is a load of an integer that could as well be of another size.
    pub(super) fn plain_load(&self, id: InstId) -> Option<Access> {
        let inst = &self.function[id];
        let Kind::Load(access) = inst.kind else { return None };
        inst.ty.width().filter(|_| access.is_dense && !access.is_special).map(|_| access)
    }
}
