//! Credits each change with all that its edit removed and added.
//!
//! A proposer knows only the code that it looked at. The function's history knows the rest: the
//! blocks that nothing reaches any more, and the operands that lost their last user.
//!
//! Invariant: each instruction that comes or goes is credited to exactly one change.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::report::Change;
use crate::ir::{BlockId, Function, InstId, Moment, Operand};
use crate::search::flow::price;
use crate::target::{Cost, Goal, INSTRUCTION, Model};

/// What a change's proposer knew, taken down before the edit.
pub(super) struct Entry {
    since: Moment,
    root: InstId,
    /// Those that `Change::before` lists, in its order.
    before: Vec<InstId>,
    /// Those that `Change::cost_after` counts.
    after: Vec<InstId>,
    /// The end of the root's block, with what it read and where it led.
    end: InstId,
    tested: Option<InstId>,
    successors: Vec<BlockId>,
}

impl Entry {
    pub(super) fn open(function: &Function, root: InstId, before: Vec<InstId>) -> Entry {
        let end = function.terminator_id(function[root].block);
        let labels = if root == end || !function[root].has_result() {
            &function[end].labels[..]
        } else {
            &[]
        };
        Entry {
            since: function.moment(),
            root,
            before,
            after: Vec::new(),
            end,
            tested: function[end].operands.first().and_then(Operand::inst),
            successors: labels.iter().map(|it| it.0).collect(),
        }
    }

    /// `after` are the instructions that `Change::after` starts with.
    pub(super) fn close(self, after: Vec<InstId>) -> Entry {
        Entry { after, ..self }
    }

    /// Completes the report of the only edit since this was opened.
    pub(super) fn credit(self, function: &Function, model: &Model, change: Change) -> Change {
        let removed = function.removed_since(self.since).collect_vec();
        let added = function.added_since(self.since).collect_vec();
        self.complete(function, model, change, [&removed, &added])
    }

    fn complete(
        &self,
        function: &Function,
        model: &Model,
        mut change: Change,
        [removed, added]: [&[InstId]; 2],
    ) -> Change {
        let (before, after) = (&self.before, &self.after);
        let without = |ids: &[InstId], others: [&[InstId]; 2]| {
            let others = others.map(|it| it.iter().sorted().collect_vec());
            let is_other = |id: &InstId| others.iter().any(|it| it.binary_search(&id).is_ok());
            ids.iter().copied().filter(|id| !is_other(id)).collect_vec()
        };
        // What neither came nor went stands on both sides.
        let mut more_before =
            [without(removed, [before, &[]]), without(after, [before, added])].concat();
        let more_after = [without(before, [removed, after]), without(added, [after, &[]])].concat();
        more_before.sort_by_key(|&id| function.position(id));
        let first = before.first().map(|&id| function.position(id));
        let split = more_before.partition_point(|&id| Some(function.position(id)) < first);
        let lines = |ids: &[InstId]| ids.iter().map(|&id| function.show(id)).collect_vec();
        change.before.splice(0..0, lines(&more_before[..split]));
        change.before.extend(lines(&more_before[split..]));
        change.after.splice(after.len()..after.len(), lines(&more_after));
        change.instructions_saved = removed.len() as isize - added.len() as isize;
        let cost = |known: f64, listed: &[InstId], more: &[InstId]| {
            let known = (known * f64::from(INSTRUCTION)).round() as Cost;
            let whole = match model.goal() {
                Goal::Ir => (listed.len() + more.len()) as Cost * INSTRUCTION + known % INSTRUCTION,
                _ => known + price(function, model, more),
            };
            f64::from(whole) / f64::from(INSTRUCTION)
        };
        change.cost_before = cost(change.cost_before, before, &more_before);
        change.cost_after = cost(change.cost_after, after, &more_after);
        change
    }
}

/// Completes the reports of edits that were made in one step, after all their entries were opened.
pub(super) fn credit_all(
    function: &Function,
    model: &Model,
    reports: Vec<(Entry, Change)>,
) -> Vec<Change> {
    let Some(since) = reports.first().map(|it| it.0.since) else { return Vec::new() };
    let entries = reports.iter().map(|it| &it.0).collect_vec();
    let mut owners = Owners::of(function, &entries);
    let mut shares = vec![[Vec::new(), Vec::new()]; entries.len()];
    for id in function.removed_since(since) {
        shares[owners.settle(id)][0].push(id);
    }
    for id in function.added_since(since) {
        shares[owners.settle(id)][1].push(id);
    }
    let complete = |((entry, change), [removed, added]): ((Entry, Change), [Vec<_>; 2])| {
        entry.complete(function, model, change, [&removed, &added])
    };
    reports.into_iter().zip(shares).map(complete).collect()
}

/// Which of several edits an instruction came or went for. Each is the index of its entry.
struct Owners<'o> {
    function: &'o Function<'o>,
    entries: &'o [&'o Entry],
    listed_to_owner: FxHashMap<InstId, usize>,
    /// A block that is gone belongs to the first edit that cut a way to it.
    block_to_owner: FxHashMap<BlockId, usize>,
    /// An operand goes with the last of its users.
    operand_to_owner: FxHashMap<InstId, usize>,
}

impl<'o> Owners<'o> {
    fn of(function: &'o Function<'o>, entries: &'o [&'o Entry]) -> Owners<'o> {
        let mut owners = Owners {
            function,
            entries,
            listed_to_owner: FxHashMap::default(),
            block_to_owner: FxHashMap::default(),
            operand_to_owner: FxHashMap::default(),
        };
        for (owner, entry) in entries.iter().enumerate() {
            // A branch that was cut is still there, unless another cut took its block.
            let listed = entry.before.iter().chain(&entry.after).filter(|&&id| id != entry.end);
            owners.listed_to_owner.extend(listed.map(|&id| (id, owner)));
            owners.operand_to_owner.extend(entry.tested.map(|id| (id, owner)));
            let mut work = entry.successors.clone();
            while let Some(block) = work.pop() {
                let end = function.terminator(block);
                if end.is_deleted() && !owners.block_to_owner.contains_key(&block) {
                    owners.block_to_owner.insert(block, owner);
                    work.extend(end.labels.iter().map(|it| it.0));
                }
            }
        }
        owners
    }

    /// Users come before their operands.
    fn settle(&mut self, id: InstId) -> usize {
        let (function, inst) = (self.function, &self.function[id]);
        let known = (self.listed_to_owner.get(&id))
            .or(self.block_to_owner.get(&inst.block))
            .or(self.operand_to_owner.get(&id));
        // What is left fed a phi on an edge that is gone, and so stands above that edge.
        let is_below = |it: &&Entry| function.cfg.dominates(inst.block, function[it.root].block);
        let owner = known.copied().or_else(|| self.entries.iter().position(is_below)).unwrap_or(0);
        let operands = inst.operands.iter().filter_map(Operand::inst);
        self.operand_to_owner.extend(operands.map(|used| (used, owner)));
        owner
    }
}
