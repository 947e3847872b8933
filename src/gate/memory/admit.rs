//! Makes an edit of addresses or memory, once its check has passed.

use itertools::Itertools;

use super::contents::accessed;
use super::copies::copied_constant;
use super::derive::derive;
use super::edit::{Edit, Made, Patch, Place, Source};
use super::objects::{Uses, is_local};
use super::prove::{Checker, Trial};
use super::reuse::operands_to_match;
use super::spot::{Distance, Spot};
use super::staged::allows_wider_accesses;
use super::stores::{can_sink, is_needless};
use crate::gate::edit::Gate;
use crate::ir::{Access, Function, InstId, Kind, Operand, Type, Value};
use crate::solve::Method;

impl Gate<'_> {
    /// `None` if the edit is not proved, and the function then stays as it is.
    pub(crate) fn admit_memory(&mut self, edit: &Edit) -> Option<Made> {
        let mark = self.function.mark();
        let made = self.try_memory(edit);
        if made.is_none() {
            self.function.unstage(mark);
        }
        made
    }

    fn try_memory(&mut self, edit: &Edit) -> Option<Made> {
        let (Edit::Reuse { root, .. }
        | Edit::Replace { root, .. }
        | Edit::Derive(root)
        | Edit::Drop(root)
        | Edit::Uncopy(root)
        | Edit::Abandon(root)) = *edit
        else {
            let Edit::Merge { stores, patch } = edit else { return None };
            return self.merge(stores, patch);
        };
        self.is_live(root).then_some(())?;
        let (method, added, result) = match edit {
            &Edit::Reuse { earlier, .. } => {
                let method = self.prove_alike(operands_to_match(&self.function, root, earlier)?)?;
                self.function.stand_in(earlier, root);
                (method, Vec::new(), Some(Value::Inst(earlier)))
            }
            Edit::Replace { patch, .. } => {
                let (mark, ty) = (self.function.mark(), self.function[root].ty.clone());
                let (staged, value) = stage(&mut self.function, patch, root, &ty, false)?;
                let trial = Trial { mark, staged: &staged, result: &Operand::new(ty, value) };
                (self.memory_checker().refines(root, trial, 0, root)?, staged, Some(value))
            }
            Edit::Derive(_) => {
                let derived = derive(&self.function, root)?;
                let (method, ty) = (
                    self.memory_checker().by_sums(&derived.distances)?,
                    self.function[root].ty.clone(),
                );
                let (added, value) = stage(&mut self.function, &derived.patch, root, &ty, true)?;
                derived.heirs.iter().for_each(|&heir| self.function.stand_in(heir, root));
                if let Some((model, &access)) = derived.model.zip(added.last()) {
                    self.function.pass_on_aliasing(access, model);
                }
                (method, added, self.function[root].has_result().then_some(value))
            }
            Edit::Drop(_) => {
                let reason = is_needless(&self.function, root)?;
                (self.memory_checker().by_sums(&reason.distances)?, Vec::new(), None)
            }
            Edit::Uncopy(_) => {
                let (global, gone) = copied_constant(&self.function, root)?;
                let (method, result) = (self.memory_checker().by_sums(&[])?, Value::Inst(global));
                self.function.replace(root, result);
                self.function.erase(&gone);
                return Some(Made { method, added: Vec::new(), result: Some(result) });
            }
            _ => {
                let uses =
                    Uses::of(&self.function, root).filter(|it| !it.is_read && !it.is_compared)?;
                let method = self
                    .memory_checker()
                    .by_sums(&[])
                    .filter(|_| is_local(&self.function, root))?;
                self.function.erase(&uses.writers);
                return Some(Made { method, added: Vec::new(), result: None });
            }
        };
        if let Some(value) = result {
            self.function.replace(root, value);
        }
        self.function.erase(&[root]);
        Some(Made { method, added, result })
    }

    fn merge(&mut self, stores: &[InstId], patch: &Patch) -> Option<Made> {
        let &last = stores.last().filter(|_| stores.iter().all(|&it| self.is_live(it)))?;
        let (lowest, size, shifts, distances) = tiling(&self.function, stores)?;
        let (mark, ty) = (self.function.mark(), Type::Int(8 * size));
        let (mut added, value) = stage(&mut self.function, patch, last, &ty, false)?;
        let checker = self.memory_checker();
        let trial = Trial { mark, staged: &added, result: &Operand::new(ty.clone(), value) };
        let mut method: Method = checker.by_sums(&distances)?;
        for (&store, shift) in stores.iter().zip(shifts) {
            method = method.max(checker.refines(store, trial, shift, last)?);
        }
        let access = Access::of_numbers(size, accessed(&self.function, lowest)?.1.alignment);
        let args = [(ty, value), (Type::Pointer, self.function[lowest].operands[1].value)];
        added.push(self.function.stage(last, Kind::Store(access), Type::Void, &args));
        self.function.erase(stores);
        Some(Made { method, added, result: None })
    }

    fn is_live(&self, id: InstId) -> bool {
        let inst = &self.function[id];
        !inst.is_deleted() && !inst.is_constant() && self.function.cfg.rank(inst.block).is_some()
    }

    fn memory_checker(&self) -> Checker<'_> {
        Checker { function: &self.function, context: &self.context }
    }
}

/// For stores of integers that fill some bytes without a gap, and may all be made at the last:
/// the one at the lowest address, how many bytes there are, and the lowest bit of each in the whole.
fn tiling(
    function: &Function,
    stores: &[InstId],
) -> Option<(InstId, u32, Vec<u32>, Vec<Distance>)> {
    let (&last, earlier) = stores.split_last().filter(|_| allows_wider_accesses(function))?;
    let spot = Spot::at(function, function[last].operands.get(1)?.value, 1)?;
    let place = |&id: &InstId| {
        let (Kind::Store(access), [value, pointer]) =
            (&function[id].kind, &function[id].operands[..])
        else {
            return None;
        };
        value.ty.width().filter(|_| access.is_dense && !access.is_special)?;
        Some((spot.distance_to(pointer.value)?, i64::from(access.size), id))
    };
    let places: Vec<(i64, i64, InstId)> = stores.iter().map(place).collect::<Option<_>>()?;
    let is_tight =
        places.iter().sorted().tuple_windows().all(|(a, b)| a.0.checked_add(a.1) == Some(b.0));
    let (&(start, _, lowest), size) =
        (places.iter().min()?, places.iter().map(|it| it.1).sum::<i64>());
    (is_tight && size <= 16).then_some(())?;
    let mut distances = spot.distances.take();
    for &id in earlier {
        distances.extend(can_sink(function, id, last, stores)?.distances);
    }
    let is_big = function.pointers()?.is_big_endian;
    let shift = |&(at, own, _): &(i64, i64, InstId)| {
        8 * if is_big { size - (at - start) - own } else { at - start }
    };
    Some((lowest, size as u32, places.iter().map(|it| shift(it) as u32).collect(), distances))
}

/// Adds the instructions of `patch`, and returns them with its result, which has type `ty`.
fn stage(
    function: &mut Function,
    patch: &Patch,
    root: InstId,
    ty: &Type,
    is_own: bool,
) -> Option<(Vec<InstId>, Value)> {
    let read = |function: &mut Function, added: &[InstId], ty: &Type, source: &Source| match source
    {
        Source::Value(value) => Some(*value),
        Source::New(at) => added.get(*at).map(|&it| Value::Inst(it)),
        Source::Lanes(lanes) => Some(function.vector(ty.element(), lanes)),
    };
    let mut added: Vec<InstId> = Vec::new();
    for new in &patch.new {
        let mut args = Vec::new();
        for (ty, source) in &new.args {
            args.push((ty.clone(), read(function, &added, ty, source)?));
        }
        let point = match &new.place {
            Place::BeforeRoot => root,
            &Place::After(id) => {
                let is_fit = function[id].kind != Kind::Phi && function[id].labels.is_empty();
                let mut later =
                    (is_fit && !function[id].is_constant() && function.dominates(id, root))
                        .then(|| function.after(id))?;
                later.find(|it| !added.contains(it))?
            }
            Place::Join(block, edges) => {
                let edges = edges.iter().zip(args).map(|(&from, arg)| (from, arg.1)).collect_vec();
                added.push(is_own.then(|| function.stage_phi(*block, new.ty.clone(), &edges))?);
                continue;
            }
        };
        added.push(function.stage(point, new.kind.clone(), new.ty.clone(), &args));
    }
    let result = read(function, &added, ty, &patch.result)?;
    Some((added, result))
}
