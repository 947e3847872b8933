//! The replacements that follow from the meaning of memory alone, with no search.
//!
//! A `bitcast` is defined as a store and a load, so an access may take its type from one.

use super::contents::{Contents, Wanted};
use super::edit::{Patch, Source};
use super::forward::{Derived, constant, forward};
use super::spot::Spot;
use super::transfer::{Supply, Transfer};
use crate::ir::{Access, Cross, Function, InstId, Kind, Operand, Pointer, Type, Value};
use crate::semantics::memory::Wrapping;
use crate::semantics::{Op, mask};

/// How many `insertvalue`s are passed, and how many bytes of a `memcmp` are compared.
const MAX_INSERTS: usize = 16;
const MAX_COMPARED: u128 = 128;

pub(crate) fn derive(function: &Function, root: InstId) -> Option<Derived> {
    match &function[root].kind {
        Kind::Load(_) => forward(function, root),
        Kind::Store(_) => store_of_cast(function, root),
        Kind::ExtractValue(path) => {
            inserted(function, root, path).or_else(|| member(function, root, path))
        }
        Kind::Call { callee, .. } if callee == "memcmp" || callee == "bcmp" => {
            comparison(function, root, callee)
        }
        Kind::Call { .. } => short_transfer(function, root),
        _ => cast_of_load(function, root),
    }
}

/// The operand of `id`, if that is a `bitcast` between types that fill their bytes.
fn cast<'f>(function: &'f Function, id: InstId) -> Option<&'f Operand> {
    let inst = &function[id];
    let is_cast = matches!(
        inst.kind,
        Kind::Mixed(Op::ToBits | Op::FromBits, _)
            | Kind::Lanewise(Op::ToBits | Op::FromBits, _)
            | Kind::Cross(Cross::Bitcast)
    );
    let is_dense = |ty: &Type| ty.lane_width().is_some_and(|it| it % 8 == 0);
    let operand = inst.operands.first().filter(|_| is_cast && !inst.attributes.unmodelled)?;
    (operand.value != Value::Other && is_dense(&inst.ty) && is_dense(&operand.ty))
        .then_some(operand)
}

fn address(function: &Function, access: InstId) -> (Type, Source) {
    let operands = &function[access].operands;
    (Type::Pointer, Source::Value(operands[operands.len() - 1].value))
}

fn cast_of_load(function: &Function, root: InstId) -> Option<Derived> {
    let load = cast(function, root)?.inst()?;
    let Kind::Load(old @ Access { is_special: false, .. }) = function[load].kind else {
        return None;
    };
    let mut patch = Patch::build(|patch| {
        let kind = Kind::Load(Access::of_numbers(old.size, old.alignment));
        Some(patch.add(kind, function[root].ty.clone(), vec![address(function, load)]))
    })?;
    patch.place_after(load);
    // A second load could see other undef bits than the first.
    (function[load].use_count() == 1)
        .then(|| Derived { model: Some(load), ..Derived::new("load-as-other-type", patch) })
}

fn store_of_cast(function: &Function, root: InstId) -> Option<Derived> {
    let Kind::Store(old @ Access { is_special: false, .. }) = function[root].kind else {
        return None;
    };
    let stored = cast(function, function[root].operands[0].inst()?)?;
    let args = vec![(stored.ty.clone(), Source::Value(stored.value)), address(function, root)];
    let patch = Patch::build(|patch| Some(patch.add(Kind::Store(old), Type::Void, args)))?;
    Some(Derived { model: Some(root), ..Derived::new("store-as-other-type", patch) })
}

/// The member that an `insertvalue` put there.
fn inserted(function: &Function, root: InstId, path: &[u32]) -> Option<Derived> {
    let mut whole = function[root].operands[0].inst()?;
    for _ in 0..MAX_INSERTS {
        let (inst, Kind::InsertValue(own)) = (&function[whole], &function[whole].kind) else {
            break;
        };
        if own == path {
            let value = Some(inst.operands[1].value).filter(|&it| it != Value::Other)?;
            return Some(Derived::new("inserted-member", Patch::of(Source::Value(value))));
        }
        whole = inst.operands[0].inst().filter(|_| own.iter().zip(path).any(|(a, b)| a != b))?;
    }
    None
}

/// A load of the one member of an aggregate that is read.
fn member(function: &Function, root: InstId, path: &[u32]) -> Option<Derived> {
    let load = function[root].operands[0].inst().filter(|&it| function[it].use_count() == 1)?;
    let ((offset, ty, access), width) =
        (function.member_of(load, path)?, function.pointers()?.width);
    let mut patch = Patch::build(|patch| {
        let mut pointer = address(function, load);
        if offset > 0 {
            // All of the aggregate is loaded, so it lies in one object.
            let step =
                Pointer::step(1, Wrapping { in_bounds: true, signed: true, unsigned: false });
            let args = vec![pointer, (Type::Int(width), Source::number(offset.into()))];
            pointer = (Type::Pointer, patch.add(Kind::Pointer(step), Type::Pointer, args));
        }
        Some(patch.add(Kind::Load(access), ty, vec![pointer]))
    })?;
    patch.place_after(load);
    Some(Derived::new("load-of-member", patch))
}

/// The bytes at `pointer` just before `point`, if they are numbers.
fn numbers(
    function: &Function,
    pointer: Value,
    size: u32,
    point: InstId,
    derived: &mut Derived,
) -> Option<Vec<u8>> {
    let (spot, ty) = (Spot::at(function, pointer, size)?, &Type::Other);
    let mut access = Access::of_numbers(size, 1);
    access.is_dense = false;
    let bytes = Contents::before(&spot, Wanted { ty, access, may_lose: false }, point).numbers();
    derived.distances.extend(spot.distances.take());
    bytes
}

/// A store for a short transfer of known bytes. Other bytes might be poison or part of a pointer.
fn short_transfer(function: &Function, root: InstId) -> Option<Derived> {
    let Transfer { to, from, length } = Transfer::of(function, root)?;
    let size = length.filter(|it| matches!(it, 1 | 2 | 4 | 8) && to != Value::Other)?;
    let (ty, mut derived) =
        (Type::Int(8 * size), Derived::new("short-transfer", Patch::of(Source::number(0))));
    let value = match from {
        Supply::Byte(Value::Int(byte)) => {
            constant(function, &ty, &vec![byte as u8; size as usize])?
        }
        Supply::Byte(_) => return None,
        Supply::Pointer(from) => {
            constant(function, &ty, &numbers(function, from, size, root, &mut derived)?)?
        }
    };
    let kind = Kind::Store(Access::of_numbers(size, function.first_alignment(root)));
    let args = vec![(ty, value), (Type::Pointer, Source::Value(to))];
    derived.patch.result = derived.patch.add(kind, Type::Void, args);
    Some(derived)
}

/// The result of a `memcmp` or a `bcmp` of known bytes, of no bytes, or of one place with itself.
fn comparison(function: &Function, root: InstId, name: &str) -> Option<Derived> {
    let [a, b, length] = &function[root].operands[..] else { return None };
    let width = function[root].ty.width().filter(|&it| it >= 16)?;
    let is_typed = [&a.ty, &b.ty] == [&Type::Pointer; 2]
        && length.ty.width() == Some(function.pointers()?.width);
    (is_typed && function.calls_builtin(root, name)).then_some(())?;
    let mut derived = Derived::new("known-comparison", Patch::of(Source::number(0)));
    if length.value != Value::Int(0) && a.inst().is_none_or(|it| Some(it) != b.inst()) {
        let Value::Int(size @ ..=MAX_COMPARED) = length.value else { return None };
        let [a, b] = [a, b].map(|it| numbers(function, it.value, size as u32, root, &mut derived));
        derived.patch.result = Source::number(a?.cmp(&b?) as i128 as u128 & mask(width));
    }
    Some(derived)
}
