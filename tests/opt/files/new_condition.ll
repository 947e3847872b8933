; RUN: %peepsat opt %s --effort max | FileCheck %s

; Synthesis tries selects here, although the region has no truth value to take constants from.
; CHECK-LABEL: @only_extrema(
; CHECK: ret i32
define i32 @only_extrema(i32 %y) {
  %next = add i32 %y, 8
  %low = call i32 @llvm.umin.i32(i32 %next, i32 %y)
  %signed = call i32 @llvm.smin.i32(i32 %low, i32 1)
  %small = call i32 @llvm.umin.i32(i32 %signed, i32 3)
  %r = add i32 %small, 1
  ret i32 %r
}
