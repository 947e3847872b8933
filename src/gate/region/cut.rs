//! Cuts the region of one root out of a function.

use super::carve::Carver;
use super::context::Context;
use super::crossing::{is_crossing_root, is_inside_crossing};
use super::operations::{
    frexp_part, has_ranged_argument, inputs_of, is_inner, lane_operation, mixed_operation,
    operation, use_of,
};
use super::site::{Site, View};
use super::window::{Region, Use};
use crate::ir::{Function, InstId, Kind, Value};

const MAX_DYING: usize = 24;
/// For a root that is itself inside its only user's region, which sees further, and for floats.
const MAX_DYING_INSIDE: usize = 8;
const MAX_STAYING: usize = 6;
/// The dying and the staying instructions around a crossing, and the same for an inner root.
const CROSSING_LIMITS: [usize; 2] = [48, 16];
const CROSSING_LIMITS_INSIDE: [usize; 2] = [6, 6];
/// How far below an integer root a float or a pointer may lie and still get it a second region.
const MIXED_REACH: u32 = 3;

/// The region of `root`, if `view` has one that no plainer view has. `by_machine` says that costs
/// depend on how the root is used.
pub(crate) fn cut(
    function: &Function,
    context: &Context,
    root: InstId,
    view: View,
    by_machine: bool,
) -> Option<(Region, Site)> {
    is_root(function, root, view).then_some(())?;
    let [dying, staying] = match view {
        View::Crossing if is_inside_crossing(function, &context.doomed, root) => {
            CROSSING_LIMITS_INSIDE
        }
        View::Crossing => CROSSING_LIMITS,
        _ if view == View::Mixed || is_inner(function, root) => [MAX_DYING_INSIDE, MAX_STAYING],
        _ => [MAX_DYING, MAX_STAYING],
    };
    let mut carver = Carver::new(function, root, view);
    carver.find_dying(&context.doomed, dying);
    carver.open_staying(staying);
    let top = carver.add_inst(root);
    let has_facts = matches!(view, View::Integers | View::Mixed);
    let facts = if has_facts { carver.add_facts(context, None) } else { Vec::new() };
    carver.add_siblings();
    let root_use = match by_machine {
        false => Use::Value,
        true if view != View::Crossing && is_inner(function, root) => Use::Operand,
        true => use_of(function, root),
    };
    let Carver { terms, notes, values, spread, .. } = carver;
    let region = Region { terms, notes, root: top, root_use, facts };
    let is_own = match view {
        View::Mixed => region.is_mixed(),
        View::Crossing => region.is_wide(),
        _ => true,
    };
    is_own.then_some((region, Site { root, view, by_machine, values, spread }))
}

fn is_root(function: &Function, id: InstId, view: View) -> bool {
    let inst = &function[id];
    !inst.is_deleted()
        && match view {
            View::Integers => operation(function, id).is_some(),
            View::Mixed if operation(function, id).is_some() => {
                reads_mixed(function, id, MIXED_REACH)
            }
            View::Mixed => {
                mixed_operation(function, id).or_else(|| frexp_part(function, id, true)).is_some()
            }
            View::Part(_) => {
                matches!(inst.kind, Kind::Checked(_))
                    && inst.operands.iter().all(|it| it.value != Value::Other)
                    && !has_ranged_argument(function, id)
            }
            View::Lane(_) | View::Lanes => lane_operation(function, id).is_some(),
            View::Crossing => is_crossing_root(function, id),
        }
}

fn reads_mixed(function: &Function, id: InstId, depth: u32) -> bool {
    depth > 0
        && inputs_of(function, id).any(|used| {
            mixed_operation(function, used).is_some() || reads_mixed(function, used, depth - 1)
        })
}
