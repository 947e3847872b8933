//! Random functions over every modelled operator.
//!
//! Terms grow from their results, so all are used. Few widths, few constants and much reuse make
//! most of them foldable.

use fastrand::Rng;

use crate::interpret::{mask, signed};

const WIDTHS: [u32; 14] = [1, 2, 3, 4, 5, 7, 8, 8, 13, 16, 32, 33, 64, 128];
const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
const WRAPS: &[&str] = &["nuw", "nsw"];
const BINARY: [(&str, &[&str]); 17] = [
    ("add", WRAPS),
    ("add", WRAPS),
    ("sub", WRAPS),
    ("sub", WRAPS),
    ("mul", WRAPS),
    ("shl", WRAPS),
    ("lshr", &["exact"]),
    ("ashr", &["exact"]),
    ("udiv", &["exact"]),
    ("sdiv", &["exact"]),
    ("urem", &[]),
    ("srem", &[]),
    ("and", &[]),
    ("and", &[]),
    ("or", &["disjoint"]),
    ("xor", &[]),
    ("xor", &[]),
];
const MIN_MAX: [&str; 4] = ["smin", "smax", "umin", "umax"];
const SATURATING: [&str; 6] =
    ["sadd.sat", "uadd.sat", "ssub.sat", "usub.sat", "sshl.sat", "ushl.sat"];
const CHECKED: [&str; 6] = ["sadd", "uadd", "ssub", "usub", "smul", "umul"];

pub struct Generated {
    pub text: String,
    pub parameters: Vec<u32>,
    pub width: u32,
    /// The constants in the text, which make telling inputs.
    pub constants: Vec<u128>,
}

/// A function that stores some values to `@sink` and returns one.
pub fn function(name: &str, rng: &mut Rng) -> Generated {
    let widths = [(); 2].map(|()| rng.choice(WIDTHS).unwrap());
    let parameters = vec![widths[0], widths[0], widths[1], 1];
    let mut builder = Builder {
        rng,
        widths,
        lines: Vec::new(),
        scope: Vec::new(),
        constants: Vec::new(),
        block: "entry".to_string(),
    };
    let list: Vec<String> = parameters.iter().map(|&width| builder.parameter(width)).collect();
    let width = if builder.rng.u8(..4) == 0 { 1 } else { widths[0] };
    let result = match builder.rng.u8(..10) {
        0..=2 => builder.diamond(width),
        3 => builder.repeat(width),
        4 => {
            let fact = builder.compare(1);
            builder.lines.push(format!("call void @llvm.assume(i1 {fact})"));
            builder.operation(width, 2)
        }
        _ => {
            let depth = builder.rng.u32(1..4);
            builder.operation(width, depth)
        }
    };
    let (list, body) = (list.join(", "), builder.lines.join("\n  "));
    let text = format!(
        "define i{width} @{name}({list}) {{\nentry:\n  {body}\n  ret i{width} {result}\n}}\n"
    );
    Generated { text, parameters, width, constants: builder.constants }
}

/// A number that is likely to be a corner, or close to one of `known`.
pub fn number(rng: &mut Rng, width: u32, known: &[u128]) -> u128 {
    let (power, nudge) = (1u128 << rng.u32(..width), rng.choice([0, 0, 1, u128::MAX]).unwrap());
    let number = match (rng.u8(..10), rng.choice(known)) {
        (0..=2, Some(other)) => other.wrapping_add(nudge),
        (3, Some(other)) => other.wrapping_neg().wrapping_add(nudge),
        (0 | 4, _) => nudge,
        (1 | 5, _) => power.wrapping_add(nudge),
        (6, _) => (1u128 << (width - 1)).wrapping_add(nudge),
        (7, _) => rng.u128(..=u128::from(width)),
        (8, _) => power.wrapping_neg(),
        _ => rng.u128(..),
    };
    number & mask(width)
}

struct Builder<'a> {
    rng: &'a mut Rng,
    widths: [u32; 2],
    lines: Vec<String>,
    /// The values that dominate the end of `lines`.
    scope: Vec<(u32, String)>,
    constants: Vec<u128>,
    block: String,
}

impl Builder<'_> {
    fn parameter(&mut self, width: u32) -> String {
        let name = format!("%p{}", self.scope.len());
        self.scope.push((width, name.clone()));
        let noundef = if self.rng.bool() { "noundef " } else { "" };
        format!("i{width} {noundef}{}{name}", self.range(width))
    }

    fn range(&mut self, width: u32) -> String {
        if self.rng.u8(..8) > 0 {
            return String::new();
        }
        let (start, end) = (self.constant(width), self.constant(width));
        if start == end { String::new() } else { format!("range(i{width} {start}, {end}) ") }
    }

    fn diamond(&mut self, width: u32) -> String {
        let condition = self.value(1, 2);
        self.lines.push(format!("br i1 {condition}, label %yes, label %no"));
        let shared = self.scope.len();
        let arms = ["yes", "no"].map(|label| {
            self.start(label);
            let value = self.operation(width, 1);
            self.lines.push("br label %join".to_string());
            self.scope.truncate(shared);
            format!("[ {value}, %{label} ]")
        });
        self.start("join");
        let phi = self.define(width, format!("phi i{width} {}", arms.join(", ")));
        self.mix(width, &phi)
    }

    fn repeat(&mut self, width: u32) -> String {
        let first = self.value(width, 2);
        let from = self.block.clone();
        self.lines.push("br label %loop".to_string());
        self.start("loop");
        self.lines.push(format!("%count = phi i8 [ 0, %{from} ], [ %more, %loop ]"));
        let carried = format!("phi i{width} [ {first}, %{from} ], [ %next, %loop ]");
        let carried = self.define(width, carried);
        let term = self.operation(width, 2);
        self.lines.extend([
            format!("%next = add i{width} {carried}, {term}"),
            "%more = add nuw i8 %count, 1".to_string(),
            "%done = icmp eq i8 %more, 3".to_string(),
            "br i1 %done, label %exit, label %loop".to_string(),
        ]);
        self.start("exit");
        self.mix(width, "%next")
    }

    fn mix(&mut self, width: u32, value: &str) -> String {
        let other = self.value(width, 2);
        self.define(width, format!("xor i{width} {value}, {other}"))
    }

    fn start(&mut self, label: &str) {
        self.lines.push(format!("{label}:"));
        self.block = label.to_string();
    }

    fn define(&mut self, width: u32, text: String) -> String {
        let name = format!("%v{}", self.lines.len());
        self.lines.push(format!("{name} = {text}"));
        self.scope.push((width, name.clone()));
        name
    }

    fn constant(&mut self, width: u32) -> String {
        let number = number(self.rng, width, &self.constants);
        self.constants.push(number);
        signed(width, number).to_string()
    }

    fn value(&mut self, width: u32, depth: u32) -> String {
        let fitting: Vec<_> = self.scope.iter().filter(|value| value.0 == width).collect();
        match self.rng.choice(fitting) {
            Some((_, name)) if depth == 0 || self.rng.u8(..4) == 0 => name.clone(),
            None if depth == 0 => self.constant(width),
            _ => self.operation(width, depth - 1),
        }
    }

    fn value_or_constant(&mut self, width: u32, depth: u32) -> String {
        if self.rng.bool() { self.constant(width) } else { self.value(width, depth) }
    }

    fn operands(&mut self, width: u32, depth: u32) -> (String, String) {
        let pair = (self.value(width, depth), self.value_or_constant(width, depth));
        if self.rng.u8(..6) == 0 { (pair.1, pair.0) } else { pair }
    }

    fn flags(&mut self, flags: &[&str]) -> String {
        flags.iter().filter(|_| self.rng.u8(..4) == 0).map(|flag| [" ", flag].concat()).collect()
    }

    fn operation(&mut self, width: u32, depth: u32) -> String {
        let name = match self.rng.u8(..24) {
            0..=11 if width == 1 => self.compare(depth),
            0..=8 | 12 | 13 => self.binary(width, depth),
            9..=11 => self.cast(width, depth),
            14..=16 => self.select(width, depth),
            17 => {
                let value = self.value(width, depth);
                self.define(width, format!("freeze i{width} {value}"))
            }
            18 => self.checked(width, depth),
            _ => self.intrinsic(width, depth),
        };
        if self.rng.u8(..10) == 0 {
            self.lines.push(format!("store volatile i{width} {name}, ptr @sink"));
        }
        name
    }

    fn binary(&mut self, width: u32, depth: u32) -> String {
        let (op, flags) = self.rng.choice(BINARY).unwrap();
        let ((a, mut b), flags) = (self.operands(width, depth), self.flags(flags));
        if op.contains("sh") && self.rng.bool() {
            b = self.rng.u32(..width).to_string();
        }
        self.define(width, format!("{op}{flags} i{width} {a}, {b}"))
    }

    fn compare(&mut self, depth: u32) -> String {
        let width = self.widths[usize::from(self.rng.u8(..4) == 0)];
        let (a, b) = self.operands(width, depth);
        self.compare_these(width, &a, &b)
    }

    fn compare_these(&mut self, width: u32, a: &str, b: &str) -> String {
        let (flags, predicate) = (self.flags(&["samesign"]), self.rng.choice(PREDICATES).unwrap());
        self.define(1, format!("icmp{flags} {predicate} i{width} {a}, {b}"))
    }

    fn select(&mut self, width: u32, depth: u32) -> String {
        let (a, b) = self.operands(width, depth);
        let condition = if self.rng.u8(..3) == 0 {
            self.compare_these(width, &a, &b)
        } else {
            self.value(1, depth)
        };
        self.define(width, format!("select i1 {condition}, i{width} {a}, i{width} {b}"))
    }

    fn cast(&mut self, width: u32, depth: u32) -> String {
        let sources = [self.widths[0], self.widths[1], 1].into_iter().filter(|&it| it != width);
        let Some(from) = self.rng.choice(sources.collect::<Vec<_>>()) else {
            return self.binary(width, depth);
        };
        let (op, flags) = match (from > width, self.rng.bool()) {
            (true, _) => ("trunc", WRAPS),
            (false, true) => ("zext", &["nneg"][..]),
            (false, false) => ("sext", &[][..]),
        };
        let (value, flags) = (self.value(from, depth), self.flags(flags));
        self.define(width, format!("{op}{flags} i{from} {value} to i{width}"))
    }

    fn checked(&mut self, width: u32, depth: u32) -> String {
        let from = if width == 1 { self.widths[0] } else { width };
        let ((a, b), op) = (self.operands(from, depth), self.rng.choice(CHECKED).unwrap());
        let pair = format!("{{ i{from}, i1 }}");
        let call =
            format!("call {pair} @llvm.{op}.with.overflow.i{from}(i{from} {a}, i{from} {b})");
        let call = self.define(0, call);
        let number = self.define(from, format!("extractvalue {pair} {call}, 0"));
        let overflow = self.define(1, format!("extractvalue {pair} {call}, 1"));
        if width == 1 { overflow } else { number }
    }

    fn intrinsic(&mut self, width: u32, depth: u32) -> String {
        let (op, arity) = match self.rng.u8(..12) {
            0..=4 => (self.rng.choice(MIN_MAX).unwrap(), 2),
            5 | 6 => (self.rng.choice(SATURATING).unwrap(), 2),
            7 => (self.rng.choice(["fshl", "fshr"]).unwrap(), 3),
            8 if width > 1 => (self.rng.choice(["scmp", "ucmp"]).unwrap(), 2),
            9 if width.is_multiple_of(16) => ("bswap", 1),
            _ => {
                (self.rng.choice(["abs", "abs", "ctpop", "ctlz", "cttz", "bitreverse"]).unwrap(), 1)
            }
        };
        let mut args = vec![format!("i{width} {}", self.value(width, depth))];
        args.extend(
            (1..arity).map(|_| format!("i{width} {}", self.value_or_constant(width, depth))),
        );
        if matches!(op, "abs" | "ctlz" | "cttz") {
            args.push(format!("i1 {}", self.rng.bool()));
        }
        let types = format!(".i{width}").repeat(if op.ends_with("cmp") { 2 } else { 1 });
        let noundef = if self.rng.u8(..10) == 0 { "noundef " } else { "" };
        let (range, args) = (self.range(width), args.join(", "));
        self.define(width, format!("tail call {noundef}{range}i{width} @llvm.{op}{types}({args})"))
    }
}
