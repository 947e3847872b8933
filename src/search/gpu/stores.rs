//! Drops the data that a store or an export does not need. All folds are axioms.
//!
//! Invariant: a store loses only elements at its end, which the hardware fills in the same.

use super::call::{Argument, Buffer, Call};
use super::code::Code;
use super::image::{Image, Role};
use super::rewrite::{Evidence, Lines, Rewrite};
use crate::gate::axioms;
use crate::ir::{Cross, Kind, Value};

/// How many insertions and shuffles an element is followed through.
const MAX_STEPS: usize = 16;

#[derive(Clone, PartialEq)]
enum Element {
    Scalar(Argument),
    /// With its index in a vector whose making is not known.
    Within(Argument, u32),
}

pub(super) fn fold(code: &Code, call: &Call) -> Option<Rewrite> {
    match call.stem() {
        "exp" | "exp.row" => return export(code, call, &[1, 2, 4, 8]),
        "exp.compr" => return export(code, call, &[3, 12]),
        _ => {}
    }
    let count = call.args.first()?.ty.lanes().filter(|&it| it <= 4)?;
    let mut lines = Lines::at(code, call.id);
    let (changed, axiom) =
        if let Some(mut image) = Image::of(call).filter(|it| it.operation.name == "store") {
            let mut channels = image.plain_mask().filter(|it| it.count_ones() <= count)?;
            image.call.args[0] = needed_data(&mut lines, &call.args[0], channels.count_ones())?;
            while channels.count_ones() > image.call.args[0].ty.lanes().unwrap_or(1) {
                channels ^= 1 << channels.ilog2();
            }
            image.set(Role::Mask, channels.into());
            (image.finished()?, axioms::IMAGE_STORE)
        } else {
            Buffer::of(call).filter(|it| it.operation == "store" && it.is_typed)?;
            let data = needed_data(&mut lines, &call.args[0], count)?;
            let mut changed = call.clone().renamed(call.stem(), std::slice::from_ref(&data.ty))?;
            changed.args[0] = data;
            (changed, axioms::BUFFER_STORE)
        };
    lines.call(&changed);
    let rewrite = lines.finish().because(Evidence::Axiom(axiom));
    (code.settings.for_machines || rewrite.size() <= rewrite.removed(code.function).len())
        .then_some(rewrite)
}

/// `enables` has the bits for each source, which come after the target and the enable mask.
fn export(code: &Code, call: &Call, enables: &[u128]) -> Option<Rewrite> {
    let (enabled, mut changed) = (call.args.get(1)?.constant()?, call.clone());
    for (source, bits) in changed.args.iter_mut().skip(2).zip(enables) {
        if enabled & bits == 0 && !source.is_undefined() {
            *source = source.poisoned();
        }
    }
    (changed.args != call.args).then(|| Rewrite::of_call(code, &changed, axioms::EXPORT))
}

/// The first elements of `data`, if fewer than all are needed. The store reads `read` of them.
fn needed_data(lines: &mut Lines, data: &Argument, read: u32) -> Option<Argument> {
    let (code, subtarget) = (lines.code, lines.code.subtarget);
    let mut elements: Vec<Element> = (0..read).map(|index| element(code, data, index)).collect();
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
    if Some(elements.len() as u32) == data.ty.lanes() {
        return None;
    }
    if let Element::Within(whole, _) = &elements[0]
        && elements.len() > 1
        && whole.ty.lanes() == Some(elements.len() as u32)
        && elements.iter().zip(0..).all(|(it, index)| *it == Element::Within(whole.clone(), index))
    {
        return Some(whole.clone());
    }
    let scalar = |it: Element| match it {
        Element::Scalar(scalar) => scalar,
        Element::Within(vector, index) => lines.extract(&vector, index),
    };
    let scalars: Vec<Argument> = elements.into_iter().map(scalar).collect();
    Some(lines.pack(&scalars))
}

fn element(code: &Code, vector: &Argument, mut index: u32) -> Element {
    let (function, ty, mut vector) = (code.function, vector.ty.element().clone(), vector.clone());
    for _ in 0..MAX_STEPS {
        if let Some(value) = function.lane(vector.value, index) {
            return Element::Scalar(Argument {
                value,
                ..Argument::new(&ty, function.display_value(&ty, value))
            });
        }
        let Some(inst) = code.definition(vector.value).map(|id| &function[id]) else { break };
        let operand = |at: u32| Argument::of(function, &inst.operands[at as usize]);
        match (&inst.kind, inst.operands.last().map(|it| it.value)) {
            (Kind::Cross(Cross::Insert), Some(Value::Int(at))) if at == index.into() => {
                return Element::Scalar(operand(1));
            }
            (Kind::Cross(Cross::Insert), Some(Value::Int(_))) => vector = operand(0),
            (Kind::Cross(Cross::Shuffle(mask)), _) => {
                let Some(from) = mask[index as usize] else {
                    return Element::Scalar(Argument::poison(&ty));
                };
                let count = inst.operands[0].ty.lanes().unwrap_or(1);
                (vector, index) = (operand(from / count), from % count);
            }
            _ => break,
        }
    }
    Element::Within(vector, index)
}
