//! Whether text in one module means what it means in another, and where it may not.

mod constant;
mod directives;
mod globals;
mod likeness;
mod symbol;

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use self::globals::{Change, Globals};
use self::likeness::{Modules, without_debug_info};
use super::lexer::Tag;
use super::module::{Definition, Module};

pub(crate) struct Comparison<'a> {
    modules: Modules<'a>,
    /// The globals of which the modules say different things, and the variables that name one.
    changed_globals: FxHashSet<&'a [u8]>,
    /// The functions that differ only in promises, the variables that only gained alignment, and
    /// the variables that name no other changed global.
    refined_globals: FxHashSet<&'a [u8]>,
    /// The globals whose change is no known refinement, in the order of the text, with the reason.
    pub(crate) unproved_globals: Vec<(String, String)>,
    /// A named type or the data layout differs.
    pub(crate) layout_differs: bool,
}

impl<'a> Comparison<'a> {
    pub(crate) fn new(before: &'a Module<'a>, after: &'a Module<'a>) -> Comparison<'a> {
        let modules = Modules { before, after };
        let mut this = Comparison {
            modules,
            changed_globals: FxHashSet::default(),
            refined_globals: FxHashSet::default(),
            unproved_globals: Vec::new(),
            layout_differs: false,
        };
        if std::ptr::eq(before, after) {
            return this;
        }
        // LLVM fills in a missing layout from the triple.
        let inferred =
            before.layout.is_empty() && before.triple.is_some() && before.triple == after.triple;
        this.layout_differs = (before.layout != after.layout && !inferred)
            || directives::changed_types(modules).next().is_some();
        let globals = Globals::new(modules);
        let names = |module: &'a Module| {
            module.global_to_tokens.iter().sorted_by_key(|it| it.1.start).map(|it| &**it.0)
        };
        let (mut refined, mut others) = (Vec::new(), Vec::new());
        for name in names(before).chain(names(after)).unique() {
            let change = globals.change(name);
            match change {
                Change::None => {}
                Change::Refined => refined.push(name),
                _ => others.push(name),
            }
            if let Change::Unproved(reason) = change {
                this.unproved_globals.push((name.to_str_lossy().into_owned(), reason));
            }
        }
        let [refined, others] = [refined, others].map(|it| with_users(after, it));
        (this.changed_globals, this.refined_globals) = (&refined | &others, &refined - &others);
        this
    }

    /// The same, for a check of one pair whose callees nobody checks.
    pub(crate) fn for_one_pair(self) -> Comparison<'a> {
        Comparison { refined_globals: FxHashSet::default(), ..self }
    }

    /// What differs outside globals and the `target` lines, with the reason.
    pub(crate) fn unproved_directives(&self) -> Vec<(String, String)> {
        directives::differences(self.modules)
    }

    pub(crate) fn has_changed(&self, global: &[u8]) -> bool {
        self.changed_globals.contains(global)
    }

    /// Whether both sides may take the second module's account of a changed global. It is a
    /// variable that only gained alignment, or a function whose own check covers its new promises.
    pub(crate) fn is_checked_apart(&self, global: &[u8]) -> bool {
        self.refined_globals.contains(global)
    }

    /// Whether two functions have the same text, debug information apart, under one layout. The
    /// globals that they name may differ.
    pub(crate) fn is_unchanged(&self, old: &Definition, new: &Definition) -> bool {
        let tokens = |module: &Module, it: &Definition| {
            without_debug_info(module.cursor(it.header.start..it.body.end + 1))
        };
        let Modules { before, after } = self.modules;
        !self.layout_differs && self.modules.same(&tokens(before, old), &tokens(after, new))
    }
}

/// These globals, and those that name one of them outside a body.
fn with_users<'a>(module: &'a Module, mut work: Vec<&'a [u8]>) -> FxHashSet<&'a [u8]> {
    let mut global_to_users: FxHashMap<_, Vec<&[u8]>> = FxHashMap::default();
    for (name, tokens) in &module.global_to_tokens {
        for token in module.tokens[tokens.clone()].iter().filter(|it| it.tag == Tag::Global) {
            global_to_users.entry(token.name(module.text)).or_default().push(name);
        }
    }
    let mut all = FxHashSet::default();
    while let Some(name) = work.pop() {
        all.insert(name);
        work.extend(global_to_users.remove(name).unwrap_or_default());
    }
    all
}
