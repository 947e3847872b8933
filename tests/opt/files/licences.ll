; RUN: %peepsat opt %s | FileCheck %s

; `arcp`, `afn`, `reassoc` and `contract` let later passes give another result. What was computed
; without them must not come to be computed with them.

; CHECK-LABEL: @exact_quotient_stays_exact(
; CHECK: fdiv float %x, %y
define float @exact_quotient_stays_exact(float %x, float %y, i1 %c) {
  %rough = fdiv arcp afn float %x, %y
  %exact = fdiv float %x, %y
  %r = select i1 %c, float %rough, float %exact
  ret float %r
}

; CHECK-LABEL: @exact_lanes_stay_exact(
; CHECK: fdiv <2 x float> %x, %y
define <2 x float> @exact_lanes_stay_exact(<2 x float> %x, <2 x float> %y, <2 x i1> %c) {
  %rough = fdiv arcp afn <2 x float> %x, %y
  %exact = fdiv <2 x float> %x, %y
  %r = select <2 x i1> %c, <2 x float> %rough, <2 x float> %exact
  ret <2 x float> %r
}

; CHECK-LABEL: @equal_licences_merge(
; CHECK-NEXT: fdiv arcp float %x, %y
; CHECK-NEXT: ret
define float @equal_licences_merge(float %x, float %y, i1 %c) {
  %a = fdiv arcp float %x, %y
  %b = fdiv arcp float %x, %y
  %r = select i1 %c, float %a, float %b
  ret float %r
}

; With this attribute x86 compiles `fcmp oeq` to code that is true for a NaN.
; CHECK-LABEL: @bits_stay_bits_under_fast_math(
; CHECK-NOT: fcmp
; CHECK: icmp
define i1 @bits_stay_bits_under_fast_math(float %x) "no-nans-fp-math"="true" {
  %bits = bitcast float %x to i32
  %size = and i32 %bits, 2147483647
  %r = icmp eq i32 %size, 0
  ret i1 %r
}

; CHECK-LABEL: @no_implicit_float(
; CHECK-NOT: fcmp
; CHECK: icmp
define <2 x i1> @no_implicit_float(<2 x float> %x) noimplicitfloat {
  %bits = bitcast <2 x float> %x to <2 x i32>
  %size = and <2 x i32> %bits, splat (i32 2147483647)
  %r = icmp eq <2 x i32> %size, zeroinitializer
  ret <2 x i1> %r
}

; CHECK-LABEL: @bits_become_a_float_compare(
; CHECK-NEXT: fcmp oeq
define i1 @bits_become_a_float_compare(float %x) "no-nans-fp-math"="false" {
  %bits = bitcast float %x to i32
  %size = and i32 %bits, 2147483647
  %r = icmp eq i32 %size, 0
  ret i1 %r
}
