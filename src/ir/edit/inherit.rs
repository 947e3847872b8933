//! Hands the metadata of replaced instructions on to those that take their place.
//!
//! Invariant: only hints are handed on, so a mistake here changes no result. Weights go to a
//! `select` that makes the same choice or the opposite one. `!unpredictable` also goes to every
//! other new `select`, since a back end may make a branch of one that lacks it.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::ir::function::{Attachment, Function, InstId, Kind, Operand, Value};
use crate::semantics::{Int, Op, evaluate, mask};

/// How many inputs two conditions are compared on.
const SAMPLES: usize = 256;
/// How many instructions of two conditions are seen through.
const MAX_OPENED: usize = 32;
/// These hold of whatever does the work of their instruction.
const MARKS: [&[u8]; 2] = [b"!annotation", b"!nosanitize"];

impl Function<'_> {
    /// `new` has taken the place of `old`, and `dead` were deleted for that.
    pub(super) fn inherit(&mut self, old: InstId, new: Value, dead: &[InstId]) {
        let (fresh, reused) = self.settle(new);
        for mark in self.attachments(old).iter().filter(|it| MARKS.contains(&&it.kind[..])) {
            fresh.iter().for_each(|&id| self.attach(id, mark.clone()));
        }
        let heirs = fresh.iter().chain(&reused).filter(|&&id| self.is_select(id)).collect_vec();
        if heirs.is_empty() {
            return;
        }
        let read = dead.iter().flat_map(|&id| &self[id].operands).filter_map(Operand::inst);
        let choices = dead.iter().copied().chain(read).unique().filter_map(|id| self.chooser(id));
        let donors = choices.map(|id| (id, self.hints(id))).filter(|it| !it.1.is_empty());
        for (donor, hints) in donors.collect_vec() {
            let is_whole = donor == old
                || (self[old].kind == Kind::Phi
                    && self[old].operands.iter().any(|it| it.inst() == Some(donor)));
            let is_lost = dead.contains(&donor);
            for &heir in heirs.iter().copied().filter(|&&heir| heir != donor) {
                let by_arms = || self.polarity_of_arms(donor, heir);
                let polarity = self
                    .polarity([donor, heir].map(|id| &self[id].operands[0]))
                    .or_else(|| (is_whole && new == Value::Inst(heir)).then(by_arms)?);
                let is_fresh = fresh.contains(&heir);
                for hint in hints.iter().filter(|_| is_fresh || is_lost).cloned() {
                    match polarity {
                        Some(true) => self.attach(heir, hint),
                        Some(false) => self.attach(heir, hint.inverted()),
                        None if is_lost && is_fresh && hint.kind != b"!prof" => {
                            self.attach(heir, hint)
                        }
                        None => {}
                    }
                }
            }
        }
    }

    /// The instructions under `value` that are new since the last replacement, and the older
    /// ones that it is or that those read.
    fn settle(&mut self, value: Value) -> (Vec<InstId>, Vec<InstId>) {
        let (mut fresh, mut reused, mut work) = (Vec::new(), Vec::new(), vec![value]);
        while let Some(value) = work.pop() {
            let Value::Inst(id) = value else { continue };
            if std::mem::take(&mut self[id].state.is_fresh) {
                fresh.push(id);
                work.extend(self[id].operands.iter().map(|it| it.value));
            } else if !fresh.contains(&id) && !self[id].is_deleted() {
                reused.push(id);
            }
        }
        (fresh, reused)
    }

    fn attach(&mut self, id: InstId, attachment: Attachment) {
        let mut all = self.attachments(id);
        if all.iter().all(|it| it.kind != attachment.kind) {
            all.push(attachment);
            self.set_attachments(id, all);
        }
    }

    fn is_select(&self, id: InstId) -> bool {
        matches!(
            self[id].kind,
            Kind::Op(Op::Select, _) | Kind::Mixed(Op::Select, _) | Kind::Lanewise(Op::Select, _)
        )
    }

    /// `id` if it is a `select`, or the branch that decides it if it is a phi.
    fn chooser(&self, id: InstId) -> Option<InstId> {
        if self[id].kind != Kind::Phi {
            return self.is_select(id).then_some(id);
        }
        let end = self.terminator_id(self.cfg.immediate_dominator(self[id].block)?);
        (self[end].kind == Kind::Br && !self[end].operands.is_empty()).then_some(end)
    }

    fn hints(&self, id: InstId) -> Vec<Attachment> {
        let is_hint = |it: &Attachment| matches!(&it.kind[..], b"!prof" | b"!unpredictable");
        self.attachments(id).into_iter().filter(is_hint).collect()
    }

    /// Two selects with one result and the same arms choose alike wherever that matters.
    fn polarity_of_arms(&self, old: InstId, new: InstId) -> Option<bool> {
        let [old, new] = [old, new].map(|id| [1, 2].map(|at| self[id].operands[at].value));
        (old == new || old == [new[1], new[0]]).then_some(old == new)
    }

    /// Whether two conditions are the same or opposite, as far as samples show.
    fn polarity(&self, conditions: [&Operand; 2]) -> Option<bool> {
        let [a, b] = [conditions[0].inst()?, conditions[1].inst()?];
        if a == b {
            return Some(true);
        }
        let (mut opened, mut next, mut numbers) = (vec![a, b], 0, vec![0]);
        while let Some(&id) = opened.get(next).filter(|_| next < MAX_OPENED) {
            next += 1;
            for operand in self.sampled_operator(id).iter().flat_map(|_| &self[id].operands) {
                match operand.value {
                    Value::Inst(used) if !opened.contains(&used) => opened.push(used),
                    Value::Int(number) => numbers.extend([number, number.wrapping_neg()]),
                    _ => {}
                }
            }
        }
        opened.truncate(next);
        let mut sampler = Sampler {
            function: self,
            opened,
            numbers,
            rng: fastrand::Rng::with_seed(0),
            values: FxHashMap::default(),
        };
        let outcomes = (0..SAMPLES).map(|_| {
            sampler.values.clear();
            Some([sampler.read(conditions[0])?.value, sampler.read(conditions[1])?.value])
        });
        match outcomes.collect::<Option<Vec<_>>>()?.into_iter().sorted().dedup().collect_vec()[..] {
            [[0, 0], [1, 1]] => Some(true),
            [[0, 1], [1, 0]] => Some(false),
            _ => None,
        }
    }

    fn sampled_operator(&self, id: InstId) -> Option<Op> {
        let (Kind::Op(op, _) | Kind::Mixed(op, _) | Kind::Lanewise(op, _)) = self[id].kind else {
            return None;
        };
        self[id].ty.element().scalar().map(|_| op)
    }
}

/// One input of the first lane, on which instructions are evaluated without poison.
struct Sampler<'s> {
    function: &'s Function<'s>,
    opened: Vec<InstId>,
    /// A compare is true and false near these.
    numbers: Vec<u128>,
    rng: fastrand::Rng,
    values: FxHashMap<InstId, u128>,
}

impl Sampler<'_> {
    /// The recursion is no deeper than `opened` is long.
    fn read(&mut self, operand: &Operand) -> Option<Int> {
        let (function, (_, width)) = (self.function, operand.ty.element().scalar()?);
        let id = match function.lane(operand.value, 0).unwrap_or(operand.value) {
            Value::Inst(id) => id,
            Value::Int(number) => return Some(Int::new(width, number)),
            _ => return None,
        };
        if !self.values.contains_key(&id) {
            let value = match function.sampled_operator(id).filter(|_| self.opened.contains(&id)) {
                Some(op) => {
                    let args: Option<Vec<Int>> =
                        function[id].operands.iter().map(|it| self.read(it)).collect();
                    evaluate(op, width, &args?)
                }
                None if self.rng.bool() => self.rng.u128(..),
                None => self.rng.choice(&self.numbers)?.wrapping_add_signed(self.rng.i128(-1..2)),
            };
            self.values.insert(id, value & mask(width));
        }
        Some(Int::new(width, self.values[&id]))
    }
}
