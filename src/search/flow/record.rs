//! What a fold removes, what that is worth, and how it is reported.

use itertools::Itertools;
use smallvec::SmallVec;

use super::Flow;
use crate::ir::{Function, InstId, Kind, Operand, Type, Value};
use crate::optimize::report::{Change, Origin};
use crate::solve::Method;
use crate::target::{Arg, Cost, INSTRUCTION};

/// How many instructions one fold counts on removing.
const MAX_DYING: usize = 24;

pub(super) type Ids = SmallVec<[InstId; 8]>;

/// `root` and what only it needs, were it replaced by something that reads `kept`.
pub(super) fn dying(function: &Function, root: InstId, kept: &[InstId]) -> Ids {
    let (mut dying, mut reads) = (Ids::from_slice(&[root]), SmallVec::<[InstId; 16]>::new());
    let mut next = 0;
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

impl Flow<'_, '_> {
    /// A branch costs one instruction for each way out.
    pub(super) fn price(&self, ids: &[InstId]) -> Cost {
        let one = |&id: &InstId| {
            let inst = &self.function[id];
            let arg = |it: &Operand| {
                let constant = if let Value::Int(number) = it.value { Some(number) } else { None };
                Some(Arg { width: it.ty.width()?, constant })
            };
            let args: Option<Vec<Arg>> = inst.operands.iter().map(arg).collect();
            match (&inst.kind, inst.ty.width().zip(args)) {
                (&Kind::Op(op, _), Some((width, args))) => self.model.operation(op, width, &args),
                (Kind::Br | Kind::Switch, _) => {
                    Some(INSTRUCTION * inst.labels.len().min(2) as Cost)
                }
                _ => None,
            }
        };
        ids.iter().map(|id| one(id).unwrap_or(INSTRUCTION)).sum()
    }

    /// Begins the report of a fold, while the instructions that go are still there.
    pub(super) fn open(
        &self,
        name: &str,
        root: InstId,
        before: &[InstId],
        method: Method,
    ) -> Change {
        let function = &*self.function;
        let in_order = before.iter().sorted_by_key(|&&id| (id == root, function.position(id)));
        let label = || function.display_label(function[root].block);
        let root_name =
            if function[root].has_result() { function.display_name(root) } else { label() };
        Change {
            result: root_name.clone(),
            root: root_name,
            source: function.source_place(root),
            before: in_order.map(|&id| function.describe(id)).collect(),
            after: Vec::new(),
            dropped_flags: Vec::new(),
            found_by: Origin::Flow,
            rules: vec![name.to_string()],
            cost_before: in_instructions(self.price(before)),
            cost_after: 0.0,
            verdict: "proved",
            proved_by: method,
            pair: None,
        }
    }

    /// Ends the report with the instructions that are new or changed.
    pub(super) fn close(&mut self, mut change: Change, after: &[InstId]) {
        change.after = after.iter().map(|&id| self.function.describe(id)).collect();
        change.cost_after = in_instructions(self.price(after));
        self.changes.push(change);
    }

    /// Replaces `root` by `value`, which `added` compute, and ends the report.
    pub(super) fn replace(
        &mut self,
        mut change: Change,
        root: InstId,
        value: Value,
        added: &[InstId],
    ) {
        let ty: Type = self.function[root].ty.clone();
        self.function.replace(root, value);
        change.result = self.function.display_value(&ty, value);
        self.close(change, added);
    }
}

fn in_instructions(cost: Cost) -> f64 {
    f64::from(cost) / f64::from(INSTRUCTION)
}
