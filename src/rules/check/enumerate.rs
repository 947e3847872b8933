//! Tries a narrow case on every input, 256 inputs at a time.
//!
//! The claim is recorded once as a tape of byte operations. Each is a table filled by the
//! evaluator, and is run again only when an input that it reads has changed.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::cases::{Case, Role};
use super::claim::{judge, run};
use crate::semantics::term::Head;
use crate::semantics::{Concrete, Domain, Int, Prim, Rounded, mask};

const MAX_INPUT_BITS: u32 = 24;
const LANES: usize = 256;
const LANE_BITS: u32 = 8;
const PRIMS: usize = Prim::SMulO as usize + 1;

type Table = [u8; LANES * LANES];

pub(super) fn is_feasible(case: &Case) -> bool {
    let terms = || case.terms.iter().map(|(_, term)| term);
    let has_bits = |index: u32| case.roles[index as usize] != Role::Poison;
    let inputs = terms().filter(|term| matches!(term.head, Head::Input(index) if has_bits(index)));
    terms().all(|term| term.width <= u8::BITS || term.constant().is_some())
        && inputs.map(|term| term.width).sum::<u32>() <= MAX_INPUT_BITS
        && !case.roles.contains(&Role::Selector)
}

/// The value of each input, where those break `case`, which must be feasible.
pub(super) fn counterexample(case: &Case) -> Option<Vec<u128>> {
    let mut tape = Tape::default();
    // All inputs are fields of one counter.
    let (mut fields, mut total) = (vec![(0, 0); case.roles.len()], 0);
    let all = run(&mut tape, case, |tape, index, width| {
        fields[index as usize] = (total, width);
        total += width;
        tape.push(Step::Field(total - width), width)
    });
    let (_, broken) = judge(&mut tape, case, &all);
    let mut columns = vec![[0u8; LANES]; tape.steps.len()];
    for first in (0..1u32 << total).step_by(LANES) {
        let changed = if first == 0 { u32::MAX } else { first ^ (first - LANES as u32) };
        for (at, (step, width, reads)) in tape.steps.iter().enumerate() {
            if first != 0 && reads & changed == 0 {
                continue;
            }
            let (done, rest) = columns.split_at_mut(at);
            let ones = mask(*width) as u8;
            rest[0] = match *step {
                Step::Constant(value) => [value; LANES],
                Step::Field(low) => lanes(|lane| ((first + lane as u32) >> low) as u8 & ones),
                Step::Unary(ref table, a) => lanes(|lane| table[usize::from(done[a][lane])]),
                Step::Binary(Prim::And, a, b) => lanes(|lane| done[a][lane] & done[b][lane]),
                Step::Binary(Prim::Or, a, b) => lanes(|lane| done[a][lane] | done[b][lane]),
                Step::Binary(Prim::Xor, a, b) => lanes(|lane| done[a][lane] ^ done[b][lane]),
                Step::Binary(prim, a, b) => {
                    let (table, a, b) = (table(prim, tape.width(a)), &done[a], &done[b]);
                    lanes(|lane| table[usize::from(b[lane]) << LANE_BITS | usize::from(a[lane])])
                }
                Step::Choose(c, a, b) => {
                    lanes(|lane| done[if done[c][lane] != 0 { a } else { b }][lane])
                }
            };
        }
        if columns[broken] != [0; LANES] {
            let counter =
                u128::from(first) + columns[broken].iter().position(|&it| it != 0)? as u128;
            return Some(fields.iter().map(|&(low, width)| counter >> low & mask(width)).collect());
        }
    }
    None
}

#[inline(always)]
fn lanes(of: impl FnMut(usize) -> u8) -> [u8; LANES] {
    std::array::from_fn(of)
}

fn table(prim: Prim, width: u32) -> &'static Table {
    static TABLES: [[OnceLock<Box<Table>>; PRIMS]; 8] =
        [const { [const { OnceLock::new() }; PRIMS] }; 8];
    TABLES[width as usize - 1][prim as usize].get_or_init(|| {
        let of = |pair: usize| {
            let [a, b] = [pair, pair >> LANE_BITS].map(|it| Int::new(width, it as u128));
            Concrete::new().binary(prim, a, b).value as u8
        };
        Box::new(std::array::from_fn(of))
    })
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Step {
    Constant(u8),
    /// The bits of the counter from the given one upward.
    Field(u32),
    Unary(Box<[u8; LANES]>, usize),
    Binary(Prim, usize, usize),
    Choose(usize, usize, usize),
}

#[derive(Default)]
struct Tape {
    /// Each with its width, and the bits of the counter that it depends on.
    steps: Vec<(Step, u32, u32)>,
    step_to_index: FxHashMap<(Step, u32), usize>,
}

impl Tape {
    fn push(&mut self, step: Step, width: u32) -> usize {
        let of = |operand: usize| self.steps[operand].2;
        let reads = match step {
            Step::Constant(_) => 0,
            Step::Field(low) => (mask(width) as u32) << low,
            Step::Unary(_, a) => of(a),
            Step::Binary(_, a, b) => of(a) | of(b),
            Step::Choose(c, a, b) => of(c) | of(a) | of(b),
        };
        *self.step_to_index.entry((step.clone(), width)).or_insert_with(|| {
            self.steps.push((step, width, reads));
            self.steps.len() - 1
        })
    }

    fn unary(&mut self, a: usize, of: impl Fn(&mut Concrete, Int) -> Int) -> usize {
        let at = |value: usize| of(&mut Concrete::new(), Int::new(self.width(a), value as u128));
        let (table, width) = (lanes(|value| at(value).value as u8), at(0).width);
        self.push(Step::Unary(Box::new(table), a), width)
    }
}

impl Domain for Tape {
    type Bits = usize;

    fn width(&self, a: usize) -> u32 {
        self.steps[a].1
    }

    /// A wider constant is left over from folding, and no step reads it.
    fn constant(&mut self, width: u32, value: u128) -> usize {
        self.push(Step::Constant((value & mask(width)) as u8), width)
    }

    fn binary(&mut self, prim: Prim, a: usize, b: usize) -> usize {
        self.push(Step::Binary(prim, a, b), if prim.is_test() { 1 } else { self.width(a) })
    }

    fn ite(&mut self, condition: usize, a: usize, b: usize) -> usize {
        self.push(Step::Choose(condition, a, b), self.width(a))
    }

    fn extract(&mut self, a: usize, low: u32, width: u32) -> usize {
        self.unary(a, |d, a| d.extract(a, low, width))
    }

    fn zext(&mut self, a: usize, width: u32) -> usize {
        self.unary(a, |d, a| d.zext(a, width))
    }

    fn sext(&mut self, a: usize, width: u32) -> usize {
        self.unary(a, |d, a| d.sext(a, width))
    }

    fn rounded(&mut self, _: Rounded, _: u32, _: &[usize]) -> usize {
        unreachable!("no float is narrow enough to be enumerated")
    }

    fn count_ones(&mut self, a: usize) -> usize {
        self.unary(a, Concrete::count_ones)
    }

    fn leading_zeros(&mut self, a: usize) -> usize {
        self.unary(a, Concrete::leading_zeros)
    }

    fn trailing_zeros(&mut self, a: usize) -> usize {
        self.unary(a, Concrete::trailing_zeros)
    }

    fn reverse_bits(&mut self, a: usize) -> usize {
        self.unary(a, Concrete::reverse_bits)
    }

    fn swap_bytes(&mut self, a: usize) -> usize {
        self.unary(a, Concrete::swap_bytes)
    }
}
