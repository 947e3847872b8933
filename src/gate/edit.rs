//! The only way to change a function.
//!
//! Invariant: an edit is made only if its proof is of the function as it now stands. The gate cuts
//! the region again and derives its facts again, so nothing that a proposer says of them counts.

use super::gpu::setting::Gpu;
use super::gpu::uniformity::Uniformity;
use super::judge::Proof;
use super::region::{Context, Region, Site, View, cut, graft};
use crate::ir::{Dialect, Function, InstId, Kind, Value};
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Flags, Op};
use crate::solve::{Method, Prover};

/// A change to a function, with what is to show it right.
pub(crate) enum Edit<'e> {
    /// Puts the replacement in the place of the root of `site`.
    Replace { site: &'e Site, proof: &'e Proof },
    /// Puts one `with.overflow` call in the place of another, with a proof for each result.
    ReplaceChecked { call: InstId, proofs: [&'e Proof; 2] },
    /// Erases an instruction that has no user and no effect, and likewise its operands.
    EraseUnused(InstId),
}

/// What the gate did.
#[derive(Debug)]
pub(crate) struct Admitted {
    pub(crate) added: Vec<InstId>,
    /// What the users of the root now read.
    pub(crate) value: Value,
    pub(crate) method: Method,
}

/// Why the function stays as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// The proof is about other instructions or other facts than the function has.
    OtherRegion,
    /// The edit does more than was proved.
    Unproved,
}

/// A function while it is being optimized. The gate owns it, and lends it only for reading.
pub(crate) struct Gate<'a> {
    pub(super) function: Function<'a>,
    pub(super) context: Context,
    /// `None` unless the function is for AMDGPU.
    pub(super) gpu: Option<Gpu>,
    pub(super) uniformity: Uniformity,
}

/// An earlier state of a function.
pub(crate) struct Checkpoint<'a>(Function<'a>);

impl<'a> Checkpoint<'a> {
    pub(crate) fn function(&self) -> &Function<'a> {
        &self.0
    }
}

impl<'a> Gate<'a> {
    pub(crate) fn new(mut function: Function<'a>, dialect: Dialect, prover: Prover) -> Gate<'a> {
        function.write_for(dialect);
        Gate {
            context: Context::of(&function).proving_by(prover),
            function,
            gpu: None,
            uniformity: Uniformity::default(),
        }
    }

    pub(crate) fn on(self, gpu: Option<Gpu>) -> Gate<'a> {
        Gate { gpu, ..self }
    }

    /// A gate in a hurry refuses what it cannot prove at once.
    pub(crate) fn hurried(mut self, is_hurried: bool) -> Gate<'a> {
        self.context.is_hurried = is_hurried;
        self
    }

    pub(crate) fn gpu(&self) -> Option<Gpu> {
        self.gpu
    }

    pub(crate) fn function(&self) -> &Function<'a> {
        &self.function
    }

    pub(crate) fn finish(self) -> Function<'a> {
        self.function
    }

    pub(crate) fn context(&self) -> &Context {
        &self.context
    }

    pub(crate) fn cut(&self, root: InstId, view: View, by_machine: bool) -> Option<(Region, Site)> {
        cut(&self.function, &self.context, root, view, by_machine)
    }

    /// Has regions price these shared instructions as if they died. No proof rests on that.
    pub(crate) fn doom(&mut self, doomed: &[InstId]) {
        self.context.doomed = doomed.to_vec();
    }

    pub(crate) fn checkpoint(&self) -> Checkpoint<'a> {
        Checkpoint(self.function.clone())
    }

    pub(crate) fn restore(&mut self, checkpoint: Checkpoint<'a>) {
        self.function = checkpoint.0;
    }

    pub(crate) fn admit(&mut self, edit: Edit) -> Result<Admitted, Refusal> {
        match edit {
            Edit::Replace { site, proof } => self.replace(site, proof),
            Edit::ReplaceChecked { call, proofs } => self.replace_checked(call, proofs),
            Edit::EraseUnused(id) => {
                self.function.delete_if_dead(id);
                let erased =
                    Admitted { added: Vec::new(), value: Value::Poison, method: Method::Structure };
                self.function[id].is_deleted().then_some(erased).ok_or(Refusal::Unproved)
            }
        }
    }

    fn replace(&mut self, site: &Site, proof: &Proof) -> Result<Admitted, Refusal> {
        let site = self.locate(site.root, site.view, site.by_machine, proof)?;
        let is_whole = !matches!(site.view, View::Part(_))
            && site.spread.as_ref().is_none_or(|spread| spread.is_uniform);
        let regroups = proof.replacement.terms.iter().filter_map(Term::op).any(Op::regroups);
        let is_native = proof.replacement.suits(&proof.region, self.gpu.map(|it| it.subtarget));
        if !is_whole || !is_native || (regroups && !self.function.module.is_little_endian()) {
            return Err(Refusal::Unproved);
        }
        let (added, value) = graft(&mut self.function, &proof.region, &site, &proof.replacement);
        Ok(Admitted { added, value, method: proof.method })
    }

    fn replace_checked(&mut self, call: InstId, proofs: [&Proof; 2]) -> Result<Admitted, Refusal> {
        let form = |part: u32| {
            let proof = proofs[part as usize];
            let site = self.locate(call, View::Part(part), false, proof)?;
            operation_by_constant(&site, proof).ok_or(Refusal::Unproved)
        };
        let ((wrapping, operands), (checked, same)) = (form(0)?, form(1)?);
        if checked.wrapping() != Some(wrapping) || operands != same {
            return Err(Refusal::Unproved);
        }
        let (ty, pair) = (&self.function[call].operands[0].ty, self.function[call].ty.clone());
        let args = operands.map(|value| (ty.clone(), value));
        let new = self.function.insert(call, Kind::Checked(checked), pair, &args);
        self.function.replace(call, Value::Inst(new));
        let method = proofs[0].method.max(proofs[1].method);
        Ok(Admitted { added: vec![new], value: Value::Inst(new), method })
    }

    /// Where the region of `proof` stands, if it does.
    pub(super) fn locate(
        &self,
        root: InstId,
        view: View,
        by_machine: bool,
        proof: &Proof,
    ) -> Result<Site, Refusal> {
        let found = self.cut(root, view, by_machine).filter(|it| it.0 == proof.region);
        found.map(|it| it.1).ok_or(Refusal::OtherRegion)
    }
}

/// The replacement, if it is one flagless operator on an existing value and a constant.
fn operation_by_constant(site: &Site, proof: &Proof) -> Option<(Op, [Value; 2])> {
    let (new, terms) = (&proof.replacement, proof.replacement.after(&proof.region));
    let root = &terms[new.root];
    let &[operand, constant]: &[TermId; 2] = root.args.as_slice().try_into().ok()?;
    let op = root
        .op()
        .filter(|&op| root.head == Head::Op(op, Flags::empty()) && new.stripped.is_empty())?;
    Some((op, [Value::Inst(site.inst(operand)?), Value::Int(terms[constant].constant()?)]))
}
