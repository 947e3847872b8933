//! Pointers and the bytes of memory, after the LLVM 22 Language Reference.
//!
//! A pointer is a provenance and an address. The provenance names the block that the pointer may
//! access, and the parameter that it is based on. Memory is indexed by block and address, so equal
//! addresses do not make pointers interchangeable.

mod bytes;
mod pointer;

pub(crate) use bytes::Bytes;
pub(crate) use pointer::{
    BLOCK_BITS, Bounds, ORIGIN_BITS, PROVENANCE_BITS, Step, Wrapping, address_of, advance,
    block_of, fits, is_aligned, origin_of, provenance_of,
};
