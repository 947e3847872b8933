//! Divides a block into parts that are written as blocks of their own.
//!
//! Invariant: `cfg` and `instructions` know nothing of the parts, so a function that has any is
//! only to be written.

use super::cursor::Type;
use super::function::{Block, BlockId, Function, InstId, Kind, Name, Value};

impl Function<'_> {
    /// A part that `insert_branch` is yet to start.
    pub(crate) fn new_part(&mut self) -> BlockId {
        self.blocks.push(Block::fresh());
        BlockId(self.blocks.len() as u32 - 1)
    }

    /// Ends a part before `point` with a branch to `targets`, and starts the part `next`.
    pub(crate) fn insert_branch(
        &mut self,
        point: InstId,
        (condition, targets): (Option<Value>, &[BlockId]),
        next: BlockId,
    ) -> InstId {
        let args: Vec<_> = condition.map(|it| (Type::Int(1), it)).into_iter().collect();
        let id = self.insert(point, Kind::Br, Type::Void, &args);
        self[id].name = Name::None;
        self[id].labels = targets.iter().map(|&it| (it, Default::default())).collect();
        // A part has no instructions, so its `end` is that of the part before it.
        self.blocks[next.index()] =
            Block { end: id, serial: self[id].state.serial, ..Block::fresh() };
        id
    }

    pub(crate) fn set_operand(&mut self, id: InstId, position: usize, value: Value) {
        let old = std::mem::replace(&mut self[id].operands[position].value, value);
        self[id].state.is_rewired = true;
        self.add_use(value, id);
        self.release(id, if let Value::Inst(old) = old { vec![old] } else { Vec::new() });
    }

    /// `replace` for an instruction that stays, so that the debug records must follow at once.
    pub(crate) fn redirect(&mut self, old: InstId, new: Value) {
        self.replace(old, new);
        let records = self.insts.iter_mut().filter(|it| it.kind == Kind::Debug);
        let reads = records.flat_map(|it| &mut it.operands).filter(|it| it.inst() == Some(old));
        reads.for_each(|it| it.value = new);
    }
}
