//! Bit-vector formulas: the symbolic domain of the semantics.
//!
//! Invariant: equal formulas have one `Expr`, and operands come before their users.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) use super::expr::Expr;
pub(super) use super::expr::Kind;
use super::normal::Forms;
use crate::semantics::{Concrete, Domain, Int, Prim, Rounded, mask};

/// How far the bits of NaNs are taken out of an operand. Any depth is sound.
const NUMBER_DEPTH: u32 = 6;

/// Among this few expressions, a cone is found faster by looking at all.
const MAX_SCANNED: usize = 1024;

/// Expressions.
const USUAL_SIZE: usize = 100;

/// Values for variables. A variable that is absent is zero.
pub(crate) type Model = FxHashMap<Expr, u128>;

#[derive(Clone, Default)]
pub(crate) struct Formula {
    nodes: Vec<(Kind, u32)>,
    node_to_expr: FxHashMap<(Kind, u32), Expr>,
    pub(super) float_to_number: FxHashMap<Expr, Expr>,
    pub(super) has_roundings: bool,
    /// Only if it is tidy.
    pub(super) forms: Option<Forms>,
}

impl Formula {
    pub(crate) fn variable(&mut self, width: u32) -> Expr {
        self.intern(Kind::Var(self.nodes.len() as u32), width)
    }

    pub(crate) fn as_constant(&self, expr: Expr) -> Option<u128> {
        match self.kind(expr) {
            Kind::Const(value) => Some(value),
            _ => None,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Each expression with its width.
    pub(super) fn nodes(&self) -> &[(Kind, u32)] {
        &self.nodes
    }

    pub(super) fn kind(&self, expr: Expr) -> Kind {
        self.nodes[expr.index()].0
    }

    pub(crate) fn operands(&self, expr: Expr) -> SmallVec<[Expr; 3]> {
        self.kind(expr).operands()
    }

    /// Everything that `roots` depend on, themselves included, operands first.
    pub(crate) fn cone(&self, roots: &[Expr]) -> Vec<Expr> {
        let top = roots.iter().max().map_or(0, |it| it.index() + 1);
        if top <= MAX_SCANNED {
            return self.scanned_cone(roots, top);
        }
        let mut seen: rustc_hash::FxHashSet<Expr> = roots.iter().copied().collect();
        let mut cone: Vec<Expr> = seen.iter().copied().collect();
        let mut next = 0;
        while let Some(&expr) = cone.get(next) {
            cone.extend(self.kind(expr).operands().into_iter().filter(|&arg| seen.insert(arg)));
            next += 1;
        }
        cone.sort_unstable();
        cone
    }

    /// `cone`, of roots that are below `top`.
    fn scanned_cone(&self, roots: &[Expr], top: usize) -> Vec<Expr> {
        let (mut is_needed, mut cone) = ([false; MAX_SCANNED], Vec::with_capacity(top));
        roots.iter().for_each(|it| is_needed[it.index()] = true);
        for expr in (0..top as u32).rev().map(Expr) {
            if is_needed[expr.index()] {
                cone.push(expr);
                self.kind(expr).operands().iter().for_each(|it| is_needed[it.index()] = true);
            }
        }
        cone.reverse();
        cone
    }

    pub(crate) fn variables(&self, roots: &[Expr]) -> Vec<Expr> {
        let mut cone = self.cone(roots);
        cone.retain(|&expr| matches!(self.kind(expr), Kind::Var(_)));
        cone
    }

    /// The value of every expression under `model`, by `Expr::index`.
    pub(crate) fn evaluate(&self, model: &Model) -> Vec<u128> {
        let mut values: Vec<u128> = Vec::with_capacity(self.nodes.len());
        for index in 0..self.nodes.len() as u32 {
            let value = self.evaluate_one(Expr(index), model, |arg| values[arg.index()]);
            values.push(value);
        }
        values
    }

    /// Extends `values` to all expressions. `of` gives that of a variable from the earlier ones.
    pub(crate) fn evaluate_more(&self, values: &mut Vec<u128>, of: impl Fn(Expr, &[u128]) -> u128) {
        for expr in (values.len() as u32..self.nodes.len() as u32).map(Expr) {
            values.push(match self.kind(expr) {
                Kind::Var(_) => of(expr, values),
                _ => self.evaluate_one(expr, &Model::default(), |arg| values[arg.index()]),
            });
        }
    }

    pub(super) fn evaluate_one(
        &self,
        expr: Expr,
        model: &Model,
        of: impl Fn(Expr) -> u128,
    ) -> u128 {
        let d = &mut Concrete::new();
        let int = |arg: Expr| Int { value: of(arg), width: self.width(arg) };
        let (kind, width) = self.nodes[expr.index()];
        match kind {
            Kind::Const(value) => value,
            Kind::Var(_) => model.get(&expr).copied().unwrap_or(0),
            Kind::Binary(prim, a, b) => d.binary(prim, int(a), int(b)).value,
            Kind::Ite(c, a, b) => d.ite(int(c), int(a), int(b)).value,
            Kind::Extract(a, low) => d.extract(int(a), low, width).value,
            Kind::Concat(high, low) => of(high) << self.width(low) | of(low),
            Kind::SExt(a) => d.sext(int(a), width).value,
            Kind::Rounded(prim, args) => prim.evaluate(width, &args.map(int)),
        }
    }

    /// The operand of `expr`, if `expr` is a bitwise not.
    pub(crate) fn inverted(&self, expr: Expr) -> Option<Expr> {
        let Kind::Binary(Prim::Xor, a, b) = self.kind(expr) else { return None };
        (self.as_constant(b) == Some(mask(self.width(b)))).then_some(a)
    }

    pub(super) fn intern(&mut self, kind: Kind, width: u32) -> Expr {
        if self.nodes.is_empty() {
            self.nodes.reserve(USUAL_SIZE);
            self.node_to_expr.reserve(USUAL_SIZE);
        }
        *self.node_to_expr.entry((kind, width)).or_insert_with(|| {
            self.nodes.push((kind, width));
            Expr(self.nodes.len() as u32 - 1)
        })
    }

    /// `a` with its pieces of `size` bits in the opposite order.
    fn reverse_pieces(&mut self, a: Expr, size: u32) -> Expr {
        let first = self.extract(a, 0, size);
        (1..self.width(a) / size).fold(first, |high, piece| {
            let low = self.extract(a, piece * size, size);
            self.concat(high, low)
        })
    }

    /// The position in `order` of the first set bit of `a`, or the width.
    fn count_zeros(&mut self, a: Expr, order: Vec<u32>) -> Expr {
        let width = self.width(a);
        let narrow = width.ilog2() + 1;
        let mut count = self.constant(narrow, width.into());
        for (zeros, &position) in order.iter().enumerate().rev() {
            let (bit, here) = (self.extract(a, position, 1), self.constant(narrow, zeros as u128));
            count = self.ite(bit, here, count);
        }
        self.zext(count, width)
    }

    /// A simpler form of `prim` on operands of which at most `b` is a constant.
    fn simplified(&mut self, prim: Prim, a: Expr, b: Expr) -> Option<Expr> {
        use Prim::*;
        let width = self.width(a);
        let constant = self.as_constant(b);
        let all_ones = constant == Some(mask(width));
        Some(match (prim, constant) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, Some(0)) | (Mul | UDiv, Some(1)) => a,
            (And | Mul, Some(0)) => b,
            (Ult | UMulO | SMulO, Some(0)) => self.truth(false),
            (And, _) if all_ones => a,
            (Or, _) if all_ones => b,
            (Xor, _) if all_ones => self.inverted(a)?,
            (Xor, None)
                if width == 1 && (self.inverted(a).is_some() || self.inverted(b).is_some()) =>
            {
                let (inverse, other) =
                    self.inverted(a).map(|it| (it, b)).or(self.inverted(b).map(|it| (it, a)))?;
                let opposite = self.binary(Xor, inverse, other);
                self.not(opposite)
            }
            (And | Or, _) if a == b => a,
            (Sub | Xor, _) if a == b => self.constant(width, 0),
            (Eq | Ult | Slt, _) if a == b => self.truth(prim == Eq),
            (And | Or, _) if self.inverted(a) == Some(b) || self.inverted(b) == Some(a) => {
                self.constant(width, if prim == And { 0 } else { u128::MAX })
            }
            (Eq, Some(value)) if width == 1 => self.with(Xor, a, value ^ 1),
            (Sub, Some(value)) => self.with(Add, a, value.wrapping_neg()),
            (Mul, Some(value)) if value.is_power_of_two() => {
                self.with(Shl, a, value.ilog2().into())
            }
            (UDiv, Some(value)) if value.is_power_of_two() => {
                self.with(LShr, a, value.ilog2().into())
            }
            (URem, Some(value)) if value.is_power_of_two() => self.with(And, a, value - 1),
            _ => return None,
        })
    }

    /// `a` but for the bits of NaNs, which many results do not depend on.
    pub(super) fn without_nan_bits(&mut self, a: Expr, depth: u32) -> Expr {
        if let Some(&number) = self.float_to_number.get(&a) {
            return number;
        }
        match self.kind(a) {
            _ if depth == 0 || self.float_to_number.is_empty() => a,
            Kind::Ite(condition, then, otherwise) => {
                let [then, otherwise] =
                    [then, otherwise].map(|it| self.without_nan_bits(it, depth - 1));
                self.ite(condition, then, otherwise)
            }
            Kind::Concat(sign, rest) if self.width(sign) == 1 => match self.kind(rest) {
                Kind::Extract(whole, 0) if self.width(whole) == self.width(a) => {
                    let number = self.without_nan_bits(whole, depth - 1);
                    let [old, new] = [whole, number].map(|it| self.is_negative(it));
                    let sign = match self.inverted(sign) {
                        Some(inverse) if inverse == old => self.not(new),
                        _ if sign == old => new,
                        _ => sign,
                    };
                    let rest = self.extract(number, 0, self.width(rest));
                    self.concat(sign, rest)
                }
                _ => a,
            },
            _ => a,
        }
    }
}

impl Domain for Formula {
    type Bits = Expr;

    fn width(&self, a: Expr) -> u32 {
        self.nodes[a.index()].1
    }

    fn constant(&mut self, width: u32, value: u128) -> Expr {
        self.intern(Kind::Const(value & mask(width)), width)
    }

    fn binary(&mut self, prim: Prim, mut a: Expr, mut b: Expr) -> Expr {
        use Prim::*;
        let width = self.width(a);
        assert_eq!(width, self.width(b), "operands of {prim:?} differ in width");
        let (first, second) = (self.as_constant(a), self.as_constant(b));
        if let (Some(x), Some(y)) = (first, second) {
            let result = Concrete::new().binary(prim, Int::new(width, x), Int::new(width, y));
            return self.constant(result.width, result.value);
        }
        let commutes = matches!(prim, Add | Mul | And | Or | Xor | Eq | UMulO | SMulO);
        if commutes && (first.is_some(), a) > (second.is_some(), b) {
            (a, b) = (b, a);
        }
        let tidied = |f: &mut Self| f.is_tidy().then(|| f.tidy_binary(prim, a, b))?;
        self.simplified(prim, a, b).or_else(|| tidied(self)).unwrap_or_else(|| {
            self.intern(Kind::Binary(prim, a, b), if prim.is_test() { 1 } else { width })
        })
    }

    fn ite(&mut self, condition: Expr, a: Expr, b: Expr) -> Expr {
        let width = self.width(a);
        assert_eq!(width, self.width(b), "arms differ in width");
        if let Some(inverse) = self.inverted(condition) {
            return self.ite(inverse, b, a);
        }
        match (self.as_constant(condition), self.as_constant(a), self.as_constant(b)) {
            (Some(0), ..) => b,
            (Some(_), ..) => a,
            _ if a == b => a,
            (_, Some(1), _) if width == 1 => self.or(condition, b),
            (_, Some(0), _) if width == 1 => self.and_not(b, condition),
            (_, _, Some(0)) if width == 1 => self.and(condition, a),
            _ => (self.is_tidy().then(|| self.tidy_choice(condition, a, b)).flatten())
                .unwrap_or_else(|| self.intern(Kind::Ite(condition, a, b), width)),
        }
    }

    fn extract(&mut self, a: Expr, low: u32, width: u32) -> Expr {
        match self.kind(a) {
            _ if width == self.width(a) => a,
            Kind::Const(value) => self.constant(width, value >> low),
            Kind::Extract(inner, base) => self.extract(inner, base + low, width),
            Kind::Concat(_, inner) | Kind::SExt(inner) if low + width <= self.width(inner) => {
                self.extract(inner, low, width)
            }
            Kind::Concat(high, rest) if low >= self.width(rest) => {
                self.extract(high, low - self.width(rest), width)
            }
            _ => (self.is_tidy().then(|| self.tidy_extract(a, low, width)).flatten())
                .unwrap_or_else(|| self.intern(Kind::Extract(a, low), width)),
        }
    }

    fn zext(&mut self, a: Expr, width: u32) -> Expr {
        if width == self.width(a) {
            return a;
        }
        let a = if self.is_tidy() { self.unextended(a) } else { a };
        let zeros = self.constant(width - self.width(a), 0);
        self.concat(zeros, a)
    }

    fn sext(&mut self, a: Expr, width: u32) -> Expr {
        match self.as_constant(a) {
            _ if width == self.width(a) => a,
            Some(value) => {
                let wide = Concrete::new().sext(Int::new(self.width(a), value), width);
                self.constant(width, wide.value)
            }
            None => (self.is_tidy().then(|| self.tidy_extension(a, width)).flatten())
                .unwrap_or_else(|| self.intern(Kind::SExt(a), width)),
        }
    }

    fn concat(&mut self, high: Expr, low: Expr) -> Expr {
        let (shift, width) = (self.width(low), self.width(high) + self.width(low));
        match (self.kind(high), self.kind(low)) {
            (Kind::Const(a), Kind::Const(b)) => self.constant(width, a << shift | b),
            (Kind::Extract(a, upper), Kind::Extract(b, lower))
                if a == b && upper == lower + shift =>
            {
                self.extract(a, lower, width)
            }
            _ => self.intern(Kind::Concat(high, low), width),
        }
    }

    fn rounded(&mut self, prim: Rounded, width: u32, args: &[Expr]) -> Expr {
        let mut all: [Expr; 3] = std::array::from_fn(|at| args[at.min(args.len() - 1)]);
        let number = |&it: &Expr| Some(Int::new(self.width(it), self.as_constant(it)?));
        if let Some(numbers) = args.iter().map(number).collect::<Option<SmallVec<[Int; 3]>>>() {
            return self.constant(width, prim.evaluate(width, &numbers));
        }
        if matches!(prim, Rounded::Add | Rounded::Mul) && all[1] < all[0] {
            all = [all[1], all[0], all[0]];
        }
        self.has_roundings = true;
        self.intern(Kind::Rounded(prim, all), width)
    }

    fn literal(&self, a: Expr) -> Option<u128> {
        self.as_constant(a)
    }

    fn number(&mut self, a: Expr) -> Expr {
        self.without_nan_bits(a, NUMBER_DEPTH)
    }

    fn note_number(&mut self, float: Expr, number: Expr) {
        if float != number {
            self.float_to_number.insert(float, number);
        }
    }

    fn count_ones(&mut self, a: Expr) -> Expr {
        let width = self.width(a);
        let narrow = width.ilog2() + 1;
        let mut count = self.constant(narrow, 0);
        for position in 0..width {
            let bit = self.extract(a, position, 1);
            let bit = self.zext(bit, narrow);
            count = self.binary(Prim::Add, count, bit);
        }
        self.zext(count, width)
    }

    fn leading_zeros(&mut self, a: Expr) -> Expr {
        self.count_zeros(a, (0..self.width(a)).rev().collect())
    }

    fn trailing_zeros(&mut self, a: Expr) -> Expr {
        self.count_zeros(a, (0..self.width(a)).collect())
    }

    fn reverse_bits(&mut self, a: Expr) -> Expr {
        self.reverse_pieces(a, 1)
    }

    fn swap_bytes(&mut self, a: Expr) -> Expr {
        self.reverse_pieces(a, 8)
    }
}
