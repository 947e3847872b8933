//! Checks that all lanes of a wave aim an atomic at one address, and that one may issue it for all.

use rustc_hash::FxHashMap;

use super::algebra::Atomic;
use super::buffer::Buffer;
use super::builder::Builder;
use super::election::{Site, build};
use super::record::{Evidence, Rewritten};
use super::setting::Gpu;
use crate::gate::axioms;
use crate::ir::{BlockId, Call, Function, InstId, Kind, Value};

/// Global and local memory. A flat address may be a private one, which each lane has to itself.
const SPACES: [u32; 2] = [1, 3];

/// Those of `ids` that may be combined, in the order in which they run.
pub(super) fn sites(
    function: &Function,
    gpu: Gpu,
    ids: &[InstId],
    is_uniform: impl Fn(Value, InstId) -> bool,
) -> Vec<(Site, Evidence)> {
    let has_helpers = match function.gpu_convention() {
        Some("amdgpu_ps") => true,
        // These may have been called by a pixel shader, and cannot know its helper lanes.
        Some("amdgpu_gfx" | "amdgpu_gfx_whole_wave" | "cc") => return Vec::new(),
        None if gpu.is_for_graphics => return Vec::new(),
        _ => false,
    };
    let all = || function.cfg.order().iter().flat_map(|&block| function.instructions(block));
    // New convergent calls would need tokens.
    let has_tokens = |id| match &function[id].kind {
        Kind::Call { callee, .. } => callee.starts_with("llvm.experimental.convergence"),
        _ => false,
    };
    let site = |id: InstId| {
        let (atomic, position, is_assumed) = read(function, id, |value| is_uniform(value, id))?;
        let value = Some(&function[id].operands[position]).filter(|it| it.value != Value::Other)?;
        let width = value.ty.width().filter(|&it| it == 32 || gpu.names_types)?;
        // Behind a branch, the entry block's `alloca`s would no longer be static.
        let mut rest = function.instructions(BlockId::default()).skip_while(|&it| it != id);
        let method =
            rest.all(|it| function[it].opcode != "alloca").then(|| atomic.method(width))??;
        let has_uniform_value = is_uniform(value.value, id);
        let site = Site { id, atomic, position, has_uniform_value, has_helpers };
        Some((
            site,
            if is_assumed {
                Evidence::Axiom(axioms::BUFFER_ATOMIC)
            } else {
                Evidence::Proved(method)
            },
        ))
    };
    if ids.is_empty() || all().any(has_tokens) {
        return Vec::new();
    }
    all().filter(|id| ids.contains(id)).filter_map(site).collect()
}

pub(super) fn combine(
    function: &mut Function,
    gpu: Gpu,
    sites: Vec<(Site, Evidence)>,
) -> Vec<(&'static str, Rewritten)> {
    let mut block_to_part: FxHashMap<BlockId, BlockId> = FxHashMap::default();
    let combined = |(site, evidence): (Site, Evidence)| {
        let block = function[site.id].block;
        let (part, mut builder) =
            (block_to_part.entry(block).or_insert(block), Builder::at(function, gpu, site.id));
        *part = build(&mut builder, &site, *part);
        let Builder { added, replaced, .. } = builder;
        (site.atomic.rule, Rewritten { evidence, replaced, removed: vec![site.id], added })
    };
    let all = sites.into_iter().map(combined).collect();
    block_to_part.into_iter().for_each(|(block, part)| function.hand_over_edges(block, part));
    all
}

/// The operation of an atomic at a uniform address, the position of its value, and whether it is a
/// buffer's.
fn read(
    function: &Function,
    id: InstId,
    is_uniform: impl Fn(Value) -> bool,
) -> Option<(Atomic, usize, bool)> {
    if function[id].opcode == "atomicrmw" {
        let access = function.access(id).filter(|it| SPACES.contains(&it.address_space))?;
        // A second word is `volatile`.
        let [word] = access.words[..] else { return None };
        let atomic = (Atomic::named(word)?, access.value?, false);
        return access.address.is_none_or(|it| is_uniform(Value::Inst(it))).then_some(atomic);
    }
    let call = Call::read(function, id)?;
    let atomic = Atomic::named(Buffer::of(&call)?.operation.strip_prefix("atomic.")?)?;
    let is_shared =
        call.ty == call.args[0].ty && call.args[1..].iter().all(|it| is_uniform(it.value));
    is_shared.then_some((atomic, 0, true))
}
