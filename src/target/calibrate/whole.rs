//! Measures the operators on floats and on common vector types, and the moves between lanes.
//!
//! Invariant: these rows depend on no other part of a table, so they can be added to an old one.

use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

use super::crossings::crossings;
use super::probe::{Compiler, Probe};
use super::sheet::{Experiment, Sheet, Typed};
use super::timing::Timer;
use crate::error::Error;
use crate::ir::Type;
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Flags, Form, Op, Shape, Sort};
use crate::target::Use;
use crate::target::pattern::Pattern;
use crate::target::table::Row;
use crate::target::whole::offers;

/// The lanes and the width of each, for vectors of 64, 128 and 256 bits.
const VECTORS: [(u32, u32); 10] =
    [(2, 32), (2, 64), (4, 16), (4, 32), (4, 64), (8, 8), (8, 16), (8, 32), (16, 8), (16, 16)];

const EXTREMA: [Op; 6] =
    [Op::MinNum, Op::MaxNum, Op::Minimum, Op::Maximum, Op::MinimumNum, Op::MaximumNum];
const PROMISES: [Flags; 3] = [Flags::empty(), Flags::NNAN, Flags::NNAN.union(Flags::NSZ)];

/// Code longer than this is no matter of cycles, and is not simulated.
const MAX_TIMED: usize = 32;

pub(super) fn rows(
    compiler: &Compiler,
    timer: Option<&Timer>,
) -> Result<FxHashMap<Pattern, Row>, Error> {
    let scalars = [16, 32, 64].map(|width| (1, width));
    let lanewise = scalars.into_iter().chain(VECTORS).flat_map(|(n, width)| lanewise(n, width));
    let all = lanewise.chain(VECTORS.into_iter().flat_map(|(n, width)| crossings(n, width)));
    let mut experiments = all.unique_by(|it| it.0).collect_vec();

    // A target that cannot even pass a type is not asked about its operators.
    let frames = experiments.iter().map(|it| it.1[1].clone()).unique().collect_vec();
    let codes = compiler.compile(&frames)?;
    let frame_of = |it: &Experiment| frames.iter().position(|frame| *frame == it.1[1]);
    experiments.retain(|it| frame_of(it).is_some_and(|at| codes[at].is_some()));
    let sheets = experiments.iter().map(|it| it.1[0].clone()).collect_vec();
    let codes = [codes, compiler.compile(&sheets)?].concat();

    let short = codes.iter().map(|code| code.clone().filter(|it| it.instructions <= MAX_TIMED));
    let cycles = timer.map(|timer| timer.cycles(&short.collect_vec())).transpose()?;
    let row = |(at, experiment): (usize, &Experiment)| {
        let (own, frame) = (frames.len() + at, frame_of(experiment)?);
        let count = |at: usize| Some(codes[at].as_ref()?.instructions as i32);
        let size = 1000 * (count(own)? - count(frame)?).max(0);
        let timed = cycles.as_ref().filter(|_| size > 0).and_then(|cycles| {
            let (own, frame) = (cycles[own]?, cycles[frame].unwrap_or_default());
            Some(((own.0 - frame.0).max(0), (own.1 - frame.1).max(0)))
        });
        let (latency, throughput) = timed.unwrap_or((size, size));
        Some((experiment.0, Row { size, latency, throughput }))
    };
    Ok(experiments.iter().enumerate().filter_map(row).collect())
}

/// The operators that read or give `lanes` values of `width` bits. Scalar integers have other rows.
fn lanewise(lanes: u32, width: u32) -> Vec<Experiment> {
    let mut found = Vec::new();
    let has_floats = lanes == 1 || width >= 32;
    let widths =
        [8, 16, 32, 64].into_iter().filter(|&it| lanes == 1 || VECTORS.contains(&(lanes, it)));
    for &op in
        Op::LANEWISE.iter().filter(|&&op| is_measured(op, lanes) && (has_floats || !op.is_float()))
    {
        let pairs = match op.shape() {
            Shape::Widen | Shape::Narrow if !op.is_float() => {
                widths.clone().chain([1]).flat_map(|it| [(width, it), (it, width)]).collect_vec()
            }
            Shape::Widen | Shape::Narrow | Shape::Convert => {
                widths.clone().flat_map(|it| [(width, it), (it, width)]).collect()
            }
            Shape::Test => vec![(width, 1)],
            _ => vec![(width, width)],
        };
        let promises = &PROMISES[..if EXTREMA.contains(&op) { 3 } else { 1 }];
        for ((from, to), &flags) in
            iproduct!(pairs, promises).filter(|it| op.exists_at(it.0.0, it.0.1))
        {
            for constant in constants(op, from) {
                let mut program = Program::new(lanes, width);
                let sort = op.result_sort().unwrap_or_default();
                let operand = |at: usize| match constant.filter(|_| at + 1 == op.arity()) {
                    Some(bits) if op == Op::IsFPClass => program.class(bits),
                    Some(bits) => program.constant(op.operand_sort(at, sort), from, bits),
                    None if op == Op::Select && at == 0 => program.input(Sort::Integer, 1),
                    None => program.input(op.operand_sort(at, sort), from),
                };
                let args = (0..op.arity()).map(operand).collect_vec();
                let root = program.operation(op, flags, (sort, to), &args);
                found.extend(program.finish(root));
            }
        }
    }
    found.extend(has_floats.then(|| float_selects(lanes, width)).into_iter().flatten());
    found
}

fn is_measured(op: Op, lanes: u32) -> bool {
    let is_rare = op.form() == Form::Overflow
        || matches!(op, Op::UShlSat | Op::SShlSat | Op::SCmp | Op::UCmp | Op::FRem);
    !matches!(op, Op::Freeze | Op::Ldexp) && if lanes == 1 { op.is_float() } else { !is_rare }
}

/// The last operands to try: a variable, and constants where they change the code.
fn constants(op: Op, width: u32) -> Vec<Option<u128>> {
    match op {
        Op::IsFPClass => vec![Some(0x204)],
        Op::Mul | Op::UDiv | Op::SDiv | Op::URem | Op::SRem => vec![None, Some(4), Some(107)],
        Op::Shl | Op::LShr | Op::AShr | Op::FShl | Op::FShr => vec![None, Some(3)],
        _ if op.is_float() && op.arity() == 2 => vec![None, Some(ordinary(width))],
        _ => vec![None],
    }
}

/// Bits that are an ordinary number in the float format of `width` bits.
fn ordinary(width: u32) -> u128 {
    0x3c5 << (width - 12)
}

/// A choice of floats: by a given condition, by a compare of others, and by one of its own arms.
fn float_selects(lanes: u32, width: u32) -> Vec<Experiment> {
    let orders = [Op::FOlt, Op::FOle, Op::FUlt, Op::FUle];
    let tests = Op::LANEWISE.iter().filter(|op| op.form() == Form::FloatPredicate);
    let of_others = tests.map(|&test| (Some(test), [2, 3], Flags::empty(), None));
    let of_arms = iproduct!(orders.map(Some), [[0, 1], [1, 0]], PROMISES, [None, Some(0), Some(1)]);
    let select = |(test, arms, flags, constant): (Option<Op>, [usize; 2], Flags, Option<usize>)| {
        let mut program = Program::new(lanes, width);
        let count = arms[0].max(arms[1]) + 1;
        let value = |at: usize| match constant == Some(at) {
            true => program.constant(Sort::Float, width, ordinary(width)),
            false => program.input(Sort::Float, width),
        };
        let values = (0..count).map(value).collect_vec();
        let condition = match test {
            Some(test) => program.operation(test, flags, (Sort::Integer, 1), &values[..2]),
            None => program.input(Sort::Integer, 1),
        };
        let args = [condition, values[arms[0]], values[arms[1]]];
        let root = program.operation(Op::Select, flags, (Sort::Float, width), &args);
        program.finish(root)
    };
    of_others
        .chain(of_arms)
        .chain([(None, [0, 1], Flags::empty(), None)])
        .filter_map(select)
        .collect()
}

/// One program, both as terms, which name its row, and as text.
struct Program {
    lanes: u32,
    /// The width of the compares behind vectors of conditions.
    width: u32,
    probe: Probe,
    sheet: Sheet,
    values: Vec<Typed>,
    has_mask: bool,
}

impl Program {
    fn new(lanes: u32, width: u32) -> Program {
        let (probe, sheet, values) = Default::default();
        Program { lanes, width, probe, sheet, values, has_mask: false }
    }

    fn ty(&self, sort: Sort, width: u32) -> Type {
        Type::of(sort, width).with_lanes((self.lanes > 1).then_some(self.lanes))
    }

    fn input(&mut self, sort: Sort, width: u32) -> TermId {
        let is_mask = width == 1 && self.lanes > 1;
        let ty = self.ty(sort, if is_mask { self.width } else { width });
        self.values.push(if is_mask { self.sheet.compare(&ty) } else { self.sheet.parameter(&ty) });
        self.has_mask |= is_mask;
        self.probe.input(width)
    }

    fn constant(&mut self, sort: Sort, width: u32, bits: u128) -> TermId {
        self.values.push(Sheet::constant(&self.ty(sort, width), bits));
        self.probe.terms.constant(width, bits)
    }

    /// The operand of `is.fpclass`, which is one number for all lanes.
    fn class(&mut self, bits: u128) -> TermId {
        self.values.push(Sheet::constant(&Type::Int(32), bits));
        self.probe.terms.constant(32, bits)
    }

    fn operation(&mut self, op: Op, flags: Flags, result: (Sort, u32), args: &[TermId]) -> TermId {
        let typed = args.iter().map(|arg| self.values[arg.index()].clone()).collect_vec();
        let ty = self.ty(result.0, result.1);
        self.values.push(self.sheet.operation(op, flags, &ty, &typed));
        self.probe.terms.push(Term {
            head: Head::Op(op, flags),
            width: result.1,
            args: args.into(),
            lanes: None,
        })
    }

    fn finish(mut self, root: TermId) -> Option<Experiment> {
        self.probe.result = Some((root, Use::Value));
        let mut dag = self.probe.dag();
        let result = self.values[root.index()].clone();
        let node = dag.nodes.last_mut()?;
        node.is_float = matches!(result.0.element(), Type::Float(_));
        let (op, node) = dag.operations().last()?;
        let row = offers(&dag, op, node, self.lanes).first()?.row;
        let frame = match &self.values[0].0 {
            _ if self.has_mask => Sheet::masks(&self.ty(Sort::Integer, self.width)),
            // Returning an integer can take a copy, which this program does not make.
            Type::Int(_) => Sheet::identity(&result.0),
            first => Sheet::identity(first),
        };
        Some((row, [self.sheet.returning(result, self.width), frame]))
    }
}
