//! Random functions over every modelled operator.
//!
//! Terms grow from their results, so all are used. Few types, few constants and much reuse make
//! most of them foldable.

mod branches;
mod floats;
mod integers;
mod loops;
mod numbers;
mod selects;
mod vectors;

use fastrand::Rng;

use crate::interpret::floats::CLASSES;
use crate::interpret::{Lane, Type};
pub use numbers::number;

/// What the functions of one module are made of, besides integers.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    pub name: &'static str,
    floats: bool,
    vectors: bool,
    flow: bool,
}

pub const FAMILIES: [Family; 6] = [
    Family { name: "integers", floats: false, vectors: false, flow: false },
    Family { name: "floats", floats: true, vectors: false, flow: false },
    Family { name: "vectors", floats: false, vectors: true, flow: false },
    Family { name: "flow", floats: false, vectors: false, flow: true },
    Family { name: "float-vectors", floats: true, vectors: true, flow: false },
    Family { name: "mixed", floats: true, vectors: true, flow: true },
];

/// What the functions call.
pub const DECLARATIONS: &str =
    "declare void @use(...) nounwind willreturn\ndeclare void @stop(i1)\n";

const WIDTHS: [u32; 14] = [1, 2, 3, 4, 5, 7, 8, 8, 13, 16, 32, 33, 64, 128];
/// Cost tables price only the widths of machines.
const COMMON_WIDTHS: [u32; 6] = [4, 8, 8, 16, 32, 64];

pub struct Generated {
    pub text: String,
    /// Whether a loop may take many turns and still end.
    pub runs_long: bool,
}

/// A function that shows some values to `@use` and returns one.
pub fn function(name: &str, mut family: Family, rng: &mut Rng) -> Generated {
    if family.flow && family.floats {
        (family.floats, family.vectors) = (rng.bool(), rng.u8(..3) == 0);
    }
    let choices = if family.vectors || rng.bool() { &COMMON_WIDTHS[..] } else { &WIDTHS };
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
        rng,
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
    };
    Generated { text: builder.function(name), runs_long: builder.runs_long }
}

struct Builder<'a> {
    rng: &'a mut Rng,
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
}

impl Builder<'_> {
    fn function(&mut self, name: &str) -> String {
        let main = self.main;
        let mut types = vec![main, main, main.integers(self.widths[1]), main.integers(1)];
        types.extend(self.family.floats.then_some(main.floats(self.floats[1])));
        types.extend(self.family.vectors.then_some([main.element(); 2]).into_iter().flatten());
        if self.family.flow {
            types.extend(self.one_in(2).then_some(main.element()));
            types.extend(self.one_in(10).then_some([Type::POINTER; 2]).into_iter().flatten());
        }
        let list: Vec<String> = types.into_iter().map(|ty| self.parameter(ty)).collect();
        self.result = match self.rng.u8(..8) {
            0 | 1 => main.integers(1),
            2 => main.integers(self.widths[0]),
            _ => main,
        };
        if self.one_in(3) {
            self.result = self.result.element();
        }
        let (ty, depth) = (self.result, self.pick(&[1, 1, 2, 2, 2, 3]));
        let value = match self.family.flow {
            true => self.control(ty, depth.min(2)),
            false => self.operation(ty, depth),
        };
        let promise = if self.one_in(4) { self.promise(ty, 4) } else { String::new() };
        let attribute = self.pick(&["", "", "mustprogress "]);
        let (list, body) = (list.join(", "), self.lines.join("\n  "));
        let header = format!("define {promise}{ty} @{name}({list}) {attribute}{{");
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
        format!("{ty} {}{name}", self.promise(ty, 2))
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
        self.lines.push(format!("call void (...) @use({ty} {value})"));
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
            None if depth == 0 => self.reshaped(ty).unwrap_or_else(|| self.constant(ty)),
            _ => self.operation(ty, depth - 1),
        }
    }

    fn value_or_constant(&mut self, ty: Type, depth: u32) -> String {
        if self.rng.bool() { self.constant(ty) } else { self.value(ty, depth) }
    }

    /// Often the two sides of an earlier compare, or one of them.
    fn operands(&mut self, ty: Type, depth: u32) -> [String; 2] {
        let is_known = |name: &String| {
            !name.starts_with('%') || self.scope.iter().any(|value| value.1 == *name)
        };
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
