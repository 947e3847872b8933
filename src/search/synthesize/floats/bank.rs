//! Typed terms of at most one new instruction, with their values on the samples.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::constants;
use crate::search::best::Trial;
use crate::semantics::term::{Head, TermId};
use crate::semantics::{Column, Int, LANES, Op, Sort, evaluate, value_column};
use crate::target::{Cost, INSTRUCTION};

/// The values of the region that are built on, nearest to the root first.
const MAX_VALUES: usize = 12;

pub(super) type Args = SmallVec<[usize; 3]>;

#[derive(Clone, Debug)]
pub(super) enum Recipe {
    Term(TermId),
    Constant(u128),
    Operation(Op, Args),
}

pub(super) struct Entry {
    pub(super) recipe: Recipe,
    pub(super) sort: Sort,
    pub(super) width: u32,
    /// The instructions of the region that it keeps alive, as a set, and how many it adds.
    kept: u64,
    added: u32,
    /// The inputs that it reads, as a set.
    pub(super) inputs: u64,
    /// Its value in the lane `Bank::probe`, which is all that most terms are ever asked.
    pub(super) probe: u128,
    column: std::cell::OnceCell<Box<Column>>,
}

pub(super) struct Bank {
    pub(super) entries: Vec<Entry>,
    /// A lane in which the root has an ordinary value.
    pub(super) probe: usize,
    /// A candidate may have this many instructions.
    pub(super) most: u32,
}

impl Entry {
    pub(super) fn size(&self) -> u32 {
        self.kept.count_ones() + self.added
    }

    pub(super) fn is_constant(&self) -> bool {
        matches!(self.recipe, Recipe::Constant(_))
    }
}

impl Bank {
    /// The values of the region, and constants of their types.
    pub(super) fn new(trial: &mut Trial, probe: usize, most: u32) -> Bank {
        let (region, mut entries) = (trial.draft.region, Vec::new());
        let set = |ids: &mut dyn Iterator<Item = TermId>| {
            ids.fold(0, |all, id| all | 1 << (id.index() % 64))
        };
        let values = region
            .terms
            .iter()
            .filter(|(id, term)| *id != region.root && term.constant().is_none());
        for (id, term) in values
            .sorted_by_key(|(id, _)| {
                (trial.draft.estimate(*id) / INSTRUCTION as Cost, *id > region.root)
            })
            .take(MAX_VALUES)
        {
            let column = *trial.samples.column(&region.terms, id);
            let mut inputs = region
                .terms
                .cone(&[id])
                .into_iter()
                .filter(|&it| matches!(region.terms[it].head, Head::Input(_)));
            entries.push(Entry {
                recipe: Recipe::Term(id),
                sort: region.notes[id.index()].sort,
                width: term.width,
                kept: set(&mut region.terms.cone(&[id]).into_iter().filter(|&it| region.dies(it))),
                added: 0,
                inputs: set(&mut inputs),
                probe: column[probe],
                column: Box::new(column).into(),
            });
        }
        entries.retain(|it| it.size() <= most);
        let mut bank = Bank { entries, probe, most };
        let root = (region.notes[region.root.index()].sort, region.terms[region.root].width);
        for (sort, width) in
            bank.entries.iter().map(|it| (it.sort, it.width)).chain([root]).unique().collect_vec()
        {
            let values = match sort {
                Sort::Float => constants::floats(region, width),
                Sort::Integer => constants::integers(region, width),
                _ => Vec::new(),
            };
            values.into_iter().for_each(|value| _ = bank.constant(sort, width, value));
        }
        bank
    }

    pub(super) fn constant(&mut self, sort: Sort, width: u32, value: u128) -> usize {
        let recipe = Recipe::Constant(value);
        self.entries.push(Entry {
            recipe,
            sort,
            width,
            kept: 0,
            added: 0,
            inputs: 0,
            probe: value,
            column: Default::default(),
        });
        self.entries.len() - 1
    }

    /// The size of an operation on `args`.
    pub(super) fn size_over(&self, args: &[usize]) -> u32 {
        let kept = args.iter().fold(0, |all, &it| all | self.entries[it].kept);
        let distinct = args.iter().enumerate().filter(|(at, it)| !args[..*at].contains(it));
        1 + kept.count_ones() + distinct.map(|(_, &it)| self.entries[it].added).sum::<u32>()
    }

    pub(super) fn inputs_of(&self, args: &[usize]) -> u64 {
        args.iter().fold(0, |all, &it| all | self.entries[it].inputs)
    }

    pub(super) fn probe_of(&self, op: Op, width: u32, args: &[usize]) -> u128 {
        let int =
            |&it: &usize| Int { width: self.entries[it].width, value: self.entries[it].probe };
        evaluate(op, width, &args.iter().map(int).collect::<SmallVec<[Int; 3]>>())
    }

    pub(super) fn add(&mut self, op: Op, width: u32, args: &[usize]) -> usize {
        let kept: u64 = args.iter().fold(0, |all, &it| all | self.entries[it].kept);
        self.entries.push(Entry {
            recipe: Recipe::Operation(op, args.into()),
            sort: op.result_sort().unwrap_or(self.entries[args[args.len() - 1]].sort),
            width,
            kept,
            added: self.size_over(args) - kept.count_ones(),
            inputs: self.inputs_of(args),
            probe: self.probe_of(op, width, args),
            column: Default::default(),
        });
        self.entries.len() - 1
    }

    /// The recursion is as deep as a recipe, which is a few instructions.
    pub(super) fn column(&self, index: usize) -> &Column {
        let entry = &self.entries[index];
        entry.column.get_or_init(|| match &entry.recipe {
            Recipe::Operation(op, args) => Box::new(self.column_of(*op, entry.width, args)),
            _ => Box::new([entry.probe; LANES]),
        })
    }

    pub(super) fn column_of(&self, op: Op, width: u32, args: &[usize]) -> Column {
        let columns = args.iter().map(|&it| (self.entries[it].width, self.column(it)));
        value_column(op, width, &columns.collect::<SmallVec<[_; 3]>>())
    }

    /// The value of `op` on `args` in one lane, without computing whole columns.
    pub(super) fn lane_of(&self, op: Op, width: u32, args: &[usize], lane: usize) -> u128 {
        let int = |&it: &usize| Int { width: self.entries[it].width, value: self.lane(it, lane) };
        evaluate(op, width, &args.iter().map(int).collect::<SmallVec<[Int; 3]>>())
    }

    pub(super) fn lane(&self, index: usize, lane: usize) -> u128 {
        let entry = &self.entries[index];
        match (&entry.recipe, entry.column.get()) {
            (_, Some(column)) => column[lane],
            (Recipe::Operation(op, args), _) if lane != self.probe => {
                self.lane_of(*op, entry.width, args, lane)
            }
            _ => entry.probe,
        }
    }

    /// The entries of one type that pass `is_wanted`.
    pub(super) fn of_type(
        &self,
        sort: Sort,
        width: u32,
        is_wanted: impl Fn(&Entry) -> bool,
    ) -> Vec<usize> {
        self.entries
            .iter()
            .positions(|it| (it.sort, it.width) == (sort, width) && is_wanted(it))
            .collect()
    }

    /// The types of the entries that are not constants.
    pub(super) fn types(&self) -> Vec<(Sort, u32)> {
        let mut seen = FxHashSet::default();
        self.entries
            .iter()
            .filter(|it| !it.is_constant())
            .map(|it| (it.sort, it.width))
            .filter(|it| seen.insert(*it))
            .collect()
    }

    pub(super) fn build(&self, trial: &mut Trial, index: usize) -> TermId {
        let entry = &self.entries[index];
        match &entry.recipe {
            &Recipe::Term(id) => id,
            &Recipe::Constant(value) => trial.draft.constant(entry.width, value),
            Recipe::Operation(op, args) => {
                let args = args.iter().map(|&it| self.build(trial, it)).collect_vec();
                trial.draft.operation(*op, entry.width, &args)
            }
        }
    }
}
