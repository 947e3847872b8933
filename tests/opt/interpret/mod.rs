//! Runs generated functions with poison, undef, provenance, undefined behavior and free choices,
//! which `lli` cannot see.
//!
//! It shares no code with peepsat. `lli` checks the numbers that it returns, and LLVM's passes
//! check that it objects to no right change of memory.

mod accesses;
mod amdgpu;
mod bytes;
mod callees;
mod choices;
pub mod floats;
mod integers;
mod machine;
mod memory;
mod module;
mod operators;
mod pointers;
mod read;
mod shapes;
mod trace;
mod types;
mod undef;

use smallvec::SmallVec;

pub use bytes::{Byte, split};
pub use choices::Choices;
use machine::{Machine, scalar};
pub use memory::Block;
use memory::Memory;
pub use module::{Module, Object, Storage};
pub use read::Function;
use read::{Instruction, Operand, Source};
pub use shapes::Layout;
pub use trace::{Effect, Inputs, Trace};
pub use types::{End, Held, Lane, Pointer, Side, Type, Value, mask};

/// Enough blocks for a loop over all values of 8 bits.
const FUEL: usize = 800;

impl<'a> Function<'a> {
    pub fn run(&self, side: Side, inputs: &Inputs<'a>, choices: &mut Choices) -> Trace<'a> {
        let is_open = |it: &Block| matches!(it.storage, Storage::Heap | Storage::Global);
        let mut machine = Machine {
            side,
            layout: self.layout,
            inputs,
            choices,
            slots: vec![Held::default(); self.slots],
            memory: Memory::new(&inputs.blocks, side),
            effects: Vec::new(),
            kept: inputs.blocks.iter().map(|it| is_open(it).into()).collect(),
            last_kept: scalar(0),
            used: Vec::new(),
            events: 0,
            stores: 0,
            steps: 0,
            is_widened: false,
        };
        let mut half_way = 0;
        let end = machine.run(self, &mut half_way).err().unwrap_or(End::Returned);
        let is_idle = end == End::OutOfFuel && half_way == machine.activity();
        let Machine { effects, steps, memory, used, is_widened, .. } = machine;
        Trace { effects, end, steps, memory, used, is_widened, is_idle }
    }
}

impl<'a> Machine<'a, '_> {
    /// Notes in `half_way` the activity when half of the fuel is gone.
    fn run(&mut self, function: &Function<'a>, half_way: &mut u64) -> Result<(), End> {
        let header = &function.header;
        self.enter(header)?;
        let (mut from, mut block) = (0, 0);
        for fuel in 0..FUEL {
            if fuel == FUEL / 2 {
                *half_way = self.activity();
            }
            let (last, all) = function.blocks[block].split_last().unwrap();
            let (phis, others) = all.split_at(all.iter().take_while(|it| it.op == "phi").count());
            self.steps += all.len() + 1;
            let incoming = phis.iter().map(|phi| self.incoming(phi, from));
            let incoming: Vec<Held> = incoming.collect::<Result<_, _>>()?;
            phis.iter().zip(incoming).for_each(|(phi, value)| self.slots[phi.slot] = value);
            for it in others {
                self.slots[it.slot] = self.step(it)?;
            }
            let args = self.arguments(last)?;
            let taken = match (last.op, &args[..]) {
                ("ret", []) => return Ok(()),
                ("ret", [value]) => {
                    let value = self.promised(&header.promise, header.ty, value.clone())?;
                    self.show(header.ty, &value);
                    return Ok(());
                }
                ("br", []) => 0,
                ("br", [condition]) => 1 - condition.scalar()? as usize,
                ("switch", [value, cases @ ..]) => {
                    let value = value.scalar()?;
                    cases.iter().position(|case| case.is(value)).map_or(0, |at| at + 1)
                }
                ("unreachable", _) => return Err(End::Undefined),
                (other, _) => panic!("a block ends in {other}"),
            };
            (from, block) = (block, last.labels[taken]);
        }
        Err(End::OutOfFuel)
    }

    fn activity(&self) -> u64 {
        self.stores + self.effects.len() as u64
    }

    /// Binds the parameters. Callees keep out of the block of a `noalias` one until they get it.
    fn enter(&mut self, header: &Instruction) -> Result<(), End> {
        let mut origin = 0;
        for (parameter, argument) in header.operands.iter().zip(&self.inputs.arguments) {
            let Source::Slot(slot) = parameter.source else { panic!("a parameter has no name") };
            self.slots[slot] = self.promised(&parameter.promise, parameter.ty, argument.clone())?;
            if parameter.promise.noalias
                && let Ok(pointer) = argument.scalar().map(Pointer::of)
            {
                origin += 1;
                self.memory.has_noalias = true;
                pointer.index().into_iter().for_each(|block| self.kept[block] = 0);
                let lane = &mut self.slots[slot].lanes[0];
                *lane = lane.map(|_| Pointer { origin, ..pointer }.bits());
            }
        }
        Ok(())
    }

    fn read(&mut self, operand: &Operand<'a>) -> Result<Held, End> {
        let value = match &operand.source {
            &Source::Slot(slot) => self.slots[slot].clone(),
            Source::Constant(value) => value.clone(),
            Source::Global(name) => scalar(self.memory.start_of(name).bits()),
            Source::Expression(it) => self.step(it)?,
        };
        self.promised(&operand.promise, operand.ty, value)
    }

    fn arguments(&mut self, it: &Instruction<'a>) -> Result<SmallVec<[Held; 3]>, End> {
        it.operands.iter().map(|operand| self.read(operand)).collect()
    }

    fn incoming(&mut self, phi: &Instruction<'a>, from: usize) -> Result<Held, End> {
        let value =
            self.read(&phi.operands[phi.labels.iter().position(|&it| it == from).unwrap()])?;
        let lane = |(at, &lane): (usize, &Lane)| match value.undef(at) {
            0 => (self.passed(phi, phi.ty, lane), 0),
            // A flag may make poison of it.
            _ if self.side == Side::Old && !phi.words.is_empty() => (None, 0),
            undef => (lane, undef),
        };
        Ok(value.lanes.iter().enumerate().map(lane).collect())
    }

    fn step(&mut self, it: &Instruction<'a>) -> Result<Held, End> {
        let args = self.arguments(it)?;
        let value = if let Some(value) = self.access(it, &args)? {
            value
        } else if let Some(value) = self.call(it, &args)? {
            value
        } else if it.op == "assume" {
            return assume(it, &args).map(|()| Held::default());
        } else if it.op == "freeze" {
            self.freeze(self.layout.width(it.ty), &args[0])
        } else if args.iter().all(Held::is_plain) {
            let args: SmallVec<[Value; 3]> = args.into_iter().map(|it| it.lanes).collect();
            Held::of(self.execute(it, &args)?)
        } else {
            self.with_undef(it, &args)?
        };
        self.promised(&it.promise, it.ty, value)
    }
}

/// `llvm.assume`, with at most one bundle.
fn assume(it: &Instruction, args: &[Held]) -> Result<(), End> {
    let address = |pointer: &Held| pointer.scalar().map(|it| u128::from(it as u64));
    let holds = match &args[1..] {
        [] => true,
        [pointer] if it.has("\"nonnull\"") => address(pointer)? != 0,
        [pointer, bytes] if it.has("\"align\"") => {
            address(pointer)?.is_multiple_of(bytes.scalar()?)
        }
        _ => panic!("cannot run the bundle in {:?}", it.words),
    };
    if holds && args[0].is(1) { Ok(()) } else { Err(End::Undefined) }
}
