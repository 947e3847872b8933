//! Whether text in one module means what it means in another.
//!
//! The numbers of metadata and attribute groups differ between two printings of a module, and a
//! name can stay while its definition changes. So both are compared by what they stand for.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{Tag, Token};
use super::module::{Definition, Module};
use super::outline::Outline;

pub(crate) struct Comparison<'a> {
    before: &'a Module<'a>,
    after: &'a Module<'a>,
    /// Variables whose definitions differ or name such a global, and functions whose headers do.
    changed_globals: FxHashSet<&'a [u8]>,
    /// A named type or the data layout differs.
    pub(crate) layout_differs: bool,
}

/// The metadata nodes of one function that have been paired so far, one to one.
#[derive(Default)]
pub(crate) struct Correspondence<'a> {
    before_to_after: FxHashMap<&'a [u8], &'a [u8]>,
    taken: FxHashSet<&'a [u8]>,
}

impl<'a> Comparison<'a> {
    pub(crate) fn new(before: &'a Module<'a>, after: &'a Module<'a>) -> Comparison<'a> {
        let changed_globals = FxHashSet::default();
        let mut this = Comparison { before, after, changed_globals, layout_differs: false };
        if std::ptr::eq(before, after) {
            return this;
        }
        let same = |old: &std::ops::Range<usize>, new: &std::ops::Range<usize>| {
            let (old, new) = (&before.tokens[old.clone()], &after.tokens[new.clone()]);
            this.same_tokens(old, new, &mut Correspondence::default())
        };
        // LLVM fills in a missing layout from the triple.
        let inferred =
            before.layout.is_empty() && before.triple.is_some() && before.triple == after.triple;
        let layout_differs = (before.layout != after.layout && !inferred)
            || before.type_to_tokens.iter().any(|(name, old)| {
                after.type_to_tokens.get(name).is_some_and(|new| !same(old, new))
            });
        let mut changed: Vec<&[u8]> = Vec::new();
        let mut global_to_users: FxHashMap<_, Vec<&[u8]>> = FxHashMap::default();
        for (name, new) in &after.global_to_tokens {
            // LLVM gives an intrinsic its attributes, whatever the text says.
            let Some(old) = before.global_to_tokens.get(name) else { continue };
            if name.starts_with(b"llvm.") || !same(old, new) {
                let header = before.interface(name);
                let alike = header.is_some() && header == after.interface(name);
                changed.extend((!alike && !name.starts_with(b"llvm.")).then_some(&**name));
            }
            for token in after.tokens[new.clone()].iter().filter(|it| it.tag == Tag::Global) {
                global_to_users.entry(token.name(after.text)).or_default().push(name);
            }
        }
        while let Some(name) = changed.pop() {
            this.changed_globals.insert(name);
            changed.extend(global_to_users.remove(name).unwrap_or_default());
        }
        Comparison { layout_differs, ..this }
    }

    /// Whether sizes can be read from either module, with nothing left for LLVM to infer.
    pub(crate) fn states_one_layout(&self) -> bool {
        self.before.layout == self.after.layout
            && (!self.before.layout.is_empty()
                || (self.before.triple.is_none() && self.after.triple.is_none()))
    }

    pub(crate) fn has_changed(&self, global: &[u8]) -> bool {
        self.changed_globals.contains(global)
    }

    /// Whether two functions have the same text, and all that it names is the same.
    pub(crate) fn identical(&self, old: &Definition, new: &Definition) -> bool {
        let old = &self.before.tokens[old.header.start..old.body.end];
        let new = &self.after.tokens[new.header.start..new.body.end];
        let changed =
            |it: &Token| it.tag == Tag::Global && self.has_changed(&it.name(self.after.text));
        !self.layout_differs
            && self.same_tokens(old, new, &mut Correspondence::default())
            && !new.iter().any(changed)
    }

    /// Whether `new` has the metadata arguments of `old`, and no attachment that `old` lacks.
    pub(crate) fn keeps_metadata(
        &self,
        old: &Outline<'a>,
        new: &Outline<'a>,
        nodes: &mut Correspondence<'a>,
    ) -> bool {
        self.same_tokens(&old.metadata_arguments, &new.metadata_arguments, nodes)
            && new.attachments.iter().all(|(kind, node)| {
                let earlier = old.attachments.iter().find(|it| it.0 == *kind);
                earlier.is_some_and(|it| self.same_tokens(it.1, node, nodes))
            })
    }

    fn same_tokens(&self, old: &[Token], new: &[Token], nodes: &mut Correspondence<'a>) -> bool {
        let mut paired = Vec::new();
        let mut work = vec![(old, new)];
        while let Some((old, new)) = work.pop() {
            let mut same = |(old, new): (&Token, &Token)| {
                let (a, b) = (old.span.of(self.before.text), new.span.of(self.after.text));
                match (old.tag, new.tag) {
                    (Tag::Hash, Tag::Hash) if a[1].is_ascii_digit() && b[1].is_ascii_digit() => {
                        self.before.group_words(a).eq(self.after.group_words(b))
                    }
                    (Tag::Metadata, Tag::Metadata) => {
                        let (Some(old), Some(new)) = (self.before.node(a), self.after.node(b))
                        else {
                            return a == b;
                        };
                        if is_debug(old.tokens, old.text) && is_debug(new.tokens, new.text) {
                            return true;
                        }
                        if let Some(&partner) = nodes.before_to_after.get(a) {
                            return partner == b;
                        }
                        let free = nodes.taken.insert(b);
                        if free {
                            nodes.before_to_after.insert(a, b);
                            paired.push((a, b));
                            work.push((old.tokens, new.tokens));
                        }
                        free
                    }
                    _ => old.tag == new.tag && a == b,
                }
            };
            if old.len() != new.len() || !old.iter().zip(new).all(&mut same) {
                for (a, b) in paired {
                    nodes.before_to_after.remove(a);
                    nodes.taken.remove(b);
                }
                return false;
            }
        }
        true
    }
}

fn is_debug(node: &[Token], text: &[u8]) -> bool {
    node.iter().take(2).any(|token| token.span.of(text).starts_with_str("!DI"))
}
