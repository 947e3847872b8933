//! Runs generated functions with poison and undefined behavior, which `lli` cannot see.
//!
//! It shares no code with peepsat, and `lli` checks every number that it returns.

use std::collections::HashMap;

/// `None` is poison.
pub type Value = Option<u128>;

/// What a `freeze` of poison gives, cut to its width.
const JUNK: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;

pub struct Undefined;

#[derive(Debug, Default)]
pub struct Trace {
    /// The stored values, then the returned one.
    pub effects: Vec<Value>,
    /// Whether a `freeze` had a choice, so that another trace is as right as this one.
    pub chose: bool,
}

/// The lines of one function, as words.
pub struct Function<'a>(Vec<Vec<&'a str>>);

pub fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

pub fn signed(width: u32, number: u128) -> i128 {
    ((number << (128 - width)) as i128) >> (128 - width)
}

impl<'a> Function<'a> {
    pub fn find(module: &'a str, name: &str) -> Function<'a> {
        let header = format!("@{name}(");
        let lines = module.lines().skip_while(|line| !line.contains(&header));
        let words = |line: &'a str| {
            line.split(|c| " ,()[]{}".contains(c)).filter(|word| !word.is_empty()).collect()
        };
        Function(lines.take_while(|&line| line != "}").map(words).collect())
    }

    pub fn run(&self, inputs: &[Value]) -> Result<Trace, Undefined> {
        let mut state = State::default();
        let parameters = self.0[0][3..].split_inclusive(|word| word.starts_with('%'));
        for (words, &input) in parameters.zip(inputs) {
            state.name_to_value.insert(words[words.len() - 1], [promised(words, input)?, None]);
        }
        let (mut at, mut from, mut block) = (2, "", "%entry");
        loop {
            match self.0[at].as_slice() {
                ["ret", ty, value] => {
                    state.trace.effects.push(state.read(ty, value));
                    return Ok(state.trace);
                }
                ["br", rest @ ..] => {
                    let is_taken = match rest {
                        ["i1", condition, ..] => state.read("i1", condition).ok_or(Undefined)? == 1,
                        _ => false,
                    };
                    (from, block) = (block, rest[if is_taken { 3 } else { rest.len() - 1 }]);
                    let label = format!("{}:", &block[1..]);
                    at = self.0.iter().position(|line| line == &[&label]).unwrap();
                }
                ["store", _, ty, value, ..] => state.trace.effects.push(state.read(ty, value)),
                ["call", "void", "@llvm.assume", ty, fact] => {
                    state.read(ty, fact).filter(|&it| it == 1).ok_or(Undefined)?;
                }
                [name, "=", words @ ..] => {
                    let result = state.compute(words, from)?;
                    state.name_to_value.insert(name, result);
                }
                other => panic!("cannot run {other:?}"),
            }
            at += 1;
        }
    }
}

#[derive(Default)]
struct State<'a> {
    /// The second value is for the overflow bit of a pair.
    name_to_value: HashMap<&'a str, [Value; 2]>,
    trace: Trace,
}

impl State<'_> {
    fn read(&self, ty: &str, word: &str) -> Value {
        if word.starts_with('%') { self.name_to_value[word][0] } else { literal(ty, word) }
    }

    fn compute(&mut self, words: &[&str], from: &str) -> Result<[Value; 2], Undefined> {
        if let Some(callee) = words.iter().position(|word| word.starts_with('@')) {
            let (head, args) = (&words[..callee], &words[callee + 1..]);
            let name = words[callee]["@llvm.".len()..].split(".i").next().unwrap();
            let values: Option<Vec<_>> = args.chunks(2).map(|it| self.read(it[0], it[1])).collect();
            let [value, overflow] = values.map_or([None; 2], |it| call(name, bits(args[0]), &it));
            let result = head[head.len() - if name.ends_with("overflow") { 2 } else { 1 }];
            return Ok([promised(head, value.map(|it| it & mask(bits(result))))?, overflow]);
        }
        let is_type =
            |word: &&str| word.strip_prefix('i').is_some_and(|it| it.parse::<u8>().is_ok());
        let (head, rest) = words.split_at(words.iter().position(is_type).unwrap());
        let (ty, width) = (rest[0], bits(rest[0]));
        let value = match (head[0], &rest[1..]) {
            ("phi", pairs) => self.read(ty, pairs.chunks(2).find(|it| it[1] == from).unwrap()[0]),
            ("extractvalue", [_, pair, index]) => {
                self.name_to_value[pair][usize::from(*index == "1")]
            }
            ("freeze", [value]) => {
                self.trace.chose |= self.read(ty, value).is_none();
                self.read(ty, value).or(Some(JUNK & mask(width)))
            }
            ("select", [condition, arms, a, _, b]) => {
                self.read(ty, condition).and_then(|it| self.read(arms, if it == 1 { a } else { b }))
            }
            (_, [value, "to", to]) => {
                self.read(ty, value).and_then(|it| cast(head, width, bits(to), it))
            }
            (op, [a, b]) => {
                let (a, b) = (self.read(ty, a), self.read(ty, b));
                let overflows = b == Some(mask(width)) && a.is_none_or(|a| a == 1 << (width - 1));
                if ["udiv", "sdiv", "urem", "srem"].contains(&op)
                    && (b.is_none_or(|b| b == 0) || (op.starts_with('s') && overflows))
                {
                    return Err(Undefined);
                }
                a.zip(b).and_then(|(a, b)| binary(head, width, a, b))
            }
            _ => panic!("cannot run {words:?}"),
        };
        Ok([value, None])
    }
}

fn bits(ty: &str) -> u32 {
    ty[1..].parse().unwrap()
}

fn literal(ty: &str, word: &str) -> Value {
    match word {
        "poison" => None,
        "true" | "false" => Some((word == "true").into()),
        _ => Some(word.parse::<i128>().unwrap() as u128 & mask(bits(ty))),
    }
}

/// Applies the `range` and `noundef` among `words`.
fn promised(words: &[&str], mut value: Value) -> Result<Value, Undefined> {
    if let Some(&[_, ty, start, end]) = words.windows(4).find(|it| it[0] == "range") {
        let offset = |it: u128| it.wrapping_sub(literal(ty, start).unwrap()) & mask(bits(ty));
        value = value.filter(|&it| offset(it) < offset(literal(ty, end).unwrap()));
    }
    if value.is_none() && words.contains(&"noundef") { Err(Undefined) } else { Ok(value) }
}

fn cast(head: &[&str], from: u32, to: u32, a: u128) -> Value {
    let result = if head[0] == "sext" { signed(from, a) as u128 } else { a } & mask(to);
    let is_poison = (head.contains(&"nuw") && result != a)
        || (head.contains(&"nsw") && signed(to, result) != signed(from, a))
        || (head.contains(&"nneg") && signed(from, a) < 0);
    (!is_poison).then_some(result)
}

/// The wrapped result, and whether it overflowed as unsigned and as signed.
fn wrapping(op: &str, width: u32, a: u128, b: u128) -> (u128, bool, bool) {
    let (x, y) = (signed(width, a), signed(width, b));
    let ((full, carried), exact) = match op {
        "add" => (a.overflowing_add(b), x.checked_add(y)),
        "sub" => (a.overflowing_sub(b), x.checked_sub(y)),
        "mul" => (a.overflowing_mul(b), x.checked_mul(y)),
        _ => ((a << b, a << b >> b != a), Some(x << b).filter(|it| it >> b == x)),
    };
    let result = full & mask(width);
    (result, carried || result != full, exact != Some(signed(width, result)))
}

fn binary(head: &[&str], width: u32, a: u128, b: u128) -> Value {
    let (x, y, has) = (signed(width, a), signed(width, b), |flag| head.contains(&flag));
    let (result, is_poison) = match head[0] {
        "shl" | "lshr" | "ashr" if b >= width.into() => return None,
        op @ ("add" | "sub" | "mul" | "shl") => {
            let (result, unsigned, signed) = wrapping(op, width, a, b);
            (result, (unsigned && has("nuw")) || (signed && has("nsw")))
        }
        "lshr" => (a >> b, has("exact") && a >> b << b != a),
        "ashr" => ((x >> b) as u128, has("exact") && a >> b << b != a),
        "udiv" => (a / b, has("exact") && !a.is_multiple_of(b)),
        "sdiv" => ((x / y) as u128, has("exact") && x % y != 0),
        "urem" => (a % b, false),
        "srem" => ((x % y) as u128, false),
        "and" => (a & b, false),
        "or" => (a | b, has("disjoint") && a & b != 0),
        "xor" => (a ^ b, false),
        "icmp" => {
            let predicate = head[head.len() - 1];
            let order = if predicate.starts_with('s') { x.cmp(&y) } else { a.cmp(&b) };
            let holds = match &predicate[predicate.len() - 2..] {
                "eq" => order.is_eq(),
                "ne" => order.is_ne(),
                "lt" => order.is_lt(),
                "le" => order.is_le(),
                "gt" => order.is_gt(),
                _ => order.is_ge(),
            };
            (holds.into(), has("samesign") && (x < 0) != (y < 0))
        }
        op => panic!("cannot run {op}"),
    };
    (!is_poison).then_some(result & mask(width))
}

fn call(name: &str, width: u32, args: &[u128]) -> [Value; 2] {
    let (a, b) = (args[0], args.get(1).copied().unwrap_or(0));
    let (x, y, spare) = (signed(width, a), signed(width, b), 128 - width);
    let (lowest, is_signed) = (1 << (width - 1), name.starts_with('s'));
    let number = match name {
        "abs" if b == 1 && a == lowest => return [None; 2],
        "ctlz" | "cttz" if b == 1 && a == 0 => return [None; 2],
        "sshl.sat" | "ushl.sat" if b >= width.into() => return [None; 2],
        "smin" => x.min(y) as u128,
        "smax" => x.max(y) as u128,
        "umin" => a.min(b),
        "umax" => a.max(b),
        "abs" => x.unsigned_abs(),
        "scmp" => x.cmp(&y) as i128 as u128,
        "ucmp" => a.cmp(&b) as i128 as u128,
        "ctpop" => a.count_ones().into(),
        "ctlz" => (a.leading_zeros() - spare).into(),
        "cttz" => a.trailing_zeros().min(width).into(),
        "bswap" => a.swap_bytes() >> spare,
        "bitreverse" => a.reverse_bits() >> spare,
        "fshl" | "fshr" => match ((args[2] % u128::from(width)) as u32, name == "fshl") {
            (0, true) => a,
            (0, false) => b,
            (amount, true) => (a << amount) | (b >> (width - amount)),
            (amount, false) => (a << (width - amount)) | (b >> amount),
        },
        _ => {
            let (result, unsigned, signed) = wrapping(&name[1..4], width, a, b);
            let overflows = if is_signed { signed } else { unsigned };
            match name {
                _ if name.ends_with("overflow") => return [Some(result), Some(overflows.into())],
                _ if !overflows => result,
                _ if is_signed => lowest - u128::from(x >= 0),
                "usub.sat" => 0,
                _ => u128::MAX,
            }
        }
    };
    [Some(number), None]
}
