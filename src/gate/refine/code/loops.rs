//! The loops of a function, each cut open at one block.
//!
//! A loop is a strongly connected set of blocks. Without the edges into its cut, it falls into
//! blocks and inner loops, in an order in which every edge leads forward. Any block can be the
//! cut, so a loop may be irreducible, and may be cut where a rotated copy has its header.

use rustc_hash::{FxHashMap, FxHashSet};

use super::function::Code;
use crate::ir::{BlockId, Function, InstId, Kind};

#[derive(Clone, Copy)]
pub(crate) enum Item {
    Block(BlockId),
    Loop(usize),
}

pub(crate) struct Loop {
    /// The first of its blocks in reverse postorder.
    pub(crate) header: BlockId,
    pub(crate) cut: BlockId,
    pub(crate) blocks: FxHashSet<BlockId>,
    /// The cut comes first.
    pub(crate) body: Vec<Item>,
}

pub(crate) struct Forest {
    pub(crate) top: Vec<Item>,
    pub(crate) loops: Vec<Loop>,
}

impl Forest {
    /// A loop is cut at its header unless `header_to_cut` names another of its blocks.
    pub(crate) fn new(function: &Function, header_to_cut: &FxHashMap<BlockId, BlockId>) -> Forest {
        let mut forest = Forest { top: Vec::new(), loops: Vec::new() };
        let mut work = vec![(None, function.cfg.order().to_vec())];
        while let Some((parent, blocks)) = work.pop() {
            let cut = parent.map(|it: usize| forest.loops[it].cut);
            let mut items = Vec::new();
            for mut component in components(function, &blocks, cut) {
                let first = component[0];
                if component.len() == 1
                    && (Some(first) == cut || !successors(function, first).any(|it| it == first))
                {
                    items.push(Item::Block(first));
                    continue;
                }
                component.sort_by_key(|&it| function.cfg.rank(it));
                let header = component[0];
                let cut = *header_to_cut
                    .get(&header)
                    .filter(|it| component.contains(it))
                    .unwrap_or(&header);
                let blocks = component.iter().copied().collect();
                items.push(Item::Loop(forest.loops.len()));
                work.push((Some(forest.loops.len()), component));
                forest.loops.push(Loop { header, cut, blocks, body: Vec::new() });
            }
            *parent.map_or(&mut forest.top, |it| &mut forest.loops[it].body) = items;
        }
        forest
    }
}

impl Loop {
    pub(crate) fn defines(&self, code: &Code, id: InstId) -> bool {
        code.function[id].kind != Kind::Parameter && self.blocks.contains(&code.function[id].block)
    }

    pub(crate) fn instructions(&self, code: &Code) -> Vec<InstId> {
        code.ids.iter().copied().filter(|&id| self.defines(code, id)).collect()
    }
}

pub(crate) fn successors<'f>(
    function: &'f Function,
    block: BlockId,
) -> impl DoubleEndedIterator<Item = BlockId> + 'f {
    function.terminator(block).labels.iter().map(|it| it.0)
}

/// The strongly connected components of `blocks` without the edges into `cut`, in order.
fn components(function: &Function, blocks: &[BlockId], cut: Option<BlockId>) -> Vec<Vec<BlockId>> {
    let root = cut.unwrap_or_default();
    let mut unseen: FxHashSet<BlockId> = blocks.iter().copied().filter(|&it| it != root).collect();
    let (mut stack, mut postorder) = (vec![(root, successors(function, root).rev())], Vec::new());
    while let Some((block, rest)) = stack.last_mut() {
        match rest.find(|it| unseen.remove(it)) {
            Some(next) => stack.push((next, successors(function, next).rev())),
            None => {
                postorder.push(*block);
                stack.pop();
            }
        }
    }
    let mut unplaced: FxHashSet<BlockId> = postorder.iter().copied().collect();
    let component = |first: BlockId| {
        unplaced.remove(&first).then_some(())?;
        let (mut members, mut next) = (vec![first], 0);
        while let Some(&block) = members.get(next).filter(|&&it| it != root) {
            members.extend(function.cfg.predecessors(block).filter(|it| unplaced.remove(it)));
            next += 1;
        }
        Some(members)
    };
    postorder.into_iter().rev().filter_map(component).collect()
}
