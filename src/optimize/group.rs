//! Does without shared values, by changing all their users together.

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::apply::apply;
use super::engine::Engine;
use super::pass::{Pass, reachable};
use crate::gate::region::{View, is_inner, is_modelled, operation};
use crate::ir::{Function, InstId, Kind, Value};
use crate::search::candidates::Draft;
use crate::search::several_roots;
use crate::search::{Depth, Effort, MATCH_WORK, impose};
use crate::semantics::{Op, mask};
use crate::target::Goal;

/// What copying one instruction counts for, in the unit of a search's work.
const COPY_WORK: u64 = 50;
const MAX_USERS: u32 = 4;
const MAX_DOOMED: usize = 4;
/// How far above a user its expression is followed.
const MAX_HEIGHT: usize = 3;
/// How many users of a dividend are looked at.
const MAX_SCANNED: usize = 64;

impl Pass<'_, '_> {
    /// Tries to do without shared values, by changing all their users together. Returns whether
    /// that made the function cheaper.
    pub(super) fn regroup(&mut self) -> bool {
        let earlier = self.changes.len();
        for seed in reachable(self.gate.function()) {
            self.at(seed, |pass| pass.regroup_around(seed));
        }
        self.changes.len() > earlier
    }

    fn regroup_around(&mut self, seed: InstId) {
        let group = around(self.gate.function(), seed, self.engine.effort);
        if self.model.goal() != Goal::Ir {
            let pair = || Some((Vec::new(), quotient_and_remainder(self.gate.function(), seed)?));
            if let Some((doomed, roots)) = pair().or(group) {
                self.extract_jointly(doomed, &roots);
            }
            return;
        }
        let Some((doomed, roots)) = group else { return };
        self.gate.doom(&doomed);
        let (mut backup, mut changes) = (None, Vec::new());
        for root in roots {
            let carved = self.cut(root, View::Integers);
            let Some((region, site)) =
                carved.filter(|_| self.work < self.engine.plan.function_work)
            else {
                continue;
            };
            let key =
                (region, self.model.clone(), self.dialect, self.usual_depth.min(Depth::Careful));
            self.engine.with_outcome(&key, |outcome| {
                self.work += outcome.work;
                if let Some(improvement) = &outcome.improvement {
                    backup.get_or_insert_with(|| self.gate.checkpoint());
                    changes.extend(apply(&mut self.gate, &self.model, &site, improvement));
                }
            });
        }
        self.gate.doom(&[]);
        let Some(backup) = backup else { return };
        let count = self.gate.function().instruction_count();
        self.work += COPY_WORK * count as u64;
        if count < backup.function().instruction_count() {
            self.changes.extend(changes)
        } else {
            self.gate.restore(backup)
        }
    }

    /// Gives `roots` the forms that are cheapest together, or leaves all of them as they are.
    fn extract_jointly(&mut self, doomed: Vec<InstId>, roots: &[InstId]) -> Option<()> {
        let (Engine { plan, .. }, book) = (self.engine, self.engine.book(self.model.goal()));
        let is_chain =
            roots.iter().tuple_windows().all(|(&a, &b)| self.gate.function().dominates(a, b));
        let mut blocks = roots.iter().map(|&root| self.gate.function()[root].block);
        // What two roots share is computed at the first, which must not run more often.
        let is_level =
            blocks.clone().tuple_windows().all(|(a, b)| !self.gate.function().cfg.is_deeper(a, b));
        (is_chain && is_level && self.work < plan.function_work).then_some(())?;
        let model =
            if blocks.all_equal() { self.model.clone() } else { self.model.across_blocks() };
        self.gate.doom(&doomed);
        let parts: Option<Vec<_>> =
            roots.iter().map(|&root| self.cut(root, View::Integers)).collect();
        self.gate.doom(&[]);
        let parts = parts?;
        let hash = FxBuildHasher.hash_one(parts.iter().map(|part| &part.0).collect_vec());
        self.settled.insert((roots[0], hash)).then_some(())?;
        let mut matches = 0;
        let joint = several_roots::plan(&parts, &model, self.dialect, book, plan, &mut matches);
        self.work += MATCH_WORK * matches;
        let joint = joint?;

        let (backup, mut changes) = (self.gate.checkpoint(), Vec::new());
        self.work += COPY_WORK * backup.function().instruction_count() as u64;
        self.gate.doom(&doomed);
        let is_done = roots.iter().enumerate().all(|(index, &root)| {
            let Some((region, site)) = self.cut(root, View::Integers) else { return false };
            let mut stays = false;
            let build = |draft: &mut Draft| {
                let term = joint.transplant(index, draft, &site)?;
                let (new, old) = (&draft.terms[term], &region.terms[region.root]);
                stays = !region.contains(term) && (new.op(), &new.args) == (old.op(), &old.args);
                (!stays).then_some(term)
            };
            let outcome = impose(&region, &self.model, self.dialect, book, plan, build);
            self.work += outcome.work;
            self.counts.candidates += outcome.tally.candidates as usize;
            self.counts.out_of_budget += outcome.tally.undecided as usize;
            let change =
                outcome.improvement.and_then(|it| apply(&mut self.gate, &self.model, &site, &it));
            let is_changed = change.is_some();
            changes.extend(change);
            stays || is_changed
        });
        self.gate.doom(&[]);
        // A step may have made anew what the plan meant to share.
        if is_done
            && operations(self.gate.function()) <= operations(backup.function()) + joint.growth
        {
            self.changes.extend(changes);
        } else {
            self.gate.restore(backup);
        }
        Some(())
    }
}

/// The instructions other than freezes, which a machine does not execute.
fn operations(function: &Function) -> isize {
    let counts = |&id: &InstId| !matches!(function[id].kind, Kind::Op(Op::Freeze, _));
    reachable(function).into_iter().filter(counts).count() as isize
}

/// The remainder `seed` and the quotient of the same operands, in order.
fn quotient_and_remainder(function: &Function, seed: InstId) -> Option<Vec<InstId>> {
    let (op, _, args) = operation(function, seed).filter(|_| !function[seed].is_deleted())?;
    let wanted = [(Op::URem, Op::UDiv), (Op::SRem, Op::SDiv)].into_iter().find(|it| it.0 == op)?.1;
    let is_quotient = |&id: &InstId| {
        operation(function, id).is_some_and(|(op, _, own)| {
            op == wanted && own.iter().zip(args).all(|(a, b)| a.value == b.value)
        })
    };
    let users = function.users(args.iter().find_map(|arg| arg.inst())?).take(MAX_SCANNED);
    let quotient =
        users.filter(|&id| function.cfg.rank(function[id].block).is_some()).find(is_quotient)?;
    Some(if function.dominates(seed, quotient) {
        vec![seed, quotient]
    } else {
        vec![quotient, seed]
    })
}

/// The shared values that hang together with `seed`, and the roots that read them, in order.
fn around(function: &Function, seed: InstId, effort: Effort) -> Option<(Vec<InstId>, Vec<InstId>)> {
    let users = |id: InstId| function.users(id).filter(|&user| function[user].kind != Kind::Debug);
    let could_die = |id: InstId| {
        // An inversion can often be absorbed, and is rare enough to try at any effort.
        let all_ones = function[id].ty.width().map(|width| Value::Int(mask(width)));
        let is_likely = |(op, _, args): (Op, _, &[crate::ir::Operand])| {
            op != Op::Freeze
                && (effort == Effort::Max
                    || (op == Op::Xor && args.iter().any(|arg| Some(arg.value) == all_ones)))
        };
        (2..=MAX_USERS).contains(&function[id].use_count())
            && operation(function, id).is_some_and(is_likely)
            && users(id).all(|user| {
                is_modelled(function, user) && function.cfg.rank(function[user].block).is_some()
            })
    };
    let mut doomed = vec![Some(seed).filter(|&id| could_die(id))?];
    let (mut roots, mut next) = (Vec::new(), 0);
    while let Some(&id) = doomed.get(next) {
        next += 1;
        for user in users(id) {
            let above = |&id: &InstId| is_inner(function, id).then(|| users(id).next()).flatten();
            let chain = std::iter::successors(Some(user), above).take(MAX_HEIGHT).collect_vec();
            let read = chain
                .iter()
                .flat_map(|&id| &function[id].operands)
                .filter_map(|operand| operand.inst());
            let is_alike =
                |other: &InstId| function[*other].kind == function[seed].kind && could_die(*other);
            doomed = doomed
                .iter()
                .copied()
                .chain(read.filter(is_alike))
                .unique()
                .take(MAX_DOOMED)
                .collect();
            roots.extend(chain.last());
        }
    }
    let order = |&id: &InstId| (function.cfg.rank(function[id].block), function.position(id));
    Some((doomed, roots.into_iter().sorted_by_key(order).dedup().collect()))
}
