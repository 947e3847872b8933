//! One run of `opt`, and the check of what it did.

use super::pipeline::Pass;
use crate::error::Error;
use crate::ir::Module;
use crate::target::llvm::Tools;
use crate::verify::report::Report;
use crate::verify::verifier::Verifier;

impl Pass {
    pub(super) fn run(&self, module: &[u8], tools: &Tools) -> Result<Vec<u8>, Error> {
        tools.run("opt", &["-S", &format!("-passes={}", self.pipeline)], module)
    }
}

impl Verifier<'_> {
    /// Checks two texts that `opt` has printed.
    pub(super) fn texts(
        &self,
        before: &[u8],
        after: &[u8],
        tools: &Tools,
    ) -> Result<Report, Error> {
        let before = Module::parse("the pass's input", before)?;
        self.modules([&before, &Module::parse("the pass's output", after)?], tools)
    }
}
