//! The intrinsics that see across a wave of 32 or 64 lanes. The first operand of each is the
//! execution mask, and every operand has a value in each lane.
//!
//! Invariant: what an inactive lane computes, or gives to a read by number, counts as poison.
//! `kill` gives whether a lane lives on. In the place of its control, `update.dpp` takes the lane
//! that each lane reads, so that a proof can hold for every control.

use std::ops::Range;

use crate::semantics::{Flags, Literal, Op, Scalars};

/// LLVM numbers the predicates of `icmp` from here, in this order.
const FIRST_INTEGER_PREDICATE: u128 = 32;
const INTEGER_PREDICATES: [&str; 10] =
    ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];

impl Op {
    /// For `ICmp` and `FCmp`: the compare that their last operand names, and whether its operands
    /// are swapped.
    pub(crate) fn numbered_predicate(self, number: u128) -> Option<(Op, bool)> {
        if self == Op::FCmp {
            return (number < 16).then(|| Op::from_float_outcomes(number as u8));
        }
        let index = usize::try_from(number.checked_sub(FIRST_INTEGER_PREDICATE)?).ok()?;
        Op::from_predicate(INTEGER_PREDICATES.get(index)?)
    }

    /// Whether a rule can name it: it has a result and an operand, and any may be a variable.
    pub(crate) fn fits_rules(self) -> bool {
        self.immediates() == 0 && !matches!(self, Op::Kill | Op::WaveSize)
    }

    /// How many of the last operands of an operator that sees the wave must be constants.
    pub(crate) fn immediates(self) -> usize {
        match self {
            Op::ICmp | Op::FCmp => 1,
            Op::Permute16 | Op::PermuteX16 | Op::Permute16Var | Op::PermuteX16Var => 2,
            Op::UpdateDpp => 4,
            _ => 0,
        }
    }
}

/// The result of `op` in each lane, `width` bits wide.
pub(in crate::semantics) fn lanes<S: Scalars>(
    s: &mut S,
    op: Op,
    width: u32,
    args: &[&[S::Lane]],
) -> Vec<S::Lane> {
    let (exec, args) = (args[0], &args[1..]);
    let (size, mut wave) = (exec.len(), Wave { s, exec, width });
    let everywhere = match op {
        Op::WaveSize => wave.s.number(32, size as u128),
        Op::Ballot => wave.ballot(args[0]),
        Op::ICmp | Op::FCmp => {
            let number = wave.constant(args[2][0]);
            let (op, is_swapped) = op.numbered_predicate(number).expect("a predicate is checked");
            let [a, b] = if is_swapped { [args[1], args[0]] } else { [args[0], args[1]] };
            let votes: Vec<_> = a.iter().zip(b).map(|(&a, &b)| wave.op(op, 1, &[a, b])).collect();
            wave.ballot(&votes)
        }
        Op::ReadFirstLane => wave.first(args[0], width),
        Op::ReadLane => {
            let index = wave.first(args[1], 32);
            let readable: Vec<_> = (0..size).map(|lane| wave.read(args[0], lane)).collect();
            wave.pick(&readable, width, index)
        }
        _ => {
            let results: Vec<_> = (0..size).map(|lane| wave.in_lane(op, args, lane)).collect();
            return (0..size).map(|lane| wave.read(&results, lane)).collect();
        }
    };
    vec![everywhere; size]
}

struct Wave<'w, S: Scalars> {
    s: &'w mut S,
    exec: &'w [S::Lane],
    /// Of the result.
    width: u32,
}

impl<S: Scalars> Wave<'_, S> {
    fn in_lane(&mut self, op: Op, args: &[&[S::Lane]], lane: usize) -> S::Lane {
        match op {
            Op::Kill => args[0][lane],
            Op::Permute64 => self.read(args[0], (lane + 32) % self.exec.len()),
            Op::QuadVote => self.any_of(args[0], lane & !3..(lane | 3) + 1),
            Op::CountLow | Op::CountHigh => {
                let start = if op == Op::CountLow { 0 } else { 32 };
                let below = self.with(Op::And, 32, args[0][lane], ((1u128 << lane) - 1) >> start);
                let count = self.op(Op::CtPop, 32, &[below]);
                self.op(Op::Add, 32, &[count, args[1][lane]])
            }
            Op::UpdateDpp => {
                let [rows, banks, zeroes] = [3, 4, 5].map(|at| self.constant(args[at][0]));
                if (rows >> (lane / 16)) & (banks >> (lane / 4 % 4)) & 1 == 0 {
                    return args[0][lane];
                }
                let missing = self.missing(zeroes, args[0][lane]);
                let fetched = self.fetch(args[1], 0..self.exec.len(), args[2][lane], missing);
                let exists = self.with(Op::Ult, 1, args[2][lane], self.exec.len() as u128);
                self.choose(exists, fetched, missing, self.width)
            }
            _ => self.permute(op, args, lane),
        }
    }

    /// A lane picks from its own row of 16, or from the other row of its 32 lanes.
    fn permute(&mut self, op: Op, args: &[&[S::Lane]], lane: usize) -> S::Lane {
        let [reads_inactive, zeroes] = [2, 1].map(|back| self.constant(args[args.len() - back][0]));
        let index = if matches!(op, Op::Permute16Var | Op::PermuteX16Var) {
            args[2][lane]
        } else {
            let word = self.first(args[2 + lane / 8 % 2], 32);
            self.with(Op::LShr, 32, word, lane as u128 % 8 * 4)
        };
        let row =
            (lane & !15) ^ if matches!(op, Op::PermuteX16 | Op::PermuteX16Var) { 16 } else { 0 };
        if reads_inactive == 1 {
            return self.pick(&args[1][row..row + 16], self.width, index);
        }
        let missing = self.missing(zeroes, args[0][lane]);
        self.fetch(args[1], row..row + 16, index, missing)
    }

    /// What a lane gets that finds no active lane to read.
    fn missing(&mut self, zeroes: u128, old: S::Lane) -> S::Lane {
        if zeroes == 1 { self.s.number(self.width, 0) } else { old }
    }

    /// The value in the one of `lanes` that `index` names, or `missing` if that is inactive.
    fn fetch(
        &mut self,
        values: &[S::Lane],
        lanes: Range<usize>,
        index: S::Lane,
        missing: S::Lane,
    ) -> S::Lane {
        let found = self.pick(&values[lanes.clone()], self.width, index);
        let is_active = self.pick(&self.exec[lanes], 1, index);
        self.choose(is_active, found, missing, self.width)
    }

    /// A bit for each lane, cut or widened to the result.
    fn ballot(&mut self, votes: &[S::Lane]) -> S::Lane {
        let count = votes.len().min(self.width as usize);
        let bits: Vec<_> = (0..count).map(|lane| (self.any_of(votes, lane..lane + 1), 1)).collect();
        let mask = self.s.join(&bits);
        if count < self.width as usize { self.op(Op::ZExt, self.width, &[mask]) } else { mask }
    }

    /// Whether an active one of `lanes` votes true.
    fn any_of(&mut self, votes: &[S::Lane], lanes: Range<usize>) -> S::Lane {
        let no = self.s.number(1, 0);
        lanes.fold(no, |any, lane| {
            let vote = self.choose(self.exec[lane], votes[lane], no, 1);
            self.op(Op::Or, 1, &[any, vote])
        })
    }

    /// The value in the lowest active lane.
    fn first(&mut self, values: &[S::Lane], width: u32) -> S::Lane {
        let last = values.len() - 1;
        (0..last).rev().fold(values[last], |rest, lane| {
            self.choose(self.exec[lane], values[lane], rest, width)
        })
    }

    fn read(&mut self, values: &[S::Lane], lane: usize) -> S::Lane {
        let undefined = self.s.poison(self.width);
        self.choose(self.exec[lane], values[lane], undefined, self.width)
    }

    /// The one of `values` that the low bits of `index` name.
    fn pick(&mut self, values: &[S::Lane], width: u32, index: S::Lane) -> S::Lane {
        if let Some(Literal::Number(at)) = self.s.as_literal(index) {
            return values[at as usize % values.len()];
        }
        let mut left = values.to_vec();
        for position in 0..values.len().ilog2() {
            let bit = self.s.slice(index, 32, position, 1);
            left = left.chunks(2).map(|pair| self.choose(bit, pair[1], pair[0], width)).collect();
        }
        left[0]
    }

    /// A `select`. The mask is never poison, so one on it between equal arms is that arm.
    fn choose(&mut self, condition: S::Lane, a: S::Lane, b: S::Lane, width: u32) -> S::Lane {
        if a == b && self.exec.contains(&condition) {
            return a;
        }
        self.op(Op::Select, width, &[condition, a, b])
    }

    fn constant(&self, lane: S::Lane) -> u128 {
        let Some(Literal::Number(number)) = self.s.as_literal(lane) else {
            unreachable!("the immediates of a call are checked")
        };
        number
    }

    /// `op` on a 32-bit value and a constant.
    fn with(&mut self, op: Op, width: u32, value: S::Lane, constant: u128) -> S::Lane {
        let constant = self.s.number(32, constant & u128::from(u32::MAX));
        self.op(op, width, &[value, constant])
    }

    fn op(&mut self, op: Op, width: u32, args: &[S::Lane]) -> S::Lane {
        self.s.operation(op, Flags::empty(), width, args)
    }
}
