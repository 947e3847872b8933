//! Learns a guard: tests that pass on the example and on as many good worlds as they can, and
//! together fail on every bad one.

use std::rc::Rc;

use itertools::Itertools;

use super::class::is_float;
use super::expr::{Expr, NOT, signed_key};
use super::scheme::Scheme;
use super::template::Template;
use super::vocabulary::Vocabulary;
use super::world::World;
use crate::semantics::{LANES, Op, lanes_where};

const MAX_TESTS: usize = 3;
/// How many of the tests that do best on a few worlds are tried on all.
const SHORTLIST: usize = 24;
/// By how much of its merit a test must pay for each of its nodes.
const SIZE_PENALTY: f64 = 0.035;

pub(super) struct Learner<'a> {
    template: &'a Template,
    example: World,
    /// Tests that are tried as they are.
    tests: Vec<Rc<Expr>>,
    /// For each width, what is compared, and what it is compared with.
    operands: Vec<[Vec<Rc<Expr>>; 2]>,
}

impl<'a> Learner<'a> {
    pub(super) fn new(
        vocabulary: &Vocabulary<'a>,
        scheme: &Scheme,
        worlds: &[World],
    ) -> Learner<'a> {
        let template = vocabulary.template;
        let (mut tests, mut operands) = (vocabulary.tests_of_widths(), Vec::new());
        let signature = |expr: &Rc<Expr>| {
            worlds.iter().take(24).map(|world| expr.value(template, world)).collect_vec()
        };
        for &class in &template.classes {
            let mut atoms = vocabulary.atoms(class);
            atoms.retain(|atom| atom.reads & !scheme.symbols == 0);
            let steps = vocabulary.steps(&atoms, &atoms).into_iter().filter(|it| it.reads != 0);
            let derived = scheme.exprs.iter().filter(|it| it.class == class && it.size > 1);
            atoms.extend(derived.cloned());
            let symbolic = atoms.iter().filter(|atom| atom.reads != 0).cloned().collect_vec();
            let values = symbolic.iter().cloned().chain(steps).sorted_by_key(|it| it.size);
            let values = values.unique_by(signature).collect_vec();
            tests.extend(vocabulary.tests(&values, &atoms));
            operands.extend((!is_float(class)).then_some([values, atoms]));
        }
        let example = World::example(template);
        let oriented = |test: Rc<Expr>| {
            Some(if test.value(template, &example)? == 1 { test } else { Expr::apply(NOT, &test) })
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
                [value, signed_key(template.width_in(&world.mix, expr.class), value)]
            };
            worlds.iter().map(key).collect_vec()
        };
        for [values, atoms] in &self.operands {
            let atom_keys = atoms.iter().map(keys).collect_vec();
            for (a, left) in values.iter().map(|value| (value, keys(value))) {
                for (b, right) in
                    atoms.iter().zip(&atom_keys).filter(|it| it.0.role.intersects(a.role))
                {
                    // A symbol that equals something else should be that instead.
                    let pins = |x: &Expr, y: &Expr| x.size == 1 && x.reads & !y.reads != 0;
                    let may_equal = !pins(a, b) && !pins(b, a);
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
                        (Op::Eq, if may_equal { equal } else { 0 }),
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
