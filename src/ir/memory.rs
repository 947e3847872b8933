//! What instructions on pointers and memory say, and the constants that they name.
//!
//! Invariant: every pointer here is an opaque `ptr` of address space zero.

use super::lexer::Span;
use crate::semantics::memory::Wrapping;

/// What the data layout says of pointers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pointers {
    /// Of an address, and of an offset.
    pub(crate) width: u32,
    pub(crate) is_big_endian: bool,
    /// An object may lie at address zero.
    pub(crate) null_is_valid: bool,
    /// The function's result is poison if it is null.
    pub(crate) returns_nonnull: bool,
}

/// What attributes and metadata say of a pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Promised {
    /// It is poison or not null.
    pub(crate) nonnull: bool,
    /// It is poison, or this many of its lowest bits are zero.
    pub(crate) low_zeros: u32,
    /// It is a `noalias` parameter.
    pub(crate) is_exclusive: bool,
}

/// An instruction that computes a pointer or an address, and touches no memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pointer {
    /// A `getelementptr`. The operands are the base and the indices.
    Address(Box<Address>),
    Select,
    /// A `bitcast`.
    Copy,
    /// `llvm.ptrmask`
    Mask,
    /// `ptrtoint`
    ToInt,
    /// `ptrtoaddr`
    ToAddress,
    /// `inttoptr`
    FromInt,
}

#[derive(Clone, Debug)]
pub(crate) struct Address {
    pub(crate) wrapping: Wrapping,
    /// One for each index.
    pub(crate) strides: Vec<Stride>,
    /// The type that the first index steps over. It is empty for so many bytes.
    pub(super) element: Span,
}

/// What one index of a `getelementptr` adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stride {
    /// So many bytes for each unit of the index.
    Scaled(u64),
    /// The offset of the member that the index names.
    Member(u64),
}

/// A `load` or a `store` that is neither volatile nor atomic. The address is the last operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    /// In bytes.
    pub(crate) size: u32,
    pub(crate) alignment: u32,
    /// Its type is a number or a vector of numbers, and has every bit of its bytes.
    pub(crate) is_dense: bool,
    /// Metadata may make a load poison where memory is not.
    pub(crate) may_add_poison: bool,
    /// It has a hint that an access of another size or type would lose.
    pub(crate) is_special: bool,
    /// For a type that `Type` does not spell: its text, and a hash of its structure.
    pub(super) other: Option<(Span, u64)>,
}

/// An `alloca` that runs once, or a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Object {
    /// The bytes that it has at least.
    pub(crate) size: u64,
    pub(crate) alignment: u64,
    pub(crate) is_constant: bool,
    /// No other global may be merged with it, or take its place.
    pub(crate) is_distinct: bool,
}

/// A constant that is no number. It stands before every instruction.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Constant {
    Global(Object),
    /// So many bytes past its operand, a global, or else past zero. One of an integer type is
    /// that address.
    Offset {
        offset: u128,
        may_be_poison: bool,
    },
    Other,
}

impl Pointer {
    /// A `getelementptr` with one index, which steps by `scale` bytes.
    pub(crate) fn step(scale: u64, wrapping: Wrapping) -> Pointer {
        let strides = vec![Stride::Scaled(scale)];
        Pointer::Address(Address { wrapping, strides, element: Span::default() }.into())
    }

    pub(super) fn opcode(&self) -> &'static str {
        match self {
            Pointer::Address(_) => "getelementptr",
            Pointer::Select => "select",
            Pointer::Copy => "bitcast",
            Pointer::Mask => "call",
            Pointer::ToInt => "ptrtoint",
            Pointer::ToAddress => "ptrtoaddr",
            Pointer::FromInt => "inttoptr",
        }
    }
}

/// How the element is spelled makes no difference.
impl PartialEq for Address {
    fn eq(&self, other: &Address) -> bool {
        (self.wrapping, &self.strides) == (other.wrapping, &other.strides)
    }
}

impl Eq for Address {}

impl std::hash::Hash for Address {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.wrapping, &self.strides).hash(state);
    }
}

impl Access {
    /// Of a number or a vector of numbers that fills `size` bytes.
    pub(crate) fn of_numbers(size: u32, alignment: u32) -> Access {
        let (may_add_poison, is_special) = (false, false);
        Access { size, alignment, is_dense: true, may_add_poison, is_special, other: None }
    }

    /// The alignment of the address `distance` bytes from its own.
    pub(crate) fn alignment_at(&self, distance: i64) -> u32 {
        1 << self.alignment.trailing_zeros().min(distance.trailing_zeros())
    }

    pub(crate) fn shape(&self) -> Option<u64> {
        self.other.map(|it| it.1)
    }
}
