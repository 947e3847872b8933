//! Turns one `rule` form into a typed `Rule`.
//!
//! Invariant: every walk here is bounded by `MAX_DEPTH` and `MAX_NODES`.

mod classes;
mod expression;

use std::sync::Arc;

use super::expand::{Definitions, Scope, parameters};
use super::rule::{Guard, Node, NodeId, NodeKind, Rule, Source, Variable};
use super::sexp::{MAX_DEPTH, Sexp};
use super::typing::{Clash, Slot, Widths};
use crate::error::Fault;

/// A rule under construction, whose classes are still slots of `widths`.
#[derive(Default)]
pub(super) struct Lowering {
    nodes: Vec<Node>,
    notes: Vec<Note>,
    variables: Vec<Variable>,
    guards: Vec<Guard>,
    width_names: Vec<(String, Slot)>,
    widths: Widths,
}

/// What is known of a node while its rule is read.
#[derive(Clone, Copy)]
struct Note {
    offset: usize,
    reads: Reads,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reads {
    Literals,
    Constants,
    Values,
}

/// Where an expression stands.
#[derive(Clone, Copy)]
struct Place<'a> {
    scope: &'a Scope<'a>,
    definitions: &'a Definitions<'a>,
    part: Part,
    depth: usize,
    /// Inside a definition of the prelude, the offset of its use.
    blame: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Left,
    Right,
    Guard,
}

impl<'a> Place<'a> {
    /// What `sexp` stands for, and where that is read.
    fn resolve(mut self, mut sexp: &'a Sexp<'a>) -> (&'a Sexp<'a>, Place<'a>) {
        while self.depth <= MAX_DEPTH
            && let Some(bound) = self.scope.lookup(sexp.text)
        {
            (sexp, self.scope) = bound;
            self.depth += 1;
        }
        (sexp, self)
    }
}

impl Lowering {
    pub(super) fn rule(
        &mut self,
        source: &Arc<Source>,
        name: String,
        form: &Sexp,
        scope: &Scope,
        definitions: &Definitions,
    ) -> Result<Rule, Fault> {
        let (left, right, clauses) = match &form.items[2..] {
            [left, arrow, right, clauses @ ..] if arrow.text == "=>" => (left, right, clauses),
            rest => return Err(rest.get(1).unwrap_or(form).expected("LHS => RHS")),
        };
        let split = clauses.iter().position(|it| it.text == "where").unwrap_or(clauses.len());
        let only = clauses[..split].iter().position(|it| it.text == "only").unwrap_or(split);
        let needed = clause("if", &clauses[..only])?.iter().map(|guard| (guard, false));
        let limiting = clause("only", &clauses[only..split])?.iter().map(|guard| (guard, true));
        let mut local = Scope { parent: Some(scope), ..Scope::default() };
        for binding in clause("where", &clauses[split..])? {
            let [name, value] = &binding.items[..] else {
                return Err(binding.expected("(NAME VALUE)"));
            };
            local.bindings.push((parameters(std::slice::from_ref(name))?[0].text, value));
        }
        let mut text = String::with_capacity(160);
        text.extend(["(rule ", &name]);
        form.items[2..].iter().try_for_each(|item| scope.render(item, &mut text))?;
        text.push(')');

        self.widths.clear();
        self.notes.clear();
        self.width_names.clear();
        self.nodes.reserve(24);
        let place = |part| Place { scope: &local, definitions, part, depth: 0, blame: None };
        let lhs = self.expression(left, place(Part::Left))?;
        if !matches!(self.nodes[lhs].kind, NodeKind::Op(..))
            || self.notes[lhs].reads != Reads::Values
        {
            return Err(left.fault("the left side must be an operation on a `?` value"));
        }
        let rhs = self.expression(right, place(Part::Right))?;
        let sides = self.widths.unify(self.nodes[lhs].class, self.nodes[rhs].class);
        sides.map_err(clash(right.offset, "the two sides"))?;
        let is_blank = |guard| place(Part::Guard).resolve(guard).0.text == "_";
        for (guard, limits) in needed.chain(limiting).filter(|(guard, _)| !is_blank(guard)) {
            let node = self.expression(guard, place(Part::Guard))?;
            self.widths.fix(self.nodes[node].class, 1).map_err(clash(guard.offset, "a guard"))?;
            let mut text = String::new();
            scope.render(guard, &mut text)?;
            self.guards.push(Guard { text, implicit: false, limits, node, offset: guard.offset });
        }
        let (pattern, classes) = self.finish(lhs)?;
        Ok(Rule {
            name,
            pattern,
            classes,
            variables: std::mem::take(&mut self.variables),
            guards: std::mem::take(&mut self.guards),
            text,
            nodes: std::mem::take(&mut self.nodes),
            lhs,
            rhs,
            source: source.clone(),
            offset: form.offset,
        })
    }

    fn push(&mut self, kind: NodeKind, class: Slot, args: &[NodeId], offset: usize) -> NodeId {
        let reads = match kind {
            NodeKind::Variable(index) if self.variables[index].is_constant() => Reads::Constants,
            NodeKind::Variable(_) => Reads::Values,
            _ => args.iter().map(|&arg| self.notes[arg].reads).max().unwrap_or(Reads::Literals),
        };
        self.notes.push(Note { offset, reads });
        self.nodes.push(Node { kind, class, args: args.iter().map(|&arg| arg as u16).collect() });
        self.nodes.len() - 1
    }
}

/// What follows `keyword` in a clause that may be absent.
fn clause<'a>(keyword: &str, items: &'a [Sexp<'a>]) -> Result<&'a [Sexp<'a>], Fault> {
    match items {
        [] => Ok(items),
        [word] if word.text == keyword => Err(word.fault(format!("nothing follows `{keyword}`"))),
        [word, rest @ ..] if word.text == keyword => Ok(rest),
        [other, ..] => Err(other.expected("`if`, `only` or `where`")),
    }
}

fn clash(offset: usize, what: &str) -> impl FnOnce(Clash) -> Fault {
    move |Clash(a, b)| Fault::new(offset, format!("widths clash in {what}: i{a} and i{b}"))
}
