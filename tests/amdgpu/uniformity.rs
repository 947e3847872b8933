//! The uniformity analysis, seen through the `readfirstlane`s that it removes.

use fastrand::Rng;
use itertools::Itertools;

use crate::interpreter::{Start, execute, functions};
use crate::support::{STAYS, TRIPLE, check, optimize, run};

const PROGRAMS: usize = 60;
const FLAGS: &str = "--cost ir --mcpu gfx1030";

#[test]
fn sources_joins_and_loops() {
    let reading =
        |body: &str| format!("{body}; %r = call i32 @.readfirstlane.i32(i32 %v); ret i32 %r");
    let load = |kind: &str, space: u32| {
        reading(&format!(
            "%q = inttoptr i32 %uniform to ptr addrspace({space}); %v = load {kind} i32, ptr addrspace({space}) %q"
        ))
    };
    let join = |value: &str| {
        reading(&format!(
            "entry:; %c = icmp ult i32 {value}, 9; br i1 %c, label %then, label %join; then:; store i32 0, ptr addrspace(3) null; \
             br label %join; join:; %v = phi i32 [ 3, %entry ], [ 5, %then ]"
        ))
    };
    let after_loop = |limit: &str| {
        reading(&format!(
            "entry:; br label %loop; loop:; %i = phi i32 [ 1, %entry ], [ %v, %loop ]; %v = mul i32 %i, 3; \
             %c = icmp ult i32 %v, {limit}; br i1 %c, label %loop, label %exit; exit:"
        ))
    };
    check(
        FLAGS,
        &[
            (&reading("%v = call i32 @.workgroup.id.y()"), "ret i32 %v"),
            (&reading("%v = call i32 @.workitem.id.x()"), STAYS),
            (&load("", 1), "ret i32 %v"),
            (&load("", 5), STAYS),
            (&load("", 0), STAYS),
            (&load("volatile", 1), STAYS),
            (&reading("%v = atomicrmw add ptr addrspace(3) null, i32 1 monotonic"), STAYS),
            (&join("%uniform"), "ret i32 %v"),
            (&join("%a"), STAYS),
            (&after_loop("%uniform"), "ret i32 %v"),
            (&after_loop("%a"), STAYS),
        ],
    );
}

/// Writes structured code over variables in memory, which `mem2reg` then turns into phis.
struct Writer {
    rng: Rng,
    lines: Vec<String>,
    serial: usize,
}

impl Writer {
    fn name(&mut self) -> String {
        self.serial += 1;
        format!("n{}", self.serial)
    }

    fn value(&mut self, text: String) -> String {
        let name = self.name();
        self.lines.push(format!("%{name} = {text}"));
        format!("%{name}")
    }

    fn operand(&mut self) -> String {
        match self.rng.u8(..12) {
            0 => "%own".to_string(),
            1..4 => "%uniform".to_string(),
            _ => {
                let variable = self.rng.u8(..3);
                self.value(format!("load i32, ptr addrspace(5) %variable{variable}"))
            }
        }
    }

    fn branch(&mut self, yes: &str, no: &str) {
        let tested = if self.rng.u8(..3) == 0 { "%own".to_string() } else { self.operand() };
        let other = self.operand();
        let sum = self.value(format!("add i32 {tested}, {other}"));
        let bit = self.value(format!("and i32 {sum}, 4"));
        let condition = self.value(format!("icmp eq i32 {bit}, 0"));
        self.lines.push(format!("br i1 {condition}, label %{yes}, label %{no}"));
    }

    /// `exits` are the headers and the ends of the enclosing loops.
    fn statements(&mut self, depth: u32, exits: &[String]) {
        for _ in 0..self.rng.u8(2..5) {
            let [first, second, end] = [(); 3].map(|()| self.name());
            match self.rng.u8(..if depth == 0 { 5 } else { 8 }) {
                0 | 1 => {
                    let (operand, step, variable) =
                        (self.operand(), self.rng.u8(1..8), self.rng.u8(..3));
                    let sum = self.value(format!("add i32 {operand}, {step}"));
                    self.lines
                        .push(format!("store i32 {sum}, ptr addrspace(5) %variable{variable}"));
                }
                4 if !exits.is_empty() => {
                    let exit = &exits[self.rng.usize(..exits.len())];
                    self.branch(exit, &end);
                    self.lines.push(format!("{end}:"));
                }
                2..5 => {
                    let operand = self.operand();
                    let first = self
                        .value(format!("call i32 @llvm.amdgcn.readfirstlane.i32(i32 {operand})"));
                    self.lines.push(format!("store i32 {first}, ptr addrspace(1) %out"));
                }
                5 | 6 => {
                    self.branch(&first, &second);
                    for label in [first, second] {
                        self.lines.push(format!("{label}:"));
                        self.statements(depth - 1, exits);
                        self.lines.push(format!("br label %{end}"));
                    }
                    self.lines.push(format!("{end}:"));
                }
                _ => {
                    self.lines.extend([format!("br label %{first}"), format!("{first}:")]);
                    let fuel = self.value("load i32, ptr addrspace(5) %fuel".to_string());
                    let (used, has_fuel) = (
                        self.value(format!("add i32 {fuel}, 1")),
                        self.value(format!("icmp ult i32 {fuel}, 9")),
                    );
                    self.lines.push(format!("store i32 {used}, ptr addrspace(5) %fuel"));
                    self.lines.extend([
                        format!("br i1 {has_fuel}, label %{second}, label %{end}"),
                        format!("{second}:"),
                    ]);
                    self.statements(depth - 1, &[exits, &[first.clone(), end.clone()]].concat());
                    self.lines.extend([format!("br label %{first}"), format!("{end}:")]);
                }
            }
        }
    }
}

#[test]
fn removed_reads_change_nothing_in_generated_programs() {
    let function = |seed: usize| {
        let mut writer = Writer { rng: Rng::with_seed(seed as u64), lines: Vec::new(), serial: 0 };
        for name in ["variable0", "variable1", "variable2", "fuel"] {
            writer.lines.push(format!(
                "%{name} = alloca i32, addrspace(5)\nstore i32 0, ptr addrspace(5) %{name}"
            ));
        }
        writer.statements(3, &[]);
        let body = writer.lines.join("\n");
        format!(
            "define void @case{seed}(i32 inreg %uniform, i32 %own, ptr addrspace(1) %out) {{\nentry:\n{body}\nret void\n}}\n"
        )
    };
    let input = run(
        "opt-22 -S -passes=mem2reg",
        &(TRIPLE.to_string() + &(0..PROGRAMS).map(function).join("")),
    )
    .0;
    let input = input.lines().map(|line| line.split(';').next().unwrap().trim_end()).join("\n");
    // The names of the reads that went say which ones the analysis calls uniform.
    let output = optimize(FLAGS, &input);
    let (mut rng, mut removed) = (Rng::with_seed(1), 0);
    for (before, after) in functions(&input).into_iter().zip_eq(functions(&output)) {
        let without =
            |line: &str| match line.split_once(" = call i32 @llvm.amdgcn.readfirstlane.i32(") {
                Some((name, operand)) if !after.contains(&format!("{name} = call")) => {
                    format!("{name} = freeze {operand}")
                }
                _ => line.to_string(),
            };
        let changed = before.lines().map(without).join("\n");
        removed += changed.matches("freeze").count();
        for _ in 0..4 {
            let own = (0..32).map(|_| Some(rng.u64(..8))).collect();
            let arguments =
                [("%uniform".to_string(), vec![Some(rng.u64(..8)); 32]), ("%own".to_string(), own)];
            let start = Start {
                size: 32,
                active: rng.u64(1..1 << 32),
                helpers: 0,
                memory: 0,
                arguments: arguments.into(),
            };
            assert_eq!(execute(before, &start), execute(&changed, &start), "{changed}");
        }
    }
    assert!(removed > PROGRAMS && output.matches("= call").count() > PROGRAMS, "{removed} removed");
}
