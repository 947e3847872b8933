//! Runs each native instruction beside its definition, on x86-64 and on AArch64 under QEMU.

use itertools::Itertools;

use super::catalog::Extensions;
use super::meaning::{Meaning, Native, Source};
use crate::files::Scratch;
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Literal, Op, Size, mask, sign_bit};

const INPUTS: usize = 12;

#[test]
fn each_definition_is_what_the_processor_does() {
    for (triple, features, emulator, exit) in [
        (
            "x86_64-linux-gnu",
            "+ssse3,+sse4.1,+avx2",
            "qemu-x86_64",
            r#""syscall", "{rax},{rdi}"(i64 60"#,
        ),
        ("aarch64-linux-gnu", "+neon", "qemu-aarch64", r#""svc 0", "{x8},{x0}"(i64 93"#),
    ] {
        let sizes = [8, 16, 32, 64].into_iter().cartesian_product([64, 128, 256]);
        let sizes = sizes.map(|(width, bits)| Size { width, lanes: Some((bits / width) as u8) });
        let natives =
            sizes.flat_map(|it| Extensions::of(triple, "", features).natives(it)).collect_vec();
        assert!(natives.len() > 20);
        let (mut rng, mut lines) = (fastrand::Rng::with_seed(1), Vec::new());
        for (at, native) in natives.iter().enumerate().flat_map(|it| [it; INPUTS]) {
            let prefix = format!("%t{}.", lines.len());
            lines.extend(both_sides(native, &prefix, &mut rng));
            lines.push(format!("call void @check(i1 {prefix}same, i64 {})", at + 1));
        }
        let module = format!(
            "define void @check(i1 %same, i64 %status) {{\nbr i1 %same, label %on, label %off\n\
             off: call void asm sideeffect {exit}, i64 %status)\nunreachable\non: ret void\n}}\n\
             define void @_start() \"stackrealign\" {{\n%slot = alloca [32 x i8], align 32\n{}\n\
             call void @check(i1 false, i64 0)\nunreachable\n}}",
            lines.join("\n")
        );
        let scratch = Scratch::new().unwrap();
        scratch.write("a.ll", module.as_bytes()).unwrap();
        let script = format!(
            "llc-22 -O0 -mtriple={triple} -mattr={features} -filetype=obj a.ll && ld.lld-22 a.o && {emulator} a.out"
        );
        let status =
            duct::cmd!("sh", "-c", script).dir(scratch.path()).unchecked().run().unwrap().status;
        let wrong = status.code().and_then(|it| natives.get((it as usize).checked_sub(1)?));
        assert!(status.success(), "{triple}: {status}: {wrong:?}");
    }
}

/// Instructions that end in `same`. The operands pass through memory, so that nothing is folded.
fn both_sides(native: &Native, prefix: &str, rng: &mut fastrand::Rng) -> Vec<String> {
    let (mut inputs, mut lines, mut sources, mut args) = (Terms::default(), vec![], vec![], vec![]);
    for (at, &size) in native.operands.iter().enumerate() {
        let top = sign_bit(size.width);
        let mut lane =
            || [top, top - 1, u128::MAX, rng.u128(..20), rng.u128(..)][rng.usize(..8).min(4)];
        let block = (0..16).map(|_| Literal::Number(lane() & mask(size.width))).collect_vec();
        let lanes = block.into_iter().cycle().take(size.count()).collect_vec();
        let (ty, value) = (spell_type(size), spell_lanes(size, &lanes));
        lines.push(format!(
            "store volatile {ty} {value}, ptr %slot\n{prefix}{at} = load volatile {ty}, ptr %slot"
        ));
        let id = inputs.push(Term::new(Head::Input(at as u32), size, &[]));
        let is_table = at == 0 && matches!(native.meaning, Meaning::LookUp(_));
        sources.push(if is_table { Source::Constant(lanes) } else { Source::Term(id) });
        args.push(format!("{ty} {prefix}{at}"));
    }
    let (terms, root) = native.on(&inputs, &sources).unwrap();
    let typed = |id: &TermId| {
        let size = terms[*id].size();
        let value =
            terms.literals(*id).map_or(format!("{prefix}{}", id.0), |it| spell_lanes(size, &it));
        format!("{} {value}", spell_type(size))
    };
    for (id, term) in terms.iter() {
        let (Some(op), ty) = (term.op(), spell_type(term.size())) else { continue };
        let (name, all) = (op.name(), term.args.iter().map(typed).join(", "));
        let pair = || {
            format!(
                "{}, {}",
                typed(&term.args[0]),
                typed(&term.args[1]).split_once("> ").unwrap().1
            )
        };
        let right = match op {
            Op::ZExt | Op::SExt | Op::Trunc => format!("{name} {all} to {ty}"),
            Op::SMin | Op::SMax | Op::UMin | Op::UMax | Op::SAddSat => {
                format!("call {ty} @llvm.{name}({all})")
            }
            Op::Shuffle => format!("shufflevector {all}"),
            Op::Select => format!("select {all}"),
            Op::Eq => format!("icmp eq {}", pair()),
            _ => format!("{name} {}", pair()),
        };
        lines.push(format!("{prefix}{} = {right}", id.0));
    }
    let (ty, count) = (spell_type(native.result), native.result.count());
    lines.push(format!("{prefix}real = call {ty} @{}({})", native.callee, args.join(", ")));
    lines.push(format!("{prefix}lanes = icmp eq {}, {prefix}real", typed(&root)));
    lines.push(format!(
        "{prefix}same = call i1 @llvm.vector.reduce.and(<{count} x i1> {prefix}lanes)"
    ));
    lines
}

fn spell_type(size: Size) -> String {
    format!("<{} x i{}>", size.count(), size.width)
}

fn spell_lanes(size: Size, lanes: &[Literal]) -> String {
    let lane = |it: &Literal| match it {
        Literal::Number(number) => format!("i{} {number}", size.width),
        _ => unreachable!("a definition has only numbers"),
    };
    format!("<{}>", lanes.iter().map(lane).join(", "))
}
