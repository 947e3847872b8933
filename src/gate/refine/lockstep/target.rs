//! Walks the target block by block, tying its values to the source's.

use itertools::Itertools;

use super::facts::Point;
use super::side::Role;
use super::{Lockstep, source};
use crate::gate::refine::values::{self, Fields, Pure, layout};
use crate::ir::{BlockId, Inst, InstId, Kind};
use crate::semantics::Domain;

/// Instructions of the source that the solver may try as the partner of one of the target.
pub(super) const MAX_CANDIDATES: usize = 4;

impl Lockstep<'_> {
    pub(super) fn follow(&mut self) -> Result<(), String> {
        let (source, target) = (self.pair.source, self.pair.target);
        let entry = self.effects_of(BlockId::default())[0];
        for id in target.parameters() {
            self.take_result(id, id, self.source.horizons[&entry])?;
        }
        let mut loop_phis = Vec::new();
        // The source's order, since facts and arrivals are laid out by it.
        // The target has nothing in the blocks of a detour, and those have no effects.
        for &block in source.cfg.order().iter().filter(|&&it| target.cfg.rank(it).is_some()) {
            let mut effects = self.effects_of(block);
            effects.reverse();
            let own = self.target.block(block);
            let mut left =
                own.iter().filter(|it| matches!(it.1, Role::Effect { .. } | Role::Exit)).count();
            for (id, role) in own {
                let next = effects.last().ok_or_else(|| self.unmatched(id))?;
                let point = self.source.horizons[next];
                self.read_twice = None;
                self.check_globals(id)?;
                match role {
                    Role::Phi => loop_phis.extend(self.phi(id)),
                    Role::Pure(pure) => self.pure(id, &pure, point)?,
                    Role::CompareAddresses(op, swapped) => {
                        let args = self.target.operands(&mut self.symbols, id);
                        self.target
                            .values
                            .insert(id, self.symbols.compare_addresses(op, swapped, &args));
                    }
                    Role::Unknown { deterministic } => self.unknown(id, deterministic, point)?,
                    Role::Effect { .. } | Role::Exit => {
                        self.match_effect(&mut effects, left, id)?;
                        left -= 1;
                    }
                }
            }
            if !effects.is_empty() {
                return Err(format!("the target lacks `{}`", source.text(effects[0])));
            }
        }
        let failed = loop_phis.into_iter().find(|&(old, new)| !self.inputs_refine(old, new));
        failed.map_or(Ok(()), |(_, new)| Err(self.unproved(new)))
    }

    pub(super) fn unmatched(&self, id: InstId) -> String {
        format!("`{}` has no counterpart in the source", self.pair.target.text(id))
    }

    pub(super) fn unproved(&mut self, id: InstId) -> String {
        let target = self.pair.target;
        let text = if target[id].kind == Kind::Parameter {
            target.display_name(id)
        } else {
            target.text(id)
        };
        match self.read_twice.take() {
            Some(name) => {
                format!("`{text}` depends twice on {name}, which may need `freeze` or `noundef`")
            }
            None => format!("`{text}` was not shown to refine the source"),
        }
    }

    pub(super) fn adopt(&mut self, old: InstId, new: InstId, value: Fields) {
        let (before, after) = (&self.pair.source[old].ty, &self.pair.target[new].ty);
        // The text may state a type on one side only.
        let value = if layout(before) == layout(after) { value } else { self.symbols.fresh(after) };
        self.target.values.insert(new, value);
        self.partners.insert(new, old);
        self.claimed.insert(old);
    }

    fn effects_of(&self, block: BlockId) -> Vec<InstId> {
        self.pair
            .source
            .instructions(block)
            .filter(|id| self.source.horizons.contains_key(id))
            .collect()
    }

    fn check_globals(&self, id: InstId) -> Result<(), String> {
        match self.pair.target.globals(id).find(|name| self.pair.comparison.has_changed(name)) {
            Some(name) => {
                Err(format!("the declarations of `@{}` differ", String::from_utf8_lossy(&name)))
            }
            None => Ok(()),
        }
    }

    /// The unclaimed instructions of the source in `new`'s block with its role and type. One of
    /// the same name comes first; numbers say nothing, since they shift.
    fn candidates(&self, new: InstId) -> Vec<InstId> {
        let (source, target) = (self.pair.source, self.pair.target);
        let fits = |old: &InstId| {
            self.source.side.roles.get(old) == self.target.roles.get(&new)
                && source[*old].ty == target[new].ty
                && !self.claimed.contains(old)
        };
        let name = target.display_name(new);
        let is_spelled = !name[1..].starts_with(|c: char| c.is_ascii_digit());
        let all = source.instructions(target[new].block).filter(fits);
        all.sorted_by_cached_key(|&old| !(is_spelled && source.display_name(old) == name)).collect()
    }

    /// Returns the pair if its inputs are still to be proved, once the loop's body is known.
    fn phi(&mut self, new: InstId) -> Option<(InstId, InstId)> {
        let (source, target) = (self.pair.source, self.pair.target);
        let in_loop = !self.facts.arrivals.contains_key(&target[new].block);
        let mut candidates = self.candidates(new);
        if target[new].attributes.unmodelled {
            candidates.retain(|&old| source.outline(old).words == target.outline(new).words);
        }
        let (cfg, block) = (&source.cfg, target[new].block);
        let forward =
            cfg.predecessors(block).filter(|&from| cfg.rank(from) < cfg.rank(block)).collect_vec();
        let enters_alike =
            |&old: &InstId| forward.iter().all(|&from| self.input_refines(old, new, from));
        let Some(old) = candidates.into_iter().take(MAX_CANDIDATES).find(enters_alike) else {
            let merged = source::merge(&self.target, &mut self.symbols, &self.facts, new);
            let value = merged.unwrap_or_else(|| self.symbols.fresh(&target[new].ty));
            self.target.values.insert(new, value);
            return None;
        };
        self.adopt(old, new, self.source.side.values[&old].clone());
        in_loop.then_some((old, new))
    }

    fn inputs_refine(&mut self, old: InstId, new: InstId) -> bool {
        let source = self.pair.source;
        source.cfg.predecessors(source[old].block).all(|from| self.input_refines(old, new, from))
    }

    fn input_refines(&mut self, old: InstId, new: InstId, from: BlockId) -> bool {
        let (old, new) = (&self.pair.source[old], &self.pair.target[new]);
        let [before, after] = [old, new].map(|phi| &phi.operands[values::incoming(phi, from)]);
        self.refines(before, after, self.facts.edge(from, old.block))
    }

    fn pure(&mut self, new: InstId, pure: &Pure, point: Point) -> Result<(), String> {
        let (source, inst) = (self.pair.source, &self.pair.target[new]);
        if *pure == Pure::Freeze {
            let mut candidates = self.candidates(new).into_iter().take(MAX_CANDIDATES);
            if let Some(old) = candidates
                .find(|&old| self.refines(&source[old].operands[0], &inst.operands[0], point))
            {
                self.adopt(old, new, self.source.side.values[&old].clone());
                return Ok(());
            }
        }
        let (value, ub) = self.target.compute(&mut self.symbols, new, pure);
        self.target.values.insert(new, value);
        let demands = |inst: &Inst, at: usize| {
            if at == inst.operands.len() {
                inst.attributes.noundef
            } else {
                pure.needs_defined(inst, at)
            }
        };
        let demanded = (0..=inst.operands.len()).filter(|&at| demands(inst, at)).collect_vec();
        if demanded.is_empty() && !matches!(pure, Pure::Op(op, _) if op.divides()) {
            return Ok(());
        }
        let loose = inst.operands.iter().any(|it| self.target.is_loose(it));
        let f = &mut self.symbols.formula;
        let defined = f.not(ub);
        if !loose
            && (f.as_constant(ub) == Some(0)
                || self.facts.at(f, point, &source.cfg).contains(&defined))
        {
            return Ok(());
        }
        // A like instruction that the source must execute is undefined whenever this one is.
        let mut candidates = self.candidates(new);
        candidates.retain(|old| {
            self.source.excluded.get(old).is_some_and(|&known| known <= point.known)
                && source[*old].operands.len() == inst.operands.len()
                && demanded.iter().all(|&at| demands(&source[*old], at))
        });
        if let Some(old) = candidates
            .into_iter()
            .take(MAX_CANDIDATES)
            .find(|&old| self.congruent(old, new, point, 0))
        {
            self.claimed.insert(old);
            return Ok(());
        }
        let exact = !loose || (demanded.is_empty() && self.reads_once(&inst.operands));
        if exact && self.never(ub, &inst.operands, point) {
            Ok(())
        } else {
            Err(self.unproved(new))
        }
    }
}
