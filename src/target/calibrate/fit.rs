//! Finds few tile rows that explain what the operators' own rows leave over.
//!
//! This is a lasso by coordinate descent. It is reweighted between rounds, so that a row that
//! has earned its place is no longer shrunk, and a probe that nothing explains pulls little.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::target::dag::Dag;
use crate::target::pattern::Pattern;
use crate::target::tiles::each_tile;

const ROUNDS: usize = 8;
const SWEEPS: usize = 14;

/// The squared error, in instructions, that a row must remove for each unit of its size.
const PENALTY: f32 = 1.0;

/// A longer pattern pays this much more for each word, so that the general one wins a tie.
const PENALTY_PER_WORD: f32 = 0.06;

/// Errors beyond this many instructions count linearly.
const OUTLIER: f32 = 0.25;

/// The weight of a difference between equivalent programs, against that of one size.
const DIFFERENCE: f32 = 1.5;

/// Rows are rounded to this many thousandths of an instruction.
const STEP: i32 = 50;

/// Samples, each with its factor.
type Equation<'a> = Vec<(&'a Sample, f32)>;

/// The equations in which one pattern occurs.
struct Column {
    tile: Pattern,
    /// Each equation, with the number of occurrences.
    counts: Vec<(u32, f32)>,
    size: f32,
}

/// A program, and the instructions that its operators' rows do not account for.
pub(super) type Sample = (Dag, f32);

/// Fits the size of every sample, and its difference from the first of its group. Only
/// differences decide anything, and most errors that two programs share cancel in them.
pub(super) fn fit(groups: &[Vec<Sample>]) -> FxHashMap<Pattern, i32> {
    let alone = groups.iter().flatten().map(|sample| vec![(sample, 1.0)]);
    let differences = groups.iter().flat_map(|group| {
        group.iter().skip(1).map(|other| vec![(&group[0], DIFFERENCE), (other, -DIFFERENCE)])
    });
    let equations = alone.chain(differences).collect_vec();
    let mut columns = columns(&equations);
    let rest = |equation: &Equation| equation.iter().map(|&(sample, times)| sample.1 * times).sum();
    let mut errors: Vec<f32> = equations.iter().map(rest).collect();
    for round in 0..ROUNDS {
        // Starting strict lets the general rows settle before the exceptions are let in.
        let strictness = [16.0, 6.0, 3.0, 1.5].get(round).copied().unwrap_or(1.0);
        let weight = |error: &f32| (OUTLIER * strictness / error.abs()).min(1.0);
        let weights = errors.iter().map(weight).collect_vec();
        let penalty = |column: &Column| {
            let length = 1.0 + PENALTY_PER_WORD * column.tile.words() as f32;
            strictness * PENALTY * length / (1.0 + column.size.abs())
        };
        let penalties = columns.iter().map(penalty).collect_vec();
        for sweep in 0..SWEEPS {
            for (column, &penalty) in columns.iter_mut().zip(&penalties) {
                if column.size != 0.0 || sweep % 4 == 0 {
                    column.improve(penalty, &weights, &mut errors);
                }
            }
        }
    }
    let rounded =
        |column: &Column| (column.tile, (column.size * 1000.0 / STEP as f32).round() as i32 * STEP);
    columns.iter().map(rounded).filter(|&(_, size)| size != 0).collect()
}

/// The patterns that occur in more than two equations, the commonest first.
fn columns(equations: &[Equation]) -> Vec<Column> {
    let mut tile_to_counts: FxHashMap<Pattern, Vec<(u32, f32)>> = FxHashMap::default();
    for (at, equation) in (0..).zip(equations) {
        for &((dag, _), times) in equation {
            each_tile(dag, |tile| {
                let counts = tile_to_counts.entry(tile).or_default();
                match counts.last_mut() {
                    Some((last, count)) if *last == at => *count += times,
                    _ => counts.push((at, times)),
                }
            });
        }
    }
    tile_to_counts.values_mut().for_each(|counts| counts.retain(|&(_, count)| count != 0.0));
    let columns =
        tile_to_counts.into_iter().map(|(tile, counts)| Column { tile, counts, size: 0.0 });
    let columns = columns.filter(|column| column.counts.len() > 2);
    columns.sorted_by_key(|column| (std::cmp::Reverse(column.counts.len()), column.tile)).collect()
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
        let size = pull.signum() * (pull.abs() - penalty).max(0.0) / mass;
        if size != self.size {
            for &(at, count) in &self.counts {
                errors[at as usize] -= count * (size - self.size);
            }
            self.size = size;
        }
    }
}
