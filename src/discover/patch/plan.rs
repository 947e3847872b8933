//! Which instructions a patch reuses, and which must have no other user.

use itertools::Itertools;

use crate::rules::{NodeKind, Tree, Trees};
use crate::semantics::{Flags, Form, Op};

/// Its trees have no flags, as one instruction stands for all that are equal but for those.
pub(crate) struct Plan {
    /// Those of the left side that the right side may take as they are.
    reusable: Vec<Tree>,
    /// Those that must go for the fold to pay, each with how often the left side reads it.
    pub(crate) dying: Vec<(Tree, usize)>,
}

impl Plan {
    pub(crate) fn of(Trees { left, right, .. }: &Trees) -> Plan {
        let (left, right) = (bare(left), bare(right));
        let inner = left
            .parts()
            .into_iter()
            .skip(1)
            .filter(|it| it.is_instruction())
            .unique()
            .collect_vec();
        // What is matched may have more flags than the rule names. That is harmless only where its
        // poison would have reached the root, and no division reads it.
        let divides = right.parts().iter().any(|it| it.varies && it.op().is_some_and(Op::divides));
        let strict = if divides { Vec::new() } else { strict_parts(&left) };
        let is_reusable = |it: &&Tree| it.op() == Some(Op::Freeze) || strict.contains(it);
        let mut plan = Plan {
            reusable: inner.iter().copied().filter(is_reusable).cloned().collect(),
            dying: Vec::new(),
        };
        let (mut kept, mut made, mut work) = (Vec::new(), Vec::new(), vec![&right]);
        while let Some(part) = work.pop() {
            if plan.reuses(part) {
                kept.extend(part.parts());
            } else if part.is_instruction() && !made.contains(&part) {
                made.push(part);
                work.extend(&part.args);
            }
        }
        // One new instruction takes the place of the root, which always goes.
        let count = made.iter().map(|it| length(it)).sum::<usize>();
        let mut missing = if count > length(&left) { count + 1 - length(&left) } else { 0 };
        let users = inner.iter().copied().chain([&left]).collect_vec();
        // A larger part holds each smaller one that it reads, so its users come first.
        for part in inner
            .iter()
            .filter(|it| !kept.contains(it))
            .sorted_by_key(|it| usize::MAX - it.parts().len())
        {
            if missing > 0 {
                let reads = users.iter().flat_map(|it| &it.args).filter(|it| it == part).count();
                plan.dying.push(((*part).clone(), reads));
                missing = missing.saturating_sub(length(part));
            }
        }
        plan
    }

    pub(crate) fn reuses(&self, part: &Tree) -> bool {
        self.reusable.contains(&bare(part))
    }

    /// How many uses `part` must have, if it matters.
    pub(crate) fn uses_of(&self, part: &Tree) -> Option<usize> {
        self.dying.iter().find(|it| it.0 == bare(part)).map(|it| it.1)
    }
}

/// `tree` without flags.
pub(crate) fn bare(tree: &Tree) -> Tree {
    let kind = tree.op().map_or(tree.kind, |op| NodeKind::Op(op, Flags::empty()));
    Tree { kind, args: tree.args.iter().map(bare).collect(), ..*tree }
}

/// The overflow bit takes a call and an `extractvalue`.
fn length(instruction: &Tree) -> usize {
    1 + usize::from(instruction.op().is_some_and(|op| op.form() == Form::Overflow))
}

/// The parts whose poison makes `tree` poison.
fn strict_parts(tree: &Tree) -> Vec<&Tree> {
    let passing = match tree.op() {
        Some(Op::Freeze) => 0,
        Some(Op::Select) => 1,
        _ => tree.args.len(),
    };
    [tree].into_iter().chain(tree.args[..passing].iter().flat_map(strict_parts)).collect()
}
