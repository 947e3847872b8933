//! Reads a `call` or an `invoke`.

use super::constant::skip_constant;
use super::reader::{Reader, between, item, words};
use super::syntax::{Action, Argument, Call, Promises, Statement, Term};
use super::types::Shape;
use crate::ir::attributes::read_function_attributes;
use crate::ir::cursor::Cursor;
use crate::ir::lexer::Tag;
use crate::semantics::Flags;

impl<'a> Reader<'a> {
    /// Reads from after the opcode. `marker` is the word before that.
    pub(super) fn call(&mut self, cursor: &mut Cursor<'a>, marker: &str) -> Option<Statement<'a>> {
        let mut math = Flags::empty();
        while let Some(flags) = Flags::from_word(cursor.word()) {
            math |= flags;
            cursor.next();
        }
        let (ty, result) = self.result(cursor)?;
        let fixed = cursor.sees(b'(').then(|| cursor.skip()).and_then(|mut list| {
            let mut count = 0;
            while !list.is_done() && item(&mut list).word() != "..." {
                count += usize::from(list.eat(","));
            }
            (list.at > 0 && list.previous().span.of(list.text) == b"...").then_some(count)
        });
        let callee = self.callee(cursor)?;
        let (mut list, mut arguments) = (cursor.group(b'(').ok()?, Vec::new());
        while !list.is_done() {
            arguments.push(self.passed(item(&mut list))?);
            list.eat(",");
        }
        let passed = arguments.len();
        let start = *cursor;
        while !cursor.is_done() && !cursor.sees(b',') && !cursor.sees(b'[') && cursor.word() != "to"
        {
            cursor.skip();
        }
        let attributes = read_function_attributes(&mut between(start, *cursor), Some(self.module));
        let mut bundles = Vec::new();
        if let Ok(mut list) = cursor.group(b'[') {
            while !list.is_done() {
                let (tag, first) = (list.next().span.of(list.text), arguments.len());
                let mut inside = list.group(b'(').ok()?;
                while !inside.is_done() {
                    arguments.push(self.argument(&mut inside)?);
                }
                bundles.push((tag.get(1..tag.len() - 1)?, first..arguments.len()));
                list.eat(",");
            }
        }
        item(cursor);
        let header = if let Term::Global(name) = &callee.term { self.header(name) } else { None };
        arguments.push(callee);
        let (is_tail, must_be_tail) = (marker == "tail", marker == "musttail");
        let call = Call {
            passed,
            bundles,
            attributes,
            callee: header,
            fixed,
            math,
            is_tail,
            must_be_tail,
        };
        Some(Statement { result, ..Statement::new(Action::Call(call.into()), ty, arguments) })
    }

    fn callee(&mut self, cursor: &mut Cursor<'a>) -> Option<Argument<'a>> {
        let (start, ty) = (*cursor, self.make(Shape::Pointer(0)));
        if cursor.word() != "asm" {
            return self.untyped(cursor, ty);
        }
        while !cursor.is_done() && !cursor.sees(b'(') {
            cursor.next();
        }
        let term = Term::Other(words(between(start, *cursor)));
        Some(Argument { ty, term, promises: None, span: start.peek().span })
    }

    fn passed(&mut self, mut cursor: Cursor<'a>) -> Option<Argument<'a>> {
        let (word, simple) = (cursor.word(), cursor.clone().ty().ok()?);
        let ty = self.ty(&mut cursor)?;
        if word == "metadata" {
            matches!(cursor.peek().tag, Tag::Metadata | Tag::Punct(b'!')).then_some(())?;
            let term = Term::Other(self.hash(cursor)?.to_le_bytes().into());
            return Some(Argument { ty, term, promises: None, span: cursor.peek().span });
        }
        let is_last = |it: &Cursor| {
            let mut after = *it;
            skip_constant(&mut after);
            after.is_done()
        };
        let promises = self.promises(&mut cursor, &simple, is_last)?;
        let promises = (promises != Promises::default()).then(|| promises.into());
        Some(Argument { promises, ..self.untyped(&mut cursor, ty)? })
    }
}
