//! Reads what lies between the functions: the data layout, named types, globals and metadata.

use std::collections::HashMap;

use smallvec::smallvec;

use super::bytes::{self, Byte};
use super::shapes::{Layout, Shape, eat, word};
use super::types::{Held, literal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// What the caller has allocated, and a callee may free.
    Heap,
    Global,
    Constant,
    Stack,
}

/// A global or an `alloca`.
#[derive(Clone, Debug)]
pub struct Object<'a> {
    pub name: &'a str,
    pub storage: Storage,
    pub size: u64,
    pub alignment: u64,
    /// If nothing outside the module can give it other ones.
    pub bytes: Option<Vec<Byte>>,
}

#[derive(Default)]
pub struct Module<'a> {
    pub layout: Layout,
    /// The text of each function, from `define` to the closing brace.
    pub definitions: Vec<&'a str>,
    pub(super) name_to_type: HashMap<&'a str, &'a str>,
    name_to_global: HashMap<&'a str, &'a str>,
    name_to_node: HashMap<&'a str, &'a str>,
}

impl<'a> Module<'a> {
    pub fn read(text: &'a str) -> Module<'a> {
        let mut module = Module::default();
        for (name, rest) in text.lines().filter_map(|line| line.split_once(" = ")) {
            if name == "target datalayout" {
                let pointer_bits = if rest.contains("-p:32:") { 32 } else { 64 };
                module.layout = Layout { is_big_endian: rest.starts_with("\"E"), pointer_bits };
            } else if let Some(members) = rest.strip_prefix("type ") {
                module.name_to_type.insert(name, members);
            } else if name.starts_with('@') {
                module.name_to_global.insert(name, rest);
            } else if name.starts_with('!') {
                module.name_to_node.insert(name, rest);
            }
        }
        for (start, _) in text.match_indices("define ") {
            module.definitions.push(&text[start..start + text[start..].find("\n}").unwrap() + 2]);
        }
        module
    }

    /// The operands of a metadata node.
    pub(super) fn node(&self, name: &str) -> Vec<&'a str> {
        let text = self.name_to_node[name].trim_start_matches("distinct ");
        text[2..text.len() - 1].split(", ").collect()
    }

    pub(super) fn global(&self, name: &'a str) -> Object<'a> {
        let line = self.name_to_global[name];
        let storage = if line.contains("constant ") { Storage::Constant } else { Storage::Global };
        let (linkage, mut rest) =
            line.split_once("constant ").or(line.split_once("global ")).unwrap();
        let shape = Shape::read(&mut rest, &self.name_to_type);
        let size = self.layout.size(&shape);
        let is_fixed = !linkage.contains("weak ") && !linkage.contains("external");
        let bytes = (storage == Storage::Constant && is_fixed).then(|| {
            let mut bytes = vec![Byte::UNDEF; size as usize];
            self.fill(&shape, &mut rest, &mut bytes);
            bytes
        });
        let alignment = line.rsplit_once("align ").expect("globals state their alignment").1;
        Object { name, storage, size, alignment: alignment.parse().unwrap(), bytes }
    }

    /// Takes a constant from `text` and puts it at the start of `bytes`. Padding is left alone.
    fn fill(&self, shape: &Shape, text: &mut &str, bytes: &mut [Byte]) {
        let bytes = &mut bytes[..self.layout.size(shape) as usize];
        let whole =
            [("zeroinitializer", Byte::of(0)), ("undef", Byte::UNDEF), ("poison", Byte::Poison)];
        if let Some((_, byte)) = whole.into_iter().find(|it| eat(text, it.0)) {
            bytes.fill(byte);
        } else if eat(text, "c\"") {
            for byte in bytes {
                let (number, length) = match text.as_bytes() {
                    [b'\\', b'\\', ..] => (b'\\', 2),
                    [b'\\', ..] => (u8::from_str_radix(&text[1..3], 16).unwrap(), 3),
                    letters => (letters[0], 1),
                };
                (*byte, *text) = (Byte::of(number), &text[length..]);
            }
            assert!(eat(text, "\""));
        } else if let &Shape::Scalar(ty) = shape {
            let value = Held::of(smallvec![literal(ty, word(text)).unwrap()]);
            let stored = bytes::split(self.layout, ty, &value);
            bytes[..stored.len()].copy_from_slice(&stored);
        } else {
            let brackets = [("<{", "}>"), ("{", "}"), ("[", "]")];
            let (_, close) = brackets.into_iter().find(|it| eat(text, it.0)).unwrap();
            let mut index = 0;
            while !eat(text, close) {
                let (offset, member) = self.layout.member(shape, index);
                Shape::read(text, &self.name_to_type);
                self.fill(member, text, &mut bytes[offset as usize..]);
                index += 1;
            }
        }
    }
}
