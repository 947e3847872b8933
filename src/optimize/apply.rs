//! Hands a proved change to the gate, and describes what the gate did.

use itertools::Itertools;

use super::credit::Entry;
use super::pair::Pair;
use super::report::{Change, OVER_REALS, Origin};
use crate::gate::region::Site;
use crate::gate::{Admitted, Edit, Gate, Refusal};
use crate::ir::{InstId, Kind};
use crate::search::Improvement;
use crate::target::{Cost, INSTRUCTION, Model};

/// `None` if the gate refuses.
pub(super) fn apply(
    gate: &mut Gate,
    model: &Model,
    site: &Site,
    improvement: &Improvement,
) -> Option<Change> {
    apply_edit(gate, model, site, improvement, Edit::Replace { site, proof: &improvement.proof })
}

/// `apply`, where `improvement` tells of only a part of `edit`.
pub(super) fn apply_edit(
    gate: &mut Gate,
    model: &Model,
    site: &Site,
    improvement: &Improvement,
    edit: Edit,
) -> Option<Change> {
    apply_by(gate, model, site, improvement, |gate| gate.admit(edit))
}

/// `apply`, where `admit` asks the gate.
pub(super) fn apply_by(
    gate: &mut Gate,
    model: &Model,
    site: &Site,
    improvement: &Improvement,
    admit: impl FnOnce(&mut Gate) -> Result<Admitted, Refusal>,
) -> Option<Change> {
    let (function, proof) = (gate.function(), &improvement.proof);
    let dying = proof.region.terms.iter().filter(|it| proof.region.dies(it.0));
    let with_call = |id: InstId| {
        let is_part = matches!(function[id].kind, Kind::ExtractValue(_));
        is_part.then(|| function[id].operands[0].inst()).flatten().into_iter().chain([id])
    };
    let dying = dying.filter_map(|it| site.inst(it.0)).flat_map(with_call).unique();
    let dying = dying.sorted_by_key(|&id| function.position(id)).collect_vec();
    let before = dying.iter().map(|&id| function.display(id)).collect();
    let (root, source) = (function.display_name(site.root), function.source_place(site.root));
    let pair = Pair::around(function, &proof.region, site);
    let entry = Entry::open(function, site.root, dying.clone());
    let Admitted { added, value, method } = admit(gate).ok()?;
    let function = gate.function();
    // A shared value was priced as if it died, which it does only with its last user.
    let is_priced =
        |id: &InstId| !function[*id].is_deleted() && !gate.context().doomed.contains(id);
    let after = dying.iter().chain(&added).copied().filter(is_priced).collect_vec();
    let stripped = proof.replacement.stripped.iter().filter_map(|&id| site.inst(id));
    let in_instructions = |cost: Cost| f64::from(cost) / f64::from(INSTRUCTION);
    let change = Change {
        root,
        source,
        before,
        after: after.iter().map(|&id| function.display(id)).collect(),
        instructions_saved: 0,
        heat: 1.0,
        result: function.display_value(&function[site.root].ty, value),
        dropped_flags: stripped.map(|id| function.display_name(id)).collect(),
        found_by: if improvement.rules.is_some() { Origin::Rules } else { Origin::Synthesis },
        rules: improvement.rules.clone().unwrap_or_default(),
        cost_before: in_instructions(improvement.cost_before),
        cost_after: in_instructions(improvement.cost_after),
        verdict: if proof.is_over_reals { OVER_REALS } else { "proved" },
        proved_by: method,
        pair: pair.after(function, &added, value),
    };
    Some(entry.close(after).credit(function, model, change))
}
