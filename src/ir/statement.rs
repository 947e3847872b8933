//! Instructions as text, for passes that rewrite what the rest of this module keeps opaque.
//!
//! Invariant: the function is as it was read. In a `String` here each character stands for one
//! byte, since a quoted name need not be UTF-8.

use bstr::ByteSlice;
use itertools::Itertools;

use super::attributes::Attributes;
use super::cfg::Cfg;
use super::cursor::Cursor;
use super::dialect::Dialect;
use super::function::{BlockId, Function, InstId, Name, Operand};
use super::lexer::{Span, Tag};
use super::module::Definition;
use super::splice::{Edits, newline_of, removal};

/// These say something of a call's result or of the memory that it touches, so a changed call
/// loses them.
const FRAGILE_ATTACHMENTS: [&str; 5] = ["!range", "!nofpclass", "!noundef", "!fpmath", "!tbaa"];

/// What a `Kind::Call` does not keep.
pub(crate) struct CallText {
    pub(crate) result_type: String,
    pub(crate) argument_types: Vec<String>,
    /// The function attributes and the attachments that a changed call may keep.
    pub(crate) tail: String,
}

/// A `load` or an `atomicrmw`.
pub(crate) struct Access<'f> {
    /// Those between the opcode and the first type, such as `volatile`.
    pub(crate) words: Vec<&'f str>,
    pub(crate) address_space: u32,
    pub(crate) address: Option<InstId>,
    /// That of an `atomicrmw`, unless it is a constant expression.
    pub(crate) value: Option<&'f Operand>,
}

/// The text that people read for a string of this module.
pub(crate) fn legible(text: &str) -> String {
    bytes(text).to_str_lossy().into_owned()
}

fn bytes(text: &str) -> Vec<u8> {
    text.chars().map(|character| character as u8).collect()
}

impl Definition {
    pub(crate) fn is_before(&self, other: &Definition) -> bool {
        self.header.start < other.header.start
    }
}

impl Function<'_> {
    pub(crate) fn text_at(&self, span: Span) -> String {
        span.of(self.module.text).iter().copied().map(char::from).collect()
    }

    /// With its sigil. `None` if there is no result.
    pub(crate) fn value_name(&self, id: InstId) -> Option<String> {
        match self[id].name {
            Name::Spelled(span) => Some(self.text_at(span)),
            Name::Numbered(number, _) => Some(format!("%{number}")),
            Name::Fresh | Name::None => None,
        }
    }

    /// With its sigil.
    pub(crate) fn label_text(&self, block: BlockId) -> String {
        match self.blocks[block.index()].name {
            Name::Spelled(span) => format!("%{}", self.text_at(span)),
            Name::Numbered(number, _) => format!("%{number}"),
            Name::Fresh | Name::None => unreachable!("a block of the text has a name"),
        }
    }

    /// The names of all values and blocks.
    pub(crate) fn local_names(&self) -> impl Iterator<Item = String> {
        let values = (0..self.insts.len() as u32).filter_map(|id| self.value_name(InstId(id)));
        values.chain((0..self.blocks.len() as u32).map(|block| self.label_text(BlockId(block))))
    }

    /// The calling convention, if it is one of AMDGPU's.
    pub(crate) fn gpu_convention(&self) -> Option<&str> {
        let mut header = self.header();
        let mut words = std::iter::from_fn(|| {
            (header.peek().tag != Tag::Global).then(|| (header.word(), header.next()).0)
        });
        words.find(|word| word.starts_with("amdgpu_") || matches!(*word, "spir_kernel" | "cc"))
    }

    /// For each parameter, whether it is `inreg`.
    pub(crate) fn parameters_in_registers(&self) -> Vec<bool> {
        let mut header = self.header();
        while header.next().tag != Tag::Global {}
        let has_word =
            |it: &Cursor| it.tokens.iter().any(|token| token.span.of(it.text) == b"inreg");
        items(header.skip()).iter().map(has_word).collect()
    }

    /// `None` for a `musttail` call and one with operand bundles.
    pub(crate) fn call_text(&self, id: InstId) -> Option<CallText> {
        let mut cursor = self.statement(id);
        while !cursor.eat("call") {
            if cursor.is_done() || cursor.eat("musttail") {
                return None;
            }
            cursor.next();
        }
        Attributes::read_until_type(&mut cursor).ok()?;
        let result_type = self.type_text(&mut cursor)?;
        cursor.next();
        let arguments = items(cursor.skip()).into_iter();
        let argument_types =
            arguments.map(|mut it| self.type_text(&mut it)).collect::<Option<_>>()?;
        let mut tail = String::new();
        for item in items(Cursor::new(cursor.text, &cursor.tokens[cursor.at..])) {
            let Some(last) = item.tokens.last() else { continue };
            let text = self.text_at(item.peek().span.to(last.span));
            match item.peek().tag {
                Tag::Metadata if FRAGILE_ATTACHMENTS.iter().any(|it| text.starts_with(it)) => {}
                Tag::Metadata => tail += &format!(", {text}"),
                _ if last.tag == Tag::Punct(b']') => return None,
                _ => tail += &format!(" {text}"),
            }
        }
        Some(CallText { result_type, argument_types, tail })
    }

    pub(crate) fn access(&self, id: InstId) -> Option<Access<'_>> {
        let (inst, mut cursor) = (&self[id], self.statement(id));
        if !cursor.eat("load") && !cursor.eat("atomicrmw") {
            return None;
        }
        let mut words = Vec::new();
        while !cursor.is_done() && !cursor.sees_type() {
            words.push(cursor.word());
            cursor.next();
        }
        let items = items(Cursor::new(cursor.text, &cursor.tokens[cursor.at..]));
        let operand = |item: &Cursor| {
            let whole = item.peek().span.to(item.tokens.last()?.span);
            inst.operands.iter().find(|it| whole.start <= it.span.start && it.span.end <= whole.end)
        };
        let mut pointer = *items.get(usize::from(inst.opcode == "load"))?;
        let ty: String = self.type_text(&mut pointer)?.split_whitespace().collect();
        // Of a typed pointer, only the outermost address space counts.
        let address_space = match ty.strip_suffix('*').unwrap_or(&ty).strip_suffix(')') {
            Some(rest) => rest.rsplit_once("addrspace(")?.1.parse().ok()?,
            None => 0,
        };
        let value = items.get(1).filter(|_| inst.opcode == "atomicrmw").and_then(operand);
        let address = operand(&pointer).and_then(Operand::inst);
        Some(Access { words, address_space, address, value })
    }

    /// The operand of a `bitcast` that has the same type on both sides and no attachments.
    pub(crate) fn copied(&self, id: InstId) -> Option<String> {
        let mut cursor = (self[id].opcode == "bitcast").then(|| self.statement(id))?;
        cursor.next();
        let (from, first) = (self.type_text(&mut cursor)?, cursor.peek().span);
        while !cursor.is_done() && cursor.word() != "to" {
            cursor.skip();
        }
        let value = self.text_at(first.to(cursor.previous().span));
        cursor.next();
        (self.type_text(&mut cursor)? == from && cursor.is_done()).then_some(value)
    }

    /// What follows the `=` of `id`, with `text` in the place of `operand`.
    pub(crate) fn with_operand(&self, id: InstId, operand: &Operand, text: &str) -> String {
        let before = Span { end: operand.span.start, ..self.statement(id).peek().span };
        let after = Span { start: operand.span.end, ..self[id].span };
        [&self.text_at(before), text, &self.text_at(after)].concat()
    }

    /// For each block, the nearest one that every path from it to an exit passes.
    pub(crate) fn postdominators(&self) -> Vec<Option<BlockId>> {
        // The exit is block 0 of the reversed graph.
        let mut reversed = vec![Vec::new(); self.blocks.len() + 1];
        for &block in self.cfg.order() {
            let labels = &self.terminator(block).labels;
            for to in labels.iter().map(|it| it.0.index() + 1).chain(labels.is_empty().then_some(0))
            {
                reversed[to].push(BlockId(block.0 + 1));
            }
        }
        let cfg = Cfg::new(reversed);
        let above = |block| cfg.immediate_dominator(BlockId(block))?.0.checked_sub(1).map(BlockId);
        (1..=self.blocks.len() as u32).map(above).collect()
    }

    /// The edits that close the gaps which changes to the text left in the numbering.
    pub(crate) fn renumbering(mut self, dialect: Dialect) -> Edits {
        self.changed = true;
        Edits::of(&self, dialect)
    }

    /// The edits that spell out the numbers which the text leaves out, if there are any. Until
    /// then a removed instruction would shift them.
    pub(crate) fn explicit_numbers(&self) -> Option<Edits> {
        let implicit = |name: Name| match name {
            Name::Numbered(number, span) if span == Span::default() => Some(number),
            _ => None,
        };
        let mut edits = Edits::default();
        for block in (0..self.blocks.len() as u32).map(BlockId) {
            let mut label = implicit(self.blocks[block.index()].name).filter(|_| block.0 > 0);
            for id in self.instructions(block) {
                let label = label.take().map(|number| format!("{number}: "));
                let name = implicit(self[id].name).map(|number| format!("%{number} = "));
                let start = Span { end: self[id].span.start, ..self[id].span };
                label.iter().chain(&name).for_each(|text| edits.set_text(start, text));
            }
        }
        (!edits.replacements.is_empty()).then_some(edits)
    }

    fn header(&self) -> Cursor<'_> {
        let (module, body) = (self.module, self.terminator(BlockId::default()).span);
        let later =
            module.definitions.partition_point(|it| module.tokens[it.header.start].span < body);
        module.cursor(module.definitions[later - 1].header.clone())
    }

    /// The tokens of `id` from its opcode on.
    fn statement(&self, id: InstId) -> Cursor<'_> {
        let index = |at: u32| self.module.tokens.partition_point(|it| it.span.start < at);
        let mut cursor = self.module.cursor(index(self[id].span.start)..index(self[id].span.end));
        cursor.at = if cursor.peek().tag == Tag::Local { 2 } else { 0 };
        cursor
    }

    fn type_text(&self, cursor: &mut Cursor) -> Option<String> {
        let first = cursor.peek().span;
        cursor.ty().ok()?;
        Some(self.text_at(first.to(cursor.previous().span)))
    }
}

impl Edits {
    pub(crate) fn set_text(&mut self, span: Span, text: &str) {
        self.replacements.push((span, bytes(text)));
    }

    /// Puts instructions and labels in the place of `id`. The first must be no label.
    pub(crate) fn set_lines(&mut self, function: &Function, id: InstId, lines: &[String]) {
        let (text, span) = (function.module.text, function[id].span);
        let Some((first, rest)) = lines.split_first() else {
            return self.replacements.push(removal(text, span));
        };
        let start = text[..span.start as usize].trim_end_with(|c| c == ' ' || c == '\t').len();
        let (indent, newline) =
            (function.text_at(Span { start: start as u32, end: span.start }), newline_of(text));
        let placed = |line: &String| {
            [newline, if line.ends_with(':') { newline } else { &indent }, line].concat()
        };
        self.set_text(span, &(first.clone() + &rest.iter().map(placed).join("")));
    }

    /// Adds the declaration of `callee` unless the module has one.
    pub(crate) fn declare(&mut self, function: &Function, (callee, line): (String, String)) {
        if !function.module.declares(&callee) {
            self.callee_to_declaration.insert(callee, line);
        }
    }
}

/// The parts between commas.
fn items(mut list: Cursor) -> Vec<Cursor> {
    let mut items = Vec::new();
    while !list.is_done() {
        let start = list.at;
        while !list.is_done() && !list.sees(b',') {
            list.skip();
        }
        items.push(Cursor::new(list.text, &list.tokens[start..list.at]));
        list.next();
    }
    items
}
