//! Calls of AMDGPU intrinsics and their arguments, as text.
//!
//! Invariant: a call that is spelled again has no attributes on its result and arguments, since
//! those could promise what no longer holds.

use itertools::Itertools;

use crate::ir::{Function, InstId, Kind, Operand, Type, Value};
use crate::semantics::Flags;

pub(super) const PREFIX: &str = "llvm.amdgcn.";
/// In the cache policy, which is the last argument of a buffer or an image call.
const VOLATILE: u128 = 1 << 31;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Argument {
    pub(super) ty: Type,
    /// `ty` forgets address spaces and the like.
    pub(super) type_text: String,
    /// `Value::Other` for the result of a new instruction.
    pub(super) value: Value,
    pub(super) text: String,
}

impl Argument {
    /// An operand of a type that `Type` spells in full.
    pub(super) fn of(function: &Function, operand: &Operand) -> Argument {
        Argument {
            value: operand.value,
            ..Argument::new(&operand.ty, function.text_at(operand.span))
        }
    }

    pub(super) fn new(ty: &Type, text: String) -> Argument {
        Argument { ty: ty.clone(), type_text: ty.to_string(), value: Value::Other, text }
    }

    pub(super) fn number(ty: &Type, bits: u128) -> Argument {
        Argument { value: Value::Int(bits), ..Argument::new(ty, ty.spell(bits)) }
    }

    pub(super) fn poison(ty: &Type) -> Argument {
        Argument::new(ty, String::new()).poisoned()
    }

    pub(super) fn poisoned(&self) -> Argument {
        Argument { value: Value::Poison, text: "poison".into(), ..self.clone() }
    }

    pub(super) fn constant(&self) -> Option<u128> {
        if let Value::Int(bits) = self.value { Some(bits) } else { None }
    }

    pub(super) fn is_undefined(&self) -> bool {
        matches!(self.value, Value::Poison | Value::Undef)
    }

    pub(super) fn typed(&self) -> String {
        format!("{} {}", self.type_text, self.text)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Call {
    pub(super) id: InstId,
    pub(super) callee: String,
    pub(super) ty: Type,
    pub(super) type_text: String,
    pub(super) math: Flags,
    pub(super) args: Vec<Argument>,
    pub(super) tail: String,
}

impl Call {
    pub(super) fn read(function: &Function, id: InstId) -> Option<Call> {
        let inst = &function[id];
        let Kind::Call { callee, .. } = &inst.kind else { return None };
        let text = callee.starts_with(PREFIX).then(|| function.call_text(id))??;
        let argument =
            |(operand, type_text)| Argument { type_text, ..Argument::of(function, operand) };
        Some(Call {
            id,
            callee: callee.clone(),
            ty: inst.ty.clone(),
            type_text: text.result_type,
            math: inst.attributes.math,
            args: inst.operands.iter().zip(text.argument_types).map(argument).collect(),
            tail: text.tail,
        })
    }

    /// Without the prefix and the types.
    pub(super) fn stem(&self) -> &str {
        stem(&self.callee).unwrap_or_default()
    }

    pub(super) fn is_volatile(&self) -> bool {
        self.args.last().and_then(Argument::constant).is_none_or(|policy| policy & VOLATILE != 0)
    }

    /// Calls the intrinsic `stem` at the given types. `None` if one has no spelling in a name.
    pub(super) fn renamed(mut self, stem: &str, types: &[Type]) -> Option<Call> {
        self.callee = callee(stem, types)?;
        Some(self)
    }

    pub(super) fn returning(self, ty: Type) -> Call {
        Call { type_text: ty.to_string(), ty, ..self }
    }

    /// What stands after the `=`.
    pub(super) fn spelled(&self) -> String {
        let Call { type_text, callee, tail, .. } = self;
        let (math, args) = (self.math.spelled(), self.args.iter().map(Argument::typed).join(", "));
        format!("call{math} {type_text} @{callee}({args}){tail}")
    }

    pub(super) fn declaration(&self) -> (String, String) {
        let types = self.args.iter().map(|it| &it.type_text).join(", ");
        (self.callee.clone(), format!("declare {} @{}({types})", self.type_text, self.callee))
    }
}

/// The name of an AMDGPU intrinsic without the prefix and the types.
pub(super) fn stem(callee: &str) -> Option<&str> {
    let mut name = callee.strip_prefix(PREFIX)?;
    // The type in the name of a conversion is part of that name.
    while let Some((rest, last)) = name.rsplit_once('.').filter(|_| !name.starts_with("cvt.")) {
        let element =
            last.strip_prefix('v').map_or(last, |it| it.trim_start_matches(char::is_numeric));
        let width = ["i", "f", "bf", "p"].iter().find_map(|letter| element.strip_prefix(letter));
        if !last.starts_with("sl_") && !width.is_some_and(|it| it.starts_with(char::is_numeric)) {
            break;
        }
        name = rest;
    }
    Some(name)
}

pub(super) fn callee(stem: &str, types: &[Type]) -> Option<String> {
    let simple = |ty: &Type| ty.lane_width().map(|_| ty.mangled());
    types.iter().try_fold(format!("{PREFIX}{stem}"), |name, ty| match ty {
        Type::Struct(fields) => {
            Some(format!("{name}.sl_{}s", fields.iter().map(simple).collect::<Option<String>>()?))
        }
        _ => Some(format!("{name}.{}", simple(ty)?)),
    })
}

/// A call of a buffer intrinsic.
pub(super) struct Buffer<'c> {
    /// `load`, `store` or `atomic.` and an operation.
    pub(super) operation: &'c str,
    /// It converts from or to a format.
    pub(super) is_typed: bool,
    pub(super) is_scalar: bool,
    /// The position of the offset that counts in the range check.
    pub(super) offset: usize,
}

impl<'c> Buffer<'c> {
    /// `None` also for a volatile one.
    pub(super) fn of(call: &'c Call) -> Option<Buffer<'c>> {
        let (kind, operation) = call.stem().split_once("buffer.")?;
        let kind_without_type = kind.strip_suffix('t').unwrap_or(kind);
        let has_index = match kind_without_type {
            "s." | "raw." | "raw.ptr." => false,
            "struct." | "struct.ptr." => true,
            _ => return None,
        };
        let is_typed = kind != kind_without_type || operation.ends_with(".format");
        let operation = operation.strip_suffix(".format").unwrap_or(operation);
        let offset = 1 + usize::from(operation != "load") + usize::from(has_index);
        let fits = call.args.get(offset)?.ty == Type::Int(32) && !call.is_volatile();
        fits.then_some(Buffer { operation, is_typed, is_scalar: kind == "s.", offset })
    }
}
