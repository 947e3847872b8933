//! Cost tables and what `opt` does with them, through the command line. Needs LLVM 22.

mod calibrate;
mod choice;
mod forms;
mod measure;
mod roots;
mod tables;

use assert_cmd::Command;

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

/// `args` are separated by spaces.
fn run(mut command: Command, args: &str, input: &str) -> Run {
    let output = command.args(args.split_whitespace()).write_stdin(input).output().unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    Run {
        status: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

fn peepsat(args: &str, input: &str) -> Run {
    run(Command::new(env!("CARGO_BIN_EXE_peepsat")), args, input)
}

fn optimize(flags: &str, module: &str) -> String {
    let done = peepsat(&format!("opt - {flags}"), module);
    assert_eq!(done.status, 0, "{}", done.stderr);
    done.stdout
}

fn machine_instructions(flags: &str, module: &str) -> usize {
    let done = run(Command::new("llc-22"), &format!("-O3 {flags}"), module);
    assert_eq!(done.status, 0, "{}", done.stderr);
    let is_instruction = |line: &&str| line.starts_with('\t') && !line.starts_with("\t.");
    done.stdout.lines().filter(is_instruction).count()
}

fn shipped(name: &str) -> String {
    let path = format!("{}/src/target/tables/{name}.costs", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap()
}
