//! Links Z3, reads the built-in rules and tables with peepsat's own parsers, and hashes the
//! source, so that the cache serves no result of other code.

#![allow(dead_code, unused_imports, unused_macros, reason = "only the parsers are called")]

#[path = "../src/error.rs"]
mod error;
#[path = "../src/semantics/mod.rs"]
mod semantics;
mod z3;

#[path = "../src/rules"]
mod rules {
    mod expand;
    mod lower;
    mod outline;
    #[path = "../../build/rules.rs"]
    pub(crate) mod pack;
    mod rule;
    mod scope;
    mod sexp;
    mod slips;
    mod sorts;
    mod typing;
}

#[path = "../src/target"]
mod target {
    #[path = "../../build/tables.rs"]
    pub(crate) mod pack;
    mod pattern;
    mod table;
}

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rustc-env=PEEPSAT_SOURCE_HASH={:016x}", source_hash());
    z3::link();
    let out = PathBuf::from(env::var("OUT_DIR")?);
    rules::pack::write(&out.join("rules"))?;
    target::pack::write(&out.join("tables"))
}

/// Of the code, the built-in rules and tables, and the versions of the dependencies.
fn source_hash() -> u64 {
    let mut work = ["src", "rules", "Cargo.toml", "Cargo.lock"].map(PathBuf::from).to_vec();
    work.iter().for_each(|path| println!("cargo::rerun-if-changed={}", path.display()));
    let mut hasher = DefaultHasher::new();
    while let Some(path) = work.pop() {
        if let Ok(entries) = fs::read_dir(&path) {
            work.extend(entries.flatten().map(|entry| entry.path()));
            work.sort();
        } else {
            (&path, fs::read(&path).ok()).hash(&mut hasher);
        }
    }
    hasher.finish()
}
