//! Gives a constant to the users of a value that a branch has settled for all of them.

use itertools::Itertools;

use super::Flow;
use super::record::Ids;
use super::sketch::{Leaf, Part, Place, Sketch};
use crate::gate::region::{is_modelled, operation};
use crate::ir::{BlockId, Function, InstId, Kind, Operand, Value};
use crate::semantics::{Form, Op};

/// A value with more users is not looked at.
const MAX_USERS: u32 = 6;

impl Flow<'_, '_> {
    pub(super) fn spread_constant(&mut self, block: BlockId) -> Option<()> {
        let (function, jump) = (&*self.function, self.function.terminator(block));
        let tested =
            jump.operands.first().filter(|_| jump.kind == Kind::Br && self.counts_ir())?.inst()?;
        let (op, _, sides) =
            operation(function, tested).filter(|it| it.0.form() == Form::Predicate)?;
        let sides: Ids = sides.iter().filter_map(Operand::inst).collect();
        let is_small = |id: &InstId| function[*id].use_count() <= MAX_USERS;
        let reads_only_sides = |id: &InstId| {
            function[*id].operands.iter().filter_map(Operand::inst).all(|it| sides.contains(&it))
        };
        let neighbours = sides.iter().copied().filter(is_small).flat_map(|it| function.users(it));
        let values = sides.iter().copied().chain(neighbours.filter(reads_only_sides));
        let is_likely = |&id: &InstId| {
            id != tested
                && is_modelled(function, id)
                && (matches!(op, Op::Eq | Op::Ne) || has_few_values(function, id, 2))
        };
        let values: Ids = values.filter(is_small).filter(is_likely).unique().collect();
        values.into_iter().find_map(|value| self.spread(block, tested, value))
    }

    fn spread(&mut self, block: BlockId, tested: InstId, value: InstId) -> Option<()> {
        let (function, cfg) = (&*self.function, &self.function.cfg);
        let end = function.terminator_id(block);
        let users: Ids = function.users(value).filter(|&user| user != tested).unique().collect();
        (!users.is_empty() && function.dominates(value, end)).then_some(())?;
        let is_behind = |arm: &BlockId| {
            let reads_there = |&user: &InstId| {
                function[user].kind != Kind::Phi && cfg.dominates(*arm, function[user].block)
            };
            cfg.predecessors(*arm).exactly_one().is_ok() && users.iter().all(reads_there)
        };
        let arm = function[end].labels.iter().map(|it| it.0).find(is_behind)?;
        let (number, method) = self.settled(value, &self.context.facts_on(function, block, arm))?;
        if function.users(value).contains(&tested) {
            self.can_do_without(tested, value)?;
        }
        let mut change = self.open("settled-value", value, &[value], method);
        change.result = self.function[value].ty.spell(number);
        users.into_iter().for_each(|user| self.function.substitute(user, value, number));
        self.close(change, &[]);
        Some(())
    }

    /// Whether a search finds a form of the condition `tested` that does not read `value`.
    fn can_do_without(&mut self, tested: InstId, value: InstId) -> Option<()> {
        let (function, mut sketch) = (&*self.function, Sketch::default());
        let mut leaf = |_: &mut Sketch, id: InstId| match function[id].ty.width() {
            Some(width) if id != tested => Leaf::Is(Part::Known(width, Value::Inst(id))),
            _ => Leaf::Copy,
        };
        let result =
            sketch.copy(function, Part::Known(1, Value::Inst(tested)), &mut 1, &mut leaf)?;
        let place = Place { point: tested, edge: None, doomed: &[value] };
        let (sketch, result, _) = self.improve(&sketch, result, place)?;
        (sketch.len() <= 1 && !sketch.reads(result).contains(&value)).then_some(())
    }
}

/// Whether an order could leave `id` just one value.
fn has_few_values(function: &Function, id: InstId, depth: u32) -> bool {
    operation(function, id).is_some_and(|(op, _, args)| {
        matches!(
            op,
            Op::SCmp
                | Op::UCmp
                | Op::Select
                | Op::USubSat
                | Op::SMin
                | Op::SMax
                | Op::UMin
                | Op::UMax
        ) || op.form() == Form::Predicate
            || (depth > 1
                && args
                    .iter()
                    .filter_map(Operand::inst)
                    .any(|it| has_few_values(function, it, depth - 1)))
    })
}
