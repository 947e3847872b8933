//! A rule that may be handed over.
//!
//! Invariant: `peepsat verify` passes the text of a `General`, with poison and undef inputs.

use std::sync::Arc;

use itertools::Itertools;

use super::statement::{Statement, read};
use super::variants::family;
use crate::rules::{Flaw, Outcome, Policy, Review, Rule, Verdict, check, check_all};
use crate::semantics::Op;

pub(crate) struct General {
    pub(crate) rule: Arc<Rule>,
    /// The same for other operators. Each is proved wherever `rule` is.
    pub(crate) variants: Vec<Arc<Rule>>,
    /// All of them, as a rule file has them.
    pub(crate) text: String,
    pub(crate) verdict: Verdict,
    /// What had to change for it to be right with poison and undef.
    pub(crate) repair: Option<String>,
    /// It has the widths and the constants of its example.
    pub(crate) is_only_example: bool,
    /// What is known of whether its guard is the weakest.
    pub(crate) guard_note: Option<String>,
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

    pub(crate) fn rules(&self) -> impl Iterator<Item = &Arc<Rule>> {
        [&self.rule].into_iter().chain(&self.variants)
    }

    /// A rule that has been reviewed, if that found nothing wrong with it.
    pub(crate) fn passed(text: &str, (rule, review): (Arc<Rule>, Review)) -> Option<General> {
        let Review { mut verdict, flaws, .. } = review;
        (verdict.holds() && !flaws.iter().any(Flaw::is_fatal)).then_some(())?;
        // No effort closes the wide products and quotients.
        let is_hard = |op: Op| op == Op::Mul || op == Op::Gep || op.divides() || op.is_float();
        if !verdict.open.is_empty() && !rule.has(is_hard) {
            verdict = Some(check(&rule, Policy::THOROUGH)).filter(Verdict::holds)?;
        }
        let (text, variants) = (text.to_string(), Vec::new());
        Some(General {
            rule,
            variants,
            text,
            verdict,
            repair: None,
            is_only_example: false,
            guard_note: None,
        })
    }

    pub(super) fn with_variants(self) -> General {
        let text = Statement::read(&self.text).and_then(|it| family(&it, &self.verdict));
        match text.as_deref().map(read).unwrap_or_default().split_first().zip(text) {
            Some(((rule, variants), text)) => {
                General { rule: rule.clone(), variants: variants.to_vec(), text, ..self }
            }
            None => self,
        }
    }
}

fn reviewed(text: &str) -> Option<(Arc<Rule>, Review)> {
    let rule = read(text).pop()?;
    let review = check_all(std::slice::from_ref(&rule), Policy::STANDARD, |_| {}).pop()?;
    Some((rule, review))
}
