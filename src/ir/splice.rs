//! Writes edited functions back into the module's text.

use std::collections::BTreeMap;

use bstr::{ByteSlice, ByteVec};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::dialect::Dialect;
use super::flow_text::Names;
use super::function::{BlockId, Function, Inst, InstId, Kind, Name, Value};
use super::labels::{Fate, Labels};
use super::lexer::{Span, Tag};
use super::module::{Definition, Module};

const NEWLINES: [&str; 3] = ["\r\n", "\n", "\r"];

/// What one function changes in the text.
#[derive(Clone, Default)]
pub(crate) struct Edits {
    function: String,
    replacements: Vec<(Span, Vec<u8>)>,
    callee_to_declaration: BTreeMap<String, String>,
    old_to_new_number: FxHashMap<u32, u32>,
}

/// The module's text with `edits` made, and the declarations that they need added.
pub(crate) fn write_module(module: &Module, edits: Vec<Edits>) -> Vec<u8> {
    let text = module.text;
    let mut replacements = renumbered_block_addresses(module, &edits);
    let mut declarations = BTreeMap::new();
    for edit in edits {
        replacements.extend(edit.replacements);
        declarations.extend(edit.callee_to_declaration);
    }
    if !replacements.is_empty() {
        // They list the uses of a value, and an edit may have changed those.
        replacements.extend(module.use_list_orders.iter().map(|&span| removal(text, span)));
    }
    replacements.sort_by_key(|(span, _)| *span);
    let mut output = Vec::with_capacity(text.len());
    let mut copied = 0;
    for (span, replacement) in replacements {
        // A directive or an address inside text that is gone, or an empty line that two remove.
        if (span.start as usize) < copied {
            copied = copied.max(span.end as usize);
            continue;
        }
        output.push_str(&text[copied..span.start as usize]);
        output.push_str(replacement);
        copied = span.end as usize;
    }
    output.push_str(&text[copied..]);
    let newline = newline_of(text);
    for line in declarations.values() {
        if !output.ends_with(newline.as_bytes()) {
            output.push_str(newline);
        }
        output.push_str([newline, line, newline].concat());
    }
    output
}

impl Edits {
    /// Those that leave a function no code, so that compiling the others takes less time. One
    /// whose blocks are named elsewhere keeps them.
    pub(crate) fn emptying(module: &Module, definition: &Definition) -> Edits {
        let body = &module.tokens[definition.body.clone()];
        let ends = body.first().zip(body.last());
        let ends = ends.filter(|_| !module.has_addressed_blocks(&definition.name));
        let replacement =
            ends.map(|(first, last)| (first.span.to(last.span), "unreachable".into()));
        Edits { replacements: replacement.into_iter().collect(), ..Edits::default() }
    }

    pub(crate) fn of(function: &Function, dialect: Dialect) -> Edits {
        let mut edits = Edits { function: function.name.to_string(), ..Edits::default() };
        let needs_declaration = |inst: &&Inst| inst.state.reprint || dialect.version < 19;
        for inst in
            function.insts.iter().filter(|inst| !inst.is_deleted()).filter(needs_declaration)
        {
            let needed = inst.declaration();
            edits
                .callee_to_declaration
                .extend(needed.filter(|(callee, _)| !function.module.declares(callee)));
        }
        if function.is_changed() {
            let splicer = Splicer { function, labels: Labels::of(function, dialect) };
            edits.replacements = splicer.replacements();
            edits.old_to_new_number = splicer.labels.old_to_new_number;
        }
        edits
    }
}

struct Splicer<'a> {
    function: &'a Function<'a>,
    labels: Labels,
}

impl Splicer<'_> {
    fn replacements(&self) -> Vec<(Span, Vec<u8>)> {
        let (function, text) = (self.function, self.function.module.text);
        let mut all: Vec<_> =
            function.use_list_orders.iter().map(|&span| removal(text, span)).collect();
        for (block, &fate) in function.blocks.iter().zip(&self.labels.fates) {
            let label = match block.name {
                Name::Numbered(_, span) | Name::Spelled(span) if span != Span::default() => {
                    Some(span)
                }
                _ => None,
            };
            match (fate, label) {
                (Fate::Gone, _) => {
                    let [first, last] = [block.text.start, block.text.end - 1];
                    let start = label.unwrap_or(function[InstId(first)].span);
                    all.push(block_removal(text, start.to(function[InstId(last)].span)));
                    continue;
                }
                (Fate::Joined, Some(label)) => all.push(label_removal(text, label)),
                (Fate::Starts(id), Some(label)) => {
                    all.extend(
                        self.renumbered(block.name).map(|it| (label, it.to_string().into())),
                    );
                    self.update_predecessor_comment(id, label, &mut all);
                }
                (_, None) => {}
            }
            block.text.clone().for_each(|anchor| self.splice(InstId(anchor), &mut all));
        }
        all
    }

    fn splice(&self, anchor: InstId, all: &mut Vec<(Span, Vec<u8>)>) {
        let (function, text) = (self.function, self.function.module.text);
        let inst = &function[anchor];
        let keeps_text = !inst.is_deleted() && !inst.state.reprint && inst.state.anchor == anchor;
        let printed =
            function.written(anchor.0..anchor.0 + 1).filter(|&id| id != anchor || !keeps_text);
        let mut lines: Vec<Vec<u8>> = printed.map(|id| self.line(id)).collect();
        if !lines.is_empty() {
            let start = inst.span.start as usize;
            let indent = &text[text[..start].trim_end_with(|c| c == ' ' || c == '\t').len()..start];
            lines.extend(keeps_text.then(Vec::new));
            let end = if keeps_text { inst.span.start } else { inst.span.end };
            let separator = [newline_of(text).as_bytes(), indent].concat();
            all.push((Span { end, ..inst.span }, lines.join(separator.as_slice())));
        } else if !keeps_text {
            all.push(removal(text, inst.span));
        }
        if keeps_text {
            self.update(anchor, all);
        }
    }

    /// Brings the text of `id` up to date.
    fn update(&self, id: InstId, all: &mut Vec<(Span, Vec<u8>)>) {
        let function = self.function;
        self.update_names(id, all);
        if function[id].state.attachments.is_some() {
            all.push((function.attachments_span(id), function.spell_attachments(id)));
        }
    }

    fn update_names(&self, id: InstId, all: &mut Vec<(Span, Vec<u8>)>) {
        let (function, inst) = (self.function, &self.function[id]);
        let number = |name: Name| self.renumbered(name).map(|number| format!("%{number}").into());
        if let Name::Numbered(_, span) = inst.name
            && span != Span::default()
        {
            all.extend(number(inst.name).map(|text| (span, text)));
        }
        if let Some(list) = inst.state.list {
            return all.push((list, self.spelled(|names| function.spell_inputs(id, names))));
        }
        for &(block, span) in &inst.labels {
            let new = inst.state.is_rewired.then(|| self.spelled(|names| (names.block)(block)));
            all.extend(
                new.or_else(|| number(self.labels.names[block.index()])).map(|it| (span, it)),
            );
        }
        for operand in &inst.operands {
            // Only a debug use can still name a deleted value.
            let mut value = operand.value;
            while let Value::Inst(used) = value
                && function[used].is_deleted()
            {
                value = function[used].state.replaced_by.unwrap_or(Value::Poison);
            }
            let was_local = operand.span.of(function.module.text).starts_with(b"%");
            let text = match value {
                Value::Inst(used) => self.name(used),
                Value::Other => continue,
                _ if was_local || inst.state.is_rewired => {
                    function.spell_value(operand, value, &|_| String::new()).into()
                }
                _ => continue,
            };
            if text != operand.span.of(function.module.text) {
                all.push((operand.span, text));
            }
        }
    }

    /// Keeps the `; preds = %1, %2` that LLVM prints after a label true.
    fn update_predecessor_comment(
        &self,
        block: BlockId,
        label: Span,
        all: &mut Vec<(Span, Vec<u8>)>,
    ) {
        let Some(line) = predecessor_comment(self.function.module.text, label) else { return };
        if self.function.blocks[block.index()].is_relinked {
            let start = label.end + 1 + (line.len() - line.trim_start().len()) as u32;
            let comment = self.spelled(|names| {
                let mut all = self.function.cfg.predecessors(block).map(names.block);
                format!("; preds = {}", all.join(", "))
            });
            return all.push((Span { start, end: label.end + 1 + line.len() as u32 }, comment));
        }
        for percent in line.find_iter("%") {
            let digits = line[percent + 1..].split_str(",").next().unwrap_or_default();
            let old = digits.to_str().ok().and_then(|digits| digits.parse().ok());
            if let Some(new) = old.and_then(|old| self.labels.old_to_new_number.get(&old)) {
                let start = label.end + 2 + percent as u32;
                all.push((
                    Span { start, end: start + digits.len() as u32 },
                    new.to_string().into(),
                ));
            }
        }
    }

    /// A quoted name need not be UTF-8, so the bytes of names pass through as characters.
    fn spelled(&self, spell: impl FnOnce(Names) -> String) -> Vec<u8> {
        let characters = |bytes: Vec<u8>| bytes.into_iter().map(char::from).collect::<String>();
        let block = |id: BlockId| match self.labels.names[id.index()] {
            name @ Name::Numbered(old, _) => format!("%{}", self.renumbered(name).unwrap_or(old)),
            Name::Spelled(span) => format!("%{}", self.function.text_at(span)),
            Name::Fresh | Name::None => self.function.display_label(id),
        };
        let spelled = spell(Names { value: &|id| characters(self.name(id)), block: &block });
        spelled.chars().map(|character| character as u8).collect()
    }

    /// An instruction that is new, changed or moved, with the label of a new block after it.
    fn line(&self, id: InstId) -> Vec<u8> {
        let function = self.function;
        let mut line = if function[id].state.reprint { self.printed(id) } else { self.copied(id) };
        if let Some(&next) = self.labels.end_to_next.get(&id) {
            let newline = newline_of(function.module.text);
            line.push_str([newline, newline, &function.display_label(next)[1..], ":"].concat());
        }
        line
    }

    fn copied(&self, id: InstId) -> Vec<u8> {
        let (text, whole) = (self.function.module.text, self.function[id].span);
        let (mut changes, mut line, mut start) = (Vec::new(), Vec::new(), whole.start);
        self.update(id, &mut changes);
        for (span, new) in changes.into_iter().sorted() {
            line.push_str([Span { start, end: span.start }.of(text), &new].concat());
            start = span.end;
        }
        [&line, Span { start, ..whole }.of(text)].concat()
    }

    fn printed(&self, id: InstId) -> Vec<u8> {
        let function = self.function;
        let gap = format!("{}  ", newline_of(function.module.text));
        let line = self.spelled(|names| {
            let right = match function[id].kind {
                Kind::Call { .. } | Kind::Store(_) if !function[id].has_result() => {
                    return function.spell(id, names.value);
                }
                _ if !function[id].has_result() => return function.spell_flow(id, names, &gap),
                Kind::Phi => function.spell_flow(id, names, ""),
                _ => function.spell(id, names.value),
            };
            format!("{} = {right}", (names.value)(id))
        });
        [line, function.spell_attachments(id)].concat()
    }

    fn name(&self, id: InstId) -> Vec<u8> {
        match self.function[id].name {
            Name::Spelled(span) => span.of(self.function.module.text).to_vec(),
            name @ Name::Numbered(old, _) => {
                format!("%{}", self.renumbered(name).unwrap_or(old)).into()
            }
            Name::Fresh | Name::None => self.function.display_name(id).into(),
        }
    }

    fn renumbered(&self, name: Name) -> Option<u32> {
        let Name::Numbered(old, _) = name else { return None };
        self.labels.old_to_new_number.get(&old).copied()
    }
}

/// The rest of the line of `label`, if that is the `; preds = %1, %2` that LLVM prints.
fn predecessor_comment(text: &[u8], label: Span) -> Option<&[u8]> {
    let rest = &text[label.end as usize + 1..];
    let line = &rest[..rest.find_byteset(b"\r\n").unwrap_or(rest.len())];
    line.trim_start().starts_with(b"; preds = ").then_some(line)
}

/// Removes a whole block, with the empty line after it.
fn block_removal(text: &[u8], block: Span) -> (Span, Vec<u8>) {
    let ((mut span, nothing), newline) = (removal(text, block), newline_of(text).as_bytes());
    if text[span.end as usize..].starts_with(newline) && span.of(text).ends_with(newline) {
        span.end += newline.len() as u32;
    }
    (span, nothing)
}

/// Removes a label, with the empty line before it.
fn label_removal(text: &[u8], label: Span) -> (Span, Vec<u8>) {
    let end = label.end + 1 + predecessor_comment(text, label).map_or(0, |it| it.len() as u32);
    let ((mut span, nothing), newline) = (removal(text, Span { end, ..label }), newline_of(text));
    if text[..span.start as usize].ends_with_str(newline.repeat(2)) {
        span.start -= newline.len() as u32;
    }
    (span, nothing)
}

/// `blockaddress(@f, %7)` names a block of `@f` from anywhere in the module.
fn renumbered_block_addresses(module: &Module, edits: &[Edits]) -> Vec<(Span, Vec<u8>)> {
    let renumbered = edits.iter().filter(|edit| !edit.old_to_new_number.is_empty());
    let function_to_edits: FxHashMap<&str, &Edits> =
        renumbered.map(|it| (it.function.as_str(), it)).collect();
    let addresses = module.tokens.windows(5).filter(|tokens| {
        tokens[4].tag == Tag::Local && tokens[0].span.of(module.text) == b"blockaddress"
    });
    addresses
        .filter_map(|tokens| {
            let edits = function_to_edits.get(&*tokens[2].name(module.text).to_str_lossy())?;
            let new = edits.old_to_new_number.get(&tokens[4].number(module.text)?)?;
            Some((tokens[4].span, format!("%{new}").into()))
        })
        .collect()
}

/// Removes `span` and the blanks after it, and its line too if nothing else is on it.
pub(super) fn removal(text: &[u8], span: Span) -> (Span, Vec<u8>) {
    let blank = |c: char| c == ' ' || c == '\t';
    let before = text[..span.start as usize].trim_end_with(blank);
    let after = text[span.end as usize..].trim_start_with(blank);
    let next_line = NEWLINES.iter().find_map(|newline| after.strip_prefix(newline.as_bytes()));
    let (start, rest) = match next_line {
        Some(rest) if matches!(before.last(), Some(b'\n' | b'\r')) => (before.len() as u32, rest),
        _ => (span.start, after),
    };
    (Span { start, end: (text.len() - rest.len()) as u32 }, Vec::new())
}

/// The end of the first line.
pub(super) fn newline_of(text: &[u8]) -> &'static str {
    let rest = &text[text.find_byteset(b"\r\n").unwrap_or(text.len())..];
    NEWLINES.into_iter().find(|newline| rest.starts_with(newline.as_bytes())).unwrap_or("\n")
}
