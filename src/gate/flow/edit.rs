//! Changes to phis, branches and loops, as data.

use crate::gate::region::Code;
use crate::ir::{BlockId, InstId, Kind, Value};
use crate::semantics::Op;
use crate::semantics::term::TermId;
use crate::solve::Method;

#[derive(Clone, Debug)]
pub(crate) enum Edit {
    /// Deletes instructions that do nothing and that only read each other.
    Erase(Vec<InstId>),
    /// Deletes a call that assumes true.
    Unassume(InstId),
    /// Replaces a phi by an earlier value, or by another phi of its block.
    Merge { phi: InstId, value: Value },
    /// Replaces a phi by its start, since its step changes nothing the second time.
    Restart { phi: InstId, start: Value },
    /// Replaces a phi of like instructions by one of `kind`, whose operand `slot` is a new phi.
    Sink { phi: InstId, kind: Kind, slot: usize },
    /// Replaces a phi, or an expression of phis, by code that does without them.
    Select { root: InstId, code: Code },
    /// Replaces `root` by a new phi beside `phi`, with code for each block that leads there.
    Translate { root: InstId, phi: InstId, edges: Vec<(BlockId, Code)> },
    /// Makes `phis` wide by `op`. Their like extensions go, and other users read the low bits.
    Widen { phis: Vec<InstId>, op: Op, width: u32 },
    /// Makes `phi` keep what it holds, and not take `value`, after an edge on which they are equal.
    Keep { phi: InstId, value: InstId, edge: (BlockId, BlockId) },
    /// Makes the branch or `switch` that ends `block` compare `value` with `cases`.
    Retest { block: BlockId, value: InstId, cases: Vec<u128> },
    /// Makes `users`, which lie behind the only edge into `arm`, read `number` for `value`.
    Substitute { value: InstId, arm: BlockId, users: Vec<InstId>, number: u128 },
    /// Replaces the loop at `header` by code without one.
    Close { header: BlockId, form: Closed },
    /// Makes a block the rest of its only predecessor.
    Absorb(BlockId),
    /// Makes the edges from `from` lead past `block`, to where it would send them.
    Skip { block: BlockId, from: Vec<BlockId> },
    /// Makes one new block of the last `length` instructions of each of `blocks`.
    Share { blocks: Vec<BlockId>, length: usize },
    /// Puts the first of `twins` at the end of `to`, where it does the work of all.
    Hoist { twins: Vec<InstId>, to: BlockId },
}

/// A new end for a block.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cut {
    /// A jump to the label at this position of its terminator.
    Jump(usize),
    /// `Jump` out of a loop, since the first trip does not go round.
    Leave(usize),
    /// A jump to where all its ways meet.
    Bypass,
    /// `unreachable`, in the place of this call and all after it.
    Stop(InstId),
}

/// What a loop computes, with the hints that its proof needs.
#[derive(Clone, Debug)]
pub(crate) struct Closed {
    /// Its root is a count from which the number of trips follows.
    pub(crate) code: Code,
    /// For each value that is read after the loop, in order.
    pub(crate) results: Vec<TermId>,
    /// For each number of trips: the count then, unless the loop never makes just so many.
    pub(crate) counts: Vec<Option<u128>>,
    /// How many operations of the values from outside are seen through.
    pub(crate) depth: u32,
}

/// What the gate did.
pub(crate) struct Made {
    pub(crate) method: Method,
    /// The instructions that are new or changed.
    pub(crate) after: Vec<InstId>,
    /// What the users of the replaced value now read.
    pub(crate) result: Option<Value>,
}
