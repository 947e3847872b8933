//! Pairs the instructions that have no effect and are not modelled, addresses above all.

use itertools::Itertools;

use super::Lockstep;
use super::facts::{Point, dominators};
use super::side::{Role, Side, Symbols};
use super::target::MAX_CANDIDATES;
use crate::gate::refine::values::Fields;
use crate::ir::{Address, InstId, Outline, Value};
use crate::semantics::{Domain, Prim, Val};

/// Holds the true sum of a few 64-bit indices times sizes of up to `MAX_STRIDE`.
const OFFSET_WIDTH: u32 = 104;
const MAX_STRIDE: u64 = 1 << 32;
const MAX_INDICES: usize = 32;

impl Lockstep<'_> {
    /// Finds the instruction of the source that computes the same.
    pub(super) fn unknown(
        &mut self,
        new: InstId,
        deterministic: bool,
        point: Point,
    ) -> Result<(), String> {
        let (source, target) = (self.pair.source, self.pair.target);
        let (block, outline) = (target[new].block, target.outline(new));
        // An instruction that may answer differently each time must not run more often.
        let blocks = dominators(&source.cfg, block)
            .filter(|&it| deterministic || !source.cfg.is_deeper(block, it));
        let mut key = (block, outline.words.clone());
        let mut candidates = Vec::new();
        for block in blocks {
            key.0 = block;
            candidates.extend(self.source.unknowns.get(&key).into_iter().flatten());
        }
        let (mut candidates, claimed): (Vec<InstId>, Vec<InstId>) =
            candidates.into_iter().partition(|old| !self.claimed.contains(old));
        let unclaimed = candidates.len().min(MAX_CANDIDATES);
        candidates.extend(claimed.into_iter().filter(|_| deterministic));
        let operands = self.target.operands(&mut self.symbols, new);
        let unchanged = candidates
            .iter()
            .filter(|&&old| self.source.side.operands(&mut self.symbols, old) == operands);
        let tried =
            unchanged.take(MAX_CANDIDATES).chain(&candidates[..unclaimed]).copied().collect_vec();
        let matches = |&old: &InstId| {
            let before = source.outline(old);
            let adds_flags =
                outline.address_flags.iter().any(|it| !before.address_flags.contains(it));
            !adds_flags
                && source[old]
                    .operands
                    .iter()
                    .zip(&target[new].operands)
                    .all(|(a, b)| self.refines(a, b, point))
                && self.pair.comparison.keeps_metadata(&before, &outline, &mut self.nodes)
        };
        let found =
            tried.into_iter().find(matches).or_else(|| self.same_address(new, &outline, point));
        let Some(old) = found else {
            return Err(if candidates.is_empty() {
                self.unmatched(new)
            } else {
                self.unproved(new)
            });
        };
        self.adopt(old, new, self.source.side.values[&old].clone());
        Ok(())
    }

    /// A `getelementptr` of the source with the same base and offset, over whatever types.
    ///
    /// The target must take a single step. Then it passes through no address and no partial sum
    /// that the source does not, and the source's `inbounds` or `nusw` covers it.
    fn same_address(&mut self, new: InstId, outline: &Outline, point: Point) -> Option<InstId> {
        let (source, target) = (self.pair.source, self.pair.target);
        let comparable = !outline.has_attachments() && self.pair.comparison.states_one_layout();
        let after = target.address(new).filter(|_| comparable)?;
        let indices = &target[new].operands[usize::from(after.global.is_none())..];
        let steps = indices.iter().filter(|it| it.value != Value::Int(0)).count();
        // Only a step that moves shows that the source, too, needs its base to be in bounds.
        let moves =
            after.strides.iter().any(|it| target[new].operands[it.0].value != Value::Int(0))
                || after.bytes > 0;
        if steps != 1 || !moves || after.strides.iter().any(|it| it.1 == 0) {
            return None;
        }
        let new_offset = offset(&self.target, &mut self.symbols, new, &after)?;
        let base = after.global.is_none().then(|| self.target.operand(&mut self.symbols, new, 0));
        let ids =
            dominators(&source.cfg, target[new].block).flat_map(|block| source.instructions(block));
        let mut ids = ids
            .filter(|&old| {
                source[old].opcode == "getelementptr"
                    && self.source.side.roles[&old] == Role::Unknown { deterministic: true }
            })
            .collect_vec();
        ids.sort_by_key(|old| self.claimed.contains(old));
        let mut attempts = 0;
        ids.into_iter().find(|&old| {
            let same_base = base.as_ref().is_none_or(|base| {
                !source[old].operands.is_empty()
                    && self.source.side.operand(&mut self.symbols, old, 0) == *base
            });
            let before =
                (same_base && attempts < MAX_CANDIDATES).then(|| source.address(old)).flatten();
            let before = before.filter(|it| it.global == after.global);
            let Some(old_offset) =
                before.and_then(|it| offset(&self.source.side, &mut self.symbols, old, &it))
            else {
                return false;
            };
            let constants =
                [&old_offset, &new_offset].map(|it| self.symbols.formula.as_constant(it[0].bits));
            if constants[0].is_some() && constants[1].is_some() && constants[0] != constants[1] {
                return false;
            }
            attempts += 1;
            (base.is_none()
                || self.refines(&source[old].operands[0], &target[new].operands[0], point))
                && self.solve(&old_offset, &new_offset, indices, point)
                && self.keeps_flags(old, outline, &old_offset, point)
        })
    }

    /// `inbounds` implies `nusw`, which implies `nuw` for an offset that is not negative.
    fn keeps_flags(&mut self, old: InstId, new: &Outline, offset: &Fields, point: Point) -> bool {
        let flags = self.pair.source.outline(old).address_flags;
        let had = |flag: &[u8]| flags.contains(&flag);
        new.address_flags.iter().all(|&flag| match flag {
            b"inbounds" => had(flag),
            _ if !had(b"inbounds") && !had(b"nusw") => false,
            b"nuw" if !had(flag) => {
                let f = &mut self.symbols.formula;
                let sign = f.is_negative(offset[0].bits);
                let negative = f.and_not(sign, offset[0].poison);
                let roots = [offset[0].bits, offset[0].poison];
                !self.source.side.loose.contains(&old)
                    && self.impossible(negative, [&roots, &roots], point)
            }
            _ => true,
        })
    }
}

/// The offset in bytes, without wrapping.
fn offset<'a>(
    side: &Side<'a>,
    symbols: &mut Symbols<'a>,
    id: InstId,
    address: &Address,
) -> Option<Fields> {
    if address.strides.len() > MAX_INDICES || address.strides.iter().any(|it| it.1 > MAX_STRIDE) {
        return None;
    }
    let f = &mut symbols.formula;
    let mut sum =
        Val { bits: f.constant(OFFSET_WIDTH, address.bytes.into()), poison: f.truth(false) };
    for &(at, stride) in &address.strides {
        let index = side.operand(symbols, id, at)[0];
        let f = &mut symbols.formula;
        let wide = (f.width(index.bits) <= 64).then(|| f.sext(index.bits, OFFSET_WIDTH))?;
        let bytes = f.with(Prim::Mul, wide, stride.into());
        sum = Val {
            bits: f.binary(Prim::Add, sum.bits, bytes),
            poison: f.or(sum.poison, index.poison),
        };
    }
    Some([sum].into())
}
