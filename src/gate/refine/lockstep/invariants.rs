//! What holds on every trip round a loop of the source, and whether the loop ends.
//!
//! Guesses that hold on the first arrival are dropped until a trip keeps all the rest.

use itertools::Itertools;

use crate::gate::refine::code::effects::has;
use crate::gate::refine::encode::record::{Record, Trip};
use crate::gate::refine::encode::setting::{SOURCE, Setting};
use crate::gate::refine::model::value::{Value, all};
use crate::gate::refine::model::world::World;
use crate::ir::typed::Shape;
use crate::semantics::memory::address_of;
use crate::semantics::{Domain, Prim, Val, mask, sign_bit};
use crate::solve::{Expr, Formula};

/// Of one loop: the values, and for each the limits, that guesses are made about.
const MAX_VALUES: usize = 12;
const MAX_LIMITS: usize = 4;
/// How many low bits of a value are guessed to stay zero.
const MAX_ZEROS: u32 = 3;

/// A condition on the first arrival, on the arbitrary one, and after a trip.
type Guess = [Expr; 3];

/// A number or an address at those three times.
#[derive(Clone, Copy)]
struct Course {
    values: [Val<Expr>; 3],
    /// It is never undef on the first arrival, so it may be compared with that value.
    is_fixed: bool,
    /// It is never undef, so it has the same course whatever is read of a limit that is.
    is_sharp: bool,
}

/// Adds the invariants of a loop to the facts.
pub(super) fn find(world: &mut World, trip: &Trip) {
    let Some(back) = &trip.back else { return };
    let [entered, started, ended] =
        [&trip.entry, &trip.head, back].map(|it| world.paths.holds(it.state.path));
    let mut kept = Vec::new();
    for alternatives in guesses(&mut world.f, trip) {
        let holds_first = |it: &Guess| {
            let fails = world.f.not(it[0]);
            world.f.as_constant(it[0]) != Some(0) && world.plainly_never(fails, entered)
        };
        kept.extend(alternatives.into_iter().find(holds_first));
    }
    kept = kept.into_iter().unique().filter(|it| world.f.as_constant(it[1]) != Some(1)).collect();
    loop {
        let (count, assumed) = (kept.len(), all(&mut world.f, kept.iter().map(|it| it[1])));
        let context = world.f.and(ended, assumed);
        kept.retain(|it| {
            let fails = world.f.not(it[2]);
            world.plainly_never(fails, context)
        });
        if kept.len() == count {
            break;
        }
    }
    for guess in kept {
        let fails = world.f.not(guess[1]);
        world.facts.add_guarded(started, fails);
    }
}

fn number(f: &mut Formula, value: &Value) -> Option<Val<Expr>> {
    let own = *value.fields.first().filter(|_| !value.ty.is_handle)?;
    match value.ty.shape {
        Shape::Int(_) => Some(own),
        Shape::Pointer(_) => Some(Val { bits: address_of(f, own.bits), ..own }),
        _ => None,
    }
}

fn courses(f: &mut Formula, trip: &Trip) -> Vec<Course> {
    let Some(back) = &trip.back else { return Vec::new() };
    let course = |(first, head, next): (&Value, &Value, &Value)| {
        let values = [number(f, first)?, number(f, head)?, number(f, next)?];
        (values[0] != values[1]).then_some(Course {
            values,
            is_fixed: first.vague.leaves == 0,
            is_sharp: head.vague.leaves == 0,
        })
    };
    itertools::izip!(&trip.entry.values, &trip.head.values, &back.values)
        .filter_map(course)
        .take(MAX_VALUES)
        .collect()
}

/// Lists of guesses, of each of which the first that holds on the first arrival is wanted.
fn guesses(f: &mut Formula, trip: &Trip) -> Vec<Vec<Guess>> {
    let (mut all, courses) = (Vec::new(), courses(f, trip));
    let states = [&trip.entry, &trip.head, trip.back.as_ref().unwrap_or(&trip.head)];
    for at in 0..trip.head.values.len() {
        all.push(vec![states.map(|it| f.not(it.values[at].vague.varies))]);
    }
    for course in &courses {
        let (first, width) = (course.values[0].bits, f.width(course.values[0].bits));
        all.push(vec![course.values.map(|it| f.not(it.poison))]);
        let unless_poison = |f: &mut Formula, test: &dyn Fn(&mut Formula, Expr) -> Expr| {
            course.values.map(|it| {
                let holds = test(f, it.bits);
                f.or(holds, it.poison)
            })
        };
        let order = |f: &mut Formula,
                     (prim, is_strict, rises): (Prim, bool, bool),
                     own: Expr,
                     other: Expr| {
            let (low, high) = if rises == is_strict { (other, own) } else { (own, other) };
            let is_less = f.binary(prim, low, high);
            if is_strict { is_less } else { f.not(is_less) }
        };
        if course.is_fixed {
            all.push(vec![unless_poison(f, &|f, it| f.binary(Prim::Eq, it, first))]);
        }
        if width == 1 {
            continue;
        }
        all.push(vec![unless_poison(f, &|f, it| {
            let is_negative = f.is_negative(it);
            f.not(is_negative)
        })]);
        for most in [8, 16, 32].into_iter().filter(|&it| it < width).map(mask) {
            all.push(vec![unless_poison(f, &|f, it| f.with(Prim::Ult, it, most + 1))]);
        }
        // The test that lets a loop go round keeps a counter from one end of its range.
        for end in [0, mask(width), sign_bit(width), sign_bit(width) - 1] {
            all.push(vec![unless_poison(f, &|f, it| {
                let is_there = f.with(Prim::Eq, it, end);
                f.not(is_there)
            })]);
        }
        let has_zeros = |f: &mut Formula, count: u32| {
            unless_poison(f, &|f, it| {
                let low = f.extract(it, 0, count);
                f.with(Prim::Eq, low, 0)
            })
        };
        let zeros =
            f.as_constant(first).map_or(0, |it| it.trailing_zeros().min(MAX_ZEROS).min(width));
        all.extend((1..=zeros).map(|count| vec![has_zeros(f, count)]));
        let limits = trip
            .limits
            .iter()
            .filter(|it| course.is_sharp || it.vague.leaves == 0)
            .filter_map(|it| number(f, it))
            .collect_vec();
        let limits = limits
            .iter()
            .map(|it| it.bits)
            .filter(|&it| f.width(it) == width)
            .take(MAX_LIMITS)
            .collect_vec();
        for (prim, rises) in itertools::iproduct!([Prim::Slt, Prim::Ult], [true, false]) {
            if course.is_fixed {
                all.push(vec![unless_poison(f, &|f, it| {
                    order(f, (prim, false, rises), it, first)
                })]);
            }
            for (&limit, is_strict) in itertools::iproduct!(&limits, [true, false]) {
                let plain =
                    |f: &mut Formula, it: Expr| order(f, (prim, is_strict, rises), it, limit);
                let or_first = |f: &mut Formula, it: Expr| {
                    let (holds, is_first) = (plain(f, it), f.binary(Prim::Eq, it, first));
                    f.or(holds, is_first)
                };
                let weaker = (course.is_fixed && !is_strict).then(|| unless_poison(f, &or_first));
                all.push([unless_poison(f, &plain)].into_iter().chain(weaker).collect());
            }
        }
    }
    // Two values that move by constants move in proportion.
    for [a, b] in courses.iter().filter(|it| it.is_fixed).array_combinations() {
        let steps = [a, b].map(|it| f.distance(it.values[2].bits, it.values[1].bits));
        let ([Some(a_step), Some(b_step)], true) =
            (steps, f.width(a.values[0].bits) == f.width(b.values[0].bits))
        else {
            continue;
        };
        let in_step = |at: usize| {
            let [x, y] = [(a, b_step), (b, a_step)].map(|(own, factor)| {
                let distance = f.binary(Prim::Sub, own.values[at].bits, own.values[0].bits);
                f.with(Prim::Mul, distance, factor)
            });
            let (same, poison) =
                (f.binary(Prim::Eq, x, y), f.or(a.values[at].poison, b.values[at].poison));
            f.or(same, poison)
        };
        all.push(vec![[0, 1, 2].map(in_step)]);
    }
    all
}

/// For each loop that the target does without, makes its arbitrary trip the last. An error names
/// one that may never end.
pub(super) fn end_lone_loops(
    world: &mut World,
    setting: &Setting,
    source: &Record,
) -> Result<(), String> {
    let code = setting.codes[SOURCE];
    for trip in source.trips.iter().rev().filter(|it| it.event.is_none()) {
        let (Some(back), cycle) = (&trip.back, &setting.forests[SOURCE].loops[trip.cycle]) else {
            continue;
        };
        let (function, goes_round) = (code.function, world.paths.holds(back.state.path));
        let mut latches =
            function.cfg.predecessors(cycle.header).filter(|it| cycle.blocks.contains(it));
        let is_promised =
            ["mustprogress", "willreturn"].iter().any(|it| has(&code.header.attributes, it))
                || latches.all(|it| function.must_progress(it));
        let orders = itertools::iproduct!(
            courses(&mut world.f, trip),
            [Prim::Slt, Prim::Ult],
            [[1, 2], [2, 1]]
        );
        let mut orders = orders.filter(|it| it.0.is_fixed);
        let always_moves = |(course, prim, [low, high]): (Course, Prim, [usize; 2])| {
            let (f, [_, head, next]) = (&mut world.f, course.values);
            let moves = f.binary(prim, course.values[low].bits, course.values[high].bits);
            // A value that becomes poison is out of the count, so it must not be poison already.
            let moves = f.or(moves, next.poison);
            let moves = f.and_not(moves, head.poison);
            let stays = f.not(moves);
            world.plainly_never(stays, goes_round)
        };
        let is_vague = trip.head.values.iter().any(|it| it.vague.leaves != 0);
        if !is_promised && (is_vague || !orders.any(always_moves)) {
            let place = code.place(function.terminator_id(cycle.header));
            return Err(format!("the source's loop at {place} was not proved to end"));
        }
        let always = world.f.truth(true);
        world.facts.add_guarded(goes_round, always);
    }
    Ok(())
}
