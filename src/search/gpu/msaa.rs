//! Merges loads of neighbouring samples of one texel into `image.msaa.load`. This is an axiom.
//!
//! Invariant: the loads are in one block, with nothing between them that could write memory.

use itertools::Itertools;

use super::call::{Argument, Call};
use super::code::Code;
use super::image::{Image, Role};
use super::rewrite::{Evidence, Lines, Rewrite};
use super::tidy::is_inert;
use crate::gate::axioms;
use crate::ir::{InstId, Kind, Value};

/// One call gives this many samples, from a multiple of it on.
const SAMPLES: u32 = 4;
/// How far beyond the first load others are looked for.
const MAX_DISTANCE: usize = 200;

/// Merges the load `id` with later ones, if that takes fewer loads: one for each channel.
pub(super) fn merge(code: &Code, id: InstId) -> Option<Rewrite> {
    let function = code.function;
    let (first, sample) = code.subtarget.merges_samples.then(|| sample_load(code, id))??;
    let (channels, ty) = (first.plain_mask()?, &first.call.ty);
    ty.lane_width().filter(|_| ty.lanes().unwrap_or(1) == channels.count_ones())?;
    let later = function.instructions(function[id].block).skip_while(|&it| it != id);
    let later = later.filter(|&it| function[it].kind != Kind::Debug).take(MAX_DISTANCE);
    let group = |(mut image, sample): (Image, u32)| {
        image.set(Role::Coordinate, (sample / SAMPLES * SAMPLES).into());
        image
    };
    let merged = group((first.clone(), sample));
    let neighbour = |it: InstId| {
        let (image, sample) = sample_load(code, code.definition(Value::Inst(it))?)?;
        let call = group((image, sample)).call;
        (call.ty == *ty && call.args == merged.call.args).then_some((it, sample % SAMPLES))
    };
    let loads = later.take_while(|&it| is_inert(function, it)).filter_map(neighbour).collect_vec();
    if loads.len() <= channels.count_ones() as usize {
        return None;
    }
    let mut lines = Lines::at(code, id);
    let mut by_channel: Vec<Argument> = Vec::new();
    for bit in (0..4).map(|it| 1 << it).filter(|bit| channels & bit != 0) {
        let mut image = merged.clone();
        image.words.insert(1, "msaa".to_string());
        image.set(Role::Mask, bit.into());
        image.call = image.call.returning(ty.with_lanes(Some(SAMPLES)));
        by_channel.push(lines.call(&image.finished()?));
    }
    let mut first_lines = Some(lines);
    let replacement = |(load, sample): (InstId, u32)| {
        let mut lines = first_lines.take().unwrap_or_else(|| Lines::at(code, load));
        let elements = by_channel.iter().map(|it| lines.extract(it, sample)).collect_vec();
        let value = lines.pack(&elements);
        lines.giving(value)
    };
    let replacements = loads.into_iter().map(replacement).collect();
    Some(Rewrite { evidence: Evidence::Axiom(axioms::MSAA), replacements, labels: Vec::new() })
}

/// A load of a constant sample, which is the last coordinate.
fn sample_load(code: &Code, id: InstId) -> Option<(Image, u32)> {
    let call = Call::read(code.function, id)?;
    let is_load = matches!(call.stem(), "image.load.2dmsaa" | "image.load.2darraymsaa");
    let image = Image::of(&call).filter(|_| is_load && call.ty.lanes() != Some(1))?;
    let sample = image.constant(Role::Coordinate)?.try_into().ok()?;
    Some((image, sample))
}
