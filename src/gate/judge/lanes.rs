//! Decides refinement in a region of vectors: each lane is a region of scalars.
//!
//! Invariant: lanes are proved apart, so the source makes no choice that two of them would see.
//! The lanes of a vector are taken to be undef each on its own, as LLVM's own folds take them.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lower::{Lowering, Reader};
use super::scalar::{Objection, ScalarJudge};
use super::sides::{Candidate, Sides};
use super::undef;
use crate::gate::region::{Note, Region, Replacement, Use};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Family, Flags, Op, Scalars};
use crate::solve::{Budget, Method, Prover};

pub(super) fn examine(
    sides: &Sides,
    candidate: &Candidate,
    budget: Budget,
) -> Result<Method, Objection> {
    let cone = sides.terms.cone(&[sides.region.root, candidate.term]);
    let mut operators = cone.iter().filter_map(|&id| sides.terms[id].op());
    let crosses = operators.clone().any(|op| op.family() == Family::Crossing);
    let reads_once = undef::reads_once(sides, candidate.term);
    let lanes = Lanes::of(sides, candidate, operators.any(|op| op.reduced().is_some()));
    match lanes.examine(crosses, reads_once, budget) {
        Err(Objection::Unfit) if lanes.lowering.has_dropped_flags => {
            Lanes::of(sides, candidate, false).examine(crosses, reads_once, budget)
        }
        answer => answer,
    }
}

struct Lanes {
    lowering: Lowering,
    /// How many of the lowered terms the function has computed before the root.
    executed: usize,
    /// Each old lane with the new one that must refine it.
    pairs: Vec<[TermId; 2]>,
}

impl Lanes {
    fn of(sides: &Sides, candidate: &Candidate, reorders: bool) -> Lanes {
        let (region, terms, kept) =
            (sides.region, sides.terms, sides.terms.cone(&[candidate.term]));
        let mut lowering = Lowering::default();
        lowering.reorders = reorders;
        let mut term_to_lanes = vec![Vec::new(); terms.len()];
        let mut roots = vec![region.root];
        roots.extend(kept.iter().filter(|&&id| region.contains(id)));
        for id in terms.cone(&roots) {
            lowering.reader = if kept.contains(&id) { Reader::Both } else { Reader::Source };
            let promises = (terms[id].flags(), &region.notes[id.index()]);
            term_to_lanes[id.index()] = lowering.lower((terms, id), promises, &term_to_lanes);
        }
        let (old, executed) = (term_to_lanes[region.root.index()].clone(), lowering.terms.len());
        lowering.reader = Reader::Candidate;
        let mut changed = FxHashSet::default();
        for &id in &kept {
            let is_stripped = candidate.stripped.contains(&id);
            if region.contains(id)
                && !is_stripped
                && !terms[id].args.iter().any(|it| changed.contains(it))
            {
                continue;
            }
            changed.insert(id);
            let own = region.notes.get(id.index()).filter(|_| !is_stripped);
            let note = Note {
                ranges: own.map(|it| it.ranges.clone()).unwrap_or_default(),
                ..Note::default()
            };
            let flags = if is_stripped { Flags::empty() } else { terms[id].flags() };
            term_to_lanes[id.index()] = lowering.lower((terms, id), (flags, &note), &term_to_lanes);
        }
        let new = &term_to_lanes[candidate.term.index()];
        let mut pairs = old.iter().zip(new).map(|(&old, &new)| [old, new]).unique().collect_vec();
        // A new division must be defined also in a lane that nobody reads.
        let divisions = lowering.terms.iter().skip(executed).filter(|it| divides(it.1));
        for (division, width) in divisions.map(|(id, term)| (id, term.width)).collect_vec() {
            let (yes, zero) = (lowering.number(1, 1), lowering.number(width, 0));
            let unread =
                lowering.operation(Op::Select, Flags::empty(), width, &[yes, zero, division]);
            pairs.push([zero, unread]);
        }
        Lanes { lowering, executed, pairs }
    }

    /// Where the candidate `reads_once` as it is written, undef needs no proof of its own.
    fn examine(
        &self,
        ties_reads: bool,
        reads_once: bool,
        budget: Budget,
    ) -> Result<Method, Objection> {
        let terms = &self.lowering.terms;
        let new = terms.cone(&self.pairs.iter().map(|pair| pair[1]).collect_vec());
        let readers = self.pairs.iter().flat_map(|pair| terms.cone(&pair[..1])).counts();
        let chooses = |id: TermId| readers.get(&id) == Some(&1) && new.binary_search(&id).is_err();
        let is_plain = |&&[old, new]: &&[TermId; 2]| old == new || self.lowering.is_poison(old);
        let open = self.pairs.iter().filter(|it| budget.prover == Prover::Z3 || !is_plain(it));
        let mut method = Method::Structure;
        for (region, new) in open.map(|&pair| self.region_of(pair, &chooses)).unique() {
            let sides = Sides { region: &region, terms: &new.after(&region), ties_reads };
            let judge = ScalarJudge::new(&region, budget);
            let mut judge = if reads_once { judge.without_undef() } else { judge };
            match judge.examine(&sides, &new.root.into(), &mut || None) {
                Ok(own) => method = method.max(own),
                Err(Objection::Unknown) => return Err(Objection::Unknown),
                Err(_) => return Err(Objection::Unfit),
            }
        }
        Ok(method)
    }

    /// Lanes that differ only in their inputs get equal regions, and so share one proof.
    fn region_of(
        &self,
        [old, new]: [TermId; 2],
        chooses: &dyn Fn(TermId) -> bool,
    ) -> (Region, Replacement) {
        let Lowering { terms, notes, .. } = &self.lowering;
        let own = terms.cone(&[old, new]);
        let is_input = |id: &TermId| matches!(terms[*id].head, Head::Input(_));
        let tells = |(id, term): &(TermId, &Term)| {
            divides(term)
                && (terms[term.args[1]].constant() == Some(0)
                    || self.lowering.is_poison(term.args[1])
                    || terms.cone(&[*id]).iter().any(|it| is_input(it) && own.contains(it)))
        };
        let divisions = terms.iter().take(self.executed).filter(tells).map(|it| it.0);
        let is_given = |id: &TermId| {
            id.index() < self.executed || is_input(id) || !notes[id.index()].ranges.is_empty()
        };
        let mut copy =
            Copier { old: terms, new: Terms::default(), old_to_new: FxHashMap::default() };
        let root = copy.add(old);
        for id in terms.cone(&[new]).into_iter().rev().filter(is_given).chain(divisions) {
            copy.add(id);
        }
        let note = |(&id, _): (&TermId, _)| {
            let note = &notes[id.index()];
            Note {
                dies: (note.dies || !terms[id].can_vary())
                    && terms[id].op().is_some()
                    && chooses(id),
                ..note.clone()
            }
        };
        let notes = copy.old_to_new.iter().sorted_by_key(|it| it.1).map(note).collect();
        let region = Region {
            terms: copy.new.clone(),
            notes,
            root,
            root_use: Use::Value,
            facts: Vec::new(),
        };
        let new = copy.add(new);
        let replacement = Replacement::of(&region, &copy.new, new, &[]);
        (region, replacement)
    }
}

fn divides(term: &Term) -> bool {
    term.op().is_some_and(Op::divides)
}

struct Copier<'a> {
    old: &'a Terms,
    new: Terms,
    old_to_new: FxHashMap<TermId, TermId>,
}

impl Copier<'_> {
    fn add(&mut self, root: TermId) -> TermId {
        let mut work = vec![root];
        while let Some(&id) = work.last() {
            let term = &self.old[id];
            if let Some(&arg) = term.args.iter().find(|arg| !self.old_to_new.contains_key(arg)) {
                work.push(arg);
                continue;
            }
            work.pop();
            let args = term.args.iter().map(|arg| self.old_to_new[arg]).collect();
            let head = match term.head {
                Head::Input(_) => Head::Input(self.new.len() as u32),
                head => head,
            };
            self.old_to_new
                .entry(id)
                .or_insert_with(|| self.new.push(Term { head, args, ..*term }));
        }
        self.old_to_new[&root]
    }
}
