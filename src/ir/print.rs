//! Spells modelled instructions.

use bstr::ByteSlice;
use itertools::Itertools;

use super::function::{FRESH_PREFIX, Function, InstId, Kind, Name, Operand, Value};
use crate::semantics::{Flags, Form, MAX_WIDTH, Op, Shape, to_signed};

pub(crate) fn spell_constant(width: u32, value: u128) -> String {
    if width == 1 { (value == 1).to_string() } else { to_signed(width, value).to_string() }
}

/// What stands after `=`, for operands of the given widths and spellings.
///
/// Where the operator allows it, a constant goes to the right, as LLVM prefers.
pub(crate) fn spell_operation(op: Op, flags: Flags, width: u32, args: &[(u32, String)]) -> String {
    let typed = |args: &[(u32, String)]| {
        args.iter().map(|(width, text)| format!("i{width} {text}")).join(", ")
    };
    let mut args = args.to_vec();
    let mut name = op.name();
    let is_constant = |arg: &(u32, String)| !arg.1.starts_with('%');
    if (op.commutes() || op.form() == Form::Predicate)
        && is_constant(&args[0])
        && !is_constant(&args[1])
    {
        args.swap(0, 1);
        name = op.swapped_name();
    }
    let (from, flag_words) = (args[0].0, flags.spelled());
    match (op.form(), op.shape()) {
        (Form::Predicate, _) => {
            format!("icmp{flag_words} {name} {}, {}", typed(&args[..1]), args[1].1)
        }
        (Form::Instruction, Shape::Binary) => {
            format!("{name}{flag_words} {}, {}", typed(&args[..1]), args[1].1)
        }
        (Form::Instruction, Shape::Widen | Shape::Narrow) => {
            format!("{name}{flag_words} {} to i{width}", typed(&args))
        }
        (Form::Instruction, _) => format!("{name} {}", typed(&args)),
        (Form::Intrinsic | Form::Overflow, _) => {
            if op.allowed_flags().contains(Flags::POISON) {
                args.push((1, flags.contains(Flags::POISON).to_string()));
            }
            let (result, callee) = signature(op, from, width);
            format!("call {result} @{callee}({})", typed(&args))
        }
    }
}

/// The name and the declaration of the intrinsic for `op`, if it is one.
pub(crate) fn declaration(op: Op, from: u32, width: u32) -> Option<(String, String)> {
    if !matches!(op.form(), Form::Intrinsic | Form::Overflow) {
        return None;
    }
    let (result, callee) = signature(op, from, width);
    let flag = op.allowed_flags().contains(Flags::POISON).then(|| "i1".to_string());
    let parameters = (0..op.arity()).map(|_| format!("i{from}")).chain(flag).join(", ");
    let text = format!("declare {result} @{callee}({parameters})");
    Some((callee, text))
}

fn signature(op: Op, from: u32, width: u32) -> (String, String) {
    let name = op.name();
    match op.shape() {
        Shape::Test => (format!("{{ i{from}, i1 }}"), format!("llvm.{name}.i{from}")),
        Shape::ThreeWay => (format!("i{width}"), format!("llvm.{name}.i{width}.i{from}")),
        _ => (format!("i{width}"), format!("llvm.{name}.i{width}")),
    }
}

impl Function<'_> {
    /// The name of `id` for people: the one it has in the input, if any.
    pub(crate) fn display_name(&self, id: InstId) -> String {
        match self[id].name {
            Name::Spelled(span) => span.of(self.module.text).to_str_lossy().into_owned(),
            Name::Numbered(number, _) => format!("%{number}"),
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

    /// A pure instruction for people, without attributes and metadata.
    pub(crate) fn display(&self, id: InstId) -> String {
        let name = |id: InstId| self.display_name(id);
        format!("{} = {}", name(id), self.spell(id, &name))
    }

    /// What stands after the `=` of a pure instruction.
    pub(super) fn spell(&self, id: InstId, name: &dyn Fn(InstId) -> String) -> String {
        let inst = &self[id];
        let arg = |it: &Operand| (it.ty.width().unwrap_or(0), self.spell_value(it, it.value, name));
        let args: Vec<(u32, String)> = inst.operands.iter().map(arg).collect();
        let typed = || {
            inst.operands
                .iter()
                .zip(&args)
                .map(|(it, arg)| format!("{} {}", it.ty, arg.1))
                .join(", ")
        };
        match &inst.kind {
            &Kind::Op(op, flags) => spell_operation(op, flags, inst.ty.width().unwrap_or(0), &args),
            &Kind::Checked(op) => spell_operation(op, Flags::empty(), 1, &args),
            Kind::ExtractValue(path) => {
                format!("extractvalue {}, {}", typed(), path.iter().join(", "))
            }
            Kind::InsertValue(path) => {
                format!("insertvalue {}, {}", typed(), path.iter().join(", "))
            }
            _ => unreachable!("only pure instructions are spelled"),
        }
    }

    /// The text of `value` in the place of `operand`.
    pub(super) fn spell_value(
        &self,
        operand: &Operand,
        value: Value,
        name: &dyn Fn(InstId) -> String,
    ) -> String {
        let width = operand.ty.width().unwrap_or(MAX_WIDTH);
        match value {
            Value::Inst(used) => name(used),
            Value::Int(number) => spell_constant(width, number),
            Value::Poison => "poison".to_string(),
            Value::Undef => "undef".to_string(),
            Value::Other => operand.span.of(self.module.text).to_str_lossy().into_owned(),
        }
    }
}
