//! The intrinsics and library functions whose meaning is modelled, other than arithmetic.

use super::effects::{attributes_of, has};
use crate::ir::FunctionAttribute;
use crate::ir::typed::{Call, Shape, Statement, Term, Ty};
use crate::semantics::Op;

/// The names in LLVM 22's `TargetLibraryInfo`.
const LIBRARY: &str = include_str!("library.txt");
/// A list of variadic arguments is modelled as a position in its first bytes.
pub(crate) const POSITION_BYTES: u64 = 4;
/// Functions of floats that never set `errno`.
const FLOAT_FUNCTIONS: [(&str, Op); 8] = [
    ("fabs", Op::FAbs),
    ("copysign", Op::CopySign),
    ("floor", Op::Floor),
    ("ceil", Op::Ceil),
    ("trunc", Op::FTrunc),
    ("round", Op::Round),
    ("rint", Op::Rint),
    ("nearbyint", Op::NearbyInt),
];
/// Functions of strings, and how many of their first arguments they always access.
const STRING_FUNCTIONS: [(&str, usize); 13] = [
    ("strchr", 1),
    ("strrchr", 1),
    ("strcmp", 2),
    ("strcoll", 2),
    ("strcpy", 2),
    ("stpcpy", 2),
    ("strcat", 2),
    ("strstr", 2),
    ("strspn", 2),
    ("strcspn", 2),
    ("strpbrk", 2),
    ("printf", 1),
    ("sprintf", 2),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Builtin {
    Assume,
    /// It gives its first argument, or does nothing.
    Identity,
    /// With whether the lifetime starts.
    Lifetime(bool),
    /// With whether the two ranges may overlap.
    Copy(bool),
    Fill,
    Mask,
    /// With whether the bytes are zero.
    Allocate(bool),
    Free,
    /// With whether the sign tells the order.
    Compare(bool),
    Length,
    FirstSet,
    Operator(Op),
    /// Only where nothing else touches the list.
    List(ListStep),
}

/// What is done to a list of variadic arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ListStep {
    Start,
    Next,
    Copy,
    End,
}

pub(crate) fn is_library(name: &str) -> bool {
    LIBRARY.split_ascii_whitespace().any(|it| it == name)
}

/// The callee, if it is named.
pub(crate) fn callee<'s>(statement: &'s Statement) -> Option<&'s str> {
    match &statement.arguments.last()?.term {
        Term::Global(name) => str::from_utf8(name).ok(),
        _ => None,
    }
}

/// Whether the call, in a function with these attributes, means what the C library says.
fn is_standard(name: &str, call: &Call, caller: &[FunctionAttribute]) -> bool {
    let forbids = |it: &FunctionAttribute| {
        it.name == b"no-builtins" || it.name.strip_prefix(b"no-builtin-") == Some(name.as_bytes())
    };
    call.callee.as_ref().is_some_and(|it| !it.is_defined)
        && !has(&attributes_of(call), "nobuiltin")
        && !caller.iter().any(forbids)
}

/// How many of its first arguments a call of the library reads or writes a byte of.
pub(crate) fn accessed_arguments(
    statement: &Statement,
    call: &Call,
    caller: &[FunctionAttribute],
) -> usize {
    let name = callee(statement).filter(|name| is_standard(name, call, caller));
    let length = |at: usize| statement.arguments.get(at).and_then(|it| it.number());
    let count = match name {
        Some("memchr") if length(2) > Some(0) => 1,
        Some("strncmp" | "strncpy") if length(2) > Some(0) => 2,
        Some("snprintf") if length(1) > Some(0) => 1,
        _ => STRING_FUNCTIONS.iter().find(|it| Some(it.0) == name).map_or(0, |it| it.1),
    };
    statement.arguments[..call.passed]
        .iter()
        .take(count)
        .take_while(|it| it.ty.is_pointer())
        .count()
}

impl Builtin {
    pub(super) fn of(
        statement: &Statement,
        call: &Call,
        caller: &[FunctionAttribute],
        has_default_floats: bool,
    ) -> Option<Builtin> {
        let (name, passed) = (callee(statement)?, &statement.arguments[..call.passed]);
        let letter = |ty: &Ty| match ty.shape {
            _ if !ty.is_plain => '?',
            Shape::Void => 'v',
            Shape::Int(_) => 'i',
            Shape::Float(_, "float") => 'f',
            Shape::Float(_, "double") => 'd',
            Shape::Pointer(_) => 'p',
            _ => '?',
        };
        let types = [&statement.ty].into_iter().chain(passed.iter().map(|it| &it.ty));
        let signature: String = types.map(letter).collect();
        let is_uniform = passed.iter().all(|it| it.ty.id == statement.ty.id);
        let is_volatile = passed.get(3).is_some_and(|it| it.number() != Some(0));
        if matches!(name, "llvm.assume" | "llvm.assert") {
            return (signature == "vi" && passed[0].ty.bits() == Some(1))
                .then_some(Builtin::Assume);
        }
        (call.bundles.is_empty() && !call.must_be_tail).then_some(())?;
        if let Some(intrinsic) = name.strip_prefix("llvm.") {
            let is =
                |stem: &str| intrinsic.strip_prefix(stem).is_some_and(|it| it.starts_with('.'));
            return Some(match &*signature {
                "vp" | "vip" if is("lifetime.start") => Builtin::Lifetime(true),
                "vp" | "vip" if is("lifetime.end") => Builtin::Lifetime(false),
                "vp" if is("va_start") || intrinsic == "va_start" => Builtin::List(ListStep::Start),
                "vpp" if is("va_copy") || intrinsic == "va_copy" => Builtin::List(ListStep::Copy),
                "vp" if is("va_end") || intrinsic == "va_end" => Builtin::List(ListStep::End),
                _ if is_volatile || intrinsic.contains("atomic") => return None,
                "vppii" if is("memcpy") => Builtin::Copy(false),
                "vppii" if is("memmove") => Builtin::Copy(true),
                "vpiii" if is("memset") => Builtin::Fill,
                "ppi" if is("ptrmask") && passed[0].ty.bits() == passed[1].ty.bits() => {
                    Builtin::Mask
                }
                "iii" | "iiid" if is("expect") => Builtin::Identity,
                "v" if intrinsic == "donothing" => Builtin::Identity,
                _ => return None,
            });
        }
        is_standard(name, call, caller).then_some(())?;
        Some(match (name, &*signature) {
            ("memcpy", "pppi") => Builtin::Copy(false),
            ("memmove", "pppi") => Builtin::Copy(true),
            ("memset", "ppii") => Builtin::Fill,
            ("malloc", "pi") => Builtin::Allocate(false),
            ("calloc", "pii") if passed[0].ty.id == passed[1].ty.id => Builtin::Allocate(true),
            ("free", "vp") => Builtin::Free,
            ("memcmp", "ippi") if statement.ty.bits() >= Some(16) => Builtin::Compare(true),
            ("bcmp", "ippi") if statement.ty.bits() >= Some(16) => Builtin::Compare(false),
            ("strlen", "ip") if statement.ty.bits() == passed[0].ty.bits() => Builtin::Length,
            ("ffs" | "ffsl" | "ffsll", "ii") if statement.ty.bits() >= Some(8) => Builtin::FirstSet,
            ("abs" | "labs" | "llabs", "ii") if is_uniform => Builtin::Operator(Op::Abs),
            _ if is_uniform && has_default_floats => {
                let stem = match letter(&statement.ty) {
                    'f' => name.strip_suffix('f')?,
                    other => (other == 'd').then_some(name)?,
                };
                let found = FLOAT_FUNCTIONS.iter().find(|it| it.0 == stem);
                Builtin::Operator(found.filter(|it| it.1.arity() == passed.len())?.1)
            }
            _ => return None,
        })
    }
}
