//! Checks that the instructions which a proposer adds on trial are valid IR, and safe to run.

use itertools::Itertools;

use super::contents::{Byte, Contents, Run, Wanted, accessed};
use super::spot::{Distance, Spot};
use crate::ir::{Function, InstId, Kind, Mark, Operand, Pointer, Stride, Type, Value};
use crate::semantics::{Form, Op};

/// How many steps of a pointer, and how many of its users, are looked at.
const MAX_STEPS: usize = 16;
const MAX_USERS: usize = 8;

/// A sanitizer checks each access as it is written.
pub(crate) fn allows_wider_accesses(function: &Function) -> bool {
    !function.attributes.iter().any(|it| it.name.starts_with(b"sanitize_"))
}

/// Whether a load or a store through `pointer` has run before `point`. Then it is no poison.
pub(crate) fn is_accessed_before(function: &Function, pointer: InstId, point: InstId) -> bool {
    function.users(pointer).take(MAX_USERS).any(|user| {
        accessed(function, user).is_some()
            && function[user].operands.last().and_then(Operand::inst) == Some(pointer)
            && function.dominates(user, point)
    })
}

/// Whether `id` may be read just before `point`.
pub(super) fn is_available(function: &Function, id: InstId, point: InstId) -> bool {
    let inst = &function[id];
    // The result of an `invoke` does not exist on every edge out of its block.
    let is_read_before = |user: InstId| {
        function[user].kind != Kind::Phi && user != point && function.dominates(user, point)
    };
    !inst.is_deleted()
        && function.dominates(id, point)
        && (inst.labels.is_empty()
            || inst.kind == Kind::Phi
            || function.users(id).any(is_read_before))
}

/// Whether `id` is a load, or cannot fail, and has operands that suit it and are there. The judge
/// checks the widths of an operator on integers.
pub(super) fn is_well_formed(function: &Function, id: InstId) -> bool {
    let (inst, address) = (&function[id], function.pointers().map(|it| Type::Int(it.width)));
    let types = inst.operands.iter().map(|it| &it.ty).chain([&inst.ty]).collect_vec();
    let is_right = |it: &Operand| match it.value {
        Value::Inst(used) => function[used].ty == it.ty && is_available(function, used, id),
        Value::Int(number) => number == 0 || it.ty != Type::Pointer,
        _ => false,
    };
    let fits = match (&inst.kind, &types[..]) {
        (Kind::Constant(_), _) => return true,
        (&Kind::Op(op, _), _) => {
            let is_total = op != Op::Freeze && !op.is_slow() && op.form() != Form::Overflow;
            is_total
                && op.is_lanewise()
                && !op.is_float()
                && types.iter().all(|it| it.width().is_some())
        }
        (Kind::Mixed(op, _), [Type::Pointer, Type::Pointer, Type::Int(1)]) => {
            op.form() == Form::Predicate
        }
        (Kind::Pointer(Pointer::Address(it)), [Type::Pointer, index, Type::Pointer]) => {
            matches!(it.strides[..], [Stride::Scaled(1..0x4000)])
                && Some(*index) == address.as_ref()
        }
        (
            Kind::Pointer(Pointer::Select),
            [Type::Int(1), Type::Pointer, Type::Pointer, Type::Pointer],
        )
        | (Kind::Pointer(Pointer::ToInt), [Type::Pointer, Type::Int(_)]) => true,
        (Kind::Load(access), [Type::Pointer, Type::Int(width)]) => {
            *access == crate::ir::Access::of_numbers(width / 8, access.alignment) && width % 8 == 0
        }
        _ => false,
    };
    fits && inst.operands.iter().all(is_right)
}

/// What the new `load` reads: parts of what earlier accesses gave or wrote, and nothing else. So its
/// bytes can be read, and those accesses vouch for its pointer and its alignment.
pub(super) fn covered(
    function: &Function,
    load: InstId,
    mark: Mark,
) -> Option<(Vec<Run>, Vec<Distance>)> {
    let (ty, access, _) = accessed(function, load)?;
    let pointer = function[load].operands[0].inst()?;
    let spot = Spot::at(function, Value::Inst(pointer), access.size)?;
    let contents = Contents::before(&spot, Wanted { ty, access, may_lose: true }, load);
    let supplier = |(byte, at): (&Byte, i64)| match *byte {
        Byte::Of(id, own) if !mark.is_staged(id) => Some((id, i64::from(own) - at)),
        _ => None,
    };
    let suppliers: Vec<(InstId, i64)> =
        contents.bytes.iter().zip(0..).map(supplier).collect::<Option<_>>()?;
    let start = match &function[pointer].kind {
        Kind::Pointer(Pointer::Address(step)) if mark.is_staged(pointer) => {
            // A step within the bytes of one access stays in bounds, and does not wrap.
            let [base, index] = &function[pointer].operands[..] else { return None };
            let Value::Int(0..0x4000) = index.value else { return None };
            base.value.inst().filter(|_| step.strides == [Stride::Scaled(1)])?
        }
        _ => pointer,
    };
    let is_vouched = function[pointer].is_constant() && function[pointer].attributes.noundef
        || suppliers
            .iter()
            .any(|it| function[it.0].operands.last().and_then(Operand::inst) == Some(start));
    let alignment =
        |&(id, distance): &(InstId, i64)| Some(accessed(function, id)?.1.alignment_at(distance));
    let is_aligned = suppliers.iter().filter_map(alignment).any(|it| it >= access.alignment);
    let runs = contents.runs()?.1;
    (is_vouched
        && is_aligned
        && access.alignment.is_power_of_two()
        && allows_wider_accesses(function))
    .then(|| (runs, spot.distances.take()))
}

/// Whether `old` and `new` lie in bounds of one object, or at one address, wherever neither is
/// poison: `inbounds` steps lead to both from one pointer. The recursion passes one `select`.
pub(super) fn share_bounds(function: &Function, old: Value, new: Value, may_choose: bool) -> bool {
    let chain = |start: Value| {
        let above = |&value: &Value| {
            let inst = &function[value.inst()?];
            let stays = match &inst.kind {
                Kind::Pointer(Pointer::Address(address)) => address.wrapping.in_bounds,
                kind => *kind == Kind::Pointer(Pointer::Copy),
            };
            stays.then(|| inst.operands[0].value)
        };
        std::iter::successors(Some(start), above)
            .take(MAX_STEPS)
            .filter(|it| matches!(it, Value::Inst(_)))
    };
    let arms = |value: Value| {
        let select = &function[value.inst()?];
        let operands =
            (select.kind == Kind::Pointer(Pointer::Select)).then_some(&select.operands)?;
        Some([0, 1, 2].map(|at| operands[at].value))
    };
    chain(old).any(|it| chain(new).contains(&it))
        || arms(old).filter(|_| may_choose).is_some_and(|old| {
            let new = arms(new).filter(|it| it[0] == old[0]).unwrap_or([new; 3]);
            (1..3).all(|at| share_bounds(function, old[at], new[at], false))
        })
}
