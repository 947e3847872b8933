//! What a pull request to LLVM needs for one rule. Its proofs are made here.
//!
//! Invariant: no text in checked evidence is refuted when inputs may be poison or undef.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::findings::{Effect, Machine};
use crate::discover::fold::{Fold, Listing, input_name};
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
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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
    /// What `peepsat verify` says of `proof`.
    pub(crate) proof_verdict: String,
    pub(crate) test: String,
    /// Whether the rule was proved with poison and undef inputs. Release 0.1.0 did not do that.
    #[serde(default)]
    pub(crate) is_refinement: bool,
    /// The names of the rules that `rule` gives for other operators.
    #[serde(default)]
    pub(crate) variants: Vec<String>,
    /// What is known of whether the guard is the weakest.
    #[serde(default)]
    pub(crate) guard_note: Option<String>,
    /// The C++ for InstCombine, where it can be written.
    #[serde(default)]
    pub(crate) patch: Option<String>,
    /// What a reviewer would hold against it.
    #[serde(default)]
    pub(crate) objections: Vec<String>,
    /// The example on each of the usual targets.
    #[serde(default)]
    pub(crate) assembly: Vec<Machine>,
    #[serde(default)]
    pub(crate) effect: Option<Effect>,
    /// Whether `test`, `patch`, `objections` and `assembly` have been made.
    #[serde(default)]
    pub(crate) is_reviewed: bool,
}

impl Evidence {
    /// `None` if the example is wrong even for inputs that are well defined.
    pub(crate) fn of(fold: &Fold, general: &General, model: &Model) -> Option<Evidence> {
        let mut source = fold.function("src", fold.before, None);
        let operators = fold.inner().chain([fold.before]).filter_map(|id| fold.terms[id].op());
        let operators = operators.sorted().dedup().collect_vec();
        // One new instruction takes the place of the root, whatever else stays.
        let is_new = |id: &TermId| *id > fold.before && fold.terms[*id].op().is_some();
        let makes_several = fold.terms.cone(&[fold.after]).into_iter().filter(is_new).count() > 1;
        let one_use = fold.inner().filter(|&id| makes_several && !fold.pays(model, Some(id)));
        let of_example = Evidence {
            family: family(&operators).to_string(),
            operators: operators.iter().map(|op| op.name().to_string()).collect(),
            canonical: fold.instructions_saved() > 0,
            instructions_saved: fold.instructions_saved(),
            one_use: one_use.map(|id| source.value(id)).collect(),
            example: fold.pair(),
            variants: general.variants.iter().map(|it| it.name.clone()).collect(),
            guard_note: general.guard_note.clone(),
            ..Evidence::default()
        };
        of_example.with_rule(general)
    }

    /// The evidence of this example for `general`. The example has no `noundef` yet.
    pub(super) fn with_rule(self, general: &General) -> Option<Evidence> {
        let rule = &general.rule;
        let widths =
            general.verdict.proved.iter().max_by_key(|mix| {
                (mix.iter().all(|&it| it <= PROOF_WIDTH), mix.iter().sum::<u32>())
            });
        let instance = widths.and_then(|it| rule.as_written(&rule.widths_at(it)?));
        let instance = instance.expect("a proved rule exists at a proved width");
        let flagged = instance
            .terms
            .cone(&[instance.rhs])
            .into_iter()
            .map(|id| &instance.terms[id])
            .filter(|it| !it.flags().is_empty());
        let flags = flagged
            .filter_map(|term| Some(format!("{}{}", term.op()?.name(), term.flags().spelled())))
            .collect();
        let promised = rule.variables.iter().zip(&instance.variables);
        let promised = promised.filter(|(_, it)| it.is_value && !(it.poison && it.undef));
        let promised = promised.map(|(variable, _)| &variable.name[1..]).collect_vec();
        // The example may keep a flag that the rule has dropped, and then needs more.
        let example = Some(with_noundef(&self.example, |name| promised.contains(&name)))
            .filter(|example| verdict_on(example) == "proved")
            .or_else(|| {
                Some(with_noundef(&self.example, |_| true)).filter(|it| verdict_on(it) != "refuted")
            })?;
        // The cases of a test give their inputs other names.
        let test = with_noundef(&self.test, |_| example != self.example);
        // A guard on vectors cannot be assumed, so there the example stands for the rule.
        let proof = if rule.crosses_lanes() { example.clone() } else { proof(rule, instance) };
        Some(Evidence {
            name: rule.name.clone(),
            rule: general.text.clone(),
            width_generic: general.is_width_generic(),
            proved_widths: spell_widths(&general.verdict.proved),
            open_widths: spell_widths(&general.verdict.open),
            proof_verdict: Some(verdict_on(&proof)).filter(|&it| it != "refuted")?.to_string(),
            is_refinement: true,
            flags,
            example,
            proof,
            test,
            ..self
        })
    }
}

/// A listing, with `noundef` on the parameters whose names are chosen.
fn with_noundef(module: &str, is_chosen: impl Fn(&str) -> bool) -> String {
    let word = |word: &str| match word.strip_prefix('%') {
        Some(name) if is_chosen(name.trim_end_matches([',', ')'])) => format!("noundef {word}"),
        _ => word.to_string(),
    };
    let line = |line: &str| match line.starts_with("define ") {
        true => line.split(' ').map(word).join(" "),
        false => line.to_string(),
    };
    module.split_inclusive('\n').map(line).collect()
}

fn family(operators: &[Op]) -> &'static str {
    use crate::semantics::Form::{Instruction, Predicate};
    let has = |wanted: &[Op]| operators.iter().any(|op| wanted.contains(op));
    match () {
        () if operators.iter().any(|op| op.is_on_addresses()) => "pointers",
        () if operators.iter().any(|op| !op.is_plain()) => "vectors",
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

/// The rule in Alive2's convention: constants are parameters, and guards are assumed. LLVM has
/// no attribute for just one of `not-poison` and `not-undef`, so either is `noundef`.
fn proof(rule: &Rule, Instance { mut terms, lhs, rhs, guards, variables, .. }: Instance) -> String {
    let variable = |id: TermId| {
        if let Head::Input(index) = terms[id].head {
            rule.variables.get(index as usize)
        } else {
            None
        }
    };
    let mut constants = 0;
    let parameter = |(id, term): (TermId, &Term)| {
        let Head::Input(index) = term.head else { return None };
        let latitude = variables[index as usize];
        let name = if latitude.is_value {
            input_name(
                id,
                terms
                    .iter()
                    .map(|it| it.0)
                    .filter(|&it| variable(it).is_some_and(|it| !it.is_constant())),
            )
        } else {
            constants += 1;
            format!("C{constants}")
        };
        let attributes = if latitude.poison && latitude.undef { "" } else { "noundef " };
        Some((!latitude.is_value, (id, name, attributes)))
    };
    let parameters = terms.iter().filter_map(parameter).sorted_by_key(|it| it.0);
    let parameters = parameters.map(|it| it.1).collect_vec();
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
    let [mut source, mut target] = ["src", "tgt"].map(|name| {
        let mut listing = Listing::new(&terms, name, parameters.clone());
        listing.alike(lhs, rhs);
        listing
    });
    let is_open = |id: &TermId| {
        terms.cone(&[*id]).iter().any(|&part| matches!(terms[part].head, Head::Input(_)))
    };
    assumed.into_iter().chain(guards).filter(is_open).unique().for_each(|id| source.assume(id));
    source.ret_as(lhs, lhs);
    target.ret_as(rhs, lhs);
    Listing::module(&[source, target])
}

/// Whether `@tgt` of a listing uses some value more than once. If not, undef inputs break nothing
/// that numbers do not, since every read in `@src` may give what that one read gave.
fn reads_twice(pair: &str) -> bool {
    let target = pair.rsplit("define ").next().unwrap_or(pair);
    let names = target.split([' ', ',', '(', ')', '\n']).filter(|word| word.starts_with('%'));
    // One mention is the definition.
    names.counts().into_values().any(|count| count > 2)
}

fn verdict_on(pair: &str) -> &'static str {
    let options =
        verify::Options { undef: reads_twice(pair), repairs: false, ..verify::Options::default() };
    let report = Module::parse("proof.ll", pair.as_bytes())
        .and_then(|it| verify_pairs(&it, Names { source: None, target: None }, options));
    match report.expect("a listing is valid IR").results[0].verdict {
        Verdict::Proved { .. } => "proved",
        Verdict::Refuted { .. } => "refuted",
        Verdict::Unknown { .. } => "unknown",
    }
}
