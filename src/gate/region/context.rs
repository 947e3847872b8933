//! What branches and `llvm.assume` say about values at a point of a function.
//!
//! Invariant: a fact comes only from an edge or a call that every path to the point has passed.

use std::cell::{OnceCell, RefCell};

use bstr::ByteSlice;
use itertools::Itertools;
use smallvec::SmallVec;

use super::hull::Memo;
use super::operations::operation;
use crate::ir::{BlockId, Function, InstId, Kind, Value};
use crate::semantics::{Op, Range, mask};
use crate::solve::Prover;

/// How many dominating blocks are asked for facts.
const MAX_BLOCKS: usize = 10;
/// How many facts one point is told, nearest first.
const MAX_FACTS: usize = 16;
/// How many intervals may describe the values that take one edge of a `switch`.
const MAX_INTERVALS: usize = 8;
/// The labels of a larger `switch` are not searched where the graph knows the place.
const MAX_SCANNED: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fact {
    /// The value is neither poison nor undef, and equals the number.
    Is(InstId, u128),
    /// The `switch` that tests the value and ends the first block went to the second.
    Case(InstId, BlockId, BlockId),
    /// The value is neither poison nor undef.
    Defined(InstId),
    /// The pointer is poison or not null.
    NonNull(InstId),
    /// The pointer is poison, or this many of its lowest bits are zero.
    Aligned(InstId, u32),
}

pub(crate) type Facts = SmallVec<[Fact; MAX_FACTS]>;

pub(crate) struct Context {
    /// Each call with what its operand bundles say.
    block_to_assumes: Vec<Vec<(InstId, Vec<Bundle>)>>,
    /// Shared instructions that are priced as if they died, in the hope that all their users let go.
    pub(crate) doomed: Vec<InstId>,
    may_lose_blocks: OnceCell<bool>,
    is_rigid: OnceCell<bool>,
    pub(super) prover: Prover,
    /// Whether all proofs get only a small budget.
    pub(crate) is_hurried: bool,
    pub(super) memo: RefCell<Memo>,
}

/// A fact about the operand at this position, whose value may be replaced in the meantime.
type Bundle = (usize, fn(InstId, u32) -> Fact, u32);

impl Context {
    pub(crate) fn of(function: &Function) -> Context {
        let is_assume = |id: &InstId| matches!(&function[*id].kind, Kind::Call { callee, arguments: 1 } if callee == "llvm.assume");
        let assumes = |block| {
            let calls = function.instructions(block).filter(is_assume);
            calls.map(|call| (call, bundles(function, call))).collect()
        };
        Context {
            block_to_assumes: (0..function.blocks.len() as u32).map(BlockId).map(assumes).collect(),
            doomed: Vec::new(),
            may_lose_blocks: OnceCell::new(),
            is_rigid: OnceCell::new(),
            prover: Prover::default(),
            is_hurried: false,
            memo: RefCell::default(),
        }
    }

    pub(crate) fn proving_by(self, prover: Prover) -> Context {
        Context { prover, ..self }
    }

    /// Whether edges and blocks may go.
    pub(crate) fn may_lose_blocks(&self, function: &Function) -> bool {
        *self.may_lose_blocks.get_or_init(|| function.may_lose_blocks())
    }

    /// Whether instructions must stay in their blocks, and edges lead where they do.
    pub(crate) fn is_rigid(&self, function: &Function) -> bool {
        *self.is_rigid.get_or_init(|| function.is_rigid())
    }

    /// Follows the assumptions to the blocks that they are now in.
    pub(in crate::gate) fn refile(&mut self, function: &Function) {
        let all = self.block_to_assumes.iter_mut().flat_map(std::mem::take);
        let live = all.filter(|it| !function[it.0].is_deleted());
        let in_order = live.sorted_by_key(|it| function.position(it.0));
        self.block_to_assumes.resize(function.blocks.len(), Vec::new());
        in_order.for_each(|it| self.block_to_assumes[function[it.0].block.index()].push(it));
    }

    /// The calls of `llvm.assume` in `block`. Some may have been deleted.
    pub(crate) fn assumes(&self, block: BlockId) -> impl Iterator<Item = InstId> {
        self.block_to_assumes[block.index()].iter().map(|it| it.0)
    }

    /// What the operand bundles of `call` say, if it is an assumption.
    pub(crate) fn bundled(&self, function: &Function, call: InstId) -> impl Iterator<Item = Fact> {
        let assumes = &self.block_to_assumes[function[call].block.index()];
        let found = assumes
            .binary_search_by_key(&function.position(call), |it| function.position(it.0))
            .ok();
        let fact = move |&(at, fact, number): &Bundle| {
            Some(fact(function[call].operands[at].inst()?, number))
        };
        found.into_iter().flat_map(|at| &assumes[at].1).filter_map(fact)
    }

    /// What holds just before `point`.
    pub(crate) fn facts_at(&self, function: &Function, point: InstId) -> Facts {
        let mut facts = Facts::new();
        self.add_dominating(function, point, &mut facts);
        facts
    }

    /// What holds as control goes from `from` to `to`, before the phis there.
    pub(crate) fn facts_on(&self, function: &Function, from: BlockId, to: BlockId) -> Facts {
        self.facts_toward(function, function.terminator_id(from), Some(to))
    }

    /// What holds just before `point` in the runs that leave its block for `to`.
    pub(super) fn facts_toward(
        &self,
        function: &Function,
        point: InstId,
        to: Option<BlockId>,
    ) -> Facts {
        let mut facts = Facts::new();
        split(function, to.and_then(|to| on_edge(function, function[point].block, to)), &mut facts);
        self.add_dominating(function, point, &mut facts);
        facts
    }

    fn add_dominating(&self, function: &Function, point: InstId, facts: &mut Facts) {
        let start = function[point].block;
        let dominators =
            std::iter::successors(Some(start), |&block| function.cfg.immediate_dominator(block));
        for block in dominators.take(MAX_BLOCKS) {
            let assumes = &self.block_to_assumes[block.index()];
            let passed =
                assumes.partition_point(|it| block != start || function.dominates(it.0, point));
            let calls = assumes[..passed].iter().rev().take(MAX_FACTS);
            for &(call, _) in calls.filter(|it| !function[it.0].is_deleted()) {
                split(function, function[call].operands[0].inst().map(|id| Fact::Is(id, 1)), facts);
                self.bundled(function, call).for_each(|fact| split(function, Some(fact), facts));
            }
            split(function, on_entry(function, block), facts);
        }
    }
}

/// What the only edge into `block` tells. Edges from inside its own loop come after that one.
fn on_entry(function: &Function, block: BlockId) -> Option<Fact> {
    let cfg = &function.cfg;
    let entries = cfg.predecessors(block).filter(|&from| !cfg.dominates(block, from));
    on_edge(function, entries.dedup().exactly_one().ok()?, block)
}

fn on_edge(function: &Function, from: BlockId, to: BlockId) -> Option<Fact> {
    let branch = function.terminator(from);
    let tested = branch.operands.first()?.inst()?;
    // Each case of a large switch would otherwise read all the others.
    let leads_there = |&at: &usize| {
        branch.labels.len() > MAX_SCANNED && branch.labels.get(at).is_some_and(|it| it.0 == to)
    };
    let scan = || branch.labels.iter().positions(|label| label.0 == to).exactly_one().ok();
    let position = function.cfg.slot(to).filter(leads_there).or_else(scan);
    match (&branch.kind, position.and_then(|at| branch.operands.get(at)).map(|case| case.value)) {
        (Kind::Br, _) => Some(Fact::Is(tested, (position? == 0).into())),
        (Kind::Switch, Some(Value::Int(case))) => Some(Fact::Is(tested, case)),
        (Kind::Switch, _) => Some(Fact::Case(tested, from, to)),
        _ => None,
    }
}

/// Intervals that hold every value for which the `switch` that ends `from` goes to `to`.
pub(super) fn case_ranges(function: &Function, from: BlockId, to: BlockId) -> Option<Vec<Range>> {
    let switch = function.terminator(from);
    let (width, is_default) = (switch.operands[0].ty.width()?, switch.labels[0].0 == to);
    let cases = switch.operands.iter().zip(&switch.labels).skip(1);
    let number = |value| if let Value::Int(number) = value { Some(number) } else { None };
    // For the default these are the values that go elsewhere.
    let listed = cases.filter(|it| (it.1.0 == to) != is_default).map(|it| number(it.0.value));
    let mut runs: Vec<(u128, u128)> = Vec::new();
    for case in listed.collect::<Option<Vec<_>>>()?.into_iter().sorted() {
        match runs.last_mut() {
            Some(run) if run.1 + 1 == case => run.1 = case,
            _ => runs.push((case, case)),
        }
    }
    if runs.len() > MAX_INTERVALS && !is_default {
        runs[MAX_INTERVALS - 1].1 = runs[runs.len() - 1].1;
    }
    runs.truncate(MAX_INTERVALS);
    let after = |last: u128| last.wrapping_add(1) & mask(width);
    let ranges: Vec<Range> = if is_default {
        let gaps = runs.iter().zip(runs.iter().cycle().skip(1));
        gaps.map(|(run, next)| Range { start: after(run.1), end: next.0 }).collect()
    } else {
        runs.iter().map(|run| Range { start: run.0, end: after(run.1) }).collect()
    };
    // Equal ends are no value after the default, but every value after a case.
    let ranges = ranges.into_iter().filter(|it| it.start != it.end).collect_vec();
    (!ranges.is_empty()).then_some(ranges)
}

/// Adds `fact`, or its parts if it is a conjunction.
fn split(function: &Function, fact: Option<Fact>, facts: &mut Facts) {
    let mut work: SmallVec<[Fact; 4]> = fact.into_iter().collect();
    for _ in 0..MAX_FACTS {
        let Some(fact) = work.pop().filter(|_| facts.len() < MAX_FACTS) else { return };
        let Fact::Is(id, value) = fact else {
            facts.push(fact);
            continue;
        };
        let logic = operation(function, id).filter(|_| function[id].ty.width() == Some(1));
        let parts = match (logic.map(|(op, _, args)| (op, args)), value) {
            (Some((Op::And, [a, b])), 1) | (Some((Op::Or, [a, b])), 0) => [a, b],
            (Some((Op::Select, [a, b, other])), 1) if other.value == Value::Int(0) => [a, b],
            (Some((Op::Select, [a, other, b])), 0) if other.value == Value::Int(1) => [a, b],
            (Some((Op::Xor, [a, b])), _) if b.value == Value::Int(1) => {
                work.extend(a.inst().map(|inverse| Fact::Is(inverse, value ^ 1)));
                continue;
            }
            _ => {
                facts.push(fact);
                continue;
            }
        };
        work.extend(parts.iter().filter_map(|part| Some(Fact::Is(part.inst()?, value))));
    }
}

/// A constant of the integer type `ty`, which LLVM cuts to that type's width, unless it is zero.
fn positive(ty: &[u8], digits: &[u8]) -> Option<u32> {
    let width: u32 = ty.strip_prefix(b"i")?.to_str().ok()?.parse().ok()?;
    let number = digits.to_str().ok()?.parse::<u32>().ok()? & mask(width.clamp(1, 32)) as u32;
    (number > 0).then_some(number)
}

/// Reads the bundles of the forms `"tag"(type %value)` and `"tag"(ptr %value, type number)`.
fn bundles(function: &Function, call: InstId) -> Vec<Bundle> {
    let operands = &function[call].operands;
    if operands.len() == 1 || function[call].is_deleted() {
        return Vec::new();
    }
    let words = function.outline(call).words;
    // Metadata among the operands would shift their positions.
    if words.iter().filter(|word| **word == b"_").count() != operands.len() {
        return Vec::new();
    }
    let mut found: Vec<Bundle> = Vec::new();
    let mut position = 0;
    for (at, word) in words.iter().enumerate() {
        position += usize::from(*word == b"_");
        match words[at..] {
            [b"\"noundef\"", b"(", _, b"_", b")", ..] => {
                found.push((position, |id, _| Fact::Defined(id), 0))
            }
            [b"\"nonnull\"", b"(", b"ptr", b"_", b")", ..] => {
                found.push((position, |id, _| Fact::NonNull(id), 0))
            }
            [b"\"dereferenceable\"", b"(", b"ptr", b"_", b",", ty, bytes, b")", ..]
                if positive(ty, bytes).is_some()
                    && function.attribute("null_pointer_is_valid").is_none() =>
            {
                found.push((position, |id, _| Fact::NonNull(id), 0))
            }
            [b"\"align\"", b"(", b"ptr", b"_", b",", ty, bytes, b")", ..] => {
                let zeros = positive(ty, bytes).filter(|it| it.is_power_of_two()).map(u32::ilog2);
                found.extend(zeros.map(|zeros| (position, Fact::Aligned as _, zeros)));
            }
            _ => {}
        }
    }
    found
}
