//! Finds the atomics that all lanes of a wave aim at one address, and has one lane issue them.
//!
//! Invariant: an atomic keeps its address, ordering and scope.

use rustc_hash::FxHashMap;

use super::algebra::{Atomic, WIDTHS};
use super::call::{Argument, Buffer, Call, stem};
use super::code::{Code, reachable};
use super::election::{ANY_TYPE_SINCE, Site, build};
use super::rewrite::{Evidence, Rewrite};
use crate::gate::axioms;
use crate::ir::{BlockId, Function, InstId, Kind, Value};
use crate::semantics::Op;

/// Global and local memory. A flat address may be a private one, which each lane has to itself.
const SPACES: [u32; 2] = [1, 3];

pub(super) fn combine(code: &Code) -> Vec<Rewrite> {
    let function = code.function;
    let is_pixel_shader = match function.gpu_convention() {
        Some("amdgpu_ps") => true,
        // These may have been called by a pixel shader, and cannot know its helper lanes.
        Some("amdgpu_gfx" | "amdgpu_gfx_whole_wave" | "cc") => return Vec::new(),
        None if ["amdpal", "mesa3d"].iter().any(|it| code.settings.triple.contains(it)) => {
            return Vec::new();
        }
        _ => false,
    };
    // New convergent calls would need tokens.
    let has_tokens = |id| match &function[id].kind {
        Kind::Call { callee, .. } => callee.starts_with("llvm.experimental.convergence"),
        _ => false,
    };
    if reachable(function).any(has_tokens) {
        return Vec::new();
    }
    let mut rewrites: Vec<Rewrite> = Vec::new();
    let mut block_to_end: FxHashMap<BlockId, (String, usize)> = FxHashMap::default();
    for site in reachable(function).filter_map(|id| Site::of(code, id)) {
        let (block, width) = (function[site.id].block, site.value.ty.width().unwrap_or_default());
        let Some(method) = site.atomic.prove(&code.settings.proofs, width) else { continue };
        let evidence = match site.call {
            Some(_) => Evidence::Axiom(axioms::BUFFER_ATOMIC),
            None => Evidence::Proved(site.atomic.rule, method),
        };
        if !code.allows(evidence) {
            continue;
        }
        let current =
            block_to_end.get(&block).map_or_else(|| function.label_text(block), |it| it.0.clone());
        let (replacement, end) = build(code, &site, current, is_pixel_shader);
        block_to_end.insert(block, (end, rewrites.len()));
        rewrites.push(replacement.because(evidence));
    }
    for block in (0..function.blocks.len() as u32).map(BlockId) {
        for phi in function.instructions(block).filter(|&id| function[id].kind == Kind::Phi) {
            for (position, (from, _)) in function[phi].labels.iter().enumerate() {
                if let Some((end, index)) = block_to_end.get(from) {
                    rewrites[*index].labels.push((phi, position, end.clone()));
                }
            }
        }
    }
    rewrites
}

impl Site {
    fn of(code: &Code, id: InstId) -> Option<Site> {
        let function = code.function;
        let site = if function[id].opcode == "atomicrmw" {
            let access = function.access(id).filter(|it| SPACES.contains(&it.address_space))?;
            // A second word is `volatile`.
            let [word] = access.words[..] else { return None };
            let is_shared = access.address.is_none_or(|it| code.is_uniform(Value::Inst(it), id));
            let value = Argument::of(function, access.value?);
            is_shared.then_some(Site { id, atomic: Atomic::named(word)?, value, call: None })?
        } else {
            let call = Call::read(function, id)?;
            let atomic = Atomic::named(Buffer::of(&call)?.operation.strip_prefix("atomic.")?)?;
            let is_shared = call.ty == call.args[0].ty
                && call.args[1..].iter().all(|it| code.is_uniform(it.value, id));
            is_shared.then(|| Site { id, atomic, value: call.args[0].clone(), call: Some(call) })?
        };
        let width = site.value.ty.width().filter(|it| WIDTHS.contains(it))?;
        // Behind a branch, the entry block's `alloca`s would no longer be static.
        let mut rest = function.instructions(BlockId::default()).skip_while(|&it| it != id);
        let splits_frame = rest.any(|it| function[it].opcode == "alloca");
        let has_type = width == 32 || code.settings.dialect.version >= ANY_TYPE_SINCE;
        (has_type && !splits_frame && !has_one_lane(function, function[id].block)).then_some(site)
    }
}

/// Whether `block` runs only where a count of the lanes below is zero. That is how code picks one
/// lane, here and in libraries.
fn has_one_lane(function: &Function, block: BlockId) -> bool {
    let picks_first = |block: BlockId| {
        let mut predecessors = function.cfg.predecessors(block);
        let branch =
            function.terminator(predecessors.next().filter(|_| predecessors.next().is_none())?);
        let test =
            &function[branch.operands.first().filter(|_| branch.kind == Kind::Br)?.inst()?];
        let taken = match test.kind {
            Kind::Op(op @ (Op::Eq | Op::Ne), _) if test.operands[1].value == Value::Int(0) => {
                usize::from(op == Op::Ne)
            }
            _ => return None,
        };
        let Kind::Call { callee, .. } = &function[test.operands[0].inst()?].kind else {
            return None;
        };
        Some(branch.labels[taken].0 == block && stem(callee)?.starts_with("mbcnt."))
    };
    std::iter::successors(Some(block), |&it| function.cfg.immediate_dominator(it))
        .any(|it| picks_first(it) == Some(true))
}
