//! `peepsat emit`.

use std::path::PathBuf;

use itertools::Itertools;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::console::Status;
use super::generalize::{read_rules, worse};
use crate::discover::lit::Test;
use crate::discover::patch::{Patch, for_instcombine, plugin};
use crate::error::Error;
use crate::files::Guard;
use crate::files::streams::{print, tell};
use crate::target::llvm::Tools;

const LIT_CONFIG: &str = "import lit.formats

config.name = \"peepsat\"
config.suffixes = [\".ll\"]
config.test_format = lit.formats.ShTest()
";

#[derive(clap::Args)]
pub(super) struct Args {
    /// A rule file, a folder of them, or a file with @src and @tgt, which is generalized first
    #[arg(value_name = "RULES|PAIR.ll")]
    rules: PathBuf,
    /// Print a whole pass plugin, and not only the functions for InstCombine
    #[arg(long)]
    plugin: bool,
    /// Write the plugin to this folder, with a lit test for each rule
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(super) fn run(args: Args, tools: &Tools) -> Result<Status, Error> {
    let guard = Guard::default().rules(std::slice::from_ref(&args.rules));
    let out = args.out.as_ref().map(|it| guard.folder("--out", it)).transpose()?;
    let (generals, mut status) = read_rules(&args.rules, tools)?;
    let (mut rules, mut patches) = (Vec::new(), Vec::<Patch>::new());
    for rule in generals.iter().flat_map(|it| it.1.rules()) {
        match Patch::of(rule) {
            Ok(mut patch) => {
                while patches.iter().any(|it| it.name.eq_ignore_ascii_case(&patch.name)) {
                    patch.name.push('_');
                }
                rules.push(rule.clone());
                patches.push(patch);
            }
            Err(what) => {
                let (file, line) = rule.location();
                tell(format!(
                    "{file}:{line}: `{}` is left out: there is no C++ for {what}",
                    rule.name
                ));
                status = worse(status, Status::Unknown);
            }
        }
    }
    if patches.is_empty() {
        return Ok(status);
    }
    let Some(out) = out else {
        print(if args.plugin { plugin(&patches) } else { for_instcombine(&patches) })?;
        return Ok(status);
    };
    let tests = rules.par_iter().map(|rule| Test::of(tools, std::slice::from_ref(rule), None));
    let tests: Vec<Test> = tests.collect::<Result<_, _>>()?;
    let mut files: Vec<(PathBuf, String)> =
        vec![("plugin.cpp".into(), plugin(&patches)), ("lit.cfg.py".into(), LIT_CONFIG.into())];
    for (Patch { name, .. }, test) in patches.iter().zip_eq(tests) {
        let passes = format!(
            "-load-pass-plugin=%S/plugin.so -passes='peepsat<{name}>,instcombine<no-verify-fixpoint>'"
        );
        match test.text(&passes) {
            Some(text) => files.push((format!("{name}.ll").into(), text)),
            None => tell(format!("warning: {name}: no constants were found for a test")),
        }
        if !test.preempted.is_empty() {
            tell(format!(
                "warning: {name}: InstCombine changes the left side of each example first"
            ));
        }
    }
    out.write_all(&files)?;
    tell(format!(
        "{} rules; the top of {} says how to build it",
        patches.len(),
        out.path().join("plugin.cpp").display()
    ));
    Ok(status)
}
