//! Sets the cost model and the effort for each root by how often it runs, and notes where each
//! change was made.

use super::pass::Pass;
use crate::gate::region::{Region, Site};
use crate::ir::{Function, Heat, InstId, Kind, Operand};
use crate::search::Effort;
use crate::target::{Goal, Trip};

/// The work after which the hot loops of a function are searched like the rest.
const HOT_WORK: u64 = 200_000_000;
/// Through how many instructions a root may give a phi its next value.
const MAX_STEPS: u32 = 3;

impl Pass<'_, '_> {
    /// Whether the code around `root` may change. It is known by its place in the text, which is
    /// the same whatever else has changed.
    pub(super) fn is_allowed(&self, root: InstId) -> bool {
        self.allowed.is_none_or(|it| it.contains(&self.gate.function().position(root).0))
    }

    /// Runs `step` for `root`, if that is allowed. Returns whether it changed anything.
    pub(super) fn at(&mut self, root: InstId, step: impl FnOnce(&mut Self)) -> bool {
        if !self.is_allowed(root) {
            return false;
        }
        let (site, earlier) = (self.gate.function().position(root).0, self.changes.len());
        let heat = Some(self.frequencies.at(site).1).filter(|_| self.model.goal() == Goal::Speed);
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
        self.place_changes(std::iter::repeat(site));
        self.changes.len() > earlier
    }

    /// Gives each change that has no site the next of `sites`.
    pub(super) fn place_changes(&mut self, sites: impl IntoIterator<Item = InstId>) {
        for (change, site) in self.changes[self.sites.len()..].iter_mut().zip(sites) {
            change.heat = (self.frequencies.at(site).0 * 1e6).round() / 1e6;
            self.sites.push(site);
        }
    }

    pub(super) fn effort(&self) -> Effort {
        if self.is_hot && self.work < HOT_WORK { Effort::Max } else { self.engine.effort }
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
