//! The formula, and the unknowns in it that both functions see alike.
//!
//! In an exact check the formula says everything by itself. In a lockstep proof, what is seldom
//! needed stays beside it as facts, definitions and functions, which a query takes in on demand.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::{Block, Blocks, EXPOSED, Storage, Targets};
use super::memory::{Cell, Memories, Memory, Place};
use super::paths::Paths;
use super::value::any;
use super::widening::Widenings;
use crate::gate::refine::digest::digest;
use crate::gate::refine::pair::Options;
use crate::ir::InstId;
use crate::semantics::memory::{BLOCK_BITS, ORIGIN_BITS};
use crate::semantics::{Domain, Prim};
use crate::solve::{Effort, Expr, Facts, Formula};

/// What is read: from which memory, where, how many bytes, and whether it is a leaf of its own
/// where it is undef.
pub(super) type Read = (Memory, Place, u32, bool);

/// The number of an unknown function, and its arguments with their variables.
type Function = (u32, Vec<(Expr, Expr)>);

/// The runs that cannot refute.
pub(crate) struct Doubt {
    pub(crate) condition: Expr,
    /// With a place, this is the start of a sentence about that instruction of that side.
    pub(crate) reason: String,
    pub(crate) place: Option<(usize, InstId)>,
}

pub(crate) struct World {
    pub(crate) f: Formula,
    pub(crate) options: Options,
    pub(crate) is_exact: bool,
    /// A proof takes this as false, and a refutation as true. Where it is true, whatever the
    /// Language Reference leaves open or the model only approximates is in the target's favour.
    pub(crate) lenient: Expr,

    pub(crate) doubts: Vec<Doubt>,
    pub(crate) facts: Facts,
    pub(crate) paths: Paths,
    pub(crate) blocks: Blocks,
    pub(crate) memories: Memories,
    pub(crate) widenings: Widenings,
    pub(crate) is_big_endian: bool,
    /// In address space zero.
    pub(crate) null_is_valid: bool,
    /// Memory is accessed in several address spaces, whose addresses cannot be compared.
    pub(crate) mixes_spaces: bool,
    /// The width of the addresses that are accessed, unless it mixes spaces.
    pub(crate) address_width: u32,
    /// The blocks that LLVM takes to outlive the function, though no attribute quite says so.
    pub(crate) lasting: Vec<Expr>,
    /// The variables for the blocks that `inttoptr` guesses, in an exact check.
    pub(crate) guessed: Vec<Expr>,
    /// Pointers say which parameter they are based on.
    pub(crate) tracks_origins: bool,
    /// A loop may store undef.
    pub(crate) stores_undef: bool,
    /// The bits that fill up a stored number to whole bytes.
    pub(crate) paddings: FxHashSet<Expr>,
    /// The variables for a literal `undef` or for bytes that were never written, in a lockstep proof.
    pub(crate) whole_undefs: FxHashSet<Expr>,
    /// The bytes of the initial memory that were read, in an exact check.
    pub(crate) initial_reads: Vec<(Place, Cell)>,
    name_to_symbol: FxHashMap<(u64, u32), Expr>,
    /// By the name, and the widths of the argument and the result.
    name_to_function: FxHashMap<(u64, u32, u32), Function>,
    call_to_result: FxHashMap<(u32, Expr), Expr>,
    pub(super) variable_to_call: FxHashMap<Expr, (u32, Expr)>,
    /// The variables that stand for a part of what is read.
    pub(super) variable_to_read: FxHashMap<Expr, (Read, usize)>,
    pub(super) read_to_cell: FxHashMap<Read, Cell>,
    pub(super) block_to_liveness: FxHashMap<(Memory, Expr), Expr>,
    /// For a variable that says whether a block is dead after a call: the memory before, and the block.
    pub(super) death_to_earlier: FxHashMap<Expr, (Memory, Expr)>,
    /// The values of all expressions on two arbitrary inputs.
    pub(super) samples: [Vec<u128>; 2],
    /// `None` if it is proved, or else the effort that failed with so many facts.
    pub(super) query_to_failure: FxHashMap<(Expr, Expr), Option<(Effort, usize)>>,
    /// What queries may still spend.
    pub(crate) work_left: u64,
    pub(super) solver_failures: u32,
    pub(crate) deadline: Option<std::time::Instant>,
    pub(crate) scripts: Vec<String>,
}

impl World {
    pub(crate) fn new(mut f: Formula, options: Options, is_exact: bool) -> World {
        World {
            options,
            is_exact,
            lenient: if is_exact { f.variable(1) } else { f.truth(false) },
            doubts: Vec::new(),
            facts: Facts::default(),
            paths: Paths::new(&mut f),
            blocks: Blocks::default(),
            memories: Memories::default(),
            widenings: Widenings::default(),
            is_big_endian: false,
            null_is_valid: false,
            mixes_spaces: false,
            address_width: u64::BITS,
            lasting: Vec::new(),
            guessed: Vec::new(),
            tracks_origins: false,
            stores_undef: false,
            paddings: FxHashSet::default(),
            whole_undefs: FxHashSet::default(),
            initial_reads: Vec::new(),
            name_to_symbol: FxHashMap::default(),
            name_to_function: FxHashMap::default(),
            call_to_result: FxHashMap::default(),
            variable_to_call: FxHashMap::default(),
            variable_to_read: FxHashMap::default(),
            read_to_cell: FxHashMap::default(),
            block_to_liveness: FxHashMap::default(),
            death_to_earlier: FxHashMap::default(),
            samples: Default::default(),
            query_to_failure: FxHashMap::default(),
            work_left: 0,
            solver_failures: 0,
            deadline: None,
            scripts: Vec::new(),
            f,
        }
    }

    /// The one variable with this name and width.
    pub(crate) fn symbol(&mut self, name: &impl Hash, width: u32) -> Expr {
        *self.name_to_symbol.entry((digest(name), width)).or_insert_with(|| self.f.variable(width))
    }

    /// The result of an unknown function.
    pub(crate) fn apply(&mut self, name: &impl Hash, argument: Expr, width: u32) -> Expr {
        let (f, count) = (&mut self.f, self.name_to_function.len() as u32);
        let entry = self.name_to_function.entry((digest(name), f.width(argument), width));
        let (function, calls) = entry.or_insert((count, Vec::new()));
        *self.call_to_result.entry((*function, argument)).or_insert_with(|| {
            let variable = f.variable(width);
            if !self.is_exact {
                self.variable_to_call.insert(variable, (*function, argument));
                return variable;
            }
            let result = calls.iter().rfold(variable, |rest, &(earlier, result)| {
                let same = f.binary(Prim::Eq, earlier, argument);
                f.ite(same, result, rest)
            });
            calls.push((argument, variable));
            result
        })
    }

    /// The arguments of all unknown functions, in an exact check.
    pub(crate) fn arguments(&self) -> Vec<Expr> {
        self.name_to_function.values().flat_map(|it| &it.1).map(|it| it.0).collect()
    }

    /// Records that `never` is false in every run.
    pub(crate) fn rule_out(&mut self, never: Expr) {
        if self.f.as_constant(never) != Some(0) {
            self.facts.add(self.f.truth(true), never);
        }
    }

    /// Records that a run in which `condition` holds refutes nothing.
    pub(crate) fn doubt(&mut self, condition: Expr, reason: impl FnOnce() -> String) {
        if self.is_exact && self.f.as_constant(condition) != Some(0) {
            self.doubts.push(Doubt { condition, reason: reason(), place: None });
        }
    }

    /// LLVM replaces a pointer that equals null by null, so one from elsewhere that has a block
    /// all the same refutes nothing.
    pub(crate) fn doubt_stray_null(&mut self, pointer: Expr) {
        if self.is_exact {
            let place = Place::of(&mut self.f, pointer);
            let [is_null, has_none] =
                [place.address, place.block].map(|it| self.f.with(Prim::Eq, it, 0));
            let is_stray = self.f.and_not(is_null, has_none);
            self.doubt(is_stray, || {
                "the provenance of a pointer that equals null is not modelled".into()
            });
        }
    }

    pub(crate) fn block_number(&mut self, number: u32) -> Expr {
        self.f.constant(BLOCK_BITS, number.into())
    }

    pub(crate) fn known_block(&self, block: Expr) -> Option<&Block> {
        self.blocks.get(self.f.as_constant(block)? as u32)
    }

    /// The provenance of a pointer from elsewhere, which may name the exposed blocks in `locals`.
    /// `unknown` makes a variable of the given width.
    pub(crate) fn provenance(
        &mut self,
        locals: u128,
        has_origin: bool,
        mut unknown: impl FnMut(&mut World, u32) -> Expr,
    ) -> Expr {
        let locals = locals
            & self.blocks.locals(&[
                Storage::Stack,
                Storage::Copied,
                Storage::Heap,
                Storage::Restricted,
            ]);
        let number = unknown(self, EXPOSED.ilog2() + u32::from(locals != 0));
        let block = self.f.zext(number, BLOCK_BITS);
        let targets = Targets { outside: true, locals };
        self.blocks.expr_to_targets.entry(block).or_insert(targets);
        if self.is_exact && locals != 0 {
            let allowed = self.names_any(block, targets, |_| true);
            let stray = self.f.not(allowed);
            self.rule_out(stray);
        }
        let origin = match has_origin && self.tracks_origins {
            true => unknown(self, ORIGIN_BITS),
            false => self.f.constant(ORIGIN_BITS, 0),
        };
        self.f.concat(origin, block)
    }

    /// The blocks that an expression may name, if it names no private one.
    pub(crate) fn targets(&mut self, block: Expr) -> Targets {
        if let Some(number) = self.f.as_constant(block) {
            return Targets::of(number as u32);
        }
        if let Some(&known) = self.blocks.expr_to_targets.get(&block) {
            return known;
        }
        let targets = match self.f.as_choice(block) {
            Some([_, a, b]) => self.targets(a).with(self.targets(b)),
            None => Targets::ALL,
        };
        self.blocks.expr_to_targets.insert(block, targets);
        targets
    }

    /// Whether `block` is one of `targets` that is not local or that passes the test.
    pub(crate) fn names_any(
        &mut self,
        block: Expr,
        targets: Targets,
        test: impl Fn(&Block) -> bool,
    ) -> Expr {
        let own = self.targets(block);
        let locals = Targets { outside: false, locals: own.locals & targets.locals };
        let is_outside = match (targets.outside && own.outside, own.locals) {
            (true, 1..) => self.f.with(Prim::Ult, block, EXPOSED.into()),
            (is_outside, _) => self.f.truth(is_outside),
        };
        let named =
            self.blocks.known.iter().filter(|it| Targets::of(it.0).meets(locals) && test(&it.1));
        named.fold(is_outside, |any, it| {
            let is_it = self.f.with(Prim::Eq, block, it.0.into());
            self.f.or(any, is_it)
        })
    }

    /// Whether `block` is a local one that is stored in one of these ways.
    pub(crate) fn is_stored(&mut self, block: Expr, storages: &[Storage]) -> Expr {
        match self.known_block(block) {
            Some(known) => self.f.truth(storages.contains(&known.storage)),
            None => {
                let locals = Targets { outside: false, ..Targets::ALL };
                self.names_any(block, locals, |it| storages.contains(&it.storage))
            }
        }
    }

    pub(crate) fn same_block(&mut self, a: Expr, b: Expr) -> Expr {
        if a != b && !self.targets(a).meets(self.targets(b)) {
            return self.f.truth(false);
        }
        self.f.binary(Prim::Eq, a, b)
    }

    /// Whether `bits` are undef as a whole, so that any number refines them.
    pub(crate) fn is_whole_undef(&mut self, bits: Expr, depth: u32) -> Expr {
        match self.f.as_choice(bits).filter(|_| depth > 0 && !self.whole_undefs.is_empty()) {
            Some([condition, a, b]) => {
                let [a, b] = [a, b].map(|it| self.is_whole_undef(it, depth - 1));
                self.f.ite(condition, a, b)
            }
            None => self.f.truth(self.whole_undefs.contains(&bits)),
        }
    }

    /// What the facts rule out, as one condition.
    pub(crate) fn impossible(&mut self) -> Expr {
        let pairs = self.facts.all.iter().map(|&[guard, never]| self.f.and(guard, never));
        let pairs: Vec<Expr> = pairs.collect();
        any(&mut self.f, pairs)
    }
}
