//! What the user's `opt` and `llc` make of examples.

use bstr::ByteSlice;
use itertools::Itertools;

use super::findings::{Machine, Novelty};
use super::opcodes::{INSTCOMBINE, opcodes};
use crate::discover::fold::{Fold, Listing, read_pair};
use crate::error::Error;
use crate::ir::Module;
use crate::target::llvm::Tools;
use crate::target::{Request, assemble};

/// What `llc --version` calls each target on which a fold must not be worse, its triple and its CPU.
const USUAL_TARGETS: [(&str, &str, Option<&str>); 2] =
    [("x86-64", "x86_64-linux-gnu", Some("x86-64-v3")), ("aarch64", "aarch64-linux-gnu", None)];

/// One module with `@srcN` and `@tgtN` for each fold.
pub(super) struct Examples {
    text: String,
    count: usize,
}

/// What InstCombine does with one example.
pub(super) struct Combined {
    pub(super) changes_source: bool,
    pub(super) changes_target: bool,
    /// Both sides as it leaves them, if that is still a rewrite.
    pub(super) fold: Option<Fold>,
}

impl Examples {
    /// Each comes with whether its inputs are `noundef`. LLVM may have a fold, and make it only then.
    pub(super) fn new<'f>(folds: impl Iterator<Item = (&'f Fold, bool)>) -> Examples {
        let sides = folds.enumerate().flat_map(|(index, (fold, is_promised))| {
            [("src", fold.before), ("tgt", fold.after)].map(|(side, root)| {
                let mut listing = fold.function(&format!("{side}{index}"), root, None);
                if is_promised {
                    listing.promise_noundef();
                }
                listing
            })
        });
        let sides = sides.collect_vec();
        Examples { text: Listing::module(&sides), count: sides.len() / 2 }
    }

    pub(super) fn novelty(&self, tools: &Tools) -> Result<Vec<Novelty>, Error> {
        let (original, llvm_version) = (opcodes(self.text.as_bytes())?, tools.version("opt")?);
        let after =
            |passes: &str| opcodes(&tools.run("opt", &["-S", passes], self.text.as_bytes())?);
        let modules = [original, after("-O3")?, after(INSTCOMBINE)?];
        let judge = |index: usize| {
            let sides = |at: usize| {
                ["src", "tgt"]
                    .map(|it| modules[at].get(&format!("{it}{index}")).cloned().unwrap_or_default())
            };
            let [[source, target], [optimized, _], [combined, reverted]] = [0, 1, 2].map(sides);
            let is_new = if target.len() < source.len() {
                optimized.len() > target.len()
            } else {
                optimized != target
            };
            let is_undone =
                reverted != target && (reverted == source || reverted == combined) && is_new;
            Novelty { llvm_version: llvm_version.clone(), is_new, is_undone }
        };
        Ok((0..self.count).map(judge).collect())
    }

    pub(super) fn combined(&self, tools: &Tools) -> Result<Vec<Combined>, Error> {
        let text = tools.run("opt", &["-S", INSTCOMBINE], self.text.as_bytes())?;
        let (old, new) = (opcodes(self.text.as_bytes())?, opcodes(&text)?);
        let module = Module::parse("the output of opt", &text)?;
        let of = |index: usize| {
            let [source, target] = ["src", "tgt"].map(|it| format!("{it}{index}"));
            let definition = module.definitions.iter().find(|it| it.name == source);
            Combined {
                changes_source: old.get(&source) != new.get(&source),
                changes_target: old.get(&target) != new.get(&target),
                fold: definition.and_then(|it| read_pair(&module, it).ok()),
            }
        };
        Ok((0..self.count).map(of).collect())
    }

    pub(super) fn machine(&self, tools: &Tools, request: &Request) -> Result<Vec<Machine>, Error> {
        let functions = assemble(tools, request, self.text.as_bytes())?;
        let side = |name: String| {
            let found = functions.iter().find(|it| it.name == name);
            found.ok_or_else(|| Error::Llvm(format!("llc wrote no code for @{name}")))
        };
        let machine = |index: usize| {
            let (source, target) = (side(format!("src{index}"))?, side(format!("tgt{index}"))?);
            Ok(Machine {
                llc_flags: request.llc_flags(),
                instructions_saved: source.instructions as i64 - target.instructions as i64,
                source: source.text.clone(),
                target: target.text.clone(),
            })
        };
        (0..self.count).map(machine).collect()
    }

    /// For each example, its code on those of the usual targets that the user's LLVM has.
    pub(super) fn assembly(&self, tools: &Tools) -> Result<Vec<Vec<Machine>>, Error> {
        let mut all = vec![Vec::new(); self.count];
        if self.count == 0 || tools.find("llc").is_err() {
            return Ok(all);
        }
        let known = tools.run("llc", &["--version"], b"")?;
        for (_, triple, cpu) in
            USUAL_TARGETS.iter().filter(|it| known.fields().contains(it.0.as_bytes()))
        {
            let (triple, cpu) = (Some(triple.to_string()), cpu.map(str::to_string));
            let machines = self.machine(tools, &Request { triple, cpu, ..Request::default() })?;
            all.iter_mut().zip(machines).for_each(|(own, machine)| own.push(machine));
        }
        Ok(all)
    }
}
