//! Classes of floats as intervals of their bits.

use super::format::Format;
use crate::semantics::{Range, mask};

/// The bit patterns of the classes in `classes`.
pub(crate) fn class_ranges(width: u32, classes: u16) -> Vec<Range> {
    let format = Format::of(width);
    let starts = [
        0,
        1,
        1 << format.fraction,
        format.infinity(),
        format.infinity() + 1,
        format.nan(),
        format.sign(),
    ];
    let mut ranges: Vec<Range> = Vec::new();
    for (sign, bits) in [(0, [6, 7, 8, 9, 0, 1]), (format.sign(), [5, 4, 3, 2, 0, 1])] {
        for (at, _) in bits.iter().enumerate().filter(|(_, bit)| classes >> **bit & 1 == 1) {
            ranges.push(Range {
                start: sign + starts[at],
                end: (sign + starts[at + 1]) & mask(width),
            });
        }
    }
    if ranges.is_empty() { vec![Range { start: 0, end: 0 }] } else { ranges }
}
