//! Names a function by its text and by what that refers to, so that an edit elsewhere in the
//! module, which renumbers attributes and metadata, leaves the name as it is.
//!
//! Invariant: no proof rests on a fingerprint. Debug information is not part of one.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::lexer::{Tag, Token};
use super::module::{Definition, Module};

/// How many references are followed.
const DEPTH: u32 = 4;

pub(crate) struct Fingerprints<'m> {
    module: &'m Module<'m>,
    /// By the first of its tokens and the depth that was left.
    entity_to_hash: FxHashMap<(usize, u32), u64>,
    /// Of what holds for all functions.
    common: u64,
}

impl<'m> Fingerprints<'m> {
    pub(crate) fn new(module: &'m Module<'m>) -> Fingerprints<'m> {
        let mut prints = Fingerprints { module, entity_to_hash: FxHashMap::default(), common: 0 };
        let mut hasher = DefaultHasher::new();
        (&module.triple, module.layout).hash(&mut hasher);
        let flags = module.named_metadata.iter().filter(|it| it.0 == b"!llvm.module.flags");
        flags.for_each(|it| prints.entity(it.1.clone(), 2 * DEPTH).hash(&mut hasher));
        Fingerprints { common: hasher.finish(), ..prints }
    }

    pub(crate) fn of(&mut self, definition: &Definition) -> Vec<u8> {
        let module = self.module;
        let mut bytes = self.common.to_le_bytes().to_vec();
        bytes.push(module.has_addressed_blocks(&definition.name).into());
        // Two nodes that read alike may be two things, such as scopes of aliasing.
        let mut node_to_turn = FxHashMap::default();
        for &token in &module.tokens[definition.header.start..definition.body.end] {
            let spelling = token.span.of(module.text);
            let Some(tokens) = self.referent(token) else {
                bytes.extend(spelling.iter().chain(b" "));
                continue;
            };
            bytes.extend(self.entity(tokens, DEPTH).to_le_bytes());
            if token.tag == Tag::Metadata {
                let next = node_to_turn.len();
                bytes.extend(node_to_turn.entry(spelling).or_insert(next).to_le_bytes());
            } else if token.tag != Tag::Hash {
                bytes.extend(spelling);
            }
        }
        bytes
    }

    fn referent(&self, token: Token) -> Option<Range<usize>> {
        let (module, text) = (self.module, self.module.text);
        match token.tag {
            Tag::Metadata | Tag::Hash => module.node_to_tokens.get(token.span.of(text)),
            Tag::Global => module.global_to_tokens.get(&*token.name(text)),
            Tag::Local => module.type_to_tokens.get(&*token.name(text)),
            _ => None,
        }
        .cloned()
    }

    /// The recursion is no deeper than `depth`.
    fn entity(&mut self, tokens: Range<usize>, depth: u32) -> u64 {
        let (key, text) = ((tokens.start, depth), self.module.text);
        let tokens = &self.module.tokens[tokens];
        let is_debug = tokens.iter().take(2).any(|it| it.span.of(text).starts_with(b"!DI"));
        if depth == 0 || is_debug {
            return 0;
        } else if let Some(&known) = self.entity_to_hash.get(&key) {
            return known;
        }
        let mut hasher = DefaultHasher::new();
        for &token in tokens {
            match self.referent(token).filter(|_| token.tag != Tag::Global) {
                Some(tokens) => self.entity(tokens, depth - 1).hash(&mut hasher),
                None => token.span.of(text).hash(&mut hasher),
            }
        }
        *self.entity_to_hash.entry(key).or_insert(hasher.finish())
    }
}
