//! Checks that one function refines another.
//!
//! One encoder serves two ways to check. `lockstep` proves piece by piece, and loops by induction;
//! a step that fails there refutes nothing. `exact` asks one question about whole runs.
//!
//! Invariant: "refuted" comes only from `exact`, with a counterexample that was replayed.

mod arithmetic;
mod code;
mod digest;
mod encode;
mod exact;
pub(crate) mod headers;
mod licence;
mod lockstep;
mod model;
mod pair;
pub(crate) mod report;
mod x86;

use std::time::Instant;

use bstr::ByteSlice;
pub(crate) use code::effects::{Effects, READ, WRITE};
pub(crate) use pair::{Options, Pair};
use report::{Method, Verdict};

use self::code::function::Code;
use self::exact::Solver;
use crate::ir::typed::Reader;

/// An exact check of a longer function may never end, where lockstep takes it piece by piece.
const LONG_FUNCTION: usize = 24;
/// What all queries of a lockstep proof may spend, in the units of `Effort`: for a few seconds, and
/// for a first look.
const WORK: u64 = 160_000_000;
const BRIEF_WORK: u64 = 3_000_000;
/// Reading a memory recurses once for each join, so a longer function gets a stack of its own.
const SHALLOW_FUNCTION: usize = 400;
const DEEP_STACK: usize = 1 << 28;

/// A verdict, and the SMT-LIB scripts that it rests on if the options keep them.
type Checked = (Verdict, Vec<String>);

pub(crate) fn check(pair: &Pair, options: Options) -> Checked {
    let run =
        || decide(pair, options).unwrap_or_else(|reason| (Verdict::Unknown { reason }, Vec::new()));
    if pair.source.instruction_count().max(pair.target.instruction_count()) <= SHALLOW_FUNCTION {
        return run();
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(DEEP_STACK).spawn_scoped(scope, run);
        thread
            .expect("a thread can be started")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// An error says why the verdict is unknown.
fn decide(pair: &Pair, options: Options) -> Result<Checked, String> {
    if !headers::same_types(pair) {
        return Err("the signatures differ".into());
    }
    let deadline = options.timeout.map(|time| Instant::now() + time);
    let [old, new] = readers(pair);
    let codes = [&Code::new(pair.source, old)?, &Code::new(pair.target, new)?];
    compare_modules(pair, codes)?;
    headers::compare_conventions(codes)?;
    let obstacle = headers::unproved_promise(codes).or_else(|| {
        let flag = licence::gained(pair.source, pair.target)?;
        Some(format!("the target may have{} where the source has not", flag.spelled()))
    });
    let exactly_with = |solver| exact::check(codes, options, deadline, obstacle.is_none(), solver);
    let in_step_with = |work| {
        let scripts = lockstep::prove(codes, options, deadline, work)?;
        Ok((Verdict::Proved { method: Method::Lockstep, undef_note: None }, scripts))
    };
    let work = if options.timeout.is_some() { u64::MAX } else { WORK };
    let (exactly, in_step) = (|| exactly_with(Solver::Asked), || in_step_with(work));
    let is_short = codes.iter().all(|it| it.is_numeric() && !it.has_loops())
        && pair.source.instruction_count() <= LONG_FUNCTION;
    match &obstacle {
        Some(obstacle) => exactly().map_err(|_| obstacle.clone()),
        // Undef needs a quantifier, with which Z3 may take minutes over a change that lockstep
        // finds plain.
        None if is_short && options.undef => exactly_with(Solver::Spared)
            .or_else(|_| in_step_with(BRIEF_WORK))
            .or_else(|_: String| exactly())
            .or_else(|reason| in_step().map_err(|_: String| reason)),
        None if is_short => exactly().or_else(|reason| in_step().map_err(|_: String| reason)),
        None => in_step().or_else(|failure: String| {
            exactly().map_err(|reason| {
                if reason == failure { reason } else { format!("{failure}; {reason}") }
            })
        }),
    }
}

/// The source may rely on what a callee is proved to promise in the second module.
fn readers<'a>(pair: &Pair<'a>) -> [Reader<'a>; 2] {
    let [mut old, mut new] = [pair.source, pair.target].map(|it| Reader::new(it.module));
    let ids = pair.source.cfg.order().iter().flat_map(|&it| pair.source.instructions(it));
    for name in ids.flat_map(|id| pair.source.globals(id)) {
        if pair.comparison.is_checked_apart(&name) {
            old.take_header(&mut new, &name);
        }
    }
    [old, new]
}

/// An error names what the two functions refer to, and their modules do not agree on.
fn compare_modules(pair: &Pair, codes: [&Code; 2]) -> Result<(), String> {
    let comparison = pair.comparison;
    let knows_layout = codes.map(|it| it.layout.is_known);
    let is_inferred = knows_layout[0] != knows_layout[1];
    if (comparison.layout_differs || is_inferred)
        && !codes.iter().all(|it| it.is_numeric() && !it.has_vectors())
    {
        return Err("the data layouts or named types differ".into());
    }
    let mut names =
        codes.iter().flat_map(|code| code.ids.iter().flat_map(|&id| code.function.globals(id)));
    match names.find(|it| comparison.has_changed(it) && !comparison.is_checked_apart(it)) {
        Some(name) => Err(format!("the declarations of `@{}` differ", name.as_bstr())),
        None => Ok(()),
    }
}
