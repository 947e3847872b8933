//! Runs peepsat and LLVM's programs on small functions.

use assert_cmd::Command;
use itertools::Itertools;

pub const TRIPLE: &str = "target triple = \"amdgcn-amd-amdhsa\"\n";
/// The expectation that a case comes out as it went in.
pub const STAYS: &str = "";

/// Every case has these parameters. Only `%uniform` and the descriptors are the same in all lanes.
const PARAMETERS: &str = "float %x, float %y, float %z, half %h, half %g, double %d, i32 %a, \
    i32 %b, i64 %l, i16 %s, i8 %u, i1 %p, i32 inreg %uniform, \
    <4 x float> %data, <8 x i32> inreg %image, <4 x i32> inreg %sampler, \
    ptr addrspace(8) inreg %buffer";
const SHORTHANDS: [(&str, &str); 7] = [
    ("@.", "@llvm.amdgcn."),
    ("SAMPLER", "<8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0"),
    ("IMAGE", "<8 x i32> %image, i32 0, i32 0"),
    ("BUFFER", "ptr addrspace(8) %buffer"),
    ("V4", "<4 x float>"),
    ("QNAN", "0x7FF8000000000000"),
    ("SNAN", "0x7FF4000000000000"),
];

/// The standard output and the standard error of a command that must succeed.
#[track_caller]
pub fn run(line: &str, input: &str) -> (String, String) {
    let (program, args) = line.split_once(' ').unwrap();
    let program = if program == "peepsat" { env!("CARGO_BIN_EXE_peepsat") } else { program };
    let output = Command::new(program).args(args.split_whitespace()).write_stdin(input).output();
    let output =
        output.unwrap_or_else(|error| panic!("{program}: {error}; scripts/test installs it"));
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
    assert!(output.status.success(), "{line}\n{stderr}\n{input}");
    (stdout, stderr)
}

/// The module that `peepsat opt` makes, which LLVM's verifier must accept.
#[track_caller]
pub fn optimize(flags: &str, module: &str) -> String {
    let output = run(&format!("peepsat opt - {flags}"), module).0;
    assert_eq!(run("opt-22 -passes=verify -disable-output", &output).1, "", "{output}");
    output
}

pub fn expand(text: &str) -> String {
    SHORTHANDS.iter().fold(text.to_string(), |text, (short, long)| text.replace(short, long))
}

/// A module with a function for each body. A body has `;` between its instructions, and ends in
/// a `ret`.
pub fn module<'b>(attributes: &str, bodies: impl IntoIterator<Item = &'b str>) -> String {
    let function = |(index, body): (usize, &str)| {
        let body = expand(body);
        let returned = body.rsplit_once("ret ").unwrap().1;
        let ty = returned.rsplit_once(' ').map_or(returned, |it| it.0);
        let lines = body.split(';').map(str::trim).join("\n  ");
        format!("define {ty} @case{index}({PARAMETERS}) {attributes} {{\n  {lines}\n}}\n")
    };
    TRIPLE.to_string() + &bodies.into_iter().enumerate().map(function).join("")
}

/// The body of each function, on one line.
pub fn bodies(module: &str) -> Vec<String> {
    let body = |function: &str| {
        function.lines().skip(1).take_while(|&it| it != "}").map(str::trim).join("; ")
    };
    module.split("\ndefine ").skip(1).map(body).collect()
}

/// Checks that the result of each body holds its expected text. The calls that peepsat declares
/// pass LLVM's verifier only with the right types.
#[track_caller]
pub fn check(flags: &str, cases: &[(&str, &str)]) {
    check_with(flags, "", cases);
}

#[track_caller]
pub fn check_with(flags: &str, attributes: &str, cases: &[(&str, &str)]) {
    let input = module(attributes, cases.iter().map(|it| it.0));
    let results = bodies(&input).into_iter().zip_eq(bodies(&optimize(flags, &input)));
    let failure = |((before, after), (_, expected)): ((String, String), &(&str, &str))| {
        let holds = if *expected == STAYS {
            before == after
        } else {
            before != after && after.contains(&expand(expected))
        };
        (!holds).then(|| format!("{before}\n  became   {after}\n  expected {expected}\n"))
    };
    let failures = results.zip(cases).filter_map(failure).join("\n");
    assert!(failures.is_empty(), "with {flags}:\n{failures}");
}

/// The instructions that `llc` emits for each function.
#[track_caller]
pub fn machine_code(flags: &str, module: &str) -> Vec<Vec<String>> {
    let assembly = run(&format!("llc-22 -amdgpu-atomic-optimizer-strategy=None {flags}"), module).0;
    let instructions = |function: &str| {
        let lines = function.split("-- End function").next().unwrap().lines();
        let is_instruction = |line: &&str| {
            line.strip_prefix('\t').is_some_and(|it| it.starts_with(char::is_alphabetic))
        };
        lines.filter(is_instruction).map(|it| it.trim().to_string()).collect()
    };
    assembly.split("-- Begin function").skip(1).map(instructions).collect()
}
