//! Types and their values.

use std::fmt::{self, Display};

use smallvec::SmallVec;

use super::floats;

/// The bits of one lane. `None` is poison.
pub type Lane = Option<u128>;
pub type Value = SmallVec<[Lane; 2]>;

/// A value whose lanes may have undef bits.
#[derive(Clone, Debug, Default)]
pub struct Held {
    /// The undef bits are clear here.
    pub lanes: Value,
    /// The undef bits of each lane. Empty if there are none.
    undef: Vec<u128>,
}

/// As a lane, a pointer has its address in the low half.
#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    pub address: u64,
    /// Counts from one.
    pub block: u8,
    /// The `noalias` parameter that it is based on, counted from one.
    pub origin: u8,
}

/// Where the interpreter cannot follow every behaviour, it gives the old function more of them
/// and the new one fewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Old,
    New,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Returned,
    /// By a call that does not return, or unwinds.
    Stopped,
    /// At a volatile store, after which nobody looks at memory.
    Crashed,
    Undefined,
    OutOfFuel,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Integer,
    Float,
    Pointer,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    pub width: u32,
    /// `None` for a scalar.
    pub lanes: Option<u32>,
}

pub fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

pub fn signed(width: u32, number: u128) -> i128 {
    ((number << (128 - width)) as i128) >> (128 - width)
}

/// One lane of a constant. Undef counts as poison.
pub fn literal(ty: Type, word: &str) -> Option<Lane> {
    Some(match word {
        "poison" | "undef" => None,
        "true" => Some(1),
        "false" | "null" | "zeroinitializer" => Some(0),
        _ if !word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => return None,
        _ if ty.is_float() => Some(floats::parse(ty.width, word)),
        _ => Some(word.parse::<i128>().unwrap() as u128 & mask(ty.width)),
    })
}

impl Held {
    pub fn of(lanes: Value) -> Held {
        Held { lanes, undef: Vec::new() }
    }

    pub fn is_plain(&self) -> bool {
        self.undef.is_empty()
    }

    pub fn undef(&self, lane: usize) -> u128 {
        self.undef.get(lane).copied().unwrap_or(0)
    }

    /// The bits of a scalar that must be neither undef nor poison.
    pub fn scalar(&self) -> Result<u128, End> {
        self.lanes[0].filter(|_| self.is_plain()).ok_or(End::Undefined)
    }

    pub fn is(&self, number: u128) -> bool {
        self.scalar() == Ok(number)
    }
}

/// From each lane and its undef bits.
impl FromIterator<(Lane, u128)> for Held {
    fn from_iter<I: IntoIterator<Item = (Lane, u128)>>(lanes: I) -> Held {
        let mut held = Held::default();
        for (lane, undef) in lanes {
            if lane.is_some() && undef != 0 {
                held.undef.resize(held.lanes.len(), 0);
                held.undef.push(undef);
            }
            held.lanes.push(lane.map(|bits| bits & !undef));
        }
        held
    }
}

impl Pointer {
    /// The block of a pointer without provenance.
    pub const NONE: u8 = 0;
    /// The block of an `inttoptr`, which reaches any whose address is known.
    pub const ANY: u8 = u8::MAX;
    pub const UNKNOWN_ORIGIN: u8 = 7;

    pub fn of(bits: u128) -> Pointer {
        Pointer { address: bits as u64, block: (bits >> 64) as u8, origin: (bits >> 72) as u8 }
    }

    pub fn into_block(index: usize, address: u64) -> Pointer {
        Pointer { address, block: index as u8 + 1, origin: 0 }
    }

    pub fn bits(self) -> u128 {
        u128::from(self.address) | u128::from(self.block) << 64 | u128::from(self.origin) << 72
    }

    /// Of its block among all.
    pub fn index(self) -> Option<usize> {
        (![Pointer::NONE, Pointer::ANY].contains(&self.block)).then(|| usize::from(self.block) - 1)
    }
}

impl Type {
    pub const BOOL: Type = Type { kind: Kind::Integer, width: 1, lanes: None };
    pub const POINTER: Type = Type { kind: Kind::Pointer, width: 64, lanes: None };

    /// The scalar type that `word` names.
    pub fn named(word: &str) -> Option<Type> {
        Some(match word {
            "half" => Type::BOOL.floats(16),
            "float" => Type::BOOL.floats(32),
            "double" => Type::BOOL.floats(64),
            "ptr" => Type::POINTER,
            _ => Type::BOOL.integers(word.strip_prefix('i')?.parse().ok()?),
        })
    }

    pub fn is_pointer(self) -> bool {
        self.kind == Kind::Pointer
    }

    pub fn is_float(self) -> bool {
        self.kind == Kind::Float
    }

    pub fn count(self) -> u32 {
        self.lanes.unwrap_or(1)
    }

    pub fn bits(self) -> u32 {
        self.count() * self.width
    }

    pub fn element(self) -> Type {
        Type { lanes: None, ..self }
    }

    pub fn times(self, lanes: u32) -> Type {
        Type { lanes: Some(lanes), ..self }
    }

    /// Integers in as many lanes.
    pub const fn integers(self, width: u32) -> Type {
        Type { kind: Kind::Integer, width, ..self }
    }

    pub fn floats(self, width: u32) -> Type {
        Type { kind: Kind::Float, width, ..self }
    }

    /// As in the name of an intrinsic.
    pub fn mangled(self) -> String {
        let lanes = self.lanes.map_or(String::new(), |lanes| format!("v{lanes}"));
        format!("{lanes}{}{}", if self.is_float() { 'f' } else { 'i' }, self.width)
    }

    pub fn spell(self, value: &[Lane]) -> String {
        match (self.lanes, self.kind, value[0]) {
            (Some(_), ..) => {
                let element = self.element();
                let lane = |&lane: &Lane| format!("{element} {}", element.spell(&[lane]));
                format!("<{}>", value.iter().map(lane).collect::<Vec<_>>().join(", "))
            }
            (_, _, None) => "poison".to_string(),
            (_, Kind::Integer, Some(bits)) => signed(self.width, bits).to_string(),
            (_, Kind::Float, Some(bits)) => floats::spell(self.width, bits),
            (_, Kind::Pointer, Some(0)) => "null".to_string(),
            (_, Kind::Pointer, Some(bits)) => format!("inttoptr (i64 {bits} to ptr)"),
        }
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.lanes, self.kind, self.width) {
            (Some(lanes), ..) => write!(out, "<{lanes} x {}>", self.element()),
            (_, Kind::Integer, width) => write!(out, "i{width}"),
            (_, Kind::Pointer, _) => write!(out, "ptr"),
            (_, _, 16) => write!(out, "half"),
            (_, _, 32) => write!(out, "float"),
            _ => write!(out, "double"),
        }
    }
}
