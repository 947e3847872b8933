//! Branches that decide nothing, and branches that can test something simpler.

use itertools::Itertools;

use super::Flow;
use super::record::dying;
use super::sketch::{Part, Sketch};
use crate::gate::region::{Claim, Fact, operation};
use crate::ir::{BlockId, Function, InstId, Kind, Operand, Type, Value};
use crate::semantics::{Flags, Int, Op, evaluate, mask};
use crate::solve::Method;

/// How many empty blocks an edge is followed through.
const MAX_EMPTY: usize = 8;
/// A larger `switch` keeps what it tests.
const MAX_CASES: usize = 64;

/// A proved change to the end of a block.
pub(super) struct Cut {
    name: &'static str,
    method: Method,
    /// Where the block now goes, and whose phi inputs it has there. `None` is `unreachable`.
    to: Option<(BlockId, BlockId)>,
    /// The first instruction to go, with all up to the terminator.
    from: InstId,
}

/// The last edge of the way that begins with `edge` and passes only blocks that have no other
/// predecessor and do nothing but `ignored`.
pub(super) fn follow(
    function: &Function,
    edge: (BlockId, BlockId),
    ignored: &[InstId],
) -> (BlockId, BlockId) {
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

impl Flow<'_, '_> {
    /// Makes the cuts that `find` gives. All are found first, while the control flow is known.
    /// They hold together, since each removes only runs that cannot happen or an idle choice.
    pub(super) fn each_branch(&mut self, find: fn(&Self, BlockId) -> Option<Cut>) {
        let blocks = self.function.cfg.order().iter();
        let cuts = blocks.filter_map(|&block| Some((block, find(self, block)?))).collect_vec();
        if cuts.is_empty() || !self.function.may_lose_blocks() {
            return;
        }
        for (block, cut) in cuts {
            let (function, end) = (&*self.function, self.function.terminator_id(block));
            let tail = function.instructions(block).skip_while(|&id| id != cut.from);
            let erased = tail.take_while(|&id| id != end).collect_vec();
            let shown = erased.iter().copied().filter(|&id| function[id].kind != Kind::Debug);
            let before = shown.chain(dying(function, end, &[])).unique().collect_vec();
            let change = self.open(cut.name, end, &before, cut.method);
            self.function.jump(block, cut.to);
            self.function.erase(&erased);
            self.close(change, &[end]);
        }
        self.function.prune();
    }

    /// Nothing follows an assumption of false.
    pub(super) fn cut_at_assumption(&self, block: BlockId) -> Option<Cut> {
        let function = &*self.function;
        let is_false = |id: &InstId| {
            !function[*id].is_deleted() && function[*id].operands[0].value == Value::Int(0)
        };
        let from = self.context.assumes(block).find(is_false)?;
        let is_plain = matches!(
            function.terminator(block).kind,
            Kind::Br | Kind::Switch | Kind::Ret | Kind::Unreachable
        );
        is_plain.then_some(Cut { name: "assume-false", method: Method::Exhaustive, to: None, from })
    }

    /// Deletes the calls that assume true, and nothing else.
    pub(super) fn drop_idle_assumptions(&mut self, block: BlockId) {
        for call in self.context.assumes(block).collect_vec() {
            let inst = &self.function[call];
            if let [Operand { value: Value::Int(1), .. }] = inst.operands[..]
                && !inst.is_deleted()
                && !self.function.outline(call).has("[")
            {
                let change = self.open("assume-true", call, &[call], Method::Exhaustive);
                self.function.erase(&[call]);
                self.close(change, &[]);
            }
        }
    }

    /// A branch on a constant, or on a value that the facts at the branch settle.
    pub(super) fn settle_branch(&self, block: BlockId) -> Option<Cut> {
        let (function, from) = (&*self.function, self.function.terminator_id(block));
        let jump = Some(&function[from]).filter(|it| matches!(it.kind, Kind::Br | Kind::Switch))?;
        let (tested, cases) = jump.operands.split_first()?;
        cases.iter().all(|case| matches!(case.value, Value::Int(_))).then_some(())?;
        let (number, method) = match tested.value {
            Value::Int(number) => (number, Method::Exhaustive),
            // The search of a condition in this block had the same facts.
            Value::Inst(id)
                if function[id].block != block || function[id].kind == Kind::Parameter =>
            {
                self.settled(id, &self.context.facts_at(function, from))?
            }
            _ => return None,
        };
        let case = cases.iter().position(|case| case.value == Value::Int(number));
        let way = if jump.kind == Kind::Br {
            usize::from(number == 0)
        } else {
            case.map_or(0, |at| at + 1)
        };
        Some(Cut { name: "settled-branch", method, to: Some((jump.labels[way].0, block)), from })
    }

    /// The number that `facts` leave for `id`.
    pub(super) fn settled(&self, id: InstId, facts: &[Fact]) -> Option<(u128, Method)> {
        let mut claim = Claim::new(self.function, self.context);
        let term = claim.value(self.function[id].ty.width()?, Value::Inst(id), 2);
        claim.given(facts).then(|| claim.number(term))?
    }

    /// A branch whose ways all lead to one block with the same phi inputs.
    pub(super) fn bypass(&self, block: BlockId) -> Option<Cut> {
        let (function, from) = (&*self.function, self.function.terminator_id(block));
        let jump = &function[from];
        (matches!(jump.kind, Kind::Br | Kind::Switch) && !jump.operands.is_empty()).then_some(())?;
        let mut ends = jump.labels.iter().map(|way| follow(function, (block, way.0), &[]));
        let (last, join) = ends.next()?;
        let is_alike = |(other, to): (BlockId, BlockId)| {
            let inputs = |phi: InstId| [last, other].map(|from| function[phi].input(from).value);
            to == join
                && function
                    .phis(join)
                    .map(inputs)
                    .all(|[a, b]| last == other || (a == b && a != Value::Other))
        };
        let cut =
            Cut { name: "idle-branch", method: Method::Exhaustive, to: Some((join, last)), from };
        ends.all(is_alike).then_some(cut)
    }

    /// Tests the operand of a one-to-one operation instead of its result.
    pub(super) fn retest(&mut self, block: BlockId) -> Option<()> {
        let (function, end) = (&*self.function, self.function.terminator_id(block));
        let jump = Some(&function[end]).filter(|it| matches!(it.kind, Kind::Br | Kind::Switch))?;
        let tested = jump.operands.first()?.inst().filter(|&id| function[id].use_count() == 1)?;
        let (op, flags, args) = operation(function, tested)?;
        let (slot, input) = args
            .iter()
            .enumerate()
            .filter(|it| !matches!(it.1.value, Value::Int(_)))
            .exactly_one()
            .ok()?;
        let (narrow, value) = (input.ty.width()?, Value::Inst(input.inst()?));
        let number =
            |it: &Operand| if let Value::Int(number) = it.value { Some(number) } else { None };
        let step = Step {
            op,
            flags,
            slot,
            narrow,
            width: function[tested].ty.width()?,
            constant: args.iter().find_map(number),
        };
        let cases: Vec<u128> = if jump.kind == Kind::Br {
            (op == Op::Xor).then(|| vec![1])?
        } else {
            (self.counts_ir() && jump.operands.len() <= MAX_CASES).then_some(())?;
            jump.operands[1..].iter().map(number).collect::<Option<_>>()?
        };
        let sources: Vec<u128> =
            cases.iter().map(|&case| step.source(case)).collect::<Option<_>>()?;
        let method =
            self.is_one_to_one(&step).filter(|_| jump.kind == Kind::Switch || sources == [0])?;
        let change = self.open("test-the-operand", end, &[tested, end], method);
        match jump.kind {
            Kind::Br => self.function.invert(end, value),
            _ => self.function.retest(end, &Type::Int(narrow), value, &sources),
        }
        self.close(change, &[end]);
        Some(())
    }

    /// Proves that two results are equal only if their operands are, where neither result is poison.
    fn is_one_to_one(&self, step: &Step) -> Option<Method> {
        let mut claim = Claim::new(self.function, self.context);
        let operands = [(); 2].map(|()| claim.variable(step.narrow));
        let constant = step.constant.map(|it| claim.constant(step.narrow, it));
        let results = operands
            .map(|it| claim.operation(step.op, step.flags, step.width, &step.args(it, constant)));
        let [before, after] = [operands, results].map(|sides| claim.compare(Op::Eq, sides));
        let alike = claim.compare(Op::Eq, [before, after]);
        claim.holds(alike)
    }
}

/// An operation on one value, which is its operand `slot`.
struct Step {
    op: Op,
    flags: Flags,
    slot: usize,
    /// The width of the operands.
    narrow: u32,
    width: u32,
    constant: Option<u128>,
}

impl Step {
    fn args<T: Copy>(&self, input: T, constant: Option<T>) -> Vec<T> {
        let mut args = Vec::from_iter(constant);
        args.insert(self.slot, input);
        args
    }

    /// An operand that gives `result` and no poison.
    fn source(&self, result: u128) -> Option<u128> {
        let (constant, wide) = (self.constant.unwrap_or(0), |it| Int::new(self.width, it));
        let undo = |op| evaluate(op, self.width, &[wide(result), wide(constant)]);
        let guess = match (self.op, self.slot) {
            (Op::Add, _) => undo(Op::Sub),
            (Op::Sub, 0) => undo(Op::Add),
            (Op::Sub, _) => constant.wrapping_sub(result),
            (Op::Xor, _) => undo(Op::Xor),
            (Op::Shl, 0) => undo(if self.flags.contains(Flags::NSW) { Op::AShr } else { Op::LShr }),
            (Op::ZExt | Op::SExt, _) => result,
            _ => return None,
        } & mask(self.narrow);
        let known = |number| Part::Known(self.narrow, Value::Int(number));
        let args = self.args(known(guess), self.constant.map(known));
        let image = Sketch::default().add(self.op, self.flags, self.width, &args);
        (image == Part::Known(self.width, Value::Int(result))).then_some(guess)
    }
}
