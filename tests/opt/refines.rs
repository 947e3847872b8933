//! Compares two functions by running them on telling inputs.
//!
//! Invariant: a fault is reported only after every run of the old function has been tried.

use fastrand::Rng;

use crate::generate::number;
use crate::interpret::{Choices, End, Function, Lane, Trace, Value};

const INPUTS: usize = 300;
/// Of instructions for one pair of functions, so that long loops get fewer inputs.
const STEPS: usize = 60_000;
const RUNS_OF_A_WALK: usize = 300;

pub struct Pair<'a> {
    pub old: Function<'a>,
    pub new: Function<'a>,
    pub is_big_endian: bool,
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
    /// The old function ran too long, or had too many choices.
    pub undecided: usize,
}

impl Pair<'_> {
    /// Describes an input on which the new function does what the old one cannot.
    pub fn fault(&self, rng: &mut Rng, tally: &mut Tally) -> Option<String> {
        let mut steps = 0;
        for _ in 0..INPUTS {
            let inputs = inputs(&self.old, rng);
            for mut choices in [Choices::default(), Choices::random(rng)] {
                let new = self.new.run(&inputs, self.is_big_endian, &mut choices);
                steps += new.steps;
                if let Some(old) = self.contradict(&inputs, &new, &choices, tally, &mut steps) {
                    return Some(format!("on {inputs:x?}\nold: {old:x?}\nnew: {new:x?}"));
                } else if steps > STEPS {
                    return None;
                } else if choices.runs() == 1 {
                    break;
                }
            }
        }
        None
    }

    /// A run of the old function, if none of them allows `new`.
    fn contradict(
        &self,
        inputs: &[Value],
        new: &Trace,
        taken: &Choices,
        tally: &mut Tally,
        steps: &mut usize,
    ) -> Option<Trace> {
        let (mut guess, mut walk) = (taken.again(), Choices::default());
        for run in 0..RUNS_OF_A_WALK {
            let choices = if run == 0 { &mut guess } else { &mut walk };
            let old = self.old.run(inputs, self.is_big_endian, choices);
            *steps += old.steps;
            let allows = |(old, new): (&Lane, &Lane)| old.is_none() || old == new;
            if old.end == End::Undefined {
                tally.undefined += 1;
                return None;
            } else if old.end == End::OutOfFuel {
                if !self.must_hang || matches!(new.end, End::OutOfFuel | End::Undefined) {
                    break;
                }
            } else if (old.end, old.effects.len()) == (new.end, new.effects.len())
                && old.effects.iter().zip(&new.effects).all(allows)
            {
                tally.matched += 1;
                return None;
            }
            if run > 0 && (walk.runs() > RUNS_OF_A_WALK || walk.is_partial) {
                break;
            } else if run > 0 && !walk.advance() {
                return Some(old);
            }
        }
        tally.undecided += 1;
        None
    }
}

pub fn inputs(function: &Function, rng: &mut Rng) -> Vec<Value> {
    let mut known = function.constants();
    let poison_odds = rng.choice([8, 1000, 1000, 1000]).unwrap();
    let mut inputs = Vec::new();
    for ty in function.parameters() {
        let mut lanes = Value::new();
        for _ in 0..ty.count() {
            known.push((ty.element(), number(rng, ty, &known)));
            lanes.push(known.last().map(|it| it.1).filter(|_| rng.u32(..poison_odds) > 0));
        }
        inputs.push(lanes);
    }
    inputs
}
