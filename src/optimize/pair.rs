//! Writes one change as a module of its own, with `@src` and `@tgt`, for Alive2 or `verify`.
//!
//! What the change read becomes parameters, and what was known there becomes `llvm.assume`.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Function, InstId, Kind, Operand, Value, spell_constant};
use crate::region::{Region, Site};
use crate::semantics::{Op, to_signed};
use crate::term::TermId;

/// The code around a root, taken down before it is changed.
pub(super) struct Pair {
    root: InstId,
    id_to_line: FxHashMap<InstId, Line>,
    facts: Vec<(InstId, u128)>,
}

struct Line {
    text: String,
    reads: Vec<InstId>,
}

impl Pair {
    /// `inside` are the pure instructions that the proof saw through, `root` among them. Each fact
    /// is an integer with the value that it has at the root.
    pub(super) fn before(
        function: &Function,
        root: InstId,
        inside: impl IntoIterator<Item = InstId>,
        facts: Vec<(InstId, u128)>,
    ) -> Pair {
        let id_to_line = inside.into_iter().map(|id| (id, Line::of(function, id))).collect();
        Pair { root, id_to_line, facts }
    }

    pub(super) fn around(function: &Function, region: &Region, site: &Site) -> Pair {
        let inst_of = |index: usize| match site.values[index] {
            Value::Inst(id) => Some(id),
            _ => None,
        };
        let with_call = |id: InstId| {
            let is_part = matches!(function[id].kind, Kind::ExtractValue(_));
            is_part.then(|| function[id].operands[0].inst()).flatten().into_iter().chain([id])
        };
        let operations = region.terms.iter().filter(|(_, term)| term.op().is_some());
        let inside = operations.filter_map(|(id, _)| inst_of(id.index())).flat_map(with_call);
        let fact = |&(id, value): &(TermId, u128)| Some((inst_of(id.index())?, value));
        Pair::before(function, site.root, inside, region.facts.iter().filter_map(fact).collect())
    }

    /// The module, once `added` are in `function`. `result` is what the root's users now read.
    pub(super) fn after(self, function: &Function, added: &[InstId], result: Value) -> String {
        let now = self.id_to_line.keys().chain(added).filter(|&&id| !function[id].is_deleted());
        let now = now.map(|&id| (id, Line::of(function, id))).collect();
        let target = cone(&now, if let Value::Inst(id) = result { vec![id] } else { Vec::new() });
        let reused = target.iter().copied().filter(|id| !added.contains(id));
        let known = self.facts.iter().map(|fact| fact.0);
        let source = cone(&self.id_to_line, known.chain(reused).chain([self.root]).collect());
        let inputs = source.iter().filter(|id| !self.id_to_line.contains_key(id)).sorted();
        let parameters = inputs.map(|&id| parameter(function, id)).join(", ");
        let body = |ids: &[InstId], lines: &FxHashMap<InstId, Line>| {
            ids.iter().filter_map(|id| lines.get(id)).map(|it| format!("  {}\n", it.text)).join("")
        };
        let assumptions = self.facts.iter().enumerate().map(|it| assumption(function, it)).join("");
        let (ty, root) = (&function[self.root].ty, function.display_name(self.root));
        let (source, target) = (body(&source, &self.id_to_line), body(&target, &now));
        let spelled = function.display_value(ty, result);
        without_numbered_names(&format!(
            "define {ty} @src({parameters}) {{\n{source}{assumptions}  ret {ty} {root}\n}}\n\n\
             define {ty} @tgt({parameters}) {{\n{target}  ret {ty} {spelled}\n}}\n"
        ))
    }
}

impl Line {
    fn of(function: &Function, id: InstId) -> Line {
        let attributes = format!(" = call{} ", attributes(function, id));
        Line {
            text: function.display(id).replacen(" = call ", &attributes, 1),
            reads: function[id].operands.iter().filter_map(Operand::inst).collect(),
        }
    }
}

/// `roots` and all that they read through `lines`, each after what it reads.
fn cone(lines: &FxHashMap<InstId, Line>, roots: Vec<InstId>) -> Vec<InstId> {
    let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
    let mut work = roots.into_iter().rev().map(|id| (id, false)).collect_vec();
    while let Some((id, is_ready)) = work.pop() {
        if is_ready {
            order.push(id);
        } else if seen.insert(id) {
            work.push((id, true));
            let reads = lines.get(&id).into_iter().flat_map(|line| line.reads.iter().rev());
            work.extend(reads.map(|&used| (used, false)));
        }
    }
    order
}

fn parameter(function: &Function, id: InstId) -> String {
    let inst = &function[id];
    let is_frozen = inst.opcode == "freeze" || matches!(inst.kind, Kind::Op(Op::Freeze, _));
    let frozen = if is_frozen && !inst.attributes.noundef { " noundef" } else { "" };
    format!("{}{frozen}{} {}", inst.ty, attributes(function, id), function.display_name(id))
}

/// An attribute holds one interval, so a `!range` of several is left out.
fn attributes(function: &Function, id: InstId) -> String {
    let inst = &function[id];
    let range = inst.attributes.ranges.iter().find_map(|set| {
        let ([range], Some(width)) = (set.as_slice(), inst.ty.lane_width()) else { return None };
        let [start, end] = [range.start, range.end].map(|it| to_signed(width, it));
        Some(format!(" range(i{width} {start}, {end})"))
    });
    format!(
        "{}{}",
        if inst.attributes.noundef { " noundef" } else { "" },
        range.unwrap_or_default()
    )
}

fn assumption(function: &Function, (index, &(id, value)): (usize, &(InstId, u128))) -> String {
    let (name, width) = (function.display_name(id), function[id].ty.width().unwrap_or(1));
    if (width, value) == (1, 1) {
        return format!("  call void @llvm.assume(i1 {name})\n");
    }
    let value = spell_constant(width, value);
    format!(
        "  %fact.{index} = icmp eq i{width} {name}, {value}\n  \
         call void @llvm.assume(i1 %fact.{index})\n"
    )
}

/// LLVM wants numbered values in order, so `%7` becomes `%.7`.
fn without_numbered_names(text: &str) -> String {
    let (mut renamed, mut is_quoted) = (String::new(), false);
    for character in text.chars() {
        is_quoted ^= character == '"';
        if !is_quoted && character.is_ascii_digit() && renamed.ends_with('%') {
            renamed.push('.');
        }
        renamed.push(character);
    }
    renamed
}
