//! What an instruction, a constant and a function's header consist of.

use std::ops::Range as Indices;
use std::rc::Rc;

use super::types::Ty;
use crate::ir::attributes::{Attributes, FunctionAttribute};
use crate::ir::function::InstId;
use crate::ir::lexer::Span;
use crate::semantics::memory::Wrapping;
use crate::semantics::{Flags, Op};

/// An instruction or a constant expression.
#[derive(Debug)]
pub(crate) struct Statement<'a> {
    pub(crate) action: Action<'a>,
    pub(crate) ty: Ty,
    pub(crate) arguments: Vec<Argument<'a>>,
    /// What attributes and metadata say of the result.
    pub(crate) result: Promises,
    pub(crate) notes: Vec<Note>,
}

#[derive(Debug)]
pub(crate) enum Action<'a> {
    Parameter,
    /// It works on numbers, and `Kind` says how. The arguments are the operands.
    Arithmetic,
    /// A `getelementptr`, with the type that its first index steps over.
    Address(Wrapping, Ty),
    Cast(Cast),
    /// An `icmp` of pointers, or an operator in a constant.
    Binary(Op, Flags),
    Select,
    Freeze,
    /// Fields of the first argument.
    Extract(Indices<usize>),
    Insert(Indices<usize>),
    /// With the alignment. The argument, if any, is the count.
    Alloca(Ty, u64),
    /// With the alignment.
    Load(u64),
    /// With the alignment. The value comes before the pointer.
    Store(u64),
    Call(Box<Call<'a>>),
    /// With its fast-math flags. The arguments pair with the labels.
    Phi(Flags),
    /// A `br` or a `switch`.
    Branch,
    Return,
    Unreachable,
    /// By its text without its arguments.
    Other(Vec<u8>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cast {
    /// `ptrtoint`, which lets later code guess the pointer.
    Expose,
    /// `ptrtoaddr`
    Address,
    /// `inttoptr`
    Guess,
    /// A `bitcast` that keeps every field.
    Keep,
}

#[derive(Debug)]
pub(crate) struct Argument<'a> {
    pub(crate) ty: Ty,
    pub(crate) term: Term<'a>,
    pub(crate) promises: Option<Box<Promises>>,
    /// The text of the value.
    pub(in crate::ir) span: Span,
}

#[derive(Debug)]
pub(crate) enum Term<'a> {
    Local(InstId),
    /// The bits of an integer or a float.
    Number(u128),
    /// Also `null`.
    Zero,
    Poison,
    Undef,
    Global(Vec<u8>),
    Aggregate(Vec<Argument<'a>>),
    Bytes(Vec<u8>),
    Splat(Box<Argument<'a>>),
    Expression(Box<Statement<'a>>),
    Other(Vec<u8>),
}

/// A `call` or an `invoke`. Its arguments are those that it passes, those of its bundles, and last
/// the callee.
#[derive(Debug)]
pub(crate) struct Call<'a> {
    pub(crate) passed: usize,
    pub(crate) bundles: Vec<(&'a [u8], Indices<usize>)>,
    pub(crate) attributes: Vec<FunctionAttribute<'a>>,
    /// The header of a callee that is named.
    pub(crate) callee: Option<Rc<Header<'a>>>,
    /// How many parameters a variadic callee has.
    pub(crate) fixed: Option<usize>,
    pub(crate) math: Flags,
    pub(crate) is_tail: bool,
    pub(crate) must_be_tail: bool,
}

#[derive(Debug)]
pub(crate) struct Header<'a> {
    pub(crate) name: String,
    pub(crate) result: (Ty, Promises),
    pub(crate) parameters: Vec<(Ty, Promises)>,
    pub(crate) attributes: Vec<FunctionAttribute<'a>>,
    pub(crate) is_variadic: bool,
    pub(crate) is_defined: bool,
}

/// The attributes of one value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Promises {
    pub(crate) value: Attributes,
    pub(crate) nonnull: bool,
    /// Zero where nothing is promised, as for the next two.
    pub(crate) alignment: u64,
    pub(crate) dereferenceable: u64,
    pub(crate) dereferenceable_or_null: u64,
    /// The size of the copy.
    pub(crate) byval: Option<u64>,
    pub(crate) returned: bool,
    /// What changes how the value is passed, and for a result the calling convention. Sorted.
    pub(crate) passing: Vec<String>,
    /// All else, without spaces. Sorted.
    pub(crate) words: Vec<String>,
}

/// An attachment that may change what an instruction does, and that is not among its promises.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Note {
    Callees(Vec<Vec<u8>>),
    /// A promise that certain pairs of accesses do not meet. Both are by a hash of the kind and
    /// the contents.
    Aliasing(u64),
    Other(u64),
}

impl Promises {
    pub(crate) fn has(&self, word: &str) -> bool {
        self.words.iter().any(|it| it == word)
    }
}

impl Argument<'_> {
    pub(crate) fn local(&self) -> Option<InstId> {
        if let Term::Local(id) = self.term { Some(id) } else { None }
    }

    /// Visits the name and the type of each global in a constant.
    pub(crate) fn for_each_global(&self, visit: &mut dyn FnMut(&[u8], &Ty)) {
        match &self.term {
            Term::Global(name) if self.ty.is_pointer() => visit(name, &self.ty),
            Term::Aggregate(parts) => parts.iter().for_each(|it| it.for_each_global(visit)),
            Term::Splat(lane) => lane.for_each_global(visit),
            Term::Expression(inner) => {
                inner.arguments.iter().for_each(|it| it.for_each_global(visit))
            }
            _ => {}
        }
    }

    pub(crate) fn number(&self) -> Option<u128> {
        match self.term {
            Term::Number(number) => Some(number),
            Term::Zero => Some(0),
            _ => None,
        }
    }
}

impl<'a> Statement<'a> {
    pub(super) fn new(action: Action<'a>, ty: Ty, arguments: Vec<Argument<'a>>) -> Statement<'a> {
        Statement { action, ty, arguments, result: Promises::default(), notes: Vec::new() }
    }
}
