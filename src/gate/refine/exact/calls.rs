//! Calls of unknown functions, as events that both sides must make in the same order.
//!
//! The n-th call of either side gets the same result, and may fail to return.

use bstr::ByteSlice;

use super::encode::{Encoder, Run};
use crate::gate::refine::headers::{is_among, is_hint};
use crate::gate::refine::library;
use crate::gate::refine::values::{self, Fields, attributes_of, is_integral};
use crate::ir::{Function, InstId, Kind};
use crate::semantics::{Domain, Val};
use crate::solve::{Expr, Formula};

/// Each call of one side is compared with each of the other.
const MAX_CALLS: usize = 200;
/// Attributes of a callee that are modelled, or that rule out no counterexample.
const UNDERSTOOD: &str = "mustprogress nocallback nofree norecurse noreturn nosync nounwind";

pub(super) struct Event {
    callee: String,
    /// The call's text apart from operands and modelled attributes.
    form: Vec<u8>,
    /// For each n, when this is the n-th call of the run.
    positions: Vec<Expr>,
    pub(super) arguments: Vec<Val<Expr>>,
}

impl Encoder<'_> {
    pub(super) fn call(&mut self, id: InstId, callee: &str) -> Result<Fields, String> {
        let (function, inst) = (self.function, &self.function[id]);
        let (module, name) = (function.module, callee.as_bytes());
        let outline = function.outline(id);
        let declared = module.interface(name);
        let mut attributes = function.call_attributes(id);
        attributes.extend(declared.iter().flat_map(|it| &it.attributes));
        let has = |name: &str| attributes.iter().any(|it| !it.quoted && it.name == name.as_bytes());
        let fits = declared.as_ref().is_none_or(|it| {
            it.result.ty == inst.ty
                && it.parameters.len() <= inst.operands.len()
                && it.parameters.iter().zip(&inst.operands).all(|(slot, it)| slot.ty == it.ty)
        });
        let has_bundles = outline.has("[");
        if !is_integral(&inst.ty)
            || !fits
            || has_bundles
            || outline.has_attachments()
            || has("convergent")
            || has("returns_twice")
        {
            return Err(self.unmodelled(id));
        }
        if self.run.events.len() == MAX_CALLS {
            return Err(format!("more than {MAX_CALLS} calls are not modelled"));
        }
        let slots = declared.as_ref().map_or(&[][..], |it| &it.parameters);
        let mut arguments = Vec::new();
        for at in 0..inst.operands.len() {
            let mut value = self.operand(id, at)?;
            if let Some(slot) = slots.get(at) {
                value = self.attributed(value, &slot.attributes);
                // A `range` of the declaration may make poison that the call forbids.
                value = self.attributed(value, attributes_of(inst, at));
            }
            arguments.extend(value);
        }
        let always_returns = has("willreturn") && has("nounwind");
        let writes_nothing = has("readnone")
            || has("readonly")
            || (attributes.iter().filter(|it| !it.quoted))
                .any(|it| it.name == b"memory" && !it.value.contains_str("write"));
        let unmatched = self.rival.is_some_and(|rival| !calls(rival, callee));
        if always_returns && writes_nothing && unmatched && inst.use_count() == 0 {
            self.run.inexact = Some(format!("the call of `@{callee}` is not modelled in full"));
            return Ok(Fields::new());
        }
        let understood = attributes.iter().all(|it| {
            let modelled =
                is_among(it.name, UNDERSTOOD) || (always_returns && it.name == b"willreturn");
            it.quoted || modelled || is_hint(it.name)
        });
        let plain = !inst.attributes.unmodelled
            && (0..inst.operands.len()).all(|at| !attributes_of(inst, at).unmodelled)
            && declared
                .iter()
                .all(|it| slots.iter().chain([&it.result]).all(|it| it.others.is_empty()));
        let known =
            callee.starts_with("llvm.") || library::is_known(name) || module.defines_function(name);
        if known || !understood || !plain {
            self.run.inexact = Some(format!("what `@{callee}` does is not modelled"));
        }
        let form = bstr::join(" ", &outline.words);
        let f = &mut self.world.formula;
        let positions = self.counts.iter().map(|&count| f.and(self.reach, count)).collect();
        self.run.events.push(Event { callee: callee.into(), form, positions, arguments });
        let (mut returns, mut value) = self.answer(id);
        if always_returns {
            returns = self.world.formula.truth(true);
        }
        self.reach = self.world.formula.and(self.reach, returns);
        let before = std::mem::replace(&mut self.ub, self.world.formula.truth(has("noreturn")));
        let mut promised = inst.attributes.clone();
        if let Some(declared) = &declared {
            promised.noundef |= declared.result.attributes.noundef;
            promised.ranges.extend_from_slice(&declared.result.attributes.ranges);
        }
        value = self.attributed(value, &promised);
        self.ub = self.world.formula.and(returns, self.ub);
        self.undefined_if(before);
        Ok(value)
    }

    /// Whether the next call returns, and its result.
    fn answer(&mut self, id: InstId) -> (Expr, Fields) {
        let mut merged: Option<(Expr, Fields)> = None;
        for (position, here) in self.counts.clone().into_iter().enumerate() {
            if merged.is_some() && self.world.formula.as_constant(here) == Some(0) {
                continue;
            }
            let (returns, inputs) = self.world.answer(position, &self.function[id].ty);
            let value = self.received(&inputs);
            let f = &mut self.world.formula;
            merged = Some(match merged {
                Some(old) => (f.ite(here, returns, old.0), values::choose(f, here, &value, &old.1)),
                None => (returns, value),
            });
        }
        self.counts.insert(0, self.world.formula.truth(false));
        merged.expect("some number of calls has been made")
    }
}

fn calls(function: &Function, name: &str) -> bool {
    let mut ids = function.cfg.order().iter().flat_map(|&block| function.instructions(block));
    ids.any(|id| matches!(&function[id].kind, Kind::Call { callee, .. } if callee == name))
}

/// When the two runs do not make the same calls.
pub(super) fn differ(f: &mut Formula, source: &Run, target: &Run) -> Expr {
    let mut differ = f.truth(false);
    for position in 0..source.events.len().max(target.events.len()) {
        let [old, new] = [source, target].map(|run| {
            let here = run.events.iter().filter_map(|it| Some((it, *it.positions.get(position)?)));
            here.filter(|it| f.as_constant(it.1) != Some(0)).collect::<Vec<_>>()
        });
        let [old_calls, new_calls] =
            [&old, &new].map(|it| values::any(f, it.iter().map(|it| it.1)));
        let only_one = f.differ(old_calls, new_calls);
        differ = f.or(differ, only_one);
        for (&(old, old_is), &(new, new_is)) in itertools::iproduct!(&old, &new) {
            let mut wrong = f.and(old_is, new_is);
            if old.form == new.form {
                let arguments = values::fails_to_refine(f, &old.arguments, &new.arguments);
                wrong = f.and(wrong, arguments);
            }
            differ = f.or(differ, wrong);
        }
    }
    differ
}

/// A function that the two sides call with different attributes.
pub(super) fn called_differently<'r>(source: &'r Run, target: &Run) -> Option<&'r str> {
    let mut pairs = itertools::iproduct!(&source.events, &target.events);
    pairs
        .find(|(old, new)| old.callee == new.callee && old.form != new.form)
        .map(|it| &*it.0.callee)
}
