; LLVM cuts a constant to the width of its type, wherever it stands.
; RUN: %peepsat opt %s | FileCheck %s

; CHECK-LABEL: @size_becomes_zero(
; CHECK: ret i1 %null
define i1 @size_becomes_zero(ptr %p) {
  call void @llvm.assume(i1 true) [ "dereferenceable"(ptr %p, i8 512) ]
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; CHECK-LABEL: @size_becomes_one(
; CHECK: ret i1 false
define i1 @size_becomes_one(ptr %p) {
  call void @llvm.assume(i1 true) [ "dereferenceable"(ptr %p, i8 513) ]
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; CHECK-LABEL: @alignment_becomes_zero(
; CHECK: ret i64 %low
define i64 @alignment_becomes_zero(ptr %p) {
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i4 16) ]
  %address = ptrtoint ptr %p to i64
  %low = and i64 %address, 1
  ret i64 %low
}

; CHECK-LABEL: @zero_is_not_poison(
; CHECK: icmp eq i8 %x, 0
define i1 @zero_is_not_poison(i8 %x) {
  %zeros = call i8 @llvm.ctlz.i8(i8 %x, i1 2)
  %all = icmp eq i8 %zeros, 264
  ret i1 %all
}
