//! Proves that one term refines another, in one lane or in all lanes of a wave.
//!
//! Invariant: what the subtarget leaves open is proved for every possibility. The source chooses
//! the results of the float operators that go away with it, and nothing else.

use std::sync::Mutex;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::intrinsic::Intrinsic;
use super::meaning::{Lane, is_nan};
use super::subtarget::Subtarget;
use super::term::{Head, Term};
use super::wave::Wave;
use crate::ir::Type;
use crate::semantics::{Domain, Flags, Format, Op, Prim, Val, apply, can_vary, outside, vary};
use crate::solve::{
    Answer, Budget, Expr, Formula, Method, Model, Prover, Query, decide, decide_wishes,
};

const DIAGRAM_STEPS: u64 = 60_000;
const SOLVER_RESOURCES: u32 = 4_000_000;

/// A value in each lane.
pub(super) type Lanes = Vec<Val<Expr>>;

/// The proofs of one run.
pub(crate) struct Proofs {
    prover: Prover,
    claim_to_method: Mutex<FxHashMap<(Term, Term, Subtarget), Option<Method>>>,
}

impl Proofs {
    pub(crate) fn new(prover: Prover) -> Proofs {
        Proofs { prover, claim_to_method: Mutex::default() }
    }

    /// What proved that `target` may stand for `source`.
    pub(super) fn refines(
        &self,
        source: &Term,
        target: &Term,
        subtarget: Subtarget,
    ) -> Option<Method> {
        self.refines_by(self.prover, source, target, subtarget)
    }

    pub(super) fn refines_by(
        &self,
        prover: Prover,
        source: &Term,
        target: &Term,
        subtarget: Subtarget,
    ) -> Option<Method> {
        let claim = (source.clone(), target.clone(), subtarget);
        let memory =
            || self.claim_to_method.lock().expect("no thread panics while it holds the lock");
        if let Some(&known) = memory().get(&claim) {
            return known;
        }
        let budget = Budget {
            prover,
            diagram_steps: DIAGRAM_STEPS,
            solver_resources: SOLVER_RESOURCES,
            deadline: None,
        };
        let prove = |lanes| Encoder::new(subtarget, lanes, target).prove(source, target, budget);
        let methods: Option<Vec<Method>> =
            lane_counts(source, subtarget).into_iter().map(prove).collect();
        let method = methods.and_then(|all| all.into_iter().max());
        memory().insert(claim, method);
        method
    }
}

/// The bits of `term` in the first lane when all else is zero.
pub(super) fn on_zeros(term: &Term, subtarget: Subtarget) -> u128 {
    let mut encoder = Encoder::new(subtarget, lane_counts(term, subtarget)[0], term);
    let signals = encoder.ieee;
    let value = encoder.compute(term, signals)[0].bits;
    let model: Model = [(encoder.wave.exec[0], 1)].into_iter().collect();
    encoder.formula.evaluate(&model)[value.index()]
}

fn lane_counts(term: &Term, subtarget: Subtarget) -> Vec<u32> {
    match (term.head, subtarget.wave) {
        (Head::Call(intrinsic, _), Some(size)) if intrinsic.sees_lanes() => vec![size],
        (Head::Call(intrinsic, _), None) if intrinsic.sees_lanes() => vec![32, 64],
        _ => vec![1],
    }
}

struct Encoder {
    formula: Formula,
    subtarget: Subtarget,
    wave: Wave,
    /// The hardware's IEEE mode.
    ieee: Expr,
    /// The target is a fused multiply-add.
    fuses: bool,
    index_to_lanes: FxHashMap<usize, Lanes>,
    /// The known values that the target reads.
    kept: Vec<usize>,
    /// The choices of the source.
    wishes: Vec<Expr>,
}

impl Encoder {
    fn new(subtarget: Subtarget, lanes: u32, target: &Term) -> Encoder {
        let mut formula = Formula::default();
        let ieee = match subtarget.ieee {
            Some(is_on) => formula.truth(is_on),
            None => formula.variable(1),
        };
        Encoder {
            wave: Wave::new(&mut formula, lanes),
            formula,
            subtarget,
            ieee,
            fuses: target.operands_of(Op::Fma).is_some(),
            index_to_lanes: FxHashMap::default(),
            kept: target
                .subterms()
                .iter()
                .filter_map(|it| Some(it.known.as_ref()?.index))
                .collect(),
            wishes: Vec::new(),
        }
    }

    fn prove(mut self, source: &Term, target: &Term, budget: Budget) -> Option<Method> {
        // LLVM lets any float operation take a signalling NaN for a quiet one.
        let readings = match source.head {
            Head::Call(Intrinsic::Median, _) => vec![self.ieee, self.formula.truth(false)],
            _ => vec![self.ieee],
        };
        let options =
            readings.into_iter().map(|signals| self.choosing(source, signals)).collect_vec();
        let actual = self.term(target);
        let mut goal = self.formula.truth(true);
        for expected in &options {
            let wrong = self.mismatch(source, expected, &actual);
            goal = self.formula.and(goal, wrong);
        }
        let (query, formula) = (Query { goal, ..Query::default() }, &mut self.formula);
        let known = self.index_to_lanes.iter().sorted_by_key(|it| it.0).map(|it| it.1[0].bits);
        let offers = [actual[0].bits].into_iter().chain(known);
        let offers = offers.filter(|&it| Format::WIDTHS.contains(&formula.width(it))).collect_vec();
        let answer = match self.wishes.is_empty() {
            true => decide(formula, &query, budget),
            false => decide_wishes(formula, &query, &self.wishes, &offers, budget),
        };
        if let Answer::Impossible(method) = answer { Some(method) } else { None }
    }

    /// Whether some active lane gets what `source` could not have given it.
    fn mismatch(&mut self, source: &Term, expected: &Lanes, actual: &Lanes) -> Expr {
        let (is_math, flags) = match source.head {
            Head::Call(intrinsic, flags) => (!intrinsic.sees_lanes(), flags),
            Head::Op(op, flags) => (op.is_float_math(), flags),
            _ => (false, Flags::empty()),
        };
        let is_float = matches!(source.ty.element(), Type::Float(_));
        let parts = if is_math { source.ty.lanes().unwrap_or(1) } else { 1 };
        let (f, width) = (&mut self.formula, source.width() / parts);
        let mut any = f.truth(false);
        for ((&active, old), new) in self.wave.exec.iter().zip(expected).zip(actual) {
            let mut wrong = new.poison;
            for part in 0..parts {
                let [a, b] = [old.bits, new.bits].map(|it| f.extract(it, part * width, width));
                let mut same = f.binary(Prim::Eq, a, b);
                if is_float && is_math {
                    // The bits of a NaN that arithmetic gives are not promised.
                    let [x, y] = [a, b].map(|it| f.number(it));
                    let [a_nan, b_nan] = [x, y].map(|it| is_nan(f, it));
                    let equal = f.binary(Prim::Eq, x, y);
                    same = f.ite(a_nan, b_nan, equal);
                    if flags.contains(Flags::NSZ) {
                        let either = f.or(x, y);
                        let size = f.extract(either, 0, width - 1);
                        let zeros = f.with(Prim::Eq, size, 0);
                        same = f.or(same, zeros);
                    }
                }
                let differs = f.not(same);
                wrong = f.or(wrong, differs);
            }
            let matters = f.and_not(active, old.poison);
            let here = f.and(matters, wrong);
            any = f.or(any, here);
        }
        any
    }

    /// An operand, or a term of the target.
    fn term(&mut self, term: &Term) -> Lanes {
        let known = term.known.as_ref();
        if let Some(lanes) = known.and_then(|it| self.index_to_lanes.get(&it.index)) {
            return lanes.clone();
        }
        let any_reading = self.formula.variable(1);
        let signals = self.formula.and(self.ieee, any_reading);
        let mut lanes = match known {
            Some(known) if term.head == Head::Input => {
                self.wave.input(&mut self.formula, term.width(), known)
            }
            Some(known) if known.dies && !self.kept.contains(&known.index) => {
                self.choosing(term, signals)
            }
            _ => self.compute(term, signals),
        };
        let Some(known) = known else { return lanes };
        for (ranges, lane) in known.ranges.iter().cartesian_product(0..lanes.len()) {
            let is_outside = outside(&mut self.formula, lanes[lane].bits, ranges);
            lanes[lane].poison = self.formula.or(lanes[lane].poison, is_outside);
        }
        self.index_to_lanes.insert(known.index, lanes.clone());
        lanes
    }

    /// `compute`, for an operator whose choices are the source's.
    fn choosing(&mut self, term: &Term, signals: Expr) -> Lanes {
        let is_alone = self.wave.exec.len() == 1;
        let wish = (is_alone && matches!(term.head, Head::Op(op, flags) if can_vary(op, flags)))
            .then(|| self.formula.variable(term.width()));
        self.wishes.extend(wish);
        self.compute_wishing(term, signals, wish)
    }

    fn compute(&mut self, term: &Term, signals: Expr) -> Lanes {
        self.compute_wishing(term, signals, None)
    }

    fn compute_wishing(&mut self, term: &Term, signals: Expr, wish: Option<Expr>) -> Lanes {
        let args = term.args.iter().map(|arg| self.term(arg)).collect_vec();
        let (f, width) = (&mut self.formula, term.width());
        // Their flags are left out. A target has them only where the source has the same.
        if let Head::Call(intrinsic, _) = term.head
            && intrinsic.sees_lanes()
        {
            return self.wave.call(f, intrinsic, width, &args);
        }
        let in_lane = |lane: usize| {
            let args = args.iter().map(|it| it[lane]).collect_vec();
            let (bits, is_poison) = match term.head {
                Head::Input => unreachable!("an input is known"),
                Head::Constant(bits) => (f.constant(width, bits), false),
                Head::Poison => (f.constant(width, 0), true),
                Head::Exec => (Wave::mask(f, &self.wave.exec, width), false),
                Head::Pair => {
                    let poison = f.or(args[0].poison, args[1].poison);
                    return Val { bits: f.concat(args[1].bits, args[0].bits), poison };
                }
                Head::Op(op, flags) => return operator(f, op, flags, width, &args, wish),
                Head::Call(intrinsic, flags) => {
                    return Lane { f, subtarget: self.subtarget, signals, fuses: self.fuses }
                        .call(intrinsic, flags, &term.ty, &args);
                }
            };
            Val { bits, poison: f.truth(is_poison) }
        };
        (0..self.wave.exec.len()).map(in_lane).collect()
    }
}

/// A division in a term ran before, so its undefined behaviour is of no concern.
fn operator(
    f: &mut Formula,
    op: Op,
    flags: Flags,
    width: u32,
    args: &[Val<Expr>],
    wish: Option<Expr>,
) -> Val<Expr> {
    let (mut result, _) = apply(f, op, flags, width, args);
    if can_vary(op, flags) {
        let wish = wish.unwrap_or_else(|| f.variable(width));
        let operands = args.iter().map(|it| it.bits).collect_vec();
        result.bits = vary(f, op, flags, &operands, result.bits, wish);
    }
    result
}
