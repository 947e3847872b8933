; RUN: %peepsat opt %s | FileCheck %s
; RUN: %peepsat opt %s | opt-22 -passes=verify -disable-output 2>&1 | wc -c | grep -x 0
; RUN: %peepsat opt %s | %peepsat opt - | FileCheck %s

declare i8 @get(i8)
declare void @left()
declare void @right()

; Shared code belongs to neither line, and tells nothing of either arm's variables.
; CHECK-LABEL: @shared_call_has_no_line(
; CHECK: call void @left()
; CHECK-NEXT: #dbg_value(i8 poison
; CHECK: call void @right()
; CHECK-NEXT: #dbg_value(i8 poison
; CHECK: call i8 @get(i8 %x), !dbg !DILocation(line: 0, scope: !3)
; CHECK-NEXT: ret i8
define i8 @shared_call_has_no_line(i1 %c, i8 %x) !dbg !3 {
entry:
  br i1 %c, label %then, label %else
then:
  call void @left(), !dbg !6
  %a = call i8 @get(i8 %x), !dbg !6
  #dbg_value(i8 %a, !5, !DIExpression(), !6)
  br label %join, !dbg !6
else:
  call void @right(), !dbg !7
  %b = call i8 @get(i8 %x), !dbg !7
  #dbg_value(i8 %b, !5, !DIExpression(), !7)
  br label %join, !dbg !7
join:
  %r = phi i8 [ %a, %then ], [ %b, %else ]
  ret i8 %r
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "v", scope: !3, file: !1, line: 2)
!6 = !DILocation(line: 3, scope: !3)
!7 = !DILocation(line: 5, scope: !3)
