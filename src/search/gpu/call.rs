//! The search on the region of a call that sees the wave or gives a vector, which has no samples.

use super::effort::{improvement, longer};
use super::wave::forms;
use crate::gate::judge::{Judge, Objection};
use crate::gate::region::Region;
use crate::ir::Dialect;
use crate::search::best::Tally;
use crate::search::candidates::Draft;
use crate::search::egraph::{Book, Graph};
use crate::search::extract::extract;
use crate::search::{MATCH_WORK, Outcome, Plan};
use crate::semantics::Op;
use crate::target::Model;

/// What a proof counts for, in the unit of a search's work.
const PROOF_WORK: u64 = 1_000_000;

/// Tries what the rules lead to, and then the forms of `wave`.
pub(in crate::search) fn search_call(
    region: &Region,
    model: &Model,
    dialect: Dialect,
    book: &Book,
    plan: &Plan,
) -> Outcome {
    let can_be_named = region.terms[region.root].op().is_some_and(Op::fits_rules);
    let (mut candidates, mut terms, mut work) = (Vec::new(), region.terms.clone(), 0);
    if let Some(mut graph) = can_be_named.then(|| Graph::of(region, true)).flatten() {
        // No table of a machine has rows for these calls.
        let in_ir = Model::ir().on(model.subtarget());
        let mut draft = Draft::new(region, &in_ir, dialect);
        graph.saturate(book, plan.graph);
        work += MATCH_WORK * graph.work;
        let (classes, limit) = (graph.classes(&mut draft), draft.original_cost());
        let extracted = extract(&mut draft, &classes, limit, 0).candidates.into_iter();
        candidates.extend(
            extracted.map(|term| (graph.chain(book, plan.graph, &draft.terms, term), term)),
        );
        terms = draft.terms;
    }
    let named = model.subtarget().map(|it| forms(region, it, &mut terms)).unwrap_or_default();
    candidates.extend(named.into_iter().map(|(name, term)| (Some(vec![name.to_string()]), term)));
    let mut judge = Judge::new(region, longer(plan.proof));
    let mut tally = Tally::default();
    let improvement = candidates.into_iter().find_map(|(rules, term)| {
        let answer = judge.examine(&terms, &term.into());
        tally.candidates += 1;
        match answer {
            Ok(_) => {}
            Err(Objection::Unknown) => tally.undecided += 1,
            Err(_) => tally.refuted += 1,
        }
        Some(improvement(answer.ok()?, rules))
    });
    Outcome { improvement, tally, work: work + PROOF_WORK * u64::from(tally.candidates) }
}
