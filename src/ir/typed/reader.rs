//! The state of reading one module in full, and the reading of types.

use std::rc::Rc;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::layout::Layout;
use super::syntax::Header;
use super::types::{Description, Shape, Ty};
use crate::ir::cursor::{Cursor, Type};
use crate::ir::function::InstId;
use crate::ir::lexer::Tag;
use crate::ir::module::Module;

/// Types, constants and metadata that nest deeper are not understood, which bounds the recursion.
const MAX_DEPTH: u32 = 64;
const FLOATS: [(&str, u32); 7] = [
    ("half", 16),
    ("float", 32),
    ("double", 64),
    ("bfloat", 16),
    ("x86_fp80", 80),
    ("fp128", 128),
    ("ppc_fp128", 128),
];

pub(crate) struct Reader<'a> {
    pub(super) module: &'a Module<'a>,
    pub(crate) layout: Layout,
    /// By the spelling of a type that is one word or name.
    spelling_to_type: FxHashMap<&'a [u8], Ty>,
    simple_to_type: FxHashMap<Type, Ty>,
    pub(super) name_to_header: FxHashMap<Vec<u8>, Option<Rc<Header<'a>>>>,
    /// `None` while a node is being read.
    pub(super) node_to_hash: FxHashMap<&'a [u8], Option<u64>>,
    /// How many distinct nodes with these contents have been read.
    pub(super) hash_to_count: FxHashMap<u64, u64>,
    /// The locals of the current instruction, by where they start in the text.
    pub(super) locals: Vec<(u32, InstId)>,
    depth: u32,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(module: &'a Module<'a>) -> Reader<'a> {
        Reader {
            module,
            layout: Layout::of(module),
            spelling_to_type: FxHashMap::default(),
            simple_to_type: FxHashMap::default(),
            name_to_header: FxHashMap::default(),
            node_to_hash: FxHashMap::default(),
            hash_to_count: FxHashMap::default(),
            locals: Vec::new(),
            depth: 0,
        }
    }

    pub(super) fn make(&self, shape: Shape) -> Ty {
        Description::new(shape, &self.layout)
    }

    pub(crate) fn integer(&self, width: u32) -> Ty {
        self.make(Shape::Int(width))
    }

    /// A type that has no pointer and no unknown part.
    pub(super) fn simple(&mut self, ty: &Type) -> Option<Ty> {
        if let Some(known) = self.simple_to_type.get(ty) {
            return Some(known.clone());
        }
        let full = match ty {
            Type::Void => self.make(Shape::Void),
            &Type::Int(width) => self.make(Shape::Int(width)),
            &Type::Float(width) => {
                self.make(Shape::Float(width, FLOATS.iter().find(|it| it.1 == width)?.0))
            }
            Type::Vector(count, lane) => {
                let lane = self.simple(lane)?;
                self.make(Shape::Vector((*count).into(), lane))
            }
            Type::Struct(members) => {
                let members = members.iter().map(|it| self.simple(it)).collect::<Option<_>>()?;
                Description::structure(members, false, &self.layout)
            }
            Type::Pointer | Type::Other => return None,
        };
        self.simple_to_type.insert(ty.clone(), full.clone());
        Some(full)
    }

    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let result = (self.depth < MAX_DEPTH).then(|| read(self)).flatten();
        self.depth -= 1;
        result
    }

    /// Reads a type. Of a function type this reads the result, and stops at the parameters.
    pub(super) fn ty(&mut self, cursor: &mut Cursor<'a>) -> Option<Ty> {
        let mut ty = self.nested(|this| this.plain_type(cursor))?;
        loop {
            let mut ahead = *cursor;
            if ahead.sees(b'(') {
                ahead.skip();
            }
            let space = address_space(&mut ahead)?;
            if !ahead.eat("*") {
                return Some(ty);
            }
            (ty, *cursor) = (self.make(Shape::Pointer(space)), ahead);
        }
    }

    fn plain_type(&mut self, cursor: &mut Cursor<'a>) -> Option<Ty> {
        let (token, spelling, word) = (cursor.peek(), cursor.spelling(), cursor.word());
        let mut inside = cursor.skip();
        if word == "ptr" && cursor.word() == "addrspace" {
            return Some(self.make(Shape::Pointer(address_space(cursor)?)));
        }
        if let Some(known) = self.spelling_to_type.get(spelling) {
            return Some(known.clone());
        }
        let shape = match token.tag {
            Tag::Punct(b'{') => return self.structure(inside, false),
            Tag::Punct(b'<') if inside.sees(b'{') => return self.structure(inside.skip(), true),
            Tag::Punct(b'<') if inside.word() == "vscale" => Shape::Other(words(inside)),
            Tag::Punct(bracket @ (b'<' | b'[')) => {
                let count = u64::try_from(inside.integer(128)?).ok()?;
                let element = inside.eat("x").then(|| self.ty(&mut inside))??;
                (if bracket == b'<' { Shape::Vector } else { Shape::Array })(count, element)
            }
            Tag::Word if word == "target" => Shape::Other(words(cursor.skip())),
            Tag::Word | Tag::Local => {
                let ty = match token.tag {
                    Tag::Word => self.make(shape_of(word)),
                    _ => {
                        let tokens = self.module.type_to_tokens.get(&token.name(cursor.text))?;
                        let mut definition = self.module.cursor(tokens.clone());
                        definition.eat("type").then(|| self.ty(&mut definition))??
                    }
                };
                self.spelling_to_type.insert(spelling, ty.clone());
                return Some(ty);
            }
            _ => return None,
        };
        Some(self.make(shape))
    }

    fn structure(&mut self, mut inside: Cursor<'a>, is_packed: bool) -> Option<Ty> {
        let mut members = Vec::new();
        while !inside.is_done() {
            members.push(self.ty(&mut inside)?);
            inside.eat(",");
        }
        Some(Description::structure(members, is_packed, &self.layout))
    }
}

fn shape_of(word: &str) -> Shape {
    let width = word.strip_prefix('i').and_then(|it| it.parse().ok());
    match (word, width, FLOATS.iter().find(|it| it.0 == word)) {
        ("void", ..) => Shape::Void,
        ("ptr", ..) => Shape::Pointer(0),
        (_, Some(width @ 1..0x100_0000), _) => Shape::Int(width),
        (.., Some(&(name, width))) => Shape::Float(width, name),
        _ => Shape::Other(word.into()),
    }
}

/// Reads `addrspace(N)` if it is there.
pub(super) fn address_space(cursor: &mut Cursor) -> Option<u32> {
    if cursor.eat("addrspace") { Some(cursor.skip().integer(32)? as u32) } else { Some(0) }
}

/// The text of all tokens of `cursor`, with one space between them.
pub(super) fn words(cursor: Cursor) -> Vec<u8> {
    bstr::join(" ", cursor.tokens.iter().map(|it| it.span.of(cursor.text).as_bstr()))
}

/// The tokens from `start` to where `end` is.
pub(super) fn between<'a>(start: Cursor<'a>, end: Cursor<'a>) -> Cursor<'a> {
    Cursor::new(start.text, &start.tokens[start.at..end.at])
}

/// Steps to the next comma outside brackets, and returns what it passed.
pub(super) fn item<'a>(cursor: &mut Cursor<'a>) -> Cursor<'a> {
    let start = *cursor;
    while !cursor.is_done() && !cursor.sees(b',') {
        cursor.skip();
    }
    between(start, *cursor)
}
