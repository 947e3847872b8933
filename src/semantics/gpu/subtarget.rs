//! What is known of the AMDGPU processor that will run a function.
//!
//! Invariant: where the flags and the function's attributes disagree, or name no processor, only
//! what holds for all possible ones is known.

use itertools::Itertools;

use crate::semantics::Op;

const GENERATIONS: (u32, u32) = (6, 12);
const CODE_NAMES: [(u32, &str); 3] = [
    (6, "tahiti pitcairn verde oland hainan"),
    (7, "kaveri hawaii kabini mullins bonaire"),
    (8, "carrizo iceland tonga tongapro fiji polaris10 polaris11 stoney"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Subtarget {
    /// The bounds of the generation: 9 for gfx90a.
    pub(crate) oldest: u32,
    pub(crate) newest: u32,
    pub(crate) wave: Option<u8>,
    /// Whether a signalling NaN makes a minimum or a maximum a NaN.
    pub(crate) ieee: Option<bool>,
    /// Denormals may be flushed, or floats are otherwise not as IEEE 754 has them.
    pub(crate) flushes: bool,
    /// LLVM merges loads into `image.msaa.load` from gfx1150 on, and not for gfx1100 to gfx1103.
    pub(crate) merges_samples: bool,
}

impl Subtarget {
    /// `mode` is the IEEE mode that the function asks for.
    pub(crate) fn new(
        cpus: &[&str],
        features: &[&str],
        mode: Option<bool>,
        flushes: bool,
    ) -> Subtarget {
        let generations: Option<Vec<u32>> = cpus.iter().map(|cpu| generation(cpu)).collect();
        let (oldest, newest) = generations
            .and_then(|all| all.into_iter().minmax().into_option())
            .unwrap_or(GENERATIONS);
        let asked = ["+wavefrontsize32", "+wavefrontsize64"].map(|it| features.contains(&it));
        let wave = match asked {
            [true, true] => None,
            [true, false] => (newest >= 10).then_some(32),
            [false, true] => Some(64),
            _ if newest < 10 => Some(64),
            _ => (oldest >= 10 && !features.contains(&"-wavefrontsize32")).then_some(32),
        };
        // gfx12 has no such mode.
        let ieee = if oldest >= 12 { Some(false) } else { mode.filter(|&on| !on || newest < 12) };
        let merges = |cpu: &&str| cpu.starts_with("gfx115") || cpu.starts_with("gfx12");
        let merges_samples = oldest >= 11 && cpus.iter().all(merges);
        Subtarget { oldest, newest, wave, ieee, flushes, merges_samples }
    }

    /// Whether a change may add `op`, from a first operand of `from` bits to `width` bits. It then
    /// means what the table says, and the back end can select it.
    pub(crate) fn has(self, op: Op, from: u32, width: u32) -> bool {
        let is_native = matches!(from, 32 | 64) || (from == 16 && self.oldest >= 8);
        match op {
            _ if self.flushes && op.is_float() => op == Op::IsFPClass,
            Op::Ubfe | Op::Sbfe => width == 32,
            Op::Median | Op::QuietMedian => {
                self.ieee == Some(op == Op::Median)
                    && (width == 32 || (width == 16 && self.oldest >= 9))
            }
            Op::Fraction => self.oldest >= 8,
            Op::Mantissa | Op::Exponent => is_native && self.oldest >= 7,
            Op::Class | Op::ICmp | Op::FCmp => is_native,
            Op::Ballot => width >= self.wave.unwrap_or(64).into(),
            Op::CountLow | Op::CountHigh | Op::QuadVote => true,
            Op::ReadFirstLane | Op::ReadLane => is_native,
            Op::LegacyFma => self.oldest >= 11,
            Op::PackHalves => !self.flushes,
            _ => !op.sees_wave(),
        }
    }
}

impl Op {
    /// `Subtarget::has`, where `None` is any other target.
    pub(crate) fn exists_on(self, subtarget: Option<Subtarget>, from: u32, width: u32) -> bool {
        !self.is_on_addresses()
            && subtarget.map_or(!self.is_amdgpu(), |it| it.has(self, from, width))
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
