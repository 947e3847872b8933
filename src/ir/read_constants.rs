//! Makes values of the constants that are no numbers: globals, and expressions of them.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::cursor::Type;
use super::function::{Function, Inst, InstId, Kind, Name, Operand, State, Value};
use super::lexer::Span;
use super::memory::{Constant, Object, Stride};
use super::typed::{Action, Argument, Cast, Reader, Shape, Term, Ty};
use crate::semantics::{mask, to_signed};

/// The constants of one function, so that equal text is one value.
#[derive(Default)]
pub(super) struct Constants<'a> {
    text_to_id: FxHashMap<(Cow<'a, [u8]>, u64), InstId>,
}

/// An address as a global, if it has one, and an offset.
struct Sum {
    global: Option<InstId>,
    offset: u128,
    may_be_poison: bool,
}

impl<'a> Constants<'a> {
    pub(super) fn value(
        &mut self,
        function: &mut Function<'a>,
        reader: &mut Reader<'a>,
        constant: &Argument,
        ty: Type,
    ) -> Value {
        match constant.term {
            Term::Number(number) if ty.scalar().is_some() => return Value::Int(number),
            Term::Zero if ty.scalar().is_some() => return Value::Int(0),
            Term::Poison => return Value::Poison,
            Term::Undef => return Value::Undef,
            _ => {}
        }
        // One global may be spelled in several ways.
        let text = match &constant.term {
            Term::Global(name) => [b"@", &name[..]].concat().into(),
            _ => constant.span.of(function.module.text).into(),
        };
        let key = (text, constant.ty.id);
        if let Some(&known) = self.text_to_id.get(&key) {
            return Value::Inst(known);
        }
        let (meaning, global) = match &constant.term {
            Term::Global(name) => (object(reader, name).map(Constant::Global), None),
            _ => self.sum(function, reader, constant).map_or((None, None), |sum| {
                let Sum { global, offset, may_be_poison } = sum;
                (Some(Constant::Offset { offset, may_be_poison }), global)
            }),
        };
        let meaning = meaning.unwrap_or(Constant::Other);
        let id = function.add_constant(meaning, ty, global, constant.span);
        Value::Inst(*self.text_to_id.entry(key).or_insert(id))
    }

    /// The recursion is no deeper than the reader lets constants nest.
    fn sum(
        &mut self,
        function: &mut Function<'a>,
        reader: &mut Reader<'a>,
        constant: &Argument,
    ) -> Option<Sum> {
        let (width, ty) = (function.pointers?.width, simple(&constant.ty)?);
        let number = |offset| Sum { global: None, offset, may_be_poison: false };
        let inner = match &constant.term {
            Term::Zero if ty == Type::Pointer => return Some(number(0)),
            Term::Global(_) if ty == Type::Pointer => {
                let Value::Inst(id) = self.value(function, reader, constant, ty) else {
                    return None;
                };
                return Some(Sum { global: Some(id), ..number(0) });
            }
            Term::Expression(inner) if ty.lanes().is_none() => inner,
            _ => return None,
        };
        let (first, indices) = inner.arguments.split_first()?;
        match &inner.action {
            Action::Cast(Cast::Guess) => Some(number(first.number()? & mask(width))),
            Action::Cast(_) if first.ty.is_pointer() => self.sum(function, reader, first),
            Action::Address(wrapping, element) => {
                let mut sum = self.sum(function, reader, first)?;
                let size = sum.global.and_then(|it| function[it].object()).map(|it| it.size);
                let is_inside = |offset: u128| size.is_some_and(|size| offset <= size.into());
                let has_flags = wrapping.signed || wrapping.unsigned;
                for (stride, index) in strides(element, indices)?.into_iter().zip(indices) {
                    let step = match stride {
                        Stride::Member(offset) => offset.into(),
                        Stride::Scaled(size) => {
                            to_signed(index.ty.bits()?, index.number()?).checked_mul(size.into())?
                        }
                    };
                    let is_safe = u128::try_from(step).is_ok_and(|step| {
                        is_inside(step) && is_inside(sum.offset) && is_inside(sum.offset + step)
                    });
                    sum.may_be_poison |= has_flags && !is_safe;
                    sum.offset = sum.offset.wrapping_add_signed(step) & mask(width);
                }
                Some(sum)
            }
            _ => None,
        }
    }
}

impl Function<'_> {
    /// `span` is its text, or empty for a new one.
    pub(super) fn add_constant(
        &mut self,
        constant: Constant,
        ty: Type,
        global: Option<InstId>,
        span: Span,
    ) -> InstId {
        let id = InstId(self.insts.len() as u32);
        let value = global.map(Value::Inst);
        let operand = |value| Operand { value, ty: Type::Pointer, attributes: None, span };
        let mut inst = Inst {
            name: Name::Spelled(span),
            operands: value.map(operand).into_iter().collect(),
            span,
            state: State { anchor: id, ..State::default() },
            ..Inst::new("", Kind::Constant(constant.clone()), ty)
        };
        inst.attributes.noundef = match constant {
            Constant::Global(_) => true,
            Constant::Offset { may_be_poison, .. } => !may_be_poison,
            Constant::Other => false,
        };
        self.insts.push(inst);
        id
    }
}

fn object(reader: &mut Reader, name: &[u8]) -> Option<Object> {
    let global = reader.global(name, false).filter(|it| it.space == 0 && !it.is_function)?;
    Some(Object {
        size: global.least_size,
        alignment: global.alignment,
        is_constant: global.is_constant,
        is_distinct: !global.may_merge && !global.may_be_replaced,
    })
}

/// What each of `indices` adds, where the first steps over `element`.
pub(super) fn strides(element: &Ty, indices: &[Argument]) -> Option<Vec<Stride>> {
    let (mut current, mut strides) = (element, Vec::with_capacity(indices.len()));
    for index in indices {
        let stride = match current.shape {
            _ if strides.is_empty() => Stride::Scaled(element.size()?),
            Shape::Struct(_) => {
                let offset;
                (offset, current) = current.member(index.number()?.try_into().ok()?)?;
                Stride::Member(offset)
            }
            Shape::Array(_, ref inner) => {
                current = inner;
                Stride::Scaled(inner.size()?)
            }
            _ => return None,
        };
        strides.push(stride);
    }
    Some(strides)
}

/// The `Type` that spells `ty` in full.
pub(super) fn simple(ty: &Ty) -> Option<Type> {
    Some(match ty.shape {
        _ if ty.is_handle => return None,
        Shape::Int(width) => Type::Int(width),
        Shape::Float(width, "half" | "float" | "double") => Type::Float(width),
        Shape::Pointer(0) => Type::Pointer,
        Shape::Vector(count, ref lane) if count <= crate::semantics::MAX_LANES.into() => {
            Type::Vector(count as u32, simple(lane).filter(|it| *it != Type::Pointer)?.into())
        }
        _ => return None,
    })
}
