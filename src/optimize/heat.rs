//! Sets the cost model and the effort for each root by how often it runs, and notes where each
//! change was made.

use super::engine::Engine;
use super::pass::Pass;
use crate::gate::region::{Region, Site};
use crate::ir::{Function, Heat, InstId, Kind, Operand};
use crate::search::{Depth, Effort, Plan};
use crate::solve::Prover;
use crate::target::{Goal, Trip};

/// A function of at most this many instructions is searched one depth further than others. Such
/// functions hold about a twentieth of a program, and are what people write to try a fold.
const SMALL: usize = 32;
/// A brisk function may take this much work, and so much more for each region that it has seen.
/// While it has taken more, its regions only get a glance. So no kind of code is slow.
const FUNCTION_ALLOWANCE: u64 = 400_000;
const REGION_ALLOWANCE: u64 = 14_000;
/// The work after which the hot loops of a function are searched like the rest.
const HOT_WORK: u64 = 200_000_000;
/// Through how many instructions a root may give a phi its next value.
const MAX_STEPS: u32 = 3;

impl Engine {
    /// The depth for a function of `size` instructions, outside its hot loops.
    pub(super) fn depth(&self, size: usize) -> Depth {
        match (self.effort, size <= SMALL) {
            (Effort::Max, true) => Depth::Full,
            (Effort::Max, false) => Depth::Deep,
            (Effort::Fast, false) if self.options.prover != Prover::Z3 => Depth::Brisk,
            (Effort::Fast, _) => Depth::Careful,
        }
    }
}

impl Pass<'_, '_> {
    /// Whether the code around `root` may change. It is known by its place in the text, which is
    /// the same whatever else has changed.
    pub(super) fn is_allowed(&self, root: InstId) -> bool {
        self.trail.allows(|| self.gate.function().position(root).0)
    }

    /// Runs `step` for `root`, if that is allowed. Returns whether it changed anything.
    pub(super) fn at(&mut self, root: InstId, step: impl FnOnce(&mut Self)) -> bool {
        if !self.is_allowed(root) {
            return false;
        }
        let (site, earlier) = (self.gate.function().position(root).0, self.changes.len());
        let heat = Some(self.frequencies.at(site).1).filter(|_| self.model.goal() == Goal::Speed);
        let outer = self.trail.site.replace(site);
        match heat {
            Some(Heat::Cold) => {
                let cold = self.model.cold();
                let usual = std::mem::replace(&mut self.model, cold);
                step(self);
                self.model = usual;
            }
            Some(Heat::Hot) => {
                self.is_hot = true;
                step(self);
                self.is_hot = false;
            }
            _ => step(self),
        }
        self.trail.site = outer;
        self.place_changes(std::iter::repeat(site));
        self.changes.len() > earlier
    }

    /// Gives each change that has no site the next of `sites`.
    pub(super) fn place_changes(&mut self, sites: impl IntoIterator<Item = InstId>) {
        for (change, site) in self.changes[self.sites.len()..].iter_mut().zip(sites) {
            change.heat = (self.frequencies.at(site).0 * 1e6).round() / 1e6;
            self.sites.push(site);
        }
        self.trail.changes = self.sites.len();
    }

    /// For the root at hand. A profile tells more surely what is hot than loops do.
    pub(super) fn depth(&self) -> Depth {
        let allowance = FUNCTION_ALLOWANCE + REGION_ALLOWANCE * self.counts.regions as u64;
        let is_hot = self.is_hot && self.work < HOT_WORK;
        match self.usual_depth {
            Depth::Brisk if !is_hot && self.work > allowance => Depth::Glance,
            usual if !is_hot => usual,
            Depth::Brisk if !self.frequencies.are_counted => Depth::Careful,
            Depth::Brisk => Depth::Deep,
            _ => Depth::Full,
        }
    }

    pub(super) fn plan(&self) -> Plan {
        Plan::at(self.depth(), self.engine.options.prover)
    }

    /// How the inputs of `region` stand to its loop, if that is hot.
    pub(super) fn trip(&self, region: &Region, site: &Site) -> Trip {
        let (function, mut trip) = (self.gate.function(), Trip::default());
        let header = function.cfg.header(function[site.root].block).filter(|_| self.is_hot);
        for (input, header) in region.inputs().zip(header.into_iter().cycle()) {
            let Some((id, bit)) = site.inst(input).zip(1u64.checked_shl(input.index() as u32))
            else {
                continue;
            };
            let inst = &function[id];
            if inst.kind == Kind::Parameter || !function.cfg.is_in_loop(inst.block, header) {
                trip.invariant |= bit;
            } else if inst.kind == Kind::Phi && reads(function, id, site.root, MAX_STEPS) {
                trip.carried |= bit;
            }
        }
        trip
    }
}

/// The recursion is no deeper than `steps`.
fn reads(function: &Function, user: InstId, value: InstId, steps: u32) -> bool {
    let leads_there = |id: InstId| {
        id == value
            || (steps > 0 && function[id].is_pure() && reads(function, id, value, steps - 1))
    };
    function[user].operands.iter().filter_map(Operand::inst).any(leads_there)
}
