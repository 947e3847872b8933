//! What the second module does to each global of the first, bodies apart.
//!
//! Invariant: if no global is `Unproved` and each body refines its namesake, with the promises of
//! its header, then no program that links the second module does what it could not do with the
//! first.

use std::borrow::Cow;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::likeness::Modules;
use super::symbol::{Properties, Symbol};
use crate::ir::lexer::{Tag, Token};
use crate::ir::module::Module;
use crate::ir::strict::is_intrinsic;

/// Longer texts are cut in messages.
const MAX_QUOTE: usize = 80;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Change {
    /// Both modules may be read with either's account of it, or only one has it.
    None,
    /// Both may be read with the second's: the first allows what that says.
    Refined,
    /// The second promises less, or does not use it.
    Harmless,
    Unproved(String),
}

/// How the second module uses a name.
#[derive(Clone, Copy, Default)]
struct Uses {
    any: bool,
    /// It is not only called, loaded from and stored to.
    as_address: bool,
}

pub(super) struct Globals<'a> {
    modules: Modules<'a>,
    name_to_uses: FxHashMap<Cow<'a, [u8]>, Uses>,
    /// The comdats that have a member in the second module.
    live_comdats: FxHashSet<Cow<'a, [u8]>>,
    /// The words of the second module's assembly code.
    assembly_words: FxHashSet<Vec<u8>>,
}

impl<'a> Globals<'a> {
    pub(super) fn new(modules: Modules<'a>) -> Globals<'a> {
        let after = modules.after;
        let names = after.global_to_tokens.keys().filter(|_| !after.comdat_to_tokens.is_empty());
        Globals {
            modules,
            name_to_uses: uses(after),
            live_comdats: names.filter_map(|name| Symbol::of(after, name)?.comdat).collect(),
            assembly_words: assembly_words(after),
        }
    }

    pub(super) fn change(&self, name: &'a [u8]) -> Change {
        let Modules { before, after } = self.modules;
        let unproved_if = |condition: bool, file: &str| match condition {
            true => Change::Unproved(format!("{file} does not define it")),
            false => Change::None,
        };
        // The linker gathers sections, such as that of the constructors, without any reference.
        let is_unseen = |it: &Symbol| !it.has("section") && !self.assembly_words.contains(name);
        match (Symbol::of(before, name), Symbol::of(after, name)) {
            (Some(old), Some(new)) => {
                self.kept(name, &old, &new).unwrap_or_else(|reason| match new.is_defined {
                    false if !old.is_defined && !self.uses(name).any => Change::Harmless,
                    _ => Change::Unproved(reason),
                })
            }
            (Some(old), None) => {
                let is_tied = old.comdat.as_ref().is_some_and(|it| self.live_comdats.contains(it));
                let may_go =
                    old.is_discardable() && is_unseen(&old) && (old.is_local() || !is_tied);
                unproved_if(old.is_defined && !may_go, after.file)
            }
            (None, Some(new)) => {
                // Even a local function can take the place of one that the code generator calls.
                let is_data = !new.is_function && !new.has("alias") && !new.has("ifunc");
                let may_come = is_data && new.is_local() && is_unseen(&new) && new.comdat.is_none();
                unproved_if(new.is_defined && !may_come, before.file)
            }
            (None, None) => Change::None,
        }
    }

    /// An error is the reason why the change is not proved.
    fn kept(&self, name: &[u8], old: &Symbol, new: &Symbol) -> Result<Change, String> {
        let Modules { before, after } = self.modules;
        // LLVM gives an intrinsic its attributes, whatever the text says.
        if is_intrinsic(name) && [old, new].iter().all(|it| it.is_function && !it.is_defined) {
            return Ok(Change::None);
        }
        let loses_copy = old.linkage == "available_externally" && !new.is_defined;
        let require =
            |holds: bool, reason: &str| if holds { Ok(()) } else { Err(reason.to_string()) };
        if old.is_defined != new.is_defined && !loses_copy {
            let file = if old.is_defined { after.file } else { before.file };
            return Err(format!("{file} does not define it"));
        }
        let types = if old.is_function { "the signatures differ" } else { "the types differ" };
        require(old.is_function == new.is_function && old.types == new.types, types)?;
        if new.linkage != if loses_copy { "external" } else { old.linkage } {
            return Err(format!("its linkage goes from {} to {}", old.linkage, new.linkage));
        }
        only_in(&new.traits, &old.traits, after.file)?;
        only_in(&old.traits, &new.traits, before.file)?;
        let contents =
            if old.has("alias") || old.has("ifunc") { "targets" } else { "initializers" };
        require(loses_copy || old.contents == new.contents, &format!("the {contents} differ"))?;
        require(self.same_comdat(old, new), "the comdats differ")?;
        let mut attachments = old.attachments.iter().zip(&new.attachments);
        let same_metadata = old.attachments.len() == new.attachments.len()
            && attachments.all(|(old, new)| self.modules.same(old, new));
        require(same_metadata, "the metadata differs")?;
        let unseen_anonymity =
            if self.uses(name).as_address { 0 } else { 1 + new.is_local() as u8 };
        let anonymous = format!("only {} says that its address means nothing", after.file);
        require(new.anonymity <= old.anonymity.max(unseen_anonymity), &anonymous)?;
        // Padding would move the neighbours in a section.
        let may_align = new.is_exact() && !new.has("section") && new.comdat.is_none();
        let aligns = may_align && old.alignment.is_some() && new.alignment > old.alignment;
        require(aligns || old.alignment == new.alignment, "the alignments differ")?;
        if new.is_exact() {
            let is_same = !aligns && old.promises == new.promises;
            return Ok(if is_same { Change::None } else { Change::Refined });
        }
        // The promises bind whichever definition the linker takes.
        only_in(&new.promises, &old.promises, after.file)?;
        let is_same = !loses_copy && old.promises == new.promises;
        Ok(if is_same { Change::None } else { Change::Harmless })
    }

    fn same_comdat(&self, old: &Symbol, new: &Symbol) -> bool {
        let selection = |module: &'a Module, symbol: &Symbol| {
            let tokens = symbol.comdat.as_ref().and_then(|it| module.comdat_to_tokens.get(&**it));
            tokens.map_or(&[][..], |it| &module.tokens[it.clone()])
        };
        let Modules { before, after } = self.modules;
        old.comdat == new.comdat && self.modules.same(selection(before, old), selection(after, new))
    }

    fn uses(&self, name: &[u8]) -> Uses {
        self.name_to_uses.get(name).copied().unwrap_or_default()
    }
}

/// Fails on a property of `these`, which are those of `file`, that `others` lack.
fn only_in(these: &Properties, others: &Properties, file: &str) -> Result<(), String> {
    let Some(((place, _), text)) = these.iter().find(|it| others.get(it.0) != Some(it.1)) else {
        return Ok(());
    };
    let text = text.replace(" ( ", "(").replace(" )", ")").replace(" ,", ",").replace(" = ", "=");
    Err(format!("only {file} has `{text:.MAX_QUOTE$}`{place}"))
}

fn uses<'a>(module: &'a Module) -> FxHashMap<Cow<'a, [u8]>, Uses> {
    let spelled = |at: usize| module.tokens.get(at).map_or(&b""[..], |it| it.span.of(module.text));
    let mut name_to_uses: FxHashMap<_, Uses> = FxHashMap::default();
    for (at, token) in module.tokens.iter().enumerate().filter(|it| it.1.tag == Tag::Global) {
        let name = token.name(module.text);
        let is_called = spelled(at + 1) == b"(";
        let in_own_header = module.global_to_tokens.get(&name).is_some_and(|it| it.contains(&at));
        if spelled(at + 1) == b"=" || (is_called && in_own_header) {
            continue;
        }
        let around = [at.wrapping_sub(2), at.wrapping_sub(1), at + 1, at + 2].map(spelled);
        let is_accessed = matches!(around, [b",", b"ptr", b",", b"align"]);
        let uses = name_to_uses.entry(name).or_default();
        *uses = Uses { any: true, as_address: uses.as_address || !(is_called || is_accessed) };
    }
    name_to_uses
}

fn assembly_words(module: &Module) -> FxHashSet<Vec<u8>> {
    let is_keyword = |it: &Token| it.tag == Tag::Word && it.span.of(module.text) == b"asm";
    let mut words = FxHashSet::default();
    for after_keyword in module.tokens.split(is_keyword).skip(1) {
        let Some(code) = after_keyword.iter().find(|it| it.tag == Tag::Str) else { continue };
        let code = code.string(module.text);
        let is_gap = |c: char| !c.is_alphanumeric() && c != '_' && c != '.';
        words.extend(code.fields_with(is_gap).map(<[u8]>::to_vec));
    }
    words
}
