//! The shape of a change: what is left of it without names, types, flags and constants.
//!
//! It is read from the lines of the report, so the runs of earlier releases have it too.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::batch::rows::texts;
use crate::semantics::Op;

/// A side with more operations than this ends in an ellipsis.
const MAX_OPERATIONS: usize = 12;
/// These give a value, of which a rewrite knows no more than of a parameter.
const LEAVES: [&str; 4] = ["load", "phi", "alloca", "call"];

/// Such as `sub(a, umin(a, b)) → usub.sat(a, b)`. A fold of blocks or memory can take in any code,
/// so it goes by its name.
pub(super) fn pattern(change: &Value) -> String {
    let text = |field| change[field].as_str().unwrap_or_default();
    if let ("flow" | "memory" | "amdgpu", Some(fold)) =
        (text("found_by"), texts(&change["rules"]).next())
    {
        return fold.to_string();
    }
    let [before, after] = ["before", "after"].map(|side| texts(&change[side]).collect_vec());
    let mut inputs = Vec::new();
    let mut side = |own: &[&str], others: &[&str], root: &str| {
        // What stands on both sides is only an input of the change.
        let changed = own.iter().filter(|line| !others.contains(line));
        let definitions = changed.filter_map(|line| operation(line)).collect();
        Tree::of(root, &definitions, &mut { MAX_OPERATIONS }).spell(&mut inputs)
    };
    format!("{} → {}", side(&before, &after, text("root")), side(&after, &before, text("result")))
}

struct Operation<'a> {
    operator: &'a str,
    operands: Vec<&'a str>,
}

enum Tree {
    Operation(String, Vec<Tree>),
    Input(String),
    Constant,
    Rest,
}

impl Tree {
    /// The recursion is no deeper than `room`.
    fn of(value: &str, definitions: &FxHashMap<&str, Operation>, room: &mut usize) -> Tree {
        let Some(Operation { operator, operands }) = definitions.get(value) else {
            return if value.starts_with('%') { Tree::Input(value.into()) } else { Tree::Constant };
        };
        let Some(left) = room.checked_sub(1) else { return Tree::Rest };
        *room = left;
        let mut operands = operands.iter().map(|it| Tree::of(it, definitions, room)).collect_vec();
        if Op::named(operator).is_some_and(Op::commutes) {
            operands.sort_by_cached_key(Tree::order);
        }
        Tree::Operation(operator.to_string(), operands)
    }

    /// Operations come first, and constants last.
    fn order(&self) -> (u8, String) {
        match self {
            Tree::Operation(..) | Tree::Rest => (0, self.spell(&mut Vec::new())),
            Tree::Input(_) => (1, String::new()),
            Tree::Constant => (2, String::new()),
        }
    }

    /// An input gets a letter when it is first met.
    fn spell(&self, inputs: &mut Vec<String>) -> String {
        match self {
            Tree::Operation(operator, operands) => {
                format!("{operator}({})", operands.iter().map(|it| it.spell(inputs)).join(", "))
            }
            Tree::Input(name) => {
                let index = inputs.iter().position(|it| it == name).unwrap_or_else(|| {
                    inputs.push(name.clone());
                    inputs.len() - 1
                });
                ('a'..='z').nth(index).map_or_else(|| format!("v{index}"), String::from)
            }
            Tree::Constant => "C".to_string(),
            Tree::Rest => "…".to_string(),
        }
    }
}

/// The name that `line` defines, and how. `None` for a leaf.
fn operation(line: &str) -> Option<(&str, Operation<'_>)> {
    let [name, "=", opcode, ..] = split(line, ' ')[..] else { return None };
    let rest = &line[name.len() + " = ".len()..];
    let (operator, list) = match rest.split_once("@llvm.") {
        Some((_, call)) if opcode == "call" => {
            let (callee, list) = call.rsplit_once(')')?.0.split_once('(')?;
            (without_types(callee), list)
        }
        _ if LEAVES.contains(&opcode) || opcode == "tail" => return None,
        _ if opcode == "icmp" || opcode == "fcmp" => (predicate(rest)?, rest),
        _ => (opcode, rest),
    };
    let operands = split(list, ',').into_iter().filter_map(|operand| {
        // A cast ends in its type.
        split(operand, ' ').into_iter().take_while(|&word| word != "to").last()
    });
    Some((name, Operation { operator, operands: operands.collect() }))
}

/// The last word before the type.
fn predicate(compare: &str) -> Option<&str> {
    let words = split(split(compare, ',').first()?, ' ');
    words
        .into_iter()
        .skip(1)
        .take_while(|it| it.chars().all(char::is_alphabetic) && !is_type(it))
        .last()
}

fn is_type(word: &str) -> bool {
    ["ptr", "half", "bfloat", "float", "double"].contains(&word)
}

/// `umin` for `umin.v4i8`.
fn without_types(mut callee: &str) -> &str {
    while let Some((stem, _)) = callee.rsplit_once('.').filter(|it| it.1.contains(char::is_numeric))
    {
        callee = stem;
    }
    callee
}

/// The parts of `text` between the separators that are outside all brackets and quotes.
fn split(text: &str, separator: char) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0, false);
    let separates = |it: char| {
        match it {
            '"' => is_quoted = !is_quoted,
            '(' | '[' | '{' | '<' if !is_quoted => depth += 1,
            ')' | ']' | '}' | '>' if !is_quoted => depth -= 1,
            _ => {}
        }
        it == separator && depth == 0 && !is_quoted
    };
    text.split(separates).filter(|it| !it.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[track_caller]
    fn check(before: &[&str], after: &[&str], result: &str, expected: &str) {
        let change = json!({ "root": "%r", "result": result, "before": before, "after": after });
        assert_eq!(super::pattern(&change), expected);
    }

    #[test]
    fn names_types_flags_constants_and_the_order_of_operands_do_not_count() {
        let expected = "ult(add(a, C), C) → a";
        check(&["%s = add i8 %x, 1", "%r = icmp ult i8 %s, 7"], &[], "%x", expected);
        let lines = [
            r#"%"a, b" = load <2 x i32>, ptr %p"#,
            r#"%9 = add nuw <2 x i32> <i32 1, i32 2>, %"a, b""#,
            "%r = icmp samesign ult <2 x i32> %9, splat (i32 3)",
        ];
        check(&lines, &[], r#"%"a, b""#, expected);
    }

    #[test]
    fn intrinsics_and_casts_are_operations_and_what_stays_is_an_input() {
        let kept = "%k = mul i8 %x, %x";
        let before = [kept, "%m = call i8 @llvm.umin.i8(i8 %k, i8 %y)", "%r = zext i8 %m to i32"];
        let after = [kept, "%r = call i32 @llvm.usub.sat.i32(i32 %y, i32 %k)"];
        check(&before, &after, "%r", "zext(umin(a, b)) → usub.sat(b, a)");
    }

    #[test]
    fn shared_values_cannot_make_it_grow_without_end() {
        let line = |at: usize| format!("%v{at} = mul i8 %v{0}, %v{0}", at + 1);
        let lines: Vec<_> = (0..60).map(line).chain(["%r = sub i8 %v0, 1".into()]).collect();
        let pattern = super::pattern(&json!({ "root": "%r", "result": "0", "before": lines }));
        assert!(pattern.len() < 200 && pattern.contains('…'), "{pattern}");
    }
}
