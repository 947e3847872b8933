//! A loop of integer arithmetic with one exit, and all its runs as formulas.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::record::Ids;
use crate::ir::{BlockId, Function, InstId, Kind, Operand, Value};
use crate::semantics::{Domain, Op, Val, apply};
use crate::solve::{Expr, Formula};

const MAX_BLOCKS: usize = 4;
const MAX_INSTRUCTIONS: usize = 20;

/// A ring of blocks that do nothing but compute, and cannot be undefined but for their branch.
pub(super) struct Ring {
    pub(super) header: BlockId,
    /// The only other predecessor of the header.
    pub(super) entry: BlockId,
    pub(super) latch: BlockId,
    /// The block with the only conditional branch, and where that leaves the loop to.
    pub(super) exit: (BlockId, BlockId),
    pub(super) blocks: Vec<BlockId>,
    /// The phis of the header, then the operations in order.
    pub(super) insts: Vec<InstId>,
    tested: InstId,
    leaves_on: u128,
}

pub(super) type Values = FxHashMap<InstId, Val<Expr>>;

/// The runs of a ring, up to some number of trips. A trip ends on the edge back to the header.
pub(super) struct Runs {
    /// For each number of trips: when the loop is left after so many, and its values then.
    pub(super) exits: Vec<(Expr, Values)>,
    /// It makes more trips than that.
    pub(super) goes_on: Expr,
    /// It branches on poison before then.
    pub(super) ub: Expr,
}

impl Ring {
    pub(super) fn of(function: &Function, header: BlockId) -> Option<Ring> {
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
                exits.push(((block, jump.labels[1 - way].0), tested.inst()?, way as u128));
            }
            let is_chained = block == header || cfg.predecessors(block).exactly_one().is_ok();
            blocks.push(Some(block).filter(|_| is_chained && blocks.len() < MAX_BLOCKS)?);
            block = jump.labels[way].0;
        }
        let (exit, tested, leaves_on) = exits.into_iter().exactly_one().ok()?;
        let all = blocks.iter().flat_map(|&it| function.instructions(it));
        let insts = all
            .filter(|&id| !matches!(function[id].kind, Kind::Debug | Kind::Br))
            .take(MAX_INSTRUCTIONS + 1)
            .collect_vec();
        let is_plain = |&id: &InstId| {
            let inst = &function[id];
            let is_known = |it: &Operand| matches!(it.value, Value::Inst(_) | Value::Int(_));
            inst.operands.iter().all(is_known)
                && match inst.kind {
                    Kind::Phi => inst.block == header && inst.ty.width().is_some(),
                    Kind::Op(op, _) => !op.divides() && op != Op::Freeze,
                    _ => false,
                }
        };
        (insts.len() <= MAX_INSTRUCTIONS && insts.iter().all(is_plain) && insts.contains(&tested))
            .then_some(Ring { header, entry, latch, exit, blocks, insts, tested, leaves_on })
    }

    /// The condition and all that it depends on in any trip, with the values from outside.
    pub(super) fn condition_cone(&self, function: &Function) -> Ids {
        let (mut cone, mut next) = (Ids::from_slice(&[self.tested]), 0);
        while let Some(&id) = cone.get(next) {
            next += 1;
            for used in function[id].operands.iter().filter_map(Operand::inst) {
                if self.insts.contains(&id) && !cone.contains(&used) {
                    cone.push(used);
                }
            }
        }
        cone
    }

    /// Adds a variable to `outside` for each value from outside the loop that it lacks.
    pub(super) fn unroll(
        &self,
        function: &Function,
        f: &mut Formula,
        outside: &mut Values,
        trips: u32,
    ) -> Runs {
        let mut runs = Runs { exits: Vec::new(), goes_on: f.truth(true), ub: f.truth(false) };
        let mut read = |f: &mut Formula, values: &Values, operand: &Operand| {
            let width = operand.ty.width().expect("a ring has only integers");
            match operand.value {
                Value::Inst(id) if self.insts.contains(&id) => values[&id],
                Value::Inst(id) => *outside
                    .entry(id)
                    .or_insert_with(|| Val { poison: f.variable(1), bits: f.variable(width) }),
                Value::Int(number) => {
                    Val { bits: f.constant(width, number), poison: f.truth(false) }
                }
                _ => unreachable!("a ring reads values and numbers"),
            }
        };
        let mut earlier = Values::default();
        for trip in 0..=trips {
            let mut values = Values::default();
            for &id in &self.insts {
                let inst = &function[id];
                let val = if let Kind::Op(op, flags) = inst.kind {
                    let args = inst.operands.iter().map(|it| read(f, &values, it)).collect_vec();
                    apply(f, op, flags, inst.ty.width().expect("a ring has only integers"), &args).0
                } else {
                    read(f, &earlier, inst.input(if trip == 0 { self.entry } else { self.latch }))
                };
                values.insert(id, val);
            }
            let tested = values[&self.tested];
            let leaves = if self.leaves_on == 1 { tested.bits } else { f.not(tested.bits) };
            let is_undefined = f.and(runs.goes_on, tested.poison);
            runs.ub = f.or(runs.ub, is_undefined);
            runs.exits.push((f.and(runs.goes_on, leaves), values.clone()));
            runs.goes_on = f.and_not(runs.goes_on, leaves);
            earlier = values;
        }
        runs
    }
}
