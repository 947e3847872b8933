//! A fold with its constants cut out.
//!
//! Invariant: the `width` of each of its terms is a `Class`.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::class::{Class, FLOAT, Role, bits, is_float, roles};
use crate::discover::fold::{Fold, infer_sorts, operand_sort, without_flags};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Op, Size, Sort};

/// With more uses of constants than this, equal ones are taken to be one.
const MAX_SEPARATE_CONSTANTS: usize = 5;

/// For each of `Template::classes`, its width here.
pub(super) type Mix = SmallVec<[u32; 4]>;

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub(super) class: Class,
    /// In the example.
    pub(super) value: u128,
    pub(super) role: Role,
}

pub(super) struct Template {
    /// Input `i` is variable `i`, or from `variables` on, a slot.
    pub(super) terms: Terms,
    pub(super) before: TermId,
    pub(super) after: TermId,
    pub(super) facts: Vec<TermId>,
    pub(super) variables: usize,
    /// The variables that the example already takes for constants.
    pub(super) symbols: Vec<TermId>,
    /// Those of `before` first.
    pub(super) slots: Vec<Slot>,
    pub(super) left_slots: usize,
    /// Those of more than one bit, in rising order.
    pub(super) classes: Mix,
}

impl Template {
    pub(super) fn new(fold: &Fold) -> Template {
        let is_constant = |id: TermId| fold.terms[id].constant().is_some();
        let left = fold.terms.iter().take(fold.before.index() + 1);
        let merges = left.flat_map(|(_, term)| &term.args).filter(|&&arg| is_constant(arg)).count()
            > MAX_SEPARATE_CONSTANTS;
        let sorts = infer_sorts(&fold.terms, &[fold.before, fold.after]);
        let class =
            |id: TermId, sort: Sort| fold.terms[id].width + FLOAT * u32::from(sort == Sort::Float);
        let variables = fold.inputs().count();
        let (mut terms, mut slots, mut left_slots) = (Terms::default(), Vec::<Slot>::new(), 0);
        let mut slot = |terms: &mut Terms, id: TermId, sort: Sort, is_left: bool| {
            let (class, value) = (class(id, sort), fold.terms[id].constant().unwrap_or(0));
            let known =
                slots.iter().position(|it| merges && (it.class, it.value) == (class, value));
            let index = known.unwrap_or(slots.len());
            slots.extend(known.is_none().then_some(Slot { class, value, role: Role::VALUE }));
            left_slots = if is_left { slots.len() } else { left_slots };
            let head = Head::Input((variables + index) as u32);
            terms.intern(Term { head, width: class, ..fold.terms[id].clone() })
        };
        let mut old_to_new: FxHashMap<TermId, TermId> = FxHashMap::default();
        for (id, term) in fold.terms.iter().filter(|&(id, _)| !is_constant(id)) {
            let arg = |(position, &arg): (usize, &TermId)| {
                let sort = match term.op() {
                    // The mask is as wide as the float.
                    Some(Op::IsFPClass) => Sort::Float,
                    _ => operand_sort(&fold.terms, &sorts, id, position),
                };
                let known = old_to_new.get(&arg).copied();
                known.unwrap_or_else(|| slot(&mut terms, arg, sort, id <= fold.before))
            };
            let args = term.args.iter().enumerate().map(arg).collect();
            let new = Term { args, width: class(id, sorts[id.index()]), ..*term };
            let is_read = |it: &TermId| fold.inputs().contains(it) && !fold.symbols.contains(it);
            let varies = fold.terms.cone(&[id]).iter().any(is_read);
            old_to_new.insert(id, terms.intern(if varies { new } else { without_flags(new) }));
        }
        let after = old_to_new.get(&fold.after).copied();
        let after = after
            .unwrap_or_else(|| slot(&mut terms, fold.after, sorts[fold.before.index()], false));
        // A guard and a right side stand alone, so they cannot lean on the flags of what they reuse.
        let facts = fold.facts.iter().filter_map(|it| old_to_new.get(it).copied()).collect_vec();
        let mut plain: FxHashMap<TermId, TermId> = FxHashMap::default();
        for id in terms.cone(&[&facts[..], &[after]].concat()) {
            let args = terms[id].args.iter().map(|arg| plain[arg]).collect();
            let term = without_flags(Term { args, ..terms[id] });
            plain.insert(id, terms.intern(term));
        }
        let classes = terms.iter().map(|(_, term)| term.width).filter(|&it| it > 1);
        let mut template = Template {
            before: old_to_new[&fold.before],
            after: plain[&after],
            facts: facts.iter().map(|it| plain[it]).collect(),
            symbols: fold.symbols.iter().map(|it| old_to_new[it]).collect(),
            classes: classes.sorted().dedup().collect(),
            terms,
            variables,
            slots,
            left_slots,
        };
        for (index, role) in roles(&template.terms).into_iter().enumerate() {
            if let Some(slot) = template.slot_of(TermId(index as u32)) {
                // A constant that stands for several may also be a value.
                let is_shared = merges && !role.is_empty();
                template.slots[slot].role = if is_shared { role | Role::VALUE } else { role };
            }
        }
        template
    }

    /// The width of `class` in `mix`. One that the example lacks is its own width.
    pub(super) fn width_in(&self, mix: &Mix, class: Class) -> u32 {
        self.classes.iter().position(|&it| it == class).map_or(bits(class), |index| mix[index])
    }

    pub(super) fn slot_of(&self, id: TermId) -> Option<usize> {
        let Head::Input(index) = self.terms[id].head else { return None };
        (index as usize).checked_sub(self.variables)
    }

    pub(super) fn inputs(&self) -> impl Iterator<Item = TermId> {
        let is_variable =
            |term: &Term| matches!(term.head, Head::Input(it) if (it as usize) < self.variables);
        self.terms.iter().filter(move |it| is_variable(it.1)).map(|it| it.0)
    }

    pub(super) fn has(&self, is_meant: impl Fn(Op) -> bool) -> bool {
        self.terms.iter().any(|(_, term)| term.op().is_some_and(&is_meant))
    }

    pub(super) fn has_floats(&self) -> bool {
        self.classes.iter().any(|&it| is_float(it))
    }

    /// Whether every operator exists at these widths.
    pub(super) fn exists_in(&self, mix: &Mix) -> bool {
        let size = |id: TermId| Size::scalar(self.width_in(mix, self.terms[id].width));
        self.terms.iter().all(|(id, term)| {
            let args = term.args.iter().map(|&arg| size(arg)).collect_vec();
            term.op().is_none_or(|op| op.accepts(size(id), &args))
        })
    }
}
