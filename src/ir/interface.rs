//! What a function's header promises, in a form that can be compared between modules.

use std::ops::Range as Indices;

use bstr::ByteSlice;
use itertools::Itertools;

use super::attributes::{Attributes, FunctionAttribute, read_function_attributes};
use super::cursor::{Cursor, Type};
use super::lexer::Tag;
use super::module::{Definition, Module};
use crate::error::Fault;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Interface<'a> {
    pub(crate) result: Slot,
    pub(crate) parameters: Vec<Slot>,
    pub(crate) variadic: bool,
    /// Sorted, without metadata.
    pub(crate) attributes: Vec<FunctionAttribute<'a>>,
}

/// A parameter or the result.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub(crate) ty: Type,
    pub(crate) spelled_type: String,
    pub(crate) attributes: Attributes,
    /// The attributes that `attributes` does not model, sorted. For the result, also linkage.
    pub(crate) others: Vec<String>,
}

impl<'a> Module<'a> {
    /// The header of a definition that `Module::function` has accepted.
    pub(crate) fn interface_of(&'a self, definition: &Definition) -> Interface<'a> {
        let header = self.cursor(definition.header.clone());
        self.read_interface(header).expect("the same header was read with the function")
    }

    pub(crate) fn defines_function(&self, name: &[u8]) -> bool {
        self.global_to_tokens.get(name).is_some_and(|tokens| self.keyword(tokens) == b"define")
    }

    /// Whether the linkage lets an optimizer delete the function once it is unused.
    pub(crate) fn is_discardable(&self, definition: &Definition) -> bool {
        let linkage = self.cursor(definition.header.clone()).word();
        matches!(linkage, "internal" | "private" | "available_externally")
            || linkage.starts_with("linkonce")
    }

    fn keyword(&self, entity: &Indices<usize>) -> &[u8] {
        self.tokens[entity.start - 1].span.of(self.text)
    }

    fn read_interface(&'a self, mut cursor: Cursor<'a>) -> Result<Interface<'a>, Fault> {
        let result_type = Attributes::type_after(cursor);
        let at_type = |it: &Cursor| it.sees_type() || it.ahead(1).tag == Tag::Global;
        let (attributes, others) = read_attributes(&mut cursor, &result_type, at_type)?;
        let (ty, spelled_type) = spelled(&mut cursor, Cursor::ty)?;
        let result = Slot { ty, spelled_type, attributes, others };
        cursor.next();
        let mut list = cursor.group(b'(')?;
        let mut parameters = Vec::new();
        while !list.is_done() && list.word() != "..." {
            let (ty, spelled_type) = spelled(&mut list, Cursor::ty)?;
            let at_name = |it: &Cursor| matches!(it.peek().tag, Tag::Local | Tag::Punct(b','));
            let (attributes, others) = read_attributes(&mut list, &ty, at_name)?;
            parameters.push(Slot { ty, spelled_type, attributes, others });
            while !list.is_done() && list.next().tag != Tag::Punct(b',') {}
        }
        let mut attributes = read_function_attributes(&mut cursor, Some(self));
        attributes.retain(|it| !it.name.starts_with(b"!") && !it.name.ends_with(b"unnamed_addr"));
        attributes.sort_by_key(|it| (it.name, it.value));
        Ok(Interface { result, parameters, variadic: !list.is_done(), attributes })
    }
}

fn read_attributes(
    cursor: &mut Cursor,
    ty: &Type,
    ends: impl Fn(&Cursor) -> bool,
) -> Result<(Attributes, Vec<String>), Fault> {
    let (mut attributes, mut others) = (Attributes::default(), Vec::new());
    while !cursor.is_done() && !ends(cursor) {
        let ((), text) = spelled(cursor, |cursor| attributes.read_one(cursor, ty))?;
        if std::mem::take(&mut attributes.unmodelled) {
            others.push(text);
        }
    }
    others.sort();
    Ok((attributes, others))
}

/// What `read` gives, and the tokens that it took.
fn spelled<'a, T>(
    cursor: &mut Cursor<'a>,
    read: impl FnOnce(&mut Cursor<'a>) -> Result<T, Fault>,
) -> Result<(T, String), Fault> {
    let start = cursor.at;
    let value = read(cursor)?;
    let mut words =
        cursor.tokens[start..cursor.at].iter().map(|it| it.span.of(cursor.text).as_bstr());
    Ok((value, words.join(" ")))
}
