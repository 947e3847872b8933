//! A saturated graph as plain data, and the terms that its choices make.

use smallvec::SmallVec;

use crate::search::candidates::Draft;
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Op, Size};
use crate::target::Cost;

/// Classes are indices, and a lone root is class 0.
pub(crate) struct Classes {
    pub(crate) choices: Vec<Vec<Choice>>,
    /// A constant, an input or an instruction that stays, where the class has one.
    pub(crate) ready: Vec<Option<TermId>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Choice {
    pub(crate) op: Op,
    pub(crate) width: u32,
    pub(crate) lanes: Option<u8>,
    pub(crate) args: SmallVec<[usize; 3]>,
}

/// For each class that is not ready, the index and price of each usable choice, the likeliest first.
pub(super) type Options = Vec<Vec<(usize, Cost)>>;

/// A term for each root.
pub(crate) type Roots = SmallVec<[TermId; 4]>;

pub(super) fn build(
    draft: &mut Draft,
    choice: &Choice,
    class_to_term: &[Option<TermId>],
) -> Option<TermId> {
    let args: SmallVec<[TermId; 3]> =
        choice.args.iter().map(|&arg| class_to_term[arg]).collect::<Option<_>>()?;
    Some(draft.add(Term::new(
        Head::plain(choice.op),
        Size { width: choice.width, lanes: choice.lanes },
        &args,
    )))
}
