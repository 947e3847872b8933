; RUN: %peepsat opt %s | FileCheck %s

declare void @use(...)

; CHECK-LABEL: @same_condition(
; CHECK: select i1 %c, i8 4, i8 8, !prof !0, !unpredictable !1
define i8 @same_condition(i1 %c) {
  %s = select i1 %c, i8 3, i8 7, !prof !0, !unpredictable !1
  %r = add i8 %s, 1
  ret i8 %r
}

; CHECK-LABEL: @inverse_condition(
; CHECK: select i1 %c, i8 %y, i8 %x, !prof !{!"branch_weights", !"expected", i32 1, i32 2000}
define i8 @inverse_condition(i1 %c, i8 %x, i8 %y) {
  %not = xor i1 %c, true
  %s = select i1 %not, i8 %x, i8 %y, !prof !2
  ret i8 %s
}

; CHECK-LABEL: @new_condition(
; CHECK: select i1 %{{.*}}, {{i8 %x, i8 %y, !prof !0|i8 %y, i8 %x, !prof !{!"branch_weights", i32 9, i32 1}}}, !unpredictable !1
define i8 @new_condition(i8 %a, i8 %b, i8 %x, i8 %y) {
  %most = call i8 @llvm.umax.i8(i8 %a, i8 %b)
  %other = icmp ne i8 %most, %a
  %not = xor i1 %other, true
  %s = select i1 %not, i8 %x, i8 %y, !prof !0, !unpredictable !1
  ret i8 %s
}

; CHECK-LABEL: @inner_select(
; CHECK: select i1 %c, i8 %x, i8 %z, !unpredictable !1
define i8 @inner_select(i1 %c, i8 %x, i8 %y, i8 %z) {
  %inner = select i1 %c, i8 %x, i8 %y, !unpredictable !1
  %outer = select i1 %c, i8 %inner, i8 %z
  ret i8 %outer
}

; CHECK-LABEL: @earlier_select(
; CHECK: %early = select i1 %c, i8 %x, i8 %y, !unpredictable !1
; CHECK: ret i8 %early
define i8 @earlier_select(i1 %c, i8 %x, i8 %y) {
  %early = select i1 %c, i8 %x, i8 %y
  call void (...) @use(i8 %early)
  %late = select i1 %c, i8 %x, i8 %y, !unpredictable !1
  ret i8 %late
}

; The weights of either condition say nothing of both together.
; CHECK-LABEL: @other_condition(
; CHECK: select i1 %{{.*}}, i8 %{{[xy]}}, i8 %{{[xy]}}, !unpredictable !1{{$}}
define i8 @other_condition(i8 %a, i8 %x, i8 %y) {
  %above = icmp ugt i8 %a, 3
  %below = icmp ult i8 %a, 5
  %inner = select i1 %below, i8 %x, i8 %y, !prof !0, !unpredictable !1
  %outer = select i1 %above, i8 %inner, i8 %y
  ret i8 %outer
}

; CHECK-LABEL: @vectors(
; CHECK: select i1 %c, <2 x i8> %y, <2 x i8> %x, !prof !{!"branch_weights", i32 9, i32 1}
define <2 x i8> @vectors(i1 %c, <2 x i8> %x, <2 x i8> %y) {
  %first = select i1 %c, <2 x i8> %x, <2 x i8> %y
  %second = select i1 %c, <2 x i8> %y, <2 x i8> %first, !prof !{!"branch_weights", i32 9, i32 1}
  %both = select i1 %c, <2 x i8> %second, <2 x i8> %x
  ret <2 x i8> %both
}

; CHECK-LABEL: @branch_becomes_select(
; CHECK: select i1 %c, i8 %x, i8 %y, !unpredictable !1
define i8 @branch_becomes_select(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %then, label %join, !unpredictable !1
then:
  br label %join
join:
  %r = phi i8 [ %x, %then ], [ %y, %entry ]
  ret i8 %r
}

; CHECK-LABEL: @accuracy_stays(
; CHECK: fdiv float %x, %y, !fpmath !3
define float @accuracy_stays(float %x, float %y) {
  %minus = fneg float %x
  %plus = fneg float %minus
  %r = fdiv float %plus, %y, !fpmath !3
  ret float %r
}

; CHECK-LABEL: @mark_goes_to_the_heir(
; CHECK: add i8 %x, 3, !nosanitize !1
define i8 @mark_goes_to_the_heir(i8 %x) {
  %more = add i8 %x, 1
  %r = add i8 %more, 2, !nosanitize !1
  ret i8 %r
}

!0 = !{!"branch_weights", i32 1, i32 9}
!1 = !{}
!2 = !{!"branch_weights", !"expected", i32 2000, i32 1}
!3 = !{float 2.5}
