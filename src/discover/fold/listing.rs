//! Writes terms as LLVM functions.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::sorts::infer_sorts;
use crate::ir::{Type, declaration_typed, spell_typed};
use crate::semantics::term::{Head, TermId, Terms};
use crate::semantics::{Form, Sort};

/// A function of one block, written an instruction at a time.
pub(crate) struct Listing<'a> {
    terms: &'a Terms,
    pub(crate) name: String,
    parameters: String,
    sorts: Vec<Sort>,
    result: Type,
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
        let sorts = infer_sorts(terms, &[]);
        let spell = |(id, name, attributes): &(TermId, String, &str)| {
            format!("{} {attributes}%{name}", Type::of(sorts[id.index()], terms[*id].width))
        };
        Listing {
            terms,
            name: name.to_string(),
            parameters: parameters.iter().map(spell).join(", "),
            sorts,
            result: Type::Void,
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

    /// Marks every parameter `noundef`.
    pub(crate) fn promise_noundef(&mut self) {
        self.parameters = self.parameters.replace(" %", " noundef %");
    }

    pub(crate) fn escape(&mut self, id: TermId) {
        self.call(&format!("use.{}", self.type_of(id).mangled()), id);
    }

    pub(crate) fn assume(&mut self, id: TermId) {
        self.call("llvm.assume", id);
    }

    pub(crate) fn ret(&mut self, id: TermId) {
        self.ret_as(id, id);
    }

    /// Returns `id`, which has the type of `like`.
    pub(crate) fn ret_as(&mut self, id: TermId, like: TermId) {
        self.sorts = infer_sorts(self.terms, &[id, like]);
        self.result = self.type_of(like);
        self.value(id);
        self.lines.push(format!("ret {} {}", self.result, self.spelled(id, &self.result)));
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

    fn type_of(&self, id: TermId) -> Type {
        Type::of(self.sorts[id.index()], self.terms[id].width)
    }

    /// A term that is written already, as a value of type `ty`.
    fn spelled(&self, id: TermId, ty: &Type) -> String {
        self.terms[id]
            .constant()
            .map_or_else(|| self.term_to_name[&id].clone(), |bits| ty.spell(bits))
    }

    fn text(&self) -> String {
        let (comments, code): (Vec<&String>, Vec<&String>) =
            self.lines.iter().partition(|line| line.starts_with(';'));
        let body = comments
            .iter()
            .map(|line| format!("{line}\n"))
            .chain(code.iter().map(|line| format!("  {line}\n")))
            .join("");
        format!("define {} @{}({}) {{\n{body}}}\n", self.result, self.name, self.parameters)
    }

    fn call(&mut self, callee: &str, id: TermId) {
        let (ty, value) = (self.type_of(id), self.value(id));
        self.lines.push(format!("call void @{callee}({ty} {value})"));
        self.declarations.insert(format!("declare void @{callee}({ty})"));
    }

    fn define(&mut self, id: TermId) -> String {
        let term = &self.terms[id];
        let (op, flags) = match term.head {
            Head::Const(value) => return self.type_of(id).spell(value),
            Head::Input(_) => unreachable!("every input is a parameter"),
            Head::Op(op, flags) => (op, flags),
        };
        let typed = |(position, &arg): (usize, &TermId)| {
            let ty =
                Type::of(op.operand_sort(position, self.sorts[id.index()]), self.terms[arg].width);
            let text = self.spelled(arg, &ty);
            (ty, text)
        };
        let (args, result) =
            (term.args.iter().enumerate().map(typed).collect_vec(), self.type_of(id));
        let stem = format!("%{}", op.name().split('.').next().unwrap_or_default());
        let mut names =
            [stem.clone()].into_iter().chain((2..).map(|count| format!("{stem}{count}")));
        let name =
            names.find(|name| !self.term_to_name.values().contains(name)).unwrap_or(stem.clone());
        let mut code = spell_typed(op, flags, &result, &args);
        if op.form() == Form::Overflow {
            self.lines.push(format!("{name}.pair = {code}"));
            code = format!("extractvalue {{ {}, i1 }} {name}.pair, 1", args[0].0);
        }
        self.lines.push(format!("{name} = {code}"));
        self.declarations.extend(declaration_typed(op, &args[0].0, &result).map(|(_, text)| text));
        name
    }
}
