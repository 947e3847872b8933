//! The blocks of memory: those that the functions name, and those that pointers from elsewhere name.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::semantics::memory::Bytes;
use crate::solve::Expr;

/// In the number of a block that is local, and that some pointer other than its own may name.
pub(crate) const EXPOSED: u32 = 1 << 14;
/// In the number of a block that only its own pointers name.
pub(crate) const PRIVATE: u32 = 1 << 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    Global,
    Constant,
    Stack,
    /// The copy that a `byval` parameter points to.
    Copied,
    Heap,
    /// What is accessed through a `noalias` parameter. No other pointer sees it change, so it
    /// behaves as a block of its own, whose addresses other blocks may have too.
    Restricted,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub(crate) start: Expr,
    pub(crate) end: Expr,
    pub(crate) is_writable: Expr,
    pub(crate) can_be_freed: Expr,
}

pub(crate) struct Block {
    pub(crate) name: String,
    pub(crate) storage: Storage,
    pub(crate) extent: Extent,
    /// It may have the addresses of another block that has this too.
    pub(crate) may_overlap: bool,
    /// Of a constant, once they are needed. `None` is an undef byte.
    pub(crate) contents: Option<Rc<[Option<Bytes<Expr>>]>>,
}

/// A set of blocks that are not private.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Targets {
    /// All that are not local.
    pub(crate) outside: bool,
    /// A bit for each exposed block. Very many share the last.
    pub(crate) locals: u128,
}

#[derive(Default)]
pub(crate) struct Blocks {
    /// With their numbers, in the order in which they were made.
    pub(crate) known: Vec<(u32, Block)>,
    pub(super) number_to_index: FxHashMap<u32, usize>,
    /// For an expression that names a block, by the width of addresses.
    pub(super) expr_to_extent: FxHashMap<(Expr, u32), Extent>,
    /// The expressions that name a block of which nothing is known.
    pub(crate) unknown: Vec<(Expr, Extent)>,
    /// By the name of a global and the width of its address.
    pub(crate) name_to_pointer: FxHashMap<(Vec<u8>, u32), Expr>,
    /// The constants whose contents have not been needed yet, with their names.
    pub(crate) unread: Vec<(u32, Vec<u8>)>,
    pub(super) expr_to_targets: FxHashMap<Expr, Targets>,
}

impl Targets {
    pub(crate) const ALL: Targets = Targets { outside: true, locals: u128::MAX };

    pub(crate) fn of(number: u32) -> Targets {
        let locals = u128::from(number & EXPOSED != 0) << (number % EXPOSED).min(127);
        Targets { outside: number < EXPOSED, locals }
    }

    pub(crate) fn with(self, other: Targets) -> Targets {
        Targets { outside: self.outside || other.outside, locals: self.locals | other.locals }
    }

    pub(crate) fn meets(self, other: Targets) -> bool {
        (self.outside && other.outside) || self.locals & other.locals != 0
    }

    pub(crate) fn is_within(self, other: Targets) -> bool {
        self.with(other) == other
    }
}

impl Blocks {
    pub(crate) fn get(&self, number: u32) -> Option<&Block> {
        Some(&self.known[*self.number_to_index.get(&number)?].1)
    }

    pub(crate) fn get_mut(&mut self, number: u32) -> Option<&mut Block> {
        Some(&mut self.known[*self.number_to_index.get(&number)?].1)
    }

    /// `class` is zero, `EXPOSED` or `PRIVATE`. `None` if there are too many.
    pub(crate) fn add(&mut self, class: u32, block: Block) -> Option<u32> {
        let last = self.known.iter().rfind(|it| it.0 & (EXPOSED | PRIVATE) == class);
        let number = last.map_or(class.max(1), |it| it.0 + 1);
        (number - class < EXPOSED).then_some(())?;
        self.number_to_index.insert(number, self.known.len());
        self.known.push((number, block));
        Some(number)
    }

    /// The exposed blocks that are stored in one of these ways.
    pub(crate) fn locals(&self, storages: &[Storage]) -> u128 {
        let blocks = self.known.iter().filter(|it| storages.contains(&it.1.storage));
        blocks.fold(0, |all, it| all | Targets::of(it.0).locals)
    }
}
