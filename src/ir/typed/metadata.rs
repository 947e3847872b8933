//! Reads attachments. A node is known by its contents, since its number differs between files.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::reader::{Reader, item};
use super::syntax::{Note, Statement};
use crate::ir::cursor::Cursor;
use crate::ir::function::{BlockId, Function};
use crate::ir::lexer::Tag;

/// Attachments that never change what an instruction does, or that `Attributes` has read.
const HINTS: &str = "!dbg !prof !DIAssignID !annotation !unpredictable !nontemporal !srcloc \
    !nosanitize !heapallocsite !llvm.loop !irr_loop !noundef !make.implicit !callsite !memprof";

impl<'a> Reader<'a> {
    /// Reads the attachments that end an instruction.
    pub(super) fn attachments(
        &mut self,
        cursor: &mut Cursor<'a>,
        statement: &mut Statement,
    ) -> Option<()> {
        while cursor.eat(",") {
            let kind = cursor.next().span.of(cursor.text);
            let node = item(cursor);
            let tuple = || {
                let mut inline = node;
                if inline.eat("!") {
                    Some(inline.skip())
                } else {
                    self.module.tuple(node.spelling())
                }
            };
            let number = || {
                let mut tuple = tuple()?;
                tuple.next();
                Some(tuple.integer(64)? as u64)
            };
            let result = &mut statement.result;
            match kind {
                b"!nonnull" => result.nonnull = true,
                b"!align" => result.alignment = number()?,
                b"!dereferenceable" => result.dereferenceable = number()?,
                b"!dereferenceable_or_null" => result.dereferenceable_or_null = number()?,
                b"!range" if !result.value.ranges.is_empty() => {}
                b"!callees" => {
                    let names = tuple()?.tokens.iter().filter(|it| it.tag == Tag::Global);
                    let names = names.map(|it| it.name(node.text).into_owned());
                    statement.notes.push(Note::Callees(names.collect()));
                }
                _ if HINTS.split(' ').any(|it| it.as_bytes() == kind) => {}
                _ => {
                    let mut hasher = DefaultHasher::new();
                    (kind, self.hash(node)?).hash(&mut hasher);
                    let is_aliasing = matches!(kind, b"!tbaa" | b"!alias.scope" | b"!noalias");
                    let note = if is_aliasing { Note::Aliasing } else { Note::Other };
                    statement.notes.push(note(hasher.finish()));
                }
            }
        }
        cursor.is_done().then_some(())
    }

    /// A hash of the rest of `cursor` with the nodes that it names written out.
    pub(super) fn hash(&mut self, cursor: Cursor<'a>) -> Option<u64> {
        let mut hasher = DefaultHasher::new();
        for token in &cursor.tokens[cursor.at..] {
            let text = token.span.of(cursor.text);
            match self.module.node(text).filter(|_| token.tag == Tag::Metadata) {
                Some(node) => self.node_hash(text, node)?.hash(&mut hasher),
                None => text.hash(&mut hasher),
            }
        }
        Some(hasher.finish())
    }

    fn node_hash(&mut self, name: &'a [u8], node: Cursor<'a>) -> Option<u64> {
        if let Some(&known) = self.node_to_hash.get(name) {
            return Some(known.unwrap_or(0));
        }
        self.node_to_hash.insert(name, None);
        let contents = self.nested(|this| this.hash(node));
        self.node_to_hash.remove(name);
        let mut hash = contents?;
        // Nodes that are alike and still distinct are told apart by their order.
        if node.word() == "distinct" || node.tokens.iter().any(|it| it.span.of(node.text) == name) {
            let count = self.hash_to_count.entry(hash).or_default();
            *count += 1;
            hash = hash.wrapping_add(*count);
        }
        self.node_to_hash.insert(name, Some(hash));
        Some(hash)
    }
}

impl Function<'_> {
    /// Whether the loop that the branch of a block closes is promised to end or to have effects.
    pub(crate) fn must_progress(&self, latch: BlockId) -> bool {
        let text = self.module.text;
        let tokens = self.module.spanned(self.terminator(latch).span).tokens;
        let node = tokens.windows(2).find(|it| it[0].span.of(text) == b"!llvm.loop");
        let options = node.and_then(|it| self.module.node(it[1].span.of(text)));
        let options = options.iter().flat_map(|it| it.tokens);
        let mut words =
            options.filter_map(|it| self.module.node(it.span.of(text))).flat_map(|it| it.tokens);
        words.any(|it| it.span.of(text) == b"\"llvm.loop.mustprogress\"")
    }
}
