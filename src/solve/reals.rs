//! Decides whether two expressions over the real numbers are equal.
//!
//! An expression is a ratio of two polynomials with integer coefficients, and is never reduced. So
//! it has a value just where its denominator is not zero, and nothing here rounds.

use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::{Itertools, iproduct};
use num_bigint::BigInt;

use super::query::{Budget, Method, Prover};
use super::solver::{self, Limit};
use crate::semantics::{Format, Int, mask};

/// Beyond these, a polynomial is neither multiplied out nor given to Z3, which counts that poorly.
const MAX_DEGREE: usize = 24;
const MAX_PRODUCTS: usize = 4_000;
const MAX_COEFFICIENT_BITS: u64 = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Id(usize);

#[derive(Clone, Debug)]
enum Node {
    Variable,
    Number(BigInt),
    Sum(Id, Id),
    Product(Id, Id),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ratio {
    over: Id,
    under: Id,
}

/// A variable that is the root of `square`.
#[derive(Clone, Copy)]
struct Root {
    value: Id,
    square: Ratio,
    /// Whether it is taken to exist, and not claimed to.
    is_given: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Reals {
    nodes: Vec<Node>,
    roots: Vec<Root>,
}

/// Wherever `old` has a value, `new` has the same. Unless `may_gain_values`, it has one only there.
pub(crate) struct Equation {
    pub(crate) reals: Reals,
    pub(crate) old: Ratio,
    pub(crate) new: Ratio,
    pub(crate) may_gain_values: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Equality {
    Holds(Method),
    Fails,
    Unknown,
}

/// The coefficient of each product of variables. None is zero.
type Polynomial = BTreeMap<Vec<usize>, BigInt>;

impl Reals {
    pub(crate) fn variable(&mut self) -> Ratio {
        Ratio { over: self.push(Node::Variable), under: self.number(1) }
    }

    /// `None` unless the float is finite.
    pub(crate) fn constant(&mut self, Int { width, value }: Int) -> Option<Ratio> {
        let format @ Format { fraction, .. } = Format::of(width);
        let size = Some(value & !format.sign()).filter(|&it| it < format.infinity())?;
        let (field, bias) =
            ((size >> fraction) as i32, (format.power_of_two(0) >> fraction) as i32);
        let digits = size & mask(fraction) | u128::from(field > 0) << fraction;
        let zeros = digits.trailing_zeros().min(fraction);
        let exponent =
            if digits == 0 { 0 } else { field.max(1) - bias - (fraction - zeros) as i32 };
        let digits = BigInt::from(digits >> zeros) * if value == size { 1 } else { -1 };
        let (over, under) = (digits << exponent.max(0), BigInt::from(1) << (-exponent).max(0));
        Some(Ratio { over: self.number(over), under: self.number(under) })
    }

    pub(crate) fn negate(&mut self, a: Ratio) -> Ratio {
        let minus = self.number(-1);
        Ratio { over: self.product(minus, a.over), ..a }
    }

    pub(crate) fn add(&mut self, a: Ratio, b: Ratio) -> Ratio {
        let sum = Node::Sum(self.product(a.over, b.under), self.product(b.over, a.under));
        Ratio { over: self.push(sum), under: self.product(a.under, b.under) }
    }

    pub(crate) fn multiply(&mut self, a: Ratio, b: Ratio) -> Ratio {
        Ratio { over: self.product(a.over, b.over), under: self.product(a.under, b.under) }
    }

    pub(crate) fn divide(&mut self, a: Ratio, b: Ratio) -> Ratio {
        self.multiply(a, Ratio { over: b.under, under: b.over })
    }

    /// A root that `is_given` is taken to exist. Any other must then exist too.
    pub(crate) fn root(&mut self, square: Ratio, is_given: bool) -> Ratio {
        let root = self.variable();
        self.roots.push(Root { value: root.over, square, is_given });
        root
    }

    fn number(&mut self, number: impl Into<BigInt>) -> Id {
        self.push(Node::Number(number.into()))
    }

    fn product(&mut self, a: Id, b: Id) -> Id {
        self.push(Node::Product(a, b))
    }

    fn push(&mut self, node: Node) -> Id {
        self.nodes.push(node);
        Id(self.nodes.len() - 1)
    }

    /// Of each node. `None` if one is too large.
    fn polynomials(&self) -> Option<Vec<Polynomial>> {
        let mut all: Vec<Polynomial> = Vec::new();
        for (index, node) in self.nodes.iter().enumerate() {
            all.push(match node {
                Node::Variable => collected([(vec![index], 1.into())]),
                Node::Number(number) => collected([(Vec::new(), number.clone())]),
                Node::Sum(a, b) => collected(all[a.0].clone().into_iter().chain(all[b.0].clone())),
                Node::Product(a, b) => multiplied(&all[a.0], &all[b.0])?,
            });
        }
        Some(all)
    }
}

impl Equation {
    pub(crate) fn decide(&self, budget: Budget) -> Equality {
        match self.by_algebra() {
            None => return Equality::Unknown,
            Some(Equality::Fails) => return Equality::Fails,
            Some(holds @ Equality::Holds(_)) if budget.prover != Prover::Z3 => return holds,
            Some(_) if budget.solver_resources == 0 => return Equality::Unknown,
            Some(_) => {}
        }
        let limit = Limit { resources: budget.solver_resources, deadline: budget.deadline };
        match solver::has_real_model(&self.assertions(), limit) {
            Some(false) => Equality::Holds(Method::Z3),
            Some(true) => Equality::Fails,
            None => Equality::Unknown,
        }
    }

    /// In SMT-LIB. It is `unsat` if the equation holds.
    pub(crate) fn script(&self) -> String {
        format!("(set-logic QF_NRA)\n{}(check-sat)\n", self.assertions())
    }

    /// It leaves roots open, and denominators that differ by more than a number.
    fn by_algebra(&self) -> Option<Equality> {
        let all = self.reals.polynomials()?;
        let [a, b, c, d] =
            [self.old.over, self.old.under, self.new.over, self.new.under].map(|it| &all[it.0]);
        let is_equal = multiplied(a, d)? == multiplied(c, b)?;
        let first = |it: &Polynomial| Some(collected([(Vec::new(), it.values().next()?.clone())]));
        let has_same_poles = multiplied(b, &first(d)?)? == multiplied(d, &first(b)?)?;
        Some(match (self.reals.roots.is_empty(), is_equal) {
            (true, false) => Equality::Fails,
            (true, true) if has_same_poles => Equality::Holds(Method::Algebra),
            _ => Equality::Unknown,
        })
    }

    fn assertions(&self) -> String {
        let mut text = String::new();
        for (index, node) in self.reals.nodes.iter().enumerate() {
            let definition = match node {
                Node::Variable => {
                    // Writing to a `String` cannot fail.
                    _ = writeln!(text, "(declare-const r{index} Real)");
                    continue;
                }
                Node::Number(it) if *it < BigInt::ZERO => format!("(- {}.0)", -it),
                Node::Number(it) => format!("{it}.0"),
                Node::Sum(a, b) => format!("(+ r{} r{})", a.0, b.0),
                Node::Product(a, b) => format!("(* r{} r{})", a.0, b.0),
            };
            _ = writeln!(text, "(define-fun r{index} () Real {definition})");
        }
        let [a, b, c, d] =
            [self.old.over, self.old.under, self.new.over, self.new.under].map(|it| it.0);
        let mut faults = format!("(= r{d} 0.0) (distinct (* r{a} r{d}) (* r{c} r{b}))");
        for &Root { value: Id(r), square: Ratio { over: Id(n), under: Id(m) }, is_given } in
            &self.reals.roots
        {
            let exists = format!("(and (distinct r{m} 0.0) (>= (* r{n} r{m}) 0.0))");
            _ = writeln!(text, "(assert (>= r{r} 0.0))");
            _ = writeln!(text, "(assert (=> {exists} (= (* r{r} r{r} r{m}) r{n})))");
            _ = match is_given {
                true => writeln!(text, "(assert {exists})"),
                false => write!(faults, " (not {exists})"),
            };
        }
        let gains =
            if self.may_gain_values { "false".into() } else { format!("(distinct r{d} 0.0)") };
        text + &format!("(assert (ite (= r{b} 0.0) {gains} (or {faults})))\n")
    }
}

fn collected(terms: impl IntoIterator<Item = (Vec<usize>, BigInt)>) -> Polynomial {
    let mut sum = Polynomial::new();
    terms.into_iter().for_each(|(variables, factor)| *sum.entry(variables).or_default() += factor);
    sum.retain(|_, factor| *factor != BigInt::ZERO);
    sum
}

fn multiplied(a: &Polynomial, b: &Polynomial) -> Option<Polynomial> {
    (a.len() * b.len() <= MAX_PRODUCTS).then_some(())?;
    let products =
        iproduct!(a, b).map(|(a, b)| (a.0.iter().merge(b.0).copied().collect(), a.1 * b.1));
    let fits = |it: (&Vec<usize>, &BigInt)| {
        it.0.len() <= MAX_DEGREE && it.1.bits() <= MAX_COEFFICIENT_BITS
    };
    Some(collected(products)).filter(|it| it.iter().all(fits))
}
