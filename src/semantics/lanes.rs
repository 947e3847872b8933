//! What operators mean on vectors: each lane of a result is a scalar program over the lanes of
//! the operands.
//!
//! Invariant: this is the only place that says so. Formulas, terms and numbers are instances.

use smallvec::SmallVec;

use super::bits::{Int, mask};
use super::concrete::Concrete;
use super::flags::Flags;
use super::gpu::{packs, wave};
use super::meaning::{Val, apply};
use super::op::Op;
use super::scalars::{Literal, Scalars};
use super::size::Size;

/// An operand. A scalar has one lane.
pub(crate) struct Operand<'a, L> {
    pub(crate) width: u32,
    /// Only a `bitcast` asks.
    pub(crate) is_float: bool,
    pub(crate) lanes: &'a [L],
}

/// The lanes of `op`. Lane 0 holds the lowest bits, and floats are reduced in order.
pub(crate) fn lanes_of<S: Scalars>(
    s: &mut S,
    (op, flags): (Op, Flags),
    size: Size,
    args: &[Operand<S::Lane>],
) -> Vec<S::Lane> {
    let (width, count) = (size.width, size.count());
    let all = |args: &[Operand<S::Lane>]| -> Vec<S::Lane> {
        args.iter().flat_map(|arg| arg.lanes).copied().collect()
    };
    match op {
        Op::Poison => vec![s.poison(width); count],
        Op::Undef => (0..count).map(|_| s.undef(width)).collect(),
        Op::Vector => all(args),
        Op::Extract => vec![pick(s, args[0].lanes, width, (args[1].lanes[0], args[1].width))],
        Op::Insert => {
            insert(s, args[0].lanes, (args[1].lanes[0], width), (args[2].lanes[0], args[2].width))
        }
        Op::Shuffle => {
            let both = all(&args[..2]);
            // Only LLVM 16 and earlier have undef in a mask, and they mean it.
            let lane = |&index: &S::Lane| match s.as_literal(index) {
                Some(Literal::Undef) => s.undef(width),
                _ => pick(s, &both, width, (index, args[2].width)),
            };
            args[2].lanes.iter().map(lane).collect()
        }
        Op::Regroup | Op::RegroupFloat => regroup(s, &args[0], width, op == Op::RegroupFloat),
        _ if op.packs() => args.iter().map(|arg| packs::lane(s, op, arg.lanes[0])).collect(),
        _ if op.sees_wave() => {
            wave::lanes(s, op, width, &args.iter().map(|arg| arg.lanes).collect::<Vec<_>>())
        }
        _ if let Some(join) = op.reduced() => {
            let mut lanes = all(args);
            // The flags also speak of a lane that is alone.
            if join.is_float() && lanes.len() == 1 {
                lanes.push(lanes[0]);
            }
            let step = |sum, &lane| s.operation(join, flags, width, &[sum, lane]);
            vec![lanes[1..].iter().fold(lanes[0], step)]
        }
        _ => {
            let lane = |at: usize| {
                let column = args.iter().map(|arg| arg.lanes[at % arg.lanes.len()]);
                s.operation(op, flags, width, &column.collect::<SmallVec<[_; 4]>>())
            };
            (0..count).map(lane).collect()
        }
    }
}

/// The one of `lanes` at an index of `bits` bits, or poison past the end.
fn pick<S: Scalars>(
    s: &mut S,
    lanes: &[S::Lane],
    width: u32,
    (index, bits): (S::Lane, u32),
) -> S::Lane {
    let mut picked = s.poison(width);
    match s.as_literal(index) {
        Some(Literal::Number(at)) if at < lanes.len() as u128 => return lanes[at as usize],
        Some(Literal::Number(_) | Literal::Poison) => return picked,
        Some(Literal::Undef) | None => {}
    }
    // An index may be too narrow to name every lane.
    for (&lane, at) in lanes.iter().zip(0..=mask(bits)) {
        let number = s.number(bits, at);
        let is_here = s.operation(Op::Eq, Flags::empty(), 1, &[index, number]);
        picked = s.operation(Op::Select, Flags::empty(), width, &[is_here, lane, picked]);
    }
    picked
}

/// `lanes` with `new` at an index of `bits` bits. Past the end, all are poison.
fn insert<S: Scalars>(
    s: &mut S,
    lanes: &[S::Lane],
    (new, width): (S::Lane, u32),
    (index, bits): (S::Lane, u32),
) -> Vec<S::Lane> {
    let (mut lanes, poison, plain) = (lanes.to_vec(), s.poison(width), Flags::empty());
    let last = mask(bits).min(lanes.len() as u128 - 1);
    match s.as_literal(index) {
        Some(Literal::Number(at)) if at <= last => lanes[at as usize] = new,
        Some(Literal::Number(_) | Literal::Poison) => lanes.fill(poison),
        Some(Literal::Undef) | None => {
            let limit = s.number(bits, last);
            let is_inside = s.operation(Op::Ule, plain, 1, &[index, limit]);
            for (lane, at) in lanes.iter_mut().zip(0..) {
                if at <= last {
                    let number = s.number(bits, at);
                    let is_here = s.operation(Op::Eq, plain, 1, &[index, number]);
                    *lane = s.operation(Op::Select, plain, width, &[is_here, new, *lane]);
                }
                *lane = s.operation(Op::Select, plain, width, &[is_inside, *lane, poison]);
            }
        }
    }
    lanes
}

/// The same bits in lanes of `width` bits. Each is poison if any lane that it overlaps is.
fn regroup<S: Scalars>(
    s: &mut S,
    from: &Operand<S::Lane>,
    width: u32,
    gives_floats: bool,
) -> Vec<S::Lane> {
    let size = from.width;
    let cast = |s: &mut S, is_needed: bool, op: Op, width: u32, lane: S::Lane| {
        if is_needed { s.operation(op, Flags::empty(), width, &[lane]) } else { lane }
    };
    let old: Vec<_> =
        from.lanes.iter().map(|&it| cast(s, from.is_float, Op::ToBits, size, it)).collect();
    let lane = |start: u32| {
        let part = |at: u32| {
            let (low, high) = (start.max(at * size), (start + width).min((at + 1) * size));
            (s.slice(old[at as usize], size, low - at * size, high - low), high - low)
        };
        let parts: Vec<_> = (start / size..(start + width).div_ceil(size)).map(part).collect();
        let whole = s.join(&parts);
        cast(s, gives_floats, Op::FromBits, width, whole)
    };
    (0..size * old.len() as u32).step_by(width as usize).map(lane).collect()
}

/// Constants, each with its width. Undef that is computed with is zero, and what is undefined is
/// poison.
pub(crate) struct Numbers;

impl Numbers {
    /// `op` without flags on constants, each with its width.
    pub(crate) fn fold(op: Op, size: Size, args: &[(u32, Vec<Literal>)]) -> Vec<Literal> {
        let typed =
            |(width, lanes): &(u32, Vec<Literal>)| lanes.iter().map(|&it| (*width, it)).collect();
        let typed: Vec<Vec<_>> = args.iter().map(typed).collect();
        let operands: Vec<_> = typed
            .iter()
            .map(|lanes| Operand { width: lanes[0].0, is_float: false, lanes })
            .collect();
        lanes_of(&mut Numbers, (op, Flags::empty()), size, &operands)
            .into_iter()
            .map(|it| it.1)
            .collect()
    }
}

impl Scalars for Numbers {
    type Lane = (u32, Literal);

    fn number(&mut self, width: u32, value: u128) -> Self::Lane {
        (width, Literal::Number(value & mask(width)))
    }

    fn poison(&mut self, width: u32) -> Self::Lane {
        (width, Literal::Poison)
    }

    fn undef(&mut self, width: u32) -> Self::Lane {
        (width, Literal::Undef)
    }

    fn operation(&mut self, op: Op, flags: Flags, width: u32, args: &[Self::Lane]) -> Self::Lane {
        let val = |&(width, literal): &Self::Lane| Val {
            bits: Int::new(width, if let Literal::Number(value) = literal { value } else { 0 }),
            poison: Int::new(1, u128::from(literal == Literal::Poison)),
        };
        let args: SmallVec<[_; 4]> = args.iter().map(val).collect();
        let (val, ub) = apply(&mut Concrete::new(), op, flags, width, &args);
        let fails = val.poison.is_true() || ub.is_true();
        (width, if fails { Literal::Poison } else { Literal::Number(val.bits.value) })
    }

    fn as_literal(&self, lane: Self::Lane) -> Option<Literal> {
        Some(lane.1)
    }
}
