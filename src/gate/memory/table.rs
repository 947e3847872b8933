//! A load from a constant table, as a function of its index.

use super::contents::number_of;
use crate::ir::{Constant, Function, InstId, Kind, Operand, Pointer, Stride, Value};
use crate::semantics::to_signed;

const MAX_ENTRIES: i128 = 256;
/// How many runs of equal entries a table may have.
const MAX_RUNS: usize = 16;
const MAX_STEPS: usize = 4;
/// Sums of offsets and sizes under this do not wrap.
const MAX_OFFSET: i128 = 1 << 24;

/// The load is undefined unless the key is `first` or follows it by less than the last end.
pub(crate) struct Table {
    pub(super) index: InstId,
    /// The key is the index as an address, or else just so many of its lowest bits.
    pub(super) key_bits: Option<u32>,
    pub(super) first: i128,
    /// Each value, with the position at which the next one starts.
    pub(super) runs: Vec<(u128, u128)>,
}

impl Table {
    pub(crate) fn of(function: &Function, load: InstId) -> Option<Table> {
        let (inst, pointers) = (&function[load], function.pointers().filter(|it| it.width >= 32)?);
        let Kind::Load(access) = inst.kind else { return None };
        inst.ty.width().filter(|_| access.is_dense)?;
        let (global, offset, (index, scale, is_exact)) = parts(function, inst.operands[0].inst()?)?;
        let bytes = function.initializer(global)?;
        let index_width = function[index].ty.width().filter(|&it| it <= pointers.width)?;
        let is_exact = is_exact || index_width + scale.ilog2() + 2 <= pointers.width;
        // Where the product may wrap, only the lowest bits of the index count.
        let is_masked = (scale as u128).is_power_of_two() && (0..scale).contains(&offset);
        (is_exact || is_masked).then_some(())?;
        let first = -offset.div_euclid(scale);
        let last = (bytes.len() as i128 - i128::from(access.size) - offset).div_euclid(scale);
        (0..MAX_ENTRIES).contains(&(last - first)).then_some(())?;
        let mut runs: Vec<(u128, u128)> = Vec::new();
        for (key, end) in (first..=last).zip(1..) {
            let entry = &bytes[(offset + key * scale) as usize..][..access.size as usize];
            let entry: Vec<u8> = entry.iter().copied().collect::<Option<_>>()?;
            let value = number_of(&entry, pointers.is_big_endian);
            runs.pop_if(|run| run.0 == value);
            (runs.len() < MAX_RUNS).then(|| runs.push((value, end)))?;
        }
        Some(Table {
            index,
            key_bits: (!is_exact).then(|| pointers.width - scale.ilog2()),
            first,
            runs,
        })
    }
}

/// The global, the constant offset, and the one index with its scale and whether its product
/// cannot wrap.
fn parts(function: &Function, mut id: InstId) -> Option<(InstId, i128, (InstId, i128, bool))> {
    let (mut offset, mut scaled, width) = (0, None, function.pointers()?.width);
    let small = |it: i128| (it.abs() < MAX_OFFSET).then_some(it);
    for _ in 0..MAX_STEPS {
        let inst = &function[id];
        match &inst.kind {
            Kind::Constant(Constant::Global(_)) => return Some((id, offset, scaled?)),
            &Kind::Constant(Constant::Offset { offset: own, .. }) => {
                offset += small(to_signed(width, own))?
            }
            Kind::Pointer(Pointer::Address(address)) => {
                for (&stride, Operand { value, ty, .. }) in
                    address.strides.iter().zip(&inst.operands[1..])
                {
                    offset += match (stride, *value) {
                        (Stride::Member(own), _) => small(own.into())?,
                        (Stride::Scaled(size), Value::Int(index)) => {
                            small(to_signed(ty.width()?, index).checked_mul(size.into())?)?
                        }
                        (Stride::Scaled(size @ 1..), Value::Inst(index)) if scaled.is_none() => {
                            scaled = Some((index, small(size.into())?, address.wrapping.signed));
                            0
                        }
                        _ => return None,
                    };
                }
            }
            _ => return None,
        }
        id = inst.operands.first()?.inst()?;
    }
    None
}
