//! Checks the edits of branches and assumptions.

use itertools::Itertools;

use super::check::Checker;
use super::edit::Cut;
use super::first_trip::first_way;
use crate::gate::region::{Claim, Code, Context, Fact};
use crate::ir::{BlockId, Function, Inst, InstId, Kind, Operand, Value};
use crate::semantics::{Op, mask};
use crate::solve::Method;

/// How many empty blocks an edge is followed through.
const MAX_EMPTY: usize = 8;

/// Where a block will jump, and whose phi inputs it has there. `None` is `unreachable`.
pub(super) type Target = Option<(BlockId, BlockId)>;

/// `follow` for each way out of `block`, but for those of a `switch` that no defined run takes.
pub(crate) fn arrivals<'f>(
    function: &'f Function,
    block: BlockId,
    ignored: &'f [InstId],
) -> impl Iterator<Item = (BlockId, BlockId)> + Clone + 'f {
    let jump = function.terminator(block);
    let is_dead_end =
        |to| function.body(to).next().is_some_and(|it| function[it].kind == Kind::Unreachable);
    let ways =
        jump.labels.iter().filter(move |way| jump.kind != Kind::Switch || !is_dead_end(way.0));
    ways.map(move |way| follow(function, (block, way.0), ignored))
}

/// The last edge of the way that begins with `edge` and passes only blocks that have no other
/// predecessor and do nothing but `ignored`.
fn follow(function: &Function, edge: (BlockId, BlockId), ignored: &[InstId]) -> (BlockId, BlockId) {
    let onward = |&(_, block): &(BlockId, BlockId)| {
        let jump = function.terminator(block);
        let is_idle = |id: InstId| function[id].kind == Kind::Debug || ignored.contains(&id);
        let is_empty = jump.kind == Kind::Br
            && jump.operands.is_empty()
            && function.cfg.predecessors(block).exactly_one().is_ok()
            && function.instructions(block).rev().skip(1).all(is_idle);
        is_empty.then(|| (block, jump.labels[0].0))
    };
    std::iter::successors(Some(edge), onward).take(MAX_EMPTY).last().unwrap_or(edge)
}

/// The number that `value` is proved to be unless it is poison, given `facts`.
pub(crate) fn settled(
    function: &Function,
    context: &Context,
    (width, value): (u32, Value),
    facts: &[Fact],
) -> Option<(u128, Method)> {
    let mut claim = Claim::new(function, context);
    let term = claim.value(width, value, 2);
    (claim.given(facts) || matches!(value, Value::Int(_))).then(|| claim.number(term))?
}

impl<'c> Checker<'c> {
    /// A cut takes away only runs that cannot happen, or a choice that makes no difference.
    pub(super) fn cuts(&self, block: BlockId, cut: Cut) -> Option<(Method, Target)> {
        let (function, end) = (self.function, self.function.terminator_id(block));
        (self.is_live(end) && self.context.may_lose_blocks(function)).then_some(())?;
        match cut {
            Cut::Jump(way) => {
                let (jump, facts) = (self.branch(block)?, self.context.facts_at(function, end));
                let (number, method) = self.number(&jump.operands[0], &facts)?;
                (way_for(jump, number)? == way).then(|| (method, Some((jump.labels[way].0, block))))
            }
            Cut::Leave(way) => {
                let (taken, method) = first_way(function, self.context, block)?;
                (taken == way).then(|| (method, Some((function[end].labels[way].0, block))))
            }
            Cut::Bypass => {
                self.branch(block)?;
                let ends = arrivals(function, block, &[]).collect_vec();
                let first = ends.first()?;
                // Constants that are kept as text are the same only on the same edge.
                let arrival = |&(last, to): &(BlockId, BlockId)| {
                    let inputs = function.phis(to).map(|phi| function[phi].input(last).value);
                    (to, inputs.map(|it| (it, (it == Value::Other).then_some(last))).collect_vec())
                };
                let method = self.alike(ends.iter().map(|end| [first, end].map(arrival)))?;
                Some((method, Some((first.1, first.0))))
            }
            Cut::Stop(call) => {
                let is_plain = matches!(
                    function[end].kind,
                    Kind::Br | Kind::Switch | Kind::Ret | Kind::Unreachable
                );
                let method = self.assumes(call, 0)?;
                (is_plain && function[call].block == block).then_some((method, None))
            }
        }
    }

    /// Proves that `call` assumes the constant `truth`.
    pub(super) fn assumes(&self, call: InstId, truth: u128) -> Option<Method> {
        let inst = &self.function[call];
        (self.is_live(call) && self.context.assumes(inst.block).contains(&call)).then_some(())?;
        let facts = (truth == 1).then(|| assumed_before(self.function, call)).flatten();
        self.number(&inst.operands[0], facts.as_slice()).filter(|it| it.0 == truth).map(|it| it.1)
    }

    /// The branch tests a one-to-one operation on `value`, which takes `new` to its cases.
    pub(super) fn retests(&self, block: BlockId, value: InstId, new: &[u128]) -> Option<Method> {
        let (function, jump) = (self.function, self.branch(block)?);
        let tested = jump.operands[0].inst()?;
        let step = Code::of(|code| code.copy(function, tested, Code::value))?;
        let (term, narrow) = (&step.terms[step.root], function[value].ty.width()?);
        let is_input = |id: &_| step.leaf(*id) == Some(Value::Inst(value));
        let input = term.args.iter().copied().filter(is_input).exactly_one().ok()?;
        let op = term.op().filter(|&op| op != Op::Freeze && !op.divides())?;
        let image = |&case: &u128| {
            let folded = step.folded(step.root, Some((input, case)));
            folded.terms[folded.root].constant().filter(|_| case <= mask(narrow))
        };
        let is_inverse = jump.kind == Kind::Switch || (narrow, new) == (1, &[0]);
        (is_inverse && new.iter().map(image).collect::<Option<Vec<_>>>()? == cases(jump)?)
            .then_some(())?;

        let mut claim = Claim::new(function, self.context);
        let operands = [(); 2].map(|()| claim.variable(narrow));
        let [first, second] = operands.map(|operand| {
            let arg = |&id: &_| match &step.terms[id] {
                _ if id == input => Some(operand),
                other => Some(claim.constant(other.width, other.constant()?)),
            };
            let args = term.args.iter().map(arg).collect::<Option<Vec<_>>>()?;
            Some(claim.operation(op, term.flags(), term.width, &args))
        });
        let [before, after] = [operands, [first?, second?]].map(|it| claim.compare(Op::Eq, it));
        let is_one_to_one = claim.compare(Op::Eq, [before, after]);
        claim.holds(is_one_to_one)
    }

    pub(super) fn substitutes(
        &self,
        value: InstId,
        arm: BlockId,
        users: &[InstId],
        number: u128,
    ) -> Option<Method> {
        let (function, cfg) = (self.function, &self.function.cfg);
        let from = cfg.predecessors(arm).exactly_one().ok()?;
        let is_behind = |&user: &InstId| {
            function[user].kind != Kind::Phi && cfg.dominates(arm, function[user].block)
        };
        (function.is_fixed_before(Value::Inst(value), arm) && users.iter().all(is_behind))
            .then_some(())?;
        let (facts, width) =
            (self.context.facts_on(function, from, arm), function[value].ty.width()?);
        let (only, method) = settled(function, self.context, (width, Value::Inst(value)), &facts)?;
        (only == number).then_some(method)
    }

    fn number(&self, operand: &Operand, facts: &[Fact]) -> Option<(u128, Method)> {
        settled(self.function, self.context, (operand.ty.width()?, operand.value), facts)
    }

    /// The end of `block`, if it tests a value.
    fn branch(&self, block: BlockId) -> Option<&'c Inst<'c>> {
        let jump = self.function.terminator(block);
        let tests = matches!(jump.kind, Kind::Br | Kind::Switch) && !jump.operands.is_empty();
        (tests && self.function.cfg.rank(block).is_some()).then_some(jump)
    }
}

/// The numbers that a branch or a `switch` compares with.
pub(crate) fn cases(jump: &Inst) -> Option<Vec<u128>> {
    let number = |it: &Operand| if let Value::Int(number) = it.value { Some(number) } else { None };
    match jump.kind {
        Kind::Br => Some(vec![1]),
        Kind::Switch => jump.operands[1..].iter().map(number).collect(),
        _ => None,
    }
}

/// The position of the label that a branch or a `switch` takes for `number`.
pub(crate) fn way_for(jump: &Inst, number: u128) -> Option<usize> {
    Some(match cases(jump)?.iter().position(|&case| case == number) {
        case if jump.kind == Kind::Br => usize::from(case.is_none()),
        case => case.map_or(0, |at| at + 1),
    })
}

/// The fact that an earlier call has assumed the condition of `call`.
pub(crate) fn assumed_before(function: &Function, call: InstId) -> Option<Fact> {
    let condition = function[call].operands[0].inst()?;
    let assumes_it = |user: InstId| {
        function[user].kind == function[call].kind
            && function[user].operands[0].inst() == Some(condition)
            && function.dominates(user, call)
    };
    function.users(condition).any(assumes_it).then_some(Fact::Is(condition, 1))
}
