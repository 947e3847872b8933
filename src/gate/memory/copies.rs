//! An `alloca` that only ever holds a copy of a constant, which could be read in its place.

use rustc_hash::FxHashSet;

use super::objects::parent;
use super::transfer::{Supply, Transfer, marked};
use crate::ir::{Constant, Function, InstId, Kind, Pointer, Value};

const MAX_USES: usize = 256;

/// The global, and what goes with the `alloca`: the copy and the markers of its life.
///
/// The copy comes before every read, nothing else writes, and no address is looked at.
pub(crate) fn copied_constant(function: &Function, local: InstId) -> Option<(InstId, Vec<InstId>)> {
    let Kind::Alloca(own) = function[local].kind else { return None };
    let fills = |user: InstId| match Transfer::of(function, user)? {
        Transfer { to, from: Supply::Pointer(Value::Inst(global)), length: Some(length) } => {
            let Kind::Constant(Constant::Global(object)) = function[global].kind else {
                return None;
            };
            let is_whole = u64::from(length) == own.size && object.size >= own.size;
            (to == Value::Inst(local)
                && is_whole
                && object.is_constant
                && object.alignment >= own.alignment)
                .then_some((user, global))
        }
        _ => None,
    };
    let (copy, global) = function.users(local).take(MAX_USES).find_map(fills)?;
    let (mut gone, mut work, mut seen) = (vec![copy], vec![local], FxHashSet::default());
    while let Some(id) = work.pop() {
        let pointer = Value::Inst(id);
        for user in function.users(id).filter(|&it| it != copy) {
            let inst = &function[user];
            if id == local && marked(function, user).is_some() {
                gone.push(user);
                continue;
            }
            let is_derived = matches!(inst.kind, Kind::Phi | Kind::Pointer(Pointer::Select))
                || (parent(function, user) == Some(pointer)
                    && inst.kind != Kind::Pointer(Pointer::Mask));
            let only_reads = matches!(inst.kind, Kind::Load(_))
                || Transfer::of(function, user).is_some_and(|it| it.to != pointer);
            (is_derived || (only_reads && function.dominates(copy, user))).then_some(())?;
            work.extend((is_derived && seen.insert(user)).then_some(user));
            (seen.len() < MAX_USES).then_some(())?;
        }
    }
    // With one start and one end, no new life begins between the copy and a read.
    let is_one_life = gone.len() == 1
        || (gone.len() == 3 && gone[1..].iter().any(|&it| function.dominates(it, copy)));
    is_one_life.then_some((global, gone))
}
