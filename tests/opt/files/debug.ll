; Debug uses keep nothing alive, and never name a deleted value.
; RUN: %peepsat opt %s | FileCheck %s
; RUN: %peepsat opt %s | opt-22 -S | FileCheck %s
; RUN: %peepsat explain %s | FileCheck %s --check-prefix=EXPLAIN

; EXPLAIN: %left at left.c:3

; CHECK-LABEL: @left(
; CHECK-NEXT: #dbg_value(i8 poison,
; CHECK-NEXT: #dbg_value(!DIArgList(i8 %x, i8 poison),
; CHECK-NEXT: %left = call i8 @llvm.usub.sat.i8(i8 %x, i8 %y), !dbg
; CHECK-NEXT: #dbg_value(i8 %left,
; CHECK-NEXT: store i8 %left
; CHECK-NEXT: #dbg_value(i8 %left,
; CHECK-NEXT: ret i8 %left
define i8 @left(i8 %x, i8 %y, ptr %p) !dbg !3 {
  %min = call i8 @llvm.umin.i8(i8 %x, i8 %y), !dbg !7
    #dbg_value(i8 %min, !5, !DIExpression(), !7)
    #dbg_value(!DIArgList(i8 %x, i8 %min), !5, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !7)
  %left = sub i8 %x, %min, !dbg !8
    #dbg_value(i8 %left, !5, !DIExpression(), !8)
  store i8 %left, ptr %p, !dbg !8
  %same = or i8 %left, 0, !dbg !8
    #dbg_value(i8 %same, !5, !DIExpression(), !8)
  ret i8 %same, !dbg !8
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "left.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "left", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "value", scope: !3, file: !1, line: 2, type: !6)
!6 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_unsigned_char)
!7 = !DILocation(line: 2, scope: !3)
!8 = !DILocation(line: 3, scope: !3)
