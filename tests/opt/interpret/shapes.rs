//! Types as they lie in memory: their sizes, their alignments and the places of their members.

use std::collections::HashMap;

use super::types::Type;

/// What a data layout says, if its integers of 64 bits are aligned to 8 bytes.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub is_big_endian: bool,
    pub pointer_bits: u32,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Scalar(Type),
    Array(u64, Box<Shape>),
    Structure { members: Vec<Shape>, is_packed: bool },
}

impl Default for Layout {
    fn default() -> Layout {
        Layout { is_big_endian: false, pointer_bits: 64 }
    }
}

impl Layout {
    /// Of one lane.
    pub fn width(self, ty: Type) -> u32 {
        if ty.is_pointer() { self.pointer_bits } else { ty.width }
    }

    /// How many bytes a store writes.
    pub fn bytes(self, ty: Type) -> u64 {
        (self.width(ty) * ty.count()).div_ceil(8).into()
    }

    pub fn alignment(self, shape: &Shape) -> u64 {
        match shape {
            Shape::Scalar(ty) if ty.lanes.is_some() => self.bytes(*ty).next_power_of_two(),
            Shape::Scalar(ty) => self.bytes(*ty).next_power_of_two().min(8),
            Shape::Array(_, element) => self.alignment(element),
            Shape::Structure { is_packed: true, .. } => 1,
            Shape::Structure { members, .. } => {
                members.iter().map(|it| self.alignment(it)).max().unwrap_or(1)
            }
        }
    }

    /// The distance between two of them in an array.
    pub fn size(self, shape: &Shape) -> u64 {
        let end = match shape {
            Shape::Scalar(ty) => self.bytes(*ty),
            Shape::Array(count, element) => count * self.size(element),
            Shape::Structure { members, .. } => members
                .last()
                .map_or(0, |last| self.member(shape, members.len() - 1).0 + self.size(last)),
        };
        end.next_multiple_of(self.alignment(shape))
    }

    /// The offset and the shape of a member or an element.
    pub fn member(self, shape: &Shape, index: usize) -> (u64, &Shape) {
        match shape {
            Shape::Scalar(ty) => panic!("{ty} has no members"),
            Shape::Array(_, element) => (index as u64 * self.size(element), element),
            Shape::Structure { members, is_packed } => {
                let start = |end: u64, it| match is_packed {
                    true => end,
                    false => end.next_multiple_of(self.alignment(it)),
                };
                let end = members[..index].iter().fold(0, |end, it| start(end, it) + self.size(it));
                (start(end, &members[index]), &members[index])
            }
        }
    }
}

impl Shape {
    /// Takes a type from the start of `text`. `named` has the text of each named one.
    pub fn read(text: &mut &str, named: &HashMap<&str, &str>) -> Shape {
        let is_packed = eat(text, "<{");
        if is_packed || eat(text, "{") {
            let mut members = Vec::new();
            while !eat(text, if is_packed { "}>" } else { "}" }) {
                members.push(Shape::read(text, named));
            }
            return Shape::Structure { members, is_packed };
        }
        let is_array = eat(text, "[");
        if is_array || eat(text, "<") {
            let (count, _) = (word(text).parse().unwrap(), word(text));
            let element = Shape::read(text, named);
            assert!(eat(text, if is_array { "]" } else { ">" }));
            return match element {
                Shape::Scalar(ty) if !is_array => Shape::Scalar(ty.times(count as u32)),
                _ => Shape::Array(count, Box::new(element)),
            };
        }
        let name = word(text);
        Type::named(name).map_or_else(|| Shape::read(&mut { named[name] }, named), Shape::Scalar)
    }
}

/// Takes `start` from `text`, if it comes next. Commas count as spaces.
pub fn eat(text: &mut &str, start: &str) -> bool {
    text.trim_start_matches([' ', ',']).strip_prefix(start).map(|rest| *text = rest).is_some()
}

pub fn word<'a>(text: &mut &'a str) -> &'a str {
    let rest = text.trim_start_matches([' ', ',']);
    let word;
    (word, *text) = rest.split_at(rest.find([' ', ',', ']', '}', '>']).unwrap_or(rest.len()));
    word
}
