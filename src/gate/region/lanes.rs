//! The region of one lane of a lane-wise instruction, which is an ordinary scalar region.
//!
//! Invariant: the regions of all lanes of a root hold the same instructions, and differ only in
//! their constants. A scalar in them is the condition of a `select`, and is opaque.

use super::carve::{Carver, View, carve_seeing};
use super::operations::{checked_call, part_of};
use super::{Context, Region, Site};
use crate::ir::{Function, InstId, Kind, Operand, Value};
use crate::search::lanes;
use crate::semantics::{Flags, Form, Op};

/// Which lane of each constant a region gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    Exact(u32),
    /// The same, with a number from another lane in the place of poison and undef. Such a region
    /// only suggests a replacement.
    Filled(u32),
}

/// What a site in vector code has beyond a scalar one.
#[derive(Clone, Debug)]
pub(crate) struct Spread {
    pub(crate) lanes: u32,
    /// All constants are splats, so that the region is that of every lane.
    pub(crate) is_uniform: bool,
}

/// What `id` computes in each lane.
pub(crate) fn lane_operation<'f>(
    function: &'f Function,
    id: InstId,
) -> Option<(Op, Flags, &'f [Operand])> {
    let inst = &function[id];
    inst.ty.lanes()?;
    let (op, flags, args) = match inst.kind {
        Kind::Lanewise(op, flags) if op.form() != Form::Overflow => {
            lanes::is_modelled(function, id).then_some((op, flags, &inst.operands[..]))?
        }
        _ => part_of(function, id, checked_call(function, id)?)?,
    };
    args.iter().all(|arg| arg.value != Value::Other).then_some((op, flags, args))
}

/// The region that stands for a lane-wise root where one is enough.
pub(crate) fn carve_vector(
    function: &Function,
    context: &Context,
    root: InstId,
    by_machine: bool,
) -> Option<(Region, Site)> {
    carve_lane(function, context, root, by_machine, Lane::Filled(0))
}

pub(crate) fn carve_lane(
    function: &Function,
    context: &Context,
    root: InstId,
    by_machine: bool,
    lane: Lane,
) -> Option<(Region, Site)> {
    lane_operation(function, root)?;
    Some(carve_seeing(function, context, root, by_machine, View::Lane(lane)))
}

impl Carver<'_> {
    /// The value that the region reads for `value`.
    pub(super) fn in_lane(&mut self, value: Value) -> Value {
        let (View::Lane(lane), Value::Vector(_), Some(spread)) =
            (self.view, value, &mut self.spread)
        else {
            return value;
        };
        let mut all = (0..spread.lanes).filter_map(|lane| self.function.lane(value, lane));
        let (Lane::Exact(at) | Lane::Filled(at)) = lane;
        let own = self.function.lane(value, at).expect("it is a constant");
        spread.is_uniform &= all.clone().all(|it| it == own);
        match (lane, own) {
            (Lane::Exact(_), _) | (_, Value::Int(_)) => own,
            _ => all.find(|it| matches!(it, Value::Int(_))).unwrap_or(own),
        }
    }
}
