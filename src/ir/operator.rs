//! Reads the instructions and intrinsics that are modelled operators, and checks their types.

use super::crossing::Cross;
use super::cursor::Type;
use super::instruction::Reader;
use super::intrinsics::{gpu_types_fit, intrinsic_named};
use super::value::{Kind, Value};
use crate::error::Fault;
use crate::semantics::{Flags, Form, Op, Shape, Sort};

impl Reader<'_> {
    /// Returns whether the instruction is understood.
    pub(super) fn operator(&mut self, opcode: &str) -> Result<bool, Fault> {
        let mut op = Op::from_name(opcode).filter(|op| op.form() == Form::Instruction);
        let predicate = match opcode {
            "icmp" => Op::from_predicate,
            "fcmp" => Op::from_float_predicate,
            "bitcast" => return self.bitcast(),
            _ if op.is_none() => return Ok(false),
            _ => |_: &str| None,
        };
        let (start, mut flags, mut swapped) = (self.cursor.peek().span, Flags::empty(), false);
        while !self.cursor.sees_type() && !self.cursor.word().is_empty() {
            match (Flags::from_word(self.cursor.word()), predicate(self.cursor.word())) {
                (Some(flag), _) => flags |= flag,
                (_, Some((predicate, swap))) if op.is_none() => {
                    (op, swapped) = (Some(predicate), swap)
                }
                _ => return Ok(false),
            }
            self.cursor.next();
        }
        let op = op.ok_or_else(|| self.cursor.expected("a predicate"))?;
        // `Type::Pointer` could not spell an address space or a typed pointer again.
        let on_plain_pointers = op.form() == Form::Predicate
            && self.cursor.word() == "ptr"
            && self.cursor.ahead(1).span.of(self.cursor.text) != b"addrspace";
        let first = self.typed_value()?;
        for _ in 1..op.arity() {
            self.cursor.expect(",")?;
            if op == Op::Select {
                self.typed_value().map(drop)?
            } else {
                self.value(first.clone())?
            }
        }
        self.inst.ty = match op.shape() {
            _ if op.is_cast() => self.cursor.expect("to").and_then(|()| self.cursor.ty())?,
            Shape::Test if first != Type::Other => Type::Int(1).with_lanes(first.lanes()),
            _ => self.inst.operands[op.arity() - 1].ty.clone(),
        };
        let is_number = |ty: &Type| ty.lane_width().is_some();
        if on_plain_pointers && op.allowed_flags().contains(flags) {
            let is_null = |it: &&mut super::Operand| it.span.of(self.cursor.text) == b"null";
            self.inst.operands.iter_mut().filter(is_null).for_each(|it| it.value = Value::Int(0));
            self.inst.kind = Kind::Mixed(op, flags);
        } else if !is_number(&self.inst.ty)
            || !self.inst.operands.iter().all(|it| is_number(&it.ty))
        {
            return Ok(true);
        } else if !self.is_well_typed(op) {
            return Err(start.fault(format!("these types do not fit `{opcode}`")));
        } else {
            self.inst.kind = self.kind_of(op, flags).unwrap_or(Kind::Opaque);
        }
        if swapped && self.inst.kind != Kind::Opaque {
            self.inst.operands.swap(0, 1);
        }
        Ok(true)
    }

    /// The kind of a call of `callee` whose arguments have been read, if it is modelled.
    pub(super) fn intrinsic(&mut self, callee: &str, math: Flags) -> Option<Kind> {
        let op = intrinsic_named(callee).filter(|op| !op.sees_wave())?;
        if op.is_amdgpu() {
            let types = self.inst.operands.iter().map(|it| &it.ty);
            gpu_types_fit(op, &self.inst.ty, types).then_some(())?;
            let packs = op.packs() && math.is_empty();
            return if packs { Some(Kind::Cross(Cross::Pack(op))) } else { self.kind_of(op, math) };
        }
        let arguments = self.inst.operands.clone();
        let kind =
            self.constant_argument(op).filter(|_| self.is_well_typed(op)).and_then(|flags| {
                match self.kind_of(op, flags | math)? {
                    Kind::Op(..) if op.form() == Form::Overflow => Some(Kind::Checked(op)),
                    kind => Some(kind),
                }
            });
        if kind.is_none() {
            self.inst.operands = arguments;
        }
        kind
    }

    /// Takes in the last argument, where that must be a constant. It may stand for a flag.
    fn constant_argument(&mut self, op: Op) -> Option<Flags> {
        if op.allowed_flags().contains(Flags::POISON) {
            let Value::Int(is_set @ (0 | 1)) = self.inst.operands.pop()?.value else { return None };
            return Some(if is_set == 1 { Flags::POISON } else { Flags::empty() });
        }
        if let (Op::IsFPClass, [float, classes]) = (op, &mut self.inst.operands[..]) {
            let (Value::Int(..1024), Type::Float(width)) = (classes.value, float.ty.element())
            else {
                return None;
            };
            classes.ty = Type::Int(*width);
        }
        Some(Flags::empty())
    }

    /// Casts between numbers and vectors of them are modelled.
    fn bitcast(&mut self) -> Result<bool, Fault> {
        let mut ahead = self.cursor;
        let from = ahead.ty()?;
        let op = match from.element() {
            Type::Int(_) => Op::FromBits,
            Type::Float(_) => Op::ToBits,
            _ => return Ok(false),
        };
        self.typed_value()?;
        self.cursor.expect("to")?;
        self.inst.ty = self.cursor.ty()?;
        let bits = |ty: &Type| Some(ty.lane_width()? * ty.lanes().unwrap_or(1));
        if self.is_well_typed(op) {
            self.inst.kind = self.kind_of(op, Flags::empty()).unwrap_or(Kind::Opaque);
        } else if bits(&from) == bits(&self.inst.ty)
            && from.lanes().or(self.inst.ty.lanes()).is_some()
        {
            self.inst.kind = Kind::Cross(Cross::Bitcast);
        }
        Ok(true)
    }

    /// `None` if the operator does not take these flags.
    fn kind_of(&self, op: Op, flags: Flags) -> Option<Kind> {
        let gives_float = matches!(self.inst.ty.element(), Type::Float(_));
        let allowed =
            if op == Op::Select && gives_float { Flags::MATH } else { op.allowed_flags() };
        let kind = match self.inst.operands.iter().any(|it| it.ty.lanes().is_some()) {
            true => Kind::Lanewise,
            false if op.is_float() || gives_float => Kind::Mixed,
            false => Kind::Op,
        };
        allowed.contains(flags).then(|| kind(op, flags))
    }

    fn is_well_typed(&self, op: Op) -> bool {
        let lanes =
            self.inst.operands.get(usize::from(op == Op::Select)).and_then(|it| it.ty.lanes());
        let element = |(at, operand): (usize, &super::Operand)| {
            let may_be_scalar = matches!((op, at), (Op::Select, 0) | (Op::IsFPClass, 1));
            let own = operand.ty.lanes();
            operand
                .ty
                .element()
                .scalar()
                .filter(|_| own == lanes || (may_be_scalar && own.is_none()))
        };
        let operands: Option<Vec<(Sort, u32)>> =
            self.inst.operands.iter().enumerate().map(element).collect();
        let Some(operands @ &[(_, first), ..]) =
            operands.as_deref().filter(|it| it.len() == op.arity())
        else {
            return false;
        };
        let last = operands[operands.len() - 1].1;
        let (sort, width) = match (op.form(), &self.inst.ty) {
            (Form::Overflow, Type::Struct(fields))
                if **fields == [last, 1].map(|width| Type::Int(width).with_lanes(lanes)) =>
            {
                (Sort::Integer, 1)
            }
            (Form::Overflow, _) => return false,
            (_, ty) if ty.lanes() != lanes => return false,
            (_, ty) => ty.element().scalar().unwrap_or((Sort::Pointer, 0)),
        };
        let fits = match op.shape() {
            _ if op == Op::Ldexp => {
                return operands == [(sort, width), (Sort::Integer, 32)] && sort == Sort::Float;
            }
            Shape::Select => first == 1 && width == last,
            Shape::Unary | Shape::Binary | Shape::Ternary => width == last,
            Shape::Test => width == 1,
            _ => true,
        };
        fits && sort != Sort::Pointer
            && op.result_sort().is_none_or(|own| own == sort)
            && operands.iter().enumerate().all(|(at, it)| it.0 == op.operand_sort(at, sort))
            && operands[usize::from(op == Op::Select)..].iter().all(|it| it.1 == last)
            && op.exists_at(last, width)
    }
}
