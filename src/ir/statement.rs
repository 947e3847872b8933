//! What the text of an instruction or a header says beyond what a function keeps of it.
//!
//! Invariant: in a `String` here each character stands for one byte, since a quoted name need not
//! be UTF-8.

use super::attributes::Attributes;
use super::cfg::Cfg;
use super::cursor::Cursor;
use super::function::{BlockId, CallText, Function, InstId, Name, Operand};
use super::lexer::{Span, Tag};

/// A `load` or an `atomicrmw`.
pub(crate) struct AccessText<'f> {
    /// Those between the opcode and the first type, such as `volatile`.
    pub(crate) words: Vec<&'f str>,
    pub(crate) address_space: u32,
    pub(crate) address: Option<InstId>,
    /// The position of the value of an `atomicrmw`, unless it is a constant expression.
    pub(crate) value: Option<usize>,
}

impl Function<'_> {
    pub(super) fn text_at(&self, span: Span) -> String {
        span.of(self.module.text).iter().copied().map(char::from).collect()
    }

    /// With its sigil. `None` if there is no result.
    pub(super) fn value_name(&self, id: InstId) -> Option<String> {
        match self[id].name {
            Name::Spelled(span) => Some(self.text_at(span)),
            Name::Numbered(number, _) => Some(format!("%{number}")),
            Name::Fresh | Name::None => None,
        }
    }

    /// With its sigil.
    pub(super) fn label_text(&self, block: BlockId) -> String {
        match self.blocks[block.index()].name {
            Name::Spelled(span) => format!("%{}", self.text_at(span)),
            Name::Numbered(number, _) => format!("%{number}"),
            Name::Fresh | Name::None => unreachable!("a block of the text has a name"),
        }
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
    pub(super) fn call_text(&self, id: InstId) -> Option<CallText> {
        if let Some(text) = &self[id].state.call {
            return Some((**text).clone());
        }
        let mut cursor = self.statement(id);
        while !cursor.eat("call") {
            if cursor.is_done() || cursor.eat("musttail") {
                return None;
            }
            cursor.next();
        }
        Attributes::read_until_type(&mut cursor).ok()?;
        let mut types = vec![self.type_text(&mut cursor)?];
        cursor.next();
        for mut argument in items(cursor.skip()) {
            types.push(self.type_text(&mut argument)?);
        }
        let first = cursor.peek().span;
        let mut attributes = String::new();
        while !cursor.is_done() && !cursor.sees(b',') {
            (!cursor.sees(b'[')).then(|| cursor.skip())?;
            attributes = format!(" {}", self.text_at(first.to(cursor.previous().span)));
        }
        Some(CallText { types, attributes, is_new_callee: false })
    }

    pub(crate) fn access(&self, id: InstId) -> Option<AccessText<'_>> {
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
            let is_inside = |it: &Operand| whole.start <= it.span.start && it.span.end <= whole.end;
            inst.operands.iter().position(is_inside)
        };
        let mut pointer = *items.get(usize::from(inst.opcode == "load"))?;
        let ty: String = self.type_text(&mut pointer)?.split_whitespace().collect();
        // Of a typed pointer, only the outermost address space counts.
        let address_space = match ty.strip_suffix('*').unwrap_or(&ty).strip_suffix(')') {
            Some(rest) => rest.rsplit_once("addrspace(")?.1.parse().ok()?,
            None => 0,
        };
        let value = items.get(1).filter(|_| inst.opcode == "atomicrmw").and_then(operand);
        let address = operand(&pointer).and_then(|at| inst.operands[at].inst());
        Some(AccessText { words, address_space, address, value })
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

    /// The node of the function's own `!dbg`.
    pub(super) fn subprogram(&self) -> Option<&[u8]> {
        let mut header = self.header();
        while !header.eat("!dbg") && !header.is_done() {
            header.skip();
        }
        let node = header.next();
        (node.tag == Tag::Metadata && header.peek().tag != Tag::Punct(b'('))
            .then(|| node.span.of(header.text))
    }

    fn header(&self) -> Cursor<'_> {
        let (module, body) = (self.module, self[InstId(self.blocks[0].text.start)].span);
        let later =
            module.definitions.partition_point(|it| module.tokens[it.header.start].span < body);
        module.cursor(module.definitions[later - 1].header.clone())
    }

    /// The tokens of `id` from its opcode on.
    pub(super) fn statement(&self, id: InstId) -> Cursor<'_> {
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
