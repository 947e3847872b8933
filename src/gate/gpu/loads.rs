//! The axioms that cut the result of an image or buffer load to what its users read.
//!
//! Invariant: the new load stands where the old one stood, and all users change with it.

use itertools::Itertools;

use super::buffer::Buffer;
use super::builder::Builder;
use super::image::{Image, Role};
use crate::ir::{Argument, Call, Cross, Function, InstId, Kind, Type, Value};
use crate::semantics::Op;

/// A user of a vector, with the elements that it reads in the order of its result.
type Reader = (InstId, Vec<Option<u32>>);

/// The elements of the vector `id` that anything reads, in order.
pub(crate) fn read_elements(function: &Function, id: InstId) -> Option<Vec<u32>> {
    let elements = readers(function, id)?.into_iter().flat_map(|it| it.1).flatten();
    Some(elements.sorted().dedup().collect())
}

/// `None` if there is no user, or one that may read everything.
fn readers(function: &Function, id: InstId) -> Option<Vec<Reader>> {
    let count = function[id].ty.lanes().filter(|_| function[id].use_count() > 0)?;
    let reader = |user: InstId| {
        let inst = &function[user];
        let elements = match (&inst.kind, inst.operands.get(1)?.value) {
            (Kind::Cross(Cross::Extract), Value::Int(index)) => {
                vec![(index < count.into()).then_some(index as u32)]
            }
            (Kind::Cross(Cross::Shuffle(mask)), second) => {
                let element = |&index: &Option<u32>| match index {
                    Some(index) if inst.operands[(index / count) as usize].inst() == Some(id) => {
                        Some(Some(index % count))
                    }
                    Some(index) => (index >= count && second == Value::Poison).then_some(None),
                    None => Some(None),
                };
                mask.iter().map(element).collect::<Option<_>>()?
            }
            _ => return None,
        };
        Some((user, elements))
    };
    function.users(id).unique().map(reader).collect()
}

/// The users of the root, if they read no defined element outside `kept`, and can read those from
/// a shorter result. Only the first `defined` elements have a value.
fn readers_within(builder: &Builder, kept: &[u32], defined: u32) -> Option<Vec<Reader>> {
    let is_served = |(user, elements): &Reader| {
        let mut read = elements.iter().flatten().filter(|&&it| it < defined).peekable();
        let is_shuffle = builder.function[*user].ty.lanes().is_some() && read.peek().is_some();
        read.all(|it| kept.contains(it)) && !(is_shuffle && kept.len() == 1)
    };
    let is_ordered = kept.is_sorted_by(|a, b| a < b) && kept.iter().all(|&it| it < defined);
    readers(builder.function, builder.root).filter(|all| is_ordered && all.iter().all(is_served))
}

fn sized(ty: &Type, count: usize) -> Type {
    ty.with_lanes((count > 1).then_some(count as u32))
}

/// Has the readers read `narrow`, which holds the elements `kept`. Any other is poison.
fn redirect(builder: &mut Builder, readers: Vec<Reader>, narrow: &Argument, kept: &[u32]) {
    builder.replaced.push((builder.root, narrow.value));
    for (user, elements) in readers {
        builder.point = user;
        let ty = builder.function[user].ty.clone();
        let place = |it: Option<u32>| Some(kept.binary_search(&it?).ok()? as u32);
        let places = elements.into_iter().map(place).collect_vec();
        let is_in_place = places.iter().zip(0..).all(|(it, at)| it.is_none_or(|it| it == at));
        let value = match places[..] {
            _ if places.iter().all(Option::is_none) => Value::Poison,
            [Some(place)] if ty.lanes().is_none() => builder.extract(narrow, place).value,
            _ if ty == narrow.ty && is_in_place => narrow.value,
            _ => {
                let args = [narrow.clone(), Argument::new(&narrow.ty, Value::Poison)];
                builder.insert(Kind::Cross(Cross::Shuffle(places)), &ty, &args).value
            }
        };
        builder.replace(user, value);
    }
    builder.function.erase(&[builder.root]);
}

/// Has an image load give only the elements `kept`.
pub(super) fn channels(builder: &mut Builder, call: &Call, kept: &[u32]) -> Option<()> {
    let mut image = Image::of(call).filter(|it| it.operation.has_channels)?;
    let (channels, count) = (image.plain_mask()?, call.ty.lanes()? as usize);
    let bits = (0..4).map(|it| 1 << it).filter(|bit| channels & bit != 0).take(count).collect_vec();
    let mask: u32 = kept.iter().map(|&it| bits.get(it as usize)).sum::<Option<_>>()?;
    image.set(Role::Mask, mask.into());
    if kept.iter().copied().eq(0..count as u32) {
        return (mask != channels).then(|| builder.replace_by(&image.call));
    }
    let readers = readers_within(builder, kept, bits.len() as u32)?;
    image.call = image.call.returning(sized(&call.ty, kept.len()));
    let narrow = match kept {
        [] => Argument::new(&call.ty, Value::Poison),
        _ => builder.call(&image.finished()?),
    };
    redirect(builder, readers, &narrow, kept);
    Some(())
}

/// Has a buffer load give only `length` elements from `start` on.
pub(super) fn elements(builder: &mut Builder, call: &Call, start: u32, length: u32) -> Option<()> {
    let buffer = Buffer::of(call).filter(|it| it.operation == "load")?;
    let (count, width) = (call.ty.lanes()?, call.ty.lane_width().filter(|it| it % 8 == 0)?);
    let fits = [start, length, count].iter().all(|it| it % buffer.unit(width) == 0)
        && (1..count).contains(&length)
        && start <= count - length
        && (start == 0 || buffer.is_linear);
    let kept = fits.then(|| (start..start + length).collect_vec())?;
    let (readers, ty) = (readers_within(builder, &kept, count)?, sized(&call.ty, kept.len()));
    let mut changed = call.clone().returning(ty.clone()).renamed(call.stem(), &[ty])?;
    let offset = &mut changed.args[buffer.offset];
    let bytes = Argument::number(&offset.ty, (start * width / 8).into());
    match offset.constant().zip(bytes.constant()) {
        Some((old, bytes)) => offset.value = Value::Int((old + bytes) & u128::from(u32::MAX)),
        None if start > 0 => *offset = builder.operation(Op::Add, &bytes.ty, &[offset, &bytes]),
        None => {}
    }
    let narrow = builder.call(&changed);
    redirect(builder, readers, &narrow, &kept);
    Some(())
}

/// D16, where the result or each of its elements goes only into an `fptrunc` to half.
pub(super) fn halves(builder: &mut Builder, call: &Call) -> Option<()> {
    let (function, root) = (&*builder.function, builder.root);
    let mut image =
        Image::of(call).filter(|it| it.operation.has_d16 && it.plain_mask().is_some())?;
    let truncates = |id: InstId| {
        matches!(function[id].kind, Kind::Mixed(Op::FPTrunc, _) | Kind::Lanewise(Op::FPTrunc, _))
            && *function[id].ty.element() == Type::Float(16)
    };
    // Each `fptrunc`, with the element that it reads.
    let mut truncations = Vec::new();
    for user in function.users(root) {
        match (&function[user].kind, function[user].operands.last()?.value) {
            _ if truncates(user) => truncations.push((user, None)),
            (Kind::Cross(Cross::Extract), Value::Int(index @ ..4))
                if function[user].use_count() > 0 =>
            {
                truncations.extend(function.users(user).map(|it| (it, Some(index as u32))));
            }
            _ => return None,
        }
    }
    let fits = *call.ty.element() == Type::Float(32)
        && !truncations.is_empty()
        && truncations.iter().all(|it| truncates(it.0))
        && builder.subtarget.oldest >= 8
        && builder.has_default_halves();
    image.call = image.call.returning(Type::Float(16).with_lanes(call.ty.lanes()));
    let narrow = builder.call(&image.finished().filter(|_| fits)?);
    builder.replaced.push((root, narrow.value));
    for (user, index) in truncations {
        builder.point = user;
        let value = index.map_or(narrow.value, |index| builder.extract(&narrow, index).value);
        builder.replace(user, value);
    }
    builder.function.erase(&[root]);
    Some(())
}
