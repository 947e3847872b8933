//! What is certain of a term: that it is a constant, or that it holds wherever a region runs.

use crate::gate::region::Region;
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Domain, Int, Numbers, Op, Val, apply, evaluate};
use crate::solve::{Answer, Budget, Formula, Query, decide};

/// `term`, or its constant if its operands are constants. On scalars that is total, as in a rule.
pub(crate) fn folded(terms: &mut Terms, term: Term) -> Term {
    let Head::Op(op, _) = term.head else { return term };
    let number = |&arg: &TermId| Some(Int::new(terms[arg].width, terms[arg].constant()?));
    if let Some(args) =
        term.args.iter().map(number).collect::<Option<Vec<_>>>().filter(|_| op.is_plain())
    {
        return Term::new(Head::Const(evaluate(op, term.width, &args)), term.size(), &[]);
    }
    let lanes = |&arg: &TermId| Some((terms[arg].width, terms.literals(arg)?));
    let args = term.args.iter().map(lanes).collect::<Option<Vec<_>>>();
    let lanes = match args.filter(|it| !it.is_empty() && !op.sees_wave()) {
        Some(args) if op == Op::Vector => args.into_iter().flat_map(|it| it.1).collect(),
        Some(args) => Numbers::fold(op, term.size(), &args),
        None => return term,
    };
    Term::literal(term.size(), &lanes, |lane| terms.push(lane))
}

/// Whether it is proved that each of `goals` is true and not poison, on all inputs that are not
/// poison and on which the root of a scalar region is not. `terms` starts with the region's.
pub(crate) fn always(region: &Region, terms: &Terms, goals: &[TermId], budget: Budget) -> bool {
    let (d, mut vals) = (&mut Formula::default(), Vec::new());
    let no = d.truth(false);
    let input = |d: &mut Formula, id| Val { bits: d.variable(region.terms[id].width), poison: no };
    let runs = region.run(d, &mut vals, input);
    let matters = d.and_not(runs, vals[region.root.index()].poison);
    for (_, term) in terms.iter().skip(vals.len()) {
        let args: Vec<_> = term.args.iter().map(|arg| vals[arg.index()]).collect();
        vals.push(match term.head {
            Head::Const(value) => Val { bits: d.constant(term.width, value), poison: no },
            Head::Op(op, flags) if op.is_plain() => apply(d, op, flags, term.width, &args).0,
            _ => return false,
        });
    }
    let mut fails = no;
    for Val { bits, poison } in goals.iter().map(|goal| vals[goal.index()]) {
        let holds = d.and_not(bits, poison);
        let misses = d.not(holds);
        fails = d.or(fails, misses);
    }
    let goal = d.and(matters, fails);
    matches!(decide(d, &Query { goal, ..Query::default() }, budget), Answer::Impossible(_))
}
