//! Operations on floats that are exactly an integer, a float of a narrower format, or a scaled one.
//!
//! Invariant: the origins of an operand are guessed from the formula, but each law has as a premise
//! that the operand equals its origin.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::statements::Laws;
use crate::semantics::{Domain, Format, Int, Prim, Rounded, convert_exactly};
use crate::solve::formula::{Expr, Formula, Kind};

/// A wider integer gets no laws, so that the sum of two fits.
const MAX_INTEGER: u32 = 64;

/// Where `holds`, a float without its sign is exactly `size`.
#[derive(Clone, Copy)]
struct Origin {
    holds: Expr,
    size: Expr,
}

struct Origins<'l, 'f> {
    l: &'l mut Laws<'f>,
    /// For a rounding, the unsigned integer that it may be.
    rounding_to_integer: FxHashMap<Expr, Origin>,
    /// For a rounding, the narrower floats that it may be.
    rounding_to_floats: FxHashMap<Expr, Vec<Origin>>,
    /// The formats that something was widened from.
    narrow: Vec<u32>,
}

/// `roundings` has operands first.
pub(super) fn state(l: &mut Laws, roundings: &[(Expr, Rounded)]) {
    let (rounding_to_integer, rounding_to_floats) = Default::default();
    let mut origins = Origins { l, rounding_to_integer, rounding_to_floats, narrow: Vec::new() };
    for &(result, prim) in roundings {
        origins.on_integers(result, prim);
        origins.on_narrower(result, prim);
        match prim {
            Rounded::Integral(_) => origins.on_whole(result),
            Rounded::Scale => origins.on_scaled(result),
            _ => {}
        }
    }
}

impl Origins<'_, '_> {
    /// Exact operands give the exact integer result, rounded once.
    fn on_integers(&mut self, result: Expr, prim: Rounded) -> Option<()> {
        let (width, args) = (self.l.f.width(result), self.l.f.operands(result));
        let Origin { holds, size } = match prim {
            Rounded::FromUnsigned if self.l.f.width(args[0]) <= MAX_INTEGER => {
                Origin { holds: self.l.f.truth(true), size: args[0] }
            }
            Rounded::Convert => self.integer(args[0])?,
            Rounded::Add => self.integer_sum([args[0], args[1]])?,
            Rounded::Mul => self.integer_product([args[0], args[1]])?,
            Rounded::ToUnsigned => {
                let (origin, l) = (self.integer(args[0])?, &mut *self.l);
                let common = width.max(l.f.width(origin.size));
                let (size, negative) = (l.f.zext(origin.size, common), l.f.is_negative(args[0]));
                let (fits, positive) = (l.below(size, 1 << width.min(127)), l.f.not(negative));
                let whole = l.f.zext(result, common);
                l.equate(&[origin.holds, fits, positive], whole, size);
                return None;
            }
            _ => return None,
        };
        let l = &mut *self.l;
        if prim != Rounded::FromUnsigned {
            let (own, rounded) =
                (l.float(result), l.f.rounded(Rounded::FromUnsigned, width, &[size]));
            l.equate(&[holds], own.size, rounded);
        }
        let is_exact = l.is_small(size, width);
        let origin = Origin { holds: l.f.and(holds, is_exact), size };
        (l.f.width(size) <= MAX_INTEGER + 8)
            .then(|| self.rounding_to_integer.insert(result, origin))?;
        None
    }

    fn integer_sum(&mut self, args: [Expr; 2]) -> Option<Origin> {
        let ([a, b], l) = (self.integers(args)?, &mut *self.l);
        let width = l.f.width(a.size) + 2;
        let [x, y] = [(a, args[0]), (b, args[1])].map(|(origin, float)| {
            let (size, negative) = (l.f.zext(origin.size, width), l.f.is_negative(float));
            negated_if(l.f, negative, size)
        });
        let sum = l.f.binary(Prim::Add, x, y);
        let negative = l.f.is_negative(sum);
        Some(Origin { holds: l.f.and(a.holds, b.holds), size: negated_if(l.f, negative, sum) })
    }

    /// It names the product that integer code would compute, so that no proof has to multiply.
    fn integer_product(&mut self, args: [Expr; 2]) -> Option<Origin> {
        let ([a, b], l) = (self.integers(args)?, &mut *self.l);
        let [(x, first), (y, second)] = [a, b].map(|it| signed(l.f, it.size));
        let (product, negative) = (l.f.binary(Prim::Mul, x, y), l.f.differ(first, second));
        let (size, width) = (negated_if(l.f, negative, product), l.f.width(product));
        let [fits, is_positive] = [width, width - 1].map(|bits| {
            let splits = (0..=bits).cartesian_product([0, 1]).map(|(low, extra)| {
                let first = l.below(a.size, (1 << low) + extra);
                let second = l.below(b.size, (1 << (bits - low)) + 1 - extra);
                l.f.and(first, second)
            });
            let splits = splits.collect_vec();
            l.any(&splits)
        });
        let (is_low, zeros) =
            (l.below(size, 1 << (width - 1)), [a.size, b.size, size].map(|it| l.below(it, 1)));
        let has_zero = l.any(&zeros[..2]);
        l.state(&[is_positive], is_low);
        l.equate(&[fits], zeros[2], has_zero);
        Some(Origin { holds: l.every(&[a.holds, b.holds, fits]), size })
    }

    /// Both at one width. One may be a constant.
    fn integers(&mut self, args: [Expr; 2]) -> Option<[Origin; 2]> {
        let found = args.map(|it| self.integer(it));
        let width = found.iter().flatten().map(|it| self.l.f.width(it.size)).max()?;
        let f = &mut *self.l.f;
        let [a, b] = [0, 1].map(|at| match found[at] {
            Some(origin) => Some(Origin { size: f.zext(origin.size, width), ..origin }),
            None => {
                let from = f.width(args[at]);
                let size = f.as_constant(args[at])? & !Format::of(from).sign();
                let whole = Rounded::ToUnsigned.evaluate(width, &[Int::new(from, size)]);
                let back = Rounded::FromUnsigned.evaluate(from, &[Int::new(width, whole)]);
                (back == size)
                    .then(|| Origin { holds: f.truth(true), size: f.constant(width, whole) })
            }
        });
        Some([a?, b?])
    }

    fn integer(&mut self, float: Expr) -> Option<Origin> {
        let near = nearest(self.l.f, float).into_iter();
        let found =
            near.filter_map(|it| Some((it, *self.rounding_to_integer.get(&it)?))).collect_vec();
        let width = found.iter().map(|it| self.l.f.width(it.1.size)).max()?;
        let widened = |(it, origin): (Expr, Origin)| {
            (it, Origin { size: self.l.f.zext(origin.size, width), ..origin })
        };
        let found = found.into_iter().map(widened).collect();
        self.one_of(float, found)
    }

    /// What is whole already stays as it is.
    fn on_whole(&mut self, result: Expr) {
        let l = &mut *self.l;
        let operand = l.f.operands(result)[0];
        for below in nearest(l.f, operand) {
            if let Kind::Rounded(Rounded::Integral(_) | Rounded::FromUnsigned, _) = l.f.kind(below)
            {
                let (a, whole) = (l.float(operand), l.float(below));
                let is_whole = [l.equal(a.size, whole.size), l.f.not(a.nan)];
                l.equate(&is_whole, result, operand);
            }
        }
    }

    /// Scaling up is exact until it overflows, and then it stays so.
    fn on_scaled(&mut self, result: Expr) {
        let l = &mut *self.l;
        let args = l.f.operands(result);
        for below in nearest(l.f, args[0]) {
            if let Kind::Rounded(Rounded::Scale, [a, first, _]) = l.f.kind(below) {
                let most = Rounded::MAX_SCALE as u128;
                let (sum, cap) = (l.f.binary(Prim::Add, first, args[1]), l.f.constant(16, most));
                let [rises, rises_again, fits] =
                    [first, args[1], sum].map(|it| l.below(it, most + 1));
                let (exponent, is_read) = (l.f.ite(fits, sum, cap), l.equal(args[0], below));
                let once = l.f.rounded(Rounded::Scale, l.f.width(result), &[a, exponent]);
                l.equate(&[is_read, rises, rises_again], result, once);
            }
        }
    }

    fn on_narrower(&mut self, result: Expr, prim: Rounded) {
        let (width, args) = (self.l.f.width(result), self.l.f.operands(result));
        let from = self.l.f.width(args[0]);
        let mut origins = Vec::new();
        if matches!(prim, Rounded::Convert | Rounded::Integral(_) | Rounded::Rem) {
            for narrow in self.narrow.clone().into_iter().filter(|&it| it < from) {
                let Some((holds, exact)) = self.narrowed(result, prim, narrow) else { continue };
                let (own, small) = (self.l.float(result), self.l.float(exact));
                let size = converted(self.l.f, small.size, width);
                self.l.equate(&[holds], own.size, size);
                let holds = self.l.f.and_not(holds, small.nan);
                origins.extend((narrow < width).then_some(Origin { holds, size: small.size }));
            }
        }
        if prim == Rounded::Convert && from < width {
            let operand = self.l.float(args[0]);
            origins.push(Origin { holds: self.l.f.not(operand.nan), size: operand.size });
            self.narrow.extend((!self.narrow.contains(&from)).then_some(from));
        } else if prim == Rounded::Convert {
            self.on_rounding_twice(result, args[0]);
        }
        self.rounding_to_floats.insert(result, origins);
    }

    /// Each format has at least two bits more than twice the precision of a narrower one. A sum,
    /// product, quotient or root of narrow operands that is rounded to the wide format and then to
    /// the narrow one is therefore the same as if it were rounded once (Figueroa, 1995).
    fn on_rounding_twice(&mut self, result: Expr, operand: Expr) {
        let width = self.l.f.width(result);
        for wide in nearest(self.l.f, operand) {
            if let Kind::Rounded(prim, _) = self.l.f.kind(wide)
                && matches!(prim, Rounded::Add | Rounded::Mul | Rounded::Div | Rounded::Sqrt)
                && let Some((holds, once)) = self.narrowed(wide, prim, width)
            {
                let l = &mut *self.l;
                let [result, operand, wide, once] =
                    [result, operand, wide, once].map(|it| l.float(it));
                let is_read = l.equal(operand.size, wide.size);
                l.equate(&[holds, is_read], result.size, once.size);
                l.equate(&[holds], wide.negative, once.negative);
            }
        }
    }

    /// The operation of `result` in the format of `width` bits, and whether that holds its operands.
    fn narrowed(&mut self, result: Expr, prim: Rounded, width: u32) -> Option<(Expr, Expr)> {
        let (mut holds, mut args) = (self.l.f.truth(true), Vec::new());
        for operand in self.l.f.operands(result) {
            let origin = self.narrower(operand, width)?;
            let negative = self.l.f.is_negative(operand);
            holds = self.l.f.and(holds, origin.holds);
            args.push(self.l.with_sign(origin.size, negative));
        }
        let is_cast = prim == Rounded::Convert;
        Some((holds, if is_cast { args[0] } else { self.l.f.rounded(prim, width, &args) }))
    }

    fn narrower(&mut self, float: Expr, width: u32) -> Option<Origin> {
        let (from, f) = (self.l.f.width(float), &mut *self.l.f);
        if let Some(bits) = f.as_constant(float).filter(|&it| !Format::of(from).is_nan(it)) {
            let size = convert_exactly(Int::new(from, bits & !Format::of(from).sign()), width)?;
            return Some(Origin { holds: f.truth(true), size: f.constant(width, size) });
        }
        let mut found = Vec::new();
        for below in nearest(f, float) {
            let origins = self.rounding_to_floats.get(&below).into_iter().flatten();
            let fitting = origins.filter(|it| f.width(it.size) <= width);
            if let Some(&origin) = fitting.max_by_key(|it| f.width(it.size)) {
                found.push((below, Origin { size: converted(f, origin.size, width), ..origin }));
            }
        }
        self.one_of(float, found)
    }

    /// The origin of whichever of these roundings has the size of `float`.
    fn one_of(&mut self, float: Expr, found: Vec<(Expr, Origin)>) -> Option<Origin> {
        let (own, l) = (self.l.float(float), &mut *self.l);
        let applying = |(rounding, origin): (Expr, Origin)| {
            let size = l.float(rounding).size;
            let is_read = l.equal(own.size, size);
            Origin { holds: l.f.and(is_read, origin.holds), ..origin }
        };
        found.into_iter().map(applying).collect_vec().into_iter().reduce(|a, b| Origin {
            holds: l.f.or(a.holds, b.holds),
            size: l.f.ite(a.holds, a.size, b.size),
        })
    }
}

/// The rounded floats that the bits of `float` may be taken from.
fn nearest(f: &Formula, float: Expr) -> Vec<Expr> {
    let (mut work, mut seen, mut found) = (vec![float], FxHashSet::default(), Vec::new());
    while let Some(expr) = work.pop() {
        match f.kind(expr) {
            _ if f.width(expr) == 1 || !seen.insert(expr) => {}
            Kind::Rounded(Rounded::ToUnsigned, _) => {}
            Kind::Rounded(..) => found.extend((f.width(expr) == f.width(float)).then_some(expr)),
            kind => work.extend(kind.operands()),
        }
    }
    found
}

fn converted(f: &mut Formula, float: Expr, width: u32) -> Expr {
    if f.width(float) == width { float } else { f.rounded(Rounded::Convert, width, &[float]) }
}

fn negated_if(f: &mut Formula, condition: Expr, a: Expr) -> Expr {
    let zero = f.constant(f.width(a), 0);
    let negated = f.binary(Prim::Sub, zero, a);
    f.ite(condition, negated, a)
}

/// An integer, and whether `size` is its negation and not itself.
fn signed(f: &mut Formula, size: Expr) -> (Expr, Expr) {
    match f.kind(size) {
        Kind::Ite(negative, _, a) if negated_if(f, negative, a) == size => (a, negative),
        _ => (size, f.truth(false)),
    }
}
