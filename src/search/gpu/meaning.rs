//! What each lane-wise intrinsic computes, after AMD's ISA manuals and LLVM's definitions.
//!
//! Invariant: where the sources are silent or a processor is known to err, the result is a fresh
//! variable, about which nothing can be proved. So are the bits of every NaN.

use itertools::Itertools;

use super::intrinsic::Intrinsic;
use super::subtarget::Subtarget;
use crate::ir::Type;
use crate::semantics::{Domain, Flags, Format, Op, Prim, Val, convert_nan, mask, sign_bit, value};
use crate::solve::{Expr, Formula};

/// The masks of `llvm.is.fpclass`.
const SIGNALLING: u128 = 0x1;
pub(super) const NAN: u128 = 0x3;
pub(super) const INFINITE: u128 = 0x204;
const ZERO: u128 = 0x60;

pub(super) struct Lane<'f> {
    pub(super) f: &'f mut Formula,
    pub(super) subtarget: Subtarget,
    /// Whether a signalling NaN makes a minimum a NaN.
    pub(super) signals: Expr,
    /// Whether to write a product of factors other than zero as `fma(a, b, +0)`. Both round the
    /// exact product once, and a proof is quick only if both of its sides agree on the form.
    pub(super) fuses: bool,
}

pub(super) fn is_nan(f: &mut Formula, a: Expr) -> Expr {
    is_among(f, a, NAN)
}

fn is_among(f: &mut Formula, a: Expr, classes: u128) -> Expr {
    let classes = f.constant(f.width(a), classes);
    value(f, Op::IsFPClass, 1, &[a, classes])
}

impl Lane<'_> {
    pub(super) fn call(
        mut self,
        intrinsic: Intrinsic,
        flags: Flags,
        ty: &Type,
        args: &[Val<Expr>],
    ) -> Val<Expr> {
        let operands = args.iter().map(|it| it.bits).collect_vec();
        let mut bits = self.bits(intrinsic, ty, &operands);
        let mut poison = args[1..].iter().fold(args[0].poison, |any, it| self.f.or(any, it.poison));
        if let Type::Float(_) = ty {
            let flagged =
                |flag: Flags, classes: u128| if flags.contains(flag) { classes } else { 0 };
            let classes = flagged(Flags::NNAN, NAN) | flagged(Flags::NINF, INFINITE);
            for float in operands.into_iter().chain([bits]).filter(|_| classes != 0) {
                let is_broken = is_among(self.f, float, classes);
                poison = self.f.or(poison, is_broken);
            }
            bits = self.with_any_nan(bits);
        }
        Val { bits, poison }
    }

    fn bits(&mut self, intrinsic: Intrinsic, ty: &Type, args: &[Expr]) -> Expr {
        let (a, b) = (args[0], args[args.len().min(2) - 1]);
        let mut pair = |half: &dyn Fn(&mut Self, Expr) -> Expr| {
            let (low, high) = (half(self, a), half(self, b));
            self.f.concat(high, low)
        };
        match intrinsic {
            Intrinsic::PackHalves => pair(&Self::toward_zero),
            Intrinsic::PackSigned => pair(&|lane, it| lane.clamped(it, true)),
            Intrinsic::PackUnsigned => pair(&|lane, it| lane.clamped(it, false)),
            Intrinsic::NormSigned => pair(&|lane, it| lane.normalized(it, 0x8001, 0x7fff)),
            Intrinsic::NormUnsigned => pair(&|lane, it| lane.normalized(it, 0, 0xffff)),
            Intrinsic::Ubfe => self.field(Prim::LShr, a, b, args[2]),
            Intrinsic::Sbfe => self.field(Prim::AShr, a, b, args[2]),
            Intrinsic::Median => self.median(a, b, args[2]),
            Intrinsic::Class => {
                let classes = self.f.extract(b, 0, 10);
                let classes = self.f.zext(classes, self.f.width(a));
                value(self.f, Op::IsFPClass, 1, &[a, classes])
            }
            Intrinsic::Mantissa => self.split(a, 32).0,
            Intrinsic::Exponent => self.split(a, ty.width().unwrap_or(32)).1,
            Intrinsic::Fraction => self.fraction(a),
            Intrinsic::LegacyMul | Intrinsic::LegacyFma => self.legacy(args),
            _ => unreachable!("{intrinsic:?} sees the wave"),
        }
    }

    fn op(&mut self, op: Op, args: &[Expr]) -> Expr {
        let width = if op.float_outcomes().is_some() { 1 } else { self.f.width(args[0]) };
        value(self.f, op, width, args)
    }

    /// `constant` where `condition` holds.
    fn or_constant(&mut self, condition: Expr, constant: u128, otherwise: Expr) -> Expr {
        let constant = self.f.constant(self.f.width(otherwise), constant);
        self.f.ite(condition, constant, otherwise)
    }

    /// With the variable at zero, the NaN is `a` itself.
    fn with_any_nan(&mut self, a: Expr) -> Expr {
        let change = self.f.variable(self.f.width(a));
        let other = self.f.binary(Prim::Xor, a, change);
        let is_still_nan = is_nan(self.f, other);
        let (nan, number) = (self.f.ite(is_still_nan, other, a), self.f.number(a));
        self.f.or_nan(number, nan)
    }

    fn quieted(&mut self, a: Expr) -> Expr {
        self.f.with(Prim::Or, a, sign_bit(Format::of(self.f.width(a)).fraction))
    }

    /// The offset and the size count modulo the width, and an empty field is zero.
    fn field(&mut self, shift: Prim, a: Expr, offset: Expr, size: Expr) -> Expr {
        let (width, f) = (self.f.width(a), &mut *self.f);
        let [offset, size] = [offset, size].map(|it| {
            let low = f.extract(it, 0, width.ilog2());
            f.zext(low, width)
        });
        let (moved, whole) = (f.binary(shift, a, offset), f.constant(width, width.into()));
        let rest = f.binary(Prim::Sub, whole, size);
        let raised = f.binary(Prim::Shl, moved, rest);
        f.binary(shift, raised, rest)
    }

    fn minimum(&mut self, a: Expr, b: Expr) -> Expr {
        let mut result = self.op(Op::MinimumNum, &[a, b]);
        for operand in [b, a] {
            let (is_signalling, quiet) =
                (is_among(self.f, operand, SIGNALLING), self.quieted(operand));
            let is_taken = self.f.and(self.signals, is_signalling);
            result = self.f.ite(is_taken, quiet, result);
        }
        result
    }

    /// With a NaN it is the minimum. Otherwise the first operand that equals the largest drops out.
    fn median(&mut self, a: Expr, b: Expr, c: Expr) -> Expr {
        let [ab, ac, bc] = [[a, b], [a, c], [b, c]].map(|it| self.op(Op::MaximumNum, &it));
        let largest = self.op(Op::MaximumNum, &[ab, c]);
        let [is_a, is_b] = [a, b].map(|it| self.op(Op::FOeq, &[largest, it]));
        let unless_a = self.f.ite(is_b, ac, ab);
        let ordered = self.f.ite(is_a, bc, unless_a);
        let (first_two, third) = (self.op(Op::FUno, &[a, b]), is_nan(self.f, c));
        let (has_nan, least) = (self.f.or(first_two, third), self.minimum(a, b));
        let least = self.minimum(least, c);
        self.f.ite(has_nan, least, ordered)
    }

    /// The mantissa in [0.5, 1), and the exponent in `exponent_width` bits.
    fn split(&mut self, a: Expr, exponent_width: u32) -> (Expr, Expr) {
        let (width, f) = (self.f.width(a), &mut *self.f);
        let Format { fraction, .. } = Format::of(width);
        let (size, half) = (
            f.with(Prim::And, a, mask(width - 1)),
            Format::of(width).power_of_two(0) - (1 << fraction),
        );
        // A denormal moves up until its first bit is the hidden one.
        let (zeros, room) =
            (f.leading_zeros(size), f.constant(width, (width - 1 - fraction).into()));
        let shift = value(f, Op::USubSat, width, &[zeros, room]);
        let normal = f.binary(Prim::Shl, size, shift);
        let (stored, sign) =
            (f.with(Prim::And, normal, mask(fraction)), f.with(Prim::And, a, sign_bit(width)));
        let signed = f.or(stored, sign);
        let mantissa = f.with(Prim::Or, signed, half);
        let biased = f.with(Prim::LShr, normal, fraction.into());
        let unshifted = f.binary(Prim::Sub, biased, shift);
        let exponent = f.with(Prim::Sub, unshifted, half >> fraction);
        let exponent = f.sext(exponent, 64);
        let exponent = f.extract(exponent, 0, exponent_width);
        let (is_special, nan) = (is_among(f, a, NAN | INFINITE | ZERO), is_nan(f, a));
        let quiet = self.quieted(a);
        let itself = self.f.ite(nan, quiet, a);
        let results =
            [self.f.ite(is_special, itself, mantissa), self.or_constant(is_special, 0, exponent)];
        // The first generation is not trusted with what is not finite.
        let doubted = if self.subtarget.oldest < 7 { NAN | INFINITE } else { 0 };
        let is_doubted = is_among(self.f, a, doubted);
        let [mantissa, exponent] = results.map(|it| {
            let any = self.f.variable(self.f.width(it));
            self.f.ite(is_doubted, any, it)
        });
        (mantissa, exponent)
    }

    /// The result stays below one. Before gfx8 the instruction is faulty.
    fn fraction(&mut self, a: Expr) -> Expr {
        let width = self.f.width(a);
        if self.subtarget.oldest < 8 {
            return self.f.variable(width);
        }
        let (floor, one) = (self.op(Op::Floor, &[a]), Format::of(width).power_of_two(0));
        let rest = self.op(Op::FSub, &[a, floor]);
        let is_one = self.f.with(Prim::Eq, rest, one);
        let (result, nan, quiet) =
            (self.or_constant(is_one, one - 1, rest), is_nan(self.f, a), self.quieted(a));
        self.f.ite(nan, quiet, result)
    }

    /// A zero factor makes the product +0, whatever the other is.
    fn legacy(&mut self, args: &[Expr]) -> Expr {
        let [first, second] = [args[0], args[1]].map(|it| is_among(self.f, it, ZERO));
        let (has_zero, zero) = (self.f.or(first, second), self.f.constant(32, 0));
        let (by_zero, usual) = match args.get(2) {
            Some(&addend) => (self.op(Op::FAdd, &[addend, zero]), self.op(Op::Fma, args)),
            None if self.fuses => (zero, self.op(Op::Fma, &[args[0], args[1], zero])),
            None => (zero, self.op(Op::FMul, args)),
        };
        self.f.ite(has_zero, by_zero, usual)
    }

    /// A float as a half, rounded toward zero.
    fn toward_zero(&mut self, a: Expr) -> Expr {
        let f = &mut *self.f;
        let (size, exponent) = (f.extract(a, 0, 31), f.extract(a, 23, 8));
        // The biases differ by 112, and the fractions by 13 bits.
        let rebiased = f.with(Prim::Sub, size, 112 << 23);
        let normal = f.extract(rebiased, 13, 15);
        let (top, hidden, limit) = (f.extract(a, 13, 10), f.constant(5, 1), f.constant(8, 113));
        let (significand, shift) = (f.concat(hidden, top), f.binary(Prim::Sub, limit, exponent));
        let shift = f.zext(shift, 15);
        let denormal = f.binary(Prim::LShr, significand, shift);
        let (is_small, is_large) =
            (f.binary(Prim::Ult, exponent, limit), f.with(Prim::Ult, exponent, 143));
        let (finite, is_large) = (f.ite(is_small, denormal, normal), f.not(is_large));
        let (is_infinite, nan, sign) = (is_among(f, a, INFINITE), is_nan(f, a), f.is_negative(a));
        let bounded = self.or_constant(is_large, 0x7bff, finite);
        let size = self.or_constant(is_infinite, 0x7c00, bounded);
        let (number, payload) = (self.f.concat(sign, size), convert_nan(self.f, a, 16));
        let quiet = self.quieted(payload);
        self.f.ite(nan, quiet, number)
    }

    fn clamped(&mut self, a: Expr, is_signed: bool) -> Expr {
        let bounds: &[(Op, u128)] = if is_signed {
            &[(Op::SMin, 0x7fff), (Op::SMax, !0x7fff)]
        } else {
            &[(Op::UMin, 0xffff)]
        };
        let inside = bounds.iter().fold(a, |it, &(op, bound)| {
            let bound = self.f.constant(32, bound);
            self.op(op, &[it, bound])
        });
        self.f.extract(inside, 0, 16)
    }

    /// Only zero and the ends of the range are known, since the rounding between is not.
    fn normalized(&mut self, a: Expr, lowest: u128, highest: u128) -> Expr {
        let format = Format::of(32);
        let floor = if lowest == 0 { 0 } else { format.sign() | format.power_of_two(0) };
        let [floor, one] = [floor, format.power_of_two(0)].map(|it| self.f.constant(32, it));
        let cases = [
            (self.op(Op::FOle, &[a, floor]), lowest),
            (self.op(Op::FOle, &[one, a]), highest),
            (is_among(self.f, a, ZERO), 0),
        ];
        let any = self.f.variable(16);
        cases.into_iter().fold(any, |rest, (holds, result)| self.or_constant(holds, result, rest))
    }
}
