//! What two instructions must have in common for one to do the work of both.
//!
//! Invariant: instructions with one stencil differ only in their operands and in what `meet`
//! weakens.

use std::borrow::Cow;

use itertools::Itertools;

use super::cursor::Type;
use super::edit::DISPENSABLE;
use super::function::{Function, InstId, Kind, Operand, Value};
use super::lexer::{Span, Tag};
use super::memory::{Pointer, Stride};
use super::opaque::classify;
use super::read_memory::RESULT_PROMISES;
use crate::semantics::Op;

/// These stay as they are.
const FIXED_OPCODES: [&str; 7] =
    ["phi", "alloca", "va_arg", "atomicrmw", "cmpxchg", "fence", "indirectbr"];

/// Like those on aliasing and on the result, these attachments may differ, and then go.
const LOSABLE: [&[u8]; 5] =
    [b"!noundef", b"!invariant.load", b"!annotation", b"!DIAssignID", b"!heapallocsite"];

/// An instruction without its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stencil<'a> {
    kind: Kind,
    types: Vec<Type>,
    words: Vec<Cow<'a, [u8]>>,
}

/// An operand, as far as it tells two apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Read<'a> {
    Value(Value),
    Text(&'a [u8]),
}

/// Which values of an operand a phi may choose among.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Freedom {
    None,
    /// A constant must or should stay one.
    Instructions,
    Any,
}

impl<'a> Function<'a> {
    /// `None` for an instruction that is never merged with another.
    pub(crate) fn stencil(&self, id: InstId) -> Option<Stencil<'a>> {
        let inst = &self[id];
        let is_flow = matches!(inst.kind, Kind::Br | Kind::Switch | Kind::Unreachable);
        let is_printed = inst.can_be_printed();
        let mut words = match is_printed || is_flow {
            true => Vec::new(),
            false if inst.state.reprint => return None,
            false => self.words(id)?,
        };
        let losable = || DISPENSABLE.iter().chain(&RESULT_PROMISES).chain(&LOSABLE);
        let kept = self.attachments(id).into_iter().filter(|it| !losable().contains(&&it.kind[..]));
        words.extend(kept.flat_map(|it| [it.kind.into(), it.node.into()]));
        let mut kind = inst.kind.bare();
        if let Kind::Load(access) | Kind::Store(access) = &mut kind {
            (access.alignment, access.may_add_poison) = (1, false);
            access.other = access.shape().map(|shape| (Span::default(), shape));
        }
        let types = inst.operands.iter().map(|it| it.ty.clone());
        Some(Stencil {
            kind,
            types: types.chain(is_printed.then(|| inst.ty.clone())).collect(),
            words,
        })
    }

    pub(crate) fn read(&self, operand: &Operand) -> Read<'a> {
        match operand.value {
            Value::Other => Read::Text(operand.span.of(self.module.text)),
            value => Read::Value(value),
        }
    }

    /// Whether a phi may stand for `operand`, which has `freedom`.
    pub(crate) fn may_vary(&self, operand: &Operand, freedom: Freedom) -> bool {
        match freedom {
            Freedom::None => false,
            Freedom::Instructions => operand.inst().is_some_and(|it| !self[it].is_constant()),
            Freedom::Any => true,
        }
    }

    /// For the operand `slot` of `id`, or for an input of a phi.
    pub(crate) fn freedom(&self, id: InstId, slot: usize) -> Freedom {
        let (inst, operand) = (&self[id], &self[id].operands[slot]);
        let any_if = |is_free: bool| if is_free { Freedom::Any } else { Freedom::Instructions };
        match &inst.kind {
            _ if !self.spells(id, &operand.ty) => Freedom::None,
            Kind::Op(op, _) | Kind::Mixed(op, _) | Kind::Lanewise(op, _) | Kind::Checked(op) => {
                any_if(!op.divides() && !op.is_amdgpu() && *op != Op::IsFPClass)
            }
            Kind::Pointer(Pointer::Address(it)) => {
                any_if(slot == 0 || matches!(it.strides[slot - 1], Stride::Scaled(_)))
            }
            Kind::Phi
            | Kind::Ret
            | Kind::InsertValue(_)
            | Kind::Pointer(_)
            | Kind::Load(_)
            | Kind::Store(_) => Freedom::Any,
            Kind::Call { callee, .. } => match callee.split('.').take(2).collect_array() {
                Some(["llvm", "memcpy" | "memmove" | "memset"]) => any_if(slot < 2),
                Some(["llvm", "assume"]) => Freedom::Instructions,
                Some(["llvm", _]) => Freedom::None,
                _ => Freedom::Any,
            },
            _ if inst.is_pure() => Freedom::Instructions,
            _ if self.globals(id).any(|it| it.starts_with(b"llvm.")) => Freedom::None,
            // A later index may select a field.
            _ if inst.opcode == "getelementptr" => {
                any_if(slot < 2 && inst.operands[0].ty == Type::Pointer)
            }
            _ => any_if(matches!(inst.opcode, "load" | "store" | "select")),
        }
    }

    /// Whether the text of `ty` is that of the type that it stands for in `id`.
    fn spells(&self, id: InstId, ty: &Type) -> bool {
        match ty {
            Type::Pointer => {
                let tokens = self.module.spanned(self[id].span).tokens;
                !tokens.iter().any(|it| matches!(it.span.of(self.module.text), b"*" | b"addrspace"))
            }
            Type::Struct(fields) => {
                !fields.is_empty() && fields.iter().all(|it| self.spells(id, it))
            }
            _ => ty.is_spellable(),
        }
    }

    /// The text of `id` from its opcode to its attachments, with `_` for operands and labels.
    fn words(&self, id: InstId) -> Option<Vec<Cow<'a, [u8]>>> {
        let (inst, module) = (&self[id], self.module);
        (classify(inst.opcode).is_some() && !FIXED_OPCODES.contains(&inst.opcode)).then_some(())?;
        let holes = inst.operands.iter().map(|it| it.span).chain(inst.labels.iter().map(|it| it.1));
        let mut holes = holes.sorted().peekable();
        let (mut cursor, mut words, mut depth) = (module.spanned(inst.span), Vec::new(), 0);
        cursor.at = if cursor.peek().tag == Tag::Local { 2 } else { 0 };
        while !(cursor.is_done()
            || (depth == 0 && cursor.sees(b',') && cursor.ahead(1).tag == Tag::Metadata))
        {
            if let Some(Span { end, .. }) = holes.next_if(|it| it.start == cursor.peek().span.start)
            {
                while cursor.next().span.end < end {}
                words.push(b"_".into());
                continue;
            }
            let (text, token) = (cursor.spelling(), cursor.next());
            let starts_bundle = text == b"[" && cursor.peek().tag == Tag::Str;
            depth = depth + usize::from(token.opens()) - usize::from(token.closes());
            match text {
                _ if starts_bundle => return None,
                b"volatile" | b"atomic" | b"asm" => return None,
                _ if token.tag == Tag::Hash => {
                    words.extend(module.group_words(text).map(Cow::from))
                }
                _ => words.push(text.into()),
            }
        }
        Some(words)
    }
}
