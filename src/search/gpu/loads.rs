//! Cuts the result of an image or buffer load to what its users read. All folds are axioms.
//!
//! Invariant: the new load stands where the old one stood, and all users change with it.

use itertools::Itertools;

use super::call::{Argument, Buffer, Call};
use super::code::Code;
use super::image::{Image, Role};
use super::rewrite::{Evidence, Lines, Replacement, Rewrite};
use crate::gate::axioms;
use crate::ir::{Cross, InstId, Kind, Type, Value};
use crate::semantics::Op;

/// The bits of the cache policy that ask for swizzling, before and since gfx12.
const SWIZZLED: u128 = 1 << 3 | 1 << 6;

/// A user of a vector, with the elements that it reads in the order of its result.
type Reader = (InstId, Vec<Option<u32>>);

pub(super) fn fold(code: &Code, call: &Call) -> Option<Rewrite> {
    if let Some(image) = Image::of(call) {
        let channels = image.plain_mask()?;
        return fewer_channels(code, &image, channels).or_else(|| halves(code, &image));
    }
    fewer_elements(code, call, &Buffer::of(call).filter(|it| it.operation == "load")?)
}

/// `None` if there is no user, or one that may read everything.
fn readers(code: &Code, call: &Call) -> Option<Vec<Reader>> {
    let (function, count) = (code.function, call.ty.lanes()?);
    let reader = |user: InstId| {
        let inst = &function[code.definition(Value::Inst(user))?];
        let elements = match (&inst.kind, inst.operands.get(1)?.value) {
            (Kind::Cross(Cross::Extract), Value::Int(index)) => {
                vec![(index < count.into()).then_some(index as u32)]
            }
            (Kind::Cross(Cross::Shuffle(mask)), second) => {
                let element = |&index: &Option<u32>| match index {
                    Some(index)
                        if inst.operands[(index / count) as usize].inst() == Some(call.id) =>
                    {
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
    function
        .users(call.id)
        .unique()
        .map(reader)
        .collect::<Option<Vec<_>>>()
        .filter(|it| !it.is_empty())
}

fn read_elements(readers: &[Reader]) -> Vec<u32> {
    readers.iter().flat_map(|it| it.1.iter().flatten().copied()).sorted().dedup().collect()
}

fn sized(ty: &Type, count: usize) -> Type {
    ty.with_lanes((count > 1).then_some(count as u32))
}

/// Has the readers read `narrow`, which holds the elements `kept`. Any other is poison.
fn redirect(
    code: &Code,
    readers: &[Reader],
    narrow: &Argument,
    kept: &[u32],
) -> Option<Vec<Replacement>> {
    let redirected = |(user, elements): &Reader| {
        let (mut lines, ty) = (Lines::at(code, *user), &code.function[*user].ty);
        let places =
            elements.iter().map(|it| kept.iter().position(|&kept| Some(kept) == *it)).collect_vec();
        let value = match places[..] {
            _ if places.iter().all(Option::is_none) => Argument::poison(ty),
            [Some(place)] if ty.lanes().is_none() => lines.extract(narrow, place as u32),
            _ if narrow.ty.lanes().is_none() => return None,
            _ if *ty == narrow.ty
                && places.iter().enumerate().all(|(at, it)| it.is_none_or(|it| it == at)) =>
            {
                narrow.clone()
            }
            _ => {
                // Undef in a mask has meant poison since LLVM 17, and older ones need it.
                let index = |it: &Option<usize>| {
                    it.map_or("i32 undef".to_string(), |it| format!("i32 {it}"))
                };
                let mask =
                    format!("<{} x i32> <{}>", places.len(), places.iter().map(index).join(", "));
                lines.value(
                    ty,
                    &format!(
                        "shufflevector {}, {}, {mask}",
                        narrow.typed(),
                        narrow.poisoned().typed()
                    ),
                )
            }
        };
        Some(lines.giving(value))
    };
    readers.iter().map(redirected).collect()
}

fn fewer_channels(code: &Code, image: &Image, channels: u32) -> Option<Rewrite> {
    let (call, count) =
        (&image.call, image.call.ty.lanes().filter(|_| image.operation.has_channels)?);
    let bits = (0..4)
        .map(|it| 1 << it)
        .filter(|bit| channels & bit != 0)
        .take(count as usize)
        .collect_vec();
    let mut changed = image.clone();
    let Some(readers) = readers(code, call) else {
        changed.set(Role::Mask, bits.iter().sum::<u32>().into());
        return (bits.len() < channels.count_ones() as usize)
            .then(|| Rewrite::of_call(code, &changed.call, axioms::DMASK));
    };
    let mut kept = read_elements(&readers);
    kept.retain(|&it| (it as usize) < bits.len());
    let mask: u32 = kept.iter().map(|&it| bits[it as usize]).sum();
    if kept.len() == count as usize && mask == channels {
        return None;
    }
    changed.set(Role::Mask, mask.into());
    changed.call = changed.call.returning(sized(&call.ty, kept.len()));
    let mut lines = Lines::at(code, call.id);
    let narrow =
        if kept.is_empty() { Argument::poison(&call.ty) } else { lines.call(&changed.finished()?) };
    let mut rewrite = lines.finish().because(Evidence::Axiom(axioms::DMASK));
    rewrite.replacements.extend(redirect(code, &readers, &narrow, &kept)?);
    Some(rewrite)
}

/// D16, where the result or each of its elements goes only into an `fptrunc` to half.
fn halves(code: &Code, image: &Image) -> Option<Rewrite> {
    let (function, call) = (code.function, &image.call);
    let fits = image.operation.has_d16
        && *call.ty.element() == Type::Float(32)
        && function[call.id].use_count() > 0;
    if !fits || code.subtarget.oldest < 8 || !code.has_default_halves() {
        return None;
    }
    let (mut changed, mut lines) = (image.clone(), Lines::at(code, call.id));
    changed.call = changed.call.returning(Type::Float(16).with_lanes(call.ty.lanes()));
    let narrow = lines.call(&changed.finished()?);
    let mut rewrite = lines.finish().because(Evidence::Axiom(axioms::D16));
    let truncates = |id: InstId| {
        matches!(function[id].kind, Kind::Mixed(Op::FPTrunc, _) | Kind::Lanewise(Op::FPTrunc, _))
            && *function[id].ty.element() == Type::Float(16)
    };
    for user in function.users(call.id).unique() {
        let mut lines = Lines::at(code, user);
        match (&function[user].kind, function[user].operands.last()?.value) {
            _ if truncates(user) => rewrite.replacements.push(lines.giving(narrow.clone())),
            (Kind::Cross(Cross::Extract), Value::Int(index @ ..4))
                if function.users(user).all(truncates) =>
            {
                let element = lines.extract(&narrow, index as u32);
                rewrite.replacements.push(lines.finish());
                rewrite.replacements.extend(
                    function.users(user).map(|it| Lines::at(code, it).giving(element.clone())),
                );
            }
            _ => return None,
        }
    }
    Some(rewrite)
}

fn fewer_elements(code: &Code, call: &Call, buffer: &Buffer) -> Option<Rewrite> {
    let (readers, count, width) = (readers(code, call)?, call.ty.lanes()?, call.ty.lane_width()?);
    let (first, last) = read_elements(&readers).into_iter().minmax().into_option()?;
    // The range check of an untyped load goes by 32 bits, so it is cut only there.
    let unit = if buffer.is_typed { 1 } else { (32 / width).max(1) };
    let may_move = !buffer.is_typed && call.args.last()?.constant()? & SWIZZLED == 0;
    let start = if may_move { first / unit * unit } else { 0 };
    let mut length = (last + 1 - start).next_multiple_of(unit);
    if unit > 1 || (buffer.is_scalar && (length, start) != (3, 0)) {
        length = length.next_power_of_two();
    }
    let start = start.min(
        count.checked_sub(length).filter(|&rest| rest > 0 && rest % unit == 0 && width % 8 == 0)?,
    );
    let (mut lines, ty) = (Lines::at(code, call.id), sized(&call.ty, length as usize));
    let mut changed = call.clone().returning(ty.clone()).renamed(call.stem(), &[ty])?;
    let (offset, bytes) = (&mut changed.args[buffer.offset], u128::from(start * width / 8));
    let adds = start > 0 && offset.constant().is_none();
    *offset = match offset.constant() {
        Some(old) => Argument::number(&offset.ty, (old + bytes) & u128::from(u32::MAX)),
        None if adds => lines.operation(
            Op::Add,
            Default::default(),
            &offset.ty,
            &[offset.clone(), Argument::number(&offset.ty, bytes)],
        ),
        None => offset.clone(),
    };
    let narrow = lines.call(&changed);
    let mut rewrite = lines.finish().because(Evidence::Axiom(axioms::BUFFER_LOAD));
    rewrite.replacements.extend(redirect(
        code,
        &readers,
        &narrow,
        &(start..start + length).collect_vec(),
    )?);
    // The machine adds a constant to the offset for free.
    (code.settings.for_machines || rewrite.size() <= rewrite.replacements.len()).then_some(rewrite)
}
