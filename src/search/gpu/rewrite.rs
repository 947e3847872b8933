//! Builds the text of a change, and describes it.
//!
//! Invariant: the replacement of an instruction defines its name again, if need be as a copy that
//! `tidy` removes, unless all its users are replaced with it.

use itertools::Itertools;

use super::call::{Argument, Call, callee};
use super::code::Code;
use super::tidy;
use crate::gate::axioms::Axiom;
use crate::ir::{Edits, Function, InstId, Type, declaration_typed, legible, spell_typed};
use crate::optimize::report::{Change, Origin};
use crate::semantics::{Flags, Op};
use crate::solve::Method;

#[derive(Clone, Copy)]
pub(super) enum Evidence {
    /// With the name of the rule.
    Proved(&'static str, Method),
    Axiom(&'static Axiom),
}

/// What takes the place of one instruction.
pub(super) struct Replacement {
    id: InstId,
    lines: Vec<String>,
    copy: Option<Argument>,
    /// The old name is defined again.
    keeps_name: bool,
    declarations: Vec<(String, String)>,
}

pub(super) struct Rewrite {
    pub(super) evidence: Evidence,
    /// The root is first.
    pub(super) replacements: Vec<Replacement>,
    /// The labels of phis, by instruction and position, that name another block afterwards.
    pub(super) labels: Vec<(InstId, usize, String)>,
}

/// A replacement in the making. Each instruction gets the debug location of the old one.
pub(super) struct Lines<'c> {
    pub(super) code: &'c Code<'c>,
    replacement: Replacement,
    location: String,
}

impl<'c> Lines<'c> {
    pub(super) fn at(code: &'c Code<'c>, id: InstId) -> Lines<'c> {
        let node = code.function[id].location.map(|span| code.function.text_at(span));
        Lines {
            code,
            replacement: Replacement {
                id,
                lines: Vec::new(),
                copy: None,
                keeps_name: false,
                declarations: Vec::new(),
            },
            location: node.map(|node| format!(", !dbg {node}")).unwrap_or_default(),
        }
    }

    /// Adds an instruction that has no result or names it itself.
    pub(super) fn push(&mut self, text: &str) {
        self.replacement.lines.push(format!("{text}{}", self.location));
    }

    /// Starts the block `name`.
    pub(super) fn label(&mut self, name: &str) {
        self.replacement.lines.push(format!("{}:", &name[1..]));
    }

    pub(super) fn value(&mut self, ty: &Type, text: &str) -> Argument {
        self.verbatim(ty, &format!("{text}{}", self.location))
    }

    /// Adds an instruction whose text has its attachments.
    pub(super) fn verbatim(&mut self, ty: &Type, text: &str) -> Argument {
        let name = if *ty == Type::Void { String::new() } else { self.code.fresh_name() };
        let line = if name.is_empty() { text.to_string() } else { format!("{name} = {text}") };
        self.replacement.lines.push(line);
        Argument::new(ty, name)
    }

    pub(super) fn operation(
        &mut self,
        op: Op,
        flags: Flags,
        ty: &Type,
        args: &[Argument],
    ) -> Argument {
        self.replacement.declarations.extend(declaration_typed(op, &args[0].ty, ty));
        let args = args.iter().map(|it| (it.ty.clone(), it.text.clone())).collect_vec();
        self.value(ty, &spell_typed(op, flags, ty, &args))
    }

    /// Adds a changed call. Its name may be one without types, which must not be declared.
    pub(super) fn call(&mut self, call: &Call) -> Argument {
        let old = Call::read(self.code.function, call.id);
        if old.is_none_or(|old| old.callee != call.callee) {
            self.declare(call.declaration());
        }
        Argument { type_text: call.type_text.clone(), ..self.verbatim(&call.ty, &call.spelled()) }
    }

    /// Adds a call of `stem`, which is overloaded on `types`. All types are numbers.
    pub(super) fn intrinsic(
        &mut self,
        stem: &str,
        types: &[Type],
        ty: &Type,
        args: &[Argument],
    ) -> Argument {
        self.call(&Call {
            id: self.replacement.id,
            callee: callee(stem, types).expect("numbers have a spelling"),
            ty: ty.clone(),
            type_text: ty.to_string(),
            math: Flags::empty(),
            args: args.to_vec(),
            tail: self.location.clone(),
        })
    }

    pub(super) fn extract(&mut self, vector: &Argument, index: u32) -> Argument {
        match vector.ty.lanes() {
            Some(_) => self.value(
                vector.ty.element(),
                &format!("extractelement {}, i64 {index}", vector.typed()),
            ),
            None => vector.clone(),
        }
    }

    /// The vector of `elements`, or the only one.
    pub(super) fn pack(&mut self, elements: &[Argument]) -> Argument {
        if let [only] = elements {
            return only.clone();
        }
        let ty = elements[0].ty.with_lanes(Some(elements.len() as u32));
        let is_constant = |it: &Argument| it.constant().is_some() || it.is_undefined();
        let base = |it: &Argument| if is_constant(it) { it.typed() } else { it.poisoned().typed() };
        let mut vector = match elements.iter().any(is_constant) {
            true => Argument::new(&ty, format!("<{}>", elements.iter().map(base).join(", "))),
            false => Argument::poison(&ty),
        };
        for (at, element) in elements.iter().enumerate().filter(|it| !is_constant(it.1)) {
            let text = format!("insertelement {}, {}, i64 {at}", vector.typed(), element.typed());
            vector = self.value(&ty, &text);
        }
        vector
    }

    /// Gives the last instruction the name `new`, if it is the one that computes `old`.
    pub(super) fn rename(&mut self, old: &Argument, new: &Argument) -> bool {
        let Some(last) = self.replacement.lines.last_mut() else { return false };
        let renamed = last
            .strip_prefix(&format!("{} =", old.text))
            .map(|rest| format!("{} ={rest}", new.text));
        renamed.map(|line| *last = line).is_some()
    }

    pub(super) fn declare(&mut self, declaration: (String, String)) {
        self.replacement.declarations.push(declaration);
    }

    /// Ends a replacement that leaves the old name undefined.
    pub(super) fn finish(self) -> Replacement {
        self.replacement
    }

    /// Ends a replacement whose result is `value`.
    pub(super) fn giving(mut self, value: Argument) -> Replacement {
        let Some(name) = self.code.function.value_name(self.replacement.id) else {
            return self.replacement;
        };
        self.replacement.keeps_name = true;
        if !self.rename(&value, &Argument::new(&value.ty, name)) {
            self.replacement.copy = Some(value);
        }
        self.replacement
    }
}

impl Replacement {
    pub(super) fn because(self, evidence: Evidence) -> Rewrite {
        Rewrite { evidence, replacements: vec![self], labels: Vec::new() }
    }
}

impl Rewrite {
    /// Puts `call` in the place of the one that it was made from.
    pub(super) fn of_call(code: &Code, call: &Call, axiom: &'static Axiom) -> Rewrite {
        let mut lines = Lines::at(code, call.id);
        let value = lines.call(call);
        lines.giving(value).because(Evidence::Axiom(axiom))
    }

    pub(super) fn replaced(&self) -> impl Iterator<Item = InstId> {
        self.replacements.iter().map(|it| it.id)
    }

    /// The replaced instructions and those that only they need, in the order of the text.
    pub(super) fn removed(&self, function: &Function) -> Vec<InstId> {
        let copies = self.replacements.iter().flat_map(|it| &it.copy).map(|it| &it.text);
        let text = self.replacements.iter().flat_map(|it| &it.lines).chain(copies).join(" ") + " ";
        let is_named = |id| {
            let name = function.value_name(id).unwrap_or_default();
            [' ', ',', ')'].iter().any(|end| text.contains(&format!("{name}{end}")))
        };
        tidy::with_dead_operands(function, self.replaced().collect(), is_named)
    }

    /// The number of new instructions.
    pub(super) fn size(&self) -> usize {
        self.replacements.iter().flat_map(|it| &it.lines).filter(|it| !it.ends_with(':')).count()
    }

    pub(super) fn apply(self, function: &Function, edits: &mut Edits) -> Change {
        let change = self.describe(function);
        for Replacement { id, mut lines, copy, keeps_name, declarations } in self.replacements {
            // Only debug records still name a value whose users were all replaced.
            let is_lost = function[id].has_result() && !keeps_name;
            let copy = copy.or_else(|| is_lost.then(|| Argument::poison(&function[id].ty)));
            lines.extend(copy.map(|value| tidy::copy(function, id, &value)));
            edits.set_lines(function, id, &lines);
            declarations.into_iter().for_each(|it| edits.declare(function, it));
        }
        for (phi, position, name) in self.labels {
            edits.set_text(function[phi].labels[position].1, &name);
        }
        change
    }

    fn describe(&self, function: &Function) -> Change {
        let (removed, first) = (self.removed(function), &self.replacements[0]);
        let name = |id| function.value_name(id).map_or("a call".to_string(), |it| legible(&it));
        let (rule, verdict, proved_by) = match self.evidence {
            Evidence::Proved(rule, method) => (rule, "proved", method),
            Evidence::Axiom(axiom) => (axiom.name, "axiom", Method::None),
        };
        let alias =
            |it: &Replacement| Some(format!("{} becomes {}", name(it.id), it.copy.as_ref()?.text));
        let lines = self.replacements.iter().flat_map(|it| it.lines.iter().cloned());
        let after = lines.chain(self.replacements[1..].iter().filter_map(alias));
        Change {
            root: name(first.id),
            source: function.source_place(first.id),
            before: removed.iter().map(|&id| function.source_text(id)).collect(),
            after: after.map(|line| legible(&line)).collect(),
            result: first.copy.as_ref().map_or_else(|| name(first.id), |it| legible(&it.text)),
            dropped_flags: Vec::new(),
            found_by: Origin::Amdgpu,
            rules: vec![rule.to_string()],
            cost_before: removed.len() as f64,
            cost_after: self.size() as f64,
            verdict,
            proved_by,
            pair: None,
        }
    }
}
