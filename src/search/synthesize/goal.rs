//! The values that a term must have on the samples.

use multiversion::multiversion;
use smallvec::SmallVec;

use crate::semantics::{Column, Concrete, Int, LANES, Op, lanes_where, mask, sign_bit, value};

pub(super) type Values = Column<u64>;

pub(super) struct Goal {
    pub(super) width: u32,
    /// Zero in the bits that are not demanded.
    pub(super) values: Values,
    /// The bits that matter in each lane.
    pub(super) demanded: Values,
    /// The lanes in which any bit matters, the most telling first.
    pub(super) lanes: SmallVec<[u8; LANES]>,
    /// The same lanes as a set.
    pub(super) care: u64,
    /// In those lanes every bit matters.
    pub(super) is_whole: bool,
    /// The bits that must be one somewhere, and those that must be zero somewhere.
    pub(super) ones: u64,
    pub(super) zeros: u64,
}

impl Goal {
    /// `None` if nothing is demanded.
    pub(super) fn new(width: u32, wanted: impl Fn(usize) -> (u64, u64)) -> Option<Goal> {
        let all = ones_in(width);
        let demanded: Values = std::array::from_fn(|lane| wanted(lane).1 & all);
        let values: Values = std::array::from_fn(|lane| wanted(lane).0 & demanded[lane]);
        let mut lanes: SmallVec<[u8; LANES]> =
            (0..LANES as u8).filter(|&lane| demanded[usize::from(lane)] != 0).collect();
        lanes.first()?;
        put_telling_lanes_first(&mut lanes, width, &values, &demanded);
        Some(Goal {
            width,
            lanes,
            care: lanes_where(|lane| demanded[lane] != 0),
            is_whole: demanded.iter().all(|&bits| bits == 0 || bits == all),
            ones: values.iter().fold(0, |any, value| any | value),
            zeros: values.iter().zip(&demanded).fold(0, |any, (value, bits)| any | !value & bits),
            values,
            demanded,
        })
    }

    /// The goal for an operand: `invert` maps each lane's value and demanded bits.
    pub(super) fn map(
        &self,
        width: u32,
        invert: impl Fn(usize, u64, u64) -> (u64, u64),
    ) -> Option<Goal> {
        Goal::new(width, |lane| invert(lane, self.values[lane], self.demanded[lane]))
    }

    pub(super) fn lanes(&self) -> impl Iterator<Item = usize> + Clone {
        self.lanes.iter().map(|&lane| usize::from(lane))
    }

    pub(super) fn first(&self) -> usize {
        self.lanes[0].into()
    }

    pub(super) fn second(&self) -> usize {
        self.lanes[1 % self.lanes.len()].into()
    }

    #[inline(always)]
    pub(super) fn accepts(&self, lane: usize, value: u64) -> bool {
        value & self.demanded[lane] == self.values[lane]
    }

    #[inline(always)]
    pub(super) fn is_met(&self, value: impl Fn(usize) -> u64) -> bool {
        self.lanes().all(|lane| self.accepts(lane, value(lane)))
    }

    /// The lanes that matter and in which `value` is right.
    pub(super) fn lanes_met(&self, value: impl Fn(usize) -> u64) -> u64 {
        lanes_where(|lane| self.accepts(lane, value(lane))) & self.care
    }

    /// The least and the greatest value, unsigned and then signed, each with the operator that
    /// would make it so.
    pub(super) fn bounds(&self) -> [(Op, u64); 4] {
        let (values, sign) =
            (self.lanes().map(|lane| self.values[lane]), sign_bit(self.width) as u64);
        let signed = values.clone().map(|value| value ^ sign);
        [
            (Op::UMax, values.clone().min().unwrap_or(0)),
            (Op::UMin, values.max().unwrap_or(0)),
            (Op::SMax, signed.clone().min().unwrap_or(0) ^ sign),
            (Op::SMin, signed.max().unwrap_or(0) ^ sign),
        ]
    }
}

/// A wrong term most often fails on a value with many bits set and clear that is new.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn put_telling_lanes_first(lanes: &mut [u8], width: u32, values: &Values, demanded: &Values) {
    let mut merits = [0u32; LANES];
    for (merit, (value, demanded)) in merits.iter_mut().zip(values.iter().zip(demanded)) {
        *merit = demanded.count_ones() << 16 | (value ^ value >> 1).count_ones() << 8;
    }
    for position in 0..lanes.len().min(4) {
        let seen = [1, width.min(2) as usize]
            .map(|back| values[usize::from(lanes[position.saturating_sub(back)])]);
        let mut best = 0;
        for (index, &lane) in lanes.iter().enumerate().skip(position) {
            let is_new = position == 0 || !seen.contains(&values[usize::from(lane)]);
            // The lowest byte holds the index, so that of equal lanes the first wins.
            best = best
                .max(u32::from(is_new) << 24 | merits[usize::from(lane)] | (255 - index as u32));
        }
        lanes.swap(position, 255 - (best & 255) as usize);
    }
}

#[inline(always)]
pub(super) fn ones_in(width: u32) -> u64 {
    mask(width) as u64
}

/// All bits up to the highest one of `bits`.
pub(super) fn smear_down(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

pub(super) fn sign_extend(width: u32, value: u64) -> u64 {
    ((value << (64 - width)) as i64 >> (64 - width)) as u64
}

/// The total value of `op` on operands of one width. A unary operator reads `a` alone.
#[inline(always)]
pub(super) fn binary(op: Op, width: u32, a: u64, b: u64) -> u64 {
    value(&mut Concrete::new(), op, width, &[Int::new(width, a), Int::new(width, b)]).value
}

/// The number that `factor` must be multiplied by to give `product`, if there is one.
pub(super) fn divide_modulo(product: u64, factor: u64) -> u64 {
    let shift = factor.trailing_zeros() % 64;
    let odd = factor >> shift;
    // Each of Newton's steps doubles the number of correct bits, from three.
    let inverse = (0..5)
        .fold(odd, |inverse, _| inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse))));
    (product >> shift).wrapping_mul(inverse)
}

/// An operand of a term that is not built yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Entry(usize),
    /// Width and value.
    Const(u32, u64),
}
