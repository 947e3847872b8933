//! Joins finished runs into one that is as if a single command had made it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::folder::{Folder, Manifest};
use super::input::Input;
use super::shard::Shard;
use super::summary::{Summary, conclude};
use super::writer::Writer;
use crate::batch::cache::Cache;
use crate::error::Error;
use crate::files::Guard;

pub(crate) fn is_run(path: &Path) -> bool {
    Folder(path.to_path_buf()).is_run()
}

/// Copies the outputs, records and own caches of `runs` to `out`, and writes the reports there.
pub(crate) fn merge(runs: &[PathBuf], out: &Path) -> Result<Summary, Error> {
    let runs = runs.iter().cloned().map(Folder).collect_vec();
    let manifests: Vec<Manifest> = runs.iter().map(finished).try_collect()?;
    let first = manifests.first().ok_or_else(|| Error::Usage("no run to merge".into()))?;
    let mut file_to_source: BTreeMap<_, (&Folder, &Input)> = BTreeMap::new();
    for (run, manifest) in runs.iter().zip(&manifests) {
        if (manifest.settings, manifest.is_dry) != (first.settings, first.is_dry) {
            let cause = "was made with other flags, rules or another peepsat than";
            return Err(refusal(run, format!("{cause} {}", runs[0].0.display())));
        }
        for input in &manifest.inputs {
            let known = file_to_source.entry((input.file(), &input.name)).or_insert((run, input));
            let key = |run: &Folder| run.record(input).map(|it| it.key);
            if known.1.failure.is_some() {
                *known = (run, input);
            } else if known.0.0 != run.0 && input.failure.is_none() && key(known.0) != key(run) {
                let (file, other) = (input.file(), known.0.0.display());
                return Err(refusal(
                    run,
                    format!("its {file} is another module than that of {other}"),
                ));
            }
        }
    }
    let inputs = file_to_source.values().map(|it| it.1.clone()).collect_vec();
    let out = Writer::new(Guard::default().files(inputs.iter().map(Input::path)), out)?;
    out.check(&inputs, first.is_dry)?;
    let _lock = out.claim(&inputs)?;
    if !first.is_dry {
        out.make_way(&inputs.iter().filter(|it| it.failure.is_none()).collect_vec())?;
    }
    for &(run, input) in file_to_source.values().filter(|it| it.1.failure.is_none()) {
        copy(run, input, &out, first.is_dry)?;
    }
    let cache = Cache::open(&out.folder.cache())?;
    for path in runs.iter().map(Folder::cache).filter(|it| it.exists()) {
        cache.absorb(&Cache::open(&path)?)?;
    }
    let merged = Manifest {
        peepsat: first.peepsat.clone(),
        shards: incomplete(manifests.iter().flat_map(|it| it.shards.iter().copied())),
        has_times: manifests.iter().all(|it| it.has_times),
        inputs,
        own_rules: first.own_rules.clone(),
        ..*first
    };
    conclude(&out, &merged)
}

fn finished(run: &Folder) -> Result<Manifest, Error> {
    run.manifest()?.ok_or_else(|| refusal(run, "this run is not finished: resume it first".into()))
}

fn copy(run: &Folder, input: &Input, out: &Writer, is_dry: bool) -> Result<(), Error> {
    let record = run.record(input).filter(|record| is_dry || run.has_output(input, record));
    let Some(mut record) = record else {
        let file = input.file();
        return Err(refusal(
            run,
            format!("the result of {file} is missing or changed: resume the run"),
        ));
    };
    if is_dry {
        record.output = None;
    } else {
        let path = run.output(input);
        out.files.write(&input.name, std::fs::read(&path).map_err(Error::io(&path))?)?;
    }
    out.store(input, &record)
}

/// The shards of each split that lacks some of its parts.
fn incomplete(shards: impl Iterator<Item = Shard>) -> Vec<Shard> {
    let shards = shards.sorted().dedup().collect_vec();
    let splits = shards.chunk_by(|a, b| a.count == b.count);
    splits.filter(|split| split.len() < split[0].count as usize).flatten().copied().collect()
}

fn refusal(run: &Folder, cause: String) -> Error {
    Error::Usage(format!("{}: {cause}", run.0.display()))
}
