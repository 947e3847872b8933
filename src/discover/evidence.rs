//! What a pull request to LLVM needs for one rule: a general proof, and tests.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::discover::fold::{Fold, Listing};
use crate::discover::generalize::General;
use crate::ir::Module;
use crate::rules::{Instance, Rule, spell_widths};
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Op, sign_bit};
use crate::target::Model;
use crate::verify::{self, Names, Verdict, verify_pairs};

/// The width at which the general proof is written, since checkers finish there.
const PROOF_WIDTH: u32 = 8;

/// Sessions store this as JSON, so a new field needs a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub(crate) name: String,
    pub(crate) family: String,
    pub(crate) rule: String,
    pub(crate) operators: Vec<String>,
    pub(crate) width_generic: bool,
    pub(crate) proved_widths: String,
    pub(crate) open_widths: String,
    /// Whether the right side has fewer IR instructions, so that it suits every target.
    pub(crate) canonical: bool,
    pub(crate) instructions_saved: i64,
    /// The values of the example without whose death nothing is gained.
    pub(crate) one_use: Vec<String>,
    /// The instructions of the right side that keep flags, with those flags.
    pub(crate) flags: Vec<String>,
    /// The smallest example, as `@src` and `@tgt`.
    pub(crate) example: String,
    /// `@src` and `@tgt` with symbolic constants.
    pub(crate) proof: String,
    /// What `peepsat verify` says of `proof`, whose inputs may be poison.
    pub(crate) proof_verdict: String,
    pub(crate) test: String,
}

impl Evidence {
    pub(crate) fn of(fold: &Fold, general: &General, model: &Model) -> Evidence {
        let rule = &general.rule;
        let widths =
            general.verdict.proved.iter().max_by_key(|mix| {
                (mix.iter().all(|&it| it <= PROOF_WIDTH), mix.iter().sum::<u32>())
            });
        let mut free = widths.into_iter().flatten().copied();
        let widths =
            rule.classes.iter().filter_map(|fixed| fixed.or_else(|| free.next())).collect_vec();
        let instance = rule.instantiate(&widths).expect("a proved rule exists at a proved width");
        let flagged = instance
            .terms
            .cone(&[instance.rhs])
            .into_iter()
            .map(|id| &instance.terms[id])
            .filter(|it| !it.flags().is_empty());
        let flags = flagged
            .filter_map(|term| Some(format!("{}{}", term.op()?.name(), term.flags().spelled())))
            .collect();
        let (mut source, proof) = (fold.function("src", fold.before, None), proof(rule, instance));
        let operators = fold
            .inner()
            .chain([fold.before])
            .filter_map(|id| fold.terms[id].op())
            .sorted()
            .dedup()
            .collect_vec();
        Evidence {
            name: rule.name.clone(),
            family: family(&operators).to_string(),
            rule: general.text.clone(),
            operators: operators.iter().map(|op| op.name().to_string()).collect(),
            width_generic: general.is_width_generic(),
            proved_widths: spell_widths(&general.verdict.proved),
            open_widths: spell_widths(&general.verdict.open),
            canonical: fold.instructions_saved() > 0,
            instructions_saved: fold.instructions_saved(),
            one_use: fold
                .inner()
                .filter(|&id| !fold.pays(model, Some(id)))
                .map(|id| source.value(id))
                .collect(),
            flags,
            example: fold.pair(),
            proof_verdict: verdict_on(&proof).to_string(),
            proof,
            test: lit_test(fold, general.negative.as_ref(), model),
        }
    }
}

fn family(operators: &[Op]) -> &'static str {
    use crate::semantics::Form::{Instruction, Predicate};
    let has = |wanted: &[Op]| operators.iter().any(|op| wanted.contains(op));
    match () {
        () if operators.iter().any(|op| op.is_float()) => "floats",
        () if has(&[Op::SMin, Op::SMax, Op::UMin, Op::UMax]) => "minmax",
        () if operators.iter().any(|op| !matches!(op.form(), Instruction | Predicate)) => {
            "intrinsics"
        }
        () if has(&[Op::Select]) => "select",
        () if operators.iter().any(|op| op.form() == Predicate) => "icmp",
        () if has(&[Op::ZExt, Op::SExt, Op::Trunc]) => "casts",
        () if has(&[Op::Add, Op::Sub, Op::Mul]) || operators.iter().any(|op| op.divides()) => {
            "arithmetic"
        }
        () => "bitwise",
    }
}

/// The rule in Alive2's convention: constants are parameters, and guards are assumed.
fn proof(rule: &Rule, Instance { mut terms, lhs, rhs, guards, .. }: Instance) -> String {
    let variable = |id: TermId| {
        if let Head::Input(index) = terms[id].head {
            rule.variables.get(index as usize)
        } else {
            None
        }
    };
    let parameter = |(id, _): (TermId, &Term)| {
        let name = variable(id)?.name.replace(|c: char| !c.is_ascii_alphanumeric(), "");
        Some(if variable(id)?.is_constant() {
            (id, format!("C{}.{name}", id.0), "noundef ")
        } else {
            (id, name, "")
        })
    };
    let mut parameters = terms.iter().filter_map(parameter).sorted_by_key(|it| it.2).collect_vec();
    let first_constant = parameters.partition_point(|it| it.2.is_empty());
    parameters[first_constant..]
        .iter_mut()
        .zip(1..)
        .for_each(|(it, number)| it.1 = format!("C{number}"));
    // The rule language computes constants totally, where IR could give poison or worse.
    let is_constant = |id: &TermId| {
        terms.cone(&[*id]).iter().all(|&part| variable(part).is_none_or(|it| it.is_constant()))
    };
    let computed =
        terms.cone(&[&guards[..], &[rhs]].concat()).into_iter().filter(is_constant).collect_vec();
    let mut assumed = Vec::new();
    for id in computed {
        let (Some(op), &[a, b], width) =
            (terms[id].op(), terms[id].args.as_slice(), terms[id].width)
        else {
            continue;
        };
        let mut test = |op: Op, id: TermId, value: u128| {
            let bound = terms.constant(width, value);
            terms.operation(op, 1, &[id, bound])
        };
        assumed.extend(op.shifts().then(|| test(Op::Ule, b, (width - 1).into())));
        assumed.extend(op.divides().then(|| test(Op::Ne, b, 0)));
        if matches!(op, Op::SDiv | Op::SRem) {
            let sides = [test(Op::Ne, a, sign_bit(width)), test(Op::Ne, b, u128::MAX)];
            assumed.push(terms.operation(Op::Or, 1, &sides));
        }
    }
    let [mut source, mut target] =
        ["src", "tgt"].map(|name| Listing::new(&terms, name, parameters.clone()));
    let is_open = |id: &TermId| {
        terms.cone(&[*id]).iter().any(|&part| matches!(terms[part].head, Head::Input(_)))
    };
    assumed.into_iter().chain(guards).filter(is_open).unique().for_each(|id| source.assume(id));
    source.ret(lhs);
    target.ret_as(rhs, lhs);
    Listing::module(&[source, target])
}

fn verdict_on(proof: &str) -> &'static str {
    let report = Module::parse("proof.ll", proof.as_bytes()).and_then(|it| {
        verify_pairs(&it, Names { source: None, target: None }, verify::Options::default())
    });
    match report.expect("a listing is valid IR").results[0].verdict {
        Verdict::Proved { .. } => "proved",
        Verdict::Refuted { .. } => "refuted",
        Verdict::Unknown { .. } => "unknown",
    }
}

/// The example as it is, commuted, with other users, and changed so that the fold is wrong.
fn lit_test(fold: &Fold, negative: Option<&Fold>, model: &Model) -> String {
    let commutes = |id: &TermId| {
        let term = &fold.terms[*id];
        term.op().is_some_and(Op::commutes)
            && term.args[0] != term.args[1]
            && fold.terms[term.args[1]].constant().is_none()
    };
    let mut cases = vec![("fold".to_string(), fold.clone(), None, true)];
    for (id, number) in fold.inner().chain([fold.before]).filter(commutes).zip(1..) {
        let swapped = |other: TermId, mut term: Term| {
            term.args.rotate_left(usize::from(other == id));
            term
        };
        cases.extend(
            Fold::new(&fold.terms, fold.before, fold.after, swapped)
                .map(|it| (format!("commuted{number}"), it, None, true)),
        );
    }
    cases.extend(fold.inner().zip(1..).map(|(id, number)| {
        (format!("multi_use{number}"), fold.clone(), Some(id), fold.pays(model, Some(id)))
    }));
    cases.extend(negative.map(|it| ("negative".to_string(), it.clone(), None, false)));
    let functions = cases.iter().map(|(name, fold, shared, folds)| {
        let expected = fold.function(name, if *folds { fold.after } else { fold.before }, *shared);
        let mut listing = fold.function(name, fold.before, *shared);
        listing.lines.push(format!("; CHECK-LABEL: @{name}("));
        listing.lines.extend(
            expected.lines.iter().map(|line| format!("; CHECK-NEXT:    {}", check_pattern(line))),
        );
        listing
    });
    format!(
        "; RUN: opt < %s -passes=instcombine -S | FileCheck %s\n\n{}",
        Listing::module(&functions.collect_vec())
    )
}

/// `line` with any value names, flags and attributes.
fn check_pattern(line: &str) -> String {
    let words = line.split(' ').filter(|word| crate::semantics::Flags::from_word(word).is_none());
    let mut words = words.enumerate().map(|(index, word)| match (index, word.strip_prefix('%')) {
        (_, Some(name)) => {
            format!("{{{{%.+}}}}{}", name.trim_start_matches(|c| c != ',' && c != ')'))
        }
        (2, _) => format!("{word}{{{{.*}}}}"),
        _ => word.to_string(),
    });
    words.join(" ")
}
