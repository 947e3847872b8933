//! The S-expressions of a rule file.
//!
//! Invariant: no list is nested deeper than `MAX_DEPTH`, so walks may recurse.

use std::fmt;

use itertools::Itertools;

use crate::error::Fault;

pub(super) const MAX_DEPTH: usize = 100;

/// An atom, or a list if `text` is empty.
#[derive(Debug)]
pub(super) struct Sexp<'a> {
    pub(super) offset: usize,
    pub(super) text: &'a str,
    pub(super) items: Vec<Sexp<'a>>,
}

impl<'a> Sexp<'a> {
    pub(super) fn is_list(&self) -> bool {
        self.text.is_empty()
    }

    pub(super) fn list(&self, of_what: &str) -> Result<&[Sexp<'a>], Fault> {
        if self.is_list() { Ok(&self.items) } else { Err(self.expected(of_what)) }
    }

    pub(super) fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault::new(self.offset, cause)
    }

    pub(super) fn expected(&self, what: &str) -> Fault {
        match self.text {
            "" => self.fault(format!("expected {what}")),
            found => self.fault(format!("expected {what}, found `{found}`")),
        }
    }
}

impl fmt::Display for Sexp<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.text {
            "" => write!(f, "({})", self.items.iter().format(" ")),
            atom => f.write_str(atom),
        }
    }
}

pub(super) fn read(text: &str) -> Result<Vec<Sexp<'_>>, Fault> {
    let bytes = text.as_bytes();
    let mut items = Vec::new();
    // For each unclosed list, its offset and where its items start.
    let mut open: Vec<(usize, usize)> = Vec::new();
    let mut offset = 0;
    while let Some(&byte) = bytes.get(offset) {
        let (rest, mut length) = (&text[offset..], 1);
        match byte {
            b';' => length = rest.find(['\n', '\r']).unwrap_or(rest.len()),
            b'(' if open.len() == MAX_DEPTH => {
                return Err(Fault::new(offset, format!("more than {MAX_DEPTH} nested lists")));
            }
            b'(' => open.push((offset, items.len())),
            b')' => {
                let (start, first) = open.pop().ok_or_else(|| Fault::new(offset, "stray `)`"))?;
                let list = Sexp { offset: start, text: "", items: items.drain(first..).collect() };
                items.push(list);
            }
            _ if byte.is_ascii_whitespace() => {}
            _ => {
                let ends =
                    |byte: u8| matches!(byte, b'(' | b')' | b';') || byte.is_ascii_whitespace();
                length = rest.bytes().position(ends).unwrap_or(rest.len());
                items.push(Sexp { offset, text: &rest[..length], items: Vec::new() });
            }
        }
        offset += length;
    }
    match open.last() {
        Some(&(start, _)) => Err(Fault::new(start, "this `(` is never closed")),
        None => Ok(items),
    }
}
