//! What an index needs to know of a rule, and the form in which a built-in rule is stored.

use serde::{Deserialize, Serialize};

use super::rule::{Pattern, PatternKind, Rule};
use crate::semantics::Op;

/// The rules that a graph gets.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Shelf {
    Scalars,
    /// Those that cross lanes. The others have the region of a lane.
    Vectors,
    /// Those that hold only over the real numbers.
    Reals,
}

/// What a value must be for a pattern to have a chance at it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Need {
    Anything,
    Constant,
    Op(Op),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Outline {
    pub(crate) root: Need,
    pub(crate) operands: [Need; 3],
    pub(crate) shelf: Shelf,
    pub(crate) is_for_machines: bool,
}

/// A built-in rule, as `build/` leaves it.
#[derive(Serialize, Deserialize)]
pub(super) struct Packed<'a> {
    pub(super) name: &'a str,
    pub(super) outline: Outline,
    /// The position of its file in the `Library`.
    pub(super) file: usize,
    /// The `Rule` without its source.
    pub(super) bytes: &'a [u8],
}

#[derive(Serialize, Deserialize)]
pub(super) struct Library<'a> {
    /// The name and the text of each.
    #[serde(borrow)]
    pub(super) files: Vec<(&'a str, &'a [u8])>,
    pub(super) rules: Vec<Packed<'a>>,
}

impl Pattern {
    pub(crate) fn need(&self) -> Need {
        match self.kind {
            PatternKind::Value(_) => Need::Anything,
            PatternKind::Constant(_) | PatternKind::Literal(_) | PatternKind::Poison => {
                Need::Constant
            }
            PatternKind::Op(op, ..) => Need::Op(op),
        }
    }
}

impl Rule {
    pub(super) fn outline(&self) -> Outline {
        let args = if let PatternKind::Op(_, args) = &self.pattern.kind { &args[..] } else { &[] };
        Outline {
            root: self.pattern.need(),
            operands: std::array::from_fn(|at| args.get(at).map_or(Need::Anything, Pattern::need)),
            shelf: match self.crosses_lanes() {
                true => Shelf::Vectors,
                false if self.is_over_reals() => Shelf::Reals,
                false => Shelf::Scalars,
            },
            is_for_machines: self.is_for_machines,
        }
    }
}
