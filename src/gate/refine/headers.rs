//! What the two headers promise, beyond what is part of the formulas.

use bstr::ByteSlice;

use super::code::builtin::Builtin;
use super::code::effects::{Effects, READ, WRITE, access_through, attributes_of, has, promises_of};
use super::code::function::Code;
use super::code::objects::Uses;
use super::pair::Pair;
use crate::ir::typed::{Action, Call, Term};
use crate::ir::{FunctionAttribute, InstId};

/// Function attributes that are advice to the optimizer or the code generator.
const HINTS: &str = "alwaysinline cold hot inlinehint minsize noinline nomerge nonlazybind \
    noredzone optnone optsize ssp sspreq sspstrong uwtable nobuiltin";
/// Promises that a function keeps if all that it calls does.
const INHERITED: &str = "mustprogress nocallback nofree norecurse nosync nounwind willreturn";
const MEMORY: &str = "argmemonly memory readnone readonly writeonly";
/// Promises about a parameter that the formulas state, or that nothing relies on.
const MODELLED_WORDS: &str = "readnone readonly writeonly writable noalias nofree captures(none)";

pub(super) fn is_among(name: &[u8], names: &str) -> bool {
    names.split(' ').any(|it| it.as_bytes() == name)
}

pub(super) fn is_hint(name: &[u8]) -> bool {
    is_among(name, HINTS)
}

pub(crate) fn same_types(pair: &Pair) -> bool {
    let types = |at: usize| {
        let interface = &pair.interfaces[at];
        let slots = interface.parameters.iter().chain([&interface.result]);
        (slots.map(|slot| &slot.spelled_type).collect::<Vec<_>>(), interface.variadic)
    };
    types(0) == types(1)
}

fn only_one(name: &dyn std::fmt::Display) -> String {
    format!("only one side has `{name}`")
}

/// The attributes of `code` that `other` lacks, but for hints and what is no attribute.
fn own_attributes<'c>(
    code: &'c Code,
    other: &'c Code,
) -> impl Iterator<Item = &'c FunctionAttribute<'c>> {
    let is_own = |it: &&FunctionAttribute| {
        !other.header.attributes.contains(it)
            && !is_hint(it.name)
            && !it.name.starts_with(b"!")
            && !it.name.ends_with(b"unnamed_addr")
    };
    code.header.attributes.iter().filter(is_own)
}

/// An error names what makes the two functions mean different things, whatever their bodies are.
pub(super) fn compare_conventions([source, target]: [&Code; 2]) -> Result<(), String> {
    let [old, new] =
        [source, target].map(|it| it.header.parameters.iter().chain([&it.header.result]));
    for ((old_type, old), (new_type, new)) in old.zip(new) {
        if old_type.id != new_type.id {
            return Err("the data layouts or named types differ".into());
        }
        let mut words = old.passing.iter().chain(&new.passing);
        if let Some(word) = words.find(|it| old.passing.contains(it) != new.passing.contains(it)) {
            return Err(only_one(&word.split('(').next().unwrap_or_default()));
        }
        if old.byval.is_some() && old.alignment != new.alignment {
            return Err("the alignments of a `byval` parameter differ".into());
        }
    }
    let is_plain = source.is_numeric() && target.is_numeric();
    let mut all = own_attributes(source, target).chain(own_attributes(target, source));
    let is_setting = |it: &&FunctionAttribute| match it.quoted {
        true => !is_plain || it.name.starts_with(b"denormal"),
        false => ![INHERITED, MEMORY, "noreturn speculatable nocreateundeforpoison convergent"]
            .iter()
            .any(|names| is_among(it.name, names)),
    };
    all.find(is_setting).map_or(Ok(()), |it| Err(only_one(&it.name.as_bstr())))
}

/// A promise that only the target makes, and that no formula checks in full.
pub(super) fn unproved_promise([source, target]: [&Code; 2]) -> Option<String> {
    let is_kept = |it: &FunctionAttribute| match it.name {
        _ if it.quoted => true,
        b"noreturn" | b"convergent" => true,
        name if is_among(name, MEMORY) => {
            source.effects.has_memory_within(target.effects) || keeps_memory(target)
        }
        name => is_among(name, INHERITED) && inherits(target, name),
    };
    let lost = own_attributes(source, target)
        .filter(|it| it.name == b"convergent" && !target.is_numeric());
    if let Some(added) = own_attributes(target, source).filter(|it| !is_kept(it)).chain(lost).next()
    {
        return Some(only_one(&added.name.as_bstr()));
    }
    let [old, new] = [source, target].map(|it| &it.header.result.1);
    let on_result = new.words.iter().find(|it| !old.has(it));
    let mut parameters = source.header.parameters.iter().zip(&target.header.parameters).zip(0..);
    let on_parameter = parameters.find_map(|((old, new), at)| {
        new.1.words.iter().find(|it| {
            !(old.1.has(it) || (new.0.is_pointer() && keeps_word(target, InstId(at), it)))
        })
    });
    on_result.or(on_parameter).map(|it| only_one(it))
}

/// The instructions that do what no formula says, each with its call if it is one.
fn unknown_steps<'c>(code: &'c Code) -> impl Iterator<Item = (InstId, Option<&'c Call<'c>>)> {
    let is_unknown = |&id: &InstId| match code.builtin(id) {
        Some(builtin) => matches!(builtin, Builtin::Allocate(_) | Builtin::Free),
        None => {
            matches!(code[id].action, Action::Call(_) | Action::Other(_)) && !code.is_operator(id)
        }
    };
    code.ids.iter().copied().filter(is_unknown).map(|id| (id, code.plain_call(id)))
}

fn inherits(code: &Code, name: &[u8]) -> bool {
    let ends = matches!(name, b"willreturn" | b"mustprogress");
    let is_kept = |(_, call): (InstId, Option<&Call>)| {
        call.is_some_and(|call| {
            let attributes = attributes_of(call);
            let is_own = call.callee.as_ref().is_none_or(|it| it.name == code.header.name);
            // A promise to end cannot rest on itself, as it might through a callee with a body.
            let may_be_circular = (ends || name == b"norecurse")
                && (is_own || call.callee.as_ref().is_some_and(|it| it.is_defined));
            let needed = match name {
                b"mustprogress" => "willreturn",
                b"norecurse" => "nocallback",
                _ => str::from_utf8(name).unwrap_or_default(),
            };
            !may_be_circular
                && (has(&attributes, needed)
                    || (name == b"nofree" && !Effects::of(&attributes).may_free))
        })
    };
    !(ends && code.has_loops()) && unknown_steps(code).all(is_kept)
}

/// Whether all that the function calls keeps within its `memory`. Its own accesses are checked.
fn keeps_memory(code: &Code) -> bool {
    let own = code.effects;
    let is_kept = |(id, call): (InstId, Option<&Call>)| {
        let Some(call) = call else { return false };
        let mut effects = Effects::of(&attributes_of(call));
        // What it reaches by other ways may be what the function's own arguments point to.
        let through_arguments = std::mem::take(&mut effects.arguments);
        effects.arguments = effects.beyond();
        for argument in code[id].arguments[..call.passed].iter().filter(|it| it.ty.has_pointers()) {
            let base = code.base_of(argument);
            match (base.local().map(|it| &code[it].action), &base.term) {
                (Some(Action::Alloca(..)), _) => {}
                (Some(Action::Parameter), _) => effects.arguments |= through_arguments,
                (_, Term::Global(name))
                    if code.reader().global(name, false).is_some_and(|it| it.is_constant) => {}
                _ => {
                    effects.arguments |= through_arguments;
                    effects.others |= through_arguments;
                }
            }
        }
        effects.has_memory_within(own)
    };
    own.errno & !own.others == 0 && unknown_steps(code).all(is_kept)
}

/// Whether nothing but the function's own accesses can break a promise about a parameter.
fn keeps_word(code: &Code, parameter: InstId, word: &str) -> bool {
    let uses = Uses::of(code, parameter);
    let is_passed_alike = |&(id, at): &(InstId, usize)| {
        let Some(call) = code.plain_call(id) else { return false };
        let mut promises = promises_of(call, &code[id].arguments, at);
        let allowed = access_through(&code[parameter].result);
        match word {
            "readnone" | "readonly" | "writeonly" => {
                promises.fold(Effects::of(&attributes_of(call)).arguments, |all, it| {
                    all & access_through(it)
                }) & !allowed
                    & (READ | WRITE)
                    == 0
            }
            _ => promises.any(|it| it.has("captures(none)")),
        }
    };
    let is_checked = is_among(word.as_bytes(), "readnone readonly writeonly")
        || (word.starts_with("captures(") && (!uses.is_compared || word == "captures(address)"));
    is_checked && uses.escapes.is_empty() && uses.calls.iter().all(is_passed_alike)
}

/// A promise of the source that may make undefined what the formulas take as defined.
pub(super) fn unmodelled_promise(source: &Code) -> Option<String> {
    let has_calls = unknown_steps(source).next().is_some();
    let matters = |it: &&FunctionAttribute| {
        !it.quoted
            && (is_among(it.name, "speculatable nocreateundeforpoison")
                || (has_calls && is_among(it.name, "willreturn nosync")))
    };
    let on_function =
        source.header.attributes.iter().find(matters).map(|it| it.name.to_str_lossy().into_owned());
    let mut words =
        source.header.parameters.iter().chain([&source.header.result]).flat_map(|it| &it.1.words);
    let word = words.find(|it| !is_among(it.as_bytes(), MODELLED_WORDS)).cloned();
    let on_result = source.header.result.1.words.first().cloned();
    on_function.or(word).or(on_result).map(|it| format!("`{it}` on the source is not modelled"))
}
