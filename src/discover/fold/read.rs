//! Reads folds from `@src` and `@tgt` functions.
//!
//! A load is one more input, a join is a `select`, and what attributes and `llvm.assume` say of
//! the source is a fact.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::lift::{lift, operand};
use super::rewrite::{Fold, without_flags};
use crate::error::{Error, Fault};
use crate::ir::{BlockId, Definition, Function, InstId, Kind, Module, Operand};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Op, Range, Size, Sort};

/// Rules and the searches for them are for small patterns.
const MAX_INSTRUCTIONS: usize = 40;
const UNSUPPORTED: &str =
    "a pattern holds only modelled operations, loads and branches, and no store or loop";

/// The fold of each `@srcNAME` with its `@tgtNAME`, under the name of the source.
pub(crate) fn read_pairs(module: &Module) -> Result<Vec<(String, Fold)>, Error> {
    let sources = module.definitions.iter().filter(|it| it.name.starts_with("src"));
    let folds: Vec<_> = sources
        .map(|it| Ok((it.name.clone(), read_pair(module, it)?)))
        .try_collect::<_, _, Error>()?;
    if folds.is_empty() {
        return Err(Error::Usage(format!("{}: there is no @src function", module.file)));
    }
    Ok(folds)
}

pub(crate) fn read_pair(module: &Module, source: &Definition) -> Result<Fold, Error> {
    let fault = |cause: String| Error::Syntax {
        file: module.file.to_string(),
        line: source.line,
        column: 1,
        cause,
    };
    let name = source.name.replacen("src", "tgt", 1);
    let target = module.definitions.iter().find(|it| it.name == name);
    let target = target.ok_or_else(|| fault(format!("`@{}` has no `@{name}`", source.name)))?;
    let mut reader = Reader::default();
    let before = reader.function(module, source)?;
    let (facts, symbols) = (reader.facts.clone(), reader.symbols.clone());
    let has_branches = !reader.block_to_condition.is_empty();
    let after = reader.function(module, target)?;
    let (terms, old) = (reader.terms.clone(), reader.terms.cone(&[before]));
    let is_wide = terms
        .cone(&[before, after])
        .iter()
        .any(|&id| matches!(terms[id].head, Head::Op(op, _) if !op.is_plain()));
    let edit = |id: TermId, term: Term| {
        let term = if is_wide { term } else { Term { lanes: None, ..term } };
        if old.contains(&id) { term } else { without_flags(term) }
    };
    let fits = terms[before].size() == terms[after].size();
    let facts = if is_wide { Vec::new() } else { facts };
    let fold = Fold { terms, before, after, facts, symbols }.edited(edit).filter(|_| fits);
    let cause = "a pattern must compute a value, and its replacement another of the same type \
        from the same inputs and loads";
    let fold = fold.ok_or_else(|| fault(cause.to_string()))?;
    Ok(has_branches.then(|| fold.in_one_arm()).flatten().unwrap_or(fold))
}

#[derive(Default)]
struct Reader {
    terms: Terms,
    facts: Vec<TermId>,
    symbols: Vec<TermId>,
    /// The address and the size of each load so far.
    loads: Vec<(TermId, Size)>,
    inst_to_term: FxHashMap<InstId, TermId>,
    /// When each block but the first runs.
    block_to_condition: FxHashMap<BlockId, Option<TermId>>,
}

impl Reader {
    /// What the function returns.
    fn function(&mut self, module: &Module, definition: &Definition) -> Result<TermId, Error> {
        let mut function = module.function(definition)?;
        function.read_memory();
        self.inst_to_term.clear();
        self.block_to_condition.clear();
        let (mut results, mut count) = (Vec::new(), 0);
        let fault = |id: InstId, cause: &str| {
            Fault::new(function[id].span.start as usize, cause).located(module.file, module.text)
        };
        for &block in function.cfg.order() {
            for id in function.instructions(block).filter(|&id| function[id].kind != Kind::Debug) {
                count += 1;
                if count > MAX_INSTRUCTIONS + 1 {
                    let cause = format!("a pattern has at most {MAX_INSTRUCTIONS} instructions");
                    return Err(fault(id, &cause));
                }
                self.instruction(&function, id, &mut results)
                    .ok_or_else(|| fault(id, UNSUPPORTED))?;
            }
        }
        let last = function.terminator_id(BlockId::default());
        self.choice(results).ok_or_else(|| fault(last, UNSUPPORTED))
    }

    /// `results` gets what it returns, and when.
    fn instruction(
        &mut self,
        function: &Function,
        id: InstId,
        results: &mut Vec<(Option<TermId>, TermId)>,
    ) -> Option<()> {
        let (inst, block) = (&function[id], function[id].block);
        for used in inst.operands.iter().filter_map(Operand::inst) {
            if function[used].kind == Kind::Parameter && !self.inst_to_term.contains_key(&used) {
                let term = self.input(function, used, used.0)?;
                // Alive2's convention.
                self.symbols.extend(function.display_name(used).starts_with("%C").then_some(term));
                self.inst_to_term.insert(used, term);
            }
        }
        let term = match &inst.kind {
            Kind::Ret => {
                let value = self.operand(function, inst.operands.first()?)?;
                results.push((self.condition(block), value));
                return Some(());
            }
            Kind::Br => return self.branch(function, block),
            Kind::Checked(_) => return Some(()),
            Kind::Lanewise(op, _) if op.wrapping().is_some() => return Some(()),
            Kind::Call { callee, .. } if callee == "llvm.assume" => {
                let fact = self.operand(function, inst.operands.first()?)?;
                self.facts.extend((block == BlockId::default()).then_some(fact));
                return Some(());
            }
            // It only makes a value escape, unless it writes what a later load reads.
            Kind::Call { callee, .. } if !inst.has_result() && !callee.starts_with("llvm.") => {
                return function.after(id).all(|it| function[it].opcode != "load").then_some(());
            }
            Kind::Load(_) => {
                let load = (self.operand(function, &inst.operands[0])?, inst.ty.size()?.1);
                let index =
                    self.loads.iter().position(|it| *it == load).unwrap_or(self.loads.len());
                self.loads.extend((index == self.loads.len()).then_some(load));
                self.input(function, id, u32::MAX - index as u32)?
            }
            Kind::Phi => {
                let way = |(value, from): (&Operand, &(BlockId, _))| {
                    Some((self.edge(function, from.0, block)?, self.operand(function, value)?))
                };
                let ways =
                    inst.operands.iter().zip(&inst.labels).map(way).collect::<Option<_>>()?;
                self.choice(ways)?
            }
            _ => {
                let read = &mut |_: &mut Terms, used| self.inst_to_term.get(&used).copied();
                lift(function, id, &mut self.terms, read)?
            }
        };
        self.inst_to_term.insert(id, term);
        Some(())
    }

    fn operand(&mut self, function: &Function, value: &Operand) -> Option<TermId> {
        let read = &mut |_: &mut Terms, used| self.inst_to_term.get(&used).copied();
        operand(function, value, &mut self.terms, read)
    }

    fn input(&mut self, function: &Function, id: InstId, index: u32) -> Option<TermId> {
        let (sort, size) = function[id].ty.size()?;
        let (terms, width) = (&mut self.terms, size.width);
        let input = terms.intern(Term::new(Head::Input(index), size, &[]));
        let nonnull = function.promised(id).nonnull.then(|| vec![Range { start: 1, end: 0 }]);
        for ranges in function[id].attributes.ranges.iter().chain(&nonnull) {
            let is_float = sort == Sort::Float;
            let bits = if is_float { terms.operation(Op::ToBits, width, &[input]) } else { input };
            let mut inside = Vec::new();
            for &Range { start, end } in ranges {
                let [shift, length] = [start.wrapping_neg(), end.wrapping_sub(start)]
                    .map(|it| terms.constant(width, it));
                let offset =
                    if start == 0 { bits } else { terms.operation(Op::Add, width, &[bits, shift]) };
                inside.push(terms.operation(Op::Ult, 1, &[offset, length]));
            }
            self.facts
                .extend(inside.into_iter().reduce(|a, b| terms.operation(Op::Or, 1, &[a, b])));
        }
        Some(input)
    }

    /// `None` is "always".
    fn condition(&self, block: BlockId) -> Option<TermId> {
        self.block_to_condition.get(&block).copied().flatten()
    }

    fn branch(&mut self, function: &Function, block: BlockId) -> Option<()> {
        for &(to, _) in &function.terminator(block).labels {
            (!function.cfg.is_backward(block, to)).then_some(())?;
            let edge = self.edge(function, block, to)?;
            let either = match self.block_to_condition.get(&to) {
                Some(&other) => {
                    other.zip(edge).map(|(a, b)| self.terms.operation(Op::Or, 1, &[a, b]))
                }
                None => edge,
            };
            self.block_to_condition.insert(to, either);
        }
        Some(())
    }

    /// When control goes from `from` to `to`.
    fn edge(&mut self, function: &Function, from: BlockId, to: BlockId) -> Option<Option<TermId>> {
        let (jump, runs) = (function.terminator(from), self.condition(from));
        let Some(test) = jump.operands.first().filter(|_| jump.labels[0].0 != jump.labels[1].0)
        else {
            return Some(runs);
        };
        let mut taken = self.operand(function, test)?;
        let [no, yes] = [0, 1].map(|it| self.terms.constant(1, it));
        if jump.labels[0].0 != to {
            taken = self.terms.operation(Op::Xor, 1, &[taken, yes]);
        }
        Some(Some(
            runs.map_or(taken, |runs| self.terms.operation(Op::Select, 1, &[runs, taken, no])),
        ))
    }

    /// The value whose condition holds. The longest condition need not be tested.
    fn choice(&mut self, ways: Vec<(Option<TermId>, TermId)>) -> Option<TermId> {
        let length = |way: &(Option<TermId>, TermId)| way.0.map(|it| self.terms.cone(&[it]).len());
        let mut ways = ways.into_iter().sorted_by_key(length).rev();
        let last = ways.next()?.1;
        ways.try_fold(last, |rest, (condition, value)| {
            let size = self.terms[value].size();
            let args = [condition?, value, rest];
            Some(self.terms.intern(Term::new(Head::plain(Op::Select), size, &args)))
        })
    }
}
