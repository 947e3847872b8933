//! Optimizes each file in `files/` as its lines `; FLAGS for PREFIXES are ...` say.

use std::path::Path;

use itertools::Itertools;

use crate::succeed;

#[test]
fn file_tests_pass_and_are_verified() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/vector/files");
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect_vec();
    assert!(!paths.is_empty());
    for path in paths {
        let (text, path) = (std::fs::read_to_string(&path).unwrap(), path.display());
        let runs =
            text.lines().filter_map(|line| line.strip_prefix("; FLAGS for ")?.split_once(" are "));
        // A `CHECK` line that came back as a comment would match itself.
        let code = text.lines().filter(|line| !line.starts_with(';')).join("\n");
        let check = |(prefixes, flags): (&str, &str)| {
            let optimized = succeed(&format!("peepsat opt - {flags}"), &code);
            succeed("opt-22 -passes=verify -disable-output", &optimized);
            succeed(&format!("FileCheck-22 --check-prefixes={prefixes} {path}"), &optimized);
            succeed(&format!("peepsat verify {path} -"), &optimized);
        };
        assert!(runs.map(check).count() > 0, "{path} has no FLAGS line");
    }
}
