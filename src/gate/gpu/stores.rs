//! The axioms that drop the data which a store or an export does not need.
//!
//! Invariant: a store loses only elements at its end, which the hardware fills in the same.

use itertools::Itertools;

use super::buffer::Buffer;
use super::builder::Builder;
use super::image::{Image, Role};
use crate::ir::{Argument, Call, Cross, Function, Kind, Value};
use crate::semantics::Subtarget;

/// How many insertions and shuffles an element is followed through.
const MAX_STEPS: usize = 16;

#[derive(Clone, PartialEq)]
pub(crate) enum Element {
    Scalar(Argument),
    /// With its index in a vector whose making is not known.
    Within(Argument, u32),
}

impl Element {
    /// The vector that has just these elements, if there is one.
    pub(crate) fn whole(elements: &[Element]) -> Option<&Argument> {
        let [Element::Within(whole, _), _, ..] = elements else { return None };
        let all = (0..whole.ty.lanes()?).map(|index| Element::Within(whole.clone(), index));
        all.eq(elements.iter().cloned()).then_some(whole)
    }
}

/// The first elements of the data of an image store or a typed buffer store, if fewer than all
/// are needed.
pub(crate) fn needed_elements(
    function: &Function,
    subtarget: Subtarget,
    call: &Call,
) -> Option<Vec<Element>> {
    let count = call.args.first()?.ty.lanes().filter(|&it| it <= 4)?;
    let read = match Image::of(call).filter(|it| it.operation.name == "store") {
        Some(image) => Some(image.plain_mask()?.count_ones()).filter(|&it| it <= count)?,
        None => {
            Buffer::of(call).filter(|it| it.operation == "store" && it.is_typed).and(Some(count))?
        }
    };
    let mut elements = (0..read).map(|index| element(function, &call.args[0], index)).collect_vec();
    while let [first, .., last] = &elements[..] {
        let is_default = match last {
            Element::Scalar(it) if it.is_undefined() => true,
            Element::Scalar(it) if subtarget.newest < 12 => it.constant() == Some(0),
            _ => subtarget.oldest >= 12 && last == first,
        };
        if !is_default {
            break;
        }
        elements.pop();
    }
    (elements.len() < count as usize).then_some(elements)
}

pub(super) fn shorter(builder: &mut Builder, call: &Call, is_image: bool) -> Option<()> {
    let elements = needed_elements(builder.function, builder.subtarget, call)?;
    let count = elements.len() as u32;
    let ty = call.args[0].ty.with_lanes((count > 1).then_some(count));
    let mut changed = if is_image {
        let mut image = Image::of(call)?;
        let mut channels = image.plain_mask()?;
        while channels.count_ones() > count {
            channels ^= 1 << channels.ilog2();
        }
        image.set(Role::Mask, channels.into());
        image.call.args[0].ty = ty;
        image.finished()?
    } else {
        Buffer::of(call).and(call.clone().renamed(call.stem(), &[ty]))?
    };
    changed.args[0] = Element::whole(&elements).cloned().unwrap_or_else(|| {
        let scalar = |it: &Element| match it {
            Element::Scalar(scalar) => scalar.clone(),
            Element::Within(vector, index) => builder.extract(vector, *index),
        };
        let scalars = elements.iter().map(scalar).collect_vec();
        builder.pack(&scalars)
    });
    builder.replace_by(&changed);
    Some(())
}

pub(super) fn export(builder: &mut Builder, call: &Call) -> Option<()> {
    // The bits for each source, which come after the target and the enable mask.
    let enables: &[u128] = match call.stem() {
        "exp" | "exp.row" => &[1, 2, 4, 8],
        "exp.compr" => &[3, 12],
        _ => return None,
    };
    let (enabled, mut changed) = (call.args.get(1)?.constant()?, call.clone());
    for (source, bits) in changed.args.iter_mut().skip(2).zip(enables) {
        if enabled & bits == 0 && !source.is_undefined() {
            source.value = Value::Poison;
        }
    }
    (changed.args != call.args).then(|| builder.replace_by(&changed))
}

fn element(function: &Function, vector: &Argument, mut index: u32) -> Element {
    let (ty, mut vector) = (vector.ty.element().clone(), vector.clone());
    for _ in 0..MAX_STEPS {
        if let Some(value) = function.lane(vector.value, index) {
            return Element::Scalar(Argument::new(&ty, value));
        }
        let Value::Inst(id) = vector.value else { break };
        let inst = &function[id];
        let operand = |at: u32| Argument::of(&inst.operands[at as usize]);
        match (&inst.kind, inst.operands.last().map(|it| it.value)) {
            (Kind::Cross(Cross::Insert), Some(Value::Int(at))) if at == index.into() => {
                return Element::Scalar(operand(1));
            }
            (Kind::Cross(Cross::Insert), Some(Value::Int(_))) => vector = operand(0),
            (Kind::Cross(Cross::Shuffle(mask)), _) => {
                let Some(from) = mask[index as usize] else {
                    return Element::Scalar(Argument::new(&ty, Value::Poison));
                };
                let count = inst.operands[0].ty.lanes().unwrap_or(1);
                (vector, index) = (operand(from / count), from % count);
            }
            _ => break,
        }
    }
    Element::Within(vector, index)
}
