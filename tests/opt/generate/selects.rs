//! Compares, and choices between related values.

use super::{Builder, floats, integers};
use crate::interpret::Type;

const FLAGS: &str = "nuw nsw exact disjoint nneg samesign nnan ninf nsz arcp reassoc contract fast";

impl Builder<'_> {
    /// Chooses between an instruction and a copy of it that has no flags.
    pub(super) fn twins(&mut self, ty: Type, depth: u32) -> String {
        let first = if ty.is_float() { self.float(ty, depth) } else { self.integer(ty, depth) };
        let line = &self.lines[first["%v".len()..].parse::<usize>().unwrap()];
        let words = line.split(' ').skip(2).filter(|word| !FLAGS.split(' ').any(|it| it == *word));
        let copy = words.collect::<Vec<_>>().join(" ");
        let mut pair = [first, self.define(ty, copy)];
        self.rng.shuffle(&mut pair);
        if self.one_in(3) {
            self.show(ty, &pair[0]);
        }
        let ([a, b], test) = (pair, ty.integers(1));
        match ty.lanes {
            Some(lanes) if self.rng.bool() => self.blend(ty, [&a, &b], lanes),
            _ => {
                let condition = self.value(test, 0);
                self.define(ty, format!("select {test} {condition}, {ty} {a}, {ty} {b}"))
            }
        }
    }

    /// Keeps a value between two bounds, by selects or by minimums and maximums.
    pub(super) fn clamp(&mut self, ty: Type, depth: u32) -> String {
        let mut value = self.value(ty, depth);
        for _ in 0..2 {
            let bound = if self.one_in(4) { self.value(ty, 0) } else { self.constant(ty) };
            let mut pair = [value, bound];
            value = if self.rng.bool() {
                let op = self.pick(if ty.is_float() {
                    &floats::MIN_MAX[..]
                } else {
                    &integers::MIN_MAX
                });
                self.call(ty, op, &[ty], &pair.map(|it| format!("{ty} {it}")))
            } else {
                let (condition, flags) = (self.compare(ty, &pair), self.math_flags(ty));
                self.rng.shuffle(&mut pair);
                let ([a, b], test) = (pair, ty.integers(1));
                self.define(ty, format!("select{flags} {test} {condition}, {ty} {a}, {ty} {b}"))
            };
        }
        value
    }

    pub(super) fn compare(&mut self, ty: Type, [a, b]: &[String; 2]) -> String {
        self.pairs.push((ty, [a.clone(), b.clone()]));
        let head = match ty.is_float() {
            true => format!("fcmp{} {}", self.math_flags(ty), self.pick(&floats::PREDICATES)),
            false => {
                format!("icmp{} {}", self.flags(&["samesign"]), self.pick(&integers::PREDICATES))
            }
        };
        self.define(ty.integers(1), format!("{head} {ty} {a}, {b}"))
    }

    pub(super) fn select(&mut self, ty: Type, depth: u32) -> String {
        let mut arms = self.operands(ty, depth);
        let mut test = ty.integers(1);
        let condition = if self.rng.bool() {
            let condition = self.compare(ty, &arms);
            if self.one_in(3) {
                let at = self.rng.usize(..2);
                arms[at] = self.relative(ty, &arms[0].clone());
            }
            condition
        } else {
            test = if self.one_in(6) { Type::BOOL } else { test };
            self.value(test, depth.max(1))
        };
        let ([a, b], flags) = (arms, self.math_flags(ty));
        self.define(ty, format!("select{flags} {test} {condition}, {ty} {a}, {ty} {b}"))
    }

    /// A constant, or one instruction on `value`.
    fn relative(&mut self, ty: Type, value: &str) -> String {
        let (constant, flags) = (self.constant(ty), self.math_flags(ty));
        let text = match (self.rng.u8(..4), ty.is_float()) {
            (0, _) => return constant,
            (1, true) => format!("fsub{flags} {ty} {constant}, {value}"),
            (_, true) => format!("fneg{flags} {ty} {value}"),
            (1, false) => format!("sub{} {ty} zeroinitializer, {value}", self.flags(&["nsw"])),
            (_, false) => format!("add{} {ty} {value}, {constant}", self.flags(integers::WRAPS)),
        };
        self.define(ty, text)
    }
}
