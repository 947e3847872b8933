//! Copies of a formula with some of its parts replaced.

use rustc_hash::{FxHashMap, FxHashSet};

use super::formula::{Expr, Formula, Kind};
use crate::semantics::Domain;

impl Formula {
    /// `root` with each key of `old_to_new` replaced by its value.
    pub(crate) fn substitute(&mut self, root: Expr, old_to_new: &FxHashMap<Expr, Expr>) -> Expr {
        let mut done = old_to_new.clone();
        for expr in self.cone(&[root]) {
            let (kind, width) = (self.kind(expr), self.width(expr));
            if done.contains_key(&expr) || !kind.operands().iter().any(|a| done.contains_key(a)) {
                continue;
            }
            let rebuilt = self.rebuild(kind, width, |arg| done.get(&arg).copied().unwrap_or(arg));
            done.insert(expr, rebuilt);
        }
        done.get(&root).copied().unwrap_or(root)
    }

    /// An expression that equals `expr` where a condition has the given truth. It looks only
    /// `depth` deep.
    pub(crate) fn cofactor(&mut self, expr: Expr, known: (Expr, bool), depth: u32) -> Expr {
        let (kind, width) = (self.kind(expr), self.width(expr));
        match kind {
            _ if depth == 0 || expr <= known.0 || width == 1 => expr,
            Kind::Ite(test, a, b) if test == known.0 => {
                if known.1 {
                    a
                } else {
                    b
                }
            }
            Kind::Ite(..) => expr,
            _ => {
                let old = kind.operands();
                let new: Vec<Expr> =
                    old.iter().map(|&it| self.cofactor(it, known, depth - 1)).collect();
                let renamed =
                    |it: Expr| old.iter().position(|&own| own == it).map_or(it, |at| new[at]);
                if old[..] == new { expr } else { self.rebuild(kind, width, renamed) }
            }
        }
    }

    /// `roots` in a formula of their own, where all but constants and `kept` are variables.
    /// Whatever values the roots can take here, they can take there.
    pub(crate) fn excerpt(&self, roots: &[Expr], kept: &FxHashSet<Expr>) -> (Formula, Vec<Expr>) {
        let operands = kept.iter().flat_map(|&expr| self.operands(expr));
        let mut parts: Vec<Expr> = operands.chain(kept.iter().chain(roots).copied()).collect();
        parts.sort_unstable();
        parts.dedup();
        let (mut small, mut old_to_new) = (Formula::default(), FxHashMap::default());
        for expr in parts {
            let (kind, width) = (self.kind(expr), self.width(expr));
            let new = if kept.contains(&expr) || matches!(kind, Kind::Const(_)) {
                small.rebuild(kind, width, |arg| old_to_new[&arg])
            } else {
                small.variable(width)
            };
            old_to_new.insert(expr, new);
        }
        (small, roots.iter().map(|root| old_to_new[root]).collect())
    }

    fn rebuild(&mut self, kind: Kind, width: u32, new: impl Fn(Expr) -> Expr) -> Expr {
        match kind {
            Kind::Const(value) => self.constant(width, value),
            Kind::Var(_) => self.variable(width),
            Kind::Binary(prim, a, b) => self.binary(prim, new(a), new(b)),
            Kind::Ite(c, a, b) => self.ite(new(c), new(a), new(b)),
            Kind::Extract(a, low) => self.extract(new(a), low, width),
            Kind::Concat(high, low) => self.concat(new(high), new(low)),
            Kind::SExt(a) => self.sext(new(a), width),
            Kind::Rounded(prim, args) => self.rounded(prim, width, &args.map(new)[..prim.arity()]),
        }
    }
}
