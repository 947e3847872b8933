//! Reads an instruction as a term, and replaces it by another that is proved to refine it.
//!
//! Invariant: an instruction that is not read in full is an input, which may be anything that its
//! attributes and flags allow.

use itertools::Itertools;

use super::call::{Argument, Call};
use super::code::Code;
use super::intrinsic::Intrinsic;
use super::meaning::{INFINITE, NAN};
use super::proof::on_zeros;
use super::rewrite::{Evidence, Lines, Rewrite};
use super::term::{Head, Known, Term};
use crate::ir::{InstId, Kind, Type, Value};
use crate::semantics::{Flags, Format, Op, class_ranges, mask};

/// Proofs through these are slow and rarely succeed, so of their results only the flags count.
#[rustfmt::skip]
const DEAR: [Op; 13] = [
    Op::Mul, Op::UDiv, Op::SDiv, Op::URem, Op::SRem,
    Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FRem, Op::Fma, Op::FMulAdd, Op::Sqrt,
];

/// An instruction as a term, with the values that the term knows.
pub(super) struct Lifted<'c> {
    pub(super) code: &'c Code<'c>,
    pub(super) root: Term,
    id: InstId,
    arguments: Vec<Argument>,
}

impl<'c> Lifted<'c> {
    /// A call, with `depth(position)` levels of instructions for each argument.
    pub(super) fn call(
        code: &'c Code<'c>,
        call: &Call,
        intrinsic: Intrinsic,
        depth: impl Fn(usize) -> u32,
    ) -> Lifted<'c> {
        let root = Term::new(Head::Call(intrinsic, call.math), &call.ty, &[]);
        let mut this = Lifted { code, root, id: call.id, arguments: Vec::new() };
        this.root.args =
            call.args.iter().enumerate().map(|(at, arg)| this.lift(arg, depth(at), true)).collect();
        this
    }

    /// A scalar operator, with `depth` levels of instructions below it.
    pub(super) fn operator(code: &'c Code<'c>, id: InstId, depth: u32) -> Option<Lifted<'c>> {
        let (head, args) = parts(code, id)?;
        let root = Term::new(head, &code.function[id].ty, &[]);
        let mut this = Lifted { code, root, id, arguments: Vec::new() };
        this.root.args = args.iter().map(|arg| this.lift(arg, depth, true)).collect();
        Some(this)
    }

    fn lift(&mut self, argument: &Argument, depth: u32, user_dies: bool) -> Term {
        let (code, ty) = (self.code, &argument.ty);
        let is_scalar = matches!(ty, Type::Int(_) | Type::Float(_));
        match argument.value {
            Value::Int(bits) if is_scalar => return Term::number(ty, bits),
            Value::Poison if is_scalar => return Term::new(Head::Poison, ty, &[]),
            _ => {}
        }
        let index = self.arguments.iter().position(|it| it == argument).unwrap_or_else(|| {
            self.arguments.push(argument.clone());
            self.arguments.len() - 1
        });
        let sees_lanes =
            matches!(self.root.head, Head::Call(intrinsic, _) if intrinsic.sees_lanes());
        let is_uniform = sees_lanes && code.is_uniform(argument.value, self.id);
        let mut known = Known { index, is_uniform, ..Known::default() };
        let mut term = Term::new(Head::Input, ty, &[]);
        if let Some(id) =
            (depth > 0 && is_scalar).then(|| code.definition(argument.value)).flatten()
        {
            known.ranges = code.function[id].attributes.ranges.clone();
            known.is_defined =
                code.function[id].attributes.noundef || code.function[id].opcode == "freeze";
            known.dies = user_dies && code.function[id].use_count() == 1;
            match parts(code, id) {
                Some((Head::Op(op, flags), _)) if DEAR.contains(&op) => {
                    let excluded = [(Flags::NNAN, NAN), (Flags::NINF, INFINITE)];
                    for (_, classes) in excluded.iter().filter(|it| flags.contains(it.0)) {
                        known.ranges.push(class_ranges(term.width(), !*classes as u16));
                    }
                }
                Some((Head::Call(Intrinsic::LegacyMul | Intrinsic::LegacyFma, _), _)) | None => {}
                Some((head, args)) => {
                    term.head = head;
                    term.args =
                        args.iter().map(|arg| self.lift(arg, depth - 1, known.dies)).collect();
                }
            }
        }
        Term { known: Some(known), ..term }
    }

    /// The constant that the root is if it is one at all.
    pub(super) fn likely_constant(&self) -> Option<Term> {
        let has_constant =
            self.root.args.is_empty() || self.root.args.iter().any(|it| it.constant().is_some());
        has_constant.then(|| Term::number(&self.root.ty, on_zeros(&self.root, self.code.subtarget)))
    }

    /// Replaces the root by the first of `candidates` that is proved to refine it. Each comes
    /// with the name of its rule.
    pub(super) fn first_proved(
        &self,
        candidates: impl IntoIterator<Item = (&'static str, Term)>,
    ) -> Option<Rewrite> {
        candidates.into_iter().find_map(|(rule, term)| {
            let proofs = &self.code.settings.proofs;
            let is_sensible = self.fits_floats(&term) && reads_once(&term, &self.root);
            let method =
                is_sensible.then(|| proofs.refines(&self.root, &term, self.code.subtarget))??;
            Some(self.rewrite(&term, Evidence::Proved(rule, method)))
        })
    }

    pub(super) fn rewrite(&self, term: &Term, evidence: Evidence) -> Rewrite {
        let mut lines = Lines::at(self.code, self.id);
        let old = Call::read(self.code.function, self.id);
        let types = |term: &Term| term.args.iter().map(|it| it.ty.clone()).collect_vec();
        let is_same_call = term.known.is_none()
            && (term.head, &term.ty, types(term))
                == (self.root.head, &self.root.ty, types(&self.root));
        let value = match old {
            // The text of the old call has the types that `Type` cannot spell.
            Some(mut call) if is_same_call => {
                for (old, new) in call.args.iter_mut().zip(&term.args) {
                    old.text = new.emit(&mut lines, &self.arguments).text;
                }
                lines.call(&call)
            }
            _ if term.ty == Type::Void => return lines.finish().because(evidence),
            _ => term.emit(&mut lines, &self.arguments),
        };
        lines.giving(value).because(evidence)
    }

    /// The proof assumes that denormals are kept. Elsewhere it holds if nothing computes with
    /// floats, or if all such results are constants that no denormal went into.
    pub(super) fn fits_floats(&self, term: &Term) -> bool {
        let computes = |it: &&Term| match it.head {
            Head::Op(op, _) => op.is_float() && op != Op::IsFPClass,
            Head::Call(intrinsic, _) => {
                (intrinsic == Intrinsic::FCmp || !intrinsic.sees_lanes())
                    && intrinsic != Intrinsic::Class
                    && it.args.iter().any(|arg| matches!(arg.ty, Type::Float(_)))
            }
            _ => false,
        };
        let is_denormal = |it: &&Term| match (it.head, it.ty.element()) {
            (Head::Constant(bits), &Type::Float(width)) => [bits, bits >> width]
                .iter()
                .any(|it| [4, 7].contains(&Format::of(width).class(it & mask(width)))),
            _ => false,
        };
        let all = [self.root.subterms(), term.subterms()].concat();
        let is_flat = self.root.args.iter().all(|it| !it.subterms().iter().any(computes));
        self.code.function.has_default_floats()
            || !all.iter().any(computes)
            || (!self.code.is_strict()
                && is_flat
                && term.args.is_empty()
                && term.known.is_none()
                && !all.iter().any(is_denormal))
    }
}

/// The head and the operands of a scalar instruction that is modelled and sees only its own lane.
fn parts(code: &Code, id: InstId) -> Option<(Head, Vec<Argument>)> {
    let inst = &code.function[id];
    let is_scalar = |ty: &Type| matches!(ty, Type::Int(_) | Type::Float(_));
    match inst.kind {
        // Other users see what a `freeze` or a zero of either sign turned out to be.
        Kind::Op(op, flags) | Kind::Mixed(op, flags) if op != Op::Freeze => {
            let args = inst.operands.iter().map(|it| Argument::of(code.function, it)).collect_vec();
            args.iter().all(|it| is_scalar(&it.ty)).then_some((Head::Op(op, flags), args))
        }
        _ => {
            let call = Call::read(code.function, id).filter(|it| !it.math.contains(Flags::NSZ))?;
            let intrinsic = Intrinsic::of(&call).filter(|it| !it.sees_lanes())?;
            Some((Head::Call(intrinsic, call.math), call.args))
        }
    }
}

/// Whether `term` reads no input more often than `root` does, unless that input is well defined.
/// Each read of undef may differ.
fn reads_once(term: &Term, root: &Term) -> bool {
    let reads = |term: &Term| {
        let inputs = term.subterms().into_iter().filter(|it| it.head == Head::Input);
        inputs.flat_map(|it| &it.known).filter(|it| !it.is_defined).map(|it| it.index).counts()
    };
    let before = reads(root);
    reads(term).iter().all(|(index, count)| before.get(index).is_some_and(|old| count <= old))
}
