//! Where the labels of an edited function stand, and how its blocks and values are numbered.
//!
//! Invariant: a label of the text stays where it is. It names the block that now starts there, or
//! goes if none does.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::dialect::Dialect;
use super::function::{BlockId, Function, InstId, Kind, Name};
use super::lexer::Span;

/// What has become of a block of the text.
#[derive(Clone, Copy)]
pub(super) enum Fate {
    Gone,
    /// It goes on with the block before it.
    Joined,
    Starts(BlockId),
}

pub(super) struct Labels {
    /// For each block of the text.
    pub(super) fates: Vec<Fate>,
    /// For each block.
    pub(super) names: Vec<Name>,
    /// The blocks that need a new label, by the terminator before them.
    pub(super) end_to_next: FxHashMap<InstId, BlockId>,
    /// Only the numbers that change.
    pub(super) old_to_new_number: FxHashMap<u32, u32>,
}

impl Labels {
    pub(super) fn of(function: &Function, dialect: Dialect) -> Labels {
        let all = || (0..).map(BlockId).zip(&function.blocks);
        let mut names = all().map(|it| it.1.name).collect_vec();
        let parts = all().filter(|it| it.1.insts.is_empty());
        let mut end_to_next: FxHashMap<_, _> = parts.map(|(id, part)| (part.end, id)).collect();
        let (mut fates, mut in_order, mut current) = (Vec::new(), Vec::new(), BlockId::default());
        for (own, block) in all().filter(|it| !it.1.text.is_empty()) {
            let written = function.written(block.text.clone()).collect_vec();
            let fate = match written.first().map(|&id| function[id].block) {
                _ if !block.is_gone => Fate::Starts(own),
                None => Fate::Gone,
                Some(first) if first == current => Fate::Joined,
                Some(first) => Fate::Starts(first),
            };
            if let Fate::Starts(first) = fate {
                (names[first.index()], current) = (block.name, first);
                in_order.push(block.name);
            }
            for (&end, &next) in written.iter().tuple_windows() {
                if function[next].block != function[end].block {
                    current = function[next].block;
                    end_to_next.insert(end, current);
                }
            }
            in_order.extend(written.iter().map(|&id| function[id].name));
            fates.push(fate);
        }
        let old_to_new_number = renumber(function, &in_order, dialect);
        Labels { fates, names, end_to_next, old_to_new_number }
    }
}

/// Numbers `names` anew, if this LLVM, a number left implicit or a move needs that. The first
/// name is that of the entry.
fn renumber(function: &Function, names: &[Name], dialect: Dialect) -> FxHashMap<u32, u32> {
    let number = |name: &Name| if let Name::Numbered(it, _) = *name { Some(it) } else { None };
    let is_implicit = |name: &Name| matches!(*name, Name::Numbered(_, it) if it == Span::default());
    let numbers = names.iter().filter_map(number);
    if dialect.is_lenient() && !names[1..].iter().any(is_implicit) && numbers.clone().is_sorted() {
        return FxHashMap::default();
    }
    let parameters = function.insts.iter().take_while(|inst| inst.kind == Kind::Parameter);
    let first = parameters.filter_map(|inst| number(&inst.name)).last().map_or(0, |last| last + 1);
    numbers.zip(first..).filter(|(old, new)| old != new).collect()
}
