//! Advice on peeling: a minimum or maximum of a counter and a bound, once the counter has passed.
//!
//! The counter is proved to be past the bound after so many trips, and to stay there.

use itertools::Itertools;

use crate::gate::region::{Claim, Context, operation};
use crate::ir::{BlockId, Function, InstId, Kind, Operand, Value};
use crate::optimize::report::Peeling;
use crate::search::flow::offset;
use crate::semantics::term::TermId;
use crate::semantics::{Flags, Op, sign_bit};

/// More than this is not "a few".
const MAX_PEELED: u32 = 8;
/// How many casts and constant offsets may lie between the phi and the minimum.
const MAX_STEPS: usize = 3;

pub(crate) fn peeling(function: &Function) -> Vec<Peeling> {
    let looping = function.cfg.order().iter().filter(|&&it| function.cfg.header(it).is_some());
    let is_extremum = |id: &InstId| {
        matches!(
            function[*id].kind,
            Kind::Op(Op::SMin | Op::SMax | Op::UMin | Op::UMax | Op::USubSat, _)
        )
    };
    let roots = looping.flat_map(|&block| function.instructions(block)).filter(is_extremum);
    let sides = roots.cartesian_product([0, 1]);
    let races = sides.filter_map(|(root, side)| Race::of(function, root, side)).collect_vec();
    if races.is_empty() {
        return Vec::new();
    }
    let context = Context::of(function);
    races.iter().filter_map(|race| race.advice(&context)).collect()
}

/// A counter that may overtake a bound.
struct Race<'r> {
    function: &'r Function<'r>,
    root: InstId,
    /// The operand of `root` that moves, and the one that does not.
    runner: &'r Operand,
    bound: &'r Operand,
    /// From the runner down to just before the phi.
    steps: Vec<InstId>,
    phi: InstId,
    /// The predecessors of the header, the one from outside first.
    edges: [BlockId; 2],
    stride: u128,
}

impl<'r> Race<'r> {
    fn of(function: &'r Function<'r>, root: InstId, side: usize) -> Option<Race<'r>> {
        let (cfg, operands) = (&function.cfg, &function[root].operands);
        let (runner, bound) = (&operands[side], &operands[1 - side]);
        let (mut phi, mut steps) = (runner.inst()?, Vec::new());
        while function[phi].kind != Kind::Phi {
            steps.push(Some(phi).filter(|_| steps.len() < MAX_STEPS)?);
            phi = match operation(function, phi)? {
                (Op::ZExt | Op::SExt | Op::Trunc, _, [base]) => base.inst()?,
                _ => offset(function, phi)?.0,
            };
        }
        let header = function[phi].block;
        let edges: [BlockId; 2] = cfg.predecessors(header).collect_array()?;
        let (base, stride) = offset(function, function[phi].input(edges[1]).inst()?)?;
        let mut outer = std::iter::successors(cfg.header(function[root].block), |&it| {
            cfg.header(cfg.immediate_dominator(it)?)
        });
        let is_counter =
            base == phi && !cfg.is_backward(edges[0], header) && outer.contains(&header);
        let is_known = function[phi].input(edges[0]).value != Value::Other;
        (is_counter && is_known && function.is_fixed_before(bound.value, header)).then_some(Race {
            function,
            root,
            runner,
            bound,
            steps,
            phi,
            edges,
            stride,
        })
    }

    fn advice(&self, context: &Context) -> Option<Peeling> {
        let function = self.function;
        let is_past = |trips: &u32| self.is_past_after(context, *trips).is_some();
        let iterations = is_past(&MAX_PEELED).then(|| (0..=MAX_PEELED).find(is_past))??;
        self.stays_past(context).filter(|()| iterations > 0)?;
        let [runner, bound] =
            [self.runner, self.bound].map(|it| function.display_value(&it.ty, it.value));
        let (greater, less) = if self.rises() { (runner, bound) } else { (bound, runner) };
        let runs_first = std::ptr::eq(self.runner, &function[self.root].operands[0]);
        let result = match function[self.root].kind {
            Kind::Op(Op::SMax | Op::UMax, _) => greater,
            // This is what becomes of a maximum of a difference and zero.
            Kind::Op(Op::USubSat, _) if runs_first == self.rises() => format!("{greater} - {less}"),
            Kind::Op(Op::USubSat, _) => "0".to_string(),
            _ => less,
        };
        Some(Peeling {
            root: function.display_name(self.root),
            source: function.source_place(self.root),
            header: function.display_label(function[self.phi].block),
            iterations,
            result,
        })
    }

    fn rises(&self) -> bool {
        self.function[self.phi].ty.width().is_some_and(|width| self.stride & sign_bit(width) == 0)
    }

    fn is_past_after(&self, context: &Context, trips: u32) -> Option<()> {
        let (function, phi) = (self.function, &self.function[self.phi]);
        let (mut claim, width) = (Claim::new(function, context), phi.ty.width()?);
        let mut counter = claim.value(width, phi.input(self.edges[0]).value, 2);
        let (_, flags, _) = operation(function, phi.input(self.edges[1]).inst()?)?;
        let distance = claim.constant(width, self.stride.wrapping_mul(trips.into()));
        // Steps that do not wrap one by one do not wrap together.
        let flags = if self.rises() { flags } else { flags & Flags::NSW };
        counter = claim.operation(Op::Add, flags, width, &[counter, distance]);
        let truth = self.is_past(&mut claim, counter)?;
        claim.given(&context.facts_on(function, self.edges[0], phi.block));
        claim.holds_of_numbers(truth).map(drop)
    }

    fn stays_past(&self, context: &Context) -> Option<()> {
        let (function, phi) = (self.function, &self.function[self.phi]);
        let (mut claim, width) = (Claim::new(function, context), phi.ty.width()?);
        let counters = [Value::Inst(self.phi), phi.input(self.edges[1]).value]
            .map(|it| claim.value(width, it, 1));
        let [now, next] = counters.map(|counter| self.is_past(&mut claim, counter));
        let implied = claim.compare(Op::Ule, [now?, next?]);
        claim.given(&context.facts_on(function, self.edges[1], phi.block));
        claim.holds_of_numbers(implied).map(drop)
    }

    /// Whether the runner has reached the bound when the phi is `counter`.
    fn is_past(&self, claim: &mut Claim, counter: TermId) -> Option<TermId> {
        let mut runner = counter;
        for &step in self.steps.iter().rev() {
            let ((op, flags, args), width) =
                (operation(self.function, step)?, self.function[step].ty.width()?);
            let term = |it: &Operand| {
                if it.inst().is_some() { runner } else { claim.value(width, it.value, 0) }
            };
            let args = args.iter().map(term).collect_vec();
            runner = claim.operation(op, flags, width, &args);
        }
        let bound = claim.value(self.bound.ty.width()?, self.bound.value, 2);
        let is_signed = matches!(self.function[self.root].kind, Kind::Op(Op::SMin | Op::SMax, _));
        let sides = if self.rises() { [bound, runner] } else { [runner, bound] };
        Some(claim.compare(if is_signed { Op::Sle } else { Op::Ule }, sides))
    }
}
