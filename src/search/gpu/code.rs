//! One function as the folds see it.
//!
//! Invariant: a fold looks at the instruction behind a value only through `definition`, which
//! records that.

use std::cell::{Cell, OnceCell, RefCell};

use bstr::ByteSlice;

use super::Settings;
use super::call::Argument;
use super::rewrite::Evidence;
use super::subtarget::Subtarget;
use super::uniformity::Uniformity;
use crate::ir::{Function, InstId, Kind, Value};
use crate::semantics::Op;

/// A new value or block is called this and a number.
const FRESH_PREFIX: &str = "%gpu.";

pub(super) struct Code<'f> {
    pub(super) function: &'f Function<'f>,
    pub(super) settings: &'f Settings<'f>,
    pub(super) subtarget: Subtarget,
    uniformity: OnceCell<Uniformity>,
    read: RefCell<Vec<InstId>>,
    next_serial: Cell<Option<u64>>,
}

impl<'f> Code<'f> {
    pub(super) fn new(function: &'f Function<'f>, settings: &'f Settings<'f>) -> Code<'f> {
        Code {
            function,
            settings,
            subtarget: Subtarget::of(function, settings),
            uniformity: OnceCell::new(),
            read: RefCell::default(),
            next_serial: Cell::default(),
        }
    }

    pub(super) fn allows(&self, evidence: Evidence) -> bool {
        !self.settings.proved_only || matches!(evidence, Evidence::Proved(..))
    }

    /// The result of `work`, and the instructions that it looked at.
    pub(super) fn watching<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<InstId>) {
        (work(), self.read.take())
    }

    pub(super) fn definition(&self, value: Value) -> Option<InstId> {
        let Value::Inst(id) = value else { return None };
        self.read.borrow_mut().push(id);
        Some(id)
    }

    /// The operand of `value`, if that is the scalar cast `op`.
    pub(super) fn before_cast(&self, value: Value, op: Op) -> Option<Argument> {
        let inst = &self.function[self.definition(value)?];
        matches!(inst.kind, Kind::Op(own, _) | Kind::Mixed(own, _) if own == op)
            .then(|| Argument::of(self.function, &inst.operands[0]))
    }

    /// Whether all lanes that are active at `user` see the same `value`.
    pub(super) fn is_uniform(&self, value: Value, user: InstId) -> bool {
        let uniformity = self.uniformity.get_or_init(|| Uniformity::of(self.function));
        value != Value::Undef && uniformity.holds(self.function, value, self.function[user].block)
    }

    pub(super) fn is_strict(&self) -> bool {
        self.function.attribute("strictfp").is_some()
    }

    /// Whether `fpext` and `fptrunc` of halves are as IEEE 754 has them.
    pub(super) fn has_default_halves(&self) -> bool {
        let modes = self.function.attribute("denormal-fp-math").unwrap_or(b"ieee");
        !self.is_strict()
            && self.function.attribute("denormal_fpenv").is_none()
            && modes.split_str(",").all(|mode| mode == b"ieee")
    }

    /// With its sigil.
    pub(super) fn fresh_name(&self) -> String {
        let serial = self.next_serial.get().unwrap_or_else(|| {
            let serial =
                |name: String| name.replace('"', "").strip_prefix(FRESH_PREFIX)?.parse().ok();
            self.function
                .local_names()
                .filter_map(serial)
                .max()
                .map_or(0, |last: u32| u64::from(last) + 1)
        });
        self.next_serial.set(Some(serial + 1));
        format!("{FRESH_PREFIX}{serial}")
    }
}

/// The instructions of the reachable blocks, each after those that dominate it.
pub(super) fn reachable<'f>(
    function: &'f Function,
) -> impl DoubleEndedIterator<Item = InstId> + 'f {
    function.cfg.order().iter().flat_map(|&block| function.instructions(block))
}
