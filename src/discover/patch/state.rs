//! What the steps of writing one fold share.
//!
//! Invariant: no name in the C++ comes from the rule's text, and every check that may give up
//! stands before the first new instruction.

use itertools::Itertools;

use super::plan::{Plan, bare};
use crate::rules::{NodeKind, Rule, Tree, Trees};
use crate::semantics::Sort;

/// The error is what the rule has that cannot be written.
pub(super) type Code = Result<String, String>;

pub(super) struct Writer<'r> {
    pub(super) rule: &'r Rule,
    pub(super) trees: &'r Trees,
    pub(super) plan: Plan,
    /// The instructions of the left side that the pattern must bind, without flags.
    pub(super) bound: Vec<(Tree, String)>,
    /// For each class and sort, the C++ for the type of a matched value.
    pub(super) types: Vec<(usize, Sort, String)>,
    pub(super) checks: Vec<String>,
    pub(super) builds: Vec<String>,
    /// What has a name of its own in `checks` or `builds`.
    pub(super) locals: Vec<(Tree, String)>,
}

impl Writer<'_> {
    pub(super) fn variable(&self, index: usize) -> String {
        let is_constant = self.rule.variables[index].is_constant();
        let earlier =
            self.rule.variables[..index].iter().filter(|it| it.is_constant() == is_constant);
        match (earlier.count(), is_constant) {
            (count, true) => format!("C{}", count + 1),
            (count @ ..6, _) => ["X", "Y", "Z", "A", "B", "D"][count].to_string(),
            (count, _) => format!("X{count}"),
        }
    }

    /// The name of a variable or an instruction of the left side.
    pub(super) fn matched(&mut self, part: &Tree) -> String {
        let key = bare(part);
        if let NodeKind::Variable(index) = part.kind {
            return self.variable(index);
        } else if key == bare(&self.trees.left) {
            return "(&I)".to_string();
        } else if let Some(known) = self.bound.iter().find(|it| it.0 == key) {
            return known.1.clone();
        }
        let stem = camel_case(part.op().map_or("", |op| op.name()));
        self.bound.push((key, format!("{stem}Inst{}", self.bound.len() + 1)));
        self.matched(part)
    }

    pub(super) fn line(&mut self, line: String) {
        if !self.checks.contains(&line) {
            self.checks.push(line);
        }
    }

    pub(super) fn give_up_if(&mut self, condition: &str) {
        self.line(format!("if ({})\n  return nullptr;", unwrapped(condition)));
    }

    pub(super) fn require(&mut self, condition: &str) {
        match condition.strip_prefix("(!") {
            Some(rest) if unwrapped(condition) != condition => {
                self.give_up_if(&rest[..rest.len() - 1])
            }
            _ => self.give_up_if(&format!("!{condition}")),
        }
    }

    /// An `unsigned`.
    pub(super) fn width(&mut self, class: usize) -> String {
        if let Some(width) = self.rule.classes[class] {
            return width.to_string();
        }
        let (_, sort, ty) = self.types.iter().find(|it| it.0 == class).expect("matching fixes it");
        let name = match self.rule.classes[..class].iter().filter(|it| it.is_none()).count() {
            0 => "Width".to_string(),
            count => format!("Width{}", count + 1),
        };
        self.line(format!("unsigned {name} = {};", width_of(ty, *sort)));
        name
    }

    /// That of `part`, which has the lanes of the root.
    pub(super) fn type_of(&mut self, part: &Tree) -> String {
        if let Some(known) = self.types.iter().find(|it| (it.0, it.1) == (part.class, part.sort)) {
            return known.2.clone();
        }
        let width = self.width(part.class);
        let element = if part.sort == Sort::Float {
            self.require(&format!("floatOfWidth(Builder, {width})"));
            format!("floatOfWidth(Builder, {width})")
        } else {
            format!("Builder.getIntNTy({width})")
        };
        format!("I.getType()->getWithNewType({element})")
    }

    /// Gives up unless the class `narrow` is the narrower one.
    pub(super) fn require_narrower(&mut self, narrow: usize, wide: usize) {
        if self.rule.classes[narrow].is_none() || self.rule.classes[wide].is_none() {
            let (narrow, wide) = (self.width(narrow), self.width(wide));
            self.give_up_if(&format!("{narrow} >= {wide}"));
        }
    }
}

pub(super) fn width_of(ty: &str, sort: Sort) -> String {
    match sort {
        Sort::Pointer => format!("Q.DL.getPointerTypeSizeInBits({ty})"),
        _ => format!("{ty}->getScalarSizeInBits()"),
    }
}

pub(super) fn camel_case(text: &str) -> String {
    let words = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).join("")
}

/// `code` without the parentheses around all of it.
pub(super) fn unwrapped(code: &str) -> &str {
    let Some(inside) = code.strip_prefix('(').and_then(|it| it.strip_suffix(')')) else {
        return code;
    };
    let depth = |depth: u32, it: char| match it {
        '(' => Some(depth + 1),
        ')' => depth.checked_sub(1),
        _ => Some(depth),
    };
    if inside.chars().try_fold(0, depth).is_some() { inside } else { code }
}

/// A call of a member of `object`.
pub(super) fn member(object: &str, call: &str) -> String {
    object
        .strip_prefix('*')
        .map_or_else(|| format!("{object}.{call}"), |it| format!("{it}->{call}"))
}
