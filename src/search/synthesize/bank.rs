//! The terms that synthesis builds on, enumerated bottom-up and told apart by fingerprint.

use std::ops::Range;

use multiversion::multiversion;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::goal::{Part, Values};
use super::vocabulary::Vocabulary;
use crate::search::candidates::Draft;
use crate::semantics::term::TermId;
use crate::semantics::{LANES, Op, lanes_where, value_column};
use crate::target::{Arg, Cost};

pub(super) type Parts = SmallVec<[Part; 3]>;

/// A cost in which the terms of the draft are paid once however often they are read.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Bill {
    /// A set of indices into `Bank::items`.
    items: u128,
    extra: Cost,
}

impl Bill {
    pub(super) fn and(self, other: Bill) -> Bill {
        Bill { items: self.items | other.items, extra: self.extra + other.extra }
    }

    pub(super) fn plus(self, cost: Cost) -> Bill {
        Bill { extra: self.extra + cost, ..self }
    }
}

pub(super) struct Entry {
    pub(super) width: u32,
    pub(super) bill: Bill,
    pub(super) cost: Cost,
    /// The lanes whose lowest bit is set, for a truth value.
    pub(super) truth: u64,
    origin: Origin,
}

enum Origin {
    Term(TermId),
    New(Op, Parts),
}

#[derive(Default)]
pub(super) struct Bank {
    pub(super) entries: Vec<Entry>,
    pub(super) columns: Vec<Values>,
    /// The first entries: those that everything else is combined with.
    pub(super) partners: usize,
    /// The entries with no new instruction, with one, and so on.
    pub(super) levels: Vec<Range<usize>>,
    items: Vec<(TermId, Cost)>,
    fingerprint_to_entry: FxHashMap<u64, usize>,
    glimpses: FxHashSet<u64>,
}

impl Bank {
    /// Adds a term of the draft. Two of them may differ although their columns do not.
    pub(super) fn add_term(&mut self, draft: &Draft, id: TermId, column: Values) {
        let (width, Some(bill)) = (draft.terms[id].width, self.bill_for(draft, draft.paid(id)))
        else {
            return;
        };
        self.push(width, bill, Origin::Term(id), column, fingerprint(width, &column));
    }

    pub(super) fn bill_for(&mut self, draft: &Draft, terms: &[TermId]) -> Option<Bill> {
        let mut items = 0;
        for &id in terms {
            let index = self.items.iter().position(|item| item.0 == id).unwrap_or(self.items.len());
            items |= 1u128.checked_shl(index as u32)?;
            if index == self.items.len() {
                self.items.push((id, draft.own_price(id)));
            }
        }
        Some(Bill { items, extra: 0 })
    }

    pub(super) fn total(&self, bill: Bill) -> Cost {
        let (mut rest, mut total) = (bill.items, bill.extra);
        while rest != 0 {
            total = total.saturating_add(self.items[rest.trailing_zeros() as usize].1);
            rest &= rest - 1;
        }
        total
    }

    /// The bill of a new instruction with its operands.
    pub(super) fn bill_of(&self, draft: &Draft, op: Op, width: u32, parts: &[Part]) -> Bill {
        let args: SmallVec<[Arg; 3]> = parts.iter().map(|&part| self.arg(part)).collect();
        self.bill_of_parts(parts).plus(draft.price_of(op, width, &args))
    }

    pub(super) fn bill_of_parts(&self, parts: &[Part]) -> Bill {
        let mut bill = Bill::default();
        for (index, &part) in parts.iter().enumerate() {
            if let (Part::Entry(entry), false) = (part, parts[..index].contains(&part)) {
                bill = bill.and(self.entries[entry].bill);
            }
        }
        bill
    }

    pub(super) fn arg(&self, part: Part) -> Arg {
        match part {
            Part::Entry(entry) => Arg { width: self.entries[entry].width, constant: None },
            Part::Const(width, value) => Arg { width, constant: Some(value.into()) },
        }
    }

    #[inline(always)]
    pub(super) fn find(&self, width: u32, value: impl Fn(usize) -> u64) -> Option<usize> {
        self.glimpses.contains(&glimpse(&value)).then_some(())?;
        self.fingerprint_to_entry.get(&fingerprint(width, &std::array::from_fn(value))).copied()
    }

    pub(super) fn term(&self, draft: &mut Draft, part: Part) -> TermId {
        match part {
            Part::Const(width, value) => draft.constant(width, value.into()),
            Part::Entry(entry) => match &self.entries[entry].origin {
                &Origin::Term(id) => id,
                Origin::New(op, parts) => {
                    let args: SmallVec<[TermId; 3]> =
                        parts.iter().map(|&part| self.term(draft, part)).collect();
                    draft.operation(*op, self.entries[entry].width, &args)
                }
            },
        }
    }

    /// The entries that `entry` is combined with: the partners, or all before it among them.
    pub(super) fn partners_of(&self, entry: usize) -> impl Iterator<Item = usize> + '_ {
        let width = self.entries[entry].width;
        (0..self.partners.min(entry)).filter(move |&partner| self.entries[partner].width == width)
    }

    /// Adds a level: every operation on one of `seeds` that costs less than `limit`, until there
    /// are `capacity` entries. Returns how many terms it evaluated.
    pub(super) fn grow(
        &mut self,
        draft: &Draft,
        words: &Vocabulary,
        seeds: Range<usize>,
        limit: Cost,
        capacity: usize,
    ) -> u64 {
        let (start, mut evaluated) = (self.entries.len(), 0);
        let mut seeds: Vec<usize> = seeds.filter(|&seed| self.entries[seed].cost < limit).collect();
        seeds.sort_by_key(|&seed| self.entries[seed].cost);
        for seed in seeds {
            if self.entries.len() >= capacity {
                break;
            }
            let partners: SmallVec<[usize; 8]> = self.partners_of(seed).collect();
            let conditions = (0..self.partners)
                .filter(|&it| self.entries[it].width == 1 && it != seed)
                .collect();
            words.operations_on(
                seed,
                self.entries[seed].width,
                &partners,
                conditions,
                |op, width, parts| {
                    evaluated += u64::from(self.add_operation(draft, op, width, parts, limit));
                },
            );
        }
        self.levels.push(start..self.entries.len());
        evaluated
    }

    /// Returns whether the term was cheap enough to evaluate.
    fn add_operation(
        &mut self,
        draft: &Draft,
        op: Op,
        width: u32,
        parts: &[Part],
        limit: Cost,
    ) -> bool {
        let bill = self.bill_of(draft, op, width, parts);
        let cost = self.total(bill);
        if cost >= limit {
            return false;
        }
        let constant = parts
            .iter()
            .find_map(|&part| if let Part::Const(_, value) = part { Some(value) } else { None });
        let splat = [constant.unwrap_or(0); LANES];
        let column_of = |&part: &Part| match part {
            Part::Entry(entry) => (self.entries[entry].width, &self.columns[entry]),
            Part::Const(width, _) => (width, &splat),
        };
        let args: SmallVec<[(u32, &Values); 3]> = parts.iter().map(column_of).collect();
        let always_poison = op.shifts()
            && args[1].1.iter().filter(|&&amount| amount >= width.into()).count() > LANES / 2;
        if always_poison || (op.divides() && args[1].1.contains(&0)) {
            return true;
        }
        let column = value_column(op, width, &args);
        drop(args);
        let print = fingerprint(width, &column);
        let is_known = self
            .fingerprint_to_entry
            .get(&print)
            .is_some_and(|&known| self.entries[known].cost <= cost);
        if !is_known && column.iter().any(|&value| value != column[0]) {
            self.push(width, bill, Origin::New(op, parts.into()), column, print);
        }
        true
    }

    fn push(&mut self, width: u32, bill: Bill, origin: Origin, column: Values, print: u64) {
        let (cost, index) = (self.total(bill), self.entries.len());
        let truth = if width == 1 { lanes_where(|lane| column[lane] == 1) } else { 0 };
        self.entries.push(Entry { width, bill, cost, truth, origin });
        self.glimpses.insert(glimpse(|lane| column[lane]));
        self.columns.push(column);
        let best = self.fingerprint_to_entry.entry(print).or_insert(index);
        if cost < self.entries[*best].cost {
            *best = index;
        }
    }
}

/// A hash of a few lanes, which turns most lookups away before the whole column is computed.
#[inline(always)]
fn glimpse(value: impl Fn(usize) -> u64) -> u64 {
    [0, 8, 16, 21, 27, 40].into_iter().fold(0, |hash: u64, lane| hash.rotate_left(11) ^ value(lane))
}

/// A collision only hides a term from the search.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn fingerprint(width: u32, column: &Values) -> u64 {
    const KEYS: [u64; LANES] = {
        let (mut keys, mut lane) = ([0x9e37_79b9_7f4a_7c15u64; LANES], 1);
        while lane < LANES {
            keys[lane] =
                (keys[lane - 1] ^ keys[lane - 1] >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            lane += 1;
        }
        keys
    };
    let mix = |(value, key): (&u64, &u64)| {
        let keyed = value ^ key;
        (keyed >> 32) * (keyed & 0xffff_ffff)
    };
    column.iter().zip(&KEYS).map(mix).fold(width.into(), u64::wrapping_add)
}
