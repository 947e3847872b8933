//! Matches one rule at the root of a region, and has the judge prove what it gives there.

use itertools::Itertools;

use crate::discover::fold::{BUDGET, always, folded};
use crate::gate::judge::{Judge, Objection, Proof};
use crate::gate::region::Region;
use crate::rules::{Pattern, PatternKind, Rule};
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Flags, Literal, Op};

#[derive(Clone)]
pub(super) struct Binding {
    /// For each class; zero until it is known.
    pub(super) widths: Vec<u32>,
    pub(super) variables: Vec<Option<TermId>>,
    operations: Vec<TermId>,
}

pub(super) struct Occurrence {
    pub(super) proof: Proof,
    /// How many instructions under the root would die, and how many have other users.
    pub(super) dying: usize,
    pub(super) shared: usize,
}

/// `None` if the operators differ. The error says what stands in the way.
pub(super) fn occurrence(rule: &Rule, region: &Region) -> Option<Result<Occurrence, String>> {
    let mut reason = None;
    for binding in bindings(rule, region) {
        match prove(rule, region, &binding) {
            Ok(proof) => {
                let inner = binding.operations[1..].iter().unique();
                let (dying, shared): (Vec<&TermId>, Vec<_>) =
                    inner.partition(|&&id| region.dies(id));
                return Some(Ok(Occurrence { proof, dying: dying.len(), shared: shared.len() }));
            }
            Err(own) => reason = reason.or(Some(own)),
        }
    }
    reason.map(Err)
}

pub(super) fn bindings(rule: &Rule, region: &Region) -> Vec<Binding> {
    let widths = rule.classes.iter().map(|fixed| fixed.unwrap_or(0)).collect();
    let empty =
        Binding { widths, variables: vec![None; rule.variables.len()], operations: Vec::new() };
    let fits = rule.crosses_lanes() == region.is_wide()
        && matches!(rule.pattern.kind, PatternKind::Op(..));
    if fits { extended(region, &rule.pattern, region.root, empty) } else { Vec::new() }
}

fn extended(region: &Region, pattern: &Pattern, id: TermId, mut binding: Binding) -> Vec<Binding> {
    let term = &region.terms[id];
    let mut fix = |class: usize, number: u32| {
        [0, number].contains(&std::mem::replace(&mut binding.widths[class], number))
    };
    let has_size = fix(pattern.class, term.width)
        && match (pattern.lanes, term.lanes) {
            (Some(class), Some(lanes)) => fix(class, lanes.into()),
            (class, lanes) => class.is_none() && lanes.is_none(),
        };
    let fits = match &pattern.kind {
        _ if !has_size => false,
        PatternKind::Constant(_) if !term.is_literal() => false,
        &PatternKind::Value(at) | &PatternKind::Constant(at) => {
            *binding.variables[at].get_or_insert(id) == id
        }
        PatternKind::Literal(literal) => {
            term.constant().is_some_and(|it| Some(it) == literal.value(term.width))
        }
        PatternKind::Poison => {
            term.head.literal().is_some_and(|it| !matches!(it, Literal::Number(_)))
        }
        PatternKind::Op(op, patterns) if term.op() == Some(*op) => {
            binding.operations.push(id);
            let swapped = op.commutes().then(|| term.args.iter().rev().copied().collect_vec());
            let in_order = |args: Vec<TermId>| {
                patterns.iter().zip(args).fold(vec![binding.clone()], |all, (pattern, arg)| {
                    all.into_iter().flat_map(|it| extended(region, pattern, arg, it)).collect()
                })
            };
            return [term.args.to_vec()]
                .into_iter()
                .chain(swapped)
                .dedup()
                .flat_map(in_order)
                .collect();
        }
        PatternKind::Op(..) => false,
    };
    if fits { vec![binding] } else { Vec::new() }
}

pub(super) fn prove(rule: &Rule, region: &Region, binding: &Binding) -> Result<Proof, String> {
    let instance =
        rule.as_written(&binding.widths).ok_or("the rule does not exist at these widths")?;
    let (mut terms, mut ids) = (region.terms.clone(), Vec::new());
    for (_, term) in instance.terms.iter() {
        ids.push(match term.head {
            Head::Input(index) => {
                binding.variables[index as usize].expect("a match binds every variable")
            }
            _ => {
                let term =
                    Term { args: term.args.iter().map(|arg| ids[arg.index()]).collect(), ..*term };
                let term = folded(&mut terms, term);
                terms.push(term)
            }
        });
    }
    let is_proved =
        |terms: &_, goal: TermId| !region.is_wide() && always(region, terms, &[goal], BUDGET);
    let guards = rule.guards.iter().zip(instance.guards.iter().map(|it| ids[it.index()]));
    for (guard, id) in guards.sorted_by_key(|it| !terms[it.1].is_literal()) {
        let is_true = |lane: &Literal| matches!(lane, Literal::Number(1) | Literal::Poison);
        if !terms.literals(id).map_or_else(|| is_proved(&terms, id), |it| it.iter().all(is_true)) {
            return Err(format!("the guard {} failed", guard.text));
        }
    }
    let (left, right) = (ids[instance.lhs.index()], ids[instance.rhs.index()]);
    let flags: Flags =
        instance.terms.cone(&[instance.lhs]).iter().map(|&it| instance.terms[it].flags()).collect();
    if !flags.is_empty() && !region.is_wide() {
        let mut terms = terms.clone();
        let is_no_poison = terms.push(Term::scalar(Head::plain(Op::Eq), 1, &[left, left]));
        if !is_proved(&terms, is_no_poison) {
            return Err(format!(
                "the guard `{}` failed: the flag may not hold",
                flags.spelled().trim_start()
            ));
        }
    }
    let mut judge = Judge::new(region, BUDGET);
    let verdict = match rule.is_over_reals() {
        true => judge.examine_over_reals(&terms, &right.into()),
        false => judge.examine(&terms, &right.into()),
    };
    verdict.map_err(|objection| {
        String::from(match objection {
            Objection::Differs(_) | Objection::Unfit => "the right side cannot stand here",
            Objection::LessDefined(_) => "the right side may be poison or undefined here",
            Objection::ReadsUndef(_) => "a value that it reads twice may be undef",
            Objection::Unknown => "it could not be proved here",
        })
    })
}
