//! Runs a function on a wave, lane by lane. It shares nothing with peepsat.
//!
//! Of the waiting lanes, those at the earliest block of the text run together. So lanes meet
//! again after a branch or a loop, as on the hardware. All atomics go to one cell of memory.

use std::collections::HashMap;

/// `None` is poison or undefined.
pub type Word = Option<u64>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub memory: Word,
    /// What each lane stored, in order.
    pub stores: Vec<Vec<Word>>,
    /// For each atomic that was run, the number of lanes that ran it.
    pub atomics: Vec<usize>,
}

#[derive(Clone)]
pub struct Start {
    pub size: usize,
    pub active: u64,
    /// Active lanes of a pixel shader that write no memory.
    pub helpers: u64,
    pub memory: u64,
    /// By parameter, the value in each lane.
    pub arguments: HashMap<String, Vec<Word>>,
}

struct Wave<'s> {
    start: &'s Start,
    values: HashMap<String, Vec<Word>>,
    outcome: Outcome,
}

/// `body` has one instruction or label on each line, and starts with a label.
pub fn execute(body: &str, start: &Start) -> Outcome {
    let mut blocks: Vec<(String, Vec<Vec<&str>>)> = Vec::new();
    for line in body.lines().map(str::trim).filter(|it| !it.is_empty()) {
        let words = line.split([' ', ',', '(', ')', '[', ']']).filter(|it| !it.is_empty());
        match line.strip_suffix(':') {
            Some(label) => blocks.push((format!("%{label}"), Vec::new())),
            None => blocks.last_mut().unwrap().1.push(words.collect()),
        }
    }
    let outcome = Outcome {
        memory: Some(start.memory),
        stores: vec![Vec::new(); start.size],
        atomics: Vec::new(),
    };
    let mut wave = Wave { start, values: start.arguments.clone(), outcome };
    // For each lane that has not returned: its next block and its last one.
    let mut places: Vec<Option<(usize, usize)>> =
        (0..start.size).map(|lane| (start.active >> lane & 1 == 1).then_some((0, 0))).collect();
    while let Some(block) = places.iter().flatten().map(|it| it.0).min() {
        let lanes: Vec<usize> =
            (0..start.size).filter(|&lane| places[lane].is_some_and(|it| it.0 == block)).collect();
        let (terminator, rest) = blocks[block].1.split_last().unwrap();
        let phis = rest.iter().take_while(|words| words[2] == "phi");
        let incoming = |words: &Vec<&str>, lane: usize| {
            let from = &blocks[places[lane].unwrap().1].0;
            wave.read(
                words[words.iter().position(|it| it == from).unwrap() - 1],
                lane,
                width(words[3]),
            )
        };
        let phis: Vec<_> = phis
            .map(|words| (words[0], lanes.iter().map(|&lane| incoming(words, lane)).collect()))
            .collect();
        let count = phis.len();
        phis.into_iter().for_each(|(name, results)| wave.write(name, &lanes, results));
        for words in &rest[count..] {
            let (name, words) =
                if words[1] == "=" { (words[0], &words[2..]) } else { ("", &words[..]) };
            let results = wave.step(words, &lanes);
            wave.write(name, &lanes, results);
        }
        for &lane in &lanes {
            let label = match terminator[..] {
                ["br", "label", to] => Some(to),
                ["br", _, condition, _, yes, _, no] => {
                    Some(if wave.read(condition, lane, 1).expect("a branch on poison") == 1 {
                        yes
                    } else {
                        no
                    })
                }
                _ => None,
            };
            places[lane] =
                label.map(|label| (blocks.iter().position(|it| it.0 == label).unwrap(), block));
        }
    }
    wave.outcome
}

fn width(ty: &str) -> u32 {
    ty[1..].parse().unwrap_or(64)
}

/// A binary operator, a predicate or an atomic operation.
pub fn compute(name: &str, width: u32, a: u64, b: u64) -> u64 {
    let signed = |it: u64| (it as i64) << (64 - width) >> (64 - width);
    let result = match name {
        "add" => a.wrapping_add(b),
        "sub" => a.wrapping_sub(b),
        "mul" => a.wrapping_mul(b),
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "shl" => a << b,
        "lshr" => a >> b,
        "min" | "smin" => signed(a).min(signed(b)) as u64,
        "max" | "smax" => signed(a).max(signed(b)) as u64,
        "umin" => a.min(b),
        "umax" => a.max(b),
        "eq" => u64::from(a == b),
        "ult" => u64::from(a < b),
        _ => panic!("`{name}` is not interpreted"),
    };
    result & u64::MAX >> (64 - width)
}

impl Wave<'_> {
    fn read(&self, text: &str, lane: usize, width: u32) -> Word {
        let bits = match text {
            "poison" | "undef" => return None,
            "true" | "false" => u64::from(text == "true"),
            _ if text.starts_with('%') => self.values[text][lane]?,
            _ => text.parse::<i64>().unwrap() as u64,
        };
        Some(bits & u64::MAX >> (64 - width))
    }

    fn write(&mut self, name: &str, lanes: &[usize], results: Vec<Word>) {
        let values =
            self.values.entry(name.to_string()).or_insert_with(|| vec![None; self.start.size]);
        lanes.iter().zip(results).for_each(|(&lane, result)| values[lane] = result);
    }

    /// The result in each of `lanes`.
    fn step(&mut self, words: &[&str], lanes: &[usize]) -> Vec<Word> {
        let callee = words.get(2).and_then(|it| it.strip_prefix("@llvm.")).unwrap_or_default();
        match words {
            ["atomicrmw", operation, "ptr", _, _, _, ty, value, ..] => {
                return self.atomic(operation, ty, value, lanes);
            }
            ["call", ty, _, _, value, ..] if callee.contains("buffer.atomic.") => {
                return self.atomic(callee.rsplit('.').nth(1).unwrap(), ty, value, lanes);
            }
            ["store", ty, value, ..] => {
                for &lane in lanes {
                    let word = self.read(value, lane, width(ty));
                    self.outcome.stores[lane].push(word);
                }
                return Vec::new();
            }
            _ => {}
        }
        let result = |&lane: &usize| {
            let read = |ty: &str, text: &str| self.read(text, lane, width(ty));
            match *words {
                ["call", ty, _, ref args @ ..] => {
                    self.call(callee.trim_start_matches("amdgcn."), width(ty), args, lane, lanes)
                }
                ["freeze", ty, a] => read(ty, a).or(Some(0)),
                ["zext", from, a, "to", _] => read(from, a),
                ["trunc", _, a, "to", to] => read(to, a),
                ["select", _, condition, ty, a, _, b] => {
                    read(ty, if read("i1", condition)? == 1 { a } else { b })
                }
                ["icmp", name, ty, a, b] | [name, ty, a, b] => {
                    Some(compute(name, width(ty), read(ty, a)?, read(ty, b)?))
                }
                _ => panic!("{words:?} is not interpreted"),
            }
        };
        lanes.iter().map(result).collect()
    }

    fn call(&self, name: &str, bits: u32, args: &[&str], lane: usize, lanes: &[usize]) -> Word {
        let at = |position: usize, lane: usize| {
            self.read(args[2 * position + 1], lane, width(args[2 * position]))
        };
        let own = |position: usize| at(position, lane);
        let uniform = |position: usize| {
            assert_eq!(at(position, lanes[0]), own(position), "{name} of a divergent operand");
            own(position)
        };
        let below = (1u64 << lane) - 1;
        match name.trim_end_matches(".i32").trim_end_matches(".i64") {
            "live.mask" => Some(!self.start.helpers >> lane & 1),
            "ballot" => lanes
                .iter()
                .try_fold(0, |mask, &it| Some(mask | at(0, it)? << it))
                .map(|it| it & u64::MAX >> (64 - bits)),
            "mbcnt.lo" => Some(u64::from((own(0)? & below).count_ones()) + own(1)?),
            "mbcnt.hi" => Some(u64::from((own(0)? & below >> 32).count_ones()) + own(1)?),
            "readfirstlane" => at(0, lanes[0]),
            "readlane" => {
                at(0, lanes[lanes.binary_search(&(uniform(1)? as usize)).expect("an active lane")])
            }
            "writelane" => {
                if uniform(1)? == lane as u64 {
                    uniform(0)
                } else {
                    own(2)
                }
            }
            "ctpop" => Some(own(0)?.count_ones().into()),
            "cttz" => own(0).filter(|&it| it != 0).map(|it| it.trailing_zeros().into()),
            name => Some(compute(name, bits, own(0)?, own(1)?)),
        }
    }

    /// The lanes take their turns in order. A helper lane does nothing.
    fn atomic(&mut self, operation: &str, ty: &str, value: &str, lanes: &[usize]) -> Vec<Word> {
        self.outcome.atomics.push(lanes.len());
        let turn = |&lane: &usize| {
            let (old, value) = (self.outcome.memory, self.read(value, lane, width(ty)));
            if self.start.helpers >> lane & 1 == 1 {
                return None;
            }
            self.outcome.memory =
                old.zip(value).map(|(old, value)| compute(operation, width(ty), old, value));
            old
        };
        lanes.iter().map(turn).collect()
    }
}

/// The lines of each function of `module`.
pub fn functions(module: &str) -> Vec<&str> {
    let bodies = module.split("\ndefine ").skip(1).map(|it| it.split_once("{\n").unwrap().1);
    bodies.map(|it| it.split_once("\n}").unwrap().0).collect()
}
