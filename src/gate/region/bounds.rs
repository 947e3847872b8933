//! What is true of a phi whenever it is not poison: its range, and its order with other values.
//!
//! Invariant: a bound is kept only if it is proved of the input on every edge, from the facts on
//! that edge. On an edge that closes a loop the proof may suppose the bound of the phi's present
//! value, which is induction on the number of times that the phi has been executed.

use std::rc::Rc;

use itertools::Itertools;

use super::claim::{Claim, is_never_undef};
use super::context::{Context, Fact, Facts};
use super::guess::Guesser;
use super::hull::{Bound, Bounds, Hull, Memo, Nesting};
use super::operations::operation;
use crate::ir::{Function, InstId, Operand, Value};
use crate::semantics::{Form, Op, Range, mask, sign_bit};

/// A phi with more edges has bounds only if all its inputs are constants.
const MAX_EDGES: usize = 8;
/// How many constants are listed one by one.
const MAX_POINTS: usize = 8;
/// How many operations of an input are seen through.
const DEPTH: u32 = 3;
const MAX_LIMITS: usize = 2;

impl Context {
    /// The bounds of a reachable phi of integers.
    pub(super) fn bounds_within(
        &self,
        function: &Function,
        phi: InstId,
        nesting: Nesting,
    ) -> Rc<Bounds> {
        if self.memo.borrow().revision != function.revision() {
            self.memo.replace(Memo { revision: function.revision(), ..Memo::default() });
        }
        if let Some(known) = self.memo.borrow().phi_to_bounds.get(&(phi, nesting)) {
            return known.clone();
        }
        let bounds = Rc::new(infer(function, self, phi, nesting.0.checked_sub(1).map(Nesting)));
        self.memo.borrow_mut().phi_to_bounds.insert((phi, nesting), bounds.clone());
        bounds
    }
}

fn infer(function: &Function, context: &Context, phi: InstId, nesting: Option<Nesting>) -> Bounds {
    let (inst, block) = (&function[phi], function[phi].block);
    let width = inst.ty.width().expect("only phis of integers have bounds");
    let guesser = Guesser { function, context, facts: &[], nesting, subject: phi };
    if let Some(bounds) = of_constants(guesser, width, &inst.operands) {
        return bounds;
    }
    let nothing = Bounds::of(Hull::full(width));
    if inst.operands.len() > MAX_EDGES {
        return nothing;
    }
    let edge = |from| {
        let (input, facts) = (inst.input(from).value, context.facts_on(function, from, block));
        let hull = Guesser { facts: &facts, ..guesser }.guess(width, input, DEPTH);
        Edge { input, facts, hull, is_backward: function.cfg.is_backward(from, block) }
    };
    let edges = function.cfg.predecessors(block).dedup().map(edge).collect_vec();
    let mut inference = Inference { guesser, width, edges, proved: nothing };
    inference.induce();
    inference.try_ends(inference.hull(|_| true), [false, true]);
    inference.proved
}

/// A phi of constants is one of them.
fn of_constants(guesser: Guesser, width: u32, inputs: &[Operand]) -> Option<Bounds> {
    let number = |value| if let Value::Int(number) = value { Some(number) } else { None };
    let values = inputs.iter().map(|it| it.value).filter(|&it| it != Value::Poison);
    let numbers = values.map(number).collect::<Option<Vec<_>>>()?.into_iter().sorted().dedup();
    let numbers = numbers.collect_vec();
    let points = numbers.iter().map(|&it| guesser.guess(width, Value::Int(it), 0));
    let mut bounds = Bounds::of(points.reduce(Hull::join)?);
    let has_gaps = numbers.windows(2).any(|pair| pair[0] + 1 < pair[1]);
    if has_gaps && numbers.len() <= MAX_POINTS {
        let point = |&start: &u128| Range { start, end: start.wrapping_add(1) & mask(width) };
        bounds.ranges = vec![numbers.iter().map(point).collect()];
    }
    Some(bounds)
}

struct Edge {
    input: Value,
    facts: Facts,
    /// The guess for `input`.
    hull: Hull,
    is_backward: bool,
}

struct Inference<'i> {
    guesser: Guesser<'i>,
    width: u32,
    edges: Vec<Edge>,
    proved: Bounds,
}

impl Inference<'_> {
    /// Tries the bounds of a phi that moves one way: where it starts, and where its loop ends.
    fn induce(&mut self) {
        let Some(rises) = self.direction() else { return };
        let mut starts = self.edges.iter().filter(|it| !it.is_backward).map(|it| it.input);
        let start = starts.all_equal_value().ok().filter(|&it| {
            matches!(it, Value::Inst(_))
                && self.is_fixed(it)
                && is_never_undef(self.guesser.function, it)
        });
        for (limit, signed) in self.limits().into_iter().cartesian_product([false, true]) {
            if let Value::Int(number) = limit {
                let inside = number.wrapping_add_signed(if rises { -1 } else { 1 });
                _ = self.try_end(signed, rises, inside) || self.try_end(signed, rises, number);
            } else if [true, false]
                .into_iter()
                .any(|it| self.attempt(Bound::new(signed, rises, it, limit)))
            {
                let facts = self.edges[0].facts.clone();
                let hull =
                    Guesser { facts: &facts, ..self.guesser }.guess(self.width, limit, DEPTH);
                self.try_end(signed, rises, hull.end(signed, rises));
            }
        }
        self.try_ends(self.hull(|edge| !edge.is_backward), [!rises]);
        for (start, signed) in start.into_iter().cartesian_product([false, true]) {
            self.attempt(Bound::new(signed, !rises, false, start));
        }
    }

    /// Whether the phi seems to rise as its loop goes round, if the loop changes it by one step.
    fn direction(&self) -> Option<bool> {
        let Guesser { function, subject, .. } = self.guesser;
        let Value::Inst(next) = self.edges.iter().find(|it| it.is_backward)?.input else {
            return None;
        };
        let (op, _, args) = operation(function, next)?;
        let is_negative =
            |it: &Operand| matches!(it.value, Value::Int(number) if number >= sign_bit(self.width));
        args.iter().any(|arg| arg.inst() == Some(subject)).then_some(())?;
        match op {
            Op::Add | Op::Sub => Some(args.iter().any(is_negative) == (op == Op::Sub)),
            Op::Or | Op::Shl | Op::UMax | Op::SMax | Op::UAddSat => Some(true),
            Op::And | Op::LShr | Op::AShr | Op::UDiv | Op::UMin | Op::SMin | Op::USubSat => {
                Some(false)
            }
            _ => None,
        }
    }

    /// The values that the phi or its next value is compared with on the way round the loop.
    fn limits(&self) -> Vec<Value> {
        let Guesser { function, subject, .. } = self.guesser;
        let limit = |edge: &Edge, fact: &Fact| {
            let &Fact::Is(tested, _) = fact else { return None };
            let (op, _, [a, b]) = operation(function, tested)? else { return None };
            let moves = |it: &Operand| it.value == edge.input || it.inst() == Some(subject);
            let other = if moves(a) { b } else { Some(a).filter(|_| moves(b))? };
            (op.form() == Form::Predicate && self.is_fixed(other.value)).then_some(other.value)
        };
        let backward = self.edges.iter().filter(|it| it.is_backward);
        let limits = backward.flat_map(|edge| edge.facts.iter().filter_map(|it| limit(edge, it)));
        limits.unique().take(MAX_LIMITS).collect()
    }

    fn is_fixed(&self, value: Value) -> bool {
        let Guesser { function, subject, .. } = self.guesser;
        matches!(value, Value::Int(_) | Value::Inst(_))
            && function.is_fixed_before(value, function[subject].block)
    }

    fn hull(&self, counts: impl Fn(&Edge) -> bool) -> Hull {
        let own = Value::Inst(self.guesser.subject);
        let edges = self.edges.iter().filter(|&edge| counts(edge) && edge.input != own);
        edges.map(|edge| edge.hull).reduce(Hull::join).unwrap_or(Hull::full(self.width))
    }

    fn try_ends(&mut self, hull: Hull, uppers: impl IntoIterator<Item = bool>) {
        for upper in uppers.into_iter().filter(|_| !hull.is_empty()) {
            for signed in [false, true] {
                self.try_end(signed, upper, hull.end(signed, upper));
            }
        }
    }

    /// Returns whether `limit` is new, and proved.
    fn try_end(&mut self, signed: bool, upper: bool, limit: u128) -> bool {
        let limit = limit & mask(self.width);
        !self.proved.hull.respects(signed, upper, limit)
            && self.edges.iter().all(|it| it.is_backward || it.hull.respects(signed, upper, limit))
            && self.attempt(Bound::new(signed, upper, false, Value::Int(limit)))
    }

    fn attempt(&mut self, bound: Bound) -> bool {
        let supposed = self.proved.with(bound);
        let is_proved = self.edges.iter().all(|edge| self.holds_on(edge, bound, &supposed));
        if is_proved {
            self.proved = supposed;
        }
        is_proved
    }

    fn holds_on(&self, edge: &Edge, bound: Bound, supposed: &Bounds) -> bool {
        let Guesser { function, context, nesting, subject, .. } = self.guesser;
        let width = self.width;
        // Without the facts, more claims are alike.
        let needs_facts = !matches!(bound.limit, Value::Int(limit)
            if self.guesser.guess(width, edge.input, DEPTH).respects(bound.is_signed(), bound.is_upper, limit));
        let mut claim = Claim::new(function, context).about(subject, nesting);
        let is_relative = matches!(bound.limit, Value::Inst(_));
        let limit = claim.value(width, bound.limit, if edge.is_backward { 0 } else { 2 });
        let input = claim.value(width, edge.input, DEPTH);
        let truth = claim.compare(bound.op, bound.sides(input, limit));
        if edge.is_backward && !is_relative {
            supposed.orders.iter().for_each(|order| _ = claim.value(width, order.limit, 2));
        }
        if needs_facts {
            claim.given(&edge.facts);
        }
        claim.suppose(subject, supposed);
        claim.holds(truth).is_some()
    }
}
