//! Reads one function. Every line is read alike, as words, typed operands and labels.

use std::collections::HashMap;

use super::floats;
use super::types::{Kind, Lane, Type, Value, mask};

/// The attributes of a parameter or a result.
#[derive(Default)]
pub struct Promise {
    pub range: Option<(u128, u128)>,
    /// Of `nofpclass`, as `is.fpclass` numbers them.
    pub classes: u128,
    pub noundef: bool,
}

pub enum Source {
    Slot(usize),
    /// The second field has a bit for each lane that is undef.
    Constant(Value, u64),
}

pub struct Operand {
    pub ty: Type,
    pub source: Source,
    pub promise: Promise,
}

#[derive(Default)]
pub struct Instruction<'a> {
    pub slot: usize,
    /// The opcode, or the callee without `llvm.` and types.
    pub op: &'a str,
    /// Flags, the predicate and attributes.
    pub words: Vec<&'a str>,
    /// Of the result of a call or a cast.
    pub ty: Type,
    pub promise: Promise,
    pub operands: Vec<Operand>,
    pub labels: Vec<usize>,
}

impl Instruction<'_> {
    pub fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }
}

pub struct Function<'a> {
    pub(super) header: Instruction<'a>,
    pub(super) blocks: Vec<Vec<Instruction<'a>>>,
    pub(super) slots: usize,
}

impl<'a> Function<'a> {
    /// `text` goes from `define` to the closing brace. Every block has a label.
    pub fn read(text: &'a str) -> Function<'a> {
        let labels = text.lines().filter_map(|line| line.trim().strip_suffix(':'));
        let mut reader = Reader {
            label_to_block: labels.zip(0..).collect(),
            name_to_slot: HashMap::from([("", 0)]),
            tokens: Vec::new(),
        };
        // The cases of a `switch` may have lines of their own.
        let mut in_brackets = false;
        let lines = text.split(|c| {
            in_brackets ^= c == '[' || c == ']';
            c == '\n' && !in_brackets
        });
        let mut lines = lines.map(str::trim).filter(|it| !it.is_empty() && *it != "}");
        let header = reader.instruction(lines.next().unwrap().trim_end_matches('{'));
        let mut blocks: Vec<Vec<Instruction>> = Vec::new();
        for line in lines {
            match line.ends_with(':') {
                true => blocks.push(Vec::new()),
                false => blocks.last_mut().unwrap().push(reader.instruction(line)),
            }
        }
        Function { header, blocks, slots: reader.name_to_slot.len() }
    }

    pub fn parameters(&self) -> impl Iterator<Item = Type> {
        self.header.operands.iter().map(|it| it.ty)
    }

    pub fn result(&self) -> Type {
        self.header.ty
    }

    /// Every lane of every constant.
    pub fn constants(&self) -> Vec<(Type, u128)> {
        let mut all = Vec::new();
        for operand in self.blocks.iter().flatten().flat_map(|it| &it.operands) {
            if let Source::Constant(value, _) = &operand.source {
                all.extend(value.iter().flatten().map(|&bits| (operand.ty.element(), bits)));
            }
        }
        all
    }
}

struct Reader<'a> {
    label_to_block: HashMap<&'a str, usize>,
    name_to_slot: HashMap<&'a str, usize>,
    /// The rest of the line, last token first.
    tokens: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    fn instruction(&mut self, line: &'a str) -> Instruction<'a> {
        let (name, rest) = line.split_once(" = ").unwrap_or(("", line));
        let pieces = rest.split([' ', '\n', ',', '(', '[', ']', '{', '}', '>']);
        let pieces = pieces.flat_map(|piece| piece.split_inclusive([')', '<']));
        let pieces = pieces.flat_map(|it| it.strip_suffix(')').map_or([it, ""], |it| [it, ")"]));
        self.tokens = pieces.filter(|it| !it.is_empty()).rev().collect();
        let mut it = Instruction { slot: self.slot(name), op: self.next(), ..Default::default() };
        let (mut ty, mut promise) = (Type::default(), Promise::default());
        while let Some(&token) = self.tokens.last() {
            if it.op == "fcmp" && ty.width == 0 && matches!(token, "true" | "false") {
                it.words.push(self.next());
            } else if let Some(found) = self.ty() {
                ty = found;
                if it.ty.width == 0 || it.has("to") {
                    it.ty = ty;
                }
            } else if let Some(&block) = self.label_to_block.get(token.trim_start_matches('%')) {
                self.next();
                it.labels.push(block);
            } else if let Some(source) = self.source(ty) {
                it.operands.push(Operand { ty, source, promise: std::mem::take(&mut promise) });
            } else if let Some(callee) = self.next().strip_prefix('@') {
                let is_type = |at: &usize| {
                    let after = &callee.as_bytes()[at + 1..];
                    b"ifv".contains(&after[0]) && after.get(1).is_some_and(u8::is_ascii_digit)
                };
                let end = callee.match_indices('.').map(|it| it.0).find(is_type);
                it.op = callee[..end.unwrap_or(callee.len())].trim_start_matches("llvm.");
                it.promise = std::mem::take(&mut promise);
            } else if token != ")" && !self.promise(token, &mut promise) {
                it.words.push(token);
            }
        }
        it
    }

    fn next(&mut self) -> &'a str {
        self.tokens.pop().expect("the line goes on")
    }

    fn slot(&mut self, name: &'a str) -> usize {
        let fresh = self.name_to_slot.len();
        *self.name_to_slot.entry(name).or_insert(fresh)
    }

    fn ty(&mut self) -> Option<Type> {
        let ty = match self.tokens[..] {
            [.., "x", lanes, "<"] => {
                self.tokens.truncate(self.tokens.len() - 3);
                return Some(self.ty()?.times(lanes.parse().unwrap()));
            }
            [.., "half"] => Type::BOOL.floats(16),
            [.., "float"] => Type::BOOL.floats(32),
            [.., "double"] => Type::BOOL.floats(64),
            [.., "ptr"] => Type::POINTER,
            _ => Type::BOOL.integers(self.tokens.last()?.strip_prefix('i')?.parse().ok()?),
        };
        self.next();
        Some(ty)
    }

    fn promise(&mut self, word: &str, promise: &mut Promise) -> bool {
        match word {
            "noundef" => promise.noundef = true,
            "range" => {
                let ty = self.ty().unwrap();
                let [start, end] = [(); 2].map(|()| literal(ty, self.next()).flatten().unwrap());
                promise.range = Some((start, end));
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

    fn source(&mut self, ty: Type) -> Option<Source> {
        let words: Vec<&str> = match *self.tokens.last()? {
            name if name.starts_with('%') => {
                self.next();
                return Some(Source::Slot(self.slot(name)));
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
        let undef = words.iter().rev().fold(0, |all, &it| all << 1 | u64::from(it == "undef"));
        Some(Source::Constant(words.iter().map(|it| literal(ty, it).unwrap()).collect(), undef))
    }
}

fn literal(ty: Type, word: &str) -> Option<Lane> {
    Some(match word {
        "poison" | "undef" => None,
        "true" => Some(1),
        "false" | "null" | "zeroinitializer" => Some(0),
        _ if !word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => return None,
        _ if ty.kind == Kind::Float => Some(floats::parse(ty.width, word)),
        _ => Some(word.parse::<i128>().unwrap() as u128 & mask(ty.width)),
    })
}
