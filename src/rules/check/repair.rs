//! Repairs a rule that gives the right bits, but is poison or undef too often.
//!
//! Invariant: a repair is edited as text, and read and proved again, so what is shown is proved.

use itertools::Itertools;
use serde::Serialize;

use super::policy::Policy;
use super::verdict::{Verdict, check};
use super::widths::mixes;
use crate::rules::expand::restated;
use crate::rules::rule::Rule;
use crate::rules::sexp::{self, Sexp};
use crate::semantics::{Flags, Op};

/// A rule with more possible edits than this gets no repair.
const MAX_EDITS: usize = 64;

/// A rule that is proved as a refinement.
#[derive(Debug, Serialize)]
pub(crate) struct Repair {
    /// As a phrase, such as "freeze ?b".
    pub(crate) change: String,
    pub(crate) text: String,
    /// Whether its right side has a new `freeze`.
    pub(crate) freezes: bool,
    #[serde(flatten)]
    pub(crate) verdict: Verdict,
}

/// Parts of the right side go by their text, since equal parts are one instruction.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Edit {
    Freeze(String),
    Drop { flag: String, part: String },
    Guard(&'static str, String),
}

/// At most one repair by `freeze` and one by guards. Either may drop flags of the right side.
pub(crate) fn repairs(rule: &Rule, policy: Policy) -> Vec<Repair> {
    let forms = sexp::read(&rule.text).expect("the text of a rule is balanced");
    let editor = Editor { rule, items: &forms[0].items };
    let values = || rule.variables.iter().filter(|it| !it.is_constant()).map(|it| it.name.clone());
    let mut inner = Vec::new();
    editor.spell(&editor.items[4], &[], &mut inner);
    let (shifts, flags): (Vec<_>, Vec<_>) =
        inner.into_iter().unique().partition(|edit| matches!(edit, Edit::Freeze(_)));
    let guards = ["not-poison", "not-undef"].into_iter().cartesian_product(values().collect_vec());
    let ways = [
        shifts.into_iter().chain(values().map(Edit::Freeze)).collect_vec(),
        guards.map(|(guard, value)| Edit::Guard(guard, value)).collect(),
    ];
    let found = ways.map(|edits| editor.fewest([edits, flags.clone()].concat(), policy));
    found.into_iter().flatten().unique_by(|repair| repair.text.clone()).collect()
}

struct Editor<'a> {
    rule: &'a Rule,
    /// `rule`, the name, the left side, `=>`, the right side and the clauses.
    items: &'a [Sexp<'a>],
}

impl Editor<'_> {
    /// Starts from all of `edits`, and takes back each that is not needed.
    fn fewest(&self, mut edits: Vec<Edit>, policy: Policy) -> Option<Repair> {
        let quick = |edits: &[Edit]| {
            let verdict = check(&restated(self.rule, &self.text(edits))?, policy.quick());
            verdict.counterexample.is_none().then_some(verdict)
        };
        if edits.len() > MAX_EDITS {
            return None;
        }
        // An edit can also do harm: what a guard says of a value is not true of its `freeze`.
        let mut best = quick(&edits);
        for edit in edits.clone() {
            let fewer = edits.iter().filter(|it| **it != edit).cloned().collect_vec();
            let Some(verdict) = quick(&fewer) else { continue };
            if verdict.holds() || !best.as_ref().is_some_and(Verdict::holds) {
                (edits, best) = (fewer, Some(verdict));
            }
        }
        best?;
        let text = self.text(&edits);
        let rule = restated(self.rule, &text)?;
        if mixes(&rule, policy).all(|(_, instance)| instance.lhs == instance.rhs) {
            return None;
        }
        let verdict = Some(check(&rule, policy)).filter(|it| it.holds() && !edits.is_empty())?;
        let dropped = edits.iter().filter_map(|edit| match edit {
            Edit::Freeze(part) => Some(format!("freeze {part}")),
            Edit::Drop { flag, part } => Some(format!("drop {flag} from {part}")),
            Edit::Guard(..) => None,
        });
        let guards = guards(&edits).into_iter().map(|guard| format!("require {guard}"));
        let freezes = edits.iter().any(|edit| matches!(edit, Edit::Freeze(_)));
        Some(Repair { change: dropped.chain(guards).join(", "), text, freezes, verdict })
    }

    fn text(&self, edits: &[Edit]) -> String {
        let mut words = self.items.iter().map(Sexp::to_string).collect_vec();
        if edits.iter().any(|edit| !matches!(edit, Edit::Guard(..))) {
            words[4] = self.spell(&self.items[4], edits, &mut Vec::new());
        }
        let guards = guards(edits);
        let is_later = |word: &String| word == "only" || word == "where";
        let end = words[5..].iter().position(is_later).map_or(words.len(), |at| at + 5);
        let keyword = (end == 5 && !guards.is_empty()).then(|| "if".to_string());
        words.splice(end..end, keyword.into_iter().chain(guards));
        format!("({})", words.join(" "))
    }

    /// A part of the right side after `edits`, with the names of `where` filled in. `possible`
    /// gets the edits of its operations. The rule was read, so no name stands for itself.
    fn spell(&self, part: &Sexp, edits: &[Edit], possible: &mut Vec<Edit>) -> String {
        let bindings = self.items[5..].iter().skip_while(|it| it.text != "where").skip(1);
        let is_named = |binding: &&Sexp| binding.items[0].text == part.text;
        if let Some(binding) = { bindings }.find(is_named) {
            return self.spell(&binding.items[1], edits, possible);
        }
        let (written, head) = (part.to_string(), part.items.first().map_or("", |it| it.text));
        let mut words = Vec::new();
        for (at, item) in part.items.iter().enumerate() {
            if at > 0 && Flags::from_word(item.text).is_some() {
                let edit = Edit::Drop { flag: item.text.to_string(), part: written.clone() };
                words.extend((!edits.contains(&edit)).then(|| item.to_string()));
                possible.push(edit);
            } else if matches!((head, at), ("width", 1) | (":", 2) | ("fits", 3) | ("freeze", 1)) {
                words.push(item.to_string());
            } else {
                words.push(self.spell(item, edits, possible));
            }
        }
        if Op::from_name(head).is_some_and(Op::shifts) {
            possible.push(Edit::Freeze(written.clone()));
        }
        let text = if part.is_list() { format!("({})", words.join(" ")) } else { written.clone() };
        if edits.contains(&Edit::Freeze(written)) { format!("(freeze {text})") } else { text }
    }
}

/// The guards of `edits`, with `noundef` for the two of one value.
fn guards(edits: &[Edit]) -> Vec<String> {
    let all = edits.iter().filter_map(|edit| match edit {
        Edit::Guard(guard, value) => Some((*guard, value)),
        _ => None,
    });
    let spell = |(guard, value): (&str, &String)| {
        let has_both = all.clone().filter(|other| other.1 == value).count() == 2;
        format!("({} {value})", if has_both { "noundef" } else { guard })
    };
    all.clone().map(spell).unique().collect()
}
