//! Does without shared values, by changing all their users together.

use itertools::Itertools;

use super::apply::apply;
use super::function::{Pass, reachable};
use crate::ir::{Function, InstId, Kind, Value};
use crate::region::{carve, is_inner, is_modelled, operation};
use crate::search::Effort;
use crate::semantics::{Op, mask};
use crate::target::Goal;

/// What copying one instruction counts for, in the unit of a search's work.
const COPY_WORK: u64 = 50;
const MAX_USERS: u32 = 4;
const MAX_DOOMED: usize = 4;
/// How far above a user its expression is followed.
const MAX_HEIGHT: usize = 3;

impl Pass<'_, '_> {
    /// Tries to do without shared values, by changing all their users together. Returns whether
    /// that made the function shorter.
    pub(super) fn regroup(&mut self) -> bool {
        let earlier = self.changes.len();
        for seed in reachable(self.function).into_iter().filter(|_| self.model.goal() == Goal::Ir) {
            let Some((doomed, roots)) = around(self.function, seed, self.engine.effort) else {
                continue;
            };
            self.context.doomed = doomed;
            let (mut backup, mut changes) = (None, Vec::new());
            for root in roots {
                let carved = (!self.function[root].is_deleted())
                    .then(|| carve(self.function, &self.context, root, false));
                let Some((region, site)) =
                    carved.flatten().filter(|_| self.work < self.engine.plan.function_work)
                else {
                    continue;
                };
                let key = (region, self.model.clone(), self.dialect, Effort::Fast);
                self.engine.with_outcome(&key, |outcome| {
                    self.work += outcome.work;
                    if let Some(improvement) = &outcome.improvement {
                        backup.get_or_insert_with(|| self.function.clone());
                        changes.push(apply(self.function, &key.0, &site, improvement));
                    }
                });
            }
            self.context.doomed.clear();
            let Some(backup) = backup else { continue };
            let count = self.function.instruction_count();
            self.work += COPY_WORK * count as u64;
            if count < backup.instruction_count() {
                self.changes.extend(changes)
            } else {
                *self.function = backup
            }
        }
        self.changes.len() > earlier
    }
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
