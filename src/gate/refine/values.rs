//! IR values as formulas, and the instructions that both ways of checking model alike.
//!
//! A structure is the list of its scalar fields, and a vector that of its lanes. A pointer is a
//! handle: a number that only says which value it is, and that is poison if all of the value is.

use std::ops::Range as Indices;

use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use super::x86::X86;
use crate::gate::lanes::{Lanes, Vary, across, either, is_modelled, lanewise};
use crate::ir::{Attributes, BlockId, Cross, Function, Inst, InstId, Kind, Type, Value};
use crate::semantics::{Domain, Flags, Form, Op, Prim, Val, apply, can_vary, outside};
use crate::solve::{Expr, Formula};

/// No query comes near this many distinct handles.
const HANDLE_WIDTH: u32 = 24;

pub(super) type Fields = Lanes;

/// The width of each field.
pub(super) fn layout(ty: &Type) -> SmallVec<[u32; 2]> {
    match ty {
        Type::Void => smallvec![],
        &Type::Int(width) | &Type::Float(width) => smallvec![width],
        Type::Struct(fields) => fields.iter().flat_map(layout).collect(),
        Type::Vector(lanes, element) => smallvec![layout(element)[0]; *lanes as usize],
        Type::Pointer | Type::Other => smallvec![HANDLE_WIDTH],
    }
}

/// Whether a value of the type has no handle in it.
pub(super) fn is_integral(ty: &Type) -> bool {
    match ty {
        Type::Void | Type::Int(_) | Type::Float(_) | Type::Vector(..) => true,
        Type::Struct(fields) => fields.iter().all(is_integral),
        Type::Pointer | Type::Other => false,
    }
}

/// An instruction that computes its result from its operands and has no other effect than
/// undefined behaviour.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Pure {
    /// On a scalar or on each lane.
    Op(Op, Flags),
    Checked(Op),
    /// With whether the module is big-endian.
    Cross(Cross, bool),
    X86(X86),
    /// A range of the first operand's fields.
    Extract(Indices<usize>),
    Insert(Indices<usize>),
    /// Of anything but integers.
    Select,
    Freeze,
    /// All operands are well defined, and the first is true.
    Assume,
}

impl Pure {
    pub(super) fn of(function: &Function, id: InstId) -> Option<Pure> {
        let inst = &function[id];
        let operand_type = |at: usize| inst.operands.get(at).map(|it| &it.ty);
        let is_typed = |it: &crate::ir::Operand| {
            it.inst().is_none_or(|used| layout(&function[used].ty) == layout(&it.ty))
        };
        let pure = match &inst.kind {
            Kind::Op(Op::Freeze, _) => Pure::Freeze,
            &Kind::Op(op, flags) => Pure::Op(op, flags),
            Kind::Mixed(Op::Freeze, _) => Pure::Freeze,
            &Kind::Mixed(Op::Select, flags) if flags.is_empty() => Pure::Select,
            &Kind::Mixed(op, flags)
                if op.form() != Form::Predicate && !inst.attributes.unmodelled =>
            {
                function.has_default_floats().then_some(Pure::Op(op, flags))?
            }
            &Kind::Checked(op) => Pure::Checked(op),
            Kind::Lanewise(Op::Freeze, _) => Pure::Freeze,
            &Kind::Lanewise(op, _) if op.form() == Form::Overflow => Pure::Checked(op),
            &Kind::Lanewise(op, flags) => {
                is_modelled(function, id).then_some(Pure::Op(op, flags))?
            }
            Kind::Cross(cross) if is_modelled(function, id) => {
                Pure::Cross(cross.clone(), function.module.is_big_endian() == Some(true))
            }
            Kind::ExtractValue(path) => {
                let (fields, ty) = field(operand_type(0)?, path)?;
                (*ty == inst.ty).then_some(Pure::Extract(fields))?
            }
            Kind::InsertValue(path) => {
                let (fields, ty) = field(&inst.ty, path)?;
                (Some(ty) == operand_type(1)).then_some(Pure::Insert(fields))?
            }
            Kind::Call { callee, arguments } if callee.starts_with("llvm.") => {
                intrinsic(function, id, callee, *arguments)?
            }
            // With only zeros for indices it is its base, whatever its flags are.
            Kind::Opaque if inst.opcode == "getelementptr" => {
                let zeros = inst.operands.iter().skip(1).all(|it| it.value == Value::Int(0));
                let is_base =
                    zeros && inst.ty == Type::Pointer && function.address(id)?.global.is_none();
                is_base.then_some(Pure::Extract(0..1))?
            }
            Kind::Opaque if inst.opcode == "select" => {
                let arms = [1, 2].map(operand_type) == [Some(&inst.ty); 2];
                let plain = function.outline(id).words.get(1) == Some(&&b"i1"[..]);
                (arms && plain && operand_type(0) == Some(&Type::Int(1))).then_some(Pure::Select)?
            }
            Kind::Opaque if inst.opcode == "freeze" && is_integral(&inst.ty) => {
                (operand_type(0) == Some(&inst.ty)).then_some(Pure::Freeze)?
            }
            _ => return None,
        };
        inst.operands.iter().all(is_typed).then_some(pure)
    }

    /// The result and the undefined behaviour, before any attribute. `freeze` keeps the bits
    /// that its operand carries; callers put in the choice.
    pub(super) fn compute(&self, f: &mut Formula, ty: &Type, args: &[Fields]) -> (Fields, Expr) {
        self.compute_varying(f, ty, args, &mut |_, _, _, _, usual| usual)
    }

    /// `compute`, where `vary` picks among the results of a float operator.
    pub(super) fn compute_varying(
        &self,
        f: &mut Formula,
        ty: &Type,
        args: &[Fields],
        vary: Vary,
    ) -> (Fields, Expr) {
        let (no, mut ub) = (f.truth(false), f.truth(false));
        let none = Flags::empty();
        let fields = match self {
            &Pure::Op(op, flags) => return lanewise(f, (op, flags), layout(ty)[0], args, vary),
            &Pure::Checked(op) => {
                let wrapping = op.wrapping().expect("a checked operator has a wrapping one");
                let parts = [(wrapping, layout(ty)[0]), (op, 1)].into_iter();
                parts.flat_map(|(op, width)| lanewise(f, (op, none), width, args, vary).0).collect()
            }
            Pure::Cross(cross, big_endian) => across(f, (cross, *big_endian), ty, args, vary),
            Pure::X86(x86) => x86.compute(f, layout(ty)[0], args),
            Pure::Extract(fields) => args[0][fields.clone()].into(),
            Pure::Insert(fields) => {
                let mut whole = args[0].clone();
                whole[fields.clone()].copy_from_slice(&args[1]);
                whole
            }
            Pure::Select => (args[1].iter().zip(&args[2]))
                .map(|(&a, &b)| apply(f, Op::Select, none, f.width(a.bits), &[args[0][0], a, b]).0)
                .collect(),
            Pure::Freeze => args[0].iter().map(|it| Val { bits: it.bits, poison: no }).collect(),
            Pure::Assume => {
                ub = f.not(args[0][0].bits);
                smallvec![]
            }
        };
        (fields, ub)
    }

    /// Whether it is a float operator with several results, of which `compute` gives only one.
    pub(super) fn can_vary(&self) -> bool {
        matches!(*self, Pure::Op(op, flags) | Pure::Cross(Cross::Reduce(op, flags), _) if can_vary(op, flags))
    }

    /// Whether it may read one lane for several of its own, each time anew if that is undef.
    pub(super) fn copies_lanes(&self) -> bool {
        match self {
            Pure::Cross(Cross::Shuffle(mask), _) => !mask.iter().flatten().all_unique(),
            _ => *self == Pure::X86(X86::ShuffleBytes),
        }
    }

    /// Whether poison or undef in an operand of `inst` is undefined behaviour.
    pub(super) fn needs_defined(&self, inst: &Inst, operand: usize) -> bool {
        *self == Pure::Assume || attributes_of(inst, operand).noundef
    }
}

fn intrinsic(function: &Function, id: InstId, callee: &str, arguments: usize) -> Option<Pure> {
    let inst = &function[id];
    // `llvm.assert` is what Alive2's tests call an assumption.
    let assumes = matches!(callee, "llvm.assume" | "llvm.assert");
    let x86 = X86::of(callee, inst);
    if !assumes && x86.is_none() && !callee.starts_with("llvm.expect.i") {
        return None;
    }
    let outline = function.outline(id);
    let plain = !inst.attributes.unmodelled
        && (0..inst.operands.len()).all(|at| !attributes_of(inst, at).unmodelled)
        && inst.operands.iter().all(|it| is_integral(&it.ty))
        && function.call_attributes(id).iter().all(|it| it.is_inert());
    let bundles = outline.words.iter().skip_while(|word| **word != b"[");
    let tags: Vec<_> = bundles.filter(|word| word.starts_with(b"\"")).collect();
    let only_noundef = tags.len() == inst.operands.len() - arguments
        && tags.iter().all(|tag| **tag == b"\"noundef\"");
    let first = &inst.operands.first().filter(|_| plain && only_noundef)?.ty;
    if let Some(x86) = x86 {
        return tags.is_empty().then_some(Pure::X86(x86));
    }
    if assumes {
        return (arguments == 1 && *first == Type::Int(1) && inst.ty == Type::Void)
            .then_some(Pure::Assume);
    }
    (tags.is_empty() && first.width().is_some() && *first == inst.ty).then_some(Pure::Extract(0..1))
}

fn field<'t>(mut ty: &'t Type, path: &[u32]) -> Option<(Indices<usize>, &'t Type)> {
    let mut start = 0;
    for &index in path {
        let Type::Struct(fields) = ty else { return None };
        ty = fields.get(index as usize)?;
        start += fields[..index as usize].iter().map(|it| layout(it).len()).sum::<usize>();
    }
    Some((start..start + layout(ty).len(), ty))
}

pub(super) fn attributes_of<'i>(inst: &'i Inst, operand: usize) -> &'i Attributes {
    static NONE: Attributes =
        Attributes { noundef: false, ranges: Vec::new(), math: Flags::empty(), unmodelled: false };
    inst.operands[operand].attributes.as_deref().unwrap_or(&NONE)
}

/// `value`, made poison outside the `range`s of `attributes`.
pub(super) fn restrict(f: &mut Formula, mut value: Fields, attributes: &Attributes) -> Fields {
    for scalar in &mut value {
        for ranges in &attributes.ranges {
            let beyond = outside(f, scalar.bits, ranges);
            scalar.poison = f.or(scalar.poison, beyond);
        }
    }
    value
}

pub(super) fn any(f: &mut Formula, conditions: impl IntoIterator<Item = Expr>) -> Expr {
    conditions.into_iter().fold(f.truth(false), |any, condition| f.or(any, condition))
}

pub(super) fn all(f: &mut Formula, conditions: impl IntoIterator<Item = Expr>) -> Expr {
    conditions.into_iter().fold(f.truth(true), |all, condition| f.and(all, condition))
}

pub(super) fn any_poison(f: &mut Formula, value: &Fields) -> Expr {
    any(f, value.iter().map(|field| field.poison))
}

pub(super) fn choose(f: &mut Formula, condition: Expr, a: &Fields, b: &Fields) -> Fields {
    a.iter().zip(b).map(|(&a, &b)| either(f, condition, a, b)).collect()
}

/// When `new` may not stand in for `old`.
pub(super) fn fails_to_refine(f: &mut Formula, old: &[Val<Expr>], new: &[Val<Expr>]) -> Expr {
    old.iter().zip(new).fold(f.truth(false), |any, (old, new)| {
        let (defined, differs) = (f.not(old.poison), f.differ(old.bits, new.bits));
        let poison = if old.poison == new.poison { f.truth(false) } else { new.poison };
        let wrong = f.or(poison, differs);
        let here = f.and(defined, wrong);
        f.or(any, here)
    })
}

/// Each successor of a `br` or a `switch` once, with the condition for going there.
pub(super) fn successors(
    f: &mut Formula,
    inst: &Inst,
    tested: Option<Expr>,
) -> Option<Vec<(BlockId, Expr)>> {
    let conditions = match (&inst.kind, tested) {
        (Kind::Br, None) => vec![f.truth(true)],
        (Kind::Br, Some(tested)) => vec![tested, f.not(tested)],
        (Kind::Switch, Some(tested)) => {
            let case = |it: &crate::ir::Operand| match it.value {
                Value::Int(number) => Some(f.with(Prim::Eq, tested, number)),
                _ => None,
            };
            let cases: Vec<Expr> = inst.operands[1..].iter().map(case).collect::<Option<_>>()?;
            let some_case = any(f, cases.iter().copied());
            [f.not(some_case)].into_iter().chain(cases).collect()
        }
        _ => return None,
    };
    let mut block_to_condition = std::collections::BTreeMap::new();
    for (label, condition) in inst.labels.iter().zip(conditions) {
        let slot = block_to_condition.entry(label.0).or_insert(condition);
        *slot = f.or(*slot, condition);
    }
    Some(block_to_condition.into_iter().collect())
}

/// The position of the operand that a phi takes on the edge from the reachable block `from`.
pub(super) fn incoming(phi: &Inst, from: BlockId) -> usize {
    let position = phi.labels.iter().rposition(|label| label.0 == from);
    position.expect("reading a function checks its phis")
}
