//! Packs the rules of `rules/` for `src/rules/entry.rs`.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::expand;
use super::outline::{Library, Packed};
use super::rule::Source;
use crate::error::Fault;

pub(crate) fn write(path: &Path) -> Result<(), Box<dyn Error>> {
    let (mut sources, mut rules) = (Vec::new(), Vec::new());
    for file in glob::glob("rules/*.rules")? {
        let file = file?.display().to_string();
        let source = Arc::new(Source::new(&file, &fs::read(&file)?));
        let located = |fault: Fault| fault.located(&file, source.text.as_bytes()).to_string();
        for rule in expand::rules(&source).map_err(located)? {
            rules.push((sources.len(), postcard::to_stdvec(&rule)?, rule));
        }
        sources.push(source);
    }
    let rules = rules.iter().map(|(file, bytes, rule)| Packed {
        name: &rule.name,
        outline: rule.outline(),
        file: *file,
        bytes,
    });
    let files = sources.iter().map(|it| (it.file.as_str(), it.text.as_bytes()));
    let library = Library { files: files.collect(), rules: rules.collect() };
    Ok(fs::write(path, postcard::to_stdvec(&library)?)?)
}
