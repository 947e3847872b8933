//! A rule, and its instance at given widths.
//!
//! A rule claims that its right side refines its left side as LLVM IR, wherever its guards hold.
//! An identity claims less: for inputs that are neither poison nor undef, on which the guards hold
//! and the left side is neither poison nor undefined, the right side is defined, not poison, and equal.
//! Guards, and parts of the right side that read only constants, have the total semantics.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::error::{Error, Fault};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{
    Flags, Format, Int, Literal as Lane, Op, Size, convert_exactly, evaluate, mask, sign_bit,
};

/// A set of nodes that have one width, or one number of lanes: an index into `Rule::classes`.
pub(crate) type Class = usize;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rule {
    pub(crate) name: String,
    /// The left side, without `freeze`. Its root is an operator, unless that was all it had.
    pub(crate) pattern: Pattern,
    /// The width of each class, where the rule fixes it. The others all occur in `pattern`.
    pub(crate) classes: Vec<Option<u32>>,
    /// The classes from this one on are numbers of lanes.
    pub(super) first_lanes: Class,
    pub(crate) variables: Vec<Variable>,
    pub(crate) guards: Vec<Guard>,
    /// Whether it is written `(identity ...)`, and so claims no refinement.
    pub(crate) is_identity: bool,
    /// Whether it says `only machine`: it is of use only under the costs of a machine.
    pub(crate) is_for_machines: bool,
    /// The rule on one line, with its templates filled in.
    pub(crate) text: String,
    pub(super) nodes: Vec<Node>,
    pub(super) lhs: NodeId,
    pub(super) rhs: NodeId,
    #[serde(skip)]
    pub(super) source: Arc<Source>,
    pub(super) offset: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pattern {
    pub(crate) kind: PatternKind,
    pub(crate) class: Class,
    /// `None` for a scalar, and in a rule that is the same in each lane.
    pub(crate) lanes: Option<Class>,
}

/// Variables are indices into `Rule::variables`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum PatternKind {
    Value(usize),
    Constant(usize),
    Literal(Literal),
    Poison,
    Op(Op, Vec<Pattern>),
}

/// A constant that depends on nothing but its own width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Literal {
    Natural(u128),
    /// The magnitude of a number below zero.
    Negative(u128),
    SignedMin,
    SignedMax,
    Width,
    /// The position of the sign bit.
    Msb,
    /// The bits of a double, which stand for the same float in any format that holds it.
    Float(u128),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Variable {
    /// With its `?` or `#`.
    pub(crate) name: String,
    pub(crate) class: Class,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Guard {
    pub(crate) text: String,
    /// Whether this is the `(eq #fresh EXPRESSION)` of a computed constant on the left side.
    pub(crate) implicit: bool,
    /// Whether it follows `only`: it keeps the rule from firing where that would not pay.
    pub(super) limits: bool,
    /// `true` for a guard that makes a promise.
    pub(super) node: NodeId,
    pub(crate) promise: Option<Promise>,
    /// Where it is written. The rules of one template share this.
    pub(super) offset: usize,
}

/// A guard that says what a variable is not.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Promise {
    pub(crate) variable: usize,
    pub(crate) not_poison: bool,
    pub(crate) not_undef: bool,
}

/// What a variable may be, under the guards.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Latitude {
    /// Whether it is a `?` value.
    pub(crate) is_value: bool,
    pub(crate) poison: bool,
    pub(crate) undef: bool,
    /// Which of the rule's variables it is, and which lane of that.
    pub(super) origin: (usize, Option<usize>),
}

/// A rule at fixed widths. Variable `i` is `Head::Input(i)`.
#[derive(Clone, Debug)]
pub(crate) struct Instance {
    pub(crate) terms: Terms,
    pub(crate) lhs: TermId,
    pub(crate) rhs: TermId,
    /// One for each of `Rule::guards`.
    pub(crate) guards: Vec<TermId>,
    /// One for each of `Rule::variables`.
    pub(crate) variables: SmallVec<[Latitude; 16]>,
    pub(super) is_identity: bool,
    /// For one lane of a rule that crosses lanes.
    pub(super) lane: Option<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Source {
    pub(super) file: String,
    pub(super) text: String,
    /// The offset of each line feed.
    line_ends: OnceLock<Vec<usize>>,
}

pub(super) type NodeId = usize;

/// A part of a rule. Operands come before their users.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Node {
    pub(super) kind: NodeKind,
    pub(super) class: Class,
    pub(super) lanes: Option<Class>,
    pub(super) args: SmallVec<[u16; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum NodeKind {
    Variable(usize),
    Literal(Literal),
    WidthOf(Class),
    /// How many lanes this variable has. Once that is a class, it is a `WidthOf`.
    LanesOf(usize),
    /// In each lane, the number of that lane.
    LaneNumber,
    Op(Op, Flags),
    /// The given extension, a truncation or nothing, as the widths demand.
    Resize(Op),
}

impl Literal {
    /// The literal's bits, or `None` if it does not fit.
    pub(crate) fn value(self, width: u32) -> Option<u128> {
        match self {
            Literal::Natural(value) => (value <= mask(width)).then_some(value),
            Literal::Negative(size) => {
                (size <= sign_bit(width)).then(|| size.wrapping_neg() & mask(width))
            }
            Literal::SignedMin => Some(sign_bit(width)),
            Literal::SignedMax => Some(sign_bit(width) - 1),
            Literal::Width => Some(width.into()),
            Literal::Msb => Some((width - 1).into()),
            Literal::Float(double) if Format::WIDTHS.contains(&width) => {
                convert_exactly(Int::new(64, double), width)
            }
            Literal::Float(_) => None,
        }
    }
}

impl Source {
    /// Bytes that are not UTF-8 are replaced: a comment may hold them, and no keyword does.
    pub(super) fn new(file: &str, bytes: &[u8]) -> Source {
        let text = &*String::from_utf8_lossy(bytes);
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).to_string();
        Source { file: file.to_string(), text, line_ends: OnceLock::new() }
    }
}

impl Variable {
    pub(crate) fn is_constant(&self) -> bool {
        self.name.starts_with('#')
    }
}

impl Rule {
    /// The file and the line.
    pub(crate) fn location(&self) -> (&str, usize) {
        let Source { file, text, line_ends } = &*self.source;
        let ends = line_ends.get_or_init(|| text.match_indices('\n').map(|it| it.0).collect());
        (file, ends.partition_point(|&end| end < self.offset) + 1)
    }

    /// Whether it names vectors or the wave. Any other rule speaks of scalars, and of each lane alike.
    pub(crate) fn crosses_lanes(&self) -> bool {
        let sees_wave = |node: &Node| matches!(node.kind, NodeKind::Op(op, _) if op.sees_wave());
        self.first_lanes < self.classes.len() || self.nodes.iter().any(sees_wave)
    }

    /// The flags that any of its operators has.
    pub(crate) fn flags(&self) -> Flags {
        let of = |it: &Node| if let NodeKind::Op(_, flags) = it.kind { Some(flags) } else { None };
        self.nodes.iter().filter_map(of).collect()
    }

    /// Whether it has `reassoc`, `arcp` or `contract`, and so claims equality as real numbers.
    pub(crate) fn is_over_reals(&self) -> bool {
        self.flags().intersects(Flags::REWRITE)
    }

    /// Whether it has only LLVM's operators on scalar integers.
    pub(crate) fn is_on_integers(&self) -> bool {
        let is_other =
            |it: &Node| matches!(it.kind, NodeKind::Op(op, _) if !Op::ON_INTEGERS.contains(&op));
        !self.crosses_lanes() && !self.nodes.iter().any(is_other)
    }

    /// Whether it has such an operator.
    pub(crate) fn has(&self, is_meant: impl Fn(Op) -> bool) -> bool {
        self.nodes.iter().any(|it| matches!(it.kind, NodeKind::Op(op, _) if is_meant(op)))
    }

    /// Whether it has a number that means nothing at other widths: one above 2 in size, on either
    /// side, that names no lane and no class of floats.
    pub(crate) fn has_large_literal(&self) -> bool {
        let is_large = |&arg: &u16| match self.nodes[usize::from(arg)].kind {
            NodeKind::Literal(Literal::Natural(size) | Literal::Negative(size)) => size > 2,
            NodeKind::Literal(Literal::Float(bits)) => {
                ![0.0, 1.0, f64::INFINITY].contains(&f64::from_bits(bits as u64).abs())
            }
            _ => false,
        };
        let computes = |it: &&Node| matches!(it.kind, NodeKind::Op(op, _) if op.is_plain() && op != Op::IsFPClass);
        let mut sides = self.nodes[..=self.rhs].iter().filter(computes);
        sides.any(|it| it.args.iter().any(is_large))
    }

    /// The width of each class, given those of the classes that it leaves free.
    pub(crate) fn widths_at(&self, mix: &[u32]) -> Option<Vec<u32>> {
        let mut free = mix.iter().copied();
        self.classes.iter().map(|fixed| fixed.or_else(|| free.next())).collect()
    }

    /// A copy that lacks one guard.
    pub(crate) fn without_guard(&self, index: usize) -> Rule {
        let mut weaker = self.clone();
        weaker.guards.remove(index);
        weaker
    }

    /// A copy that claims only an identity of values.
    pub(crate) fn as_identity(&self) -> Rule {
        Rule { is_identity: true, ..self.clone() }
    }

    /// A copy that claims a refinement.
    pub(crate) fn as_refinement(&self) -> Rule {
        Rule { is_identity: false, ..self.clone() }
    }

    pub(super) fn error(&self, cause: String) -> Error {
        Fault::new(self.offset, cause).located(&self.source.file, self.source.text.as_bytes())
    }

    /// `as_written` for a search, which deals in values: each `freeze` is left out, as it is from the
    /// pattern, since the gate adds one wherever it is needed.
    pub(crate) fn instantiate(&self, widths: &[u32]) -> Option<Instance> {
        self.instance(widths, false)
    }

    /// The rule with a width for each class, or `None` where it does not exist: a literal does
    /// not fit, a cast goes the wrong way, or a guard on widths alone is false.
    pub(crate) fn as_written(&self, widths: &[u32]) -> Option<Instance> {
        self.instance(widths, true)
    }

    fn instance(&self, widths: &[u32], with_freezes: bool) -> Option<Instance> {
        assert_eq!(widths.len(), self.classes.len(), "one width for each class");
        if self.classes.iter().zip(widths).any(|(fixed, &w)| fixed.is_some_and(|it| it != w)) {
            return None;
        }
        let mut terms = Terms::default();
        let mut ids: Vec<TermId> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let width = widths[node.class];
            let size = Size { width, lanes: node.lanes.map(|class| widths[class] as u8) };
            let args: SmallVec<[TermId; 4]> =
                node.args.iter().map(|&at| ids[at as usize]).collect();
            let number = |value: u128| Literal::Natural(value).value(width);
            let term = match node.kind {
                NodeKind::Variable(index) => Term::new(Head::Input(index as u32), size, &[]),
                NodeKind::Literal(literal) => {
                    Term::new(Head::Const(literal.value(width)?), size, &[])
                }
                NodeKind::WidthOf(class) => {
                    Term::new(Head::Const(number(widths[class].into())?), size, &[])
                }
                NodeKind::LanesOf(_) => unreachable!("lowering resolves it"),
                NodeKind::LaneNumber => {
                    let lanes = (0..size.count() as u128).map(|at| number(at).map(Lane::Number));
                    Term::literal(size, &lanes.collect::<Option<Vec<_>>>()?, |lane| {
                        terms.intern(lane)
                    })
                }
                NodeKind::Op(Op::Freeze, _) if !with_freezes => terms[args[0]].clone(),
                NodeKind::Op(op, flags) => folded(&terms, op, flags, size, &args)?,
                NodeKind::Resize(_) if terms[args[0]].width == width => terms[args[0]].clone(),
                NodeKind::Resize(extend) => {
                    let op = if terms[args[0]].width < width { extend } else { Op::Trunc };
                    folded(&terms, op, Flags::empty(), size, &args)?
                }
            };
            ids.push(terms.intern(term));
        }
        let guards: Vec<TermId> = self.guards.iter().map(|guard| ids[guard.node]).collect();
        let possible = guards.iter().all(|&guard| terms[guard].constant() != Some(0));
        let latitude = |(index, variable): (usize, &Variable)| {
            let promises = self.guards.iter().filter_map(|guard| guard.promise);
            let promises = promises.filter(|promise| promise.variable == index);
            let is_value = !variable.is_constant();
            Latitude {
                origin: (index, None),
                is_value,
                poison: is_value && !promises.clone().any(|it| it.not_poison),
                undef: is_value && !promises.clone().any(|it| it.not_undef),
            }
        };
        possible.then(|| Instance {
            terms,
            lhs: ids[self.lhs],
            rhs: ids[self.rhs],
            guards,
            variables: self.variables.iter().enumerate().map(latitude).collect(),
            is_identity: self.is_identity,
            lane: None,
        })
    }
}

fn folded(terms: &Terms, op: Op, flags: Flags, size: Size, args: &[TermId]) -> Option<Term> {
    let sizes: SmallVec<[Size; 4]> = args.iter().map(|&arg| terms[arg].size()).collect();
    let is_float_select = op == Op::Select && !flags.is_empty();
    if !op.accepts(size, &sizes) || (is_float_select && !Format::WIDTHS.contains(&size.width)) {
        return None;
    }
    let number = |&arg: &TermId| Some(Int::new(terms[arg].width, terms[arg].constant()?));
    let numbers = args.iter().map(number).collect::<Option<SmallVec<[Int; 4]>>>();
    Some(match numbers.filter(|_| op.is_plain()) {
        Some(numbers) => Term::new(Head::Const(evaluate(op, size.width, &numbers)), size, &[]),
        None => Term::new(Head::Op(op, flags), size, args),
    })
}
