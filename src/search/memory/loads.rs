//! Loads of other sizes: one for several neighbours, and a narrow one where few bits are read.
//!
//! The old loads are written as parts of the new one, and the search does the rest.

use itertools::Itertools;

use super::lift::Lift;
use super::proposer::{Proposal, Proposer};
use crate::gate::memory::{Lowering, Patch, Source, Sum, allows_wider_accesses};
use crate::gate::region::Note;
use crate::ir::{Access, InstId, Kind, Operand, Type, Value};
use crate::semantics::{Form, Op, mask};

/// How many instructions above the loads are looked at.
const MAX_JOINED: usize = 40;

/// A load that goes, and how many bytes after the first of the new one it starts.
type Part = (InstId, Access, i64);

impl Proposer<'_> {
    pub(crate) fn resized_load(&mut self, root: InstId) -> Option<Proposal> {
        let Kind::Op(op, _) = self.function[root].kind else { return None };
        let (name, (parts, size)) = match op {
            Op::Or | Op::Add | Op::Xor | Op::And | Op::Select => {
                ("merged-loads", self.neighbours(root)?)
            }
            Op::Trunc | Op::Eq | Op::Ne => ("narrowed-load", self.demanded(root, op)?),
            _ => return None,
        };
        let alignment = parts.iter().map(|it| it.1.alignment_at(it.2)).max()?;
        let is_fit = self.has_access(size, alignment) || parts[0].1.size > size;
        (is_fit && self.may_reshape() && allows_wider_accesses(self.function)).then_some(())?;
        let (function, is_big) = (self.function, self.function.pointers()?.is_big_endian);
        let mut lowering = Lowering::new(function, &[root])?;
        let whole = lowering.input(8 * size, Note { noundef: true, ..Note::default() });
        for &(load, access, start) in &parts {
            let low =
                8 * if is_big { i64::from(size) - start - i64::from(access.size) } else { start };
            let term = lowering.doomed(|it| {
                let bits = it.with(Op::LShr, whole, low.max(0) as u128);
                let bits = it.resize(bits, 8 * access.size, Op::ZExt);
                it.with(Op::Shl, bits, (-low).max(0) as u128)
            });
            lowering.suppose(load, term);
        }
        let top = lowering.inst(root);
        lowering.terms[top].op()?;
        let (new, rules) = (self.search)(lowering.region(top))?;
        let patch = Patch::build(|patch| {
            let base = Source::Value(function[parts[0].0].operands[0].value);
            let pointer = self.displaced(patch, base, -parts[0].2)?;
            let old = [function[parts[0].0].operands[0].inst()?];
            *patch = self.with_flags(patch.clone(), &old).swap_remove(0);
            let kind = Kind::Load(Access::of_numbers(size, alignment));
            let load = patch.add(kind, Type::Int(8 * size), vec![(Type::Pointer, pointer)]);
            patch.place_after(parts.iter().map(|it| it.0).max_by_key(|&it| function.position(it))?);
            let mut lift = Lift::new(&lowering, Some(&new), &[root], self.dialect, patch);
            lift.bind(whole, load);
            lift.root(new.root)
        })?;
        let mut proposal = self.replace(name, root, patch)?;
        proposal.rules.extend(rules);
        Some(proposal)
    }

    /// The longest run of loads that only `root` needs and that are shifted or compared for it,
    /// lowest first, and its size.
    fn neighbours(&self, root: InstId) -> Option<(Vec<Part>, u32)> {
        let (function, mut work) = (self.function, vec![root]);
        let (mut loads, mut is_placed) = (Vec::new(), false);
        for _ in 0..MAX_JOINED {
            let Some(id) = work.pop() else { break };
            let inst = &function[id];
            loads.extend(self.plain_load(id).map(|access| (id, access)));
            let Kind::Op(op, _) = inst.kind else { continue };
            let joins = match op {
                Op::Shl => matches!(inst.operands[1].value, Value::Int(bits) if bits % 8 == 0),
                Op::And | Op::Select => inst.ty == Type::Int(1),
                _ => {
                    matches!(op, Op::Or | Op::Add | Op::Xor | Op::ZExt | Op::SExt | Op::Eq | Op::Ne)
                }
            };
            is_placed |= joins && (op == Op::Shl || op.form() == Form::Predicate);
            let inputs = inst.operands.iter().filter_map(Operand::inst);
            work.extend(inputs.filter(|&it| joins && function[it].use_count() == 1));
        }
        (is_placed && loads.len() > 1).then_some(())?;
        let placed = |&(id, access): &(InstId, Access)| {
            Some((Sum::of(function, function[id].operands[0].value)?, id, access))
        };
        let loads = loads.iter().filter_map(placed).collect_vec();
        let run = |(sum, first, _): &(Sum, InstId, Access)| {
            let (mut parts, mut size, mut best) = (Vec::new(), 0, None);
            while let Some((_, id, access)) = loads.iter().find(|it| {
                sum.distance_to(&it.0) == Some(size.into())
                    && function[it.1].block == function[*first].block
            }) {
                parts.push((*id, *access, i64::from(size)));
                size += access.size;
                if parts.len() > 1 && self.has_access(size, parts[0].1.alignment) {
                    best = Some((parts.clone(), size));
                }
            }
            best
        };
        loads.iter().filter_map(run).max_by_key(|it| it.0.len())
    }

    /// The load under `root` of which only some bytes matter, and how many.
    fn demanded(&self, root: InstId, op: Op) -> Option<(Vec<Part>, u32)> {
        let (function, operands) = (self.function, &self.function[root].operands);
        let is_fit = op == Op::Trunc || operands[1].inst().is_none();
        let mut bits = mask(if op == Op::Trunc {
            function[root].ty.width()?
        } else {
            operands[0].ty.width()?
        });
        let mut id = operands[0].inst().filter(|_| is_fit)?;
        let access = loop {
            let inst = Some(&function[id]).filter(|it| it.use_count() == 1)?;
            if let Some(access) = self.plain_load(id) {
                break access;
            }
            let (width, last) = (inst.ty.width()?, inst.operands.last()?.value);
            bits = match (&inst.kind, last) {
                (Kind::Op(Op::And, _), Value::Int(number)) => bits & number,
                (Kind::Op(Op::LShr, _), Value::Int(by)) if by < width.into() => {
                    bits << by & mask(width)
                }
                (Kind::Op(Op::AShr, _), Value::Int(by)) if by < width.into() => {
                    bits << by & mask(width) | u128::from(bits > mask(width) >> by) << (width - 1)
                }
                _ => return None,
            };
            id = inst.operands[0].inst()?;
        };
        let (low, high) = (bits.trailing_zeros() / 8, bits.checked_ilog2()? / 8);
        let size = Some((high + 1 - low).next_power_of_two()).filter(|&it| it < access.size)?;
        let low = low.min(access.size - size);
        let first = if function.pointers()?.is_big_endian { access.size - size - low } else { low };
        Some((vec![(id, access, -i64::from(first))], size))
    }
}
