//! Compares two functions by running them on telling inputs.
//!
//! Invariant: a fault is reported only after every run of the old function has been tried.

use fastrand::Rng;

use crate::inputs::{inputs, tighten, varied};
use crate::interpret::{Choices, End, Function, Inputs, Side, Trace};

const INPUTS: usize = 300;
/// These take longer, and more of them are defined.
const INPUTS_WITH_MEMORY: usize = 150;
/// Of instructions for one pair of functions, so that long loops get fewer inputs.
const STEPS: usize = 60_000;
const RUNS_OF_A_WALK: usize = 300;

pub struct Pair<'a> {
    pub old: Function<'a>,
    pub new: Function<'a>,
    /// Whether an old function that is out of fuel will never end, and must not.
    pub must_hang: bool,
}

/// How many runs of new functions ended in each way.
#[derive(Default)]
pub struct Tally {
    /// Some defined run of the old function allows it.
    pub matched: usize,
    /// The old function has undefined behavior.
    pub undefined: usize,
    /// The old function ran too long, had too many choices, or may be undefined through undef.
    pub undecided: usize,
}

impl<'a> Pair<'a> {
    /// Describes an input on which the new function does what the old one cannot.
    pub fn fault(&self, rng: &mut Rng, tally: &mut Tally) -> Option<String> {
        let (mut steps, mut defined) = (0, Vec::new());
        for _ in 0..if self.old.has_memory() { INPUTS_WITH_MEMORY } else { INPUTS } {
            let Some(inputs) = self.inputs(&mut defined, rng) else {
                tally.undefined += 1;
                continue;
            };
            for mut choices in [Choices::default(), Choices::random(rng)] {
                let new = self.new.run(Side::New, &inputs, &mut choices);
                steps += new.steps;
                if let Some(fault) = self.contradict(&inputs, &new, &choices, tally, &mut steps) {
                    return Some(format!("{fault}\non {inputs:x?}"));
                } else if steps > STEPS {
                    return None;
                } else if choices.runs() == 1 {
                    break;
                }
            }
        }
        None
    }

    /// Most inputs with memory are undefined, so one that is not gives rise to others like it.
    fn inputs(&self, defined: &mut Vec<Inputs<'a>>, rng: &mut Rng) -> Option<Inputs<'a>> {
        let mut inputs = match rng.choice(&*defined).filter(|_| rng.u8(..3) > 0) {
            Some(parent) => varied(&self.old, parent, rng),
            None => inputs(&self.old, &self.new, rng),
        };
        if !inputs.blocks.is_empty() {
            let mut run = self.old.run(Side::Old, &inputs, &mut Choices::default());
            if run.end == End::Undefined {
                return None;
            }
            defined.push(inputs.clone());
            if rng.u8(..3) == 0 {
                tighten(&mut inputs, &run);
                run = self.old.run(Side::Old, &inputs, &mut Choices::default());
            }
            inputs.limits = run.used;
        }
        Some(inputs)
    }

    /// What a run of the old function objects to, if none of them allows `new`.
    fn contradict(
        &self,
        inputs: &Inputs<'a>,
        new: &Trace,
        taken: &Choices,
        tally: &mut Tally,
        steps: &mut usize,
    ) -> Option<String> {
        let (mut guess, mut walk) = (taken.again(), Choices::default());
        for run in 0..RUNS_OF_A_WALK {
            let choices = if run == 0 { &mut guess } else { &mut walk };
            let old = self.old.run(Side::Old, inputs, choices);
            *steps += old.steps;
            if old.end == End::Undefined && !old.is_widened {
                tally.undefined += 1;
                return None;
            }
            let is_open = match new.end {
                End::OutOfFuel => !old.is_idle || !new.is_idle,
                end => end == End::Undefined,
            };
            if old.end == End::Undefined
                || old.end == End::OutOfFuel && (is_open || !self.must_hang)
            {
                break;
            }
            let Some(objection) = old.objection(new) else {
                tally.matched += 1;
                return None;
            };
            if run > 0 && (walk.runs() > RUNS_OF_A_WALK || walk.is_partial) {
                break;
            } else if run > 0 && !walk.advance() {
                return Some(objection);
            }
        }
        tally.undecided += 1;
        None
    }
}
