//! What the names in a rule stand for: columns of templates, parameters and definitions.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::sexp::Sexp;
use crate::error::Fault;

const MAX_TEXT_OF_A_RULE: usize = 100_000;

/// What upper-case names stand for.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub(super) bindings: Vec<(&'a str, &'a Sexp<'a>)>,
    /// Where the names in the bound values are looked up; `None` is this scope itself.
    pub(super) home: Option<&'a Scope<'a>>,
    pub(super) parent: Option<&'a Scope<'a>>,
}

impl<'a> Scope<'a> {
    /// What `name` stands for, and the scope in which to read that.
    pub(super) fn lookup(&'a self, name: &str) -> Option<(&'a Sexp<'a>, &'a Scope<'a>)> {
        if !is_parameter(name) {
            return None;
        }
        std::iter::successors(Some(self), |scope| scope.parent).find_map(|scope| {
            let (_, value) = scope.bindings.iter().find(|(bound, _)| *bound == name)?;
            Some((*value, scope.home.unwrap_or(scope)))
        })
    }

    /// Whether `sexp` stands for `_`. Only for the scopes of templates.
    pub(super) fn is_blank(&self, sexp: &Sexp) -> bool {
        self.lookup(sexp.text).map_or(sexp.text == "_", |(value, home)| home.is_blank(value))
    }

    /// Appends `sexp` with its names filled in. Only for the scopes of templates, in which no
    /// name stands for itself.
    pub(super) fn render(&self, sexp: &Sexp, text: &mut String) -> Result<(), Fault> {
        let mut work: SmallVec<[(std::slice::Iter<Sexp>, &Scope); 8]> = SmallVec::new();
        work.push((std::slice::from_ref(sexp).iter(), self));
        while let Some((items, scope)) = work.last_mut() {
            let Some(mut item) = items.next() else {
                work.pop();
                text.extend((!work.is_empty()).then_some(')'));
                continue;
            };
            let mut scope = *scope;
            while let Some(bound) = scope.lookup(item.text) {
                (item, scope) = bound;
            }
            if text.len() > MAX_TEXT_OF_A_RULE {
                return Err(sexp.fault("this rule is too large"));
            } else if item.text == "_" {
                continue;
            } else if !text.is_empty() && !text.ends_with('(') {
                text.push(' ');
            }
            text.push_str(item.text);
            if item.is_list() {
                text.push('(');
                work.push((item.items.iter(), scope));
            }
        }
        Ok(())
    }
}

/// A `(define (NAME PARAMETERS...) BODY)`.
#[derive(Clone, Copy)]
pub(super) struct Definition<'a> {
    pub(super) parameters: &'a [Sexp<'a>],
    pub(super) body: &'a Sexp<'a>,
    /// Whether its offsets are the prelude's, and so useless in a message.
    pub(super) in_prelude: bool,
}

pub(super) type Definitions<'a> = FxHashMap<&'a str, Definition<'a>>;

fn is_parameter(name: &str) -> bool {
    name.as_bytes().first().is_some_and(u8::is_ascii_uppercase)
}

pub(super) fn parameters<'a>(names: &'a [Sexp<'a>]) -> Result<&'a [Sexp<'a>], Fault> {
    match names.iter().find(|name| !is_parameter(name.text)) {
        Some(bad) => Err(bad.expected("a name that starts with a capital letter")),
        None => Ok(names),
    }
}
