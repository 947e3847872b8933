//! Writes terms as LLVM functions.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::sorts::{infer_sorts, operand_sort};
use crate::ir::{Cross, Type, declaration_typed, spell_typed};
use crate::semantics::term::{Head, TermId, Terms};
use crate::semantics::{Flags, Form, Literal, Op, Sort};

/// A function of one block, written an instruction at a time.
pub(crate) struct Listing<'a> {
    terms: &'a Terms,
    name: String,
    parameters: Vec<(TermId, String, &'static str)>,
    /// Makes every scalar a vector.
    pub(crate) lanes: Option<u32>,
    sorts: Vec<Sort>,
    result: Type,
    lines: Vec<String>,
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
        parameters: Vec<(TermId, String, &'static str)>,
    ) -> Listing<'a> {
        Listing {
            terms,
            name: name.to_string(),
            lanes: None,
            sorts: infer_sorts(terms, &[]),
            result: Type::Void,
            lines: Vec::new(),
            term_to_name: parameters.iter().map(|it| (it.0, format!("%{}", it.1))).collect(),
            parameters,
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
        self.parameters.iter_mut().for_each(|it| it.2 = "noundef ");
    }

    pub(crate) fn escape(&mut self, id: TermId) {
        self.call(&format!("use.{}", self.type_of(id).mangled()), id);
    }

    pub(crate) fn assume(&mut self, id: TermId) {
        self.call("llvm.assume", id);
    }

    /// Says that two terms have one type. It comes before any instruction.
    pub(crate) fn alike(&mut self, first: TermId, second: TermId) {
        self.sorts = infer_sorts(self.terms, &[first, second]);
    }

    /// Returns `id`, which has the type of `like`.
    pub(crate) fn ret_as(&mut self, id: TermId, like: TermId) {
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
        self.typed(id, self.sorts[id.index()])
    }

    fn typed(&self, id: TermId, sort: Sort) -> Type {
        let ty = Type::sized(sort, self.terms[id].size());
        ty.with_lanes(ty.lanes().or(self.lanes))
    }

    /// A constant, or a term that is written already, as a value of type `ty`.
    fn spelled(&self, id: TermId, ty: &Type) -> String {
        let Some(lanes) = self.terms.literals(id) else { return self.term_to_name[&id].clone() };
        let element = ty.element();
        let lane = |lane: &Literal| match *lane {
            Literal::Number(bits) => element.spell(bits),
            Literal::Poison => "poison".to_string(),
            Literal::Undef => "undef".to_string(),
        };
        let Some(count) = ty.lanes() else { return lane(&lanes[0]) };
        let all = lanes.iter().cycle().take(count as usize);
        format!("<{}>", all.map(|it| format!("{element} {}", lane(it))).join(", "))
    }

    fn text(&self) -> String {
        let spell = |(id, name, attributes): &(TermId, String, &str)| {
            format!("{} {attributes}%{name}", self.type_of(*id))
        };
        let parameters = self.parameters.iter().map(spell).join(", ");
        let body = self.lines.iter().map(|line| format!("  {line}\n")).join("");
        format!("define {} @{}({parameters}) {{\n{body}}}\n", self.result, self.name)
    }

    fn call(&mut self, callee: &str, id: TermId) {
        let (ty, value) = (self.type_of(id), self.value(id));
        self.lines.push(format!("call void @{callee}({ty} {value})"));
        self.declarations.insert(format!("declare void @{callee}({ty})"));
    }

    fn define(&mut self, id: TermId) -> String {
        let term = &self.terms[id];
        let (op, flags) = match term.head {
            _ if term.is_literal() => return self.spelled(id, &self.type_of(id)),
            Head::Op(op, flags) => (op, flags),
            _ => unreachable!("every input is a parameter"),
        };
        let typed = |(position, &arg): (usize, &TermId)| {
            let ty = self.typed(arg, operand_sort(self.terms, &self.sorts, id, position));
            let ty = if (op, position) == (Op::IsFPClass, 1) { ty.element().clone() } else { ty };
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
        let mut code = self.code(id, (op, flags), &result, &args);
        if op.form() == Form::Overflow {
            self.lines.push(format!("{name}.pair = {code}"));
            code = format!("extractvalue {{ {}, {result} }} {name}.pair, 1", args[0].0);
        }
        self.lines.push(format!("{name} = {code}"));
        name
    }

    /// What stands after the `=`.
    fn code(
        &mut self,
        id: TermId,
        (op, flags): (Op, Flags),
        result: &Type,
        args: &[(Type, String)],
    ) -> String {
        let cross = match op {
            Op::Gep => return self.address(id, flags, args),
            Op::PtrToInt => return format!("ptrtoint ptr {} to {result}", args[0].1),
            Op::Extract => Cross::Extract,
            Op::Insert => Cross::Insert,
            Op::Shuffle => Cross::Shuffle(self.terms.shuffle_mask(id).expect("it is a constant")),
            _ if op.regroups() => Cross::Bitcast,
            _ if op.packs() => Cross::Pack(op),
            _ if let Some(by) = op.reduced() => Cross::Reduce(by, flags),
            _ => {
                self.declarations.extend(declaration_typed(op, &args[0].0, result).map(|it| it.1));
                return spell_typed(op, flags, result, args);
            }
        };
        let args = &args[..args.len() - usize::from(op == Op::Shuffle)];
        let types = args.iter().map(|it| &it.0).collect_vec();
        self.declarations.extend(cross.declaration(result, &types).map(|it| it.1));
        cross.spell(result, args)
    }

    /// A size that is no literal is multiplied out, which breaks the same flags.
    fn address(&mut self, id: TermId, flags: Flags, args: &[(Type, String)]) -> String {
        let (ty, mut index) = args[1].clone();
        let element = match self.terms[self.terms[id].args[2]].constant() {
            Some(1) => "i8".to_string(),
            Some(size) => format!("[{size} x i8]"),
            None => {
                let offset = format!("%offset{}", self.lines.len());
                let code = spell_typed(Op::Mul, flags, &ty, &args[1..]);
                self.lines.push(format!("{offset} = {code}"));
                index = offset;
                "i8".to_string()
            }
        };
        let flags = flags.spelled().replace("nsw", "nusw");
        format!("getelementptr{flags} {element}, ptr {}, {ty} {index}", args[0].1)
    }
}
