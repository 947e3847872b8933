//! A rule that may be handed over.
//!
//! Invariant: `peepsat verify` passes the text of a `General`, with poison and undef inputs.

use std::sync::Arc;

use itertools::Itertools;

use crate::discover::fold::Fold;
use crate::rules::{Flaw, Outcome, Policy, Review, Rule, RuleSet, Verdict, check_all};

pub(crate) struct General {
    pub(crate) rule: Arc<Rule>,
    /// As a rule file has it.
    pub(crate) text: String,
    pub(crate) verdict: Verdict,
    /// What had to change for it to be right with poison and undef.
    pub(crate) repair: Option<String>,
    /// The example with other constants, for which the rewrite is wrong.
    pub(crate) negative: Option<Fold>,
}

impl General {
    /// The rule in `text`, with fewer flags or more guards if it needs that. A `freeze` would be
    /// one more instruction, and might undo the gain.
    pub(crate) fn proved(text: &str) -> Option<General> {
        let (rule, review) = reviewed(text)?;
        let (change, repaired) = match review.verdict.outcome() {
            Outcome::Refuted => {
                let repair = review.repairs.into_iter().find(|it| !it.freezes)?;
                let text = repair.text.replacen(" => ", "\n  => ", 1);
                (repair.change, text.replacen(" if ", "\n  if ", 1))
            }
            // Undef values may be all that is too hard.
            Outcome::Unknown => {
                let values = rule.variables.iter().filter(|it| !it.is_constant());
                let guards = values.map(|it| format!("(noundef {})", it.name)).join(" ");
                let keyword = if text.contains("\n  if ") { "" } else { "\n  if" };
                let rest = text.strip_suffix(')')?;
                (format!("require {guards}"), format!("{rest}{keyword} {guards})"))
            }
            _ => return General::passed(text, (rule, review)),
        };
        Some(General { repair: Some(change), ..General::passed(&repaired, reviewed(&repaired)?)? })
    }

    pub(crate) fn is_width_generic(&self) -> bool {
        self.rule.classes.contains(&None)
    }

    fn passed(text: &str, (rule, review): (Arc<Rule>, Review)) -> Option<General> {
        let Review { verdict, flaws, .. } = review;
        let passes = verdict.holds() && !flaws.iter().any(Flaw::is_fatal);
        passes.then(|| General { rule, text: text.into(), verdict, repair: None, negative: None })
    }
}

pub(super) fn read(text: &str) -> Option<Arc<Rule>> {
    RuleSet::parse("generalized", &format!("(version 1) {text}")).ok()?.rules().first().cloned()
}

fn reviewed(text: &str) -> Option<(Arc<Rule>, Review)> {
    let rule = read(text)?;
    let review = check_all(std::slice::from_ref(&rule), Policy::STANDARD, |_| {}).pop()?;
    Some((rule, review))
}
