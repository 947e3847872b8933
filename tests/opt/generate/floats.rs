//! Instructions on floats, and on their bits.

use fastrand::Rng;

use super::Builder;
use crate::interpret::floats::{CLASSES, infinity};
use crate::interpret::{Type, mask};

pub const PREDICATES: [&str; 20] = [
    "oeq", "one", "olt", "ole", "ogt", "oge", "ord", "ueq", "une", "ult", "ule", "ugt", "uge",
    "uno", "true", "false", "olt", "ogt", "oeq", "une",
];
pub const MIN_MAX: [&str; 6] =
    ["minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum"];
const ROUNDINGS: [&str; 9] =
    ["floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint", "sqrt", "canonicalize"];
const EXACT_FLAGS: [&str; 3] = ["nnan", "ninf", "nsz"];

pub fn usual_flags(rng: &mut Rng) -> Vec<&'static str> {
    match rng.u8(..16) {
        0 => vec!["fast"],
        1 => vec!["reassoc", "nsz", "arcp", "contract"],
        2 => vec!["arcp"],
        3..=9 => EXACT_FLAGS.into_iter().filter(|_| rng.bool()).collect(),
        _ => Vec::new(),
    }
}

impl Builder<'_> {
    /// For an instruction on `ty`, which need not be a float.
    pub(super) fn math_flags(&mut self, ty: Type) -> String {
        match self.rng.u8(..4) {
            _ if !ty.is_float() => String::new(),
            0 => self.flags(&EXACT_FLAGS),
            _ => self.math.iter().map(|flag| [" ", flag].concat()).collect(),
        }
    }

    pub(super) fn float(&mut self, ty: Type, depth: u32) -> String {
        let flags = self.math_flags(ty);
        let other = ty.floats(self.floats[usize::from(ty.width == self.floats[0])]);
        let (op, arity) = match self.rng.u8(..32) {
            0..=7 => {
                let op = self.pick(&["fadd", "fadd", "fsub", "fsub", "fmul", "fmul", "fdiv"]);
                let (op, [a, b]) =
                    (if self.one_in(30) { "frem" } else { op }, self.operands(ty, depth));
                return self.define(ty, format!("{op}{flags} {ty} {a}, {b}"));
            }
            8..=10 => {
                let value = self.value(ty, depth);
                return self.define(ty, format!("fneg{flags} {ty} {value}"));
            }
            11..=14 if other != ty => {
                let op = if other.width < ty.width { "fpext" } else { "fptrunc" };
                let value = self.value(other, depth + u32::from(other != self.main));
                return self.define(ty, format!("{op}{flags} {other} {value} to {ty}"));
            }
            15 | 16 => {
                let from =
                    ty.integers(self.pick(&[self.widths[0], self.widths[1], self.widths[1], 1]));
                let op = self.pick(&["sitofp", "sitofp", "uitofp", "uitofp nneg"]);
                let value = self.value(from, depth);
                return self.define(ty, format!("{op} {from} {value} to {ty}"));
            }
            17 | 18 => {
                let bits = self.masked_bits(ty, depth);
                return self
                    .define(ty, format!("bitcast {} {bits} to {ty}", ty.integers(ty.width)));
            }
            11 | 19..=21 => ("fabs", 1),
            22 | 23 => ("copysign", 2),
            24 => (self.pick(&["fma", "fmuladd"]), 3),
            12 | 25 | 26 => (self.pick(&ROUNDINGS), 1),
            _ => (self.pick(&MIN_MAX), 2),
        };
        let args = self.arguments(ty, arity, depth);
        self.call(ty, op, &[ty], &args)
    }

    /// An integer or a condition that depends on floats.
    pub(super) fn about_floats(&mut self, ty: Type, depth: u32) -> String {
        let from = ty.floats(self.floats[usize::from(self.rng.u8(..6) == 0)]);
        match self.rng.u8(..10) {
            0..=5 if ty.width == 1 => {
                let pair = self.operands(from, depth);
                self.compare(from, &pair)
            }
            6 | 7 if ty.width == 1 => {
                let classes = (0..self.rng.u8(1..4)).fold(0, |all, _| all | self.pick(&CLASSES).1);
                let classes = if self.one_in(3) { classes ^ 0x3ff } else { classes };
                let args =
                    [format!("{from} {}", self.value(from, depth)), format!("i32 {classes}")];
                self.call(ty, "is.fpclass", &[from], &args)
            }
            _ if ty.width == 1 => {
                let bits = from.integers(from.width);
                let pair = [self.masked_bits(from, depth), self.field(bits)];
                self.compare(bits, &pair)
            }
            0..=6 if ty.width == from.width => self.masked_bits(from, depth),
            _ => {
                let (op, value) = (self.pick(&["fptosi", "fptoui"]), self.value(from, depth));
                self.define(ty, format!("{op} {from} {value} to {ty}"))
            }
        }
    }

    fn masked_bits(&mut self, from: Type, depth: u32) -> String {
        let (ty, value) = (from.integers(from.width), self.value(from, depth));
        let mut bits = self.define(ty, format!("bitcast {from} {value} to {ty}"));
        for _ in 0..self.pick(&[0, 1, 1, 1, 2]) {
            let other = if self.one_in(5) { self.value(ty, depth) } else { self.field(ty) };
            let op = self.pick(&["and", "and", "or", "xor"]);
            bits = self.define(ty, format!("{op} {ty} {bits}, {other}"));
        }
        bits
    }

    /// Mostly the mask of a part of a float.
    fn field(&mut self, ty: Type) -> String {
        let (size, infinity) = (mask(ty.width - 1), infinity(ty.width));
        let (sign, other) = (size + 1, self.lane(ty.floats(ty.width)).unwrap());
        let bits = self.pick(&[sign, sign, size, size, infinity, size - infinity, 0, other]);
        self.near_splat(ty, Some(bits))
    }
}
