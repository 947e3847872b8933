//! Checks that a loop of integer arithmetic may become code without one.
//!
//! The loop is unrolled into terms. Three things are proved: it ends within the unrolling; the new
//! count then has the value that the edit lists for that number of trips; and with that value the
//! new results refine the loop's. A branch on poison makes the unrolled terms poison, and the
//! loop undefined.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::check::{Checker, all};
use super::edit::Closed;
use crate::gate::region::{Code, Place};
use crate::ir::{BlockId, Function, InstId, Kind, Value};
use crate::semantics::Op;
use crate::semantics::term::TermId;
use crate::solve::{Budget, Method};

const MAX_BLOCKS: usize = 4;
const MAX_INSTRUCTIONS: usize = 20;
const DIAGRAM_STEPS: u64 = 6_000_000;

/// A ring of blocks that do nothing but compute, and cannot be undefined but for their branch.
pub(crate) struct Ring {
    pub(crate) header: BlockId,
    /// The only other predecessor of the header.
    pub(crate) entry: BlockId,
    pub(crate) latch: BlockId,
    /// The block with the only conditional branch, and where that leaves the loop to.
    pub(crate) exit: (BlockId, BlockId),
    /// The phis of the header, then the operations in order.
    pub(crate) insts: Vec<InstId>,
    /// Those that are read after the loop.
    pub(crate) outputs: Vec<InstId>,
    pub(crate) tested: InstId,
    leaves_on_true: bool,
}

/// The values of a ring after each number of trips. A trip ends on the edge back to the header.
pub(crate) struct Runs<'r> {
    ring: &'r Ring,
    code: Code,
    trips: Vec<FxHashMap<InstId, TermId>>,
}

impl Ring {
    pub(crate) fn of(function: &Function, header: BlockId) -> Option<Ring> {
        let cfg = &function.cfg;
        let is_inside = |block: BlockId| cfg.header(block) == Some(header);
        let [entry, latch] =
            is_inside(header).then(|| cfg.predecessors(header).collect_array())??;
        (!cfg.is_backward(entry, header) && cfg.dominates(header, latch)).then_some(())?;
        let (mut blocks, mut exits, mut block) = (Vec::new(), Vec::new(), header);
        while blocks.is_empty() || block != header {
            let jump = Some(function.terminator(block)).filter(|it| it.kind == Kind::Br)?;
            let way = jump.labels.iter().positions(|it| is_inside(it.0)).exactly_one().ok()?;
            if let [tested] = &jump.operands[..] {
                exits.push(((block, jump.labels[1 - way].0), tested.inst()?, way == 1));
            }
            let is_chained = block == header || cfg.predecessors(block).exactly_one().is_ok();
            blocks.push(Some(block).filter(|_| is_chained && blocks.len() < MAX_BLOCKS)?);
            block = jump.labels[way].0;
        }
        let (exit, tested, leaves_on_true) = exits.into_iter().exactly_one().ok()?;
        let all = blocks.iter().flat_map(|&it| function.instructions(it));
        let all = all.filter(|&id| !matches!(function[id].kind, Kind::Debug | Kind::Br));
        let insts = all.take(MAX_INSTRUCTIONS + 1).collect_vec();
        let is_known = |value: Value| match value {
            Value::Inst(id) => insts.contains(&id) || function.is_fixed_before(value, header),
            _ => matches!(value, Value::Int(_)),
        };
        let is_plain = |&id: &InstId| {
            let inst = &function[id];
            let is_total = match inst.kind {
                Kind::Phi => inst.block == header && inst.ty.width().is_some(),
                Kind::Op(op, _) => !op.divides() && op != Op::Freeze,
                _ => false,
            };
            is_total && inst.operands.iter().all(|it| is_known(it.value))
        };
        (insts.len() <= MAX_INSTRUCTIONS && insts.iter().all(is_plain) && insts.contains(&tested))
            .then_some(())?;
        let is_read_outside =
            |&id: &InstId| function.users(id).any(|it| !blocks.contains(&function[it].block));
        let outputs = insts.iter().copied().filter(is_read_outside).collect();
        Some(Ring { header, entry, latch, exit, insts, outputs, tested, leaves_on_true })
    }

    /// The runs of fewer than `limit` trips.
    pub(crate) fn unroll(&self, function: &Function, limit: usize) -> Option<Runs<'_>> {
        let (mut code, mut trips) = (Code::default(), Vec::new());
        let read = |code: &mut Code, values: &FxHashMap<InstId, TermId>, width, value| match value {
            Value::Inst(id) if self.insts.contains(&id) => values.get(&id).copied(),
            _ => code.value(width, value),
        };
        while trips.len() < limit {
            let mut values = FxHashMap::default();
            for &id in &self.insts {
                let (inst, width) = (&function[id], function[id].ty.width()?);
                let term = match (&inst.kind, trips.last()) {
                    (Kind::Phi, None) => code.value(width, inst.input(self.entry).value),
                    (Kind::Phi, Some(last)) => {
                        read(&mut code, last, width, inst.input(self.latch).value)
                    }
                    _ => code.copy(function, id, |code, width, it| read(code, &values, width, it)),
                };
                values.insert(id, term?);
            }
            trips.push(values);
        }
        Some(Runs { ring: self, code, trips })
    }

    /// Just before the loop.
    pub(crate) fn place(&self, function: &Function, depth: u32) -> Place {
        Place::on_edge(function, self.entry, self.header, depth)
    }
}

impl Runs<'_> {
    /// What `value` gives for the number of trips that the loop makes. A run that goes on counts
    /// as making just as many as were unrolled.
    pub(crate) fn by_trips(&self, width: u32, value: impl Fn(usize) -> Value) -> Option<Code> {
        self.at_exit(width, |code, trips| code.value(width, value(trips)))
    }

    /// The value of `output` after the loop, or poison if the run goes on.
    pub(crate) fn last(&self, output: InstId) -> Option<Code> {
        let width = self.code.terms[self.trips.first()?[&output]].width;
        self.at_exit(width, |code, trips| match self.trips.get(trips) {
            Some(values) => Some(values[&output]),
            None => code.value(width, Value::Poison),
        })
    }

    fn at_exit(
        &self,
        width: u32,
        term: impl Fn(&mut Code, usize) -> Option<TermId>,
    ) -> Option<Code> {
        let mut code = self.code.clone();
        let mut later = term(&mut code, self.trips.len())?;
        for (trips, values) in self.trips.iter().enumerate().rev() {
            let mut args = [values[&self.ring.tested], later, later];
            args[if self.ring.leaves_on_true { 1 } else { 2 }] = term(&mut code, trips)?;
            later = code.terms.operation(Op::Select, width, &args);
        }
        Some(code.part(later))
    }
}

impl Checker<'_> {
    pub(super) fn closes(&self, ring: &Ring, form: &Closed) -> Option<Method> {
        let (function, Closed { code, results, counts, depth }) = (self.function, form);
        let divides = code.terms.iter().any(|(_, term)| term.op().is_some_and(Op::divides));
        (results.len() == ring.outputs.len() && !divides && self.context.may_lose_blocks(function))
            .then_some(())?;
        let runs = ring.unroll(function, counts.len())?;
        let refines = |new: &Code, old: &Code, depth: u32| {
            let budget = Budget { diagram_steps: DIAGRAM_STEPS, ..self.context.budget(0) };
            self.refines([new, old], &ring.place(function, depth), budget)
        };
        let count = |trips: usize| counts.get(trips).copied().flatten();
        let ends = runs.by_trips(1, |trips| Value::Int(count(trips).is_some().into()))?;
        let listed = runs.by_trips(code.terms[code.root].width, |trips| {
            count(trips).map_or(Value::Poison, Value::Int)
        })?;
        let always = Code::of(|code| code.value(1, Value::Int(1)))?;
        let agrees = |(&output, &result): (&InstId, &TermId)| {
            if !code.terms.cone(&[result]).contains(&code.root) {
                return refines(&code.part(result), &runs.last(output)?, *depth);
            }
            // A counter is right whatever the exit depends on, which keeps these queries small.
            let known =
                counts.iter().zip(&runs.trips).filter_map(|(count, it)| Some(((*count)?, it)));
            all(known.map(|(count, values)| {
                let new = code.folded(result, Some((code.root, count)));
                refines(&new, &runs.code.part(values[&output]), 0)
            }))
        };
        let first = [(code, &listed), (&always, &ends)].into_iter();
        let first = first.map(|(new, old)| refines(new, old, *depth));
        all(first.chain(ring.outputs.iter().zip(results).map(agrees)))
    }
}
