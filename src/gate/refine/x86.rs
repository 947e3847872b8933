//! The integer intrinsics of SSE2 to AVX-512 that have no mask, after the processor's manual.
//!
//! The Language Reference does not say how they treat poison. Here a lane is poison if any lane
//! that it is computed from is.

use crate::gate::lanes::{Lanes, either, regroup};
use crate::ir::{Inst, Type};
use crate::semantics::{Domain, Flags, Op, Prim, Val, apply, mask, sign_bit};
use crate::solve::{Expr, Formula};

/// Wider registers repeat most instructions on each block of this many bits.
const BLOCK: u32 = 128;
const EXTENSIONS: [&str; 5] = ["sse2", "ssse3", "sse41", "avx2", "avx512"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum X86 {
    /// By one count: a scalar, or the low 64 bits of a vector.
    Shift(Prim),
    ShiftEach(Prim),
    Average,
    Sign,
    ShuffleBytes,
    Blend,
    /// Of neighbouring lanes.
    Horizontal(Op),
    /// The upper half of a product of operands that this operator extends.
    MultiplyHigh(Op),
    MultiplyRounded,
    /// Sums of neighbouring products, with the extension of the first operand and the addition.
    MultiplyAdd(Op, Op),
    Pack {
        signed: bool,
    },
    SumOfDifferences,
    MinimumPosition,
}

impl X86 {
    /// `None` also for the forms on MMX registers.
    pub(super) fn of(callee: &str, inst: &Inst) -> Option<X86> {
        let (extension, name) = callee.strip_prefix("llvm.x86.")?.split_once('.')?;
        let name = [".128", ".256", ".512"].iter().fold(name, |it, end| it.trim_end_matches(end));
        let (stem, suffix) = name.split_once('.').unwrap_or((name, ""));
        let (width, lanes) = (inst.ty.element().width()?, inst.ty.lanes()?);
        let bits = width * lanes;
        (EXTENSIONS.contains(&extension) && bits.is_multiple_of(BLOCK)).then_some(())?;
        let named = [("b", 8), ("w", 16), ("sw", 16), ("d", 32), ("q", 64)];
        let named = named.iter().find(|it| it.0 == suffix).map(|it| it.1);
        let shifts = [("psll", Prim::Shl), ("psrl", Prim::LShr), ("psra", Prim::AShr)];
        let shift = shifts.iter().find_map(|it| Some((it.1, stem.strip_prefix(it.0)?)));
        let vector = |bits: u32, width: u32| Type::Int(width).with_lanes(Some(bits / width));
        let (own, pair) = (inst.ty.clone(), |width: u32| vec![vector(bits, width); 2]);
        let (x86, result, parameters) = match (shift, stem, suffix) {
            (Some((prim, "")), ..) => (X86::Shift(prim), named?, vec![own, vector(BLOCK, width)]),
            (Some((prim, "i")), ..) => (X86::Shift(prim), named?, vec![own, Type::Int(32)]),
            (Some((prim, "v")), ..) => (X86::ShiftEach(prim), named?, pair(width)),
            (_, "pavg", "b" | "w") => (X86::Average, named?, pair(width)),
            (_, "psign", _) => (X86::Sign, named?, pair(width)),
            (_, "pshuf", "b") => (X86::ShuffleBytes, 8, pair(8)),
            (_, "pblendvb", "") => (X86::Blend, 8, vec![own; 3]),
            (_, "phadd", "sw") => (X86::Horizontal(Op::SAddSat), 16, pair(16)),
            (_, "phsub", "sw") => (X86::Horizontal(Op::SSubSat), 16, pair(16)),
            (_, "phadd", "w" | "d") => (X86::Horizontal(Op::Add), named?, pair(width)),
            (_, "phsub", "w" | "d") => (X86::Horizontal(Op::Sub), named?, pair(width)),
            (_, "pmulh", "w") => (X86::MultiplyHigh(Op::SExt), 16, pair(16)),
            (_, "pmulhu", "w") => (X86::MultiplyHigh(Op::ZExt), 16, pair(16)),
            (_, "pmul", "hr.sw") => (X86::MultiplyRounded, 16, pair(16)),
            (_, "pmadd", "wd") | (_, "pmaddw", "d") => {
                (X86::MultiplyAdd(Op::SExt, Op::Add), 32, pair(16))
            }
            (_, "pmadd", "ub.sw") | (_, "pmaddubs", "w") => {
                (X86::MultiplyAdd(Op::ZExt, Op::SAddSat), 16, pair(8))
            }
            (_, "packsswb" | "packuswb", "") => (X86::Pack { signed: stem < "packu" }, 8, pair(16)),
            (_, "packssdw" | "packusdw", "") => {
                (X86::Pack { signed: stem < "packu" }, 16, pair(32))
            }
            (_, "psad", "bw") => (X86::SumOfDifferences, 64, pair(8)),
            (_, "phminposuw", "") => (X86::MinimumPosition, 16, vec![vector(BLOCK, 16)]),
            _ => return None,
        };
        let fits = width == result
            && inst.operands.iter().map(|it| &it.ty).eq(&parameters)
            && (x86 != X86::MinimumPosition || bits == BLOCK);
        fits.then_some(x86)
    }

    /// The lanes of the result, each `width` bits wide.
    pub(super) fn compute(self, f: &mut Formula, width: u32, args: &[Lanes]) -> Lanes {
        let (a, b) = (&args[0], &args[args.len().min(2) - 1]);
        let in_block = (BLOCK / f.width(a[0].bits)) as usize;
        let blocks = || a.chunks(in_block).zip(b.chunks(in_block));
        let pairs = a.iter().copied().zip(b.iter().copied());
        let c = &mut Calculator(f);
        match self {
            X86::Shift(prim) => {
                let count = if b.len() == 1 { b[0] } else { regroup(c.0, b, 64, false)[0] };
                a.iter().map(|&lane| c.shift(prim, lane, count)).collect()
            }
            X86::ShiftEach(prim) => pairs.map(|(lane, count)| c.shift(prim, lane, count)).collect(),
            X86::Average => {
                pairs.map(|(a, b)| c.rounded(Op::Add, Op::ZExt, [a, b], 1, 1)).collect()
            }
            X86::MultiplyHigh(extend) => {
                pairs.map(|(a, b)| c.rounded(Op::Mul, extend, [a, b], 0, 16)).collect()
            }
            X86::MultiplyRounded => {
                pairs.map(|(a, b)| c.rounded(Op::Mul, Op::SExt, [a, b], 1 << 14, 15)).collect()
            }
            X86::Sign => pairs
                .map(|(a, b)| {
                    let zero = c.number(width, 0);
                    let sign = c.apply(Op::SCmp, width, &[b, zero]);
                    c.apply(Op::Mul, width, &[a, sign])
                })
                .collect(),
            X86::ShuffleBytes => blocks()
                .flat_map(|(bytes, indices)| indices.iter().map(move |&index| (bytes, index)))
                .map(|(bytes, index)| c.look_up(bytes, index))
                .collect(),
            X86::Blend => pairs
                .zip(&args[2])
                .map(|((a, b), &chooser)| {
                    let sign = Val { bits: c.0.is_negative(chooser.bits), ..chooser };
                    c.apply(Op::Select, width, &[sign, b, a])
                })
                .collect(),
            X86::Horizontal(op) => blocks()
                .flat_map(|(a, b)| a.chunks(2).chain(b.chunks(2)))
                .map(|neighbours| c.apply(op, width, neighbours))
                .collect(),
            X86::MultiplyAdd(extend, add) => {
                let product = |(a, b)| {
                    let wide = [c.apply(extend, width, &[a]), c.apply(Op::SExt, width, &[b])];
                    c.apply(Op::Mul, width, &wide)
                };
                let products: Lanes = pairs.map(product).collect();
                products.chunks(2).map(|neighbours| c.apply(add, width, neighbours)).collect()
            }
            X86::Pack { signed } => {
                let least = if signed { sign_bit(width).wrapping_neg() } else { 0 };
                let bounds = [least, least.wrapping_add(mask(width))];
                let [least, most] = bounds.map(|bound| c.number(2 * width, bound));
                let clamp = |&lane: &Val<Expr>| {
                    let lane = c.apply(Op::SMax, 2 * width, &[lane, least]);
                    let lane = c.apply(Op::SMin, 2 * width, &[lane, most]);
                    c.apply(Op::Trunc, width, &[lane])
                };
                blocks().flat_map(|(a, b)| a.iter().chain(b)).map(clamp).collect()
            }
            X86::SumOfDifferences => {
                let difference = |(a, b)| {
                    let ends = [Op::UMax, Op::UMin].map(|op| c.apply(op, 8, &[a, b]));
                    let difference = c.apply(Op::Sub, 8, &ends);
                    c.apply(Op::ZExt, width, &[difference])
                };
                let differences: Lanes = pairs.map(difference).collect();
                let sum = |all: &[Val<Expr>]| {
                    all[1..].iter().fold(all[0], |sum, &it| c.apply(Op::Add, width, &[sum, it]))
                };
                differences.chunks(8).map(sum).collect()
            }
            X86::MinimumPosition => {
                let mut lanes = Lanes::from_elem(c.number(width, 0), a.len());
                lanes[0] = a[0];
                for (&lane, position) in a.iter().zip(0..).skip(1) {
                    let (is_less, position) =
                        (c.apply(Op::Ult, 1, &[lane, lanes[0]]), c.number(width, position));
                    lanes[0] = c.apply(Op::UMin, width, &[lane, lanes[0]]);
                    lanes[1] = c.apply(Op::Select, width, &[is_less, position, lanes[1]]);
                }
                lanes
            }
        }
    }
}

struct Calculator<'f>(&'f mut Formula);

impl Calculator<'_> {
    fn apply(&mut self, op: Op, width: u32, args: &[Val<Expr>]) -> Val<Expr> {
        apply(self.0, op, Flags::empty(), width, args).0
    }

    fn number(&mut self, width: u32, value: u128) -> Val<Expr> {
        Val { bits: self.0.constant(width, value), poison: self.0.truth(false) }
    }

    /// A count past the width shifts everything out.
    fn shift(&mut self, prim: Prim, lane: Val<Expr>, count: Val<Expr>) -> Val<Expr> {
        let (width, f) = (self.0.width(lane.bits), &mut *self.0);
        let (fits, all) =
            (f.with(Prim::Ult, count.bits, width.into()), f.constant(width, width.into()));
        let low = f.extract(count.bits, 0, width.min(f.width(count.bits)));
        let low = f.zext(low, width);
        let amount = f.ite(fits, low, all);
        Val { bits: f.binary(prim, lane.bits, amount), poison: f.or(lane.poison, count.poison) }
    }

    /// `(a op b + bias) >> shift`, computed at twice the width.
    fn rounded(
        &mut self,
        op: Op,
        extend: Op,
        args: [Val<Expr>; 2],
        bias: u128,
        shift: u32,
    ) -> Val<Expr> {
        let width = self.0.width(args[0].bits);
        let wide = args.map(|arg| self.apply(extend, 2 * width, &[arg]));
        let exact = self.apply(op, 2 * width, &wide);
        let biased = self.0.with(Prim::Add, exact.bits, bias);
        Val { bits: self.0.extract(biased, shift, width), ..exact }
    }

    /// Zero if the top bit of `index` is set, or else the byte that its low bits name.
    fn look_up(&mut self, bytes: &[Val<Expr>], index: Val<Expr>) -> Val<Expr> {
        let (zero, key) = (self.number(8, 0), self.0.with(Prim::And, index.bits, 0x8f));
        let byte = bytes.iter().zip(0..).fold(zero, |rest, (&byte, position)| {
            let is_here = self.0.with(Prim::Eq, key, position);
            either(self.0, is_here, byte, rest)
        });
        Val { poison: self.0.or(byte.poison, index.poison), ..byte }
    }
}
