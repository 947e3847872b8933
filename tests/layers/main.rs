//! The shape of the source: imports run one way, and only the gate changes a function.

mod imports;

use std::collections::BTreeSet;

use imports::{File, Source};

/// A folder may import those of earlier rows, and those to its left.
const LAYERS: [&[&str]; 8] = [
    &["error", "files"],
    &["semantics"],
    &["ir", "solve"],
    &["gate"],
    &["rules", "target"],
    &["search"],
    &["optimize", "verify", "page"],
    &["batch", "discover", "cli", "fuzz"],
];

/// Imports that the order would allow, and the design does not.
const BARRED: [(&str, &str); 3] = [("semantics", "error"), ("semantics", "files"), ("solve", "ir")];

/// All that a proposer may know of the solver: what a proof may cost, and how it was made.
const OPEN_TO_SEARCH: [&str; 3] = ["Budget", "Method", "Prover"];

fn rank(file: &File) -> usize {
    let rank = LAYERS.concat().iter().position(|&folder| folder == file.folder());
    rank.unwrap_or_else(|| panic!("{} is in no layer", file.path))
}

#[test]
fn imports_run_one_way() {
    let source = Source::read();
    let mut wrong = BTreeSet::new();
    for (from, to, name) in source.imports().filter(|it| !it.0.module.is_empty()) {
        let folders = (from.folder(), to.folder());
        let reaches_solver = folders == ("search", "solve") && !OPEN_TO_SEARCH.contains(&name);
        if to.module.is_empty()
            || rank(to) > rank(from)
            || BARRED.contains(&folders)
            || reaches_solver
        {
            wrong.insert(format!("{} imports {name} from {}", from.path, to.path));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn no_files_import_each_other() {
    let source = Source::read();
    let edges: BTreeSet<(&str, &str)> =
        source.imports().map(|(from, to, _)| (&from.path[..], &to.path[..])).collect();
    assert!(edges.contains(&("gate/edit.rs", "gate/judge/proof.rs")), "re-exports are followed");
    let reaches = |start: &str, goal: &str| {
        let (mut seen, mut work) = (BTreeSet::new(), vec![start]);
        while let Some(file) = work.pop() {
            let next = edges.range((file, "")..).take_while(|edge| edge.0 == file);
            work.extend(next.map(|edge| edge.1).filter(|&to| seen.insert(to)));
        }
        seen.contains(goal)
    };
    let cyclic = edges.iter().filter(|(from, to)| reaches(to, from));
    let cyclic: Vec<String> = cyclic.map(|(from, to)| format!("{from} -> {to}")).collect();
    assert!(cyclic.is_empty(), "{cyclic:#?}");
}

#[test]
fn only_the_gate_can_change_a_function() {
    let source = Source::read();
    let changes = |file: &&File| {
        let mut words = file.tokens.windows(3);
        words.any(|it| it[0] == "mut" && it[1] == "Function" && it[2] != "::")
    };
    let folders: BTreeSet<&str> = source.files.iter().filter(changes).map(File::folder).collect();
    assert_eq!(folders, BTreeSet::from(["gate", "ir"]));
}
