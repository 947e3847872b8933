//! Control flow of one function: order, dominators and loops. Nothing here recurses.

use super::ids::BlockId;

#[derive(Clone, Debug)]
pub(crate) struct Cfg {
    /// The reachable blocks in reverse postorder. A block's rank is its index here.
    order: Vec<BlockId>,
    block_to_rank: Vec<Option<usize>>,
    /// The rest is indexed by rank, and holds ranks.
    predecessors: Vec<Vec<usize>>,
    /// The position of the last edge into each block among the edges that it leaves with.
    slots: Vec<usize>,
    immediate_dominator: Vec<usize>,
    /// The preorder numbers of each block's subtree of the dominator tree.
    subtree: Vec<std::ops::Range<usize>>,
    innermost_header: Vec<Option<usize>>,
    /// For a header: that of the loop around its own.
    outer_header: Vec<Option<usize>>,
}

impl Cfg {
    pub(crate) fn new(successors: Vec<Vec<BlockId>>) -> Cfg {
        let order = reverse_postorder(&successors);
        let mut block_to_rank = vec![None; successors.len()];
        for (rank, block) in order.iter().enumerate() {
            block_to_rank[block.index()] = Some(rank);
        }
        let mut predecessors = vec![Vec::new(); order.len()];
        let mut slots = vec![0; order.len()];
        for (rank, block) in order.iter().enumerate() {
            let ranks = successors[block.index()].iter().filter_map(|to| block_to_rank[to.index()]);
            for (slot, to) in ranks.enumerate() {
                predecessors[to].push(rank);
                slots[to] = slot;
            }
        }
        let immediate_dominator = immediate_dominators(&predecessors);
        let [innermost_header, outer_header] = headers(&predecessors);
        Cfg {
            subtree: subtrees(&immediate_dominator),
            innermost_header,
            outer_header,
            order,
            block_to_rank,
            predecessors,
            slots,
            immediate_dominator,
        }
    }

    /// The reachable blocks. Each comes after its dominators.
    pub(crate) fn order(&self) -> &[BlockId] {
        &self.order
    }

    /// The index of a reachable block in `order`. Only an edge that closes a cycle lowers it.
    pub(crate) fn rank(&self, block: BlockId) -> Option<usize> {
        self.block_to_rank[block.index()]
    }

    /// The reachable predecessors, once for each edge.
    pub(crate) fn predecessors(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        let ranks = self.rank(block).into_iter().flat_map(|rank| &self.predecessors[rank]);
        ranks.map(|&rank| self.order[rank])
    }

    /// For a block with one edge into it, the position of that among the successors.
    pub(crate) fn slot(&self, block: BlockId) -> Option<usize> {
        let rank = self.rank(block).filter(|&rank| self.predecessors[rank].len() == 1)?;
        Some(self.slots[rank])
    }

    pub(crate) fn immediate_dominator(&self, block: BlockId) -> Option<BlockId> {
        let rank = self.rank(block).filter(|&rank| rank > 0)?;
        Some(self.order[self.immediate_dominator[rank]])
    }

    /// False if either block is unreachable.
    pub(crate) fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let ranks = self.rank(above).zip(self.rank(below));
        ranks.is_some_and(|(above, below)| self.subtree[above].contains(&self.subtree[below].start))
    }

    /// The header of the innermost loop that `block` is in.
    pub(crate) fn header(&self, block: BlockId) -> Option<BlockId> {
        Some(self.order[self.innermost_header[self.rank(block)?]?])
    }

    /// Whether `block` is in the loop of `header`, at any depth.
    pub(crate) fn is_in_loop(&self, block: BlockId, header: BlockId) -> bool {
        let first = self.rank(block).and_then(|rank| self.innermost_header[rank]);
        let mut around = std::iter::successors(first, |&it| self.outer_header[it]);
        around.any(|it| Some(it) == self.rank(header))
    }

    /// Whether the edge leaves the innermost loop of `from`.
    pub(super) fn leaves_loop(&self, from: BlockId, to: BlockId) -> bool {
        self.header(from).is_some_and(|header| !self.is_in_loop(to, header))
    }

    /// Whether the edge closes a cycle.
    pub(crate) fn is_backward(&self, from: BlockId, to: BlockId) -> bool {
        self.rank(from) >= self.rank(to)
    }

    /// Whether `block` is in a loop that its dominator `above` is outside of.
    pub(crate) fn is_deeper(&self, block: BlockId, above: BlockId) -> bool {
        let header = self.rank(block).and_then(|rank| self.innermost_header[rank]);
        header.is_some() && self.rank(above) < header
    }
}

fn reverse_postorder(successors: &[Vec<BlockId>]) -> Vec<BlockId> {
    let mut seen = vec![false; successors.len()];
    seen[0] = true;
    let mut stack = vec![(BlockId(0), successors[0].iter().rev())];
    let mut order = Vec::new();
    while let Some((block, rest)) = stack.last_mut() {
        match rest.find(|next| !std::mem::replace(&mut seen[next.index()], true)) {
            Some(&next) => stack.push((next, successors[next.index()].iter().rev())),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// The iterative algorithm of Cooper, Harvey and Kennedy.
fn immediate_dominators(predecessors: &[Vec<usize>]) -> Vec<usize> {
    let mut dominator: Vec<usize> = vec![0; predecessors.len()];
    for pass in 0.. {
        let mut changed = false;
        for rank in 1..predecessors.len() {
            let known = predecessors[rank].iter().copied().filter(|&from| pass > 0 || from < rank);
            let common = known.rev().reduce(|mut a, mut b| {
                while a != b {
                    if a > b { a = dominator[a] } else { b = dominator[b] }
                }
                a
            });
            let common = common.expect("a reachable block has an earlier predecessor");
            changed |= std::mem::replace(&mut dominator[rank], common) != common;
        }
        if pass > 0 && !changed {
            break;
        }
    }
    dominator
}

fn subtrees(dominator: &[usize]) -> Vec<std::ops::Range<usize>> {
    let mut size = vec![1; dominator.len()];
    for rank in (1..dominator.len()).rev() {
        size[dominator[rank]] += size[rank];
    }
    // A range grows as the children of its block take their numbers.
    let mut subtree = Vec::with_capacity(dominator.len());
    subtree.push(0..1);
    for rank in 1..dominator.len() {
        let start = subtree[dominator[rank]].end;
        subtree[dominator[rank]].end += size[rank];
        subtree.push(start..start + 1);
    }
    subtree
}

/// A header is the target of an edge that does not raise the rank, so irreducible cycles count.
/// Gives `innermost_header` and `outer_header`.
fn headers(predecessors: &[Vec<usize>]) -> [Vec<Option<usize>>; 2] {
    let mut innermost = vec![None; predecessors.len()];
    let mut outer = innermost.clone();
    let mut outermost: Vec<usize> = (0..predecessors.len()).collect();
    // For a header, every block that enters its loop: an irreducible one has side entries.
    let mut entries = predecessors.to_vec();
    for header in (0..predecessors.len()).rev() {
        let mut work = std::mem::take(&mut entries[header]);
        while let Some(start) = work.pop() {
            if start < header {
                entries[header].push(start);
                continue;
            }
            innermost[header] = Some(header);
            let mut block = start;
            while outermost[block] != block {
                block = std::mem::replace(&mut outermost[block], header);
            }
            if block != header {
                (outermost[block], outer[block]) = (header, Some(header));
                innermost[block].get_or_insert(header);
                work.append(&mut entries[block]);
            }
        }
    }
    [innermost, outer]
}
