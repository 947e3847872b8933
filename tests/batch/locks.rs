//! Caches and sessions that several processes or machines share.

use std::io::{BufRead, BufReader};

use rusqlite::Connection;

use crate::support::assert_has;
use crate::{BATCH, DISCOVER, PEEPSAT, corpus};

#[test]
fn a_locked_store_is_waited_for_and_named() {
    let folder = corpus(2);
    folder.succeed(&format!("{DISCOVER} in --session s --cache c"));
    let session = "s/session.sqlite";
    for (store, line) in [
        ("c", "peepsat opt in/two/m1.ll --no-builtin-rules --cache c".to_string()),
        ("c", format!("{BATCH} in --out out --cache c")),
        (session, format!("{DISCOVER} in --session s")),
        (session, "peepsat discover --session s --list".into()),
        (session, "peepsat merge s --out t".into()),
    ] {
        let holder = Connection::open(folder.path(store)).unwrap();
        holder.execute_batch("BEGIN EXCLUSIVE").unwrap();
        let mut child = folder.command(&line).spawn().unwrap();
        let mut messages = BufReader::new(child.stderr.take().unwrap()).lines();
        let expected = format!("waiting for another process, which has locked {store}");
        assert_eq!(messages.next().unwrap().unwrap(), expected, "{line}");
        drop(holder);
        let rest: Vec<String> = messages.map(Result::unwrap).collect();
        assert!(child.wait().unwrap().success(), "{line}: {rest:?}");
    }
}

#[test]
fn results_that_another_run_wrote_meanwhile_are_replaced() {
    let folder = corpus(2);
    // This `opt` runs another command on the session when it is asked for its version.
    let other = DISCOVER.replacen("peepsat", &format!("'{PEEPSAT}'"), 1);
    let other = format!("mkdir once 2>&- && {other} in --session s --budget 0s &> other.log");
    folder.script("bin/opt", &format!("{other}; exec opt-22 \"$@\""));
    folder.succeed(&format!("{DISCOVER} in --session s --llvm-bin bin"));
    assert_has(&folder.read("other.log"), " 0 proved rules");
    assert_has(&folder.read("s/found.rules"), "usub.sat");
}

#[test]
fn no_store_needs_shared_memory() {
    let folder = corpus(2);
    folder.succeed(&format!("{DISCOVER} in --session s --cache c"));
    for store in ["c", "s/session.sqlite"] {
        let connection = Connection::open(folder.path(store)).unwrap();
        let mode = connection.pragma_query_value(None, "journal_mode", |it| it.get::<_, String>(0));
        assert_eq!(mode.unwrap(), "delete", "{store}");
    }
}

#[test]
fn what_a_killed_session_left_in_a_write_ahead_log_is_kept() {
    let folder = corpus(2);
    folder.succeed(&format!("{DISCOVER} in --session s"));
    let writer = Connection::open(folder.path("s/session.sqlite")).unwrap();
    writer.execute_batch("PRAGMA journal_mode = WAL; UPDATE rules SET novelty = NULL").unwrap();
    folder.succeed("cp -r s killed");
    assert!(!folder.bytes("killed/session.sqlite-wal").is_empty());
    assert_has(&folder.succeed("peepsat discover --session killed --list").stdout, "unchecked");
    assert!(!folder.path("killed/session.sqlite-wal").exists());
}
