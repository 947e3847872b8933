//! What two modules say of themselves: assembly code, named types and named metadata.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use itertools::Itertools;

use super::likeness::Modules;
use crate::ir::lexer::{Tag, Token};
use crate::ir::module::Module;

/// Named metadata and module flags that serve only debuggers and profiles.
const DESCRIPTIVE: [&str; 13] = [
    "!llvm.dbg.cu",
    "!llvm.debugify",
    "!llvm.ident",
    "!llvm.commandline",
    "\"Debug Info Version\"",
    "\"Dwarf Version\"",
    "\"DWARF64\"",
    "\"CodeView\"",
    "\"CodeViewGHash\"",
    "\"debug-info-assignment-tracking\"",
    "\"CG Profile\"",
    "\"ProfileSummary\"",
    "\"CSProfileSummary\"",
];

/// Each directive that differs, and how.
pub(super) fn differences(modules: Modules) -> Vec<(String, String)> {
    let Modules { before, after } = modules;
    let mut found = Vec::new();
    if assembly(before) != assembly(after) {
        found.push(("module asm".into(), "the code differs".into()));
    }
    let types = changed_types(modules).sorted();
    found.extend(types.map(|it| (format!("%{}", it.as_bstr()), "the named types differ".into())));
    let (old, new) = (metadata(before), metadata(after));
    for name in old.keys().merge(new.keys()).dedup() {
        let reason = match (old.get(name), new.get(name)) {
            (Some(old), Some(new)) if modules.same(old, new) => continue,
            (Some(_), Some(_)) => "the metadata differs".to_string(),
            (old, _) => format!("only {} has it", old.map_or(after.file, |_| before.file)),
        };
        found.push((name.clone(), reason));
    }
    found
}

pub(super) fn changed_types<'a>(modules: Modules<'a>) -> impl Iterator<Item = &'a [u8]> {
    let Modules { before, after } = modules;
    before.type_to_tokens.iter().filter_map(move |(name, old)| {
        let new = after.type_to_tokens.get(name)?;
        let same = modules.same(&before.tokens[old.clone()], &after.tokens[new.clone()]);
        (!same).then_some(&**name)
    })
}

/// LLVM joins the strings as lines.
fn assembly(module: &Module) -> Vec<u8> {
    let mut code = Vec::new();
    for token in module.assembly.iter().flat_map(|it| &module.tokens[it.clone()]) {
        match token.tag {
            Tag::Str => code.extend(&*token.string(module.text)),
            _ => code.extend(token.span.of(module.text)),
        }
        if code.last().is_some_and(|&last| last != b'\n') {
            code.push(b'\n');
        }
    }
    code
}

/// The operands of each named metadata. Each module flag stands alone, since their order is free.
fn metadata(module: &Module) -> BTreeMap<String, Vec<Token>> {
    let mut name_to_operands: BTreeMap<String, Vec<Token>> = BTreeMap::new();
    for (name, tokens) in &module.named_metadata {
        let name = name.to_str_lossy();
        let tokens = module.tokens[tokens.clone()].iter();
        for operand in tokens.filter(|it| !matches!(it.tag, Tag::Punct(_))) {
            let key = || {
                let flag = module.tuple(operand.span.of(module.text))?;
                Some(flag.tokens.iter().find(|it| it.tag == Tag::Str)?.normalized(module.text))
            };
            let flag = (name == "!llvm.module.flags").then(key).flatten();
            if !DESCRIPTIVE.contains(&flag.as_deref().unwrap_or(&name)) {
                let name = flag.map_or(name.to_string(), |it| format!("module flag {it}"));
                name_to_operands.entry(name).or_default().push(*operand);
            }
        }
    }
    name_to_operands
}
