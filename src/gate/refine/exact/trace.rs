//! A model as small inputs, the memory that they reach, and the two runs on them.

use itertools::Itertools;

use super::problem::Problem;
use crate::gate::refine::encode::record::Probe;
use crate::gate::refine::encode::record::{Input, Record};
use crate::gate::refine::encode::setting::{SOURCE, TARGET};
use crate::gate::refine::model::blocks::Extent;
use crate::gate::refine::model::memory::Cell;
use crate::gate::refine::model::memory::Place;
use crate::gate::refine::report::{Counterexample, Difference, Shown, Step, Stop};
use crate::ir::typed::Field;
use crate::ir::{InstId, Kind};
use crate::semantics::memory::{BLOCK_BITS, PROVENANCE_BITS};
use crate::semantics::{Domain, Val, mask, sign_bit, to_signed};
use crate::solve::{Expr, Model};

/// Evaluations of one expression that shrinking may spend.
const SHRINK_WORK: usize = 2_000_000;

/// Replays `model` in the evaluator, which must confirm a difference.
pub(super) fn counterexample(problem: &Problem, mut model: Model) -> Counterexample {
    let source_has_choices = !problem.query.for_all.is_empty();
    if !source_has_choices {
        shrink(problem, &mut model);
    }
    let mut replay =
        Replay { problem, values: problem.world.f.evaluate(&model), blocks: Vec::new() };
    let found = problem.differences.iter().find(|it| replay.holds(it.1));
    let differs = found.expect("a model of the query shows a difference").0;
    let inputs =
        problem.setting.codes[SOURCE].function.parameters().map(|id| replay.input(id)).collect();
    let (source, target) =
        (replay.steps(SOURCE, &problem.source), replay.steps(TARGET, &problem.target));
    let differences = if differs == Difference::Memory { replay.differences() } else { Vec::new() };
    Counterexample {
        differs,
        inputs,
        memory: replay.memory(),
        source,
        target,
        differences,
        source_has_choices,
    }
}

/// Moves each variable to a small number or a corner, or else clears bits of it.
fn shrink(problem: &Problem, model: &mut Model) {
    let (f, goal) = (&problem.world.f, problem.query.goal);
    let mut tries = SHRINK_WORK / f.len();
    let mut variables: Vec<Expr> = model.keys().copied().collect();
    variables.sort_by_key(|&variable| (f.width(variable), variable));
    for variable in variables {
        let width = f.width(variable);
        let mut keep = |model: &mut Model, value: u128| {
            let old = model.insert(variable, value).unwrap_or(0);
            tries = tries.saturating_sub(1);
            let works = old == value || (tries > 0 && f.evaluate(model)[goal.index()] == 1);
            if !works {
                model.insert(variable, old);
            }
            works
        };
        let simple = [0, 1, 2, 3, u128::MAX, u128::MAX - 1, sign_bit(width), sign_bit(width) - 1];
        if !simple.into_iter().any(|value| keep(model, value & mask(width))) {
            for bit in (0..width).rev() {
                keep(model, model[&variable] & !(1 << bit));
            }
        }
    }
}

struct Replay<'a> {
    problem: &'a Problem<'a>,
    values: Vec<u128>,
    /// The numbers of the blocks that have been named, in that order.
    blocks: Vec<u32>,
}

fn note(text: String, values: Vec<Shown>) -> Step {
    Step { text, is_vector: values.len() > 1, values, stops: None }
}

impl Replay<'_> {
    fn of(&self, expr: Expr) -> u128 {
        self.values[expr.index()]
    }

    fn holds(&self, condition: Expr) -> bool {
        self.of(condition) == 1
    }

    fn extent(&self, number: u32) -> Option<Extent> {
        let blocks = &self.problem.world.blocks;
        let unknown = || {
            blocks
                .unknown
                .iter()
                .find(|it| number > 0 && self.of(it.0) == number.into())
                .map(|it| it.1)
        };
        blocks.get(number).map(|it| it.extent).or_else(unknown)
    }

    fn name(&mut self, number: u32) -> String {
        if number > 0 && !self.blocks.contains(&number) {
            self.blocks.push(number);
        }
        let blocks = &self.problem.world.blocks;
        match (number, blocks.get(number)) {
            (0, _) => "null".into(),
            (_, Some(known)) => known.name.clone(),
            _ => format!(
                "block {}",
                1 + self
                    .blocks
                    .iter()
                    .take_while(|&&it| it != number)
                    .filter(|&&it| blocks.get(it).is_none())
                    .count()
            ),
        }
    }

    /// From the start of a block, or zero if nothing depends on where that is.
    fn offset(&self, number: u32, address: u128, width: u32) -> i128 {
        let start = self
            .extent(number)
            .map_or(if number == 0 { 0 } else { address }, |it| self.of(it.start));
        to_signed(width, address.wrapping_sub(start) & mask(width))
    }

    fn show(&mut self, value: Val<Expr>, field: Option<&Field>) -> Shown {
        let (bits, width) = (self.of(value.bits), self.problem.world.f.width(value.bits));
        if self.holds(value.poison) {
            return Shown::Poison;
        }
        if field.is_none_or(|it| it.space.is_none()) {
            return Shown::number(width, bits);
        }
        let width = width - PROVENANCE_BITS;
        let (number, address) = ((bits >> width & mask(BLOCK_BITS)) as u32, bits & mask(width));
        let offset = self.offset(number, address, width).to_string();
        Shown::Pointer { block: self.name(number), offset, address: format!("{address:#x}") }
    }

    fn show_input(&mut self, input: Input, field: Option<&Field>) -> Shown {
        match self.holds(input.undef) && !self.holds(input.poison) {
            true => Shown::Undef,
            false => self.show(Val { bits: input.bits, poison: input.poison }, field),
        }
    }

    fn input(&mut self, id: InstId) -> Step {
        let (code, inputs) =
            (self.problem.setting.codes[SOURCE], &self.problem.setting.arguments[id.index()]);
        let values = inputs
            .iter()
            .zip(&code[id].ty.fields)
            .map(|(&it, field)| self.show_input(it, Some(field)))
            .collect();
        let text = format!("{} {}", code[id].ty, code.function.display_name(id));
        Step { text, values, stops: None, is_vector: code[id].ty.lanes().is_some() }
    }

    fn steps(&mut self, side: usize, run: &Record) -> Vec<Step> {
        let (mut steps, function) = (Vec::new(), self.problem.setting.codes[side].function);
        for step in &run.steps {
            let stops = match self.holds(step.ub) {
                _ if !self.holds(step.reach) => continue,
                true => Some(Stop::Ub),
                false => (!self.holds(step.continues) && function[step.id].labels.is_empty())
                    .then_some(Stop::DoesNotReturn),
            };
            let fields = step.value.iter().flat_map(|it| it.fields.iter().zip(&it.ty.fields));
            let text = match function[step.id].kind {
                // A parameter is worth a line when its attributes have had an effect.
                Kind::Parameter => {
                    let mut pairs =
                        self.problem.setting.arguments[step.id.index()].iter().zip(fields.clone());
                    if stops.is_none()
                        && !pairs.any(|(a, b)| self.holds(b.0.poison) && !self.holds(a.poison))
                    {
                        continue;
                    }
                    format!("parameter {}", function.display_name(step.id))
                }
                _ => function.text(step.id),
            };
            let values = fields
                .filter(|_| stops.is_none())
                .map(|(&it, field)| self.show(it, Some(field)))
                .collect();
            let is_vector = step.value.as_ref().is_some_and(|it| it.ty.lanes().is_some());
            steps.push(Step { text, values, stops, is_vector });
            self.name_globals(side, step.id);
            if stops.is_some() {
                break;
            }
        }
        steps
    }

    /// What an instruction reads of a global is part of the input too.
    fn name_globals(&mut self, side: usize, id: InstId) {
        let problem = self.problem;
        for argument in &problem.setting.codes[side][id].arguments {
            argument.for_each_global(&mut |name, ty| {
                let width = ty.fields[0].bits();
                if let Some(&pointer) =
                    problem.world.blocks.name_to_pointer.get(&(name.into(), width))
                {
                    self.name((self.of(pointer) >> width & mask(BLOCK_BITS)) as u32);
                }
            });
        }
    }

    /// The block and the offset of a place.
    fn locate(&self, place: Place) -> (u32, i128) {
        let (number, width) =
            (self.of(place.block) as u32, self.problem.world.f.width(place.address));
        (number, self.offset(number, self.of(place.address), width))
    }

    /// One step for each run of neighbouring bytes.
    fn byte_runs(&mut self, prefix: &str, bytes: Vec<((u32, i128), Input)>) -> Vec<Step> {
        let bytes = bytes.into_iter().unique_by(|it| it.0).sorted_by_key(|it| it.0).collect_vec();
        let run = |run: &[((u32, i128), Input)]| {
            let (number, offset) = run[0].0;
            note(
                format!("{prefix}{} + {offset}", self.name(number)),
                run.iter().map(|it| self.show_input(it.1, None)).collect(),
            )
        };
        bytes.chunk_by(|a, b| (a.0.0, a.0.1 + 1) == b.0).map(run).collect()
    }

    /// The bytes that differ where the two memories first do.
    fn differences(&mut self) -> Vec<Step> {
        let probes =
            self.problem.target.probes.iter().filter(|it| self.holds(it.differs)).collect_vec();
        let sides = [("source: ", SOURCE), ("target: ", TARGET)].map(|(prefix, side)| {
            let byte = |it: &&Probe| (self.locate(it.place), it.bytes[side]);
            let bytes = probes.iter().map(byte).collect();
            self.byte_runs(prefix, bytes)
        });
        sides.into_iter().flatten().collect()
    }

    /// Each block that has been named, and the bytes of it that were read as they were at the start.
    fn memory(&mut self) -> Vec<Step> {
        let (mut steps, world) = (Vec::new(), &self.problem.world);
        for number in self.blocks.clone() {
            let Some(extent) = self.extent(number) else { continue };
            let (start, size) =
                (self.of(extent.start), self.of(extent.end).wrapping_sub(self.of(extent.start)));
            let kind = if self.holds(extent.is_writable) { "" } else { ", read-only" };
            steps.push(note(
                format!("{}: {size} bytes at {start:#x}{kind}", self.name(number)),
                Vec::new(),
            ));
            let byte = |(place, cell): &(Place, Cell)| {
                (
                    self.locate(*place),
                    Input {
                        bits: cell.bytes.data,
                        poison: cell.bytes.poison,
                        undef: cell.vague.varies,
                    },
                )
            };
            let is_inside =
                |it: &((u32, i128), Input)| it.0.0 == number && (0..size as i128).contains(&it.0.1);
            let bytes = world.initial_reads.iter().map(byte).filter(is_inside).collect();
            steps.extend(self.byte_runs("", bytes));
        }
        steps
    }
}
