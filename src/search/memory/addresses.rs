//! Writes an address anew from its sum: in fewer steps, or as a step from one that is there.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::price::gone;
use super::proposer::{Proposal, Proposer};
use crate::gate::memory::{Index, Patch, Source, Sum, is_accessed_before};
use crate::ir::{Function, InstId, Kind, Pointer, Type, Value};
use crate::semantics::memory::Wrapping;
use crate::semantics::{Op, mask};

/// A larger scale takes a `mul`.
const MAX_SCALE: i64 = 0x3fff;
/// How many earlier addresses with the same indices are tried.
const MAX_NEIGHBOURS: usize = 8;

/// The addresses seen so far by their base and indices, each with its offset.
#[derive(Default)]
pub(crate) struct Neighbours {
    parts_to_addresses: FxHashMap<Parts, Vec<(InstId, i64)>>,
}

type Parts = (InstId, SmallVec<[Index; 2]>);

impl Neighbours {
    /// Notes `id`, if it is an address, as `Proposer::addresses` would.
    pub(crate) fn add(&mut self, function: &Function, id: InstId) {
        if matches!(function[id].kind, Kind::Pointer(Pointer::Address(_)))
            && let Some(Sum { base, indices, offset, .. }) = Sum::of(function, Value::Inst(id))
        {
            self.parts_to_addresses.entry((base, indices)).or_default().push((id, offset));
        }
    }
}

impl Proposer<'_> {
    /// Other forms of the pointer `root`, best first.
    pub(crate) fn addresses(&self, root: InstId, neighbours: &mut Neighbours) -> Vec<Proposal> {
        let (function, operands) = (self.function, &self.function[root].operands);
        let (name, patches) = match function[root].kind {
            Kind::Pointer(Pointer::Copy) => {
                ("same-pointer", vec![Patch::of(Source::Value(operands[0].value))])
            }
            Kind::Pointer(Pointer::Mask) => ("needless-mask", self.unmasked(root)),
            Kind::Pointer(Pointer::Select) => ("select-of-pointers", self.selections(root)),
            Kind::Pointer(Pointer::Address(_)) => ("merged-address", self.sums(root, neighbours)),
            _ => return Vec::new(),
        };
        let proposals = patches.into_iter().filter_map(|patch| self.replace(name, root, patch));
        let gain = |it: &Proposal| i64::from(it.cost_after) - i64::from(it.cost_before);
        proposals.sorted_by_key(gain).collect()
    }

    /// A step of `scale` bytes for each unit of `index`.
    pub(super) fn step(
        &self,
        patch: &mut Patch,
        base: Source,
        index: Source,
        scale: u64,
    ) -> Option<Source> {
        let args = vec![(Type::Pointer, base), (Type::Int(self.function.pointers()?.width), index)];
        Some(patch.add(
            Kind::Pointer(Pointer::step(scale, Wrapping::default())),
            Type::Pointer,
            args,
        ))
    }

    /// `patch` with each set of flags on its last step that `old` makes likely, most first.
    pub(super) fn with_flags(&self, patch: Patch, old: &[InstId]) -> Vec<Patch> {
        let Some(last) =
            patch.new.last().filter(|it| matches!(it.kind, Kind::Pointer(Pointer::Address(_))))
        else {
            return vec![patch];
        };
        let flags = old.iter().filter_map(|&id| match &self.function[id].kind {
            Kind::Pointer(Pointer::Address(address)) => Some(address.wrapping),
            _ => None,
        });
        let in_bounds = flags.clone().all(|it| it.in_bounds);
        let unsigned = self.dialect.version >= 19
            && match &last.args[1] {
                &(Type::Int(width), Source::Value(Value::Int(bytes))) => {
                    bytes <= mask(width - 1) && flags.clone().all(|it| it.signed || it.unsigned)
                }
                _ => flags.clone().all(|it| it.unsigned),
            };
        let sets = [(in_bounds, unsigned), (in_bounds, false), (false, false)].into_iter().dedup();
        let flagged = |(in_bounds, unsigned)| {
            let mut patch = patch.clone();
            if let Some(Kind::Pointer(Pointer::Address(step))) =
                patch.new.last_mut().map(|it| &mut it.kind)
            {
                step.wrapping = Wrapping { in_bounds, signed: in_bounds, unsigned };
            }
            patch
        };
        sets.map(flagged).collect()
    }

    fn sums(&self, root: InstId, neighbours: &mut Neighbours) -> Vec<Patch> {
        let (function, pointer) = (self.function, Value::Inst(root));
        let Some(whole) = Sum::of(function, pointer) else { return Vec::new() };
        let is_alone = |it: Value| it.inst().is_none_or(|it| function[it].use_count() > 1);
        let is_lone = function[root].operands.iter().all(|it| is_alone(it.value));
        let dying = if is_lone {
            vec![root]
        } else {
            gone(function, &[root], &Patch::of(Source::number(0)))
        };
        let mut patches = Vec::new();
        if whole.indices.is_empty() && (whole.offset == 0 || function[whole.base].is_constant()) {
            patches.extend(self.written(&whole));
        }
        if dying.len() > 1 && self.may_reshape() {
            let is_step = |id: InstId| matches!(function[id].kind, Kind::Pointer(_));
            let sums = [false, true].map(|all| {
                Sum::through(function, pointer, &|id| dying.contains(&id) && (all || is_step(id)))
            });
            patches.extend(sums.iter().flatten().dedup().filter_map(|sum| self.written(sum)));
        }
        let near =
            neighbours.parts_to_addresses.entry((whole.base, whole.indices.clone())).or_default();
        let is_of_use = |&&(id, offset): &&(InstId, i64)| {
            (offset == whole.offset || (dying.len() > 1 && self.may_reshape()))
                && !function[id].is_deleted()
                && !dying.contains(&id)
                && function.dominates(id, root)
                && is_accessed_before(function, id, root)
        };
        let nearest = near
            .iter()
            .rev()
            .take(MAX_NEIGHBOURS)
            .filter(is_of_use)
            .min_by_key(|it| it.1.abs_diff(whole.offset));
        if let Some(&(id, offset)) = nearest {
            patches.extend(Patch::build(|patch| {
                self.displaced(patch, id.into(), whole.offset.wrapping_sub(offset))
            }));
        }
        near.push((root, whole.offset));
        patches.retain(|it| it.new.len() <= dying.len());
        patches.into_iter().flat_map(|patch| self.with_flags(patch, &dying)).collect()
    }

    /// One step for each index, and one for the offset.
    fn written(&self, sum: &Sum) -> Option<Patch> {
        let width = self.function.pointers()?.width;
        Patch::build(|patch| {
            let mut base = Source::from(sum.base);
            for &Index { id, is_signed, scale } in &sum.indices {
                let extension = if is_signed { Op::SExt } else { Op::ZExt };
                let index =
                    patch.resize(id.into(), [self.function[id].ty.width()?, width], extension);
                base = match scale {
                    1..=MAX_SCALE => self.step(patch, base, index, scale as u64)?,
                    _ => {
                        let factor = Source::number(scale as u128 & mask(width));
                        let bytes = patch.binary(Op::Mul, width, [index, factor]);
                        self.step(patch, base, bytes, 1)?
                    }
                };
            }
            self.displaced(patch, base, sum.offset)
        })
    }

    pub(super) fn displaced(&self, patch: &mut Patch, base: Source, bytes: i64) -> Option<Source> {
        let index = Source::number(bytes as u128 & mask(self.function.pointers()?.width));
        if bytes == 0 { Some(base) } else { self.step(patch, base, index, 1) }
    }

    /// The mask may clear only bits that are clear, or that an earlier one has cleared.
    fn unmasked(&self, root: InstId) -> Vec<Patch> {
        vec![Patch::of(Source::Value(self.function[root].operands[0].value))]
    }
}
