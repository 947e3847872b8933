//! Splits an instance of a rule on vectors into one on scalars for each lane of its result.
//!
//! Invariant: if the instances of all lanes hold, the rule does. The lanes of a variable are
//! poison or undef each on its own, and those of a constant vector may be poison.

use itertools::Itertools;

use crate::rules::rule::{Instance, Latitude};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Flags, Literal, Op, Operand, Scalars, lanes_of, on_wave};

/// `split`. A rule that sees the wave must hold in 32 lanes and in 64, under every execution mask.
pub(super) fn split_any(whole: &Instance) -> Option<Vec<Instance>> {
    if !whole.terms.iter().any(|(_, term)| term.op().is_some_and(Op::sees_wave)) {
        return split(whole);
    }
    let is_constant = |id: TermId| matches!(whole.terms[id].head, Head::Input(it) if !whole.variables[it as usize].is_value);
    let in_wave = |size: u8| {
        let (terms, old_to_new) = on_wave(&whole.terms, size, is_constant);
        let (new, mut variables) = (|id: &TermId| old_to_new[id.index()], whole.variables.clone());
        let origin = (variables.len(), None);
        variables.push(Latitude { is_value: true, poison: false, undef: false, origin });
        let (lhs, rhs, guards) =
            (new(&whole.lhs), new(&whole.rhs), whole.guards.iter().map(new).collect());
        let lanes = split(&Instance { terms, lhs, rhs, guards, variables, ..*whole })?;
        Some(lanes.into_iter().unique_by(|it| (it.lhs, it.rhs)).collect_vec())
    };
    Some([in_wave(32)?, in_wave(64)?].concat())
}

/// `None` where the lanes cannot be checked apart, or a value that may be undef is taken apart.
fn split(whole: &Instance) -> Option<Vec<Instance>> {
    let (mut lowered, mut variables) = (Lowered(Terms::default()), smallvec::SmallVec::new());
    let mut term_to_lanes: Vec<Vec<TermId>> = Vec::new();
    for (id, term) in whole.terms.iter() {
        let lanes = match term.head {
            Head::Const(value) => vec![lowered.number(term.width, value); term.size().count()],
            Head::Input(index) => {
                let own = latitude(whole, id, index as usize)?;
                let lane = |lane: usize| {
                    let head = Head::Input(variables.len() as u32);
                    variables
                        .push(Latitude { origin: (own.origin.0, term.lanes.map(|_| lane)), ..own });
                    lowered.0.push(Term::scalar(head, term.width, &[]))
                };
                (0..term.size().count()).map(lane).collect()
            }
            Head::Op(op, flags) => {
                let operand = |&arg: &TermId| Operand {
                    width: whole.terms[arg].width,
                    is_float: false,
                    lanes: &term_to_lanes[arg.index()],
                };
                lanes_of(
                    &mut lowered,
                    (op, flags),
                    term.size(),
                    &term.args.iter().map(operand).collect_vec(),
                )
            }
        };
        term_to_lanes.push(lanes);
    }
    // The left side cannot choose one NaN for one lane and another for the next.
    let cones = term_to_lanes[whole.lhs.index()].iter().flat_map(|&it| lowered.0.cone(&[it]));
    cones.filter(|&id| lowered.0[id].can_vary()).all_unique().then_some(())?;
    let [left, right] = [whole.lhs, whole.rhs].map(|root| {
        let is_division = |id: &TermId| whole.terms[*id].op().is_some_and(Op::divides);
        let divisions = whole.terms.cone(&[root]).into_iter().filter(is_division);
        let divisions = divisions.flat_map(|id| term_to_lanes[id.index()].clone()).collect_vec();
        term_to_lanes[root.index()]
            .iter()
            .map(|&lane| lowered.after(&divisions, lane))
            .collect_vec()
    });
    // The first lanes of the guards come first, so that those pair with the guards of the rule.
    let guards =
        whole.guards.iter().flat_map(|guard| term_to_lanes[guard.index()].iter().enumerate());
    let guards = guards.sorted_by_key(|it| it.0).map(|it| *it.1).collect_vec();
    let instance = |(lane, (lhs, rhs))| Instance {
        terms: lowered.0.clone(),
        lhs,
        rhs,
        guards: guards.clone(),
        variables: variables.clone(),
        is_identity: whole.is_identity,
        lane: Some(lane),
    };
    Some(left.into_iter().zip(right).enumerate().map(instance).collect())
}

/// What each lane of a variable may be.
fn latitude(whole: &Instance, input: TermId, index: usize) -> Option<Latitude> {
    let (terms, own) = (&whole.terms, whole.variables[index]);
    if !own.is_value && terms[input].lanes.is_some() {
        return Some(Latitude { is_value: true, poison: true, ..own });
    }
    // Whatever one read picks, the left side can pick for all of its own.
    let has_one_user = terms[whole.lhs].op() != Some(Op::Freeze);
    let undef = own.undef && (!has_one_user || reads(terms, whole.rhs, input) > 1);
    // One read of an index or by a `bitcast` is several in the lanes, which must not pick apart.
    let spreads = |(_, term): (TermId, &Term)| {
        let is_indexed = matches!(term.op(), Some(Op::Extract | Op::Insert));
        (is_indexed || term.op().is_some_and(|op| op.regroups() || op.sees_wave()))
            && term.args.last().is_some_and(|&last| reads(terms, last, input) > 0)
    };
    (!undef || !terms.iter().any(spreads)).then_some(Latitude { undef, ..own })
}

/// Recursion and work are bounded by the size of the rule as it is written.
fn reads(terms: &Terms, root: TermId, input: TermId) -> usize {
    let below: usize = terms[root].args.iter().map(|&arg| reads(terms, arg, input)).sum();
    below + usize::from(root == input)
}

struct Lowered(Terms);

impl Lowered {
    /// `lane`, undefined wherever one of `divisions` is.
    fn after(&mut self, divisions: &[TermId], lane: TermId) -> TermId {
        let (width, terms) = (self.0[lane].width, &mut self.0);
        let (yes, zero) = (terms.constant(1, 1), terms.constant(width, 0));
        let own = terms.cone(&[lane]);
        divisions.iter().filter(|it| !own.contains(it)).fold(lane, |lane, &division| {
            let none = terms.constant(terms[division].width, 0);
            let unread = terms.operation(Op::Eq, 1, &[division, none]);
            let always = terms.operation(Op::Select, 1, &[yes, yes, unread]);
            terms.operation(Op::Select, width, &[always, lane, zero])
        })
    }
}

impl Scalars for Lowered {
    type Lane = TermId;

    fn number(&mut self, width: u32, value: u128) -> TermId {
        self.0.constant(width, value)
    }

    fn poison(&mut self, width: u32) -> TermId {
        self.0.operation(Op::Poison, width, &[])
    }

    fn undef(&mut self, _: u32) -> TermId {
        unreachable!("a rule cannot name undef")
    }

    fn operation(&mut self, op: Op, flags: Flags, width: u32, args: &[TermId]) -> TermId {
        let term = Term::scalar(Head::Op(op, flags), width, args);
        if op == Op::Freeze || term.can_vary() { self.0.push(term) } else { self.0.intern(term) }
    }

    fn as_literal(&self, lane: TermId) -> Option<Literal> {
        self.0[lane].head.literal()
    }
}
