//! Finds inputs that tell a region's behaviours apart.
//!
//! On random inputs nearly every equality is false and every threshold is far away. So the
//! sampler works backward from the value that it wants a term to have, and bisects between
//! inputs on which a truth value differs.

use fastrand::Rng;
use smallvec::SmallVec;

use crate::gate::region::{Point, Region};
use crate::semantics::term::{Head, TermId};
use crate::semantics::{Concrete, Int, LANES, Op, Shape, Sort, Val, evaluate, mask};
use crate::semantics::{likely_float, likely_value};

/// For each point that is wanted.
const MAX_ATTEMPTS: usize = 3;
/// How many terms one attempt may visit while steering.
const MAX_STEPS: u32 = 24;
/// One bisection is made for each so many points.
const POINTS_PER_BISECTION: usize = 12;

pub(super) struct Sampler<'a> {
    region: &'a Region,
    rng: Rng,
    inputs: Vec<TermId>,
    constants: Vec<u128>,
    /// The terms whose result turns on the order of their operands.
    decisions: Vec<TermId>,
    point: Point,
    vals: Vec<Val<Int>>,
    /// These two are by term, as of its last evaluation.
    has_changed: Vec<bool>,
    is_undefined: Vec<bool>,
    /// Whether `vals` is older than `point`.
    stale: bool,
    usable: bool,
    steps: u32,
    /// How many points are wanted.
    lanes: usize,
}

impl<'a> Sampler<'a> {
    pub(super) fn new(region: &'a Region, seed: u64, lanes: usize) -> Sampler<'a> {
        let decides =
            |op: Op| op.shape() == Shape::Test || op.shape() == Shape::ThreeWay || is_lattice(op);
        Sampler {
            region,
            rng: Rng::with_seed(seed),
            inputs: region.inputs().collect(),
            constants: region.constants().map(|(_, value)| value).collect(),
            decisions: region
                .terms
                .iter()
                .filter(|(_, it)| it.op().is_some_and(decides))
                .map(|(id, _)| id)
                .collect(),
            point: vec![0; region.terms.len()],
            vals: Vec::new(),
            has_changed: vec![false; region.terms.len()],
            is_undefined: vec![false; region.terms.len()],
            stale: true,
            usable: false,
            steps: 0,
            lanes,
        }
    }

    /// At most `LANES` usable points, with the value of every term.
    pub(super) fn points(
        mut self,
        seed: Option<Point>,
        are_enough: impl Fn(&[Point]) -> bool,
    ) -> Vec<Point> {
        let mut points: Vec<Point> = Vec::with_capacity(LANES);
        if let Some(seed) = seed {
            self.load(&seed);
            self.refresh();
            points.push(self.snapshot());
        }
        let root = self.region.subject();
        let is_test = self.region.terms[root].width == 1;
        let wanted = self.lanes - if is_test { 2 * self.bisections() } else { 0 };
        for attempt in 0..MAX_ATTEMPTS * self.lanes {
            if points.len() >= wanted {
                break;
            }
            self.draw(&points, attempt);
            self.steps = MAX_STEPS;
            let trues = points.iter().filter(|point| point[root.index()] == 1).count();
            if is_test && attempt % 2 == 1 {
                self.steer(root, (2 * trues <= points.len()).into());
            } else if attempt % 4 != 0 {
                self.approach_a_boundary();
            }
            self.satisfy_facts();
            if self.usable {
                points.push(self.snapshot());
                if are_enough(&points) {
                    return points;
                }
            }
        }
        if is_test {
            self.add_boundaries(root, &mut points);
        }
        points.truncate(LANES);
        points
    }

    fn bisections(&self) -> usize {
        self.lanes / POINTS_PER_BISECTION
    }

    /// Fresh inputs, or where usable ones are rare, a small change to one that was found.
    fn draw(&mut self, found: &[Point], attempt: usize) {
        let mutates = !found.is_empty() && attempt > 2 * found.len() && self.rng.bool();
        if mutates {
            let parent = &found[self.rng.usize(..found.len())];
            self.load(parent);
        }
        let chosen = self.rng.usize(..self.inputs.len().max(1));
        for index in (0..self.inputs.len()).filter(|&index| !mutates || index == chosen) {
            let id = self.inputs[index];
            let width = self.region.terms[id].width;
            let other = self.point[self.inputs[self.rng.usize(..=index)].index()];
            let value = match (self.region.notes[id.index()].ranges.first(), self.rng.u8(..12)) {
                (Some(ranges), kind) if kind < 3 || !self.is_float(id) => {
                    let range = ranges[self.rng.usize(..ranges.len())];
                    let size = (range.end.wrapping_sub(range.start) & mask(width)).max(1);
                    let offset =
                        [0, size - 1, self.rng.u128(..), self.rng.u128(..)][self.rng.usize(..4)];
                    range.start.wrapping_add(offset % size)
                }
                (_, 1..) if self.is_float(id) => {
                    likely_float(&mut self.rng, width, &self.constants)
                }
                _ if attempt.is_multiple_of(8) => self.rng.u128(..),
                (_, 0) => self.nudge(other),
                (_, 1..6) if attempt > self.lanes => self.rng.u32(..width).into(),
                _ => likely_value(&mut self.rng, width, &self.constants),
            };
            let low_zeros = self.region.notes[id.index()].low_zeros;
            self.point[id.index()] = (value >> low_zeros << low_zeros) & mask(width);
        }
        self.stale = true;
    }

    fn approach_a_boundary(&mut self) {
        for _ in 0..self.decisions.len().min(self.rng.usize(1..=2)) {
            let term = &self.region.terms[self.decisions[self.rng.usize(..self.decisions.len())]];
            let side = self.free_side(&term.args);
            let other = self.value(term.args[1 - side]);
            let wanted = self.nudge(other);
            self.steer(term.args[side], wanted);
        }
    }

    /// Also brings shift amounts into range, and leaves `usable` up to date.
    fn satisfy_facts(&mut self) {
        self.refresh();
        if self.usable {
            return;
        }
        self.steps = MAX_STEPS;
        for (_, term) in
            self.region.terms.iter().filter(|(_, term)| term.op().is_some_and(Op::shifts))
        {
            if self.value(term.args[1]) >= term.width.into() {
                let amount = self.rng.u32(..term.width);
                self.steer(term.args[1], amount.into());
            }
        }
        for &(op, sides) in self.region.notes.iter().flat_map(|note| &note.orders) {
            self.refresh();
            let args = sides.map(|id| self.vals[id.index()].bits);
            if evaluate(op, 1, &args) == 0 {
                self.steer(sides[0], args[1].value);
                self.steer(sides[1], args[0].value);
            }
        }
        self.region.facts.iter().for_each(|&(id, value)| self.steer(id, value));
        self.refresh();
    }

    fn add_boundaries(&mut self, root: TermId, points: &mut Vec<Point>) {
        let (trues, falses): (Vec<Point>, Vec<Point>) =
            points.iter().cloned().partition(|it| it[root.index()] == 1);
        for _ in 0..if trues.is_empty() || falses.is_empty() { 0 } else { self.bisections() } {
            let mut ends = [&falses, &trues].map(|side| side[self.rng.usize(..side.len())].clone());
            for id in self.inputs.clone() {
                // Move one end to the other where that keeps its outcome, else halve the gap.
                let mut probe = ends[1][id.index()];
                while ends[0][id.index()] != ends[1][id.index()] {
                    self.load(&ends[0]);
                    self.point[id.index()] = probe;
                    let outcome = self.value(root) as usize;
                    if !self.usable {
                        break;
                    }
                    ends[outcome] = self.snapshot();
                    let (a, b) = (ends[0][id.index()], ends[1][id.index()]);
                    if a.abs_diff(b) <= 1 {
                        break;
                    }
                    probe = a.midpoint(b);
                }
            }
            points.extend(ends);
        }
    }

    /// Changes inputs so that `id` is likely to have the value `wanted`.
    fn steer(&mut self, id: TermId, wanted: u128) {
        let term = &self.region.terms[id];
        let wanted = wanted & mask(term.width);
        if self.steps == 0 {
            return;
        }
        self.steps -= 1;
        match term.head {
            Head::Const(_) => {}
            Head::Input(_) => {
                self.stale |= std::mem::replace(&mut self.point[id.index()], wanted) != wanted;
            }
            _ if self.value(id) == wanted => {}
            Head::Op(Op::Select, _) => {
                let fits = |arm: &usize| {
                    self.region.terms[term.args[*arm]].constant().is_none_or(|it| it == wanted)
                };
                let order = if self.rng.bool() { [1, 2] } else { [2, 1] };
                let arm = order.into_iter().find(fits).unwrap_or(1);
                self.steer(term.args[0], (arm == 1).into());
                self.steer(term.args[arm], wanted);
            }
            Head::Op(op, _) => {
                let side = self.free_side(&term.args);
                let value = self.invert(id, op, side, wanted);
                self.steer(term.args[side], value);
                if matches!(op, Op::And | Op::Or) && self.value(id) != wanted {
                    let value = self.invert(id, op, 1 - side, wanted);
                    self.steer(term.args[1 - side], value);
                }
            }
        }
    }

    /// A value for operand `side` that gives `wanted`, if one is easy to find.
    fn invert(&mut self, id: TermId, op: Op, side: usize, wanted: u128) -> u128 {
        let term = &self.region.terms[id];
        let mut args = [Int::default(); 3];
        term.args.iter().zip(&mut args).for_each(|(arg, slot)| *slot = self.vals[arg.index()].bits);
        let (own, other) = (args[side], args[usize::from(side == 0)].value);
        let amount = other.min(127) as u32;
        let spare = [0, u128::MAX, own.value][self.rng.usize(..3)];
        match (op, side) {
            (Op::Add | Op::UAddSat | Op::SAddSat, _) => wanted.wrapping_sub(other),
            (Op::Sub | Op::USubSat | Op::SSubSat, 0) => wanted.wrapping_add(other),
            (Op::Sub | Op::USubSat | Op::SSubSat, _) => other.wrapping_sub(wanted),
            (Op::Xor, _) => wanted ^ other,
            (Op::And, _) => wanted | (own.value & !other),
            (Op::Or, _) => wanted & (own.value | !other),
            (Op::Mul, _) => {
                evaluate(Op::SDiv, own.width, &[Int::new(own.width, wanted), args[1 - side]])
            }
            (Op::UDiv | Op::SDiv, 0) => {
                wanted.wrapping_mul(other).wrapping_add(spare.min(other.wrapping_sub(1)))
            }
            (Op::URem | Op::SRem, 0) => (own.value - own.value % other.max(1)).wrapping_add(wanted),
            (Op::Shl, 0) => wanted >> amount | (spare & !(mask(own.width) >> amount)),
            (Op::LShr | Op::AShr, 0) => wanted << amount | (spare & !(u128::MAX << amount)),
            (Op::Trunc, _) => wanted | (spare & !mask(term.width)),
            (Op::BSwap | Op::BitReverse, _) => {
                evaluate(op, own.width, &[Int::new(own.width, wanted)])
            }
            (Op::ZExt | Op::SExt | Op::Abs | Op::Freeze, _) => wanted,
            (Op::ToBits | Op::FromBits | Op::FAbs, _) => wanted,
            (Op::FNeg, _) => evaluate(op, own.width, &[Int::new(own.width, wanted)]),
            (Op::FPExt | Op::FPTrunc, _) => {
                evaluate(op, own.width, &[Int::new(term.width, wanted)])
            }
            (Op::SIToFP | Op::UIToFP, _) => {
                evaluate(Op::FPToSI, own.width, &[Int::new(term.width, wanted)])
            }
            (Op::FPToSI | Op::FPToUI, _) => {
                evaluate(Op::SIToFP, own.width, &[Int::new(term.width, wanted)])
            }
            _ if is_lattice(op) => wanted,
            _ => {
                for attempt in 0..12 {
                    let near =
                        attempt < 4 && term.args.len() > 1 && (attempt > 0 || self.rng.bool());
                    let guess = if near {
                        self.nudge(other)
                    } else if self.is_float(term.args[side]) {
                        likely_float(&mut self.rng, own.width, &self.constants)
                    } else {
                        likely_value(&mut self.rng, own.width, &self.constants)
                    };
                    args[side] = Int::new(own.width, guess);
                    if evaluate(op, term.width, &args[..term.args.len()]) == wanted {
                        break;
                    }
                }
                args[side].value
            }
        }
    }

    fn is_float(&self, id: TermId) -> bool {
        self.region.notes[id.index()].sort == Sort::Float
    }

    fn free_side(&mut self, args: &[TermId]) -> usize {
        let side = self.rng.usize(..args.len().min(2));
        if self.region.terms[args[side]].constant().is_some() {
            args.len().min(2) - 1 - side
        } else {
            side
        }
    }

    fn nudge(&mut self, value: u128) -> u128 {
        value.wrapping_add_signed(self.rng.i128(-1..=1))
    }

    fn load(&mut self, point: &Point) {
        self.point.copy_from_slice(point);
        self.stale = true;
    }

    fn value(&mut self, id: TermId) -> u128 {
        self.refresh();
        self.vals[id.index()].bits.value
    }

    /// Evaluates the terms that the changed inputs reach.
    fn refresh(&mut self) {
        if !std::mem::take(&mut self.stale) {
            return;
        }
        let (region, d, is_first) = (self.region, &mut Concrete::new(), self.vals.is_empty());
        let blank = Val { bits: Int::default(), poison: Int::default() };
        self.vals.resize(region.terms.len(), blank);
        for (id, term) in region.terms.iter() {
            let (at, is_input) = (id.index(), matches!(term.head, Head::Input(_)));
            let is_stale = match is_input {
                true => self.vals[at].bits.value != self.point[at],
                false => term.args.iter().any(|arg| self.has_changed[arg.index()]),
            };
            self.has_changed[at] = false;
            if is_stale || is_first {
                let mut args: SmallVec<[_; 4]> = SmallVec::new();
                term.args.iter().for_each(|arg| args.push(self.vals[arg.index()]));
                if is_input {
                    args.push(Val {
                        bits: Int::new(term.width, self.point[at]),
                        poison: Int::new(1, 0),
                    });
                }
                let (val, ub) = region.step(d, (id, term), &args, true);
                self.has_changed[at] = std::mem::replace(&mut self.vals[at], val) != val;
                self.is_undefined[at] = ub.is_true();
            }
        }
        self.usable = !self.vals[region.subject().index()].poison.is_true()
            && !self.is_undefined.contains(&true)
            && region.facts_hold(d, &self.vals).is_true();
    }

    fn snapshot(&self) -> Point {
        self.vals.iter().map(|val| val.bits.value).collect()
    }
}

fn is_lattice(op: Op) -> bool {
    matches!(op, Op::SMin | Op::SMax | Op::UMin | Op::UMax | Op::USubSat)
        || (Op::MinNum..=Op::MaximumNum).contains(&op)
}
