//! Proves that one value of a function may stand in for another, through their lowerings.

use itertools::Itertools;

use super::contents::Run;
use super::lower::Lowering;
use super::objects::parent;
use super::spot::Distance;
use super::staged::{covered, is_accessed_before, is_available, is_well_formed, share_bounds};
use crate::gate::judge::Judge;
use crate::gate::region::{Context, Note, Region};
use crate::ir::{Function, InstId, Kind, Mark, Operand, Pointer, Stride, Type, Value};
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Op, Range, mask};
use crate::solve::{Budget, Method, Prover};

const DIAGRAM_STEPS: u64 = 240_000;
/// For the name of a provenance.
const NAME_WIDTH: u32 = 32;
const MAX_STEPS: u32 = 64;

#[derive(Clone, Copy)]
pub(super) struct Checker<'p> {
    pub(super) function: &'p Function<'p>,
    pub(super) context: &'p Context,
}

/// A value, with the instructions that were added on trial to compute it.
#[derive(Clone, Copy)]
pub(super) struct Trial<'t> {
    pub(super) mark: Mark,
    pub(super) staged: &'t [InstId],
    pub(super) result: &'t Operand,
}

impl Checker<'_> {
    /// How an edit is proved that rests on sums alone. Where Z3 is to prove everything, it shows
    /// each distance anew from the instructions, and an edit with nothing to ask it is not made.
    pub(super) fn by_sums(&self, distances: &[Distance]) -> Option<Method> {
        if self.budget().prover != Prover::Z3 {
            return Some(Method::Structure);
        }
        let prove = |&(from, to, distance): &Distance| {
            let ends = [to.inst()?, from?.inst()?];
            let mut lowering = Lowering::new(self.function, &[])?;
            ends.into_iter().for_each(|it| lowering.open(it));
            let (ends, width) = (ends.map(|it| lowering.inst(it)), lowering.pointers.width);
            let root = lowering.push(Term::scalar(Head::plain(Op::Sub), width, &ends), dying());
            let region = lowering.region(root);
            let distance = lowering.constant(width, distance as u128);
            self.judge(&region, &lowering, distance)
        };
        distances.iter().unique().map(prove).reduce(|a, b| a.and(b))?
    }

    /// Proves that the result of `trial` may stand in for `root`, just before which it is there.
    /// For a store, that is what it writes, and it must be the result's bits from `low` on.
    pub(super) fn refines(
        &self,
        root: InstId,
        trial: Trial,
        low: u32,
        point: InstId,
    ) -> Option<Method> {
        let (function, Trial { mark, staged, result }) = (self.function, trial);
        let is_store = matches!(function[root].kind, Kind::Store(_));
        (is_store || Lowering::can_open(function, root)).then_some(())?;
        let (loads, mut method) = self.check_staged(root, trial, point)?;
        let supplied = loads.iter().flat_map(|it| &it.1).filter_map(|it| it.value.inst());
        let computed = staged
            .iter()
            .filter(|it| !loads.iter().any(|load| load.0 == **it || load.2 == Some(**it)));
        let operands = computed.clone().flat_map(|&it| &function[it].operands).chain([result]);
        let reads = operands
            .filter_map(Operand::inst)
            .chain(supplied)
            .filter(|&it| !mark.is_staged(it))
            .collect_vec();

        let mut lowering = Lowering::new(function, &[root])?;
        reads.iter().for_each(|&it| lowering.open(it));
        let mut old = if is_store {
            lowering.operand(&function[root].operands[0])
        } else {
            lowering.inst(root)
        };
        for &id in &reads {
            let term = lowering.inst(id);
            if !lowering.is_exact(id) {
                is_accessed_before(function, id, point).then_some(())?;
                lowering.notes[term.index()].noundef = true;
            }
        }
        lowering.add_facts(self.context, point);
        let (width, is_pointer) = (lowering.terms[old].width, result.ty == Type::Pointer);
        let old_name = if is_pointer {
            Some(lowering.provenance(Value::Inst(root), MAX_STEPS)?)
        } else {
            None
        };
        // The root is a term of its own, since any other may be part of the result.
        let ranges = is_pointer && self.must_not_be_null(root);
        let note = Note {
            ranges: Vec::from_iter(ranges.then(|| vec![Range { start: 1, end: 0 }])),
            ..dying()
        };
        let (plain, zero) = (old, lowering.constant(width, 0));
        old = lowering.push(Term::scalar(Head::plain(Op::Or), width, &[old, zero]), note);
        let whole = old_name.map(|name| lowering.pointer(name, old));
        let mut region = lowering.region(old);

        for &id in staged {
            let term = match loads.iter().find(|it| it.0 == id || it.2 == Some(id)) {
                Some((load, ..)) if *load != id => continue,
                Some((_, runs, _)) => lowering.assemble(runs, function[id].ty.width()?),
                None => {
                    shows_flags(&mut lowering, id).then_some(())?;
                    lowering.opened.push(id);
                    lowering.operation(id)
                }
            };
            lowering.name(id, term);
        }
        let mut new = lowering.operand(result);
        if is_store {
            new = lowering.with(Op::LShr, new, low.into());
            new = lowering.resize(new, width, Op::ZExt);
        }
        let new_name =
            if is_pointer { Some(lowering.provenance(result.value, MAX_STEPS)?) } else { None };
        if let Some((name, whole)) = new_name.zip(whole).filter(|_| new_name != old_name) {
            // A condition that is undef would choose the address and the provenance apart.
            lowering.terms[name].constant().filter(|_| staged.is_empty())?;
            (region.root, new) = (whole, lowering.pointer(name, new));
        }
        if new != plain || self.budget().prover == Prover::Z3 {
            method = method.max(self.judge(&region, &lowering, new)?);
        }
        Some(method)
    }

    /// Checks all of the trial that its terms will not show. Returns each new load with what it
    /// reads and the new step to its address, and how those were proved.
    fn check_staged(
        &self,
        root: InstId,
        trial: Trial,
        point: InstId,
    ) -> Option<(Vec<Load>, Method)> {
        let (function, Trial { mark, staged, result }) = (self.function, trial);
        let is_there = match result.value {
            Value::Inst(id) => {
                function[id].ty == result.ty && id != root && is_available(function, id, point)
            }
            Value::Int(number) => number == 0 || result.ty != Type::Pointer,
            _ => false,
        };
        let is_sound = |&id: &InstId| {
            is_well_formed(function, id)
                && (function[id].use_count() > 0
                    || function[id].is_constant()
                    || result.inst() == Some(id))
        };
        let is_typed = result.ty.width().is_some() || result.ty == Type::Pointer;
        (is_there && is_typed && staged.iter().all(is_sound)).then_some(())?;
        let (mut loads, mut method) = (Vec::new(), Method::Structure);
        for &id in staged.iter().filter(|&&it| matches!(function[it].kind, Kind::Load(_))) {
            let (runs, distances) = covered(function, id, mark)?;
            method = method.max(self.by_sums(&distances)?);
            let step = function[id].operands[0].inst().filter(|&it| mark.is_staged(it));
            step.is_none_or(|it| function[it].use_count() == 1 && result.inst() != Some(it))
                .then_some(())?;
            loads.push((id, runs, step));
        }
        // The terms show that no product overflows, and what `nuw` says. The bounds are the root's.
        let keeps_bounds = |&id: &InstId| match &function[id].kind {
            Kind::Pointer(Pointer::Address(step)) if step.wrapping.signed => {
                let base = function[id].operands[0].value;
                loads.iter().any(|it| it.2 == Some(id))
                    || (result.inst() == Some(id)
                        && share_bounds(function, Value::Inst(root), base, true))
            }
            _ => true,
        };
        staged.iter().all(keeps_bounds).then_some((loads, method))
    }

    /// Whether each user of the pointer `root` is undefined or gives poison if that is null.
    fn must_not_be_null(&self, root: InstId) -> bool {
        let (function, Some(pointers)) = (self.function, self.function.pointers()) else {
            return false;
        };
        function.users(root).all(|user| match function[user].kind {
            Kind::Ret => pointers.returns_nonnull,
            Kind::Load(_) => !pointers.null_is_valid,
            Kind::Store(_) => {
                !pointers.null_is_valid && function[user].operands[0].inst() != Some(root)
            }
            _ => false,
        })
    }

    fn judge(&self, region: &Region, lowering: &Lowering, new: TermId) -> Option<Method> {
        Some(Judge::new(region, self.budget()).examine(&lowering.terms, &new.into()).ok()?.method)
    }

    fn budget(&self) -> Budget {
        self.context.budget(DIAGRAM_STEPS)
    }
}

type Load = (InstId, Vec<Run>, Option<InstId>);

/// Whether the terms of the new `id` will show all that its `nuw` and its product promise. Those of a
/// constant step do only for bytes.
fn shows_flags(lowering: &mut Lowering, id: InstId) -> bool {
    let (function, width) = (lowering.function, lowering.pointers.width);
    let Kind::Pointer(Pointer::Address(step)) = &function[id].kind else { return true };
    let index = lowering.operand(&function[id].operands[1]);
    lowering.terms[index].constant().is_none_or(|bytes| {
        step.wrapping == Default::default()
            || (step.strides == [Stride::Scaled(1)]
                && !(step.wrapping.unsigned && bytes > mask(width - 1)))
    })
}

fn dying() -> Note {
    Note { dies: true, ..Note::default() }
}

impl Lowering<'_> {
    /// A term that names the provenance of `pointer`. Equal names are one provenance.
    fn provenance(&mut self, pointer: Value, steps: u32) -> Option<TermId> {
        let function = self.function;
        let id = match pointer {
            Value::Inst(id) if steps > 0 => id,
            Value::Int(_) => return Some(self.constant(NAME_WIDTH, 0)),
            _ => return None,
        };
        if let Some(above) = parent(function, id) {
            return self.provenance(above, steps - 1);
        } else if function[id].kind != Kind::Pointer(Pointer::Select)
            || !self.id_to_term.contains_key(&id)
            || !self.opened.contains(&id)
        {
            return Some(self.constant(NAME_WIDTH, u128::from(id.0) + 1));
        }
        let [condition, then, otherwise] = &function[id].operands[..] else { return None };
        let arms =
            [self.provenance(then.value, steps / 2)?, self.provenance(otherwise.value, steps / 2)?];
        let is_number = matches!(condition.value, Value::Inst(_) | Value::Int(_));
        let condition = is_number.then(|| self.operand(condition))?;
        let Term { head, ref args, .. } = self.terms[condition];
        Some(match head {
            _ if arms[0] == arms[1] => arms[0],
            Head::Const(truth) => arms[usize::from(truth == 0)],
            Head::Op(Op::Xor, _) if self.terms[args[1]].constant() == Some(1) => {
                self.apply(Op::Select, NAME_WIDTH, &[args[0], arms[1], arms[0]])
            }
            _ => self.apply(Op::Select, NAME_WIDTH, &[condition, arms[0], arms[1]]),
        })
    }

    /// A provenance and an address as one number.
    fn pointer(&mut self, name: TermId, address: TermId) -> TermId {
        let width = NAME_WIDTH + self.pointers.width;
        let [name, address] = [name, address].map(|it| self.resize(it, width, Op::ZExt));
        let high = self.with(Op::Shl, name, self.pointers.width.into());
        self.push(Term::scalar(Head::plain(Op::Or), width, &[high, address]), dying())
    }

    fn assemble(&mut self, runs: &[Run], width: u32) -> TermId {
        let place = |run: &Run| {
            let operand = Operand::new(Type::Int(run.width), run.value);
            let whole = self.operand(&operand);
            let low = self.with(Op::LShr, whole, run.low.into());
            let bits = self.resize(low, run.bits, Op::ZExt);
            let wide = self.resize(bits, width, Op::ZExt);
            self.with(Op::Shl, wide, run.shift.into())
        };
        let parts = runs.iter().map(place).collect_vec();
        parts
            .into_iter()
            .reduce(|a, b| self.apply(Op::Or, width, &[a, b]))
            .expect("a load has a byte")
    }
}
