//! Vector instructions as formulas, with poison for each lane.
//!
//! Invariant: a scalar is a list of one lane, and each operator means what `semantics` says.

use smallvec::{SmallVec, smallvec};

use crate::ir::{Cross, Function, InstId, Kind, Type};
use crate::semantics::{Domain, Flags, Op, Prim, Val, apply, mask};
use crate::solve::{Expr, Formula};

pub(crate) type Lanes = SmallVec<[Val<Expr>; 1]>;

/// Picks the result of an operator on these operands, given its usual one.
pub(crate) type Vary<'v> = &'v mut dyn FnMut(&mut Formula, Op, Flags, &[Expr], Expr) -> Expr;

/// Whether `id` is an instruction on vectors that `lanewise` or `across` describes.
pub(crate) fn is_modelled(function: &Function, id: InstId) -> bool {
    let inst = &function[id];
    let is_known = |op: Op, flags: Flags| {
        (!op.is_float() && flags & Flags::MATH == Flags::empty()) || function.has_default_floats()
    };
    !inst.attributes.unmodelled
        && match inst.kind {
            Kind::Lanewise(op, flags) => is_known(op, flags),
            // With `reassoc` the lanes are taken in any order.
            Kind::Cross(Cross::Reduce(op, flags)) => {
                is_known(op, flags)
                    && !(matches!(op, Op::FAdd | Op::FMul) && flags.contains(Flags::REASSOC))
            }
            Kind::Cross(Cross::Bitcast) => function.module.is_big_endian().is_some(),
            Kind::Cross(_) => true,
            _ => false,
        }
}

/// `op` on each lane, and whether that is undefined in any. A scalar operand serves all lanes.
pub(crate) fn lanewise(
    f: &mut Formula,
    (op, flags): (Op, Flags),
    width: u32,
    args: &[Lanes],
    vary: Vary,
) -> (Lanes, Expr) {
    let (mut lanes, mut ub) = (Lanes::new(), f.truth(false));
    for lane in 0..args.iter().map(Lanes::len).max().unwrap_or(0) {
        let column: SmallVec<[_; 3]> = args.iter().map(|arg| arg[lane % arg.len()]).collect();
        let (mut val, undefined) = apply(f, op, flags, width, &column);
        let operands: SmallVec<[_; 3]> = column.iter().map(|arg| arg.bits).collect();
        val.bits = vary(f, op, flags, &operands, val.bits);
        ub = f.or(ub, undefined);
        lanes.push(val);
    }
    (lanes, ub)
}

/// The result of `cross`, of type `ty`. It is never undefined. Floats are reduced in order.
pub(crate) fn across(
    f: &mut Formula,
    (cross, big_endian): (&Cross, bool),
    ty: &Type,
    args: &[Lanes],
    vary: Vary,
) -> Lanes {
    let width = ty.lane_width().expect("lanes are numbers");
    let poison = Val { bits: f.constant(width, 0), poison: f.truth(true) };
    match cross {
        Cross::Extract => {
            let index = args[1][0];
            let mut val = args[0].iter().zip(0..).fold(poison, |rest, (&own, lane)| {
                let is_here = is_lane(f, index.bits, lane);
                either(f, is_here, own, rest)
            });
            val.poison = f.or(val.poison, index.poison);
            smallvec![val]
        }
        Cross::Insert => {
            let index = args[2][0];
            let places: Vec<Expr> =
                (0..args[0].len() as u128).map(|lane| is_lane(f, index.bits, lane)).collect();
            let outside = places.iter().fold(f.truth(true), |none, &here| f.and_not(none, here));
            let spoiled = f.or(outside, index.poison);
            let lane = |(&old, &is_here): (&Val<Expr>, &Expr)| {
                let val = either(f, is_here, args[1][0], old);
                Val { poison: f.or(val.poison, spoiled), ..val }
            };
            args[0].iter().zip(&places).map(lane).collect()
        }
        Cross::Shuffle(mask) => {
            let both = [&args[0][..], &args[1]].concat();
            mask.iter().map(|lane| lane.map_or(poison, |lane| both[lane as usize])).collect()
        }
        Cross::Bitcast => regroup(f, &args[0], width, big_endian),
        &Cross::Reduce(op, flags) => {
            let mut lanes: Lanes = args.iter().flatten().copied().collect();
            // The flags also speak of a lane that is alone.
            if op.is_float() && lanes.len() == 1 {
                lanes.push(lanes[0]);
            }
            lanes[1..].iter().fold(smallvec![lanes[0]], |sum, &lane| {
                lanewise(f, (op, flags), width, &[sum, smallvec![lane]], vary).0
            })
        }
    }
}

/// The same bits in lanes of `width` bits. Each is poison if any lane that it overlaps is.
pub(crate) fn regroup(f: &mut Formula, old: &[Val<Expr>], width: u32, big_endian: bool) -> Lanes {
    let from = f.width(old[0].bits);
    let from_low =
        |lane: u32| old[if big_endian { old.len() - 1 - lane as usize } else { lane as usize }];
    let mut lanes = Lanes::new();
    for start in (0..from * old.len() as u32).step_by(width as usize) {
        let mut whole: Option<Val<Expr>> = None;
        for lane in start / from..(start + width).div_ceil(from) {
            let (low, high) = (start.max(lane * from), (start + width).min((lane + 1) * from));
            let Val { bits, poison } = from_low(lane);
            let bits = f.extract(bits, low - lane * from, high - low);
            whole = Some(whole.map_or(Val { bits, poison }, |below| Val {
                bits: f.concat(bits, below.bits),
                poison: f.or(poison, below.poison),
            }));
        }
        lanes.extend(whole);
    }
    if big_endian {
        lanes.reverse();
    }
    lanes
}

pub(crate) fn either(f: &mut Formula, condition: Expr, a: Val<Expr>, b: Val<Expr>) -> Val<Expr> {
    Val { bits: f.ite(condition, a.bits, b.bits), poison: f.ite(condition, a.poison, b.poison) }
}

/// An index may be too narrow to name every lane.
fn is_lane(f: &mut Formula, index: Expr, lane: u128) -> Expr {
    if lane > mask(f.width(index)) { f.truth(false) } else { f.with(Prim::Eq, index, lane) }
}
