//! One spelling for the ways to write a constant, since LLVM prints its own.
//!
//! Invariant: two constants of one type with the same spelling are the same. The converse may
//! fail, as it does for constant expressions.

use itertools::Itertools;

use crate::ir::cursor::{Cursor, Type};
use crate::ir::instruction::skip_constant;
use crate::ir::lexer::{Tag, Token};

/// Aggregates nested deeper than this keep their text, which bounds the recursion.
const MAX_DEPTH: u32 = 32;
const ZERO: &str = "0";

/// The tokens in their normal spelling.
pub(super) fn words(tokens: &[Token], text: &[u8]) -> String {
    tokens.iter().map(|token| token.normalized(text)).join(" ")
}

/// Reads a constant of type `ty`.
pub(super) fn read(cursor: &mut Cursor, ty: &Type) -> String {
    read_nested(cursor, ty, 0)
}

fn read_nested(cursor: &mut Cursor, ty: &Type, depth: u32) -> String {
    if let Some(bits) = cursor.bits(ty) {
        return bits.to_string();
    }
    if cursor.eat("zeroinitializer") || cursor.eat("null") {
        return ZERO.into();
    }
    let mut whole = *cursor;
    skip_constant(cursor);
    let text = |whole: Cursor| words(&whole.tokens[whole.at..cursor.at], whole.text);
    let start = whole;
    if whole.eat("c") && whole.peek().tag == Tag::Str {
        return aggregate(whole.peek().string(whole.text).iter().map(u8::to_string).collect());
    }
    let copies = if whole.eat("splat") { ty.lanes() } else { Some(1) };
    let Some(copies) = copies.filter(|_| whole.peek().opens() && depth < MAX_DEPTH) else {
        return text(start);
    };
    let mut inside = whole.skip();
    // A packed structure has two brackets.
    if start.sees(b'<') && inside.sees(b'{') {
        inside = inside.skip();
    }
    let mut elements = Vec::new();
    while !inside.is_done() {
        let Ok(element) = inside.ty() else { return text(start) };
        let element = read_nested(&mut inside, &element, depth + 1);
        elements.extend(std::iter::repeat_n(element, copies as usize));
        if !inside.is_done() && !inside.eat(",") {
            return text(start);
        }
    }
    aggregate(elements)
}

fn aggregate(elements: Vec<String>) -> String {
    let is_uniform = |word: &&str| elements.iter().all(|it| it == word);
    let uniform = [ZERO, "undef", "poison"].into_iter().find(is_uniform);
    uniform.map_or_else(|| format!("[{}]", elements.join(",")), String::from)
}
