//! Reads the instructions on pointers and memory that the first reading left opaque.
//!
//! Invariant: an instruction keeps its text and its locals. One that names a typed pointer or
//! another address space stays opaque.

use smallvec::SmallVec;

use super::cursor::Type;
use super::function::{BlockId, Function, InstId, Kind, Operand, Value};
use super::lexer::{Span, Tag};
use super::memory::{Access, Address, Object, Pointer, Pointers, Promised};
use super::read_constants::{Constants, simple, strides};
use super::typed::{Action, Argument, Cast, Promises, Reader, Statement, Ty};

/// A larger access stays opaque, so that sizes and alignments fit every width of an address.
const MAX_ACCESS: u64 = 1 << 12;
/// These may make the result of a load poison.
pub(super) const RESULT_PROMISES: [&[u8]; 4] = [b"!range", b"!nonnull", b"!align", b"!nofpclass"];
const SPECIAL: [&[u8]; 4] = [b"!nontemporal", b"!nosanitize", b"!mmra", b"!invariant.group"];
/// The calls whose constant arguments are read.
const CALLEES: [&str; 4] = ["llvm.mem", "llvm.ptrmask.", "memcmp", "bcmp"];

impl<'a> Function<'a> {
    /// Call it once, before any change. It does nothing where pointers are no plain numbers.
    pub(crate) fn read_memory(&mut self) {
        let mut reader = Reader::new(self.module);
        // What a coroutine keeps on its stack moves when it is split.
        let Some(width) =
            reader.layout.plain_width().filter(|_| self.attribute("presplitcoroutine").is_none())
        else {
            return;
        };
        let Some(header) = reader.header_of(self) else { return };
        let null_is_valid = self.attribute("null_pointer_is_valid").is_some();
        let promised = |(_, it): &(Ty, Promises)| Promised {
            nonnull: it.nonnull || (it.dereferenceable > 0 && !null_is_valid),
            low_zeros: it.alignment.checked_ilog2().unwrap_or(0),
            is_exclusive: it.has("noalias"),
        };
        self.promised = header.parameters.iter().map(promised).collect();
        self.pointers = Some(Pointers {
            width,
            is_big_endian: reader.layout.is_big_endian,
            null_is_valid,
            returns_nonnull: promised(&header.result).nonnull,
        });
        let mut constants = Constants::default();
        for id in (self.blocks[0].insts.start..self.insts.len() as u32).map(InstId) {
            let inst = &self[id];
            let is_operator = matches!(
                inst.opcode,
                "getelementptr"
                    | "load"
                    | "store"
                    | "alloca"
                    | "select"
                    | "bitcast"
                    | "ptrtoint"
                    | "ptrtoaddr"
                    | "inttoptr"
            );
            let may_name_constants = match &inst.kind {
                Kind::Op(..) | Kind::Mixed(..) | Kind::Phi | Kind::Ret => true,
                Kind::Call { callee, .. } => CALLEES.iter().any(|it| callee.starts_with(it)),
                _ => false,
            };
            if inst.kind == Kind::Opaque && is_operator {
                self.read_operator(&mut reader, &mut constants, id);
            } else if may_name_constants {
                self.read_constant_operands(&mut reader, &mut constants, id);
                self.read_mask(id, width);
            }
        }
    }

    pub(crate) fn pointers(&self) -> Option<Pointers> {
        self.pointers
    }

    pub(crate) fn promised(&self, id: InstId) -> Promised {
        match self[id].kind {
            Kind::Parameter => self.promised.get(id.index()).copied().unwrap_or_default(),
            Kind::Load(access) if access.may_add_poison => {
                let nonnull = self.attachments(id).iter().any(|it| it.kind == b"!nonnull");
                Promised { nonnull, ..Promised::default() }
            }
            _ => Promised::default(),
        }
    }

    fn has_plain_pointers(&self, id: InstId) -> bool {
        let mut tokens = self.module.spanned(self[id].span).tokens.iter();
        !tokens.any(|it| it.tag == Tag::Punct(b'*') || it.span.of(self.module.text) == b"addrspace")
    }

    fn read_operator(
        &mut self,
        reader: &mut Reader<'a>,
        constants: &mut Constants<'a>,
        id: InstId,
    ) -> Option<()> {
        self.has_plain_pointers(id).then_some(())?;
        let statement = reader.statement(&self[id], false)?;
        let (kind, ty) = self.kind_of(id, &statement)?;
        let simple = |it: &Argument| simple(&it.ty).unwrap_or(Type::Other);
        let mut operands: SmallVec<[Operand; 2]> = SmallVec::new();
        for argument in &statement.arguments {
            let old = self[id].operands.iter().find(|it| it.span.start == argument.span.start);
            let value = match old.map(|it| it.value).filter(|&it| it != Value::Other) {
                Some(value) => value,
                None => constants.value(self, reader, argument, simple(argument)),
            };
            let (ty, span) = (simple(argument), argument.span);
            operands.push(Operand { value, ty, attributes: None, span });
        }
        for operand in &operands {
            if operand.inst().is_some_and(|it| self[it].is_constant()) {
                self.add_use(operand.value, id);
            }
        }
        let inst = &mut self[id];
        inst.ty = ty.unwrap_or_else(|| inst.ty.clone());
        (inst.kind, inst.operands) = (kind, operands);
        Some(())
    }

    /// With the type of the result, where that is simple.
    fn kind_of(&self, id: InstId, statement: &Statement) -> Option<(Kind, Option<Type>)> {
        let Statement { action, ty, arguments, .. } = statement;
        let is_scalar = |ty: &Ty| matches!(simple(ty), Some(Type::Int(_) | Type::Pointer));
        let pointer = match action {
            &Action::Load(alignment) => {
                return Some((Kind::Load(self.access_of(id, ty, alignment)?), simple(ty)));
            }
            &Action::Store(alignment) => {
                let access = self.access_of(id, &arguments[0].ty, alignment)?;
                return Some((Kind::Store(access), Some(Type::Void)));
            }
            &Action::Alloca(ref element, alignment) if self[id].block == BlockId::default() => {
                let count = arguments.first().map_or(Some(1), Argument::number)?;
                let size = element.size()?.checked_mul(count.try_into().ok()?)?;
                let object = Object { size, alignment, is_constant: false, is_distinct: true };
                return Some((Kind::Alloca(object), Some(Type::Pointer)));
            }
            &Action::Address(wrapping, ref element) => {
                let strides = strides(element, &arguments[1..])?;
                let element = self.first_type(id)?;
                Pointer::Address(Address { wrapping, strides, element }.into())
            }
            Action::Select if ty.is_pointer() => Pointer::Select,
            Action::Cast(Cast::Keep) if ty.is_pointer() => Pointer::Copy,
            Action::Cast(Cast::Expose) => Pointer::ToInt,
            Action::Cast(Cast::Address) => Pointer::ToAddress,
            Action::Cast(Cast::Guess) => Pointer::FromInt,
            _ => return None,
        };
        (is_scalar(ty) && arguments.iter().all(|it| is_scalar(&it.ty)))
            .then(|| (Kind::Pointer(pointer), simple(ty)))
    }

    fn access_of(&self, id: InstId, ty: &Ty, alignment: u64) -> Option<Access> {
        let size = ty.stored.filter(|it| (1..=MAX_ACCESS).contains(it))?;
        let lane = simple(ty).and_then(|it| it.lane_width());
        let tokens = self.module.spanned(self[id].span).tokens;
        let has = |kinds: &[&[u8]]| {
            let mut attached = tokens.iter().filter(|it| it.tag == Tag::Metadata);
            attached.any(|it| kinds.contains(&it.span.of(self.module.text)))
        };
        Some(Access {
            size: size as u32,
            alignment: u32::try_from(alignment).ok().filter(|it| it.is_power_of_two())?,
            is_dense: lane.is_some_and(|it| it % 8 == 0),
            may_add_poison: has(&RESULT_PROMISES),
            is_special: has(&SPECIAL),
            other: if simple(ty).is_some() { None } else { Some((self.first_type(id)?, ty.id)) },
        })
    }

    /// The text of the type that follows the opcode and its flags.
    fn first_type(&self, id: InstId) -> Option<Span> {
        let mut cursor = self.statement(id);
        while !cursor.is_done() && !cursor.sees_type() {
            cursor.next();
        }
        let first = cursor.peek().span;
        cursor.ty().ok().map(|_| first.to(cursor.previous().span))
    }

    fn read_constant_operands(
        &mut self,
        reader: &mut Reader<'a>,
        constants: &mut Constants<'a>,
        id: InstId,
    ) {
        for at in 0..self[id].operands.len() {
            let Operand { value, ref ty, span, .. } = self[id].operands[at];
            if value == Value::Other
                && self.has_plain_pointers(id)
                && let Some(constant) = reader.constant(ty, span)
            {
                let value = constants.value(self, reader, &constant, ty.clone());
                self[id].operands[at].value = value;
                self.add_use(value, id);
            }
        }
    }

    fn read_mask(&mut self, id: InstId, width: u32) {
        let inst = &self[id];
        let is_mask = matches!(&inst.kind, Kind::Call { callee, arguments: 2 }
            if *callee == format!("llvm.ptrmask.p0.i{width}"));
        let is_bare = |it: &Operand| it.attributes.is_none() && it.value != Value::Other;
        if is_mask
            && inst.attributes == Default::default()
            && inst.operands.iter().all(is_bare)
            && self.call_text(id).is_some_and(|it| it.attributes.is_empty())
        {
            self[id].kind = Kind::Pointer(Pointer::Mask);
        }
    }
}
