//! Learns a guard: tests that pass on the example and on as many good worlds as they can, and
//! together fail on every bad one.

use std::rc::Rc;

use itertools::Itertools;

use super::expr::{COUNT, Expr, MACROS, signed_key};
use super::scheme::Scheme;
use super::template::Template;
use super::world::World;
use crate::rules::Literal;
use crate::semantics::{LANES, Op, lanes_where};

const MAX_TESTS: usize = 5;
/// How many of the tests that do best on a few worlds are tried on all.
const SHORTLIST: usize = 24;
/// By how much of its merit a test must pay for each of its nodes.
const SIZE_PENALTY: f64 = 0.025;

const OVERFLOWS: [Op; 6] = [Op::UAddO, Op::SAddO, Op::USubO, Op::SSubO, Op::UMulO, Op::SMulO];

pub(super) struct Learner<'a> {
    template: &'a Template,
    example: World,
    /// Tests that are tried as they are.
    tests: Vec<Rc<Expr>>,
    /// For each width, what is compared, and what it is compared with.
    operands: Vec<[Vec<Rc<Expr>>; 2]>,
}

impl<'a> Learner<'a> {
    pub(super) fn new(template: &'a Template, scheme: &Scheme, worlds: &[World]) -> Learner<'a> {
        let (mut tests, mut operands) = (Vec::new(), Vec::new());
        let signature = |expr: &Rc<Expr>| {
            worlds.iter().take(24).map(|world| expr.value(template, world)).collect_vec()
        };
        for &width in &template.widths {
            let mut atoms = Expr::atoms(template, width);
            atoms.retain(|atom| atom.reads & !scheme.symbols == 0);
            let derived = scheme
                .exprs
                .iter()
                .filter(|expr| expr.width == width && expr.size > 1 && expr.reads != 0);
            atoms.extend(derived.cloned());
            let steps = Expr::steps(template, &atoms).into_iter().filter(|step| step.reads != 0);
            let symbolic = atoms.iter().filter(|atom| atom.reads != 0).cloned().collect_vec();
            let values = symbolic
                .iter()
                .cloned()
                .chain(steps)
                .sorted_by_key(|it| it.size)
                .unique_by(signature)
                .collect_vec();
            let shapes = MACROS.iter().filter(|it| it.is_test).cartesian_product(&values);
            tests.extend(shapes.map(|(shape, value)| Expr::apply(shape, value)));
            let pairs = symbolic.iter().cartesian_product(&symbolic);
            tests.extend(
                pairs.cartesian_product(OVERFLOWS).map(|((a, b), op)| Expr::binary(op, a, b)),
            );
            operands.push([values, atoms]);
        }
        let sizes = template.widths.iter().map(|&width| Expr::width_of(width, COUNT)).collect_vec();
        let limits = (1..=8).map(|limit| Expr::literal(COUNT, Literal::Natural(limit)));
        let doubles = sizes.iter().map(|size| Expr::binary(Op::Add, size, size));
        let bounds = sizes.iter().cloned().chain(limits).chain(doubles).collect_vec();
        for (size, bound) in sizes.iter().cartesian_product(&bounds) {
            tests.extend([Op::Ult, Op::Ule, Op::Eq].map(|op| Expr::binary(op, bound, size)));
            tests.push(Expr::binary(Op::Ule, size, bound));
        }
        tests.extend(
            sizes
                .iter()
                .cartesian_product(MACROS.iter().filter(|it| it.name == "pow2"))
                .map(|(size, it)| Expr::apply(it, size)),
        );
        let example = World::example(template);
        let oriented = |test: Rc<Expr>| {
            Some(if test.value(template, &example)? == 1 {
                test
            } else {
                Expr::apply(&MACROS[0], &test)
            })
        };
        Learner {
            template,
            tests: tests.into_iter().filter_map(oriented).collect(),
            example,
            operands,
        }
    }

    /// The tests, and those of `good` that pass them. The last of `bad` get the most attention.
    pub(super) fn learn<'w>(
        &self,
        good: &[&'w World],
        bad: &[&World],
    ) -> Option<(Vec<Rc<Expr>>, Vec<&'w World>)> {
        let passes = |test: &Expr, world: &World| test.value(self.template, world) == Some(1);
        let (mut kept, mut left, mut guard) = (good.to_vec(), bad.to_vec(), Vec::new());
        while !left.is_empty() {
            let count = |test: &Expr, worlds: &[&World]| {
                worlds.iter().filter(|world| passes(test, world)).count()
            };
            let judged = |test: Rc<Expr>| {
                (
                    merit(
                        [count(&test, &kept), count(&test, &left)],
                        [kept.len(), left.len()],
                        test.size,
                    ),
                    test,
                )
            };
            let best = self
                .shortlist(&kept, &left)
                .into_iter()
                .map(judged)
                .rev()
                .max_by(|a, b| a.0.total_cmp(&b.0));
            let (_, test) = best.filter(|(merit, _)| *merit > 0.0 && guard.len() < MAX_TESTS)?;
            kept.retain(|world| passes(&test, world));
            left.retain(|world| passes(&test, world));
            guard.push(test);
        }
        for index in (0..guard.len()).rev() {
            let test = guard.remove(index);
            if bad.iter().any(|world| guard.iter().all(|other| passes(other, world))) {
                guard.insert(index, test);
            }
        }
        let covered = good
            .iter()
            .copied()
            .filter(|world| guard.iter().all(|test| passes(test, world)))
            .collect();
        Some((guard, covered))
    }

    fn shortlist(&self, good: &[&World], bad: &[&World]) -> Vec<Rc<Expr>> {
        let template = self.template;
        let bad = bad.iter().rev().take(LANES / 2 - 1).collect_vec();
        let good = good.iter().take(LANES - 1 - bad.len()).collect_vec();
        // Lane 0 is the example, on which a test must pass.
        let worlds =
            [&self.example].into_iter().chain(good.iter().chain(&bad).map(|it| **it)).collect_vec();
        let good_lanes = ((1u64 << good.len()) - 1) << 1;
        let bad_lanes = ((1u64 << bad.len()) - 1) << ((1 + good.len()) % LANES);
        let worth = |lanes: u64, size: u32| {
            let passed = [good_lanes, bad_lanes].map(|kind| (lanes & kind).count_ones() as usize);
            Some(merit(passed, [good.len(), bad.len()], size))
                .filter(|&merit| lanes & 1 == 1 && merit > 0.0)
        };
        let mut ranked: Vec<(f64, Rc<Expr>)> = Vec::new();
        for test in &self.tests {
            let lanes = lanes_where(|lane| {
                worlds.get(lane).is_some_and(|world| test.value(template, world) == Some(1))
            });
            ranked.extend(worth(lanes, test.size).map(|merit| (merit, test.clone())));
        }
        let keys = |expr: &Rc<Expr>| {
            let key = |world: &&World| {
                let value = expr.value(template, world).unwrap_or(0);
                [value, signed_key(template.width_in(&world.mix, expr.width), value)]
            };
            worlds.iter().map(key).collect_vec()
        };
        for [values, atoms] in &self.operands {
            let atom_keys = atoms.iter().map(keys).collect_vec();
            for (a, left) in values.iter().map(|value| (value, keys(value))) {
                for (b, right) in atoms.iter().zip(&atom_keys) {
                    let relation = |holds: fn(&[u128; 2], &[u128; 2]) -> bool| {
                        left.iter()
                            .zip(right)
                            .rev()
                            .fold(0, |lanes, (x, y)| lanes << 1 | u64::from(holds(x, y)))
                    };
                    let (equal, below, less) = (
                        relation(|x, y| x[0] == y[0]),
                        relation(|x, y| x[0] < y[0]),
                        relation(|x, y| x[1] < y[1]),
                    );
                    let direct = [
                        (Op::Eq, equal),
                        (Op::Ne, !equal),
                        (Op::Ult, below),
                        (Op::Ule, below | equal),
                        (Op::Slt, less),
                        (Op::Sle, less | equal),
                    ];
                    let swapped = [
                        (Op::Ult, !(below | equal)),
                        (Op::Ule, !below),
                        (Op::Slt, !(less | equal)),
                        (Op::Sle, !less),
                    ];
                    for ((op, lanes), (x, y)) in direct
                        .map(|it| (it, (a, b)))
                        .into_iter()
                        .chain(swapped.map(|it| (it, (b, a))))
                    {
                        ranked.extend(
                            worth(lanes, a.size + b.size + 1)
                                .map(|merit| (merit, Expr::binary(op, x, y))),
                        );
                    }
                }
            }
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let simple = ranked.iter().filter(|it| it.1.size <= 4).take(SHORTLIST);
        simple.chain(ranked.iter().take(SHORTLIST)).map(|(_, test)| test.clone()).collect()
    }
}

/// The information that a test gives about good worlds, from how many good and bad ones pass it.
fn merit([good, bad]: [usize; 2], [all_good, all_bad]: [usize; 2], size: u32) -> f64 {
    if good == 0 || bad == all_bad {
        return 0.0;
    }
    // Losing good worlds weighs double, since the aim is the weakest guard.
    let (kept, removed) = (good as f64 / all_good as f64, 1.0 - bad as f64 / all_bad as f64);
    kept * kept * kept * removed.sqrt() * (1.0 - SIZE_PENALTY * f64::from(size)).max(0.1)
}
