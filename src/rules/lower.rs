//! Turns one `rule` form into a typed `Rule`.
//!
//! Invariant: every walk here is bounded by `MAX_DEPTH` and `MAX_NODES`.

mod addresses;
mod classes;
mod expression;
mod lanes;
mod state;

use std::sync::Arc;

pub(super) use self::state::Lowering;
use self::state::{PROMISES, Part, Place, Reads, clash};
use super::rule::{Guard, Literal, NodeId, NodeKind, Promise, Rule, Source};
use super::scope::{Definitions, Scope, parameters};
use super::sexp::Sexp;
use crate::error::Fault;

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
        let keyword = form.items[0].text;
        text.extend(["(", keyword, " ", &name]);
        // A template may leave a clause without guards, and then its keyword goes too.
        let is_blank = |item: &Sexp| scope.is_blank(item);
        let said = [&clauses[..only], &clauses[only..split]].into_iter();
        let said = said.filter(|clause| !clause.iter().skip(1).all(is_blank)).flatten();
        for item in form.items[2..5].iter().chain(said).chain(&clauses[split..]) {
            scope.render(item, &mut text)?;
        }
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
        let mut is_for_machines = false;
        for (guard, limits) in needed.chain(limiting) {
            match place(Part::Guard).resolve(guard).0.text {
                "_" => continue,
                "machine" if limits => {
                    is_for_machines = true;
                    continue;
                }
                _ => {}
            }
            let (node, promise) = self.guard(guard, place(Part::Guard))?;
            self.widths.fix(self.nodes[node].class, 1).map_err(clash(guard.offset, "a guard"))?;
            let mut text = String::new();
            scope.render(guard, &mut text)?;
            let offset = guard.offset;
            self.guards.push(Guard { text, implicit: false, limits, node, promise, offset });
        }
        self.check_addresses([lhs, rhs])?;
        let (pattern, classes, first_lanes) = self.finish(lhs, rhs)?;
        Ok(Rule {
            name,
            pattern,
            classes,
            first_lanes,
            variables: std::mem::take(&mut self.variables),
            guards: std::mem::take(&mut self.guards),
            is_identity: keyword == "identity",
            is_for_machines,
            text,
            nodes: std::mem::take(&mut self.nodes),
            lhs,
            rhs,
            source: source.clone(),
            offset: form.offset,
        })
    }

    /// To a search a promise is just `true`: the gate checks it, or keeps it with a `freeze`.
    fn guard(&mut self, written: &Sexp, place: Place) -> Result<(NodeId, Option<Promise>), Fault> {
        let (guard, inner) = place.resolve(written);
        let head = guard.items.first().map_or("", |head| inner.resolve(head).0.text);
        if !PROMISES.contains(&head) || place.definitions.contains_key(head) {
            return Ok((self.expression(written, place)?, None));
        }
        let operand = match &guard.items[1..] {
            [operand] => Some(self.expression(operand, inner)?),
            _ => None,
        };
        let Some(NodeKind::Variable(variable)) = operand.map(|node| self.nodes[node].kind) else {
            return Err(written.fault(format!("`{head}` takes one variable")));
        };
        let (not_poison, not_undef) = (head != "not-undef", head != "not-poison");
        let class = self.widths.fresh(Some(1));
        let node = self.push(NodeKind::Literal(Literal::Natural(1)), class, &[], written.offset);
        Ok((node, Some(Promise { variable, not_poison, not_undef })))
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
