//! One module, with `@src` and `@tgt`.

use rustc_hash::FxHashMap;

use super::report::{Outcome, Report, Subject};
use super::verifier::{Names, Verifier, at, find};
use crate::error::Error;
use crate::gate::refine::Options;
use crate::ir::{Definition, Module};

/// `Verifier::pairs` with nobody to watch.
pub(crate) fn verify_pairs(
    module: &Module,
    names: Names,
    options: Options,
) -> Result<Report, Error> {
    Verifier { options, names, functions: &[], progress: &|_, _| {} }.pairs(module)
}

impl Verifier<'_> {
    /// Checks `@src` against `@tgt`, and each `@srcSUFFIX` against `@tgtSUFFIX`.
    pub(crate) fn pairs(&self, module: &Module) -> Result<Report, Error> {
        let (pairs, single) = match self.names {
            Names { source: None, target: None } => pair_by_suffix(module),
            Names { source, target } => {
                let source = find(module, source.unwrap_or("src"))?;
                (vec![[source, find(module, target.unwrap_or("tgt"))?]], Vec::new())
            }
        };
        if let (true, Some((definition, partner))) = (pairs.is_empty(), single.first()) {
            let cause = format!("`@{}` has no `@{partner}`", definition.name);
            return Err(at(module, definition, cause));
        }
        if pairs.is_empty() {
            let advice = "name them with --src-fn and --tgt-fn, or give two files";
            return Err(Error::Usage(format!("{}: no `@src` and `@tgt`; {advice}", module.file)));
        }
        let mut results = self.check_all(&self.directions([module; 2]), &pairs, false)?;
        // One that is called is a helper, whose name starts so by chance.
        for (definition, partner) in single.iter().filter(|it| !module.uses(&it.0.name)) {
            let reason = format!("there is no `@{partner}`");
            results.push(Outcome::unknown(Subject::Global, &definition.name, reason, false));
        }
        Ok(self.report(results, 0))
    }
}

/// Each function that has no partner, with the name that it would have.
type Singles<'m> = Vec<(&'m Definition, String)>;

fn pair_by_suffix<'m>(module: &'m Module) -> (Vec<[&'m Definition; 2]>, Singles<'m>) {
    let name_to_definition: FxHashMap<&str, &Definition> =
        module.definitions.iter().map(|it| (&*it.name, it)).collect();
    let (mut pairs, mut single) = (Vec::new(), Vec::new());
    for definition in &module.definitions {
        let partner = match definition.name.split_at_checked(3) {
            Some(("src", suffix)) => format!("tgt{suffix}"),
            Some(("tgt", suffix)) => format!("src{suffix}"),
            _ => continue,
        };
        match name_to_definition.get(&*partner) {
            Some(&target) if partner.starts_with("tgt") => pairs.push([definition, target]),
            Some(_) => {}
            None => single.push((definition, partner)),
        }
    }
    (pairs, single)
}
