//! Proposers that lie about AMDGPU code. The gate refuses each, and takes the truth.

use crate::gate::gpu::{CallEdit, Gpu};
use crate::gate::judge::{Judge, Proof};
use crate::gate::region::{Region, View};
use crate::gate::{Edit, Gate, axioms};
use crate::ir::{BlockId, Dialect, InstId, Module, Processor};
use crate::search::{Effort, Plan};
use crate::semantics::Op;
use crate::semantics::term::{TermId, Terms};
use crate::solve::Prover;

const PARAMETERS: &str = "i32 %a, i32 inreg %uniform, float %x, <8 x i32> inreg %image, \
    ptr addrspace(1) inreg %cell, ptr addrspace(1) %own";

/// Runs `test` with the first instruction of `body`, on gfx1030 or else on another target.
fn with_gate<T>(is_gpu: bool, rest: &str, body: &str, test: impl FnOnce(Gate, InstId) -> T) -> T {
    let body = body.replace("@.", "@llvm.amdgcn.").replace(';', "\n");
    let text = format!("define void @f({PARAMETERS}) {rest} {{\n{body}\nret void\n}}");
    let module = Module::parse("lie.ll", text.as_bytes()).unwrap();
    let processor = Processor { cpu: Some("gfx1030"), features: None };
    let function = module.function_on(&module.definitions[0], processor).unwrap();
    let root = function.instructions(BlockId::default()).next().unwrap();
    let gpu = Gpu {
        subtarget: function.subtarget(processor),
        names_types: true,
        is_for_graphics: false,
        is_proved_only: false,
    };
    test(Gate::new(function, Dialect::default(), Prover::Auto).on(is_gpu.then_some(gpu)), root)
}

fn prove(region: &Region, build: impl FnOnce(&mut Terms, &[TermId]) -> TermId) -> Option<Proof> {
    let mut terms = region.terms.clone();
    let new = build(&mut terms, &region.terms[region.root].args);
    let budget = Plan::new(Effort::Fast, Prover::Auto).proof;
    Judge::new(region, budget).examine(&terms, &new.into()).ok()
}

fn is_admitted(gate: &mut Gate, root: InstId, edit: &CallEdit) -> bool {
    let is_admitted = gate.admit_call(root, edit).is_ok();
    assert_eq!(gate.function().is_changed(), is_admitted);
    is_admitted
}

#[test]
fn a_value_is_not_uniform_because_a_proposer_says_so() {
    for (operand, is_true) in [("%uniform", true), ("%a", false)] {
        let body = format!("%r = call i32 @.readfirstlane.i32(i32 {operand})");
        with_gate(true, "", &body, |mut gate, root| {
            let (mut region, _) = gate.cut_call(root).unwrap();
            assert_eq!(prove(&region, |_, args| args[0]).is_some(), is_true);
            region.notes[0].is_uniform = true;
            let edit = CallEdit::Replace(prove(&region, |_, args| args[0]).unwrap());
            assert_eq!(is_admitted(&mut gate, root, &edit), is_true);
        });
    }
}

#[test]
fn a_proof_for_one_wave_size_does_not_serve_the_other() {
    let wide = "\"target-features\"=\"+wavefrontsize64\"";
    for (attributes, is_true) in [("", true), (wide, false)] {
        with_gate(
            true,
            attributes,
            "%r = call i32 @.mbcnt.hi(i32 %a, i32 %uniform)",
            |mut gate, root| {
                let (mut region, _) = gate.cut_call(root).unwrap();
                assert_eq!(prove(&region, |_, args| args[1]).is_some(), is_true);
                region.notes[region.root.index()].wave = Some(32);
                let edit = CallEdit::Replace(prove(&region, |_, args| args[1]).unwrap());
                assert_eq!(is_admitted(&mut gate, root, &edit), is_true);
            },
        );
    }
}

#[test]
fn a_second_read_of_undef_needs_its_own_proof() {
    let body = "%r = call i32 @.mbcnt.lo(i32 0, i32 %a)";
    with_gate(true, "", body, |gate, root| {
        let (region, _) = gate.cut_call(root).unwrap();
        let thrice = |terms: &mut Terms, args: &[TermId]| {
            let zero = terms.operation(Op::Xor, 32, &[args[1], args[1]]);
            terms.operation(Op::Xor, 32, &[args[1], zero])
        };
        assert!(prove(&region, |_, args| args[1]).is_some() && prove(&region, thrice).is_none());
    });
}

#[test]
fn a_proof_that_keeps_denormals_does_not_serve_where_they_are_flushed() {
    let flushes = "\"denormal-fp-math-f32\"=\"preserve-sign\"";
    for (constant, bits, is_true) in [("2.0", 0x4000_0000, true), ("0x36A0000000000000", 1, false)]
    {
        let body = format!("%r = call float @.fmul.legacy(float {constant}, float 1.0)");
        with_gate(true, flushes, &body, |mut gate, root| {
            let (region, _) = gate.cut_call(root).unwrap();
            let edit =
                CallEdit::Replace(prove(&region, |terms, _| terms.constant(32, bits)).unwrap());
            assert_eq!(is_admitted(&mut gate, root, &edit), is_true);
        });
    }
}

#[test]
fn no_intrinsic_is_added_on_another_target() {
    for is_gpu in [true, false] {
        with_gate(is_gpu, "", "%r = and i32 %a, 255", |mut gate, root| {
            let (region, site) = gate.cut(root, View::Integers, false).unwrap();
            let field = |terms: &mut Terms, args: &[TermId]| {
                let [offset, size] = [0, 8].map(|it| terms.constant(32, it));
                terms.operation(Op::Ubfe, 32, &[args[0], offset, size])
            };
            let proof = &prove(&region, field).unwrap();
            assert_eq!(gate.admit(Edit::Replace { site: &site, proof }).is_ok(), is_gpu);
        });
    }
}

#[test]
fn an_axiom_covers_only_code_of_its_shape() {
    let load = |level: u32| {
        format!(
            "%v = call <4 x float> @.image.load.mip.1d(i32 15, i32 %a, i32 {level}, <8 x i32> %image, i32 0, i32 0);
             %r = extractelement <4 x float> %v, i32 2"
        )
    };
    let buffer = |kind: &str| {
        format!(
            "%v = call <4 x float> @.raw.buffer.{kind}(<4 x i32> poison, i32 %a, i32 0, i32 0);
             %r = extractelement <4 x float> %v, i32 2"
        )
    };
    let elements = |start| CallEdit::Elements { start, length: 1 };
    let reciprocal = |number: &str| format!("%r = call float @.rcp.f32(float {number})");
    for (body, edit, is_true) in [
        (load(0), CallEdit::Assume(axioms::MIP), true),
        (load(1), CallEdit::Assume(axioms::MIP), false),
        (load(0), CallEdit::Assume(axioms::BIAS), false),
        (load(0), CallEdit::Assume(axioms::A16), false),
        (load(0), CallEdit::Assume(axioms::D16), false),
        (load(0), CallEdit::Assume(axioms::EXEC), false),
        (load(0), CallEdit::Channels(vec![2]), true),
        (load(0), CallEdit::Channels(vec![1]), false),
        (load(0), CallEdit::Channels(vec![2, 1]), false),
        (load(0), elements(2), false),
        (buffer("load"), elements(2), true),
        (buffer("load"), elements(3), false),
        (buffer("load.format"), elements(2), false),
        (reciprocal("4.0"), CallEdit::Assume(axioms::APPROXIMATE), true),
        (reciprocal("3.0"), CallEdit::Assume(axioms::APPROXIMATE), false),
    ] {
        let is_taken =
            with_gate(true, "", &body, |mut gate, root| is_admitted(&mut gate, root, &edit));
        assert_eq!(is_taken, is_true, "{edit:?} on {body}");
    }
}

#[test]
fn an_atomic_is_combined_only_at_a_uniform_address() {
    for (address, count) in [("%cell", 1), ("%own", 0)] {
        let body = format!("%r = atomicrmw add ptr addrspace(1) {address}, i32 1 monotonic");
        with_gate(true, "", &body, |gate, root| {
            let (function, combined) = gate.combine_atomics(&[root]);
            assert_eq!((combined.len(), function.is_changed()), (count, count == 1));
        });
    }
}
