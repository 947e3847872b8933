//! What goes with an instruction, and what instructions on pointers and memory cost.

use itertools::Itertools;
use smallvec::SmallVec;

use crate::gate::memory::{Patch, Source};
use crate::ir::{Function, InstId, Kind, Operand, Pointer, Stride, Type, Value};
use crate::semantics::{Op, to_signed};
use crate::target::{Arg, Cost, Goal, INSTRUCTION, Model, Offset};

/// Between programs of one length, these prefer a value to a load, and an access of a number to
/// a call or a load of an aggregate.
const LOAD: Cost = INSTRUCTION + 40;
const CALL: Cost = INSTRUCTION + 80;
/// How many instructions are followed, and how many users of an address.
const MAX_GONE: usize = 96;
const MAX_USERS: usize = 8;

/// `roots`, and all that only they need and `patch` does not read.
pub(super) fn gone(function: &Function, roots: &[InstId], patch: &Patch) -> Vec<InstId> {
    let (mut gone, mut reads, mut next) = (roots.to_vec(), SmallVec::<[InstId; 32]>::new(), 0);
    while let Some(&user) = gone.get(next).filter(|_| next < MAX_GONE) {
        next += 1;
        for used in function[user].operands.iter().filter_map(Operand::inst) {
            reads.push(used);
            if reads.iter().filter(|&&it| it == used).count() == function[used].use_count() as usize
                && function[used].is_idle()
                && !patch.reads().contains(&used)
                && !gone.contains(&used)
            {
                gone.push(used);
            }
        }
    }
    gone
}

pub(super) fn price_of(function: &Function, model: &Model, id: InstId) -> Cost {
    let inst = &function[id];
    let args: SmallVec<[_; 4]> = inst.operands.iter().map(|it| (it.ty.clone(), it.value)).collect();
    let reads_load = args.first().and_then(|it| it.1.inst()).is_some_and(|it| {
        matches!(function[it].kind, Kind::Load(_)) && function[it].use_count() == 1
    });
    price(model, (&inst.kind, &inst.ty, &args), reads_load, || accessed_size(function, id, true))
        .unwrap_or(INSTRUCTION)
}

/// How many instructions `patch` adds in the place of `root`, and what they cost. `None` if the
/// target lacks one.
pub(super) fn price_of_patch(
    function: &Function,
    model: &Model,
    root: InstId,
    patch: &Patch,
) -> Option<(usize, Cost)> {
    let (mut count, mut total) = (0, 0);
    for (at, new) in patch.new.iter().enumerate() {
        let value = |it: &Source| if let Source::Value(value) = *it { value } else { Value::Other };
        let args = new.args.iter().map(|(ty, it)| (ty.clone(), value(it))).collect_vec();
        if function.folded(&new.kind, &args).is_some() {
            continue;
        }
        let is_load = |it: &Source| matches!(*it, Source::New(at) if matches!(patch.new[at].kind, Kind::Load(_)));
        let size = || match patch.new.get(at + 1).map(|it| &it.kind) {
            Some(Kind::Load(access)) => Some(access.size),
            _ => accessed_size(function, root, true),
        };
        count += 1;
        total += price(model, (&new.kind, &new.ty, &args), is_load(&new.args[0].1), size)?;
    }
    Some((count, total))
}

/// `size` gives that of the accesses that are an address's only users.
fn price(
    model: &Model,
    (kind, ty, args): (&Kind, &Type, &[(Type, Value)]),
    reads_load: bool,
    size: impl FnOnce() -> Option<u32>,
) -> Option<Cost> {
    let number = |value: Value| if let Value::Int(number) = value { Some(number) } else { None };
    let on_machine = model.goal() != Goal::Ir;
    Some(match kind {
        Kind::Op(Op::ZExt | Op::SExt | Op::Trunc, _) if on_machine && reads_load => 0,
        &Kind::Op(op, _) => {
            let arg = |(ty, value): &(Type, Value)| {
                Some(Arg { width: ty.width()?, constant: number(*value) })
            };
            model.operation(op, ty.width()?, &args.iter().map(arg).collect::<Option<Vec<_>>>()?)?
        }
        Kind::Load(_) if ty.size().is_none() && *ty != Type::Pointer => CALL,
        Kind::Load(_) => LOAD,
        Kind::Call { .. } => CALL,
        _ if !on_machine => INSTRUCTION,
        Kind::Pointer(Pointer::Address(address)) => {
            let mut offset = Offset::default();
            for (&stride, (ty, index)) in address.strides.iter().zip(&args[1..]) {
                match (stride, number(*index)) {
                    (Stride::Member(bytes), _) => offset.shift(bytes as i64),
                    (Stride::Scaled(size), Some(index)) => offset
                        .shift((to_signed(ty.width()?, index) as i64).wrapping_mul(size as i64)),
                    (Stride::Scaled(size), None) => offset.scales.push(size),
                }
            }
            model.address(&offset, size())
        }
        Kind::Pointer(Pointer::Copy | Pointer::ToInt | Pointer::ToAddress | Pointer::FromInt) => 0,
        // A back end loads and stores a value in the register that it needs.
        Kind::Mixed(Op::ToBits | Op::FromBits, _)
        | Kind::Lanewise(Op::ToBits | Op::FromBits, _) => 0,
        Kind::Cross(_) | Kind::ExtractValue(_) | Kind::InsertValue(_) | Kind::Alloca(_) => 0,
        _ => INSTRUCTION,
    })
}

/// The size of the accesses through `pointer`, if its block does nothing else with it. Some
/// machines add a constant on the way.
fn accessed_size(function: &Function, pointer: InstId, may_step: bool) -> Option<u32> {
    let size = |user: InstId| {
        let inst = &function[user];
        match inst.kind {
            Kind::Load(access) => Some(access.size),
            Kind::Store(access) if inst.operands[0].inst() != Some(pointer) => Some(access.size),
            Kind::Pointer(Pointer::Address(_))
                if may_step && inst.operands[1..].iter().all(|it| it.inst().is_none()) =>
            {
                accessed_size(function, user, false)
            }
            _ => None,
        }
    };
    function.users(pointer).take(MAX_USERS).map(size).reduce(|a, b| a.min(b))?
}
