//! Finds cheaper terms that no rule describes, by their values on the samples.
//!
//! A candidate is some inverted instructions, around one that is solved for, over terms from the
//! bank. Stages go from few new instructions to many, until the work allowed is done.
//!
//! Invariant: it only proposes. It handles values of at most 64 bits.

mod bank;
mod compare;
mod demand;
mod floats;
mod goal;
mod peel;
mod solve;
mod vocabulary;

use std::ops::ControlFlow::{self, Break, Continue};

use itertools::Itertools;
use smallvec::SmallVec;

pub(crate) use floats::{collect_terms, synthesize_floats};

use crate::search::best::{Stop, Trial};
use crate::semantics::Op;
use crate::semantics::term::TermId;
use crate::target::{Arg, Cost};
use bank::{Bank, Bill};
use goal::Part;
use goal::{Goal, Values};
use peel::Frame;
use solve::{Solution, Solver};
use vocabulary::Vocabulary;

/// What setting up a goal counts for, in terms tested.
const GOAL_WORK: u64 = 300;

/// How far a synthesis goes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    /// Each is how many instructions are inverted, the level of the bank, and whether inner
    /// values are replaced too.
    pub(crate) stages: &'static [(usize, usize, bool)],
    /// In terms tested.
    pub(crate) work: u64,
    pub(crate) partners: usize,
    pub(crate) bank_capacity: usize,
    pub(crate) rich_constants: bool,
}

/// Proposes terms to `trial`, built also on `hints`, and adds what it does to `work`.
pub(crate) fn synthesize(
    trial: &mut Trial,
    hints: &[TermId],
    reach: &Reach,
    work: &mut u64,
) -> ControlFlow<Stop> {
    let region = trial.draft.region;
    let (subject, width) = (region.subject(), region.terms[region.root].width);
    let column = *trial.samples.column(&trial.draft.terms, subject);
    trial.samples.column(&trial.draft.terms, region.root);
    if column.iter().all(|&value| value == column[0]) {
        let constant = trial.draft.constant(width, column[0]);
        trial.propose(constant)?;
    }
    let usable = |trial: &Trial, id: &TermId| {
        trial.draft.estimate(*id) < trial.limit && trial.draft.terms[*id].constant().is_none()
    };
    let own = region.terms.iter().map(|(id, _)| id).filter(|id| usable(trial, id)).collect_vec();
    let derived =
        bypasses(trial).into_iter().chain(hints.iter().copied()).filter(|&id| !region.contains(id));
    let derived = derived.unique().filter(|id| usable(trial, id)).collect_vec();
    let mut whole = own
        .iter()
        .chain(&derived)
        .copied()
        .filter(|&id| trial.draft.terms[id].width == width)
        .collect_vec();
    whole.sort_by_key(|&id| trial.draft.estimate(id));
    for id in whole {
        if trial.samples.agree(&trial.draft.terms, id, subject) {
            trial.propose(id)?;
        }
    }
    let step = trial
        .draft
        .price_of(Op::Xor, width.min(32), &[Arg { width: width.min(32), constant: None }; 2])
        .max(1);
    let Some(goal) =
        (width <= 64).then(|| Goal::new(width, |lane| (column[lane] as u64, u64::MAX))).flatten()
    else {
        return Continue(());
    };
    if step >= trial.limit || reach.stages.is_empty() {
        return Continue(());
    }
    let words = Vocabulary::new(region, false);
    let bank = stock(trial, &words, &own, &derived, reach.partners);
    let rich = reach.rich_constants.then(|| Vocabulary::new(region, true));
    Synthesizer {
        trial,
        bank,
        lean: &words,
        words: rich.as_ref().unwrap_or(&words),
        reach,
        step,
        frames: Vec::new(),
        hole: None,
        work,
    }
    .run(&goal)
}

/// The dying instructions as they would be if one below them were skipped.
fn bypasses(trial: &mut Trial) -> Vec<TermId> {
    let (draft, mut found) = (&mut trial.draft, Vec::new());
    let root = draft.region.root;
    for id in draft.paid(root).to_vec().into_iter().rev().filter(|&id| id != root) {
        for arg in draft.terms[id].args.clone() {
            if draft.terms[arg].width == draft.terms[id].width
                && draft.terms[arg].constant().is_none()
            {
                let top = draft.substitute(root, id, arg);
                found.extend(draft.paid(top).iter().rev().take(3));
            }
        }
    }
    found
}

/// A bank of the region's values, the nearest to the root first, and then of `derived`.
fn stock(
    trial: &mut Trial,
    words: &Vocabulary,
    own: &[TermId],
    derived: &[TermId],
    partners: usize,
) -> Bank {
    let (draft, region) = (&trial.draft, trial.draft.region);
    let is_read = |id: TermId| {
        draft.paid(region.root).iter().any(|&user| draft.terms[user].args.contains(&id))
    };
    let ranked = own.iter().rev().sorted_by_key(|&&id| (!is_read(id), region.dies(id)));
    let mut bank = Bank::default();
    for (index, &id) in ranked.chain(derived).enumerate() {
        if words.pools.iter().any(|pool| pool.width == draft.terms[id].width) {
            bank.add_term(draft, id, narrow(trial.samples.column(&draft.terms, id)));
        }
        if index < own.len() {
            bank.partners = bank.entries.len().min(partners);
        }
    }
    bank.levels.push(0..bank.entries.len());
    bank
}

fn narrow(column: &crate::semantics::Column) -> Values {
    column.map(|value| value as u64)
}

struct Synthesizer<'s, 'a> {
    trial: &'s mut Trial<'a>,
    bank: Bank,
    lean: &'s Vocabulary,
    words: &'s Vocabulary,
    reach: &'s Reach,
    /// The price of an ordinary instruction.
    step: Cost,
    /// The inverted instructions, outermost first.
    frames: Vec<Frame>,
    /// The inner value that is being replaced, if it is not the root.
    hole: Option<TermId>,
    work: &'s mut u64,
}

impl Synthesizer<'_, '_> {
    fn run(&mut self, goal: &Goal) -> ControlFlow<Stop> {
        let holes = self.holes();
        for &(peels, level, inside) in self.reach.stages {
            if !self.affords(Bill::default(), peels + level + 1) {
                continue;
            }
            self.grow(level);
            if !inside {
                self.hole = None;
                self.stage(goal, Bill::default(), peels, level)?;
                continue;
            }
            for (id, goal, bill) in &holes {
                self.hole = Some(*id);
                self.stage(goal, *bill, peels, level)?;
            }
        }
        Continue(())
    }

    /// The inner values with a goal easier than their own value, and the bill for the rest.
    fn holes(&mut self) -> Vec<(TermId, Goal, Bill)> {
        let (draft, samples) = (&self.trial.draft, &self.trial.samples);
        let root = draft.region.root;
        if draft.region.terms.iter().take(root.index()).any(|(_, term)| term.width > 64) {
            return Vec::new();
        }
        let holes =
            demand::partly_demanded(draft, samples).into_iter().filter_map(|(id, demanded)| {
                let goal = Goal::new(draft.terms[id].width, |lane| {
                    (samples.known(id)[lane] as u64, demanded[lane])
                })?;
                let mut rest = vec![root];
                for user in draft.paid(root).iter().rev() {
                    if rest.contains(user) {
                        rest.extend(
                            draft.terms[*user]
                                .args
                                .iter()
                                .filter(|&&arg| arg != id && draft.region.dies(arg)),
                        );
                    }
                }
                let args = draft.terms[root]
                    .args
                    .iter()
                    .map(|&arg| Arg::of(&draft.terms, arg))
                    .collect_vec();
                let top = draft.price_of(draft.terms[root].op()?, draft.terms[root].width, &args);
                Some((id, goal, self.bank.bill_for(draft, &rest[1..])?.plus(top)))
            });
        holes.collect()
    }

    fn grow(&mut self, level: usize) {
        while self.bank.levels.len() <= level && *self.work < self.reach.work {
            let (words, seeds) = match self.bank.levels.as_slice() {
                [_] => (self.words, 0..self.bank.partners),
                [first, second] => (self.lean, self.bank.partners.min(first.end)..second.end),
                _ => unreachable!("no stage goes above level 2"),
            };
            let limit = self.trial.limit.saturating_sub(self.step);
            *self.work += solve::COLUMN_WORK
                * self.bank.grow(&self.trial.draft, words, seeds, limit, self.reach.bank_capacity);
        }
    }

    fn affords(&self, bill: Bill, instructions: usize) -> bool {
        self.bank.total(bill).saturating_add(self.step * instructions as Cost) < self.trial.limit
    }

    fn stage(&mut self, goal: &Goal, bill: Bill, peels: usize, level: usize) -> ControlFlow<Stop> {
        if *self.work >= self.reach.work {
            return Break(Stop::Finished);
        }
        *self.work += GOAL_WORK;
        if self.hole.is_some() && self.frames.is_empty() && peels + level == 0 {
            self.look_up(goal)?;
        }
        if !self.affords(bill, peels + level + 1) {
            return Continue(());
        }
        let arms = peel::arms(&self.bank, goal);
        if peels <= 1 {
            for solution in self.solve(goal, bill, &arms, level, peels == 1) {
                self.offer_solution(solution)?;
            }
        }
        if peels > 0 {
            for (frame, inner) in peel::peels(&self.bank, self.words, goal, &arms) {
                let mut args: SmallVec<[Arg; 3]> =
                    frame.others.iter().map(|&part| self.bank.arg(part)).collect();
                args.insert(frame.open, Arg { width: inner.width, constant: None });
                let price = self.trial.draft.price_of(frame.op, frame.width, &args);
                let outer = bill.and(self.bank.bill_of_parts(&frame.others)).plus(price);
                if self.affords(outer, peels + level) {
                    self.frames.push(frame);
                    let flow = self.stage(&inner, outer, peels - 1, level);
                    self.frames.pop();
                    flow?;
                }
            }
        }
        Continue(())
    }

    /// Offers the constant and the known terms that meet the goal as they are.
    fn look_up(&mut self, goal: &Goal) -> ControlFlow<Stop> {
        let constant = (goal.ones & goal.zeros == 0).then_some(Part::Const(goal.width, goal.ones));
        let fits = |&entry: &usize| {
            self.bank.entries[entry].width == goal.width
                && goal.is_met(|lane| self.bank.columns[entry][lane])
        };
        let entries = self.bank.levels[0]
            .clone()
            .filter(fits)
            .sorted_by_key(|&entry| self.bank.entries[entry].cost);
        for part in constant.into_iter().chain(entries.map(Part::Entry)).collect_vec() {
            let term = self.bank.term(&mut self.trial.draft, part);
            self.offer(term)?;
        }
        Continue(())
    }

    /// The solutions of one instruction, or with `double` of two, over the entries of `level`.
    fn solve(
        &mut self,
        goal: &Goal,
        bill: Bill,
        arms: &[(Part, u64)],
        level: usize,
        double: bool,
    ) -> Vec<Solution> {
        let (bank, mut solver) = (&self.bank, Solver::new(&self.bank, self.words, goal, arms));
        let Some(entries) = bank.levels.get(level).cloned() else { return Vec::new() };
        let room = self.trial.limit.saturating_sub(self.step * if double { 2 } else { 1 });
        let spent = bank.total(bill);
        let is_cheap = |&entry: &usize| {
            let own = &bank.entries[entry];
            own.cost < room && (own.cost + spent < room || bank.total(bill.and(own.bill)) < room)
        };
        if level > 0 && !double {
            bank.levels[0]
                .clone()
                .filter(is_cheap)
                .filter(|&it| bank.entries[it].width == goal.width)
                .for_each(|it| solver.absorbing(it));
            solver.found.clear();
        }
        let joins =
            !double && goal.is_whole && goal.care == u64::MAX && self.affords(bill, level + 2);
        for entry in entries.filter(is_cheap) {
            if joins && bank.entries[entry].width == goal.width {
                solver.meet_in_the_middle(entry);
            }
            match (double, goal.width) {
                (false, _) => solver.one_step(entry),
                (true, 1) => solver.double_compare(entry),
                (true, width) if width == bank.entries[entry].width && goal.is_whole => {
                    solver.affine(entry)
                }
                (true, _) => {}
            }
        }
        *self.work += solver.tested;
        let mut found = solver.found;
        let draft = &self.trial.draft;
        found.sort_by_cached_key(|steps| {
            bank.total(bill.and(bank.bill_of(draft, steps[0].0, steps[0].1, &steps[0].2)))
        });
        found
    }

    fn offer_solution(&mut self, solution: Solution) -> ControlFlow<Stop> {
        let mut below = None;
        for (op, width, parts) in solution {
            let operands = parts.iter().map(|&part| self.bank.term(&mut self.trial.draft, part));
            let args: SmallVec<[TermId; 3]> = below.into_iter().chain(operands).collect();
            below = Some(self.trial.draft.operation(op, width, &args));
        }
        below.map_or(Continue(()), |term| self.offer(term))
    }

    /// Proposes `term` inside the frames and the hole.
    fn offer(&mut self, mut term: TermId) -> ControlFlow<Stop> {
        let draft = &mut self.trial.draft;
        for frame in self.frames.iter().rev() {
            let mut args: SmallVec<[TermId; 3]> =
                frame.others.iter().map(|&part| self.bank.term(draft, part)).collect();
            args.insert(frame.open, term);
            term = draft.operation(frame.op, frame.width, &args);
        }
        if let Some(hole) = self.hole {
            term = draft.substitute(draft.region.root, hole, term);
        }
        *self.work += GOAL_WORK;
        self.trial.propose(term)
    }
}
