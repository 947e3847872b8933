//! Vector code through `opt`, `verify`, `explain` and `discover`. These tests need LLVM 22.

mod commands;
mod files;
mod rules;
#[cfg(target_arch = "x86_64")]
mod x86;

use assert_cmd::Command;

/// The status and the output of a command line of words without spaces, with `input` on its
/// standard input. `peepsat` is the binary under test.
fn run(line: &str, input: &str) -> (i32, String) {
    let (program, args) = line.split_once(' ').unwrap_or((line, ""));
    let program = if program == "peepsat" { env!("CARGO_BIN_EXE_peepsat") } else { program };
    let output = Command::new(program).args(args.split_whitespace()).write_stdin(input).output();
    let output =
        output.unwrap_or_else(|error| panic!("{program}: {error}; scripts/test installs it"));
    let status = output.status.code().unwrap_or(-1);
    let is_silent = status != 0 && output.stdout.is_empty();
    (status, String::from_utf8(if is_silent { output.stderr } else { output.stdout }).unwrap())
}

#[track_caller]
fn succeed(line: &str, input: &str) -> String {
    let (status, output) = run(line, input);
    assert_eq!(status, 0, "{line}\n{output}");
    output
}
