//! The text of one generated rule, as lists of words.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::rules::{Rule, RuleSet};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Word(String),
    List(Vec<Form>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Statement {
    pub(super) left: Form,
    pub(super) right: Form,
    pub(super) guards: Vec<Form>,
}

impl Form {
    pub(super) fn word(text: impl ToString) -> Form {
        Form::Word(text.to_string())
    }

    /// `head` may be several words.
    pub(super) fn call(head: &str, args: impl IntoIterator<Item = Form>) -> Form {
        Form::List(head.split_whitespace().map(Form::word).chain(args).collect())
    }

    pub(super) fn text(&self) -> &str {
        if let Form::Word(text) = self { text } else { "" }
    }

    pub(super) fn items(&self) -> &[Form] {
        if let Form::List(items) = self { items } else { &[] }
    }

    pub(super) fn head(&self) -> &str {
        self.items().first().map_or("", Form::text)
    }

    /// Whether it reads a variable with this sigil, and not only its width.
    pub(super) fn reads(&self, sigil: char) -> bool {
        let ends_in_a_width =
            matches!(self.head(), "width" | "lanes" | "precision" | ":" | "survives");
        let mut operands = self.items().iter().rev().skip(usize::from(ends_in_a_width));
        self.text().starts_with(sigil) || operands.any(|it| it.reads(sigil))
    }

    /// All its parts, each before what it holds.
    pub(super) fn parts(&self) -> Vec<&Form> {
        [self].into_iter().chain(self.items().iter().flat_map(Form::parts)).collect()
    }

    /// With `new` for the part whose place among `parts` is `skipped`, which counts down to it.
    fn replace(&mut self, skipped: &mut usize, new: &Form) {
        let is_meant = *skipped == 0;
        *skipped = skipped.wrapping_sub(1);
        match self {
            _ if is_meant => *self = new.clone(),
            Form::List(items) => items.iter_mut().for_each(|it| it.replace(skipped, new)),
            Form::Word(_) => {}
        }
    }

    /// The word that names its operator.
    fn operator(&self) -> &str {
        match self.head() {
            ":" => self.items()[1].operator(),
            "" if self.reads('?') => "operand",
            _ if !self.reads('?') => "constant",
            "fcmp" => self.items()[self.items().len() - 3].text(),
            head => head,
        }
    }
}

impl Statement {
    /// Reads a rule that has only an `if` clause.
    pub(super) fn read(text: &str) -> Option<Statement> {
        let mut open = vec![Vec::new()];
        for word in text.replace('(', " ( ").replace(')', " ) ").split_whitespace() {
            let form = match word {
                "(" => {
                    open.push(Vec::new());
                    continue;
                }
                ")" => Form::List(open.pop()?),
                _ => Form::word(word),
            };
            open.last_mut()?.push(form);
        }
        let [_, _, left, _, right, clause @ ..] = open.first()?.first()?.items() else {
            return None;
        };
        let guards = clause.iter().skip(1).cloned().collect();
        Some(Statement { left: left.clone(), right: right.clone(), guards })
    }

    pub(super) fn forms(&self) -> impl Iterator<Item = &Form> {
        [&self.left, &self.right].into_iter().chain(&self.guards)
    }

    pub(super) fn parts(&self) -> Vec<&Form> {
        self.forms().flat_map(Form::parts).collect()
    }

    /// With `new` for one of `parts`.
    pub(super) fn with(&self, mut place: usize, new: &Form) -> Statement {
        let mut copy = self.clone();
        let forms = [&mut copy.left, &mut copy.right].into_iter().chain(&mut copy.guards);
        forms.for_each(|it| it.replace(&mut place, new));
        copy
    }

    /// What it matches and what it gives.
    pub(super) fn title(&self) -> Vec<&str> {
        let operations =
            self.left.parts().into_iter().filter(|it| !it.head().is_empty() && it.reads('?'));
        let matched = operations.map(Form::operator).filter(|&it| it != "operand").unique().take(3);
        matched.chain(["to", self.right.operator()]).collect()
    }

    pub(super) fn digest(&self) -> String {
        format!("{:05x}", FxBuildHasher.hash_one(self.named("", "")) & 0xf_ffff)
    }

    /// As a rule file has it, with `indent` before each line.
    pub(super) fn named(&self, name: &str, indent: &str) -> String {
        let Statement { left, right, guards } = self;
        let clause = guards.first().map(|_| format!("\n{indent}  if {}", guards.iter().join(" ")));
        format!("{indent}(rule {name} {left}\n{indent}  => {right}{})", clause.unwrap_or_default())
    }

    pub(super) fn text(&self) -> String {
        let title = self.title().join("-").replace(".with.overflow", "o");
        self.named(&format!("{title}-{}", self.digest()), "")
    }

    pub(super) fn rule(&self) -> Option<Arc<Rule>> {
        read(&self.named("draft", "")).pop()
    }

    /// The same rule without the widths that go without saying.
    pub(super) fn tidied(mut self) -> Statement {
        let meaning = |it: &Statement| {
            let rule = it.rule()?;
            rule.trees().map(|it| (it.left, it.right, it.guards, rule.classes.clone()))
        };
        let Some(meant) = meaning(&self) else { return self };
        for place in (0..self.parts().len()).rev() {
            let part = self.parts()[place];
            let shorter = (part.head() == ":").then(|| self.with(place, &part.items()[1]));
            self = shorter.filter(|it| meaning(it).as_ref() == Some(&meant)).unwrap_or(self);
        }
        self
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Form::Word(text) => f.write_str(text),
            Form::List(items) => write!(f, "({})", items.iter().format(" ")),
        }
    }
}

/// None, if it is malformed.
pub(super) fn read(text: &str) -> Vec<Arc<Rule>> {
    let set = RuleSet::parse("generalized", &format!("(version 1) {text}"));
    set.map_or(Vec::new(), |it| it.rules().to_vec())
}
