//! Compares and casts of pointers, and `getelementptr`.

use super::encoder::Encoder;
use super::setting::SOURCE;
use crate::gate::lanes::lanewise;
use crate::gate::refine::model::blocks::{Storage, Targets};
use crate::gate::refine::model::memory::Place;
use crate::gate::refine::model::value::{Fields, Value};
use crate::ir::typed::{Action, Cast, Shape, Statement, Ty};
use crate::semantics::memory::BLOCK_BITS;
use crate::semantics::memory::PROVENANCE_BITS;
use crate::semantics::memory::block_of;
use crate::semantics::memory::{Step, Wrapping, address_of, advance};
use crate::semantics::{Domain, Flags, Op, Prim, Val};
use crate::solve::Expr;
use crate::solve::Formula;

impl Encoder<'_> {
    pub(super) fn binary(&mut self, operator: (Op, Flags), ty: &Ty, arguments: &[Value]) -> Fields {
        let mut operands: Vec<Fields> = arguments.iter().map(|it| it.fields.clone()).collect();
        let mut is_local = false;
        if arguments[0].ty.has_pointers() {
            for at in 0..operands[0].len() {
                let places =
                    [0, 1].map(|side| Place::of(&mut self.world.f, operands[side][at].bits));
                self.tell_apart(places);
                is_local |= places.iter().any(|&it| self.is_local(it.block));
                (operands[0][at].bits, operands[1][at].bits) =
                    (places[0].address, places[1].address);
            }
        }
        let usual = &mut |_: &mut _, _, _, _: &[Expr], it| it;
        let fields = lanewise(&mut self.world.f, operator, ty.fields[0].width, &operands, usual).0;
        self.record.address_reads.extend(fields.iter().map(|it| it.bits).filter(|_| is_local));
        fields
    }

    /// Whether the block may be one that the function places.
    pub(super) fn is_local(&mut self, block: Expr) -> bool {
        let placed = self.world.blocks.locals(&[Storage::Stack, Storage::Heap]);
        self.world.side_of(block) == 1 || self.world.targets(block).locals & placed != 0
    }

    /// States that two blocks which are alive have no address in common.
    pub(super) fn tell_apart(&mut self, places: [Place; 2]) {
        let (blocks, world) = (places.map(|it| it.block), &mut *self.world);
        let restricted =
            Targets { outside: false, locals: world.blocks.locals(&[Storage::Restricted]) };
        let known = blocks.map(|it| world.known_block(it));
        let may_merge = known.iter().all(|it| it.is_none_or(|it| it.storage == Storage::Constant))
            && (known.iter().flatten().any(|it| it.may_overlap)
                || known.iter().all(Option::is_none));
        let is_loose = blocks
            .iter()
            .any(|&it| world.f.as_constant(it) == Some(0) || world.targets(it).meets(restricted));
        // The target may give two blocks of the source lifetimes that let them share addresses.
        let marked = world
            .blocks
            .known
            .iter()
            .filter(|it| it.1.storage == Storage::Stack && it.1.may_overlap)
            .map(|it| it.0)
            .collect::<Vec<_>>();
        let are_marked = blocks.iter().all(|&block| match world.f.as_constant(block) {
            Some(number) => marked.contains(&(number as u32)),
            None => marked.iter().any(|&it| world.targets(block).meets(Targets::of(it))),
        });
        if blocks[0] == blocks[1] || are_marked || is_loose || world.mixes_spaces {
            return;
        }
        let width = world.f.width(places[0].address);
        let mut never = world.overlap(blocks, width);
        for block in blocks {
            let is_alive = world.is_alive(self.state.memories[world.side_of(block)], block);
            never = world.f.and(never, is_alive);
        }
        if may_merge {
            let [a, b] = blocks.map(|it| world.extent(it, width).is_writable);
            let differs = world.f.or(a, b);
            never = world.f.and(never, differs);
        }
        // By this the fact is found from a comparison of the addresses.
        let same = world.f.binary(Prim::Eq, places[0].address, places[1].address);
        let [with, without] = [world.f.and(never, same), world.f.and_not(never, same)];
        world.facts.add(world.paths.holds(self.state.path), with);
        world.facts.add(world.paths.holds(self.state.path), without);
    }

    pub(super) fn cast(&mut self, cast: Cast, value: Val<Expr>, width: u32) -> Val<Expr> {
        let resized = |f: &mut Formula, bits: Expr| {
            let low = f.extract(bits, 0, width.min(f.width(bits)));
            f.zext(low, width)
        };
        let bits = match cast {
            Cast::Keep => value.bits,
            Cast::Expose | Cast::Address => {
                let place = Place::of(&mut self.world.f, value.bits);
                let (bits, is_local) =
                    (resized(&mut self.world.f, place.address), self.is_local(place.block));
                self.record.address_reads.extend(is_local.then_some(bits));
                if self.side == SOURCE {
                    let is_promised = self.is_based_on(value.bits, |it| it.has("captures(none)"));
                    self.doubt_if(is_promised, "the capture in ");
                }
                bits
            }
            Cast::Guess => {
                let address = resized(&mut self.world.f, value.bits);
                let provenance = match self.world.f.as_constant(address) {
                    Some(0) => self.world.f.constant(PROVENANCE_BITS, 0),
                    _ => self.world.provenance(u128::MAX, true, |world, width| {
                        world.apply(&"owner", address, width)
                    }),
                };
                let block = self.world.f.extract(provenance, 0, BLOCK_BITS);
                self.world.guessed.extend(
                    self.world
                        .f
                        .variables(&[block])
                        .into_iter()
                        .max()
                        .filter(|_| self.world.is_exact),
                );
                self.world.f.concat(provenance, address)
            }
        };
        Val { bits, ..value }
    }

    /// One lane of a `getelementptr`. `lane` gives that lane of an operand.
    pub(super) fn address(
        &mut self,
        statement: &Statement,
        wrapping: Wrapping,
        lane: &dyn Fn(usize) -> Val<Expr>,
    ) -> Val<Expr> {
        let Action::Address(_, element) = &statement.action else {
            unreachable!("the caller has matched it")
        };
        let (mut current, mut steps) = (element, Vec::new());
        for (at, index) in statement.arguments.iter().enumerate().skip(1) {
            let is_member = at > 1 && matches!(current.shape, Shape::Struct(_));
            let number = if is_member { index.number().unwrap_or(0) as u64 } else { 1 };
            let (offset, next) = match at {
                1 => (current.size().unwrap_or(0), current),
                _ => current.member(number).expect("the reader has checked it"),
            };
            steps.push(match is_member {
                true => Step::Member(offset, number == 0),
                false => Step::Scaled(lane(at), offset),
            });
            current = next;
        }
        let (base, f) = (lane(0), &mut self.world.f);
        let place = Place { block: block_of(f, base.bits), address: address_of(f, base.bits) };
        let bounds = wrapping.in_bounds.then(|| self.world.bounds(place));
        advance(&mut self.world.f, base, bounds, wrapping, &steps)
    }
}
