//! One function as formulas. The source is encoded first, and the target is then held against it.
//!
//! Invariant: a state's path holds when control gets there and every call so far has returned. It
//! does not look at earlier undefined behaviour, after which nothing else matters.

mod access;
mod adopt;
mod adopt_flow;
mod builtins;
mod calls;
pub(super) mod choices;
mod compare;
mod constants;
pub(super) mod encoder;
mod events;
mod flow;
mod havoc;
mod heap;
mod inquiries;
mod instructions;
mod lists;
mod opaque;
mod pointers;
mod promises;
pub(super) mod record;
mod relations;
mod rereads;
pub(super) mod setting;
mod strings;
mod trips;
mod undef;
