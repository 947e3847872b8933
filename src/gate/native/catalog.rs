//! Which native instructions a processor has.

use super::meaning::{BLOCK, Meaning, Native};
use crate::semantics::{Op, Size, sign_bit};

/// The extensions of a function's processor.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extensions {
    sse2: bool,
    ssse3: bool,
    sse41: bool,
    avx2: bool,
    neon: bool,
}

impl Extensions {
    /// A feature counts if it is named, or is a part of the architecture or of an x86-64 level.
    pub(crate) fn of(triple: &str, cpu: &str, features: &str) -> Extensions {
        let said = |name: &str| features.split(',').rfind(|it| it.get(1..) == Some(name));
        let has = |name: &str, default: bool| said(name).map_or(default, |it| it.starts_with('+'));
        let level = cpu.strip_prefix("x86-64-v").and_then(|it| it.parse().ok()).unwrap_or(1);
        let is_hard = !has("soft-float", false);
        let sse2 = triple.starts_with("x86_64") && is_hard && has("sse", true) && has("sse2", true);
        let ssse3 = sse2 && has("sse3", true) && has("ssse3", level >= 2);
        let sse41 = ssse3 && has("sse4.1", level >= 2);
        let avx2 = sse41 && has("sse4.2", true) && has("avx", true) && has("avx2", level >= 3);
        let is_arm = triple.starts_with("aarch64-") || triple.starts_with("arm64-");
        Extensions {
            sse2,
            ssse3,
            sse41,
            avx2,
            neon: is_arm && has("fp-armv8", true) && has("neon", true),
        }
    }

    /// The instructions that give a vector of this size.
    pub(crate) fn natives(self, result: Size) -> Vec<Native> {
        let bits = result.width * result.count() as u32;
        let native = |(callee, meaning, width, count): (String, Meaning, u32, usize)| {
            let bits =
                if self.neon && count == 1 && width > result.width { 2 * bits } else { bits };
            let operand = Size { width, lanes: Some((bits / width) as u8) };
            Native { callee, meaning, result, operands: vec![operand; count] }
        };
        let all = match bits {
            64 | BLOCK if self.neon => of_aarch64(result),
            BLOCK if self.sse2 => self.of_x86(result.width, false),
            256 if self.avx2 => self.of_x86(result.width, true),
            _ => Vec::new(),
        };
        all.into_iter().filter(|_| result.lanes.is_some()).map(native).collect()
    }

    fn of_x86(self, width: u32, is_wide: bool) -> Vec<(String, Meaning, u32, usize)> {
        use Meaning::{LookUp, MultiplyAdd, Pack, Scaled, SumOfDistances};
        let average = Scaled(Op::ZExt, Op::Add, 1, 1);
        let all = [
            ("sse2", "pavg.b", "", average, 8, 8),
            ("sse2", "pavg.w", "", average, 16, 16),
            ("sse2", "pmulh.w", "", Scaled(Op::SExt, Op::Mul, 0, 16), 16, 16),
            ("sse2", "pmulhu.w", "", Scaled(Op::ZExt, Op::Mul, 0, 16), 16, 16),
            ("ssse3", "pmul.hr.sw", ".128", Scaled(Op::SExt, Op::Mul, 1 << 14, 15), 16, 16),
            ("sse2", "pmadd.wd", "", MultiplyAdd(Op::SExt, Op::Add), 32, 16),
            ("ssse3", "pmadd.ub.sw", ".128", MultiplyAdd(Op::ZExt, Op::SAddSat), 16, 8),
            ("sse2", "psad.bw", "", SumOfDistances, 64, 8),
            ("sse2", "packsswb", ".128", Pack(true), 8, 16),
            ("sse2", "packuswb", ".128", Pack(false), 8, 16),
            ("sse2", "packssdw", ".128", Pack(true), 16, 32),
            ("sse41", "packusdw", "", Pack(false), 16, 32),
            ("ssse3", "pshuf.b", ".128", LookUp(0x80), 8, 8),
        ];
        let has = |set: &str| set == "sse2" || if set == "ssse3" { self.ssse3 } else { self.sse41 };
        let entry =
            |(set, name, end, meaning, _, operand): (&str, &str, &str, Meaning, u32, u32)| {
                let (set, end) = if is_wide { ("avx2", "") } else { (set, end) };
                (format!("llvm.x86.{set}.{name}{end}"), meaning, operand, 2)
            };
        all.into_iter().filter(|it| it.4 == width && has(it.0)).map(entry).collect()
    }
}

fn of_aarch64(result: Size) -> Vec<(String, Meaning, u32, usize)> {
    use Meaning::{Distance, Doubled, LookUp, Pack, PairSum, Scaled};
    let (width, lanes) = (result.width, result.count());
    let (is_short, is_half) = (matches!(width, 8 | 16 | 32), width * lanes as u32 == 64);
    let all = [
        ("urhadd", Scaled(Op::ZExt, Op::Add, 1, 1), width, 2, is_short),
        ("srhadd", Scaled(Op::SExt, Op::Add, 1, 1), width, 2, is_short),
        ("uhadd", Scaled(Op::ZExt, Op::Add, 0, 1), width, 2, is_short),
        ("shadd", Scaled(Op::SExt, Op::Add, 0, 1), width, 2, is_short),
        ("sqdmulh", Doubled(0), width, 2, matches!(width, 16 | 32)),
        ("sqrdmulh", Doubled(sign_bit(width) / 2), width, 2, matches!(width, 16 | 32)),
        ("uabd", Distance(Op::UMax, Op::UMin), width, 2, is_short),
        ("sabd", Distance(Op::SMax, Op::SMin), width, 2, is_short),
        ("uaddlp", PairSum(Op::ZExt), width / 2, 1, matches!(width, 16 | 32)),
        ("saddlp", PairSum(Op::SExt), width / 2, 1, matches!(width, 16 | 32)),
        ("sqxtn", Pack(true), 2 * width, 1, is_short && is_half),
        ("sqxtun", Pack(false), 2 * width, 1, is_short && is_half),
        ("tbl1", LookUp(0xf0), 8, 2, width == 8 && !is_half),
    ];
    let entry = |(name, meaning, operand, count, _): (&str, Meaning, u32, usize, bool)| {
        let from = matches!(meaning, PairSum(_)).then(|| format!(".v{}i{operand}", 2 * lanes));
        let callee =
            format!("llvm.aarch64.neon.{name}.v{lanes}i{width}{}", from.unwrap_or_default());
        (callee, meaning, operand, count)
    };
    all.into_iter().filter(|it| it.4).map(entry).collect()
}
