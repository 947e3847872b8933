//! The nondeterminism of one function in an exact check: `freeze`, undef, and the results of float operators.
//!
//! A value that depends on undef is a set. It is kept as a formula over open choices, and each
//! read of it gets choices of its own. `freeze` closes the choices of what it reads.

use rustc_hash::FxHashMap;

use crate::gate::refine::model::value::Fields;
use crate::semantics::{Domain, Flags, Op, Val, can_vary, vary};
use crate::solve::{Expr, Formula};

#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub(crate) variable: Expr,
    /// The bits that stand in its place when nothing is poison or undef.
    pub(crate) origin: Expr,
}

#[derive(Default)]
pub(crate) struct Choices {
    pub(crate) all: Vec<Choice>,
    /// The choices that later reads may still make differently, with their origins.
    pub(crate) open: FxHashMap<Expr, Expr>,
    /// Those of `all` that are wishes for the result of a float operator.
    pub(crate) wishes: Vec<Expr>,
    /// Some value that may be undef is read twice, or must not be undef.
    pub(crate) undef_matters: bool,
}

impl Choices {
    pub(crate) fn undef(&mut self, f: &mut Formula, origin: Expr) -> Expr {
        let variable = self.fixed(f, origin);
        self.open.insert(variable, origin);
        variable
    }

    /// Any result that `op` may give in place of `usual`.
    pub(crate) fn vary(
        &mut self,
        f: &mut Formula,
        op: Op,
        flags: Flags,
        args: &[Expr],
        usual: Expr,
    ) -> Expr {
        if !can_vary(op, flags) {
            return usual;
        }
        let wish = self.fixed(f, usual);
        self.wishes.push(wish);
        vary(f, op, flags, args, usual, wish)
    }

    /// `value` with open choices of its own. Lanes that share one still do.
    pub(crate) fn reread(&mut self, f: &mut Formula, value: &[Val<Expr>]) -> Fields {
        let open = self.open_in(f, value);
        self.undef_matters |= !open.is_empty();
        let renamed = open.into_iter().map(|old| (old, self.undef(f, self.open[&old]))).collect();
        value.iter().map(|&field| replaced(f, field, &renamed)).collect()
    }

    pub(crate) fn freeze(&mut self, f: &mut Formula, value: &[Val<Expr>]) -> Fields {
        // The closed choices must be copies, since other users may still read `value`.
        let mattered = self.undef_matters;
        let mut value = self.reread(f, value);
        self.undef_matters = mattered;
        for variable in self.open_in(f, &value) {
            self.open.remove(&variable);
        }
        for field in &mut value {
            if f.as_constant(field.poison) != Some(0) {
                let choice = self.fixed(f, field.bits);
                *field =
                    Val { bits: f.ite(field.poison, choice, field.bits), poison: f.truth(false) };
            }
        }
        value
    }

    /// The one member of `value`, and when it is poison or has several members.
    pub(crate) fn settle(&mut self, f: &mut Formula, value: Val<Expr>) -> (Val<Expr>, Expr) {
        let open = self.open_in(f, &[value]);
        self.undef_matters |= !open.is_empty();
        let zeros = open.into_iter().map(|it| (it, f.constant(f.width(it), 0))).collect();
        let bits = replaced(f, value, &zeros).bits;
        let varies = f.differ(value.bits, bits);
        (Val { bits, poison: f.truth(false) }, f.or(value.poison, varies))
    }

    pub(crate) fn open_in(&self, f: &Formula, value: &[Val<Expr>]) -> Vec<Expr> {
        if self.open.is_empty() {
            return Vec::new();
        }
        let mut variables =
            f.variables(&value.iter().flat_map(|it| [it.bits, it.poison]).collect::<Vec<_>>());
        variables.retain(|variable| self.open.contains_key(variable));
        variables
    }

    pub(super) fn fixed(&mut self, f: &mut Formula, origin: Expr) -> Expr {
        let variable = f.variable(f.width(origin));
        self.all.push(Choice { variable, origin });
        variable
    }
}

fn replaced(f: &mut Formula, value: Val<Expr>, old_to_new: &FxHashMap<Expr, Expr>) -> Val<Expr> {
    if old_to_new.is_empty() {
        return value;
    }
    Val {
        bits: f.substitute(value.bits, old_to_new),
        poison: f.substitute(value.poison, old_to_new),
    }
}
