//! Extensions of sums that do not wrap, as sums of extensions.
//!
//! Passes move constants and counters across `sext` and `zext` all the time. With one spelling for
//! both, the addresses of the two functions stay the same `Expr`.
//!
//! Invariant: where a value is not poison, its widening equals its extension.

use rustc_hash::FxHashMap;

use crate::semantics::{Domain, Flags, Op, Prim, Val};
use crate::solve::{Expr, Formula};

/// The width of a widened value.
pub(crate) const WIDE: u32 = 64;
/// How many operators are looked through.
const DEPTH: u32 = 5;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Extension {
    Sign,
    Zero,
}

#[derive(Clone, Copy)]
enum Recipe {
    Extended(Val<Expr>, Extension),
    Exact(Prim, [Val<Expr>; 2]),
    Scaled(Val<Expr>, u128),
}

#[derive(Default)]
pub(crate) struct Widenings {
    value_to_recipe: FxHashMap<(Val<Expr>, Extension), Recipe>,
}

impl Widenings {
    /// Notes how `result` follows from `args`, which are scalar integers.
    pub(crate) fn note(
        &mut self,
        f: &Formula,
        (op, flags): (Op, Flags),
        args: &[Val<Expr>],
        result: Val<Expr>,
    ) {
        let width = f.width(result.bits);
        let amount = args.get(1).and_then(|it| f.as_constant(it.bits));
        for (extension, flag) in [(Extension::Sign, Flags::NSW), (Extension::Zero, Flags::NUW)] {
            let recipe = match (op, args, amount) {
                (Op::ZExt, &[a], _) => Recipe::Extended(a, Extension::Zero),
                (Op::SExt, &[a], _) if extension == Extension::Sign => {
                    Recipe::Extended(a, extension)
                }
                _ if !flags.contains(flag) => continue,
                (Op::Add, &[a, b], _) => Recipe::Exact(Prim::Add, [a, b]),
                (Op::Sub, &[a, b], _) => Recipe::Exact(Prim::Sub, [a, b]),
                (Op::Mul, &[a, b], Some(_)) => Recipe::Exact(Prim::Mul, [a, b]),
                (Op::Shl, &[a, _], Some(by)) if by < width.into() => Recipe::Scaled(a, 1 << by),
                _ => continue,
            };
            if width < WIDE && args[0] != result {
                self.value_to_recipe.entry((result, extension)).or_insert(recipe);
            }
        }
    }

    pub(crate) fn widen(&self, f: &mut Formula, value: Val<Expr>, extension: Extension) -> Expr {
        self.widen_within(f, value, extension, DEPTH)
    }

    fn widen_within(
        &self,
        f: &mut Formula,
        value: Val<Expr>,
        extension: Extension,
        depth: u32,
    ) -> Expr {
        match self.value_to_recipe.get(&(value, extension)).filter(|_| depth > 0) {
            Some(&Recipe::Extended(a, own)) => self.widen_within(f, a, own, depth - 1),
            Some(&Recipe::Exact(prim, args)) => {
                let [a, b] = args.map(|it| self.widen_within(f, it, extension, depth - 1));
                f.binary(prim, a, b)
            }
            Some(&Recipe::Scaled(a, factor)) => {
                let a = self.widen_within(f, a, extension, depth - 1);
                f.with(Prim::Mul, a, factor)
            }
            None => extension.of(f, value.bits),
        }
    }
}

impl Extension {
    pub(crate) fn of(self, f: &mut Formula, bits: Expr) -> Expr {
        if self == Extension::Sign { f.sext(bits, WIDE) } else { f.zext(bits, WIDE) }
    }
}

#[cfg(test)]
mod tests {
    use super::{Extension, Widenings};
    use crate::semantics::{Domain, Flags, Op, Val, apply};
    use crate::solve::{Formula, Model};

    #[test]
    fn a_widening_is_the_extension_unless_the_value_is_poison() {
        let (mut rng, mut rewritten) = (fastrand::Rng::with_seed(3), 0);
        for _ in 0..400 {
            let (f, mut widenings) = (&mut Formula::tidy(), Widenings::default());
            let inputs = [f.variable(4), f.variable(4)];
            let mut pool = inputs.map(|bits| Val { bits, poison: f.truth(false) }).to_vec();
            for _ in 0..6 {
                let a = pool[rng.usize(..pool.len())];
                let (width, other) = (f.width(a.bits), pool[rng.usize(..pool.len())]);
                let constant = Val { bits: f.constant(width, rng.i128(-4..5) as u128), ..pool[0] };
                let b = if f.width(other.bits) == width && rng.bool() { other } else { constant };
                let op = [Op::Add, Op::Sub, Op::Mul, Op::Shl, Op::SExt, Op::ZExt][rng.usize(..6)];
                let (args, flags, width) = match op {
                    Op::SExt | Op::ZExt => (vec![a], Flags::empty(), width + 2),
                    _ => (
                        vec![a, b],
                        [Flags::NSW, Flags::NUW, Flags::empty()][rng.usize(..3)],
                        width,
                    ),
                };
                let result = apply(f, op, flags, width, &args).0;
                widenings.note(f, (op, flags), &args, result);
                pool.push(result);
            }
            let claims = itertools::iproduct!(pool, [Extension::Sign, Extension::Zero]).map(
                |(value, it)| (value.poison, widenings.widen(f, value, it), it.of(f, value.bits)),
            );
            let claims: Vec<_> = claims.filter(|it| it.1 != it.2).collect();
            rewritten += claims.len();
            for _ in 0..16 {
                let values = f.evaluate(&Model::from_iter(inputs.map(|it| (it, rng.u128(..16)))));
                for &(poison, wide, plain) in &claims {
                    assert!(
                        values[poison.index()] == 1
                            || values[wide.index()] == values[plain.index()]
                    );
                }
            }
        }
        assert!(rewritten > 300, "{rewritten}");
    }
}
