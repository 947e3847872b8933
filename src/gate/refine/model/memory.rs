//! A memory as the changes that led to it. Equal histories are one memory.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::blocks::Targets;
use super::value::Vague;
use crate::semantics::Domain;
use crate::semantics::Prim;
use crate::semantics::memory::{Bytes, address_of, block_of};
use crate::solve::{Expr, Formula};

/// The width of the numbers that tell memories, and events, apart.
pub(crate) const TOKEN_BITS: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Memory(u32);

/// Contents of which nothing is known but that both functions see the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Epoch {
    Initial,
    Uninitialized,
    /// After the event with this number.
    Event(u64),
    /// At the start of a trip round a loop, which may have stored undef.
    Trip(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub(crate) block: Expr,
    pub(crate) address: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Cell {
    pub(crate) bytes: Bytes<Expr>,
    /// In an exact check, a byte that varies is undef as a whole.
    pub(crate) vague: Vague,
    /// The function has written it since the last epoch.
    pub(crate) is_written: Expr,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Region {
    pub(crate) targets: Targets,
    pub(crate) blocks: Vec<Expr>,
    /// With their lengths.
    pub(crate) ranges: Vec<(Place, u64)>,
}

/// What an event or the trips of a loop may have done.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Havoc {
    pub(crate) epoch: Epoch,
    pub(crate) written: Region,
    /// It may have freed any block that can be.
    pub(crate) frees: bool,
    /// It may have changed memory that only other code can access.
    pub(crate) hides: bool,
    /// It may have started or ended the lifetime of these.
    pub(crate) lives: Region,
    /// The exposed blocks that it may have stored pointers to.
    pub(crate) escaped: u128,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Change {
    Store(Place, Cell),
    /// With the length and one byte.
    Fill(Place, Expr, Cell),
    /// With the length, and where from.
    Copy(Place, Expr, Memory, Place),
    /// A block is born uninitialized, or dies.
    Life(Expr, bool),
    Havoc(Rc<Havoc>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum History {
    Start(Epoch),
    After(Memory, Change),
    Either(Expr, Memory, Memory),
}

pub(crate) struct Entry {
    pub(crate) history: History,
    /// A bit for each memory that this one may be, other than by a choice. They may share bits.
    pub(crate) sketch: u128,
    /// The exposed blocks that it may hold pointers to.
    pub(crate) escaped: u128,
    /// A block that is not local may hold undef that the function has put there.
    pub(crate) holds_undef: bool,
    token: Option<Expr>,
}

#[derive(Default)]
pub(crate) struct Memories {
    entries: Vec<Entry>,
    history_to_memory: FxHashMap<History, Memory>,
}

impl Place {
    pub(crate) fn of(f: &mut Formula, pointer: Expr) -> Place {
        Place { block: block_of(f, pointer), address: address_of(f, pointer) }
    }

    pub(crate) fn plus(self, f: &mut Formula, offset: u64) -> Place {
        Place { address: f.with(Prim::Add, self.address, offset.into()), ..self }
    }
}

impl Cell {
    pub(crate) fn size(self, f: &Formula) -> u32 {
        f.width(self.bytes.data) / 8
    }

    pub(super) fn choose(f: &mut Formula, condition: Expr, a: Cell, b: Cell) -> Cell {
        if a == b {
            return a;
        }
        Cell {
            bytes: Bytes::choose(f, condition, a.bytes, b.bytes),
            vague: Vague::choose(f, condition, a.vague, b.vague),
            is_written: f.ite(condition, a.is_written, b.is_written),
        }
    }
}

impl Region {
    pub(crate) fn of(targets: Targets) -> Region {
        Region { targets, ..Region::default() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Region::default()
    }
}

impl std::ops::Index<Memory> for Memories {
    type Output = Entry;

    fn index(&self, memory: Memory) -> &Entry {
        &self.entries[memory.0 as usize]
    }
}

impl Memories {
    /// `escaped` and `holds_undef` are what the last change adds.
    pub(super) fn intern(&mut self, history: History, escaped: u128, holds_undef: bool) -> Memory {
        if let Some(&known) = self.history_to_memory.get(&history) {
            return known;
        }
        let memory = Memory(self.entries.len() as u32);
        let sketch = 1 << (memory.0.wrapping_mul(0x9e37_79b9) >> 25);
        let mut entry =
            Entry { history: history.clone(), sketch, escaped, holds_undef, token: None };
        let earlier = match history {
            History::Start(_) => Vec::new(),
            History::After(before, _) => vec![before],
            History::Either(_, a, b) => {
                entry.sketch = self[a].sketch | self[b].sketch;
                vec![a, b]
            }
        };
        for before in earlier {
            entry.escaped |= self[before].escaped;
            entry.holds_undef |= self[before].holds_undef;
        }
        self.entries.push(entry);
        self.history_to_memory.insert(history, memory);
        memory
    }

    pub(crate) fn choose(&mut self, f: &Formula, condition: Expr, a: Memory, b: Memory) -> Memory {
        match (f.as_constant(condition), f.inverted(condition)) {
            (Some(0), _) => b,
            (Some(_), _) => a,
            _ if a == b => a,
            (_, Some(inverse)) => self.choose(f, inverse, b, a),
            _ => self.intern(History::Either(condition, a, b), 0, false),
        }
    }

    /// A number that is equal for two memories where they have the same history.
    pub(crate) fn token(&mut self, f: &mut Formula, memory: Memory) -> Expr {
        if let Some(token) = self[memory].token {
            return token;
        }
        let token = match self[memory].history {
            History::Either(condition, a, b) => {
                let (a, b) = (self.token(f, a), self.token(f, b));
                f.ite(condition, a, b)
            }
            _ => f.constant(TOKEN_BITS, memory.0.into()),
        };
        assert!(memory.0 < 1 << TOKEN_BITS, "the limit on steps keeps memories fewer");
        *self.entries[memory.0 as usize].token.insert(token)
    }
}
