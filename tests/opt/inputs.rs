//! Telling inputs for a pair of functions: arguments that often alias, and memory with poison,
//! undef and pointers in it.

use fastrand::Rng;

use crate::generate::number;
use crate::interpret::{
    Block, Byte, Function, Held, Inputs, Layout, Object, Pointer, Storage, Trace, Type, mask, split,
};

const HEAP: [&str; 3] = ["first", "second", "third"];
const HEAP_SIZE: u64 = 64;
/// Far from all else, since a compiler may put an `alloca` wherever it likes.
const STACK: u64 = 0x4321_0000;
/// Marks a block whose contents are still to be chosen. No value has this byte.
const UNFILLED: Byte = Byte::Number { bits: 1, undef: 1 };

pub fn inputs<'a>(old: &Function<'a>, new: &Function<'a>, rng: &mut Rng) -> Inputs<'a> {
    let has_memory = old.has_memory() || new.has_memory();
    let blocks = if has_memory { blocks(old, new, rng) } else { Vec::new() };
    let mut world = World::new(old, blocks, rng);
    let odds = [(8, 1000), (1000, 8), (1000, 1000), (1000, 1000), (1000, 1000)];
    let odds = rng.choice(odds).unwrap();
    let arguments = old.parameters().map(|ty| world.argument(ty, odds, rng)).collect();
    world.fill(old.loads_pointers(), rng);
    Inputs { arguments, blocks: world.blocks, seed: rng.u64(..), limits: Vec::new() }
}

/// Like `parent`, with a few other arguments or bytes, and other callees.
pub fn varied<'a>(old: &Function<'a>, parent: &Inputs<'a>, rng: &mut Rng) -> Inputs<'a> {
    let (mut world, mut arguments) = (World::new(old, parent.blocks.clone(), rng), Vec::new());
    let pointers = old.parameters().zip(&parent.arguments).filter(|it| it.0.is_pointer());
    world.pointers.extend(pointers.filter_map(|it| it.1.scalar().ok()).map(Pointer::of));
    for (ty, before) in old.parameters().zip(&parent.arguments) {
        let is_kept = rng.u8(..3) > 0;
        arguments.push(if is_kept { before.clone() } else { world.argument(ty, (20, 20), rng) });
    }
    let flaw = [Byte::Poison, Byte::UNDEF, Byte::of(0), Byte::of(rng.u8(..))][rng.usize(..4)];
    for pointer in world.pointers.iter().filter(|_| rng.bool()).collect::<Vec<_>>() {
        if let Some(block) = pointer.index().map(|at| &mut world.blocks[at])
            && block.storage != Storage::Constant
        {
            let offset = pointer.address.wrapping_sub(block.start).wrapping_add(rng.u64(..12));
            block.bytes.get_mut(offset as usize).into_iter().for_each(|byte| *byte = flaw);
        }
    }
    Inputs { arguments, blocks: world.blocks, seed: rng.u64(..), limits: Vec::new() }
}

/// Cuts the caller's blocks down to what `run` relied on, so that any further byte is a fault.
pub fn tighten(inputs: &mut Inputs, run: &Trace) {
    for (block, state) in inputs.blocks.iter_mut().zip(&run.memory.states) {
        if block.storage == Storage::Heap {
            let needed = state.needed.clone().unwrap_or_default();
            block.start += needed.start as u64;
            block.bytes = block.bytes[needed].to_vec();
        }
    }
}

/// The caller's blocks and the globals lie side by side.
fn blocks<'a>(old: &Function<'a>, new: &Function<'a>, rng: &mut Rng) -> Vec<Block<'a>> {
    let heap =
        |name| Object { name, storage: Storage::Heap, size: HEAP_SIZE, alignment: 8, bytes: None };
    let mut objects = HEAP.map(heap).to_vec();
    for object in old.objects.iter().chain(&new.objects) {
        match objects.iter_mut().find(|it| it.name == object.name) {
            Some(same) => {
                assert_eq!(same.bytes, object.bytes, "{} has other contents", object.name);
                same.alignment = same.alignment.max(object.alignment);
                same.size = same.size.max(object.size);
            }
            None => objects.push(object.clone()),
        }
    }
    let top = mask(old.layout.pointer_bits) as u64;
    let mut ends = [rng.choice([8, 0x1000, top / 2 - 87, top - 0xfff]).unwrap(), STACK];
    let block = |Object { name, storage, size, alignment, bytes }| {
        let end = &mut ends[usize::from(storage == Storage::Stack)];
        let gap = if storage == Storage::Stack { 0x400 } else { 0 };
        let start = (*end + gap).next_multiple_of(alignment) + alignment * rng.u64(..2);
        *end = start + size;
        Block { name, storage, start, bytes: bytes.unwrap_or(vec![UNFILLED; size as usize]) }
    };
    objects.into_iter().map(block).collect()
}

struct World<'a> {
    layout: Layout,
    blocks: Vec<Block<'a>>,
    /// The arguments so far, and the numbers in use.
    pointers: Vec<Pointer>,
    known: Vec<(Type, u128)>,
    /// Most addresses are multiples of this.
    grain: i64,
}

impl<'a> World<'a> {
    fn new(old: &Function, blocks: Vec<Block<'a>>, rng: &mut Rng) -> World<'a> {
        let grain = rng.choice([8, 8, 8, 8, 4, 4, 2, 1]).unwrap();
        World { layout: old.layout, blocks, pointers: Vec::new(), known: old.constants(), grain }
    }

    /// The odds are those of a lane that is poison, and of one that is undef.
    fn argument(&mut self, ty: Type, odds: (u32, u32), rng: &mut Rng) -> Held {
        let all = mask(self.layout.width(ty));
        let lane = |_| {
            let mut bits = number(rng, ty, &self.known) & all;
            if ty.is_pointer() && !self.blocks.is_empty() {
                self.pointers.push(self.pointer(rng));
                bits = self.pointers[self.pointers.len() - 1].bits();
            } else if !self.blocks.is_empty() && rng.u8(..4) == 0 {
                // An index that stays within a block, or a case of a switch.
                bits = rng.u128(..8) & all;
            }
            self.known.push((ty.element(), bits));
            match rng.u32(..odds.1) {
                0 => (Some(0), all),
                _ => (Some(bits).filter(|_| rng.u32(..odds.0) > 0), 0),
            }
        };
        (0..ty.count()).map(lane).collect()
    }

    fn pointer(&self, rng: &mut Rng) -> Pointer {
        let step = self.grain * rng.choice([0, 0, 0, 1, 1, -1, -1, 2]).unwrap();
        let moved = |address: u64| {
            address.wrapping_add_signed(step) & mask(self.layout.pointer_bits) as u64
        };
        let (heap, any) = (rng.usize(..HEAP.len()), rng.usize(..self.blocks.len()));
        let (start, other) = (self.blocks[heap].start, &self.blocks[any]);
        match (rng.u8(..32), rng.choice(&self.pointers)) {
            (0..=14, Some(&earlier)) => Pointer { address: moved(earlier.address), ..earlier },
            (15 | 16, Some(earlier)) => Pointer::into_block(heap, earlier.address),
            (17, _) => Pointer::of(0),
            (18, _) => Pointer::into_block(heap, start + HEAP_SIZE * rng.u64(..2)),
            (19..=26, _) if other.name.starts_with('@') => {
                Pointer::into_block(any, other.start + step.unsigned_abs())
            }
            _ => Pointer::into_block(heap, moved(start + 16)),
        }
    }

    /// Blocks often repeat one pattern, so that compares of memory go both ways.
    fn fill(&mut self, has_pointers: bool, rng: &mut Rng) {
        let word = Type::BOOL.integers(rng.choice([8, 8, 16, 32, 64]).unwrap());
        let fresh = |rng: &mut Rng, is_noise: bool| {
            let bits = if is_noise {
                rng.u128(..=mask(word.width))
            } else {
                number(rng, word, &self.known)
            };
            split(self.layout, word, &[(Some(bits), 0)].into_iter().collect::<Held>())
        };
        let (pattern, style) = (fresh(rng, false), rng.u8(..4));
        let pointer_odds =
            rng.choice(if has_pointers { [1, 1, 2] } else { [3, 200, 200] }).unwrap();
        let flaws = [None, None, None, Some(Byte::Poison), Some(Byte::UNDEF)];
        let (flaw, flaw_odds) = (rng.choice(flaws).unwrap(), rng.choice([3, 10]).unwrap());
        for at in 0..self.blocks.len() {
            let block = &self.blocks[at];
            if block.storage == Storage::Stack || block.bytes.first() != Some(&UNFILLED) {
                continue;
            }
            let mut bytes = Vec::new();
            while bytes.len() < block.bytes.len() {
                let is_slot = (bytes.len() as u64).is_multiple_of(self.layout.bytes(Type::POINTER));
                bytes.extend(if is_slot && rng.u8(..pointer_odds) == 0 {
                    let pointer = [(Some(self.pointer(rng).bits()), 0)].into_iter().collect();
                    split(self.layout, Type::POINTER, &pointer)
                } else if style == 0 && rng.u8(..8) > 0 {
                    pattern.clone()
                } else {
                    fresh(rng, style > 1)
                });
            }
            bytes.truncate(block.bytes.len());
            for byte in &mut bytes {
                *byte = flaw.filter(|_| rng.u8(..flaw_odds) == 0).unwrap_or(*byte);
            }
            self.blocks[at].bytes = bytes;
        }
    }
}
