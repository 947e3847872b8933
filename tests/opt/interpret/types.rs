//! Types and their values.

use std::fmt::{self, Display};

use smallvec::SmallVec;

use super::floats;

/// The bits of one lane. `None` is poison.
pub type Lane = Option<u128>;
pub type Value = SmallVec<[Lane; 2]>;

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

impl Type {
    pub const BOOL: Type = Type { kind: Kind::Integer, width: 1, lanes: None };
    pub const POINTER: Type = Type { kind: Kind::Pointer, width: 64, lanes: None };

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
    pub fn integers(self, width: u32) -> Type {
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
