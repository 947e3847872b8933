//! A small incremental solver for clauses, by conflict-driven learning.
//!
//! Invariant: between calls of `solve` the last model stays readable until a clause is added.

use std::ops::Not;

const ACTIVITY_DECAY: f64 = 0.92;
const FIRST_RESTART: u64 = 64;
/// Learnt clauses beyond this many are thinned out at a restart.
const KEPT_CLAUSES: usize = 3000;

/// A variable, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Lit(u32);

impl Lit {
    pub(super) const TRUE: Lit = Lit(0);
    pub(super) const FALSE: Lit = Lit(1);

    fn variable(self) -> usize {
        self.0 as usize / 2
    }

    pub(super) fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }
}

impl Not for Lit {
    type Output = Lit;

    fn not(self) -> Lit {
        Lit(self.0 ^ 1)
    }
}

#[derive(Clone, Copy)]
struct Clause {
    start: u32,
    /// Zero once it is deleted.
    length: u32,
}

#[derive(Clone, Copy, Default)]
struct Variable {
    level: u32,
    reason: Option<u32>,
    activity: f64,
    /// The value that it last had.
    phase: bool,
    is_seen: bool,
    place_in_heap: Option<u32>,
}

#[derive(Default)]
pub(super) struct Sat {
    /// By literal.
    truth: Vec<Option<bool>>,
    /// By literal: the clauses that watch it, each with another of its literals.
    watches: Vec<Vec<(u32, Lit)>>,
    variables: Vec<Variable>,
    clauses: Vec<Clause>,
    literals: Vec<Lit>,
    /// Each learnt clause, after the number of levels in it.
    learnt: Vec<(u32, u32)>,
    trail: Vec<Lit>,
    level_starts: Vec<usize>,
    propagated: usize,
    /// The variables to decide, the most active first.
    heap: Vec<u32>,
    increment: f64,
    is_contradictory: bool,
    /// Clauses made and visited so far.
    pub(super) work: u64,
}

impl Sat {
    pub(super) fn new() -> Sat {
        let mut sat = Sat { increment: 1.0, ..Sat::default() };
        let truth = sat.variable();
        sat.add(&[truth]);
        sat
    }

    pub(super) fn variable(&mut self) -> Lit {
        let index = self.variables.len() as u32;
        self.variables.push(Variable::default());
        self.truth.extend([None; 2]);
        self.watches.extend([Vec::new(), Vec::new()]);
        self.enqueue(index);
        Lit(2 * index)
    }

    /// Its value in the last model.
    pub(super) fn holds(&self, lit: Lit) -> bool {
        self.variables[lit.variable()].phase != lit.is_negated()
    }

    pub(super) fn add(&mut self, clause: &[Lit]) {
        self.backtrack(0);
        self.work += 8;
        let mut open = smallvec::SmallVec::<[Lit; 4]>::new();
        for &lit in clause {
            match self.value(lit) {
                Some(true) => return,
                None if open.contains(&!lit) => return,
                None if !open.contains(&lit) => open.push(lit),
                _ => {}
            }
        }
        match open[..] {
            [] => self.is_contradictory = true,
            [unit] => self.assign(unit, None),
            _ => drop(self.attach(&open)),
        }
    }

    /// Whether there is a model. `None` once `work` has passed `limit`.
    pub(super) fn solve(&mut self, limit: u64) -> Option<bool> {
        let (mut conflicts, mut restarts) = (0, 1u64);
        while !self.is_contradictory {
            if self.work > limit {
                return None;
            }
            if let Some(conflict) = self.propagate() {
                self.is_contradictory = self.level_starts.is_empty();
                if !self.is_contradictory {
                    self.learn(conflict);
                }
                conflicts += 1;
            } else if conflicts >= FIRST_RESTART << restarts.trailing_zeros() {
                (conflicts, restarts) = (0, restarts + 1);
                self.backtrack(0);
                self.thin_out();
            } else if let Some(lit) = self.next_decision() {
                self.level_starts.push(self.trail.len());
                self.assign(lit, None);
            } else {
                return Some(true);
            }
        }
        Some(false)
    }

    fn value(&self, lit: Lit) -> Option<bool> {
        self.truth[lit.0 as usize]
    }

    fn assign(&mut self, lit: Lit, reason: Option<u32>) {
        self.truth[lit.0 as usize] = Some(true);
        self.truth[(!lit).0 as usize] = Some(false);
        let variable = &mut self.variables[lit.variable()];
        variable.level = self.level_starts.len() as u32;
        (variable.reason, variable.phase) = (reason, !lit.is_negated());
        self.trail.push(lit);
    }

    fn attach(&mut self, clause: &[Lit]) -> u32 {
        let id = self.clauses.len() as u32;
        self.clauses
            .push(Clause { start: self.literals.len() as u32, length: clause.len() as u32 });
        self.literals.extend(clause);
        self.watches[clause[0].0 as usize].push((id, clause[1]));
        self.watches[clause[1].0 as usize].push((id, clause[0]));
        id
    }

    /// Returns a clause that is false. The first literal of a reason is the one that it implies.
    fn propagate(&mut self) -> Option<u32> {
        while let Some(&assigned) = self.trail.get(self.propagated) {
            self.propagated += 1;
            let lost = !assigned;
            let mut watches = std::mem::take(&mut self.watches[lost.0 as usize]);
            self.work += 2 + watches.len() as u64;
            let mut conflict = None;
            watches.retain_mut(|(id, other)| {
                if conflict.is_some() || self.truth[other.0 as usize] == Some(true) {
                    return true;
                }
                let Clause { start, length } = self.clauses[*id as usize];
                let clause = &mut self.literals[start as usize..(start + length) as usize];
                if clause.is_empty() {
                    return false;
                }
                if clause[0] == lost {
                    clause.swap(0, 1);
                }
                *other = clause[0];
                let first = self.truth[other.0 as usize];
                if first == Some(true) {
                    return true;
                }
                let can_hold = |it: &Lit| self.truth[it.0 as usize] != Some(false);
                if let Some(at) = clause[2..].iter().position(can_hold) {
                    clause.swap(1, at + 2);
                    self.watches[clause[1].0 as usize].push((*id, *other));
                    return false;
                }
                match first {
                    None => self.assign(*other, Some(*id)),
                    _ => conflict = Some(*id),
                }
                true
            });
            self.watches[lost.0 as usize] = watches;
            if conflict.is_some() {
                return conflict;
            }
        }
        None
    }

    fn clause(&self, id: u32) -> std::ops::Range<usize> {
        let Clause { start, length } = self.clauses[id as usize];
        start as usize..(start + length) as usize
    }

    /// Adds the clause of the first unique implication point, and goes back to where it is unit.
    fn learn(&mut self, conflict: u32) {
        let level = self.level_starts.len() as u32;
        let (mut learnt, mut open, mut at) = (vec![Lit::TRUE], 0, self.trail.len());
        let mut clause = self.clause(conflict);
        loop {
            self.work += 2 * clause.len() as u64;
            for lit in clause.map(|it| self.literals[it]).collect::<smallvec::SmallVec<[Lit; 8]>>()
            {
                let variable = &mut self.variables[lit.variable()];
                if variable.level > 0 && !std::mem::replace(&mut variable.is_seen, true) {
                    if variable.level == level {
                        open += 1
                    } else {
                        learnt.push(lit)
                    }
                    self.bump(lit.variable());
                }
            }
            let is_seen = |it: &Lit| self.variables[it.variable()].is_seen;
            at = self.trail[..at].iter().rposition(is_seen).expect("a literal is open");
            let variable = &mut self.variables[self.trail[at].variable()];
            variable.is_seen = false;
            open -= 1;
            let Some(reason) = variable.reason.filter(|_| open > 0) else { break };
            clause = self.clause(reason);
            clause.start += 1;
        }
        learnt[0] = !self.trail[at];
        let of = |lit: &Lit| &self.variables[lit.variable()];
        let is_implied = |lit: &Lit| {
            of(lit).reason.is_some_and(|reason| {
                self.literals[self.clause(reason)][1..]
                    .iter()
                    .all(|it| of(it).is_seen || of(it).level == 0)
            })
        };
        let mut short: Vec<Lit> =
            learnt[1..].iter().copied().filter(|it| !is_implied(it)).collect();
        short.sort_by_key(|it| std::cmp::Reverse(of(it).level));
        let levels = short.chunk_by(|a, b| of(a).level == of(b).level).count() as u32;
        let back = short.first().map_or(0, |it| of(it).level);
        learnt.iter().for_each(|it| self.variables[it.variable()].is_seen = false);
        self.backtrack(back as usize);
        short.insert(0, learnt[0]);
        let reason = (short.len() > 1).then(|| self.attach(&short));
        self.learnt.extend(reason.map(|id| (levels, id)));
        self.assign(learnt[0], reason);
        self.increment /= ACTIVITY_DECAY;
        if self.increment > 1e90 {
            self.variables.iter_mut().for_each(|it| it.activity *= 1e-90);
            self.increment *= 1e-90;
        }
    }

    /// Only at level zero, where no reason is ever read.
    fn thin_out(&mut self) {
        if self.learnt.len() > KEPT_CLAUSES + self.clauses.len() / 16 {
            self.learnt.sort_by_key(|&(levels, id)| (levels, std::cmp::Reverse(id)));
            for (_, id) in self.learnt.split_off(self.learnt.len() / 2) {
                self.clauses[id as usize].length = 0;
            }
        }
    }

    fn backtrack(&mut self, level: usize) {
        let Some(&start) = self.level_starts.get(level) else { return };
        while self.trail.len() > start {
            let lit = self.trail.pop().expect("the trail is that long");
            self.truth[lit.0 as usize] = None;
            self.truth[(!lit).0 as usize] = None;
            self.enqueue(lit.variable() as u32);
        }
        self.level_starts.truncate(level);
        self.propagated = start;
    }

    fn next_decision(&mut self) -> Option<Lit> {
        if self.trail.len() == self.variables.len() {
            return None;
        }
        loop {
            let lit = Lit(2 * self.pop());
            self.work += 2;
            if self.value(lit).is_none() {
                return Some(if self.holds(lit) { lit } else { !lit });
            }
        }
    }

    fn bump(&mut self, index: usize) {
        self.variables[index].activity += self.increment;
        if let Some(place) = self.variables[index].place_in_heap {
            self.rise(place as usize, index as u32);
        }
    }

    fn enqueue(&mut self, index: u32) {
        if self.variables[index as usize].place_in_heap.is_none() {
            self.heap.push(index);
            self.rise(self.heap.len() - 1, index);
        }
    }

    fn activity(&self, index: u32) -> f64 {
        self.variables[index as usize].activity
    }

    fn put(&mut self, place: usize, index: u32) {
        self.heap[place] = index;
        self.variables[index as usize].place_in_heap = Some(place as u32);
    }

    fn rise(&mut self, mut place: usize, index: u32) {
        while place > 0 && self.activity(self.heap[(place - 1) / 2]) < self.activity(index) {
            self.put(place, self.heap[(place - 1) / 2]);
            place = (place - 1) / 2;
        }
        self.put(place, index);
    }

    fn pop(&mut self) -> u32 {
        let top = self.heap.swap_remove(0);
        self.variables[top as usize].place_in_heap = None;
        let (mut place, Some(&index)) = (0, self.heap.first()) else { return top };
        while let Some(&left) = self.heap.get(2 * place + 1) {
            let right = self.heap.get(2 * place + 2);
            let child = 2 * place
                + 1
                + usize::from(right.is_some_and(|&it| self.activity(it) > self.activity(left)));
            if self.activity(self.heap[child]) <= self.activity(index) {
                break;
            }
            self.put(place, self.heap[child]);
            place = child;
        }
        self.put(place, index);
        top
    }
}
