//! Makes terms of instructions, with addresses and whole vectors among them.

use rustc_hash::FxHashMap;

use crate::gate::region::{Note, Region, Use, lane_operation, mixed_operation, operation};
use crate::ir::{Cross, Function, InstId, Kind, Operand, Pointer, Stride, Value};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Flags, Literal, Op, Size, Sort};

/// The width of the term for a pointer.
const ADDRESS: u32 = 64;
/// How far below its root the region of an address reaches.
const MAX_DEPTH: u32 = 4;

/// The term of the instruction `id`, if it is modelled. `read` gives that of an operand's value.
pub(super) fn lift(
    function: &Function,
    id: InstId,
    terms: &mut Terms,
    read: &mut dyn FnMut(&mut Terms, InstId) -> Option<TermId>,
) -> Option<TermId> {
    let inst = &function[id];
    let size = inst.ty.size()?.1;
    let mut operands = |terms: &mut Terms, operands: &[Operand]| -> Option<Vec<TermId>> {
        operands.iter().map(|it| operand(function, it, terms, read)).collect()
    };
    let has_addresses = function.pointers().is_some_and(|it| it.width == ADDRESS);
    let (op, flags, args) = match &inst.kind {
        Kind::Pointer(Pointer::Address(address)) if has_addresses => {
            let args = operands(terms, &inst.operands)?;
            let mut flags = Flags::empty();
            flags.set(Flags::NSW, address.wrapping.signed);
            flags.set(Flags::NUW, address.wrapping.unsigned);
            let mut steps = address.strides.iter().zip(&args[1..]);
            return steps.try_fold(args[0], |base, (&stride, &index)| {
                step(terms, flags, base, stride, index)
            });
        }
        Kind::Pointer(Pointer::ToInt) if has_addresses && size.width == ADDRESS => {
            (Op::PtrToInt, Flags::empty(), operands(terms, &inst.operands)?)
        }
        Kind::Cross(cross) if *cross != Cross::Bitcast || function.module.is_little_endian() => {
            let ((op, flags), mut args) =
                (cross.operator(&inst.ty), operands(terms, &inst.operands)?);
            if let Cross::Shuffle(mask) = cross {
                let lane =
                    |it: &Option<u32>| it.map_or(Literal::Poison, |at| Literal::Number(at.into()));
                let lanes: Vec<Literal> = mask.iter().map(lane).collect();
                args.push(literal(terms, Size { width: 32, ..size }, &lanes));
            }
            (op, flags, args)
        }
        _ => {
            let views = [operation, mixed_operation, lane_operation];
            let (op, flags, args) = views.iter().find_map(|view| view(function, id))?;
            (op, flags, operands(terms, args)?)
        }
    };
    Some(terms.intern(Term::new(Head::Op(op, flags), size, &args)))
}

pub(super) fn operand(
    function: &Function,
    operand: &Operand,
    terms: &mut Terms,
    read: &mut dyn FnMut(&mut Terms, InstId) -> Option<TermId>,
) -> Option<TermId> {
    let size = operand.ty.size()?.1;
    match operand.value {
        Value::Inst(used) => read(terms, used),
        Value::Int(bits) => Some(terms.intern(Term::new(Head::Const(bits), size, &[]))),
        value => {
            let lanes = function.literals(value, size.count())?;
            (!lanes.contains(&Literal::Undef)).then(|| literal(terms, size, &lanes))
        }
    }
}

fn literal(terms: &mut Terms, size: Size, lanes: &[Literal]) -> TermId {
    let term = Term::literal(size, lanes, |lane| terms.intern(lane));
    terms.intern(term)
}

fn step(
    terms: &mut Terms,
    flags: Flags,
    base: TermId,
    stride: Stride,
    index: TermId,
) -> Option<TermId> {
    let (index, size) = match stride {
        Stride::Member(offset) => (terms.constant(ADDRESS, offset.into()), 1),
        Stride::Scaled(size) => (index, size),
    };
    let index = match terms[index] {
        Term { head: Head::Const(0), .. } => return Some(base),
        Term { width: ADDRESS, .. } => index,
        Term { head: Head::Const(bits), width, .. } => {
            terms.constant(ADDRESS, crate::semantics::to_signed(width, bits) as u128)
        }
        Term { width: ..ADDRESS, .. } => terms.operation(Op::SExt, ADDRESS, &[index]),
        _ => return None,
    };
    let size = terms.constant(ADDRESS, size.into());
    Some(terms.intern(Term::scalar(Head::Op(Op::Gep, flags), ADDRESS, &[base, index, size])))
}

/// The scalars under `root`, if `gep` or `ptrtoint` is among them. A pointer is its address, and
/// there are no facts, so a proof on this region holds only for a rule that keeps provenance.
pub(crate) fn address_region(function: &Function, root: InstId) -> Option<Region> {
    let mut lifter = Lifter { function, inst_to_term: FxHashMap::default() };
    let mut lifted = Terms::default();
    let top = lifter.term(&mut lifted, root, MAX_DEPTH)?;
    let cone = lifted.cone(&[top]);
    let is_address = |id: &TermId| lifted[*id].op().is_some_and(Op::is_on_addresses);
    let is_scalar =
        |id: &TermId| lifted[*id].is_plain() && !lifted[*id].op().is_some_and(Op::is_float);
    (cone.iter().any(is_address) && cone.iter().all(is_scalar)).then_some(())?;
    let (mut terms, mut notes) = (Terms::default(), Vec::new());
    for (at, &id) in cone.iter().enumerate() {
        let place = |arg: &TermId| TermId(cone.partition_point(|it| it < arg) as u32);
        let mut term = Term { args: lifted[id].args.iter().map(place).collect(), ..lifted[id] };
        if let Head::Input(index) = &mut term.head {
            *index = at as u32;
        }
        let mut insts =
            lifter.inst_to_term.iter().filter(|it| *it.1 == id).map(|it| &function[*it.0]);
        let reads = cone.iter().flat_map(|&it| &lifted[it].args).filter(|&&arg| arg == id).count();
        let noundef = term.op().is_none() && insts.clone().any(|it| it.attributes.noundef);
        let dies =
            term.op().is_some() && (id == top || insts.all(|it| it.use_count() as usize <= reads));
        notes.push(Note { sort: Sort::Integer, dies, noundef, ..Note::default() });
        terms.push(term);
    }
    let root = TermId(cone.len() as u32 - 1);
    Some(Region { terms, notes, root, root_use: Use::Value, facts: Vec::new() })
}

struct Lifter<'f> {
    function: &'f Function<'f>,
    inst_to_term: FxHashMap<InstId, TermId>,
}

impl Lifter<'_> {
    fn term(&mut self, terms: &mut Terms, id: InstId, depth: u32) -> Option<TermId> {
        if let Some(&known) = self.inst_to_term.get(&id) {
            return Some(known);
        }
        let (function, size) = (self.function, self.function[id].ty.size()?.1);
        let is_open = depth > 0 && function[id].opcode != "freeze";
        let read = &mut |terms: &mut Terms, used| self.term(terms, used, depth - 1);
        let lifted = is_open.then(|| lift(function, id, terms, read)).flatten();
        let term = lifted.unwrap_or_else(|| terms.intern(Term::new(Head::Input(id.0), size, &[])));
        self.inst_to_term.insert(id, term);
        Some(term)
    }
}
