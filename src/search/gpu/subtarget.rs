//! What is known of the processor that will run a function.
//!
//! Invariant: where the flags and the function's attributes disagree, or name no processor, only
//! what holds for all possible ones is known.

use bstr::ByteSlice;
use itertools::Itertools;

use super::Settings;
use crate::ir::Function;

const GENERATIONS: (u32, u32) = (6, 12);
const CODE_NAMES: [(u32, &str); 3] = [
    (6, "tahiti pitcairn verde oland hainan"),
    (7, "kaveri hawaii kabini mullins bonaire"),
    (8, "carrizo iceland tonga tongapro fiji polaris10 polaris11 stoney"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Subtarget {
    /// The bounds of the generation: 9 for gfx90a.
    pub(super) oldest: u32,
    pub(super) newest: u32,
    pub(super) wave: Option<u32>,
    /// Whether a signalling NaN makes a minimum or a maximum a NaN.
    pub(super) ieee: Option<bool>,
    /// LLVM merges loads into `image.msaa.load` from gfx1150 on, and not for gfx1100 to gfx1103.
    pub(super) merges_samples: bool,
}

impl Subtarget {
    pub(super) const ANY: Subtarget = Subtarget {
        oldest: GENERATIONS.0,
        newest: GENERATIONS.1,
        wave: None,
        ieee: None,
        merges_samples: false,
    };

    pub(super) fn of(function: &Function, settings: &Settings) -> Subtarget {
        let attribute = |name: &str| function.attribute(name).and_then(|it| it.to_str().ok());
        let cpus = [settings.cpu, attribute("target-cpu")];
        let cpus = cpus.into_iter().flatten().filter(|it| !it.is_empty()).collect_vec();
        let generations: Option<Vec<u32>> = cpus.iter().map(|cpu| generation(cpu)).collect();
        let (oldest, newest) = generations
            .and_then(|all| all.into_iter().minmax().into_option())
            .unwrap_or(GENERATIONS);
        let lists = [settings.features, attribute("target-features")];
        let features = lists.iter().flatten().flat_map(|list| list.split(',')).collect_vec();
        let asked = |size: u32| features.contains(&format!("+wavefrontsize{size}").as_str());
        let wave = match (asked(32), asked(64)) {
            (true, true) => None,
            (true, false) => (newest >= 10).then_some(32),
            (false, true) => Some(64),
            _ if newest < 10 => Some(64),
            _ => (oldest >= 10 && !features.contains(&"-wavefrontsize32")).then_some(32),
        };
        let mode = match (attribute("amdgpu-ieee"), function.gpu_convention()) {
            (Some(value), _) => Some(value == "true"),
            (_, None | Some("amdgpu_kernel" | "spir_kernel")) => Some(true),
            (_, Some("cc" | "amdgpu_gfx" | "amdgpu_gfx_whole_wave")) => None,
            _ => Some(false),
        };
        // gfx12 has no such mode.
        let ieee = if oldest >= 12 { Some(false) } else { mode.filter(|&on| !on || newest < 12) };
        let merges = |cpu: &&str| cpu.starts_with("gfx115") || cpu.starts_with("gfx12");
        Subtarget {
            oldest,
            newest,
            wave,
            ieee,
            merges_samples: oldest >= 11 && cpus.iter().all(merges),
        }
    }
}

fn generation(cpu: &str) -> Option<u32> {
    let Some(number) = cpu.strip_prefix("gfx") else {
        return CODE_NAMES.iter().find(|it| it.1.split(' ').contains(&cpu)).map(|it| it.0);
    };
    let major = match number.split_once('-') {
        Some((major, _)) => major,
        None => number.get(..number.len().checked_sub(2)?)?,
    };
    major.parse().ok().filter(|major| (GENERATIONS.0..=GENERATIONS.1).contains(major))
}
