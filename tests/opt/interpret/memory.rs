//! Blocks of memory, when an access to them is defined, and the promises about aliasing.

use std::ops::Range;

use super::bytes::Byte;
use super::module::Storage;
use super::types::{End, Pointer, Side};

/// What an access promises. A byte is never both written with one tag and used with its foe.
pub mod tag {
    pub const FIRST_TYPE: u8 = 1;
    pub const SECOND_TYPE: u8 = 2;
    pub const IN_SCOPE: u8 = 4;
    pub const APART_FROM_SCOPE: u8 = 8;
    pub const INVARIANT: u8 = 16;
    pub const WRITE: u8 = 32;

    pub fn foes(tags: u8) -> u8 {
        (tags & 0x55) << 1 | (tags & 0xaa) >> 1
    }
}

#[derive(Clone, Debug)]
pub struct Block<'a> {
    pub name: &'a str,
    pub storage: Storage,
    pub start: u64,
    pub bytes: Vec<Byte>,
}

/// What has been done to one byte.
#[derive(Clone, Copy, Default)]
pub struct History {
    /// A bit for the origin of each pointer that reached it.
    origins: u8,
    read_tags: u8,
    written_tags: u8,
    /// By the function itself.
    pub is_stored: bool,
}

/// A block during a run.
pub struct State<'a> {
    pub block: Block<'a>,
    pub history: Vec<History>,
    pub is_alive: bool,
    /// Whether its address has become a number.
    pub is_exposed: bool,
    /// Whether something has promised that it is dereferenceable.
    pub is_promised: bool,
    /// The offsets that the function itself has relied on to be in the block.
    pub needed: Option<Range<usize>>,
}

pub struct Memory<'a> {
    pub states: Vec<State<'a>>,
    pub side: Side,
    pub has_noalias: bool,
}

/// Some bytes of one block, and the origin of the pointer to them.
#[derive(Clone)]
pub struct Span {
    pub block: usize,
    pub offsets: Range<usize>,
    pub origin: u8,
}

impl<'a> Memory<'a> {
    pub fn new(blocks: &[Block<'a>], side: Side) -> Memory<'a> {
        let state = |block: &Block<'a>| State {
            history: vec![History::default(); block.bytes.len()],
            is_alive: block.storage != Storage::Stack,
            is_exposed: block.storage != Storage::Stack,
            is_promised: false,
            needed: None,
            block: block.clone(),
        };
        Memory { states: blocks.iter().map(state).collect(), side, has_noalias: false }
    }

    pub fn start_of(&self, name: &str) -> Pointer {
        let at = self.states.iter().position(|it| it.block.name == name).unwrap();
        Pointer::into_block(at, self.states[at].block.start)
    }

    /// The `length` bytes at `pointer`, if its block has them, alive or not.
    pub fn span(&self, pointer: Pointer, length: u64) -> Option<Span> {
        let within = |block: usize| {
            let Block { start, bytes, .. } = &self.states[block].block;
            let offset = pointer.address.checked_sub(*start)?;
            let end = offset.checked_add(length).filter(|&end| end <= bytes.len() as u64)?;
            Some(Span { block, offsets: offset as usize..end as usize, origin: pointer.origin })
        };
        if pointer.block != Pointer::ANY {
            return within(pointer.index()?);
        }
        let is_open = |&at: &usize| self.side == Side::New || self.states[at].is_exposed;
        (0..self.states.len()).filter(is_open).find_map(within)
    }

    /// Like `span`, for bytes on which the function relies.
    pub fn need(&mut self, pointer: Pointer, length: u64) -> Option<Span> {
        let span = self.span(pointer, length)?;
        let (needed, Range { start, end }) = (&mut self.states[span.block].needed, &span.offsets);
        let before = needed.clone().unwrap_or(*start..*end);
        *needed = Some(before.start.min(*start)..before.end.max(*end));
        Some(span)
    }

    /// An `alloca` that is not alive reads as poison.
    pub fn read(&mut self, span: &Span, tags: u8) -> Result<Vec<Byte>, End> {
        let state = &self.states[span.block];
        let bytes = match (state.is_alive, state.block.storage) {
            (true, _) => state.block.bytes[span.offsets.clone()].to_vec(),
            (false, Storage::Stack) => return Ok(vec![Byte::Poison; span.offsets.len()]),
            (false, _) => return Err(End::Undefined),
        };
        self.note(span, tags)?;
        Ok(bytes)
    }

    pub fn write(&mut self, span: &Span, bytes: &[Byte], tags: u8) -> Result<(), End> {
        let state = &mut self.states[span.block];
        if !state.is_alive || state.block.storage == Storage::Constant {
            return Err(End::Undefined);
        }
        state.block.bytes[span.offsets.clone()].copy_from_slice(bytes);
        self.note(span, tags | tag::WRITE)
    }

    /// Only the old function is held to `noalias`, since LLVM moves loads without regard to it.
    fn note(&mut self, span: &Span, tags: u8) -> Result<(), End> {
        let minds_origins = self.has_noalias && self.side == Side::Old;
        for byte in &mut self.states[span.block].history[span.offsets.clone()] {
            byte.origins |= 1 << span.origin;
            let mut rivals = byte.written_tags;
            if tags & tag::WRITE != 0 {
                rivals |= byte.read_tags;
                byte.written_tags |= tags;
            } else {
                byte.read_tags |= tags;
            }
            let is_shared = byte.written_tags != 0 && byte.origins.count_ones() > 1;
            if rivals & tag::foes(tags) != 0 || (minds_origins && is_shared) {
                return Err(End::Undefined);
            }
        }
        Ok(())
    }

    /// Starts the life of an `alloca`, with nothing in it.
    pub fn renew(&mut self, block: usize) {
        let state = &mut self.states[block];
        state.block.bytes.fill(Byte::UNDEF);
        state.history.fill(History::default());
        state.is_alive = true;
    }
}
