//! The functions that generated programs declare. Each does as much as its attributes allow.
//!
//! | Callee | Event | Reads | Writes | Keeps pointers | May not return |
//! |---|---|---|---|---|---|
//! | `@touch` | yes | all | all, and frees | yes | yes |
//! | `fence` | yes | all | all | yes | |
//! | `@use` | yes | all | | yes | |
//! | `@stop` | | all | | yes | yes |
//! | `@show` | yes | | | yes | |
//! | `@halt` | | | | | yes |
//! | `@poke` | | its argument | its argument | | |
//! | `@glance` | | all | | | |
//! | `@peek` | | its argument | | | |
//! | `@pure` | | | | | |

use fastrand::Rng;
use smallvec::smallvec;

use super::bytes::Byte;
use super::machine::{Machine, scalar};
use super::memory::Span;
use super::module::Storage;
use super::read::Instruction;
use super::trace::Effect;
use super::types::{End, Held, Lane, Pointer, Side, mask};

impl<'a> Machine<'a, '_> {
    /// `None` if `it` calls none of these.
    pub fn call(&mut self, it: &Instruction<'a>, args: &[Held]) -> Result<Option<Held>, End> {
        let mut result = Held::default();
        match it.op {
            "touch" | "fence" | "use" | "show" => {
                result = self.last_kept.clone();
                self.act(it, args)?;
            }
            "stop" | "halt" => {
                if it.op == "stop" {
                    self.look()?;
                }
                if args[0].scalar()? == 1 {
                    return Err(End::Stopped);
                }
            }
            "poke" => {
                let span = self.reach(&args[0], 4, 1)?;
                let next = |it: &Byte| it.defined().map_or(Byte::Poison, |it| Byte::of(it ^ 0x55));
                let bytes: Vec<Byte> = self.memory.read(&span, 0)?.iter().map(next).collect();
                self.store(&span, &bytes, 0)?;
            }
            "glance" => result = Held::of(smallvec![self.glance()?]),
            "peek" => {
                let span = self.reach(&args[0], 4, 1)?;
                result = Held::of(smallvec![digest(&self.memory.read(&span, 0)?)]);
            }
            "pure" if args[0].scalar()? == 0 => return Err(End::Undefined),
            "pure" => result = scalar((args[0].scalar()? * 0x9e37_79b9) & mask(32)),
            _ => return Ok(None),
        }
        Ok(Some(result))
    }

    /// Random numbers that are the same in both functions after as many events.
    pub fn dice(&self, purpose: u64) -> Rng {
        Rng::with_seed(self.inputs.seed ^ self.events << 32 ^ purpose << 8)
    }

    fn act(&mut self, it: &Instruction<'a>, args: &[Held]) -> Result<(), End> {
        self.event(it.op);
        for (operand, arg) in it.operands.iter().zip(args) {
            self.show(operand.ty, arg);
            if operand.ty.is_pointer() {
                self.last_kept = arg.clone();
                if let Ok(pointer) = arg.scalar().map(Pointer::of)
                    && let Some(block) = pointer.index()
                {
                    self.kept[block] |= 1 << pointer.origin;
                }
            }
        }
        if it.op == "show" {
            return Ok(());
        }
        for span in self.look()? {
            if it.op != "use" {
                self.scribble(span, it.op == "touch")?;
            }
        }
        if it.op == "touch" && self.dice(0).u8(..8) == 0 { Err(End::Stopped) } else { Ok(()) }
    }

    /// Shows the blocks that callees know, and keeps the pointers in them.
    fn look(&mut self) -> Result<Vec<Span>, End> {
        let limit = self.inputs.limits.get(self.used.len()).copied().unwrap_or(u64::MAX);
        let (states, mut known) = (&self.memory.states, Vec::new());
        let is_open =
            |known: &[u8], at: usize| known[at] != 0 && states[at].is_alive && limit >> at & 1 == 1;
        while known != self.kept {
            known.clone_from(&self.kept);
            for at in (0..states.len()).filter(|&at| is_open(&known, at)) {
                for byte in &states[at].block.bytes {
                    if let &Byte::Pointer { block, origin, .. } = byte
                        && let Some(next) = (Pointer { address: 0, block, origin }).index()
                    {
                        self.kept[next] |= 1 << origin;
                    }
                }
            }
        }
        let span = |block: usize| Span {
            block,
            offsets: 0..states[block].block.bytes.len(),
            origin: known[block].ilog2() as u8,
        };
        let spans: Vec<Span> =
            (0..states.len()).filter(|&at| is_open(&known, at)).map(span).collect();
        self.used.push(spans.iter().map(|it| 1 << it.block).sum());
        for span in &spans {
            let bytes = self.memory.read(span, 0)?;
            self.steps += bytes.len() / 16;
            self.effects.push(Effect::Seen(self.memory.states[span.block].block.name, bytes));
        }
        Ok(spans)
    }

    fn scribble(&mut self, span: Span, may_free: bool) -> Result<(), End> {
        let mut dice = self.dice(1 + span.block as u64);
        let state = &mut self.memory.states[span.block];
        if state.block.storage == Storage::Constant || dice.u8(..3) == 0 {
            return Ok(());
        } else if may_free && state.block.storage == Storage::Heap && dice.u8(..8) == 0 {
            if state.is_promised && self.side == Side::Old {
                return Err(End::Undefined);
            }
            // For the promises about aliasing, to free a byte is to write it.
            self.memory.write(&span, &vec![Byte::Poison; span.offsets.len()], 0)?;
            self.memory.states[span.block].is_alive = false;
            return Ok(());
        }
        let bytes: Vec<Byte> = span.offsets.clone().map(|_| Byte::of(dice.u8(..))).collect();
        self.memory.write(&span, &bytes, 0)
    }

    /// A digest of one of the blocks that callees know.
    fn glance(&mut self) -> Result<Lane, End> {
        let block = self.inputs.seed as usize % self.kept.len().max(1);
        if self.kept.get(block).is_none_or(|&it| it == 0) || !self.memory.states[block].is_alive {
            return Ok(None);
        }
        let offsets = 0..self.memory.states[block].block.bytes.len();
        let span = Span { block, offsets, origin: self.kept[block].ilog2() as u8 };
        Ok(digest(&self.memory.read(&span, 0)?))
    }
}

fn digest(bytes: &[Byte]) -> Lane {
    bytes.iter().try_fold(1, |all, it| Some((all * 263 + u128::from(it.defined()?)) & mask(32)))
}
