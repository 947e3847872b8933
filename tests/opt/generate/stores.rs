//! Statements that write memory or let other code see it, in the shapes that folds of stores match
//! and slightly off them.

use super::Builder;
use super::addresses::{Place, natural};
use crate::interpret::Type;

const BYTE: Type = Type::BOOL.integers(8);

impl Builder<'_> {
    pub(super) fn statement(&mut self) {
        match self.rng.u8(..24) {
            0..=6 => self.any_store(),
            7..=9 => self.split_store(),
            10 | 11 => self.store_twice(),
            12 | 13 => self.store_back(),
            14..=17 => self.bulk(),
            18 => self.assumption(),
            19 => self.lifetime(),
            _ => self.obstacle(),
        }
    }

    /// Once in `odds`, something that may stand in the way of a fold.
    pub(super) fn interrupt(&mut self, odds: u8) {
        if self.is_interrupting || !self.one_in(odds) {
            return;
        }
        self.is_interrupting = true;
        let ty = self.stored_type();
        match self.rng.u8(..12) {
            0..=2 => self.any_store(),
            3 | 4 => {
                let place = Place { base: self.known_pointer(), offset: 0 };
                self.store_any_at(ty, &place);
            }
            5 | 6 => {
                let value = self.load(ty);
                self.results.push((ty, value));
            }
            7 => self.bulk(),
            8 if !self.marked.is_empty() => self.lifetime(),
            _ => self.obstacle(),
        }
        self.is_interrupting = false;
    }

    /// A call or a fence.
    fn obstacle(&mut self) {
        let (place, condition) = (self.place(4), self.value(Type::BOOL, 0));
        let line = match self.rng.u8(..16) {
            0..=3 => {
                let pointer = if self.one_in(3) { "null".into() } else { self.address(&place) };
                self.define(Type::default(), format!("call ptr @touch(ptr {pointer})"));
                if self.one_in(3) {
                    self.scope.last_mut().unwrap().0 = Type::POINTER;
                    self.places
                        .push(Place { base: self.scope.last().unwrap().1.clone(), offset: 0 });
                }
                return;
            }
            4..=6 => format!("call void @poke(ptr {})", self.address(&place)),
            7..=9 => format!("call void @halt(i1 {condition})"),
            10 => format!("call void @stop(i1 {condition})"),
            11 => "call void (...) @use(i1 false)".to_string(),
            12 => format!("call void (...) @show(ptr {})", self.address(&place)),
            13 => "fence seq_cst".to_string(),
            _ => {
                let pointer = self.address(&place);
                return self.store_at(
                    Type::POINTER,
                    &pointer,
                    &Place { base: "@g0".into(), offset: 8 },
                );
            }
        };
        self.lines.push(line);
    }

    pub(super) fn store_at(&mut self, ty: Type, value: &str, place: &Place) {
        let (address, (kind, tail)) = (self.address(place), self.manner(ty, place));
        self.lines.push(format!("store{kind} {ty} {value}, ptr {address}{tail}"));
    }

    pub(super) fn store_any_at(&mut self, ty: Type, place: &Place) {
        let value = match self.rng.u8(..30) {
            0 => self.pick(&["undef", "undef", "poison"]).to_string(),
            1..=4 => {
                let from = self.origin(self.bytes(ty));
                self.load_at(ty, &from)
            }
            5..=7 if ty.is_pointer() => "null".to_string(),
            _ if ty.is_pointer() => self.known_pointer(),
            _ => self.value_or_constant(ty, 0),
        };
        self.store_at(ty, &value, place);
    }

    pub(super) fn any_store(&mut self) {
        let ty = self.stored_type();
        let place = self.place(self.bytes(ty));
        self.store_any_at(ty, &place);
    }

    /// Neighbouring stores: of the parts of one value, of constants, or of neighbouring loads.
    fn split_store(&mut self) {
        let (ty, whole, parts) = self.parts();
        let (style, odds) = (self.rng.u8(..8), 3 * parts.len() as u8);
        let (value, from) = (self.widened(whole), self.known_pointer());
        let (number, mut early) = (self.constant(ty), Vec::new());
        for (place, shift) in parts {
            let piece = match style {
                0 => number.clone(),
                1 | 2 => self.constant(ty),
                3 | 4 => self.load_at(ty, &Place { base: from.clone(), offset: place.offset }),
                _ if shift == 0 => self.resize(whole, &value, ty),
                _ => {
                    let op = self.pick(&["lshr", "lshr", "lshr", "ashr"]);
                    let shifted = self.define(whole, format!("{op} {whole} {value}, {shift}"));
                    self.resize(whole, &shifted, ty)
                }
            };
            if style == 4 {
                early.push((piece, place));
            } else {
                self.store_at(ty, &piece, &place);
            }
            self.interrupt(odds);
        }
        early.iter().for_each(|(piece, place)| self.store_at(ty, piece, place));
    }

    fn widened(&mut self, ty: Type) -> String {
        let value = self.value(self.main, 0);
        self.resize(self.main, &value, ty)
    }

    /// A store, and one that covers it wholly or in part.
    fn store_twice(&mut self) {
        let (first, other) = (self.stored_type(), self.stored_type());
        let place = self.place(self.bytes(first));
        self.store_any_at(first, &place);
        self.interrupt(2);
        let (second, moved) = (self.pick(&[first, first, other]), self.pick(&[0, 0, 0, 0, 1, 2]));
        self.store_any_at(second, &place.plus(moved));
    }

    /// Stores what was loaded from the same place, as it is or with a few bits changed.
    fn store_back(&mut self) {
        let ty = self.stored_type();
        let place = self.place(self.bytes(ty));
        let mut value = self.load_at(ty, &place);
        self.interrupt(2);
        if ty == self.main && self.rng.bool() {
            let bits = ty.spell(&[Some(0x81 << (8 * self.rng.u32(..ty.width / 8)))]);
            let text = match self.pick(&["or", "xor", "add", "select"]) {
                "select" => {
                    format!("select i1 {}, {ty} {value}, {ty} {bits}", self.value(Type::BOOL, 0))
                }
                op => format!("{op} {ty} {value}, {bits}"),
            };
            value = self.define(ty, text);
        }
        self.store_at(ty, &value, &place);
    }

    /// `memset`, `memcpy` or `memmove`, often with an access to what it wrote.
    fn bulk(&mut self) {
        let bytes = self.pick(&[0, 1, 2, 3, 4, 4, 8, 8, 8, 12, 16]);
        let place = self.place(bytes.max(1));
        let length = match self.one_in(8).then(|| self.small_index(8)) {
            Some((ty, index)) => self.resize(ty, &index, BYTE.integers(64)),
            None => bytes.to_string(),
        };
        let (op, volatile) =
            (self.pick(&["memset", "memset", "memcpy", "memcpy", "memmove"]), self.one_in(20));
        let (to, from) = (self.argument(&place), (op != "memset").then(|| self.origin(bytes)));
        let (types, source) = match &from {
            Some(from) => ("p0.p0", self.argument(from)),
            None => ("p0", format!("i8 {}", self.value_or_constant(BYTE, 0))),
        };
        self.lines.push(format!(
            "call void @llvm.{op}.{types}.i64({to}, {source}, i64 {length}, i1 {volatile})"
        ));
        if let Some(from) = from.filter(|it| !it.base.contains("_t") && self.one_in(5)) {
            self.store_any_at(BYTE, &from);
        }
        if self.rng.bool() {
            let ty = self.stored_type();
            self.interrupt(4);
            let value = self.load(ty);
            self.results.push((ty, value));
        }
    }

    fn argument(&mut self, place: &Place) -> String {
        let alignment = if self.is_aligned { natural(place.offset | 4) } else { 1 };
        format!("ptr align {alignment} {}", self.address(place))
    }

    fn assumption(&mut self) {
        let pointer = self.known_pointer();
        let bundle = match self.rng.bool() {
            true => format!("\"nonnull\"(ptr {pointer})"),
            false => format!("\"align\"(ptr {pointer}, i64 {})", self.pick(&[2, 4, 8])),
        };
        self.lines.push(format!("call void @llvm.assume(i1 true) [ {bundle} ]"));
    }

    /// Ends the life of an `alloca`, and mostly starts another.
    fn lifetime(&mut self) {
        let Some(name) = self.rng.choice(&self.marked).cloned() else { return self.any_store() };
        self.lines.push(format!("call void @llvm.lifetime.end.p0(ptr {name})"));
        if !self.one_in(6) {
            self.lines.push(format!("call void @llvm.lifetime.start.p0(ptr {name})"));
        }
    }
}
