//! Replaces a loop that counts bits by `ctlz`, `cttz` or `ctpop`.
//!
//! No pattern is matched. The loop is unrolled once for each bit of the one value that its exit
//! depends on, and sample inputs suggest which count its number of trips is. The first proof shows
//! that the loop ends within the unrolling, after that many trips, on every input that the facts
//! allow. The second shows for each number of trips that the loop's results are the new ones.

use itertools::Itertools;

use super::Flow;
use super::sketch::{Part, Sketch};
use super::trips::{Count, Trips};
use super::unroll::Ring;
use crate::ir::{BlockId, InstId, Kind, Value};
use crate::semantics::Op;
use crate::solve::{Answer, Method, Query, decide};
use crate::target::{Cost, Goal, INSTRUCTION};

const DIAGRAM_STEPS: u64 = 6_000_000;
/// For speed, the new code must cost less than this many trips of the loop.
const FEW_TRIPS: Cost = 2;
/// The number of trips is a guess, so a smaller gain in speed does not count.
const MARGIN: Cost = 3 * INSTRUCTION;

impl Flow<'_, '_> {
    pub(super) fn replace_counting_loops(&mut self) {
        for header in self.function.cfg.order().to_vec() {
            self.replace_loop(header);
        }
    }

    fn replace_loop(&mut self, header: BlockId) -> Option<()> {
        let (function, ring) = (&*self.function, Ring::of(self.function, header)?);
        let cone = ring.condition_cone(function);
        let drops_bits = |id: &InstId| matches!(function[*id].kind, Kind::Op(op, _) if op.shifts() || op == Op::And);
        let subject =
            cone.iter().copied().filter(|id| !ring.insts.contains(id)).exactly_one().ok()?;
        let mut operands =
            ring.insts.iter().flat_map(|&id| &function[id].operands).filter_map(|it| it.inst());
        let reads_fixed = operands.all(|id| {
            ring.insts.contains(&id) || function.is_fixed_before(Value::Inst(id), header)
        });
        (cone.iter().filter(|id| ring.insts.contains(id)).any(drops_bits)
            && reads_fixed
            && function.may_lose_blocks())
        .then_some(())?;
        let is_read_outside =
            |&id: &InstId| function.users(id).any(|it| !ring.blocks.contains(&function[it].block));
        let outputs = ring.insts.iter().copied().filter(is_read_outside).collect_vec();
        // The guard of a loop may speak of what its subject is computed from.
        let (sketch, results, method) = [0, 2]
            .into_iter()
            .find_map(|depth| self.closed_form(&ring, subject, &outputs, depth))?;

        let end = function.terminator_id(ring.exit.0);
        let before = ring.insts.iter().copied().chain([end]).collect_vec();
        let mut change =
            self.open("counting-loop", outputs.first().copied().unwrap_or(end), &before, method);
        if self.model.goal() == Goal::Speed {
            change.cost_before = f64::from(self.loop_price(&ring)) / f64::from(INSTRUCTION);
        }
        let point = function.body(header).next()?;
        let placed = sketch.place(self.function, point);
        for (&output, &result) in outputs.iter().zip(&results).rev() {
            let ty = self.function[output].ty.clone();
            self.function.replace(output, placed.value(result));
            change.result = self.function.display_value(&ty, placed.value(result));
        }
        self.function.jump(ring.exit.0, Some((ring.exit.1, ring.exit.0)));
        self.function.prune();
        placed.0.iter().rev().for_each(|&id| self.function.delete_if_dead(id));
        let after = placed
            .0
            .into_iter()
            .filter(|&id| !self.function[id].is_deleted())
            .chain([end])
            .collect_vec();
        self.close(change, &after);
        Some(())
    }

    /// What the loop is taken to cost. A phi is a move before it.
    fn loop_price(&self, ring: &Ring) -> Cost {
        let (phis, steps): (Vec<InstId>, Vec<InstId>) =
            ring.insts.iter().partition(|&&id| self.function[id].kind == Kind::Phi);
        let trips = if self.model.goal() == Goal::Speed { FEW_TRIPS } else { 1 };
        self.price(&phis) + trips * (self.price(&steps) + INSTRUCTION)
    }

    /// The cheapest proved code for `outputs`, if the target gains by it.
    fn closed_form(
        &self,
        ring: &Ring,
        subject: InstId,
        outputs: &[InstId],
        depth: u32,
    ) -> Option<(Sketch, Vec<Part>, Method)> {
        let mut trips = Trips::of(self.function, self.context, ring, subject, depth)?;
        let margin = if self.model.goal() == Goal::Speed { MARGIN } else { 0 };
        let priced = |mut count: Count| {
            let result = |&id: &InstId| trips.result(self.function, ring, &mut count, id);
            let results: Vec<Part> = outputs.iter().map(result).collect::<Option<_>>()?;
            let price = count.sketch.price(self.model, &results)?;
            (price + margin < self.loop_price(ring)).then_some((price, count, results))
        };
        let counts = trips.guesses(self.function);
        let candidates =
            counts.into_iter().filter_map(priced).sorted_by_key(|it| it.0).collect_vec();
        candidates.into_iter().take(2).find_map(|(_, count, results)| {
            let goals = [trips.miscounts(&count)?, trips.differs(&count, outputs, &results)?];
            let prove = |goal| match decide(
                &trips.f,
                &Query { goal, ..Query::default() },
                self.context.budget(DIAGRAM_STEPS),
            ) {
                Answer::Impossible(method) => Some(method),
                _ => None,
            };
            let method = goals
                .into_iter()
                .map(prove)
                .try_fold(Method::Exhaustive, |all, it| Some(all.max(it?)))?;
            Some((count.sketch, results, method))
        })
    }
}
