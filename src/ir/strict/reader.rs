//! The state of a strict reading, and the reading of types, numbers and lists.

use std::rc::Rc;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ty::{FLOATS, Lanes, Signature, Ty};
use crate::error::Fault;
use crate::ir::cursor::Cursor;
use crate::ir::lexer::{Span, Tag, Token};
use crate::ir::module::Module;

/// What is nested deeper is not looked into, which bounds the recursion.
const MAX_DEPTH: u32 = 40;
const MAX_INTEGER_WIDTH: u64 = 1 << 23;
const MAX_ALIGNMENT: u64 = 1 << 32;

pub(super) enum Stop {
    Invalid(Fault),
    /// The rest of this instruction or global cannot be judged here.
    Beyond,
}

pub(super) type Read<T> = Result<T, Stop>;

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Stop {
        Stop::Invalid(fault)
    }
}

/// `None` for what could not be judged.
pub(super) fn judged<T>(read: Read<T>) -> Result<Option<T>, Fault> {
    match read {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Beyond) => Ok(None),
        Err(Stop::Invalid(fault)) => Err(fault),
    }
}

pub(super) fn require(holds: bool, at: Span, cause: impl FnOnce() -> String) -> Read<()> {
    if holds { Ok(()) } else { Err(at.fault(cause()).into()) }
}

pub(super) fn is_among(word: &str, words: &str) -> bool {
    !word.is_empty() && words.split(' ').any(|it| it == word)
}

pub(super) struct Reader<'a> {
    pub(super) module: &'a Module<'a>,
    pub(super) cursor: Cursor<'a>,
    /// Each local that was read, with the type that the text gives it there.
    pub(super) uses: Vec<(Token, Ty)>,
    pub(super) checked_groups: FxHashSet<&'a [u8]>,
    /// A compiler wrote the module, and may be newer than this code.
    trusts_new_words: bool,
    name_to_body: FxHashMap<Rc<[u8]>, Option<Ty>>,
    depth: u32,
}

impl<'a> Reader<'a> {
    pub(super) fn new(module: &'a Module<'a>) -> Reader<'a> {
        Reader {
            module,
            cursor: module.cursor(0..0),
            uses: Vec::new(),
            checked_groups: FxHashSet::default(),
            trusts_new_words: module.node(b"!llvm.ident").is_some(),
            name_to_body: FxHashMap::default(),
            depth: 0,
        }
    }

    pub(super) fn here(&self) -> Span {
        self.cursor.peek().span
    }

    /// For what no LLVM that is known here accepts, but a later one may.
    pub(super) fn novel(&self, fault: Fault) -> Stop {
        if self.trusts_new_words { Stop::Beyond } else { fault.into() }
    }

    pub(super) fn expected(&self, what: &str) -> Stop {
        let fault = self.cursor.expected(what);
        if self.cursor.word().is_empty() { fault.into() } else { self.novel(fault) }
    }

    pub(super) fn expect(&mut self, spelling: &str) -> Read<()> {
        if self.cursor.eat(spelling) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{spelling}`")))
        }
    }

    /// Steps over the next word if it is one of `words`.
    pub(super) fn eat_any(&mut self, words: &str) -> Option<&'a str> {
        let word = self.cursor.word();
        is_among(word, words).then(|| (self.cursor.next(), word).1)
    }

    /// Steps over a comma that is followed by neither an attachment nor one of `words`.
    pub(super) fn continues(&mut self, words: &str) -> bool {
        let mut after = self.cursor;
        after.eat(",")
            && after.peek().tag != Tag::Metadata
            && !is_among(after.word(), words)
            && self.cursor.eat(",")
    }

    /// Reads all of `inside`.
    pub(super) fn within<T>(
        &mut self,
        inside: Cursor<'a>,
        read: impl FnOnce(&mut Self) -> Read<T>,
    ) -> Read<T> {
        if self.depth == MAX_DEPTH {
            return Err(Stop::Beyond);
        }
        let outside = std::mem::replace(&mut self.cursor, inside);
        self.depth += 1;
        let result = read(self).and_then(|value| match self.cursor.is_done() {
            true => Ok(value),
            false => Err(self.expected("nothing more")),
        });
        (self.cursor, self.depth) = (outside, self.depth - 1);
        result
    }

    pub(super) fn bracketed<T>(
        &mut self,
        open: u8,
        read: impl FnOnce(&mut Self) -> Read<T>,
    ) -> Read<T> {
        if !self.cursor.sees(open) {
            return Err(self.expected(&format!("`{}`", open as char)));
        }
        let (start, inside) = (self.here(), self.cursor.skip());
        // A cursor without tokens has no place in the text.
        self.within(inside, read).map_err(|stop| match stop {
            Stop::Invalid(fault) if inside.tokens.is_empty() => start.fault(fault.cause).into(),
            stop => stop,
        })
    }

    /// Items between commas, in brackets.
    pub(super) fn list<T>(
        &mut self,
        open: u8,
        mut item: impl FnMut(&mut Self) -> Read<T>,
    ) -> Read<Vec<T>> {
        self.bracketed(open, |this| {
            let mut items = Vec::new();
            while !this.cursor.is_done() {
                if !items.is_empty() {
                    this.expect(",")?;
                }
                items.push(item(this)?);
            }
            Ok(items)
        })
    }

    pub(super) fn natural(&mut self) -> Read<u64> {
        let (mut ahead, is_number) = (self.cursor, self.cursor.peek().tag == Tag::Number);
        let number = ahead.integer(128).and_then(|it| it.try_into().ok()).filter(|_| is_number);
        let number = number.ok_or_else(|| self.expected("an unsigned number"))?;
        self.cursor = ahead;
        Ok(number)
    }

    pub(super) fn alignment(&mut self) -> Read<()> {
        let (at, bytes) = (self.here(), self.natural()?);
        let fits = bytes.is_power_of_two() && bytes <= MAX_ALIGNMENT;
        require(fits, at, || "an alignment must be a power of two, at most 2^32".into())
    }

    pub(super) fn string(&mut self) -> Read<Token> {
        match self.cursor.peek().tag {
            Tag::Str => Ok(self.cursor.next()),
            _ => Err(self.expected("a string")),
        }
    }

    /// Reads `addrspace(N)` if it is next.
    pub(super) fn address_space(&mut self) -> Read<Option<u64>> {
        if !self.cursor.eat("addrspace") {
            return Ok(None);
        }
        self.bracketed(b'(', |this| match this.cursor.peek().tag {
            Tag::Str => Err(Stop::Beyond),
            _ => this.natural().map(Some),
        })
    }

    /// The type of a value.
    pub(super) fn ty(&mut self) -> Read<Ty> {
        let (at, ty) = (self.here(), self.any_type()?);
        let is_first_class = !matches!(ty, Ty::Void | Ty::Function(_));
        require(is_first_class, at, || format!("no value has the type {ty}"))?;
        Ok(ty)
    }

    pub(super) fn any_type(&mut self) -> Read<Ty> {
        let (at, is_opaque_pointer) = (self.here(), self.cursor.word() == "ptr");
        let mut ty = self.simple_type()?;
        for count in 0..MAX_DEPTH {
            let mut ahead = self.cursor;
            if ahead.eat("addrspace") {
                ahead.skip();
            }
            if ahead.sees(b'*') {
                let fits = !matches!(ty, Ty::Void | Ty::Label) && (!is_opaque_pointer || count > 0);
                require(fits, at, || format!("`{ty}*` is no type: write `ptr`"))?;
                ty = Ty::Pointer(self.address_space()?.unwrap_or(0));
                self.cursor.next();
            } else if self.cursor.sees(b'(') {
                ty = Ty::Function(self.signature(ty, |this| this.ty())?.into());
            } else {
                return Ok(ty);
            }
        }
        Err(Stop::Beyond)
    }

    /// Reads the parameters that follow `result`.
    pub(super) fn signature(
        &mut self,
        result: Ty,
        mut parameter: impl FnMut(&mut Self) -> Read<Ty>,
    ) -> Read<Signature> {
        let can_return = !matches!(result, Ty::Function(_) | Ty::Label | Ty::Metadata);
        require(can_return, self.here(), || format!("no function returns {result}"))?;
        let items = self.list(b'(', |this| match this.cursor.word() {
            "..." if this.cursor.ahead(1).tag == Tag::End => Ok((this.cursor.next(), None).1),
            _ => parameter(this).map(Some),
        })?;
        let is_variadic = items.last() == Some(&None);
        Ok(Signature { result, parameters: items.into_iter().flatten().collect(), is_variadic })
    }

    fn simple_type(&mut self) -> Read<Ty> {
        let (token, word) = (self.cursor.peek(), self.cursor.word());
        let width = word.strip_prefix('i').and_then(|digits| digits.parse().ok());
        let ty = match (token.tag, word, width, FLOATS.iter().find(|it| it.0 == word)) {
            (Tag::Punct(b'{'), ..) => return self.structure(false),
            (Tag::Punct(b'<'), ..) if self.cursor.ahead(1).tag == Tag::Punct(b'{') => {
                return self.bracketed(b'<', |this| this.structure(true));
            }
            (Tag::Punct(b'<'), ..) => return self.bracketed(b'<', Self::vector),
            (Tag::Punct(b'['), ..) => return self.bracketed(b'[', Self::array),
            (Tag::Local, ..) => return self.named(),
            (_, "ptr", ..) => {
                self.cursor.next();
                return Ok(Ty::Pointer(self.address_space()?.unwrap_or(0)));
            }
            (_, "x86_mmx" | "x86_amx", ..) => return Err(Stop::Beyond),
            (_, "target", ..) if self.cursor.ahead(1).opens() => return Err(Stop::Beyond),
            (_, "void", ..) => Ty::Void,
            (_, "label", ..) => Ty::Label,
            (_, "metadata", ..) => Ty::Metadata,
            (_, "token", ..) => Ty::Token,
            (.., Some(width @ 1..=MAX_INTEGER_WIDTH), _) => Ty::Int(width),
            (.., Some(&(name, width))) => Ty::Float(name, width),
            _ => return Err(self.expected("a type")),
        };
        self.cursor.next();
        Ok(ty)
    }

    fn part(&mut self) -> Read<Ty> {
        let (at, ty) = (self.here(), self.any_type()?);
        require(ty.is_data() || ty == Ty::Token, at, || format!("no aggregate holds {ty}"))?;
        Ok(ty)
    }

    fn structure(&mut self, is_packed: bool) -> Read<Ty> {
        Ok(Ty::Struct { is_packed, fields: self.list(b'{', Self::part)?.into() })
    }

    fn array(&mut self) -> Read<Ty> {
        let count = self.natural()?;
        self.expect("x")?;
        Ok(Ty::Array(count, self.part()?.into()))
    }

    fn vector(&mut self) -> Read<Ty> {
        let (at, is_scalable) = (self.here(), self.cursor.eat("vscale"));
        if is_scalable {
            self.expect("x")?;
        }
        let count = self.natural()?;
        require((1..1 << 32).contains(&count), at, || format!("no vector has {count} lanes"))?;
        self.expect("x")?;
        let (at, element) = (self.here(), self.any_type()?);
        let is_scalar = matches!(element, Ty::Int(_) | Ty::Float(..) | Ty::Pointer(_));
        require(is_scalar, at, || format!("no vector holds {element}"))?;
        Ok(Ty::Vector(Lanes { count, is_scalable }, element.into()))
    }

    fn named(&mut self) -> Read<Ty> {
        let (token, text) = (self.cursor.next(), self.module.text);
        let name = token.name(text);
        let Some(body) = self.definition_of(&name) else {
            let cause = format!("`{}` is not a defined type", token.span.of(text).as_bstr());
            return Err(token.span.fault(cause).into());
        };
        let is_packed = body.ahead(1).tag == Tag::Punct(b'{') && body.sees(b'<');
        match is_packed || body.sees(b'{') || body.word() == "opaque" {
            true => Ok(Ty::Named(name.into(), token.normalized(text).into())),
            false => self.within(body, Self::any_type),
        }
    }

    fn definition_of(&self, name: &[u8]) -> Option<Cursor<'a>> {
        let tokens = self.module.type_to_tokens.get(name)?;
        Some(self.module.cursor(tokens.start + 1..tokens.end))
    }

    /// What a named structure stands for, or else `ty` itself. `None` if it is opaque.
    pub(super) fn unfolded(&mut self, ty: &Ty) -> Read<Option<Ty>> {
        let Ty::Named(name, _) = ty else { return Ok(Some(ty.clone())) };
        if let Some(body) = self.name_to_body.get(name) {
            return Ok(body.clone());
        }
        let body = self.definition_of(name).filter(|it| it.word() != "opaque");
        let body = body.map(|it| self.within(it, Self::any_type)).transpose()?;
        self.name_to_body.insert(name.clone(), body.clone());
        Ok(body)
    }

    pub(super) fn sized_type(&mut self) -> Read<Ty> {
        let (at, ty) = (self.here(), self.any_type()?);
        self.require_size(&ty, at).map(|()| ty)
    }

    pub(super) fn require_size(&mut self, ty: &Ty, at: Span) -> Read<()> {
        let (mut work, mut seen) = (vec![ty.clone()], FxHashSet::default());
        while let Some(part) = work.pop() {
            if matches!(&part, Ty::Named(name, _) if !seen.insert(name.clone())) {
                continue;
            }
            match self.unfolded(&part)? {
                Some(Ty::Array(_, element)) => work.push((*element).clone()),
                Some(Ty::Struct { fields, .. }) => work.extend(fields.iter().cloned()),
                part => require(part.is_some_and(|it| it.is_data()), at, || {
                    format!("{ty} has no size")
                })?,
            }
        }
        Ok(())
    }
}
