//! Instructions, intrinsics and library functions that allocate, read or write memory.

use smallvec::smallvec;

use super::bytes::{self, Byte};
use super::machine::{Machine, scalar};
use super::memory::Span;
use super::read::Instruction;
use super::trace::Effect;
use super::types::{End, Held, Pointer, Side, Type, mask};

impl<'a> Machine<'a, '_> {
    /// `None` if `it` is none of these.
    pub fn access(&mut self, it: &Instruction<'a>, args: &[Held]) -> Result<Option<Held>, End> {
        let layout = self.layout;
        let is_flagged = it.op.starts_with("mem") && args.get(3).is_some_and(|it| it.is(1));
        if it.has("volatile") || it.has("atomic") || is_flagged {
            self.announce(it, args)?;
        }
        match (it.op, args) {
            ("load", [pointer]) => {
                let span = self.reach(pointer, layout.bytes(it.ty), it.alignment)?;
                let bytes = self.memory.read(&span, it.tags)?;
                if self.side == Side::Old && !bytes::is_padded(layout, it.ty, &bytes) {
                    self.is_widened = true;
                    return Ok(Some(Held::of(smallvec![None])));
                }
                return Ok(Some(bytes::join(layout, it.ty, &bytes)));
            }
            ("store", [value, pointer]) => {
                let span = self.reach(pointer, layout.bytes(it.ty), it.alignment)?;
                self.store(&span, &bytes::split(layout, it.ty, value), it.tags)?;
            }
            ("memset" | "memcpy" | "memmove", [_, _, length, _]) if length.scalar()? == 0 => {}
            ("memset", [pointer, byte, length, _]) => {
                let span = self.reach(pointer, length.scalar()? as u64, 1)?;
                let byte = bytes::split(layout, Type::BOOL.integers(8), byte);
                self.store(&span, &byte.repeat(span.offsets.len()), it.tags)?;
            }
            ("memcpy" | "memmove", [to, from, length, _]) => {
                let length = length.scalar()? as u64;
                let (to, from) = (self.reach(to, length, 1)?, self.reach(from, length, 1)?);
                let distance = to.offsets.start.abs_diff(from.offsets.start) as u64;
                if it.op == "memcpy" && to.block == from.block && (1..length).contains(&distance) {
                    return Err(End::Undefined);
                }
                let bytes = self.memory.read(&from, it.tags)?;
                self.store(&to, &bytes, it.tags)?;
            }
            ("memcmp" | "bcmp", [a, b, length]) => {
                return self.compare(it.op, [a, b], length.scalar()? as u64).map(Some);
            }
            ("lifetime.start" | "lifetime.end", [.., pointer]) => {
                match pointer.lanes[0].and_then(|it| Pointer::of(it).index()) {
                    Some(block) if it.op == "lifetime.start" => self.memory.renew(block),
                    Some(block) => self.memory.states[block].is_alive = false,
                    None => {}
                }
            }
            ("alloca", _) => {
                let pointer = self.memory.start_of(it.name);
                if !it.has_lifetime {
                    self.memory.renew(pointer.index().unwrap());
                }
                return Ok(Some(scalar(pointer.bits())));
            }
            _ => return Ok(None),
        }
        Ok(Some(Held::default()))
    }

    pub fn reach(&mut self, pointer: &Held, length: u64, alignment: u64) -> Result<Span, End> {
        let pointer = Pointer::of(pointer.scalar()?);
        let is_aligned = pointer.address.is_multiple_of(alignment);
        self.memory.need(pointer, length).filter(|_| is_aligned).ok_or(End::Undefined)
    }

    pub fn store(&mut self, span: &Span, bytes: &[Byte], tags: u8) -> Result<(), End> {
        self.stores += 1;
        let history = &mut self.memory.states[span.block].history[span.offsets.clone()];
        history.iter_mut().for_each(|it| it.is_stored = true);
        self.memory.write(span, bytes, tags)
    }

    /// A volatile or atomic access is an event, and a volatile store may be the last one.
    fn announce(&mut self, it: &Instruction<'a>, args: &[Held]) -> Result<(), End> {
        self.event(it.op);
        self.effects.push(Effect::Number(Some(it.ty.bits().into()), 0));
        it.operands.iter().zip(args).for_each(|(operand, arg)| self.show(operand.ty, arg));
        let crashes = it.op == "store" && it.has("volatile") && self.dice(0).u8(..8) == 0;
        if crashes { Err(End::Crashed) } else { Ok(()) }
    }

    /// All the bytes must exist. Those after the first difference may poison the old result.
    fn compare(&mut self, op: &str, pointers: [&Held; 2], length: u64) -> Result<Held, End> {
        if length == 0 {
            return Ok(scalar(0));
        }
        let (a, b) = (self.reach(pointers[0], length, 1)?, self.reach(pointers[1], length, 1)?);
        let (a, b) = (self.memory.read(&a, 0)?, self.memory.read(&b, 0)?);
        let difference = |(a, b): (&Byte, &Byte)| Some(a.defined()? as i32 - b.defined()? as i32);
        let all: Vec<Option<i32>> = a.iter().zip(&b).map(difference).collect();
        Ok(match all.iter().find(|&&it| it != Some(0)) {
            None => scalar(0),
            Some(&Some(first)) if self.side == Side::New || !all.contains(&None) => {
                let other = if op == "bcmp" { -first } else { first << 20 };
                scalar(self.choices.pick(&[first, first.signum(), other]) as u128 & mask(32))
            }
            Some(_) => Held::of(smallvec![None]),
        })
    }
}
