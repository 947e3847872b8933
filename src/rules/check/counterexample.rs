//! Inputs on which a rule is wrong, with every value that both sides compute.
//!
//! Invariant: all values come from the evaluator, none from a solver.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use super::claim::{Claim, run};
use super::widths::Mix;
use crate::rules::rule::{Instance, Rule};
use crate::semantics::term::{Head, TermId};
use crate::semantics::{Concrete, Int, to_signed};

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
}

#[derive(Debug, Serialize)]
pub(crate) struct Step {
    expression: String,
    width: u32,
    /// Hexadecimal, `poison` or `undefined`.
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

    pub(super) fn new(rule: &Rule, instance: &Instance, widths: Mix, inputs: &[u128]) -> Self {
        let input = |_: &mut _, index: u32, width| Int::new(width, inputs[index as usize]);
        let all = run(&mut Concrete::new(), instance, input);
        let (left, right) = (all[instance.lhs.index()], all[instance.rhs.index()]);
        let guarded = instance.guards.iter().all(|guard| all[guard.index()].result.bits.is_true());
        let defined = !left.result.poison.is_true() && !left.undefined.is_true();
        let can_vary = instance.terms.iter().any(|(_, term)| term.can_vary());
        let reason = if right.undefined.is_true() {
            Reason::Undefined
        } else if right.result.poison.is_true() {
            Reason::Poison
        } else if can_vary && !Claim::is_plain(instance, inputs) {
            Reason::Choice
        } else {
            assert_ne!(left.result.bits, right.result.bits, "the evaluator sees no difference");
            Reason::Value
        };
        assert!(
            can_vary || (guarded && defined),
            "the evaluator says that the rule does not apply"
        );
        let step = |id: TermId| {
            let (computed, expression) = (all[id.index()], spell(rule, instance, id));
            let Int { value, width } = computed.result.bits;
            let (value, decimal) = match (computed.undefined, computed.result.poison) {
                (undefined, _) if undefined.is_true() => ("undefined".into(), None),
                (_, poison) if poison.is_true() => ("poison".into(), None),
                _ => (format!("{value:#x}"), Some((value, to_signed(width, value)))),
            };
            Step { expression, width, value, decimal }
        };
        let steps = |root: TermId| {
            let cone = instance.terms.cone(&[root]).into_iter();
            cone.filter(|&id| id == root || instance.terms[id].op().is_some()).map(step).collect()
        };
        let is_input = |head| matches!(head, Head::Input(_));
        let inputs = instance.terms.iter().filter(|(_, term)| is_input(term.head));
        let inputs = inputs.map(|(id, _)| step(id)).collect();
        Counterexample {
            widths,
            reason,
            inputs,
            left: steps(instance.lhs),
            right: steps(instance.rhs),
        }
    }
}

/// Recursion is bounded by the depth that a rule may have.
fn spell(rule: &Rule, instance: &Instance, id: TermId) -> String {
    let term = &instance.terms[id];
    match term.head {
        Head::Input(index) => rule.variables[index as usize].name.clone(),
        Head::Const(value) if term.width == 1 => value.to_string(),
        Head::Const(value) => to_signed(term.width, value).to_string(),
        Head::Op(op, flags) => {
            let args = term.args.iter().map(|&arg| spell(rule, instance, arg)).join(" ");
            format!("({}{} {args})", op.name(), flags.spelled())
        }
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let reason = match self.reason {
            Reason::Undefined => "the right side has undefined behaviour",
            Reason::Poison => "the right side is poison",
            Reason::Value => "the values differ",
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
