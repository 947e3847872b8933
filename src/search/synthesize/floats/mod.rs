//! Enumerates cheaper forms of a region that has floats.
//!
//! Rounding in software is slow, so a term is first computed in one lane, and only terms that read
//! every input that matters to the root are tried at all. Selects and logic are solved for, from
//! the lanes in which their parts are right.

mod bank;
mod collect;
mod conditions;
mod constants;

use std::ops::ControlFlow::{self, Continue};

use itertools::{Itertools, iproduct};

use super::Reach;
use crate::gate::region::Region;
use crate::search::best::{Stop, Trial};
use crate::search::flags::with_flags;
use crate::semantics::term::TermId;
use crate::semantics::{
    Column, Concrete, Flags, Format, Int, LANES, Op, Shape, Sort, Val, lanes_where,
};
use crate::target::{Goal, INSTRUCTION};
use bank::{Args, Bank, Recipe};
pub(crate) use collect::collect_terms;

/// What one rounded operation counts for, in the unit of a search's work.
const ROUNDING_WORK: u64 = 4;
/// The constants that are tried inside a term of two instructions.
const INNER_CONSTANTS: usize = 8;
/// The same for the addend of an `fma`.
const ADDENDS: usize = 6;
const MAX_CONDITIONS: usize = 200;
const MAX_ARMS: usize = 40;

const EXTREMA: [Op; 6] =
    [Op::MinNum, Op::MaxNum, Op::Minimum, Op::Maximum, Op::MinimumNum, Op::MaximumNum];

pub(crate) fn synthesize_floats(
    trial: &mut Trial,
    reach: &Reach,
    work: &mut u64,
) -> ControlFlow<Stop> {
    let region = trial.draft.region;
    let wanted = *trial.samples.column(&region.terms, region.subject());
    let (sort, width) = (region.notes[region.root.index()].sort, region.terms[region.root].width);
    if wanted.iter().all(|&it| trial.samples.likeness.holds(it, wanted[0])) {
        let constant = trial.draft.constant(width, wanted[0]);
        trial.propose(constant)?;
    }
    let dying = region.notes.iter().filter(|note| note.dies).count() as u32;
    // A machine may do better with as many instructions, or with one more.
    let may_grow = trial.draft.model.goal() != Goal::Ir && has_extremum(region);
    trial.draft.may_grow = may_grow;
    let most = if *work >= reach.work {
        0
    } else if may_grow {
        dying.max(2)
    } else {
        ((trial.limit.saturating_sub(1)) / INSTRUCTION).min(dying)
    };
    let is_ordinary =
        |lane: usize| sort != Sort::Float || matches!(Format::of(width).class(wanted[lane]), 3 | 8);
    let is_rare = |lane: usize| wanted.iter().filter(|&&it| it == wanted[lane]).count() == 1;
    let probe = (0..LANES)
        .max_by_key(|&lane| (is_ordinary(lane), is_rare(lane), wanted[lane] % 2))
        .unwrap_or(0);
    let (bank, essential) = (Bank::new(trial, probe, most), essential_inputs(trial, &wanted));
    let mut search = Search {
        trial,
        bank,
        wanted,
        sort,
        width,
        essential,
        work: 0,
        limit: reach.work.saturating_sub(*work),
    };
    let flow = search.run();
    *work += search.work;
    flow
}

fn has_extremum(region: &Region) -> bool {
    let root = &region.terms[region.root];
    let is_float = region.notes[region.root.index()].sort == Sort::Float;
    root.op().is_some_and(|op| EXTREMA.contains(&op) || (op == Op::Select && is_float))
}

/// The inputs that were seen to change the root, as a set.
fn essential_inputs(trial: &mut Trial, wanted: &Column) -> u64 {
    const TRIES: usize = 8;
    let (region, mut vals, mut essential) = (trial.draft.region, Vec::new(), 0);
    region.inputs().for_each(|id| _ = trial.samples.column(&region.terms, id));
    for (changed, lane) in iproduct!(region.inputs().collect_vec(), 0..TRIES) {
        let bit = 1 << (changed.index() % 64);
        let input = |_: &mut Concrete, id: TermId| {
            let value = trial.samples.known(id)[if id == changed { lane + TRIES } else { lane }];
            Val { bits: Int::new(region.terms[id].width, value), poison: Int::new(1, 0) }
        };
        if essential & bit == 0 && region.run(&mut Concrete::new(), &mut vals, input).is_true() {
            let root = vals[region.subject().index()];
            let differs = !root.poison.is_true()
                && !trial.samples.likeness.holds(root.bits.value, wanted[lane]);
            essential |= if differs { bit } else { 0 };
        }
    }
    essential
}

struct Search<'s, 'a> {
    trial: &'s mut Trial<'a>,
    bank: Bank,
    wanted: Column,
    sort: Sort,
    width: u32,
    essential: u64,
    work: u64,
    limit: u64,
}

impl Search<'_, '_> {
    fn run(&mut self) -> ControlFlow<Stop> {
        for index in self.bank.of_type(self.sort, self.width, |it| !it.is_constant()) {
            if self.right_lanes(index) == u64::MAX {
                self.propose(index)?;
            }
        }
        if self.bank.most == 0 {
            return Continue(());
        }
        let first = self.bank.entries.len();
        self.complete(0)?;
        if self.bank.most > 1 && self.work < self.limit {
            self.grow();
        }
        if self.width == 1 {
            self.solve_logic()?
        } else {
            self.solve_select()?
        }
        if self.bank.most > 1 { self.complete(first) } else { Continue(()) }
    }

    /// The operators that may give a value of this type, each with the type that it reads.
    fn operators(&self, sort: Sort, width: u32, is_outermost: bool) -> Vec<(Op, Sort, u32)> {
        let region = self.trial.draft.region;
        let present = region.operators();
        let has = |ops: &[Op]| ops.iter().any(|op| present & op.bit() != 0);
        let is_likely = |op: Op| match op {
            Op::FNeg | Op::FAbs => true,
            Op::CopySign => is_outermost || has(&[op]),
            Op::FAdd | Op::FSub => has(&[Op::FAdd, Op::FSub, Op::Fma, Op::FMulAdd]),
            Op::FMul => has(&[op, Op::FDiv, Op::Fma, Op::FMulAdd, Op::LegacyMul, Op::Ldexp]),
            Op::Fma => has(&[op, Op::LegacyFma]),
            Op::SIToFP | Op::UIToFP => has(&[Op::SIToFP, Op::UIToFP]),
            Op::FPExt | Op::FPTrunc => has(&[Op::FPExt, Op::FPTrunc]),
            Op::ZExt | Op::SExt | Op::Trunc => is_outermost || has(&[op]),
            Op::Add | Op::Sub | Op::Mul | Op::Or => {
                has(&[op])
                    || (has(&[Op::SIToFP, Op::UIToFP]) && has(&[Op::FAdd, Op::FSub, Op::FMul]))
            }
            Op::Select | Op::Freeze | Op::Ldexp => false,
            _ if EXTREMA.contains(&op) => {
                has(&EXTREMA)
                    || (has(&[Op::Select]) && (is_outermost || has(&[Op::FPToSI, Op::FPToUI])))
            }
            _ => op.shape() != Shape::Test && !op.divides() && has(&[op]),
        };
        let fits = |&(op, (from_sort, from)): &(Op, (Sort, u32))| {
            let changes_width = matches!(op.shape(), Shape::Widen | Shape::Narrow | Shape::Convert);
            op.operand_sort(0, sort) == from_sort
                && (changes_width || from == width)
                && op.exists_at(from, width)
        };
        let ops = Op::LANEWISE.iter().copied().filter(|&op| {
            op.result_sort() == Some(sort) && is_likely(op) && self.trial.draft.dialect.has(op)
        });
        iproduct!(ops, self.bank.types())
            .filter(fits)
            .map(|(op, (sort, from))| (op, sort, from))
            .collect()
    }

    /// The operands for `op`, of which one is from `fresh` on in the bank and is no constant.
    fn operands(
        &self,
        (op, sort, width): (Op, Sort, u32),
        fresh: usize,
        constants: usize,
        most: u32,
    ) -> Vec<Args> {
        let bank = &self.bank;
        let values = bank.of_type(sort, width, |it| !it.is_constant() && it.size() < most);
        let mut partners = values
            .iter()
            .copied()
            .filter(|&it| {
                matches!(
                    bank.entries[it].recipe,
                    Recipe::Term(_) | Recipe::Operation(Op::FNeg | Op::FAbs, _)
                )
            })
            .collect_vec();
        let variables = partners.len();
        partners
            .extend(bank.of_type(sort, width, |it| it.is_constant()).into_iter().take(constants));
        let mut all: Vec<Args> = Vec::new();
        for &a in values.iter().filter(|&&it| it >= fresh) {
            match op.arity() {
                1 => all.push([a].into_iter().collect()),
                2 => {
                    for &b in partners.iter().filter(|&&b| bank.size_over(&[a, b]) <= most) {
                        let is_mirrored = b >= fresh && !bank.entries[b].is_constant();
                        all.extend(
                            (!op.commutes() || !is_mirrored || a <= b)
                                .then(|| [a, b].into_iter().collect()),
                        );
                        all.extend(
                            (!op.commutes() && !is_mirrored).then(|| [b, a].into_iter().collect()),
                        );
                    }
                }
                _ if fresh == 0 => {
                    let addends = partners.iter().take(variables + ADDENDS);
                    all.extend(iproduct!(&partners, addends).map(|(&b, &c)| Args::from([a, b, c])));
                }
                _ => {}
            }
        }
        all.retain(|args| bank.size_over(args) <= most);
        all
    }

    /// Tries one more instruction on top of the entries from `fresh` on.
    fn complete(&mut self, fresh: usize) -> ControlFlow<Stop> {
        let mut found = Vec::new();
        for operator @ (op, ..) in self.operators(self.sort, self.width, true) {
            if self.work >= self.limit {
                break;
            }
            for args in self.operands(
                operator,
                fresh,
                if fresh == 0 { usize::MAX } else { INNER_CONSTANTS },
                self.bank.most,
            ) {
                if op.arity() > 2 && self.work >= self.limit {
                    break;
                }
                self.work += 1;
                if self.essential & !self.bank.inputs_of(&args) != 0 {
                    continue;
                }
                self.work += ROUNDING_WORK;
                let likeness = self.trial.samples.likeness;
                let is_right = |lane: usize| {
                    likeness
                        .holds(self.bank.lane_of(op, self.width, &args, lane), self.wanted[lane])
                };
                if is_right(self.bank.probe) && (0..LANES).all(is_right) {
                    found.push((op, args));
                }
            }
        }
        self.propose_smallest(found)
    }

    /// Adds the terms of one new instruction that leave room for another.
    fn grow(&mut self) {
        let mut new = Vec::new();
        for (sort, width) in self
            .bank
            .types()
            .into_iter()
            .chain([(self.sort, self.width)])
            .unique()
            .filter(|it| it.1 > 1)
        {
            for operator @ (op, ..) in self.operators(sort, width, false) {
                let operands = self.operands(operator, 0, INNER_CONSTANTS, self.bank.most - 1);
                // One more instruction with two more operands must be able to read the rest.
                let is_enough =
                    |args: &Args| (self.essential & !self.bank.inputs_of(args)).count_ones() <= 2;
                new.extend(
                    operands
                        .into_iter()
                        .filter(|it| it.len() < 3 && is_enough(it))
                        .map(|args| (op, width, args)),
                );
            }
        }
        self.work += ROUNDING_WORK * new.len() as u64;
        new.into_iter().for_each(|(op, width, args)| _ = self.bank.add(op, width, &args));
    }

    fn solve_logic(&mut self) -> ControlFlow<Stop> {
        let (wanted, most) = (lanes_where(|lane| self.wanted[lane] == 1), self.bank.most);
        let conditions = conditions::conditions(&mut self.bank, most, Some(wanted), &mut self.work);
        for &(index, _) in conditions.iter().filter(|it| it.1 == wanted) {
            self.propose(index)?;
        }
        let parts = |fits: &dyn Fn(u64) -> bool| {
            let small = conditions.iter().filter(|it| self.bank.entries[it.0].size() < most);
            small
                .copied()
                .filter(|it| it.1 != wanted && fits(it.1))
                .take(MAX_CONDITIONS)
                .collect_vec()
        };
        let mut found = Vec::new();
        for (op, parts) in
            [(Op::And, parts(&|it| wanted & !it == 0)), (Op::Or, parts(&|it| it & !wanted == 0))]
        {
            let gives = |a: u64, b: u64| if op == Op::And { a & b } else { a | b } == wanted;
            let pairs = parts.iter().array_combinations().filter(|[a, b]| gives(a.1, b.1));
            found.extend(pairs.map(|[a, b]| (op, Args::from_slice(&[a.0, b.0]))));
        }
        self.propose_smallest(found)
    }

    /// A `select`, or an extension of a compare.
    fn solve_select(&mut self) -> ControlFlow<Stop> {
        let region = self.trial.draft.region;
        let decides =
            |op: Op| op == Op::Select || op.shape() == Shape::Test || EXTREMA.contains(&op);
        let has_truths = region
            .terms
            .iter()
            .any(|(id, it)| it.width == 1 || (region.dies(id) && it.op().is_some_and(decides)));
        if !has_truths && region.operators() & Op::ToBits.bit() == 0 {
            return Continue(());
        }
        for (_, value) in
            self.wanted.into_iter().sorted().dedup_with_count().sorted().rev().take(2).collect_vec()
        {
            self.bank.constant(self.sort, self.width, value);
        }
        let most = self.bank.most;
        let is_arm = |it: &bank::Entry| {
            it.size() < most
                && !matches!(&it.recipe, Recipe::Operation(_, args) if args.len() > 1 && it.probe != self.wanted[self.bank.probe])
        };
        let arms = self
            .bank
            .of_type(self.sort, self.width, is_arm)
            .into_iter()
            .map(|it| (it, self.right_lanes(it)));
        let arms = arms
            .filter(|it| it.1 != 0 && it.1 != u64::MAX)
            .sorted_by_key(|it| it.1.count_zeros())
            .take(MAX_ARMS)
            .collect_vec();
        let covers = |[a, b]: &[&(usize, u64); 2]| {
            a.1 | b.1 == u64::MAX && self.bank.size_over(&[a.0, b.0]) <= most
        };
        let pairs = arms.iter().array_combinations().filter(covers).collect_vec();
        if pairs.is_empty() {
            return Continue(());
        }
        let conditions = conditions::conditions(&mut self.bank, most - 1, None, &mut self.work);
        let mut found = Vec::new();
        for ([a, b], &(condition, lanes)) in iproduct!(pairs, &conditions) {
            for (then, otherwise) in [(a, b), (b, a)] {
                if lanes & !then.1 == 0 && !lanes & !otherwise.1 == 0 {
                    found.push((Op::Select, Args::from([condition, then.0, otherwise.0])));
                }
            }
        }
        self.propose_smallest(found)
    }

    fn propose_smallest(&mut self, mut found: Vec<(Op, Args)>) -> ControlFlow<Stop> {
        found.retain(|it| self.bank.size_over(&it.1) <= self.bank.most);
        found.sort_by_key(|it| (self.bank.size_over(&it.1), it.1.len()));
        found.into_iter().take(MAX_CONDITIONS).try_for_each(|(op, args)| {
            let index = self.bank.add(op, self.width, &args);
            self.propose(index)
        })
    }

    fn right_lanes(&self, index: usize) -> u64 {
        let (column, likeness) = (self.bank.column(index), self.trial.samples.likeness);
        lanes_where(|lane| likeness.holds(column[lane], self.wanted[lane]))
    }

    fn propose(&mut self, index: usize) -> ControlFlow<Stop> {
        let trial = &mut *self.trial;
        let term = self.bank.build(trial, index);
        // What a minimum costs on a machine turns on whether NaNs and zeros are ruled out.
        if trial.draft.may_grow {
            for flags in [Flags::NNAN | Flags::NSZ, Flags::NNAN] {
                let flagged = with_flags(&mut trial.draft, &mut trial.samples, term, flags);
                trial.propose(flagged)?;
            }
        }
        trial.propose(term)
    }
}
