//! The state of a run, and the promises that attributes and metadata make about values.

use smallvec::smallvec;

use super::choices::Choices;
use super::floats;
use super::memory::Memory;
use super::read::Promise;
use super::shapes::Layout;
use super::trace::{Effect, Inputs};
use super::types::{End, Held, Pointer, Side, Type, mask};

pub struct Machine<'a, 'run> {
    pub side: Side,
    pub layout: Layout,
    pub inputs: &'run Inputs<'a>,
    pub choices: &'run mut Choices,
    pub slots: Vec<Held>,
    pub memory: Memory<'a>,
    pub effects: Vec<Effect<'a>>,
    /// For each block, a bit for each origin by which callees can reach it.
    pub kept: Vec<u8>,
    /// The pointer that a callee was given last.
    pub last_kept: Held,
    pub used: Vec<u64>,
    pub events: u64,
    pub stores: u64,
    pub steps: usize,
    pub is_widened: bool,
}

impl<'a> Machine<'a, '_> {
    pub fn show(&mut self, ty: Type, value: &Held) {
        for (at, &lane) in value.lanes.iter().enumerate() {
            // At address zero nothing can be reached, so that is null whatever its block.
            self.effects.push(match lane.filter(|_| ty.is_pointer()).map(Pointer::of) {
                Some(it) if it.block != Pointer::NONE && it.address != 0 && value.is_plain() => {
                    Effect::Pointer(it)
                }
                _ => Effect::Number(lane.map(|it| it & mask(ty.width)), value.undef(at)),
            });
        }
    }

    pub fn event(&mut self, name: &'a str) {
        self.events += 1;
        self.effects.push(Effect::Event(name));
    }

    pub fn promised(&mut self, promise: &Promise, ty: Type, mut value: Held) -> Result<Held, End> {
        if promise.limits_values() {
            let lane = |(at, &lane): (usize, &Option<u128>)| {
                let undef = value.undef(at);
                let is_open = undef != 0 && self.side == Side::Old;
                self.is_widened |= is_open;
                let keeps = |&it: &u128| [it, it | undef].iter().all(|&it| keeps(promise, ty, it));
                (lane.filter(keeps).filter(|_| !is_open), undef)
            };
            value = value.lanes.iter().enumerate().map(lane).collect();
        }
        if promise.noundef && (value.lanes.contains(&None) || !value.is_plain()) {
            return Err(End::Undefined);
        }
        if promise.bytes > 0 {
            let pointer = Pointer::of(value.scalar()?);
            if pointer.address != 0 || !promise.may_be_null {
                let span = self.memory.need(pointer, promise.bytes).ok_or(End::Undefined)?;
                let state = &mut self.memory.states[span.block];
                state.is_promised = true;
                if !state.is_alive && self.side == Side::Old {
                    return Err(End::Undefined);
                }
            }
        }
        Ok(value)
    }
}

pub fn scalar(bits: u128) -> Held {
    Held::of(smallvec![Some(bits)])
}

fn keeps(promise: &Promise, ty: Type, bits: u128) -> bool {
    let within = |&(start, end): &(u128, u128)| {
        let offset = |it: u128| it.wrapping_sub(start) & mask(ty.width);
        offset(bits) < offset(end)
    };
    let address = bits as u64;
    (promise.ranges.is_empty() || promise.ranges.iter().any(within))
        && (promise.classes == 0 || floats::class(ty.width, bits) & promise.classes == 0)
        && (!promise.nonnull || address != 0)
        && address.is_multiple_of(promise.alignment.max(1))
}
