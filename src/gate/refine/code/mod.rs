//! What can be told of a function from its text alone.

pub(super) mod alignment;
pub(super) mod builtin;
pub(super) mod effects;
pub(super) mod function;
pub(super) mod loops;
pub(super) mod objects;
pub(super) mod pairing;
