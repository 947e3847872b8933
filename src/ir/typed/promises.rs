//! Reads the attributes of values, and the headers of functions.

use std::rc::Rc;

use bstr::ByteSlice;

use super::reader::{Reader, between, words};
use super::syntax::{Header, Promises};
use super::types::Ty;
use crate::ir::attributes::{Attributes, read_function_attributes};
use crate::ir::cursor::{Cursor, Type};
use crate::ir::function::{Function, InstId};
use crate::ir::lexer::Tag;

/// Words before a function's type that say nothing of its calls.
const LINKING: &str = "private internal available_externally linkonce linkonce_odr weak weak_odr \
    extern_weak external dso_local dso_preemptable default hidden protected dllimport dllexport \
    ccc immarg";
const PASSING: &str = "zeroext signext noext inreg byval byref sret inalloca preallocated nest \
    swiftself swiftasync swifterror alignstack elementtype cc addrspace";

impl<'a> Reader<'a> {
    /// The header of the function called `name`, defined or declared.
    pub(crate) fn header(&mut self, name: &[u8]) -> Option<Rc<Header<'a>>> {
        if !self.name_to_header.contains_key(name) {
            let tokens = self.module.global_to_tokens.get(name).cloned();
            let header = tokens.and_then(|it| self.read_header(it)).map(Rc::new);
            self.name_to_header.insert(name.into(), header);
        }
        self.name_to_header[name].clone()
    }

    /// Takes the other's header for the function called `name`, if it has one.
    pub(crate) fn take_header(&mut self, other: &mut Reader<'a>, name: &[u8]) {
        self.name_to_header.extend(other.header(name).map(|it| (name.into(), Some(it))));
    }

    pub(crate) fn header_of(&mut self, function: &Function) -> Option<Header<'a>> {
        let (module, body) = (self.module, function[InstId(function.blocks[0].text.start)].span);
        let later =
            module.definitions.partition_point(|it| module.tokens[it.header.start].span < body);
        self.read_header(module.definitions[later - 1].header.clone())
    }

    fn read_header(&mut self, tokens: std::ops::Range<usize>) -> Option<Header<'a>> {
        let keyword = self.module.tokens[tokens.start - 1].span.of(self.module.text);
        (keyword != b"=").then_some(())?;
        let (mut cursor, is_defined) = (self.module.cursor(tokens), keyword == b"define");
        while cursor.peek().tag == Tag::Metadata {
            cursor.at += 2;
        }
        let result = self.result(&mut cursor)?;
        let name = cursor.next().name(cursor.text).to_str_lossy().into_owned();
        let (mut list, mut parameters) = (cursor.group(b'(').ok()?, Vec::new());
        while !list.is_done() && list.word() != "..." {
            let (simple, ty) = (list.clone().ty().ok()?, self.ty(&mut list)?);
            let ends = |it: &Cursor| matches!(it.peek().tag, Tag::Local | Tag::Punct(b','));
            parameters.push((ty, self.promises(&mut list, &simple, ends)?));
            while !list.is_done() && list.next().tag != Tag::Punct(b',') {}
        }
        let attributes = read_function_attributes(&mut cursor, Some(self.module));
        let is_variadic = !list.is_done();
        Some(Header { name, result, parameters, attributes, is_variadic, is_defined })
    }

    /// Reads attributes and the type after them.
    pub(super) fn result(&mut self, cursor: &mut Cursor<'a>) -> Option<(Ty, Promises)> {
        let simple = Attributes::type_after(*cursor);
        let promises = self.promises(cursor, &simple, Cursor::sees_type)?;
        Some((self.ty(cursor)?, promises))
    }

    pub(super) fn promises(
        &mut self,
        cursor: &mut Cursor<'a>,
        ty: &Type,
        ends: impl Fn(&Cursor<'a>) -> bool,
    ) -> Option<Promises> {
        let mut promises = Promises::default();
        while !cursor.is_done() && !ends(cursor) {
            let (start, word) = (*cursor, cursor.word());
            let is_among = |names: &str| names.split(' ').any(|it| it == word);
            promises.value.read_one(cursor, ty).ok()?;
            if cursor.eat("=") {
                cursor.next();
            }
            let mut inside = between(start, *cursor);
            let text = words(inside).replace(" ", "").to_str_lossy().into_owned();
            inside.next();
            inside.eat("(");
            let is_unmodelled = std::mem::take(&mut promises.value.unmodelled);
            let mut number = || Some(inside.integer(64)? as u64);
            match word {
                "nonnull" => promises.nonnull = true,
                "returned" => promises.returned = true,
                "align" => promises.alignment = number()?,
                "dereferenceable" => promises.dereferenceable = number()?,
                "dereferenceable_or_null" => promises.dereferenceable_or_null = number()?,
                "nocapture" => promises.words.push("captures(none)".into()),
                _ if is_among(LINKING) => {}
                _ if is_among(PASSING) || is_convention(word) => {
                    let ty = inside.sees_type().then(|| self.ty(&mut inside)).flatten();
                    if word == "byval" {
                        promises.byval = Some(ty.as_ref()?.size()?);
                    }
                    promises.passing.push(ty.map_or(text, |ty| format!("{word}({:x})", ty.id)));
                }
                _ => promises.words.extend(is_unmodelled.then_some(text)),
            }
        }
        promises.passing.sort();
        promises.words.sort();
        Some(promises)
    }
}

fn is_convention(word: &str) -> bool {
    word.ends_with("cc")
        || ["cc", "amdgpu_", "spir_", "ptx_", "riscv_", "aarch64_"]
            .iter()
            .any(|it| word.starts_with(it))
}
