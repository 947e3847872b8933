//! Proves that a loop cannot repeat.
//!
//! With one edge back to the header, the first run to take it does so on a first trip, where the
//! phis of the header have their starts. If no such trip takes it, none does.

use itertools::Itertools;

use super::check::all;
use crate::gate::region::{Claim, Context};
use crate::ir::{BlockId, Function, Kind, Value};
use crate::semantics::Op;
use crate::semantics::term::TermId;
use crate::solve::Method;

/// How many instructions of the loop its test may need.
const MAX_COPIED: usize = 6;
/// How many edges may enter the loop.
const MAX_ENTRIES: usize = 4;

/// The position of the label by which `latch` leaves its loop, if it always does.
pub(crate) fn first_way(
    function: &Function,
    context: &Context,
    latch: BlockId,
) -> Option<(usize, Method)> {
    let (cfg, jump) = (&function.cfg, function.terminator(latch));
    let tested = jump.operands.first().filter(|_| jump.kind == Kind::Br)?;
    let back = jump.labels.iter().positions(|it| cfg.dominates(it.0, latch)).exactly_one().ok()?;
    let header = jump.labels[back].0;
    let entries = cfg.predecessors(header).filter(|&it| it != latch).dedup().collect_vec();
    (entries.len() <= MAX_ENTRIES && !entries.iter().any(|&it| cfg.dominates(header, it)))
        .then_some(())?;
    let leaves = |&from: &BlockId| {
        let claim = Claim::new(function, context);
        let mut trip = Trip { function, claim, from, header, room: MAX_COPIED };
        let term = trip.value(1, tested.value)?;
        trip.claim.given(&context.facts_on(function, from, header));
        // The first label is for true.
        trip.claim.number(term).filter(|it| it.0 == back as u128).map(|it| it.1)
    };
    Some((1 - back, all(entries.iter().map(leaves))?))
}

/// The values of the trip that begins with the edge from `from`.
struct Trip<'t> {
    function: &'t Function<'t>,
    claim: Claim<'t>,
    from: BlockId,
    header: BlockId,
    room: usize,
}

impl Trip<'_> {
    /// The recursion ends when the room does.
    fn value(&mut self, width: u32, value: Value) -> Option<TermId> {
        let function = self.function;
        let (Value::Inst(id), false) = (value, function.is_fixed_before(value, self.header)) else {
            return self.outer(width, value);
        };
        let inst = &function[id];
        match inst.kind {
            Kind::Phi if inst.block == self.header => {
                self.outer(width, inst.input(self.from).value)
            }
            Kind::Op(op, flags) if op != Op::Freeze && !op.divides() => {
                self.room = self.room.checked_sub(1)?;
                let args = inst.operands.iter().map(|it| self.value(it.ty.width()?, it.value));
                let args = args.collect::<Option<Vec<_>>>()?;
                Some(self.claim.operation(op, flags, width, &args))
            }
            _ => None,
        }
    }

    fn outer(&mut self, width: u32, value: Value) -> Option<TermId> {
        (value != Value::Other).then(|| self.claim.value(width, value, 2))
    }
}
