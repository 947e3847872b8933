//! Random functions on vectors, with the repetition that leaves something to optimize.

use fastrand::Rng;
use itertools::Itertools;

const BINARY: [&str; 18] = [
    "add",
    "add nsw",
    "add nuw",
    "sub",
    "sub nuw",
    "mul",
    "and",
    "or",
    "or disjoint",
    "xor",
    "shl",
    "shl nuw",
    "lshr",
    "lshr exact",
    "ashr",
    "udiv",
    "sdiv",
    "urem",
];
const EXTREMA: [&str; 4] = ["smin", "smax", "umin", "umax"];
const REDUCTIONS: [&str; 9] = ["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"];
const PREDICATES: [&str; 6] = ["eq", "ne", "ult", "ugt", "slt", "sge"];
const FLOAT_BINARY: [&str; 4] = ["fadd", "fsub", "fmul", "fdiv"];
const FLOAT_PREDICATES: [&str; 6] = ["olt", "ogt", "ule", "oeq", "une", "uno"];
const FLOATS: [&str; 9] =
    ["0.0", "-0.0", "1.0", "-1.0", "2.0", "0.5", "3.0", "0x7FF0000000000000", "0x7FF8000000000000"];

/// One lane stands for a scalar.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Type {
    lanes: usize,
    /// `None` for `float`.
    width: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Elements {
    Integers,
    /// Few and small enough for any proof.
    Nibbles,
    Floats,
}

type Value = (Type, String);

struct Generator<'r> {
    rng: &'r mut Rng,
    lines: Vec<String>,
    values: Vec<Value>,
    /// It is used again and again.
    favourite: usize,
}

impl Type {
    fn element(self) -> Type {
        Type { lanes: 1, ..self }
    }

    fn mangled(self) -> String {
        let element = self.width.map_or("f32".to_string(), |width| format!("i{width}"));
        if self.lanes == 1 { element } else { format!("v{}{element}", self.lanes) }
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.lanes, self.width) {
            (1, None) => write!(f, "float"),
            (1, Some(width)) => write!(f, "i{width}"),
            (lanes, _) => write!(f, "<{lanes} x {}>", self.element()),
        }
    }
}

/// A function that passes some of its values to `@use` and returns the last.
pub fn function(name: &str, rng: &mut Rng, elements: Elements) -> String {
    let (on_floats, is_small) = (elements == Elements::Floats, elements == Elements::Nibbles);
    let width = (!on_floats).then(|| [4, 8, 8, 16][rng.usize(..if is_small { 1 } else { 4 })]);
    let vector =
        Type { lanes: [2, 2, 3, 4, 4, 8][rng.usize(..if is_small { 3 } else { 6 })], width };
    let condition = Type { lanes: 1, width: Some(1) };
    let parameters = [vector, vector, vector.element(), vector.element(), condition];
    let values =
        parameters.iter().enumerate().map(|(at, &ty)| (ty, format!("%p{at}"))).collect_vec();
    let declare = |(ty, name): &Value| {
        format!("{ty} {}{name}", if rng.u8(..4) == 0 { "noundef " } else { "" })
    };
    let header = values.iter().map(declare).join(", ");
    let favourite = rng.usize(..1000);
    let mut generator = Generator { rng, lines: Vec::new(), values, favourite };
    let mut last = generator.values[0].clone();
    for _ in 0..generator.rng.usize(2..7) {
        last = generator.step(last);
        if generator.rng.u8(..10) == 0 {
            generator.lines.push(format!("call void (...) @use({} {})", last.0, last.1));
        }
    }
    let ((result, value), body) = (last, generator.lines.join("\n  "));
    format!("define {result} @{name}({header}) {{\nentry:\n  {body}\n  ret {result} {value}\n}}\n")
}

impl Generator<'_> {
    fn step(&mut self, last: Value) -> Value {
        let ty = last.0;
        match (ty.lanes, self.rng.u8(..16)) {
            (_, 0..=3) => self.binary(last, None),
            (_, 4) => self.select(last),
            (_, 5) if ty.width.is_some() => self.cast(last),
            (1, 6..=10) => {
                let vector = self.values.iter().rfind(|it| it.0.lanes > 1 && it.0.element() == ty);
                let Some(vector) = vector.cloned() else { return self.binary(last, None) };
                let lane = self.extract(&vector, None).1;
                self.binary(last, Some(lane))
            }
            (1, _) => {
                let vector = self.operand(Type { lanes: self.values[0].0.lanes, ..ty });
                self.insert((Type { lanes: self.values[0].0.lanes, ..ty }, vector), last.1, None)
            }
            (_, 6..=8) => {
                let (other, count) =
                    (self.operand(ty), [ty.lanes, ty.lanes, ty.lanes, 2, 4][self.rng.usize(..5)]);
                self.shuffle(last, other, count)
            }
            (_, 9) => {
                let operand = (ty, self.operand(ty));
                let other = self.binary(operand, None).1;
                self.shuffle(last, other, ty.lanes)
            }
            (_, 10) => self.extract(&last, None),
            (_, 11) => {
                let scalar = self.operand(ty.element());
                self.insert(last, scalar, None)
            }
            (_, 12) => self.lane_by_lane(last),
            (_, 13) => self.chain(last),
            (_, 14) if ty.width.is_some() => {
                let callee =
                    format!("@llvm.vector.reduce.{}.{}", self.pick(&REDUCTIONS), ty.mangled());
                self.emit(ty.element(), format!("call {} {callee}({ty} {})", ty.element(), last.1))
            }
            _ => self.ladder(last),
        }
    }

    fn binary(&mut self, (ty, a): Value, b: Option<String>) -> Value {
        let b = b.unwrap_or_else(|| self.operand(ty));
        let (a, b) = if self.rng.u8(..5) == 0 { (b, a) } else { (a, b) };
        let operation = match (ty.width, self.favourite % 4) {
            (None, _) if self.rng.u8(..6) == 0 => format!("fneg {ty} {a}"),
            (None, _) => format!("{} {ty} {a}, {b}", self.pick(&FLOAT_BINARY)),
            (_, 0) => format!(
                "call {ty} @llvm.{}.{}({ty} {a}, {ty} {b})",
                self.pick(&EXTREMA),
                ty.mangled()
            ),
            _ => format!("{} {ty} {a}, {b}", self.pick(&BINARY)),
        };
        self.emit(ty, operation)
    }

    fn select(&mut self, (ty, a): Value) -> Value {
        let (b, test) = (self.operand(ty), Type { width: Some(1), ..ty });
        let compare = match ty.width {
            None => format!("fcmp {}", self.pick(&FLOAT_PREDICATES)),
            _ => format!("icmp {}", self.pick(&PREDICATES)),
        };
        let (test, condition) = match self.rng.u8(..4) {
            0 => self.values[4].clone(),
            1 if ty.width.is_some() => return self.emit(test, format!("{compare} {ty} {a}, {b}")),
            _ => self.emit(test, format!("{compare} {ty} {a}, {b}")),
        };
        let other = if self.rng.bool() { b } else { self.operand(ty) };
        self.emit(ty, format!("select {test} {condition}, {ty} {a}, {ty} {other}"))
    }

    fn cast(&mut self, (ty, value): Value) -> Value {
        let (from, width) = (ty.width.unwrap(), [1, 4, 8, 16, 32][self.rng.usize(..5)]);
        let bits = from as usize * ty.lanes;
        let (opcode, to) = match self.rng.u8(..3) {
            0 if width != from => {
                let opcode = if width < from { "trunc" } else { self.pick(&["zext", "sext"]) };
                (opcode, Type { width: Some(width), ..ty })
            }
            1 if bits.is_multiple_of(width as usize) && bits / width as usize <= 16 => {
                ("bitcast", Type { lanes: bits / width as usize, width: Some(width) })
            }
            _ if bits <= 64 && ty.lanes > 1 => {
                ("bitcast", Type { lanes: 1, width: Some(bits as u32) })
            }
            _ => return self.emit(ty, format!("freeze {ty} {value}")),
        };
        self.emit(to, format!("{opcode} {ty} {value} to {to}"))
    }

    fn shuffle(&mut self, (ty, a): Value, b: String, count: usize) -> Value {
        let style = self.rng.u8(..4);
        let mut lane = |at: usize| match style {
            _ if self.rng.u8(..12) == 0 => None,
            0 => Some(self.rng.usize(..2 * ty.lanes)),
            1 => Some(self.rng.usize(..ty.lanes)),
            _ => Some(at % ty.lanes + ty.lanes * self.rng.usize(..2)),
        };
        let mask = (0..count).map(&mut lane).collect_vec();
        self.moved((ty, a), &b, &mask)
    }

    fn moved(&mut self, (ty, a): Value, b: &str, mask: &[Option<usize>]) -> Value {
        let lanes =
            mask.iter().map(|it| it.map_or("i32 poison".to_string(), |it| format!("i32 {it}")));
        let mask_text = format!("<{} x i32> <{}>", mask.len(), { lanes }.join(", "));
        self.emit(
            Type { lanes: mask.len(), ..ty },
            format!("shufflevector {ty} {a}, {ty} {b}, {mask_text}"),
        )
    }

    fn extract(&mut self, (ty, vector): &Value, lane: Option<usize>) -> Value {
        let index = self.index(*ty, lane);
        self.emit(ty.element(), format!("extractelement {ty} {vector}, {index}"))
    }

    fn insert(&mut self, (ty, vector): Value, scalar: String, lane: Option<usize>) -> Value {
        let index = self.index(ty, lane);
        self.emit(ty, format!("insertelement {ty} {vector}, {} {scalar}, {index}", ty.element()))
    }

    fn index(&mut self, ty: Type, lane: Option<usize>) -> String {
        let (key, variable) = &self.values[2];
        match (lane, self.rng.u8(..16)) {
            (None, 0 | 1) if key.width.is_some() => format!("{key} {variable}"),
            (None, 2) => format!("i32 {}", ty.lanes),
            _ => format!("i32 {}", lane.unwrap_or_else(|| self.rng.usize(..ty.lanes))),
        }
    }

    /// Scalar code for what is nearly one vector instruction.
    fn lane_by_lane(&mut self, vector: Value) -> Value {
        let (other, mut built) = ((vector.0, self.operand(vector.0)), vector.clone());
        for lane in 0..vector.0.lanes.min(4) {
            let [a, b] = [&vector, &other].map(|it| self.extract(it, Some(lane)));
            let scalar = self.binary(a, Some(b.1)).1;
            built = self.insert(built, scalar, Some(lane));
        }
        built
    }

    fn chain(&mut self, vector: Value) -> Value {
        let first = self.extract(&vector, Some(0));
        (1..vector.0.lanes).fold(first, |sum, lane| {
            let lane = Some(lane).filter(|_| self.rng.u8(..8) > 0);
            let next = self.extract(&vector, lane).1;
            self.binary(sum, Some(next))
        })
    }

    fn ladder(&mut self, mut vector: Value) -> Value {
        let lanes = vector.0.lanes;
        for half in [8, 4, 2, 1].into_iter().filter(|&half| 2 * half <= lanes) {
            let lane = |at: usize| (at < half).then_some(at + half);
            let mask = (0..lanes).map(lane).collect_vec();
            let upper = self.moved(vector.clone(), "poison", &mask).1;
            vector = self.binary(vector, Some(upper));
        }
        self.extract(&vector, Some(0))
    }

    fn operand(&mut self, ty: Type) -> String {
        let known = self.values.iter().filter(|it| it.0 == ty).collect_vec();
        if !known.is_empty() && self.rng.bool() {
            return known[self.rng.usize(..known.len())].1.clone();
        }
        let (first, style) = (self.number(ty), self.rng.u8(..4));
        if ty.lanes == 1 {
            return first;
        }
        let mut lane = |_| match style {
            0 | 1 if self.rng.u8(..8) == 0 => "poison".to_string(),
            1 | 2 => self.number(ty),
            _ => first.clone(),
        };
        format!("<{}>", (0..ty.lanes).map(|at| format!("{} {}", ty.element(), lane(at))).join(", "))
    }

    fn number(&mut self, ty: Type) -> String {
        let Some(width) = ty.width else {
            return FLOATS[self.rng.usize(..FLOATS.len())].to_string();
        };
        let top = 1 << (width - 1);
        let number =
            [0, 1, 1, 2, 3, 4, u128::MAX, top, top - 1, self.rng.u128(..)][self.rng.usize(..10)];
        (((number << (128 - width)) as i128) >> (128 - width)).to_string()
    }

    fn pick(&mut self, names: &[&'static str]) -> &'static str {
        let at = if self.rng.u8(..6) == 0 { self.rng.usize(..) } else { self.favourite / 4 };
        names[at % names.len()]
    }

    fn emit(&mut self, ty: Type, operation: String) -> Value {
        let name = format!("%v{}", self.values.len());
        self.lines.push(format!("{name} = {operation}"));
        self.values.push((ty, name.clone()));
        (ty, name)
    }
}
