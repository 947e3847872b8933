//! Textual LLVM IR: reading it, editing functions, and writing the edits back.
//!
//! Invariant: text that no edit touches is written back byte for byte. An instruction that is
//! not understood in full is opaque: only the values and labels that it names are known.

mod attributes;
mod blocks;
mod body;
mod call;
mod cfg;
mod comparison;
mod crossing;
mod cursor;
mod dialect;
mod edit;
mod fingerprint;
mod float;
mod flow_text;
mod frequency;
mod function;
mod gpu;
mod history;
mod ids;
mod initializer;
mod instruction;
mod interface;
mod intrinsics;
mod labels;
mod lexer;
pub(crate) mod listing;
mod memory;
mod module;
mod opaque;
mod operator;
mod outline;
mod parts;
mod print;
mod print_memory;
mod read_constants;
mod read_crossing;
mod read_memory;
#[cfg(test)]
mod reading_tests;
mod relink;
mod rigid;
mod splice;
mod statement;
mod stencil;
mod strict;
pub(crate) mod typed;
mod validity;
mod value;
mod vector;

pub(crate) use attributes::FunctionAttribute;
pub(crate) use call::{Argument, Call};
pub(crate) use comparison::Comparison;
pub(crate) use crossing::Cross;
pub(crate) use cursor::Type;
pub(crate) use dialect::Dialect;
pub(crate) use edit::Mark;
pub(crate) use fingerprint::Fingerprints;
pub(crate) use frequency::{Frequencies, Heat};
pub(crate) use function::{BlockId, Function, Inst, InstId, Kind, Operand, Value};
pub(crate) use gpu::Processor;
pub(crate) use history::Moment;
pub(crate) use interface::Interface;
pub(crate) use intrinsics::{gpu_overloads, gpu_types_fit, intrinsic_named, stem};
pub(crate) use memory::{Access, Address, Constant, Pointer, Pointers, Stride};
pub(crate) use module::{Definition, Module};
pub(crate) use print::{
    declaration, declaration_typed, spell_constant, spell_operation, spell_typed,
};
pub(crate) use splice::{Edits, write_module};
pub(crate) use stencil::{Read, Stencil};
