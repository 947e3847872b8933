//! The shipped tables, and which of them suits a triple, a CPU and its features.
//!
//! Invariant: the tables were read when peepsat was built. One is unpacked when it is first used.

use std::sync::{Arc, LazyLock, OnceLock};

use include_dir::{Dir, include_dir};
use serde::Deserialize;

use super::table::Table;

static FILES: Dir = include_dir!("$OUT_DIR/tables");

/// A table in use.
#[derive(Debug)]
pub(super) struct Machine {
    pub(super) name: String,
    pub(super) table: Table,
    pub(super) has_verifier: bool,
}

impl Machine {
    pub(super) fn new(name: String, table: Table) -> Arc<Machine> {
        Arc::new(Machine { name, has_verifier: architecture(&table.triple) == Some("bpf"), table })
    }

    pub(super) fn triple(&self) -> &str {
        &self.table.triple
    }
}

/// One shipped table.
#[derive(Deserialize)]
pub(crate) struct Variant {
    pub(crate) name: String,
    /// What the table was calibrated with, as `llc` spells it.
    pub(crate) triple: String,
    pub(crate) cpu: String,
    pub(crate) features: String,
    /// The features that tell it from the other variants of its architecture.
    needs: Vec<String>,
    /// The CPUs whose code is most like it, between spaces.
    cpus: String,
    #[serde(skip)]
    machine: OnceLock<Arc<Machine>>,
}

impl Variant {
    /// Within an architecture, the plainest variant is first.
    pub(crate) fn all() -> &'static [Variant] {
        static ALL: LazyLock<Vec<Variant>> = LazyLock::new(|| {
            serde_json::from_str(include_str!("tables/index.json"))
                .expect("the tests read the index")
        });
        &ALL
    }

    /// The richest variant that the CPU can run, after `features` such as `+zbb,-zicond`.
    pub(super) fn find(triple: &str, cpu: &str, features: &str) -> Option<&'static Variant> {
        let wanted = architecture(triple)?;
        let variants =
            || Variant::all().iter().filter(|it| architecture(&it.triple) == Some(wanted));
        let of_cpu = variants().find(|it| it.cpus.split_whitespace().any(|name| name == cpu));
        let has = |need: &String| {
            let last = features.rsplit(',').find(|it| it.trim_start_matches(['+', '-']) == need);
            last.map_or(of_cpu.is_some_and(|it| it.needs.contains(need)), |it| !it.starts_with('-'))
        };
        variants().rfind(|it| it.needs.iter().all(has))
    }

    /// Whether `llc` had this CPU for the architecture when the tables were made.
    pub(super) fn knows(triple: &str, cpu: &str) -> bool {
        let family =
            Variant::all().iter().filter(|it| architecture(&it.triple) == architecture(triple));
        family.flat_map(|it| it.cpus.split_whitespace()).chain(["generic"]).any(|name| name == cpu)
    }

    pub(super) fn machine(&self) -> Arc<Machine> {
        let load = || {
            let packed = FILES.get_file(&self.name).expect("the tests unpack every table");
            let table = postcard::from_bytes(packed.contents()).expect("the build script wrote it");
            Machine::new(self.name.clone(), table)
        };
        self.machine.get_or_init(load).clone()
    }
}

/// One name for all the spellings of an architecture that has tables.
pub(super) fn architecture(triple: &str) -> Option<&'static str> {
    let name = triple.split('-').next()?;
    let is_arm32 = ["armv7", "armv8", "armebv7", "thumbv7a"].iter().any(|it| name.starts_with(it));
    match name {
        "x86_64" | "x86_64h" | "amd64" => Some("x86-64"),
        "aarch64" | "aarch64_be" | "arm64" | "arm64e" => Some("aarch64"),
        "riscv64" | "riscv64gc" => Some("riscv64"),
        "amdgcn" => Some("amdgpu"),
        "bpf" | "bpfel" | "bpfeb" => Some("bpf"),
        _ => (is_arm32 || name == "arm").then_some("arm32"),
    }
}
