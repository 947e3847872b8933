//! Bad files, crashes, kills and a full disk.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use crate::support::{FOLDS, Folder, assert_has};
use crate::{BATCH, PEEPSAT, corpus};

/// The causes in the summary of a run that must end with status 1.
fn failures(folder: &Folder, flags: &str) -> Vec<String> {
    let run = folder.run(&format!("{BATCH} in --out out {flags}"));
    assert_eq!(run.status, Some(1), "{}", run.stderr);
    let summary = folder.json("out/summary.json");
    let causes = summary["failures"].as_array().unwrap().iter().map(|it| &it["cause"]);
    let causes: Vec<String> = causes.map(|it| it.as_str().unwrap().into()).collect();
    causes.iter().for_each(|cause| assert_has(&run.stderr, cause));
    causes
}

#[test]
fn a_bad_file_costs_itself_alone() {
    let folder = corpus(3);
    folder.succeed(&format!("{BATCH} in --out out"));
    folder.write("in/two/m1.ll", FOLDS.replace("%x, %min", "%x, %nothing"));
    std::os::unix::fs::symlink("gone", folder.path("in/a.ll")).unwrap();
    folder.succeed("mkfifo in/b.ll");
    let causes = failures(&folder, "");
    let expected = ["in/a.ll: No such file", "in/b.ll: not a regular file", "in/two/m1.ll:3:"];
    assert_eq!(causes.len(), expected.len());
    causes.iter().zip(expected).for_each(|(cause, part)| assert_has(cause, part));
    assert_eq!(folder.json("out/summary.json")["modules"], 2);
    assert!(!folder.path("out/two/m1.ll").exists(), "the output of the old text must go");
}

#[test]
fn a_crash_costs_one_file_which_is_tried_again() {
    let folder = corpus(4);
    folder.put("small.ll", "");
    folder.succeed("llvm-as-22 small.ll -o in/crash.bc");
    folder.put("in/large.ll", format!("{FOLDS};{}", " ".repeat(5000)));
    folder.script("bin/llvm-as", r#"exec llvm-as-22 "$@""#);
    let crash = r#"[[ $1 == --version || -e mended ]] || kill -ABRT $PPID; exec llvm-dis-22 "$@""#;
    folder.script("bin/llvm-dis", crash);
    let causes = failures(&folder, "--llvm-bin bin -j 1");
    assert_eq!(causes.len(), 1);
    assert_has(&causes[0], "in/crash.bc: the worker died (signal: 6 (SIGABRT)");
    folder.write("mended", "");
    let run = folder.succeed(&format!("{BATCH} in --out out --llvm-bin bin"));
    assert_has(&run.stderr, "searched 1, from the cache 0, finished before 5");
}

#[test]
#[cfg(target_os = "linux")]
fn a_module_that_overruns_its_memory_costs_itself_alone() {
    let folder = corpus(2);
    std::fs::File::create(folder.path("in/huge.ll")).unwrap().set_len(400 << 20).unwrap();
    folder.succeed("mv in/huge.ll in/two");
    let causes = failures(&folder, "--memory-limit 300 -j 1");
    assert_eq!(causes.len(), 1);
    assert_has(&causes[0], "huge.ll");
    assert_has(&causes[0], "it needs more than --memory-limit 300");
    assert_eq!(folder.json("out/summary.json")["modules"], 2);
}

#[test]
fn a_killed_run_resumes_to_the_same_bytes() {
    let folder = corpus(40);
    folder.succeed(&format!("{BATCH} in --out calm"));
    let calm = folder.tree("calm");
    let done = || std::fs::read_dir(folder.path("out/.peepsat/done")).map_or(0, Iterator::count);
    // Ctrl-C reaches the whole group, and `kill -9` the group or just the first process.
    for (signal, group) in [("INT", "-"), ("KILL", "-"), ("KILL", "")].repeat(2) {
        let before = done();
        let mut command = folder.command(&format!("{BATCH} in --out out"));
        let mut child = command.process_group(0).spawn().unwrap();
        while done() == before && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        if child.try_wait().unwrap().is_none() {
            let kill = format!("kill -{signal} -- {group}{}", child.id());
            Command::new("bash").args(["-c", &kill]).status().unwrap();
        }
        child.wait().unwrap();
        assert!(folder.tree("out").iter().all(|(name, hash)| calm[name] == *hash));
    }
    let finished = done();
    let resumed = folder.succeed(&format!("{BATCH} in --out out")).stderr;
    assert!(resumed.trim().rsplit(' ').next().unwrap().parse::<usize>().unwrap() >= finished);
    assert_eq!(folder.tree("out"), calm);
}

#[test]
fn a_failed_write_stops_the_run_and_leaves_no_part_of_a_file() {
    let folder = corpus(2);
    folder.put("in/large.ll", FOLDS.to_string() + &"; a line that fills the disk\n".repeat(9000));
    folder.succeed(&format!("{BATCH} in --out calm"));
    folder.script("limited", &format!("trap '' XFSZ; ulimit -f 100; exec '{PEEPSAT}' \"$@\""));
    let line = format!("{BATCH} in --out out");
    let run = folder.run(&line.replacen("peepsat", "bash limited", 1));
    assert_eq!(run.status, Some(2), "{}", run.stderr);
    assert_has(&run.stderr, "out/large.ll: File too large");
    assert!(!folder.path("out/large.ll").exists());
    folder.succeed(&line);
    assert_eq!(folder.tree("out"), folder.tree("calm"));
}

#[test]
fn damaged_records_are_done_again_and_a_newer_run_is_refused() {
    let folder = corpus(2);
    folder.succeed(&format!("{BATCH} in --out out"));
    let calm = folder.tree("out");
    for record in std::fs::read_dir(folder.path("out/.peepsat/done")).unwrap() {
        let path = record.unwrap().path();
        std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replace("usub", "uadd"))
            .unwrap();
    }
    assert_has(&folder.succeed(&format!("{BATCH} in --out out")).stderr, "finished before 0");
    assert_eq!(folder.tree("out"), calm);
    folder.write("out/.peepsat/run.json", r#"{"version": 2}"#);
    assert_has(&folder.refuse(&format!("{BATCH} in --out out")), "upgrade peepsat");
    assert_eq!(folder.tree("out"), calm);
}

#[test]
fn two_runs_in_one_folder_take_turns() {
    let folder = corpus(6);
    let children = [0, 1].map(|_| folder.command(&format!("{BATCH} in -o out")).spawn().unwrap());
    let outputs = children.map(|child| child.wait_with_output().unwrap());
    assert!(outputs.iter().all(|it| it.status.success()));
    let messages = outputs.map(|it| String::from_utf8(it.stderr).unwrap()).concat();
    assert_has(&messages, "searched 6");
    assert_has(&messages, "finished before 6");
}
