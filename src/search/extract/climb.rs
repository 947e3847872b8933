//! Best-first search over whole programs, by their real price.
//!
//! What a machine does best is often longer in IR, and cheap only because a tile covers it, so
//! no sum of the prices of nodes leads there. A step changes the choice in one class.
//!
//! Invariant: the work is bounded by `steps`, and the order of the search is fixed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::classes::{Choice, Classes, Options, Roots, build};
use crate::search::candidates::Draft;
use crate::semantics::term::TermId;
use crate::target::{Cost, INSTRUCTION, Model};

/// How much dearer than the best a program may be and still be a stepping stone.
pub(super) const DETOUR: Cost = 3 * INSTRUCTION;

/// How many classes one program may visit, dead ends included. It also bounds the recursion.
const FUEL: u32 = 96;

/// Classes, each with the index of its choice.
type Picks = SmallVec<[(usize, usize); 8]>;

/// The terms for the roots that were looked at and came within `reach` of the best so far.
pub(super) fn search(
    draft: &mut Draft,
    classes: &Classes,
    options: &Options,
    roots: &[usize],
    steps: u32,
    reach: Cost,
) -> Vec<Roots> {
    let original = original_picks(draft, classes);
    let detours = Model::detours(&draft.terms, &draft.roots().collect::<Roots>());
    let mut climb = Climb {
        roots,
        detours,
        steps,
        draft,
        classes,
        options,
        class_to_term: classes.ready.clone(),
        open: BinaryHeap::new(),
        seen: FxHashSet::default(),
        found: Vec::new(),
        best: Cost::MAX,
        reach,
    };
    climb.visit(&original);
    climb.visit(&[]);
    while let Some(Reverse((price, _, picks))) = climb.open.pop() {
        if price > climb.best.saturating_add(DETOUR) {
            break;
        }
        for (at, &(class, current)) in picks.iter().enumerate().rev() {
            for &(index, _) in options[class].iter().filter(|option| option.0 != current) {
                if climb.steps == 0 {
                    return climb.found;
                }
                let mut changed = picks.clone();
                changed[at].1 = index;
                climb.visit(&changed);
            }
        }
    }
    climb.found
}

/// The choices that give the region's own instructions.
fn original_picks(draft: &Draft, classes: &Classes) -> Picks {
    let (mut class_to_term, mut picks) = (classes.ready.clone(), Picks::new());
    let region = draft.region;
    for (id, term) in region.terms.iter().filter(|&(id, _)| region.dies(id)) {
        let is_term = |choice: &Choice| {
            let args = || choice.args.iter().map(|&arg| class_to_term[arg]);
            let own = || term.args.iter().copied().map(Some);
            (term.op(), term.width) == (Some(choice.op), choice.width)
                && (args().eq(own()) || (choice.op.commutes() && args().rev().eq(own())))
        };
        // Roots with graphs of their own each have a class for a value that they share.
        let places = classes.choices.iter().enumerate().filter(|it| class_to_term[it.0].is_none());
        let places: Picks = places
            .filter_map(|(class, all)| Some((class, all.iter().position(is_term)?)))
            .collect();
        places.iter().for_each(|&(class, _)| class_to_term[class] = Some(id));
        picks.extend(places);
    }
    picks
}

struct Climb<'s, 'a> {
    draft: &'s mut Draft<'a>,
    classes: &'s Classes,
    options: &'s Options,
    roots: &'s [usize],
    /// Of the program being built.
    class_to_term: Vec<Option<TermId>>,
    open: BinaryHeap<Reverse<(Cost, Roots, Picks)>>,
    seen: FxHashSet<Roots>,
    found: Vec<Roots>,
    best: Cost,
    reach: Cost,
    /// Those of the original, which no other program may exceed.
    detours: usize,
    /// How many more programs may be priced.
    steps: u32,
}

/// The state of building one program.
struct Walk<'w> {
    wanted: &'w [(usize, usize)],
    made: Picks,
    /// The classes above the one being built, which it must not read.
    above: SmallVec<[usize; 16]>,
    fuel: u32,
}

impl Climb<'_, '_> {
    /// Prices the program that has the `wanted` choices, and the likeliest elsewhere.
    fn visit(&mut self, wanted: &[(usize, usize)]) {
        let mut walk = Walk {
            wanted,
            made: Picks::new(),
            above: SmallVec::new(),
            fuel: FUEL * self.roots.len() as u32,
        };
        let roots: Option<Roots> =
            self.roots.iter().map(|&it| self.realize(it, &mut walk)).collect();
        walk.made.iter().for_each(|&(class, _)| self.class_to_term[class] = None);
        let Some(roots) = roots.filter(|roots| self.seen.insert(roots.clone())) else { return };
        if Model::detours(&self.draft.terms, &roots) > self.detours {
            return;
        }
        self.steps = self.steps.saturating_sub(1);
        let Some(price) = self.draft.program_of(&roots) else { return };
        if price <= self.best.saturating_add(self.reach) {
            self.found.push(roots.clone());
        }
        self.best = self.best.min(price);
        self.open.push(Reverse((price, roots, walk.made)));
    }

    fn realize(&mut self, class: usize, walk: &mut Walk) -> Option<TermId> {
        if self.class_to_term[class].is_some() || walk.above.contains(&class) {
            return self.class_to_term[class];
        }
        walk.fuel = walk.fuel.checked_sub(1)?;
        walk.above.push(class);
        let wanted = walk.wanted.iter().find(|pick| pick.0 == class).map(|pick| pick.1);
        let (classes, options, mark) = (self.classes, self.options, walk.made.len());
        for index in wanted.into_iter().chain(options[class].iter().map(|option| option.0)) {
            let choice = &classes.choices[class][index];
            if choice.args.iter().all(|&arg| self.realize(arg, walk).is_some()) {
                self.class_to_term[class] = build(self.draft, choice, &self.class_to_term);
                walk.made.push((class, index));
                break;
            }
            walk.made.drain(mark..).for_each(|(unused, _)| self.class_to_term[unused] = None);
        }
        walk.above.pop();
        self.class_to_term[class]
    }
}
