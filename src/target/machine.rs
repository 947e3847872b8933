//! Real machine code, from the user's `llc`.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::Request;
use crate::error::Error;
use crate::target::llvm::Tools;

/// The machine code of one function.
#[derive(Clone, Debug)]
pub(crate) struct Assembly {
    pub(crate) name: String,
    /// Its instructions, which are indented, and its local labels.
    pub(crate) text: String,
    pub(crate) instructions: usize,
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

/// The machine code of each function called `names` in the modules `before` and `after`. `None`
/// for one that cannot be found in both.
pub(crate) fn assemble_both(
    tools: &Tools,
    request: &Request,
    before: &[u8],
    after: &[u8],
    names: &[String],
) -> Result<Vec<Option<[Assembly; 2]>>, Error> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let by_name = |module: &[u8]| -> Result<FxHashMap<String, Assembly>, Error> {
        let functions = assemble(tools, request, module)?;
        Ok(functions.into_iter().map(|it| (it.name.clone(), it)).collect())
    };
    let (old, new) = rayon::join(|| by_name(before), || by_name(after));
    let (mut old, mut new) = (old?, new?);
    let both = |name: &String| {
        // A leading 1 in a name only turns off the mangling of its symbol.
        let name = name.trim_start_matches('\u{1}');
        Some([old.remove(name)?, new.remove(name)?])
    };
    Ok(names.iter().map(both).collect())
}

/// Goes by the comments that `llc` puts around a function in every object format.
fn split_functions(assembly: &str) -> Vec<Assembly> {
    let function = |part: &str| {
        let (name, rest) = part.split_once('\n')?;
        let mut function =
            Assembly { name: name.trim_end().into(), text: String::new(), instructions: 0 };
        for line in rest.split("-- End function").next()?.lines() {
            let starts_operation = |c: char| c.is_ascii_alphabetic() || "*(".contains(c);
            let is_instruction =
                line.starts_with('\t') && line.trim_start().starts_with(starts_operation);
            function.instructions += usize::from(is_instruction);
            if is_instruction || line.trim_start_matches(['.', '$', 'L']).starts_with("BB") {
                function.text.extend([line, "\n"]);
            }
        }
        Some(function)
    };
    assembly.split("-- Begin function ").skip(1).filter_map(function).collect()
}
