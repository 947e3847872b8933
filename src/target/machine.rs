//! Real machine code, from the user's LLVM.

use bstr::ByteSlice;

use super::Request;
use super::listing::{Assembly, split_functions};
use crate::error::Error;
use crate::target::llvm::{Job, Tools};

/// What turns IR into the machine code that the user will get.
#[derive(Clone, Debug)]
pub(crate) struct Backend {
    pub(crate) tools: Tools,
    /// Clang's own job for this unit. Without one, it is `llc`.
    pub(crate) job: Option<Job>,
}

impl Backend {
    pub(crate) fn llc(tools: &Tools) -> Backend {
        Backend { tools: tools.clone(), job: None }
    }

    pub(crate) fn exists(&self) -> bool {
        self.job.is_some() || self.tools.find("llc").is_ok()
    }

    pub(crate) fn assemble(
        &self,
        request: &Request,
        module: &[u8],
    ) -> Result<Vec<Assembly>, Error> {
        match &self.job {
            Some(job) => Ok(split_functions(&job.output_for(module)?.to_str_lossy())),
            None => assemble(&self.tools, request, module),
        }
    }

    /// A text that changes when the machine code could.
    pub(crate) fn identity(&self) -> Result<String, Error> {
        let timer = self.tools.find("llvm-mca").is_ok();
        let compiler = match &self.job {
            Some(job) => job.identity()?,
            None => self.tools.identity("llc")?,
        };
        Ok(format!("{compiler} {timer}"))
    }
}

/// What `llc -O3` makes of each function in `module`.
pub(crate) fn assemble(
    tools: &Tools,
    request: &Request,
    module: &[u8],
) -> Result<Vec<Assembly>, Error> {
    let flags = request.llc_flags();
    let fixed = ["-O3", "--disable-symbolication"];
    let args: Vec<&str> = flags.iter().map(String::as_str).chain(fixed).collect();
    let mut module = module.to_vec();
    if request.overrides_functions() {
        // `llc` lets a function's own attributes win over its flags, and ignores unknown ones.
        for name in ["target-cpu", "target-features", "tune-cpu"] {
            module = module.replace(format!("\"{name}\""), format!("\"overridden-{name}\""));
        }
    }
    Ok(split_functions(&tools.run("llc", &args, &module)?.to_str_lossy()))
}
