//! Lists of variadic arguments that only `va_start`, `va_arg`, `va_copy` and `va_end` touch.
//!
//! Such a list is a position. Using one that was never started, or has ended, is undefined.

use super::encoder::Encoder;
use super::record::Input;
use crate::gate::refine::code::builtin::{ListStep, POSITION_BYTES};
use crate::gate::refine::model::value::Value;
use crate::ir::typed::{Field, Ty};
use crate::semantics::{Domain, Prim};
use crate::solve::Expr;

impl Encoder<'_> {
    pub(super) fn list_step(&mut self, step: ListStep, ty: &Ty, lists: &[Value]) -> Value {
        let word = self.code.reader().integer(8 * POSITION_BYTES as u32);
        let mut result = Value::blank(&mut self.world.f, ty, false);
        let mut position = Value::blank(&mut self.world.f, &word, step == ListStep::End);
        if matches!(step, ListStep::Next | ListStep::Copy) {
            let old = self.load(&word, lists[lists.len() - 1].clone(), 1);
            position = self.well_defined(old);
        }
        if step == ListStep::Next {
            result = self.variadic_argument(ty, position.bits());
            position.fields[0].bits = self.world.f.with(Prim::Add, position.bits(), 1);
        }
        self.store(position, lists[0].clone(), 1);
        result
    }

    /// It is undefined unless the caller has passed one of that type there.
    fn variadic_argument(&mut self, ty: &Ty, position: Expr) -> Value {
        let is_absent = self.world.apply(&("no argument", ty.id), position, 1);
        self.undefined_if(is_absent);
        let (options, world) = (self.world.options, &mut *self.world);
        let input = |(at, field): (usize, &Field)| {
            let name = |part: &'static str| ("argument", ty.id, at, part);
            let [poison, undef] = [("poison", options.poison), ("undef", options.undef)].map(
                |(part, is_possible)| {
                    if is_possible {
                        world.apply(&name(part), position, 1)
                    } else {
                        world.f.truth(false)
                    }
                },
            );
            let mut bits = world.apply(&name("bits"), position, field.bits());
            if field.space.is_some() {
                let provenance = world.provenance(0, false, |world, width| {
                    world.apply(&name("block"), position, width)
                });
                bits = world.f.concat(provenance, bits);
                world.doubt_stray_null(bits);
            }
            Input { bits, poison, undef }
        };
        let inputs: Vec<Input> = ty.fields.iter().enumerate().map(input).collect();
        self.received(ty, &inputs)
    }
}
