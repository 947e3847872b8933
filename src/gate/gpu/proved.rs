//! Puts a proved replacement in the place of a call that no ordinary region holds.
//!
//! Invariant: such a region says less than the code does. It knows nothing of flushed denormals,
//! has an integer for a value that is only moved, and has no place for the control of `update.dpp`.
//! So the gate takes only the replacements to which that makes no difference.

use itertools::Itertools;

use super::builder::Builder;
use super::record::Evidence;
use crate::gate::axioms;
use crate::gate::judge::Proof;
use crate::gate::region::{Region, Site, graft, wave_operator};
use crate::ir::{Argument, Call, Function, Kind, Type, Value, gpu_overloads};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Flags, Format, Literal, Op, Sort, Subtarget};

/// The model has no lanes above those of the wave, but the 64-bit register does.
pub(super) fn evidence(proof: &Proof, subtarget: Subtarget) -> Evidence {
    let width = proof.region.terms[proof.region.root].width;
    if is_exec(proof) && width > subtarget.wave.unwrap_or(32).into() {
        return Evidence::Axiom(axioms::EXEC);
    }
    Evidence::Proved(proof.method)
}

/// `call` is the root, if that sees the wave.
pub(super) fn replace(
    builder: &mut Builder,
    call: Option<Call>,
    site: &Site,
    proof: &Proof,
) -> Option<()> {
    let (region, terms) = (&proof.region, proof.replacement.after(&proof.region));
    let (op, new) = (region.terms[region.root].op()?, &terms[proof.replacement.root]);
    if builder.subtarget.flushes && op.reads_floats() && !survives_flushing(proof, &terms) {
        return None;
    }
    let ty = builder.function[site.root].ty.clone();
    let is_old = region.contains(proof.replacement.root) && !new.is_literal();
    let value = match call {
        _ if op == Op::Kill => (new.constant() == Some(1)).then_some(Value::Poison)?,
        _ if is_exec(proof) => builder.call(&Call::of_exec(&ty)).value,
        Some(call) if new.op() == Some(op) => {
            match patched(builder.function, call, site, proof, &terms) {
                Some(call) => builder.call(&call).value,
                None => return splice(builder, site, proof, &terms),
            }
        }
        Some(call) if is_old && !is_number(&ty) => {
            let is_first = region.terms[region.root].args[0] == proof.replacement.root;
            Some(call.args[0].value).filter(|&it| is_first && it != Value::Other)?
        }
        _ => return splice(builder, site, proof, &terms),
    };
    builder.replace(site.root, value);
    Some(())
}

/// `region`, if its root is a `fma.legacy`, with `nsz` on that.
pub(super) fn without_zero_sign(region: Region) -> Option<Region> {
    let Head::Op(op @ Op::LegacyFma, flags) = region.terms[region.root].head else { return None };
    let mut terms = Terms::default();
    for (id, term) in region.terms.iter() {
        let head = if id == region.root { Head::Op(op, flags | Flags::NSZ) } else { term.head };
        terms.push(Term { head, ..term.clone() });
    }
    Some(Region { terms, ..region })
}

/// `llvm.fma` and `fma.legacy` agree on factors other than zero. So where they differ at most in
/// the sign of a zero, that is the case which the axiom leaves open.
pub(super) fn fuse(builder: &mut Builder, site: &Site, proof: &Proof) -> Option<()> {
    let (old, terms) =
        (&proof.region.terms[proof.region.root], proof.replacement.after(&proof.region));
    let Kind::Mixed(_, flags) = builder.function[site.root].kind else { return None };
    let fused = Term { head: Head::Op(Op::Fma, flags), ..old.clone() };
    (terms[proof.replacement.root] == fused).then(|| splice(builder, site, proof, &terms))?
}

/// Whether a compare across the wave becomes the mask of all active lanes.
fn is_exec(proof: &Proof) -> bool {
    let terms = proof.replacement.after(&proof.region);
    let new = &terms[proof.replacement.root];
    matches!(terms[proof.region.root].op(), Some(Op::ICmp | Op::FCmp))
        && new.op() == Some(Op::Ballot)
        && terms[new.args[0]].constant() == Some(1)
}

/// Flushing turns one operand into another, so a result that is the same for all stays right,
/// unless a denormal went into it or is it. A test of the class looks only at the bits.
fn survives_flushing(proof: &Proof, terms: &Terms) -> bool {
    let (old, new) = (proof.region.root, proof.replacement.root);
    let is_denormal = |id: TermId| {
        let width = Some(terms[id].width).filter(|it| Format::WIDTHS.contains(it));
        let is_tiny = |lane: &Literal| match (*lane, width.map(Format::of)) {
            (Literal::Number(bits), Some(format)) => [4, 7].contains(&format.class(bits)),
            _ => false,
        };
        terms.literals(id).is_some_and(|lanes| lanes.iter().any(is_tiny))
    };
    let op = terms[old].op().expect("a root is an operator");
    let operands = terms[old].args.iter().enumerate();
    let floats = operands.filter(|it| op.operand_sort(it.0, Sort::Integer) == Sort::Float);
    let result = (op.result_sort() == Some(Sort::Float)).then_some(&new);
    let is_same_test = (op, terms[new].op()) == (Op::Class, Some(Op::IsFPClass))
        && terms[old].args[0] == terms[new].args[0];
    let is_fixed = terms[new].is_literal() || is_exec(proof);
    is_same_test || (is_fixed && !floats.map(|it| it.1).chain(result).any(|&id| is_denormal(id)))
}

/// The old call with other operands, if the replacement is no more than that.
fn patched(
    function: &Function,
    mut call: Call,
    site: &Site,
    proof: &Proof,
    terms: &Terms,
) -> Option<Call> {
    let (old, new) = (&terms[proof.region.root], &terms[proof.replacement.root]);
    let places = call.args.iter_mut().zip(old.args.iter().zip(&new.args));
    for (arg, (&was, &is)) in places.filter(|it| it.1.0 != it.1.1) {
        let is_alike = is_number(&arg.ty) && terms[was].width == terms[is].width;
        arg.value = match terms[is].head.literal() {
            Some(Literal::Poison) => Value::Poison,
            Some(Literal::Number(bits)) if is_alike => Value::Int(bits),
            None if is_alike => Value::Inst(site.inst(is).filter(|&id| function[id].ty == arg.ty)?),
            _ => return None,
        };
    }
    wave_operator(&call).map(|_| call)
}

/// Adds the new terms as they are. Every value in the region must be a number.
fn splice(builder: &mut Builder, site: &Site, proof: &Proof, terms: &Terms) -> Option<()> {
    let (function, region, root) = (&mut *builder.function, &proof.region, site.root);
    let is_whole = terms[region.root].op() != Some(Op::UpdateDpp)
        && function[root].operands.iter().all(|it| is_number(&it.ty) && it.value != Value::Other);
    let can_be_called = |term: &Term| {
        let number = term.args.last().and_then(|&it| terms[it].constant());
        let predicate = |op: Op| number.and_then(|it| op.numbered_predicate(it));
        term.op().is_none_or(|op| match op {
            Op::ReadFirstLane | Op::ReadLane => builder.names_types,
            _ => op.immediates() == 0 || predicate(op).is_some(),
        })
    };
    let is_fit = proof.replacement.terms.iter().all(can_be_called);
    (is_whole && is_fit && proof.replacement.suits(region, Some(builder.subtarget)))
        .then_some(())?;
    let (added, value) = graft(function, region, site, &proof.replacement);
    for &id in &added {
        let inst = &function[id];
        if let Kind::Op(op, _) | Kind::Mixed(op, _) = inst.kind
            && op.sees_wave()
        {
            let args = inst.operands.iter().map(Argument::of).collect_vec();
            let (stem, types) =
                (&op.name()["amdgcn.".len()..], gpu_overloads(op, &args[0].ty, &inst.ty));
            function.make_call(id, &Call::new(stem, &types, &inst.ty.clone(), &args));
        }
    }
    function.erase(&[root]);
    builder.added = added;
    builder.replaced.push((root, value));
    Some(())
}

fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Int(_) | Type::Float(_))
}
