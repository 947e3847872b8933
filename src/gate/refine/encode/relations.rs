//! Guesses how each value that a loop of the target carries follows from the source's state.
//!
//! Invariant: a guess is one function of that state, which is evaluated at the first arrival, at
//! the arbitrary one and at the one after it.

use itertools::Itertools;

use super::encoder::{Encoder, Subject};
use super::record::{Edge, Trip};
use super::setting::{SOURCE, TARGET};
use crate::gate::refine::code::function::{Code, Role};
use crate::gate::refine::code::loops::Loop;
use crate::gate::refine::model::value::Value;
use crate::gate::refine::model::widening::{Extension, WIDE};
use crate::ir::InstId;
use crate::ir::typed::{Action, Shape, Ty};
use crate::semantics::memory::provenance_of;
use crate::semantics::{Domain, Prim, Val};

/// How many guesses that differ on the samples at the first arrival are put to a query.
const MAX_UNLIKELY: usize = 3;

pub(super) struct Relation {
    pub(super) id: InstId,
    pub(super) head: Value,
    /// What the value must refine after a trip. `None` if it is arbitrary.
    pub(super) back: Option<Value>,
}

/// A value at the first arrival, at the arbitrary one, and after a trip.
type Course = [Value; 3];

impl Encoder<'_> {
    pub(super) fn relate(
        &mut self,
        trip: &Trip,
        cycle: &Loop,
        entry: &Edge,
        number: usize,
    ) -> Vec<Relation> {
        let (source, code) = (self.setting.codes[SOURCE], self.code);
        let theirs = &source.received[self.setting.forests[SOURCE].loops[trip.cycle].cut.index()];
        let states = [&trip.entry, &trip.head, trip.back.as_ref().unwrap_or(&trip.head)];
        let carried = (0..theirs.len())
            .map(|at| (theirs[at], states.map(|it| it.values[at].clone())))
            .collect_vec();
        let (mut derived, mut taken, mut relations) = (None, Vec::new(), Vec::new());
        for (&id, first) in code.received[cycle.cut.index()].iter().zip(&entry.values) {
            if self.stays_the_same(cycle, id, 4) {
                relations.push(Relation { id, head: first.clone(), back: None });
                continue;
            }
            let mut skipped = self
                .plan
                .subject_to_failures
                .get(&Subject::Value(cycle.cut, id))
                .copied()
                .unwrap_or(0);
            let rank = |it: &&(InstId, Course)| {
                (unlikeness([source, code], [it.0, id]), taken.contains(&it.0))
            };
            let likely = carried.iter().sorted_by_key(rank).cloned().collect_vec();
            let mut found = self.first_fit(likely.clone(), first, &mut skipped);
            if found.is_none() {
                let derived = derived.get_or_insert_with(|| self.derive(trip, states));
                found = self.first_fit(derived.clone(), first, &mut skipped);
            }
            if found.is_none() {
                let fixed = (id, [(); 3].map(|()| first.clone()));
                let shifted = likely.iter().flat_map(|it| self.shifted(it, first)).collect_vec();
                found = self.first_fit([vec![fixed], shifted].concat(), first, &mut skipped);
            }
            taken.extend(found.as_ref().map(|it| it.0));
            relations.push(match found {
                Some((_, [_, head, back])) => Relation { id, head, back: Some(back) },
                None => Relation {
                    id,
                    head: self.arbitrary(cycle, id, first, (TARGET, number)),
                    back: None,
                },
            });
        }
        relations
    }

    /// The first guess that holds on the first arrival, after `skipped` such.
    fn first_fit(
        &mut self,
        guesses: Vec<(InstId, Course)>,
        first: &Value,
        skipped: &mut usize,
    ) -> Option<(InstId, Course)> {
        let (same, other): (Vec<_>, Vec<_>) =
            guesses.into_iter().partition(|it| it.1[0].ty.id == first.ty.id);
        let mut all = same;
        for (id, course) in other {
            all.extend(self.resized(&course, &first.ty).into_iter().map(|it| (id, it)));
        }
        let mut unlikely = 0;
        all.into_iter().unique_by(|it| it.1[1].fields.clone()).find(|(_, course)| {
            let wrong = self.fails_to_refine(&course[0], first);
            let looks_wrong = self.world.sample(wrong) != [0; 2];
            unlikely += usize::from(looks_wrong && self.world.f.as_constant(wrong).is_none());
            let is_hopeless = self.world.f.as_constant(wrong) == Some(1)
                || (looks_wrong && unlikely > MAX_UNLIKELY);
            !is_hopeless
                && self.plainly_never(wrong)
                && skipped.checked_sub(1).map(|left| *skipped = left).is_none()
        })
    }

    /// An integer in another width, in each way that there is.
    fn resized(&mut self, course: &Course, ty: &Ty) -> Vec<Course> {
        let (Shape::Int(from), &Shape::Int(to)) = (&course[0].ty.shape, &ty.shape) else {
            return Vec::new();
        };
        let ways = if ty.is_handle || course[0].ty.is_handle {
            0
        } else if *from < to {
            2
        } else {
            1
        };
        let resize = |way: usize| {
            course.clone().map(|value| {
                let (f, bits) = (&mut self.world.f, value.bits());
                let bits = match way {
                    _ if *from > to => f.extract(bits, 0, to),
                    _ if to == WIDE => {
                        let extension = [Extension::Sign, Extension::Zero][way];
                        self.world.widenings.widen(f, value.fields[0], extension)
                    }
                    0 => f.sext(bits, to),
                    _ => f.zext(bits, to),
                };
                Value {
                    ty: ty.clone(),
                    fields: [Val { bits, ..value.fields[0] }].into(),
                    vague: value.vague,
                }
            })
        };
        (0..ways).map(resize).collect()
    }

    /// Values that start as `first`, and go up or down as one of the source does.
    fn shifted(&mut self, (id, course): &(InstId, Course), first: &Value) -> Vec<(InstId, Course)> {
        let is_fixed = |it: &Value| {
            matches!(it.ty.shape, Shape::Int(_) | Shape::Pointer(_))
                && !it.ty.is_handle
                && it.vague.leaves == 0
        };
        if !is_fixed(first) || !course.iter().all(is_fixed) {
            return Vec::new();
        }
        let courses = if course[0].ty.id == first.ty.id {
            vec![course.clone()]
        } else {
            self.resized(course, &first.ty)
        };
        let shift = |(course, prim): (Course, Prim)| {
            let (f, width) = (&mut self.world.f, first.ty.fields[0].bits());
            let [own, start] = [first, &course[0]].map(|it| f.extract(it.bits(), 0, width));
            let moved = |mut value: Value| {
                let now = f.extract(value.bits(), 0, width);
                let distance = f.binary(Prim::Sub, now, start);
                let poison = f.or(value.fields[0].poison, first.fields[0].poison);
                let mut bits = f.binary(prim, own, distance);
                if first.ty.is_pointer() {
                    let provenance = provenance_of(f, first.bits());
                    bits = f.concat(provenance, bits);
                }
                value.fields[0] = Val { bits, poison };
                value
            };
            (*id, course.map(moved))
        };
        itertools::iproduct!(courses, [Prim::Add, Prim::Sub]).map(shift).collect()
    }

    /// What the source's loop computes or loads from its state at the cut alone.
    fn derive(&mut self, trip: &Trip, states: [&Edge; 3]) -> Vec<(InstId, Course)> {
        let (code, cycle) =
            (self.setting.codes[SOURCE], &self.setting.forests[SOURCE].loops[trip.cycle]);
        let carried = &code.received[cycle.cut.index()];
        let mut ids: Vec<InstId> = Vec::new();
        // A load after the loop may have been made a value that the loop carries.
        for &id in code.ids.iter().filter(|id| {
            !carried.contains(id)
                && (cycle.defines(code, **id) || trip.values[id.index()].is_none())
        }) {
            let is_function = match (&code[id].action, code.role(id)) {
                (_, Role::Pure(pure)) => pure.is_function(),
                (action, _) => matches!(
                    action,
                    Action::Address(..)
                        | Action::Load(_)
                        | Action::Cast(_)
                        | Action::Binary(..)
                        | Action::Select
                ),
            };
            let is_known = |used: InstId| {
                ids.contains(&used)
                    || carried.contains(&used)
                    || (!cycle.defines(code, used) && trip.values[used.index()].is_some())
            };
            if is_function && code[id].arguments.iter().filter_map(|it| it.local()).all(is_known) {
                ids.push(id);
            }
        }
        let tables = states.map(|edge| {
            let mut scratch = Encoder::new(self.world, self.setting, self.plan, None);
            (scratch.is_tentative, scratch.state, scratch.values) =
                (true, edge.state, trip.values.clone());
            carried
                .iter()
                .zip(&edge.values)
                .for_each(|(id, it)| scratch.values[id.index()] = Some(it.clone()));
            ids.iter().map(|&id| Some(scratch.tentative(id))).collect_vec()
        });
        let course = |at: usize| {
            Some((
                ids[at],
                [tables[0][at].clone()?, tables[1][at].clone()?, tables[2][at].clone()?],
            ))
        };
        (0..ids.len()).filter_map(course).filter(|it| !it.1[0].is(&it.1[1])).collect()
    }
}

/// How much a value of the source and one of the target differ in name, inputs and users.
fn unlikeness(codes: [&Code; 2], ids: [InstId; 2]) -> usize {
    let [old, new] = [SOURCE, TARGET].map(|side| {
        let (code, id) = (codes[side], ids[side]);
        let inputs = code[id].arguments.iter().filter_map(|it| it.local());
        let near = inputs.chain(code.users[id.index()].iter().copied());
        let marks = near
            .flat_map(|it| [code.outline(it), code.shapes[it.index()]])
            .chain([code.shapes[id.index()]]);
        (code.function.display_name(id), marks.counts())
    });
    let shared: usize =
        old.1.iter().map(|(mark, &count)| count.min(new.1.get(mark).copied().unwrap_or(0))).sum();
    let total: usize = old.1.values().chain(new.1.values()).sum();
    let is_named_alike = old.0 == new.0 && old.0[1..].parse::<u32>().is_err();
    100 * (total - 2 * shared) / total + if is_named_alike { 0 } else { 50 }
}
