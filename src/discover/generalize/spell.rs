//! Writes a generalized fold in the rule language.

use std::rc::Rc;

use super::class::{Class, bits};
use super::expr::{Expr, Kind};
use super::scheme::Scheme;
use super::statement::{Form, Statement};
use super::template::Template;
use crate::discover::fold::input_name;
use crate::rules::Literal;
use crate::semantics::term::{Head, TermId};
use crate::semantics::{self, Flags, Op, Shape};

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

impl<'a> Speller<'a> {
    pub(super) fn new(template: &'a Template, scheme: Scheme, widths: Widths) -> Speller<'a> {
        Speller { template, scheme, guard: Vec::new(), widths, flags: Vec::new() }
    }

    pub(super) fn statement(&self) -> Statement {
        let template = self.template;
        let counted = template.inputs().filter_map(|id| {
            let lanes = Form::word(template.terms[id].lanes?);
            Some(Form::call("eq", [Form::call("lanes", [self.variable(id)]), lanes]))
        });
        let facts = template.facts.iter().map(|&fact| self.term(fact, true));
        let tests = self.guard.iter().map(|test| self.expr(test));
        Statement {
            left: self.term(template.before, true),
            right: self.term(template.after, false),
            guards: counted.chain(tests).chain(facts).map(in_words).collect(),
        }
    }

    pub(super) fn symbol(&self, slot: usize) -> String {
        format!("#c{}", (self.scheme.symbols & ((1 << slot) - 1)).count_ones() + 1)
    }

    fn variable(&self, id: TermId) -> Form {
        let symbols = &self.template.symbols;
        let values = self.template.inputs().filter(|it| !symbols.contains(it));
        Form::word(match symbols.iter().position(|&it| it == id) {
            Some(index) => format!("#c{}", index + 1),
            None => format!("?{}", input_name(id, values)),
        })
    }

    fn term(&self, id: TermId, is_given: bool) -> Form {
        let (template, term) = (self.template, &self.template.terms[id]);
        let form = match (term.head, template.slot_of(id)) {
            (_, Some(slot)) => return self.expr(&self.scheme.exprs[slot]),
            (Head::Op(Op::Poison, _), _) => return Form::word("poison"),
            (Head::Op(op, flags), _) => {
                let added = self.flags.iter().filter(|it| it.0 == id && !is_given);
                let mut args: Vec<Form> =
                    term.args.iter().map(|&arg| self.term(arg, is_given)).collect();
                // A splat would not say how many lanes a mask has.
                if let (Op::Shuffle, Some(lanes), [.., mask]) = (op, term.lanes, &mut args[..])
                    && mask.head() != "vector"
                {
                    *mask = Form::call("vector", vec![mask.clone(); lanes.into()]);
                }
                operation(op, added.fold(flags, |all, it| all | it.1), args)
            }
            _ => self.variable(id),
        };
        let chooses_width = match term.head {
            Head::Op(op, _) => {
                op.regroups()
                    || matches!(
                        op.shape(),
                        Shape::Widen | Shape::Narrow | Shape::ThreeWay | Shape::Convert
                    )
            }
            _ => true,
        };
        if chooses_width { self.typed(form, term.width) } else { form }
    }

    fn expr(&self, expr: &Expr) -> Form {
        match &expr.kind {
            Kind::Slot(slot) => Form::word(self.symbol(*slot)),
            Kind::Literal(Literal::Natural(value)) if expr.class == 1 => Form::word(*value == 1),
            Kind::Literal(literal) => Form::word(spell_literal(*literal)),
            Kind::WidthOf(class) => Form::call("width", [self.width(*class)]),
            Kind::Precision(class) => Form::call("precision", [self.width(*class)]),
            Kind::Macro(definition, arg) => Form::call(definition.name, [self.expr(arg)]),
            Kind::Survives(casts, class, arg) => {
                let head = format!("survives {} {}", casts[0].name(), casts[1].name());
                Form::call(&head, [self.expr(arg), self.width(*class)])
            }
            Kind::Op(op, args) if op.is_cast() => {
                let arg = self.expr(&args[0]);
                let arg = if args[0].reads == 0 { self.named(arg, args[0].class) } else { arg };
                self.named(Form::call(op.name(), [arg]), expr.class)
            }
            Kind::Op(op, args) => {
                operation(*op, Flags::empty(), args.iter().map(|arg| self.expr(arg)).collect())
            }
        }
    }

    fn typed(&self, form: Form, class: Class) -> Form {
        if self.widths == Widths::Inferred && class > 1 { form } else { self.named(form, class) }
    }

    fn named(&self, form: Form, class: Class) -> Form {
        Form::call(":", [form, self.width(class)])
    }

    /// The first variable of `class` stands for its width, where widths are not fixed.
    fn width(&self, class: Class) -> Form {
        let template = self.template;
        let variable = template.inputs().find(|&id| template.terms[id].width == class);
        match template.classes.iter().position(|&it| it == class) {
            Some(index) if self.widths != Widths::Fixed => variable.map_or_else(
                || Form::word(format!("i{}", char::from(b'A' + index as u8))),
                |id| self.variable(id),
            ),
            _ => Form::word(format!("i{}", bits(class))),
        }
    }
}

/// A compare has what is constant on its right.
fn operation(op: Op, flags: Flags, mut args: Vec<Form>) -> Form {
    let rank = |it: &Form| (it.reads('?'), it.reads('#'), it.head() == "width");
    let is_compare =
        matches!(op.form(), semantics::Form::Predicate | semantics::Form::FloatPredicate);
    let swaps = (is_compare || op.commutes()) && rank(&args[0]) < rank(&args[1]);
    args.rotate_left(usize::from(swaps));
    let (name, flags) = (if swaps { op.swapped_name() } else { op.spelling() }, flags.spelled());
    let head = match op.form() {
        semantics::Form::FloatPredicate => format!("fcmp{flags} {name}"),
        semantics::Form::Predicate => format!("{name}{flags}"),
        _ if op == Op::Gep => format!("gep{}", flags.replace("nsw", "nusw")),
        _ => format!("{}{flags}", op.name()),
    };
    Form::call(&head, args)
}

/// The guard in a word of the prelude, if one says the same.
fn in_words(guard: Form) -> Form {
    let [_, a, b] = guard.items() else { return guard };
    let masked = (a.head() == "and").then(|| &a.items()[1..]);
    match (guard.head(), masked, b.text()) {
        ("sgt", _, "-1") | ("sge", _, "0") => Form::call("nonnegative", [a.clone()]),
        ("slt", _, "0") | ("sle", _, "-1") => Form::call("negative", [a.clone()]),
        ("ugt", _, "0") | ("uge", _, "1") => Form::call("ne", [a.clone(), Form::word(0)]),
        ("eq", Some(both), "0") => Form::call("disjoint-bits", both.to_vec()),
        ("eq", Some([x, y]), _) if b == x || b == y => {
            Form::call("subset", [b.clone(), if b == x { y } else { x }.clone()])
        }
        _ => guard,
    }
}

fn spell_literal(literal: Literal) -> String {
    match literal {
        Literal::Natural(value) => value.to_string(),
        Literal::Negative(size) => format!("-{size}"),
        Literal::SignedMin => "INT_MIN".to_string(),
        Literal::SignedMax => "INT_MAX".to_string(),
        Literal::Width => "WIDTH".to_string(),
        Literal::Msb => "MSB".to_string(),
        Literal::Float(bits) => match f64::from_bits(bits as u64) {
            nan if nan.is_nan() => format!("NAN:{bits:#x}"),
            f64::INFINITY => "INF".to_string(),
            f64::NEG_INFINITY => "-INF".to_string(),
            // The shortest digits that read back as the same double, with a point in them.
            number => match format!("{number:?}") {
                text if text.contains('.') => text,
                text => text.replace('e', ".0e"),
            },
        },
    }
}
