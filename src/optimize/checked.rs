//! Simplifies a `with.overflow` call whose result is used whole.
//!
//! A region has one integer root, so it cannot hold such a call. Here the two parts of the result
//! are proved one by one.

use smallvec::SmallVec;

use super::pair::Pair;
use crate::discover::fold::Fold;
use crate::gate::judge::Finding;
use crate::gate::region::operation;
use crate::ir::{Function, InstId, Kind, Type, Value};
use crate::optimize::report::{Change, Origin};
use crate::semantics::term::{Head, Term, Terms};
use crate::semantics::{Flags, Int, Op, evaluate};
use crate::solve::Method;

/// Makes `checked(x op a, b)` into one checked operation on `x` and a constant, if that is proved.
pub(super) fn merge_constants(function: &mut Function, call: InstId) -> Option<Change> {
    let Kind::Checked(outer) = function[call].kind else { return None };
    let [first, second] = function[call].operands.as_slice() else { return None };
    let (inner, width) =
        (first.inst().filter(|&id| function[id].use_count() == 1)?, first.ty.width()?);
    let (op, flags, [operand, constant]) =
        operation(function, inner).filter(|_| !function[call].is_deleted())?
    else {
        return None;
    };
    let (Value::Int(a), Value::Int(b), Kind::Op(..)) =
        (constant.value, second.value, &function[inner].kind)
    else {
        return None;
    };
    let guesses = [(Op::Add, a, b), (Op::Sub, a, b), (Op::Sub, b, a), (Op::Mul, a, b)];
    let guesses =
        guesses.map(|(op, a, b)| evaluate(op, width, &[Int::new(width, a), Int::new(width, b)]));
    let shape = Shape { width, inner: (op, flags, a), outer: (outer, b) };
    let mut candidates = itertools::iproduct!([outer, Op::SAddO, Op::UAddO], guesses);
    let (checked, merged, method) = candidates
        .find_map(|(checked, merged)| Some((checked, merged, shape.prove(checked, merged)?)))?;
    let args = [(Type::Int(width), operand.value), (Type::Int(width), Value::Int(merged))];
    let (root, before) =
        (function.display_name(call), vec![function.display(inner), function.display(call)]);
    let source = function.source_place(call);
    let pair = Pair::before(function, call, [inner, call]);
    let new = function.insert(call, Kind::Checked(checked), function[call].ty.clone(), &args);
    function.replace(call, Value::Inst(new));
    Some(Change {
        root,
        source,
        before,
        after: vec![function.display(new)],
        result: function.display_name(new),
        dropped_flags: Vec::new(),
        found_by: Origin::Synthesis,
        rules: Vec::new(),
        cost_before: 2.0,
        cost_after: 1.0,
        verdict: "proved",
        proved_by: method,
        pair: Some(pair.after(function, &[new], Value::Inst(new))),
    })
}

struct Shape {
    width: u32,
    inner: (Op, Flags, u128),
    outer: (Op, u128),
}

impl Shape {
    fn prove(&self, checked: Op, merged: u128) -> Option<Method> {
        let (mut terms, width) = (Terms::default(), self.width);
        let input =
            terms.intern(Term { head: Head::Input(0), width, args: SmallVec::new(), lanes: None });
        let [a, b, merged] =
            [self.inner.2, self.outer.1, merged].map(|value| terms.constant(width, value));
        let inner = terms.intern(Term {
            head: Head::Op(self.inner.0, self.inner.1),
            width,
            args: [input, a].as_slice().into(),
            lanes: None,
        });
        let mut part = |old: Op, new: Op, width: u32| {
            let (before, after) = (
                terms.operation(old, width, &[inner, b]),
                terms.operation(new, width, &[input, merged]),
            );
            if let Finding::Refines(method) =
                Fold::new(&terms, before, after, |_, term| term)?.examine(false)
            {
                Some(method)
            } else {
                None
            }
        };
        Some(part(self.outer.0.wrapping()?, checked.wrapping()?, width)?.max(part(
            self.outer.0,
            checked,
            1,
        )?))
    }
}
