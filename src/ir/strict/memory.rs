//! The instructions that compute addresses and access memory.

use super::constants::Typed;
use super::reader::{Read, Reader, require};
use super::ty::Ty;
use crate::ir::lexer::Span;

const ORDERINGS: &str = "monotonic acquire release acq_rel seq_cst";
const INTEGER_UPDATES: &str =
    "add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat";
const FLOAT_UPDATES: &str = "fadd fsub fmax fmin fmaximum fminimum";

impl Reader<'_> {
    /// Reads the operands of a `getelementptr`.
    pub(super) fn address_computation(&mut self) -> Read<Ty> {
        let (at, mut indexed) = (self.here(), self.any_type()?);
        let base = self.next_operand()?.must_be("a pointer", Ty::has_pointers)?;
        let (mut lanes, mut is_first) = (base.lanes(), true);
        while self.continues("") {
            let index = self.operand()?;
            let Typed { at: index_at, number, .. } = index;
            let ty = index.must_be("an integer", Ty::has_integers)?;
            lanes = lanes.or(ty.lanes());
            let fits = ty.lanes().is_none() || ty.lanes() == lanes;
            require(fits, index_at, || "this index has another number of lanes".into())?;
            if std::mem::take(&mut is_first) {
                self.require_size(&indexed, at)?;
                continue;
            }
            let part = match self.unfolded(&indexed)? {
                Some(Ty::Array(_, element) | Ty::Vector(_, element)) => Some((*element).clone()),
                Some(Ty::Struct { fields, .. }) if *ty.element() == Ty::Int(32) => {
                    number.and_then(|it| fields.get(it as usize).cloned())
                }
                _ => None,
            };
            indexed =
                part.ok_or_else(|| index_at.fault(format!("this is no index into {indexed}")))?;
        }
        Ok(base.element().clone().with_lanes(lanes))
    }

    pub(super) fn alloca(&mut self) -> Read<Ty> {
        self.cursor.eat("inalloca");
        self.cursor.eat("swifterror");
        self.sized_type()?;
        if self.continues("align addrspace") {
            self.operand()?.must_be("an integer", |it| matches!(it, Ty::Int(_)))?;
        }
        self.optional_alignment()?;
        let space = if self.continues("") { self.address_space()? } else { Some(0) };
        Ok(Ty::Pointer(space.ok_or_else(|| self.expected("`align` or `addrspace`"))?))
    }

    pub(super) fn load_or_store(&mut self, loads: bool) -> Read<Ty> {
        let is_atomic = self.cursor.eat("atomic");
        self.cursor.eat("volatile");
        let at = self.here();
        let ty = if loads { self.ty()? } else { self.operand()?.ty };
        self.require_size(&ty, at)?;
        self.next_operand()?.must_be("a pointer", Ty::is_pointer)?;
        if is_atomic {
            require_atomic(&ty, at)?;
            self.ordering(match loads {
                true => "unordered monotonic acquire seq_cst",
                false => "unordered monotonic release seq_cst",
            })?;
        }
        let is_aligned = self.optional_alignment()?;
        require(is_aligned || !is_atomic, at, || "an atomic access needs an `align`".into())?;
        Ok(if loads { ty } else { Ty::Void })
    }

    pub(super) fn compare_exchange(&mut self) -> Read<Ty> {
        self.cursor.eat("weak");
        self.cursor.eat("volatile");
        self.operand()?.must_be("a pointer", Ty::is_pointer)?;
        let old = self.next_operand()?;
        require_atomic(&old.ty, old.at)?;
        let ty =
            old.must_be("an integer or a pointer", |it| matches!(it, Ty::Int(_) | Ty::Pointer(_)))?;
        self.next_operand()?.must_have(&ty)?;
        self.ordering(ORDERINGS)?;
        self.ordering("monotonic acquire seq_cst")?;
        self.optional_alignment()?;
        Ok(Ty::Struct { is_packed: false, fields: [ty, Ty::Int(1)].into() })
    }

    pub(super) fn read_modify_write(&mut self) -> Read<Ty> {
        self.cursor.eat("volatile");
        let (what, is_such): (_, fn(&Ty) -> bool) = if self.cursor.eat("xchg") {
            ("a scalar", |it| it.lanes().is_none())
        } else if self.eat_any(INTEGER_UPDATES).is_some() {
            ("an integer", |it| matches!(it, Ty::Int(_)))
        } else if self.eat_any(FLOAT_UPDATES).is_some() {
            ("floats", Ty::has_floats)
        } else {
            return Err(self.expected("an atomic operation"));
        };
        self.operand()?.must_be("a pointer", Ty::is_pointer)?;
        let value = self.next_operand()?;
        require_atomic(&value.ty, value.at)?;
        self.ordering(ORDERINGS)?;
        self.optional_alignment()?;
        value.must_be(what, is_such)
    }

    /// Reads a scope, if there is one, and one of `orderings`.
    pub(super) fn ordering(&mut self, orderings: &str) -> Read<()> {
        if self.cursor.eat("syncscope") {
            self.bracketed(b'(', Self::string)?;
        }
        let wrong = self.cursor.expected(&format!("one of `{orderings}`"));
        self.eat_any(orderings).map(drop).ok_or(wrong.into())
    }

    fn optional_alignment(&mut self) -> Read<bool> {
        let mut after = self.cursor;
        let is_stated = after.eat(",") && after.eat("align");
        if is_stated {
            self.cursor = after;
            self.alignment()?;
        }
        Ok(is_stated)
    }
}

fn require_atomic(ty: &Ty, at: Span) -> Read<()> {
    let fits = ty.has_pointers() || ty.bits().is_some_and(|it| it.0 >= 8 && it.0.is_power_of_two());
    require(fits, at, || format!("{ty} cannot be accessed atomically"))
}
