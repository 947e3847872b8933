//! A position in a run of tokens, and the reading of types and integers there.

use std::fmt;

use bstr::ByteSlice;
use itertools::Itertools;

use super::lexer::{Span, Tag, Token};
use crate::error::Fault;
use crate::semantics::{MAX_WIDTH, Sort, mask};

/// Structures nested deeper than this are `Type::Other`, which bounds the recursion.
const MAX_STRUCT_DEPTH: u32 = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Void,
    /// At most `MAX_WIDTH` bits.
    Int(u32),
    /// Half, float or double, by its width.
    Float(u32),
    Pointer,
    /// A fixed number of lanes, each an `Int` or a `Float`.
    Vector(u32, Box<Type>),
    /// A literal structure.
    Struct(Box<[Type]>),
    /// Any type that is not modelled, or one that the text does not state.
    Other,
}

impl Type {
    pub(crate) fn of(sort: Sort, width: u32) -> Type {
        match sort {
            Sort::Integer | Sort::ScalarCondition => Type::Int(width),
            Sort::Float => Type::Float(width),
            Sort::Pointer => Type::Pointer,
        }
    }

    /// The sort and the width of the term for a scalar. Narrower addresses embed in 64 bits by
    /// sign extension, which keeps both orders.
    pub(crate) fn scalar(&self) -> Option<(Sort, u32)> {
        match *self {
            Type::Int(width) => Some((Sort::Integer, width)),
            Type::Float(width) => Some((Sort::Float, width)),
            Type::Pointer => Some((Sort::Pointer, 64)),
            _ => None,
        }
    }

    /// Of an integer.
    pub(crate) fn width(&self) -> Option<u32> {
        match *self {
            Type::Int(width) => Some(width),
            _ => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Void => write!(f, "void"),
            Type::Int(width) => write!(f, "i{width}"),
            Type::Float(16) => write!(f, "half"),
            Type::Float(32) => write!(f, "float"),
            Type::Float(_) => write!(f, "double"),
            Type::Pointer => write!(f, "ptr"),
            Type::Vector(lanes, element) => write!(f, "<{lanes} x {element}>"),
            Type::Struct(fields) => write!(f, "{{ {} }}", fields.iter().join(", ")),
            Type::Other => write!(f, "a type that is not modelled"),
        }
    }
}

/// Invariant: the brackets in `tokens` are balanced.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) tokens: &'a [Token],
    pub(crate) at: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(text: &'a [u8], tokens: &'a [Token]) -> Self {
        Cursor { text, tokens, at: 0 }
    }

    pub(crate) fn peek(&self) -> Token {
        self.ahead(0)
    }

    pub(crate) fn ahead(&self, count: usize) -> Token {
        self.tokens.get(self.at + count).copied().unwrap_or_else(|| {
            let end = self.tokens.last().map_or(0, |last| last.span.end);
            Token { tag: Tag::End, starts_line: false, span: Span { start: end, end } }
        })
    }

    pub(crate) fn previous(&self) -> Token {
        self.tokens[self.at - 1]
    }

    pub(crate) fn is_done(&self) -> bool {
        self.at >= self.tokens.len()
    }

    /// The text of the next token.
    pub(crate) fn spelling(&self) -> &'a [u8] {
        self.peek().span.of(self.text)
    }

    /// The next token if it is a word, or else nothing.
    pub(crate) fn word(&self) -> &'a str {
        if self.peek().tag == Tag::Word { self.spelling().to_str().unwrap_or("") } else { "" }
    }

    pub(crate) fn sees(&self, punct: u8) -> bool {
        self.peek().tag == Tag::Punct(punct)
    }

    pub(crate) fn next(&mut self) -> Token {
        let token = self.peek();
        self.at += usize::from(!self.is_done());
        token
    }

    pub(crate) fn eat(&mut self, spelling: &str) -> bool {
        let found = self.peek().tag != Tag::Label && self.spelling() == spelling.as_bytes();
        self.at += usize::from(found);
        found
    }

    pub(crate) fn expect(&mut self, spelling: &str) -> Result<(), Fault> {
        if self.eat(spelling) { Ok(()) } else { Err(self.expected(&format!("`{spelling}`"))) }
    }

    pub(crate) fn expected(&self, what: &str) -> Fault {
        self.peek().span.fault(match self.spelling() {
            [] => format!("expected {what}"),
            found => format!("expected {what}, found `{}`", found[..found.len().min(40)].as_bstr()),
        })
    }

    /// Steps over one token, or over a whole bracketed group, and returns the group's inside.
    pub(crate) fn skip(&mut self) -> Cursor<'a> {
        let start = self.at;
        let mut depth = usize::from(self.next().opens());
        while depth > 0 && !self.is_done() {
            let token = self.next();
            depth = depth + usize::from(token.opens()) - usize::from(token.closes());
        }
        let inside = self.tokens.get(start + 1..self.at.saturating_sub(1));
        Cursor::new(self.text, inside.unwrap_or_default())
    }

    pub(crate) fn group(&mut self, open: u8) -> Result<Cursor<'a>, Fault> {
        if self.sees(open) {
            Ok(self.skip())
        } else {
            Err(self.expected(&format!("`{}`", open as char)))
        }
    }

    pub(crate) fn sees_type(&self) -> bool {
        matches!(self.peek().tag, Tag::Local | Tag::Punct(b'{' | b'[' | b'<'))
            || self.integer_type().is_some()
            || matches!(
                self.word(),
                "void"
                    | "ptr"
                    | "half"
                    | "bfloat"
                    | "float"
                    | "double"
                    | "fp128"
                    | "x86_fp80"
                    | "ppc_fp128"
                    | "x86_mmx"
                    | "x86_amx"
                    | "label"
                    | "metadata"
                    | "token"
                    | "target"
            )
    }

    /// Reads a type. Of a function type, this gives the result.
    pub(crate) fn ty(&mut self) -> Result<Type, Fault> {
        self.nested_type(0)
    }

    fn nested_type(&mut self, depth: u32) -> Result<Type, Fault> {
        if !self.sees_type() && self.word().is_empty() {
            return Err(self.expected("a type"));
        }
        let (word, width, is_struct) = (self.word(), self.integer_type(), self.sees(b'{'));
        if width == Some(0) {
            return Err(self.expected("a width of at least one bit"));
        }
        let is_vector = self.sees(b'<');
        let mut inside = self.skip();
        let mut ty = match (word, width) {
            ("void", _) => Type::Void,
            ("half", _) => Type::Float(16),
            ("float", _) => Type::Float(32),
            ("double", _) => Type::Float(64),
            ("ptr", _) => Type::Pointer,
            (_, Some(width @ ..=MAX_WIDTH)) => Type::Int(width),
            _ if is_vector => inside.vector_type().unwrap_or(Type::Other),
            _ if is_struct && depth < MAX_STRUCT_DEPTH => {
                let mut fields = Vec::new();
                while !inside.is_done() {
                    fields.push(inside.nested_type(depth + 1)?);
                    inside.eat(",");
                }
                Type::Struct(fields.into())
            }
            _ => Type::Other,
        };
        loop {
            if self.eat("*") {
                ty = Type::Pointer;
            } else if self.eat("addrspace") || self.sees(b'(') {
                self.group(b'(')?;
            } else {
                return Ok(ty);
            }
        }
    }

    fn integer_type(&self) -> Option<u32> {
        self.word().strip_prefix('i')?.parse().ok()
    }

    /// Reads a constant of an integer or float type, and gives its bits.
    pub(crate) fn bits(&mut self, ty: &Type) -> Option<u128> {
        match *ty {
            Type::Int(width) => self.integer(width),
            Type::Float(width) => self.float(width),
            _ => None,
        }
    }

    /// Reads an integer or a truth value, wrapped to `width` bits as LLVM does.
    pub(crate) fn integer(&mut self, width: u32) -> Option<u128> {
        let value = match (self.peek().tag, self.spelling()) {
            (Tag::Word, b"true") if width == 1 => 1,
            (Tag::Word, b"false") if width == 1 => 0,
            (Tag::Word, b"zeroinitializer") => 0,
            (Tag::Number, [b'u', b'0', b'x', digits @ ..]) => wrapped(digits, 16)?,
            (Tag::Number, [b's', b'0', b'x', digits @ ..]) => signed_hex(digits)?,
            (Tag::Number, [b'-', digits @ ..]) => wrapped(digits, 10)?.wrapping_neg(),
            (Tag::Number, digits) => wrapped(digits, 10)?,
            _ => return None,
        };
        self.next();
        Some(value & mask(width))
    }
}

/// The low 128 bits of a number.
fn wrapped(digits: &[u8], radix: u32) -> Option<u128> {
    let push = |sum: u128, &digit: &u8| {
        let digit = char::from(digit).to_digit(radix)?;
        Some(sum.wrapping_mul(radix.into()).wrapping_add(digit.into()))
    };
    digits.iter().try_fold(0, push).filter(|_| !digits.is_empty())
}

/// LLVM takes the highest set bit for the sign, so `s0x01` is -1.
fn signed_hex(digits: &[u8]) -> Option<u128> {
    let value = wrapped(digits, 16)?;
    let fits = digits.iter().skip_while(|&&digit| digit == b'0').count() <= 32;
    Some(if fits && value != 0 { value | u128::MAX << value.ilog2() } else { value })
}
