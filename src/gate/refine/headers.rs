//! Whether the target's header promises more than the source's.
//!
//! `noundef` and `range` are part of the formulas. Everything else is compared here.

use bstr::ByteSlice;

use super::Pair;
use crate::ir::{Function, InstId, Kind};

/// Function attributes that are advice to the optimizer or the code generator.
const HINTS: &str = "alwaysinline cold hot inlinehint minsize noinline nomerge nonlazybind \
    noredzone optnone optsize ssp sspreq sspstrong uwtable nobuiltin";
/// Promises that hold for every function without calls, memory and loops.
const TRIVIAL: &str = "argmemonly memory mustprogress nocallback nofree norecurse nosync \
    nounwind readnone readonly willreturn";

pub(super) fn is_among(name: &[u8], names: &str) -> bool {
    names.split(' ').any(|it| it.as_bytes() == name)
}

pub(super) fn is_hint(name: &[u8]) -> bool {
    is_among(name, HINTS)
}

/// What is known of both bodies, which decides how much their attributes matter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bodies {
    Arithmetic,
    ArithmeticAndCalls,
    Anything,
}

pub(crate) fn same_types(pair: &Pair) -> bool {
    let types = |at: usize| {
        let interface = &pair.interfaces[at];
        let slots = interface.parameters.iter().chain([&interface.result]);
        (slots.map(|slot| &slot.spelled_type).collect::<Vec<_>>(), interface.variadic)
    };
    types(0) == types(1)
}

/// An error names the attribute that stands in the way of a proof.
pub(super) fn compare(pair: &Pair, bodies: Bodies) -> Result<(), String> {
    let [old, new] = &pair.interfaces;
    let differs = |name: &dyn std::fmt::Display| Err(format!("only one side has `{name}`"));
    let slots = old.parameters.iter().zip(&new.parameters).chain([(&old.result, &new.result)]);
    for (at, (old, new)) in slots.enumerate() {
        let harmless = |name: &str| name == "returned" && always_returns(pair.target, at);
        let added = new.others.iter().find(|it| !old.others.contains(it) && !harmless(it));
        let lost = old.others.iter().find(|it| !new.others.contains(it) && *it != "returned");
        if let Some(name) = added.or(lost) {
            return differs(name);
        }
    }
    let modelled = bodies != Bodies::Anything;
    for added in new.attributes.iter().filter(|it| !old.attributes.contains(it)) {
        let harmless = is_hint(added.name)
            || (modelled && (added.quoted || added.name == b"noreturn"))
            || (bodies == Bodies::Arithmetic && is_among(added.name, TRIVIAL));
        if !harmless {
            return differs(&added.name.as_bstr());
        }
    }
    for lost in old.attributes.iter().filter(|it| !new.attributes.contains(it)) {
        let is_promise =
            is_among(lost.name, TRIVIAL) || is_among(lost.name, "noreturn speculatable");
        if !modelled && !is_promise && !is_hint(lost.name) {
            return differs(&lost.name.as_bstr());
        }
    }
    Ok(())
}

fn always_returns(function: &Function, parameter: usize) -> bool {
    let terminators = function.cfg.order().iter().map(|&block| function.terminator(block));
    function.return_attributes.ranges.is_empty()
        && terminators.filter(|it| it.kind == Kind::Ret).all(|ret| {
            ret.operands.first().and_then(|it| it.inst()) == Some(InstId(parameter as u32))
        })
}
