//! Splits the text of a pipeline into pipelines of one pass each.

use bstr::ByteSlice;

use crate::error::Error;
use crate::target::llvm::Tools;

/// The names that stand for whole pipelines, before `<O2>` or the like.
const PRESETS: [&str; 6] =
    ["default", "lto", "lto-pre-link", "thinlto", "thinlto-pre-link", "fatlto-pre-link"];
/// These change no code.
const IDLE: [&str; 3] = ["require", "invalidate", "verify"];
/// An analysis of the module that later passes use only if it has been asked for.
const ALIAS_ANALYSIS: &str = "require<globals-aa>";

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Pass {
    pub(super) name: String,
    /// What runs it alone: its parameters, and the adaptors around it.
    pub(super) pipeline: String,
}

pub(super) fn split(pipeline: &str, tools: &Tools) -> Result<Vec<Pass>, Error> {
    // On an empty module, `opt` only says whether it knows the passes.
    tools.run("opt", &["-S", &format!("-passes={pipeline}")], b"")?;
    let (mut passes, mut analysis) = (Vec::new(), String::new());
    for pass in leaves(pipeline) {
        if !PRESETS.contains(&&*pass.name) {
            passes.push(pass);
            continue;
        }
        let flags =
            ["-disable-output", "-print-pipeline-passes", &format!("-passes={}", pass.pipeline)];
        passes.extend(leaves(&tools.run("opt", &flags, b"")?.trim().to_str_lossy()));
    }
    passes.retain_mut(|pass| {
        if pass.pipeline == ALIAS_ANALYSIS {
            analysis = format!("{ALIAS_ANALYSIS},");
        }
        pass.pipeline.insert_str(0, &analysis);
        !IDLE.contains(&&*pass.name)
    });
    Ok(passes)
}

/// As for `opt`, commas and parentheses separate wherever they stand.
fn leaves(pipeline: &str) -> Vec<Pass> {
    let (mut passes, mut adaptors) = (Vec::new(), Vec::new());
    for piece in pipeline.split_inclusive([',', '(', ')']) {
        let element = piece.trim_end_matches([',', ')']);
        if piece.ends_with('(') {
            adaptors.push(piece);
        } else if !element.is_empty() {
            let name = element.split('<').next().unwrap_or_default().into();
            let pipeline = adaptors.concat() + element + &")".repeat(adaptors.len());
            passes.push(Pass { name, pipeline });
        }
        if piece.ends_with(')') {
            adaptors.pop();
        }
    }
    passes
}
