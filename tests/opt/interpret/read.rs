//! Reads one function. Every line is read alike, as words, typed operands and labels.

use std::collections::HashMap;

use super::floats;
use super::memory::tag;
use super::module::{Module, Object, Storage};
use super::shapes::{Layout, Shape, eat};
use super::types::{Held, Type, literal, mask};

/// The operators that a constant may have.
const EXPRESSIONS: [&str; 8] =
    ["getelementptr", "inttoptr", "ptrtoint", "ptrtoaddr", "trunc", "add", "sub", "xor"];
const FLAGS: [&str; 4] = ["inbounds ", "nusw ", "nuw ", "nsw "];
/// The token that stands for such a constant.
const EXPRESSION: &str = "$";

/// The attributes of a parameter or a result, or the metadata of a load.
#[derive(Default)]
pub struct Promise {
    pub ranges: Vec<(u128, u128)>,
    /// Of `nofpclass`, as `is.fpclass` numbers them.
    pub classes: u128,
    pub noundef: bool,
    pub nonnull: bool,
    pub noalias: bool,
    pub alignment: u64,
    /// How many are dereferenceable.
    pub bytes: u64,
    pub may_be_null: bool,
}

pub enum Source<'a> {
    Slot(usize),
    Constant(Held),
    Global(&'a str),
    Expression(Box<Instruction<'a>>),
}

pub struct Operand<'a> {
    pub ty: Type,
    pub source: Source<'a>,
    pub promise: Promise,
}

#[derive(Default)]
pub struct Instruction<'a> {
    pub name: &'a str,
    pub slot: usize,
    /// The opcode, or the callee without `llvm.` and types.
    pub op: &'a str,
    /// Flags, the predicate and attributes.
    pub words: Vec<&'a str>,
    /// Of the result of a call or a cast, or of what is loaded or stored.
    pub ty: Type,
    /// What an `alloca` holds, or a `getelementptr` steps through.
    pub shape: Option<Shape>,
    pub alignment: u64,
    /// What an access promises about aliasing.
    pub tags: u8,
    /// Whether an `alloca` waits for a `lifetime.start`.
    pub has_lifetime: bool,
    pub promise: Promise,
    pub operands: Vec<Operand<'a>>,
    pub labels: Vec<usize>,
}

impl Promise {
    /// Whether some values become poison.
    pub fn limits_values(&self) -> bool {
        !self.ranges.is_empty() || self.classes != 0 || self.nonnull || self.alignment > 1
    }
}

impl Instruction<'_> {
    pub fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }
}

pub struct Function<'a> {
    pub layout: Layout,
    /// Its allocas, and the globals that it names.
    pub objects: Vec<Object<'a>>,
    pub(super) header: Instruction<'a>,
    pub(super) blocks: Vec<Vec<Instruction<'a>>>,
    pub(super) slots: usize,
}

impl<'a> Function<'a> {
    /// `text` goes from `define` to the closing brace. Every block has a label.
    pub fn read(text: &'a str, module: &Module<'a>) -> Function<'a> {
        // The cases of a `switch` may have lines of their own.
        let mut in_brackets = false;
        let lines = text.split(|c| {
            in_brackets ^= c == '[' || c == ']';
            c == '\n' && !in_brackets
        });
        let lines = lines.map(|line| line.split(';').next().unwrap().trim());
        let lines: Vec<&str> = lines.filter(|it| !it.is_empty() && *it != "}").collect();
        let mut reader = Reader {
            module,
            label_to_block: lines.iter().filter_map(|it| it.strip_suffix(':')).zip(0..).collect(),
            name_to_slot: HashMap::from([("", 0)]),
            objects: Vec::new(),
            tokens: Vec::new(),
        };
        let header = reader.line(lines[0].trim_end_matches('{'));
        let mut blocks: Vec<Vec<Instruction>> = Vec::new();
        for line in &lines[1..] {
            if line.ends_with(':') {
                blocks.push(Vec::new());
                continue;
            }
            let mut it = reader.line(line);
            let starts = |line: &&str| {
                line.contains("lifetime.start") && line.contains(&format!(" {})", it.name))
            };
            it.has_lifetime = it.op == "alloca" && lines.iter().any(starts);
            blocks.last_mut().unwrap().push(it);
        }
        let (layout, slots) = (module.layout, reader.name_to_slot.len());
        Function { layout, objects: reader.objects, header, blocks, slots }
    }

    pub fn parameters(&self) -> impl Iterator<Item = Type> {
        self.header.operands.iter().map(|it| it.ty)
    }

    pub fn result(&self) -> Type {
        self.header.ty
    }

    /// Whether it does more with pointers than to compare them and choose between them.
    pub fn has_memory(&self) -> bool {
        let uses = |it: &Instruction| {
            !["icmp", "select", "phi"].contains(&it.op)
                && it.operands.iter().any(|operand| operand.ty.is_pointer())
        };
        self.blocks.iter().flatten().any(uses)
            || !self.objects.is_empty()
            || self.header.operands.iter().any(|it| it.promise.bytes > 0)
    }

    pub fn loads_pointers(&self) -> bool {
        self.blocks.iter().flatten().any(|it| it.op == "load" && it.ty.is_pointer())
    }

    /// Every lane of every constant.
    pub fn constants(&self) -> Vec<(Type, u128)> {
        let mut all = Vec::new();
        for operand in self.blocks.iter().flatten().flat_map(|it| &it.operands) {
            if let Source::Constant(value) = &operand.source {
                all.extend(value.lanes.iter().flatten().map(|&bits| (operand.ty.element(), bits)));
            }
        }
        all
    }
}

struct Reader<'a, 'module> {
    module: &'module Module<'a>,
    label_to_block: HashMap<&'a str, usize>,
    name_to_slot: HashMap<&'a str, usize>,
    objects: Vec<Object<'a>>,
    /// The rest of the line, last token first.
    tokens: Vec<&'a str>,
}

impl<'a> Reader<'a, '_> {
    fn line(&mut self, line: &'a str) -> Instruction<'a> {
        let (name, rest) = line.split_once(" = ").unwrap_or(("", line));
        let mut parts = rest.split(", !");
        let (op, rest) = parts.next().map(|it| it.split_once(' ').unwrap_or((it, ""))).unwrap();
        let mut it = Instruction { name, slot: self.slot(name), ..self.instruction(op, rest) };
        for (kind, node) in parts.filter_map(|it| it.split_once(' ')) {
            self.attach(&mut it, kind, node);
        }
        if let ("alloca", Some(shape)) = (it.op, &it.shape) {
            let (size, alignment) = (self.module.layout.size(shape), it.alignment);
            self.objects.push(Object {
                name,
                storage: Storage::Stack,
                size,
                alignment,
                bytes: None,
            });
        }
        it
    }

    fn instruction(&mut self, op: &'a str, mut rest: &'a str) -> Instruction<'a> {
        let mut it = Instruction { op, ..Default::default() };
        if matches!(op, "alloca" | "getelementptr") {
            it.words.extend(FLAGS.iter().filter(|flag| eat(&mut rest, flag)).map(|it| it.trim()));
            eat(&mut rest, "(");
            it.shape = Some(Shape::read(&mut rest, &self.module.name_to_type));
        }
        let (mut tokens, mut expressions) = (Vec::new(), Vec::new());
        while let Some((before, op, operands, after)) = expression(rest) {
            tokens.extend(words(before).chain([EXPRESSION]));
            expressions.insert(0, self.instruction(op, operands));
            rest = after;
        }
        tokens.extend(words(rest));
        self.tokens = tokens.into_iter().rev().collect();
        let (mut ty, mut promise) = (Type::default(), Promise::default());
        while let Some(&token) = self.tokens.last() {
            let label = token.strip_prefix('%').and_then(|it| self.label_to_block.get(it)).copied();
            if it.op == "fcmp" && ty.width == 0 && matches!(token, "true" | "false") {
                it.words.push(self.next());
            } else if let Some(found) = self.ty() {
                ty = found;
                if it.ty.width == 0 || it.has("to") {
                    it.ty = ty;
                }
            } else if let Some(block) = label {
                self.next();
                it.labels.push(block);
            } else if token.starts_with('@') && matches!(it.op, "call" | "tail" | "define") {
                it.op = callee(self.next());
                it.promise = std::mem::take(&mut promise);
            } else if let Some(source) = self.source(ty, &mut expressions) {
                it.operands.push(Operand { ty, source, promise: std::mem::take(&mut promise) });
            } else if self.next() != ")" && !self.promise(token, &mut promise) {
                it.words.push(token);
            }
        }
        it.alignment = promise.alignment.max(1);
        if let ("shufflevector", [.., Operand { source: Source::Constant(mask), .. }]) =
            (it.op, &mut it.operands[..])
        {
            let lanes = mask.lanes.iter().enumerate();
            *mask = Held::of(lanes.map(|(at, it)| it.filter(|_| mask.undef(at) == 0)).collect());
        }
        it
    }

    fn attach(&self, it: &mut Instruction, kind: &str, node: &str) {
        let number = |operand: &str| {
            let (ty, word) = operand.split_once(' ').unwrap();
            literal(Type::named(ty).unwrap(), word).flatten().unwrap()
        };
        let (operands, promise) = (self.module.node(node), &mut it.promise);
        match kind {
            "range" => {
                promise.ranges =
                    operands.chunks(2).map(|it| (number(it[0]), number(it[1]))).collect();
            }
            "noundef" => promise.noundef = true,
            "nonnull" => promise.nonnull = true,
            "align" => promise.alignment = number(operands[0]) as u64,
            "dereferenceable" | "dereferenceable_or_null" => {
                promise.bytes = number(operands[0]) as u64;
                promise.may_be_null = kind.ends_with("null");
            }
            "tbaa" => match self.module.node(operands[1])[0] {
                "!\"first\"" => it.tags |= tag::FIRST_TYPE,
                "!\"second\"" => it.tags |= tag::SECOND_TYPE,
                _ => {}
            },
            // There is one scope, so a list has it or is empty.
            "alias.scope" if operands != [""] => it.tags |= tag::IN_SCOPE,
            "noalias" if operands != [""] => it.tags |= tag::APART_FROM_SCOPE,
            "invariant.load" => it.tags |= tag::INVARIANT,
            _ => {}
        }
    }

    fn next(&mut self) -> &'a str {
        self.tokens.pop().expect("the line goes on")
    }

    fn slot(&mut self, name: &'a str) -> usize {
        let fresh = self.name_to_slot.len();
        *self.name_to_slot.entry(name).or_insert(fresh)
    }

    fn ty(&mut self) -> Option<Type> {
        if let [.., "x", lanes, "<"] = self.tokens[..] {
            self.tokens.truncate(self.tokens.len() - 3);
            return Some(self.ty()?.times(lanes.parse().unwrap()));
        }
        let ty = Type::named(self.tokens.last()?)?;
        self.next();
        Some(ty)
    }

    fn promise(&mut self, word: &str, promise: &mut Promise) -> bool {
        match word {
            "noundef" => promise.noundef = true,
            "nonnull" => promise.nonnull = true,
            "noalias" => promise.noalias = true,
            "align" => promise.alignment = self.next().parse().unwrap(),
            "dereferenceable" | "dereferenceable_or_null" => {
                promise.may_be_null = word.ends_with("null") && promise.bytes == 0;
                promise.bytes = promise.bytes.max(self.next().parse().unwrap());
            }
            "range" => {
                let ty = self.ty().unwrap();
                let [start, end] = [(); 2].map(|()| literal(ty, self.next()).flatten().unwrap());
                promise.ranges.push((start, end));
            }
            "nofpclass" => {
                while let Some(name) = self.tokens.pop().filter(|&it| it != ")") {
                    promise.classes |= floats::CLASSES.iter().find(|it| it.0 == name).unwrap().1;
                }
            }
            _ => return false,
        }
        true
    }

    fn source(&mut self, ty: Type, expressions: &mut Vec<Instruction<'a>>) -> Option<Source<'a>> {
        let words: Vec<&str> = match *self.tokens.last()? {
            name if name.starts_with('%') => {
                self.next();
                return Some(Source::Slot(self.slot(name)));
            }
            name if name.starts_with('@') => {
                if self.objects.iter().all(|it| it.name != name) {
                    self.objects.push(self.module.global(name));
                }
                return Some(Source::Global(self.next()));
            }
            EXPRESSION => {
                self.next();
                return expressions.pop().map(Box::new).map(Source::Expression);
            }
            "<" => {
                self.next();
                (0..ty.count()).map(|_| [self.next(), self.next()][1]).collect()
            }
            "splat" => vec![[self.next(), self.next(), self.next()][2]; ty.count() as usize],
            word => {
                literal(ty, word)?;
                vec![self.next(); ty.count() as usize]
            }
        };
        let lane = |&word: &&str| match word {
            "undef" => (Some(0), mask(self.module.layout.width(ty))),
            _ => (literal(ty, word).unwrap(), 0),
        };
        Some(Source::Constant(words.iter().map(lane).collect()))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split([' ', '\n', ',', '(', '[', ']', '{', '}', '>']);
    let pieces = pieces.flat_map(|piece| piece.split_inclusive([')', '<']));
    let pieces = pieces.flat_map(|it| it.strip_suffix(')').map_or([it, ""], |it| [it, ")"]));
    pieces.filter(|it| !it.is_empty())
}

/// The text before the first constant expression, its operator, its operands and what follows it.
fn expression(text: &str) -> Option<(&str, &str, &str, &str)> {
    let find = |op: &'static str| Some((text.find(&format!(" {op} "))?, op));
    let (start, op) = EXPRESSIONS
        .into_iter()
        .filter_map(find)
        .filter(|it| {
            let mut rest = &text[it.0 + 1 + it.1.len()..];
            FLAGS.iter().for_each(|flag| _ = eat(&mut rest, flag));
            eat(&mut rest, "(")
        })
        .min()?;
    let (rest, mut depth) = (&text[start + 1 + op.len()..], 0);
    let end = rest.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ')' && depth == 0
    })?;
    Some((&text[..start], op, &rest[..end], &rest[end + 1..]))
}

/// Without `@`, `llvm.` and the types in the name.
fn callee(name: &str) -> &str {
    let is_type = |at: &usize| {
        let after = &name.as_bytes()[at + 1..];
        b"ifvp".contains(&after[0]) && after.get(1).is_some_and(u8::is_ascii_digit)
    };
    let end = name.match_indices('.').map(|it| it.0).find(is_type);
    name[1..end.unwrap_or(name.len())].trim_start_matches("llvm.")
}
