//! Integer instructions that are not in the function yet, and the search for fewer of them.

use smallvec::SmallVec;

use super::Flow;
use super::record::Ids;
use crate::gate::region::{Region, Replacement, Site, carve};
use crate::ir::{BlockId, Function, InstId, Kind, Type, Value};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Concrete, Flags, Form, Int, Op, Val, apply};
use crate::solve::{Expr, Formula, Method};
use crate::target::{Cost, Model, Use};

/// A constant, a value of the function or a step of the sketch, with its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Known(u32, Value),
    Step(u32, usize),
}

impl Part {
    pub(super) fn width(self) -> u32 {
        let (Part::Known(width, _) | Part::Step(width, _)) = self;
        width
    }
}

#[derive(Clone, Debug)]
struct Step {
    op: Op,
    flags: Flags,
    width: u32,
    args: SmallVec<[Part; 3]>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Sketch {
    steps: Vec<Step>,
}

impl Sketch {
    pub(super) fn len(&self) -> usize {
        self.steps.len()
    }

    pub(super) fn divides(&self) -> bool {
        self.steps.iter().any(|step| step.op.divides())
    }

    pub(super) fn freezes(&self) -> bool {
        self.steps.iter().any(|step| step.op == Op::Freeze)
    }

    /// The instructions of the function that this and `result` read.
    pub(super) fn reads(&self, result: Part) -> Ids {
        let parts = self.steps.iter().flat_map(|step| step.args.iter().copied()).chain([result]);
        parts
            .filter_map(|it| if let Part::Known(_, Value::Inst(id)) = it { Some(id) } else { None })
            .collect()
    }

    /// An operation on numbers is evaluated. One that is undefined gives poison.
    pub(super) fn add(&mut self, op: Op, flags: Flags, width: u32, args: &[Part]) -> Part {
        let number = |part: &Part| match *part {
            Part::Known(width, Value::Int(number)) => {
                Some(Val { bits: Int::new(width, number), poison: Int::new(1, 0) })
            }
            _ => None,
        };
        if let Some(numbers) = args.iter().map(number).collect::<Option<Vec<_>>>() {
            let (val, ub) = apply(&mut Concrete::new(), op, flags, width, &numbers);
            let is_lost = val.poison.is_true() || ub.is_true();
            return Part::Known(
                width,
                if is_lost { Value::Poison } else { Value::Int(val.bits.value) },
            );
        }
        self.steps.push(Step { op, flags, width, args: args.into() });
        Part::Step(width, self.steps.len() - 1)
    }

    /// Copies what computes `value`, down to the parts that `leaf` gives. `room` is how many
    /// instructions may be copied, and bounds the recursion.
    pub(super) fn copy(
        &mut self,
        function: &Function,
        value: Part,
        room: &mut usize,
        leaf: &mut dyn FnMut(&mut Sketch, InstId) -> Leaf,
    ) -> Option<Part> {
        let id = match value {
            Part::Known(_, Value::Inst(id)) => id,
            Part::Known(_, Value::Int(_) | Value::Poison | Value::Undef) => return Some(value),
            _ => return None,
        };
        match (leaf(self, id), &function[id].kind) {
            (Leaf::Is(part), _) => Some(part),
            (Leaf::Copy, &Kind::Op(op, flags)) => {
                *room = room.checked_sub(1)?;
                let mut args = SmallVec::<[Part; 3]>::new();
                for operand in &function[id].operands {
                    let part = Part::Known(operand.ty.width()?, operand.value);
                    args.push(self.copy(function, part, room, leaf)?);
                }
                Some(self.add(op, flags, value.width(), &args))
            }
            _ => None,
        }
    }

    /// Inserts the steps before `point`.
    pub(super) fn place(&self, function: &mut Function, point: InstId) -> Placed {
        let mut placed = Placed(Vec::new());
        for step in &self.steps {
            let typed = |&arg: &Part| (Type::Int(arg.width()), placed.value(arg));
            let args: Vec<(Type, Value)> = step.args.iter().map(typed).collect();
            let kind = Kind::Op(step.op, step.flags);
            placed.0.push(function.insert(point, kind, Type::Int(step.width), &args));
        }
        placed
    }

    /// The formula of `part`. `given` must answer for every value of the function, and may for a
    /// step. The recursion is no deeper than the sketch is long.
    pub(super) fn encode(
        &self,
        f: &mut Formula,
        part: Part,
        given: &dyn Fn(&mut Formula, Part) -> Option<Val<Expr>>,
    ) -> Option<Val<Expr>> {
        given(f, part).or_else(|| {
            let Part::Step(_, index) = part else { return None };
            let step = &self.steps[index];
            let args: Option<Vec<_>> =
                step.args.iter().map(|&it| self.encode(f, it, given)).collect();
            Some(apply(f, step.op, step.flags, step.width, &args?).0)
        })
    }

    /// What `model` pays for `results`, if it can select them.
    pub(super) fn price(&self, model: &Model, results: &[Part]) -> Option<Cost> {
        let (mut terms, mut ids) = (Terms::default(), Vec::new());
        let term_of = |terms: &mut Terms, ids: &[TermId], part: Part| match part {
            Part::Step(_, index) => ids[index],
            Part::Known(width, Value::Int(number)) => terms.constant(width, number),
            Part::Known(width, value) => {
                let serial = if let Value::Inst(id) = value { id.0 } else { u32::MAX };
                terms.intern(Term {
                    head: Head::Input(serial),
                    width,
                    args: SmallVec::new(),
                    lanes: None,
                })
            }
        };
        for step in &self.steps {
            let args = step.args.iter().map(|&arg| term_of(&mut terms, &ids, arg)).collect();
            ids.push(terms.push(Term {
                head: Head::Op(step.op, step.flags),
                width: step.width,
                args,
                lanes: None,
            }));
        }
        let outputs: Vec<_> =
            results.iter().map(|&it| (term_of(&mut terms, &ids, it), Use::Value)).collect();
        model.program(&terms, &outputs)
    }

    /// `new` as a sketch, with the steps of this one that it reuses.
    fn adopt(
        region: &Region,
        site: &Site,
        placed: &Placed,
        new: &Replacement,
    ) -> Option<(Sketch, Part)> {
        let mut terms = region.terms.clone();
        new.terms.iter().for_each(|term| _ = terms.push(term.clone()));
        let known = |id: TermId| {
            let value = *site.values.get(id.index())?;
            (!matches!(value, Value::Inst(it) if placed.0.contains(&it))).then_some(value)
        };
        let mut is_needed = vec![false; terms.len()];
        is_needed[new.root.index()] = true;
        for (id, term) in terms.iter().rev().filter(|it| known(it.0).is_none()) {
            let needs = is_needed[id.index()];
            term.args.iter().for_each(|arg| is_needed[arg.index()] |= needs);
        }
        let (mut sketch, mut parts) = (Sketch::default(), vec![None; terms.len()]);
        for (id, term) in terms.iter().filter(|it| is_needed[it.0.index()]) {
            parts[id.index()] = Some(match (known(id), term.head) {
                (Some(value), _) => Part::Known(term.width, value),
                (_, Head::Const(number)) => Part::Known(term.width, Value::Int(number)),
                // A `freeze` would hide the value from the searches that follow.
                (_, Head::Op(op, flags)) if op.form() != Form::Overflow && op != Op::Freeze => {
                    let args: Option<Vec<Part>> =
                        term.args.iter().map(|arg| parts[arg.index()]).collect();
                    let flags = if new.stripped.contains(&id) { Flags::empty() } else { flags };
                    sketch.add(op, flags, term.width, &args?)
                }
                _ => return None,
            });
        }
        let strips_only_steps = new.stripped.iter().all(|&id| known(id).is_none());
        parts[new.root.index()].filter(|_| strips_only_steps).map(|result| (sketch, result))
    }
}

/// What `Sketch::copy` does with an instruction.
pub(super) enum Leaf {
    Is(Part),
    Copy,
    Refuse,
}

/// The instruction of each step.
pub(super) struct Placed(pub(super) Vec<InstId>);

impl Placed {
    pub(super) fn value(&self, part: Part) -> Value {
        match part {
            Part::Known(_, value) => value,
            Part::Step(_, index) => Value::Inst(self.0[index]),
        }
    }
}

/// Where a sketch would stand.
#[derive(Clone, Copy)]
pub(super) struct Place<'p> {
    pub(super) point: InstId,
    /// For a sketch before a terminator: the only successor that reads it.
    pub(super) edge: Option<BlockId>,
    /// The instructions that go if the sketch does without them.
    pub(super) doomed: &'p [InstId],
}

impl Flow<'_, '_> {
    /// A cheaper sketch that is proved to refine `result` at `place`. The function stays as it is.
    pub(super) fn improve(
        &mut self,
        sketch: &Sketch,
        result: Part,
        place: Place,
    ) -> Option<(Sketch, Part, Method)> {
        (self.context.doomed, self.context.edge) = (place.doomed.to_vec(), place.edge);
        let carved = self.function.tentatively(|function| {
            let placed = sketch.place(function, place.point);
            let Value::Inst(root) = placed.value(result) else { return None };
            placed
                .0
                .contains(&root)
                .then(|| carve(function, self.context, root, false))?
                .zip(Some(placed))
        });
        (self.context.doomed, self.context.edge) = (Vec::new(), None);
        let ((region, site), placed) = carved?;
        let (new, method) = (self.search)(region.clone())?;
        let (sketch, result) = Sketch::adopt(&region, &site, &placed, &new)?;
        Some((sketch, result, method))
    }
}
