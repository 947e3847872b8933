//! The top level of a module: where its functions are, and what they may refer to.

use std::borrow::Cow;
use std::ops::Range as Indices;
use std::sync::{Arc, Mutex, OnceLock};

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cursor::Cursor;
use super::lexer::{Span, Tag, Token, lex};
use crate::error::{Error, Fault};
use crate::semantics::Range;

/// A function with a body, not yet read.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub(crate) name: String,
    /// The line of `define`, counted from 1.
    pub(crate) line: usize,
    /// From after `define` to before the body.
    pub(super) header: Indices<usize>,
    /// Between the braces.
    pub(super) body: Indices<usize>,
}

impl Definition {
    /// A measure of how much work the function is.
    pub(crate) fn size(&self) -> usize {
        self.body.len()
    }
}

pub(crate) struct Module<'a> {
    /// The name for error messages.
    pub(crate) file: &'a str,
    /// The text, without a byte order mark.
    pub(crate) text: &'a [u8],
    pub(crate) triple: Option<String>,
    pub(crate) definitions: Vec<Definition>,
    pub(super) tokens: Vec<Token>,
    pub(super) use_list_orders: Vec<Span>,
    /// The string of `target datalayout`, or nothing.
    pub(super) layout: &'a [u8],
    pub(super) type_to_tokens: FxHashMap<Cow<'a, [u8]>, Indices<usize>>,
    /// The tokens of a function's header, or those after a variable's `=`.
    pub(super) global_to_tokens: FxHashMap<Cow<'a, [u8]>, Indices<usize>>,
    /// The tokens after a comdat's `=`.
    pub(super) comdat_to_tokens: FxHashMap<Cow<'a, [u8]>, Indices<usize>>,
    /// Each `!name = ...` in order, since one name may be given more than once.
    pub(super) named_metadata: Vec<(&'a [u8], Indices<usize>)>,
    /// The tokens after each `module asm`.
    pub(super) assembly: Vec<Indices<usize>>,
    /// Attribute groups and metadata, by their spelling with its sigil.
    pub(super) node_to_tokens: FxHashMap<&'a [u8], Indices<usize>>,
    /// The functions that a `blockaddress` names.
    addressed: OnceLock<FxHashSet<String>>,
    /// The least count that its profile calls hot.
    pub(super) hot_count: OnceLock<Option<f64>>,
    /// The initializers that have been read.
    pub(super) name_to_bytes: Mutex<FxHashMap<Vec<u8>, Option<Bytes>>>,
}

/// `None` for a byte that is no plain number.
pub(crate) type Bytes = Arc<[Option<u8>]>;

impl<'a> Module<'a> {
    pub(crate) fn parse(file: &'a str, text: &'a [u8]) -> Result<Module<'a>, Error> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let tokens = lex(text).map_err(|fault| fault.located(file, text))?;
        let mut module = Module {
            file,
            text,
            triple: None,
            definitions: Vec::new(),
            tokens: Vec::new(),
            use_list_orders: Vec::new(),
            layout: b"",
            type_to_tokens: FxHashMap::default(),
            global_to_tokens: FxHashMap::default(),
            comdat_to_tokens: FxHashMap::default(),
            named_metadata: Vec::new(),
            assembly: Vec::new(),
            node_to_tokens: FxHashMap::default(),
            addressed: OnceLock::new(),
            hot_count: OnceLock::new(),
            name_to_bytes: Mutex::default(),
        };
        module.read_entities(&tokens).map_err(|fault| fault.located(file, text))?;
        module.tokens = tokens;
        module.check_references().map_err(|fault| fault.located(file, text))?;
        Ok(module)
    }

    pub(super) fn has_addressed_blocks(&self, function: &str) -> bool {
        let addressed = self.addressed.get_or_init(|| {
            let addresses = self.tokens.windows(3).filter(|it| {
                it[2].tag == Tag::Global && it[0].span.of(self.text) == b"blockaddress"
            });
            addresses.map(|it| it[2].name(self.text).to_str_lossy().into_owned()).collect()
        });
        addressed.contains(function)
    }

    /// Whether the loader may replace what the module defines.
    pub(super) fn allows_interposition(&self) -> bool {
        let flags = self.tuple(b"!llvm.module.flags").into_iter().flat_map(|it| it.tokens);
        let mut words =
            flags.filter_map(|it| self.tuple(it.span.of(self.text))).flat_map(|it| it.tokens);
        words.any(|it| it.span.of(self.text) == b"\"SemanticInterposition\"")
    }

    pub(crate) fn declares(&self, global: &str) -> bool {
        self.global_to_tokens.contains_key(global.as_bytes())
    }

    pub(crate) fn shares_a_global_with(&self, other: &Module) -> bool {
        self.global_to_tokens.keys().any(|name| other.global_to_tokens.contains_key(&**name))
    }

    /// Whether the text names a global anywhere but in its definition.
    pub(crate) fn uses(&self, global: &str) -> bool {
        let names = self.tokens.iter().filter(|it| it.tag == Tag::Global);
        names.filter(|it| *it.name(self.text) == *global.as_bytes()).nth(1).is_some()
    }

    /// The `target` lines of a module like this one.
    pub(crate) fn target_lines(&self) -> String {
        let triple = self.triple.iter().map(|it| format!("target triple = \"{it}\"\n"));
        let layout = Some(self.layout.as_bstr()).filter(|it| !it.is_empty());
        triple.chain(layout.map(|it| format!("target datalayout = \"{it}\"\n"))).collect()
    }

    /// The file and line that a `!dbg` location names.
    pub(crate) fn source_location(&self, location: Span) -> Option<(String, u32)> {
        let node = location.of(self.text);
        let line = self.field(node, "line")?.to_str().ok()?.parse().ok()?;
        let file = self.field(self.field(node, "scope")?, "file")?;
        Some((self.field(file, "filename")?.trim_with(|c| c == '"').to_str_lossy().into(), line))
    }

    pub(super) fn cursor(&self, tokens: Indices<usize>) -> Cursor<'_> {
        Cursor::new(self.text, &self.tokens[tokens])
    }

    pub(super) fn names_a_type(&self, token: Token) -> bool {
        self.type_to_tokens.contains_key(&token.name(self.text))
    }

    pub(super) fn attribute_group(&self, name: &[u8]) -> Option<Cursor<'_>> {
        self.node(name)?.group(b'{').ok()
    }

    /// The operands of the metadata tuple called `name`.
    pub(super) fn tuple(&self, name: &[u8]) -> Option<Cursor<'_>> {
        let mut node = self.node(name)?;
        node.eat("distinct");
        node.eat("!");
        node.group(b'{').ok()
    }

    /// The intervals in the operands of a `!range` tuple.
    pub(super) fn ranges(mut tuple: Cursor) -> Option<Vec<Range>> {
        let mut ranges = Vec::new();
        while !tuple.is_done() {
            let mut bound = || {
                let width = tuple.ty().ok()?.width()?;
                let value = tuple.integer(width);
                tuple.eat(",");
                value
            };
            ranges.push(Range { start: bound()?, end: bound()? });
        }
        Some(ranges).filter(|ranges| ranges.iter().all(|range| range.start != range.end))
    }

    pub(super) fn node(&self, name: &[u8]) -> Option<Cursor<'_>> {
        Some(self.cursor(self.node_to_tokens.get(name)?.clone()))
    }

    fn field(&self, node: &[u8], name: &str) -> Option<&'a [u8]> {
        let is_name =
            |token: &Token| token.tag == Tag::Label && token.span.of(self.text) == name.as_bytes();
        let pair = self.node(node)?.tokens.windows(2).find(|pair| is_name(&pair[0]))?;
        Some(pair[1].span.of(self.text))
    }

    fn read_entities(&mut self, tokens: &[Token]) -> Result<(), Fault> {
        let mut cursor = Cursor::new(self.text, tokens);
        let (mut line, mut counted) = (1, 0);
        while !cursor.is_done() {
            if !starts_entity(&cursor) {
                return Err(cursor.expected("a definition, a declaration or a directive"));
            }
            let first = cursor.peek();
            line += self.text[counted..first.span.start as usize].find_iter("\n").count();
            counted = first.span.start as usize;
            let keyword = cursor.word();
            cursor.next();
            match keyword {
                "define" | "declare" => {
                    self.read_function(&mut cursor, keyword == "define", line)?
                }
                "" => {
                    cursor.next();
                    self.read_named(first, &mut cursor)?;
                }
                "attributes" => {
                    let name = cursor.next();
                    cursor.expect("=")?;
                    let start = cursor.at;
                    cursor.group(b'{')?;
                    self.add_node(name, &cursor, start)?;
                }
                "uselistorder" | "uselistorder_bb" => {
                    skip_to_next_entity(&mut cursor);
                    self.use_list_orders.push(first.span.to(cursor.previous().span));
                }
                _ => {
                    let is_triple = cursor.eat("triple");
                    if cursor.eat("datalayout") {
                        self.layout = cursor.ahead(1).span.of(self.text).trim_with(|c| c == '"');
                    }
                    while cursor.eat("asm") || cursor.eat("=") {}
                    if cursor.peek().tag != Tag::Str && !cursor.sees(b'(') {
                        return Err(cursor.expected("a string"));
                    }
                    if is_triple {
                        self.triple =
                            Some(cursor.spelling().trim_with(|c| c == '"').to_str_lossy().into());
                    }
                    let start = cursor.at;
                    skip_to_next_entity(&mut cursor);
                    if keyword == "module" {
                        self.assembly.push(start..cursor.at);
                    }
                }
            }
        }
        Ok(())
    }

    /// Reads what follows `name =`.
    fn read_named(&mut self, name: Token, cursor: &mut Cursor) -> Result<(), Fault> {
        let start = cursor.at;
        skip_to_next_entity(cursor);
        let last = cursor.previous();
        let complete = match name.tag {
            Tag::Metadata => last.closes(),
            _ => cursor.at - start >= 2 || name.tag == Tag::Other,
        };
        if !complete || matches!(last.tag, Tag::Punct(b',' | b'=')) {
            return Err(Fault::new(last.span.end as usize, "this definition is incomplete"));
        }
        match name.tag {
            Tag::Local => {
                self.type_to_tokens.insert(name.name(self.text), start..cursor.at);
            }
            Tag::Metadata if name.number(self.text).is_some() => {
                self.add_node(name, cursor, start)?
            }
            Tag::Metadata => {
                self.node_to_tokens.insert(name.span.of(self.text), start..cursor.at);
                self.named_metadata.push((name.span.of(self.text), start..cursor.at));
            }
            Tag::Other if name.span.of(self.text)[0] == b'$' => {
                self.comdat_to_tokens.insert(name.name(self.text), start..cursor.at);
            }
            Tag::Global => self.add_global(name, start..cursor.at)?,
            _ => {}
        }
        Ok(())
    }

    fn read_function(
        &mut self,
        cursor: &mut Cursor,
        has_body: bool,
        line: usize,
    ) -> Result<(), Fault> {
        let start = cursor.at;
        while cursor.peek().tag != Tag::Global {
            if cursor.is_done() || matches!(cursor.word(), "define" | "declare") {
                return Err(cursor.expected("the function's name"));
            }
            cursor.skip();
        }
        let name = cursor.next();
        cursor.group(b'(')?;
        if !has_body {
            skip_to_next_entity(cursor);
            return self.add_global(name, start..cursor.at);
        }
        while !cursor.sees(b'{') {
            if cursor.is_done() || starts_entity(cursor) {
                return Err(cursor.expected("`{`"));
            }
            if cursor.eat("prefix") || cursor.eat("prologue") || cursor.eat("personality") {
                cursor.ty()?;
            }
            cursor.eat("!");
            cursor.skip();
        }
        let header = start..cursor.at;
        cursor.skip();
        let body = header.end + 1..cursor.at - 1;
        let spelled = name.name(self.text).to_str_lossy().into_owned();
        self.definitions.push(Definition { name: spelled, line, header: header.clone(), body });
        self.add_global(name, header)
    }

    /// Adds the group or the metadata that reaches from `start` to the cursor.
    fn add_node(&mut self, name: Token, cursor: &Cursor, start: usize) -> Result<(), Fault> {
        let text = self.text;
        let words = |it: Indices<usize>| cursor.tokens[it].iter().map(|it| it.span.of(text));
        match self.node_to_tokens.insert(name.span.of(text), start..cursor.at) {
            Some(earlier) if words(earlier.clone()).ne(words(start..cursor.at)) => {
                Err(self.defined_twice(name))
            }
            _ => Ok(()),
        }
    }

    fn defined_twice(&self, name: Token) -> Fault {
        name.span.fault(format!("`{}` is defined twice", name.span.of(self.text).as_bstr()))
    }

    fn add_global(&mut self, name: Token, tokens: Indices<usize>) -> Result<(), Fault> {
        match self.global_to_tokens.insert(name.name(self.text), tokens) {
            None => Ok(()),
            Some(_) => Err(self.defined_twice(name)),
        }
    }

    /// A file that is cut between two functions shows only in what it no longer defines.
    fn check_references(&self) -> Result<(), Fault> {
        let dangling = |token: &&Token| match token.tag {
            Tag::Global => {
                let name = token.name(self.text);
                !name.starts_with(b"llvm.") && !self.global_to_tokens.contains_key(&name)
            }
            Tag::Metadata => {
                let name = token.span.of(self.text);
                name[1].is_ascii_digit() && !self.node_to_tokens.contains_key(name)
            }
            _ => false,
        };
        self.tokens.iter().find(dangling).map_or(Ok(()), |token| {
            Err(token
                .span
                .fault(format!("`{}` is not defined", token.span.of(self.text).as_bstr())))
        })
    }
}

fn starts_entity(cursor: &Cursor) -> bool {
    let next = cursor.ahead(1).tag;
    match cursor.peek().tag {
        Tag::Global | Tag::Local | Tag::Metadata | Tag::Other => next == Tag::Punct(b'='),
        _ => match cursor.word() {
            "target" => next == Tag::Word,
            "define" | "declare" | "attributes" | "source_filename" | "module" => true,
            word => word.starts_with("uselistorder"),
        },
    }
}

/// Also stops at a word in the first column, which continues nothing that LLVM writes.
fn skip_to_next_entity(cursor: &mut Cursor) {
    while !cursor.is_done() && !starts_entity(cursor) {
        let in_margin = cursor.text[cursor.peek().span.start as usize - 1] == b'\n';
        let could_end = !matches!(cursor.previous().tag, Tag::Word | Tag::Punct(b',' | b'='));
        if in_margin && could_end && !cursor.word().is_empty() {
            return;
        }
        cursor.skip();
    }
}
