//! Writes a generalized fold in the rule language.

use std::hash::BuildHasher;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::expr::{Expr, Kind};
use super::general::read;
use super::scheme::Scheme;
use super::template::Template;
use crate::discover::fold::input_name;
use crate::rules::{Literal, Rule};
use crate::semantics::term::{Head, TermId};
use crate::semantics::{Flags, Op, Shape};

/// How much a rule says about widths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Widths {
    /// Nothing but which values are `i1`.
    Inferred,
    /// Values that have one width in the example have one here.
    Named,
    /// Those of the example.
    Fixed,
}

#[derive(Clone)]
pub(super) struct Speller<'a> {
    pub(super) template: &'a Template,
    pub(super) scheme: Scheme,
    pub(super) guard: Vec<Rc<Expr>>,
    pub(super) widths: Widths,
    /// Flags for terms of the right side.
    pub(super) flags: Vec<(TermId, Flags)>,
}

impl Speller<'_> {
    /// What follows the rule's name.
    pub(super) fn body(&self) -> String {
        let (template, mut typed) = (self.template, Vec::new());
        let left = self.term(template.before, true, &mut typed);
        let right = self.term(template.after, false, &mut typed);
        let tests = self.guard.iter().map(|test| self.expr(test)).join(" ");
        format!("{left}\n  => {right}{}{tests}", if tests.is_empty() { "" } else { "\n  if " })
    }

    pub(super) fn symbol(&self, slot: usize) -> String {
        format!("#c{}", (self.scheme.symbols & ((1 << slot) - 1)).count_ones() + 1)
    }

    /// `typed` lists the terms whose width has been stated.
    fn term(&self, id: TermId, is_left: bool, typed: &mut Vec<TermId>) -> String {
        let (template, term) = (self.template, &self.template.terms[id]);
        let text = match (term.head, template.slot_of(id)) {
            (_, Some(slot)) => return self.expr(&self.scheme.exprs[slot]),
            (Head::Op(op, flags), _) => {
                let added = self
                    .flags
                    .iter()
                    .filter(|it| it.0 == id && !is_left)
                    .fold(flags, |all, it| all | it.1);
                let args = term.args.iter().map(|&arg| self.term(arg, is_left, typed)).join(" ");
                format!("({}{} {args})", op.name(), added.spelled())
            }
            _ => format!("?{}", input_name(id, self.variables())),
        };
        let chooses_width = term.op().is_none_or(|op| {
            matches!(op.shape(), Shape::Widen | Shape::Narrow | Shape::ThreeWay | Shape::Convert)
        });
        let is_stated = self.widths != Widths::Inferred || term.width == 1;
        if !chooses_width || !is_stated || (term.op().is_none() && typed.contains(&id)) {
            return text;
        }
        typed.push(id);
        self.typed(text, term.width)
    }

    fn expr(&self, expr: &Expr) -> String {
        match &expr.kind {
            Kind::Slot(slot) => self.symbol(*slot),
            Kind::Literal(Literal::Natural(value)) if expr.width == 1 => (*value == 1).to_string(),
            Kind::Literal(Literal::Natural(value)) => value.to_string(),
            Kind::Literal(Literal::Negative(size)) => format!("-{size}"),
            Kind::Literal(Literal::SignedMin) => "INT_MIN".to_string(),
            Kind::Literal(Literal::SignedMax) => "INT_MAX".to_string(),
            Kind::Literal(Literal::Width) => "WIDTH".to_string(),
            Kind::Literal(Literal::Float(bits)) => match f64::from_bits(*bits as u64) {
                nan if nan.is_nan() => format!("NAN:{bits:#x}"),
                f64::INFINITY => "INF".to_string(),
                f64::NEG_INFINITY => "-INF".to_string(),
                // The shortest digits that read back as the same double, with a point in them.
                number => match format!("{number:?}") {
                    text if text.contains('.') => text,
                    text => text.replace('e', ".0e"),
                },
            },
            Kind::Literal(Literal::Msb) => "MSB".to_string(),
            Kind::WidthOf(width) => {
                let variable = self.variables().find(|&id| self.template.terms[id].width == *width);
                format!(
                    "(width {})",
                    variable.map_or_else(
                        || self.class(*width),
                        |id| format!("?{}", input_name(id, self.variables()))
                    )
                )
            }
            Kind::Macro(definition, arg) => format!("({} {})", definition.name, self.expr(arg)),
            Kind::Op(op @ (Op::ZExt | Op::SExt | Op::Trunc), args) => {
                let arg = if args[0].reads == 0 {
                    self.typed(self.expr(&args[0]), args[0].width)
                } else {
                    self.expr(&args[0])
                };
                self.typed(format!("({} {arg})", op.name()), expr.width)
            }
            Kind::Op(op, args) => {
                format!("({} {})", op.name(), args.iter().map(|arg| self.expr(arg)).join(" "))
            }
        }
    }

    fn variables(&self) -> impl Iterator<Item = TermId> {
        let template = self.template;
        template
            .terms
            .iter()
            .filter(|&(id, term)| term.op().is_none() && template.slot_of(id).is_none())
            .map(|(id, _)| id)
    }

    fn typed(&self, text: String, width: u32) -> String {
        format!("(: {text} {})", self.class(width))
    }

    fn class(&self, width: u32) -> String {
        match self.template.widths.iter().position(|&it| it == width) {
            Some(index) if self.widths != Widths::Fixed => {
                format!("i{}", char::from(b'A' + index as u8))
            }
            _ => format!("i{width}"),
        }
    }
}

/// The rule as an identity of values, and its text. Its name says what it matches and what it gives.
pub(super) fn parse(speller: &Speller) -> Option<(Rule, String)> {
    let (template, body) = (speller.template, speller.body());
    let name_of = |id: TermId| {
        template.terms[id]
            .op()
            .map(|op| op.name().replace(".with.overflow", "o").replace("fcmp.", "f"))
    };
    let matched = template
        .terms
        .cone(&[template.before])
        .into_iter()
        .rev()
        .filter_map(name_of)
        .unique()
        .take(3)
        .join("-");
    let result = name_of(template.after).unwrap_or_else(|| {
        if template.slot_of(template.after).is_some() { "constant" } else { "operand" }.into()
    });
    let text = format!(
        "(rule {matched}-to-{result}-{:05x} {body})",
        FxBuildHasher.hash_one(&body) & 0xf_ffff
    );
    Some((read(&text)?.as_identity(), text))
}
