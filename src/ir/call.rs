//! Calls of AMDGPU intrinsics that are no plain operators: reading them, and adding changed ones.
//!
//! Invariant: a new call has no attributes on its result and arguments, since those could promise
//! what no longer holds.

use itertools::Itertools;

use super::cursor::Type;
use super::function::{CallText, Function, InstId, Kind, Name, Operand, Value};
use super::intrinsics::{PREFIX, stem};
use super::lexer::Span;
use crate::semantics::Flags;

/// These say something of a call's result or of the memory that it touches, so a changed call
/// loses them.
const FRAGILE_ATTACHMENTS: [&[u8]; 5] =
    [b"!range", b"!nofpclass", b"!noundef", b"!fpmath", b"!tbaa"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Argument {
    pub(crate) ty: Type,
    pub(crate) value: Value,
    /// `ty` forgets address spaces and the like.
    type_text: String,
    /// The text of a `Value::Other`.
    span: Span,
}

impl Argument {
    /// For a type that `Type` spells in full.
    pub(crate) fn new(ty: &Type, value: Value) -> Argument {
        Argument { ty: ty.clone(), value, type_text: ty.to_string(), span: Span::default() }
    }

    pub(crate) fn of(operand: &Operand) -> Argument {
        let span = if operand.value == Value::Other { operand.span } else { Span::default() };
        Argument { span, ..Argument::new(&operand.ty, operand.value) }
    }

    pub(crate) fn number(ty: &Type, bits: u128) -> Argument {
        Argument::new(ty, Value::Int(bits))
    }

    pub(crate) fn constant(&self) -> Option<u128> {
        if let Value::Int(bits) = self.value { Some(bits) } else { None }
    }

    pub(crate) fn is_undefined(&self) -> bool {
        matches!(self.value, Value::Poison | Value::Undef)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    /// The call that it is or was made from, whose attachments it keeps.
    model: Option<InstId>,
    pub(crate) callee: String,
    pub(crate) ty: Type,
    pub(crate) math: Flags,
    pub(crate) args: Vec<Argument>,
    text: CallText,
}

impl Call {
    /// A call of `stem`, which is overloaded on `types`. All types are numbers.
    pub(crate) fn new(stem: &str, types: &[Type], ty: &Type, args: &[Argument]) -> Call {
        let (callee, math, text) = Default::default();
        let call = Call { model: None, callee, ty: ty.clone(), math, args: args.to_vec(), text };
        call.returning(ty.clone()).renamed(stem, types).expect("numbers have a spelling")
    }

    /// A call of any intrinsic on numbers.
    pub(crate) fn named(callee: &str, ty: &Type, args: &[Argument]) -> Call {
        Call { callee: callee.to_string(), ..Call::new("", &[], ty, args) }
    }

    /// A read of the register that holds the mask of the active lanes.
    pub(crate) fn of_exec(ty: &Type) -> Call {
        let register = if *ty == Type::Int(32) { "exec_lo" } else { "exec" };
        let text = CallText {
            types: vec![ty.to_string(), format!("metadata !{{!\"{register}\"}}")],
            attributes: " convergent".to_string(),
            is_new_callee: true,
        };
        Call { callee: format!("llvm.read_register.{ty}"), text, ..Call::new("", &[], ty, &[]) }
    }

    /// `None` also for a `musttail` call and one with operand bundles.
    pub(crate) fn read(function: &Function, id: InstId) -> Option<Call> {
        let inst = &function[id];
        let Kind::Call { callee, .. } = &inst.kind else { return None };
        let mut text = callee.starts_with(PREFIX).then(|| function.call_text(id))??;
        let argument = |(operand, type_text)| Argument { type_text, ..Argument::of(operand) };
        let args = inst.operands.iter().zip(text.types.split_off(1)).map(argument).collect();
        let (callee, ty, math) = (callee.clone(), inst.ty.clone(), inst.attributes.math);
        Some(Call { model: Some(id), callee, ty, math, args, text })
    }

    /// Without the prefix and the types.
    pub(crate) fn stem(&self) -> &str {
        stem(&self.callee).unwrap_or_default()
    }

    /// Calls the intrinsic `stem` at the given types. `None` if one has no spelling in a name.
    pub(crate) fn renamed(mut self, stem: &str, types: &[Type]) -> Option<Call> {
        let simple = |ty: &Type| ty.lane_width().map(|_| ty.mangled());
        self.callee = types.iter().try_fold(format!("{PREFIX}{stem}"), |name, ty| match ty {
            Type::Struct(fields) => Some(format!(
                "{name}.sl_{}s",
                fields.iter().map(simple).collect::<Option<String>>()?
            )),
            _ => Some(format!("{name}.{}", simple(ty)?)),
        })?;
        self.text.is_new_callee = true;
        Some(self)
    }

    pub(crate) fn returning(mut self, ty: Type) -> Call {
        (self.text.types, self.ty) = (vec![ty.to_string()], ty);
        self
    }
}

impl Function<'_> {
    pub(crate) fn is_null(&self, operand: &Operand) -> bool {
        operand.value == Value::Other && operand.span.of(self.module.text) == b"null"
    }

    /// `describe`, with the operands that a call now has.
    pub(crate) fn show(&self, id: InstId) -> String {
        let is_spelled = matches!(self[id].kind, Kind::Call { .. }) && self.call_text(id).is_some();
        if is_spelled { self.display(id) } else { self.describe(id) }
    }

    /// `insert`, for operands that may be any constant.
    pub(crate) fn insert_reading(
        &mut self,
        point: InstId,
        kind: Kind,
        ty: Type,
        args: &[Argument],
    ) -> InstId {
        let typed = args.iter().map(|it| (it.ty.clone(), it.value)).collect_vec();
        let id = self.insert(point, kind, ty, &typed);
        self[id].operands.iter_mut().zip(args).for_each(|(operand, arg)| operand.span = arg.span);
        id
    }

    /// Makes the new instruction `id`, which has the operands of `call`, that call.
    pub(crate) fn make_call(&mut self, id: InstId, call: &Call) {
        let mut text = call.text.clone();
        text.types.extend(call.args.iter().map(|it| it.type_text.clone()));
        let mut attachments = call.model.map(|it| self.attachments(it)).unwrap_or_default();
        attachments.retain(|it| !FRAGILE_ATTACHMENTS.contains(&&it.kind[..]));
        self.set_attachments(id, attachments);
        let inst = &mut self[id];
        inst.kind = Kind::Call { callee: call.callee.clone(), arguments: call.args.len() };
        (inst.opcode, inst.attributes.math, inst.state.call) =
            ("call", call.math, Some(text.into()));
        if call.ty == Type::Void {
            inst.name = Name::None;
        }
    }
}
