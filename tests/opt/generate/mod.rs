//! Random functions over every modelled operator.
//!
//! Terms grow from their results, so all are used. Few types, few constants and much reuse make
//! most of them foldable.

mod addresses;
mod arms;
mod branches;
mod floats;
mod integers;
mod loads;
mod loops;
mod numbers;
mod selects;
mod sequences;
mod stores;
mod vectors;

use fastrand::Rng;

use crate::interpret::floats::CLASSES;
use crate::interpret::{Lane, Layout, Type};
use addresses::Place;
pub use numbers::number;

/// What the functions of one module are made of, besides integers.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    pub name: &'static str,
    floats: bool,
    vectors: bool,
    flow: bool,
    pub memory: bool,
}

const INTEGERS: Family =
    Family { name: "integers", floats: false, vectors: false, flow: false, memory: false };

pub const FAMILIES: [Family; 8] = [
    INTEGERS,
    Family { name: "floats", floats: true, ..INTEGERS },
    Family { name: "vectors", vectors: true, ..INTEGERS },
    Family { name: "flow", flow: true, ..INTEGERS },
    Family { name: "float-vectors", floats: true, vectors: true, ..INTEGERS },
    Family { name: "mixed", floats: true, vectors: true, flow: true, ..INTEGERS },
    Family { name: "memory", memory: true, ..INTEGERS },
    Family { name: "memory-flow", flow: true, memory: true, ..INTEGERS },
];

/// The types, globals, callees and metadata that the functions share.
pub const DECLARATIONS: &str = include_str!("declarations.ll");

const ALIASING_TAGS: [[&str; 2]; 2] =
    [[", !tbaa !5", ", !tbaa !6"], [", !alias.scope !12", ", !noalias !12"]];
const WIDTHS: [u32; 14] = [1, 2, 3, 4, 5, 7, 8, 8, 13, 16, 32, 33, 64, 128];
/// Cost tables price only the widths of machines.
const COMMON_WIDTHS: [u32; 6] = [4, 8, 8, 16, 32, 64];

pub struct Generated {
    /// The function, after the globals that are its own.
    pub text: String,
    /// Whether a loop may take many turns and still end.
    pub runs_long: bool,
}

/// A function that shows some values to `@use` and returns one.
pub fn function(name: &str, mut family: Family, layout: Layout, rng: &mut Rng) -> Generated {
    if family.flow && family.floats {
        (family.floats, family.vectors) = (rng.bool(), rng.u8(..3) == 0);
    }
    let choices = if family.vectors || rng.bool() { &COMMON_WIDTHS[..] } else { &WIDTHS };
    let choices = if family.memory { &COMMON_WIDTHS[1..] } else { choices };
    let mut widths = [(); 2].map(|()| *rng.choice(choices).unwrap());
    let floats = [(); 2].map(|()| rng.choice([16, 16, 16, 32, 32, 32, 32, 64]).unwrap());
    let lanes = rng.choice([1, 2, 2, 2, 3, 4, 4, 4, 8, 16]).filter(|_| family.vectors);
    let shape = Type { lanes, ..Type::BOOL };
    let mut main = shape.integers(widths[0]);
    if family.floats {
        (widths[0], main) = (floats[0], shape.floats(floats[0]));
    }
    let mut builder = Builder {
        flag_odds: rng.choice([3, 6, 6, 50]).unwrap(),
        math: floats::usual_flags(rng),
        is_aligned: rng.u8(..3) > 0,
        noundef_odds: rng.choice([1, 4, 200, 200, 200]).unwrap(),
        tags: ALIASING_TAGS.get(rng.usize(..8)).copied(),
        rng,
        name,
        layout,
        family,
        widths,
        floats,
        main,
        lines: Vec::new(),
        scope: Vec::new(),
        constants: Vec::new(),
        pairs: Vec::new(),
        block: "entry".to_string(),
        blocks: 0,
        result: main,
        runs_long: false,
        places: Vec::new(),
        addresses: Vec::new(),
        indices: Vec::new(),
        marked: Vec::new(),
        tables: Vec::new(),
        results: Vec::new(),
        is_interrupting: false,
    };
    Generated { text: builder.function(), runs_long: builder.runs_long }
}

struct Builder<'a> {
    rng: &'a mut Rng,
    name: &'a str,
    layout: Layout,
    family: Family,
    /// The widths of integers and of floats.
    widths: [u32; 2],
    floats: [u32; 2],
    main: Type,
    result: Type,
    /// One flag in so many is set.
    flag_odds: u8,
    /// The fast-math flags that most instructions have.
    math: Vec<&'static str>,
    lines: Vec<String>,
    /// The values that dominate the end of `lines`.
    scope: Vec<(Type, String)>,
    constants: Vec<(Type, u128)>,
    /// What has been compared.
    pairs: Vec<(Type, [String; 2])>,
    block: String,
    blocks: usize,
    runs_long: bool,
    /// Whether accesses mostly claim the alignment of their type.
    is_aligned: bool,
    noundef_odds: u8,
    /// The metadata of two kinds of access that promise not to overlap.
    tags: Option<[&'static str; 2]>,
    /// What has been accessed, and the names that its addresses have.
    places: Vec<Place>,
    addresses: Vec<(Place, String)>,
    indices: Vec<(Type, String)>,
    /// The allocas that have lifetime markers.
    marked: Vec<String>,
    tables: Vec<String>,
    /// Values that are still to be shown.
    results: Vec<(Type, String)>,
    is_interrupting: bool,
}

impl Builder<'_> {
    fn function(&mut self) -> String {
        let main = self.main;
        let mut types = vec![main, main, main.integers(self.widths[1]), main.integers(1)];
        types.extend(self.family.floats.then_some(main.floats(self.floats[1])));
        types.extend(self.family.vectors.then_some([main.element(); 2]).into_iter().flatten());
        if self.family.memory {
            types.extend(vec![Type::POINTER; self.pick(&[1, 2, 2, 3])]);
        } else if self.family.flow {
            types.extend(self.one_in(2).then_some(main.element()));
            types.extend(self.one_in(10).then_some([Type::POINTER; 2]).into_iter().flatten());
        }
        let list: Vec<String> = types.into_iter().map(|ty| self.parameter(ty)).collect();
        self.result = match self.rng.u8(..8) {
            0 | 1 => main.integers(1),
            2 => main.integers(self.widths[0]),
            3 if self.family.memory => Type::POINTER,
            _ => main,
        };
        if self.one_in(3) {
            self.result = self.result.element();
        }
        let (ty, depth) = (self.result, self.pick(&[1, 1, 2, 2, 2, 3]));
        let value = match self.family.flow {
            _ if self.family.memory => self.with_memory(),
            true => self.control(ty, depth.min(2)),
            false => self.operation(ty, depth),
        };
        let promise = if self.one_in(4) { self.promise(ty, 4) } else { String::new() };
        let attribute = self.pick(&["", "", "mustprogress "]);
        let (list, body) = (list.join(", "), self.lines.join("\n  "));
        let (name, tables) = (self.name, self.tables.concat());
        let header = format!("{tables}define {promise}{ty} @{name}({list}) {attribute}{{");
        format!("{header}\nentry:\n  {body}\n  ret {ty} {value}\n}}\n")
    }

    fn one_in(&mut self, odds: u8) -> bool {
        self.rng.u8(..odds) == 0
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        self.rng.choice(options).unwrap().clone()
    }

    fn parameter(&mut self, ty: Type) -> String {
        let name = format!("%p{}", self.scope.len());
        self.scope.push((ty, name.clone()));
        let is_used = ty.is_pointer() && self.family.memory;
        format!("{ty} {}{name}", if is_used { self.pointer_promise() } else { self.promise(ty, 2) })
    }

    fn is_in_scope(&self, name: &str) -> bool {
        !name.starts_with('%') || self.scope.iter().any(|value| value.1 == name)
    }

    /// Attributes of a parameter or a result, with `noundef` once in `odds`.
    fn promise(&mut self, ty: Type, odds: u8) -> String {
        let noundef = if self.one_in(odds) { "noundef " } else { "" };
        if ty.is_float() && self.one_in(odds + 2) {
            let classes = ["nan", "nzero", self.pick(&CLASSES).0, self.pick(&CLASSES).0];
            let classes: Vec<&str> = classes.into_iter().filter(|_| self.rng.bool()).collect();
            let classes = if classes.is_empty() { "nan inf".into() } else { classes.join(" ") };
            return format!("{noundef}nofpclass({classes}) ");
        } else if ty == ty.integers(ty.width) && self.one_in(8) {
            let element = ty.element();
            let [start, end] = [(); 2].map(|()| element.spell(&[self.lane(element)]));
            if start != end {
                return format!("{noundef}range({element} {start}, {end}) ");
            }
        }
        noundef.to_string()
    }

    fn define(&mut self, ty: Type, text: String) -> String {
        let name = format!("%v{}", self.lines.len());
        self.lines.push(format!("{name} = {text}"));
        self.scope.push((ty, name.clone()));
        name
    }

    fn show(&mut self, ty: Type, value: &str) {
        let callee = if self.family.memory { "show" } else { "use" };
        self.lines.push(format!("call void (...) @{callee}({ty} {value})"));
    }

    fn lane(&mut self, ty: Type) -> Lane {
        let number = number(self.rng, ty, &self.constants);
        self.constants.push((ty.element(), number));
        Some(number)
    }

    fn constant(&mut self, ty: Type) -> String {
        let lane = self.lane(ty);
        self.near_splat(ty, lane)
    }

    /// A constant that mostly has `lane` everywhere.
    fn near_splat(&mut self, ty: Type, lane: Lane) -> String {
        if ty.lanes.is_none() {
            return ty.spell(&[lane]);
        } else if self.rng.bool() {
            return format!("splat ({} {})", ty.element(), ty.element().spell(&[lane]));
        }
        let (other_odds, poison_odds) = self.pick(&[(1, 200), (2, 200), (4, 8), (200, 3)]);
        let lanes: Vec<Lane> = (0..ty.count())
            .map(|_| if self.rng.u8(..poison_odds) == 0 { None } else { lane })
            .collect();
        let mut vary = |it: Lane| if self.one_in(other_odds) { it.and(self.lane(ty)) } else { it };
        let text = ty.spell(&lanes.into_iter().map(&mut vary).collect::<Vec<_>>());
        if self.one_in(5) { text.replace("poison", "undef") } else { text }
    }

    fn value(&mut self, ty: Type, depth: u32) -> String {
        let fitting: Vec<_> = self.scope.iter().filter(|value| value.0 == ty).collect();
        match self.rng.choice(fitting) {
            Some((_, name)) if depth == 0 || self.rng.u8(..4) == 0 => name.clone(),
            None if depth == 0 && self.family.memory => self.constant(ty),
            None if depth == 0 => self.reshaped(ty).unwrap_or_else(|| self.constant(ty)),
            _ => self.operation(ty, depth - 1),
        }
    }

    fn value_or_constant(&mut self, ty: Type, depth: u32) -> String {
        if self.rng.bool() { self.constant(ty) } else { self.value(ty, depth) }
    }

    /// Often the two sides of an earlier compare, or one of them.
    fn operands(&mut self, ty: Type, depth: u32) -> [String; 2] {
        let is_known = |name: &String| self.is_in_scope(name);
        let fitting = self.pairs.iter().filter(|it| it.0 == ty && it.1.iter().all(is_known));
        let earlier = self.rng.choice(fitting.collect::<Vec<_>>()).map(|it| it.1.clone());
        let [a, b] = match (earlier, self.rng.u8(..6)) {
            (Some(pair), 0 | 1) => pair,
            (Some([a, b]), 2 | 3) => {
                let kept = if b.starts_with('%') && self.rng.bool() { b } else { a };
                [kept, self.value_or_constant(ty, 0)]
            }
            _ => [self.value(ty, depth), self.value_or_constant(ty, depth)],
        };
        if self.one_in(if b.starts_with('%') { 3 } else { 8 }) { [b, a] } else { [a, b] }
    }

    fn flags(&mut self, flags: &[&str]) -> String {
        flags.iter().filter(|_| self.one_in(self.flag_odds)).map(|it| [" ", it].concat()).collect()
    }

    fn operation(&mut self, ty: Type, depth: u32) -> String {
        let is_stranger = ty.lanes != self.main.lanes;
        let name = match self.rng.u8(..40) {
            0..=2 if self.family.flow && self.blocks < 8 => self.control(ty, depth.min(1)),
            3..=16 if self.family.memory => self.out_of_memory(ty),
            3..=12 if self.family.vectors => self.crossing(ty, depth),
            13..=22 if self.family.vectors && is_stranger => self.crossing(ty, depth),
            23 => {
                let value = self.value(ty, depth);
                self.define(ty, format!("freeze {ty} {value}"))
            }
            24..=29 => self.select(ty, depth),
            32 | 33 if ty.width > 1 => self.clamp(ty, depth),
            30 | 31 => self.twins(ty, depth),
            _ if ty.is_float() => self.float(ty, depth),
            _ if self.family.floats && self.rng.bool() => self.about_floats(ty, depth),
            _ => self.integer(ty, depth),
        };
        if self.one_in(10) {
            self.show(ty, &name);
        }
        name
    }

    /// A call of `llvm.{op}`, whose name ends in the types `named`.
    fn call(&mut self, ty: Type, op: &str, named: &[Type], args: &[String]) -> String {
        let types: String = named.iter().map(|it| format!(".{}", it.mangled())).collect();
        let (flags, promise, args) = (self.math_flags(ty), self.promise(ty, 14), args.join(", "));
        self.define(ty, format!("tail call{flags} {promise}{ty} @llvm.{op}{types}({args})"))
    }
}
