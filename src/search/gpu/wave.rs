//! A wave of 32 or 64 lanes under any exec mask, and the intrinsics that see across it.
//!
//! Invariant: nothing is known of a value in an inactive lane. The result of reading such a lane
//! by number is undefined, and counts as poison.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::intrinsic::Intrinsic;
use super::proof::Lanes;
use super::term::Known;
use crate::semantics::{Domain, Op, Prim, Val, mask, value};
use crate::solve::{Expr, Formula};

/// LLVM numbers the predicates of `icmp` from here, in this order.
const FIRST_INTEGER_PREDICATE: u128 = 32;
const INTEGER_PREDICATES: [&str; 10] =
    ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
/// These controls of `update.dpp` do not reach every row, and the manuals leave open what the
/// others get.
const ROW_BROADCASTS: [u128; 2] = [0x142, 0x143];

/// The operator for the last argument of `icmp` or `fcmp`, and whether its operands are swapped.
pub(super) fn predicate(intrinsic: Intrinsic, number: u128) -> Option<(Op, bool)> {
    if intrinsic == Intrinsic::FCmp {
        return (number < 16).then(|| Op::from_float_outcomes(number as u8));
    }
    Op::from_predicate(
        INTEGER_PREDICATES.get(number.checked_sub(FIRST_INTEGER_PREDICATE)? as usize)?,
    )
}

/// What a lane of `update.dpp` finds, and whether it finds anything.
type Fetch = (Val<Expr>, Expr);

pub(super) struct Wave {
    /// Whether each lane is active. A single lane is.
    pub(super) exec: Vec<Expr>,
    /// By source and control.
    fetch_to_lanes: FxHashMap<(Lanes, u128), Vec<Fetch>>,
}

impl Wave {
    pub(super) fn new(f: &mut Formula, lanes: u32) -> Wave {
        let exec = (0..lanes).map(|_| if lanes == 1 { f.truth(true) } else { f.variable(1) });
        Wave { exec: exec.collect(), fetch_to_lanes: FxHashMap::default() }
    }

    pub(super) fn input(&self, f: &mut Formula, width: u32, known: &Known) -> Lanes {
        let shared = any(f, width, known.is_defined);
        let lane = |&active: &Expr| {
            let own = any(f, width, known.is_defined);
            if known.is_uniform { choose(f, active, shared, own) } else { own }
        };
        self.exec.iter().map(lane).collect()
    }

    /// A bit for each lane, cut or widened to `width`.
    pub(super) fn mask(f: &mut Formula, bits: &[Expr], width: u32) -> Expr {
        let low = bits[1..bits.len().min(width as usize)]
            .iter()
            .fold(bits[0], |low, &bit| f.concat(bit, low));
        f.zext(low, width)
    }

    /// Constant arguments must be constants. `kill` gives whether a lane lives on.
    pub(super) fn call(
        &mut self,
        f: &mut Formula,
        intrinsic: Intrinsic,
        width: u32,
        args: &[Lanes],
    ) -> Lanes {
        let (size, no) = (self.exec.len(), f.truth(false));
        let constants = args.iter().map(|it| f.as_constant(it[0].bits).unwrap_or(0)).collect_vec();
        let everywhere = |val: Val<Expr>| vec![val; size];
        match intrinsic {
            Intrinsic::WaveSize => {
                everywhere(Val { bits: f.constant(32, size as u128), poison: no })
            }
            Intrinsic::Ballot => everywhere(self.ballot(f, &args[0], width)),
            Intrinsic::ICmp | Intrinsic::FCmp => {
                let (op, is_swapped) =
                    predicate(intrinsic, constants[2]).expect("the fold checks it");
                let compare = |(a, b): (&Val<Expr>, &Val<Expr>)| Val {
                    bits: value(
                        f,
                        op,
                        1,
                        &if is_swapped { [b.bits, a.bits] } else { [a.bits, b.bits] },
                    ),
                    poison: f.or(a.poison, b.poison),
                };
                let votes = args[0].iter().zip(&args[1]).map(compare).collect_vec();
                everywhere(self.ballot(f, &votes, width))
            }
            Intrinsic::ReadFirstLane => everywhere(self.first(f, &args[0])),
            Intrinsic::ReadLane => {
                let (index, readable) = (self.first(f, &args[1]), self.readable(f, &args[0]));
                everywhere(pick(f, &readable, index))
            }
            Intrinsic::Permute64 => {
                let readable = self.readable(f, &args[0]);
                (0..size).map(|lane| readable[(lane + 32) % size]).collect()
            }
            Intrinsic::CountLow | Intrinsic::CountHigh => {
                let start = if intrinsic == Intrinsic::CountLow { 0 } else { 32 };
                let count = |lane: usize| {
                    let (bits, base) = (args[0][lane], args[1][lane]);
                    let below =
                        f.with(Prim::And, bits.bits, ((1u128 << lane) - 1) >> start & mask(32));
                    let count = f.count_ones(below);
                    Val {
                        bits: f.binary(Prim::Add, count, base.bits),
                        poison: f.or(bits.poison, base.poison),
                    }
                };
                (0..size).map(count).collect()
            }
            Intrinsic::QuadVote => {
                let vote = |lane: usize| self.any_of(f, &args[0], lane & !3..(lane | 3) + 1);
                (0..size).map(vote).collect()
            }
            Intrinsic::Kill => args[0].clone(),
            Intrinsic::UpdateDpp => self.update_dpp(f, args, &constants),
            _ => self.permute(f, intrinsic, args, &constants),
        }
    }

    fn ballot(&self, f: &mut Formula, votes: &[Val<Expr>], width: u32) -> Val<Expr> {
        let bits =
            self.exec.iter().zip(votes).map(|(&active, it)| f.and(active, it.bits)).collect_vec();
        Val {
            bits: Wave::mask(f, &bits, width),
            poison: self.any_of(f, votes, 0..votes.len()).poison,
        }
    }

    /// Whether an active one of `lanes` votes true.
    fn any_of(
        &self,
        f: &mut Formula,
        votes: &[Val<Expr>],
        lanes: std::ops::Range<usize>,
    ) -> Val<Expr> {
        let no = f.truth(false);
        lanes.fold(Val { bits: no, poison: no }, |any, lane| {
            let [bit, poison] =
                [votes[lane].bits, votes[lane].poison].map(|it| f.and(self.exec[lane], it));
            Val { bits: f.or(any.bits, bit), poison: f.or(any.poison, poison) }
        })
    }

    /// The value in the lowest active lane.
    fn first(&self, f: &mut Formula, lanes: &[Val<Expr>]) -> Val<Expr> {
        let from_the_top = self.exec.iter().zip(lanes).rev();
        from_the_top.fold(lanes[0], |rest, (&active, &own)| choose(f, active, own, rest))
    }

    fn readable(&self, f: &mut Formula, lanes: &[Val<Expr>]) -> Lanes {
        let undefined = Val { bits: f.constant(f.width(lanes[0].bits), 0), poison: f.truth(true) };
        self.exec
            .iter()
            .zip(lanes)
            .map(|(&active, &own)| choose(f, active, own, undefined))
            .collect()
    }

    /// Which lane is read is left open, so a proof holds for every control.
    fn update_dpp(&mut self, f: &mut Formula, args: &[Lanes], constants: &[u128]) -> Lanes {
        let (width, [control, rows, banks, zeroes]) =
            (f.width(args[0][0].bits), [2, 3, 4, 5].map(|at| constants[at]));
        let fetch = |_| (any(f, width, false), f.variable(1));
        let fetched = self.fetch_to_lanes.entry((args[1].clone(), control));
        let fetched = fetched.or_insert_with(|| (0..args[0].len()).map(fetch).collect());
        let zeroes = zeroes == 1 && !ROW_BROADCASTS.contains(&control);
        let update = |(lane, &(found, is_found)): (usize, &Fetch)| {
            let (old, is_enabled) =
                (args[0][lane], (rows >> (lane / 16)) & (banks >> (lane / 4 % 4)) & 1 == 1);
            let missing = if zeroes { zero(f, width) } else { old };
            if is_enabled { choose(f, is_found, found, missing) } else { old }
        };
        fetched.iter().enumerate().map(update).collect()
    }

    /// Each lane picks from its own row of 16, or from the other row of its 32 lanes.
    fn permute(
        &self,
        f: &mut Formula,
        intrinsic: Intrinsic,
        args: &[Lanes],
        constants: &[u128],
    ) -> Lanes {
        let crosses = matches!(intrinsic, Intrinsic::PermuteX16 | Intrinsic::PermuteX16Var);
        let [reads_inactive, zeroes] = [2, 1].map(|back| constants[constants.len() - back] == 1);
        let (width, no) = (f.width(args[0][0].bits), f.truth(false));
        let activity = self.exec.iter().map(|&bits| Val { bits, poison: no }).collect_vec();
        let is_per_lane = matches!(intrinsic, Intrinsic::Permute16Var | Intrinsic::PermuteX16Var);
        let words = [2, 3].map(|at| self.first(f, &args[at]));
        let permute = |lane: usize| {
            let word = words[lane / 8 % 2];
            let packed = Val { bits: f.extract(word.bits, lane as u32 % 8 * 4, 4), ..word };
            let index = if is_per_lane { args[2][lane] } else { packed };
            let row = (lane & !15) ^ if crosses { 16 } else { 0 };
            let found = pick(f, &args[1][row..row + 16], index);
            if reads_inactive {
                return found;
            }
            let is_active = pick(f, &activity[row..row + 16], index).bits;
            let missing = if zeroes { zero(f, width) } else { args[0][lane] };
            choose(f, is_active, found, missing)
        };
        (0..self.exec.len()).map(permute).collect()
    }
}

fn any(f: &mut Formula, width: u32, is_defined: bool) -> Val<Expr> {
    Val { bits: f.variable(width), poison: if is_defined { f.truth(false) } else { f.variable(1) } }
}

fn zero(f: &mut Formula, width: u32) -> Val<Expr> {
    Val { bits: f.constant(width, 0), poison: f.truth(false) }
}

fn choose(f: &mut Formula, condition: Expr, a: Val<Expr>, b: Val<Expr>) -> Val<Expr> {
    Val { bits: f.ite(condition, a.bits, b.bits), poison: f.ite(condition, a.poison, b.poison) }
}

/// The one of `lanes` that the low bits of `index` name.
fn pick(f: &mut Formula, lanes: &[Val<Expr>], index: Val<Expr>) -> Val<Expr> {
    let mut left = lanes.to_vec();
    for position in 0..lanes.len().ilog2() {
        let bit = f.extract(index.bits, position, 1);
        left = left.chunks(2).map(|pair| choose(f, bit, pair[1], pair[0])).collect();
    }
    Val { poison: f.or(left[0].poison, index.poison), ..left[0] }
}
