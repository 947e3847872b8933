//! Writes terms as LLVM functions.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::ir::{declaration, spell_constant, spell_operation};
use crate::semantics::Form;
use crate::term::{Head, TermId, Terms};

/// A function of one block, written an instruction at a time.
pub(crate) struct Listing<'a> {
    terms: &'a Terms,
    pub(crate) name: String,
    parameters: String,
    result_width: u32,
    pub(crate) lines: Vec<String>,
    term_to_name: FxHashMap<TermId, String>,
    declarations: BTreeSet<String>,
}

/// `x`, `y`, `z` and so on, by the place of `id` among `inputs`.
pub(crate) fn input_name(id: TermId, mut inputs: impl Iterator<Item = TermId>) -> String {
    let index = inputs.position(|input| input == id).unwrap_or(0);
    ["x", "y", "z", "w", "u", "v"]
        .get(index)
        .map_or_else(|| format!("x{index}"), |name| name.to_string())
}

impl<'a> Listing<'a> {
    /// Each parameter has a name, and attributes that end in a space.
    pub(crate) fn new(
        terms: &'a Terms,
        name: &str,
        parameters: Vec<(TermId, String, &str)>,
    ) -> Listing<'a> {
        let spell = |(id, name, attributes): &(TermId, String, &str)| {
            format!("i{} {attributes}%{name}", terms[*id].width)
        };
        Listing {
            terms,
            name: name.to_string(),
            parameters: parameters.iter().map(spell).join(", "),
            result_width: 1,
            lines: Vec::new(),
            term_to_name: parameters
                .into_iter()
                .map(|(id, name, _)| (id, format!("%{name}")))
                .collect(),
            declarations: BTreeSet::new(),
        }
    }

    pub(crate) fn module(functions: &[Listing]) -> String {
        let declarations: BTreeSet<&String> =
            functions.iter().flat_map(|it| &it.declarations).collect();
        let declarations = declarations.iter().map(|line| format!("\n{line}")).join("");
        let end = if declarations.is_empty() { "" } else { "\n" };
        format!("{}{declarations}{end}", functions.iter().map(Listing::text).join("\n"))
    }

    pub(crate) fn escape(&mut self, id: TermId) {
        let width = self.terms[id].width;
        self.call(&format!("use.i{width}"), id);
    }

    pub(crate) fn assume(&mut self, id: TermId) {
        self.call("llvm.assume", id);
    }

    pub(crate) fn ret(&mut self, id: TermId) {
        self.result_width = self.terms[id].width;
        let value = self.value(id);
        self.lines.push(format!("ret i{} {value}", self.result_width));
    }

    /// Writes what `id` needs and is not written yet, and returns how it is spelled.
    pub(crate) fn value(&mut self, id: TermId) -> String {
        for part in self.terms.cone(&[id]) {
            if !self.term_to_name.contains_key(&part) {
                let name = self.define(part);
                self.term_to_name.insert(part, name);
            }
        }
        self.term_to_name[&id].clone()
    }

    fn text(&self) -> String {
        let (comments, code): (Vec<&String>, Vec<&String>) =
            self.lines.iter().partition(|line| line.starts_with(';'));
        let body = comments
            .iter()
            .map(|line| format!("{line}\n"))
            .chain(code.iter().map(|line| format!("  {line}\n")))
            .join("");
        format!("define i{} @{}({}) {{\n{body}}}\n", self.result_width, self.name, self.parameters)
    }

    fn call(&mut self, callee: &str, id: TermId) {
        let (width, value) = (self.terms[id].width, self.value(id));
        self.lines.push(format!("call void @{callee}(i{width} {value})"));
        self.declarations.insert(format!("declare void @{callee}(i{width})"));
    }

    fn define(&mut self, id: TermId) -> String {
        let term = &self.terms[id];
        let (op, flags) = match term.head {
            Head::Const(value) => return spell_constant(term.width, value),
            Head::Input(_) => unreachable!("every input is a parameter"),
            Head::Op(op, flags) => (op, flags),
        };
        let args = term
            .args
            .iter()
            .map(|arg| (self.terms[*arg].width, self.term_to_name[arg].clone()))
            .collect_vec();
        let stem = format!("%{}", op.name().split('.').next().unwrap_or_default());
        let mut names =
            [stem.clone()].into_iter().chain((2..).map(|count| format!("{stem}{count}")));
        let name =
            names.find(|name| !self.term_to_name.values().contains(name)).unwrap_or(stem.clone());
        let mut code = spell_operation(op, flags, term.width, &args);
        if op.form() == Form::Overflow {
            self.lines.push(format!("{name}.pair = {code}"));
            code = format!("extractvalue {{ i{}, i1 }} {name}.pair, 1", args[0].0);
        }
        self.lines.push(format!("{name} = {code}"));
        self.declarations.extend(declaration(op, args[0].0, term.width).map(|(_, text)| text));
        name
    }
}
