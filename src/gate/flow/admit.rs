//! Makes an edit of control flow, once its check has passed.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::edit::{Closed, Cut, Edit, Made};
use super::loops::Ring;
use crate::gate::edit::Gate;
use crate::ir::{BlockId, InstId, Kind, Type, Value};
use crate::solve::Method;

impl Gate<'_> {
    /// `None` if the edit is not proved, and the function then stays as it is.
    pub(crate) fn admit_flow(&mut self, edit: &Edit) -> Option<Made> {
        let check = self.checker();
        match *edit {
            Edit::Erase(ref ids) => {
                let method = check.erases(ids)?;
                self.function.erase(ids);
                Some(Made { method, after: Vec::new(), result: None })
            }
            Edit::Unassume(call) => {
                let method = check.assumes(call, 1)?;
                self.function.erase(&[call]);
                Some(Made { method, after: Vec::new(), result: None })
            }
            Edit::Merge { phi, value } => {
                let method = check.merges(phi, value)?;
                self.replace_by(phi, value, Vec::new(), method)
            }
            Edit::Restart { phi, start } => {
                let method = check.restarts(phi, start)?;
                self.replace_by(phi, start, Vec::new(), method)
            }
            Edit::Sink { phi, ref kind, slot } => {
                let method = check.sinks(phi, kind, slot)?;
                let [joined, sunk] = self.sink(phi, kind, slot)?;
                self.replace_by(phi, Value::Inst(sunk), vec![joined, sunk], method)
            }
            Edit::Select { root, ref code } => {
                let (method, point) = check.selects(root, code)?;
                let (after, values) = code.insert(&mut self.function, point, &[code.root]);
                self.replace_by(root, values[0], after, method)
            }
            Edit::Translate { root, phi, ref edges } => {
                let method = check.translates(root, phi, edges)?;
                let (mut after, mut from_to_input) = (Vec::new(), FxHashMap::default());
                for (from, code) in edges {
                    let point = self.function.terminator_id(*from);
                    let (added, values) = code.insert(&mut self.function, point, &[code.root]);
                    after.extend(added);
                    from_to_input.insert(*from, values[0]);
                }
                let input = |from| from_to_input.get(&from).copied().unwrap_or(Value::Poison);
                let joined = self.function.insert_phi(phi, self.function[root].ty.clone(), input);
                after.push(joined);
                self.replace_by(root, Value::Inst(joined), after, method)
            }
            Edit::Retest { block, value, ref cases } => {
                let method = check.retests(block, value, cases)?;
                let (end, ty) =
                    (self.function.terminator_id(block), self.function[value].ty.clone());
                match self.function[end].kind {
                    Kind::Br => self.function.invert(end, Value::Inst(value)),
                    _ => self.function.retest(end, &ty, Value::Inst(value), cases),
                }
                Some(Made { method, after: vec![end], result: None })
            }
            Edit::Substitute { value, arm, ref users, number } => {
                let method = check.substitutes(value, arm, users, number)?;
                users.iter().for_each(|&user| self.function.substitute(user, value, number));
                Some(Made { method, after: Vec::new(), result: Some(Value::Int(number)) })
            }
            Edit::Close { header, ref form } => {
                let ring = Ring::of(check.function, header)?;
                let method = check.closes(&ring, form)?;
                self.close(&ring, form, method)
            }
            Edit::Widen { ref phis, op, width } => self.widen(phis, op, width),
            Edit::Keep { phi, value, edge } => self.keep(phi, value, edge),
            Edit::Absorb(block) => self.absorb(block),
            Edit::Skip { block, ref from } => self.skip(block, from),
            Edit::Share { ref blocks, length } => self.share(blocks, length),
            Edit::Hoist { ref twins, to } => self.hoist(twins, to),
        }
    }

    /// Makes those of `cuts` that are proved, and deletes the blocks that nothing then reaches.
    /// All are checked first, while the control flow is known. They hold together, since none
    /// adds a run.
    pub(crate) fn admit_cuts(&mut self, cuts: &[(BlockId, Cut)]) -> Vec<Option<Made>> {
        assert!(cuts.iter().map(|it| it.0).all_unique(), "a block has one end");
        let proofs = cuts.iter().map(|&(block, cut)| self.checker().cuts(block, cut)).collect_vec();
        let function = &mut self.function;
        let make = |(&(block, cut), proof): (&(BlockId, Cut), Option<_>)| {
            let ((method, target), end) = (proof?, function.terminator_id(block));
            let first = if let Cut::Stop(call) = cut { call } else { end };
            let tail = function.instructions(block).skip_while(|&id| id != first);
            let erased = tail.take_while(|&id| id != end).collect_vec();
            function.jump(block, target);
            function.erase(&erased);
            Some(Made { method, after: vec![end], result: None })
        };
        let made = cuts.iter().zip(proofs).map(make).collect_vec();
        if made.iter().any(Option::is_some) {
            self.function.prune();
        }
        made
    }

    /// Proves that the two of each pair are the same value.
    pub(in crate::gate) fn prove_alike(&self, pairs: Vec<[Value; 2]>) -> Option<Method> {
        self.checker().alike(pairs)
    }

    fn replace_by(
        &mut self,
        root: InstId,
        value: Value,
        after: Vec<InstId>,
        method: Method,
    ) -> Option<Made> {
        self.function.replace(root, value);
        Some(Made { method, after, result: Some(value) })
    }

    /// Adds the phi of the operands, and the instruction that reads it.
    fn sink(&mut self, phi: InstId, kind: &Kind, slot: usize) -> Option<[InstId; 2]> {
        let (function, inst) = (&self.function, &self.function[phi]);
        let operands = inst.operands.iter().filter_map(|it| Some(&function[it.inst()?].operands));
        let from_to_input: FxHashMap<BlockId, Value> = inst
            .labels
            .iter()
            .zip(operands.clone())
            .map(|(from, it)| (from.0, it[slot].value))
            .collect();
        let mut args: Vec<(Type, Value)> =
            { operands }.next()?.iter().map(|it| (it.ty.clone(), it.value)).collect();
        let (ty, point) = (inst.ty.clone(), function.body(inst.block).next()?);
        let joined =
            self.function.insert_phi(phi, args[slot].0.clone(), |from| from_to_input[&from]);
        args[slot].1 = Value::Inst(joined);
        Some([joined, self.function.insert(point, kind.clone(), ty, &args)])
    }

    fn close(&mut self, ring: &Ring, form: &Closed, method: Method) -> Option<Made> {
        let point = self.function.body(ring.header).next()?;
        let (mut after, values) = form.code.insert(&mut self.function, point, &form.results);
        for (&output, &value) in ring.outputs.iter().zip(&values).rev() {
            self.function.replace(output, value);
        }
        self.function.jump(ring.exit.0, Some((ring.exit.1, ring.exit.0)));
        self.function.prune();
        after.retain(|&id| !self.function[id].is_deleted());
        after.push(self.function.terminator_id(ring.exit.0));
        Some(Made { method, after, result: values.first().copied() })
    }
}
