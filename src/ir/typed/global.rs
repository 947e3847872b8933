//! Reads the definition of a global.

use super::reader::{Reader, address_space, item};
use super::syntax::Argument;
use crate::ir::lexer::Tag;

pub(crate) struct Global<'a> {
    /// `None` where the linker may bring in one of another size.
    pub(crate) size: Option<u64>,
    /// The bytes that it has at least.
    pub(crate) least_size: u64,
    pub(crate) alignment: u64,
    /// The alignment that it gets at least if this module defines it.
    pub(crate) likely_alignment: u64,
    pub(crate) space: u32,
    pub(crate) is_constant: bool,
    /// It may share its address with another constant.
    pub(crate) may_merge: bool,
    /// The linker may put another in its place.
    pub(crate) may_be_replaced: bool,
    pub(crate) is_function: bool,
    /// Of a constant, if nothing can replace it.
    pub(crate) contents: Option<Argument<'a>>,
}

impl<'a> Reader<'a> {
    /// `None` for an alias, and for what may be null or may move.
    pub(crate) fn global(&mut self, name: &[u8], with_contents: bool) -> Option<Global<'a>> {
        let tokens = self.module.global_to_tokens.get(name)?.clone();
        let is_function = self.module.tokens[tokens.start - 1].tag != Tag::Punct(b'=');
        let (mut cursor, mut words) = (self.module.cursor(tokens), Vec::new());
        let mut global = Global {
            size: None,
            least_size: 1,
            alignment: 1,
            likely_alignment: 1,
            space: 0,
            is_constant: true,
            may_merge: false,
            may_be_replaced: false,
            is_function,
            contents: None,
        };
        while !cursor.is_done() && !matches!(cursor.word(), "global" | "constant") {
            words.push(cursor.word());
            if cursor.word() == "addrspace" && !is_function {
                global.space = address_space(&mut cursor)?;
            } else {
                cursor.skip();
            }
        }
        let has = |names: &str| names.split(' ').any(|it| words.contains(&it));
        (!has("alias ifunc extern_weak thread_local")).then_some(())?;
        global.may_merge = has("unnamed_addr");
        let is_local = has("dso_local private internal hidden protected linkonce_odr weak_odr");
        global.may_be_replaced = has("weak linkonce common appending")
            || (!is_local && self.module.allows_interposition());
        if is_function {
            return Some(global);
        }
        global.is_constant = cursor.word() == "constant";
        cursor.next();
        let ty = self.ty(&mut cursor)?;
        let is_final = !has("external") && !global.may_be_replaced;
        let mut initializer = item(&mut cursor);
        if with_contents && is_final && global.is_constant && !has("externally_initialized") {
            global.contents = self.untyped(&mut initializer, ty.clone());
        }
        global.least_size = ty.size().unwrap_or(0);
        global.size = ty.size().filter(|_| is_final);
        global.alignment = if ty.size().is_some() { ty.alignment } else { 1 };
        global.likely_alignment = ty.preferred_alignment;
        while cursor.eat(",") {
            let mut option = item(&mut cursor);
            (!option.eat("!absolute_symbol")).then_some(())?;
            if option.eat("align") {
                global.alignment = option.integer(64)? as u64;
                global.likely_alignment = global.alignment;
            }
        }
        Some(global)
    }
}
