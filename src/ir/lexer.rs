//! Splits IR text into tokens. The text need not be UTF-8.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::error::Fault;
use crate::files::input::MAX_MODULE_BYTES;

/// A stretch of the module's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    pub(crate) fn of(self, text: &[u8]) -> &[u8] {
        &text[self.start as usize..self.end as usize]
    }

    pub(crate) fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    pub(crate) fn fault(self, cause: impl Into<String>) -> Fault {
        Fault::new(self.start as usize, cause)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tag {
    Word,
    /// Anything that starts like a number: `-3`, `1.5e+00`, `0xK40`, `u0xF0`, `+nan(0x1)`.
    Number,
    Str,
    /// `name:`, without the colon. Fields of debug metadata are also written so.
    Label,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `!name` or `!7`
    Metadata,
    /// `#7` or `#dbg_value`
    Hash,
    /// `$comdat` or `^7`
    Other,
    Punct(u8),
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub(crate) tag: Tag,
    pub(crate) starts_line: bool,
    pub(crate) span: Span,
}

impl Token {
    pub(crate) fn opens(self) -> bool {
        matches!(self.tag, Tag::Punct(b'(' | b'[' | b'{' | b'<'))
    }

    pub(crate) fn closes(self) -> bool {
        matches!(self.tag, Tag::Punct(b')' | b']' | b'}' | b'>'))
    }

    /// The name of a label, a local, a global or a comdat, without sigil and quotes. It is UTF-8,
    /// and two tokens give the same one only if LLVM takes them for the same.
    pub(crate) fn name(self, text: &[u8]) -> Cow<'_, [u8]> {
        let spelled = &self.span.of(text)[usize::from(self.tag != Tag::Label)..];
        match spelled {
            [b'"', inner @ .., b'"'] => match unescape(inner) {
                Cow::Borrowed(name) if name.is_utf8() && !is_number(name) => Cow::Borrowed(name),
                name => Cow::Owned(escape(&name).into()),
            },
            _ => Cow::Borrowed(spelled),
        }
    }

    /// The bytes that a string stands for.
    pub(crate) fn string(self, text: &[u8]) -> Cow<'_, [u8]> {
        let spelled = self.span.of(text);
        unescape(&spelled[1..spelled.len() - 1])
    }

    /// One spelling for all the ways to write this token.
    pub(crate) fn normalized(self, text: &[u8]) -> String {
        let spelled = self.span.of(text);
        match self.tag {
            Tag::Str => format!("\"{}\"", escape(&self.string(text)).replace('"', "\\22")),
            Tag::Local | Tag::Global | Tag::Other => {
                let (sigil, name) = (char::from(spelled[0]), self.name(text));
                match name.iter().all(|&byte| in_name(byte)) {
                    true => format!("{sigil}{}", name.as_bstr()),
                    false => format!("{sigil}\"{}\"", name.to_str_lossy().replace('"', "\\22")),
                }
            }
            _ => spelled.to_str_lossy().into_owned(),
        }
    }

    /// The number of `%7` or `7:`. A quoted `%"7"` is a name.
    pub(crate) fn number(self, text: &[u8]) -> Option<u32> {
        let digits = &self.span.of(text)[usize::from(self.tag != Tag::Label)..];
        digits.first().filter(|first| first.is_ascii_digit())?;
        digits.to_str().ok()?.parse().ok()
    }
}

/// The tokens of `text`. Every bracket in them is closed by one of its own kind.
pub(super) fn lex(text: &[u8]) -> Result<Vec<Token>, Fault> {
    if text.len() > MAX_MODULE_BYTES {
        return Err(Fault::new(0, "the module is larger than the limit of 2 GiB"));
    }
    let mut tokens = Vec::with_capacity(text.len() / 4);
    let mut open: Vec<Token> = Vec::new();
    let (mut at, mut starts_line) = (0, true);
    while let Some(&byte) = text.get(at) {
        match byte {
            b'\n' | b'\r' => (at, starts_line) = (at + 1, true),
            b' ' | b'\t' => at += 1,
            b';' => at += text[at..].find_byteset(b"\r\n").unwrap_or(text.len() - at),
            b'/' if text.get(at + 1) == Some(&b'*') => {
                let length = text[at + 2..].find("*/");
                at += 4 + length.ok_or_else(|| Fault::new(at, "this comment is never closed"))?;
            }
            _ => {
                let (tag, end) = token_at(text, at)?;
                let token =
                    Token { tag, starts_line, span: Span { start: at as u32, end: end as u32 } };
                if token.opens() {
                    open.push(token);
                } else if token.closes() {
                    check_pair(open.pop(), token, text)?;
                }
                tokens.push(token);
                (at, starts_line) = (end + usize::from(tag == Tag::Label), false);
            }
        }
    }
    match open.pop() {
        None => Ok(tokens),
        Some(token) => {
            let bracket = token.span.of(text).as_bstr();
            Err(token.span.fault(format!("the file ends before this `{bracket}` is closed")))
        }
    }
}

fn check_pair(opener: Option<Token>, closer: Token, text: &[u8]) -> Result<(), Fault> {
    let close = closer.span.of(text).as_bstr();
    let Some(opener) = opener else {
        return Err(closer.span.fault(format!("this `{close}` closes nothing")));
    };
    let open = opener.span.of(text).as_bstr();
    match [open[0], close[0]] {
        [b'(', b')'] | [b'[', b']'] | [b'{', b'}'] | [b'<', b'>'] => Ok(()),
        _ => Err(opener.span.fault(format!("this `{open}` is closed by `{close}`"))),
    }
}

fn token_at(text: &[u8], at: usize) -> Result<(Tag, usize), Fault> {
    let run = |from: usize, extra: u8| {
        from + text[from..].iter().take_while(|&&byte| in_name(byte) || byte == extra).count()
    };
    let quoted = |from: usize| match text[from + 1..].find_byte(b'"') {
        Some(length) => Ok(from + length + 2),
        None => Err(Fault::new(from, "this string is never closed")),
    };
    let named = |tag: Tag| match text.get(at + 1) {
        Some(b'"') => Ok((tag, quoted(at + 1)?)),
        Some(&byte) if in_name(byte) => Ok((tag, run(at + 1, b'_'))),
        _ => Err(Fault::new(at, format!("expected a name after `{}`", text[at] as char))),
    };
    let or_label = |tag: Tag, end: usize| {
        Ok((if text.get(end) == Some(&b':') { Tag::Label } else { tag }, end))
    };
    match text[at] {
        b'%' => named(Tag::Local),
        b'@' => named(Tag::Global),
        b'#' => named(Tag::Hash),
        b'^' => named(Tag::Other),
        b'$' => or_label(Tag::Other, named(Tag::Other)?.1),
        b'!' if run(at + 1, b'\\') > at + 1 => Ok((Tag::Metadata, run(at + 1, b'\\'))),
        b'"' => or_label(Tag::Str, quoted(at)?),
        b'0'..=b'9' | b'-' | b'+' => {
            let end = run(at, b'+');
            if matches!(&text[at + 1..end], b"nan" | b"snan") && text.get(end) == Some(&b'(') {
                let close = run(end + 1, b'_');
                if text.get(close) == Some(&b')') {
                    return Ok((Tag::Number, close + 1));
                }
            }
            or_label(Tag::Number, end)
        }
        b'u' | b's' | b'f' if text[at + 1..].starts_with(b"0x") => {
            or_label(Tag::Number, run(at, b'_'))
        }
        byte if in_name(byte) => or_label(Tag::Word, run(at, b'_')),
        byte if b"()[]{}<>,=*!|:".contains(&byte) => Ok((Tag::Punct(byte), at + 1)),
        _ => {
            let found = text[at..].chars().next().unwrap_or_default();
            Err(Fault::new(at, format!("unexpected character {found:?}")))
        }
    }
}

fn in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-' | b'$')
}

fn is_number(name: &[u8]) -> bool {
    !name.is_empty() && name.iter().all(u8::is_ascii_digit)
}

/// Escapes backslashes, what is not UTF-8, and the start of what would read as a number.
fn escape(bytes: &[u8]) -> String {
    if is_number(bytes) {
        return format!("\\{:02X}{}", bytes[0], bytes[1..].as_bstr());
    }
    let mut text = String::new();
    for chunk in <[u8]>::utf8_chunks(bytes) {
        text += &chunk.valid().replace('\\', "\\5C");
        text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:02X}")));
    }
    text
}

fn unescape(mut rest: &[u8]) -> Cow<'_, [u8]> {
    if !rest.contains(&b'\\') {
        return Cow::Borrowed(rest);
    }
    let mut bytes = Vec::new();
    while let Some(&first) = rest.first() {
        let pair = rest.get(1..3).filter(|pair| pair.iter().all(u8::is_ascii_hexdigit));
        let hex = pair.and_then(|pair| u8::from_str_radix(pair.to_str().ok()?, 16).ok());
        let (byte, length) = match (first, hex) {
            (b'\\', Some(byte)) => (byte, 3),
            (b'\\', None) if rest.get(1) == Some(&b'\\') => (first, 2),
            _ => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    Cow::Owned(bytes)
}
