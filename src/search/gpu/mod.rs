//! Folds of AMDGPU intrinsics, and one atomic for each wave.
//!
//! They work on the text of a function, a round at a time. Invariant: each change is proved on
//! `meaning` and `wave`, or names its axiom. New calls stand where the call that they replace
//! stood, so nothing convergent moves.

mod algebra;
mod approximate;
mod arithmetic;
mod atomics;
mod call;
mod code;
mod election;
mod forms;
mod image;
mod intrinsic;
mod lanes;
mod lifted;
mod loads;
mod meaning;
mod msaa;
mod proof;
mod rewrite;
mod stores;
mod subtarget;
mod term;
mod tidy;
mod uniformity;
mod wave;

use rustc_hash::FxHashSet;

pub(crate) use self::algebra::prove_atomics;
use self::code::Code;
pub(crate) use self::proof::Proofs;
use self::rewrite::Rewrite;
use crate::ir::{Dialect, Edits, Function, InstId};
use crate::optimize::report::Change;

/// What all functions of a module share.
pub(crate) struct Settings<'a> {
    pub(crate) triple: &'a str,
    pub(crate) cpu: Option<&'a str>,
    pub(crate) features: Option<&'a str>,
    pub(crate) dialect: Dialect,
    /// Machine instructions count, and not those of the IR.
    pub(crate) for_machines: bool,
    pub(crate) proved_only: bool,
    pub(crate) proofs: Proofs,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Simplifies calls of intrinsics, and takes the clamps that a search would disguise.
    Fold,
    /// Makes the forms that would hide from the search, or that it would undo.
    Form,
    Atomics,
}

/// One round of `stage` on a function, or `None` if nothing is left to do. `is_changed` says that
/// an earlier round may have left copies and unused code. With no stage, only those are removed.
pub(crate) fn round(
    function: &Function,
    stage: Option<Stage>,
    settings: &Settings,
    is_changed: bool,
) -> Option<(Edits, Vec<Change>)> {
    if let Some(edits) = is_changed.then(|| tidy::tidy(function)).flatten() {
        return Some((edits, Vec::new()));
    }
    let code = Code::new(function, settings);
    let rewrites = match stage? {
        Stage::Fold => {
            independent(&code, |id| fold(&code, id).or_else(|| forms::median(&code, id)))
        }
        Stage::Form => {
            independent(&code, |id| msaa::merge(&code, id).or_else(|| forms::form(&code, id)))
        }
        Stage::Atomics => atomics::combine(&code),
    };
    if rewrites.is_empty() {
        return None;
    }
    if let Some(edits) = function.explicit_numbers() {
        return Some((edits, Vec::new()));
    }
    let mut edits = Edits::default();
    let changes = rewrites.into_iter().map(|it| it.apply(function, &mut edits)).collect();
    Some((edits, changes))
}

fn fold(code: &Code, id: InstId) -> Option<Rewrite> {
    let call = call::Call::read(code.function, id)?;
    let folds =
        [arithmetic::fold, lanes::fold, approximate::fold, image::fold, loads::fold, stores::fold];
    folds.iter().find_map(|fold| fold(code, &call).filter(|it| code.allows(it.evidence)))
}

/// Rewrites of which none changes what another looked at. Each is thus right for the function as
/// the others leave it.
fn independent(code: &Code, propose: impl Fn(InstId) -> Option<Rewrite>) -> Vec<Rewrite> {
    let (mut written, mut seen) = (FxHashSet::default(), FxHashSet::default());
    let mut rewrites = Vec::new();
    for id in code::reachable(code.function) {
        let (proposed, read) = code.watching(|| propose(id));
        let Some(rewrite) = proposed.filter(|it| code.allows(it.evidence)) else { continue };
        if read.iter().any(|id| written.contains(id))
            || rewrite.replaced().any(|id| seen.contains(&id))
        {
            continue;
        }
        written.extend(rewrite.replaced());
        seen.extend(rewrite.replaced().chain(read));
        rewrites.push(rewrite);
    }
    rewrites
}
