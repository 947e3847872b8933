//! The number of trips of a loop as a count of bits: guesses, and the queries that prove one.

use itertools::{Itertools, iproduct};

use super::peel::offset;
use super::sketch::{Part, Sketch};
use super::unroll::{Ring, Runs, Values};
use crate::gate::region::{Claim, Context, is_never_undef};
use crate::ir::{Function, InstId, Kind, Value};
use crate::semantics::{Domain, Flags, Op, Prim, Val, mask};
use crate::solve::{Expr, Formula, Model};

/// Holds any number of trips, with room for a sign.
const TRIP_WIDTH: u32 = 16;

/// The loop makes `count + offset` trips, or `offset - count` if it `falls`.
pub(super) struct Count {
    pub(super) sketch: Sketch,
    count: Part,
    falls: bool,
    offset: i128,
}

/// An unrolled loop.
pub(super) struct Trips {
    pub(super) f: Formula,
    runs: Runs,
    outside: Values,
    /// The value whose bits are counted.
    subject: InstId,
    /// The facts hold and the loop is not undefined.
    defined: Expr,
    trips: Expr,
    /// The value of each expression on some inputs for which it is `defined`.
    samples: Vec<Vec<u128>>,
}

impl Trips {
    /// The subject is seen through `depth` operations. `None` if a sample does not end.
    pub(super) fn of(
        function: &Function,
        context: &Context,
        ring: &Ring,
        subject: InstId,
        depth: u32,
    ) -> Option<Trips> {
        let mut f = Formula::default();
        let width = function[subject].ty.width()?;
        let mut claim = Claim::new(function, context);
        let term = claim.value(width, Value::Inst(subject), depth);
        claim.given(&context.facts_on(function, ring.entry, ring.header));
        let (vals, possible) = claim.encode(&mut f);
        let mut outside = Values::from_iter([(subject, vals[term.index()])]);
        let runs = ring.unroll(function, &mut f, &mut outside, width + 1);
        let defined = f.and_not(possible, runs.ub);
        let mut trips = f.constant(TRIP_WIDTH, 0);
        for (number, (leaves, _)) in runs.exits.iter().enumerate() {
            let number = f.constant(TRIP_WIDTH, number as u128);
            trips = f.ite(*leaves, number, trips);
        }
        let variables = f.variables(&[defined, trips, runs.goes_on]);
        let mut rng = fastrand::Rng::with_seed(0);
        let spread = (0..24).map(|turn| (rng.u128(..) & mask(width)) >> (turn * 5 % width));
        let numbers =
            [0, 1, 2, 3, u128::MAX, mask(width) >> 1].into_iter().chain(spread).collect_vec();
        let shifted = |(number, by): (u128, u32)| number << by;
        let input = |number: u128| {
            let wide = variables.iter().filter(|&&it| f.width(it) > 1);
            wide.map(|&it| (it, number & mask(f.width(it)))).collect::<Model>()
        };
        let all =
            iproduct!(numbers, [0, width / 2]).map(shifted).map(input).map(|it| f.evaluate(&it));
        let samples = all.filter(|it| it[defined.index()] == 1).collect_vec();
        let ends = !samples.is_empty() && samples.iter().all(|it| it[runs.goes_on.index()] == 0);
        ends.then_some(Trips { f, runs, outside, subject, defined, trips, samples })
    }

    /// The counts that fit all samples.
    pub(super) fn guesses(&self, function: &Function) -> Vec<Count> {
        let bits = self.outside[&self.subject].bits;
        let width = self.f.width(bits);
        let counters =
            [Op::Ctlz, Op::Cttz].into_iter().cartesian_product([Flags::POISON, Flags::empty()]);
        let counters = counters.chain([(Op::CtPop, Flags::empty())]);
        let steps = [None, Some(Op::LShr), Some(Op::Shl), Some(Op::And), Some(Op::SMax)];
        let guess = |((op, flags), step, falls): ((Op, Flags), Option<Op>, bool)| {
            let build = |sketch: &mut Sketch, subject: Value, freezes: bool| {
                let counted = first_step(sketch, Part::Known(width, subject), step, freezes);
                sketch.add(op, flags, width, &[counted])
            };
            let offset = |sample: &Vec<u128>| {
                let count = build(&mut Sketch::default(), Value::Int(sample[bits.index()]), false);
                let Part::Known(_, Value::Int(count)) = count else { return None };
                let (trips, count) = (sample[self.trips.index()] as i128, count as i128);
                Some(if falls { trips + count } else { trips - count })
            };
            let offset = self.samples.iter().map(offset).all_equal_value().ok()??;
            let (mut sketch, subject) = (Sketch::default(), Value::Inst(self.subject));
            let count = build(&mut sketch, subject, !is_never_undef(function, subject));
            Some(Count { sketch, count, falls, offset })
        };
        iproduct!(counters, steps, [false, true]).filter_map(guess).collect()
    }

    /// Adds a guess for the value of `output` after the loop: a counter's, or a constant.
    pub(super) fn result(
        &self,
        function: &Function,
        ring: &Ring,
        count: &mut Count,
        output: InstId,
    ) -> Option<Part> {
        let width = function[output].ty.width()?;
        let Some((start, step, lead)) = counter(function, ring, output) else {
            let last = |sample: &Vec<u128>| {
                let values = &self.runs.exits[sample[self.trips.index()] as usize].1;
                sample[values[&output].bits.index()]
            };
            return Some(Part::Known(
                width,
                Value::Int(self.samples.iter().map(last).all_equal_value().ok()?),
            ));
        };
        let (sketch, none) = (&mut count.sketch, Flags::empty());
        let number = |number: u128| Part::Known(width, Value::Int(number & mask(width)));
        let counted = match count.count.width() {
            own if own < width => sketch.add(Op::ZExt, none, width, &[count.count]),
            own if own > width => sketch.add(Op::Trunc, none, width, &[count.count]),
            _ => count.count,
        };
        let shift = number(step.wrapping_mul(count.offset as u128).wrapping_add(lead));
        let start = Part::Known(width, start);
        let base = if shift == number(0) {
            start
        } else {
            sketch.add(Op::Add, none, width, &[start, shift])
        };
        let factor = number(if count.falls { step.wrapping_neg() } else { step });
        if factor == number(u128::MAX) {
            return Some(sketch.add(Op::Sub, none, width, &[base, counted]));
        }
        let scaled = if factor == number(1) {
            counted
        } else {
            sketch.add(Op::Mul, none, width, &[counted, factor])
        };
        Some(if base == number(0) {
            scaled
        } else {
            sketch.add(Op::Add, none, width, &[scaled, base])
        })
    }

    /// When the loop is defined, and does not end after the trips that `count` says.
    pub(super) fn miscounts(&mut self, count: &Count) -> Option<Expr> {
        let (f, outside) = (&mut self.f, &self.outside);
        let counted = count.sketch.encode(f, count.count, &|f, part| known(f, outside, part))?;
        let narrow = f.extract(counted.bits, 0, TRIP_WIDTH.min(count.count.width()));
        let (wide, offset) =
            (f.zext(narrow, TRIP_WIDTH), f.constant(TRIP_WIDTH, count.offset as u128));
        let expected = f.binary(if count.falls { Prim::Sub } else { Prim::Add }, offset, wide);
        let differs = f.differ(expected, self.trips);
        let faults = [self.runs.goes_on, counted.poison, outside[&self.subject].poison];
        let wrong = faults.into_iter().fold(differs, |any, fault| f.or(any, fault));
        Some(f.and(self.defined, wrong))
    }

    /// When `results` do not refine `outputs`, given that `count` is right.
    pub(super) fn differs(
        &mut self,
        count: &Count,
        outputs: &[InstId],
        results: &[Part],
    ) -> Option<Expr> {
        let (f, outside, width) = (&mut self.f, &self.outside, count.count.width());
        let mut any = f.truth(false);
        for (trips, (leaves, values)) in self.runs.exits.iter().enumerate() {
            let counted = (trips as i128 - count.offset) * if count.falls { -1 } else { 1 };
            // No count of bits is beyond these, so the loop does not end here.
            if !(0..=width.into()).contains(&counted) {
                continue;
            }
            let counted = Part::Known(width, Value::Int(counted as u128));
            let given = |f: &mut Formula, part| {
                known(f, outside, if part == count.count { counted } else { part })
            };
            for (output, &result) in outputs.iter().zip(results) {
                let (old, new) = (values[output], count.sketch.encode(f, result, &given)?);
                let differs = f.differ(old.bits, new.bits);
                let wrong = f.or(differs, new.poison);
                let mut wrong = f.and_not(wrong, old.poison);
                // A counter is right whatever the subject is, which keeps the query small.
                if let Part::Known(_, Value::Int(_)) = result {
                    let ends_here = f.and(self.defined, *leaves);
                    wrong = f.and(ends_here, wrong);
                }
                any = f.or(any, wrong);
            }
        }
        Some(any)
    }
}

/// A loop that tests after its first step counts the bits that are left by then. One that
/// runs while its subject is positive counts none of a negative one.
fn first_step(sketch: &mut Sketch, subject: Part, step: Option<Op>, freezes: bool) -> Part {
    let (width, none) = (subject.width(), Flags::empty());
    let number = |number: u128| Part::Known(width, Value::Int(number));
    match step {
        None => subject,
        Some(Op::And) => {
            let once =
                if freezes { sketch.add(Op::Freeze, none, width, &[subject]) } else { subject };
            let less = sketch.add(Op::Add, none, width, &[once, number(mask(width))]);
            sketch.add(Op::And, none, width, &[once, less])
        }
        Some(Op::SMax) => sketch.add(Op::SMax, none, width, &[subject, number(0)]),
        Some(shift) => sketch.add(shift, none, width, &[subject, number(1)]),
    }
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

fn known(f: &mut Formula, outside: &Values, part: Part) -> Option<Val<Expr>> {
    match part {
        Part::Known(width, Value::Int(number)) => {
            Some(Val { bits: f.constant(width, number), poison: f.truth(false) })
        }
        Part::Known(_, Value::Inst(id)) => outside.get(&id).copied(),
        _ => None,
    }
}
