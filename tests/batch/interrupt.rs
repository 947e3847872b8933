//! Ctrl-C, while a prover is at work.
#![cfg(target_os = "linux")]

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::time::Duration;

use signal_hook::consts::SIGINT;

use crate::PEEPSAT;
use crate::support::{Folder, assert_has};

/// In hundredths of a second of CPU time: more than it takes to start.
const WORK_BEFORE_SIGNAL: u64 = 150;

/// No two words above 1 have this product, which takes a prover very long to see.
const FACTORING: &str = "\
define i1 @src(i64 noundef %x, i64 noundef %y) {
  %a = zext i64 %x to i128
  %b = zext i64 %y to i128
  %product = mul i128 %a, %b
  %r = icmp eq i128 %product, 170141183460469231731687303715884105727
  ret i1 %r
}
define i1 @tgt(i64 noundef %x, i64 noundef %y) {
  ret i1 false
}
";

/// Minutes of work: each function is another such problem.
fn hard_module() -> String {
    let source = FACTORING.split_once("define i1 @tgt").unwrap().0;
    let other = |index: u32| {
        source.replace("@src", &format!("@f{index}")).replace("4105727", &format!("{index:06}1"))
    };
    (0..4000).map(other).collect()
}

/// The CPU time of a process and its living children.
fn work(process: &str) -> u64 {
    let read = |name: &str| std::fs::read_to_string(format!("/proc/{process}/{name}"));
    let stat = read("stat").unwrap_or_default();
    let own = stat.split(' ').nth(13).map_or(0, |it| it.parse().unwrap());
    let children = read(&format!("task/{process}/children")).unwrap_or_default();
    own + children.split_whitespace().map(work).sum::<u64>()
}

/// Signals the command's group, as a terminal does.
#[track_caller]
fn interrupt(folder: &Folder, args: &str) {
    let mut command = Command::new("env");
    command.args(["--default-signal=INT", PEEPSAT, "-j1"]).args(args.split(' '));
    command.current_dir(folder.path("")).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.process_group(0).spawn().unwrap();
    let (process, mut start) = (child.id().to_string(), 0);
    while work(&process) < start + WORK_BEFORE_SIGNAL {
        // A discovery has nothing to show until it has opened its session.
        if args.starts_with("discover") && !folder.path("s/session.sqlite").exists() {
            start = work(&process);
        }
        assert_eq!(child.try_wait().unwrap(), None, "{args}: it ended by itself");
        std::thread::sleep(Duration::from_millis(10));
    }
    let kill = format!("kill -INT -- -{}", child.id());
    assert!(Command::new("bash").args(["-c", &kill]).status().unwrap().success());
    assert_eq!(child.wait().unwrap().signal(), Some(SIGINT), "{args}");
}

#[test]
fn a_search_ends_and_leaves_no_result() {
    let folder = Folder::with(&[("a.ll", &hard_module())]);
    for command in
        ["opt -o out.ll --prover z3", "opt -o out.ll --prover auto", "batch --out out --prover z3"]
    {
        interrupt(&folder, &format!("{command} a.ll --no-builtin-rules --cache c"));
        let cache = rusqlite::Connection::open(folder.path("c")).unwrap();
        assert_eq!(cache.query_row("SELECT count(*) FROM entries", [], |it| it.get(0)), Ok(0));
        assert!(!folder.path("out.ll").exists() && !folder.path("out/a.ll").exists());
    }
}

#[test]
fn a_proof_ends_without_a_verdict() {
    interrupt(&Folder::with(&[("pair.ll", FACTORING)]), "verify pair.ll --smt-to 600000");
}

#[test]
fn a_discovery_writes_its_results_and_resumes() {
    let folder = Folder::with(&[]);
    let discover = "discover --ops mul,udiv,urem,xor,shl --size 3 --no-builtin-rules --session s";
    interrupt(&folder, discover);
    assert_eq!(folder.json("s/catalog.json")["version"], 1);
    let resumed = folder.succeed(&format!("peepsat {discover} --budget 0s"));
    assert_has(&resumed.stderr, "searches are left");
}
