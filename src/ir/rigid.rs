//! Finds the functions in which it matters where an instruction stands, and not only when it runs.

use itertools::Itertools;

use super::cursor::Cursor;
use super::function::Function;
use super::lexer::{Tag, Token};

/// Opcodes, markers and attributes that tie code to its place, its copy or its set of threads.
const WORDS: &str = "convergent nomerge noduplicate returns_twice strictfp musttail swifterror \
    inalloca preallocated token callbr catchswitch cleanuppad";
/// LLVM knows such things of these intrinsics, whatever their declarations say.
const INTRINSICS: &str = "llvm.amdgcn. llvm.nvvm. llvm.spv. llvm.dx. llvm.wasm. llvm.coro. llvm.eh. \
    llvm.seh. llvm.localescape llvm.experimental.convergence llvm.experimental.deoptimize";

impl Function<'_> {
    /// Whether its instructions must stay in their blocks, and its edges as they are.
    pub(crate) fn is_rigid(&self) -> bool {
        let (module, text) = (self.module, self.module.text);
        let words = WORDS.split(' ').map(str::as_bytes).collect_vec();
        let has_word = |token: &Token| match token.tag {
            Tag::Word => words.contains(&token.span.of(text)),
            Tag::Hash => module.group_words(token.span.of(text)).any(|it| words.contains(&it)),
            _ => false,
        };
        let tokens = module.spanned(self.body_span()).tokens;
        let is_called =
            |pair: &&[Token]| (pair[0].tag, pair[1].tag) == (Tag::Global, Tag::Punct(b'('));
        let mut callees = tokens.windows(2).filter(is_called).map(|it| it[0].name(text)).unique();
        let ties = |name: &[u8]| {
            let header = module.global_to_tokens.get(name).map(|it| &module.tokens[it.clone()]);
            INTRINSICS.split(' ').any(|start| name.starts_with(start.as_bytes()))
                || header.is_some_and(|it| it.iter().any(has_word))
        };
        // Up to LLVM 14 a constant can divide by zero.
        let divides = |at: usize| {
            let mut cursor = Cursor::new(text, &tokens[at..]);
            ["sdiv", "udiv", "srem", "urem"].iter().any(|it| cursor.eat(it))
                && (cursor.eat("exact"), cursor.sees(b'(')).1
        };
        let own = self.attributes.iter().map(|it| it.name);
        { own }.any(|it| matches!(it, b"strictfp" | b"presplitcoroutine" | b"coroutine.presplit"))
            || callees.any(|name| ties(&name))
            || (0..tokens.len())
                .any(|at| has_word(&tokens[at]) || (tokens[at].tag == Tag::Word && divides(at)))
    }
}
