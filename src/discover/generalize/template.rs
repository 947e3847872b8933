//! A fold with its constants cut out, and whether it holds for other constants and widths.
//!
//! Widths are named by what they are in the example. Tests here are by evaluation, exhaustive
//! only where inputs are few, so they guide the search and prove nothing.

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::discover::fold::{Fold, without_flags};
use crate::semantics::likely_value;
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Column, LANES, Op, lanes_where, mask, poison_lanes, value_column};

/// With more uses of constants than this, equal ones are taken to be one.
const MAX_SEPARATE_CONSTANTS: usize = 5;
const EXHAUSTIVE_BITS: u32 = 10;
const SAMPLED_COLUMNS: usize = 12;
/// The widest test. Wider examples are scaled down.
pub(super) const MAX_TEST_WIDTH: u32 = 64;

/// For each of `Template::widths`, what it is here.
pub(super) type Mix = SmallVec<[u32; 4]>;

pub(super) struct Template {
    /// Input `i` is variable `i`, or from `variables` on, a slot.
    pub(super) terms: Terms,
    pub(super) before: TermId,
    pub(super) after: TermId,
    pub(super) variables: usize,
    /// The width and the value of each constant in the example, those of `before` first.
    pub(super) slots: Vec<(u32, u128)>,
    pub(super) left_slots: usize,
    /// The example's widths above 1, in rising order.
    pub(super) widths: Mix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Label {
    Holds,
    Fails,
    /// It holds for a dull reason: the left side is never defined, or is a mere constant.
    Dull,
}

impl Template {
    pub(super) fn new(fold: &Fold) -> Template {
        let is_constant = |id: TermId| fold.terms[id].constant().is_some();
        let left = fold.terms.iter().take(fold.before.index() + 1);
        let merges = left.flat_map(|(_, term)| &term.args).filter(|&&arg| is_constant(arg)).count()
            > MAX_SEPARATE_CONSTANTS;
        let variables = fold.inputs().count();
        let (mut terms, mut slots, mut left_slots) = (Terms::default(), Vec::new(), 0);
        let mut slot = |terms: &mut Terms, constant: &Term, is_left: bool| {
            let value = (constant.width, constant.constant().unwrap_or(0));
            let index = slots.iter().position(|&it| merges && it == value).unwrap_or(slots.len());
            slots.extend((index == slots.len()).then_some(value));
            left_slots = if is_left { slots.len() } else { left_slots };
            terms.intern(Term { head: Head::Input((variables + index) as u32), ..constant.clone() })
        };
        let mut old_to_new: FxHashMap<TermId, TermId> = FxHashMap::default();
        for (id, term) in fold.terms.iter().filter(|&(id, _)| !is_constant(id)) {
            let mut arg = |&arg: &TermId| {
                old_to_new
                    .get(&arg)
                    .copied()
                    .unwrap_or_else(|| slot(&mut terms, &fold.terms[arg], id <= fold.before))
            };
            let args = term.args.iter().map(&mut arg).collect();
            old_to_new.insert(id, terms.intern(Term { args, ..*term }));
        }
        let after = old_to_new
            .get(&fold.after)
            .copied()
            .unwrap_or_else(|| slot(&mut terms, &fold.terms[fold.after], false));
        // A rule's right side stands alone, so it cannot lean on the flags of what it reuses.
        let mut plain: FxHashMap<TermId, TermId> = FxHashMap::default();
        for id in terms.cone(&[after]) {
            let args = terms[id].args.iter().map(|arg| plain[arg]).collect();
            let term = without_flags(Term { args, ..terms[id] });
            plain.insert(id, terms.intern(term));
        }
        let widths = terms
            .iter()
            .map(|(_, term)| term.width)
            .filter(|&width| width > 1)
            .sorted()
            .dedup()
            .collect();
        Template {
            before: old_to_new[&fold.before],
            after: plain[&after],
            terms,
            variables,
            slots,
            left_slots,
            widths,
        }
    }

    /// What the example's `width` is in `mix`. A width that the example lacks is itself.
    pub(super) fn width_in(&self, mix: &Mix, width: u32) -> u32 {
        self.widths.iter().position(|&it| it == width).map_or(width, |index| mix[index])
    }

    pub(super) fn slot_of(&self, id: TermId) -> Option<usize> {
        let Head::Input(index) = self.terms[id].head else { return None };
        (index as usize).checked_sub(self.variables)
    }

    /// Whether every operator exists at these widths.
    pub(super) fn exists_in(&self, mix: &Mix) -> bool {
        let width = |id: TermId| self.width_in(mix, self.terms[id].width);
        self.terms.iter().all(|(id, term)| {
            term.op().is_none_or(|op| op.exists_at(width(term.args[0]), width(id)))
        })
    }
}

/// Labels worlds, and remembers the inputs that it tries at each mix of widths.
pub(super) struct Tester<'a> {
    template: &'a Template,
    mix_to_inputs: FxHashMap<Mix, Vec<Vec<Column<u64>>>>,
    world_to_label: FxHashMap<(Mix, SmallVec<[u64; 8]>), Label>,
    columns: Vec<(Column<u64>, u64)>,
}

impl<'a> Tester<'a> {
    pub(super) fn new(template: &'a Template) -> Tester<'a> {
        let columns = vec![([0; LANES], 0); template.terms.len()];
        Tester {
            template,
            mix_to_inputs: FxHashMap::default(),
            world_to_label: FxHashMap::default(),
            columns,
        }
    }

    pub(super) fn label(&mut self, mix: &Mix, slots: SmallVec<[u64; 8]>) -> Label {
        let key = (mix.clone(), slots);
        if let Some(&known) = self.world_to_label.get(&key) {
            return known;
        }
        let label = self.test(mix, &key.1);
        self.world_to_label.insert(key, label);
        label
    }

    fn test(&mut self, mix: &Mix, slots: &[u64]) -> Label {
        let template = self.template;
        let batches =
            self.mix_to_inputs.entry(mix.clone()).or_insert_with(|| inputs(template, mix));
        let (mut first, mut varies) = (None, template.slot_of(template.after).is_some());
        for batch in batches.iter() {
            let mut undefined = [0, 0];
            for (id, term) in template.terms.iter() {
                let columns = &self.columns;
                self.columns[id.index()] = match (term.head, template.slot_of(id)) {
                    (_, Some(slot)) => ([slots[slot]; LANES], 0),
                    (Head::Input(variable), _) => (batch[variable as usize], 0),
                    (Head::Const(_), _) => unreachable!("constants are slots"),
                    (Head::Op(op, flags), _) => {
                        let arg = |&arg: &TermId| {
                            (
                                template.width_in(mix, template.terms[arg].width),
                                &columns[arg.index()].0,
                            )
                        };
                        let (args, width): (SmallVec<[_; 3]>, _) = (
                            term.args.iter().map(arg).collect(),
                            template.width_in(mix, term.width),
                        );
                        let poison = |position: usize| {
                            term.args.get(position).map_or(0, |arg| columns[arg.index()].1)
                        };
                        let chosen = if op == Op::Select {
                            lanes_where(|lane| args[0].1[lane] == 1)
                        } else {
                            0
                        };
                        let arms = if op == Op::Select {
                            poison(1) & chosen | poison(2) & !chosen
                        } else {
                            poison(1) | poison(2)
                        };
                        if op.divides() {
                            undefined[usize::from(id > template.before)] |=
                                poison_lanes(op, Default::default(), width, &args) | poison(1);
                        }
                        (
                            value_column(op, width, &args),
                            poison(0) | arms | poison_lanes(op, flags, width, &args),
                        )
                    }
                };
            }
            let ((old, old_poison), (new, new_poison)) =
                (&self.columns[template.before.index()], &self.columns[template.after.index()]);
            let care = !(old_poison | undefined[0]);
            if care & (new_poison | undefined[1] | lanes_where(|lane| old[lane] != new[lane])) != 0
            {
                return Label::Fails;
            }
            for lane in (0..LANES).filter(|lane| care >> lane & 1 == 1) {
                varies |= *first.get_or_insert(old[lane]) != old[lane];
            }
        }
        if varies && first.is_some() { Label::Holds } else { Label::Dull }
    }
}

/// Columns for each variable, batch by batch.
fn inputs(template: &Template, mix: &Mix) -> Vec<Vec<Column<u64>>> {
    let variables = template
        .terms
        .iter()
        .filter(|&(id, term)| term.op().is_none() && template.slot_of(id).is_none());
    let widths = variables.map(|(_, term)| template.width_in(mix, term.width)).collect_vec();
    let (bits, mut rng): (u32, _) = (widths.iter().sum(), Rng::with_seed(0));
    let batches =
        if bits <= EXHAUSTIVE_BITS { (1usize << bits).div_ceil(LANES) } else { SAMPLED_COLUMNS };
    let mut column = |batch: usize, variable: usize| {
        let (width, offset): (u32, u32) = (widths[variable], widths[..variable].iter().sum());
        // An odd stride visits every input, and makes the first batch a fair sample.
        std::array::from_fn(|lane| match bits <= EXHAUSTIVE_BITS {
            true => ((batch * LANES + lane) as u64 * 405) >> offset & mask(width) as u64,
            false => likely_value(&mut rng, width, &[]) as u64,
        })
    };
    (0..batches)
        .map(|batch| (0..widths.len()).map(|variable| column(batch, variable)).collect())
        .collect()
}
