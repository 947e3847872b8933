//! Control flow around memory: arms that share their heads and tails, switches that compute a
//! value, accesses under a condition, and loops that walk, spin or cannot repeat.

use super::Builder;
use super::addresses::Place;
use super::sequences::Stretch;
use crate::interpret::Type;

const BYTE: Type = Type::BOOL.integers(8);

impl Builder<'_> {
    pub(super) fn memory_control(&mut self, ty: Type) -> String {
        match self.rng.u8(..20) {
            0..=7 => self.like_arms(ty),
            8..=10 => self.value_switch(ty),
            11..=13 => self.conditional_access(ty),
            14 => self.short_circuit(ty),
            15..=17 => self.walk(ty),
            18 => self.spin(ty),
            _ => self.control(ty, 1),
        }
    }

    /// Ends the block with a jump to `targets`, of which the first is the default. Returns how
    /// many edges go to each.
    fn fork(&mut self, targets: &[String]) -> Vec<usize> {
        if targets.len() == 2 && !self.one_in(6) {
            let condition = self.condition();
            self.branch(&condition, [&targets[0], &targets[1]]);
            return vec![1, 1];
        }
        let ty = BYTE.integers(self.pick(&[self.widths[0], self.widths[0], 4]));
        let value = self.value(self.main, 0);
        let mut value = self.resize(self.main, &value, ty);
        if self.one_in(4) {
            let step = self.pick(&["and", "and", "add", "lshr"]);
            value = self.define(ty, format!("{step} {ty} {value}, 3"));
        }
        let (mut number, stride) = (self.pick(&[0, 0, 0, 1, -2, -8]), self.pick(&[1, 1, 1, 2]));
        let (mut edges, mut cases) = (vec![0; targets.len()], String::new());
        let again = self.one_in(3).then(|| self.rng.usize(..targets.len()));
        edges[0] = 1;
        for at in (1..targets.len()).chain(again) {
            cases +=
                &format!("{ty} {}, label %{} ", ty.spell(&[Some(number as u128)]), targets[at]);
            edges[at] += 1;
            number += stride + i32::from(stride == 1 && self.one_in(8));
        }
        self.lines.push(format!("switch {ty} {value}, label %{} [ {cases}]", targets[0]));
        edges
    }

    /// Forks to `count` arms and has their values meet in a phi. `arm` fills the one at a place.
    /// With `direct`, one more edge carries that value straight to the join.
    fn arms(
        &mut self,
        ty: Type,
        count: usize,
        direct: Option<String>,
        mut arm: impl FnMut(&mut Self, usize) -> String,
    ) -> String {
        let join = self.label("join");
        let mut targets: Vec<String> = (0..count).map(|_| self.label("arm")).collect();
        targets.extend(direct.as_ref().map(|_| join.clone()));
        targets.rotate_right(usize::from(self.rng.bool()));
        let (edges, from) = (self.fork(&targets), self.block.clone());
        let (shared, results) = (self.scope.len(), self.results.len());
        let (mut incoming, mut made) = (Vec::new(), 0);
        for (target, edges) in targets.iter().zip(edges) {
            if let Some(value) = direct.as_ref().filter(|_| *target == join) {
                incoming.extend(vec![format!("[ {value}, %{from} ]"); edges]);
                continue;
            }
            self.start(target);
            if made == 0 && count > 2 && self.one_in(4) {
                self.lines.push("unreachable".into());
            } else {
                let value = arm(self, made);
                self.show_results(results);
                self.empty_blocks();
                self.lines.push(format!("br label %{join}"));
                incoming.push(format!("[ {value}, %{} ]", self.block));
            }
            self.scope.truncate(shared);
            made += 1;
        }
        self.start(&join);
        self.define(ty, format!("phi {ty} {}", incoming.join(", ")))
    }

    fn empty_blocks(&mut self) {
        while self.one_in(8) {
            let next = self.label("next");
            self.lines.push(format!("br label %{next}"));
            self.start(&next);
        }
    }

    /// Arms with the same code, which may come after or before code of their own.
    fn like_arms(&mut self, ty: Type) -> String {
        let (count, mut shared) = (self.pick(&[2, 2, 2, 2, 3]), None::<Stretch>);
        let direct = self.one_in(6).then(|| self.value_or_constant(ty, 0));
        let (before, after) = self.pick(&[(200, 200), (200, 2), (2, 200), (2, 200), (2, 2)]);
        let phi = self.arms(ty, count, direct, |it, _| {
            // The shared code must not read what only one arm has.
            let outer = it.scope.len();
            it.interrupt(before);
            it.show_results(it.results.len().saturating_sub(1));
            it.scope.truncate(outer);
            let value = match &shared {
                Some(stretch) => it.copy(stretch),
                None => shared.insert(it.stretch(ty)).result.clone(),
            };
            it.interrupt(after);
            value
        });
        if self.one_in(3) {
            self.results.push((ty, phi));
            return self.copy(&shared.unwrap());
        }
        phi
    }

    /// A switch or a diamond whose arms only give constants or cheap values.
    fn value_switch(&mut self, ty: Type) -> String {
        let count = self.rng.usize(1..6);
        let numbers = self.series(ty, count as u32);
        let direct = (count == 1 || self.rng.bool()).then(|| self.value_or_constant(ty, 0));
        let odds = self.pick(&[2, 200, 200]);
        self.arms(ty, count, direct, |it, at| match it.one_in(odds) {
            true => it.integer(ty, 0),
            false => numbers[at].clone(),
        })
    }

    /// One place, accessed on some paths, and before or after them.
    fn conditional_access(&mut self, ty: Type) -> String {
        let (main, count) = (self.main, self.rng.usize(1..3));
        let place = self.place(self.bytes(main));
        let mut access = |it: &mut Self, _| match it.rng.u8(..8) {
            0..=2 => it.load_at(main, &place),
            3 => it.value_or_constant(main, 0),
            style => {
                let value = it.value_or_constant(main, 0);
                it.store_at(main, &value, &place);
                it.interrupt(style);
                value
            }
        };
        let first = access(self, 0);
        self.interrupt(4);
        let mut value = self.arms(main, count, (count == 1).then_some(first), &mut access);
        if self.one_in(4) {
            let (first, other) = (self.address(&place), self.known_pointer());
            let base = self.arms(Type::POINTER, 2, None, |it, at| {
                it.interrupt(3);
                [&first, &other][at].clone()
            });
            self.results.push((main, value));
            value = self.load_at(main, &Place { base, offset: 0 });
        } else if !self.one_in(4) {
            self.results.push((main, value));
            value = access(self, 0);
        }
        self.resize(main, &value, ty)
    }

    /// Tests that each lead to the next or give up: of neighbouring bytes, of one value against
    /// constants, or of two pointers that are then used.
    fn short_circuit(&mut self, ty: Type) -> String {
        let (join, style, first) = (self.label("join"), self.rng.u8(..3), self.place(4));
        let (tested, [yes, no]) =
            (self.value(self.main, 0), [(); 2].map(|()| self.value_or_constant(ty, 0)));
        let (shared, results, mut incoming) = (self.scope.len(), self.results.len(), Vec::new());
        let (mut pointer, count) =
            (first.base.clone(), if style == 0 { 1 } else { self.rng.i64(2..5) });
        for at in 0..count {
            let text = match style {
                0 => {
                    pointer = self.known_pointer();
                    format!("eq ptr {}, {pointer}", first.base)
                }
                1 => format!(
                    "eq i8 {}, {}",
                    self.load_at(BYTE, &first.plus(at)),
                    self.pick(&[0, 0, -1])
                ),
                _ => {
                    format!("ne {} {tested}, {}", self.main, at + i64::from(self.rng.u8(..6) == 0))
                }
            };
            let (test, next) =
                (self.define(Type::BOOL, format!("icmp {text}")), self.label("next"));
            self.lines.push(format!("br i1 {test}, label %{next}, label %{join}"));
            incoming.push(format!("[ {no}, %{} ]", self.block));
            self.start(&next);
            self.interrupt(8);
        }
        let place = Place { base: pointer, offset: 0 };
        let yes = if style == 0 { self.load_at(ty, &place) } else { yes };
        self.show_results(results);
        self.lines.push(format!("br label %{join}"));
        incoming.push(format!("[ {yes}, %{} ]", self.block));
        self.scope.truncate(shared);
        self.start(&join);
        self.define(ty, format!("phi {ty} {}", incoming.join(", ")))
    }

    /// A few trips, or only one, with a pointer that moves and accesses that do not.
    fn walk(&mut self, ty: Type) -> String {
        let (start, first, place) =
            (self.known_pointer(), self.value_or_constant(ty, 0), self.place(8));
        let (stride, trips) = (self.pick(&[1, 2, 4, 4, 8]), self.pick(&[1, 2, 2, 3]));
        if self.rng.bool() {
            self.store_any_at(self.main, &place);
        }
        let end = self.address(&Place { base: start.clone(), offset: stride * trips });
        let (results, (from, head, exit)) = (self.results.len(), self.enter());
        let (cursor, total) =
            (self.carry(Type::POINTER, &start, &from), self.carry(ty, &first, &from));
        let count = self.carry(BYTE, "0", &from);
        let here = Place { base: cursor.name.clone(), offset: 0 };
        let mut sum = total.name.clone();
        for _ in 0..self.rng.u8(1..4) {
            let (at, part) = (self.pick(&[&here, &here, &place]), BYTE.integers(8 * stride as u32));
            let part = if at.base == place.base { self.main } else { part };
            match self.rng.u8(..6) {
                0 | 1 => self.store_any_at(part, at),
                2 => self.memory_step(),
                _ => {
                    let value = self.load_at(part, at);
                    let value = self.resize(part, &value, ty);
                    sum = self.define(ty, format!("add {ty} {sum}, {value}"));
                }
            }
        }
        self.show_results(results);
        let (next, more) = (
            self.address(&here.plus(stride)),
            self.define(BYTE, format!("add i8 {}, 1", count.name)),
        );
        let test = match self.rng.u8(..4) {
            0 => format!("ne ptr {next}, {end}"),
            1 => format!("ult ptr {next}, {end}"),
            _ => format!("ult i8 {more}, {trips}"),
        };
        let again = self.define(Type::BOOL, format!("icmp {test}"));
        self.lines.push(format!("br i1 {again}, label %{head}, label %{exit}"));
        self.close(&cursor, &next);
        self.close(&total, &sum);
        self.close(&count, &more);
        self.start(&exit);
        sum
    }

    /// A loop that may never end, between two stores to one place.
    fn spin(&mut self, ty: Type) -> String {
        let (place, condition) = (self.place(self.bytes(self.main)), self.condition());
        self.store_any_at(self.main, &place);
        let (_, head, exit) = self.enter();
        self.branch(&condition, [&head, &exit]);
        self.start(&exit);
        self.store_any_at(self.main, &place);
        self.value(ty, 0)
    }
}
