//! Adds the instructions of one change, and keeps a record of them.
//!
//! Invariant: whoever builds has made all checks before the first instruction.

use itertools::Itertools;

use super::setting::Gpu;
use crate::ir::{Argument, Call, Cross, Function, InstId, Kind, Type, Value};
use crate::semantics::{Flags, Op, Subtarget};

pub(super) struct Builder<'b, 'a> {
    pub(super) function: &'b mut Function<'a>,
    pub(super) subtarget: Subtarget,
    pub(super) names_types: bool,
    /// The instruction that the change is about.
    pub(super) root: InstId,
    /// New instructions go before this one.
    pub(super) point: InstId,
    pub(super) added: Vec<InstId>,
    /// Each with what its users now read. That of a call without a result is poison.
    pub(super) replaced: Vec<(InstId, Value)>,
}

impl<'b, 'a> Builder<'b, 'a> {
    pub(super) fn at(function: &'b mut Function<'a>, gpu: Gpu, root: InstId) -> Self {
        let Gpu { subtarget, names_types, .. } = gpu;
        Builder {
            function,
            subtarget,
            names_types,
            root,
            point: root,
            added: Vec::new(),
            replaced: Vec::new(),
        }
    }

    pub(super) fn insert(&mut self, kind: Kind, ty: &Type, args: &[Argument]) -> Argument {
        self.added.push(self.function.insert_reading(self.point, kind, ty.clone(), args));
        Argument::new(ty, Value::Inst(self.last()))
    }

    pub(super) fn last(&self) -> InstId {
        *self.added.last().expect("an instruction was added")
    }

    /// An operator on integers.
    pub(super) fn operation(&mut self, op: Op, ty: &Type, args: &[&Argument]) -> Argument {
        self.insert(Kind::Op(op, Flags::empty()), ty, &args.iter().copied().cloned().collect_vec())
    }

    pub(super) fn call(&mut self, call: &Call) -> Argument {
        let result = self.insert(Kind::Opaque, &call.ty, &call.args);
        self.function.make_call(self.last(), call);
        result
    }

    pub(super) fn extract(&mut self, vector: &Argument, index: u32) -> Argument {
        if vector.ty.lanes().is_none() {
            return vector.clone();
        }
        let args = [vector.clone(), Argument::number(&Type::Int(64), index.into())];
        self.insert(Kind::Cross(Cross::Extract), vector.ty.element(), &args)
    }

    /// The vector of `elements`, or the only one.
    pub(super) fn pack(&mut self, elements: &[Argument]) -> Argument {
        if let [only] = elements {
            return only.clone();
        }
        let is_constant = |it: &Argument| it.constant().is_some() || it.is_undefined();
        let lanes =
            elements.iter().map(|it| if is_constant(it) { it.value } else { Value::Poison });
        let ty = elements[0].ty.with_lanes(Some(elements.len() as u32));
        let mut vector =
            Argument::new(&ty, self.function.vector(ty.element(), &lanes.collect_vec()));
        for (element, at) in elements.iter().zip(0..).filter(|it| !is_constant(it.0)) {
            let args = [vector, element.clone(), Argument::number(&Type::Int(64), at)];
            vector = self.insert(Kind::Cross(Cross::Insert), &ty, &args);
        }
        vector
    }

    /// Has the users of `old` read `value`, and erases it.
    pub(super) fn replace(&mut self, old: InstId, value: Value) {
        if self.function[old].has_result() {
            self.function.replace(old, value);
        }
        self.function.erase(&[old]);
        self.replaced
            .push((old, if self.function[old].has_result() { value } else { Value::Poison }));
    }

    /// Puts `call` in the place of the root.
    pub(super) fn replace_by(&mut self, call: &Call) {
        let new = self.call(call);
        self.replace(self.root, new.value);
    }

    /// Whether `fpext` and `fptrunc` of halves are as IEEE 754 has them.
    pub(super) fn has_default_halves(&self) -> bool {
        let modes = self.function.attribute("denormal-fp-math").unwrap_or(b"ieee");
        ["strictfp", "denormal_fpenv"].iter().all(|it| self.function.attribute(it).is_none())
            && modes.split(|&it| it == b',').all(|mode| mode == b"ieee")
    }
}
