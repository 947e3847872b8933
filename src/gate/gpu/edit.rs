//! The edits of AMDGPU calls, and how the gate admits them.

use super::builder::Builder;
use super::record::{Evidence, Rewritten, finish};
use super::{approximate, atomics, image, loads, msaa, proved, stores};
use crate::gate::axioms::{self, Axiom};
use crate::gate::edit::{Gate, Refusal};
use crate::gate::judge::Proof;
use crate::gate::region::{Region, Site, View, cut_call};
use crate::ir::{Call, Function, InstId, Value};

/// A change to one call, and perhaps to its users.
#[derive(Clone, Debug)]
pub(crate) enum CallEdit {
    /// Puts the replacement in the place of the call. The proof is about the region of `cut_call`.
    Replace(Proof),
    /// Makes `llvm.fma` of `fma.legacy`. The proof is about the region of `cut_without_zero_sign`.
    Fuse(Proof),
    /// Makes the one change that this axiom allows here.
    Assume(&'static Axiom),
    /// Has an image load give only these of its elements.
    Channels(Vec<u32>),
    /// Has a buffer load give only a run of its elements.
    Elements { start: u32, length: u32 },
}

impl<'a> Gate<'a> {
    /// Whether all lanes that are active at `user` see the same `value`.
    pub(crate) fn is_uniform(&self, value: Value, user: InstId) -> bool {
        self.uniformity.holds(&self.function, value, user)
    }

    pub(crate) fn cut_call(&self, root: InstId) -> Option<(Region, Site)> {
        cut_call(&self.function, root, self.gpu?.subtarget, |value| self.is_uniform(value, root))
    }

    /// The region of a `fma.legacy`, in which that may give either zero.
    pub(crate) fn cut_without_zero_sign(&self, root: InstId) -> Option<(Region, Site)> {
        let (region, site) = self.cut(root, View::Mixed, false)?;
        Some((proved::without_zero_sign(region)?, site))
    }

    pub(crate) fn admit_call(
        &mut self,
        root: InstId,
        edit: &CallEdit,
    ) -> Result<Rewritten, Refusal> {
        let gpu =
            self.gpu.filter(|_| !self.function[root].is_deleted()).ok_or(Refusal::Unproved)?;
        let locate = |cut: Option<(Region, Site)>, proof: &Proof| {
            cut.filter(|it| it.0 == proof.region).map(|it| it.1).ok_or(Refusal::OtherRegion)
        };
        let (evidence, site) = match edit {
            CallEdit::Replace(proof) => {
                (proved::evidence(proof, gpu.subtarget), Some(locate(self.cut_call(root), proof)?))
            }
            CallEdit::Fuse(proof) => {
                let site = locate(self.cut_without_zero_sign(root), proof)?;
                (Evidence::Axiom(axioms::LEGACY_ZERO), Some(site))
            }
            CallEdit::Assume(axiom) => (Evidence::Axiom(axiom), None),
            CallEdit::Channels(_) => (Evidence::Axiom(axioms::DMASK), None),
            CallEdit::Elements { .. } => (Evidence::Axiom(axioms::BUFFER_LOAD), None),
        };
        if gpu.is_proved_only && matches!(evidence, Evidence::Axiom(_)) {
            return Err(Refusal::Unproved);
        }
        let call = Call::read(&self.function, root);
        let mut builder = Builder::at(&mut self.function, gpu, root);
        let made = match (edit, site, call) {
            (CallEdit::Replace(proof), Some(site), call) => {
                proved::replace(&mut builder, call, &site, proof)
            }
            (CallEdit::Fuse(proof), Some(site), _) => proved::fuse(&mut builder, &site, proof),
            (CallEdit::Assume(axiom), _, Some(call)) => assume(&mut builder, &call, axiom),
            (CallEdit::Channels(kept), _, Some(call)) => loads::channels(&mut builder, &call, kept),
            (&CallEdit::Elements { start, length }, _, Some(call)) => {
                loads::elements(&mut builder, &call, start, length)
            }
            _ => None,
        };
        made.map(|()| finish(builder, evidence)).ok_or(Refusal::Unproved)
    }

    /// Has one lane issue each of these atomics for its wave, where the gate finds that right. It
    /// names the rule of each. No edit can follow, since the new blocks are only to be written.
    pub(crate) fn combine_atomics(
        mut self,
        ids: &[InstId],
    ) -> (Function<'a>, Vec<(&'static str, Rewritten)>) {
        let Some(gpu) = self.gpu else { return (self.function, Vec::new()) };
        let is_uniform = |value, user| self.is_uniform(value, user);
        let mut sites = atomics::sites(&self.function, gpu, ids, is_uniform);
        sites.retain(|it| !gpu.is_proved_only || matches!(it.1, Evidence::Proved(_)));
        let all = atomics::combine(&mut self.function, gpu, sites);
        (self.function, all)
    }
}

/// Checks that `call` has the shape that `axiom` speaks of, and then changes it.
fn assume(builder: &mut Builder, call: &Call, axiom: &Axiom) -> Option<()> {
    match axiom {
        axioms::APPROXIMATE => approximate::constant(builder, call),
        axioms::RSQ => approximate::reciprocal_root(builder, call),
        axioms::HALF_SQRT => approximate::half_root(builder, call),
        axioms::NORM => approximate::ends(builder, call),
        axioms::NULL => approximate::null(builder, call),
        axioms::LEVEL | axioms::MIP | axioms::BIAS | axioms::OFFSET => {
            image::shorter(builder, call, axiom)
        }
        axioms::A16 | axioms::G16 => image::narrower(builder, call, axiom),
        axioms::D16 => loads::halves(builder, call),
        axioms::MSAA => msaa::merge(builder),
        axioms::IMAGE_STORE => stores::shorter(builder, call, true),
        axioms::BUFFER_STORE => stores::shorter(builder, call, false),
        axioms::EXPORT => stores::export(builder, call),
        _ => None,
    }
}
