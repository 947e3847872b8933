//! Calls that write no memory, and operators that are not modelled.
//!
//! Their outcome is a function of their arguments and of memory, so the target may drop, merge or
//! move them. It may make only those that the source makes, unless they are speculatable.

use itertools::Itertools;

use super::encoder::Encoder;
use super::record::{Deed, Input, Inquiry};
use super::setting::unknown_inputs;
use crate::gate::refine::digest::digest;
use crate::gate::refine::model::memory::Memory;
use crate::gate::refine::model::value::{Vague, Value, all, any};
use crate::gate::refine::report::Difference;
use crate::ir::typed::Ty;
use crate::semantics::{Domain, Prim};
use crate::solve::{Expr, Formula};

/// In a lockstep proof, how many inquiries with other arguments one of the target's may be.
const MAX_CANDIDATES: usize = 3;

impl Encoder<'_> {
    pub(super) fn inquire(&mut self, deed: Deed, ty: &Ty, is_speculatable: bool) -> Value {
        let (memory, effects) =
            ((deed.effects.any() != 0).then_some(self.state.memories[0]), deed.effects);
        let name =
            digest(&(deed.form, deed.arguments.iter().map(|it| &it.fields).collect_vec(), memory));
        let mut result = unknown_inputs(self.world, &name, ty, u128::MAX);
        let mut stays = match effects.may_hang || effects.may_unwind {
            true => self.world.symbol(&(name, "stays"), 1),
            false => self.world.f.truth(false),
        };
        if !effects.may_hang {
            stays = self.world.f.and_not(stays, self.world.lenient);
        }
        let own = std::mem::take(&mut self.record.form_to_inquiries);
        let earlier = self.source.map_or(&own, |it| &it.form_to_inquiries).get(&deed.form);
        let (mut made, mut stopped_alike) = (Vec::new(), Vec::new());
        let candidates = self.candidates(earlier.map_or(&[], |it| it), &deed);
        for other in candidates.iter().rev() {
            let is_same = self.asks_the_same(other, &deed);
            let is_made = self.world.f.and(is_same, self.world.paths.holds(other.before.path));
            let is_it = if is_speculatable || self.source.is_none() { is_same } else { is_made };
            let is_plain = self.world.f.as_constant(is_same) == Some(1) && !self.world.is_exact;
            let is_it = if is_plain { is_same } else { is_it };
            result = result
                .iter()
                .zip(&other.result)
                .map(|(&rest, &it)| choose(&mut self.world.f, is_it, it, rest))
                .collect();
            stays = self.world.f.ite(is_it, other.stays, stays);
            if self.source.is_some() {
                let promising = Deed { arguments: deed.arguments.clone(), ..other.deed.clone() };
                self.compare_deeds(&promising, &deed, is_made);
                let is_elsewhere = self.is_elsewhere(&other.before);
                let mut is_alike = self.world.f.and_not(is_made, is_elsewhere);
                if effects.may_unwind {
                    let same_memory = self.has_same_history(other.before.memories[0]);
                    is_alike = self.world.f.and(is_alike, same_memory);
                }
                made.push(is_made);
                stopped_alike.push(is_alike);
            }
        }
        if self.source.is_some() {
            let [is_made, is_alike] = [made, stopped_alike].map(|it| any(&mut self.world.f, it));
            let (is_new, stops_alone) =
                (self.world.f.not(is_made), self.world.f.and_not(stays, is_alike));
            if earlier.is_some() || !effects.may_hang {
                let is_unsure = self.world.f.or(is_new, stops_alone);
                self.doubt_if(is_unsure, "the outcome of ");
            }
            if !is_speculatable || (candidates.is_empty() && !deed.promises.is_empty()) {
                self.rule_out(Difference::Calls, is_new);
            }
            self.rule_out(Difference::Calls, stops_alone);
        }
        self.record.form_to_inquiries = own;
        let mut value = self.received(ty, &result);
        let f = &mut self.world.f;
        let vague = deed.arguments.iter().fold(Vague::none(f), |all, it| all.or(f, it.vague));
        if vague.leaves != 0 && !result.is_empty() {
            let varies = self.world.symbol(&("varies", &value.fields), 1);
            let varies = self.world.f.and(varies, vague.varies);
            let own = Vague::leaf(&self.world.f, varies, value.bits());
            value.vague = value.vague.or(&mut self.world.f, own);
        }
        let (form, inquiry) = (deed.form, Inquiry { before: self.state, deed, stays, result });
        self.record.form_to_inquiries.entry(form).or_default().push(inquiry);
        let goes_on = self.world.f.not(stays);
        self.continue_if(goes_on);
        value
    }

    /// Those of the source's that this one may be, the likeliest first.
    fn candidates<'i>(&mut self, earlier: &'i [Inquiry], deed: &Deed) -> Vec<&'i Inquiry> {
        if self.world.is_exact {
            return earlier.iter().collect();
        }
        let distance = |it: &Inquiry| {
            self.world.paths.distance(&self.world.f, it.before.path, self.state.path)
        };
        let unlike = |it: &Inquiry| {
            let reads_other =
                deed.effects.any() != 0 && it.before.memories[0] != self.state.memories[0];
            it.deed
                .arguments
                .iter()
                .zip(&deed.arguments)
                .filter(|it| it.0.fields != it.1.fields)
                .count()
                + usize::from(reads_other)
        };
        let mut ranked = earlier
            .iter()
            .map(|it| (unlike(it), distance(it).unwrap_or(u32::MAX), it))
            .collect_vec();
        ranked.retain(|it| self.source.is_some() && (it.0 == 0 || it.1 < u32::MAX));
        ranked.sort_by_key(|it| (it.0.min(1), it.1, it.0));
        let count = match ranked.first() {
            Some((0, 0, _)) => 1,
            _ => ranked.iter().filter(|it| it.0 == 0).count().max(MAX_CANDIDATES),
        };
        ranked.into_iter().take(count).map(|it| it.2).collect()
    }

    /// When the other's outcome will do for this one.
    fn asks_the_same(&mut self, other: &Inquiry, deed: &Deed) -> Expr {
        let mut is_same = self.world.f.truth(true);
        for (was, is) in other.deed.arguments.iter().zip(&deed.arguments) {
            let mut differs = self.fails_to_refine(was, is);
            if self.source.is_none() {
                let converse = self.fails_to_refine(is, was);
                differs = self.world.f.or(differs, converse);
            }
            is_same = self.world.f.and_not(is_same, differs);
        }
        if deed.effects.any() != 0 {
            let same_memory = self.has_same_history(other.before.memories[0]);
            let is_unsure = self.world.f.and_not(is_same, same_memory);
            if deed.effects.beyond() == 0 || self.source.is_some() {
                self.doubt_if(is_unsure, "which memory is read by ");
            }
            is_same = all(&mut self.world.f, [is_same, same_memory]);
        }
        is_same
    }

    fn has_same_history(&mut self, memory: Memory) -> Expr {
        let [a, b] = [memory, self.state.memories[0]]
            .map(|it| self.world.memories.token(&mut self.world.f, it));
        self.world.f.binary(Prim::Eq, a, b)
    }
}

fn choose(f: &mut Formula, condition: Expr, a: Input, b: Input) -> Input {
    let [bits, poison, undef] = [(a.bits, b.bits), (a.poison, b.poison), (a.undef, b.undef)]
        .map(|(a, b)| f.ite(condition, a, b));
    Input { bits, poison, undef }
}
