//! Ranks finds, and lays out the files that describe them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use comfy_table::{Table, presets};
use itertools::Itertools;
use serde::Serialize;

use super::evidence::Evidence;
use super::findings::{Effect, Machine, Novelty};
use crate::discover::corpus::Place;
use crate::page::session_page;

const CATALOG_VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Entry {
    #[serde(flatten)]
    pub(crate) evidence: Evidence,
    pub(crate) hits: usize,
    pub(crate) project_to_hits: BTreeMap<String, usize>,
    /// Some of the hits in each project.
    pub(crate) places: Vec<Place>,
    /// Absent until `opt` has been asked.
    pub(crate) novelty: Option<Novelty>,
    pub(crate) machine: Option<Machine>,
}

/// Which finds to list.
#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct Filter {
    /// List only the folds that LLVM misses
    #[arg(long)]
    new: bool,
    /// List only this family of rules
    #[arg(long, value_parser = ["minmax", "intrinsics", "select", "icmp", "casts", "arithmetic", "bitwise", "floats", "pointers", "vectors"])]
    family: Option<String>,
    /// List only folds that occur in this project
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// List only folds with at least this many hits
    #[arg(long, value_name = "N", default_value_t = 0)]
    min_hits: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct Catalog {
    version: u32,
    pub(crate) folds: Vec<Entry>,
}

impl Entry {
    pub(crate) fn new(evidence: Evidence) -> Entry {
        Entry {
            evidence,
            hits: 0,
            project_to_hits: BTreeMap::new(),
            places: Vec::new(),
            novelty: None,
            machine: None,
        }
    }

    pub(crate) fn add_hits(
        &mut self,
        project_to_hits: BTreeMap<String, usize>,
        places: Vec<Place>,
    ) {
        for (project, hits) in project_to_hits {
            *self.project_to_hits.entry(project).or_default() += hits;
            self.hits += hits;
        }
        self.places.extend(places);
        self.places.sort();
    }

    pub(crate) fn is_new(&self) -> bool {
        self.novelty.as_ref().is_some_and(|it| it.is_new)
    }

    /// The files of a pull request, by name.
    pub(crate) fn files(&self) -> Vec<(&'static str, String)> {
        let it = &self.evidence;
        let mut files = vec![
            ("README.md", self.description()),
            ("fold.rules", rule_file([&it.rule])),
            ("example.ll", it.example.clone()),
            ("proof.ll", it.proof.clone()),
        ];
        files.extend((!it.test.is_empty()).then(|| ("test.ll", it.test.clone())));
        files.extend(it.patch.clone().map(|patch| ("patch.cpp", patch)));
        if let Some(machine) = &self.machine {
            let checks = |name: &str| {
                let mnemonics = machine
                    .target
                    .lines()
                    .filter(|line| line.starts_with(char::is_whitespace))
                    .filter_map(|it| it.split_whitespace().next());
                format!(
                    "; CHECK-LABEL: {name}:\n{}",
                    mnemonics.map(|word| format!("; CHECK: {word}\n")).format("")
                )
            };
            let flags = machine
                .llc_flags
                .iter()
                .map(|flag| shlex::try_quote(flag).unwrap_or_default())
                .join(" ");
            let test = format!(
                "; RUN: llc < %s -O3 {flags} | FileCheck %s\n\n{}{}\n{}",
                checks("src"),
                checks("tgt"),
                it.example
            );
            files.extend([
                ("src.s", machine.source.clone()),
                ("tgt.s", machine.target.clone()),
                ("llc-test.ll", test),
            ]);
        }
        files
    }

    pub(crate) fn status(&self) -> &'static str {
        self.novelty.as_ref().map_or("unchecked", |it| if it.is_new { "new" } else { "known" })
    }

    /// What a reviewer would hold against it, what it does to real code included.
    pub(crate) fn objections(&self) -> Vec<&str> {
        let is_worse = self.evidence.effect.as_ref().is_some_and(|it| it.machine_saved < 0);
        let all = self.evidence.objections.iter().map(String::as_str);
        all.chain(is_worse.then_some("more machine code in the corpus")).collect()
    }

    fn scope(&self) -> &'static str {
        if self.evidence.canonical { "canonical" } else { "target-specific" }
    }

    fn saved(&self) -> i64 {
        self.machine.as_ref().map_or(self.evidence.instructions_saved, |it| it.instructions_saved)
    }

    fn description(&self) -> String {
        let it = &self.evidence;
        let or = |list: String, otherwise: &str| {
            if list.is_empty() { otherwise.to_string() } else { list }
        };
        let quoted = |items: &[String]| items.iter().map(|item| format!("`{item}`")).join(", ");
        let mut facts = vec![
            format!(
                "Status: {}{}; {}.",
                self.status(),
                self.novelty.iter().map(|it| format!(" to LLVM {}", it.llvm_version)).format(""),
                self.scope()
            ),
            format!("Instructions saved: {}.", self.saved()),
            format!(
                "Proved at widths: {}. Open: {}.",
                or(it.proved_widths.clone(), "those of the example"),
                or(it.open_widths.clone(), "none")
            ),
            format!(
                "`proof.ll`, whose inputs may be poison or undef unless they are `noundef`: {}.",
                it.proof_verdict
            ),
            format!(
                "Must have one use (names of `example.ll`): {}.",
                or(quoted(&it.one_use), "no value")
            ),
            format!("Flags that survive: {}.", or(quoted(&it.flags), "none")),
        ];
        facts.extend(it.guard_note.iter().map(|note| format!("Of the first rule, {note}.")));
        facts.extend(it.assembly.iter().map(|machine| {
            format!(
                "Machine instructions saved on {}: {}.",
                machine.architecture(),
                machine.instructions_saved
            )
        }));
        facts.extend(it.effect.iter().map(|effect| {
            let Effect { occurrences, ir_saved, machine_saved, regressions, functions, .. } = effect;
            format!(
                "The patch fires at {occurrences} places. In {} of their functions, after `opt -O3`, it saves \
                 {ir_saved} IR and {machine_saved} machine instructions; {regressions} got longer.",
                functions.len()
            )
        }));
        facts.extend(self.objections().iter().map(|reason| format!("**Objection:** {reason}.")));
        if self.novelty.as_ref().is_some_and(|it| it.is_undone) {
            facts.push("**Warning:** InstCombine turns `@tgt` back into `@src`. Adding this fold there would loop.".to_string());
        }
        let hits = self
            .project_to_hits
            .iter()
            .map(|(project, hits)| format!("    {project}: {hits} in all\n"));
        // An indented block shows any name as it is.
        let places =
            hits.chain(self.places.iter().map(|place| {
                format!("    {}\n", place.to_string().replace(char::is_control, " "))
            }))
            .join("");
        let facts = facts.iter().map(|fact| format!("- {fact}\n")).format("");
        format!(
            "# {}\n\n```lisp\n{}\n```\n\n{facts}\n## Occurrences\n\n{}",
            it.name,
            it.rule,
            or(places, "None were found.\n")
        )
    }
}

impl Catalog {
    /// Ranks by what is saved in the corpus, and then by projects and hits. Those for a few
    /// constants follow, and those with objections come last.
    /// Where the user named a target, hits times instructions saved there come first.
    pub(crate) fn new(entries: Vec<Entry>, filter: &Filter) -> Catalog {
        let is_listed = |it: &Entry| {
            (it.is_new() || !filter.new)
                && filter.family.iter().all(|family| *family == it.evidence.family)
                && filter.project.iter().all(|project| it.project_to_hits.contains_key(project))
                && it.hits >= filter.min_hits
        };
        let gain = |it: &Entry| {
            it.machine
                .as_ref()
                .map_or(0, |machine| machine.instructions_saved * it.hits.max(1) as i64)
        };
        let rank = |it: &Entry| {
            let effect =
                it.evidence.effect.as_ref().map_or([0; 2], |it| [it.machine_saved, it.ir_saved]);
            let Evidence { objections, is_specific, .. } = &it.evidence;
            let standing =
                (it.is_new(), objections.is_empty(), effect[0] >= 0, !is_specific, effect);
            Reverse((gain(it), standing, it.project_to_hits.len(), it.hits, it.saved()))
        };
        Catalog {
            version: CATALOG_VERSION,
            folds: entries.into_iter().filter(is_listed).sorted_by_key(rank).collect(),
        }
    }

    /// As Markdown.
    pub(crate) fn table(&self) -> String {
        table(self.folds.iter())
    }

    /// `table`, with the finds that have objections apart.
    fn tables(&self) -> String {
        let (welcome, apart): (Vec<_>, Vec<_>) =
            self.folds.iter().partition(|it| it.objections().is_empty());
        let apart =
            apart.first().map(|_| format!("\n## Set apart\n\n{}", table(apart.iter().copied())));
        table(welcome.into_iter()) + &apart.unwrap_or_default()
    }

    /// Everything that a session's folder shows, by relative path.
    pub(crate) fn files(&self) -> Vec<(PathBuf, String)> {
        let by_family = self.folds.iter().into_group_map_by(|it| &it.evidence.family);
        let family = |(name, entries): (&String, Vec<&Entry>)| {
            format!(";;; {name}\n\n{}", entries.iter().map(|it| &it.evidence.rule).join("\n\n"))
        };
        let rules = rule_file(by_family.into_iter().sorted_by_key(|it| it.0).map(family));
        let json =
            serde_json::to_string_pretty(self).expect("a catalog has only text as keys") + "\n";
        let summaries = [
            ("found.rules", rules),
            ("catalog.md", self.tables()),
            ("catalog.json", json),
            ("catalog.html", session_page(&self.folds)),
        ]
        .map(|(name, text)| (name.into(), text));
        let notable = self.folds.iter().filter(|it| {
            it.is_new() || it.machine.as_ref().is_some_and(|it| it.instructions_saved > 0)
        });
        let folders = notable.flat_map(|it| {
            it.files()
                .into_iter()
                .map(|(name, text)| (["folds", &it.evidence.name, name].iter().collect(), text))
        });
        summaries.into_iter().chain(folders).collect()
    }
}

fn table<'e>(entries: impl Iterator<Item = &'e Entry>) -> String {
    let mut table = Table::new();
    let header =
        ["rule", "status", "scope", "projects", "hits", "saved", "in the corpus", "objections"];
    table.load_style(presets::ASCII_MARKDOWN).set_header(header);
    for it in entries {
        let counts =
            [it.project_to_hits.len() as i64, it.hits as i64, it.saved()].map(|it| it.to_string());
        let effect = it.evidence.effect.iter().filter(|it| !it.functions.is_empty()).map(|it| {
            let Effect { ir_saved, machine_saved, regressions, functions, .. } = it;
            format!(
                "{ir_saved} IR, {machine_saved} machine; {regressions} of {} longer",
                functions.len()
            )
        });
        let names = [it.evidence.name.as_str(), it.status(), it.scope()].map(str::to_string);
        table.add_row(
            names.into_iter().chain(counts).chain([effect.collect(), it.objections().join("; ")]),
        );
    }
    format!("{table}\n")
}

pub(crate) fn rule_file(rules: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    format!("(version 1)\n{}", rules.into_iter().map(|rule| format!("\n{rule}\n")).format(""))
}
