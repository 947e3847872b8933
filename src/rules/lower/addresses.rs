//! Checks what a rule does with pointers.
//!
//! Invariant: a rule that passes steps from pointers, compares them or takes their addresses, and
//! if it gives one, both sides step from the same. So equal addresses are all that is left to prove.

use super::state::{Lowering, Reads};
use crate::error::Fault;
use crate::rules::rule::{Literal, NodeId, NodeKind};
use crate::rules::sorts::sorts;
use crate::semantics::{Form, Op, Sort};

impl Lowering {
    pub(super) fn check_addresses(&self, sides: [NodeId; 2]) -> Result<(), Fault> {
        let is_address = |id: &NodeId| matches!(self.nodes[*id].kind, NodeKind::Op(op, _) if op.is_on_addresses());
        let Some(first) = (0..self.nodes.len()).find(is_address) else { return Ok(()) };
        let fault = |id: NodeId, cause: &str| Fault::new(self.notes[id].offset, cause);
        if first > sides[0] {
            return Err(fault(first, "this needs a left side with `gep` or `ptrtoint`"));
        }
        let sorts = sorts(&self.nodes, self.variables.len(), sides)
            .map_err(|id| fault(id, "pointers, integers and floats clash here"))?;
        for (id, node) in self.nodes.iter().enumerate() {
            let arg = |position: usize| usize::from(node.args[position]);
            let cause = match node.kind {
                NodeKind::Op(op, _) if !op.is_plain() => "a rule on pointers names no vectors",
                NodeKind::Op(Op::Gep, _) if self.notes[arg(2)].reads == Reads::Values => {
                    "the size of a step must be a constant"
                }
                NodeKind::Op(op, _) if op.is_on_addresses() => match self.notes[arg(0)].reads {
                    Reads::Values => continue,
                    _ => "a base must be a `?` value",
                },
                NodeKind::Op(op, _) if op.form() == Form::Predicate => continue,
                _ if sorts[id] != Sort::Pointer => continue,
                NodeKind::Variable(index) if !self.variables[index].is_constant() => continue,
                NodeKind::Literal(Literal::Natural(0)) => continue,
                _ => "a pointer is a `?` value, a `gep` or 0",
            };
            return Err(fault(id, cause));
        }
        let [old, new] = sides.map(|side| self.base(side));
        match sorts[sides[0]] == Sort::Pointer && old != new {
            true => Err(fault(sides[1], "both sides must step from the same pointer")),
            false => Ok(()),
        }
    }

    fn base(&self, id: NodeId) -> NodeKind {
        match self.nodes[id].kind {
            NodeKind::Op(Op::Gep, _) => self.base(self.nodes[id].args[0].into()),
            other => other,
        }
    }
}
