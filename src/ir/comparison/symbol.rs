//! All that a module says of a global outside a function's body.
//!
//! Invariant: a word that is not known here is a trait, so both modules must agree on it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range as Indices;

use super::constant::{self, words};
use crate::ir::cursor::Cursor;
use crate::ir::lexer::{Tag, Token};
use crate::ir::module::Module;

const LINKAGES: &str = "private internal available_externally linkonce linkonce_odr weak weak_odr \
    common appending extern_weak external";
/// What holds where nothing is said.
const DEFAULTS: [&str; 4] = ["default", "ccc", "dso_preemptable", "addrspace ( 0 )"];
/// Advice to the optimizer, which changes nothing that a program can see.
const HINTS: &str = "alwaysinline cold hot inlinehint minsize noinline nomerge optnone optsize";
const HINT_ATTACHMENTS: [&[u8]; 2] = [b"!dbg", b"!prof"];
/// Attributes that only make some runs undefined or poison.
const PROMISES: &str = "align allocalign allockind allocptr allocsize captures dead_on_return \
    dead_on_unwind dereferenceable dereferenceable_or_null initializes memory mustprogress noalias \
    nocallback nocreateundeforpoison nofpclass nofree nonnull norecurse noreturn nosync noundef \
    nounwind range readnone readonly returned speculatable willreturn writable writeonly";
/// With these, `align` belongs to the calling convention.
const BY_MEMORY: [&str; 4] = ["byval", "byref", "inalloca", "preallocated"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    Whole,
    Result,
    Parameter(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Place::Whole => Ok(()),
            Place::Result => write!(f, " on the result"),
            Place::Parameter(at) => write!(f, " on parameter {}", at + 1),
        }
    }
}

/// For each place and first word, the whole text.
pub(super) type Properties = BTreeMap<(Place, String), String>;

#[derive(Default)]
pub(super) struct Symbol<'a> {
    pub(super) is_function: bool,
    pub(super) is_defined: bool,
    pub(super) linkage: &'a str,
    /// Its address means nothing: 1 within the module, 2 anywhere.
    pub(super) anonymity: u8,
    pub(super) alignment: Option<u128>,
    pub(super) comdat: Option<Cow<'a, [u8]>>,
    /// Of a variable, or of a function's result and parameters.
    pub(super) types: Vec<String>,
    /// The initializer, or what an alias stands for.
    pub(super) contents: String,
    /// What the linker, the code generator or a caller depends on.
    pub(super) traits: Properties,
    pub(super) promises: Properties,
    /// Each with its kind.
    pub(super) attachments: Vec<&'a [Token]>,
}

impl<'a> Symbol<'a> {
    pub(super) fn of(module: &'a Module<'a>, name: &'a [u8]) -> Option<Symbol<'a>> {
        let tokens: &Indices<usize> = module.global_to_tokens.get(name)?;
        let keyword = module.tokens[tokens.start - 1].span.of(module.text);
        let symbol = Symbol {
            is_function: keyword != b"=",
            is_defined: keyword != b"declare",
            linkage: "external",
            ..Symbol::default()
        };
        let mut reader = Reader { module, name, symbol };
        let cursor = module.cursor(tokens.clone());
        if reader.symbol.is_function {
            reader.function(cursor)
        } else {
            reader.variable(cursor)
        }
        Some(reader.finish())
    }

    pub(super) fn is_local(&self) -> bool {
        matches!(self.linkage, "private" | "internal")
    }

    /// Whether the linkage lets an optimizer delete it once it is unused.
    pub(super) fn is_discardable(&self) -> bool {
        self.is_local()
            || matches!(self.linkage, "available_externally" | "linkonce" | "linkonce_odr")
    }

    /// Whether the linker must take this very definition.
    pub(super) fn is_exact(&self) -> bool {
        self.is_defined && (self.is_local() || self.linkage == "external")
    }

    pub(super) fn has(&self, word: &str) -> bool {
        self.traits.contains_key(&(Place::Whole, word.into()))
    }
}

struct Reader<'a> {
    module: &'a Module<'a>,
    name: &'a [u8],
    symbol: Symbol<'a>,
}

impl<'a> Reader<'a> {
    fn variable(&mut self, mut cursor: Cursor<'a>) {
        let mut kind = "";
        while !cursor.is_done() && !matches!(kind, "global" | "constant" | "alias" | "ifunc") {
            kind = cursor.word();
            self.symbol.is_defined &= !matches!(kind, "external" | "extern_weak");
            self.property(&mut cursor, Place::Whole);
        }
        let mut typed = cursor;
        self.ty(&mut cursor);
        if matches!(kind, "alias" | "ifunc") {
            self.symbol.is_defined = true;
            self.symbol.contents = words(&cursor.tokens[cursor.at..], cursor.text);
            return;
        }
        if let (true, Ok(ty)) = (self.symbol.is_defined, typed.ty()) {
            self.symbol.contents = constant::read(&mut cursor, &ty);
        }
        self.properties(cursor, Place::Whole);
    }

    fn function(&mut self, mut cursor: Cursor<'a>) {
        while !cursor.is_done() && !cursor.sees_type() && cursor.ahead(1).tag != Tag::Global {
            let is_of_result = is_among(cursor.word(), PROMISES)
                || matches!(cursor.word(), "signext" | "zeroext" | "noext" | "inreg");
            self.property(&mut cursor, if is_of_result { Place::Result } else { Place::Whole });
        }
        self.ty(&mut cursor);
        cursor.next();
        let mut list = cursor.skip();
        while !list.is_done() {
            let place = Place::Parameter(self.symbol.types.len() - 1);
            self.ty(&mut list);
            while !list.is_done() && !list.eat(",") {
                match list.peek().tag {
                    Tag::Local => drop(list.next()),
                    _ => self.property(&mut list, place),
                }
            }
        }
        self.properties(cursor, Place::Whole);
    }

    fn ty(&mut self, cursor: &mut Cursor<'a>) {
        let start = cursor.at;
        if cursor.ty().is_err() {
            cursor.skip();
        }
        let spelled = words(&cursor.tokens[start..cursor.at], cursor.text);
        self.symbol.types.push(spelled.replace("ptr addrspace ( 0 )", "ptr"));
    }

    fn properties(&mut self, mut cursor: Cursor<'a>, place: Place) {
        while !cursor.is_done() {
            if !cursor.eat(",") {
                self.property(&mut cursor, place);
            }
        }
    }

    fn property(&mut self, cursor: &mut Cursor<'a>, place: Place) {
        let (start, first, word) = (cursor.at, cursor.peek(), cursor.word());
        cursor.skip();
        match (first.tag, word) {
            (Tag::Hash, _) => {
                let group = self.module.attribute_group(first.span.of(cursor.text));
                // A group in a group is invalid, and could name itself.
                let is_flat = |it: &Cursor| it.tokens.iter().all(|token| token.tag != Tag::Hash);
                group.filter(is_flat).into_iter().for_each(|it| self.properties(it, place));
            }
            (Tag::Metadata, _) => {
                cursor.eat("!");
                cursor.skip();
                if cursor.sees(b'(') {
                    cursor.skip();
                }
                if !HINT_ATTACHMENTS.contains(&first.span.of(cursor.text)) {
                    self.symbol.attachments.push(&cursor.tokens[start..cursor.at]);
                }
            }
            (_, "local_unnamed_addr") => self.symbol.anonymity = 1,
            (_, "unnamed_addr") => self.symbol.anonymity = 2,
            (_, "align") if place == Place::Whole => {
                cursor.eat("=");
                self.symbol.alignment = cursor.integer(64);
            }
            (_, "comdat") => {
                let named = cursor.sees(b'(').then(|| cursor.skip().peek());
                let named = named.filter(|it| it.tag == Tag::Other).map(|it| it.name(cursor.text));
                self.symbol.comdat = named.or(Some(self.name.into()));
            }
            (_, "prefix" | "prologue" | "personality") => {
                let ty = cursor.ty();
                let head = words(&cursor.tokens[start..cursor.at], cursor.text);
                let value = ty.map(|ty| constant::read(cursor, &ty)).unwrap_or_default();
                self.add(place, word.into(), format!("{head} {value}"));
            }
            _ if is_among(word, LINKAGES) => self.symbol.linkage = word,
            _ if is_among(word, HINTS) => {}
            _ => {
                let takes_string = matches!(word, "section" | "partition" | "gc" | "code_model");
                let takes_group = cursor.sees(b'(');
                if cursor.eat("=")
                    || takes_string
                    || takes_group
                    || cursor.peek().tag == Tag::Number
                {
                    cursor.skip();
                }
                let text = words(&cursor.tokens[start..cursor.at], cursor.text);
                self.add(place, first.normalized(cursor.text), text);
            }
        }
    }

    fn add(&mut self, place: Place, word: String, text: String) {
        let (word, text) = match (place, &*word) {
            _ if DEFAULTS.contains(&&*text) => return,
            (_, "nocapture") => ("captures".into(), "captures ( none )".into()),
            _ => (word, text),
        };
        let is_promise = self.symbol.is_function && is_among(&word, PROMISES);
        let properties =
            if is_promise { &mut self.symbol.promises } else { &mut self.symbol.traits };
        // Of two values the later one counts, so their order is kept.
        let all = properties.entry((place, word)).or_default();
        if *all != text {
            *all = if all.is_empty() { text } else { format!("{all} {text}") };
        }
    }

    fn finish(mut self) -> Symbol<'a> {
        self.upgrade_memory();
        let symbol = &mut self.symbol;
        if symbol.is_local() || symbol.has("hidden") || symbol.has("protected") {
            symbol.traits.remove(&(Place::Whole, "dso_local".into()));
        }
        for place in (0..symbol.types.len()).map(Place::Parameter) {
            if BY_MEMORY.iter().any(|word| symbol.traits.contains_key(&(place, word.to_string()))) {
                symbol.traits.extend(symbol.promises.remove_entry(&(place, "align".into())));
            }
        }
        self.symbol
    }

    /// Spells the attributes from before `memory(...)` as LLVM does when it reads them.
    fn upgrade_memory(&mut self) {
        let Symbol { traits, promises, .. } = &mut self.symbol;
        let mut take = |word: &str| {
            let key = (Place::Whole, word.to_string());
            traits.remove(&key).or(promises.remove(&key)).is_some()
        };
        let access = match (take("readnone"), take("readonly"), take("writeonly")) {
            (true, ..) | (_, true, true) => "none",
            (_, true, _) => "read",
            (.., true) => "write",
            _ => "readwrite",
        };
        let text = match (access, take("argmemonly"), take("inaccessiblememonly")) {
            ("none", ..) | (_, true, true) => "none".to_string(),
            (_, true, _) => format!("argmem {access}"),
            (.., true) => format!("inaccessiblemem {access}"),
            ("readwrite", ..) => return,
            _ => access.to_string(),
        };
        self.add(Place::Whole, "memory".into(), format!("memory ( {text} )"));
    }
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|it| it == word)
}
