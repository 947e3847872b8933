//! Changes to phis, branches and the set of blocks.
//!
//! Invariant: each phi has one input for each edge into its block. After `prune`, `cfg` is up to
//! date and no block is unreachable.

use bstr::ByteSlice;

use super::cfg::Cfg;
use super::cursor::Type;
use super::function::{Attachment, BlockId, Function, InstId, Kind, Operand, Value};
use super::lexer::Span;

impl Function<'_> {
    /// Whether edges and blocks may go. A `blockaddress` names a block without being an edge.
    pub(crate) fn may_lose_blocks(&self) -> bool {
        !self.body_span().of(self.module.text).contains_str("blockaddress")
            && !self.module.has_addressed_blocks(self.name)
    }

    /// From the first instruction of the text to the last.
    pub(super) fn body_span(&self) -> Span {
        let end = self.blocks.iter().map(|it| it.text.end).max().unwrap_or_default();
        self[InstId(self.blocks[0].text.start)].span.to(self[InstId(end - 1)].span)
    }

    /// Adds a phi beside `model`, with the value that `input` gives for each of its edges.
    pub(crate) fn insert_phi(
        &mut self,
        model: InstId,
        ty: Type,
        input: impl Fn(BlockId) -> Value,
    ) -> InstId {
        let labels = self[model].labels.clone();
        let args: Vec<_> = labels.iter().map(|label| (ty.clone(), input(label.0))).collect();
        let phi = self.insert(model, Kind::Phi, ty, &args);
        self[phi].labels = labels;
        phi
    }

    /// Makes `block` end in a jump to `to`, or in `unreachable`. The phis of `to` get from
    /// `block` what they got from `like`. Call `prune` afterwards.
    pub(crate) fn jump(&mut self, block: BlockId, to: Option<(BlockId, BlockId)>) {
        let id = self.terminator_id(block);
        let mut released = Vec::new();
        for (at, (successor, _)) in std::mem::take(&mut self[id].labels).into_iter().enumerate() {
            if at == 0
                && let Some((to, like)) = to
            {
                self.copy_inputs(to, like, block);
            }
            self.remove_inputs(successor, block, &mut released);
        }
        released.extend(std::mem::take(&mut self[id].operands).iter().filter_map(Operand::inst));
        self[id].labels.extend(to.map(|(to, _)| (to, Default::default())));
        (self[id].kind, self[id].opcode) =
            if to.is_some() { (Kind::Br, "br") } else { (Kind::Unreachable, "unreachable") };
        self[id].state.reprint = true;
        self.release(id, released);
    }

    /// Makes the branch or switch `id` test `tested` against `cases`, and go where it went.
    pub(crate) fn retest(&mut self, id: InstId, ty: &Type, tested: Value, cases: &[u128]) {
        let old = self[id].operands[0].inst();
        let values = [tested].into_iter().chain(cases.iter().map(|&case| Value::Int(case)));
        for (operand, value) in self[id].operands.iter_mut().zip(values) {
            (operand.ty, operand.value) = (ty.clone(), value);
        }
        self.add_use(tested, id);
        self[id].state.reprint = true;
        self.release(id, old.into_iter().collect());
    }

    /// Makes the branch `id` test `tested`, which is the opposite of its condition.
    pub(crate) fn invert(&mut self, id: InstId, tested: Value) {
        self[id].labels.swap(0, 1);
        let attachments = self.attachments(id).into_iter().map(Attachment::inverted).collect();
        self.set_attachments(id, attachments);
        self.retest(id, &Type::Int(1), tested, &[]);
    }

    /// Makes `user` read a constant wherever it reads `old`.
    pub(crate) fn substitute(&mut self, user: InstId, old: InstId, number: u128) {
        let mut released = Vec::new();
        for operand in self[user].operands.iter_mut().filter(|it| it.inst() == Some(old)) {
            operand.value = Value::Int(number);
            released.push(old);
        }
        self.release(user, released);
    }

    /// Deletes `ids`, whatever they do. Only code that is about to go may still use them.
    pub(crate) fn erase(&mut self, ids: &[InstId]) {
        let mut released = Vec::new();
        for &id in ids {
            if self[id].is_deleted() {
                continue;
            }
            self.delete(id);
            if self[id].kind != Kind::Debug {
                released.extend(self[id].operands.iter().filter_map(Operand::inst));
            }
        }
        released.iter().for_each(|&used| self[used].state.use_count -= 1);
        released.into_iter().for_each(|used| self.delete_if_dead(used));
        self.touch();
    }

    /// Brings `cfg` up to date, and deletes the blocks that nothing reaches.
    pub(crate) fn prune(&mut self) {
        let blocks = (0..self.blocks.len() as u32).map(BlockId);
        let successors = |block| self.terminator(block).labels.iter().map(|it| it.0).collect();
        self.cfg = Cfg::new(blocks.clone().map(successors).collect());
        let is_dead =
            |it: &BlockId| self.cfg.rank(*it).is_none() && !self.blocks[it.index()].is_gone;
        let dead: Vec<BlockId> = blocks.filter(is_dead).collect();
        let ids: Vec<InstId> = dead.iter().flat_map(|&block| self.instructions(block)).collect();
        self.erase(&ids);
        for block in dead {
            self.blocks[block.index()].is_gone = true;
            let mut released = Vec::new();
            for (successor, _) in self.terminator(block).labels.clone() {
                self.remove_inputs(successor, block, &mut released);
            }
            self.release(self.terminator_id(block), released);
        }
    }

    fn copy_inputs(&mut self, block: BlockId, old: BlockId, new: BlockId) {
        self.blocks[block.index()].is_relinked = true;
        for phi in self.phis(block).collect::<Vec<_>>() {
            self.add_input(phi, new, self[phi].input(old).clone());
        }
    }

    pub(super) fn add_input(&mut self, phi: InstId, from: BlockId, input: Operand) {
        self.unlist(phi);
        self.add_use(input.value, phi);
        self[phi].operands.push(input);
        self[phi].labels.push((from, Default::default()));
    }

    /// Takes one edge from `from` out of the phis of `block`.
    pub(super) fn remove_inputs(
        &mut self,
        block: BlockId,
        from: BlockId,
        released: &mut Vec<InstId>,
    ) {
        self.blocks[block.index()].is_relinked = true;
        for phi in self.phis(block).collect::<Vec<_>>() {
            let Some(at) = self[phi].labels.iter().position(|it| it.0 == from) else { continue };
            self.unlist(phi);
            self[phi].labels.remove(at);
            if let Some(used) = self[phi].operands.remove(at).inst() {
                self.forget_user(used, phi);
                released.push(used);
            }
        }
    }

    /// Remembers where the text has the inputs of `phi`, before they first change.
    pub(super) fn unlist(&mut self, phi: InstId) {
        let inst = &self[phi];
        let ends = inst.operands.first().zip(inst.labels.last());
        let list = ends.map(|(first, last)| first.span.to(last.1));
        self[phi].state.list = inst.state.list.or(list);
    }

    /// Ends one use of each of `released`, and any record that `user` reads it once more.
    pub(super) fn release(&mut self, user: InstId, released: Vec<InstId>) {
        for &used in &released {
            self[used].state.use_count -= 1;
            self.forget_user(used, user);
        }
        released.into_iter().for_each(|used| self.delete_if_dead(used));
        self.touch();
    }

    /// Leaves `user` among the users of `used` no more often than it reads it.
    fn forget_user(&mut self, used: InstId, user: InstId) {
        let mut reads = self[user].operands.iter().filter(|it| it.inst() == Some(used)).count();
        self[used].state.users.retain(|&it| {
            let keeps = it != user || reads > 0;
            reads -= usize::from(it == user && keeps);
            keeps
        });
    }
}
