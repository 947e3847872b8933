//! Instructions on integers, lane by lane.

use super::Builder;
use crate::interpret::Type;

pub const PREDICATES: [&str; 10] =
    ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
pub const WRAPS: &[&str] = &["nuw", "nsw"];
const BINARY: [(&str, &[&str]); 17] = [
    ("add", WRAPS),
    ("add", WRAPS),
    ("sub", WRAPS),
    ("sub", WRAPS),
    ("mul", WRAPS),
    ("shl", WRAPS),
    ("lshr", &["exact"]),
    ("ashr", &["exact"]),
    ("udiv", &["exact"]),
    ("sdiv", &["exact"]),
    ("urem", &[]),
    ("srem", &[]),
    ("and", &[]),
    ("and", &[]),
    ("or", &["disjoint"]),
    ("xor", &[]),
    ("xor", &[]),
];
pub const MIN_MAX: [&str; 4] = ["smin", "smax", "umin", "umax"];
const SATURATING: [&str; 6] =
    ["sadd.sat", "uadd.sat", "ssub.sat", "usub.sat", "sshl.sat", "ushl.sat"];
const CHECKED: [&str; 6] = ["sadd", "uadd", "ssub", "usub", "smul", "umul"];

impl Builder<'_> {
    pub(super) fn integer(&mut self, ty: Type, depth: u32) -> String {
        match self.rng.u8(..20) {
            0..=11 if ty.width == 1 => {
                let compared = ty.integers(self.widths[usize::from(self.rng.u8(..4) == 0)]);
                let pair = self.operands(compared, depth);
                self.compare(compared, &pair)
            }
            12..=16 if ty.width == 1 => self.logic(ty, depth.max(1)),
            0..=8 | 12 | 13 => self.binary(ty, depth),
            9..=11 => self.cast(ty, depth),
            14 => self.checked(ty, depth),
            _ => self.intrinsic(ty, depth),
        }
    }

    /// Two conditions joined, also in the forms that stop poison.
    pub(super) fn logic(&mut self, ty: Type, depth: u32) -> String {
        let [a, b] = [(); 2].map(|()| self.value(ty, depth));
        self.join(ty, &a, &b)
    }

    pub(super) fn join(&mut self, ty: Type, a: &str, b: &str) -> String {
        let truth = |value| ty.spell(&vec![Some(value); ty.count() as usize]);
        let text = match self.rng.u8(..7) {
            0 => format!("select {ty} {a}, {ty} {b}, {ty} {}", truth(0)),
            1 => format!("select {ty} {a}, {ty} {}, {ty} {b}", truth(1)),
            _ => format!("{} {ty} {a}, {b}", self.pick(&["and", "and", "or", "or", "xor"])),
        };
        self.define(ty, text)
    }

    fn binary(&mut self, ty: Type, depth: u32) -> String {
        let (op, flags) = self.pick(&BINARY);
        let ([a, mut b], flags) = (self.operands(ty, depth), self.flags(flags));
        if op.contains("sh") && self.rng.bool() {
            let amount = self.rng.u32(..ty.width);
            b = self.near_splat(ty, Some(amount.into()));
        }
        self.define(ty, format!("{op}{flags} {ty} {a}, {b}"))
    }

    fn cast(&mut self, ty: Type, depth: u32) -> String {
        let sources = [self.widths[0], self.widths[1], 1].into_iter().filter(|&it| it != ty.width);
        let Some(from) = self.rng.choice(sources.collect::<Vec<_>>()) else {
            return self.binary(ty, depth);
        };
        let value = self.value(ty.integers(from), depth);
        self.resize(ty.integers(from), &value, ty)
    }

    pub(super) fn resize(&mut self, from: Type, value: &str, ty: Type) -> String {
        let (op, flags) = match (from.width > ty.width, self.rng.bool()) {
            _ if from == ty => return value.to_string(),
            (true, _) => ("trunc", WRAPS),
            (false, true) => ("zext", &["nneg"][..]),
            (false, false) => ("sext", &[][..]),
        };
        let flags = self.flags(flags);
        self.define(ty, format!("{op}{flags} {from} {value} to {ty}"))
    }

    fn checked(&mut self, ty: Type, depth: u32) -> String {
        let from = if ty.width == 1 { ty.integers(self.widths[0]) } else { ty };
        let ([a, b], op) = (self.operands(from, depth), self.pick(&CHECKED));
        let (pair, name) = (format!("{{ {from}, {} }}", ty.integers(1)), from.mangled());
        let call = format!("call {pair} @llvm.{op}.with.overflow.{name}({from} {a}, {from} {b})");
        let call = self.define(Type::default(), call);
        let number = self.define(from, format!("extractvalue {pair} {call}, 0"));
        let overflow = self.define(ty.integers(1), format!("extractvalue {pair} {call}, 1"));
        if ty.width == 1 { overflow } else { number }
    }

    fn intrinsic(&mut self, ty: Type, depth: u32) -> String {
        let (op, arity) = match self.rng.u8(..12) {
            0..=4 => (self.pick(&MIN_MAX), 2),
            5 | 6 => (self.pick(&SATURATING), 2),
            7 => (self.pick(&["fshl", "fshr"]), 3),
            8 if ty.width > 1 => (self.pick(&["scmp", "ucmp"]), 2),
            9 if ty.width.is_multiple_of(16) => ("bswap", 1),
            _ => (self.pick(&["abs", "abs", "ctpop", "ctlz", "cttz", "bitreverse"]), 1),
        };
        let mut args = self.arguments(ty, arity, depth);
        if matches!(op, "abs" | "ctlz" | "cttz") {
            args.push(format!("i1 {}", self.rng.bool()));
        }
        self.call(ty, op, &[ty, ty][..if op.ends_with("cmp") { 2 } else { 1 }], &args)
    }

    pub(super) fn arguments(&mut self, ty: Type, arity: usize, depth: u32) -> Vec<String> {
        let mut args = match arity {
            1 => vec![self.value(ty, depth)],
            _ => self.operands(ty, depth).to_vec(),
        };
        args.extend((arity == 3).then(|| self.value_or_constant(ty, depth)));
        args.iter().map(|arg| format!("{ty} {arg}")).collect()
    }
}
