; Every width up to 128 is modelled, and what is not understood in full is left alone.
; RUN: %peepsat opt %s | FileCheck %s
; RUN: %peepsat opt %s 2>&1 >/dev/null | FileCheck %s --check-prefix=SUMMARY

; SUMMARY: unmodelled {{[1-9]}}{{.*}}xor

; CHECK-LABEL: @one_bit(
; CHECK-NEXT: ret i1 %y
define i1 @one_bit(i1 %x, i1 %y) {
  %sum = add i1 %x, %y
  %r = xor i1 %sum, %x
  ret i1 %r
}

; CHECK-LABEL: @odd_width(
; CHECK-NEXT: call i37 @llvm.smax.i37(
define i37 @odd_width(i37 %x, i37 %y) {
  %less = icmp slt i37 %x, %y
  %r = select i1 %less, i37 %y, i37 %x
  ret i37 %r
}

; CHECK-LABEL: @widest(
; CHECK-NEXT: and i128 %x, 170141183460469231731687303715884105727
define i128 @widest(i128 %x) {
  %up = shl i128 %x, 1
  %r = lshr i128 %up, 1
  ret i128 %r
}

; CHECK-LABEL: @too_wide(
; CHECK-NEXT: %a = xor i129 %x, 1
; CHECK-NEXT: %b = xor i129 %a, 1
define i129 @too_wide(i129 %x) {
  %a = xor i129 %x, 1
  %b = xor i129 %a, 1
  ret i129 %b
}

; CHECK-LABEL: @overflow_bit_and_result(
; CHECK-NEXT: call i8 @llvm.uadd.sat.i8(
; CHECK-NEXT: ret i8
define i8 @overflow_bit_and_result(i8 %x, i8 %y) {
  %pair = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %x, i8 %y)
  %sum = extractvalue { i8, i1 } %pair, 0
  %carry = extractvalue { i8, i1 } %pair, 1
  %r = select i1 %carry, i8 -1, i8 %sum
  ret i8 %r
}

; CHECK-LABEL: @two_loads_are_two_leaves(
; CHECK: sub i8 %a, %b
define i8 @two_loads_are_two_leaves(ptr %p) {
  %a = load volatile i8, ptr %p
  %b = load volatile i8, ptr %p
  %r = sub i8 %a, %b
  ret i8 %r
}

; CHECK-LABEL: @unused_call_stays(
; CHECK-NEXT: %a = call i8 @effect()
; CHECK-NEXT: ret i8 0
define i8 @unused_call_stays() {
  %a = call i8 @effect()
  %r = sub i8 %a, %a
  ret i8 %r
}

declare i8 @effect()
