//! Checks the edits that merge two blocks or lead edges past one.
//!
//! Each takes only jumps out of the runs of the function.

use itertools::Itertools;

use super::branches::way_for;
use super::check::Checker;
use crate::ir::{BlockId, Function, InstId, Kind, Value};
use crate::solve::Method;

/// Whether only `block` and the phis after it, on its edges, read `id`.
pub(super) fn is_private(function: &Function, id: InstId, block: BlockId) -> bool {
    function.users(id).dedup().map(|user| &function[user]).all(|user| {
        let mut inputs = user.operands.iter().zip(&user.labels);
        match user.kind {
            Kind::Phi => inputs.all(|(input, from)| input.inst() != Some(id) || from.0 == block),
            _ => user.block == block,
        }
    })
}

/// Whether edges into `block` could lead elsewhere, were it not for its body.
pub(crate) fn is_passage(function: &Function, block: BlockId) -> bool {
    let cfg = &function.cfg;
    let is_plain = |from: BlockId| {
        let jump = function.terminator(from);
        matches!(jump.kind, Kind::Br | Kind::Switch) || jump.opcode == "invoke"
    };
    block != BlockId::default()
        && cfg.predecessors(block).all(|from| !cfg.is_backward(from, block) && is_plain(from))
        && function.phis(block).all(|phi| is_private(function, phi, block))
}

/// Where the end of `block` sends control that comes from `from`, if `from` could go there itself.
pub(crate) fn onward(function: &Function, from: BlockId, block: BlockId) -> Option<BlockId> {
    let jump =
        Some(function.terminator(block)).filter(|it| matches!(it.kind, Kind::Br | Kind::Switch))?;
    let way = match jump.operands.first() {
        None => 0,
        Some(tested) => {
            let phi = Some(&function[tested.inst()?])
                .filter(|it| it.kind == Kind::Phi && it.block == block)?;
            let Value::Int(number) = phi.input(from).value else { return None };
            way_for(jump, number)?
        }
    };
    let (to, ends) = (jump.labels[way].0, [block, from].map(|it| function.terminator_id(it)));
    // A phi has one input for all the edges from a block.
    let agrees = |phi: InstId| {
        function.read(function[phi].input(from))
            == function.read(function.input_through(phi, from, block))
    };
    let has_edge = function.terminator(from).labels.iter().any(|it| it.0 == to);
    let fits = match function.terminator(from).opcode {
        "invoke" => !has_edge,
        _ => !has_edge || function.phis(to).all(agrees),
    };
    // The hints and promises of a loop are on the terminators that close it.
    let moves_hints =
        function.cfg.is_backward(block, to) && ends.iter().any(|&it| function.has_loop_hints(it));
    (fits && !moves_hints).then_some(to)
}

impl Checker<'_> {
    /// Also returns the predecessor.
    pub(super) fn absorbs(&self, block: BlockId) -> Option<(Method, BlockId)> {
        let function = self.function;
        let above = function.cfg.predecessors(block).next()?;
        let jump = Some(function.terminator(above)).filter(|it| it.kind == Kind::Br)?;
        let is_named = |phi: InstId| function[phi].input(above).value != Value::Other;
        (self.context.may_lose_blocks(function)
            && jump.operands.is_empty()
            && function.phis(block).all(is_named))
        .then_some(())?;
        Some((self.alike(function.cfg.predecessors(block).map(|from| [from, above]))?, above))
    }

    /// Also returns where each of `from` will go.
    pub(super) fn skips(&self, block: BlockId, from: &[BlockId]) -> Option<(Method, Vec<BlockId>)> {
        let function = self.function;
        let leads_here = |&it: &BlockId| {
            function.cfg.rank(it).is_some()
                && function.terminator(it).labels.iter().any(|to| to.0 == block)
        };
        let has_edges = !from.is_empty() && from.iter().all_unique() && from.iter().all(leads_here);
        (has_edges && self.may_reshape() && is_passage(function, block)).then_some(())?;
        let targets = from.iter().map(|&it| onward(function, it, block)).collect::<Option<_>>()?;
        Some((
            self.alike([[function.body(block).next()?, function.terminator_id(block)]])?,
            targets,
        ))
    }
}
