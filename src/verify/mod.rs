//! Which functions are checked against which.

mod render;
mod report;

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};
use rustc_hash::FxHashMap;

pub(crate) use self::report::Report;
use self::report::{FORMAT_VERSION, Outcome};
use crate::error::Error;
pub(crate) use crate::gate::refine::Options;
pub(crate) use crate::gate::refine::report::Verdict;
use crate::gate::refine::{Pair, check, headers};
use crate::ir::{Comparison, Definition, Module};

/// The names that the user gave for the two sides.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Names<'a> {
    pub(crate) source: Option<&'a str>,
    pub(crate) target: Option<&'a str>,
}

/// Checks `@src` against `@tgt`, and each `@srcSUFFIX` against `@tgtSUFFIX`.
pub(crate) fn verify_pairs(
    module: &Module,
    names: Names,
    options: Options,
) -> Result<Report, Error> {
    let (source, target) = (names.source.unwrap_or("src"), names.target.unwrap_or("tgt"));
    let name_to_definition = index(module);
    let mut pairs = Vec::new();
    if names.source.is_some() || names.target.is_some() {
        pairs.push([find(module, source)?, find(module, target)?]);
    } else {
        for definition in &module.definitions {
            let partner = |own: &str, other: &str| {
                let name = format!("{other}{}", definition.name.strip_prefix(own)?);
                Some(name_to_definition.get(&*name).copied().ok_or_else(|| {
                    at(module, definition, format!("`@{}` has no `@{name}`", definition.name))
                }))
            };
            partner(target, source).transpose()?;
            pairs.extend(partner(source, target).transpose()?.map(|it| [definition, it]));
        }
    }
    if pairs.is_empty() {
        let file = module.file;
        return Err(Error::Usage(format!(
            "{file}: no `@src` and `@tgt`; name them with --src-fn and --tgt-fn, or give two files"
        )));
    }
    run([module; 2], &pairs, options, false)
}

/// Checks each function of `before` against the one of the same name in `after`.
pub(crate) fn verify_modules(
    [before, after]: [&Module; 2],
    names: Names,
    options: Options,
) -> Result<Report, Error> {
    if let Some((source, target)) = names.source.or(names.target).zip(names.target.or(names.source))
    {
        return run(
            [before, after],
            &[[find(before, source)?, find(after, target)?]],
            options,
            false,
        );
    }
    let name_to_definition = index(after);
    let (mut pairs, mut lost) = (Vec::new(), Vec::new());
    for old in &before.definitions {
        match name_to_definition.get(&*old.name) {
            Some(&new) => pairs.push([old, new]),
            None if before.is_discardable(old) && !after.declares(&old.name) => {}
            None => lost.push(old),
        }
    }
    if pairs.is_empty() {
        let (before, after) = (before.file, after.file);
        return Err(Error::Usage(format!(
            "{before} and {after} define no function of the same name"
        )));
    }
    let mut report = run([before, after], &pairs, options, true)?;
    report.results.extend(lost.into_iter().map(|old| Outcome {
        source: old.name.clone(),
        target: old.name.clone(),
        reversed: false,
        verdict: Verdict::Unknown { reason: format!("{} does not define it", after.file) },
        scripts: Vec::new(),
    }));
    Ok(report)
}

/// With `by_name`, identical functions are skipped and differing signatures are no error.
fn run(
    modules: [&Module; 2],
    pairs: &[[&Definition; 2]],
    options: Options,
    by_name: bool,
) -> Result<Report, Error> {
    let directions: &[[usize; 2]] =
        if options.bidirectional { &[[0, 1], [1, 0]] } else { &[[0, 1]] };
    let comparisons: Vec<Comparison> =
        directions.iter().map(|&[old, new]| Comparison::new(modules[old], modules[new])).collect();
    let check_both_ways = |definitions: &[&Definition; 2]| {
        let first = modules[0].function(definitions[0])?;
        if by_name && comparisons[0].identical(definitions[0], definitions[1]) {
            return Ok(Vec::new());
        }
        let functions = [first, modules[1].function(definitions[1])?];
        let check_one_way = |(&[old, new], comparison): (&[usize; 2], _)| {
            let interfaces = &[old, new].map(|side| modules[side].interface_of(definitions[side]));
            let pair = Pair {
                source: &functions[old],
                target: &functions[new],
                interfaces,
                comparison,
                trips: 0,
            };
            let (source, target) = (definitions[old].name.clone(), definitions[new].name.clone());
            if !by_name && !headers::same_types(&pair) {
                let cause = format!("`@{source}` and `@{target}` have different signatures");
                return Err(at(modules[new], definitions[new], cause));
            }
            let (verdict, scripts) = check(&pair, options);
            Ok(Outcome { source, target, reversed: old == 1, verdict, scripts })
        };
        directions.iter().zip(&comparisons).map(check_one_way).collect()
    };
    // Collected in full, so that the first error is the same for any number of threads.
    let outcomes: Vec<Result<Vec<Outcome>, Error>> =
        pairs.par_iter().map(check_both_ways).collect();
    let outcomes: Vec<Vec<Outcome>> = outcomes.into_iter().collect::<Result<_, _>>()?;
    Ok(Report {
        version: FORMAT_VERSION,
        undef_inputs: options.undef,
        unchanged: outcomes.iter().filter(|it| it.is_empty()).count(),
        results: outcomes.into_iter().flatten().collect(),
    })
}

fn index<'m>(module: &'m Module) -> FxHashMap<&'m str, &'m Definition> {
    module.definitions.iter().map(|it| (&*it.name, it)).collect()
}

fn find<'m>(module: &'m Module, name: &str) -> Result<&'m Definition, Error> {
    let name = name.strip_prefix('@').unwrap_or(name);
    let missing = || Error::Usage(format!("{} does not define `@{name}`", module.file));
    module.definitions.iter().find(|it| it.name == name).ok_or_else(missing)
}

fn at(module: &Module, definition: &Definition, cause: String) -> Error {
    Error::Syntax { file: module.file.to_string(), line: definition.line, column: 1, cause }
}
