//! Writes the lit test of a patch.
//!
//! Invariant: each check line is what the user's InstCombine makes of the function as the patch
//! leaves it, so the test passes without being regenerated.

mod cases;
mod sample;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bstr::ByteSlice;
use itertools::Itertools;

pub(crate) use sample::Sample;

use super::opcodes::{INSTCOMBINE, opcodes};
use crate::error::Error;
use crate::rules::Rule;
use crate::target::llvm::Tools;
use cases::{Case, twisted};

/// How many choices of constants are tried for one that InstCombine leaves as it is.
const CHOICES: usize = 8;

/// A test without its `RUN` line.
#[derive(Default)]
pub(crate) struct Test {
    functions: Vec<String>,
    declarations: BTreeSet<String>,
    /// The rules whose left side InstCombine changed in every example, if they have any.
    pub(crate) preempted: Vec<String>,
}

impl Test {
    /// All cases for the first rule, and one for each other. `example` is the first one's.
    pub(crate) fn of(
        tools: &Tools,
        rules: &[Arc<Rule>],
        example: Option<Sample>,
    ) -> Result<Test, Error> {
        let mut test = Test::default();
        for (index, rule) in rules.iter().enumerate().filter(|it| !it.1.crosses_lanes()) {
            let Some(trees) = rule.trees() else { continue };
            let given = example.clone().filter(|_| index == 0);
            let choices = given.into_iter().chain(Sample::draw(rule, &trees, CHOICES)).collect();
            let name = if index == 0 { "fold".to_string() } else { format!("variant{index}") };
            let plain = Case::plain(&name, choices);
            let write = |case: &Case, sample: &Sample, names: [&str; 2]| {
                case.module(rule, &trees, sample, names)
            };
            let added = test.add(tools, &[plain], &write, index == 0)?.pop().flatten();
            test.preempted.extend(added.as_ref().is_none_or(|it| !it.1).then(|| rule.name.clone()));
            if let (Some((sample, is_stable)), 0) = (added, index) {
                test.add(tools, &twisted(rule, &trees, &sample), &write, !is_stable)?;
            }
        }
        Ok(test)
    }

    /// `None` if it has no case.
    pub(crate) fn text(&self, passes: &str) -> Option<String> {
        let declarations = self.declarations.iter().map(|it| format!("\n{it}")).join("");
        let end = if declarations.is_empty() { "" } else { "\n" };
        let functions = Some(self.functions.join("\n")).filter(|it| !it.is_empty())?;
        Some(format!(
            "; RUN: opt < %s {passes} -S | FileCheck %s\n\n{functions}{declarations}{end}"
        ))
    }

    /// Returns the constants of each case, and whether InstCombine leaves its function as it is.
    /// A positive case that it does not leave so tests nothing, and is left out unless `is_forced`.
    fn add(
        &mut self,
        tools: &Tools,
        cases: &[Case],
        write: &impl Fn(&Case, &Sample, [&str; 2]) -> Option<String>,
        is_forced: bool,
    ) -> Result<Vec<Option<(Sample, bool)>>, Error> {
        let names =
            |case: &Case, at: usize| ["in", "out"].map(|it| format!("{}.{at}.{it}", case.name));
        let mut modules = cases.iter().flat_map(|case| {
            let written =
                move |(at, sample)| write(case, sample, names(case, at).each_ref().map(|it| &**it));
            case.choices.iter().enumerate().filter_map(written)
        });
        let text = modules.join("\n");
        let (declared, defined): (Vec<&str>, Vec<&str>) =
            text.lines().partition(|it| it.starts_with("declare "));
        let text = defined.into_iter().chain(declared.iter().copied().unique()).join("\n") + "\n";
        let combined = tools.run("opt", &["-S", INSTCOMBINE], text.as_bytes())?;
        let [old, new] = [opcodes(text.as_bytes())?, opcodes(&combined)?];
        let combined = combined.to_str_lossy();
        let [inputs, outputs] = [functions(&text), functions(&combined)];
        let choose = |case: &Case| {
            let written =
                (0..case.choices.len()).filter(|&at| old.contains_key(&names(case, at)[0]));
            let is_stable =
                |at: usize| old.get(&names(case, at)[0]) == new.get(&names(case, at)[0]);
            let at = written.min_by_key(|&at| !is_stable(at))?;
            (is_stable(at) || is_forced || case.is_negative()).then_some(())?;
            let [input, output] = names(case, at);
            let (head, body) = inputs.get(&*input)?.split_once('\n')?;
            let comment = case.comment.replace(char::is_control, " ").replace(':', "");
            let comment = if comment.is_empty() { comment } else { format!("; {comment}\n") };
            let checks = check_lines(&outputs.get(&*output)?.replacen(&output, &case.name, 1));
            let used = declared.iter().filter(|it| {
                it.split(['@', '(']).nth(1).is_some_and(|it| body.contains(&format!("@{it}(")))
            });
            self.declarations.extend(used.map(|it| it.to_string()));
            self.functions.push(format!(
                "{comment}{}\n{checks};\n{body}}}\n",
                head.replacen(&input, &case.name, 1)
            ));
            Some((case.choices[at].clone(), is_stable(at)))
        };
        Ok(cases.iter().map(choose).collect())
    }
}

/// The text of each function by its name, from `define` to before the last brace.
fn functions(module: &str) -> BTreeMap<&str, &str> {
    let starts = module.match_indices("define ").map(|it| &module[it.0..]);
    let named =
        |text| Some((str::split(text, ['@', '(']).nth(1)?, &text[..=str::find(text, "\n}")?]));
    starts.filter_map(named).collect()
}

/// In the form of LLVM's `update_test_checks.py`.
fn check_lines(function: &str) -> String {
    let mut seen = BTreeSet::new();
    let mut pieces = function.split('%');
    let mut text = pieces.next().unwrap_or_default().to_string();
    for piece in pieces {
        let end = piece.find(|it: char| !it.is_ascii_alphanumeric() && !"._".contains(it));
        let (name, rest) = piece.split_at(end.unwrap_or(piece.len()));
        let prefix = if name.starts_with(char::is_numeric) { "TMP" } else { "" };
        let definition = if seen.insert(name) { ":%.*" } else { "" };
        text += &format!(
            "[[{prefix}{}{definition}]]{rest}",
            name.to_ascii_uppercase().replace('.', "_")
        );
    }
    let (head, body) = text.split_once('\n').unwrap_or_default();
    let (label, parameters) = head.split_once('(').unwrap_or_default();
    let lines = body.lines().map(|line| format!("; CHECK-NEXT:  {line}\n")).join("");
    format!("; CHECK-LABEL: {label}(\n; CHECK-SAME: {parameters}\n{lines}")
}
