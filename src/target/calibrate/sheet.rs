//! Probes of floats and vectors, which are written out with their types.

use std::collections::BTreeSet;
use std::fmt::Write;

use itertools::Itertools;

use super::probe::{ATTRIBUTES, Spell};
use crate::ir::{Cross, Type, declaration_typed, spell_typed};
use crate::semantics::{Flags, Op};
use crate::target::pattern::Pattern;

/// A type and the spelling of a value.
pub(super) type Typed = (Type, String);

/// A row is what the first function takes beyond the second.
pub(super) type Experiment = (Pattern, [Sheet; 2]);

/// A function that returns its last value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Sheet {
    parameters: Vec<String>,
    body: String,
    ending: (String, String),
    declarations: Vec<String>,
}

impl Sheet {
    /// A function that returns its parameter.
    pub(super) fn identity(ty: &Type) -> Sheet {
        let mut sheet = Sheet::default();
        sheet.parameter(ty);
        sheet
    }

    /// A function that makes the masks of one compare.
    pub(super) fn masks(ty: &Type) -> Sheet {
        let mut sheet = Sheet::default();
        let conditions = sheet.compare(ty);
        sheet.returning(conditions, ty.lane_width().unwrap_or_default())
    }

    pub(super) fn parameter(&mut self, ty: &Type) -> Typed {
        let name = format!("%a{}", self.parameters.len());
        self.parameters.push(format!("{ty} {name}"));
        self.ending = (ty.to_string(), name.clone());
        (ty.clone(), name)
    }

    /// A constant with the same bits in each lane.
    pub(super) fn constant(ty: &Type, bits: u128) -> Typed {
        let (element, lane) = (ty.element(), ty.element().spell(bits));
        let splat = |lanes| (0..lanes).map(|_| format!("{element} {lane}")).join(", ");
        (ty.clone(), ty.lanes().map_or(lane.clone(), |lanes| format!("<{}>", splat(lanes))))
    }

    pub(super) fn operation(&mut self, op: Op, flags: Flags, ty: &Type, args: &[Typed]) -> Typed {
        self.declarations.extend(declaration_typed(op, &args[0].0, ty).map(|it| it.1));
        self.push(ty, &spell_typed(op, flags, ty, args))
    }

    pub(super) fn cross(&mut self, cross: &Cross, ty: &Type, args: &[Typed]) -> Typed {
        let types = args.iter().map(|arg| &arg.0).collect_vec();
        self.declarations.extend(cross.declaration(ty, &types).map(|it| it.1));
        self.push(ty, &cross.spell(ty, args))
    }

    /// A compare of two new parameters. It is how a vector of conditions comes about.
    pub(super) fn compare(&mut self, ty: &Type) -> Typed {
        let op = if matches!(ty.element(), Type::Float(_)) { Op::FOlt } else { Op::Slt };
        let args = [self.parameter(ty), self.parameter(ty)];
        self.operation(op, Flags::empty(), &Type::Int(1).with_lanes(ty.lanes()), &args)
    }

    /// Ends with `value`. A vector of conditions becomes the masks of `width` bits that it is.
    pub(super) fn returning(mut self, value: Typed, width: u32) -> Sheet {
        let is_mask = value.0.lanes().is_some() && value.0.lane_width() == Some(1);
        let masks = Type::Int(width).with_lanes(value.0.lanes());
        let (ty, name) = if is_mask {
            self.operation(Op::SExt, Flags::empty(), &masks, &[value])
        } else {
            value
        };
        Sheet { ending: (ty.to_string(), name), ..self }
    }

    fn push(&mut self, ty: &Type, text: &str) -> Typed {
        let name = format!("%v{}", self.body.lines().count());
        _ = writeln!(self.body, "{name} = {text}");
        (ty.clone(), name)
    }
}

impl Spell for Sheet {
    fn spell(&self, number: usize, declarations: &mut BTreeSet<String>) -> String {
        declarations.extend(self.declarations.iter().cloned());
        let (Sheet { body, ending: (ty, value), .. }, list) = (self, self.parameters.join(", "));
        format!("define {ty} @probe{number}({list}) {ATTRIBUTES} {{\n{body}ret {ty} {value}\n}}\n")
    }
}
