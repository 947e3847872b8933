//! Puts a native instruction in the place of generic code.
//!
//! Invariant: a call is made only for a proof of exactly its definition, in a function whose
//! processor has the instruction.

use itertools::Itertools;

use super::catalog::Extensions;
use super::meaning::{Native, Source};
use crate::gate::edit::{Admitted, Gate, Refusal};
use crate::gate::judge::Proof;
use crate::gate::region::{Replacement, Site};
use crate::ir::{Argument, Call, Kind, Type, Value};
use crate::semantics::Size;

impl Gate<'_> {
    pub(crate) fn admit_native(
        &mut self,
        (site, proof): (&Site, &Proof),
        native: &Native,
        sources: &[Source],
        extensions: Extensions,
    ) -> Result<Admitted, Refusal> {
        let (site, region) =
            (self.locate(site.root, site.view, site.by_machine, proof)?, &proof.region);
        let (terms, root) = native.on(&region.terms, sources).ok_or(Refusal::Unproved)?;
        if Replacement::of(region, &terms, root, &[]) != proof.replacement
            || !extensions.natives(native.result).contains(native)
        {
            return Err(Refusal::Unproved);
        }
        let function = &mut self.function;
        let argument = |(source, size): (&Source, &Size)| {
            let ty = Type::Int(size.width).with_lanes(size.lanes.map(u32::from));
            let value = match source {
                Source::Term(id) => Value::Inst(site.inst(*id)?),
                Source::Constant(lanes) => {
                    function.vector(ty.element(), &lanes.iter().map(|&it| it.into()).collect_vec())
                }
            };
            Some(Argument::new(&ty, value))
        };
        let args: Option<Vec<_>> = sources.iter().zip(&native.operands).map(argument).collect();
        let (args, ty) = (args.ok_or(Refusal::Unproved)?, function[site.root].ty.clone());
        let id = function.insert_reading(site.root, Kind::Opaque, ty.clone(), &args);
        function.make_call(id, &Call::named(&native.callee, &ty, &args));
        function.replace(site.root, Value::Inst(id));
        Ok(Admitted { added: vec![id], value: Value::Inst(id), method: proof.method })
    }
}
