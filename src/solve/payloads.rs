//! Clauses for tests of floats, which pass through long chains of choices between a few values.
//!
//! Bit by bit, a solver is slow to see that equality is transitive. So a test of a choice becomes a
//! choice between tests, and transitivity is stated. Invariant: neither changes what is true.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::blast::{Blaster, Word};
use super::sat::Lit;
use crate::semantics::Prim;

/// Past this many tests, the rest are made bit by bit.
const MAX_TESTS: usize = 1500;
/// Transitivity is stated among this many values of one length.
const MAX_RELATED: usize = 10;

#[derive(Default)]
pub(super) struct Tests {
    /// The condition and the two arms of each bit that is a choice.
    bit_to_choice: FxHashMap<Lit, [Lit; 3]>,
    test_to_result: FxHashMap<(Prim, [Word; 2]), Lit>,
    /// What was tested for equality and is no choice.
    compared: Vec<Word>,
}

impl Tests {
    pub(super) fn choose(
        &mut self,
        blaster: &mut Blaster,
        condition: Lit,
        a: &[Lit],
        b: &[Lit],
    ) -> Word {
        let chosen = blaster.choose(condition, a, b);
        for ((&bit, &a), &b) in chosen.iter().zip(a).zip(b) {
            // Only a newer bit is taken apart, so that doing so ends.
            if [condition, a, b].iter().all(|&it| bit > it.max(!it)) {
                self.bit_to_choice.entry(bit).or_insert([condition, a, b]);
            }
        }
        chosen
    }

    /// The payload of a NaN is cut where a narrower format ends, so all formats share its pieces.
    pub(super) fn equal(&mut self, blaster: &mut Blaster, a: &[Lit], b: &[Lit]) -> Lit {
        let cuts: &[usize] = match a.len() {
            9 | 15 | 16 => &[0, 9],
            22 | 31 | 32 => &[0, 13, 22],
            51 | 63 | 64 => &[0, 29, 42, 51],
            _ => &[0],
        };
        let rest = cuts[cuts.len() - 1];
        let others = blaster.binary(
            Prim::Eq,
            &[&a[rest..], &[Lit::TRUE]].concat(),
            &[&b[rest..], &[Lit::TRUE]].concat(),
        );
        cuts.windows(2).fold(others[0], |all, cut| {
            let piece = self.test(blaster, Prim::Eq, [a, b].map(|it| it[cut[0]..cut[1]].to_vec()));
            blaster.binary(Prim::And, &[all], &[piece])[0]
        })
    }

    /// The recursion is as deep as the chains of choices, and no deeper than `MAX_TESTS`.
    pub(super) fn test(&mut self, blaster: &mut Blaster, prim: Prim, mut sides: [Word; 2]) -> Lit {
        if prim == Prim::Eq {
            sides.sort_unstable();
        }
        let key = (prim, sides.clone());
        if let Some(&known) = self.test_to_result.get(&key) {
            return known;
        }
        let firsts = sides.iter().filter_map(|it| it.iter().find(|&&bit| bit > Lit::FALSE));
        let newest = firsts.filter(|it| self.bit_to_choice.contains_key(it)).max();
        let is_open = sides[0] != sides[1] && self.test_to_result.len() < MAX_TESTS;
        let result = match newest.filter(|_| is_open).map(|it| self.bit_to_choice[it][0]) {
            Some(condition) => {
                let [then, otherwise] = [1, 2].map(|arm| {
                    let taken = |bit: &Lit| match self.bit_to_choice.get(bit) {
                        Some(choice) if choice[0] == condition => choice[arm],
                        _ => *bit,
                    };
                    let sides = sides.each_ref().map(|it| it.iter().map(taken).collect());
                    self.test(blaster, prim, sides)
                });
                blaster.choose(condition, &[then], &[otherwise])[0]
            }
            None => {
                if prim == Prim::Eq && is_open {
                    self.compared.extend(sides.clone());
                }
                blaster.binary(prim, &sides[0], &sides[1])[0]
            }
        };
        *self.test_to_result.entry(key).or_insert(result)
    }

    pub(super) fn state_transitivity(self, blaster: &mut Blaster) {
        let words = self.compared.into_iter().unique().sorted_by_key(Vec::len).collect_vec();
        for alike in words.chunk_by(|a, b| a.len() == b.len()) {
            for [a, b, c] in alike.iter().take(MAX_RELATED).array_combinations() {
                let sides =
                    [(a, b), (a, c), (b, c)].map(|(a, b)| blaster.binary(Prim::Eq, a, b)[0]);
                for at in 0..3 {
                    blaster.sat.add(&[sides[at], !sides[(at + 1) % 3], !sides[(at + 2) % 3]]);
                }
            }
        }
    }
}
