//! Proves that a candidate may replace the root of a window, one lane at a time.
//!
//! Invariant: both sides are encoded from their instructions, with the real flags of those that
//! the candidate reuses. Where the source has a choice, in undef or in the bits of a NaN, it may
//! take any; each choice of the candidate is a free variable.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::meaning::{Lanes, across, lanewise};
use super::sketch::Sketch;
use super::window::{NodeId, What};
use crate::ir::{Cross, Value};
use crate::semantics::term::{Head, TermId};
use crate::semantics::{Domain, Flags, Format, Op, Val, can_vary, outside, value, vary};
use crate::solve::{Answer, Budget, Expr, Formula, Method, Query, decide_wishes};

pub(super) enum Outcome {
    Proved(Method),
    Refuted,
    Undecided,
}

pub(super) fn prove(sketch: &mut Sketch, candidate: NodeId, budget: Budget) -> Outcome {
    if !is_safe_for_undef(sketch, candidate) {
        return Outcome::Refuted;
    }
    let mut encoder = Encoder {
        sketch,
        formula: Formula::default(),
        leaf_to_lanes: FxHashMap::default(),
        choices: Choices::default(),
        sum_to_operands: FxHashMap::default(),
    };
    let (new, adds_ub) = encoder.side(candidate, Side::Target);
    let (old, was_ub) = encoder.side(sketch.window.root, Side::Source);
    let Encoder { formula: mut f, mut choices, .. } = encoder;
    let mut goals = vec![(adds_ub, None)];
    for (old, new) in old.iter().zip(&new) {
        let differs = f.differ(old.bits, new.bits);
        goals.extend([new.poison, differs].map(|it| (f.and_not(it, old.poison), Some(new.bits))));
    }
    let present = f.variables(&goals.iter().map(|it| it.0).chain([was_ub]).collect_vec());
    choices.open.retain(|wish| present.contains(wish));
    // Choices made apart might not agree.
    if !choices.open.is_empty() {
        let any = goals.iter().fold(f.truth(false), |any, goal| f.or(any, goal.0));
        goals = vec![(any, new.first().map(|it| it.bits))];
    }
    let (mut method, mut proved) = (Method::Exhaustive, Vec::new());
    for (goal, offer) in goals {
        let goal = f.and_not(goal, was_ub);
        let is_known = choices.open.is_empty() && proved.iter().any(|&it| f.is_renaming(goal, it));
        if is_known || f.as_constant(goal) == Some(0) {
            continue;
        }
        let offers = offer.into_iter().filter(|&it| Format::WIDTHS.contains(&f.width(it)));
        let (query, offers) = (Query { goal, ..Query::default() }, offers.collect_vec());
        match decide_wishes(&mut f, &query, &choices.open, &offers, budget) {
            Answer::Impossible(own) => method = method.max(own),
            Answer::Possible(_) => return Outcome::Refuted,
            Answer::Unknown => return Outcome::Undecided,
        }
        proved.push(goal);
    }
    Outcome::Proved(method)
}

/// Each read of undef picks anew. A lane that reads each leaf once picks what the source can pick
/// for all its reads, and one that reads just as the source does is matched read by read.
fn is_safe_for_undef(sketch: &mut Sketch, candidate: NodeId) -> bool {
    let new = sketch.lanes(candidate).to_vec();
    let (algebra, window) = (&sketch.algebra, sketch.window);
    let operands = |id: TermId, op: Op| {
        algebra.flattened(id, op, |_| false).map(|it| it.into_iter().sorted().collect_vec())
    };
    let reads_once = |root: TermId| {
        let mut term_to_paths = FxHashMap::from_iter([(root, 1usize)]);
        algebra.terms.cone(&[root]).into_iter().rev().all(|id| {
            let (term, paths) = (&algebra.terms[id], term_to_paths[&id]);
            for &arg in &term.args {
                let total = term_to_paths.entry(arg).or_default();
                *total = total.saturating_add(paths);
            }
            let Head::Input(input) = term.head else { return true };
            paths == 1 || window.notes[algebra.input_to_leaf[input as usize]].noundef
        })
    };
    sketch.known(window.root).iter().zip(new).all(|pair| match pair {
        (&Some(old), Some(new)) if old != new => {
            let op =
                algebra.terms[new].op().filter(|&op| is_associative(op) || is_float_extremum(op));
            reads_once(new)
                || op.is_some_and(|op| {
                    operands(old, op).is_some_and(|it| Some(it) == operands(new, op))
                })
        }
        _ => true,
    })
}

fn is_associative(op: Op) -> bool {
    Cross::reduces(op) && !op.is_float()
}

fn is_float_extremum(op: Op) -> bool {
    matches!(op, Op::MinNum | Op::MaxNum | Op::Minimum | Op::Maximum)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Source,
    Target,
}

#[derive(Default)]
struct Choices {
    /// What the candidate chose for each float operator on these operands.
    operation_to_wish: FxHashMap<(Op, Vec<Expr>), Expr>,
    /// The choices of the source that follow none of those.
    open: Vec<Expr>,
}

struct Encoder<'s> {
    sketch: &'s Sketch<'s>,
    formula: Formula,
    leaf_to_lanes: FxHashMap<NodeId, Lanes>,
    choices: Choices,
    sum_to_operands: FxHashMap<(Op, Expr), Vec<Expr>>,
}

impl Encoder<'_> {
    /// The lanes of `root`, and when it is undefined. What the candidate reuses has run before.
    fn side(&mut self, root: NodeId, side: Side) -> (Lanes, Expr) {
        let mut node_to_lanes: FxHashMap<NodeId, Lanes> = FxHashMap::default();
        let mut ub = self.formula.truth(false);
        for id in self.sketch.cone(root) {
            let args = self.sketch.nodes[id].args.iter().map(|arg| node_to_lanes[arg].clone());
            let (mut lanes, undefined) = self.node(id, &args.collect_vec(), side);
            let (f, note) = (&mut self.formula, self.sketch.window.notes.get(id));
            for (ranges, lane) in
                note.iter().flat_map(|it| &it.ranges).cartesian_product(0..lanes.len())
            {
                let beyond = outside(f, lanes[lane].bits, ranges);
                lanes[lane].poison = f.or(lanes[lane].poison, beyond);
            }
            if side == Side::Source || note.is_none() {
                ub = f.or(ub, undefined);
            }
            node_to_lanes.insert(id, lanes);
        }
        (node_to_lanes[&root].clone(), ub)
    }

    fn node(&mut self, id: NodeId, args: &[Lanes], side: Side) -> (Lanes, Expr) {
        let Encoder { sketch, formula: f, leaf_to_lanes, choices, sum_to_operands } = self;
        let (node, no) = (&sketch.nodes[id], f.truth(false));
        let undef = |f: &mut Formula| {
            let bits = if side == Side::Source {
                f.constant(node.width(), 0)
            } else {
                f.variable(node.width())
            };
            Val { bits, poison: no }
        };
        let mut pick = |f: &mut Formula, op: Op, flags: Flags, args: &[Expr], usual: Expr| {
            // The source may keep the sign of a zero. Where there is a NaN, the result is poison.
            let is_exact = flags.contains(Flags::NNAN)
                && (side == Side::Source || !flags.contains(Flags::NSZ));
            if is_associative(op) || (is_exact && is_float_extremum(op)) {
                return in_order(f, sum_to_operands, op, args);
            }
            if !can_vary(op, flags) {
                return usual;
            }
            let wish = choices.wish(f, side, op, args, usual);
            vary(f, op, flags, args, usual, wish)
        };
        let lanes = match &node.what {
            What::Leaf(_) => {
                let lane = |_| Val {
                    poison: if sketch.window.notes[id].noundef { no } else { f.variable(1) },
                    bits: f.variable(node.width()),
                };
                leaf_to_lanes
                    .entry(id)
                    .or_insert_with(|| (0..node.lanes()).map(lane).collect())
                    .clone()
            }
            What::Constant(lanes) => {
                let lane = |lane: &Value| match *lane {
                    Value::Int(number) => {
                        Val { bits: f.constant(node.width(), number), poison: no }
                    }
                    Value::Poison => {
                        Val { bits: f.constant(node.width(), 0), poison: f.truth(true) }
                    }
                    _ => undef(f),
                };
                lanes.iter().map(lane).collect()
            }
            &What::Op(op, flags) => return lanewise(f, (op, flags), node.width(), args, &mut pick),
            What::Cross(cross) => {
                let mut lanes = across(f, (cross, false), &node.ty, args, &mut pick);
                if let (Cross::Shuffle(mask), true) = (cross, sketch.window.masks_give_undef()) {
                    mask.iter().positions(Option::is_none).for_each(|lane| lanes[lane] = undef(f));
                }
                lanes
            }
        };
        (lanes, no)
    }
}

impl Choices {
    fn wish(&mut self, f: &mut Formula, side: Side, op: Op, args: &[Expr], usual: Expr) -> Expr {
        let key = (op, args.iter().copied().sorted().collect());
        if let (Side::Source, Some(&wish)) = (side, self.operation_to_wish.get(&key)) {
            return wish;
        }
        let wish = f.variable(f.width(usual));
        match side {
            Side::Source => self.open.push(wish),
            Side::Target => _ = self.operation_to_wish.insert(key, wish),
        }
        wish
    }
}

/// An associative and commutative `op`, with the operands of its whole tree in one order. So a
/// ladder and a reduction get one formula, where a solver would try every order of the lanes.
fn in_order(
    f: &mut Formula,
    sum_to_operands: &mut FxHashMap<(Op, Expr), Vec<Expr>>,
    op: Op,
    args: &[Expr],
) -> Expr {
    const MAX_OPERANDS: usize = 128;
    let flat = |&arg: &Expr| sum_to_operands.get(&(op, arg)).cloned().unwrap_or(vec![arg]);
    let mut operands = args.iter().flat_map(flat).sorted().collect_vec();
    if !matches!(op, Op::Add | Op::Mul | Op::Xor) {
        operands.dedup();
    }
    if operands.len() > MAX_OPERANDS {
        operands = args.to_vec();
    }
    let width = f.width(args[0]);
    let sum = operands[1..].iter().fold(operands[0], |sum, &it| value(f, op, width, &[sum, it]));
    if !operands.contains(&sum) {
        sum_to_operands.entry((op, sum)).or_insert(operands);
    }
    sum
}
