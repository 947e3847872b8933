//! Other forms of a `select` of pointers. It never chooses by address between two provenances.

use super::proposer::Proposer;
use crate::gate::memory::{Patch, Source, Sum};
use crate::ir::{InstId, Kind, Pointer, Stride, Type, Value};
use crate::semantics::{Flags, Op, mask};

impl Proposer<'_> {
    pub(super) fn selections(&self, root: InstId) -> Vec<Patch> {
        let function = self.function;
        let [condition, then, otherwise] = [0, 1, 2].map(|at| function[root].operands[at].value);
        let needs_object = |user: InstId| match function[user].kind {
            Kind::Ret => function.pointers().is_some_and(|it| it.returns_nonnull),
            ref kind => matches!(kind, Kind::Load(_) | Kind::Store(_)),
        };
        let is_ruled_out = |arm: Value| {
            arm == Value::Poison || (arm == Value::Int(0) && function.users(root).all(needs_object))
        };
        let mut patches = Vec::new();
        for (arm, other, truth) in [(then, otherwise, 1), (otherwise, then, 0)] {
            if arm == other || condition == Value::Int(truth) || is_ruled_out(other) {
                patches.push(Patch::of(Source::Value(arm)));
            }
        }
        let select = |patch: &mut Patch, ty: &Type, [condition, then, otherwise]: [Value; 3]| {
            let kind = if *ty == Type::Pointer {
                Kind::Pointer(Pointer::Select)
            } else {
                Kind::Op(Op::Select, Flags::empty())
            };
            let args = [(Type::Int(1), condition), (ty.clone(), then), (ty.clone(), otherwise)];
            patch.add(kind, ty.clone(), args.map(|(ty, it)| (ty, Source::Value(it))).into())
        };
        if let Some(inverse) = condition.inst().map(|it| &function[it])
            && let (Kind::Op(Op::Xor, _), [plain, one]) = (&inverse.kind, &inverse.operands[..])
            && one.value == Value::Int(1)
        {
            patches.extend(Patch::build(|it| {
                Some(select(it, &Type::Pointer, [plain.value, otherwise, then]))
            }));
        }
        let steps =
            self.single_step(then).zip(self.single_step(otherwise)).filter(|_| self.may_reshape());
        let shared = steps.and_then(|((first, index, scale), (second, other, its_scale))| {
            let address = Type::Int(function.pointers()?.width);
            Patch::build(|patch| {
                let (base, index) = match (first == second, index == other) {
                    (true, _) => {
                        (Source::Value(first), select(patch, &address, [condition, index, other]))
                    }
                    (_, true) => (
                        select(patch, &Type::Pointer, [condition, first, second]),
                        Source::Value(index),
                    ),
                    _ => return None,
                };
                (scale == its_scale).then(|| self.step(patch, base, index, scale))?
            })
        });
        let arms = [then, otherwise].map(Value::inst).into_iter().flatten().collect::<Vec<_>>();
        patches.extend(shared.into_iter().flat_map(|patch| self.with_flags(patch, &arms)));
        patches
    }

    /// The base, the index and the scale of a `getelementptr` that is one step. That of a constant
    /// index is one byte.
    fn single_step(&self, pointer: Value) -> Option<(Value, Value, u64)> {
        let (function, id) = (self.function, pointer.inst()?);
        let (inst, width) = (&function[id], function.pointers()?.width);
        let Kind::Pointer(Pointer::Address(address)) = &inst.kind else { return None };
        let base = inst.operands[0].value;
        if let ([Stride::Scaled(scale)], [_, index]) = (&address.strides[..], &inst.operands[..])
            && index.inst().is_some()
        {
            return (index.ty == Type::Int(width)).then_some((base, index.value, *scale));
        }
        let sum = Sum::through(function, pointer, &|it| it == id)?;
        let bytes = Value::Int(sum.offset as u128 & mask(width));
        (sum.indices.is_empty() && sum.base != id).then_some((base, bytes, 1))
    }
}
