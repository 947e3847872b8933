//! Chooses the axioms that could pay at a call, and how much of a load to keep.

use itertools::Itertools;

use crate::gate::axioms;
use crate::gate::gpu::{
    Buffer, CallEdit, Element, Image, Role, needed_elements, neighbours, read_elements,
};
use crate::ir::{Call, Function, InstId, Kind, Value};
use crate::semantics::Subtarget;

/// The edits to try on the call `id`, best first. `for_machines` says that machine instructions
/// count, and not those of the IR.
pub(crate) fn assumptions(
    function: &Function,
    id: InstId,
    subtarget: Subtarget,
    for_machines: bool,
) -> Vec<CallEdit> {
    let Some(call) = Call::read(function, id) else { return Vec::new() };
    let stores = needed_elements(function, subtarget, &call)
        .is_some_and(|elements| for_machines || is_no_longer(function, &call, &elements));
    let Some(image) = Image::of(&call) else {
        let edits = match Buffer::of(&call) {
            Some(buffer) if buffer.operation == "load" => {
                return run_of_elements(function, id, &buffer, for_machines).into_iter().collect();
            }
            Some(_) if stores => &[axioms::BUFFER_STORE][..],
            Some(_) => &[],
            None => &[
                axioms::APPROXIMATE,
                axioms::RSQ,
                axioms::HALF_SQRT,
                axioms::NORM,
                axioms::NULL,
                axioms::EXPORT,
            ],
        };
        return edits.iter().copied().map(CallEdit::Assume).collect();
    };
    // An extension that stays would leave the packing of the halves as a pure loss.
    let narrows = |roles: &[Role]| {
        let dies = |value: Value| match value {
            Value::Inst(used) => function.users(used).all(|user| user == id),
            _ => true,
        };
        let mut wide = image.arguments(roles).filter(|it| it.ty.lane_width() == Some(32));
        !for_machines || wide.all(|it| dies(it.value))
    };
    let address = [Role::Bias, Role::Gradient, Role::Coordinate, Role::Level, Role::Clamp];
    let channels = image.plain_mask().unwrap_or_default().count_ones();
    let merges = for_machines && neighbours(function, id).len() > channels as usize;
    let all = || (0..call.ty.lanes().unwrap_or(0)).collect();
    let kept = read_elements(function, id).map_or_else(all, |mut read| {
        read.retain(|&it| it < channels);
        read
    });
    let zeros = [axioms::LEVEL, axioms::MIP, axioms::BIAS, axioms::OFFSET].map(|it| (it, true));
    let halves = [(axioms::A16, narrows(&address)), (axioms::G16, narrows(&[Role::Gradient]))];
    let later = [(axioms::D16, true), (axioms::IMAGE_STORE, stores), (axioms::MSAA, merges)];
    let assumed = |(axiom, pays): (_, bool)| pays.then_some(CallEdit::Assume(axiom));
    let edits = zeros.into_iter().chain(halves).filter_map(assumed);
    edits.chain([CallEdit::Channels(kept)]).chain(later.into_iter().filter_map(assumed)).collect()
}

/// The shortest run that has all elements which are read, and that one instruction can load.
fn run_of_elements(
    function: &Function,
    id: InstId,
    buffer: &Buffer,
    for_machines: bool,
) -> Option<CallEdit> {
    let inst = &function[id];
    let (count, unit) = (inst.ty.lanes()?, buffer.unit(inst.ty.lane_width()?));
    let (first, last) = read_elements(function, id)?.into_iter().minmax().into_option()?;
    // The machine adds a constant to the offset for free. In IR, an `extractelement` must go for it.
    let is_constant = matches!(inst.operands[buffer.offset].value, Value::Int(_));
    let may_move = for_machines || is_constant || (first == last && unit == 1);
    let start = if buffer.is_linear && may_move { first / unit * unit } else { 0 };
    let mut length = (last + 1 - start).next_multiple_of(unit);
    if unit > 1 || (buffer.is_scalar && (length, start) != (3, 0)) {
        length = length.next_power_of_two();
    }
    Some(CallEdit::Elements { start: start.min(count.checked_sub(length)?), length })
}

/// Whether the vector of `elements` takes no more instructions than the data of the store frees.
fn is_no_longer(function: &Function, store: &Call, elements: &[Element]) -> bool {
    let packs = usize::from(elements.len() > 1);
    let price = |element: &Element| match element {
        Element::Scalar(it) if it.constant().is_some() || it.is_undefined() => 0,
        Element::Scalar(_) => packs,
        Element::Within(..) => packs + 1,
    };
    let dying = |value: Value| match value {
        Value::Inst(id) if matches!(function[id].kind, Kind::Cross(_)) => {
            let is_kept =
                |it: &Element| matches!(it, Element::Within(whole, _) if whole.value == value);
            (function[id].use_count() == 1 && !elements.iter().any(is_kept)).then_some(id)
        }
        _ => None,
    };
    let freed = std::iter::successors(dying(store.args[0].value), |&id| {
        dying(function[id].operands[0].value)
    });
    Element::whole(elements).is_some() || elements.iter().map(price).sum::<usize>() <= freed.count()
}
