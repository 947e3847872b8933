//! Vector instructions as formulas, with poison for each lane.
//!
//! Invariant: a scalar is a list of one lane, and each operator means what `semantics` says.

use smallvec::SmallVec;

use crate::ir::{Cross, Function, InstId, Kind, Type};
use crate::semantics::{Domain, Flags, Literal, Op, Operand, Scalars, Size, Val, apply, lanes_of};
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
            Kind::Cross(Cross::Pack(Op::PackHalves)) => function.has_default_floats(),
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
    let lanes = args.iter().map(Lanes::len).max().map(|count| count as u8);
    Encoder::new(f, vary).encode((op, flags), Size { width, lanes }, args)
}

/// The result of `cross`, of type `ty`. It is never undefined. Floats are reduced in order.
pub(crate) fn across(
    f: &mut Formula,
    (cross, big_endian): (&Cross, bool),
    ty: &Type,
    args: &[Lanes],
    vary: Vary,
) -> Lanes {
    let (_, size) = ty.size().expect("lanes are numbers");
    let mut args = args.to_vec();
    let mut encoder = Encoder::new(f, vary);
    match cross {
        Cross::Bitcast => return regroup(f, &args[0], size.width, big_endian),
        Cross::Shuffle(mask) => {
            let lane = |lane: &Option<u32>| match *lane {
                Some(at) => encoder.number(32, at.into()),
                None => encoder.poison(32),
            };
            args.push(mask.iter().map(lane).collect());
        }
        _ => {}
    }
    encoder.encode(cross.operator(ty), size, &args).0
}

/// The same bits in lanes of `width` bits. Each is poison if any lane that it overlaps is.
pub(crate) fn regroup(f: &mut Formula, old: &[Val<Expr>], width: u32, big_endian: bool) -> Lanes {
    let in_order = |mut lanes: Lanes| {
        if big_endian {
            lanes.reverse();
        }
        lanes
    };
    let (size, usual) = (Size::scalar(width), &mut |_: &mut Formula, _, _, _: &[Expr], it| it);
    let regroup = (Op::Regroup, Flags::empty());
    in_order(Encoder::new(f, usual).encode(regroup, size, &[in_order(old.into())]).0)
}

pub(crate) fn either(f: &mut Formula, condition: Expr, a: Val<Expr>, b: Val<Expr>) -> Val<Expr> {
    Val { bits: f.ite(condition, a.bits, b.bits), poison: f.ite(condition, a.poison, b.poison) }
}

struct Encoder<'f> {
    f: &'f mut Formula,
    vary: Vary<'f>,
    ub: Expr,
}

impl<'f> Encoder<'f> {
    fn new(f: &'f mut Formula, vary: Vary<'f>) -> Encoder<'f> {
        Encoder { ub: f.truth(false), f, vary }
    }

    fn encode(mut self, operator: (Op, Flags), size: Size, args: &[Lanes]) -> (Lanes, Expr) {
        let operands: SmallVec<[_; 3]> = (args.iter())
            .map(|lanes| Operand { width: self.f.width(lanes[0].bits), is_float: false, lanes })
            .collect();
        (lanes_of(&mut self, operator, size, &operands).into(), self.ub)
    }
}

impl Scalars for Encoder<'_> {
    type Lane = Val<Expr>;

    fn number(&mut self, width: u32, value: u128) -> Val<Expr> {
        Val { bits: self.f.constant(width, value), poison: self.f.truth(false) }
    }

    fn poison(&mut self, width: u32) -> Val<Expr> {
        Val { bits: self.f.constant(width, 0), poison: self.f.truth(true) }
    }

    fn undef(&mut self, _: u32) -> Val<Expr> {
        unreachable!("the caller resolves each read of undef")
    }

    fn operation(&mut self, op: Op, flags: Flags, width: u32, args: &[Val<Expr>]) -> Val<Expr> {
        let (mut val, undefined) = apply(self.f, op, flags, width, args);
        let operands: SmallVec<[_; 3]> = args.iter().map(|arg| arg.bits).collect();
        val.bits = (self.vary)(self.f, op, flags, &operands, val.bits);
        self.ub = self.f.or(self.ub, undefined);
        val
    }

    fn as_literal(&self, lane: Val<Expr>) -> Option<Literal> {
        match self.f.as_constant(lane.poison)? {
            0 => self.f.as_constant(lane.bits).map(Literal::Number),
            _ => Some(Literal::Poison),
        }
    }

    fn slice(&mut self, whole: Val<Expr>, _: u32, low: u32, width: u32) -> Val<Expr> {
        Val { bits: self.f.extract(whole.bits, low, width), ..whole }
    }

    fn join(&mut self, parts: &[(Val<Expr>, u32)]) -> Val<Expr> {
        parts[1..].iter().fold(parts[0].0, |below, (part, _)| Val {
            bits: self.f.concat(part.bits, below.bits),
            poison: self.f.or(part.poison, below.poison),
        })
    }
}
