//! The further simplifications of a formula that keeps normal forms. They make most addresses, and
//! most code that was only rearranged, the same `Expr` on both sides of a proof.

use std::sync::Arc;

use super::expr::{Expr, Kind};
use super::formula::Formula;
use super::normal::{Form, Forms};
use crate::semantics::{Domain, Prim, mask, sign_bit, to_signed};

/// How deep a look at the range of a value goes.
const RANGE_DEPTH: u32 = 4;

impl Formula {
    /// A formula that keeps normal forms.
    pub(crate) fn tidy() -> Formula {
        let mut formula = Formula::default();
        formula.forms = Some(Forms::default());
        formula
    }

    pub(crate) fn is_tidy(&self) -> bool {
        self.forms.is_some()
    }

    pub(crate) fn are_opposite(&self, a: Expr, b: Expr) -> bool {
        self.inverted(a) == Some(b) || self.inverted(b) == Some(a)
    }

    /// The variable that `expr` is, with or without zeros above it.
    pub(crate) fn as_variable(&self, expr: Expr) -> Option<Expr> {
        Some(self.unextended(expr)).filter(|&it| matches!(self.kind(it), Kind::Var(_)))
    }

    /// `a - b`, if that is a constant.
    pub(crate) fn distance(&self, a: Expr, b: Expr) -> Option<u128> {
        let [a, b] = [a, b].map(|it| self.form(Prim::Add, it));
        (a.terms == b.terms).then(|| a.constant.wrapping_sub(b.constant) & mask(a.width))
    }

    /// Whether `sum` has every term of `part`.
    pub(crate) fn has_terms(&self, sum: Expr, part: Expr) -> bool {
        let [sum, part] = [sum, part].map(|it| self.form(Prim::Add, it));
        part.terms.iter().all(|it| sum.terms.contains(it))
    }

    /// Conditions of which one holds just when `condition` does.
    pub(crate) fn disjuncts(&self, condition: Expr) -> Vec<Expr> {
        match self.form(Prim::Or, condition) {
            Form { terms, constant: 0, .. } => terms.into_iter().map(|it| it.0).collect(),
            _ => vec![condition],
        }
    }

    /// `a` and not `b`, without what the two have in common.
    pub(crate) fn beyond(&mut self, a: Expr, b: Expr) -> Expr {
        let (mut own, shared) = (self.disjuncts(a), self.disjuncts(b));
        own.retain(|it| !shared.contains(it));
        let rest = own.into_iter().fold(self.truth(false), |any, it| self.or(any, it));
        self.and_not(rest, b)
    }

    /// The condition and the arms, if `expr` chooses between two.
    pub(crate) fn as_choice(&self, expr: Expr) -> Option<[Expr; 3]> {
        if let Kind::Ite(condition, a, b) = self.kind(expr) {
            Some([condition, a, b])
        } else {
            None
        }
    }

    fn form(&self, prim: Prim, expr: Expr) -> Form {
        let known = self.forms.as_ref().and_then(|it| it.expr_to_form.get(&expr));
        if let Some(form) = known.filter(|it| it.prim == prim) {
            return Form::clone(form);
        }
        let width = self.width(expr);
        let (terms, constant) = match (self.as_constant(expr), self.inverted(expr)) {
            (Some(constant), _) => (Vec::new(), constant),
            (_, Some(inverse)) if prim == Prim::Add && width > 1 => {
                let opposite = self.form(prim, inverse).times(u128::MAX);
                (opposite.terms, opposite.constant.wrapping_sub(1) & mask(width))
            }
            _ => (vec![(expr, 1)], Form::neutral(prim, width)),
        };
        Form { prim, width, terms, constant }
    }

    /// `prim` on operands of which at most `b` is a constant, or `a` is and `prim` does not commute.
    pub(super) fn tidy_binary(&mut self, prim: Prim, a: Expr, b: Expr) -> Option<Expr> {
        let (width, constant) = (self.width(a), self.as_constant(b));
        let sum = |it: Expr| self.form(Prim::Add, it);
        let form = match (prim, constant) {
            (Prim::Eq, _) => return self.tidy_equality(a, b),
            (Prim::Ult | Prim::Slt, _) => return self.tidy_order(prim, a, b),
            (Prim::UMulO | Prim::SMulO, Some(factor)) => {
                return self.tidy_overflow(prim, a, factor);
            }
            (Prim::Add, _) => sum(a).join(&sum(b))?,
            (Prim::Sub, _) => sum(a).join(&sum(b).times(u128::MAX))?,
            (Prim::Mul, Some(factor)) => sum(a).times(factor),
            (Prim::Shl, Some(by)) if by < width.into() => sum(a).times(1 << by),
            (Prim::Xor, _) if width == 1 => return None,
            (Prim::Mul | Prim::And | Prim::Or | Prim::Xor, _) => {
                self.form(prim, a).join(&self.form(prim, b))?
            }
            _ => return None,
        };
        let has_opposites = |form: &Form| {
            let has = |it: Expr| form.terms.binary_search_by_key(&it, |term| term.0).is_ok();
            form.terms.iter().any(|it| self.inverted(it.0).is_some_and(has))
        };
        let absorbing = !Form::neutral(form.prim, width) & mask(width);
        match form.terms[..] {
            [] => return Some(self.constant(width, form.constant)),
            [(term, 1)] if form.constant == Form::neutral(form.prim, width) => return Some(term),
            [(term, factor)]
                if form.prim == Prim::Add && width > 1 && factor & form.constant == mask(width) =>
            {
                return Some(self.not(term));
            }
            _ if matches!(prim, Prim::And | Prim::Or)
                && (form.constant == absorbing || has_opposites(&form)) =>
            {
                return Some(self.constant(width, absorbing));
            }
            _ => {}
        }
        if let Some(&known) = self.forms.as_ref()?.form_to_expr.get(&form) {
            return Some(known);
        }
        let kind = match (form.prim, &form.terms[..], self.kind(a), constant) {
            (Prim::Add, &[(term, 1)], ..) => {
                Kind::Binary(Prim::Add, term, self.constant(width, form.constant))
            }
            (Prim::Add, &[(term, factor)], ..) if form.constant == 0 && prim != Prim::Shl => {
                Kind::Binary(Prim::Mul, term, self.constant(width, factor))
            }
            _ => Kind::Binary(prim, a, b),
        };
        let (expr, form) = (self.intern(kind, width), Arc::new(form));
        let forms = self.forms.as_mut()?;
        forms.expr_to_form.entry(expr).or_insert(form.clone());
        forms.form_to_expr.insert(form, expr);
        Some(expr)
    }

    fn sum(&mut self, form: Form) -> Expr {
        let terms = form.terms.iter().fold(self.constant(form.width, 0), |sum, &(term, factor)| {
            let product = self.with(Prim::Mul, term, factor);
            self.binary(Prim::Add, sum, product)
        });
        self.with(Prim::Add, terms, form.constant)
    }

    fn tidy_equality(&mut self, a: Expr, b: Expr) -> Option<Expr> {
        if let Some(distance) = self.distance(a, b) {
            return Some(self.truth(distance == 0));
        }
        let [mut left, mut right] = [a, b].map(|it| self.form(Prim::Add, it));
        let shared: Vec<_> = left.terms.extract_if(.., |it| right.terms.contains(it)).collect();
        if !shared.is_empty() {
            right.terms.retain(|it| !shared.contains(it));
            let [a, b] = [left, right].map(|it| self.sum(it));
            return Some(self.binary(Prim::Eq, a, b));
        }
        if let Some([[a_high, a_low], [b_high, b_low]]) = self.halves(a, b) {
            let (high, low) =
                (self.binary(Prim::Eq, a_high, b_high), self.binary(Prim::Eq, a_low, b_low));
            return Some(self.and(high, low));
        }
        let (Some(value), width) = (self.as_constant(b), self.width(a)) else {
            return self.equation(a, b);
        };
        match self.kind(a) {
            Kind::Ite(condition, x, y)
                if [x, y].iter().all(|&it| self.as_constant(it).is_some()) =>
            {
                let [x, y] = [x, y].map(|it| self.binary(Prim::Eq, it, b));
                Some(self.ite(condition, x, y))
            }
            Kind::SExt(narrow) => {
                let fits = to_signed(self.width(narrow), value) == to_signed(width, value);
                Some(if fits { self.with(Prim::Eq, narrow, value) } else { self.truth(false) })
            }
            _ => None,
        }
    }

    /// Equations whose sides differ by the same sum are one.
    fn equation(&mut self, a: Expr, b: Expr) -> Option<Expr> {
        let opposite = self.form(Prim::Add, b).times(u128::MAX);
        let difference = self.form(Prim::Add, a).join(&opposite)?;
        let keys = [difference.clone().times(u128::MAX), difference]
            .map(|it| Form { prim: Prim::Eq, ..it });
        if let Some(&known) = keys.iter().find_map(|it| self.forms.as_ref()?.form_to_expr.get(it)) {
            return Some(known);
        }
        let (expr, [_, key]) = (self.intern(Kind::Binary(Prim::Eq, a, b), 1), keys);
        self.forms.as_mut()?.form_to_expr.insert(Arc::new(key), expr);
        Some(expr)
    }

    fn tidy_order(&mut self, prim: Prim, a: Expr, b: Expr) -> Option<Expr> {
        let [(a_least, a_most), (b_least, b_most)] = [a, b].map(|it| self.range(it, RANGE_DEPTH));
        if prim == Prim::Ult && self.as_constant(a) == Some(mask(self.width(a))) {
            return Some(self.truth(false));
        }
        let is_ordered = prim == Prim::Slt || (a_least >= 0 && b_least >= 0);
        if is_ordered && (a_most < b_least || a_least >= b_most) {
            return Some(self.truth(a_most < b_least));
        }
        if prim == Prim::Slt && a_least >= 0 && b_least >= 0 {
            return Some(self.binary(Prim::Ult, a, b));
        }
        let [[a_high, a_low], [b_high, b_low]] = self.halves(a, b).filter(|_| prim == Prim::Ult)?;
        (a_high == b_high).then(|| self.binary(Prim::Ult, a_low, b_low))
    }

    /// A product with a constant wraps just beyond two constants.
    fn tidy_overflow(&mut self, prim: Prim, a: Expr, factor: u128) -> Option<Expr> {
        let width = self.width(a);
        let largest = if prim == Prim::UMulO { mask(width) } else { sign_bit(width) - 1 };
        (1..=largest).contains(&factor).then_some(())?;
        let most = self.constant(width, largest / factor);
        if prim == Prim::UMulO {
            return Some(self.binary(Prim::Ult, most, a));
        }
        let above = self.binary(Prim::Slt, most, a);
        let below = self.with(Prim::Slt, a, (sign_bit(width) / factor).wrapping_neg());
        Some(self.or(above, below))
    }

    /// The least and the greatest value that `expr` can have as a signed number.
    fn range(&self, expr: Expr, depth: u32) -> (i128, i128) {
        let width = self.width(expr);
        let full = (to_signed(width, sign_bit(width)), (sign_bit(width) - 1) as i128);
        let of = |it: Expr| self.range(it, depth - 1);
        let signed = |it: Expr| self.as_constant(it).map(|it| to_signed(width, it));
        let range = match self.kind(expr) {
            Kind::Const(value) => Some((to_signed(width, value), to_signed(width, value))),
            _ if depth == 0 || width > 64 => None,
            Kind::SExt(a) => Some(of(a)),
            Kind::Concat(high, low) if self.as_constant(high) == Some(0) => Some(
                Some(of(low)).filter(|it| it.0 >= 0).unwrap_or((0, mask(self.width(low)) as i128)),
            ),
            Kind::Binary(Prim::And, _, b) => signed(b).filter(|&it| it >= 0).map(|it| (0, it)),
            Kind::Binary(Prim::LShr, _, b) => signed(b)
                .filter(|it| (1..64).contains(it))
                .map(|by| (0, (mask(width) >> by) as i128)),
            Kind::Binary(Prim::Add, a, b) => {
                Some((of(a), of(b))).map(|(a, b)| (a.0 + b.0, a.1 + b.1))
            }
            Kind::Binary(Prim::Sub, a, b) => {
                Some((of(a), of(b))).map(|(a, b)| (a.0 - b.1, a.1 - b.0))
            }
            _ => None,
        };
        range.filter(|it| it.0 >= full.0 && it.1 <= full.1).unwrap_or(full)
    }

    /// The high and the low part of each, if one is made of two parts and the other is made of
    /// parts as wide or is a constant.
    fn halves(&mut self, a: Expr, b: Expr) -> Option<[[Expr; 2]; 2]> {
        let split = |it: Expr| match self.kind(it) {
            Kind::Concat(_, low) => Some(Some(self.width(low))),
            Kind::Const(_) => Some(None),
            _ => None,
        };
        let at = match (split(a)?, split(b)?) {
            (Some(first), Some(second)) => (first == second).then_some(first)?,
            (first, second) => first.or(second)?,
        };
        Some([a, b].map(|it| [self.extract(it, at, self.width(it) - at), self.extract(it, 0, at)]))
    }

    pub(super) fn tidy_choice(&mut self, condition: Expr, a: Expr, b: Expr) -> Option<Expr> {
        let arm = |it: Expr, at: usize| {
            self.as_choice(it).filter(|it| it[0] == condition).map(|it| it[at])
        };
        match (arm(a, 1), arm(b, 2)) {
            (None, None) => {}
            (x, y) => return Some(self.ite(condition, x.unwrap_or(a), y.unwrap_or(b))),
        }
        let [[a_high, a_low], [b_high, b_low]] = self.halves(a, b)?;
        // The parts of a pointer are whole bytes, and other parts are best left together.
        self.width(a_low).is_multiple_of(8).then_some(())?;
        let (high, low) = (self.ite(condition, a_high, b_high), self.ite(condition, a_low, b_low));
        Some(self.concat(high, low))
    }

    pub(super) fn tidy_extract(&mut self, a: Expr, low: u32, width: u32) -> Option<Expr> {
        if (low + 1, width) == (self.width(a), 1) {
            let (least, most) = self.range(a, RANGE_DEPTH);
            if least >= 0 || most < 0 {
                return Some(self.truth(most < 0));
            }
        }
        match self.kind(a) {
            Kind::Concat(high, rest) if (low + 1..low + width).contains(&self.width(rest)) => {
                let below = self.width(rest) - low;
                let (high, rest) =
                    (self.extract(high, 0, width - below), self.extract(rest, low, below));
                Some(self.concat(high, rest))
            }
            Kind::SExt(inner) if low + 1 >= self.width(inner) && width == 1 => {
                Some(self.is_negative(inner))
            }
            Kind::SExt(inner) if low == 0 && width > self.width(inner) => {
                Some(self.sext(inner, width))
            }
            Kind::Ite(condition, x, y)
                if [x, y].iter().all(|&it| self.as_constant(it).is_some()) =>
            {
                let [x, y] = [x, y].map(|it| self.extract(it, low, width));
                Some(self.ite(condition, x, y))
            }
            // The low bits of a sum are the sum of the low bits, of which alignment asks for few.
            Kind::Binary(..) if low == 0 && width < 8 => {
                let form = self.form(Prim::Add, a);
                (form.terms != [(a, 1)]).then_some(())?;
                let mut sum = self.constant(width, form.constant);
                for (term, factor) in form.terms {
                    let term = self.extract(term, 0, width);
                    let product = self.with(Prim::Mul, term, factor);
                    sum = self.binary(Prim::Add, sum, product);
                }
                Some(sum)
            }
            _ => None,
        }
    }

    pub(super) fn tidy_extension(&mut self, a: Expr, width: u32) -> Option<Expr> {
        match self.kind(a) {
            Kind::SExt(inner) => Some(self.sext(inner, width)),
            _ => (self.range(a, RANGE_DEPTH).0 >= 0).then(|| self.zext(a, width)),
        }
    }

    /// `a` without the zeros that were put above it.
    pub(super) fn unextended(&self, a: Expr) -> Expr {
        match self.kind(a) {
            Kind::Concat(high, low) if self.as_constant(high) == Some(0) => low,
            _ => a,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::semantics::Prim::*;
    use crate::semantics::{Concrete, Domain, Int};
    use crate::solve::formula::{Formula, Model};

    /// Takes the same random steps in any domain.
    fn build<D: Domain>(d: &mut D, mut pool: Vec<D::Bits>, seed: u64) -> Vec<D::Bits> {
        let prims = [Add, Add, Sub, Mul, Shl, LShr, And, Or, Xor, Eq, Ult, Slt, UMulO, SMulO];
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..60 {
            let a = pool[rng.usize(..pool.len())];
            let width = d.width(a);
            let alike: Vec<_> = pool.iter().copied().filter(|&it| d.width(it) == width).collect();
            let b = match rng.bool() {
                true => alike[rng.usize(..alike.len())],
                false => d.constant(width, rng.i128(-3..9) as u128),
            };
            let (a, b) = if rng.u8(..4) == 0 { (b, a) } else { (a, b) };
            let (low, test) = (rng.u32(..width) * rng.u32(..2), pool[rng.usize(..4)]);
            pool.push(match rng.u8(..12) {
                0 => d.extract(a, low, rng.u32(1..=width - low)),
                1 if width <= 8 => d.zext(a, 12),
                2 if width <= 8 => d.sext(a, 12),
                3 if width <= 6 => d.concat(a, b),
                4 | 5 => {
                    let condition = d.is_negative(test);
                    d.ite(condition, a, b)
                }
                _ => d.binary(prims[rng.usize(..prims.len())], a, b),
            });
        }
        pool
    }

    #[test]
    fn tidying_keeps_every_value() {
        let mut rng = fastrand::Rng::with_seed(5);
        for seed in 0..1500 {
            let f = &mut Formula::tidy();
            let inputs = [4, 4, 6, 12].map(|width| f.variable(width));
            let symbolic = build(f, inputs.into(), seed);
            for _ in 0..8 {
                let numbers = inputs.map(|it| Int::new(f.width(it), rng.i128(-40..40) as u128));
                let model: Model =
                    inputs.iter().zip(numbers).map(|(&it, n)| (it, n.value)).collect();
                let values = f.evaluate(&model);
                for (expr, number) in
                    symbolic.iter().zip(build(&mut Concrete::new(), numbers.into(), seed))
                {
                    assert_eq!(values[expr.index()], number.value, "seed {seed}");
                }
            }
        }
    }
}
