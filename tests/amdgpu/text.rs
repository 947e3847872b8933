//! The folds keep the text valid in its dialect, and leave alone what they do not understand.

use crate::support::{TRIPLE, expand, optimize, run};

const FLAGS: &str = "--mcpu gfx1030 --amdgpu-atomics";

/// Numbers that are left out, typed pointers, and the names of LLVM 14.
const OLD: &str = "\
define amdgpu_kernel void @f(i32 addrspace(1)* %0, <8 x i32> %1) {
  call i32 @.readfirstlane(i32 7)
  %4 = call i32 @.workitem.id.x()
  %5 = call <4 x float> @.image.load.mip.1d.v4f32.i32(i32 15, i32 %4, i32 0, <8 x i32> %1, i32 0, i32 0)
  extractelement <4 x float> %5, i32 1
  br label %7
  %8 = phi i32 [ %3, %2 ]
  %9 = fptosi float %6 to i32
  %10 = atomicrmw add i32 addrspace(1)* %0, i32 %9 monotonic
  %11 = add i32 %10, %8
  store i32 %11, i32 addrspace(1)* %0
  ret void
}
declare i32 @.readfirstlane(i32)
declare i32 @.workitem.id.x()
declare <4 x float> @.image.load.mip.1d.v4f32.i32(i32, i32, i32, <8 x i32>, i32, i32)
";

#[test]
fn the_output_keeps_the_numbering_and_names_of_llvm_14() {
    let output = optimize(FLAGS, &expand(&format!("{TRIPLE}{OLD}")));
    assert!(
        output.contains("image.load.1d.f32.i32(i32 2,") && output.contains("writelane("),
        "{output}"
    );
    assert!(output.contains("%3 = call i32 @llvm.amdgcn.workitem.id.x()"), "{output}");
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let input = expand(&format!("{TRIPLE}{OLD}"));
    let output = optimize(FLAGS, &format!("\u{feff}{}", input.replace('\n', "\r\n")));
    assert_eq!(output, optimize(FLAGS, &input).replace('\n', "\r\n"));
}

#[test]
fn debug_records_follow_and_decide_nothing() {
    let input = "\
define float @f(<8 x i32> inreg %image, i32 %a) !dbg !3 {
  %\"a lane\" = call i32 @.readfirstlane.i32(i32 4), !dbg !4
    #dbg_value(i32 %\"a lane\", !5, !DIExpression(), !4)
  %v = tail call noundef V4 @.image.load.2d(i32 15, i32 %a, i32 %\"a lane\", IMAGE) nounwind, !dbg !4
    #dbg_value(V4 %v, !5, !DIExpression(), !4)
  %r = extractelement V4 %v, i32 2, !dbg !4
  ret float %r
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!1 = !DIFile(filename: \"f.c\", directory: \"\")
!2 = !{i32 2, !\"Debug Info Version\", i32 3}
!3 = distinct !DISubprogram(name: \"f\", file: !1, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 3, scope: !3)
!5 = !DILocalVariable(name: \"v\", scope: !3)
";
    let output = optimize(FLAGS, &expand(&format!("{TRIPLE}{input}")));
    for part in [
        "#dbg_value(i32 4,",
        "(i32 4, i32 %a, i32 4, IMAGE) nounwind, !dbg !4",
        "#dbg_value(V4 poison,",
    ] {
        assert!(output.contains(&expand(part)), "{part}\n{output}");
    }
}

#[test]
fn calls_of_the_wrong_shape_and_other_targets_stay() {
    let calls = [
        "i32 @.ubfe.i32(float 1.0, i32 0, i32 0)",
        "i32 @.ubfe.i32(i32 1)",
        "i64 @.icmp.i64.i32(i32 1, i32 1, i32 %a)",
        "i32 @.update.dpp.i32(i32 %a, i32 %a, i32 %a, i32 15, i32 15, i1 true)",
        "float @.image.sample.l.2d(i32 1, float 0.0)",
        "float @.rcp.f32()",
        "void @.exp.f32(i32 0)",
        "i32 @.raw.buffer.atomic.add.i32()",
        "i32 @.readfirstlane.i32(i32 1) [ \"convergencectrl\"(token none) ]",
    ];
    let function = |(index, call): (usize, &&str)| {
        format!("define amdgpu_kernel void @f{index}(i32 %a) {{\n  call {call}\n  ret void\n}}\n")
    };
    let input =
        expand(&(TRIPLE.to_string() + &calls.iter().enumerate().map(function).collect::<String>()));
    assert_eq!(run(&format!("peepsat opt - {FLAGS}"), &input).0, input);
    let elsewhere =
        expand("define float @f() {\n  %r = call float @.rcp.f32(float 2.0)\n  ret float %r\n}\n");
    let (output, notes) = run("peepsat opt - --amdgpu-atomics", &elsewhere);
    assert!(output == elsewhere && notes.contains("the target is not amdgcn"), "{notes}");
}
