//! One store for several to neighbouring bytes, of constants or of the parts of one value.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::lift::Lift;
use super::proposer::{Proposal, Proposer};
use crate::gate::memory::{Edit, Lowering, Patch, Source, Sum, allows_wider_accesses, can_sink};
use crate::ir::{Access, BlockId, Function, InstId, Kind, Type, Value};
use crate::semantics::{Op, to_signed};
use crate::target::Goal;

const SIZES: [u32; 3] = [8, 4, 2];
/// How many operators lie between a stored part and its whole.
const MAX_DEPTH: usize = 4;

/// The stores of `block` that fill 8, 4 or 2 bytes with parts of one whole. The longest runs come
/// first, each from its lowest address.
pub(crate) fn runs_of_stores(function: &Function, block: BlockId) -> Vec<Vec<InstId>> {
    let is_store = |&id: &InstId| access_of(function, id).is_some();
    let stores = function.instructions(block).filter(is_store).collect_vec();
    if stores.len() < 2 || !allows_wider_accesses(function) {
        return Vec::new();
    }
    let mut place_to_stores: BTreeMap<_, Vec<(usize, InstId)>> = BTreeMap::new();
    for (at, &id) in stores.iter().enumerate() {
        if let Some(sum) = Sum::of(function, function[id].operands[1].value) {
            let group =
                (sum.base, sum.indices.clone(), whole_of(function, function[id].operands[0].value));
            place_to_stores.entry((group, sum.offset)).or_default().push((at, id));
        }
    }
    let mut runs = Vec::new();
    for (size, ((group, start), firsts)) in SIZES.into_iter().cartesian_product(&place_to_stores) {
        for &(at, first) in firsts {
            let size_of = |id| access_of(function, id).map_or(size, |it| it.size);
            let (mut run, mut filled) = (vec![first], size_of(first));
            while filled < size
                && let Some(next) =
                    place_to_stores.get(&(group.clone(), start.wrapping_add(filled.into())))
            {
                let after = next.partition_point(|it| it.0 < at);
                let near = next[after.saturating_sub(1)..]
                    .iter()
                    .take(2)
                    .min_by_key(|it| it.0.abs_diff(at));
                let (_, id) = *near.expect("a place has a store");
                run.push(id);
                filled += size_of(id);
            }
            runs.extend((filled == size && run.len() > 1).then_some(run));
        }
    }
    runs
}

impl Proposer<'_> {
    /// `run` is one of `runs_of_stores`.
    pub(crate) fn merged_stores(&mut self, run: &[InstId]) -> Option<Proposal> {
        let function = self.function;
        let accesses: Vec<Access> =
            run.iter().map(|&it| access_of(function, it)).collect::<Option<_>>()?;
        let size = accesses.iter().map(|it| it.size).sum();
        (self.may_reshape() && self.has_access(size, accesses[0].alignment)).then_some(())?;
        let stores = run.iter().copied().sorted_by_key(|&it| function.position(it)).collect_vec();
        let (&last, earlier) = stores.split_last()?;
        earlier.iter().try_for_each(|&it| can_sink(function, it, last, &stores).map(drop))?;
        let mut from_lowest_bit = run.iter().map(|&it| &function[it].operands[0]).collect_vec();
        if function.pointers()?.is_big_endian {
            from_lowest_bit.reverse();
        }
        let (mut lowering, width) = (Lowering::new(function, &stores)?, 8 * size);
        let (mut number, mut parts, mut low) = (0, Vec::new(), 0);
        for part in from_lowest_bit {
            let term = lowering.operand(part);
            number |= lowering.terms[term].constant().unwrap_or(0) << low;
            parts.extend(part.inst().map(|_| (term, low)));
            low += part.ty.width()?;
        }
        let (patch, rules) = if parts.is_empty() {
            // A machine would first have to build a wide constant in a register.
            let is_cheap =
                self.model.goal() == Goal::Ir || i32::try_from(to_signed(width, number)).is_ok();
            (is_cheap.then(|| Patch::of(Source::number(number)))?, Vec::new())
        } else {
            let top = lowering.doomed(|it| {
                let place = |&(term, low): &(_, u32)| {
                    let wide = it.resize(term, width, Op::ZExt);
                    it.with(Op::Shl, wide, low.into())
                };
                let placed = parts.iter().map(place).collect_vec();
                placed.into_iter().reduce(|a, b| it.apply(Op::Or, width, &[a, b]))
            })?;
            let (new, rules) = (self.search)(lowering.region(top))?;
            let lift = |patch: &mut Patch| {
                Lift::new(&lowering, Some(&new), &[], self.dialect, patch).root(new.root)
            };
            (Patch::build(lift)?, rules)
        };
        let mut with_store = patch.clone();
        let args = vec![
            (Type::Int(width), patch.result.clone()),
            (Type::Pointer, Source::Value(function[run[0]].operands[1].value)),
        ];
        with_store.add(Kind::Store(accesses[0]), Type::Void, args);
        let edit = || Edit::Merge { stores: stores.clone(), patch };
        let mut proposal = self.weigh("merged-stores", &stores, &with_store, edit)?;
        proposal.rules.extend(rules);
        Some(proposal)
    }
}

fn access_of(function: &Function, id: InstId) -> Option<Access> {
    let inst = &function[id];
    let Kind::Store(access) = inst.kind else { return None };
    let is_number = matches!(inst.operands[0].value, Value::Int(_) | Value::Inst(_))
        && inst.operands[0].ty.width().is_some();
    (is_number && access.is_dense && !access.is_special && !inst.is_deleted()).then_some(access)
}

/// The value from which `part` is cut. All constants count as parts of one.
fn whole_of(function: &Function, part: Value) -> Option<InstId> {
    let above = |&id: &InstId| match (&function[id].kind, &function[id].operands[..]) {
        (Kind::Op(Op::Trunc, _), [whole]) => whole.inst(),
        (Kind::Op(Op::LShr | Op::AShr | Op::And, _), [whole, by]) if by.inst().is_none() => {
            whole.inst()
        }
        _ => None,
    };
    std::iter::successors(part.inst(), above).take(MAX_DEPTH).last()
}
