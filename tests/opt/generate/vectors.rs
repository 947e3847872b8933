//! Instructions that move bits between lanes, and reductions spelled out with them.

use super::integers::{MIN_MAX, WRAPS};
use super::{Builder, floats};
use crate::interpret::{Lane, Type};

const REDUCTIONS: [&str; 9] = ["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"];
const FLOAT_REDUCTIONS: [&str; 6] = ["fadd", "fmul", "fmin", "fmax", "fminimum", "fmaximum"];

impl Builder<'_> {
    pub(super) fn crossing(&mut self, ty: Type, depth: u32) -> String {
        let vector = ty.times(self.main.count());
        match (ty.lanes, self.rng.u8(..12)) {
            (_, 0 | 1) => self.bitcast(ty, depth),
            (None, 2 | 3) => self.reduce(vector, depth),
            (None, 4) => self.ladder(vector, depth),
            (None, 5) => self.chain(vector, depth),
            (None, 6) if ty.width == 1 => {
                let bits = ty.integers(vector.count());
                let value = self.value(vector, depth.max(1));
                let value = self.define(bits, format!("bitcast {vector} {value} to {bits}"));
                let pair = [value, self.pick(&["0", "-1"]).to_string()];
                self.compare(bits, &pair)
            }
            (None, _) => {
                let (value, at) = (self.value(vector, depth), self.index(vector));
                self.define(ty, format!("extractelement {vector} {value}, {at}"))
            }
            (_, 2..=4) => {
                let base = self.value_or_constant(ty, depth);
                let at = self.index(ty);
                self.insert(ty, &base, &at, depth)
            }
            (Some(lanes @ ..=4), 5 | 6) => {
                let base = self.pick(&["poison", "poison", "undef", "zeroinitializer"]).to_string();
                (0..lanes).fold(base, |base, at| self.insert(ty, &base, &format!("i64 {at}"), 0))
            }
            (_, 7) => {
                let first = self.insert(ty, "poison", "i64 0", depth);
                self.shuffle(ty, [&first, "poison"], &vec![Some(0); ty.count() as usize])
            }
            _ => {
                let from = self.pick(&[vector, vector, vector, ty, ty.times(2)]);
                let first = self.value(from, depth);
                let second = match self.rng.u8(..8) {
                    0..=2 => "poison".to_string(),
                    3 if self.one_in(3) => "undef".to_string(),
                    _ => self.value_or_constant(from, depth),
                };
                let sources = from.count() * if second == "poison" { 1 } else { 2 };
                let mask = self.mask(from.count(), sources, ty.count());
                self.shuffle(from, [&first, &second], &mask)
            }
        }
    }

    /// A value of `ty` from one in scope that has its elements in another shape.
    pub(super) fn reshaped(&mut self, ty: Type) -> Option<String> {
        let fits = |it: &&(Type, String)| it.0.lanes.is_some() && it.0.element() == ty.element();
        let (from, value) =
            self.rng.choice(self.scope.iter().filter(fits).collect::<Vec<_>>())?.clone();
        if ty.lanes.is_none() {
            let at = self.index(from);
            return Some(self.define(ty, format!("extractelement {from} {value}, {at}")));
        }
        let mask = self.mask(from.count(), from.count(), ty.count());
        Some(self.shuffle(from, [&value, "poison"], &mask))
    }

    fn index(&mut self, ty: Type) -> String {
        let variable = Type::BOOL.integers(self.widths[1]);
        match self.rng.u8(..30) {
            0 => format!("i32 {}", ty.count()),
            1 | 2 => format!("{variable} {}", self.value(variable, 0)),
            3..=10 => "i64 0".to_string(),
            _ => format!("i32 {}", self.rng.u32(..ty.count())),
        }
    }

    fn insert(&mut self, ty: Type, base: &str, at: &str, depth: u32) -> String {
        let element = ty.element();
        let value =
            if self.one_in(6) { self.constant(element) } else { self.value(element, depth) };
        self.define(ty, format!("insertelement {ty} {base}, {element} {value}, {at}"))
    }

    /// Picks `lanes` among `sources` lanes, of operands with `each`.
    fn mask(&mut self, each: u32, sources: u32, lanes: u32) -> Vec<Lane> {
        let (kind, offset) = (self.rng.u8(..7), self.rng.u32(..sources));
        let poison_odds = self.pick(&[3, 200, 200]);
        let lane = |at: u32| {
            let source = match kind {
                0 => at,
                1 => lanes - 1 - at,
                2 => offset,
                3 => at + offset,
                4 => at + each * self.rng.u32(..2),
                _ => self.rng.u32(..sources),
            };
            (!self.one_in(poison_odds)).then_some(u128::from(source % sources))
        };
        (0..lanes).map(lane).collect()
    }

    pub(super) fn blend(&mut self, ty: Type, sources: [&str; 2], lanes: u32) -> String {
        let mask = self.mask(lanes, 2 * lanes, lanes);
        self.shuffle(ty, sources, &mask)
    }

    fn shuffle(&mut self, from: Type, [a, b]: [&str; 2], mask: &[Lane]) -> String {
        let ty = from.times(mask.len() as u32);
        let (indices, mask) = (ty.integers(32), ty.integers(32).spell(mask));
        self.define(ty, format!("shufflevector {from} {a}, {from} {b}, {indices} {mask}"))
    }

    /// From another shape, which is often itself made of a third.
    fn bitcast(&mut self, ty: Type, depth: u32) -> String {
        let mut shapes = vec![ty.integers(1).times(ty.bits()), Type::BOOL.integers(ty.bits())];
        for width in [self.widths[0], self.widths[1], ty.width * 2, ty.width.div_ceil(2)] {
            shapes.push(ty.integers(width).times(ty.bits() / width));
        }
        shapes.extend(self.scope.iter().map(|it| it.0).filter(|&it| it != Type::POINTER));
        shapes.retain(|it| it.bits() == ty.bits() && it.width <= 128 && it.count() <= 16);
        let from = self.rng.choice(shapes.iter().filter(|&&it| it != ty).collect::<Vec<_>>());
        let (from, third) = (from.copied().unwrap_or(ty), self.pick(&shapes));
        if self.rng.bool() {
            let value = self.value(third, depth.saturating_sub(1));
            self.define(from, format!("bitcast {third} {value} to {from}"));
        }
        let value = self.value(from, depth);
        self.define(ty, format!("bitcast {from} {value} to {ty}"))
    }

    fn reduce(&mut self, vector: Type, depth: u32) -> String {
        let ty = vector.element();
        let op = self.pick(if ty.is_float() { &FLOAT_REDUCTIONS[..] } else { &REDUCTIONS });
        let mut args = self.arguments(vector, 1, depth);
        if matches!(op, "fadd" | "fmul") {
            args.insert(0, format!("{ty} {}", self.value_or_constant(ty, 0)));
        }
        self.call(ty, &format!("vector.reduce.{op}"), &[vector], &args)
    }

    fn joiner(&mut self, ty: Type) -> &'static str {
        match (ty.is_float(), self.rng.bool()) {
            (true, true) => self.pick(&floats::MIN_MAX),
            (true, false) => self.pick(&["fadd", "fmul"]),
            (false, true) => self.pick(&MIN_MAX),
            (false, false) => self.pick(&REDUCTIONS[..5]),
        }
    }

    /// One step of a reduction, now and then with the wrong operator.
    fn step(&mut self, op: &str, ty: Type, a: &str, b: &str) -> String {
        let op = if self.one_in(20) { self.joiner(ty) } else { op };
        let flags = match op {
            "add" | "mul" => self.flags(WRAPS),
            "and" | "or" | "xor" | "fadd" | "fmul" => self.math_flags(ty),
            _ => return self.call(ty, op, &[ty], &[a, b].map(|it| format!("{ty} {it}"))),
        };
        self.define(ty, format!("{op}{flags} {ty} {a}, {b}"))
    }

    /// Folds the upper half of the lanes onto the lower until one is left.
    fn ladder(&mut self, vector: Type, depth: u32) -> String {
        let (op, mut value) = (self.joiner(vector), self.value(vector, depth));
        for level in (0..vector.count().ilog2()).rev() {
            let half = 1u128 << level;
            let mut lane = |at| (at < half).then_some(at + half - u128::from(self.one_in(30)));
            let mask: Vec<Lane> = (0..vector.count().into()).map(&mut lane).collect();
            let moved = self.shuffle(vector, [&value, "poison"], &mask);
            value = self.step(op, vector, &value, &moved);
        }
        let at = u32::from(self.one_in(20));
        self.define(vector.element(), format!("extractelement {vector} {value}, i64 {at}"))
    }

    /// Joins the lanes one by one, and now and then misses one.
    fn chain(&mut self, vector: Type, depth: u32) -> String {
        let (ty, op, value) = (vector.element(), self.joiner(vector), self.value(vector, depth));
        let mut order: Vec<u32> = (0..vector.count().min(8)).collect();
        if self.rng.bool() {
            self.rng.shuffle(&mut order);
        }
        if self.one_in(4) {
            order[0] = self.rng.u32(..vector.count());
        }
        let extract = |at| self.define(ty, format!("extractelement {vector} {value}, i64 {at}"));
        let lanes: Vec<String> = order.into_iter().map(extract).collect();
        lanes.into_iter().reduce(|a, b| self.step(op, ty, &a, &b)).unwrap()
    }
}
