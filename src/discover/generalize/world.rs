//! Other widths and constants at which to try a fold.

use fastrand::Rng;
use itertools::Itertools;

use super::template::{MAX_TEST_WIDTH, Mix, Template};
use crate::semantics::likely_value;
use crate::semantics::{mask, to_signed};

const SMALL: [u32; 5] = [4, 5, 6, 7, 8];
const TINY: [u32; 5] = [1, 2, 3, 4, 8];

#[derive(Clone, Debug)]
pub(super) struct World {
    pub(super) mix: Mix,
    /// For each slot of the left side.
    pub(super) slots: Vec<u128>,
}

impl World {
    pub(super) fn example(template: &Template) -> World {
        World {
            mix: template.widths.clone(),
            slots: template.slots[..template.left_slots].iter().map(|slot| slot.1).collect(),
        }
    }

    /// Mostly small widths, where a test is nearly exhaustive, and constants like the example's.
    pub(super) fn sample(template: &Template, count: usize, with_tiny: bool) -> Vec<World> {
        let classes = template.widths.len();
        let usable =
            |mix: &Mix| mix.iter().all(|&it| it <= MAX_TEST_WIDTH) && template.exists_in(mix);
        let rising = |widths: &[u32]| {
            widths
                .iter()
                .copied()
                .combinations(classes)
                .map(Mix::from_vec)
                .filter(usable)
                .collect_vec()
        };
        let unit = template.widths.iter().copied().reduce(num_integer::gcd).unwrap_or(1);
        let scaled = |factor: u32| {
            template.widths.iter().map(|width| width / unit * factor).collect::<Mix>()
        };
        let alike = [3, 4, 5, 8, 2, 16, 32]
            .map(scaled)
            .into_iter()
            .filter(|mix| usable(mix) && mix.iter().all(|&it| it > 1));
        let mut groups = vec![
            alike.take(4).collect_vec(),
            rising(if classes > 1 { &[2, 3, 4, 5, 6, 8] } else { &SMALL }),
        ];
        groups.extend(with_tiny.then(|| [rising(&TINY), rising(&[8, 16, 32, 64])].concat()));
        groups.retain(|group| !group.is_empty());
        let mut rng = Rng::with_seed(count as u64);
        let world = |(index, group): (usize, &Vec<Mix>)| {
            let mix = group[rng.usize(..group.len())].clone();
            let mut slots: Vec<u128> = Vec::new();
            for &(from, example) in &template.slots[..template.left_slots] {
                let width = template.width_in(&mix, from);
                let earlier = template
                    .slots
                    .iter()
                    .position(|&it| it == (from, example))
                    .and_then(|it| slots.get(it).copied());
                let value = match index / groups.len() % 4 {
                    0 => likely_value(&mut rng, width, &slots),
                    _ => earlier
                        .filter(|_| rng.bool())
                        .unwrap_or_else(|| like(&mut rng, from, example, width)),
                };
                slots.push(value & mask(width));
            }
            World { mix, slots }
        };
        groups.iter().cycle().take(count).enumerate().map(world).collect()
    }
}

/// A constant of `width` bits that is of a kind with `example`, which has `from` bits.
fn like(rng: &mut Rng, from: u32, example: u128, width: u32) -> u128 {
    let (signed, inverse, bit) =
        (to_signed(from, example), !example & mask(from), 1u128 << rng.u32(..width));
    let small = rng.u128(..) & mask(width.div_ceil(2));
    let kinds = [
        (example.is_power_of_two(), bit),
        (example.wrapping_add(1).is_power_of_two(), bit - 1),
        (inverse.is_power_of_two(), !bit),
        (inverse.wrapping_add(1).is_power_of_two(), bit.wrapping_neg()),
        (example < from.into(), rng.u32(..width).into()),
        (example + 1 == from.into(), (width - 1).into()),
        (signed.unsigned_abs() <= 2, signed as u128),
        (signed >= 0, if rng.bool() { small } else { rng.u128(..) & mask(width) >> 1 }),
        (signed < 0, !small),
    ];
    let fitting = kinds.into_iter().filter(|kind| kind.0).collect_vec();
    fitting[rng.usize(..fitting.len())].1
}
