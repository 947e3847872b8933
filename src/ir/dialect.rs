//! Which LLVM wrote a module, and so what may be written into it.

use bstr::ByteSlice;

use super::lexer::Tag;
use super::module::Module;
use crate::semantics::{Flags, Op};

const OLDEST: u32 = 14;
const NEWEST: u32 = 22;
/// The first release of Rust that came with each LLVM from 15 on.
const RUST_MINOR_VERSIONS: [u32; 8] = [65, 70, 73, 78, 82, 87, 91, 95];
/// Distributions build Rust against an LLVM up to this much older than its own.
const RUST_LLVM_LAG: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Dialect {
    /// LLVM's major version.
    pub(crate) version: u32,
    /// False where the module gave no sign of its version.
    pub(crate) certain: bool,
}

impl Default for Dialect {
    fn default() -> Dialect {
        Dialect { version: NEWEST, certain: false }
    }
}

impl Dialect {
    /// The oldest LLVM that fits both `llvm.ident` and the syntax in use.
    pub(crate) fn of(module: &Module) -> Dialect {
        let mut by_syntax = OLDEST;
        let mut typed_pointers = false;
        for token in &module.tokens {
            let spelling = token.span.of(module.text);
            by_syntax = by_syntax.max(match (token.tag, spelling) {
                (Tag::Word, b"ptr") => 15,
                (Tag::Word, b"memory") => 16,
                (Tag::Word, b"nofpclass") => 17,
                (Tag::Word, b"disjoint" | b"nneg" | b"splat") => 18,
                (Tag::Word, b"range" | b"nusw") => 19,
                (Tag::Hash, _) if spelling.starts_with(b"#dbg_") => 19,
                (Tag::Word, b"samesign") => 20,
                (Tag::Word, b"captures") => 21,
                (Tag::Word, b"nocreateundeforpoison") => 22,
                _ => OLDEST,
            });
            typed_pointers |= token.tag == Tag::Punct(b'*');
        }
        match Dialect::claimed(module).or(typed_pointers.then_some(OLDEST)) {
            Some(claimed) => Dialect { version: claimed.max(by_syntax), certain: true },
            None => Dialect::default(),
        }
    }

    /// The oldest LLVM that `llvm.ident` names, whatever the syntax.
    pub(crate) fn claimed(module: &Module) -> Option<u32> {
        let nodes = module.tuple(b"!llvm.ident")?.tokens.iter();
        let strings =
            nodes.filter_map(|node| module.tuple(node.span.of(module.text))?.tokens.get(1));
        strings.filter_map(|ident| version_in(ident.span.of(module.text).to_str().ok()?)).min()
    }

    pub(crate) fn has(self, op: Op) -> bool {
        self.version
            >= match op {
                Op::IsFPClass => 15,
                Op::ReduceFMinimum | Op::ReduceFMaximum | Op::Ldexp => 17,
                Op::SCmp | Op::UCmp => 19,
                Op::MinimumNum | Op::MaximumNum => 20,
                _ => 0,
            }
    }

    pub(crate) fn flags_of(self, op: Op) -> Flags {
        let since = match op {
            Op::Or | Op::ZExt => 18,
            Op::Trunc | Op::UIToFP => 19,
            Op::FPExt | Op::FPTrunc => 20,
            _ if op.allowed_flags() == Flags::SAMESIGN => 20,
            _ => 0,
        };
        if self.version >= since { op.allowed_flags() } else { Flags::empty() }
    }

    /// Whether numbers may be skipped, and intrinsics called without a declaration.
    pub(super) fn is_lenient(self) -> bool {
        self.certain && self.version >= 19
    }
}

fn version_in(ident: &str) -> Option<u32> {
    let after = |marker: &str| ident.split_once(marker)?.1.split('.').next()?.parse::<u32>().ok();
    after("clang version ").or_else(|| {
        let minor = after("rustc version 1.")?;
        let newer = RUST_MINOR_VERSIONS.iter().filter(|&&first| first <= minor).count() as u32;
        Some(OLDEST + newer.saturating_sub(RUST_LLVM_LAG))
    })
}
