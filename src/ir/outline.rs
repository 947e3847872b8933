//! The parts of an instruction's text that its fields do not model.
//!
//! Invariant: two instructions do the same if their outlines, fields and operands agree.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::attributes::{FunctionAttribute, read_function_attributes};
use super::cursor::{Cursor, Type};
use super::function::{BlockId, FRESH_PREFIX, Function, InstId, Kind, Name, Operand, Value};
use super::lexer::{Span, Tag, Token};
use super::module::Module;

/// Attachments that never change what an instruction does.
const HINTS: [&[u8]; 5] = [b"!dbg", b"!prof", b"!DIAssignID", b"!annotation", b"!unpredictable"];

#[derive(Debug, Default)]
pub(crate) struct Outline<'a> {
    /// From the opcode on, with `_` for operands, labels and metadata, and groups written out.
    pub(crate) words: Vec<&'a [u8]>,
    /// Of a load, a store or an `alloca`, if it is stated.
    pub(crate) alignment: Option<u64>,
    /// Those of `inbounds`, `nusw` and `nuw` that a `getelementptr` has.
    pub(crate) address_flags: Vec<&'a [u8]>,
    pub(crate) is_tail_call: bool,
    pub(super) metadata_arguments: Vec<Token>,
    pub(super) attachments: Vec<(&'a [u8], &'a [Token])>,
}

impl Outline<'_> {
    pub(crate) fn has(&self, word: &str) -> bool {
        self.words.contains(&word.as_bytes())
    }
}

impl<'a> Function<'a> {
    pub(crate) fn parameters(&self) -> impl Iterator<Item = InstId> + use<> {
        (0..self.blocks[0].insts.start).map(InstId)
    }

    /// The label of a block as a `blockaddress` would spell it.
    pub(crate) fn label(&self, block: BlockId) -> Vec<u8> {
        match self.blocks[block.index()].name {
            Name::Spelled(span) => span.of(self.module.text).to_vec(),
            Name::Numbered(number, _) => number.to_string().into(),
            Name::None | Name::Fresh => {
                format!("{FRESH_PREFIX}{}", self.blocks[block.index()].serial).into()
            }
        }
    }

    /// An instruction of the text, on one line and without attachments.
    pub(crate) fn text(&self, id: InstId) -> String {
        let span = Span { end: self.attachments_span(id).start, ..self[id].span };
        bstr::join(" ", span.of(self.module.text).fields()).to_str_lossy().into_owned()
    }

    /// From the end of the last operand of an instruction of the text to its own end.
    pub(super) fn attachments_span(&self, id: InstId) -> Span {
        let mut cursor = self.module.spanned(self[id].span);
        while !cursor.is_done() && !sees_attachment(&cursor) {
            cursor.skip();
        }
        Span { start: cursor.previous().span.end, ..self[id].span }
    }

    pub(crate) fn outline(&self, id: InstId) -> Outline<'a> {
        let (inst, module) = (&self[id], self.module);
        let operands = inst.operands.iter().map(|it| it.span);
        let mut holes: Vec<Span> = operands.chain(inst.labels.iter().map(|it| it.1)).collect();
        holes.sort_unstable();
        let mut holes = holes.into_iter().peekable();
        let mut cursor = module.spanned(inst.span);
        if cursor.peek().tag == Tag::Local {
            cursor.at += 2;
        }
        let mut outline = Outline { is_tail_call: cursor.eat("tail"), ..Outline::default() };
        let is_call = matches!(inst.kind, Kind::Call { .. });
        let mut depth = 0;
        while !(cursor.is_done() || (depth == 0 && sees_attachment(&cursor))) {
            if let Some(hole) = holes.next_if(|hole| hole.start == cursor.peek().span.start) {
                while cursor.next().span.end < hole.end {}
                outline.words.push(b"_");
                continue;
            }
            let (word, text, token) = (cursor.word(), cursor.spelling(), cursor.next());
            depth = depth + usize::from(token.opens()) - usize::from(token.closes());
            match (token.tag, word, inst.opcode) {
                (_, "noundef", _) if is_call => {}
                (_, "range", _) if is_call && is_scalar_range(cursor) => drop(cursor.skip()),
                (_, "inbounds" | "nusw" | "nuw", "getelementptr") if outline.words.len() == 1 => {
                    outline.address_flags.push(text);
                }
                (_, "align", "load" | "store" | "alloca") if depth == 0 => {
                    outline.words.pop();
                    outline.alignment = cursor.integer(64).map(|bytes| bytes as u64);
                }
                (Tag::Metadata, ..) => {
                    outline.words.push(b"_");
                    outline.metadata_arguments.push(token);
                }
                (Tag::Hash, ..) => outline.words.extend(module.group_words(text)),
                _ => outline.words.push(text),
            }
        }
        // In such a function, a call that unwinds is undefined with or without the attribute.
        if inst.opcode == "call"
            && self.attributes.iter().any(|it| !it.quoted && it.name == b"nounwind")
        {
            outline.words.retain(|word| *word != b"nounwind");
        }
        while cursor.eat(",") {
            let kind = cursor.next().span.of(module.text);
            let start = cursor.at;
            while !cursor.is_done() && !cursor.sees(b',') {
                cursor.skip();
            }
            let modelled =
                kind == b"!noundef" || (kind == b"!range" && !inst.attributes.ranges.is_empty());
            if !modelled && !HINTS.contains(&kind) {
                outline.attachments.push((kind, &cursor.tokens[start..cursor.at]));
            }
        }
        outline
    }

    /// The function attributes of a direct call, without those of the callee's declaration.
    pub(crate) fn call_attributes(&self, id: InstId) -> Vec<FunctionAttribute<'a>> {
        let mut cursor = self.module.spanned(self[id].span);
        while !cursor.is_done() && cursor.peek().tag != Tag::Global {
            cursor.skip();
        }
        cursor.next();
        cursor.skip();
        read_function_attributes(&mut cursor, Some(self.module))
    }

    /// Those of a direct call of the text and of its callee. `None` if it has operand bundles.
    pub(crate) fn all_call_attributes(&self, id: InstId) -> Option<Vec<FunctionAttribute<'a>>> {
        let (module, Kind::Call { callee, .. }) = (self.module, &self[id].kind) else {
            return None;
        };
        let after_arguments = |mut cursor: Cursor<'a>| {
            while !cursor.is_done() && cursor.peek().tag != Tag::Global {
                cursor.skip();
            }
            cursor.next();
            cursor.group(b'(').ok()?;
            let attributes = read_function_attributes(&mut cursor, Some(module));
            (!cursor.sees(b'[')).then_some(attributes)
        };
        let mut all = after_arguments(module.spanned(self[id].span))?;
        let header = module.global_to_tokens.get(callee.as_bytes());
        let header = header.filter(|it| module.tokens[it.start - 1].tag != Tag::Punct(b'='));
        all.extend(
            header.and_then(|it| after_arguments(module.cursor(it.clone()))).into_iter().flatten(),
        );
        Some(all)
    }

    /// Whether the call `id` is of the C library's function `name`, and may be taken as such.
    pub(crate) fn calls_builtin(&self, id: InstId, name: &str) -> bool {
        let forbids = |it: &FunctionAttribute| {
            let own = it.name.strip_prefix(b"no-builtin");
            own.is_some_and(|it| it == b"s" || it.strip_prefix(b"-") == Some(name.as_bytes()))
                || it.name == b"nobuiltin"
                || it.name.starts_with(b"sanitize_")
        };
        !self.module.defines_function(name.as_bytes())
            && self.call_text(id).is_some()
            && self
                .all_call_attributes(id)
                .is_some_and(|it| !it.iter().chain(&self.attributes).any(forbids))
    }

    /// What the `align` on the first argument of the call `id` says.
    pub(crate) fn first_alignment(&self, id: InstId) -> u32 {
        let mut cursor = self.module.spanned(self[id].span);
        while !cursor.is_done() && cursor.next().tag != Tag::Global {}
        let mut arguments = cursor.skip();
        while !arguments.is_done() && !arguments.sees(b',') && !arguments.eat("align") {
            arguments.skip();
        }
        arguments.integer(32).map(|it| it as u32).filter(|it| it.is_power_of_two()).unwrap_or(1)
    }

    /// The integers of a constant structure in order, each a number, poison or undef.
    pub(crate) fn constant_fields(&self, operand: &Operand) -> Option<Vec<Value>> {
        let mut fields = Vec::new();
        read_constant(&mut self.module.spanned(operand.span), &operand.ty, &mut fields)?;
        Some(fields)
    }

    /// The names of the globals in an instruction.
    pub(crate) fn globals(&self, id: InstId) -> impl Iterator<Item = Cow<'a, [u8]>> + use<'a> {
        let module = self.module;
        let tokens = module.spanned(self[id].span).tokens.iter();
        tokens.filter(|it| it.tag == Tag::Global).map(|it| it.name(module.text))
    }
}

impl<'a> Module<'a> {
    pub(super) fn group_words(&'a self, name: &[u8]) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let tokens = self.attribute_group(name).map_or(&[][..], |group| group.tokens);
        tokens.iter().map(|token| token.span.of(self.text))
    }

    pub(super) fn spanned(&self, span: Span) -> Cursor<'_> {
        let index = |offset| self.tokens.partition_point(|token| token.span.start < offset);
        self.cursor(index(span.start)..index(span.end))
    }
}

fn sees_attachment(cursor: &Cursor) -> bool {
    cursor.sees(b',') && cursor.ahead(1).tag == Tag::Metadata
}

fn is_scalar_range(mut cursor: Cursor) -> bool {
    cursor.skip().ty().is_ok_and(|ty| ty.width().is_some())
}

/// Types nest only a few levels deep, which bounds the recursion.
fn read_constant(cursor: &mut Cursor, ty: &Type, out: &mut Vec<Value>) -> Option<()> {
    match ty {
        Type::Int(_) | Type::Float(_) => out.push(match cursor.word() {
            "poison" => Value::Poison,
            "undef" => Value::Undef,
            _ => Value::Int(cursor.bits(ty)?),
        }),
        Type::Vector(..) => out.extend(cursor.lanes(ty).ok()??),
        Type::Struct(fields) if cursor.sees(b'{') => {
            let mut inside = cursor.skip();
            for field in fields {
                inside.ty().ok().filter(|stated| stated == field)?;
                read_constant(&mut inside, field, out)?;
                while !inside.is_done() && !inside.eat(",") {
                    inside.next();
                }
            }
        }
        // One word stands for every field.
        Type::Struct(fields) if matches!(cursor.word(), "poison" | "undef" | "zeroinitializer") => {
            fields.iter().try_for_each(|field| read_constant(&mut { *cursor }, field, out))?;
        }
        _ => return None,
    }
    Some(())
}
