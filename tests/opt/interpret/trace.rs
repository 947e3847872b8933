//! What goes into a run, what can be seen of it, and when one run may stand in for another.

use super::bytes::Byte;
use super::memory::{Block, Memory};
use super::module::Storage;
use super::types::{End, Held, Lane, Pointer};

#[derive(Clone, Debug, Default)]
pub struct Inputs<'a> {
    pub arguments: Vec<Held>,
    pub blocks: Vec<Block<'a>>,
    /// Decides what the callees do.
    pub seed: u64,
    /// For each call in turn, a bit for each block that it may use. So a callee does not follow
    /// a pointer that the new function has where the old one has poison.
    pub limits: Vec<u64>,
}

#[derive(Debug)]
pub enum Effect<'a> {
    /// A call, or an access that is volatile or atomic. Its operands follow.
    Event(&'a str),
    /// The bits, and which of them are undef.
    Number(Lane, u128),
    Pointer(Pointer),
    /// A block as a callee sees it.
    Seen(&'a str, Vec<Byte>),
}

pub struct Trace<'a> {
    /// Ends with the lanes that are returned.
    pub effects: Vec<Effect<'a>>,
    pub end: End,
    pub steps: usize,
    pub memory: Memory<'a>,
    /// The blocks that each call used, as `Inputs::limits` has them.
    pub used: Vec<u64>,
    /// Whether some value was taken to be less defined than it may be.
    pub is_widened: bool,
    /// Whether it ran out of fuel long after its last effect or store.
    pub is_idle: bool,
}

impl Effect<'_> {
    fn allows(&self, new: &Effect) -> bool {
        match (self, new) {
            (Effect::Event(old), Effect::Event(new)) => old == new,
            (Effect::Number(None, _), Effect::Number(..) | Effect::Pointer(_)) => true,
            (Effect::Number(Some(old), free), Effect::Number(Some(new), undef)) => {
                (old ^ new | undef) & !free == 0
            }
            (Effect::Number(Some(old), free), Effect::Pointer(new)) => {
                (old ^ u128::from(new.address)) & !free == 0
            }
            (Effect::Pointer(old), Effect::Pointer(new)) => {
                old.address == new.address && [old.block, Pointer::ANY].contains(&new.block)
            }
            (Effect::Seen(name, old), Effect::Seen(other, new)) => {
                name == other && old.iter().zip(new).all(|(old, &new)| old.allows(new))
            }
            _ => false,
        }
    }
}

impl Trace<'_> {
    /// What `new` does that this run does not allow.
    pub fn objection(&self, new: &Trace) -> Option<String> {
        let effects = self.effects.iter().zip(&new.effects);
        if let Some((at, (old, new))) = effects.enumerate().find(|(_, it)| !it.0.allows(it.1)) {
            return Some(format!("effect {at} was {old:x?} and is {new:x?}"));
        } else if self.end != new.end {
            return Some(format!("the end was {:?} and is {:?}", self.end, new.end));
        } else if self.effects.len() != new.effects.len() {
            return Some(format!(
                "the effects were {:x?} and are {:x?}",
                self.effects, new.effects
            ));
        } else if self.end == End::Crashed {
            return None;
        }
        for (old, new) in self.memory.states.iter().zip(&new.memory.states) {
            if old.block.storage == Storage::Stack || !old.is_alive {
                continue;
            }
            let name = old.block.name;
            for (at, (before, &after)) in old.block.bytes.iter().zip(&new.block.bytes).enumerate() {
                if !before.allows(after) {
                    return Some(format!("byte {at} of {name} was {before:?} and is {after:?}"));
                } else if new.history[at].is_stored && !old.history[at].is_stored {
                    return Some(format!("a store to byte {at} of {name} is new"));
                }
            }
        }
        None
    }
}
