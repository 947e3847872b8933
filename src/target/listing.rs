//! Reads the assembly that LLVM prints: its functions, and the loops that its comments show.

use itertools::Itertools;

/// What a division or a root counts for beside other instructions.
const SLOW: u32 = 16;

/// The machine code of one function.
#[derive(Clone, Debug)]
pub(crate) struct Assembly {
    pub(crate) name: String,
    /// Its instructions, which are indented, and its local labels.
    pub(crate) text: String,
    pub(crate) instructions: usize,
    /// What is in no loop, and then each loop.
    pub(super) nests: Vec<Nest>,
}

/// The instructions of a loop that are in no deeper one.
#[derive(Clone, Debug, Default)]
pub(super) struct Nest {
    /// The number in the label of its header.
    header: String,
    pub(super) depth: u32,
    pub(super) is_innermost: bool,
    /// The number of instructions, where the slow count for more.
    pub(super) weight: u32,
    /// The part of that in its header, which runs on every trip.
    pub(super) certain_weight: u32,
    pub(super) text: String,
}

/// Goes by the comments that LLVM puts around a function in every object format.
pub(super) fn split_functions(assembly: &str) -> Vec<Assembly> {
    assembly.split("-- Begin function ").skip(1).filter_map(Assembly::read).collect()
}

impl Assembly {
    fn read(part: &str) -> Option<Assembly> {
        let (name, rest) = part.split_once('\n')?;
        let (name, nests) = (name.trim_end().into(), vec![Nest::default()]);
        let mut code = Assembly { name, text: String::new(), instructions: 0, nests };
        let (mut block, mut nest) = ("", 0);
        for line in rest.split("-- End function").next()?.lines() {
            let starts_operation = |c: char| c.is_ascii_alphabetic() || "*(".contains(c);
            if line.starts_with('\t') && line.trim_start().starts_with(starts_operation) {
                code.add(nest, block, line);
                continue;
            }
            let label = line.trim_start_matches(['.', '$', 'L']).strip_prefix("BB");
            if label.is_some() {
                code.text.extend([line, "\n"]);
            }
            let unlabelled = line.trim_start_matches(['#', '/', '@', ';']).strip_prefix(" %bb.");
            if let Some(number) = label.and_then(|it| Some(it.split_once('_')?.1)).or(unlabelled) {
                (block, nest) = (digits(number), 0);
            }
            if let Some((_, depth)) = line.split_once("Loop Header: Depth=") {
                nest = code.nest(block, depth);
                code.nests[nest].is_innermost = line.contains("Inner Loop");
            } else if let Some((_, rest)) = line.split_once("in Loop: Header=") {
                let (header, depth) = rest.split_once('_')?.1.split_once(" Depth=")?;
                nest = code.nest(header, depth);
            }
        }
        Some(code)
    }

    fn add(&mut self, nest: usize, block: &str, line: &str) {
        let mnemonic = line.split_whitespace().next().unwrap_or_default();
        let is_slow = ["div", "sqrt", "rem"].iter().any(|it| mnemonic.contains(it));
        self.instructions += 1;
        self.text.extend([line, "\n"]);
        let (nest, weight) = (&mut self.nests[nest], if is_slow { SLOW } else { 1 });
        nest.weight += weight;
        if nest.depth > 0 {
            nest.certain_weight += if nest.header == block { weight } else { 0 };
            nest.text.extend([line, "\n"]);
        }
    }

    /// The index of the loop of `header`.
    fn nest(&mut self, header: &str, depth: &str) -> usize {
        self.nests.iter().positions(|it| it.header == header).next_back().unwrap_or_else(|| {
            let depth = digits(depth).parse().unwrap_or(1);
            self.nests.push(Nest { header: header.into(), depth, ..Nest::default() });
            self.nests.len() - 1
        })
    }
}

fn digits(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default()
}
