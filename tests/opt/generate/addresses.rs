//! Pointers: parameters, allocas and globals, steps from them, and questions about their addresses.

use super::Builder;
use crate::interpret::Type;

const BYTE: Type = Type::BOOL.integers(8);
const WIDE: Type = Type::BOOL.integers(64);
const STEP_FLAGS: [&str; 7] = ["", "", " inbounds", " inbounds", " inbounds nuw", " nuw", " nusw"];

/// A constant distance from a pointer.
#[derive(Clone)]
pub struct Place {
    pub base: String,
    pub offset: i64,
}

impl Place {
    pub fn plus(&self, bytes: i64) -> Place {
        Place { base: self.base.clone(), offset: self.offset + bytes }
    }
}

impl Builder<'_> {
    pub(super) fn pointer_promise(&mut self) -> String {
        let bytes = self.pick(&[2, 4, 8, 8, 16, 16]);
        let words = [
            (2, "noundef ".to_string()),
            (7, "noalias ".to_string()),
            (8, "nonnull ".to_string()),
            (6, format!("align {} ", self.pick(&[2, 4, 8]))),
            (4, format!("dereferenceable{}({bytes}) ", self.pick(&["", "", "", "_or_null"]))),
        ];
        words.into_iter().filter(|it| self.one_in(it.0)).map(|it| it.1).collect()
    }

    /// An `alloca` of at least 16 bytes, which mostly get a value.
    pub(super) fn local(&mut self) {
        let shape = self.pick(&["[16 x i8]", "[24 x i8]", "[4 x i32]", "%record", "[2 x i64]"]);
        let alignment = self.pick(&[8, 8, 8, 16, if self.is_aligned { 8 } else { 1 }]);
        let other = self.known_pointer();
        let name = self.define(Type::POINTER, format!("alloca {shape}, align {alignment}"));
        if self.rng.bool() {
            self.lines.push(format!("call void @llvm.lifetime.start.p0(ptr {name})"));
            self.marked.push(name.clone());
        }
        let (place, rest) = (Place { base: name.clone(), offset: 0 }, "i64 16, i1 false");
        match self.rng.u8(..4) {
            0 => {
                self.lines.push(format!("call void @llvm.memset.p0.i64(ptr {name}, i8 1, {rest})"))
            }
            1 => self
                .lines
                .push(format!("call void @llvm.memcpy.p0.p0.i64(ptr {name}, ptr {other}, {rest})")),
            2 => [0, 8].into_iter().for_each(|at| self.store_any_at(WIDE, &place.plus(at))),
            _ => self.noundef_odds = 200,
        }
        self.places.push(place);
    }

    /// A pointer that needs no new instruction.
    pub(super) fn known_pointer(&mut self) -> String {
        let pointers = self.scope.iter().filter(|it| it.0.is_pointer()).collect::<Vec<_>>();
        // The first are the parameters and the allocas.
        let among = if self.rng.u8(..4) == 0 { pointers.len() } else { pointers.len().min(4) };
        let pointer = pointers[self.rng.usize(..among)].1.clone();
        if self.one_in(12) { self.pick(&["@g0", "@g0", "@g1"]).to_string() } else { pointer }
    }

    /// Where to access so many bytes: mostly at, in or beside an earlier access.
    pub(super) fn place(&mut self, bytes: i64) -> Place {
        let recent = self.places.iter().rev().filter(|it| self.is_in_scope(&it.base)).take(3);
        let recent: Vec<Place> = recent.cloned().collect();
        let mut place = match (self.rng.choice(recent), self.rng.u8(..10)) {
            (Some(place), 0..=3) => place,
            (Some(place), 4..=6) => place.plus(self.pick(&[bytes, bytes, -bytes, 1, 2, 4])),
            (_, 7) => Place { base: self.pointer(1), offset: 0 },
            _ => Place { base: self.known_pointer(), offset: self.pick(&[0, 0, 0, bytes, 4, 8]) },
        };
        if !self.one_in(30) {
            place.offset = place.offset.clamp(0, (16 - bytes).max(0));
        }
        if self.is_aligned {
            place.offset -= place.offset.rem_euclid(natural(bytes));
        }
        self.places.push(place.clone());
        place
    }

    /// One of the many ways to spell the address of `place`.
    pub(super) fn address(&mut self, place: &Place) -> String {
        let Place { base, offset } = place.clone();
        let earlier = self.addresses.iter().find(|(known, name)| {
            known.base == base && known.offset == offset && self.is_in_scope(name)
        });
        let earlier = earlier.map(|it| it.1.clone()).filter(|_| !self.one_in(3));
        if let Some(name) = earlier {
            return name;
        } else if offset == 0 && !self.one_in(16) {
            return base;
        }
        let size = self.pick(&[2, 4, 8]);
        let indices = match (self.rng.u8(..12), offset) {
            (0..=7, 0..) if base.starts_with('@') => {
                return format!("getelementptr inbounds (i8, ptr {base}, i64 {offset})");
            }
            (0, _) if self.rng.bool() => {
                let first = self.pick(&[1, 2, 4, 4, 8, 8, 16, -4]);
                let middle = self.stepped(&format!("i8, ptr {base}, i64 {first}"), first >= 0);
                format!("i8, ptr {middle}, i64 {}", offset - first)
            }
            (1 | 2, 2 | 4 | 6) => {
                format!("%record, ptr {base}, i64 0, i32 1, i64 {}", offset / 2 - 1)
            }
            (1 | 2, 8) => format!("%record, ptr {base}, i64 0, i32 2"),
            (1..=3, 4 | 12) => format!("%pair, ptr {base}, i32 {}, i32 1", offset / 8),
            (4, 0..) => format!("[4 x i8], ptr {base}, i64 {}, i64 {}", offset / 4, offset % 4),
            (5..=7, _) if offset % size == 0 => {
                format!("i{}, ptr {base}, i64 {}", size * 8, offset / size)
            }
            _ => format!("i8, ptr {base}, i64 {offset}"),
        };
        let name = self.stepped(&indices, !indices.contains('-'));
        // Only `addresses` knows it, so that places keep their few bases.
        self.scope.last_mut().unwrap().0 = Type::default();
        self.addresses.push((place.clone(), name.clone()));
        name
    }

    fn stepped(&mut self, indices: &str, is_forward: bool) -> String {
        let mut flags = self.pick(&STEP_FLAGS);
        if !is_forward && !self.one_in(8) {
            flags = flags.trim_end_matches(" nuw");
        }
        self.define(Type::POINTER, format!("getelementptr{flags} {indices}"))
    }

    /// A type and a value to step by, which is mostly below `count`, a power of two.
    pub(super) fn small_index(&mut self, count: u32) -> (Type, String) {
        let earlier = self.indices.iter().filter(|it| self.is_in_scope(&it.1)).cloned();
        let earlier: Vec<(Type, String)> = earlier.collect();
        if let Some((ty, index)) = self.rng.choice(earlier).filter(|_| self.rng.bool()) {
            if !self.one_in(3) {
                return (ty, index);
            }
            let (flags, by) = (self.flags(&["nuw", "nsw"]), self.pick(&[1, 1, -1, 2]));
            return (ty, self.define(ty, format!("add{flags} {ty} {index}, {by}")));
        }
        let from = self.main.integers(self.widths[usize::from(self.rng.u8(..4) == 0)]);
        let mut index = self.value(from, 0);
        if !self.one_in(5) {
            index = self.define(from, format!("and {from} {index}, {}", count - 1));
        }
        let ty = self.pick(&[WIDE, WIDE, from]);
        index = self.resize(from, &index, ty);
        self.indices.push((ty, index.clone()));
        (ty, index)
    }

    /// A pointer that is computed.
    pub(super) fn pointer(&mut self, depth: u32) -> String {
        let base = if depth > 0 && self.one_in(3) {
            self.pointer(depth - 1)
        } else {
            self.known_pointer()
        };
        match self.rng.u8(..24) {
            0..=7 => {
                let (ty, index) = self.small_index(4);
                let element = self.pick(&["i8", "i8", "i16", "i32", "i64", "%pair", "[3 x i8]"]);
                self.stepped(&format!("{element}, ptr {base}, {ty} {index}"), true)
            }
            8 | 9 => {
                let (ty, index) = self.small_index(2);
                let indices = match self.rng.u8(..3) {
                    0 => format!("%record, ptr {base}, i64 0, i32 1, {ty} {index}"),
                    1 => format!("%pair, ptr {base}, {ty} {index}, i32 1"),
                    _ => format!("[4 x i32], ptr {base}, i64 1, {ty} {index}"),
                };
                self.stepped(&indices, true)
            }
            10 => {
                let (ty, index) = self.small_index(8);
                let middle = self.stepped(&format!("i8, ptr {base}, {ty} {index}"), true);
                let flags = self.flags(&["nsw"]);
                let back = self.define(ty, format!("sub{flags} {ty} 0, {index}"));
                self.stepped(&format!("i8, ptr {middle}, {ty} {back}"), false)
            }
            11..=14 => {
                let offset = self.pick(&[0, 1, 2, 4, 4, 8, 8, 16, 32, -4, -8]);
                self.stepped(&format!("i8, ptr {base}, i64 {offset}"), offset >= 0)
            }
            15..=17 => {
                let other = if self.rng.bool() { self.pointer(0) } else { self.known_pointer() };
                let condition = match self.one_in(3) {
                    true => self.compare_pointers(&base, &other),
                    false => self.value(Type::BOOL, 0),
                };
                self.define(
                    Type::POINTER,
                    format!("select i1 {condition}, ptr {base}, ptr {other}"),
                )
            }
            18 | 19 => {
                let (bits, mask) = (self.layout.pointer_bits, self.pick(&[-1, -2, -4, -8, -16]));
                let call = format!("call ptr @llvm.ptrmask.p0.i{bits}(ptr {base}, i{bits} {mask})");
                self.define(Type::POINTER, call)
            }
            20 => {
                let mut number = self.number_of(&base, WIDE);
                if self.rng.bool() {
                    let step = self.pick(&["add i64 8,", "and i64 -8,", "add i64 -8,"]);
                    number = self.define(WIDE, format!("{step} {number}"));
                }
                self.define(Type::POINTER, format!("inttoptr i64 {number} to ptr"))
            }
            21 => {
                // The address of another pointer, with the provenance of this one.
                let other = self.known_pointer();
                let distance = self.difference(&other, &base, WIDE);
                self.stepped(&format!("i8, ptr {base}, i64 {distance}"), false)
            }
            _ => self.load(Type::POINTER),
        }
    }

    pub(super) fn compare_pointers(&mut self, a: &str, b: &str) -> String {
        if self.rng.bool() {
            return self.compare(Type::POINTER, &[a.to_string(), b.to_string()]);
        }
        let predicate = self.pick(&["eq", "ne"]);
        self.define(Type::BOOL, format!("icmp {predicate} ptr {a}, {b}"))
    }

    fn number_of(&mut self, pointer: &str, ty: Type) -> String {
        self.define(ty, format!("ptrtoint ptr {pointer} to {ty}"))
    }

    fn difference(&mut self, a: &str, b: &str, ty: Type) -> String {
        let (a, b, flags) =
            (self.number_of(a, ty), self.number_of(b, ty), self.flags(&["nuw", "nsw"]));
        self.define(ty, format!("sub{flags} {ty} {a}, {b}"))
    }

    /// A compare, a difference or the low bits of addresses.
    pub(super) fn about_addresses(&mut self) -> (Type, String) {
        let a = self.pointer(1);
        let b = match self.rng.u8(..6) {
            0 => "null".to_string(),
            1 | 2 => self.known_pointer(),
            _ => self.pointer(1),
        };
        let ty = self.pick(&[WIDE, WIDE, WIDE, WIDE.integers(32), BYTE]);
        match self.rng.u8(..8) {
            0..=2 => (Type::BOOL, self.compare_pointers(&a, &b)),
            3 => {
                let pair = [self.number_of(&a, ty), self.number_of(&b, ty)];
                (Type::BOOL, self.compare(ty, &pair))
            }
            4 => {
                let (number, low) = (self.number_of(&a, ty), self.pick(&[1, 3, 7, 15]));
                (ty, self.define(ty, format!("and {ty} {number}, {low}")))
            }
            5 => {
                let (distance, shift) = (self.difference(&a, &b, ty), self.rng.u8(1..4));
                let exact = self.pick(&["", " exact"]);
                (ty, self.define(ty, format!("ashr{exact} {ty} {distance}, {shift}")))
            }
            _ => (ty, self.difference(&a, &b, ty)),
        }
    }
}

/// The alignment of a scalar of so many bytes.
pub fn natural(bytes: i64) -> i64 {
    1 << bytes.trailing_zeros().min(3)
}
