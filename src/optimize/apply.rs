//! Makes a proved change, and describes it.

use itertools::Itertools;

use super::pair::Pair;
use crate::gate::region::{Column, Region, Site, graft};
use crate::ir::{Function, InstId, Kind, Value};
use crate::optimize::report::{Change, Origin};
use crate::search::Improvement;
use crate::target::{Cost, INSTRUCTION};

pub(super) fn apply(
    function: &mut Function,
    region: &Region,
    site: &Site,
    improvement: &Improvement,
) -> Change {
    apply_spread(function, region, site, improvement, &[])
}

/// `apply`, with the lanes of the constants that are no splats.
pub(super) fn apply_spread(
    function: &mut Function,
    region: &Region,
    site: &Site,
    improvement: &Improvement,
    columns: &[Column],
) -> Change {
    let inst_of =
        |index: usize| if let Value::Inst(id) = site.values[index] { Some(id) } else { None };
    let dying =
        (0..region.notes.len()).filter(|&index| region.notes[index].dies).filter_map(inst_of);
    let with_call = |id: InstId| {
        matches!(function[id].kind, Kind::ExtractValue(_))
            .then(|| function[id].operands[0].inst())
            .flatten()
            .into_iter()
            .chain([id])
    };
    let dying =
        dying.flat_map(with_call).unique().sorted_by_key(|&id| function.position(id)).collect_vec();
    let before = dying.iter().map(|&id| function.display(id)).collect();
    let root = function.display_name(site.root);
    let source = function.source_place(site.root);
    let pair = Pair::around(function, region, site);
    let (added, value) = graft(function, region, site, &improvement.replacement, columns);
    let pair = Some(pair.after(function, &added, value));
    let stripped = improvement.replacement.stripped.iter().filter_map(|id| inst_of(id.index()));
    let in_instructions = |cost: Cost| f64::from(cost) / f64::from(INSTRUCTION);
    Change {
        root,
        source,
        before,
        after: dying
            .into_iter()
            .chain(added)
            .filter(|&id| !function[id].is_deleted())
            .map(|id| function.display(id))
            .collect(),
        result: function.display_value(&function[site.root].ty, value),
        dropped_flags: stripped.map(|id| function.display_name(id)).collect(),
        found_by: if improvement.rules.is_some() { Origin::Rules } else { Origin::Synthesis },
        rules: improvement.rules.clone().unwrap_or_default(),
        cost_before: in_instructions(improvement.cost_before),
        cost_after: in_instructions(improvement.cost_after),
        verdict: "proved",
        proved_by: improvement.method,
        pair,
    }
}
