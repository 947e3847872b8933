//! Keeps the bounds that BPF's verifier learns from a compare.
//!
//! The verifier narrows the compared register only, and a minimum or maximum is another register
//! than its operands. So such a compare is not weighed, but always spread over the operands.

use smallvec::SmallVec;

use crate::search::candidates::Draft;
use crate::semantics::term::TermId;
use crate::semantics::{Form, Int, Op, evaluate};

/// How many extrema one region may have spread. A chain of them doubles the compares each time.
const MAX_SPREAD: u32 = 16;

/// The root without ordering compares of extrema, if it has any.
pub(crate) fn keep_bounds(draft: &mut Draft) -> Option<TermId> {
    let region = draft.region;
    let mut spreader = Spreader { draft, left: MAX_SPREAD };
    let mut images: Vec<TermId> = Vec::new();
    for (id, term) in region.terms.iter().take(region.root.index() + 1) {
        let args: SmallVec<[TermId; 4]> = term.args.iter().map(|arg| images[arg.index()]).collect();
        let op = term.op().filter(|_| region.dies(id));
        let spread =
            op.filter(|op| op.orders()).and_then(|op| spreader.spread(op, [args[0], args[1]]));
        let rebuilt =
            || Some(spreader.draft.operation(op.filter(|_| args != term.args)?, term.width, &args));
        images.push(spread.or_else(rebuilt).unwrap_or(id));
    }
    images.pop().filter(|&root| root != region.root)
}

/// Whether `root` turns logic on several ordering compares into anything else.
pub(crate) fn hides_bounds(draft: &Draft, root: TermId) -> bool {
    let compares = |root: TermId| {
        draft.paid(root).iter().filter(|&&id| draft.terms[id].op().is_some_and(Op::orders)).count()
    };
    let choices = |root: TermId| {
        let chooses = |id: &&TermId| {
            let term = &draft.terms[**id];
            let is_variable = |arg: &TermId| draft.terms[*arg].constant().is_none();
            match term.op() {
                Some(Op::Select) => term.width > 1 && term.args.iter().all(is_variable),
                op => matches!(op, Some(Op::SMin | Op::SMax | Op::UMin | Op::UMax)),
            }
        };
        draft.paid(root).iter().filter(chooses).count()
    };
    let before = compares(draft.region.root);
    let computes = |&id: &TermId| {
        let term = &draft.terms[id];
        let has_constant = || term.args.iter().any(|&arg| draft.terms[arg].constant().is_some());
        match term.op() {
            _ if draft.region.contains(id) => false,
            Some(Op::ZExt | Op::SExt | Op::Freeze) => false,
            _ if term.width > 1 => compares(root) < before,
            Some(Op::Select) => !has_constant(),
            op => {
                !op.is_some_and(|op| op.form() == Form::Predicate || matches!(op, Op::And | Op::Or))
            }
        }
    };
    before > 1
        && (choices(root) > choices(draft.region.root) || draft.paid(root).iter().any(computes))
}

impl Op {
    fn orders(self) -> bool {
        matches!(self, Op::Ult | Op::Ule | Op::Slt | Op::Sle)
    }

    fn is_signed_order(self) -> bool {
        matches!(self, Op::Slt | Op::Sle)
    }
}

/// A value that is one of two, by an ordering compare.
struct Extremum {
    /// It picks the first arm.
    test: (Op, [TermId; 2]),
    arms: [TermId; 2],
    /// The extensions between it and the compare, the outermost first.
    extensions: SmallVec<[(Op, u32); 2]>,
}

impl Extremum {
    /// Whether it is the lesser arm in the order of `compare`. `None` if it follows another order.
    fn is_least(&self, compare: Op) -> Option<bool> {
        let (test, [a, b]) = self.test;
        // A sign extension keeps both orders, and a zero extension makes both the unsigned one.
        let is_zero_extended = self.extensions.iter().any(|it| it.0 == Op::ZExt);
        let agrees = test.is_signed_order() == (compare.is_signed_order() && !is_zero_extended);
        (agrees && (self.arms == [a, b] || self.arms == [b, a])).then_some(self.arms == [a, b])
    }
}

struct Spreader<'s, 'a> {
    draft: &'s mut Draft<'a>,
    left: u32,
}

impl Spreader<'_, '_> {
    /// `compare` of `args` as logic on compares, if an operand is an extremum.
    fn spread(&mut self, compare: Op, args: [TermId; 2]) -> Option<TermId> {
        let (side, extremum) = (0..2).find_map(|side| Some((side, self.extremum(args[side])?)))?;
        self.left = self.left.checked_sub(1)?;
        let [first, second] = extremum.arms.map(|arm| {
            let mut args = args;
            let extend = |value, &(op, width): &(Op, u32)| self.make(op, width, &[value]);
            args[side] = extremum.extensions.iter().rev().fold(arm, extend);
            self.compare(compare, args)
        });
        if let Some(is_least) = extremum.is_least(compare) {
            let logic = if is_least == (side == 0) { Op::Or } else { Op::And };
            return Some(self.make(logic, 1, &[first, second]));
        }
        let (test, [a, b]) = extremum.test;
        let opposite = match test {
            Op::Ult => Op::Ule,
            Op::Ule => Op::Ult,
            Op::Slt => Op::Sle,
            _ => Op::Slt,
        };
        let cases =
            [(test, [a, b], first), (opposite, [b, a], second)].map(|(test, args, holds)| {
                let picks = self.compare(test, args);
                self.make(Op::And, 1, &[picks, holds])
            });
        Some(self.make(Op::Or, 1, &cases))
    }

    fn compare(&mut self, op: Op, args: [TermId; 2]) -> TermId {
        self.spread(op, args).unwrap_or_else(|| self.make(op, 1, &args))
    }

    fn extremum(&self, mut id: TermId) -> Option<Extremum> {
        let (terms, mut extensions) = (&self.draft.terms, SmallVec::new());
        while let Some(op @ (Op::ZExt | Op::SExt)) = terms[id].op() {
            extensions.push((op, terms[id].width));
            id = terms[id].args[0];
        }
        let (test, arms) = match (terms[id].op()?, &terms[id].args[..]) {
            (Op::SMin, &[x, y]) => ((Op::Slt, [x, y]), [x, y]),
            (Op::SMax, &[x, y]) => ((Op::Slt, [y, x]), [x, y]),
            (Op::UMin, &[x, y]) => ((Op::Ult, [x, y]), [x, y]),
            (Op::UMax, &[x, y]) => ((Op::Ult, [y, x]), [x, y]),
            (Op::Select, &[condition, x, y]) => {
                let (test, args) = (terms[condition].op()?, &terms[condition].args);
                let picks_own = test.orders() && (args.contains(&x) || args.contains(&y));
                picks_own.then(|| ((test, [args[0], args[1]]), [x, y]))?
            }
            _ => return None,
        };
        Some(Extremum { test, arms, extensions })
    }

    /// An operation, or what its constant operands make of it.
    fn make(&mut self, op: Op, width: u32, args: &[TermId]) -> TermId {
        let terms = &self.draft.terms;
        let number = |&arg: &TermId| Some(Int::new(terms[arg].width, terms[arg].constant()?));
        if let Some(numbers) = args.iter().map(number).collect::<Option<Vec<_>>>() {
            return self.draft.constant(width, evaluate(op, width, &numbers));
        }
        match args.iter().position(|arg| number(arg).is_some()) {
            Some(at) if matches!(op, Op::And | Op::Or) => {
                let decides = (terms[args[at]].constant() == Some(1)) == (op == Op::Or);
                args[if decides { at } else { 1 - at }]
            }
            _ => self.draft.operation(op, width, args),
        }
    }
}
