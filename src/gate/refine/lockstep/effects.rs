//! Matches the effects and the exit of a block of the target with those of the source.

use super::Lockstep;
use super::facts::Point;
use super::refine::adds_no_range;
use super::side::Role;
use crate::gate::refine::values::{self, Fields, attributes_of, is_integral};
use crate::ir::{Attributes, Inst, InstId, Kind, Operand, Outline, Type};
use crate::semantics::Domain;

impl Lockstep<'_> {
    /// Takes the partner of `new` from the end of `effects`. The target has `left` more effects
    /// in this block, `new` included, and the source may have unused loads beyond that.
    pub(super) fn match_effect(
        &mut self,
        effects: &mut Vec<InstId>,
        left: usize,
        new: InstId,
    ) -> Result<(), String> {
        while let Some(old) = effects.pop() {
            let (role, point) = (&self.source.side.roles[&old], self.source.horizons[&old]);
            let spare =
                effects.len() >= left && matches!(role, Role::Effect { removable: true, .. });
            let matched = match (role, &self.target.roles[&new]) {
                (Role::Exit, Role::Exit) => return self.exit(old, new, point),
                (Role::Effect { .. }, Role::Effect { .. }) => self.same_effect(old, new, point),
                (Role::Exit, _) => Err(self.unmatched(new)),
                _ => Err(format!("the target lacks `{}`", self.pair.source.text(old))),
            };
            match matched {
                Ok(()) => {
                    let after = effects.last().map_or(point, |next| self.source.horizons[next]);
                    return self.take_result(old, new, after);
                }
                Err(reason) if !spare => return Err(reason),
                Err(_) => {}
            }
        }
        Err(self.unmatched(new))
    }

    /// Gives a parameter or an effect of the target the value that the source got.
    pub(super) fn take_result(
        &mut self,
        old: InstId,
        new: InstId,
        point: Point,
    ) -> Result<(), String> {
        let (before, after) =
            (&self.pair.source[old].attributes, &self.pair.target[new].attributes);
        let value =
            values::restrict(&mut self.symbols.formula, self.source.raw[&old].clone(), after);
        self.adopt(old, new, value.clone());
        let loose = self.source.side.loose.contains(&old);
        let ty = &self.pair.target[new].ty;
        let safe = !after.noundef
            || (before.noundef && adds_no_range(before, after))
            || (!loose && self.is_defined(&value, ty, after, point));
        if safe { Ok(()) } else { Err(self.unproved(new)) }
    }

    fn same_effect(&mut self, old: InstId, new: InstId, point: Point) -> Result<(), String> {
        let (source, target) = (self.pair.source, self.pair.target);
        let (before, after) = (source.outline(old), target.outline(new));
        let (old, id, new) = (&source[old], new, &target[new]);
        let alike = before.words == after.words
            && (before.is_tail_call || !after.is_tail_call)
            && old.operands.len() == new.operands.len()
            && old.labels.iter().map(|it| it.0).eq(new.labels.iter().map(|it| it.0))
            && self.keeps_alignment(&before, &after);
        if !alike {
            return Err(self.unmatched(id));
        }
        // A declaration's attributes may make poison that the call's `noundef` then forbids.
        if let Kind::Call { callee, .. } = &new.kind
            && let Some(declared) = target.module.interface(callee.as_bytes())
        {
            let places =
                (0..new.operands.len()).map(|at| [old, new].map(|it| attributes_of(it, at)));
            let result = (&declared.result, [&old.attributes, &new.attributes]);
            let mut places = declared.parameters.iter().zip(places).chain([result]);
            if places.any(|(slot, [old, new])| {
                new.noundef
                    && !old.noundef
                    && !(slot.attributes.ranges.is_empty() && slot.others.is_empty())
            }) {
                return Err(self.unproved(id));
            }
        }
        for at in 0..new.operands.len() {
            let sides = [old, new].map(|inst| (&inst.operands[at], attributes_of(inst, at)));
            if !self.passes(sides, point) {
                return Err(self.unproved(id));
            }
        }
        if !self.pair.comparison.keeps_metadata(&before, &after, &mut self.nodes) {
            return Err(format!("the metadata of `{}` differs", target.text(id)));
        }
        Ok(())
    }

    /// An access may claim less alignment than before, and an `alloca` may provide more.
    fn keeps_alignment(&self, old: &Outline, new: &Outline) -> bool {
        let scalar = match old.words[..] {
            [_, ty] | [_, ty, b"," | b"_", ..] | [b"store", ty, _, b",", ..] => ty,
            _ => b"",
        };
        let natural = self.pair.target.module.natural_alignment(scalar);
        let is_alloca = old.words[0] == b"alloca";
        match (old.alignment, new.alignment) {
            (old, new) if old == new => true,
            (None, Some(new)) if is_alloca => {
                self.pair.target.module.preferred_alignment(scalar).is_some_and(|it| new >= it)
            }
            (Some(old), Some(new)) if is_alloca => new >= old,
            (old, new) => old
                .or(natural)
                .zip(new.or(natural))
                .is_some_and(|(old, new)| !is_alloca && new <= old),
        }
    }

    /// Whether the target may hand over its operand, with its attributes, where the source does.
    fn passes(&mut self, [old, new]: [(&Operand, &Attributes); 2], point: Point) -> bool {
        let before = self.source.side.read(&mut self.symbols, old.0);
        let after = self.target.read(&mut self.symbols, new.0);
        let [before, after] = [(before, old.1), (after, new.1)].map(|(value, attributes)| {
            values::restrict(&mut self.symbols.formula, value, attributes)
        });
        let has_ranges = !old.1.ranges.is_empty() || !new.1.ranges.is_empty();
        let refines = (adds_no_range(old.1, new.1) && self.refines(old.0, new.0, point))
            || (has_ranges && self.solve(&before, &after, std::slice::from_ref(new.0), point));
        refines
            && (old.1.noundef
                || !new.1.noundef
                || (!self.target.is_loose(new.0)
                    && self.is_defined(&after, &new.0.ty, new.1, point)))
    }

    /// Handles and attributes that are not modelled can hide poison.
    fn is_defined(
        &mut self,
        value: &Fields,
        ty: &Type,
        attributes: &Attributes,
        point: Point,
    ) -> bool {
        let poison = values::any_poison(&mut self.symbols.formula, value);
        let bits: Vec<_> = value.iter().map(|field| field.bits).collect();
        is_integral(ty) && !attributes.unmodelled && self.impossible(poison, [&bits, &bits], point)
    }

    fn exit(&mut self, old: InstId, id: InstId, point: Point) -> Result<(), String> {
        let (source, target) = (self.pair.source, self.pair.target);
        let (before, after) = (source.outline(old), target.outline(id));
        let (old, new) = (&source[old], &target[id]);
        let proved = match (&old.kind, &new.kind) {
            (Kind::Unreachable, _) => true,
            (Kind::Ret, Kind::Ret) => old.operands.iter().zip(&new.operands).all(|(old, new)| {
                self.passes(
                    [(old, &source.return_attributes), (new, &target.return_attributes)],
                    point,
                )
            }),
            (Kind::Br | Kind::Switch, Kind::Br | Kind::Switch) => self.same_way(old, new, point),
            _ => return Err(self.unmatched(id)),
        };
        if !self.pair.comparison.keeps_metadata(&before, &after, &mut self.nodes) {
            return Err(format!("the metadata of `{}` differs", target.text(id)));
        }
        if proved { Ok(()) } else { Err(self.unproved(id)) }
    }

    /// Whether the target's branch is defined and takes the source's edge.
    fn same_way(&mut self, old: &Inst, new: &Inst, point: Point) -> bool {
        let Some(tested) = new.operands.first() else { return true };
        let same_table = old.kind == new.kind
            && old.labels.iter().map(|it| it.0).eq(new.labels.iter().map(|it| it.0))
            && old
                .operands
                .iter()
                .skip(1)
                .map(|it| it.value)
                .eq(new.operands[1..].iter().map(|it| it.value));
        if same_table && self.refines(&old.operands[0], tested, point) {
            return true;
        }
        // Undef that changes the tested value but not the edge would still be undefined.
        let two_ways = new.kind == Kind::Br && new.labels[0].0 != new.labels[1].0;
        let exact = !self.target.is_loose(tested) || (two_ways && self.reads_once(&new.operands));
        if !exact || tested.ty.width().is_none() {
            return false;
        }
        let value = self.target.read(&mut self.symbols, tested)[0];
        let mut before = Vec::new();
        for operand in &old.operands {
            before.extend(
                self.source
                    .side
                    .read(&mut self.symbols, operand)
                    .iter()
                    .flat_map(|it| [it.bits, it.poison]),
            );
        }
        let f = &mut self.symbols.formula;
        let Some(successors) = values::successors(f, new, Some(value.bits)) else { return false };
        let mut goal = value.poison;
        for (to, condition) in successors {
            let differs = f.differ(condition, self.facts.edge_to_condition[&(old.block, to)]);
            goal = f.or(goal, differs);
        }
        if let [_, poison, ..] = before[..] {
            goal = f.and_not(goal, poison);
        }
        self.impossible(goal, [&before, &[value.bits, value.poison]], point)
    }
}
