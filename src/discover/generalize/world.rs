//! Other widths and constants at which to try a fold.

use fastrand::Rng;
use itertools::Itertools;

use super::class::{Role, bits, is_float};
use super::template::{Mix, Slot, Template};
use super::tester::MAX_TEST_WIDTH;
use crate::semantics::{
    Format, Int, Op, convert_exactly, evaluate, likely_float, likely_value, mask, to_signed,
};

const SMALL: [u32; 5] = [4, 5, 6, 7, 8];
const TINY: [u32; 5] = [1, 2, 3, 4, 8];
/// On both sides of the precision of each format.
const BESIDE_FLOATS: [u32; 9] = [4, 8, 11, 12, 16, 25, 32, 54, 64];

#[derive(Clone, Debug)]
pub(super) struct World {
    pub(super) mix: Mix,
    /// For each slot of the left side.
    pub(super) slots: Vec<u128>,
}

impl World {
    pub(super) fn example(template: &Template) -> World {
        World {
            mix: template.classes.iter().map(|&it| bits(it)).collect(),
            slots: template.slots[..template.left_slots].iter().map(|it| it.value).collect(),
        }
    }

    /// Mostly small widths, where a test is nearly exhaustive, and constants like the example's.
    pub(super) fn sample(template: &Template, count: usize, with_tiny: bool) -> Vec<World> {
        let groups = mixes(template, with_tiny);
        let mut rng = Rng::with_seed(count as u64);
        let world = |(index, group): (usize, &Vec<Mix>)| {
            let mix = group[rng.usize(..group.len())].clone();
            let mut slots: Vec<u128> = Vec::new();
            for slot in &template.slots[..template.left_slots] {
                let width = template.width_in(&mix, slot.class);
                let is_twin = |it: &Slot| (it.class, it.value) == (slot.class, slot.value);
                let earlier = template.slots.iter().position(is_twin).and_then(|it| slots.get(it));
                let is_free = (index / groups.len()).is_multiple_of(4);
                let value = match earlier.filter(|_| !is_free && rng.bool()) {
                    Some(&twin) => twin,
                    None if is_float(slot.class) => like_float(&mut rng, slot, width),
                    None if is_free => likely_value(&mut rng, width, &slots),
                    None if slot.role == Role::AMOUNT => rng.u32(..width).into(),
                    None => like(&mut rng, slot.class, slot.value, width),
                };
                slots.push(value & mask(width));
            }
            World { mix, slots }
        };
        groups.iter().cycle().take(count).enumerate().map(world).collect()
    }
}

/// Groups of mixes, each of which gets an equal share of the worlds.
pub(super) fn mixes(template: &Template, with_tiny: bool) -> Vec<Vec<Mix>> {
    let integers = template.classes.iter().filter(|&&it| !is_float(it)).count();
    let usable = |mix: &Mix| mix.iter().all(|&it| it <= MAX_TEST_WIDTH) && template.exists_in(mix);
    let rising = |widths: &[u32]| {
        let formats = Format::WIDTHS.into_iter().combinations(template.classes.len() - integers);
        let both = widths.iter().copied().combinations(integers).cartesian_product(formats);
        both.map(|(a, b)| Mix::from_vec([a, b].concat())).filter(usable).collect_vec()
    };
    let unit = template.classes.iter().copied().reduce(num_integer::gcd).unwrap_or(1);
    let scaled =
        |factor: u32| template.classes.iter().map(|it| it / unit * factor).collect::<Mix>();
    let alike = [3, 4, 5, 8, 2, 16, 32].map(scaled).into_iter();
    let alike = alike.filter(|mix| usable(mix) && mix.iter().all(|&it| it > 1));
    let mut groups = match template.has_floats() {
        true => vec![rising(&BESIDE_FLOATS)],
        false => vec![
            alike.take(4).collect(),
            rising(if integers > 1 { &[2, 3, 4, 5, 6, 8] } else { &SMALL }),
            if with_tiny { [rising(&TINY), rising(&[8, 16, 32, 64])].concat() } else { Vec::new() },
        ],
    };
    groups.retain(|group| !group.is_empty());
    groups
}

fn like_float(rng: &mut Rng, slot: &Slot, width: u32) -> u128 {
    match rng.u8(..8) {
        0 => convert_exactly(Int::new(bits(slot.class), slot.value), width).unwrap_or(0),
        1..=3 => {
            let size = rng.u32(1..=14);
            evaluate(Op::UIToFP, width, &[Int::new(16, rng.u128(..) & mask(size))])
        }
        _ => likely_float(rng, width, &[]),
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
