//! The metadata of an instruction that is printed from its fields.
//!
//! Invariant: `!dbg` is not among the attachments here. It is the instruction's `location`.

use bstr::{ByteSlice, ByteVec};

use crate::ir::function::{Attachment, Function, InstId};
use crate::ir::lexer::{Span, Tag};

impl Function<'_> {
    pub(in crate::ir) fn attachments(&self, id: InstId) -> Vec<Attachment> {
        if let Some(changed) = &self[id].state.attachments {
            return changed.to_vec();
        }
        let text = self.module.text;
        if !self[id].span.of(text).contains(&b'!') {
            return Vec::new();
        }
        let (mut cursor, mut all) = (self.module.spanned(self[id].span), Vec::new());
        while !cursor.is_done() {
            let (comma, kind, first) = (cursor.peek(), cursor.ahead(1), cursor.ahead(2));
            cursor.skip();
            if comma.tag != Tag::Punct(b',') || kind.tag != Tag::Metadata {
                continue;
            }
            while !cursor.is_done() && !cursor.sees(b',') {
                cursor.skip();
            }
            let (kind, node) = (kind.span.of(text), first.span.to(cursor.previous().span));
            if kind != b"!dbg" {
                let reversed = self.reversed_weights(node).filter(|_| kind == b"!prof");
                all.push(Attachment { kind: kind.into(), node: node.of(text).into(), reversed });
            }
        }
        all
    }

    pub(in crate::ir) fn set_attachments(&mut self, id: InstId, attachments: Vec<Attachment>) {
        self[id].state.attachments = Some(attachments.into());
        self[id].state.reprint = true;
    }

    /// Each after its comma, with `!dbg` first.
    pub(in crate::ir) fn spell_attachments(&self, id: InstId) -> Vec<u8> {
        let (inst, mut text) = (&self[id], Vec::new());
        if let Some(scope) = inst.state.is_displaced.then(|| self.subprogram()).flatten() {
            text.push_str([b", !dbg !DILocation(line: 0, scope: ", scope, b")"].concat());
        } else if let Some(location) = inst.location {
            text.push_str([b", !dbg ", location.of(self.module.text)].concat());
        }
        // What speaks of a choice goes with the choice, and what speaks of a loop with the loop.
        let is_jump = !inst.has_result() && inst.operands.is_empty();
        let closes_loop = || inst.labels.iter().any(|to| self.cfg.is_backward(inst.block, to.0));
        for Attachment { kind, node, .. } in self.attachments(id) {
            let is_about_choice =
                matches!(&kind[..], b"!prof" | b"!unpredictable" | b"!make.implicit");
            if !is_jump || (!is_about_choice && (kind != b"!llvm.loop" || closes_loop())) {
                text.push_str([b", ", &kind[..], b" ", &node].concat());
            }
        }
        text
    }

    /// Whether the terminator `id` says how likely each of its edges is.
    pub(crate) fn has_weights(&self, id: InstId) -> bool {
        self.attachments(id).iter().any(|it| it.kind == b"!prof")
    }

    /// Whether the terminator `id` says something of the loop that it closes.
    pub(crate) fn has_loop_hints(&self, id: InstId) -> bool {
        self.attachments(id).iter().any(|it| it.kind == b"!llvm.loop")
    }

    /// The `branch_weights` at `node` with the last two changed round. It is spelled in place, so
    /// the edits of one function need no number that those of another might take.
    fn reversed_weights(&self, node: Span) -> Option<Vec<u8>> {
        let mut inline = self.module.spanned(node);
        let mut tuple = match inline.eat("!") {
            true => inline.group(b'{').ok()?,
            false => self.module.tuple(inline.spelling())?,
        };
        let mut items = Vec::new();
        while !tuple.is_done() {
            let first = tuple.peek().span;
            while !tuple.is_done() && !tuple.sees(b',') {
                tuple.skip();
            }
            items.push(first.to(tuple.previous().span).of(tuple.text));
            tuple.eat(",");
        }
        let [name, .., then, otherwise] = &mut items[..] else { return None };
        name.contains_str("branch_weights").then(|| std::mem::swap(then, otherwise))?;
        Some([b"!{", &bstr::join(", ", items)[..], b"}"].concat())
    }
}

impl Attachment {
    /// What it says of the opposite condition.
    pub(in crate::ir) fn inverted(self) -> Attachment {
        match self.reversed {
            Some(node) => Attachment { kind: self.kind, node, reversed: Some(self.node) },
            None => self,
        }
    }
}
