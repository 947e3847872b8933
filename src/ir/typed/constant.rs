//! Reads values, and the operators that both instructions and constants have.

use bstr::ByteSlice;

use super::reader::{Reader, between, words};
use super::syntax::{Action, Argument, Cast, Statement, Term};
use super::types::{Shape, Ty};
use crate::ir::cursor::{Cursor, Type};
use crate::ir::lexer::{Span, Tag, Token};
use crate::ir::opaque::starts_constant_expression;
use crate::semantics::memory::Wrapping;
use crate::semantics::{Flags, Op};

impl<'a> Reader<'a> {
    /// Reads a type, a value and the comma after them, if there is one.
    pub(super) fn argument(&mut self, cursor: &mut Cursor<'a>) -> Option<Argument<'a>> {
        let ty = self.ty(cursor)?;
        self.untyped(cursor, ty)
    }

    /// The integer or the plain pointer at `span`.
    pub(in crate::ir) fn constant(&mut self, ty: &Type, span: Span) -> Option<Argument<'a>> {
        let ty = match ty {
            Type::Pointer => self.make(Shape::Pointer(0)),
            _ => self.integer(ty.width()?),
        };
        self.untyped(&mut self.module.spanned(span), ty)
    }

    pub(in crate::ir) fn type_at(&mut self, span: Span) -> Option<Ty> {
        self.ty(&mut self.module.spanned(span))
    }

    pub(super) fn untyped(&mut self, cursor: &mut Cursor<'a>, ty: Ty) -> Option<Argument<'a>> {
        let start = *cursor;
        let term = self.nested(|this| this.term(cursor, &ty)).or_else(|| {
            *cursor = start;
            skip_constant(cursor);
            let text = between(start, *cursor);
            let is_loose = |it: &Token| it.span.of(text.text) == b"undef";
            (!text.is_done() && !text.tokens.iter().any(is_loose)).then(|| Term::Other(words(text)))
        })?;
        let span = start.peek().span.to(cursor.previous().span);
        if cursor.ahead(1).tag != Tag::Metadata {
            cursor.eat(",");
        }
        Some(Argument { ty, term, promises: None, span })
    }

    fn term(&mut self, cursor: &mut Cursor<'a>, ty: &Ty) -> Option<Term<'a>> {
        if starts_constant_expression(cursor) {
            let opcode = cursor.word();
            cursor.next();
            let flags = flags(cursor);
            let statement = self.operator(opcode, &flags, &mut cursor.group(b'(').ok()?)?;
            return (statement.ty.id == ty.id).then(|| Term::Expression(statement.into()));
        }
        let simple = match ty.shape {
            Shape::Int(width) if !ty.is_handle => Type::Int(width),
            Shape::Float(width, "half" | "float" | "double") => Type::Float(width),
            _ => Type::Other,
        };
        if let Some(bits) = cursor.bits(&simple) {
            return Some(Term::Number(bits));
        }
        let (token, word, spelling) = (cursor.peek(), cursor.word(), cursor.spelling());
        let mut inside = cursor.skip();
        Some(match (token.tag, word) {
            (Tag::Local, _) => {
                Term::Local(self.locals.iter().find(|it| it.0 == token.span.start)?.1)
            }
            (Tag::Global, _) => Term::Global(token.name(cursor.text).into_owned()),
            (_, "poison") => Term::Poison,
            (_, "undef") => Term::Undef,
            (_, "zeroinitializer" | "null") => Term::Zero,
            (_, "splat") => Term::Splat(self.argument(&mut cursor.skip())?.into()),
            (_, "c") => {
                let string = Token { tag: Tag::Label, ..cursor.next() };
                Term::Bytes(string.name(cursor.text).into_owned())
            }
            (Tag::Number, _) if matches!(ty.shape, Shape::Float(_, "bfloat")) => {
                let digits = spelling.strip_prefix(b"0xR")?.to_str().ok()?;
                Term::Number(u16::from_str_radix(digits, 16).ok()?.into())
            }
            (Tag::Punct(b'{' | b'[' | b'<'), _) => {
                if matches!(ty.shape, Shape::Struct(_)) && token.tag == Tag::Punct(b'<') {
                    inside = inside.skip();
                }
                Term::Aggregate(self.arguments(&mut inside)?)
            }
            _ => return None,
        })
    }

    /// Reads arguments up to the end or the first attachment.
    fn arguments(&mut self, cursor: &mut Cursor<'a>) -> Option<Vec<Argument<'a>>> {
        let mut arguments = Vec::new();
        while !cursor.is_done() && !cursor.sees(b',') {
            arguments.push(self.argument(cursor)?);
        }
        Some(arguments)
    }

    /// Reads the operands of an operator on pointers, or of one in a constant.
    pub(super) fn operator(
        &mut self,
        opcode: &str,
        words: &[&str],
        cursor: &mut Cursor<'a>,
    ) -> Option<Statement<'a>> {
        let flags = || words.iter().map(|it| Flags::from_word(it)).collect::<Option<Flags>>();
        let (action, ty, arguments) = match opcode {
            "getelementptr" => return self.address(words, cursor),
            "ptrtoint" | "ptrtoaddr" | "inttoptr" | "bitcast" | "trunc" => {
                let from = self.argument(cursor)?;
                let to = cursor.eat("to").then(|| self.ty(cursor))??;
                let kinds =
                    |ty: &Ty| Vec::from_iter(ty.fields.iter().map(|it| (it.width, it.space)));
                let action = match opcode {
                    "ptrtoint" => Action::Cast(Cast::Expose),
                    "ptrtoaddr" => Action::Cast(Cast::Address),
                    "inttoptr" => Action::Cast(Cast::Guess),
                    "trunc" => Action::Binary(Op::Trunc, flags()?),
                    _ => (kinds(&from.ty) == kinds(&to)).then_some(Action::Cast(Cast::Keep))?,
                };
                let is_number = |ty: &Ty| !matches!(ty.shape, Shape::Float(_, "ppc_fp128"));
                [&from.ty, &to].iter().all(|it| it.is_plain && is_number(it)).then_some(())?;
                (action, to, vec![from])
            }
            "icmp" => {
                let (predicate, rest) = words.split_last()?;
                let (op, swapped) = Op::from_predicate(predicate)?;
                let flags = rest.iter().map(|it| Flags::from_word(it)).collect::<Option<_>>()?;
                let first = self.argument(cursor).filter(|it| it.ty.has_pointers())?;
                let second = self.untyped(cursor, first.ty.clone())?;
                let truth = self.simple(&Type::Int(1))?;
                let ty = first.ty.lanes().map(|it| self.make(Shape::Vector(it, truth.clone())));
                let arguments = if swapped { vec![second, first] } else { vec![first, second] };
                (Action::Binary(op, flags), ty.unwrap_or(truth), arguments)
            }
            "add" | "sub" | "xor" => {
                let arguments = self.arguments(cursor).filter(|it| it.len() == 2)?;
                let ty = Some(arguments[0].ty.clone()).filter(|it| !it.is_handle)?;
                (Action::Binary(Op::from_name(opcode)?, flags()?), ty, arguments)
            }
            "select" if words.is_empty() => {
                let arguments = self.arguments(cursor).filter(|it| it.len() == 3)?;
                let ty = arguments[1].ty.clone();
                (arguments[0].ty.lanes().is_none() || !ty.is_handle).then_some(())?;
                (!arguments[0].ty.is_handle).then_some((Action::Select, ty, arguments))?
            }
            "freeze" => {
                let argument = self.argument(cursor).filter(|it| !it.ty.is_handle)?;
                (Action::Freeze, argument.ty.clone(), vec![argument])
            }
            _ => return None,
        };
        Some(Statement::new(action, ty, arguments))
    }

    fn address(&mut self, words: &[&str], cursor: &mut Cursor<'a>) -> Option<Statement<'a>> {
        words.iter().all(|it| matches!(*it, "inbounds" | "nusw" | "nuw")).then_some(())?;
        let in_bounds = words.contains(&"inbounds");
        let wrapping = Wrapping {
            in_bounds,
            signed: in_bounds || words.contains(&"nusw"),
            unsigned: words.contains(&"nuw"),
        };
        let element = self.ty(cursor).filter(|it| it.size().is_some() && cursor.eat(","))?;
        let arguments = self.arguments(cursor)?;
        let mut current = &element;
        for index in arguments.iter().skip(2) {
            let is_struct = matches!(current.shape, Shape::Struct(_));
            (current.lanes().is_none() || !current.is_packed).then_some(())?;
            current = current.member(if is_struct { index.number()? as u64 } else { 0 })?.1;
        }
        arguments.iter().all(|it| it.ty.is_plain).then_some(())?;
        let base = arguments.first()?.ty.clone();
        let ty = match arguments.iter().find_map(|it| it.ty.lanes()) {
            Some(lanes) if base.lanes().is_none() => self.make(Shape::Vector(lanes, base)),
            _ => base,
        };
        Some(Statement::new(Action::Address(wrapping, element), ty, arguments))
    }
}

/// Reads the words between an opcode and its operands.
pub(super) fn flags<'a>(cursor: &mut Cursor<'a>) -> Vec<&'a str> {
    let mut words = Vec::new();
    while !cursor.word().is_empty() && !cursor.sees_type() {
        words.push(cursor.word());
        cursor.next();
    }
    words
}

pub(super) fn skip_constant(cursor: &mut Cursor) {
    if starts_constant_expression(cursor) {
        if flags(cursor).last() == Some(&"inrange") {
            cursor.skip();
        }
    } else if matches!(cursor.word(), "c" | "dso_local_equivalent" | "no_cfi")
        || matches!(cursor.word(), "splat" | "blockaddress" | "ptrauth")
    {
        cursor.next();
    }
    cursor.skip();
}
