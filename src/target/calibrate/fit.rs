//! Finds few tile rows that explain what the operators' own rows leave over.
//!
//! This is an elastic net by coordinate descent. It is reweighted between rounds, so that a row that
//! has earned its place is no longer shrunk, and a probe that nothing explains pulls little.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::target::dag::Dag;
use crate::target::pattern::Pattern;
use crate::target::tiles::each_tile;

const SWEEPS: usize = 12;

/// The squared error, in instructions, that a row must remove for each unit of its size.
const PENALTY: f32 = 1.0;

/// A longer pattern pays this much more for each word, so that the general one wins a tie.
const PENALTY_PER_WORD: f32 = 0.06;

/// Errors beyond this many instructions count linearly.
const OUTLIER: f32 = 0.25;

/// Each row is pulled toward zero as by this many equations, which tames the rare ones.
const RIDGE: f32 = 3.0;

/// The weights of one program's size, and of a difference between equivalent programs.
const ALONE: f32 = 0.5;
const DIFFERENCE: f32 = 1.5;

/// Rows are rounded to this many thousandths of an instruction.
const STEP: i32 = 50;

/// The equations in which one pattern occurs.
#[derive(Default)]
struct Column {
    tile: Pattern,
    /// Each equation, with the number of occurrences.
    counts: Vec<(u32, f32)>,
    size: f32,
}

/// A program, and the instructions that its operators' rows do not account for.
pub(super) type Sample = (Dag, f32);

/// What the tiles must add up to, and the sizes that they have so far.
#[derive(Default)]
pub(super) struct Equations {
    tile_to_column: FxHashMap<Pattern, Column>,
    /// For each equation, what the tiles leave over.
    errors: Vec<f32>,
    is_fitted: bool,
}

impl Equations {
    /// Asks for the sizes of the first equivalent programs, and for differences from the first.
    /// Only differences decide anything, and most errors that two programs share cancel in them.
    pub(super) fn add(&mut self, group: &[Sample]) {
        for sample in group.iter().take(2) {
            self.equate(&[(sample, ALONE)]);
        }
        for other in group.iter().skip(1) {
            self.equate(&[(&group[0], DIFFERENCE), (other, -DIFFERENCE)]);
        }
    }

    pub(super) fn equate(&mut self, samples: &[(&Sample, f32)]) {
        let (at, mut error) = (self.errors.len() as u32, 0.0);
        for &((dag, rest), times) in samples {
            error += rest * times;
            each_tile(dag, |tile| {
                let column = self.tile_to_column.entry(tile).or_default();
                column.tile = tile;
                error -= column.size * times;
                match column.counts.last_mut() {
                    Some(&mut (last, count)) if last == at && count == -times => {
                        column.counts.pop();
                    }
                    Some((last, count)) if *last == at => *count += times,
                    _ => column.counts.push((at, times)),
                }
            });
        }
        self.errors.push(error);
    }

    /// The rows of the tiles that are free. A later fit goes on from the one before.
    pub(super) fn fit(&mut self, is_free: impl Fn(Pattern) -> bool) -> FxHashMap<Pattern, i32> {
        let columns = self.tile_to_column.values_mut();
        let columns = columns.filter(|column| column.counts.len() > 2 && is_free(column.tile));
        let mut columns =
            columns.sorted_by_key(|it| (Reverse(it.counts.len()), it.tile)).collect_vec();
        let errors = &mut self.errors;
        // Starting strict lets the general rows settle before the exceptions are let in.
        let rounds: &[f32] =
            if self.is_fitted { &[3.0, 1.5, 1.0, 1.0] } else { &[16.0, 6.0, 3.0, 1.5, 1.0, 1.0] };
        for strictness in rounds {
            let weight = |error: &f32| (OUTLIER * strictness / error.abs()).min(1.0);
            let weights = errors.iter().map(weight).collect_vec();
            let penalty = |column: &&mut Column| {
                let length = 1.0 + PENALTY_PER_WORD * column.tile.words() as f32;
                strictness * PENALTY * length / (1.0 + column.size.abs())
            };
            let penalties = columns.iter().map(penalty).collect_vec();
            for sweep in 0..SWEEPS {
                for (column, &penalty) in columns.iter_mut().zip(&penalties) {
                    if column.size != 0.0 || sweep % 4 == 0 {
                        column.improve(penalty, &weights, errors);
                    }
                }
            }
        }
        self.is_fitted = true;
        let rounded = |column: &&mut Column| {
            (column.tile, (column.size * 1000.0 / STEP as f32).round() as i32 * STEP)
        };
        columns.iter().map(rounded).filter(|&(_, size)| size != 0).collect()
    }
}

impl Column {
    /// Sets this row to its best size, given all others.
    fn improve(&mut self, penalty: f32, weights: &[f32], errors: &mut [f32]) {
        let (mut pull, mut mass) = (0.0, 0.0);
        for &(at, count) in &self.counts {
            pull += weights[at as usize] * count * errors[at as usize];
            mass += weights[at as usize] * count * count;
        }
        pull += mass * self.size;
        let size = pull.signum() * (pull.abs() - penalty).max(0.0) / (mass + RIDGE);
        if size != self.size {
            for &(at, count) in &self.counts {
                errors[at as usize] -= count * (size - self.size);
            }
            self.size = size;
        }
    }
}
