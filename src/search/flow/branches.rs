//! Branches that decide nothing, branches that can test something simpler, and what a branch
//! settles.

use itertools::Itertools;

use super::proposer::{Proposal, Proposer};
use crate::gate::flow::{
    Cut, Edit, arrivals, assumed_before, cases, dying, first_way, settled, way_for,
};
use crate::gate::region::{Code, Place, SEARCH_DEPTH, is_modelled, operation};
use crate::ir::{BlockId, Function, InstId, Kind, Operand, Value};
use crate::semantics::{Flags, Form, Int, Op, evaluate, mask};

/// A larger `switch` keeps what it tests.
const MAX_CASES: usize = 64;
/// A value with more users is not looked at.
const MAX_USERS: u32 = 6;

impl Proposer<'_> {
    /// Nothing follows an assumption of false.
    pub(crate) fn stop(&self, block: BlockId) -> Option<Proposal<Cut>> {
        let call = self.assumptions(block, 0).next()?;
        Some(self.cut("assume-false", block, Cut::Stop(call)))
    }

    /// The calls that assume nothing but what is known.
    pub(crate) fn idle_assumptions(&mut self, block: BlockId) -> Vec<Proposal> {
        let calls = self.assumptions(block, 1).filter(|&it| !self.function.outline(it).has("["));
        calls.map(|it| self.propose("assume-true", Edit::Unassume(it), it, vec![it])).collect()
    }

    fn assumptions(&self, block: BlockId, truth: u128) -> impl Iterator<Item = InstId> {
        self.context.assumes(block).filter(move |&id| {
            !self.function[id].is_deleted()
                && (self.function[id].operands[0].value == Value::Int(truth)
                    || (truth == 1 && assumed_before(self.function, id).is_some()))
        })
    }

    /// A branch on a constant, or on a value that the facts at the branch settle.
    pub(crate) fn jump(&self, block: BlockId) -> Option<Proposal<Cut>> {
        let (function, end) = (self.function, self.function.terminator_id(block));
        let tested = cases(&function[end]).and(function[end].operands.first())?;
        // The search of a condition in this block had the same facts.
        let is_near =
            |id: InstId| function[id].block == block && function[id].kind != Kind::Parameter;
        let width = tested.ty.width().filter(|_| !tested.inst().is_some_and(is_near))?;
        let facts = self.context.facts_at(function, end);
        let (number, _) = settled(function, self.context, (width, tested.value), &facts)?;
        Some(self.cut("settled-branch", block, Cut::Jump(way_for(&function[end], number)?)))
    }

    /// The end of a loop that is left on the first trip.
    pub(crate) fn leave(&self, block: BlockId) -> Option<Proposal<Cut>> {
        let (way, _) = first_way(self.function, self.context, block)?;
        Some(self.cut("single-trip-loop", block, Cut::Leave(way)))
    }

    /// A branch whose ways do nothing and meet again.
    pub(crate) fn bypass(&self, block: BlockId) -> Option<Proposal<Cut>> {
        let (function, jump) = (self.function, self.function.terminator(block));
        let ends = arrivals(function, block, &[]);
        let join = ends.clone().map(|it| it.1).all_equal_value().ok()?;
        let is_idle =
            |phi: InstId| ends.clone().map(|it| function[phi].input(it.0).value).all_equal();
        (!jump.operands.is_empty() && function.phis(join).all(is_idle))
            .then(|| self.cut("idle-branch", block, Cut::Bypass))
    }

    fn cut(&self, name: &str, block: BlockId, cut: Cut) -> Proposal<Cut> {
        let (function, end) = (self.function, self.function.terminator_id(block));
        let first = if let Cut::Stop(call) = cut { call } else { end };
        let tail = function.body(block).skip_while(|&id| id != first);
        self.propose(name, cut, end, tail.chain(dying(function, end, &[])).unique().collect())
    }

    /// Tests the operand of a one-to-one operation instead of its result.
    pub(crate) fn retest(&mut self, block: BlockId) -> Option<Proposal> {
        let (function, end) = (self.function, self.function.terminator_id(block));
        let jump = Some(&function[end]).filter(|it| it.operands.len() <= MAX_CASES)?;
        let tested = jump.operands.first()?.inst().filter(|&id| function[id].use_count() == 1)?;
        let ((op, flags, args), width) =
            (operation(function, tested)?, function[tested].ty.width()?);
        (if jump.kind == Kind::Br { op == Op::Xor } else { self.counts_ir() }).then_some(())?;
        let slot = args.iter().positions(|it| it.inst().is_some()).exactly_one().ok()?;
        let number =
            |it: &Operand| if let Value::Int(number) = it.value { Some(number) } else { None };
        let (constant, narrow) =
            (args.iter().find_map(number).unwrap_or(0), args[slot].ty.width()?);
        let source = |case: u128| {
            let undo = |op| evaluate(op, width, &[case, constant].map(|it| Int::new(width, it)));
            let guess = match (op, slot) {
                (Op::Add, _) => undo(Op::Sub),
                (Op::Sub, 0) => undo(Op::Add),
                (Op::Sub, _) => constant.wrapping_sub(case),
                (Op::Xor, _) => undo(Op::Xor),
                (Op::Shl, 0) => undo(if flags.contains(Flags::NSW) { Op::AShr } else { Op::LShr }),
                (Op::ZExt | Op::SExt, _) => case,
                _ => return None,
            };
            Some(guess & mask(narrow))
        };
        let cases = cases(jump)?.into_iter().map(source).collect::<Option<_>>()?;
        let edit = Edit::Retest { block, value: args[slot].inst()?, cases };
        Some(self.propose("test-the-operand", edit, end, vec![tested, end]))
    }

    /// Gives a constant to the users of a value that a branch has settled for all of them.
    pub(crate) fn substitute(&mut self, block: BlockId) -> Option<Proposal> {
        let (function, jump) = (self.function, self.function.terminator(block));
        let tested =
            jump.operands.first().filter(|_| jump.kind == Kind::Br && self.counts_ir())?.inst()?;
        let (op, _, sides) =
            operation(function, tested).filter(|it| it.0.form() == Form::Predicate)?;
        let sides = sides.iter().filter_map(Operand::inst).collect_vec();
        let is_small = |id: &InstId| function[*id].use_count() <= MAX_USERS;
        let reads_only_sides = |id: &InstId| {
            function[*id].operands.iter().filter_map(Operand::inst).all(|it| sides.contains(&it))
        };
        let neighbours = sides.iter().copied().filter(is_small).flat_map(|it| function.users(it));
        let values = sides.iter().copied().chain(neighbours.filter(reads_only_sides));
        let is_likely = |&id: &InstId| {
            id != tested
                && is_modelled(function, id)
                && (matches!(op, Op::Eq | Op::Ne) || has_few_values(function, id, 2))
        };
        let mut values = values.filter(is_small).filter(is_likely).unique();
        values.find_map(|value| self.substitute_value(block, tested, value))
    }

    fn substitute_value(
        &mut self,
        block: BlockId,
        tested: InstId,
        value: InstId,
    ) -> Option<Proposal> {
        let (function, cfg) = (self.function, &self.function.cfg);
        let end = function.terminator_id(block);
        let users = function.users(value).filter(|&user| user != tested).unique().collect_vec();
        (!users.is_empty() && function.dominates(value, end)).then_some(())?;
        let is_behind = |arm: &BlockId| {
            cfg.predecessors(*arm).exactly_one().is_ok()
                && users.iter().all(|&user| cfg.dominates(*arm, function[user].block))
        };
        let arm = function[end].labels.iter().map(|it| it.0).find(is_behind)?;
        let (facts, width) =
            (self.context.facts_on(function, block, arm), function[value].ty.width()?);
        let (number, _) = settled(function, self.context, (width, Value::Inst(value)), &facts)?;
        // The value must go, so the condition must have a form that does not read it.
        if function.users(value).contains(&tested) {
            let code = Code::of(|code| code.copy(function, tested, Code::value))?;
            let place =
                Place { point: tested, edge: None, depth: SEARCH_DEPTH, doomed: vec![value] };
            let (code, _) = self.improve(&code, &place)?;
            (code.operators().count() <= 1 && !code.reads().contains(&value)).then_some(())?;
        }
        let edit = Edit::Substitute { value, arm, users, number };
        Some(self.propose("settled-value", edit, value, vec![value]))
    }
}

/// Whether an order could leave `id` just one value.
fn has_few_values(function: &Function, id: InstId, depth: u32) -> bool {
    use Op::{SCmp, SMax, SMin, Select, UCmp, UMax, UMin, USubSat};
    operation(function, id).is_some_and(|(op, _, args)| {
        let mut inputs = args.iter().filter_map(Operand::inst);
        matches!(op, SCmp | UCmp | Select | USubSat | SMin | SMax | UMin | UMax)
            || op.form() == Form::Predicate
            || (depth > 1 && inputs.any(|it| has_few_values(function, it, depth - 1)))
    })
}
