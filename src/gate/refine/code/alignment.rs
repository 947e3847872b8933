//! Guesses which instruction of the source each one of the target stands for.
//!
//! Invariant: a wrong guess can only make a proof fail.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::function::{Code, Role};
use super::pairing::common;
use crate::gate::refine::digest::digest;
use crate::ir::InstId;
use crate::ir::typed::Action;

/// How many levels of operators make up an expression that reads undef twice.
pub(crate) const TREE_DEPTH: u32 = 5;

/// Which instructions stand at the same place in both functions, with the same constants.
#[derive(Default)]
pub(crate) struct Alignment {
    target_to_source: FxHashMap<InstId, InstId>,
    /// Those of the source, all that look like an instruction anywhere in the target, and the
    /// expressions in whose place the target reads a value twice.
    pub(crate) kept: FxHashSet<InstId>,
    /// The branches of the source that the target may have settled.
    pub(crate) lost_branches: FxHashSet<InstId>,
}

impl Alignment {
    pub(crate) fn new(codes: [&Code; 2]) -> Alignment {
        let ids = codes.map(|code| code.ids.iter().copied().sorted().collect_vec());
        let [old, new] = [0, 1].map(|side| {
            let numbers =
                |id: InstId| codes[side][id].arguments.iter().map(|it| it.number()).collect_vec();
            ids[side]
                .iter()
                .map(|&id| digest(&(codes[side].outline(id), numbers(id))))
                .collect_vec()
        });
        let pairs = common(&old, &new).into_iter().map(|[old, new]| (ids[1][new], ids[0][old]));
        let target_to_source: FxHashMap<InstId, InstId> = pairs.collect();
        let has_twin =
            |id: &&InstId| codes[1].shape_to_count.contains_key(&codes[0].shapes[id.index()]);
        let kept =
            target_to_source.values().chain(ids[0].iter().filter(has_twin)).copied().collect();
        let mut alignment =
            Alignment { target_to_source, kept, lost_branches: lost_branches(codes) };
        for &id in ids[1].iter().filter(|&&id| !tree(codes[1], id).iter().all_unique()) {
            for counterpart in alignment.counterparts(codes, id) {
                alignment.kept.extend(tree(codes[0], counterpart));
            }
        }
        alignment
    }

    pub(crate) fn has(&self, id: InstId) -> bool {
        self.target_to_source.contains_key(&id)
    }

    /// What the source reads where the target reads `id`, and then what stands in its place.
    pub(crate) fn counterparts(&self, [source, target]: [&Code; 2], id: InstId) -> Vec<InstId> {
        let read = |user: &InstId| {
            let pairs = target[*user]
                .arguments
                .iter()
                .zip(&source[*self.target_to_source.get(user)?].arguments);
            pairs.filter(|it| it.0.local() == Some(id)).find_map(|it| it.1.local())
        };
        let own = self.target_to_source.get(&id).copied();
        target.users[id.index()].iter().filter_map(read).chain(own).unique().collect()
    }
}

/// `root` and the values that its expression reads, once for each read.
fn tree(code: &Code, root: InstId) -> Vec<InstId> {
    let (mut all, mut level) = (vec![root], 0);
    for _ in 0..TREE_DEPTH {
        let operators = all[level..].iter().filter(|&&id| matches!(code.role(id), Role::Pure(_)));
        let operands =
            operators.flat_map(|&id| &code[id].arguments).filter_map(|it| it.local()).collect_vec();
        level = all.len();
        all.extend(operands);
    }
    all
}

/// The branches of the source with a test that the target has less often, if it has fewer edges.
fn lost_branches(codes: [&Code; 2]) -> FxHashSet<InstId> {
    let [old, new] = codes.map(|code| {
        let branches = code.ids.iter().filter(|&&id| matches!(code[id].action, Action::Branch));
        let test = |&id: &InstId| {
            let (tested, edges) =
                (code[id].arguments.first()?.local()?, code.function[id].labels.len());
            Some(((code.shapes[tested.index()], edges), id))
        };
        branches.filter_map(test).into_group_map()
    });
    let [before, after] =
        [&old, &new].map(|all| all.iter().map(|(key, ids)| key.1 * ids.len()).sum::<usize>());
    let lost = old
        .iter()
        .filter(|(key, ids)| after < before && new.get(key).map_or(0, Vec::len) < ids.len());
    lost.flat_map(|it| it.1).copied().collect()
}
