//! Which writes nothing can see, and which may be made later.
//!
//! Invariant: a walk follows no edge that closes a cycle. So the parts of an address keep their
//! values, and no endless loop lies between two writes.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::contents::{Contents, Wanted, accessed, bytes_of};
use super::spot::{Distance, Spot};
use super::transfer::{Supply, Transfer, ends_life, written};
use crate::ir::{Function, InstId, Kind, Value};

/// How many instructions one walk looks at.
const MAX_STEPS: u32 = 200;

/// Why a write may go.
pub(crate) struct Reason {
    pub(crate) name: &'static str,
    pub(super) distances: Vec<Distance>,
}

pub(crate) fn is_needless(function: &Function, id: InstId) -> Option<Reason> {
    let (pointer, size) = written(function, id)?;
    let from = Transfer::of(function, id)
        .map_or(Supply::Byte(function[id].operands[0].value), |it| it.from);
    let is_in_place = pointer != Value::Other && from == Supply::Pointer(pointer);
    if size == Some(0) || from == Supply::Byte(Value::Poison) || is_in_place {
        return Some(Reason { name: "empty-write", distances: Vec::new() });
    }
    let spot = Spot::at(function, pointer, size?)?;
    let name = match () {
        () if spot.is_constant() => "write-to-constant",
        () if is_overwritten(&spot, id) => "dead-store",
        () if writes_what_is_there(&spot, id).is_some() => "store-of-what-is-there",
        () => return None,
    };
    Some(Reason { name, distances: spot.distances.take() })
}

/// Whether the store `id` may be made just before `last`, a later store of its block. The other
/// `members` go there too.
pub(crate) fn can_sink(
    function: &Function,
    id: InstId,
    last: InstId,
    members: &[InstId],
) -> Option<Reason> {
    let (pointer, size) = written(function, id)?;
    let spot = Spot::at(function, pointer, size?)?;
    let mut between = function.after(id).filter(|&it| function[it].kind != Kind::Debug);
    let is_in_the_way = |it: InstId| {
        let touch = spot.touch(it);
        !members.contains(&it)
            && (touch.reads || touch.writes || (touch.may_leave && !spot.is_local()))
    };
    let end = between.by_ref().take(MAX_STEPS as usize).find(|&it| it == last || is_in_the_way(it));
    (end == Some(last)).then(|| Reason { name: "merged-stores", distances: spot.distances.take() })
}

fn writes_what_is_there(spot: &Spot, store: InstId) -> Option<()> {
    let (ty, access, value) = accessed(spot.function, store)?;
    let contents = Contents::before(spot, Wanted { ty, access, may_lose: false }, store);
    let is_there = match contents.whole() {
        Some((_, old)) => old == value && value != Value::Undef,
        // What was never written is not zero.
        None if contents.bytes.contains(&super::contents::Byte::Fresh) => false,
        None => contents.numbers()? == bytes_of(spot.function, &spot.function[store].operands[0])?,
    };
    is_there.then_some(())
}

/// Whether on every path the bytes are written again, or cease to exist, before they are seen.
fn is_overwritten(spot: &Spot, store: InstId) -> bool {
    let (function, mut steps) = (spot.function, 0);
    let (mut work, mut seen) =
        (vec![(store, false, 0..i64::from(spot.size))], FxHashSet::default());
    'paths: while let Some((first, is_included, mut left)) = work.pop() {
        for id in is_included.then_some(first).into_iter().chain(function.after(first)) {
            steps += u32::from(function[id].kind != Kind::Debug);
            let touch = spot.touch(id);
            if steps > MAX_STEPS || touch.reads || (touch.may_leave && !spot.is_local()) {
                return false;
            }
            if touch.writes {
                left = left_by(spot, id, left);
            }
            if left.is_empty() {
                continue 'paths;
            }
        }
        let block = function[first].block;
        let end = function.terminator(block);
        if end.labels.is_empty() && end.kind != Kind::Unreachable && !spot.is_local() {
            return false;
        }
        for &(to, _) in &end.labels {
            if function.cfg.is_backward(block, to) {
                return false;
            } else if seen.insert((to, left.clone())) {
                work.extend(function.instructions(to).next().map(|it| (it, true, left.clone())));
            }
        }
    }
    true
}

/// The bytes among `left` that `id` is not sure to overwrite, or some more.
fn left_by(spot: &Spot, id: InstId, left: Range<i64>) -> Range<i64> {
    if spot.origin.is_some_and(|it| spot.is_local() && ends_life(spot.function, id, it)) {
        return 0..0;
    }
    let bytes = written(spot.function, id).and_then(|(pointer, size)| {
        let start = spot.distance_to(pointer)?;
        Some(start..start.checked_add(size?.into())?)
    });
    match bytes {
        Some(bytes) if bytes.contains(&left.start) => bytes.end..left.end,
        Some(bytes) if bytes.contains(&(left.end - 1)) => left.start..bytes.start,
        _ => left,
    }
}
