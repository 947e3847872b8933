//! Cuts the region of a call of an AMDGPU operator that no view holds: one that sees the wave, or
//! one whose floats are not quite those of the table.
//!
//! Invariant: the call is the only such operator in its region. Another among its operands is an
//! input, since it may have run under another execution mask.

use smallvec::SmallVec;

use super::carve::Carver;
use super::crossing::crossing_operation;
use super::operations::{inputs_of, use_of};
use super::site::{Site, View};
use super::window::{Note, Region, Use};
use crate::ir::{
    Call, Cross, Function, InstId, Kind, Operand, Type, Value, gpu_types_fit, intrinsic_named,
};
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Flags, Op, Size, Sort, Subtarget, can_vary};

/// Enough for a compare, its inversion and its extension.
const COMPARE_DEPTH: u32 = 3;
/// These controls of `update.dpp` do not reach every row, and the manuals leave open what the
/// others get.
const ROW_BROADCASTS: [u128; 2] = [0x142, 0x143];
/// A value of any other type than a number is only moved, so an integer can stand for it.
const MOVED: (Sort, u32) = (Sort::Integer, 32);

/// The operator of `call`, if that sees the wave and has fitting types and immediates.
pub(crate) fn wave_operator(call: &Call) -> Option<Op> {
    let op = intrinsic_named(&call.callee).filter(|op| op.sees_wave())?;
    let result =
        if op == Op::Kill { (call.ty == Type::Void).then_some(&Type::Int(1))? } else { &call.ty };
    gpu_types_fit(op, result, call.args.iter().map(|it| &it.ty)).then_some(())?;
    let mut immediates = call.args.iter().rev().take(op.immediates()).map(|it| it.constant());
    let compares = matches!(op, Op::ICmp | Op::FCmp);
    let is_valid = |number: u128| !compares || op.numbered_predicate(number).is_some();
    immediates.all(|it| it.is_some_and(is_valid)).then_some(op)
}

/// `is_uniform` says whether all lanes that are active at the root see one value of an operand.
pub(in crate::gate) fn cut_call(
    function: &Function,
    root: InstId,
    subtarget: Subtarget,
    is_uniform: impl Fn(Value) -> bool,
) -> Option<(Region, Site)> {
    let inst = Some(&function[root]).filter(|it| !it.is_deleted())?;
    let (op, flags) = match inst.kind {
        Kind::Call { .. } => (wave_operator(&Call::read(function, root)?)?, Flags::empty()),
        _ if crossing_operation(function, root).is_some() => return None,
        Kind::Mixed(op, flags) if op.is_amdgpu() => (op, flags),
        Kind::Cross(Cross::Pack(op)) => (op, Flags::empty()),
        _ => return None,
    };
    let is_broadcast = |it: &u128| inst.operands[2].value == Value::Int(*it);
    let is_strict = function.attribute("strictfp").is_some();
    if (is_strict && op.reads_floats())
        || (op == Op::UpdateDpp && ROW_BROADCASTS.iter().any(is_broadcast))
    {
        return None;
    }
    let mut carver = Carver::new(function, root, View::Mixed);
    carver.dying.push(root);
    match op {
        Op::ICmp => {
            inst.operands.iter().for_each(|it| carver.see_through(it.value, COMPARE_DEPTH, true))
        }
        Op::ReadLane => carver.see_through(inst.operands[1].value, 1, true),
        _ => {}
    }
    let mut args: SmallVec<[TermId; 4]> = SmallVec::new();
    for (position, operand) in inst.operands.iter().enumerate() {
        let is_source_lane = (op, position) == (Op::UpdateDpp, 2);
        let id = match number(&operand.ty).filter(|_| !is_source_lane) {
            Some(_) => carver.add_operand(operand),
            None => carver.add_input(Size::scalar(MOVED.1), Note::default(), operand.value),
        };
        let can_gain =
            matches!(op, Op::ReadFirstLane | Op::ReadLane | Op::QuadVote | Op::Permute64);
        if position == 0 && can_gain && matches!(carver.terms[id].head, Head::Input(_)) {
            carver.notes[id.index()].is_uniform = is_uniform(operand.value);
        }
        args.push(id);
    }
    let (sort, size) = match number(&inst.ty) {
        _ if op.packs() => inst.ty.size()?,
        _ if op == Op::Kill => (Sort::Integer, Size::scalar(1)),
        own => (own.unwrap_or(MOVED).0, Size::scalar(own.unwrap_or(MOVED).1)),
    };
    let note = Note { sort, dies: true, wave: subtarget.wave, ..Note::default() };
    let top = carver.add(Term::new(Head::Op(op, flags), size, &args), note, Value::Inst(root));
    let root_use = if op.sees_wave() { Use::Value } else { use_of(function, root) };
    let Carver { terms, notes, values, .. } = carver;
    let region = Region { terms, notes, root: top, root_use, facts: Vec::new() };
    Some((region, Site { root, view: View::Mixed, by_machine: true, values, spread: None }))
}

fn number(ty: &Type) -> Option<(Sort, u32)> {
    ty.scalar().filter(|it| it.0 != Sort::Pointer)
}

impl Carver<'_> {
    /// Sees through `depth` levels of instructions that have one result and no undefined behaviour.
    fn see_through(&mut self, value: Value, depth: u32, user_dies: bool) {
        let Value::Inst(id) = value else { return };
        let is_plain = |(op, flags, args): (Op, Flags, &[Operand])| {
            !can_vary(op, flags) && !op.divides() && args.iter().all(|it| number(&it.ty).is_some())
        };
        if depth > 0 && self.is_transparent(id) && self.operation(id).is_some_and(is_plain) {
            let dies = user_dies && self.function[id].use_count() == 1;
            if dies { &mut self.dying } else { &mut self.opened }.push(id);
            inputs_of(self.function, id)
                .for_each(|it| self.see_through(Value::Inst(it), depth - 1, dies));
        }
    }
}
