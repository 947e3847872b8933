//! Writes one change as a module of its own, with `@src` and `@tgt`, for Alive2 or `verify`.
//!
//! What the change read becomes parameters, and what was known there becomes `llvm.assume`.

mod known;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::gate::region::{Note, Region, Site};
use crate::ir::{Function, InstId, Kind, Operand, Value};
use known::{Condition, attributes, conditions, own_note};

/// The code around a root, taken down before it is changed.
pub(super) struct Pair {
    root: InstId,
    id_to_line: FxHashMap<InstId, Line>,
    id_to_note: FxHashMap<InstId, Note>,
    conditions: Vec<Condition>,
}

struct Line {
    text: String,
    reads: Vec<InstId>,
}

impl Pair {
    /// `inside` are the pure instructions that the proof saw through, `root` among them.
    fn before(function: &Function, root: InstId, inside: impl IntoIterator<Item = InstId>) -> Pair {
        let id_to_line = inside.into_iter().map(|id| (id, Line::of(function, id))).collect();
        Pair { root, id_to_line, id_to_note: FxHashMap::default(), conditions: Vec::new() }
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
        let notes = region.notes.iter().enumerate();
        let notes = notes.filter_map(|(index, note)| Some((inst_of(index)?, note.clone())));
        Pair {
            // The note on a vector speaks of one lane.
            id_to_note: notes.filter(|it| function[it.0].ty.scalar().is_some()).collect(),
            conditions: conditions(function, region, site),
            ..Pair::before(function, site.root, inside)
        }
    }

    /// The module, once `added` are in `function`. `result` is what the root's users now read.
    /// `None` if it reads a global, which a parameter cannot stand for.
    pub(super) fn after(
        self,
        function: &Function,
        added: &[InstId],
        result: Value,
    ) -> Option<String> {
        let now = self.id_to_line.keys().chain(added).filter(|&&id| !function[id].is_deleted());
        let now = now.map(|&id| (id, Line::of(function, id))).collect();
        let target = cone(&now, if let Value::Inst(id) = result { vec![id] } else { Vec::new() });
        let reused = target.iter().copied().filter(|id| !added.contains(id));
        let known = self.conditions.iter().flat_map(Condition::reads).copied();
        let source = cone(&self.id_to_line, known.chain(reused).chain([self.root]).collect());
        let inputs = source.iter().filter(|id| !self.id_to_line.contains_key(id)).sorted();
        inputs.clone().all(|&id| !function[id].is_constant()).then_some(())?;
        let parameter = |&id: &InstId| {
            let note = self.id_to_note.get(&id).cloned().unwrap_or_else(|| own_note(function, id));
            let (ty, name) = (&function[id].ty, function.display_name(id));
            format!("{ty}{} {name}", attributes(function, id, &note))
        };
        let parameters = inputs.map(parameter).join(", ");
        let body = |ids: &[InstId], lines: &FxHashMap<InstId, Line>| {
            ids.iter().filter_map(|id| lines.get(id)).map(|it| format!("  {}\n", it.text)).join("")
        };
        let assumptions = self
            .conditions
            .iter()
            .zip(0..)
            .map(|(it, index)| it.assumption(function, index))
            .join("");
        let (ty, root) = (&function[self.root].ty, function.display_name(self.root));
        let (source, target) = (body(&source, &self.id_to_line), body(&target, &now));
        let spelled = function.display_value(ty, result);
        Some(without_numbered_names(&format!(
            "define {ty} @src({parameters}) {{\n{source}{assumptions}  ret {ty} {root}\n}}\n\n\
             define {ty} @tgt({parameters}) {{\n{target}  ret {ty} {spelled}\n}}\n"
        )))
    }
}

impl Line {
    fn of(function: &Function, id: InstId) -> Line {
        let attributes = format!(" = call{} ", attributes(function, id, &own_note(function, id)));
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
