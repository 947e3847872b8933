//! Proofs that a value of the target refines one of the source.
//!
//! Like instructions refine if their operands do, so a proof first descends to the place that
//! changed and asks the solver only there. That rule also holds for undef. The solver sees one
//! number for each value, which is right only if the target reads what may be undef once.

use rustc_hash::FxHashSet;

use super::Lockstep;
use super::excerpt::{REACHES, excerpt};
use super::facts::Point;
use super::side::Role;
use crate::gate::refine::values::{self, Fields, Pure, attributes_of};
use crate::ir::{Attributes, InstId, Operand, Value};
use crate::semantics::Domain;
use crate::solve::{Answer, Budget, Expr, decide, script};

/// Bounds the recursion. Below it, the solver gets the rest of both values at once.
const MAX_DESCENT: usize = 200;
/// Past this many changed parts of a formula, a query is not worth asking.
const MAX_CHANGED: usize = 1500;
/// Queries that may use up their budget before the rest of the function gets glances only.
const MAX_TIMEOUTS: u32 = 6;
/// Diagram steps for each excerpt, before any of them goes to Z3.
const GLANCE_STEPS: u64 = 30_000;

impl Lockstep<'_> {
    pub(super) fn refines(&mut self, old: &Operand, new: &Operand, point: Point) -> bool {
        self.descend(old, new, point, 0)
    }

    /// Whether two modelled instructions do the same to operands that refine.
    pub(super) fn congruent(
        &mut self,
        old: InstId,
        new: InstId,
        point: Point,
        depth: usize,
    ) -> bool {
        let (before, after) = (&self.pair.source[old], &self.pair.target[new]);
        let same_operator = match (self.source.side.roles.get(&old), self.target.roles.get(&new)) {
            (Some(Role::Pure(Pure::Op(a, had))), Some(Role::Pure(Pure::Op(b, has)))) => {
                a == b && had.contains(*has)
            }
            (Some(Role::Pure(Pure::Freeze)), _) => false,
            (Some(a @ (Role::Pure(_) | Role::CompareAddresses(..))), Some(b)) => a == b,
            _ => false,
        };
        let alike = same_operator
            && depth < MAX_DESCENT
            && before.ty == after.ty
            && before.operands.iter().map(|it| &it.ty).eq(after.operands.iter().map(|it| &it.ty))
            && adds_no_range(&before.attributes, &after.attributes)
            && (0..after.operands.len())
                .all(|at| adds_no_range(attributes_of(before, at), attributes_of(after, at)));
        let mut operands = before.operands.iter().zip(&after.operands);
        alike && operands.all(|(old, new)| self.descend(old, new, point, depth + 1))
    }

    /// The solver's proof that `new` refines `old`, for values that are read through `reads`.
    pub(super) fn solve(
        &mut self,
        old: &Fields,
        new: &Fields,
        reads: &[Operand],
        point: Point,
    ) -> bool {
        let f = &mut self.symbols.formula;
        let [before, after] =
            [old, new].map(|it| it.iter().flat_map(|it| [it.bits, it.poison]).collect::<Vec<_>>());
        if !before.iter().map(|&it| f.width(it)).eq(after.iter().map(|&it| f.width(it))) {
            return false;
        }
        let sides = before.chunks(2).zip(after.chunks(2));
        self.reads_once(reads)
            && old.iter().zip(new).zip(sides).all(|((&old, &new), (before, after))| {
                let goal = values::fails_to_refine(&mut self.symbols.formula, &[old], &[new]);
                self.impossible(goal, [before, after], point)
            })
    }

    /// Whether `goal`, a condition on the target's `operands`, cannot hold at `point`.
    pub(super) fn never(&mut self, goal: Expr, operands: &[Operand], point: Point) -> bool {
        let values = operands.iter().flat_map(|it| self.target.read(&mut self.symbols, it));
        let roots: Vec<Expr> = values.flat_map(|field| [field.bits, field.poison]).collect();
        self.impossible(goal, [&roots, &roots], point)
    }

    /// Whether `goal` cannot hold at `point`. What both `sides` contain may be cut away.
    pub(super) fn impossible(&mut self, goal: Expr, sides: [&[Expr]; 2], point: Point) -> bool {
        let f = &mut self.symbols.formula;
        let facts = self.facts.at(f, point, &self.pair.source.cfg);
        let opposite = f.not(goal);
        if f.as_constant(goal) == Some(0)
            || facts.iter().any(|&it| it == opposite || f.as_constant(it) == Some(0))
        {
            return true;
        }
        let [before, after] = sides.map(|roots| f.cone(roots));
        let mut changed = f.cone(&[goal]);
        changed.retain(|expr| {
            before.binary_search(expr).is_err() || after.binary_search(expr).is_err()
        });
        if changed.len() > MAX_CHANGED {
            return false;
        }
        let glance = Budget { diagram_steps: GLANCE_STEPS, solver_resources: 0, ..self.budget };
        let mut open = REACHES.to_vec();
        for (budget, in_full) in [(glance, false), (self.budget, true)] {
            for reach in std::mem::take(&mut open) {
                if in_full && self.timeouts == MAX_TIMEOUTS {
                    return false;
                }
                let (small, query) = excerpt(f, goal, &changed, &facts, reach);
                match decide(&small, &query, budget) {
                    Answer::Impossible(_) => {
                        if let Some(scripts) = &mut self.scripts {
                            scripts.push(format!("; expected: unsat\n{}", script(&small, &query)));
                        }
                        return true;
                    }
                    // The smaller excerpts have that model too.
                    Answer::Possible(_) => open.clear(),
                    Answer::Unknown if in_full => self.timeouts += 1,
                    Answer::Unknown => open.push(reach),
                }
            }
        }
        false
    }

    /// Whether the target's `operands` depend on each value that may be undef by one path only.
    pub(super) fn reads_once(&mut self, operands: &[Operand]) -> bool {
        let target = self.pair.target;
        let mut seen = FxHashSet::default();
        let mut work: Vec<&Operand> = operands.iter().collect();
        while let Some(operand) = work.pop() {
            if !self.target.is_loose(operand) {
                continue;
            }
            let id = operand.inst();
            let role = id.and_then(|id| self.target.roles.get(&id));
            let partner = id.and_then(|id| self.partners.get(&id));
            let copies =
                partner.is_none() && matches!(role, Some(Role::Pure(it)) if it.copies_lanes());
            if !copies && seen.insert((partner, id.filter(|_| partner.is_none()))) {
                let expanded = id.filter(|_| partner.is_none() && role.is_some());
                work.extend(expanded.iter().flat_map(|&id| &target[id].operands));
            } else if role != Some(&Role::Pure(Pure::Freeze)) {
                self.read_twice = Some(id.map_or("`undef`".into(), |id| target.display_name(id)));
                return false;
            }
        }
        true
    }

    fn descend(&mut self, old: &Operand, new: &Operand, point: Point, depth: usize) -> bool {
        let before = self.source.side.read(&mut self.symbols, old);
        let after = self.target.read(&mut self.symbols, new);
        if before == after && !self.target.is_loose(new) {
            return true;
        }
        let reads = std::slice::from_ref(new);
        let (Value::Inst(old), Value::Inst(new)) = (old.value, new.value) else {
            let fills_undef = old.value == Value::Undef && matches!(new.value, Value::Int(_));
            return fills_undef || self.solve(&before, &after, reads, point);
        };
        let earlier = self.attempts.get(&(old, new)).into_iter().flatten();
        let applies = |&&(at, proved): &&(Point, bool)| {
            at == point || (proved && at.covers(point, &self.pair.source.cfg))
        };
        if let Some(&(_, proved)) = { earlier }.find(applies) {
            return proved;
        }
        let proved =
            self.congruent(old, new, point, depth) || self.solve(&before, &after, reads, point);
        self.attempts.entry((old, new)).or_default().push((point, proved));
        proved
    }
}

pub(super) fn adds_no_range(old: &Attributes, new: &Attributes) -> bool {
    new.ranges.iter().all(|ranges| old.ranges.contains(ranges))
}
