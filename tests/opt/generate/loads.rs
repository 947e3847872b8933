//! Values that come from memory, in the shapes that folds of loads match and slightly off them.

use super::Builder;
use super::addresses::{Place, natural};
use crate::interpret::{Type, mask};

const INT: Type = Type::BOOL.integers(32);

impl Builder<'_> {
    pub(super) fn out_of_memory(&mut self, ty: Type) -> String {
        let (from, value) = match self.rng.u8(..24) {
            0..=5 if ty.width > 1 => return self.load(ty),
            0..=8 => self.any_load(),
            9..=11 => self.joined(),
            12 | 13 => self.narrowed(),
            14 => (Type::BOOL, self.all_equal()),
            15 | 16 => self.table(),
            17 => (Type::BOOL, self.compared_bytes()),
            18 | 19 => (INT, self.reading_call()),
            _ => self.about_addresses(),
        };
        self.resize(from, &value, ty)
    }

    /// Mostly an integer of a machine, and now and then any other type that memory can hold.
    pub(super) fn stored_type(&mut self) -> Type {
        let other = [
            Type::POINTER,
            Type::POINTER,
            INT.floats(32),
            INT.floats(64),
            INT.integers(8).times(4),
            INT.integers(16).times(2),
            INT.times(2),
            INT.integers(24),
            INT.integers(128),
            INT.integers(12),
            Type::BOOL,
        ];
        match self.rng.u8(..10) {
            0 => self.pick(&other),
            1..=4 => INT.integers(self.pick(&[8, 16, 32, 64])),
            _ => self.main,
        }
    }

    pub(super) fn bytes(&self, ty: Type) -> i64 {
        self.layout.bytes(ty) as i64
    }

    pub(super) fn load(&mut self, ty: Type) -> String {
        let place = self.place(self.bytes(ty));
        self.load_at(ty, &place)
    }

    pub(super) fn load_at(&mut self, ty: Type, place: &Place) -> String {
        let (address, (kind, mut tail)) = (self.address(place), self.manner(ty, place));
        let mut promises = vec![(
            if ty.width.is_multiple_of(8) { self.noundef_odds } else { 200 },
            "!noundef !0".to_string(),
        )];
        promises.push((250, "!invariant.load !0".into()));
        if ty.is_pointer() {
            let own = ["!nonnull !0", "!align !4", "!dereferenceable !7"];
            promises.extend([5, 5, 12].into_iter().zip(own.map(String::from)));
        } else if ty == INT.integers(ty.width) && [8, 16, 32, 64].contains(&ty.width) {
            promises.push((12, format!("!range !{}", ty.width)));
        }
        for (_, promise) in promises.into_iter().filter(|it| self.one_in(it.0)) {
            tail += &format!(", {promise}");
        }
        self.define(ty, format!("load{kind} {ty}, ptr {address}{tail}"))
    }

    /// What comes before and after the operands of a load or a store.
    pub(super) fn manner(&mut self, ty: Type, place: &Place) -> (&'static str, String) {
        let (bytes, mut alignment) = (self.bytes(ty), 1);
        if self.is_aligned && !self.one_in(8) {
            alignment = natural(if self.one_in(6) { place.offset } else { place.offset | bytes });
        }
        let may_be_atomic = alignment >= bytes && ty.lanes.is_none() && ty.width >= 8;
        let (kind, order) = match self.rng.u8(..60) {
            0 | 1 => (" volatile", ""),
            2 if may_be_atomic && ty.width.is_power_of_two() => (" atomic", " monotonic"),
            _ => ("", ""),
        };
        let mut tail = format!("{order}, align {alignment}");
        if let Some(tags) = self.tags.filter(|_| !self.one_in(4)) {
            // Mostly by the base, since accesses with different tags must not overlap.
            let parity = place.base.bytes().last().unwrap().is_multiple_of(2);
            tail += tags[usize::from(parity ^ self.one_in(8))];
        }
        (kind, tail)
    }

    /// A load of any type, as an integer.
    fn any_load(&mut self) -> (Type, String) {
        let from = self.stored_type();
        let (value, ty) = (self.load(from), INT.integers(from.bits()));
        let op = if from.is_pointer() { "ptrtoint" } else { "bitcast" };
        (
            ty,
            if ty == from {
                value
            } else {
                self.define(ty, format!("{op} {from} {value} to {ty}"))
            },
        )
    }

    /// The width and the number of the parts of one word, and where each lies and belongs.
    pub(super) fn parts(&mut self) -> (Type, Type, Vec<(Place, u32)>) {
        let (width, count) =
            self.pick(&[(8, 2), (8, 2), (8, 3), (8, 4), (8, 4), (8, 8), (16, 2), (16, 4), (32, 2)]);
        let whole = (width * count as u32).next_power_of_two().max(self.pick(&[16, 16, 32, 64]));
        let (size, is_reversed) = (i64::from(width / 8), self.one_in(3));
        let first = self.place(size * count);
        let part = |at: i64| {
            let rank = if is_reversed { count - 1 - at } else { at };
            (first.plus(at * size), rank as u32 * width)
        };
        let mut parts: Vec<(Place, u32)> = (0..count).map(part).collect();
        let odd = self.rng.usize(..parts.len());
        match self.rng.u8(..20) {
            0 => parts[odd].0.offset += size,
            1 => parts[odd].0.base = self.known_pointer(),
            2 => parts[odd].1 = self.rng.u32(..whole),
            3..=6 => self.rng.shuffle(&mut parts),
            _ => {}
        }
        (INT.integers(width), INT.integers(whole), parts)
    }

    /// Neighbouring loads, joined by shifts.
    fn joined(&mut self) -> (Type, String) {
        let (part, ty, parts) = self.parts();
        let (op, flags) =
            self.pick(&[("or", ""), ("or", ""), ("or disjoint", " nuw"), ("add", "")]);
        let (odds, mut sum) = (3 * parts.len() as u8, None);
        for (place, shift) in parts {
            let piece = self.load_at(part, &place);
            self.interrupt(odds);
            let cast = if self.one_in(4 * odds) { "sext" } else { "zext" };
            let mut piece = self.define(ty, format!("{cast} {part} {piece} to {ty}"));
            if shift > 0 {
                piece = self.define(ty, format!("shl{flags} {ty} {piece}, {shift}"));
            }
            sum =
                Some(sum.map_or(piece.clone(), |sum| {
                    self.define(ty, format!("{op} {ty} {sum}, {piece}"))
                }));
        }
        (ty, sum.unwrap())
    }

    /// A few bits of a wide load.
    fn narrowed(&mut self) -> (Type, String) {
        let (wide, width) = self.pick(&[(16, 8), (32, 8), (32, 16), (64, 8), (64, 16), (64, 32)]);
        let (wide, narrow) = (INT.integers(wide), INT.integers(width));
        let mut value = self.load(wide);
        self.interrupt(4);
        let shift = 8 * self.rng.u32(..wide.width / 8) + u32::from(self.one_in(8));
        if shift > 0 {
            let (op, flags) = (self.pick(&["lshr", "lshr", "ashr"]), self.flags(&["exact"]));
            value = self.define(wide, format!("{op}{flags} {wide} {value}, {shift}"));
        }
        if self.rng.bool() {
            return (narrow, self.resize(wide, &value, narrow));
        }
        let kept = wide.spell(&[Some(mask(width) << self.pick(&[0, 0, 8]))]);
        (wide, self.define(wide, format!("and {wide} {value}, {kept}")))
    }

    /// Whether neighbouring bytes all equal constants or other bytes, as `&` or as `&&`.
    fn all_equal(&mut self) -> String {
        let ((ty, _, parts), other) = (self.parts(), self.rng.bool().then(|| self.known_pointer()));
        let (is_logical, is_negated) = (self.rng.bool(), self.one_in(3));
        let (number, mut all) = (self.constant(ty), None);
        for (place, _) in parts.into_iter().take(4) {
            let (a, predicate) = (self.load_at(ty, &place), if is_negated { "ne" } else { "eq" });
            let b = match other.clone() {
                Some(base) => self.load_at(ty, &Place { base, ..place }),
                None if self.one_in(3) => self.constant(ty),
                None => number.clone(),
            };
            self.interrupt(10);
            let test = self.define(Type::BOOL, format!("icmp {predicate} {ty} {a}, {b}"));
            let text = all.map(|all: String| match (is_logical, is_negated) {
                (true, false) => format!("select i1 {all}, i1 {test}, i1 false"),
                (true, true) => format!("select i1 {all}, i1 true, i1 {test}"),
                (false, false) => format!("and i1 {all}, {test}"),
                (false, true) => format!("or i1 {all}, {test}"),
            });
            all = Some(text.map_or(test, |text| self.define(Type::BOOL, text)));
        }
        all.unwrap()
    }

    /// Numbers that often follow a rule, but for one of them.
    pub(super) fn series(&mut self, ty: Type, count: u32) -> Vec<String> {
        let [first, second] = [(); 2].map(|()| self.lane(ty).unwrap());
        let (rule, step) = (self.rng.u8(..6), self.pick(&[1, 1, 2, 3, u128::MAX]));
        let mut numbers = Vec::new();
        for at in 0..count {
            let number = match rule {
                0 | 1 => first.wrapping_add(step.wrapping_mul(at.into())),
                2 => (1 << at) - u128::from(step == 3),
                3 => self.pick(&[first, second]),
                4 => first,
                _ => self.lane(ty).unwrap(),
            };
            numbers.push(ty.spell(&[Some(number & mask(ty.width))]));
        }
        if self.one_in(4) {
            let other = self.constant(ty);
            numbers[self.rng.usize(..count as usize)] =
                self.pick(&[&other, &other, "undef", "poison"]).to_string();
        }
        numbers
    }

    /// A global of its own, which is mostly a constant that nothing can replace.
    pub(super) fn new_table(&mut self, ty: Type, count: u32) -> (String, String) {
        let mut entries: Vec<String> =
            self.series(ty, count).iter().map(|it| format!("{ty} {it}")).collect();
        let mut element = ty.to_string();
        if self.one_in(6) {
            element = format!("{{ {ty}, i8 }}");
            entries.iter_mut().for_each(|it| *it = format!("{element} {{ {it}, i8 7 }}"));
        }
        let kind = match self.rng.u8(..12) {
            0 => "global",
            1 => "weak constant",
            2..=6 => "constant",
            _ => "private unnamed_addr constant",
        };
        let (name, entries) =
            (format!("@{}_t{}", self.name, self.tables.len()), entries.join(", "));
        self.tables.push(format!("{name} = {kind} [{count} x {element}] [{entries}], align 8\n"));
        (name, element)
    }

    /// An entry of a table, or a compare of it.
    fn table(&mut self) -> (Type, String) {
        let (ty, count) =
            (INT.integers(self.pick(&[8, 8, 16, 32, 64])), self.pick(&[2, 3, 4, 4, 8, 16]));
        let (name, element) = self.new_table(ty, count);
        let (index_type, index) = self.small_index(count.next_power_of_two());
        let (flags, index) =
            (self.pick(&["", " inbounds", " inbounds nuw"]), format!("{index_type} {index}"));
        let indices = match self.rng.u8(..8) {
            0 => format!("i8, ptr {name}, {index}"),
            1 => format!("{element}, ptr {name}, i64 1"),
            2..=4 => format!("{element}, ptr {name}, {index}"),
            _ => format!("[{count} x {element}], ptr {name}, i64 0, {index}"),
        };
        let base = self.define(Type::default(), format!("getelementptr{flags} {indices}"));
        let ty = if self.one_in(8) { INT.integers(self.pick(&[8, 16, 32])) } else { ty };
        let entry = self.load_at(ty, &Place { base, offset: 0 });
        if self.one_in(3) {
            let other = self.constant(ty);
            return (Type::BOOL, self.compare(ty, &[entry, other]));
        }
        (ty, entry)
    }

    /// Only the sign of `memcmp` is asked for, since the rest of its result is open.
    fn compared_bytes(&mut self) -> String {
        let length = self.pick(&[0, 1, 1, 2, 2, 3, 4, 4, 8, 16]);
        let (first, second) = (self.place(length.max(1)), self.origin(length));
        let (a, b, op) =
            (self.address(&first), self.address(&second), self.pick(&["memcmp", "memcmp", "bcmp"]));
        let order =
            self.define(Type::default(), format!("call i32 @{op}(ptr {a}, ptr {b}, i64 {length})"));
        let predicates = ["eq", "ne", "eq", "slt", "sgt", "sge"];
        let predicate = self.pick(&predicates[..if op == "bcmp" { 2 } else { 6 }]);
        self.interrupt(6);
        self.define(Type::BOOL, format!("icmp {predicate} i32 {order}, 0"))
    }

    /// Where to read so many bytes that are copied or compared.
    pub(super) fn origin(&mut self, length: i64) -> Place {
        match self.rng.u8(..6) {
            0 => Place { base: self.new_table(INT.integers(8), 16).0, offset: 0 },
            1 | 2 => self.place(length.max(1)),
            _ => Place { base: self.known_pointer(), offset: self.pick(&[0, 0, 8]) },
        }
    }

    fn reading_call(&mut self) -> String {
        let callee = match self.rng.u8(..4) {
            0 => "glance()".to_string(),
            1 => format!("pure(i32 {})", self.value(INT, 0)),
            _ => {
                let place = self.place(4);
                format!("peek(ptr {})", self.address(&place))
            }
        };
        let first = self.define(INT, format!("call i32 @{callee}"));
        if self.rng.bool() {
            return first;
        }
        self.interrupt(2);
        let second = self.define(INT, format!("call i32 @{callee}"));
        self.define(INT, format!("sub i32 {first}, {second}"))
    }
}
