//! Whether a fold holds for other constants and widths.
//!
//! Tests here are by evaluation, exhaustive only where inputs are few. A failure is certain, and
//! the rest only guides the search.

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::class::{Class, bits, is_float};
use super::template::{Mix, Template};
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{
    Column, Flags, Format, Int, LANES, Op, evaluate, lanes_where, likely_float, likely_value, mask,
    poison_lanes, value_column,
};

const EXHAUSTIVE_BITS: u32 = 10;
const SAMPLED_COLUMNS: usize = 12;
/// The widest test. Wider examples are scaled down.
pub(super) const MAX_TEST_WIDTH: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Label {
    Holds,
    Fails,
    /// It holds for a dull reason: the left side is never defined, or these constants make one of
    /// its instructions idle, as in a shift by zero.
    Dull,
}

/// A column for each variable.
type Batch = Vec<Column<u64>>;

/// Labels worlds, and remembers the inputs that it tries at each mix of widths.
pub(super) struct Tester<'a> {
    template: &'a Template,
    mix_to_inputs: FxHashMap<Mix, Vec<Batch>>,
    world_to_label: FxHashMap<(Mix, SmallVec<[u64; 8]>), Label>,
    /// For each term, its values and the lanes in which it is poison.
    columns: Vec<(Column<u64>, u64)>,
    /// The instructions of the left side that are not idle in the example.
    watched: Vec<TermId>,
}

/// What has been seen of an instruction that might be idle.
#[derive(Clone, Default)]
struct Activity {
    first: Option<u64>,
    varies: bool,
    differs_from_operand: [bool; 3],
}

impl<'a> Tester<'a> {
    pub(super) fn new(template: &'a Template) -> Tester<'a> {
        let terms = &template.terms;
        let has_slot = |id: TermId| terms[id].args.iter().any(|&it| template.slot_of(it).is_some());
        let left = terms.cone(&[template.before]).into_iter();
        let mut tester = Tester {
            template,
            mix_to_inputs: FxHashMap::default(),
            world_to_label: FxHashMap::default(),
            columns: vec![([0; LANES], 0); terms.len()],
            watched: left.filter(|&id| id == template.before || has_slot(id)).collect(),
        };
        let mix: Mix = template.classes.iter().map(|&it| bits(it)).collect();
        let slots = template.slots.iter().map(|it| it.value as u64).collect_vec();
        let is_testable = mix.iter().all(|&it| it <= MAX_TEST_WIDTH);
        tester.watched =
            is_testable.then(|| tester.test(&mix, &slots)).flatten().flatten().unwrap_or_default();
        tester
    }

    pub(super) fn label(&mut self, mix: &Mix, slots: SmallVec<[u64; 8]>) -> Label {
        let key = (mix.clone(), slots);
        if let Some(&known) = self.world_to_label.get(&key) {
            return known;
        }
        let label = match self.test(mix, &key.1) {
            None => Label::Fails,
            Some(Some(active)) if active.len() == self.watched.len() => Label::Holds,
            Some(_) => Label::Dull,
        };
        self.world_to_label.insert(key, label);
        label
    }

    pub(super) fn is_exhaustive(&self, mix: &Mix) -> bool {
        self.widths(mix).map(|it| it.1).sum::<u32>() <= EXHAUSTIVE_BITS
    }

    /// The class and the width of each variable.
    fn widths(&self, mix: &Mix) -> impl Iterator<Item = (Class, u32)> {
        let classes = self.template.inputs().map(|id| self.template.terms[id].width);
        classes.map(|class| (class, self.template.width_in(mix, class)))
    }

    /// `None` if it fails. Else the watched terms that are active, if the left side is ever defined.
    fn test(&mut self, mix: &Mix, slots: &[u64]) -> Option<Option<Vec<TermId>>> {
        let batches = self.mix_to_inputs.remove(mix).unwrap_or_else(|| self.inputs(mix));
        let mut activities = vec![Activity::default(); self.watched.len()];
        let mut is_defined = false;
        let mut passes = |tester: &mut Tester, batch: &Batch| {
            let care = tester.run(mix, slots, batch)?;
            is_defined |= care != 0;
            tester
                .watched
                .iter()
                .zip(&mut activities)
                .for_each(|(&id, it)| tester.watch(id, care, it));
            Some(())
        };
        let passed = batches.iter().try_for_each(|batch| passes(self, batch)).and_then(|()| {
            let near = (!self.is_exhaustive(mix)).then(|| self.near(mix, slots, &batches[0]));
            near.iter().try_for_each(|batch| passes(self, batch))
        });
        self.mix_to_inputs.insert(mix.clone(), batches);
        let is_active = |it: &Activity| it.varies && it.differs_from_operand == [true; 3];
        let active = self.watched.iter().zip(&activities).filter(|it| is_active(it.1));
        passed.map(|()| is_defined.then(|| active.map(|it| *it.0).collect()))
    }

    fn watch(&self, id: TermId, care: u64, activity: &mut Activity) {
        let (terms, (own, poison)) = (&self.template.terms, &self.columns[id.index()]);
        let care = care & !poison;
        if care == 0 || (activity.varies && activity.differs_from_operand == [true; 3]) {
            return;
        }
        let first = *activity.first.get_or_insert(own[care.trailing_zeros() as usize]);
        activity.varies |= care & lanes_where(|lane| own[lane] != first) != 0;
        for (position, differs) in activity.differs_from_operand.iter_mut().enumerate() {
            let arg =
                terms[id].args.get(position).filter(|&&it| terms[it].width == terms[id].width);
            *differs |= arg.is_none_or(|arg| {
                care & lanes_where(|lane| own[lane] != self.columns[arg.index()].0[lane]) != 0
            });
        }
    }

    /// The lanes in which the left side counts, unless the right side is wrong in one.
    fn run(&mut self, mix: &Mix, slots: &[u64], batch: &Batch) -> Option<u64> {
        let (template, mut undefined) = (self.template, [0, 0]);
        for (id, term) in template.terms.iter() {
            self.columns[id.index()] = match (term.head, template.slot_of(id)) {
                (_, Some(slot)) => ([slots[slot]; LANES], 0),
                (Head::Input(variable), _) => (batch[variable as usize], 0),
                _ => self.step(mix, term, &mut undefined[usize::from(id > template.before)]),
            };
        }
        let ((old, old_poison), (new, new_poison)) =
            (&self.columns[template.before.index()], &self.columns[template.after.index()]);
        let holds = |fact: &TermId| lanes_where(|lane| self.columns[fact.index()].0[lane] == 1);
        let care =
            template.facts.iter().map(holds).fold(!(old_poison | undefined[0]), |a, b| a & b);
        let class = template.terms[template.before].width;
        let differing = if is_float(class) {
            let format = Format::of(template.width_in(mix, class));
            let drops_signs = template.terms.iter().any(|it| it.1.flags().contains(Flags::NSZ));
            let plain = |bits: u64| match u128::from(bits) {
                bits if format.is_nan(bits) => format.nan(),
                bits if drops_signs && bits == format.sign() => 0,
                bits => bits,
            };
            lanes_where(|lane| plain(old[lane]) != plain(new[lane]))
        } else {
            lanes_where(|lane| old[lane] != new[lane])
        };
        (care & (new_poison | undefined[1] | differing) == 0).then_some(care)
    }

    fn step(&self, mix: &Mix, term: &Term, undefined: &mut u64) -> (Column<u64>, u64) {
        let Head::Op(op, flags) = term.head else { unreachable!("constants are slots") };
        let width_of = |class: Class| self.template.width_in(mix, class);
        let arg = |&arg: &TermId| {
            (width_of(self.template.terms[arg].width), &self.columns[arg.index()].0)
        };
        let (args, width): (SmallVec<[_; 3]>, _) =
            (term.args.iter().map(arg).collect(), width_of(term.width));
        let poison = |at: usize| term.args.get(at).map_or(0, |arg| self.columns[arg.index()].1);
        let inherited = match op {
            Op::Freeze => 0,
            Op::Select => {
                let chosen = lanes_where(|lane| args[0].1[lane] == 1);
                poison(0) | poison(1) & chosen | poison(2) & !chosen
            }
            _ => poison(0) | poison(1) | poison(2),
        };
        if op.divides() {
            *undefined |= poison_lanes(op, Flags::empty(), width, &args) | poison(1);
        }
        (value_column(op, width, &args), inherited | poison_lanes(op, flags, width, &args))
    }

    fn inputs(&self, mix: &Mix) -> Vec<Batch> {
        let (widths, mut rng) = (self.widths(mix).collect_vec(), Rng::with_seed(0));
        let (bits, is_exhaustive) =
            (widths.iter().map(|it| it.1).sum::<u32>(), self.is_exhaustive(mix));
        let batches =
            if is_exhaustive { (1usize << bits).div_ceil(LANES) } else { SAMPLED_COLUMNS };
        let mut column = |batch: usize, variable: usize| {
            let ((class, width), offset) =
                (widths[variable], widths[..variable].iter().map(|it| it.1).sum::<u32>());
            // An odd stride visits every input, and makes the first batch a fair sample.
            std::array::from_fn(|lane| match is_exhaustive {
                true => ((batch * LANES + lane) as u64 * 405) >> offset & mask(width) as u64,
                false if is_float(class) => likely_float(&mut rng, width, &[]) as u64,
                false => likely_value(&mut rng, width, &[]) as u64,
            })
        };
        (0..batches).map(|batch| (0..widths.len()).map(|it| column(batch, it)).collect()).collect()
    }

    /// `batch`, with most of its values replaced by neighbours of the constants.
    fn near(&self, mix: &Mix, slots: &[u64], batch: &Batch) -> Batch {
        let mut rng = Rng::with_seed(0);
        let column = |((class, width), old): ((Class, u32), &Column<u64>)| {
            let converted = |(slot, &value): (&super::template::Slot, &u64)| {
                let from = self.template.width_in(mix, slot.class);
                let op = match (is_float(slot.class), is_float(class)) {
                    (true, false) => Op::FPToSI,
                    (false, true) => Op::SIToFP,
                    (true, true) if from < width => Op::FPExt,
                    (true, true) if from > width => Op::FPTrunc,
                    _ => return value,
                };
                evaluate(op, width, &[Int::new(from, value.into())]) as u64
            };
            let constants = self.template.slots.iter().zip(slots).map(converted).collect_vec();
            old.map(|old| match rng.choice(&constants).filter(|_| rng.u8(..4) > 0) {
                None => old,
                Some(&constant) => {
                    let flipped = if is_float(class) {
                        constant ^ 1 << (width - 1)
                    } else {
                        constant.wrapping_neg()
                    };
                    let base = if rng.u8(..4) == 0 { flipped } else { constant };
                    base.wrapping_add_signed(rng.i64(-1..=1)) & mask(width) as u64
                }
            })
        };
        self.widths(mix).zip(batch).map(column).collect()
    }
}
