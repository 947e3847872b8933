//! Whether a guard on constants is the weakest, by trying all constants at small widths.

use itertools::Itertools;

use super::spell::Speller;
use super::tester::{Label, Tester};
use super::world::{World, mixes};

/// Of all symbols together.
const MAX_BITS: u32 = 15;

/// A sentence, unless there is no such guard or there are too many constants or inputs to try.
pub(super) fn note(speller: &Speller, tester: &mut Tester) -> Option<String> {
    let Speller { template, scheme, guard, .. } = speller;
    guard.iter().find(|test| test.reads != 0)?;
    let is_symbol = |slot: usize| slot < u32::BITS as usize && scheme.symbols >> slot & 1 == 1;
    let widths = |mix| {
        let slots = template.slots[..template.left_slots].iter().enumerate();
        slots.map(
            move |(at, slot)| if is_symbol(at) { template.width_in(mix, slot.class) } else { 0 },
        )
    };
    let mixes = mixes(template, false).concat();
    let feasible = mixes
        .iter()
        .filter(|mix| tester.is_exhaustive(mix) && widths(mix).sum::<u32>() <= MAX_BITS);
    let mix = feasible.max_by_key(|mix| (mix.iter().min(), mix.iter().max()))?;
    let (mut admitted, mut missed) = (0, 0);
    for slots in widths(mix).map(|width| 0..1u128 << width).multi_cartesian_product() {
        let world = World { mix: mix.clone(), slots };
        if scheme.label(template, tester, &world) == Some(Label::Holds) {
            let passes = guard.iter().all(|test| test.value(template, &world) == Some(1));
            *if passes { &mut admitted } else { &mut missed } += 1;
        }
    }
    let at = mix.iter().map(|width| format!("i{width}")).join(" and ");
    (admitted > 0).then(|| match missed {
        0 => format!("its guard is the weakest at {at}: other constants break the rule or leave an instruction idle"),
        _ => format!("its guard admits {admitted} of the {} choices of constants that are right at {at}", admitted + missed),
    })
}
