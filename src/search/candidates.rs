//! A region together with the terms that a search adds to it, and what each would cost.
//!
//! Invariant: an instruction that stays is free, and one that several terms share is paid once.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::gate::region::Region;
use crate::ir::Dialect;
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Flags, Literal, Op, Size, Sort, mask};
use crate::target::{Arg, Cost, Goal, INSTRUCTION, Model, Use, adds_slow};

/// The estimate of a term that cannot be used. Sums of a few do not overflow.
pub(crate) const UNUSABLE: Cost = Cost::MAX / 256;

/// The cost of a root that the target cannot select, which any short program beats.
const UNSELECTABLE: Cost = 20 * INSTRUCTION;

/// What a machine pays for keeping one more value in a register.
const PROLONGED: Cost = INSTRUCTION / 2;

type Paid = SmallVec<[TermId; 8]>;

pub(crate) struct Draft<'a> {
    pub(crate) region: &'a Region,
    pub(crate) terms: Terms,
    pub(crate) model: &'a Model,
    pub(crate) dialect: Dialect,
    /// Whether a machine's estimate may justify a candidate that is no shorter in IR.
    pub(crate) may_grow: bool,
    /// Whether a candidate is wanted whatever it costs.
    pub(crate) is_forced: bool,
    is_mixed: bool,
    is_wide: bool,
    /// The roots as they are, and how each is read.
    outputs: SmallVec<[(TermId, Use); 1]>,
    prices: Vec<Price>,
    /// The region's terms are found here without their flags.
    term_to_id: FxHashMap<Term, TermId>,
    /// What the instructions that stay cost on their own.
    baseline: Cost,
    /// What they cost with the root, if the target can select it.
    original: Option<Cost>,
}

struct Price {
    own: Cost,
    total: Cost,
    /// The terms in the cone that do not stay anyway, in order.
    paid: Paid,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(region: &'a Region, model: &'a Model, dialect: Dialect) -> Draft<'a> {
        Draft::joint(region, &[(region.root, region.root_use)], model, dialect)
    }

    /// A draft in which several terms of `region` are roots.
    pub(crate) fn joint(
        region: &'a Region,
        outputs: &[(TermId, Use)],
        model: &'a Model,
        dialect: Dialect,
    ) -> Draft<'a> {
        let terms = region.terms.clone();
        let mut draft = Draft {
            region,
            terms,
            model,
            dialect,
            may_grow: false,
            is_forced: false,
            outputs: outputs.into(),
            is_mixed: region.is_mixed(),
            is_wide: region.is_wide(),
            prices: Vec::new(),
            term_to_id: FxHashMap::default(),
            baseline: 0,
            original: None,
        };
        for (id, term) in region.terms.iter() {
            draft.price(id);
            if (id != region.root || outputs.len() > 1) && draft.surplus(id) <= 0 {
                let head = term.op().map_or(term.head, |op| Head::Op(op, Flags::empty()));
                let known =
                    draft.term_to_id.entry(ordered(Term { head, ..term.clone() })).or_insert(id);
                if draft.prices[id.index()].total < draft.prices[known.index()].total {
                    *known = id;
                }
            }
        }
        if !draft.is_wide {
            let staying = draft.staying().collect_vec();
            draft.baseline = model.program_as_given(&draft.terms, &staying).unwrap_or(0);
        }
        draft.original = draft.program_of(&draft.roots().collect_vec());
        draft
    }

    pub(crate) fn constant(&mut self, width: u32, value: u128) -> TermId {
        self.add(Term::scalar(Head::Const(value & mask(width)), width, &[]))
    }

    pub(crate) fn literal(&mut self, size: Size, lanes: &[Literal]) -> TermId {
        let term = Term::literal(size, lanes, |lane| self.add(lane));
        self.add(term)
    }

    /// An instruction of the region that computes this, whatever its flags, or else a new one.
    pub(crate) fn operation(&mut self, op: Op, width: u32, args: &[TermId]) -> TermId {
        self.add(Term::scalar(Head::plain(op), width, args))
    }

    pub(crate) fn add(&mut self, term: Term) -> TermId {
        let key = ordered(term.clone());
        if let Some(&known) = self.term_to_id.get(&key) {
            return known;
        }
        let id = self.terms.push(term);
        self.term_to_id.insert(key, id);
        self.price(id);
        id
    }

    /// `root` with `old` replaced by `new`. The terms between them are made anew; those of the
    /// region lose their flags.
    pub(crate) fn substitute(&mut self, root: TermId, old: TermId, new: TermId) -> TermId {
        let mut changed: SmallVec<[(TermId, TermId); 8]> = SmallVec::from_slice(&[(old, new)]);
        let image = |changed: &[(TermId, TermId)], id: TermId| {
            changed.iter().find(|it| it.0 == id).map_or(id, |it| it.1)
        };
        for id in self.prices[root.index()].paid.clone().into_iter().filter(|&id| id > old) {
            let mut term = self.terms[id].clone();
            term.args.iter_mut().for_each(|arg| *arg = image(&changed, *arg));
            if let Some(op) = term.op().filter(|_| term != self.terms[id]) {
                let flags = if self.region.contains(id) { Flags::empty() } else { term.flags() };
                changed.push((id, self.add(Term { head: Head::Op(op, flags), ..term })));
            }
        }
        image(&changed, root)
    }

    /// The sum of the prices of the terms that `id` needs. It leaves tiles out.
    pub(crate) fn estimate(&self, id: TermId) -> Cost {
        self.prices[id.index()].total
    }

    /// What `estimate` would say of a term with these operands and a price of its own.
    pub(crate) fn estimate_over(&self, own: Cost, args: &[TermId]) -> Cost {
        self.sum(&self.paid_by(args)).saturating_add(own).min(UNUSABLE)
    }

    /// By how much an estimate may exceed the cost, because a tile covers several terms.
    pub(crate) fn slack(&self) -> Cost {
        if self.model.goal() == Goal::Ir { 0 } else { 2 * INSTRUCTION }
    }

    pub(crate) fn could_cost_less(&self, id: TermId, limit: Cost) -> bool {
        self.estimate(id) < limit.saturating_add(self.slack()).min(UNUSABLE)
    }

    pub(crate) fn own_price(&self, id: TermId) -> Cost {
        self.prices[id.index()].own
    }

    /// The terms that are computed only because `id` needs them, operands first.
    pub(crate) fn paid(&self, id: TermId) -> &[TermId] {
        &self.prices[id.index()].paid
    }

    pub(crate) fn price_of(&self, op: Op, width: u32, args: &[Arg]) -> Cost {
        self.model.operation(op, width, args).filter(|_| self.dialect.has(op)).unwrap_or(UNUSABLE)
    }

    /// What the function pays for the root as it is.
    pub(crate) fn original_cost(&self) -> Cost {
        self.original.map_or(UNSELECTABLE, |price| price.saturating_sub(self.baseline))
    }

    /// What the function would pay with `id` as the root, if that is a gain worth having.
    pub(crate) fn cost(&self, id: TermId) -> Option<Cost> {
        self.cost_of(&[id])
    }

    /// `cost` with a term for each root.
    pub(crate) fn cost_of(&self, roots: &[TermId]) -> Option<Cost> {
        let pays =
            |&price: &Cost| self.model.pays(self.original, price, self.usage(), self.may_grow);
        let is_slower = || {
            let old: Paid = self.roots().collect();
            adds_slow(&self.terms, &self.paid_by(&old), &self.paid_by(roots))
        };
        let is_wanted = |price: &Cost| self.is_forced || (pays(price) && !is_slower());
        let price = self.program_of(roots).filter(is_wanted)?;
        Some(price.saturating_sub(self.baseline))
    }

    pub(crate) fn sort_of(&self, id: TermId) -> Sort {
        self.region.sort_of(id, &|id| &self.terms[id]).unwrap_or_default()
    }

    /// What the region and all that stays around it cost with `root`.
    pub(crate) fn program(&self, root: TermId) -> Option<Cost> {
        self.program_of(&[root])
    }

    /// `program` with a term for each root.
    pub(crate) fn program_of(&self, roots: &[TermId]) -> Option<Cost> {
        if self.is_mixed {
            roots
                .iter()
                .try_for_each(|&root| self.region.sorts(root, |id| &self.terms[id]).map(drop))?;
        }
        let paid = self.paid_by(roots);
        if paid.iter().any(|&id| !self.region.contains(id) && self.own_price(id) >= UNUSABLE) {
            return None;
        }
        if self.is_wide {
            return paid.iter().map(|&id| self.price_among_vectors(id)).sum();
        }
        let uses = roots.iter().zip(&self.outputs).map(|(&root, output)| (root, output.1));
        let outputs = self.staying().chain(uses).collect_vec();
        let surplus = paid.iter().map(|&part| self.surplus(part)).sum();
        let price = self.model.program_as_given(&self.terms, &outputs)?;
        Some(price.saturating_add_signed(surplus) + PROLONGED * self.prolonged(roots, &paid))
    }

    pub(crate) fn roots(&self) -> impl Iterator<Item = TermId> {
        self.outputs.iter().map(|output| output.0)
    }

    /// How the roots are read, as far as that is the same for all.
    pub(crate) fn usage(&self) -> Use {
        self.outputs.iter().map(|output| output.1).all_equal_value().unwrap_or(Use::Value)
    }

    /// How many values `roots` need that the original does not. Each holds a register for longer.
    fn prolonged(&self, roots: &[TermId], paid: &[TermId]) -> u32 {
        if self.model.goal() == Goal::Ir || self.usage() == Use::Result {
            return 0;
        }
        let reads = |&id: &TermId| self.terms[id].args.iter().copied();
        let is_new = |id: &TermId| {
            self.paid(*id).is_empty()
                && self.terms[*id].constant().is_none()
                && !self.roots().flat_map(|root| self.paid(root)).flat_map(reads).contains(id)
        };
        let read = paid.iter().flat_map(reads).filter(is_new).sorted().dedup().count();
        // A value that stands in for a root is held for all its users, or else computed again.
        (read + 2 * roots.iter().copied().filter(is_new).count()) as u32
    }

    fn staying(&self) -> impl Iterator<Item = (TermId, Use)> {
        let stays = |(id, term): &(TermId, &Term)| term.op().is_some() && !self.region.dies(*id);
        self.region.terms.iter().filter(stays).map(|(id, _)| (id, Use::Value))
    }

    fn surplus(&self, id: TermId) -> i32 {
        let note = self.region.notes.get(id.index()).filter(|_| self.model.goal() == Goal::Ir);
        note.map_or(0, |note| i32::from(note.surplus) * INSTRUCTION as i32)
    }

    fn price(&mut self, id: TermId) {
        let term = &self.terms[id];
        let Some(op) = term.op().filter(|_| self.region.dies(id) || !self.region.contains(id))
        else {
            return self.prices.push(Price { own: 0, total: 0, paid: Paid::new() });
        };
        let args: SmallVec<[Arg; 3]> =
            term.args.iter().map(|&arg| Arg::of(&self.terms, arg)).collect();
        let own = if id == self.region.root && self.outputs.len() == 1 {
            UNUSABLE
        } else if self.is_wide {
            self.price_among_vectors(id).unwrap_or(UNUSABLE)
        } else {
            self.price_of(op, term.width, &args)
        };
        let own = own.saturating_add_signed(self.surplus(id));
        let mut paid = self.paid_by(&term.args);
        let total = self.sum(&paid).saturating_add(own).min(UNUSABLE);
        paid.push(id);
        self.prices.push(Price { own, total, paid });
    }

    fn price_among_vectors(&self, id: TermId) -> Option<Cost> {
        let is_given = self.region.contains(id);
        let exists = is_given || self.terms[id].op().is_some_and(|op| self.dialect.has(op));
        self.model
            .among_vectors((&self.terms, id), is_given, &|id| self.sort_of(id))
            .filter(|_| exists)
    }

    fn paid_by(&self, args: &[TermId]) -> Paid {
        let mut paid: Paid = args.iter().flat_map(|&arg| self.paid(arg)).copied().collect();
        paid.sort_unstable();
        paid.dedup();
        paid
    }

    fn sum(&self, paid: &[TermId]) -> Cost {
        paid.iter().fold(0, |sum: Cost, &id| sum.saturating_add(self.own_price(id)))
    }
}

fn ordered(mut term: Term) -> Term {
    if term.op().is_some_and(Op::commutes) {
        term.args.sort_unstable();
    }
    term
}
