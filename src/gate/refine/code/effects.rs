//! What the attributes of a function or a call allow it to do.

use bstr::ByteSlice;

use crate::ir::FunctionAttribute;
use crate::ir::typed::{Argument, Call, Promises};

pub(crate) const READ: u8 = 1;
pub(crate) const WRITE: u8 = 2;

/// Each kind of memory has a set of `READ` and `WRITE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Effects {
    /// What its arguments point into.
    pub(crate) arguments: u8,
    /// What no code of the module can access.
    pub(crate) hidden: u8,
    pub(crate) errno: u8,
    pub(crate) others: u8,
    pub(crate) may_hang: bool,
    pub(crate) may_unwind: bool,
    pub(crate) may_free: bool,
}

impl Effects {
    pub(crate) fn of(attributes: &[FunctionAttribute]) -> Effects {
        let mut kinds = [READ | WRITE; 4];
        for attribute in attributes.iter().filter(|it| !it.quoted) {
            let allowed = match attribute.name {
                b"memory" => memory(attribute.value),
                b"readnone" => [0; 4],
                b"readonly" => [READ; 4],
                b"writeonly" => [WRITE; 4],
                b"argmemonly" => [READ | WRITE, 0, 0, 0],
                _ => continue,
            };
            kinds = std::array::from_fn(|at| kinds[at] & allowed[at]);
        }
        let [arguments, hidden, errno, others] = kinds;
        Effects {
            arguments,
            hidden,
            errno,
            others,
            may_hang: !has(attributes, "willreturn"),
            may_unwind: !has(attributes, "nounwind"),
            may_free: !has(attributes, "nofree") && kinds.iter().any(|it| it & WRITE != 0),
        }
    }

    /// What it may do to any memory.
    pub(crate) fn any(self) -> u8 {
        self.arguments | self.hidden | self.errno | self.others
    }

    /// What it may do to memory that it gets no pointer to, and that the module can access.
    pub(crate) fn beyond(self) -> u8 {
        self.errno | self.others
    }

    pub(crate) fn limits_memory(self) -> bool {
        self.arguments & self.hidden & self.errno & self.others != READ | WRITE
    }

    pub(crate) fn has_memory_within(self, other: Effects) -> bool {
        let kinds = |it: Effects| [it.arguments, it.hidden, it.errno, it.others];
        kinds(self).into_iter().zip(kinds(other)).all(|(own, allowed)| own & !allowed == 0)
    }
}

fn memory(text: &[u8]) -> [u8; 4] {
    let mut kinds = [0; 4];
    for item in text.split_str(",") {
        let (kind, access) = item.split_once_str(":").unwrap_or((b"", item));
        let access = match access.trim() {
            b"none" => 0,
            b"read" => READ,
            b"write" => WRITE,
            _ => READ | WRITE,
        };
        match kind.trim() {
            b"" => kinds = [access; 4],
            b"argmem" => kinds[0] = access,
            b"inaccessiblemem" => kinds[1] = access,
            b"errnomem" => kinds[2] = access,
            // The state of the target is hidden too.
            kind if kind.starts_with(b"target_mem") => kinds[1] |= access,
            _ => kinds[3] |= access,
        }
    }
    kinds
}

pub(crate) fn has(attributes: &[FunctionAttribute], name: &str) -> bool {
    attributes.iter().any(|it| !it.quoted && it.name == name.as_bytes())
}

/// Those of the call and those of its callee. A bundle may make it do more than the callee does.
pub(crate) fn attributes_of<'a>(call: &Call<'a>) -> Vec<FunctionAttribute<'a>> {
    let declared = call.callee.iter().flat_map(|it| &it.attributes);
    call.attributes.iter().chain(declared.filter(|_| call.bundles.is_empty())).copied().collect()
}

/// What the call, and then the callee's header, promise of an argument.
pub(crate) fn promises_of<'s>(
    call: &'s Call,
    arguments: &'s [Argument],
    at: usize,
) -> impl Iterator<Item = &'s Promises> + Clone {
    let declared = call.callee.as_ref().and_then(|it| it.parameters.get(at));
    let declared = declared.filter(|it| at < call.passed && it.0.id == arguments[at].ty.id);
    arguments[at].promises.as_deref().into_iter().chain(declared.map(|it| &it.1))
}

/// What may be done through a pointer with these promises.
pub(crate) fn access_through(promises: &Promises) -> u8 {
    let words = [("readnone", 0), ("readonly", READ), ("writeonly", WRITE)];
    words.iter().filter(|it| promises.has(it.0)).fold(READ | WRITE, |all, it| all & it.1)
}

/// Whether no copy of the pointer through which memory can be accessed outlives the call.
pub(crate) fn keeps_no_copy(promises: &Promises) -> bool {
    promises.byval.is_some()
        || promises.words.iter().any(|it| it.starts_with("captures(") && !it.contains("provenance"))
}
