//! `--shard`, `merge` and the Dask driver.

use std::process::Command;

use crate::support::{FOLDS, Folder, assert_has, in_project};
use crate::{BATCH, PEEPSAT, corpus};

const DISCOVER: &str = "peepsat discover --no-builtin-rules --effort fast";

#[test]
fn merged_shards_equal_a_single_run() {
    let folder = corpus(9);
    folder.put("in/bad.ll", "define");
    folder.run(&format!("{BATCH} in --out single"));
    let shard = |index: usize| {
        folder.run(&format!("{BATCH} in --out {index} --shard {index}/3"));
        folder.json(&format!("{index}/summary.json"))["modules"].as_u64().unwrap()
    };
    let sizes = [1, 2, 3].map(shard);
    assert!(sizes.iter().sum::<u64>() == 9 && !sizes.contains(&9), "{sizes:?}");
    assert_has(&folder.run("peepsat merge 1 3 --out part").stderr, "these are there: 1/3, 3/3");
    assert_eq!(folder.run("peepsat merge 2 part 1 --out all").status, Some(1));
    assert_eq!(folder.tree("all"), folder.tree("single"));
    assert_has(&folder.run(&format!("{BATCH} in --out all")).stderr, "finished before 9");
    let warm = folder.run(&format!("{BATCH} in --out warm --cache all/.peepsat/cache.sqlite"));
    assert_has(&warm.stderr, "from the cache 9");
    // A new module moves no other to another shard.
    folder.put("in/a.ll", FOLDS);
    let again = folder.run(&format!("{BATCH} in --out 1 --shard 1/3"));
    assert_has(&again.stderr, &format!("finished before {}", sizes[0]));
}

#[test]
fn runs_that_do_not_belong_together_are_refused() {
    let folder = corpus(2);
    for args in ["-o a", "-o flags --llvm-version 15", "-o spoiled", "-o open"] {
        folder.succeed(&format!("{BATCH} in {args}"));
    }
    folder.write("spoiled/two/m1.ll", "");
    std::fs::remove_file(folder.path("open/.peepsat/run.json")).unwrap();
    folder.write("in/two/m1.ll", FOLDS);
    folder.succeed(&format!("{BATCH} in -o edited"));
    for (parts, message) in [
        ("a flags", "other flags"),
        ("a edited", "two/m1.ll is another module"),
        ("spoiled", "two/m1.ll is missing or changed"),
        ("a open", "not finished"),
        ("a in", "neither a run nor a session"),
        ("a a/.peepsat/cache.sqlite", "different kinds"),
    ] {
        assert_has(&folder.refuse(&format!("peepsat merge {parts} --out all")), message);
    }
}

fn patterns() -> Folder {
    let folder = corpus(2);
    let body = "%a = and i8 %y, -9\n %b = xor i8 %x, %a\n %r = xor i8 %b, 8\n ret i8 %r";
    folder.put("in/two/flip.ll", format!("define i8 @flip(i8 %x, i8 %y) {{\n {body}\n}}\n"));
    folder
}

#[test]
fn merged_sessions_and_caches_hold_the_finds_of_a_single_one() {
    let folder = patterns();
    assert_has(&folder.succeed(&format!("{DISCOVER} in --session s")).stderr, "2 proved rules");
    let found = |index: usize| {
        folder.succeed(&format!(
            "{DISCOVER} in --session {index} --shard {index}/3 --cache c{index}"
        ));
        folder.json(&format!("{index}/catalog.json"))["folds"].as_array().unwrap().len()
    };
    assert_eq!([1, 2, 3].map(found).iter().sum::<usize>(), 2);
    folder.succeed("peepsat merge 1 2 3 2 --out all");
    assert_eq!(folder.read("all/catalog.json"), folder.read("s/catalog.json"));
    let resumed = folder.succeed(&format!("{DISCOVER} in --session all --budget 0s"));
    assert!(!resumed.stderr.contains("are left"));
    folder.succeed("peepsat merge c1 c2 c3 --out c");
    let cache = folder.bytes("c");
    folder.succeed(&format!("{DISCOVER} in --session warm --cache c"));
    assert_eq!(folder.read("warm/catalog.json"), folder.read("s/catalog.json"));
    assert_eq!(folder.bytes("c"), cache, "every search is a hit, so nothing is stored");
    folder.succeed(&format!("{DISCOVER} in --session arm --mtriple aarch64 --budget 0s"));
    assert_has(&folder.refuse("peepsat merge s arm --out mixed"), "the costs differ");
}

/// The status and the messages of the driver on a cluster of two workers on loopback.
fn drive(folder: &Folder, args: &str) -> (Option<i32>, String) {
    let mut command = Command::new(in_project("target/dask/bin/python"));
    command.arg(in_project("scripts/batch_dask.py")).current_dir(folder.path(""));
    command.args(["--workers", "2", "--peepsat", "./wrapper"]).args(args.split_whitespace());
    let output = command.output().expect("scripts/test installs Dask");
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn dask_outlives_a_killed_worker_and_a_killed_shard() {
    let folder = corpus(60);
    // Each victim dies once, after its shard has finished a module.
    let wrapper = format!(
        r#"if [[ $3 == --shard=[12]/3 ]] && mkdir "killed-${{3:8:1}}" 2>/dev/null; then
             '{PEEPSAT}' "$@" &
             until compgen -G "${{4#--out=}}/.peepsat/done/*" >/dev/null; do sleep 0.01; done
             if [[ $3 == *1/3 ]]; then kill -9 $PPID; else kill -9 $! $$; fi
           else
             echo "$3" >> calm-starts
             exec '{PEEPSAT}' "$@"
           fi"#
    );
    folder.script("wrapper", &wrapper);
    let (status, messages) =
        drive(&folder, "--shards 3 --out all batch in --no-builtin-rules --no-times");
    assert_eq!(status, Some(0), "{messages}");
    assert!(folder.path("killed-1").exists() && folder.path("killed-2").exists());
    ["1/3", "2/3"].iter().for_each(|shard| assert_has(&folder.read("calm-starts"), shard));
    folder.succeed(&format!("{BATCH} in --out single"));
    assert_eq!(folder.tree("all"), folder.tree("single"));
}

#[test]
fn dask_runs_discover_and_stops_at_a_mistake() {
    let folder = patterns();
    folder.script("wrapper", &format!("exec '{PEEPSAT}' \"$@\""));
    let (status, messages) = drive(&folder, &format!("--shards 2 --out all {} in", &DISCOVER[8..]));
    assert_eq!(status, Some(0), "{messages}");
    assert_has(&messages, "2 proved rules");
    let (status, messages) = drive(&folder, "--out other batch absent");
    assert_eq!(status, Some(2));
    assert_has(&messages, "error: absent: No such file");
}
