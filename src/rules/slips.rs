//! What a misspelled word of a rule was meant to be.

use itertools::Itertools;

use crate::semantics::{Form, Op};

pub(super) const LITERALS: [&str; 10] =
    ["true", "false", "poison", "INT_MIN", "INT_MAX", "WIDTH", "MSB", "INF", "NAN", "LANE"];
const FORMS: [&str; 10] = [
    "icmp",
    "fcmp",
    "width",
    "zcast",
    "scast",
    "lanes",
    "vector",
    "not-poison",
    "not-undef",
    "noundef",
];

/// The end of a message that offers the nearest of `known`, or nothing if none is near.
pub(super) fn suggestion<'k>(word: &str, known: impl Iterator<Item = &'k str>) -> String {
    let letters = |word: &str| word.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
    let written = letters(word);
    let scored = known.map(|it| (strsim::osa_distance(&written, &letters(it)), it));
    // Any short word is near any other.
    let nearest = scored.min().filter(|it| it.0 <= (written.len() / 3).min(2));
    nearest.map_or(String::new(), |(_, it)| format!("; did you mean `{it}`?"))
}

/// `suggestion` for what follows `icmp` or `fcmp`, or for the head of a list.
pub(super) fn for_operator<'k>(
    family: &str,
    word: &str,
    definitions: impl Iterator<Item = &'k str>,
) -> String {
    let predicates = |form: Form| {
        let all = Op::ALL.iter().filter(move |op| op.form() == form);
        all.flat_map(|op| [op.spelling(), op.swapped_name()])
    };
    let known = match family {
        "icmp" => predicates(Form::Predicate).collect_vec(),
        "fcmp" => predicates(Form::FloatPredicate).collect(),
        _ => {
            let operators = Op::ALL.iter().filter(|op| op.arity() > 0).map(|op| op.name());
            let built_in = operators.chain(predicates(Form::Predicate)).chain(FORMS);
            let mut all = definitions.collect_vec();
            built_in.for_each(|it| all.push(it));
            all
        }
    };
    suggestion(word, known.into_iter())
}
