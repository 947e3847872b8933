//! Undef, `freeze`, and the other choices of a function.
//!
//! An exact check gives each read of undef a choice of its own, and quantifies over the source's.
//! A lockstep proof has no quantifier: see `Vague`. There the source makes each other choice as
//! the target does in the same place, if the target makes it at most as often.

use std::hash::Hash;

use super::encoder::Encoder;
use super::record::Input;
use super::setting::{SOURCE, TARGET};
use crate::gate::lanes::either;
use crate::gate::refine::digest::digest;
use crate::gate::refine::model::value::{Fields, Vague, Value, any};
use crate::ir::typed::Ty;
use crate::semantics::memory::PROVENANCE_BITS;
use crate::semantics::memory::address_of;
use crate::semantics::{Domain, Val};
use crate::solve::Expr;

impl Encoder<'_> {
    pub(super) fn undef(&mut self, ty: &Ty) -> Value {
        self.undef_from(ty, 0)
    }

    /// A literal `undef` whose first field has this position in a larger constant.
    pub(super) fn undef_from(&mut self, ty: &Ty, first: usize) -> Value {
        let mut value = Value::blank(&mut self.world.f, ty, false);
        for (at, (val, field)) in value.fields.iter_mut().zip(&ty.fields).enumerate() {
            let zero = self.world.f.constant(field.bits(), 0);
            val.bits = match self.world.is_exact {
                true => self.record.choices.undef(&mut self.world.f, zero),
                false => self.world.symbol(&("undef", first + at), field.bits()),
            };
            if !self.world.is_exact {
                value.vague = Vague { varies: self.world.f.truth(true), leaves: 1 };
                self.world.whole_undefs.insert(val.bits);
            }
            if field.space.is_some() {
                let none = self.world.f.constant(PROVENANCE_BITS, 0);
                val.bits = self.world.f.concat(none, val.bits);
            }
        }
        value
    }

    pub(super) fn received(&mut self, ty: &Ty, inputs: &[Input]) -> Value {
        let f = &mut self.world.f;
        let mut value = Value::new(
            f,
            ty,
            inputs.iter().map(|it| Val { bits: it.bits, poison: it.poison }).collect(),
        );
        if !self.world.is_exact {
            let varies = any(f, inputs.iter().map(|it| it.undef));
            value.vague = inputs.first().map_or(value.vague, |it| Vague::leaf(f, varies, it.bits));
            return value;
        }
        for ((val, input), field) in value.fields.iter_mut().zip(inputs).zip(&ty.fields) {
            if f.as_constant(input.undef).is_none() {
                let own = f.extract(input.bits, 0, field.bits());
                let any = self.record.choices.undef(f, own);
                let any = f.zext(any, field.width);
                val.bits = f.ite(input.undef, any, input.bits);
            }
        }
        value
    }

    /// The one member of `value`. It is undefined to have none or several.
    pub(super) fn well_defined(&mut self, mut value: Value) -> Value {
        for field in &mut value.fields {
            let (settled, ub) = self.record.choices.settle(&mut self.world.f, *field);
            *field = settled;
            self.undefined_if(ub);
        }
        self.undefined_if(value.vague.varies);
        if value.ty.is_handle {
            let has_poison = self.world.apply(&"poison in part", value.bits(), 1);
            self.undefined_if(has_poison);
        }
        Value { vague: Vague::none(&mut self.world.f), ..value }
    }

    pub(super) fn freeze(&mut self, mut value: Value) -> Value {
        if self.world.is_exact {
            value.fields = self.record.choices.freeze(&mut self.world.f, &value.fields);
            let is_loose = value.ty.has_pointers() && self.side == SOURCE;
            let frozen = self.record.choices.all.last().map(|it| it.variable).filter(|_| is_loose);
            self.record.address_reads.extend(frozen);
            return value;
        }
        value = self.as_in_source(value);
        let name = digest(&("freeze", &value.fields, value.vague.varies));
        for (at, field) in value.fields.iter_mut().enumerate() {
            let is_free = self.world.f.or(field.poison, value.vague.varies);
            if self.world.f.as_constant(is_free) != Some(0) {
                let mut chosen = self.choose(&(name, at), field.bits);
                if value.ty.fields[at].space.is_some() {
                    chosen = self.loose_pointer(chosen);
                }
                let f = &mut self.world.f;
                *field = Val { bits: f.ite(is_free, chosen, field.bits), poison: f.truth(false) };
            }
        }
        Value::new(&mut self.world.f, &value.ty, value.fields)
    }

    /// Any pointer to a block that is not private, with the address in `bits`.
    fn loose_pointer(&mut self, bits: Expr) -> Expr {
        let provenance =
            self.world.provenance(u128::MAX, true, |world, width| world.symbol(&bits, width));
        let address = address_of(&mut self.world.f, bits);
        self.world.f.concat(provenance, address)
    }

    /// Any bits, chosen once. `usual` is the likeliest choice.
    pub(super) fn choose(&mut self, name: &impl Hash, usual: Expr) -> Expr {
        if self.world.is_exact {
            return self.record.choices.fixed(&mut self.world.f, usual);
        }
        let (name, width) = (digest(name), self.world.f.width(usual));
        let Some(source) = self.source else {
            let [own, theirs] = self.twins();
            let earlier = self.record.landmarks.name_to_choices.entry(name).or_default();
            // Where the target has merged several, the source must choose alike in them.
            if earlier.is_empty() || theirs >= own {
                earlier.push((self.state.path, self.trip));
            }
            return self.world.symbol(&(name, earlier.len() - 1), width);
        };
        let is_as_often = |trip: Option<usize>| {
            self.trip.is_none()
                || std::iter::successors(trip, |&it| source.trips[it].parent)
                    .any(|it| Some(it) == self.trip)
        };
        let made = source.landmarks.name_to_choices.get(&name).into_iter().flatten().enumerate();
        let free =
            made.filter(|(at, it)| is_as_often(it.1) && !self.taken_choices.contains(&(name, *at)));
        let distance = |path| {
            self.world.paths.distance(&self.world.f, path, self.state.path).unwrap_or(u32::MAX)
        };
        match free.min_by_key(|it| distance(it.1.0)) {
            Some((at, _)) => {
                self.taken_choices.insert((name, at));
                self.world.symbol(&(name, at), width)
            }
            None => self.world.symbol(&(name, self.steps, "target"), width),
        }
    }

    /// How many instructions of the source, and of the target, look like the current one.
    fn twins(&self) -> [u32; 2] {
        let shape = self.code.shapes[self.current.index()];
        self.setting.codes.map(|it| it.shape_to_count.get(&shape).copied().unwrap_or(0))
    }

    /// The value of an operator that computed `fields` from `arguments`. `name` tells it from other
    /// operators.
    pub(super) fn derived(
        &mut self,
        (name, ty): (&impl Hash, &Ty),
        mut fields: Fields,
        arguments: &[Value],
        dependence: Dependence,
    ) -> Value {
        let f = &mut self.world.f;
        let (mut vague, mut twice) = (Vague::none(f), f.truth(false));
        let mut count = 0;
        for own in arguments.iter().map(|it| it.vague).filter(|it| it.leaves != 0) {
            if own.leaves & vague.leaves != 0 || dependence == Dependence::Copying {
                let both = if dependence == Dependence::Copying {
                    own.varies
                } else {
                    f.and(own.varies, vague.varies)
                };
                twice = f.or(twice, both);
            }
            (vague, count) = (vague.or(f, own), count + 1);
        }
        if count == 0
            || fields
                .iter()
                .all(|it| [it.bits, it.poison].iter().all(|&it| f.as_constant(it).is_some()))
                && f.as_constant(twice) == Some(0)
        {
            return Value::new(f, ty, fields);
        }
        if dependence == Dependence::Selecting && arguments[0].fields.len() == 1 {
            let arm =
                f.ite(arguments[0].bits(), arguments[1].vague.varies, arguments[2].vague.varies);
            vague.varies = f.or(arguments[0].vague.varies, arm);
            let arms = arguments[1].vague.or(f, arguments[2].vague);
            let both = f.and(arguments[0].vague.varies, arms.varies);
            twice =
                if arguments[0].vague.leaves & arms.leaves != 0 { both } else { f.truth(false) };
        }
        // The source may read a leaf alike each time. That is enough unless the target does the same.
        if f.as_constant(twice) != Some(0)
            && (self.side == TARGET || self.setting.alignment.kept.contains(&self.current))
        {
            let name =
                digest(&(name, ty.id, arguments.iter().map(|it| &it.fields).collect::<Vec<_>>()));
            for (at, field) in fields.iter_mut().enumerate() {
                let mut bits = self.world.symbol(&(name, at), self.world.f.width(field.bits));
                if ty.fields[at].space.is_some() {
                    bits = self.loose_pointer(bits);
                }
                let any = Val { bits, poison: self.world.symbol(&(name, at, "poison"), 1) };
                *field = either(&mut self.world.f, twice, any, *field);
            }
        }
        // A value varies just when its opposite does.
        let f = &self.world.f;
        let plain = |fields: &Fields| -> Vec<Expr> {
            fields.iter().map(|it| f.inverted(it.bits).unwrap_or(it.bits)).collect()
        };
        let bits = plain(&fields);
        let is_copy = arguments.iter().any(|it| it.vague.leaves != 0 && plain(&it.fields) == bits);
        if (dependence != Dependence::Injective && !is_copy) || count > 1 {
            let varies = self.world.symbol(&("varies", bits), 1);
            vague.varies = self.world.f.and(vague.varies, varies);
        }
        Value { ty: ty.clone(), fields, vague }
    }
}

/// How an operator's result depends on its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dependence {
    Any,
    /// One to one in each operand.
    Injective,
    /// The first operand picks one of the others.
    Selecting,
    /// It may read one lane several times.
    Copying,
}
