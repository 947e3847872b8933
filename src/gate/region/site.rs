//! The ways to see the code around a root, and where a region lies in its function.

use crate::ir::{InstId, Value};
use crate::semantics::term::TermId;

/// Which instructions a region sees as operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    Integers,
    /// Also floats and compares of pointers.
    Mixed,
    /// Integers, under one of the two results of a `with.overflow` call.
    Part(u32),
    /// One lane of lane-wise instructions, as a scalar region. The regions of all lanes hold the
    /// same instructions. A scalar in them is the condition of a `select`, and is opaque.
    Lane(Lane),
    /// The same instructions, on whole vectors.
    Lanes,
    /// Scalars and vectors, near an instruction that crosses lanes.
    Crossing,
}

impl View {
    /// Between them, these see every root but a call that is used whole.
    pub(crate) const ALL: [View; 4] =
        [View::Integers, View::Mixed, View::Lane(Lane::Filled(0)), View::Crossing];

    pub(super) fn is_wide(self) -> bool {
        matches!(self, View::Lanes | View::Crossing)
    }
}

/// Which lane of each constant a region gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    Exact(u32),
    /// The same, with a number from another lane in the place of poison and undef. Such a region
    /// only suggests a replacement.
    Filled(u32),
}

/// What a site in vector code has beyond a scalar one.
#[derive(Clone, Debug)]
pub(crate) struct Spread {
    pub(crate) lanes: u32,
    /// All constants are splats, so that the region is that of every lane.
    pub(crate) is_uniform: bool,
}

/// Where a region lies in its function, and how it was cut.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub(crate) root: InstId,
    pub(crate) view: View,
    /// Costs depend on how the root is used.
    pub(crate) by_machine: bool,
    /// One for each term.
    pub(crate) values: Vec<Value>,
    /// For the region of a lane. Its constants are then those of that lane.
    pub(crate) spread: Option<Spread>,
}

impl Site {
    pub(crate) fn inst(&self, id: TermId) -> Option<InstId> {
        if let Some(&Value::Inst(inst)) = self.values.get(id.index()) { Some(inst) } else { None }
    }

    pub(crate) fn term_of(&self, value: Value) -> Option<TermId> {
        self.values.iter().position(|&it| it == value).map(|index| TermId(index as u32))
    }
}
