//! How often each block runs, from `!prof` where it is given, and else from the loops.
//!
//! Invariant: this only steers the search, so a mistake here changes no result.

use bstr::ByteSlice;
use itertools::Itertools;

use super::cursor::Cursor;
use super::function::{BlockId, Function, InstId, Kind};
use super::lexer::Tag;
use super::module::Module;

/// Without weights, a loop goes round this often.
const TRIPS: f64 = 8.0;
/// Without weights, this is the share of an edge that ends in `unreachable` or unwinds.
const UNLIKELY: f64 = 1.0 / 4096.0;
/// The most trips that weights are taken to show.
const MAX_TRIPS: f64 = 1e9;
/// Without counts, a block is hot or cold past these numbers of runs for each call.
const HOT: f64 = 256.0;
const COLD: f64 = 1.0 / 1024.0;
/// In a profile's summary, the least count among the blocks that make 99% of all runs follows this.
const HOT_ENTRY: &str = "!{i32 990000, i64 ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Heat {
    Cold,
    Warm,
    /// Only in a loop.
    Hot,
}

/// Of a function as it was read.
#[derive(Clone)]
pub(crate) struct Frequencies {
    /// For each block: its first instruction, its runs for each call, and its heat.
    blocks: Vec<(u32, f64, Heat)>,
    /// Whether a profile says how often the function is called.
    pub(crate) are_counted: bool,
}

impl Frequencies {
    pub(crate) fn of(function: &Function) -> Frequencies {
        let (cfg, runs) = (&function.cfg, runs_per_call(function));
        let counts = function.calls().and_then(|it| Some((it, function.module.hot_count()?)));
        let is_marked_cold = function.attribute("cold").is_some();
        let block = |(id, block): (BlockId, &super::function::Block)| {
            let runs = cfg.rank(id).map_or(0.0, |rank| runs[rank]);
            let (is_hot, is_cold) = match counts {
                Some((calls, hot)) => (calls * runs >= hot, calls * runs < 1.0),
                None => (runs >= HOT, runs < COLD || is_marked_cold),
            };
            let heat = match (is_cold, is_hot && cfg.header(id).is_some()) {
                (true, _) => Heat::Cold,
                (_, true) => Heat::Hot,
                _ => Heat::Warm,
            };
            (block.text.start, runs, heat)
        };
        Frequencies {
            blocks: (0..).map(BlockId).zip(&function.blocks).map(block).collect(),
            are_counted: counts.is_some(),
        }
    }

    /// The runs for each call, and the heat, of the block in whose text `anchor` stands.
    pub(crate) fn at(&self, anchor: InstId) -> (f64, Heat) {
        let after = self.blocks.partition_point(|it| it.0 <= anchor.0);
        let (_, runs, heat) = self.blocks[after.saturating_sub(1)];
        (runs, heat)
    }
}

/// By rank. Each loop is solved on its own, from the inside out, for the chance that it repeats.
fn runs_per_call(function: &Function) -> Vec<f64> {
    let (cfg, order) = (&function.cfg, function.cfg.order());
    let edges = order.iter().map(|&block| shares(function, block)).collect_vec();
    let (mut trips, mut runs) = (vec![1.0; order.len()], vec![0.0; order.len()]);
    let mut spread = |trips: &[f64], first: usize, last: usize| {
        let mut back = 0.0;
        runs[first..=last].fill(0.0);
        runs[first] = 1.0;
        for rank in first..=last {
            runs[rank] *= trips[rank];
            for &(to, share) in &edges[rank] {
                match to {
                    _ if to == first => back += runs[rank] * share,
                    _ if to > rank && to <= last => runs[to] += runs[rank] * share,
                    _ => {}
                }
            }
        }
        back
    };
    for (rank, &block) in order.iter().enumerate().rev() {
        let last = cfg.predecessors(block).filter_map(|it| cfg.rank(it)).max();
        if let Some(last) = last.filter(|&it| it >= rank) {
            let leaves: f64 = 1.0 - spread(&trips, rank, last);
            trips[rank] = if leaves * MAX_TRIPS > 1.0 { 1.0 / leaves } else { TRIPS };
        }
    }
    spread(&trips, 0, order.len() - 1);
    runs
}

/// The rank of each successor of `block`, with the chance that control goes there.
fn shares(function: &Function, block: BlockId) -> Vec<(usize, f64)> {
    let (cfg, end) = (&function.cfg, function.terminator_id(block));
    let targets = || function[end].labels.iter().map(|it| it.0);
    let guess = |(at, to): (usize, BlockId)| match function.terminator(to).kind {
        Kind::Unreachable => UNLIKELY,
        _ if function[end].opcode == "invoke" && at == 1 => UNLIKELY,
        _ if cfg.leaves_loop(block, to) => 1.0 / (TRIPS - 1.0),
        _ => 1.0,
    };
    let given = (targets().count() > 1).then(|| function.weights(end)).flatten();
    let weights = given
        .filter(|it| it.len() == targets().count() && it.iter().any(|&weight| weight > 0.0))
        .unwrap_or_else(|| targets().enumerate().map(guess).collect());
    let total: f64 = weights.iter().sum();
    targets().zip(weights).filter_map(|(to, it)| Some((cfg.rank(to)?, it / total))).collect()
}

impl Function<'_> {
    fn weights(&self, end: InstId) -> Option<Vec<f64>> {
        let profile = self.attachments(end).into_iter().find(|it| it.kind == b"!prof")?;
        Some(numbers(self.module.tuple(&profile.node)?))
    }

    /// How often a profile saw it called.
    fn calls(&self) -> Option<f64> {
        let module = self.module;
        let header = &module.tokens[module.global_to_tokens.get(self.name.as_bytes())?.clone()];
        let at = header.iter().position(|it| it.span.of(module.text) == b"!prof")?;
        let node = header.get(at + 1).filter(|it| it.tag == Tag::Metadata)?;
        numbers(module.tuple(node.span.of(module.text))?).first().copied()
    }
}

impl Module<'_> {
    fn hot_count(&self) -> Option<f64> {
        *self.hot_count.get_or_init(|| {
            let (_, rest) = self.text.rsplit_once_str(HOT_ENTRY)?;
            rest.split_once_str(",")?.0.to_str().ok()?.parse().ok()
        })
    }
}

/// The integers among the operands of a tuple. Weights have no sign, but are printed with one.
fn numbers(tuple: Cursor) -> Vec<f64> {
    let words = tuple.tokens.iter().map(|it| it.span.of(tuple.text));
    let number = |(ty, digits): (&[u8], &[u8])| {
        let number: i64 = digits.to_str().ok()?.parse().ok()?;
        Some(if ty == b"i32" { f64::from(number as u32) } else { number as f64 })
    };
    words.tuple_windows().filter_map(number).collect()
}
