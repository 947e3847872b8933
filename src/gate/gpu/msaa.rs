//! The axiom that merges loads of neighbouring samples of one texel into `image.msaa.load`.
//!
//! Invariant: the loads are in one block, with nothing between them that could write memory.

use itertools::Itertools;

use super::builder::Builder;
use super::effects::is_inert;
use super::image::{Image, Role};
use crate::ir::{Call, Function, InstId, Kind};

/// One call gives this many samples, from a multiple of it on.
const SAMPLES: u32 = 4;
/// How far beyond the first load others are looked for.
const MAX_DISTANCE: usize = 200;

/// The load `id` and the later ones that one call would serve, each with its place in that call.
pub(crate) fn neighbours(function: &Function, id: InstId) -> Vec<(InstId, u32)> {
    let Some((first, _)) = sample_load(function, id) else { return Vec::new() };
    let later = function.instructions(function[id].block).skip_while(|&it| it != id);
    let later = later.filter(|&it| function[it].kind != Kind::Debug).take(MAX_DISTANCE);
    let neighbour = |it: InstId| {
        let (Image { call, .. }, place) = sample_load(function, it)?;
        (call.ty == first.call.ty && call.args == first.call.args).then_some((it, place))
    };
    later.take_while(|&it| is_inert(function, it)).filter_map(neighbour).collect()
}

/// Puts one call for each channel in the place of the root and its neighbours.
pub(super) fn merge(builder: &mut Builder) -> Option<()> {
    let (first, _) = sample_load(builder.function, builder.root)?;
    let channels = first.plain_mask().filter(|_| builder.subtarget.merges_samples)?;
    let (ty, loads) = (&first.call.ty, neighbours(builder.function, builder.root));
    ty.lane_width().filter(|_| ty.lanes().unwrap_or(1) == channels.count_ones())?;
    let merged = |bit: u32| {
        let mut image = first.clone();
        image.words.insert(1, "msaa".to_string());
        image.set(Role::Mask, bit.into());
        image.call = image.call.returning(ty.with_lanes(Some(SAMPLES)));
        image.finished()
    };
    let bits = (0..4).map(|it| 1 << it).filter(|bit| channels & bit != 0);
    let calls: Vec<Call> = bits.map(merged).collect::<Option<_>>()?;
    let by_channel = calls.iter().map(|it| builder.call(it)).collect_vec();
    for (load, place) in loads {
        builder.point = load;
        let elements = by_channel.iter().map(|it| builder.extract(it, place)).collect_vec();
        let value = builder.pack(&elements).value;
        builder.replace(load, value);
    }
    Some(())
}

/// For a load of a constant sample, which is its last coordinate: the load of the first sample of
/// its group, and its place in the group.
fn sample_load(function: &Function, id: InstId) -> Option<(Image, u32)> {
    let call = Call::read(function, id)?;
    let is_load = matches!(call.stem(), "image.load.2dmsaa" | "image.load.2darraymsaa");
    let mut image = Image::of(&call).filter(|_| is_load && call.ty.lanes() != Some(1))?;
    let sample: u32 = image.constant(Role::Coordinate)?.try_into().ok()?;
    image.set(Role::Coordinate, (sample / SAMPLES * SAMPLES).into());
    Some((image, sample % SAMPLES))
}
