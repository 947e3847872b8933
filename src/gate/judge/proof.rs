//! The judge, and the proofs that only it can make.
//!
//! Invariant: a `Proof` was proved exactly as it is, with the real flags of every instruction that
//! it reuses. Nothing is taken from a proposer but the terms.

use std::ops::Deref;
use std::sync::Arc;

use super::scalar::{Objection, Refuter, ScalarJudge};
use super::sides::{Candidate, Sides};
use super::{lanes, reals, wave};
use crate::gate::region::{Region, Replacement};
use crate::semantics::Flags;
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::solve::{Budget, Method};

/// It names no position, so it serves wherever its region stands.
#[derive(Clone, Debug)]
pub(crate) struct Proof(Arc<Proved>);

#[derive(Debug)]
pub(crate) struct Proved {
    pub(crate) region: Region,
    pub(crate) replacement: Replacement,
    pub(crate) method: Method,
    /// Whether it holds only of real numbers, which the flags of the region allow.
    pub(crate) is_over_reals: bool,
}

impl Deref for Proof {
    type Target = Proved;

    fn deref(&self) -> &Proved {
        &self.0
    }
}

/// Judges candidates for the root of one region. Their terms must follow those of the region.
pub(crate) struct Judge<'r> {
    region: &'r Region,
    budget: Budget,
    /// `None` for a region of vectors.
    scalar: Option<ScalarJudge>,
    latest: Option<Proof>,
}

impl<'r> Judge<'r> {
    pub(crate) fn new(region: &'r Region, budget: Budget) -> Judge<'r> {
        let scalar = (!region.is_wide()).then(|| ScalarJudge::new(region, budget));
        Judge { region, budget, scalar, latest: None }
    }

    /// Whether `candidate` refines the root just as it is, whatever it costs.
    pub(crate) fn examine(
        &mut self,
        terms: &Terms,
        candidate: &Candidate,
    ) -> Result<Proof, Objection> {
        self.examine_with(terms, candidate, &mut || None)
    }

    pub(crate) fn examine_with(
        &mut self,
        terms: &Terms,
        candidate: &Candidate,
        refute: Refuter,
    ) -> Result<Proof, Objection> {
        let (sides, replacement) = self.read_exact(terms, candidate).ok_or(Objection::Unfit)?;
        let known = self.latest.as_ref().filter(|it| mean_the_same(&it.replacement, &replacement));
        let method = match (known, &mut self.scalar) {
            (Some(proof), _) => proof.method,
            (None, Some(scalar)) => scalar.examine(&sides, candidate, refute)?,
            (None, None) if sides.sees_wave(candidate) => {
                wave::examine(&sides, candidate, self.budget)?
            }
            (None, None) => lanes::examine(&sides, candidate, self.budget)?,
        };
        Ok(self.seal(replacement, method))
    }

    /// `examine` with a small budget, in a region of scalars.
    pub(crate) fn glance(&mut self, terms: &Terms, candidate: &Candidate) -> Option<Proof> {
        let (sides, replacement) = self.read_exact(terms, candidate)?;
        let method = self.scalar.as_mut()?.glance(&sides, candidate)?;
        Some(self.seal(replacement, method))
    }

    /// Whether `candidate` equals the root as a real number, and the flags allow the difference.
    pub(crate) fn examine_over_reals(
        &self,
        terms: &Terms,
        candidate: &Candidate,
    ) -> Result<Proof, Objection> {
        let (sides, replacement) = self.read(terms, candidate).ok_or(Objection::Unfit)?;
        let (region, method) =
            (self.region.clone(), reals::examine(&sides, candidate, self.budget)?);
        Ok(Proof(Arc::new(Proved { region, replacement, method, is_over_reals: true })))
    }

    /// How many quick checks settled nothing.
    pub(crate) fn hard_checks(&self) -> u32 {
        self.scalar.as_ref().map_or(0, |scalar| scalar.hard_checks)
    }

    /// `read`, for a proof that sees through what the candidate keeps.
    fn read_exact<'t>(
        &self,
        terms: &'t Terms,
        candidate: &Candidate,
    ) -> Option<(Sides<'t>, Replacement)>
    where
        'r: 't,
    {
        self.read(terms, candidate).filter(|_| self.region.licenses_kept(terms, candidate.term))
    }

    /// `None` if `candidate` could not be written into a function.
    fn read<'t>(&self, terms: &'t Terms, candidate: &Candidate) -> Option<(Sides<'t>, Replacement)>
    where
        'r: 't,
    {
        let (region, Candidate { term, stripped }) = (self.region, candidate);
        let can_be_stripped =
            |&id: &TermId| region.contains(id) && terms[id].op().is_some_and(|op| op.is_lanewise());
        let fits = terms.starts_with(&region.terms)
            && region.fits(terms, *term)
            && stripped.iter().all(can_be_stripped);
        fits.then(|| {
            (
                Sides { region, terms, ties_reads: false },
                Replacement::of(region, terms, *term, stripped),
            )
        })
    }

    fn seal(&mut self, replacement: Replacement, method: Method) -> Proof {
        let region = self.region.clone();
        let proof = Proof(Arc::new(Proved { region, replacement, method, is_over_reals: false }));
        self.latest.insert(proof).clone()
    }
}

/// Whether they differ only in the flags that license rewrites, which change no formula.
fn mean_the_same(a: &Replacement, b: &Replacement) -> bool {
    let bare = |term: &Term| match term.head {
        Head::Op(op, flags) => Term { head: Head::Op(op, flags - Flags::REWRITE), ..term.clone() },
        _ => term.clone(),
    };
    (a.root, &a.stripped) == (b.root, &b.stripped)
        && a.terms.iter().map(bare).eq(b.terms.iter().map(bare))
}
