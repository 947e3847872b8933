//! A module as lines of text, with one function open to any change, right or wrong.
//!
//! Invariant: the text is as `opt` prints it, so each entity but a body has one line.

use std::fmt;

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cursor::Cursor;
use super::function::{BlockId, InstId, Kind, Operand};
use super::lexer::{Tag, Token, lex};
use super::module::{Definition, Module};
use crate::error::Error;

/// Words of a header that concern only the linker.
const LINKING: &str = "private internal available_externally linkonce linkonce_odr weak weak_odr \
    dso_local hidden protected dllexport";

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Listing {
    /// All but the open function.
    entities: Vec<Entity>,
    pub(crate) header: Header,
    pub(crate) blocks: Vec<Block>,
}

#[derive(Clone, PartialEq, Eq)]
struct Entity {
    /// With its sigil. Empty for a directive.
    name: String,
    text: String,
    /// Of a function with a body.
    declaration: Option<String>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Header {
    pub(crate) linkage: String,
    /// The calling convention and the attributes of the result.
    pub(crate) prefix: String,
    pub(crate) result: String,
    pub(crate) name: String,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) is_variadic: bool,
    pub(crate) suffix: String,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Parameter {
    pub(crate) ty: String,
    pub(crate) attributes: String,
    pub(crate) name: String,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Block {
    /// With its sigil.
    pub(crate) label: String,
    pub(crate) lines: Vec<Line>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Line {
    /// Empty if there is no result.
    pub(crate) name: String,
    pub(crate) ty: Option<String>,
    /// From the opcode on. That of a phi ends with its type.
    pub(crate) text: String,
    /// Of a phi, each value with the label of its block.
    pub(crate) inputs: Vec<(String, String)>,
    pub(crate) attachments: String,
}

/// `text` with other names. `rename` is asked about each token with a sigil.
fn renamed(text: &str, mut rename: impl FnMut(&str) -> Option<String>) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for name in names(text) {
        let start = name.as_ptr().addr() - text.as_ptr().addr();
        if let Some(new) = rename(name) {
            result.extend([&text[done..start], &new]);
            done = start + name.len();
        }
    }
    result + &text[done..]
}

/// The tokens with a sigil.
fn names(text: &str) -> impl Iterator<Item = &str> {
    let has_sigil = |it: &Token| {
        matches!(it.tag, Tag::Local | Tag::Global | Tag::Metadata | Tag::Hash | Tag::Other)
    };
    let tokens = lex(text.as_bytes()).unwrap_or_default().into_iter().filter(has_sigil);
    tokens.map(|it| &text[it.span.start as usize..it.span.end as usize])
}

impl Line {
    pub(crate) fn new(text: String) -> Line {
        Line { text, ..Line::default() }
    }

    pub(crate) fn is_phi(&self) -> bool {
        self.text.starts_with("phi ")
    }

    /// The values, blocks and globals that it names.
    pub(crate) fn uses(&self) -> impl Iterator<Item = &str> {
        names(&self.text).chain(self.inputs.iter().map(|it| &*it.0))
    }
}

impl Listing {
    /// `None` if the module does not define `function`.
    pub(crate) fn of(module: &Module, function: &str) -> Result<Option<Listing>, Error> {
        let Some(open) = module.definitions.iter().find(|it| it.name == function) else {
            return Ok(None);
        };
        let (text, mut definitions) = (module.text.to_str_lossy(), module.definitions.iter());
        let mut lines = text.lines().filter(|it| !it.is_empty() && !it.starts_with(';'));
        let mut entities = Vec::new();
        while let Some(line) = lines.next() {
            let definition = line.starts_with("define ").then(|| definitions.next()).flatten();
            let Some(definition) = definition else {
                let is_declaration = line.starts_with("declare ");
                let name = names(line).find(|it| !is_declaration || it.starts_with('@'));
                let (name, text) = (name.unwrap_or_default().into(), line.into());
                entities.push(Entity { name, text, declaration: None });
                continue;
            };
            let text = [line].into_iter().chain(lines.take_while_ref(|it| *it != "}")).join("\n");
            lines.next();
            if definition.name != function {
                let Header { suffix, name, .. } = &Header::of(module, definition);
                let groups = names(suffix).filter(|it| it.starts_with('#')).join(" ");
                let header = Header { suffix: groups, ..Header::of(module, definition) };
                let declaration = Some(format!("declare {header}"));
                entities.push(Entity { name: name.clone(), text: text + "\n}", declaration });
            }
        }
        entities.retain(|it| !it.text.starts_with("source_filename"));
        let blocks = blocks_of(module, open)?;
        Ok(Some(Listing { entities, header: Header::of(module, open), blocks }))
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = &Line> {
        self.blocks.iter().flat_map(|it| &it.lines)
    }

    /// Puts `new` for each use of the value or block `old`.
    pub(crate) fn replace(&mut self, old: &str, new: &str) {
        self.rename(&|name| (name == old).then(|| new.into()));
    }

    fn rename(&mut self, rename: &dyn Fn(&str) -> Option<String>) {
        for line in self.blocks.iter_mut().flat_map(|it| &mut it.lines) {
            let inputs = line.inputs.iter_mut().flat_map(|it| [&mut it.0, &mut it.1]);
            for text in [&mut line.text, &mut line.attachments].into_iter().chain(inputs) {
                *text = renamed(text, rename);
            }
        }
    }

    /// Makes each global visible to other modules, so that no pass knows all of its uses.
    pub(crate) fn export_all(&mut self) {
        self.header.linkage.clear();
        for Entity { name, text, .. } in &mut self.entities {
            for start in ["define ".to_string(), format!("{name} = ")] {
                let rest = text.strip_prefix(&start);
                let rest = rest
                    .and_then(|it| it.strip_prefix("internal ").or(it.strip_prefix("private ")));
                *text = rest.map_or_else(|| text.clone(), |rest| start + rest);
            }
        }
    }

    pub(crate) fn drop_other_bodies(&mut self) {
        for entity in &mut self.entities {
            entity.text = entity.declaration.take().unwrap_or_else(|| entity.text.clone());
        }
    }

    /// Drops each entity that the open function does not lead to, directives apart.
    pub(crate) fn drop_unused(&mut self) {
        let (function, entities) = (self.function(), std::mem::take(&mut self.entities));
        let name_to_text: FxHashMap<&str, &str> =
            entities.iter().map(|it| (&*it.name, &*it.text)).collect();
        let (mut used, mut work) = (FxHashSet::default(), vec![&*function]);
        while let Some(text) = work.pop() {
            let new = names(text).filter(|&name| used.insert(name));
            work.extend(new.filter_map(|name| name_to_text.get(name)));
        }
        // A bare `comdat` has the name of its global.
        let is_used = |name: &str| {
            used.contains(name)
                || (name.starts_with('$') && used.contains(&*name.replacen('$', "@", 1)))
        };
        let kept = entities.iter().filter(|it| it.name.is_empty() || is_used(&it.name));
        self.entities = kept.cloned().collect();
    }

    /// One module in which this function is `@src`, and that of `target` is `@tgt`.
    pub(crate) fn paired_with(mut self, mut target: Listing) -> String {
        let number = |name: &str| name.strip_prefix(['!', '#'])?.parse::<u64>().ok();
        let offset =
            self.entities.iter().filter_map(|it| number(&it.name)).max().map_or(0, |it| it + 1);
        let shift = |name: &str| Some(format!("{}{}", &name[..1], number(name)? + offset));
        target.drop_unused();
        target.rename(&shift);
        target.header.suffix = renamed(&target.header.suffix, shift);
        let is_new = |it: &&Entity| {
            number(&it.name).is_some() || self.entities.iter().all(|own| own.name != it.name)
        };
        let added =
            target.entities.iter().filter(is_new).map(|it| renamed(&it.text, shift)).join("\n");
        let name = std::mem::replace(&mut self.header.name, "@src".into());
        target.header.name = "@tgt".into();
        target.replace(&name, "@tgt");
        renamed(&format!("{self}{}{added}\n", target.function()), |it| {
            (it == name).then(|| "@src".into())
        })
    }

    fn function(&self) -> String {
        let mut text = format!("define {} {} {{\n", self.header.linkage, self.header);
        for Block { label, lines } in &self.blocks {
            text += &format!("{}:\n", &label[1..]);
            for line in lines {
                let name =
                    if line.name.is_empty() { "".into() } else { format!("{} = ", line.name) };
                let inputs =
                    line.inputs.iter().map(|(value, from)| format!(" [ {value}, {from} ]"));
                text +=
                    &format!("  {name}{}{}{}\n", line.text, inputs.format(","), line.attachments);
            }
        }
        text + "}\n"
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.entities.iter().try_for_each(|it| writeln!(f, "{}", it.text))?;
        f.write_str(&self.function())
    }
}

impl Header {
    fn of(module: &Module, definition: &Definition) -> Header {
        let mut cursor = module.cursor(definition.header.clone());
        let skip_type = |it: &mut Cursor| drop(it.ty());
        let mut header = Header {
            linkage: taken(&mut cursor, |it| while LINKING.split(' ').any(|word| it.eat(word)) {}),
            prefix: taken(&mut cursor, |it| {
                while !it.is_done() && !it.sees_type() {
                    it.skip();
                }
            }),
            result: taken(&mut cursor, skip_type),
            name: taken(&mut cursor, |it| _ = it.next()),
            ..Header::default()
        };
        let mut list = cursor.skip();
        while !list.is_done() && list.word() != "..." {
            let ty = taken(&mut list, skip_type);
            let attributes = taken(&mut list, |it| {
                while !it.is_done() && it.peek().tag != Tag::Local {
                    it.skip();
                }
            });
            let name = taken(&mut list, |it| _ = it.next());
            header.parameters.push(Parameter { ty, attributes, name });
            list.eat(",");
        }
        header.is_variadic = !list.is_done();
        Header { suffix: taken(&mut cursor, |it| it.at = it.tokens.len()), ..header }
    }
}

/// Without the linkage.
impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Header { prefix, result, name, suffix, .. } = self;
        let parameters = self.parameters.iter();
        let parameters = parameters.map(|it| format!("{} {} {}", it.ty, it.attributes, it.name));
        let parameters = parameters.chain(self.is_variadic.then(|| "...".into())).join(", ");
        write!(f, "{prefix} {result} {name}({parameters}) {suffix}")
    }
}

/// The text that `read` steps over.
fn taken<'a>(cursor: &mut Cursor<'a>, read: impl FnOnce(&mut Cursor<'a>)) -> String {
    let (start, first) = (cursor.at, cursor.peek().span);
    read(cursor);
    let span = (cursor.at > start).then(|| first.to(cursor.previous().span));
    span.unwrap_or_default().of(cursor.text).to_str_lossy().into_owned()
}

fn blocks_of(module: &Module, definition: &Definition) -> Result<Vec<Block>, Error> {
    let (function, types) = module.typed_function(definition)?;
    let line = |id: InstId| {
        let (inst, name) = (&function[id], function.value_name(id).unwrap_or_default());
        let mut cursor = module.spanned(inst.span);
        cursor.at = if cursor.peek().tag == Tag::Local { 2 } else { 0 };
        let skip_operands = |it: &mut Cursor| {
            while !(it.is_done() || (it.sees(b',') && it.ahead(1).tag == Tag::Metadata)) {
                it.skip();
            }
        };
        let mut inputs = Vec::new();
        let text = if inst.kind == Kind::Phi {
            let input = |(value, from): (&Operand, &(BlockId, _))| {
                (function.text_at(value.span), function.label_text(from.0))
            };
            inputs.extend(inst.operands.iter().zip(&inst.labels).map(input));
            let head = taken(&mut cursor, |it| {
                while !it.is_done() && !it.sees_type() {
                    it.next();
                }
                drop(it.ty());
            });
            skip_operands(&mut cursor);
            head
        } else {
            taken(&mut cursor, skip_operands)
        };
        let attachments = taken(&mut cursor, |it| it.at = it.tokens.len());
        Line {
            name,
            ty: types[id.index()].as_ref().map(ToString::to_string),
            text,
            inputs,
            attachments,
        }
    };
    let block = |id: BlockId| Block {
        label: function.label_text(id),
        lines: function.instructions(id).map(line).collect(),
    };
    Ok((0..function.blocks.len() as u32).map(BlockId).map(block).collect())
}
