//! The attachments of an instruction that promise something of its value.

use itertools::Itertools;

use super::reader::{Read, Reader, is_among, require};
use super::ty::Ty;
use crate::ir::cursor::Cursor;
use crate::ir::lexer::{Span, Tag};

impl<'a> Reader<'a> {
    pub(super) fn attachments(&mut self, opcode: &str, ty: &Ty) -> Read<()> {
        while self.cursor.eat(",") {
            if self.cursor.peek().tag != Tag::Metadata {
                return Err(self.expected("an attachment"));
            }
            let (at, kind) = (self.here(), self.cursor.spelling());
            self.cursor.next();
            let Some(mut tuple) = self.node() else { continue };
            let kind = std::str::from_utf8(kind).unwrap_or_default();
            let on_loads = opcode == "load" && ty.is_pointer();
            let applies = match kind {
                "!range" => is_among(opcode, "load call invoke") && ty.has_integers(),
                "!nonnull" | "!align" => on_loads,
                "!dereferenceable" | "!dereferenceable_or_null" => on_loads || opcode == "inttoptr",
                "!nofpclass" => opcode == "load" && ty.takes_math_flags(),
                "!fpmath" => ty.takes_math_flags(),
                _ => continue,
            };
            require(applies, at, || format!("`{kind}` does not apply to this `{opcode}` of {ty}"))?;
            let is_one_i64 = tuple.tokens.len() == 2 && tuple.word() == "i64";
            let fits = match kind {
                "!range" => self.are_ranges(tuple, ty.element(), at)?,
                "!nonnull" => tuple.is_done(),
                "!align" => {
                    tuple.next();
                    is_one_i64 && tuple.integer(64).is_some_and(u128::is_power_of_two)
                }
                "!nofpclass" | "!fpmath" => tuple.tokens.len() == 2,
                _ => is_one_i64,
            };
            require(fits, at, || format!("malformed `{kind}`"))?;
        }
        Ok(())
    }

    /// Steps over a node, and gives its operands if it is a tuple.
    pub(super) fn node(&mut self) -> Option<Cursor<'a>> {
        let (name, is_inline) = (self.cursor.spelling(), self.cursor.eat("!"));
        let inside = self.cursor.skip();
        if self.cursor.sees(b'(') {
            self.cursor.skip();
        }
        if is_inline { Some(inside) } else { self.module.tuple(name) }
    }

    /// Whether `tuple` holds intervals that neither overlap nor touch, in signed order.
    fn are_ranges(&mut self, tuple: Cursor<'a>, ty: &Ty, at: Span) -> Read<bool> {
        let unused = 128 - ty.lane_width().unwrap_or(128).min(128);
        let bounds = self.within(tuple, |this| {
            let mut bounds = Vec::new();
            while !this.cursor.is_done() {
                let bound = this.operand()?;
                require(bound.ty == *ty, at, || format!("these ranges are not of {ty}"))?;
                bounds.push(bound.number.map(|it| (it << unused) as i128));
                this.cursor.eat(",");
            }
            Ok(bounds.into_iter().collect::<Option<Vec<i128>>>().unwrap_or_default())
        })?;
        let Some(&first) = bounds.first() else { return Ok(false) };
        Ok(bounds.len() % 2 == 0
            && bounds.iter().step_by(2).is_sorted()
            && bounds
                .iter()
                .map(|it| it.wrapping_sub(first) as u128)
                .tuple_windows()
                .all(|(a, b)| a < b))
    }
}
