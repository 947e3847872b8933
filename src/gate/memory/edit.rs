//! Changes to addresses, loads and stores, as data.

use crate::ir::{BlockId, InstId, Kind, Type, Value};
use crate::semantics::{Flags, Op};
use crate::solve::Method;

#[derive(Clone, Debug)]
pub(crate) enum Edit {
    /// Replaces an instruction by an earlier one that does the same.
    Reuse { root: InstId, earlier: InstId },
    /// Replaces an integer or a pointer by the result of `patch`.
    Replace { root: InstId, patch: Patch },
    /// Replaces an instruction by what `derive` makes of it.
    Derive(InstId),
    /// Deletes a write that nothing can see.
    Drop(InstId),
    /// Deletes an `alloca` that is never read, with all that writes it.
    Abandon(InstId),
    /// Replaces an `alloca` by the constant that is copied into it.
    Uncopy(InstId),
    /// Replaces stores to neighbouring bytes, in the order of their block, by one of the result of
    /// `patch`.
    Merge { stores: Vec<InstId>, patch: Patch },
}

/// What the gate did.
pub(crate) struct Made {
    pub(crate) method: Method,
    pub(crate) added: Vec<InstId>,
    /// What the users of the replaced value now read.
    pub(crate) result: Option<Value>,
}

/// Instructions that are not in the function, and the value that they give.
#[derive(Clone, Debug)]
pub(crate) struct Patch {
    pub(crate) new: Vec<New>,
    pub(crate) result: Source,
}

#[derive(Clone, Debug)]
pub(crate) struct New {
    pub(crate) kind: Kind,
    pub(crate) ty: Type,
    pub(crate) args: Vec<(Type, Source)>,
    pub(crate) place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Value(Value),
    /// By its position in the patch.
    New(usize),
    /// A constant vector.
    Lanes(Vec<Value>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    BeforeRoot,
    /// After this instruction, and after what the patch has put there so far.
    After(InstId),
    /// For a phi: its block, and where each input comes from.
    Join(BlockId, Vec<BlockId>),
}

impl From<InstId> for Source {
    fn from(id: InstId) -> Source {
        Source::Value(Value::Inst(id))
    }
}

impl Source {
    pub(crate) fn number(number: u128) -> Source {
        Source::Value(Value::Int(number))
    }

    pub(crate) fn inst(&self) -> Option<InstId> {
        if let &Source::Value(Value::Inst(id)) = self { Some(id) } else { None }
    }
}

impl Patch {
    pub(crate) fn of(result: Source) -> Patch {
        Patch { new: Vec::new(), result }
    }

    /// The patch whose result `build` makes.
    pub(crate) fn build(build: impl FnOnce(&mut Patch) -> Option<Source>) -> Option<Patch> {
        let mut patch = Patch::of(Source::Value(Value::Poison));
        patch.result = build(&mut patch)?;
        Some(patch)
    }

    pub(crate) fn add(&mut self, kind: Kind, ty: Type, args: Vec<(Type, Source)>) -> Source {
        self.new.push(New { kind, ty, args, place: Place::BeforeRoot });
        Source::New(self.new.len() - 1)
    }

    /// `op` without flags, on two integers of one width.
    pub(crate) fn binary(&mut self, op: Op, width: u32, args: [Source; 2]) -> Source {
        let args = args.map(|it| (Type::Int(width), it));
        self.add(Kind::Op(op, Flags::empty()), Type::Int(width), args.into())
    }

    /// `value` cut to `to` bits, or widened by `extension`.
    pub(crate) fn resize(&mut self, value: Source, [from, to]: [u32; 2], extension: Op) -> Source {
        let kind = Kind::Op(if from > to { Op::Trunc } else { extension }, Flags::empty());
        if from == to {
            value
        } else {
            self.add(kind, Type::Int(to), vec![(Type::Int(from), value)])
        }
    }

    /// Puts all its instructions so far just after `id`.
    pub(crate) fn place_after(&mut self, id: InstId) {
        self.new.iter_mut().for_each(|it| it.place = Place::After(id));
    }

    /// The values of the function that it reads or gives.
    pub(crate) fn reads(&self) -> impl Iterator<Item = InstId> {
        let args = self.new.iter().flat_map(|it| &it.args).map(|it| &it.1);
        args.chain([&self.result]).filter_map(Source::inst)
    }
}
