//! What a memory holds.
//!
//! Most pairs of accesses lie in distinct blocks or a constant apart, and are settled here. In a
//! lockstep proof, a read that meets any other write is a variable, which is defined on demand.

use super::blocks::{PRIVATE, Storage, Targets};
use super::memory::{Cell, Change, Epoch, History, Memory, Place, Region};
use super::value::{Vague, any};
use super::world::{Read, World};
use crate::semantics::memory::{BLOCK_BITS, Bytes, ORIGIN_BITS, PROVENANCE_BITS};
use crate::semantics::{Domain, Prim, to_signed};
use crate::solve::Expr;

/// A larger constant is read at an unknown offset as if nothing were known of it.
const MAX_TABLE: usize = 512;
/// How deep in an address a join's condition is looked for.
const COFACTOR_DEPTH: u32 = 4;

/// How the bytes that are read lie to those that were written.
enum Overlap {
    Apart,
    /// From this offset on.
    Within(u64),
    Partly,
    Unknown,
}

impl World {
    pub(crate) fn start(&mut self, epoch: Epoch) -> Memory {
        let (escaped, holds_undef) = match epoch {
            Epoch::Initial | Epoch::Uninitialized => (0, false),
            Epoch::Event(_) => (u128::MAX, false),
            Epoch::Trip(_) => (u128::MAX, self.stores_undef),
        };
        self.memories.intern(History::Start(epoch), escaped, holds_undef)
    }

    pub(crate) fn change(&mut self, memory: Memory, change: Change) -> Memory {
        let (escaped, holds_undef) = match &change {
            Change::Store(_, cell) | Change::Fill(_, _, cell) => {
                let block = self.f.extract(cell.bytes.provenance, 0, BLOCK_BITS);
                (self.targets(block).locals, self.f.as_constant(cell.vague.varies) != Some(0))
            }
            &Change::Copy(_, _, from, place) => {
                (self.memories[from].escaped, self.may_be_undef(from, place))
            }
            Change::Life(..) => (0, false),
            Change::Havoc(havoc) => {
                let is_trip = matches!(havoc.epoch, Epoch::Trip(_)) && self.stores_undef;
                self.memories.intern(History::Start(havoc.epoch), havoc.escaped, is_trip);
                (havoc.escaped, is_trip)
            }
        };
        self.memories.intern(History::After(memory, change), escaped, holds_undef)
    }

    /// The memory after a join. A store that ends both arms is made after it, as if it had been sunk.
    pub(crate) fn join_memories(&mut self, condition: Expr, a: Memory, b: Memory) -> Memory {
        match [a, b].map(|it| self.memories[it].history.clone()) {
            [
                History::After(x, Change::Store(to, first)),
                History::After(y, Change::Store(place, second)),
            ] if a != b && to == place && first.size(&self.f) == second.size(&self.f) => {
                let (before, cell) = (
                    self.join_memories(condition, x, y),
                    Cell::choose(&mut self.f, condition, first, second),
                );
                self.change(before, Change::Store(to, cell))
            }
            _ => self.memories.choose(&self.f, condition, a, b),
        }
    }

    /// Which of a function's two memories has the block: the second has the private ones.
    pub(crate) fn side_of(&self, block: Expr) -> usize {
        self.f.as_constant(block).is_some_and(|it| it as u32 & PRIVATE != 0).into()
    }

    /// `size` bytes. Where `is_leaf`, what varies in them is unrelated to any other value.
    pub(crate) fn read(&mut self, memory: Memory, place: Place, size: u32, is_leaf: bool) -> Cell {
        let is_constant =
            self.known_block(place.block).is_some_and(|it| it.storage == Storage::Constant);
        let memory = if is_constant { self.start(Epoch::Initial) } else { memory };
        let mut cell = self.look_back((memory, place, size, is_leaf && !self.is_exact));
        if self.is_exact && self.f.as_constant(place.block).is_none() {
            let constants = self.blocks.known.iter().filter(|it| it.1.storage == Storage::Constant);
            let constants = constants
                .filter(|it| self.f.width(it.1.extent.start) == self.f.width(place.address));
            for number in constants.map(|it| it.0).collect::<Vec<_>>() {
                let block = self.block_number(number);
                let (is_it, its) = (
                    self.same_block(place.block, block),
                    self.read(memory, Place { block, ..place }, size, false),
                );
                cell = Cell::choose(&mut self.f, is_it, its, cell);
            }
        }
        cell
    }

    fn look_back(&mut self, read: Read) -> Cell {
        if let Some(&known) = self.read_to_cell.get(&read) {
            return known;
        }
        let (mut memory, place, size, is_leaf) = read;
        let cell = loop {
            let here = (memory, place, size, is_leaf);
            let (before, change) = match self.memories[memory].history.clone() {
                History::After(before, change) => (before, change),
                _ if memory != read.0 => break self.look_back(here),
                History::Start(_) => {
                    break self.constant_cell(place, size).unwrap_or_else(|| self.deferred(here));
                }
                History::Either(condition, a, b) => {
                    let [a, b] = [(a, true), (b, false)].map(|(memory, holds)| {
                        let [block, address] = [place.block, place.address]
                            .map(|it| self.f.cofactor(it, (condition, holds), COFACTOR_DEPTH));
                        self.look_back((memory, Place { block, address }, size, is_leaf))
                    });
                    break Cell::choose(&mut self.f, condition, a, b);
                }
            };
            match self.overlap_with(&change, place, size) {
                Overlap::Apart => memory = before,
                Overlap::Within(offset) => {
                    let offset = self.f.constant(self.f.width(place.address), offset.into());
                    break self.written(&change, offset, here);
                }
                _ if memory != read.0 => break self.look_back(here),
                Overlap::Partly => break self.by_bytes(here),
                Overlap::Unknown => break self.deferred(here),
            }
        };
        self.read_to_cell.insert(read, cell);
        cell
    }

    fn overlap_with(&mut self, change: &Change, place: Place, size: u32) -> Overlap {
        match change {
            Change::Store(to, cell) => {
                self.overlap_of(place, size, *to, Some(cell.size(&self.f).into()))
            }
            Change::Fill(to, length, _) | Change::Copy(to, length, ..) => {
                self.overlap_of(place, size, *to, self.f.as_constant(*length).map(|it| it as u64))
            }
            &Change::Life(block, _) => {
                let same = self.same_block(place.block, block);
                self.as_overlap(same)
            }
            Change::Havoc(havoc) => {
                let covers = self.covers_block(&havoc.written, place.block);
                let mut all = self.as_overlap(covers);
                for &(to, length) in &havoc.written.ranges {
                    all = match (all, self.overlap_of(place, size, to, Some(length))) {
                        (Overlap::Within(_), _) | (_, Overlap::Within(_)) => Overlap::Within(0),
                        (Overlap::Apart, other) | (other, Overlap::Apart) => other,
                        _ => Overlap::Unknown,
                    };
                }
                all
            }
        }
    }

    fn as_overlap(&self, covers: Expr) -> Overlap {
        match self.f.as_constant(covers) {
            Some(0) => Overlap::Apart,
            Some(_) => Overlap::Within(0),
            None => Overlap::Unknown,
        }
    }

    fn overlap_of(&mut self, place: Place, size: u32, to: Place, length: Option<u64>) -> Overlap {
        let (same, width) = (self.same_block(place.block, to.block), self.f.width(place.address));
        let same = self.f.as_constant(same);
        if same == Some(0) || length == Some(0) {
            return Overlap::Apart;
        }
        let distance =
            (width == self.f.width(to.address)).then(|| self.f.distance(place.address, to.address));
        let (Some(start), Some(length)) = (distance.flatten(), length.map(i128::from)) else {
            return Overlap::Unknown;
        };
        let (start, end) = (to_signed(width, start), to_signed(width, start) + i128::from(size));
        match same {
            _ if length >> (width - 2) != 0 => Overlap::Unknown,
            // Each address space has a null of its own.
            _ if self.mixes_spaces && self.f.as_constant(to.block) == Some(0) => Overlap::Unknown,
            _ if end <= 0 || start >= length => Overlap::Apart,
            None => Overlap::Unknown,
            _ if start >= 0 && end <= length => Overlap::Within(start as u64),
            _ => Overlap::Partly,
        }
    }

    /// Whether all of `block` is in the region.
    pub(super) fn covers_block(&mut self, region: &Region, block: Expr) -> Expr {
        let own = self.targets(block);
        let named = match own.is_within(region.targets) && own != Targets::default() {
            true => self.f.truth(true),
            false => self.names_any(block, region.targets, |_| true),
        };
        let listed: Vec<Expr> =
            region.blocks.iter().map(|&it| self.same_block(block, it)).collect();
        any(&mut self.f, listed.into_iter().chain([named]))
    }

    /// Whether the byte at `place` is in the region.
    pub(crate) fn covers(&mut self, region: &Region, place: Place) -> Expr {
        region.ranges.iter().fold(self.covers_block(region, place.block), |any, &(to, length)| {
            let length = self.f.constant(self.f.width(to.address), length.into());
            let hits = self.hits(place, to, length).0;
            self.f.or(any, hits)
        })
    }

    /// Whether the byte at `place` is among `length` from `to`, and its offset there.
    fn hits(&mut self, place: Place, to: Place, length: Expr) -> (Expr, Expr) {
        let (same, offset) = (
            self.same_block(place.block, to.block),
            self.f.binary(Prim::Sub, place.address, to.address),
        );
        let is_near = match self.f.as_constant(length) {
            Some(1) => self.f.binary(Prim::Eq, place.address, to.address),
            _ => self.f.binary(Prim::Ult, offset, length),
        };
        (self.f.and(same, is_near), offset)
    }

    /// What `change` has put at a place, `offset` bytes into its range. With more than one byte
    /// the offset is a constant.
    fn written(&mut self, change: &Change, offset: Expr, (_, place, size, is_leaf): Read) -> Cell {
        let (f, big_endian) = (&mut self.f, self.is_big_endian);
        let epoch = match *change {
            Change::Store(_, cell) => {
                let part = |f: &mut _, at: u32| Cell {
                    bytes: cell.bytes.part(f, (at, size), big_endian),
                    ..cell
                };
                if let Some(at) =
                    f.as_constant(offset).filter(|&it| it + u128::from(size) <= cell.size(f).into())
                {
                    return part(f, at as u32);
                }
                let low = f.extract(offset, 0, 4);
                return (1..cell.size(f)).fold(part(f, 0), |rest, at| {
                    let (is_here, own) = (f.with(Prim::Eq, low, at.into()), part(f, at));
                    Cell::choose(f, is_here, own, rest)
                });
            }
            Change::Fill(_, _, cell) => {
                return (1..size).fold(cell, |all, _| self.joined(all, cell, is_leaf));
            }
            Change::Copy(_, _, memory, from) => {
                let (address, is_written) =
                    (f.binary(Prim::Add, from.address, offset), f.truth(true));
                return Cell {
                    is_written,
                    ..self.read(memory, Place { address, ..from }, size, is_leaf)
                };
            }
            Change::Life(_, false) => return self.plain_cell(size, true),
            Change::Life(_, true) => Epoch::Uninitialized,
            Change::Havoc(ref havoc) => havoc.epoch,
        };
        let start = self.start(epoch);
        self.look_back((start, place, size, is_leaf))
    }

    /// Bytes that are zero, or poison.
    fn plain_cell(&mut self, size: u32, is_poison: bool) -> Cell {
        let f = &mut self.f;
        let (data, provenance) = (f.constant(8 * size, 0), f.constant(PROVENANCE_BITS, 0));
        let bytes = Bytes { data, provenance, poison: f.truth(is_poison) };
        Cell { bytes, vague: Vague::none(f), is_written: f.truth(false) }
    }

    fn by_bytes(&mut self, (memory, place, size, is_leaf): Read) -> Cell {
        (1..size).fold(self.look_back((memory, place, 1, is_leaf)), |first, at| {
            let place = place.plus(&mut self.f, at.into());
            let next = self.look_back((memory, place, 1, is_leaf));
            self.joined(first, next, is_leaf)
        })
    }

    fn joined(&mut self, first: Cell, next: Cell, is_leaf: bool) -> Cell {
        let mut bytes = first.bytes.then(&mut self.f, next.bytes, self.is_big_endian);
        if is_leaf {
            bytes.data = self.read_again(bytes.data, first.vague, next.vague);
        }
        Cell { bytes, vague: first.vague.or(&mut self.f, next.vague), ..first }
    }

    /// `bits`, which read both `a` and `b`. They are a leaf of their own if that is one leaf twice.
    pub(crate) fn read_again(&mut self, bits: Expr, a: Vague, b: Vague) -> Expr {
        if self.is_exact || a.leaves & b.leaves == 0 {
            return bits;
        }
        let (twice, any) =
            (self.f.and(a.varies, b.varies), self.symbol(&("again", bits), self.f.width(bits)));
        self.f.ite(twice, any, bits)
    }

    /// The bytes of a constant at an offset that is known.
    fn constant_cell(&mut self, place: Place, size: u32) -> Option<Cell> {
        let block = self
            .known_block(place.block)
            .filter(|it| self.f.width(it.extent.start) == self.f.width(place.address))?;
        let (contents, offset) =
            (block.contents.clone()?, self.f.distance(place.address, block.extent.start)?);
        let bytes = contents.get(usize::try_from(offset).ok()?..)?.get(..size as usize)?;
        let first = bytes[0]?;
        let bytes = bytes[1..]
            .iter()
            .try_fold(first, |all, &it| Some(all.then(&mut self.f, it?, self.is_big_endian)))?;
        Some(Cell { bytes, ..self.plain_cell(size, false) })
    }

    fn may_be_undef(&mut self, memory: Memory, place: Place) -> bool {
        let may_be_fresh = match self.memories[memory].history {
            History::Start(Epoch::Initial | Epoch::Event(_)) => false,
            History::Start(Epoch::Uninitialized) => return true,
            _ => {
                let fresh = self.blocks.locals(&[Storage::Stack, Storage::Heap]);
                self.side_of(place.block) == 1 || self.targets(place.block).locals & fresh != 0
            }
        };
        let is_constant = self.known_block(place.block).is_some_and(|it| it.contents.is_some());
        (self.options.undef && !is_constant) || may_be_fresh || self.memories[memory].holds_undef
    }

    /// A read that cannot be settled by looking back.
    fn deferred(&mut self, read: Read) -> Cell {
        let (memory, place, size, is_leaf) = read;
        let may_be_undef = self.may_be_undef(memory, place);
        if self.is_exact {
            return self.unfold(read).unwrap_or_else(|| self.unknown_cell(read, may_be_undef));
        }
        if is_leaf && !may_be_undef {
            return self.look_back((memory, place, size, false));
        }
        let mut cell = self.unknown_cell(read, may_be_undef);
        if is_leaf {
            let raw = self.look_back((memory, place, size, false));
            cell.bytes.poison = raw.bytes.poison;
            cell.vague = Vague::leaf(&self.f, raw.vague.varies, cell.bytes.data);
        }
        for (part, expr) in self.parts(cell).into_iter().enumerate() {
            let is_own = !is_leaf || part < 3;
            if let Some(variable) = self.f.as_variable(expr).filter(|_| is_own) {
                self.variable_to_read.insert(variable, (read, part));
            }
        }
        cell
    }

    fn parts(&mut self, cell: Cell) -> [Expr; 6] {
        let Bytes { data, provenance, poison } = cell.bytes;
        let (block, origin) = (
            self.f.extract(provenance, 0, BLOCK_BITS),
            self.f.extract(provenance, BLOCK_BITS, ORIGIN_BITS),
        );
        [data, block, origin, poison, cell.vague.varies, cell.is_written]
    }

    /// Variables for what a memory holds at a place.
    fn unknown_cell(&mut self, (memory, place, size, is_leaf): Read, may_be_undef: bool) -> Cell {
        let argument = self.f.concat(place.block, place.address);
        let unknown = |world: &mut World, part: u8, width: u32| match is_leaf {
            true => world.symbol(&(memory, argument, size, part), width),
            false => world.apply(&(memory, size, part), argument, width),
        };
        let epoch = match self.memories[memory].history {
            History::Start(epoch) => Some(epoch),
            _ => None,
        };
        let mut cell = self.plain_cell(size, false);
        cell.bytes.data = unknown(self, 0, 8 * size);
        if epoch == Some(Epoch::Uninitialized) {
            let varies = self.f.truth(true);
            if is_leaf {
                self.whole_undefs.insert(cell.bytes.data);
            }
            return Cell { vague: Vague::leaf(&self.f, varies, cell.bytes.data), ..cell };
        }
        let (locals, has_origin) = (self.memories[memory].escaped, epoch != Some(Epoch::Initial));
        cell.bytes.provenance =
            self.provenance(locals, has_origin, |world, width| unknown(world, 1, width));
        cell.bytes.poison = unknown(self, 2, 1);
        if may_be_undef {
            let varies = unknown(self, 3, 1);
            cell.vague = Vague::leaf(&self.f, varies, cell.bytes.data);
        }
        if epoch.is_none() && size == 1 {
            cell.is_written = unknown(self, 4, 1);
        }
        if self.is_exact && epoch == Some(Epoch::Initial) {
            self.initial_reads.push((place, cell));
        }
        cell
    }

    /// A read in terms of simpler ones. `None` if there are none.
    fn unfold(&mut self, read: Read) -> Option<Cell> {
        let (memory, place, size, _) = read;
        let (before, change) = match self.memories[memory].history.clone() {
            History::After(..) if self.mixes_spaces => return None,
            History::After(before, change) => (before, change),
            _ => return if size > 1 { Some(self.by_bytes(read)) } else { self.table_cell(place) },
        };
        let width = self.f.width(place.address);
        let (hits, offset) = match change {
            Change::Store(to, cell) if size > 1 && !self.is_exact => {
                let (length, rest) =
                    (cell.size(&self.f), self.look_back((before, place, size, false)));
                let last = place.plus(&mut self.f, (size - 1).into());
                let span = self.f.constant(width, (length + size - 1).into());
                let (meets, mut mixed) = (self.hits(last, to, span).0, self.by_bytes(read));
                if length == size {
                    let same = self.f.binary(Prim::Eq, place.address, to.address);
                    mixed = Cell::choose(&mut self.f, same, cell, mixed);
                }
                return Some(Cell::choose(&mut self.f, meets, mixed, rest));
            }
            Change::Havoc(ref havoc) if size == 1 || havoc.written.ranges.is_empty() => {
                (self.covers(&havoc.written, place), place.address)
            }
            Change::Life(block, _) => (self.same_block(place.block, block), place.address),
            _ if size > 1 => return Some(self.by_bytes(read)),
            Change::Store(to, cell) => {
                let length = self.f.constant(width, cell.size(&self.f).into());
                self.hits(place, to, length)
            }
            Change::Fill(to, length, _) | Change::Copy(to, length, ..) => {
                self.hits(place, to, length)
            }
            Change::Havoc(_) => unreachable!("one byte was handled above"),
        };
        let (new, old) =
            (self.written(&change, offset, read), self.look_back((before, place, size, false)));
        Some(Cell::choose(&mut self.f, hits, new, old))
    }

    /// One byte of a constant, at any offset.
    fn table_cell(&mut self, place: Place) -> Option<Cell> {
        let block = self
            .known_block(place.block)
            .filter(|it| self.f.width(it.extent.start) == self.f.width(place.address))?;
        let (name, start) = (block.name.clone(), block.extent.start);
        let table = block.contents.as_ref()?.iter().copied().collect::<Option<Vec<_>>>();
        let Some(mut table) = table.filter(|it| (1..=MAX_TABLE).contains(&it.len())) else {
            let always = self.f.truth(true);
            self.doubt(always, || format!("the contents of {name} are not modelled in full"));
            return None;
        };
        // An offset beyond the end is undefined behaviour, so only the low bits matter.
        let offset = self.f.binary(Prim::Sub, place.address, start);
        for bit in 0..table.len().next_power_of_two().ilog2() {
            let is_odd = self.f.extract(offset, bit.min(self.f.width(offset) - 1), 1);
            table = table
                .chunks(2)
                .map(|it| Bytes::choose(&mut self.f, is_odd, it[it.len() - 1], it[0]))
                .collect();
        }
        Some(Cell { bytes: table[0], ..self.plain_cell(1, false) })
    }

    /// What a variable for a part of a read, or for the death of a block, equals.
    pub(super) fn define(&mut self, variable: Expr) -> Option<Expr> {
        if let Some(&(before, block)) = self.death_to_earlier.get(&variable) {
            let was_alive = self.is_alive(before, block);
            let was_dead = self.f.not(was_alive);
            return Some(self.f.or(variable, was_dead));
        }
        let ((memory, place, size, is_leaf), part) = *self.variable_to_read.get(&variable)?;
        let raw = (memory, place, size, false);
        let cell = if is_leaf { self.look_back(raw) } else { self.unfold(raw)? };
        let whole = self.parts(cell)[part];
        let definition = self.f.extract(whole, 0, self.f.width(variable));
        Some(if is_leaf { self.f.ite(cell.vague.varies, variable, definition) } else { definition })
    }
}
