//! The operators of each function in a module, by which to tell whether LLVM changed it.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::error::Error;
use crate::gate::region::{lane_operation, mixed_operation, operation};
use crate::ir::Module;
use crate::optimize::reachable;

pub(super) const INSTCOMBINE: &str = "-passes=instcombine<no-verify-fixpoint>";

/// They are sorted.
pub(super) fn opcodes(text: &[u8]) -> Result<BTreeMap<String, Vec<String>>, Error> {
    let module = Module::parse("the output of opt", text)?;
    let of = |definition| {
        let function = module.function(definition)?;
        let name = |id| {
            let op = [operation, mixed_operation, lane_operation]
                .iter()
                .find_map(|it| it(&function, id));
            op.map_or(function[id].opcode, |(op, ..)| op.name()).to_string()
        };
        Ok((
            function.name.to_string(),
            reachable(&function).into_iter().map(name).sorted().collect(),
        ))
    };
    module.definitions.iter().map(of).collect()
}
