//! Small statements about the values of a function, and their proofs.
//!
//! Invariant: the values in a claim are computed before the point whose facts it is given. A
//! claim that reads a possibly undef value twice is not proved, since the reads may differ.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::carve::{Carver, Ids};
use super::context::{Context, Fact};
use super::hull::{Bounds, Nesting};
use super::operations::{inputs_of, operation};
use super::site::View;
use super::window::{Note, Region, Use};
use crate::ir::{Function, InstId, Kind, Operand, Type, Value};
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Domain, Flags, Op, Prim, Size, Val, mask};
use crate::solve::{Answer, Budget, Formula, Method, Prover, Query, decide};

const DIAGRAM_STEPS: u64 = 15_000;
/// Only where the user asks that Z3 prove everything.
const SOLVER_RESOURCES: u32 = 300_000;
/// How many instructions one claim sees through.
const MAX_OPENED: usize = 10;
/// How many instructions are followed to show that a value is not undef.
const MAX_FOLLOWED: usize = 24;
/// Past this many, the answers of a thread are forgotten.
const MAX_REMEMBERED: usize = 50_000;

/// What is claimed of a region's root.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Goal {
    /// It is poison or true.
    Holds,
    /// It is poison or one fixed number.
    IsConstant,
}

type Proved = Option<(u128, Method)>;

thread_local! {
    /// Most loops and most joins look alike.
    static ANSWERS: RefCell<FxHashMap<(Region, Goal, Budget), Proved>> = RefCell::default();
}

pub(crate) struct Claim<'f> {
    carver: Carver<'f>,
    context: &'f Context,
    facts: Vec<(TermId, u128)>,
    /// How far the bounds of phis may be asked for.
    nesting: Option<Nesting>,
    /// The phi whose bounds are being proved.
    subject: Option<InstId>,
}

impl<'f> Claim<'f> {
    pub(crate) fn new(function: &'f Function<'f>, context: &'f Context) -> Claim<'f> {
        let carver = Carver::new(function, InstId::default(), View::Integers);
        let nesting = Some(Nesting::OUTERMOST);
        Claim { carver, context, facts: Vec::new(), nesting, subject: None }
    }

    /// A step in the proof of the bounds of `phi`.
    pub(super) fn about(self, phi: InstId, nesting: Option<Nesting>) -> Claim<'f> {
        Claim { subject: Some(phi), nesting, ..self }
    }

    /// An integer of the function, seen through `depth` operations.
    pub(crate) fn value(&mut self, width: u32, value: Value, depth: u32) -> TermId {
        self.carver.open([value], depth);
        self.carver.add_integer(width, value)
    }

    pub(crate) fn constant(&mut self, width: u32, number: u128) -> TermId {
        self.value(width, Value::Int(number & mask(width)), 0)
    }

    /// A value of which nothing is known but that it is not undef.
    pub(crate) fn variable(&mut self, width: u32) -> TermId {
        self.carver.add_input(Size::scalar(width), Note::default(), Value::Poison)
    }

    /// An operation that the function need not have. It must be defined on all operands.
    pub(crate) fn operation(
        &mut self,
        op: Op,
        flags: Flags,
        width: u32,
        args: &[TermId],
    ) -> TermId {
        assert!(!op.divides() && op != Op::Freeze, "a claim assumes that its terms were executed");
        let term = Term { head: Head::Op(op, flags), width, args: args.into(), lanes: None };
        self.carver.add(term, Note::default(), Value::Other)
    }

    pub(crate) fn compare(&mut self, op: Op, sides: [TermId; 2]) -> TermId {
        self.operation(op, Flags::empty(), 1, &sides)
    }

    /// Takes those of `facts` that speak of the values so far. Returns whether it took a condition.
    pub(crate) fn given(&mut self, facts: &[Fact]) -> bool {
        let kept = self.carver.tell(facts);
        self.facts.extend(&kept);
        !kept.is_empty()
    }

    /// Takes `bounds` as true of `phi`.
    pub(super) fn suppose(&mut self, phi: InstId, bounds: &Bounds) {
        self.carver.note_bounds(phi, bounds);
    }

    /// Proves that `truth` is poison or true.
    pub(crate) fn holds(self, truth: TermId) -> Option<Method> {
        self.reads_once(truth).then(|| self.holds_of_numbers(truth))?
    }

    /// `holds`, for advice: no value is taken to be undef.
    pub(crate) fn holds_of_numbers(self, truth: TermId) -> Option<Method> {
        Some(self.prove(truth, Goal::Holds)?.1)
    }

    /// Finds a number that may stand in for `term`.
    pub(crate) fn number(self, term: TermId) -> Option<(u128, Method)> {
        self.prove(term, Goal::IsConstant)
    }

    fn prove(mut self, root: TermId, goal: Goal) -> Proved {
        if let Some(nesting) = self.nesting {
            self.carver.bound_phis(self.context, nesting, self.subject);
        }
        let budget = self.context.budget(if self.context.is_hurried {
            DIAGRAM_STEPS / 5
        } else {
            DIAGRAM_STEPS
        });
        let Carver { terms, notes, .. } = self.carver;
        let region = Region { terms, notes, root, root_use: Use::Value, facts: self.facts };
        let key = (region, goal, budget);
        if let Some(known) = ANSWERS.with_borrow(|answers| answers.get(&key).copied()) {
            return known;
        }
        let proved = answer(&key.0, goal, budget);
        ANSWERS.with_borrow_mut(|answers| {
            if answers.len() >= MAX_REMEMBERED {
                answers.clear();
            }
            answers.insert(key, proved);
        });
        proved
    }

    fn reads_once(&self, root: TermId) -> bool {
        let Carver { function, terms, notes, values, .. } = &self.carver;
        let mut paths = vec![0u32; terms.len()];
        paths[root.index()] = 1;
        terms.iter().rev().all(|(id, term)| {
            let own = paths[id.index()];
            let is_safe = own > 1
                && (notes[id.index()].noundef || is_never_undef(function, values[id.index()]));
            let passed = if is_safe { 0 } else { own };
            term.args.iter().for_each(|arg| paths[arg.index()] += passed.min(2));
            passed < 2 || !matches!(term.head, Head::Input(_))
        })
    }
}

impl Carver<'_> {
    /// Sees through `depth` operations of each of `values`.
    pub(super) fn open(&mut self, values: impl IntoIterator<Item = Value>, depth: u32) {
        let inst = |value| if let Value::Inst(id) = value { Some(id) } else { None };
        let mut layer: Ids = values.into_iter().filter_map(inst).collect();
        for _ in 0..depth {
            layer.retain(|&mut id| self.is_transparent(id) && self.term_of(id).is_none());
            layer.truncate(MAX_OPENED.saturating_sub(self.opened.len()));
            self.opened.extend_from_slice(&layer);
            layer = layer.iter().flat_map(|&id| inputs_of(self.function, id)).collect();
        }
    }

    pub(super) fn add_integer(&mut self, width: u32, value: Value) -> TermId {
        let (ty, span) = (Type::Int(width), Default::default());
        self.add_operand(&Operand { value, ty, attributes: None, span })
    }
}

impl Context {
    /// For a proof that only diagrams take part in, unless the user asks for Z3.
    pub(crate) fn budget(&self, diagram_steps: u64) -> Budget {
        let solver_resources = if self.prover == Prover::Z3 { SOLVER_RESOURCES } else { 0 };
        let most = if self.is_hurried { Budget::MOST_SLIGHT_STEPS } else { u64::MAX };
        Budget {
            prover: self.prover,
            diagram_steps: diagram_steps.min(most),
            solver_resources,
            deadline: None,
        }
    }
}

/// Whether all reads of `value` agree. It may still be poison.
pub(super) fn is_never_undef(function: &Function, value: Value) -> bool {
    let (mut work, mut seen) = (SmallVec::<[Value; 8]>::from_slice(&[value]), Ids::new());
    while let Some(value) = work.pop() {
        let id = match value {
            Value::Int(_) | Value::Poison => continue,
            Value::Inst(id) => id,
            _ => return false,
        };
        let inst = &function[id];
        if inst.attributes.noundef
            || matches!(inst.kind, Kind::Op(Op::Freeze, _))
            || seen.contains(&id)
        {
            continue;
        }
        // Undef that goes round a loop must have entered it somewhere.
        let inputs = if inst.kind == Kind::Phi {
            Some(&inst.operands[..])
        } else {
            operation(function, id).map(|it| it.2)
        };
        let Some(inputs) = inputs.filter(|_| seen.len() < MAX_FOLLOWED) else { return false };
        seen.push(id);
        work.extend(inputs.iter().map(|it| it.value));
    }
    true
}

fn answer(region: &Region, goal: Goal, budget: Budget) -> Proved {
    let (f, mut vals) = (&mut Formula::default(), Vec::new());
    let possible = region.run(f, &mut vals, |f, id| {
        let poison = if region.notes[id.index()].noundef { f.truth(false) } else { f.variable(1) };
        Val { bits: f.variable(region.terms[id].width), poison }
    });
    let root = vals[region.root.index()];
    let care = f.and_not(possible, root.poison);
    let ask = |f: &mut Formula, goal| decide(f, &Query { goal, ..Query::default() }, budget);
    let number = match goal {
        Goal::IsConstant => {
            let Answer::Possible(model) = ask(f, care) else { return None };
            f.evaluate(&model)[root.bits.index()]
        }
        Goal::Holds => 1,
    };
    let right = f.with(Prim::Eq, root.bits, number);
    let wrong = f.and_not(care, right);
    if let Answer::Impossible(method) = ask(f, wrong) { Some((number, method)) } else { None }
}
