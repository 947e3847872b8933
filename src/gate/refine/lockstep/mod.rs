//! Refinement of functions with memory, calls and loops, when both sides keep in step.
//!
//! Both sides have the same blocks, if need be after `align`, and perform the same effects in the same order. By induction
//! on a run, if every effect so far got refining operands, the target's next load, call result
//! or loop phi refines the source's. The target can only do worse with the source's value, so
//! one variable stands for both. What remains to prove is that each operand of an effect, each
//! branch and each phi input refines, and that the target adds no undefined behaviour.
//!
//! Invariant: facts come only from the source, and only from instructions that it must execute
//! if it gets to the point of the proof. Variables are free, so a failure refutes nothing.

mod align;
mod effects;
mod excerpt;
mod facts;
mod refine;
mod side;
mod source;
mod target;
mod unknown;

use rustc_hash::{FxHashMap, FxHashSet};

use self::facts::{Facts, Point};
use self::side::{Side, Symbols};
use self::source::Source;
use super::headers::{self, Bodies};
use super::report::{Method, UndefNote, Verdict};
use super::{Checked, Options, Pair};
use crate::ir::{BlockId, Correspondence, Function, Inst, InstId};
use crate::solve::Budget;

/// One function may need hundreds of queries, so each gets this part of the budget.
const SHARE: u32 = 8;

/// An error says what could not be matched or proved.
pub(super) fn check(pair: &Pair, options: Options, budget: Budget) -> Result<Checked, String> {
    headers::compare(pair, Bodies::Anything)?;
    if pair.comparison.layout_differs {
        return Err("the data layouts or named types differ".into());
    }
    let budget = Budget { solver_resources: budget.solver_resources / SHARE, ..budget };
    if same_control_flow(pair.source, pair.target) {
        return check_in_step(pair, options, budget, Vec::new());
    }
    let alone = Pair { target: pair.source, ..*pair };
    let mut lockstep = Lockstep::new(&alone, options, budget)?;
    let aligned = align::align(&mut lockstep, pair.source, pair.target);
    let [source, target] = &aligned.ok_or("the control flow differs")?;
    let scripts = lockstep.scripts.unwrap_or_default();
    check_in_step(&Pair { source, target, ..*pair }, options, budget, scripts)
}

/// `scripts` are those of the proofs so far.
fn check_in_step(
    pair: &Pair,
    options: Options,
    budget: Budget,
    mut scripts: Vec<String>,
) -> Result<Checked, String> {
    scripts.extend(Lockstep::run(pair, options, budget)?);
    let strict = Options { undef: true, keep_scripts: false, ..options };
    let failure = (!options.undef).then(|| Lockstep::run(pair, strict, budget).err()).flatten();
    let undef_note =
        failure.map(|reason| UndefNote { refuted: false, reason, repairs: Vec::new() });
    Ok((Verdict::Proved { method: Method::Lockstep, undef_note }, scripts))
}

fn same_control_flow(source: &Function, target: &Function) -> bool {
    let successors = |function: &Function, block| {
        function
            .terminator(block)
            .labels
            .iter()
            .map(|label| label.0)
            .collect::<FxHashSet<BlockId>>()
    };
    // Addresses of blocks are compared by their text, so it must name the same blocks.
    let mut jumps = source.cfg.order().iter().map(|&block| source.terminator(block));
    let same_labels =
        |jump: &Inst| jump.labels.iter().all(|it| source.label(it.0) == target.label(it.0));
    source.blocks.len() == target.blocks.len()
        && jumps.all(|jump| jump.opcode != "indirectbr" || same_labels(jump))
        && source
            .cfg
            .order()
            .iter()
            .all(|&block| successors(source, block) == successors(target, block))
}

struct Lockstep<'a> {
    pair: &'a Pair<'a>,
    symbols: Symbols<'a>,
    source: Source<'a>,
    facts: Facts,
    target: Side<'a>,
    /// Values of the target that refine a value of the source, and have taken its formula.
    partners: FxHashMap<InstId, InstId>,
    claimed: FxHashSet<InstId>,
    /// Where a source value and a target value have been compared, and with what result.
    attempts: FxHashMap<(InstId, InstId), Vec<(Point, bool)>>,
    nodes: Correspondence<'a>,
    /// A value that may be undef and whose second use stopped a proof.
    read_twice: Option<String>,
    budget: Budget,
    timeouts: u32,
    scripts: Option<Vec<String>>,
}

impl<'a> Lockstep<'a> {
    fn run(pair: &'a Pair<'a>, options: Options, budget: Budget) -> Result<Vec<String>, String> {
        let mut lockstep = Lockstep::new(pair, options, budget)?;
        lockstep.follow()?;
        Ok(lockstep.scripts.unwrap_or_default())
    }

    fn new(pair: &'a Pair<'a>, options: Options, budget: Budget) -> Result<Lockstep<'a>, String> {
        let mut symbols = Symbols::default();
        let (source, facts) = Source::encode(&mut symbols, pair, options.undef)?;
        Ok(Lockstep {
            pair,
            symbols,
            source,
            facts,
            target: Side::new(pair.target, options.undef),
            partners: FxHashMap::default(),
            claimed: FxHashSet::default(),
            attempts: FxHashMap::default(),
            nodes: Correspondence::default(),
            read_twice: None,
            budget,
            timeouts: 0,
            scripts: options.keep_scripts.then(Vec::new),
        })
    }
}
