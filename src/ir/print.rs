//! Spells modelled instructions.

use bstr::ByteSlice;
use itertools::Itertools;

use super::cursor::Type;
use super::float::spell_float;
use super::function::{FRESH_PREFIX, Function, Inst, InstId, Kind, Name, Operand, Value};
use super::intrinsics::signature;
use crate::semantics::{Flags, Form, MAX_WIDTH, Op, Shape, to_signed};

pub(crate) fn spell_constant(width: u32, value: u128) -> String {
    if width == 1 { (value == 1).to_string() } else { to_signed(width, value).to_string() }
}

impl Type {
    /// The constant with these bits.
    pub(crate) fn spell(&self, bits: u128) -> String {
        match *self {
            Type::Float(width) => spell_float(width, bits),
            Type::Pointer => "null".to_string(),
            _ => spell_constant(self.width().unwrap_or(MAX_WIDTH), bits),
        }
    }
}

/// `spell_typed` by widths. A `select` or a `freeze` is of integers.
pub(crate) fn spell_operation(op: Op, flags: Flags, width: u32, args: &[(u32, String)]) -> String {
    let result = op.result_sort().unwrap_or_default();
    let typed = |(at, (width, text)): (usize, &(u32, String))| {
        (Type::of(op.operand_sort(at, result), *width), text.clone())
    };
    spell_typed(
        op,
        flags,
        &Type::of(result, width),
        &args.iter().enumerate().map(typed).collect_vec(),
    )
}

/// What stands after `=`, for operands of the given types and spellings. The result of a
/// `with.overflow` intrinsic counts as its overflow bit.
///
/// Where the operator allows it, a constant goes to the right, as LLVM prefers.
pub(crate) fn spell_typed(op: Op, flags: Flags, result: &Type, args: &[(Type, String)]) -> String {
    let typed =
        |args: &[(Type, String)]| args.iter().map(|(ty, text)| format!("{ty} {text}")).join(", ");
    let mut args = args.to_vec();
    let mut name = op.spelling();
    let is_constant = |arg: &(Type, String)| !arg.1.starts_with('%');
    if (op.commutes() || matches!(op.form(), Form::Predicate | Form::FloatPredicate))
        && is_constant(&args[0])
        && !is_constant(&args[1])
    {
        args.swap(0, 1);
        name = op.swapped_name();
    }
    let flag_words = (flags - Flags::POISON).spelled();
    let pair = || format!("{}, {}", typed(&args[..1]), args[1].1);
    match (op.form(), op.shape()) {
        (Form::Predicate, _) => format!("icmp{flag_words} {name} {}", pair()),
        (Form::FloatPredicate, _) => format!("fcmp{flag_words} {name} {}", pair()),
        (Form::Instruction, Shape::Binary) => format!("{name}{flag_words} {}", pair()),
        (Form::Instruction, _) if op.is_cast() => {
            format!("{name}{flag_words} {} to {result}", typed(&args))
        }
        (Form::Instruction | Form::Literal, _) => format!("{name}{flag_words} {}", typed(&args)),
        (Form::Intrinsic | Form::Overflow, _) => {
            let (returned, callee, parameters) = signature(op, &args[0].0, result);
            let texts =
                args.into_iter().map(|it| it.1).chain([flags.contains(Flags::POISON).to_string()]);
            let args = parameters.into_iter().zip(texts).collect_vec();
            format!("call{flag_words} {returned} @{callee}({})", typed(&args))
        }
    }
}

/// `declaration_typed` by widths.
pub(crate) fn declaration(op: Op, from: u32, width: u32) -> Option<(String, String)> {
    let result = op.result_sort().unwrap_or_default();
    declaration_typed(op, &Type::of(op.operand_sort(0, result), from), &Type::of(result, width))
}

/// The name and the declaration of the intrinsic for `op`, if it is one.
pub(crate) fn declaration_typed(op: Op, from: &Type, result: &Type) -> Option<(String, String)> {
    if !matches!(op.form(), Form::Intrinsic | Form::Overflow) {
        return None;
    }
    let (returned, callee, parameters) = signature(op, from, result);
    let text = format!("declare {returned} @{callee}({})", parameters.iter().join(", "));
    Some((callee, text))
}

impl Inst<'_> {
    /// The name and the declaration of the modelled intrinsic that it calls.
    pub(super) fn declaration(&self) -> Option<(String, String)> {
        match self.kind {
            Kind::Op(op, _) | Kind::Mixed(op, _) => {
                declaration_typed(op, &self.operands[0].ty, &self.ty)
            }
            Kind::Checked(op) | Kind::Lanewise(op, _) => {
                declaration_typed(op, &self.operands[0].ty, self.last_part())
            }
            Kind::Cross(ref cross) => {
                cross.declaration(&self.ty, &self.operands.iter().map(|it| &it.ty).collect_vec())
            }
            Kind::Call { ref callee, .. } => {
                let types = &self.state.call.as_ref().filter(|it| it.is_new_callee)?.types;
                let mut parameters = types[1..].iter().filter_map(|it| it.split(" !").next());
                Some((
                    callee.clone(),
                    format!("declare {} @{callee}({})", types[0], parameters.join(", ")),
                ))
            }
            _ => None,
        }
    }

    /// The type of the result, or of the overflow bits in it.
    fn last_part(&self) -> &Type {
        if let Type::Struct(fields) = &self.ty { &fields[1] } else { &self.ty }
    }
}

impl Function<'_> {
    /// The name of `id` for people: the one it has in the input, if any.
    pub(crate) fn display_name(&self, id: InstId) -> String {
        match self[id].name {
            Name::Spelled(span) => span.of(self.module.text).to_str_lossy().into_owned(),
            Name::Numbered(number, _) => format!("%{number}"),
            _ if let Some(text) = &self[id].state.text => text.to_string(),
            Name::Fresh | Name::None => format!("%{FRESH_PREFIX}{}", self[id].state.serial),
        }
    }

    /// `file:line` in the source, if the module has debug information.
    pub(crate) fn source_place(&self, id: InstId) -> Option<String> {
        let (file, line) = self.module.source_location(self[id].location?)?;
        Some(format!("{file}:{line}"))
    }

    /// An instruction as the input has it.
    pub(crate) fn source_text(&self, id: InstId) -> String {
        self[id].span.of(self.module.text).to_str_lossy().into_owned()
    }

    /// A pure instruction or a plain call for people, without attributes and metadata.
    pub(crate) fn display(&self, id: InstId) -> String {
        let name = |id: InstId| self.display_name(id);
        let right = self.spell(id, &name);
        if self[id].has_result() { format!("{} = {right}", name(id)) } else { right }
    }

    /// What stands after the `=` of such an instruction.
    pub(super) fn spell(&self, id: InstId, name: &dyn Fn(InstId) -> String) -> String {
        let inst = &self[id];
        let arg = |it: &Operand| (it.ty.clone(), self.spell_value(it, it.value, name));
        let args: Vec<(Type, String)> = inst.operands.iter().map(arg).collect();
        let typed = || args.iter().map(|(ty, text)| format!("{ty} {text}")).join(", ");
        match &inst.kind {
            &Kind::Op(op, flags) | &Kind::Mixed(op, flags) => {
                spell_typed(op, flags, &inst.ty, &args)
            }
            &Kind::Lanewise(op, flags) => spell_typed(op, flags, inst.last_part(), &args),
            Kind::Cross(cross) => cross.spell(&inst.ty, &args),
            &Kind::Checked(op) => spell_typed(op, Flags::empty(), &Type::Int(1), &args),
            Kind::ExtractValue(path) => {
                format!("extractvalue {}, {}", typed(), path.iter().join(", "))
            }
            Kind::InsertValue(path) => {
                format!("insertvalue {}, {}", typed(), path.iter().join(", "))
            }
            Kind::Pointer(_) | Kind::Load(_) | Kind::Store(_) => self.spell_memory(id, &args),
            Kind::Call { callee, .. } if let Some(text) = self.call_text(id) => {
                let argument = |(at, ty): (usize, &String)| match inst.operands.get(at) {
                    Some(it) if it.value == Value::Other => {
                        format!("{ty} {}", self.text_at(it.span))
                    }
                    Some(_) => format!("{ty} {}", args[at].1),
                    None => ty.clone(),
                };
                let list = text.types[1..].iter().enumerate().map(argument).join(", ");
                let (math, returned) = (inst.attributes.math.spelled(), &text.types[0]);
                format!("call{math} {returned} @{callee}({list}){}", text.attributes)
            }
            _ => unreachable!("only pure instructions and plain calls are spelled"),
        }
    }

    /// The text of `value` in the place of `operand`.
    pub(super) fn spell_value(
        &self,
        operand: &Operand,
        value: Value,
        name: &dyn Fn(InstId) -> String,
    ) -> String {
        match value {
            Value::Inst(used) => name(used),
            Value::Other => operand.span.of(self.module.text).to_str_lossy().into_owned(),
            _ => self.display_value(&operand.ty, value),
        }
    }

    /// A value of type `ty` for people. Only an operand knows the text of `Value::Other`.
    pub(crate) fn display_value(&self, ty: &Type, value: Value) -> String {
        match value {
            Value::Inst(id) => self.display_name(id),
            Value::Int(number) => ty.spell(number),
            Value::Vector(id) => self.spell_vector(id),
            Value::Poison => "poison".to_string(),
            Value::Undef => "undef".to_string(),
            Value::Other => "a constant".to_string(),
        }
    }
}
