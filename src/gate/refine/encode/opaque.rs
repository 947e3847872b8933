//! The instructions that are known only by their text.

use super::encoder::Encoder;
use super::record::Deed;
use crate::gate::refine::code::effects::{Effects, READ, WRITE};
use crate::gate::refine::digest::digest;
use crate::gate::refine::headers::is_among;
use crate::gate::refine::model::blocks::{Storage, Targets};
use crate::gate::refine::model::memory::Region;
use crate::gate::refine::model::value::Value;
use crate::ir::typed::Action;
use crate::ir::typed::Statement;
use crate::semantics::{Domain, Prim};
use crate::solve::Formula;
use itertools::Itertools;

const DIVISIONS: &str = "udiv sdiv urem srem";

impl Encoder<'_> {
    pub(super) fn opaque_deed(
        &self,
        form: u64,
        arguments: Vec<Value>,
        access: u8,
        may_stop: bool,
    ) -> Deed {
        let all = Region::of(Targets { outside: true, locals: self.state.escaped });
        let region = if access == 0 { Region::default() } else { all };
        let effects = Effects {
            arguments: access,
            hidden: access,
            errno: access,
            others: access,
            may_hang: may_stop,
            may_unwind: false,
            may_free: access != 0,
        };
        let (sees, writes, promises) = (region.clone(), region, Vec::new());
        Deed {
            form,
            named: None,
            arguments,
            sees,
            writes,
            effects,
            promises,
            returned: None,
            is_caught: false,
            is_convergent: false,
        }
    }

    /// An event that touches no memory, and returns.
    pub(super) fn quiet_deed(&self, form: &impl std::hash::Hash, arguments: Vec<Value>) -> Deed {
        self.opaque_deed(digest(form), arguments, 0, false)
    }

    /// An `alloca` that runs more than once gives a pointer like any other.
    pub(super) fn unknown_allocation(&mut self, arguments: Vec<Value>) -> Value {
        let statement = &self.code[self.current];
        let Action::Alloca(ty, alignment) = &statement.action else {
            unreachable!("the caller has matched it")
        };
        self.doubt("");
        let types = arguments.iter().map(|it| it.ty.id).collect_vec();
        let deed = self.opaque_deed(
            digest(&(ty.size(), alignment, statement.ty.id, types)),
            arguments,
            READ | WRITE,
            false,
        );
        self.event(deed, &statement.ty).result
    }

    pub(super) fn unknown_instruction(
        &mut self,
        statement: &Statement,
        text: &[u8],
    ) -> Option<Value> {
        let (arguments, inst) = (self.operands(statement), &self.code.function[self.current]);
        self.doubt("");
        let form =
            digest(&(text, statement.ty.id, arguments.iter().map(|it| it.ty.id).collect_vec()));
        let is = |opcodes: &str| is_among(inst.opcode.as_bytes(), opcodes);
        let is_exit = self.code.function.terminator_id(inst.block) == self.current;
        let result = if self.code.is_operator(self.current)
            && self.code.function.has_default_floats()
        {
            self.inquire(self.opaque_deed(form, arguments, 0, false), &statement.ty, !is(DIVISIONS))
        } else {
            let access = if self.code.is_operator(self.current) || is("freeze landingpad") {
                0
            } else {
                READ | WRITE
            };
            let mut deed = self.opaque_deed(form, arguments, access, access != 0);
            if is_exit {
                deed.sees.targets.locals |= self.world.blocks.locals(&[Storage::Restricted]);
            }
            self.event(deed, &statement.ty).result
        };
        if is_exit {
            self.values[self.current.index()] = Some(result.clone());
            let way = self.world.apply(&"successor", self.state.last, u32::BITS);
            let last = inst.labels.len().saturating_sub(1) as u128;
            let (f, is_earlier) =
                (&mut self.world.f, |f: &mut Formula| f.with(Prim::Ult, way, last));
            let mut conditions = (0..last).map(|at| f.with(Prim::Eq, way, at)).collect_vec();
            let is_earlier = is_earlier(f);
            conditions.push(f.not(is_earlier));
            self.go_to(conditions);
        }
        inst.has_result().then_some(result)
    }
}
