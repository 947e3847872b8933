//! A function in memory.

use std::ops::{Index, IndexMut, Range as Indices};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::attributes::{Attributes, FunctionAttribute};
use super::cfg::Cfg;
use super::cursor::Type;
use super::dialect::Dialect;
use super::ids::VectorId;
pub(crate) use super::ids::{BlockId, InstId};
use super::lexer::Span;
use super::memory::{Constant, Object, Pointers, Promised};
use super::module::Module;
pub(crate) use super::value::{Kind, Operand, Value};

/// A new instruction is called this and its serial number.
pub(super) const FRESH_PREFIX: &str = "ps.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Name {
    /// There is no result.
    None,
    /// With its sigil, for a value.
    Spelled(Span),
    /// The span is empty where the text leaves the number out.
    Numbered(u32, Span),
    /// New, and yet to be named.
    Fresh,
}

#[derive(Clone, Debug)]
pub(crate) struct Inst<'a> {
    pub(crate) name: Name,
    pub(crate) opcode: &'a str,
    pub(crate) kind: Kind,
    pub(crate) ty: Type,
    pub(crate) attributes: Attributes,
    pub(crate) operands: SmallVec<[Operand; 2]>,
    pub(crate) labels: Vec<(BlockId, Span)>,
    pub(crate) block: BlockId,
    /// From the result's name to the last attachment. Empty for a new instruction.
    pub(crate) span: Span,
    /// The metadata node of `!dbg`.
    pub(crate) location: Option<Span>,
    pub(super) state: State,
}

/// What editing knows about an instruction.
#[derive(Clone, Debug, Default)]
pub(super) struct State {
    /// The instruction of the text that this one is, or stands just before.
    pub(super) anchor: InstId,
    /// For an anchor: what was put before it, in order. `None` has moved on.
    pub(super) inserted: Vec<Option<InstId>>,
    /// Its index in `inserted` of its anchor.
    pub(super) slot: usize,
    /// Every user, once for each use, and also former ones.
    pub(super) users: Vec<InstId>,
    pub(super) use_count: u32,
    pub(super) deleted: bool,
    pub(super) replaced_by: Option<Value>,
    /// It is printed from its fields and not from its text.
    pub(super) reprint: bool,
    /// It may have other labels and constants than its text.
    pub(super) is_rewired: bool,
    /// It has left the line of the source that `location` names.
    pub(super) is_displaced: bool,
    /// For a new instruction: the number in its name.
    pub(super) serial: u64,
    /// For a phi whose edges have changed: from the first value to the last label of its text.
    pub(super) list: Option<Span>,
    /// Where they are not those of its text.
    pub(super) attachments: Option<Box<[Attachment]>>,
    /// It is new, and has not yet taken the place of anything.
    pub(super) is_fresh: bool,
    /// For a new `Kind::Call`.
    pub(super) call: Option<Box<CallText>>,
    /// For a new `Kind::Constant`.
    pub(super) text: Option<Box<str>>,
}

/// What a `Kind::Call` does not keep, as text.
#[derive(Clone, Debug, Default)]
pub(super) struct CallText {
    /// Of the result, and then of each argument. An argument that is no operand is here in full.
    pub(super) types: Vec<String>,
    /// Those of the function, after a space.
    pub(super) attributes: String,
    /// The module may lack its declaration. A name without types must not get one.
    pub(super) is_new_callee: bool,
}

/// Metadata on an instruction, as text.
#[derive(Clone, Debug)]
pub(super) struct Attachment {
    /// With its `!`.
    pub(super) kind: Vec<u8>,
    pub(super) node: Vec<u8>,
    /// For the weights of a choice: the node that the opposite choice has.
    pub(super) reversed: Option<Vec<u8>>,
}

impl<'a> Inst<'a> {
    pub(super) fn new(opcode: &'a str, kind: Kind, ty: Type) -> Inst<'a> {
        Inst {
            name: Name::None,
            opcode,
            kind,
            ty,
            attributes: Attributes::default(),
            operands: SmallVec::new(),
            labels: Vec::new(),
            block: BlockId::default(),
            span: Span::default(),
            location: None,
            state: State::default(),
        }
    }

    /// Whether it is understood and does nothing but compute its result.
    pub(crate) fn is_pure(&self) -> bool {
        matches!(
            self.kind,
            Kind::Op(..)
                | Kind::Mixed(..)
                | Kind::Lanewise(..)
                | Kind::Cross(_)
                | Kind::Checked(_)
                | Kind::ExtractValue(_)
                | Kind::InsertValue(_)
                | Kind::Pointer(_)
        )
    }

    /// Whether it is known only by its text, and does nothing but compute its result.
    pub(crate) fn is_opaque_operator(&self) -> bool {
        self.kind == Kind::Opaque
            && matches!(
                self.opcode,
                "getelementptr"
                    | "bitcast"
                    | "addrspacecast"
                    | "ptrtoint"
                    | "inttoptr"
                    | "select"
                    | "icmp"
            )
    }

    /// Whether it may go once it is unused.
    pub(crate) fn is_idle(&self) -> bool {
        self.is_pure()
            || self.is_opaque_operator()
            || matches!(self.kind, Kind::Phi | Kind::Load(_) | Kind::Alloca(_))
            || matches!(&self.kind, Kind::Call { callee, .. } if callee.starts_with("llvm.frexp."))
    }

    pub(crate) fn is_constant(&self) -> bool {
        matches!(self.kind, Kind::Constant(_))
    }

    /// The `alloca` or the global that it is.
    pub(crate) fn object(&self) -> Option<Object> {
        match self.kind {
            Kind::Alloca(object) | Kind::Constant(Constant::Global(object)) => Some(object),
            _ => None,
        }
    }

    /// Whether its fields say all that its text does, attributes apart.
    pub(super) fn can_be_printed(&self) -> bool {
        match self.kind {
            Kind::ExtractValue(_) | Kind::InsertValue(_) => self.operands[0].ty.is_spellable(),
            Kind::Load(_) | Kind::Store(_) => true,
            _ => self.is_pure(),
        }
    }

    pub(crate) fn is_deleted(&self) -> bool {
        self.state.deleted
    }

    pub(crate) fn has_result(&self) -> bool {
        self.name != Name::None
    }

    pub(crate) fn use_count(&self) -> u32 {
        self.state.use_count
    }

    /// What a phi takes on the edge from the reachable block `from`.
    pub(crate) fn input(&self, from: BlockId) -> &Operand {
        let at = self.labels.iter().rposition(|label| label.0 == from);
        &self.operands[at.expect("reading a function checks its phis")]
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    /// A label's span leaves out the colon.
    pub(crate) name: Name,
    /// The instructions under its label in the text.
    pub(super) text: Indices<u32>,
    /// The anchors of its instructions. The first and the last may also serve a neighbour.
    pub(super) insts: Indices<u32>,
    /// Its terminator.
    pub(super) end: InstId,
    /// For a new block: the number in its name.
    pub(super) serial: u64,
    pub(super) is_gone: bool,
    /// Its predecessors have changed.
    pub(super) is_relinked: bool,
}

impl Block {
    pub(super) fn fresh() -> Block {
        Block {
            name: Name::Fresh,
            text: 0..0,
            insts: 0..0,
            end: InstId::default(),
            serial: 0,
            is_gone: false,
            is_relinked: true,
        }
    }
}

/// The type of the elements, and for each lane a number, poison or undef.
type Lanes = (Type, Box<[Value]>);

#[derive(Clone, Default)]
pub(super) struct Vectors {
    pub(super) constants: Vec<Lanes>,
    pub(super) constant_to_id: FxHashMap<Lanes, VectorId>,
    /// Of the LLVM that reads the output.
    pub(super) dialect: Dialect,
}

#[derive(Clone)]
pub(crate) struct Function<'a> {
    pub(crate) module: &'a Module<'a>,
    pub(crate) name: &'a str,
    pub(crate) attributes: Vec<FunctionAttribute<'a>>,
    pub(crate) blocks: Vec<Block>,
    pub(crate) cfg: Cfg,
    pub(super) insts: Vec<Inst<'a>>,
    pub(super) use_list_orders: Vec<Span>,
    pub(super) vectors: Vectors,
    /// `None` unless memory has been read.
    pub(super) pointers: Option<Pointers>,
    /// One for each parameter, once memory has been read.
    pub(super) promised: Vec<Promised>,
    pub(super) changed: bool,
    pub(super) revision: u64,
    /// Every deleted instruction, in the order in which they went.
    pub(super) deletions: Vec<InstId>,
    /// The number in the name of the first new instruction, once it is known.
    pub(super) first_serial: Option<u64>,
}

impl<'a> Function<'a> {
    /// The instructions of `block` as it now stands.
    pub(crate) fn instructions(&self, block: BlockId) -> impl DoubleEndedIterator<Item = InstId> {
        let written = self.written(self.blocks[block.index()].insts.clone());
        written.filter(move |&id| self[id].block == block)
    }

    /// The instructions of `id`'s block before it, nearest first.
    pub(crate) fn before(&self, id: InstId) -> impl Iterator<Item = InstId> {
        let ((anchor, index), block) = (self.position(id), self[id].block);
        let own = self[anchor].state.inserted[..index].iter().flatten().copied();
        let earlier = self.written(self.blocks[block.index()].insts.start..anchor.0);
        let all = earlier.chain(own.filter(|&it| !self[it].is_deleted()));
        all.rev().take_while(move |&it| self[it].block == block)
    }

    /// The instructions of `id`'s block after it.
    pub(crate) fn after(&self, id: InstId) -> impl Iterator<Item = InstId> {
        let ((anchor, index), block) = (self.position(id), self[id].block);
        let own = self.at_anchor(anchor).skip(index + 1).flatten();
        let later = self.written(anchor.0 + 1..self.blocks[block.index()].insts.end);
        let all = own.filter(|&it| !self[it].is_deleted()).chain(later);
        all.take_while(move |&it| self[it].block == block)
    }

    /// The instructions that stand at `anchors`, whatever their blocks.
    pub(super) fn written(&self, anchors: Indices<u32>) -> impl DoubleEndedIterator<Item = InstId> {
        let all = anchors.flat_map(|anchor| self.at_anchor(InstId(anchor))).flatten();
        all.filter(|&id| !self[id].is_deleted())
    }

    /// `None` for what has moved on.
    fn at_anchor(&self, anchor: InstId) -> impl DoubleEndedIterator<Item = Option<InstId>> {
        let state = &self[anchor].state;
        state.inserted.iter().copied().chain([(state.anchor == anchor).then_some(anchor)])
    }

    pub(crate) fn terminator(&self, block: BlockId) -> &Inst<'a> {
        &self[self.terminator_id(block)]
    }

    pub(crate) fn terminator_id(&self, block: BlockId) -> InstId {
        self.blocks[block.index()].end
    }

    pub(crate) fn phis(&self, block: BlockId) -> impl Iterator<Item = InstId> {
        self.instructions(block).take_while(|&id| self[id].kind == Kind::Phi)
    }

    /// The instructions of `block` but for phis and debug records.
    pub(crate) fn body(&self, block: BlockId) -> impl DoubleEndedIterator<Item = InstId> {
        self.instructions(block).filter(|&id| !matches!(self[id].kind, Kind::Phi | Kind::Debug))
    }

    /// Whether `value` is the same throughout `block` and on every edge into it.
    pub(crate) fn is_fixed_before(&self, value: Value, block: BlockId) -> bool {
        match value {
            // The result of an `invoke` does not exist on every edge out of its block.
            Value::Inst(id) => {
                let inst = &self[id];
                inst.block != block
                    && self.cfg.dominates(inst.block, block)
                    && (inst.labels.is_empty() || inst.kind == Kind::Phi)
            }
            other => other != Value::Other,
        }
    }

    /// The number of instructions, debug records and debug calls apart.
    pub(crate) fn instruction_count(&self) -> usize {
        self.insts.iter().filter(|it| !it.is_deleted() && it.is_counted()).count()
    }

    pub(crate) fn attribute(&self, name: &str) -> Option<&'a [u8]> {
        self.attributes.iter().find(|it| it.name == name.as_bytes()).map(|it| it.value)
    }

    /// Whether `earlier` is executed before `later` on every path to it.
    pub(crate) fn dominates(&self, earlier: InstId, later: InstId) -> bool {
        let (from, to) = (self[earlier].block, self[later].block);
        if self[earlier].is_constant() {
            true
        } else if from == to {
            self.position(earlier) < self.position(later)
        } else {
            self.cfg.dominates(from, to)
        }
    }

    /// A key that orders the instructions of the function as they are printed.
    pub(crate) fn position(&self, id: InstId) -> (InstId, usize) {
        let anchor = self[id].state.anchor;
        (anchor, if anchor == id { self[id].state.inserted.len() } else { self[id].state.slot })
    }

    pub(crate) fn users(&self, id: InstId) -> impl DoubleEndedIterator<Item = InstId> {
        self[id].state.users.iter().copied().filter(|&user| !self[user].is_deleted())
    }

    /// At most `limit` users of `id` from shortly before `point`, and as many recent ones.
    pub(crate) fn users_near(
        &self,
        id: InstId,
        point: InstId,
        limit: usize,
    ) -> impl Iterator<Item = InstId> {
        let users = &self[id].state.users;
        let end = users.partition_point(|&user| user < self[point].state.anchor);
        let (before, after) = users.split_at(end);
        let near = before.iter().rev().take(limit).chain(after.iter().rev().take(limit));
        near.copied().filter(|&user| !self[user].is_deleted())
    }
}

impl<'a> Index<InstId> for Function<'a> {
    type Output = Inst<'a>;

    fn index(&self, id: InstId) -> &Inst<'a> {
        &self.insts[id.index()]
    }
}

impl IndexMut<InstId> for Function<'_> {
    fn index_mut(&mut self, id: InstId) -> &mut Self::Output {
        &mut self.insts[id.index()]
    }
}
