//! Guesses `ctlz`, `cttz` or `ctpop` for a loop that counts bits.
//!
//! No pattern is matched. The loop is unrolled once for each bit of the one value that its exit
//! depends on, and sample inputs suggest which count its number of trips is.

use itertools::{Itertools, iproduct};

use super::proposer::{Proposal, Proposer, price};
use crate::gate::flow::{Closed, Edit, Ring, Runs};
use crate::gate::region::{Code, Placed, Use, operation};
use crate::ir::{BlockId, Function, InstId, Kind, Operand, Value};
use crate::semantics::term::TermId;
use crate::semantics::{Concrete, Flags, Int, Op, Val, mask};
use crate::target::{Cost, Goal, INSTRUCTION};

/// For speed, the new code must cost less than this many trips of the loop.
const FEW_TRIPS: Cost = 2;
/// The number of trips is a guess, so a smaller gain in speed does not count.
const MARGIN: Cost = 3 * INSTRUCTION;
/// Holds any number of trips.
const TRIP_WIDTH: u32 = 8;

/// The loop makes `offset + count` trips, or `offset - count` if it `falls`.
struct Count {
    code: Code,
    falls: bool,
    offset: i128,
}

/// A loop, and how many trips it makes for some values of the one that its exit depends on.
struct Sampled<'s> {
    function: &'s Function<'s>,
    ring: &'s Ring,
    runs: &'s Runs<'s>,
    subject: InstId,
    width: u32,
    samples: Vec<(u128, i128)>,
}

impl Proposer<'_> {
    /// The cheapest guesses for the loop at `header`, if the target gains by them.
    pub(crate) fn close(&mut self, header: BlockId) -> Option<Vec<Proposal>> {
        let (function, ring) = (self.function, Ring::of(self.function, header)?);
        let subject = subject(function, &ring)?;
        let width = function[subject].ty.width()?;
        let runs = ring.unroll(function, width as usize + 2)?;
        let (trips, margin) =
            if self.model.goal() == Goal::Speed { (FEW_TRIPS, MARGIN) } else { (1, 0) };
        // A phi is a move before the loop.
        let (phis, steps): (Vec<_>, Vec<_>) =
            ring.insts.iter().partition(|&&id| function[id].kind == Kind::Phi);
        let [phis, steps] = [phis, steps].map(|ids| price(function, self.model, &ids));
        let cost_before = phis + trips * (steps + INSTRUCTION);
        let end = function.terminator_id(ring.exit.0);
        let (root, before) =
            (*ring.outputs.first().unwrap_or(&end), [&ring.insts[..], &[end]].concat());
        let mut proposals = Vec::new();
        // The guard of a loop may speak of what its subject is computed from.
        for depth in [0, 2] {
            let samples = self.samples(&ring, &runs, subject, depth).unwrap_or_default();
            let sampled = Sampled { function, ring: &ring, runs: &runs, subject, width, samples };
            let priced = sampled.counts().filter_map(|count| {
                let form = sampled.form(count, depth)?;
                let outputs = form.results.iter().map(|&it| (it, Use::Value)).collect_vec();
                let cost = self.model.program(&form.code.terms, &outputs)?;
                (cost + margin < cost_before).then_some((cost, form))
            });
            proposals.extend(priced.sorted_by_key(|it| it.0).take(2).map(|(_, form)| Proposal {
                cost_before,
                ..self.propose("counting-loop", Edit::Close { header, form }, root, before.clone())
            }));
        }
        Some(proposals)
    }

    /// Values of `subject` that the facts allow, with their trips. `None` if one does not end.
    fn samples(
        &self,
        ring: &Ring,
        runs: &Runs,
        subject: InstId,
        depth: u32,
    ) -> Option<Vec<(u128, i128)>> {
        let code = runs.by_trips(TRIP_WIDTH, |trips| Value::Int(trips as u128))?;
        let Placed { region, site } =
            Placed::of(self.function, self.context, &code, &ring.place(self.function, depth));
        let subject = site.term_of(Value::Inst(subject))?;
        let (width, mut rng) = (region.terms[subject].width, fastrand::Rng::with_seed(0));
        let spread = (0..24).map(|turn| (rng.u128(..) & mask(width)) >> (turn * 5 % width));
        let numbers = [0, 1, 2, 3, u128::MAX, mask(width) >> 1].into_iter().chain(spread);
        let mut vals = Vec::new();
        let run = |(number, by): (u128, u32)| {
            let is_possible = region.run(&mut Concrete::new(), &mut vals, |_, id| {
                let width = region.terms[id].width;
                Val { bits: Int::new(width, (number << by) & mask(width)), poison: Int::new(1, 0) }
            });
            let trips = vals[region.root.index()];
            (is_possible.is_true() && !trips.poison.is_true())
                .then(|| (vals[subject.index()].bits.value, trips.bits.value as i128))
        };
        let samples = iproduct!(numbers, [0, width / 2]).filter_map(run).collect_vec();
        samples.iter().all(|it| it.1 < i128::from(width + 2)).then_some(samples)
    }
}

impl Sampled<'_> {
    /// The counts that fit all samples.
    fn counts(&self) -> impl Iterator<Item = Count> {
        let counters = iproduct!([Op::Ctlz, Op::Cttz], [Flags::POISON, Flags::empty()]);
        let counters = counters.chain([(Op::CtPop, Flags::empty())]);
        let steps = [None, Some(Op::LShr), Some(Op::Shl), Some(Op::And), Some(Op::SMax)];
        iproduct!(counters, steps, [false, true]).filter_map(|((op, flags), step, falls)| {
            let code = Code::of(|code| {
                let counted = self.first_step(code, step)?;
                Some(code.add(op, flags, self.width, &[counted]))
            })?;
            let offset = |&(number, trips): &(u128, i128)| {
                let count = self.evaluate(&code, number)? as i128;
                Some(if falls { trips + count } else { trips - count })
            };
            let offset = self.samples.iter().map(offset).all_equal_value().ok()??;
            Some(Count { code, falls, offset })
        })
    }

    /// A loop that tests after its first step counts the bits that are left by then. One that
    /// runs while its subject is positive counts none of a negative one.
    fn first_step(&self, code: &mut Code, step: Option<Op>) -> Option<TermId> {
        let (width, mut subject) = (self.width, code.value(self.width, Value::Inst(self.subject))?);
        let Some(op) = step else { return Some(subject) };
        let other = if op == Op::And {
            if !self.function[self.subject].attributes.noundef {
                subject = code.terms.operation(Op::Freeze, width, &[subject]);
            }
            let all_ones = code.terms.constant(width, u128::MAX);
            code.terms.operation(Op::Add, width, &[subject, all_ones])
        } else {
            code.terms.constant(width, (op != Op::SMax).into())
        };
        Some(code.terms.operation(op, width, &[subject, other]))
    }

    fn evaluate(&self, code: &Code, subject: u128) -> Option<u128> {
        let is_subject = |id: &TermId| code.leaf(*id) == Some(Value::Inst(self.subject));
        let given = code.terms.iter().map(|it| it.0).find(is_subject).map(|id| (id, subject));
        let code = code.folded(code.root, given);
        code.terms[code.root].constant()
    }

    fn form(&self, mut count: Count, depth: u32) -> Option<Closed> {
        let results = self.ring.outputs.iter().map(|&output| self.result(&mut count, output));
        let results = results.collect::<Option<_>>()?;
        let Count { code, falls, offset } = count;
        let count = |trips: u32| {
            let count = (i128::from(trips) - offset) * if falls { -1 } else { 1 };
            u128::try_from(count).ok().filter(|&it| it <= self.width.into())
        };
        Some(Closed { code, results, counts: (0..self.width + 2).map(count).collect(), depth })
    }

    /// Adds a guess for the value of `output` after the loop: a counter's, or a constant.
    fn result(&self, count: &mut Count, output: InstId) -> Option<TermId> {
        let (width, code) = (self.function[output].ty.width()?, &mut count.code);
        let Some((start, step, lead)) = counter(self.function, self.ring, output) else {
            let last = self.runs.last(output)?;
            let values = self.samples.iter().map(|it| self.evaluate(&last, it.0));
            return code.value(width, Value::Int({ values }.all_equal_value().ok()??));
        };
        let shift = step.wrapping_mul(count.offset as u128).wrapping_add(lead) & mask(width);
        let factor = if count.falls { step.wrapping_neg() } else { step } & mask(width);
        let mut base = code.value(width, start)?;
        let (terms, mut counted) = (&mut code.terms, code.root);
        if let Value::Int(start) = start {
            base = terms.constant(width, start.wrapping_add(shift));
        } else if shift != 0 {
            let shift = terms.constant(width, shift);
            base = terms.operation(Op::Add, width, &[base, shift]);
        }
        if self.width != width {
            let resize = if self.width < width { Op::ZExt } else { Op::Trunc };
            counted = terms.operation(resize, width, &[counted]);
        }
        if factor == mask(width) {
            return Some(terms.operation(Op::Sub, width, &[base, counted]));
        }
        if factor != 1 {
            let factor = terms.constant(width, factor);
            counted = terms.operation(Op::Mul, width, &[counted, factor]);
        }
        let is_zero = terms[base].constant() == Some(0);
        Some(if is_zero { counted } else { terms.operation(Op::Add, width, &[counted, base]) })
    }
}

/// The only value from outside that the exit depends on, if its bits are dropped on the way.
fn subject(function: &Function, ring: &Ring) -> Option<InstId> {
    let (mut cone, mut next) = (vec![ring.tested], 0);
    while let Some(&id) = cone.get(next) {
        next += 1;
        let read = function[id].operands.iter().filter_map(Operand::inst);
        cone = cone.into_iter().chain(read.filter(|_| ring.insts.contains(&id))).unique().collect();
    }
    let (inside, outside): (Vec<_>, Vec<_>) = cone.iter().partition(|id| ring.insts.contains(id));
    let drops_bits =
        |id: InstId| operation(function, id).is_some_and(|it| it.0.shifts() || it.0 == Op::And);
    outside.into_iter().exactly_one().ok().filter(|_| inside.into_iter().any(drops_bits))
}

/// For a value that is a phi or a constant away from one that moves by a constant: the phi's
/// start, its step, and that distance.
fn counter(function: &Function, ring: &Ring, id: InstId) -> Option<(Value, u128, u128)> {
    let offset = |id: InstId| {
        if function[id].kind == Kind::Phi { Some((id, 0)) } else { offset(function, id) }
    };
    let is_own_phi =
        |it: &(InstId, u128)| function[it.0].kind == Kind::Phi && ring.insts.contains(&it.0);
    let (phi, lead) = offset(id).filter(is_own_phi)?;
    let (_, step) = offset(function[phi].input(ring.latch).inst()?).filter(|it| it.0 == phi)?;
    Some((function[phi].input(ring.entry).value, step, lead))
}

/// The value that `id` adds a constant to, and that constant.
pub(crate) fn offset(function: &Function, id: InstId) -> Option<(InstId, u128)> {
    let (op, _, [a, b]) = operation(function, id)? else { return None };
    match (op, a.value, b.value) {
        (Op::Add, Value::Inst(base), Value::Int(by))
        | (Op::Add, Value::Int(by), Value::Inst(base)) => Some((base, by)),
        (Op::Sub, Value::Inst(base), Value::Int(by)) => Some((base, by.wrapping_neg())),
        _ => None,
    }
}
