//! Inputs on which a rule is wrong, with every value that both sides compute.
//!
//! Invariant: all values come from the evaluator, none from a solver.

use std::fmt;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::cases::{Case, Kind};
use super::claim::{Claim, run};
use super::widths::Mix;
use crate::rules::rule::Rule;
use crate::semantics::term::{Head, TermId};
use crate::semantics::{Concrete, Int, Op, to_signed};

#[derive(Debug, Serialize)]
pub(crate) struct Counterexample {
    pub(crate) widths: Mix,
    pub(crate) reason: Reason,
    pub(crate) inputs: Vec<Step>,
    pub(crate) left: Vec<Step>,
    pub(crate) right: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reason {
    Undefined,
    Poison,
    Value,
    Choice,
    Undef,
}

#[derive(Debug, Serialize)]
pub(crate) struct Step {
    expression: String,
    width: u32,
    /// Hexadecimal, `poison`, `undef`, `undefined`, or `arbitrary` for frozen poison.
    value: String,
    /// The value in decimal, where it is a number.
    #[serde(skip)]
    decimal: Option<(u128, i128)>,
}

impl Counterexample {
    /// The value of a variable, named with its `?` or `#`.
    pub(crate) fn value_of(&self, variable: &str) -> Option<u128> {
        let input = self.inputs.iter().find(|input| input.expression == variable)?;
        input.decimal.map(|(unsigned, _)| unsigned)
    }

    pub(super) fn new(rule: &Rule, case: &Case, widths: Mix, inputs: &[u128]) -> Self {
        let input = |_: &mut _, index: u32, width| Int::new(width, inputs[index as usize]);
        let all = run(&mut Concrete::new(), case, input);
        let right = all[case.rhs.index()];
        let can_vary = case.terms.iter().any(|(_, term)| term.can_vary());
        let is_plain = Claim::is_plain(case, inputs);
        assert!(is_plain || can_vary, "the evaluator sees no fault");
        let reason = match () {
            () if case.kind == Kind::Undef => Reason::Undef,
            () if right.undefined.is_true() => Reason::Undefined,
            () if right.result.poison.is_true() => Reason::Poison,
            () if !is_plain => Reason::Choice,
            () => Reason::Value,
        };
        let names = Names::new(rule, case);
        let step = |id: TermId, expression: String| {
            let computed = all[id.index()];
            let Int { value, width } = computed.result.bits;
            let (value, decimal) = match (computed.undefined, computed.result.poison) {
                (undefined, _) if undefined.is_true() => ("undefined".into(), None),
                (_, poison) if poison.is_true() => ("poison".into(), None),
                _ => (format!("{value:#x}"), Some((value, to_signed(width, value)))),
            };
            Step { expression, width, value, decimal }
        };
        let spelled = |id: TermId| step(id, names.spell(id));
        let steps = |root: TermId| {
            let is_shown = |id: &TermId| {
                *id == root
                    || case.terms[*id].op().is_some() && !names.read_to_name.contains_key(id)
            };
            match case.lane {
                Some(lane) => vec![step(root, format!("lane {lane}"))],
                None => {
                    case.terms.cone(&[root]).into_iter().filter(is_shown).map(spelled).collect_vec()
                }
            }
        };
        let mut inputs = Vec::new();
        for (variable, reads) in case.reads.iter().enumerate() {
            let reads = reads.iter().map(|&id| spelled(id)).collect_vec();
            if !reads.iter().map(|read| &read.value).all_equal() {
                let (expression, width) = (case.name(rule, variable), reads[0].width);
                inputs.push(Step { expression, width, value: "undef".into(), decimal: None });
            }
            inputs.extend(reads);
        }
        let again = case.again.filter(|&again| again != case.rhs).map(steps).unwrap_or_default();
        let right = steps(case.rhs).into_iter().chain(again).collect();
        let mut left = steps(case.lhs);
        if case.again.is_some() {
            let operand = spelled(case.lhs);
            let value = if operand.decimal.is_some() { operand.value } else { "arbitrary".into() };
            left.push(Step {
                expression: format!("(freeze {})", operand.expression),
                value,
                ..operand
            });
        }
        Counterexample { widths, reason, inputs, left, right }
    }
}

/// The reads of variables. Where one has several, they are `?x.1`, `?x.2` and so on, and the left
/// side is shown with the first.
struct Names<'a> {
    read_to_name: FxHashMap<TermId, String>,
    case: &'a Case,
}

impl<'a> Names<'a> {
    fn new(rule: &Rule, case: &'a Case) -> Names<'a> {
        let mut read_to_name = FxHashMap::default();
        for (variable, reads) in case.reads.iter().enumerate() {
            for (&read, number) in reads.iter().zip(1..) {
                let suffix = if reads.len() > 1 { format!(".{number}") } else { String::new() };
                read_to_name.insert(read, format!("{}{suffix}", case.name(rule, variable)));
            }
        }
        for (&pick, &index) in &case.pick_to_variable {
            read_to_name.insert(pick, format!("{}.1", case.name(rule, index)));
        }
        Names { read_to_name, case }
    }

    /// Recursion is bounded by the depth that a rule may have.
    fn spell(&self, id: TermId) -> String {
        let term = &self.case.terms[id];
        match term.head {
            _ if self.read_to_name.contains_key(&id) => self.read_to_name[&id].clone(),
            Head::Input(_) => unreachable!("other inputs lie below reads and `freeze`"),
            Head::Const(value) if term.width == 1 => value.to_string(),
            Head::Const(value) => to_signed(term.width, value).to_string(),
            Head::Op(Op::Freeze, _) => format!("(freeze {})", self.spell(term.args[0])),
            Head::Op(op, flags) => {
                let args = term.args.iter().map(|&arg| self.spell(arg)).join(" ");
                format!("({}{} {args})", op.name(), flags.spelled())
            }
        }
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let reason = match self.reason {
            Reason::Undefined => "the right side has undefined behaviour",
            Reason::Poison => "the right side is poison",
            Reason::Value => "the values differ",
            Reason::Undef => {
                "the right side reads undef values in a way that the left cannot match"
            }
            Reason::Choice => "the right side may give a NaN or a zero that the left cannot",
        };
        write!(f, "{reason} for {}", self.inputs.iter().join(", "))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} = i{} {}", self.expression, self.width, self.value)?;
        match self.decimal {
            Some((unsigned, signed)) if signed < 0 => write!(f, " ({unsigned}, {signed})"),
            Some((unsigned, _)) => write!(f, " ({unsigned})"),
            None => Ok(()),
        }
    }
}
