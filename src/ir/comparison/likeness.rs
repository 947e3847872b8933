//! Whether tokens of one module say what tokens of another say.
//!
//! The numbers of metadata and attribute groups differ between two printings of a module, so both
//! are compared by what they stand for. Globals and types are compared by name.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::cursor::Cursor;
use crate::ir::lexer::{Tag, Token};
use crate::ir::module::Module;

#[derive(Clone, Copy)]
pub(super) struct Modules<'a> {
    pub(super) before: &'a Module<'a>,
    pub(super) after: &'a Module<'a>,
}

impl<'a> Modules<'a> {
    /// Metadata nodes are paired one to one.
    pub(super) fn same(self, old: &[Token], new: &[Token]) -> bool {
        let Modules { before, after } = self;
        let (mut before_to_after, mut taken) = (FxHashMap::default(), FxHashSet::default());
        let mut work = vec![(old, new)];
        while let Some((old, new)) = work.pop() {
            let mut same = |(old, new): (&Token, &Token)| {
                let (a, b) = (old.span.of(before.text), new.span.of(after.text));
                match (old.tag, new.tag) {
                    (Tag::Hash, Tag::Hash) if a[1].is_ascii_digit() && b[1].is_ascii_digit() => {
                        before.group_words(a).eq(after.group_words(b))
                    }
                    (Tag::Metadata, Tag::Metadata) if is_numbered(a) && is_numbered(b) => {
                        let (Some(old), Some(new)) = (before.node(a), after.node(b)) else {
                            return false;
                        };
                        if is_debug(old) && is_debug(new) {
                            return true;
                        }
                        if let Some(&partner) = before_to_after.get(a) {
                            return partner == b;
                        }
                        let free = taken.insert(b);
                        if free {
                            before_to_after.insert(a, b);
                            work.push((old.tokens, new.tokens));
                        }
                        free
                    }
                    _ if old.tag != new.tag => false,
                    _ => a == b || old.normalized(before.text) == new.normalized(after.text),
                }
            };
            if old.len() != new.len() || !old.iter().zip(new).all(&mut same) {
                return false;
            }
        }
        true
    }
}

/// The tokens of a function but for its debug records and its attachments of debug information.
pub(super) fn without_debug_info(mut cursor: Cursor) -> Vec<Token> {
    let mut kept: Vec<Token> = Vec::with_capacity(cursor.tokens.len());
    while !cursor.is_done() {
        let (spelling, token) = (cursor.spelling(), cursor.next());
        if token.tag == Tag::Hash && spelling.starts_with(b"#dbg_") {
            cursor.skip();
        } else if matches!(spelling, b"!dbg" | b"!DIAssignID")
            && cursor.peek().tag == Tag::Metadata
            && is_numbered(cursor.spelling())
        {
            cursor.next();
            kept.pop_if(|last| last.tag == Tag::Punct(b','));
        } else {
            kept.push(token);
        }
    }
    kept
}

fn is_numbered(metadata: &[u8]) -> bool {
    metadata[1].is_ascii_digit()
}

fn is_debug(node: Cursor) -> bool {
    node.tokens.iter().take(2).any(|token| token.span.of(node.text).starts_with_str("!DI"))
}
