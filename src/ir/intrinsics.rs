//! The names and the types of intrinsics that are operators.

use itertools::Itertools;

use super::cursor::Type;
use crate::semantics::{Form, Op, Sort, fixed_width};

pub(super) const PREFIX: &str = "llvm.amdgcn.";

impl Type {
    /// As in the name of an intrinsic.
    pub(crate) fn mangled(&self) -> String {
        match self {
            Type::Float(width) => format!("f{width}"),
            Type::Vector(lanes, element) => format!("v{lanes}{}", element.mangled()),
            _ => self.to_string(),
        }
    }
}

/// The name of an AMDGPU intrinsic without the prefix and the types.
pub(crate) fn stem(callee: &str) -> Option<&str> {
    let name = callee.strip_prefix(PREFIX)?;
    // The type in the name of a conversion is part of that name.
    Some(if name.starts_with("cvt.") { name } else { without_types(name) })
}

/// The operator of `llvm.NAME`, with or without its type suffixes.
pub(crate) fn intrinsic_named(callee: &str) -> Option<Op> {
    let name = match stem(callee) {
        Some(stem) => &callee["llvm.".len()..PREFIX.len() + stem.len()],
        None => without_types(callee.strip_prefix("llvm.")?),
    };
    let op = if name == "trunc" { Op::FTrunc } else { Op::named(name)? };
    let is_called = matches!(op.form(), Form::Intrinsic | Form::Overflow) && op.reduced().is_none();
    (op.spelling() == name && is_called).then_some(op)
}

fn without_types(mut name: &str) -> &str {
    while let Some((rest, last)) = name.rsplit_once('.') {
        let element =
            last.strip_prefix('v').map_or(last, |it| it.trim_start_matches(char::is_numeric));
        let width = ["i", "f", "bf", "p"].iter().find_map(|letter| element.strip_prefix(letter));
        if !last.starts_with("sl_") && !width.is_some_and(|it| it.starts_with(char::is_numeric)) {
            break;
        }
        name = rest;
    }
    name
}

/// The result, the name and the parameters of an intrinsic whose first operand has the type `from`.
pub(super) fn signature(op: Op, from: &Type, result: &Type) -> (Type, String, Vec<Type>) {
    let mut parameters = vec![from.clone(); op.arity()];
    let (mut returned, mut overloads) = (result.clone(), vec![from.clone()]);
    match op {
        Op::IsFPClass => parameters[1] = Type::Int(32),
        Op::Ldexp => {
            parameters[1] = Type::Int(32).with_lanes(from.lanes());
            overloads.push(parameters[1].clone());
        }
        Op::SCmp | Op::UCmp => overloads.insert(0, result.clone()),
        Op::Abs | Op::Ctlz | Op::Cttz => parameters.push(Type::Int(1)),
        _ if op.form() == Form::Overflow => {
            returned = Type::Struct([from.clone(), returned].into())
        }
        _ if op.is_amdgpu() => {
            parameters = gpu_types(op, from, result).collect();
            overloads = gpu_overloads(op, from, result);
            returned = parameters.remove(0);
        }
        _ => {}
    }
    let suffix = overloads.iter().map(|it| format!(".{}", it.mangled())).join("");
    (returned, format!("llvm.{}{suffix}", op.spelling()), parameters)
}

/// The types in the name of an AMDGPU operator.
pub(crate) fn gpu_overloads(op: Op, from: &Type, result: &Type) -> Vec<Type> {
    let typed = op.width_letters().chars().zip(gpu_types(op, from, result));
    typed.filter(|it| it.0.is_uppercase()).unique_by(|it| it.0).map(|it| it.1).collect()
}

/// Whether the AMDGPU operator `op` has these types. One that only moves values takes any.
pub(crate) fn gpu_types_fit<'t>(
    op: Op,
    result: &Type,
    args: impl Iterator<Item = &'t Type> + Clone,
) -> bool {
    let from = args.clone().next().unwrap_or(result);
    let [from_width, width] = [from, result].map(|it| it.lane_width().unwrap_or(32));
    let types = gpu_types(op, from, result).collect_vec();
    *result != Type::Void
        && types[0] == *result
        && args.map(Type::clone).eq(types.into_iter().skip(1))
        && op.exists_at(from_width, width)
}

/// The types of the result and of each operand, with the widths that `from` and `result` have.
fn gpu_types(op: Op, from: &Type, result: &Type) -> impl Iterator<Item = Type> {
    let letters = op.width_letters();
    letters.char_indices().map(move |(position, letter)| {
        let given = if letters.starts_with(letter) { result } else { from };
        let sort = match position.checked_sub(1) {
            _ if op.result_sort().is_none() && letter.is_uppercase() => return given.clone(),
            Some(position) => op.operand_sort(position, Sort::Integer),
            None => op.result_sort().unwrap_or_default(),
        };
        let ty = Type::of(sort, fixed_width(letter).or(given.lane_width()).unwrap_or(32));
        ty.with_lanes((position == 0 && op.packs()).then_some(2))
    })
}
