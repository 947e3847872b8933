//! IR values as formulas. A structure is the list of its scalar fields, and a vector that of its
//! lanes.

use crate::gate::lanes::{Lanes, either};
use crate::ir::typed::Ty;
use crate::semantics::{Domain, Val};
use crate::solve::{Expr, Formula};

pub(crate) type Fields = Lanes;

/// How a value depends on undef, in a lockstep proof.
///
/// There a value that may be undef in part is one variable, which stands for any member of its
/// set. Invariant: no formula reads such a leaf twice, so it ranges over just the value's set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Vague {
    /// When the set has several members.
    pub(crate) varies: Expr,
    /// A bit for each leaf. Leaves may share one.
    pub(crate) leaves: u128,
}

#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub(crate) ty: Ty,
    pub(crate) fields: Fields,
    pub(crate) vague: Vague,
}

impl Vague {
    pub(crate) fn none(f: &mut Formula) -> Vague {
        Vague { varies: f.truth(false), leaves: 0 }
    }

    /// Of a leaf, which `name` tells from others.
    pub(crate) fn leaf(f: &Formula, varies: Expr, name: Expr) -> Vague {
        let bit = (name.index() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 57;
        Vague { varies, leaves: u128::from(f.as_constant(varies) != Some(0)) << bit }
    }

    pub(crate) fn choose(f: &mut Formula, condition: Expr, a: Vague, b: Vague) -> Vague {
        Vague { varies: f.ite(condition, a.varies, b.varies), leaves: a.leaves | b.leaves }
    }

    pub(crate) fn or(self, f: &mut Formula, other: Vague) -> Vague {
        Vague { varies: f.or(self.varies, other.varies), leaves: self.leaves | other.leaves }
    }
}

impl Value {
    pub(crate) fn new(f: &mut Formula, ty: &Ty, fields: Fields) -> Value {
        Value { ty: ty.clone(), fields, vague: Vague::none(f) }
    }

    /// All fields are zero, or poison.
    pub(crate) fn blank(f: &mut Formula, ty: &Ty, is_poison: bool) -> Value {
        let poison = f.truth(is_poison);
        let fields =
            ty.fields.iter().map(|it| Val { bits: f.constant(it.width, 0), poison }).collect();
        Value::new(f, ty, fields)
    }

    pub(crate) fn scalar(f: &mut Formula, ty: &Ty, bits: Expr) -> Value {
        let poison = f.truth(false);
        Value::new(f, ty, [Val { bits, poison }].into())
    }

    /// Of the first field.
    pub(crate) fn bits(&self) -> Expr {
        self.fields[0].bits
    }

    pub(crate) fn all_bits(&self) -> Vec<Expr> {
        self.fields.iter().map(|it| it.bits).collect()
    }

    pub(crate) fn is(&self, other: &Value) -> bool {
        self.fields == other.fields && self.vague.varies == other.vague.varies
    }

    pub(crate) fn choose(f: &mut Formula, condition: Expr, a: Value, b: Value) -> Value {
        if a.is(&b) {
            return a;
        }
        let fields = a.fields.iter().zip(&b.fields).map(|(&a, &b)| either(f, condition, a, b));
        Value {
            fields: fields.collect(),
            vague: Vague::choose(f, condition, a.vague, b.vague),
            ..a
        }
    }
}

pub(crate) fn any(f: &mut Formula, conditions: impl IntoIterator<Item = Expr>) -> Expr {
    conditions.into_iter().fold(f.truth(false), |any, condition| f.or(any, condition))
}

pub(crate) fn all(f: &mut Formula, conditions: impl IntoIterator<Item = Expr>) -> Expr {
    conditions.into_iter().fold(f.truth(true), |all, condition| f.and(all, condition))
}
