//! What a pointer is derived from, and where the pointers to one object go.

use super::transfer::{Supply, Transfer, marked};
use crate::ir::{Constant, Function, InstId, Kind, Pointer, Value};

/// How many steps lead back to an origin, and how many uses of an object are looked at.
const MAX_STEPS: usize = 64;
const MAX_USES: usize = 512;

/// The pointer whose provenance `id` has, if it only changes the address.
pub(super) fn parent(function: &Function, id: InstId) -> Option<Value> {
    let is_derived = matches!(
        function[id].kind,
        Kind::Pointer(Pointer::Address(_) | Pointer::Copy | Pointer::Mask)
            | Kind::Constant(Constant::Offset { .. })
    );
    function[id].operands.first().map(|it| it.value).filter(|_| is_derived)
}

/// The first pointer in the chain that leads to `id`, unless that is far or no value.
pub(super) fn origin(function: &Function, mut id: InstId) -> Option<InstId> {
    for _ in 0..MAX_STEPS {
        match parent(function, id) {
            Some(Value::Inst(above)) => id = above,
            Some(_) => return None,
            None => return Some(id),
        }
    }
    None
}

pub(super) fn is_local(function: &Function, id: InstId) -> bool {
    matches!(function[id].kind, Kind::Alloca(_))
}

/// Whether nothing that the function was given reaches what `id` points to, where that matters.
pub(super) fn is_own(function: &Function, id: InstId) -> bool {
    is_local(function, id)
        || (function[id].kind == Kind::Parameter && function.promised(id).is_exclusive)
}

/// Whether no write through one of two origins can be seen through the other.
pub(super) fn are_apart(function: &Function, a: InstId, b: InstId) -> bool {
    let is_given = |id: InstId| function[id].kind == Kind::Parameter;
    let is_named = |id: InstId| function[id].object().is_some();
    let excludes = |a, b| is_own(function, a) && (is_given(b) || is_named(b));
    a != b && ((is_named(a) && is_named(b)) || excludes(a, b) || excludes(b, a))
}

/// All that is done with the pointers to an object of which no copy gets out.
#[derive(Default)]
pub(crate) struct Uses {
    pub(crate) is_read: bool,
    pub(crate) is_compared: bool,
    /// With the markers of its life.
    pub(crate) writers: Vec<InstId>,
}

impl Uses {
    /// `None` if some other pointer may reach the object.
    pub(crate) fn of(function: &Function, object: InstId) -> Option<Uses> {
        let (mut uses, mut work, mut room) = (Uses::default(), vec![object], MAX_USES);
        while let Some(id) = work.pop() {
            for user in function.users(id) {
                room = room.checked_sub(1)?;
                let (inst, pointer) = (&function[user], Value::Inst(id));
                match inst.kind {
                    _ if inst.operands.iter().all(|it| it.value != pointer) => {}
                    Kind::Load(_) => uses.is_read = true,
                    Kind::Store(_) if inst.operands[0].value != pointer => uses.writers.push(user),
                    Kind::Mixed(..) => uses.is_compared = true,
                    _ if parent(function, user) == Some(pointer) => work.push(user),
                    _ if marked(function, user).is_some() => uses.writers.push(user),
                    _ => {
                        uses.is_read |=
                            Transfer::of(function, user)?.from == Supply::Pointer(pointer);
                        uses.writers.push(user);
                    }
                }
            }
        }
        Some(uses)
    }
}
