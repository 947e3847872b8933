//! Writes rules as C++ for InstCombine, and wraps them as a pass plugin.
//!
//! Invariant: the C++ fires only where its rule applies. It may give up where the rule would not.

mod build;
mod constants;
mod names;
mod pattern;
mod plan;
mod state;
mod types;
mod words;

use itertools::Itertools;

pub(crate) use plan::{Plan, bare};

use crate::rules::{NodeKind, Rule};
use crate::semantics::{Op, Sort};
use state::{Writer, camel_case};

const COLUMNS: usize = 100;

/// The function for one rule.
pub(crate) struct Patch {
    /// The name of the rule, with only such characters as suit a file and a pass.
    pub(crate) name: String,
    comment: String,
    body: String,
}

impl Patch {
    /// The error is what the rule has that cannot be written.
    pub(crate) fn of(rule: &Rule) -> Result<Patch, String> {
        if rule.crosses_lanes() || rule.has(Op::is_amdgpu) {
            return Err("an operator that crosses lanes or is AMDGPU's".into());
        }
        let trees = &rule.trees().ok_or("a float that it reads as an integer")?;
        let (bound, types, checks, builds, locals) = Default::default();
        let mut writer =
            Writer { rule, trees, plan: Plan::of(trees), bound, types, checks, builds, locals };
        writer.check_types();
        writer.check_left()?;
        // Analyses take time, so they come last.
        let guards = rule.guards.iter().zip(&trees.guards).filter(|it| !it.0.implicit);
        for (guard, tree) in guards.sorted_by_key(|it| it.1.varies || it.0.promise.is_some()) {
            let test = match guard.promise {
                Some(it) if rule.variables[it.variable].is_constant() => continue,
                Some(it) => {
                    let names = [(it.not_undef, "Undef"), (it.not_poison, "Poison")];
                    let what = names.iter().filter(|it| it.0).map(|it| it.1).join("Or");
                    format!(
                        "isGuaranteedNotToBe{what}({}, Q.AC, Q.CxtI, Q.DT)",
                        writer.variable(it.variable)
                    )
                }
                None => writer.truth(tree)?,
            };
            writer.require(&test);
        }
        let result = writer.value(&trees.right)?;
        Ok(Patch {
            name: plain_name(&rule.name),
            comment: rule
                .text
                .replace(|it: char| it != ' ' && !it.is_ascii_graphic() || it == '\\', " "),
            body: body(&writer, &result)?,
        })
    }
}

/// Letters, digits, `.` and `-`, with no dot in front.
pub(crate) fn plain_name(name: &str) -> String {
    let plain = name.replace(|it: char| !it.is_ascii_alphanumeric() && it != '.' && it != '-', "_");
    if plain.starts_with(['.', '-']) { format!("_{plain}") } else { plain }
}

/// The functions, after the helpers that they call.
pub(crate) fn functions(patches: &[Patch]) -> String {
    let function = |(patch, name): (&Patch, String)| {
        let comment = wrapped(&format!("/// {}", patch.comment), " ", "///   ");
        let head = format!(
            "static Value *{name}(Instruction &I, IRBuilderBase &Builder, const SimplifyQuery &Q) {{"
        );
        format!("{comment}\n{}\n{}\n}}\n", wrapped(&head, ", ", "    "), indented(&patch.body))
    };
    let functions = patches.iter().zip(function_names(patches)).map(function).join("\n");
    let is_called = |helper: &&str| {
        let name = helper.trim_start_matches(['/', ' ']).split(':').next().unwrap_or_default();
        patches.iter().any(|it| it.body.contains(&format!("{name}(")))
    };
    let helpers = include_str!("helpers.cpp").split("\n\n").filter(is_called);
    helpers.map(|it| format!("{}\n\n", it.trim_end())).join("") + &functions
}

/// `functions`, and how InstCombine is to call them.
pub(crate) fn for_instcombine(patches: &[Patch]) -> String {
    let call = |name: String| {
        format!(
            "//   if (Value *V = {name}(I, Builder, SQ.getWithInstruction(&I)))\n//     return replaceInstUsesWith(I, V);\n"
        )
    };
    let calls = function_names(patches).map(call).join("");
    format!("{}\n// In the visitor of the outermost instruction:\n{calls}", functions(patches))
}

pub(crate) fn plugin(patches: &[Patch]) -> String {
    let row = |(patch, function): (&Patch, String)| format!("{{\"{}\", {function}}},", patch.name);
    let rows = patches.iter().zip(function_names(patches)).map(row).join("\n    ");
    let frame = include_str!("plugin.cpp").replacen("// RULES", &rows, 1);
    frame.replacen("// FOLDS", &functions(patches), 1)
}

fn function_names(patches: &[Patch]) -> impl Iterator<Item = String> {
    let stems = patches.iter().map(|it| camel_case(&it.name)).collect_vec();
    (0..stems.len()).map(move |at| match stems[..at].contains(&stems[at]) {
        true => format!("fold{}_{at}", stems[at]),
        false => format!("fold{}", stems[at]),
    })
}

fn body(writer: &Writer, result: &str) -> Result<String, String> {
    let variables = writer.trees.left.parts().into_iter().unique().filter_map(|it| match it.kind {
        NodeKind::Variable(index) => Some((it.clone(), writer.variable(index))),
        _ => None,
    });
    let bound = variables.chain(writer.bound.clone()).chain(writer.compared_constants());
    let by_type = bound.into_group_map_by(|(part, _)| match (part.varies, part.sort) {
        (true, _) => "Value",
        (_, Sort::Float) => "const APFloat",
        _ => "const APInt",
    });
    let declarations = by_type.into_iter().sorted_by_key(|it| it.0).map(|(ty, names)| {
        format!("{ty} {};", names.iter().map(|it| format!("*{}", it.1)).join(", "))
    });
    let mut lines = [&writer.checks[..], &writer.builds].concat();
    match lines.last().and_then(|it| it.strip_prefix(&format!("Value *{result} = "))) {
        Some(code) => *lines.last_mut().expect("it was read") = format!("return {code}"),
        None => lines.push(format!("return {result};")),
    }
    let (rest, patterns) = (lines.join("\n"), writer.patterns()?);
    let code = match &patterns[..] {
        [pattern] => format!("if (!match(&I, {pattern}))\n  return nullptr;\n{rest}"),
        _ => {
            let attempt =
                |it| format!("if (match(&I, {it}))\n  if (Value *V = Fold())\n    return V;");
            let attempts = patterns.iter().map(attempt).join("\n");
            format!(
                "auto Fold = [&]() -> Value * {{\n{}\n}};\n{attempts}\nreturn nullptr;",
                indented(&rest)
            )
        }
    };
    let lines = declarations.chain(code.lines().map(str::to_string));
    Ok(lines
        .map(|line| wrapped(&line, ", ", &" ".repeat(line.len() - line.trim_start().len() + 4)))
        .join("\n"))
}

fn indented(code: &str) -> String {
    code.lines().map(|line| format!("  {line}")).join("\n")
}

/// `line`, broken after a `separator` where it is too long.
fn wrapped(line: &str, separator: &str, indent: &str) -> String {
    let mut lines = vec![String::new()];
    for piece in line.split_inclusive(separator) {
        let last = lines.last_mut().expect("there is one");
        if last.len() + piece.len() > COLUMNS && !last.is_empty() {
            lines.push(format!("{indent}{piece}"));
        } else {
            last.push_str(piece);
        }
    }
    lines.iter().map(|it| it.trim_end()).join("\n")
}
