//! Moves instructions, and splits, merges and skips blocks.
//!
//! Invariant: the instructions of a block stand together in the order of the text. `cfg` is stale
//! after a change of blocks or edges, until `prune`.

use itertools::Itertools;

use super::cursor::Type;
use super::function::{Block, BlockId, Function, InstId, Kind, Name, Operand, Value};
use super::lexer::Span;

impl Function<'_> {
    /// Puts `id` just before `point`.
    pub(crate) fn move_before(&mut self, id: InstId, point: InstId) {
        let (anchor, slot) = self.position(id);
        if anchor != id {
            self.vacate(anchor, slot);
        }
        self.place(id, point);
        self.touch();
    }

    /// Makes a new block of `first` and all after it, to which what stays then jumps.
    pub(crate) fn split(&mut self, first: InstId) -> BlockId {
        let (head, tail) = (self[first].block, BlockId(self.blocks.len() as u32));
        let moved = self.instructions(head).skip_while(|&id| id != first).collect_vec();
        self.hand_over_edges(head, tail);
        let (old, anchor) = (self.blocks[head.index()].clone(), self[first].state.anchor);
        let jump = self.insert_jump(first, tail);
        self.blocks[head.index()].insts.end = anchor.0 + 1;
        let (insts, serial) = (anchor.0..old.insts.end, self[jump].state.serial);
        self.blocks.push(Block { insts, end: old.end, serial, ..Block::fresh() });
        moved.into_iter().for_each(|id| self[id].block = tail);
        tail
    }

    /// Makes `block`, which has no phi, the rest of `above`, which jumps there.
    pub(crate) fn absorb(&mut self, above: BlockId, block: BlockId) {
        let (jump, ids) = (self.terminator_id(above), self.instructions(block).collect_vec());
        self.hand_over_edges(block, above);
        let Block { insts, end, .. } = self.blocks[block.index()].clone();
        let later = self.written(self[jump].state.anchor.0..insts.end);
        if later.skip_while(|&id| id != jump).nth(1) == Some(ids[0]) {
            self.blocks[above.index()].insts.end = insts.end;
            ids.into_iter().for_each(|id| self[id].block = above);
        } else {
            ids.into_iter().for_each(|id| self.move_before(id, jump));
        }
        self.erase(&[jump]);
        self.blocks[above.index()].end = end;
        let gone = &mut self.blocks[block.index()];
        (gone.end, gone.is_gone) = (jump, true);
    }

    /// Puts a jump to `to` in the place of `tail`, which ends its block. The phis of `to` must
    /// have their inputs for that.
    pub(crate) fn replace_tail(&mut self, tail: &[InstId], to: BlockId) {
        let block = self[tail[0]].block;
        let (end, mut released) = (self.terminator_id(block), Vec::new());
        for (successor, _) in self[end].labels.clone() {
            self.remove_inputs(successor, block, &mut released);
        }
        self.insert_jump(end, to);
        self.release(end, released);
        self.erase(tail);
    }

    /// Makes the edges from `from` to `block` lead to its successor `to`.
    pub(crate) fn skip(&mut self, from: BlockId, block: BlockId, to: BlockId) {
        let (end, mut released) = (self.terminator_id(from), Vec::new());
        let input = |phi| (phi, self.input_through(phi, from, block).clone());
        let inputs = self.phis(to).map(input).collect_vec();
        for at in self[end].labels.iter().positions(|it| it.0 == block).collect_vec() {
            self[end].labels[at].0 = to;
            inputs.iter().for_each(|(phi, input)| self.add_input(*phi, from, input.clone()));
            self.remove_inputs(block, from, &mut released);
        }
        self[end].state.is_rewired = true;
        self.blocks[to.index()].is_relinked = true;
        self.release(end, released);
    }

    /// What `phi` takes when control comes from `from` by way of `block`.
    pub(crate) fn input_through(&self, phi: InstId, from: BlockId, block: BlockId) -> &Operand {
        let input = self[phi].input(block);
        match input.inst().map(|id| &self[id]) {
            Some(own) if own.kind == Kind::Phi && own.block == block => own.input(from),
            _ => input,
        }
    }

    /// Adds a phi before `point`, with one of `inputs` for each of `blocks`.
    pub(crate) fn insert_join(
        &mut self,
        point: InstId,
        blocks: &[BlockId],
        inputs: &[Operand],
    ) -> InstId {
        let phi = self.insert(point, Kind::Phi, inputs[0].ty.clone(), &[]);
        for (&from, input) in blocks.iter().zip(inputs) {
            self.add_use(input.value, phi);
            self[phi].operands.push(Operand { attributes: None, ..input.clone() });
            self[phi].labels.push((from, Span::default()));
        }
        (self[phi].opcode, self[phi].state.is_fresh) = ("phi", false);
        phi
    }

    /// Has `kept` stand for `gone` too, which has its stencil.
    pub(crate) fn unite(&mut self, kept: InstId, gone: InstId) {
        self.meet(kept, gone);
        let line = |id: InstId| {
            let location = self[id].location.map(|it| it.of(self.module.text));
            (location, self[id].state.is_displaced)
        };
        if line(kept) != line(gone) {
            self[kept].state.attachments = Some(self.attachments(kept).into());
            self[kept].state.is_displaced = true;
        }
    }

    /// Moves the debug records among `tail` before it, where its values are not known.
    pub(crate) fn lift_records(&mut self, tail: &[InstId]) {
        let among = self.instructions(self[tail[0]].block).skip_while(|&id| id != tail[0]);
        for record in among.filter(|&id| self[id].kind == Kind::Debug).collect_vec() {
            let reads = self[record].operands.iter_mut();
            let lost = reads.filter(|it| it.inst().is_some_and(|id| tail.contains(&id)));
            lost.for_each(|it| it.value = Value::Poison);
            self.move_before(record, tail[0]);
        }
    }

    /// Ends the block of `point` before it.
    fn insert_jump(&mut self, point: InstId, to: BlockId) -> InstId {
        let (jump, block) = (self.insert(point, Kind::Br, Type::Void, &[]), self[point].block);
        (self[jump].name, self[jump].opcode) = (Name::None, "br");
        self[jump].labels.push((to, Span::default()));
        self.blocks[block.index()].end = jump;
        self.touch();
        jump
    }

    /// Has the phis after `old` take from `new` what they took from it.
    pub(crate) fn hand_over_edges(&mut self, old: BlockId, new: BlockId) {
        for to in self.terminator(old).labels.iter().map(|it| it.0).unique().collect_vec() {
            self.blocks[to.index()].is_relinked = true;
            for phi in self.phis(to).collect_vec() {
                self.unlist(phi);
                self[phi].labels.iter_mut().filter(|it| it.0 == old).for_each(|it| it.0 = new);
            }
        }
    }
}
