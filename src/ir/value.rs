//! What an instruction does, and the values that it reads.

use super::attributes::Attributes;
use super::crossing::Cross;
use super::cursor::Type;
use super::ids::{InstId, VectorId};
use super::lexer::Span;
use super::memory::{Access, Constant, Object, Pointer};
use crate::semantics::{Flags, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Inst(InstId),
    /// An integer, the bits of a float, or null.
    Int(u128),
    /// A constant vector, whose lanes `Function::lane` gives.
    Vector(VectorId),
    Poison,
    Undef,
    /// Any other constant. Its text is the operand's span.
    Other,
}

#[derive(Clone, Debug)]
pub(crate) struct Operand {
    pub(crate) value: Value,
    pub(crate) ty: Type,
    /// Of a call's argument.
    pub(crate) attributes: Option<Box<Attributes>>,
    /// The value's text, without its type.
    pub(crate) span: Span,
}

impl Value {
    pub(crate) fn inst(self) -> Option<InstId> {
        if let Value::Inst(id) = self { Some(id) } else { None }
    }
}

impl Operand {
    /// One that has no text.
    pub(crate) fn new(ty: Type, value: Value) -> Operand {
        Operand { value, ty, attributes: None, span: Span::default() }
    }

    pub(crate) fn inst(&self) -> Option<InstId> {
        self.value.inst()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Parameter,
    /// A modelled operator on integers. "Greater" compares have their operands swapped.
    Op(Op, Flags),
    /// A modelled operator that reads or gives a float, or compares pointers. The mask of
    /// `is.fpclass` is typed as an integer as wide as the float.
    Mixed(Op, Flags),
    /// A modelled operator on each lane of vectors. Only the condition of a `select` and the mask
    /// of `is.fpclass` may be scalars. A `with.overflow` intrinsic gives its pair of vectors.
    Lanewise(Op, Flags),
    Cross(Cross),
    /// A call of a `with.overflow` intrinsic.
    Checked(Op),
    ExtractValue(Vec<u32>),
    InsertValue(Vec<u32>),
    /// These five exist only after `Function::read_memory`.
    Pointer(Pointer),
    Load(Access),
    /// The value comes before the address.
    Store(Access),
    Alloca(Object),
    Constant(Constant),
    /// The operands pair with the labels.
    Phi,
    /// With a condition, the first label is for true.
    Br,
    /// The first operand is tested and the first label is the default. The rest pair up.
    Switch,
    Ret,
    Unreachable,
    /// A direct call that is not modelled. The operands are its arguments, then any locals in
    /// its operand bundles.
    Call {
        callee: String,
        arguments: usize,
    },
    /// A debug record or a call of a debug intrinsic. It is no user of its operands.
    Debug,
    /// The operands are the locals and the typed scalar constants that it names.
    Opaque,
}
