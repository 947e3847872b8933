//! What a function did, as far as the other function or a query needs it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::choices::Choices;
use crate::gate::refine::code::effects::Effects;
use crate::gate::refine::model::memory::{Havoc, Memory, Place, Region};
use crate::gate::refine::model::paths::Path;
use crate::gate::refine::model::value::Value;
use crate::gate::refine::report::Difference;
use crate::ir::InstId;
use crate::semantics::{Flags, Val};
use crate::solve::Expr;

/// One field of an argument or of a call's result. In an exact check it is undef as a whole or
/// not at all.
#[derive(Clone, Copy)]
pub(crate) struct Input {
    pub(crate) bits: Expr,
    pub(crate) poison: Expr,
    pub(crate) undef: Expr,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct State {
    pub(crate) path: Path,
    /// The number of the source's event that happened last.
    pub(super) last: Expr,
    /// A bit for each event that this may be. They may share bits.
    pub(super) sketch: u128,
    /// The memory of the blocks that are not private, and that of the private ones.
    pub(super) memories: [Memory; 2],
    /// The exposed blocks that other code may hold a pointer to.
    pub(super) escaped: u128,
    /// Those that it certainly has been handed.
    pub(super) handed: u128,
}

/// Control on its way into a block, with the values that the block receives.
#[derive(Clone)]
pub(crate) struct Edge {
    pub(crate) state: State,
    pub(crate) values: Vec<Value>,
}

/// Something that the target must do when the source does, and in the same order.
pub(crate) struct Event {
    pub(super) before: State,
    pub(super) deed: Deed,
    /// It never returns.
    pub(super) stays: Expr,
    pub(super) unwinds: Expr,
    pub(super) result: Vec<Input>,
    pub(super) havoc: Option<Rc<Havoc>>,
}

/// What one function does in an event.
#[derive(Clone)]
pub(super) struct Deed {
    /// Equal for what is the same but for its arguments.
    pub(super) form: u64,
    /// The block of a callee that is known.
    pub(super) named: Option<Expr>,
    pub(super) arguments: Vec<Value>,
    /// The memory on which its outcome may depend.
    pub(super) sees: Region,
    pub(super) writes: Region,
    pub(super) effects: Effects,
    /// Of the source, all that is promised. Of the target, what only the call promises.
    pub(super) promises: Vec<Promise>,
    /// The argument that it returns.
    pub(super) returned: Option<usize>,
    /// The function handles its unwinding.
    pub(super) is_caught: bool,
    /// Other threads notice under which condition it happens.
    pub(super) is_convergent: bool,
}

/// A promise about a call that no formula states.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Promise {
    /// Of the argument at a position, or else of the call or its result.
    Word(Option<usize>, String),
    Memory(Effects),
}

/// A call that writes no memory, or an operator that is not modelled. Its outcome is a function
/// of its arguments and of memory.
pub(super) struct Inquiry {
    pub(super) before: State,
    pub(super) deed: Deed,
    pub(super) stays: Expr,
    pub(super) result: Vec<Input>,
}

/// An arbitrary trip round a loop of the source.
pub(crate) struct Trip {
    /// The loop's index in its forest.
    pub(crate) cycle: usize,
    /// The trip that this loop runs in.
    pub(crate) parent: Option<usize>,
    /// The first arrival at the cut, the arbitrary one, and the one after that.
    pub(crate) entry: Edge,
    pub(crate) head: Edge,
    pub(crate) back: Option<Edge>,
    /// The values that the loop compares with, and that it does not change.
    pub(crate) limits: Vec<Value>,
    /// All values as they were at the cut.
    pub(super) values: Vec<Option<Value>>,
    /// `None` if the target has no such loop.
    pub(crate) event: Option<usize>,
}

/// An instruction of an exact check.
pub(crate) struct Executed {
    pub(crate) id: InstId,
    pub(crate) reach: Expr,
    pub(crate) value: Option<Value>,
    pub(crate) ub: Expr,
    /// `reach` for the next instruction.
    pub(crate) continues: Expr,
}

/// A byte that an exact check compares.
pub(crate) struct Probe {
    pub(crate) differs: Expr,
    pub(crate) place: Place,
    /// The byte of each side.
    pub(crate) bytes: [Input; 2],
}

/// The type of a value, and what it is on two inputs.
pub(super) type Sample = (u64, [u128; 2]);

/// What the source has done, by where the target may look for it. Only in a lockstep proof.
#[derive(Default)]
pub(super) struct Landmarks {
    /// How many the formula had when the source ended.
    pub(super) expressions: usize,
    pub(super) ub_to_paths: FxHashMap<Expr, Vec<Path>>,
    /// Where a pointer is stored, by when that may capture it and by the place.
    pub(super) copy_to_paths: FxHashMap<(Expr, Place), Vec<Path>>,
    pub(super) paths: FxHashSet<Path>,
    /// What each `br` at a path tests, with the memory there.
    pub(super) path_to_tests: FxHashMap<Path, Vec<(Value, Memory)>>,
    /// The conditions of the edges that leave a path.
    pub(super) path_to_conditions: FxHashMap<Path, Vec<Expr>>,
    pub(super) condition_to_paths: FxHashMap<Expr, Vec<Path>>,
    pub(super) memory_to_changes: FxHashMap<Memory, Vec<(Memory, Path)>>,
    /// The pointers that are accessed, each with the length.
    pub(super) state_to_pointers: FxHashMap<(Path, Memory), Vec<(Value, Expr)>>,
    pub(super) accessed: FxHashSet<Expr>,
    /// With the phis.
    pub(super) joins: Vec<Edge>,
    pub(super) bits_to_values: FxHashMap<Vec<Expr>, Vec<(Value, Path)>>,
    /// An instruction before a loop's cut has two.
    pub(super) id_to_values: FxHashMap<InstId, Vec<(Value, Path)>>,
    pub(super) sample_to_values: FxHashMap<Sample, Vec<(Value, Path)>>,
    /// Where each choice with a name was made, and in which trip.
    pub(super) name_to_choices: FxHashMap<u64, Vec<(Path, Option<usize>)>>,
}

#[derive(Default)]
pub(crate) struct Record {
    /// Each condition under which the behaviour is undefined. Only in an exact check, as are all
    /// fields up to `events`.
    pub(crate) ub: Vec<Expr>,
    /// When a loop goes round too often. The rest says nothing about such runs.
    pub(crate) cut_off: Vec<Expr>,
    pub(crate) choices: Choices,
    pub(crate) steps: Vec<Executed>,
    /// Of the target: each way to differ other than by undefined behaviour.
    pub(crate) differences: Vec<(Difference, Expr)>,
    pub(crate) probes: Vec<Probe>,
    /// What was handed to other code.
    pub(crate) observed: Vec<Val<Expr>>,
    /// What depends on where a local block lies.
    pub(crate) address_reads: Vec<Expr>,
    /// What an unknown depends on. It is one value however the source chooses, so if a choice is
    /// in here, the source must not make it with that value in view.
    pub(crate) causes: Vec<Expr>,
    /// The places that were written, each with the length if that is known.
    pub(super) writes: Vec<(Place, Option<u64>)>,
    /// A byte that was compared has an open choice of the source in it.
    pub(crate) has_shared_undef: bool,
    /// A call may be left out, or moved, by rules that are not modelled.
    pub(super) has_loose_events: bool,
    pub(crate) events: Vec<Event>,
    pub(super) form_to_events: FxHashMap<u64, Vec<usize>>,
    pub(super) form_to_inquiries: FxHashMap<u64, Vec<Inquiry>>,
    pub(crate) trips: Vec<Trip>,
    /// With the result, if there is one.
    pub(crate) exit: Option<Edge>,
    pub(super) landmarks: Landmarks,
}

/// A change to a pair, which a repair consists of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tweak {
    /// Of an instruction of the target.
    DropFlag(InstId, Flags),
    /// The `inbounds` and `nusw` of a `getelementptr`.
    DropBounds(InstId),
    /// The promises about a value of the target, or about the result at a `ret`.
    DropAttributes(InstId),
    /// A value of the target, for all its users.
    Freeze(InstId),
    Noundef(InstId),
    /// A parameter satisfies this predicate, as `icmp` spells it, with a constant.
    Compare(InstId, &'static str, u128),
}
