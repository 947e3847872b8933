//! What the user's LLVM makes of the examples of rules.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::evidence::Evidence;
use super::findings::{Machine, Novelty};
use crate::discover::fold::{Fold, Listing, read_pairs};
use crate::error::Error;
use crate::ir::Module;
use crate::target::llvm::Tools;
use crate::target::{Request, assemble};

/// One for each rule.
pub(crate) fn judge_novelty(tools: &Tools, rules: &[&Evidence]) -> Result<Vec<Novelty>, Error> {
    let (text, llvm_version) = (examples(rules)?, tools.version("opt")?);
    let original = opcodes(text.as_bytes())?;
    let after = |passes: &str| opcodes(&tools.run("opt", &["-S", passes], text.as_bytes())?);
    let (optimized, combined) = (after("-O3")?, after("-passes=instcombine<no-verify-fixpoint>")?);
    let judge = |index: usize| {
        let of = |module: &'_ BTreeMap<String, Vec<String>>, side: &str| {
            module.get(&format!("{side}{index}")).cloned().unwrap_or_default()
        };
        let (source, target) = (of(&original, "src"), of(&original, "tgt"));
        let is_new = if target.len() < source.len() {
            of(&optimized, "src").len() > target.len()
        } else {
            of(&optimized, "src") != target
        };
        let reverted = of(&combined, "tgt");
        let is_undone = reverted != target
            && (reverted == source || reverted == of(&combined, "src"))
            && is_new;
        Novelty { llvm_version: llvm_version.clone(), is_new, is_undone }
    };
    Ok((0..rules.len()).map(judge).collect())
}

/// One for each rule.
pub(crate) fn measure(
    tools: &Tools,
    request: &Request,
    rules: &[&Evidence],
) -> Result<Vec<Machine>, Error> {
    let functions = assemble(tools, request, examples(rules)?.as_bytes())?;
    let side = |name: String| {
        functions
            .iter()
            .find(|it| it.name == name)
            .ok_or_else(|| Error::Llvm(format!("llc wrote no code for @{name}")))
    };
    let machine = |index: usize| {
        let (source, target) = (side(format!("src{index}"))?, side(format!("tgt{index}"))?);
        let instructions_saved = source.instructions as i64 - target.instructions as i64;
        Ok(Machine {
            llc_flags: request.llc_flags(),
            instructions_saved,
            source: source.text.clone(),
            target: target.text.clone(),
        })
    };
    (0..rules.len()).map(machine).collect()
}

/// One module with `@srcN` and `@tgtN` for each rule.
fn examples(rules: &[&Evidence]) -> Result<String, Error> {
    let read = |it: &&Evidence| {
        Ok::<_, Error>(
            read_pairs(&Module::parse(&it.name, it.example.as_bytes())?)?.swap_remove(0).1,
        )
    };
    let folds: Vec<Fold> = rules.iter().map(read).try_collect()?;
    let sides = folds.iter().enumerate().flat_map(|(index, fold)| {
        [("src", fold.before), ("tgt", fold.after)].map(|(side, root)| {
            let mut listing = fold.function(&format!("{side}{index}"), root, None);
            // LLVM may have the fold, and make it only where it is right.
            if rules[index].example.contains(" noundef ") {
                listing.promise_noundef();
            }
            listing
        })
    });
    Ok(Listing::module(&sides.collect_vec()))
}

/// The sorted operators of each function.
fn opcodes(text: &[u8]) -> Result<BTreeMap<String, Vec<String>>, Error> {
    let module = Module::parse("the output of opt", text)?;
    let of = |definition| {
        let function = module.function(definition)?;
        let name = |id| {
            crate::gate::region::operation(&function, id)
                .map_or(function[id].opcode, |(op, ..)| op.name())
                .to_string()
        };
        Ok((
            function.name.to_string(),
            crate::optimize::reachable(&function).into_iter().map(name).sorted().collect(),
        ))
    };
    module.definitions.iter().map(of).collect()
}
