//! Where blocks lie, and whether an access stays within one.

use super::blocks::{Block, Extent, Storage, Targets};
use super::memory::Place;
use super::value::all;
use super::world::World;
use crate::semantics::memory::{Bounds, fits};
use crate::semantics::{Domain, Prim};
use crate::solve::{Expr, Formula};

impl World {
    /// A block that starts at a multiple of `alignment`.
    pub(crate) fn new_extent(&mut self, size: Expr, alignment: u64, storage: Storage) -> Extent {
        let (width, f) = (self.f.width(size), &mut self.f);
        let zeros = alignment.max(1).ilog2().min(width - 1);
        let mut start = f.variable(width - zeros);
        if zeros > 0 {
            let low = f.constant(zeros, 0);
            start = f.concat(start, low);
        }
        let end = f.binary(Prim::Add, start, size);
        let is_writable = f.truth(storage != Storage::Constant);
        let extent =
            Extent { start, end, is_writable, can_be_freed: f.truth(storage == Storage::Heap) };
        let is_null = f.with(Prim::Eq, start, 0);
        if !self.null_is_valid {
            self.rule_out(is_null);
        }
        self.limit(extent);
        extent
    }

    /// A block of which nothing is known. `unknown` makes the variable with a number and a width.
    pub(crate) fn unknown_extent(
        &mut self,
        width: u32,
        mut unknown: impl FnMut(&mut World, u8, u32) -> Expr,
    ) -> Extent {
        let [start, end, is_constant, is_fixed] = [(0, width), (1, width), (2, 1), (3, 1)]
            .map(|(part, width)| unknown(self, part, width));
        let (is_writable, can_be_freed) = (self.f.not(is_constant), self.f.not(is_fixed));
        let extent = Extent { start, end, is_writable, can_be_freed };
        self.limit(extent);
        if !self.null_is_valid {
            let (from_null, is_null) =
                (self.f.with(Prim::Eq, start, 0), self.f.with(Prim::Eq, end, 0));
            let holds_null = self.f.and_not(from_null, is_null);
            self.rule_out(holds_null);
        }
        extent
    }

    /// No block wraps around, or fills half of the address space.
    pub(super) fn limit(&mut self, Extent { start, end, .. }: Extent) {
        let (wraps, size) =
            (self.f.binary(Prim::Ult, end, start), self.f.binary(Prim::Sub, end, start));
        let is_huge = self.f.is_negative(size);
        self.rule_out(wraps);
        self.rule_out(is_huge);
    }

    pub(crate) fn extent(&mut self, block: Expr, width: u32) -> Extent {
        let fits = |f: &Formula, it: &Block| f.width(it.extent.start) == width;
        if let Some(known) = self.known_block(block).filter(|it| fits(&self.f, it)) {
            return known.extent;
        }
        if let Some(&known) = self.blocks.expr_to_extent.get(&(block, width)) {
            return known;
        }
        let choose = |f: &mut Formula, condition: Expr, a: Extent, b: Extent| Extent {
            start: f.ite(condition, a.start, b.start),
            end: f.ite(condition, a.end, b.end),
            is_writable: f.ite(condition, a.is_writable, b.is_writable),
            can_be_freed: f.ite(condition, a.can_be_freed, b.can_be_freed),
        };
        let extent = if let Some([condition, a, b]) = self.f.as_choice(block) {
            let (a, b) = (self.extent(a, width), self.extent(b, width));
            choose(&mut self.f, condition, a, b)
        } else if self.f.as_constant(block) == Some(0) {
            let (zero, no) = (self.f.constant(width, 0), self.f.truth(false));
            let mut extent = Extent { start: zero, end: zero, is_writable: no, can_be_freed: no };
            if self.null_is_valid {
                (extent.end, extent.is_writable) = (self.f.variable(width), self.f.truth(true));
                self.limit(extent);
            }
            extent
        } else {
            let mut extent = self.unknown_extent(width, |world, part, width| {
                world.apply(&("block", part), block, width)
            });
            self.blocks.unknown.push((block, extent));
            if self.null_is_valid && !self.mixes_spaces {
                // An object at the address zero cannot be freed, so no other block ever lies there.
                let [from_null, is_empty, is_its] =
                    [extent.start, extent.end, block].map(|it| self.f.with(Prim::Eq, it, 0));
                let is_excused = self.f.or(is_empty, is_its);
                let takes_its_place = self.f.and_not(from_null, is_excused);
                self.rule_out(takes_its_place);
            }
            let targets = self.targets(block);
            let known = self.blocks.known.iter().filter(|it| fits(&self.f, &it.1)).map(|it| it.0);
            let mut numbers: Vec<u32> =
                known.chain([0]).filter(|&it| Targets::of(it).meets(targets)).collect();
            // A proof seldom needs to know that such a pointer may name a known block.
            numbers.retain(|_| self.is_exact);
            for number in numbers {
                let other = self.block_number(number);
                let (is_it, its) =
                    (self.f.binary(Prim::Eq, block, other), self.extent(other, width));
                extent = choose(&mut self.f, is_it, its, extent);
            }
            extent
        };
        self.blocks.expr_to_extent.insert((block, width), extent);
        extent
    }

    pub(crate) fn bounds(&mut self, place: Place) -> Bounds<Expr> {
        let Extent { start, end, .. } = self.extent(place.block, self.f.width(place.address));
        let is_relative =
            self.f.as_constant(place.block).is_some() && self.f.has_terms(place.address, start);
        Bounds { start, end, size: is_relative.then(|| self.f.binary(Prim::Sub, end, start)) }
    }

    /// Whether `length` bytes from `place` leave its block.
    pub(crate) fn overruns(&mut self, place: Place, length: Expr) -> Expr {
        let bounds = self.bounds(place);
        let fits = fits(&mut self.f, bounds, place.address, length);
        self.f.not(fits)
    }

    /// Whether two blocks are not the same, and have an address in common.
    pub(crate) fn overlap(&mut self, blocks: [Expr; 2], width: u32) -> Expr {
        let [a, b] = blocks.map(|it| self.extent(it, width));
        let same = self.same_block(blocks[0], blocks[1]);
        let f = &mut self.f;
        let pairs = [(a.start, b.end), (b.start, a.end), (a.start, a.end), (b.start, b.end)];
        let below = pairs.map(|(low, high)| f.binary(Prim::Ult, low, high));
        let meet = all(f, below);
        f.and_not(meet, same)
    }
}
