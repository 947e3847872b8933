//! Cycles, from the scheduling models of `llvm-mca`.

use std::fmt::Write;

use serde::Deserialize;

use super::probe::{Compiler, Probe};
use crate::error::Error;
use crate::semantics::Op;
use crate::target::llvm::Tools;
use crate::target::{Assembly, Request, Use};

/// Times machine code on one CPU.
pub(super) struct Timer<'a> {
    tools: &'a Tools,
    flags: Vec<String>,
    /// The lines of a function that does nothing, which are left out.
    frame: &'a str,
    /// The cycles that fill and drain the pipeline.
    depth: i32,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Report {
    code_regions: Vec<Region>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Region {
    name: String,
    summary_view: Summary,
    instruction_info_view: Instructions,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Summary {
    total_cycles: i32,
    block_r_throughput: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Instructions {
    instruction_list: Vec<Instruction>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Instruction {
    latency: i32,
}

impl<'a> Timer<'a> {
    /// Fails where `llvm-mca` is missing or has no model of `cpu`.
    pub(super) fn new(
        compiler: &Compiler<'a>,
        cpu: &str,
        empty: &'a Assembly,
    ) -> Result<Timer<'a>, Error> {
        let flags = Request { cpu: Some(cpu.to_string()), ..compiler.request.clone() }.llc_flags();
        let mut timer = Timer { tools: compiler.tools, flags, frame: &empty.text, depth: 0 };
        let mut sum = Probe::default();
        let args = [sum.input(32), sum.input(32)];
        sum.result = Some((sum.terms.operation(Op::Add, 32, &args), Use::Value));
        for region in timer.simulate(&compiler.compile(&[sum])?)? {
            let busy: i32 =
                region.instruction_info_view.instruction_list.iter().map(|it| it.latency).sum();
            timer.depth = (region.summary_view.total_cycles - busy).max(0);
        }
        Ok(timer)
    }

    /// The latency and the reciprocal throughput of each function, in thousandths of a cycle.
    pub(super) fn cycles(
        &self,
        codes: &[Option<Assembly>],
    ) -> Result<Vec<Option<(i32, i32)>>, Error> {
        let mut cycles = vec![None; codes.len()];
        let mut work = vec![(0, codes)];
        while let Some((start, part)) = work.pop() {
            // Some models crash on some instructions, which then go untimed.
            let regions = match self.simulate(part) {
                Err(Error::Llvm(_)) => {
                    let (first, second) = part.split_at(part.len() / 2);
                    let halves = [(start, first), (start + first.len(), second)];
                    work.extend(halves.into_iter().filter(|_| !first.is_empty()));
                    continue;
                }
                regions => regions?,
            };
            for Region { name, summary_view, .. } in regions {
                let latency = 1000 * (summary_view.total_cycles - self.depth).max(0);
                let throughput = 10 * (100.0 * summary_view.block_r_throughput).round() as i32;
                let place = name.parse().ok().and_then(|at: usize| cycles.get_mut(start + at));
                if let Some(place) = place {
                    *place = Some((latency, throughput));
                }
            }
        }
        Ok(cycles)
    }

    fn simulate(&self, codes: &[Option<Assembly>]) -> Result<Vec<Region>, Error> {
        let mut source = String::new();
        for (at, code) in codes.iter().enumerate() {
            let lines = code.iter().flat_map(|code| code.text.lines());
            _ = writeln!(source, "# LLVM-MCA-BEGIN {at}");
            // Batches of probes repeat their labels, and the simulation follows no branch.
            for line in lines.filter(|line| line.starts_with('\t')) {
                if !self.frame.lines().any(|it| it == line) {
                    _ = writeln!(source, "{}", line.replace(".LBB", "block"));
                }
            }
            _ = writeln!(source, "# LLVM-MCA-END");
        }
        let fixed = [
            "--iterations=1",
            "--json",
            "--disable-symbolication",
            "--resource-pressure=0",
            "--skip-unsupported-instructions=any",
        ];
        let args: Vec<&str> = self.flags.iter().map(String::as_str).chain(fixed).collect();
        let report = self.tools.run("llvm-mca", &args, source.as_bytes())?;
        let unreadable =
            |error| Error::Llvm(format!("cannot read the report of `llvm-mca`: {error}"));
        Ok(serde_json::from_slice::<Report>(&report).map_err(unreadable)?.code_regions)
    }
}
