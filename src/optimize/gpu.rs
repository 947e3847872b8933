//! The turn of the AMDGPU calls in the work on a function, and the atomics at its end.

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::apply::apply;
use super::credit::{Entry, credit_all};
use super::options::Options;
use super::pass::{Pass, reachable};
use super::report::{Change, Origin};
use crate::gate::Gate;
use crate::gate::gpu::{CallEdit, Evidence, Gpu, Rewritten};
use crate::gate::region::{Region, Site, View};
use crate::ir::{Dialect, Function, InstId, Kind, Module, Processor, Value};
use crate::search::{Improvement, gpu};
use crate::semantics::Op;
use crate::semantics::term::Term;
use crate::solve::Method;
use crate::target::{Goal, Model};

/// More changes than one call can have.
const MAX_STEPS: usize = 16;
/// From this LLVM on, the intrinsics that read and write a lane take any type.
const ANY_TYPE_SINCE: u32 = 19;

impl Options {
    pub(super) fn processor(&self) -> Processor<'_> {
        Processor { cpu: self.mcpu.as_deref(), features: self.mattr.as_deref() }
    }

    /// The triple, if it is one of AMDGPU's.
    pub(super) fn gpu_triple<'t>(&'t self, module: &'t Module) -> Option<&'t str> {
        let triple = self.mtriple.as_deref().or(module.triple.as_deref());
        triple.filter(|it| it.split('-').next() == Some("amdgcn"))
    }

    pub(super) fn gpu(&self, function: &Function, dialect: Dialect) -> Option<Gpu> {
        self.gpu_triple(function.module).map(|triple| Gpu {
            subtarget: function.subtarget(self.processor()),
            names_types: dialect.version >= ANY_TYPE_SINCE,
            is_for_graphics: ["amdpal", "mesa3d"].iter().any(|it| triple.contains(it)),
            is_proved_only: self.proved_only,
        })
    }
}

/// This is the last change to a function.
pub(super) fn combine_atomics(gate: Gate<'_>) -> (Function<'_>, Vec<Change>) {
    let atomics = gpu::unelected_atomics(gate.function());
    let before = atomics.iter().map(|&id| (id, gate.function().show(id))).collect_vec();
    let open = |&id: &InstId| (id, Entry::open(gate.function(), id, vec![id]));
    let mut entries: FxHashMap<_, _> = atomics.iter().map(open).collect();
    let (function, all) = gate.combine_atomics(&atomics);
    let change = |(rule, rewritten): (&str, Rewritten)| {
        let old = before.iter().filter(|it| rewritten.removed.contains(&it.0));
        let before = old.map(|it| it.1.clone()).collect();
        let change = Change { before, ..describe(&function, &rewritten, vec![rule.to_string()]) };
        let entry = entries.remove(&rewritten.removed[0]).expect("an atomic is combined once");
        (entry.close(rewritten.added), change)
    };
    let changes = credit_all(&function, &Model::ir(), all.into_iter().map(change).collect());
    (function, changes)
}

impl Pass<'_, '_> {
    pub(super) fn visit_gpu_calls(&mut self) {
        let Some(gpu) = self.gate.gpu() else { return };
        for mut root in reachable(self.gate.function()) {
            self.at(root, |pass| {
                pass.try_forms(root, gpu);
                for _ in 0..MAX_STEPS {
                    let Some(new) = pass.change_call(root, gpu) else { break };
                    root = new;
                }
            });
        }
    }

    /// Whether `found` makes a bit field of a uniform value. The scalar unit takes the offset and
    /// the size of one in a single register, which no price knows.
    pub(super) fn makes_scalar_field(&self, site: &Site, found: &Improvement) -> bool {
        let is_field = |term: &Term| matches!(term.op(), Some(Op::Ubfe | Op::Sbfe));
        found.proof.replacement.terms.iter().any(is_field)
            && !found.proof.region.terms.iter().any(|it| is_field(it.1))
            && self.gate.is_uniform(Value::Inst(site.root), site.root)
    }

    /// Makes one change to the call `root`. Returns the call that took its place, if one did.
    fn change_call(&mut self, root: InstId, gpu: Gpu) -> Option<InstId> {
        let for_machines = self.model.goal() != Goal::Ir;
        let function = Some(self.gate.function()).filter(|it| !it[root].is_deleted())?;
        let assumed = gpu::assumptions(function, root, gpu.subtarget, for_machines);
        let proved = self.proved_edit(root, gpu);
        let entry = Entry::open(self.gate.function(), root, Vec::new());
        let mut edits = proved.into_iter().chain(assumed.into_iter().map(|it| (it, None)));
        let (rewritten, rules) = edits
            .find_map(|(edit, rules)| Some((self.gate.admit_call(root, &edit).ok()?, rules)))?;
        let function = self.gate.function();
        let found_by = if rules.is_none() && matches!(rewritten.evidence, Evidence::Proved(_)) {
            Origin::Synthesis
        } else {
            Origin::Amdgpu
        };
        let change =
            Change { found_by, ..describe(function, &rewritten, rules.unwrap_or_default()) };
        // What the call lost is still whole, so the history can show all of it.
        let change = Change { before: Vec::new(), ..change };
        self.changes.push(entry.close(rewritten.added.clone()).credit(
            function,
            &Model::ir(),
            change,
        ));
        rewritten.added.into_iter().find(|&id| matches!(function[id].kind, Kind::Call { .. }))
    }

    /// With the rules that lead to it.
    fn proved_edit(&mut self, root: InstId, gpu: Gpu) -> Option<(CallEdit, Option<Vec<String>>)> {
        let function = self.gate.function();
        if let Kind::Mixed(Op::LegacyFma, flags) = function[root].kind
            && let Some((region, _)) = self.gate.cut_without_zero_sign(root)
        {
            // The ordinary search has the first turn, since what it finds needs no axiom.
            self.visit(root);
            let is_left = !self.gate.function()[root].is_deleted() && !gpu.is_proved_only;
            let is_new = is_left && self.is_new(root, &region);
            let proof = is_new.then(|| gpu::fused(&region, flags, self.engine.plan.proof))??;
            return Some((CallEdit::Fuse(proof), None));
        }
        let (region, _) = gpu::is_promising(function, root).then(|| self.gate.cut_call(root))??;
        let found =
            self.is_new(root, &region).then(|| self.search(region, &self.model.clone()))??;
        Some((CallEdit::Replace(found.proof), found.rules))
    }

    fn try_forms(&mut self, root: InstId, gpu: Gpu) -> Option<()> {
        let for_machines = self.model.goal() != Goal::Ir;
        let is_likely = gpu::has_forms(self.gate.function(), root, gpu.subtarget, for_machines);
        let (region, site) = is_likely.then(|| self.cut(root, View::Mixed))??;
        let found =
            self.is_new(root, &region).then(|| gpu::form(&region, self.engine.plan.proof))??;
        let change = apply(&mut self.gate, &self.model, &site, &found)?;
        self.changes.push(Change { found_by: Origin::Amdgpu, ..change });
        Some(())
    }

    /// Whether this is its first turn here. The ordinary search has its own.
    fn is_new(&mut self, root: InstId, region: &Region) -> bool {
        self.settled.insert((root, FxBuildHasher.hash_one((region, "call"))))
    }
}

/// The only rule of a change by axiom is that axiom.
fn describe(function: &Function, rewritten: &Rewritten, rules: Vec<String>) -> Change {
    let Rewritten { evidence, replaced, removed, added } = rewritten;
    let (verdict, proved_by, rules) = match *evidence {
        Evidence::Proved(method) => ("proved", method, rules),
        Evidence::Axiom(axiom) => ("axiom", Method::None, vec![axiom.name.to_string()]),
    };
    let line = |&id: &InstId| function.show(id);
    let (root, result) = replaced[0];
    let has_result = function[root].has_result();
    let name = if has_result { function.display_name(root) } else { "a call".to_string() };
    let shown = |id: InstId, value| function.display_value(&function[id].ty, value);
    let aliases = replaced[1..].iter().filter(|it| !matches!(it.1, Value::Inst(new) if added.contains(&new) && function[new].name == function[it.0].name));
    let aliases = aliases
        .map(|&(id, value)| format!("{} becomes {}", function.display_name(id), shown(id, value)));
    Change {
        source: function.source_place(root),
        before: removed.iter().map(line).collect(),
        after: added.iter().map(line).chain(aliases).collect(),
        instructions_saved: 0,
        heat: 1.0,
        result: if has_result { shown(root, result) } else { name.clone() },
        root: name,
        dropped_flags: Vec::new(),
        found_by: Origin::Amdgpu,
        rules,
        cost_before: removed.len() as f64,
        cost_after: added.len() as f64,
        verdict,
        proved_by,
        pair: None,
    }
}
