//! Reads an expression of phis as code without them: with a `select` for each, or on one edge.
//!
//! Both rest on one property of SSA. A value that is computed before a block keeps its value from
//! the edge into that block to any instruction that the block dominates. So does a pure function
//! of such values, wherever it is computed. A `freeze` is no function, and is never copied.

use itertools::Itertools;

use crate::gate::region::{Code, Place, SEARCH_DEPTH};
use crate::ir::{BlockId, Function, InstId, Kind, Operand, Type, Value};
use crate::semantics::Op;
use crate::semantics::term::TermId;

/// How many instructions one edit counts on removing.
const MAX_DYING: usize = 24;
/// How many instructions are copied from an expression, and how many from the arms of its phis.
const MAX_COPIED: usize = 4;
/// How many selects may stand for the phis of one expression.
const MAX_SELECTS: usize = 3;
/// How many more, where a `switch` chooses among constants.
const MAX_CASES: usize = 6;

/// `root` and what only it needs, were it replaced by something that reads `kept`.
pub(crate) fn dying(function: &Function, root: InstId, kept: &[InstId]) -> Vec<InstId> {
    let (mut dying, mut reads, mut next) = (vec![root], Vec::new(), 0);
    while let Some(&user) = dying.get(next).filter(|_| next < MAX_DYING) {
        next += 1;
        for used in function[user].operands.iter().take(MAX_DYING).filter_map(Operand::inst) {
            reads.push(used);
            let count = reads.iter().filter(|&&read| read == used).count();
            if count == function[used].use_count() as usize
                && (function[used].is_pure() || function[used].kind == Kind::Phi)
                && !kept.contains(&used)
                && !dying.contains(&used)
            {
                dying.push(used);
            }
        }
    }
    dying
}

/// Whether code may be put before the terminators that lead to `block`, and after its phis.
pub(crate) fn has_plain_edges(function: &Function, block: BlockId) -> bool {
    let mut jumps = function.cfg.predecessors(block).map(|from| function.terminator(from));
    jumps.all(|jump| matches!(jump.kind, Kind::Br | Kind::Switch))
}

/// What `root` will be if control goes from `from` to `block`, and where that could be computed.
pub(crate) fn on_edge(
    function: &Function,
    root: InstId,
    (from, block): (BlockId, BlockId),
) -> Option<(Code, Place)> {
    let mut reader = Reader::new(function, root);
    let width = function[root].ty.width()?;
    let code = Code::of(|code| reader.on_edge(code, (from, block), width, Value::Inst(root)))?;
    let place = Place::on_edge(function, from, block, SEARCH_DEPTH);
    Some((code, Place { doomed: reader.doomed, ..place }))
}

/// An expression with a `select` for each phi that only it needs.
pub(crate) struct Selects {
    pub(crate) code: Code,
    /// Where it could be computed.
    pub(crate) place: Place,
    /// Those whose conditions it reads, the outermost first.
    pub(crate) branches: Vec<InstId>,
}

impl Selects {
    /// `None` if `root` needs no such phi.
    pub(crate) fn of(function: &Function, root: InstId) -> Option<Selects> {
        let (mut reader, inst) = (Reader::new(function, root), &function[root]);
        let code = Code::of(|code| reader.expression(code, inst.ty.width()?, Value::Inst(root)))?;
        let point = if inst.kind == Kind::Phi { function.body(inst.block).next()? } else { root };
        let Reader { doomed, branches, .. } = reader;
        let place = Place { point, edge: None, depth: SEARCH_DEPTH, doomed };
        (!branches.is_empty()).then_some(Selects { code, place, branches })
    }
}

/// Its recursions end when the room does.
struct Reader<'r> {
    function: &'r Function<'r>,
    root: InstId,
    doomed: Vec<InstId>,
    branches: Vec<InstId>,
    room: usize,
    room_in_arms: usize,
    selects: usize,
}

impl<'r> Reader<'r> {
    fn new(function: &'r Function<'r>, root: InstId) -> Reader<'r> {
        let (doomed, branches) = (dying(function, root, &[]), Vec::new());
        let (room, room_in_arms, selects) = (MAX_COPIED, MAX_COPIED, MAX_SELECTS);
        Reader { function, root, doomed, branches, room, room_in_arms, selects }
    }

    fn on_edge(
        &mut self,
        code: &mut Code,
        edge @ (from, block): (BlockId, BlockId),
        width: u32,
        value: Value,
    ) -> Option<TermId> {
        let function = self.function;
        let (Value::Inst(id), false) = (value, function.is_fixed_before(value, block)) else {
            return code.value(width, value);
        };
        let input = |id: InstId| {
            let inst = &function[id];
            (inst.kind == Kind::Phi && inst.block == block).then(|| inst.input(from))
        };
        match &function[id].kind {
            Kind::Phi => code.value(width, input(id)?.value),
            Kind::ExtractValue(path) => {
                let whole = input(function[id].operands[0].inst()?)?;
                let (&[index], Type::Struct(fields)) = (&path[..], &whole.ty) else { return None };
                (whole.inst().is_none() && fields.iter().all(|it| it.width().is_some()))
                    .then(|| code.value(width, function.constant_fields(whole)?[index as usize]))?
            }
            &Kind::Op(op, _)
                if id == self.root || (op != Op::Freeze && self.doomed.contains(&id)) =>
            {
                self.room = self.room.checked_sub(1)?;
                code.copy(function, id, |code, width, value| self.on_edge(code, edge, width, value))
            }
            _ => None,
        }
    }

    fn expression(&mut self, code: &mut Code, width: u32, value: Value) -> Option<TermId> {
        let function = self.function;
        let id = match value {
            Value::Inst(id) if self.doomed.contains(&id) => id,
            _ => return code.value(width, value),
        };
        if function[id].kind == Kind::Phi {
            return self.select(code, id, function[id].block);
        }
        if id != self.root && !self.is_copyable(id) {
            return code.value(width, value);
        }
        self.room = self.room.checked_sub(1)?;
        code.copy(function, id, |code, width, value| self.expression(code, width, value))
    }

    /// `value` from the values before `join`. The copy runs on every way there.
    fn arm(&mut self, code: &mut Code, join: BlockId, width: u32, value: Value) -> Option<TermId> {
        let function = self.function;
        let (Value::Inst(id), false) = (value, function.is_fixed_before(value, join)) else {
            return code.value(width, value);
        };
        self.room_in_arms = self.room_in_arms.checked_sub(1)?;
        if function[id].kind == Kind::Phi {
            return self.select(code, id, join);
        }
        self.is_copyable(id).then_some(())?;
        code.copy(function, id, |code, width, value| self.arm(code, join, width, value))
    }

    fn is_copyable(&self, id: InstId) -> bool {
        matches!(self.function[id].kind, Kind::Op(op, _) if op != Op::Freeze && !op.divides())
    }

    fn select(&mut self, code: &mut Code, phi: InstId, join: BlockId) -> Option<TermId> {
        let (function, block) = (self.function, self.function[phi].block);
        let above = function.cfg.immediate_dominator(block).map(|it| function.terminator(it));
        let is_table = above.is_some_and(|it| it.kind == Kind::Switch)
            && function[phi].operands.iter().all(|it| it.inst().is_none());
        self.selects += if is_table && self.branches.is_empty() { MAX_CASES } else { 0 };
        let edges = function.cfg.predecessors(block).dedup().take(self.selects + 2).collect_vec();
        let is_acyclic = edges.iter().all(|&from| !function.cfg.is_backward(from, block));
        (edges.len() <= self.selects + 1 && is_acyclic && has_plain_edges(function, block))
            .then(|| self.choose(code, phi, join, &edges))?
    }

    /// The input of `phi`, given that control came from one of `edges`. Each must lie behind one
    /// way out of the nearest branch above them all, which is then the way that it last took.
    fn choose(
        &mut self,
        code: &mut Code,
        phi: InstId,
        join: BlockId,
        edges: &[BlockId],
    ) -> Option<TermId> {
        let (function, cfg, inst) = (self.function, &self.function.cfg, &self.function[phi]);
        let width = inst.ty.width()?;
        match edges.iter().map(|&from| inst.input(from).value).all_equal_value() {
            Ok(input) => return self.arm(code, join, width, input),
            Err(_) if edges.is_empty() => return code.value(width, Value::Poison),
            Err(_) => {}
        }
        let above = std::iter::successors(Some(edges[0]), |&it| cfg.immediate_dominator(it));
        let head = { above }.find(|&it| edges.iter().all(|&from| cfg.dominates(it, from)))?;
        let branch = function.terminator(head);
        let (tested, cases) = branch.operands.split_first()?;
        matches!(branch.kind, Kind::Br | Kind::Switch).then_some(())?;
        self.selects = self.selects.checked_sub(branch.labels.len() - 1)?;
        self.branches.push(function.terminator_id(head));
        let is_behind = |to: BlockId, from: BlockId| match to == inst.block {
            true => from == head,
            false => cfg.predecessors(to).all(|it| it == head) && cfg.dominates(to, from),
        };
        let is_tree =
            edges.iter().all(|&from| branch.labels.iter().any(|it| is_behind(it.0, from)));
        let size = tested.ty.width().filter(|_| is_tree)?;
        let tested = self.arm(code, join, size, tested.value)?;
        let mut arms = Vec::new();
        for &(to, _) in &branch.labels {
            let behind = edges.iter().copied().filter(|&from| is_behind(to, from)).collect_vec();
            arms.push(self.choose(code, phi, join, &behind)?);
        }
        if branch.kind == Kind::Br {
            return Some(code.terms.operation(Op::Select, width, &[tested, arms[0], arms[1]]));
        }
        cases.iter().zip(&arms[1..]).try_fold(arms[0], |otherwise, (case, &arm)| {
            let case = code.value(size, case.value)?;
            let is_case = code.terms.operation(Op::Eq, 1, &[tested, case]);
            Some(code.terms.operation(Op::Select, width, &[is_case, arm, otherwise]))
        })
    }
}
