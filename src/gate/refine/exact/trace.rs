//! A model as small inputs and the two runs on them.

use super::encode::Run;
use super::problem::Problem;
use crate::gate::refine::Pair;
use crate::gate::refine::report::{Counterexample, Shown, Step, Stop};
use crate::ir::{Function, Kind};
use crate::semantics::{Domain, Val, mask, sign_bit};
use crate::solve::{Expr, Model};

/// Evaluations of one expression that shrinking may spend.
const SHRINK_WORK: usize = 2_000_000;

/// Replays `model` in the evaluator, which must confirm a difference.
pub(super) fn counterexample(pair: &Pair, problem: &Problem, mut model: Model) -> Counterexample {
    let source_has_choices = !problem.query.for_all.is_empty();
    if !source_has_choices {
        shrink(problem, &mut model);
    }
    let replay = Replay { problem, values: problem.world.formula.evaluate(&model) };
    let found = problem.differences.iter().find(|it| replay.holds(it.1));
    let input = |id: crate::ir::InstId| {
        let fields = problem.world.arguments[id.index()].iter().map(|it| {
            if replay.holds(it.undef) && !replay.holds(it.poison) {
                return Shown::Undef;
            }
            replay.show(Val { bits: it.bits, poison: it.poison })
        });
        let spelled_type = &pair.interfaces[0].parameters[id.index()].spelled_type;
        let text = format!("{spelled_type} {}", pair.source.display_name(id));
        Step {
            text,
            values: fields.collect(),
            stops: None,
            is_vector: pair.source[id].ty.lanes().is_some(),
        }
    };
    let integers = pair
        .source
        .parameters()
        .filter(|&id| crate::gate::refine::values::is_integral(&pair.source[id].ty));
    Counterexample {
        memory: Vec::new(),
        differences: Vec::new(),
        differs: found.expect("a model of the query shows a difference").0,
        inputs: integers.map(input).collect(),
        source: replay.steps(pair.source, &problem.source),
        target: replay.steps(pair.target, &problem.target),
        source_has_choices,
    }
}

/// Moves each variable to a small number or a corner, or else clears bits of it.
fn shrink(problem: &Problem, model: &mut Model) {
    let (f, goal) = (&problem.world.formula, problem.query.goal);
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
    problem: &'a Problem,
    values: Vec<u128>,
}

impl Replay<'_> {
    fn holds(&self, condition: Expr) -> bool {
        self.values[condition.index()] == 1
    }

    fn show(&self, value: Val<Expr>) -> Shown {
        if self.holds(value.poison) {
            return Shown::Poison;
        }
        Shown::number(self.problem.world.formula.width(value.bits), self.values[value.bits.index()])
    }

    fn steps(&self, function: &Function, run: &Run) -> Vec<Step> {
        let mut steps = Vec::new();
        for step in run.steps.iter().filter(|step| self.holds(step.reach)) {
            let stops = if self.holds(step.ub) {
                Some(Stop::Ub)
            } else {
                (!self.holds(step.continues)).then_some(Stop::DoesNotReturn)
            };
            let inst = &function[step.id];
            let text = match inst.kind {
                // A parameter is worth a line when its attributes have had an effect.
                Kind::Parameter => {
                    let inputs = &self.problem.world.arguments[step.id.index()];
                    let mut fields = inputs.iter().zip(&step.value);
                    if stops.is_none()
                        && !fields.any(|(a, b)| self.holds(b.poison) && !self.holds(a.poison))
                    {
                        continue;
                    }
                    format!("parameter {}", function.display_name(step.id))
                }
                _ => function.text(step.id),
            };
            let values = step.value.iter().filter(|_| stops.is_none()).map(|&it| self.show(it));
            let ty = if inst.kind == Kind::Ret { &function.return_type } else { &inst.ty };
            steps.push(Step {
                text,
                values: values.collect(),
                stops,
                is_vector: ty.lanes().is_some(),
            });
            if stops.is_some() {
                break;
            }
        }
        steps
    }
}
