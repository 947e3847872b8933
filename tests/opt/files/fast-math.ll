; Folds over the reals, each beside one that lacks a flag.
; RUN: %peepsat opt %s | FileCheck %s
; RUN: %peepsat opt %s -o /dev/null --report - | grep -c '"verdict": "proved-over-reals"' | grep -x 3
; RUN: %peepsat opt %s --bit-exact | diff %s -

; CHECK-LABEL: @addend_cancels(
; CHECK-NEXT: ret float %x
define float @addend_cancels(float %x, float %y) {
  %sum = fadd reassoc nsz float %x, %y
  %r = fsub reassoc nsz float %sum, %y
  ret float %r
}

; CHECK-LABEL: @sum_needs_nsz(
; CHECK: fsub
define float @sum_needs_nsz(float %x, float %y) {
  %sum = fadd reassoc float %x, %y
  %r = fsub reassoc float %sum, %y
  ret float %r
}

; CHECK-LABEL: @factors_meet(
; CHECK-NEXT: fmul reassoc double %x, 1.500000e+01
define double @factors_meet(double %x) {
  %a = fmul reassoc double %x, 3.0
  %r = fmul reassoc double %a, 5.0
  ret double %r
}

; CHECK-LABEL: @factors_must_not_overflow(
; CHECK-COUNT-2: fmul
define double @factors_must_not_overflow(double %x) {
  %a = fmul reassoc double %x, 3.0e300
  %r = fmul reassoc double %a, 5.0e300
  ret double %r
}

; CHECK-LABEL: @reciprocal_divides(
; CHECK-NEXT: fdiv arcp float %x, %y
define float @reciprocal_divides(float %x, float %y) {
  %inverse = fdiv arcp float 1.0, %y
  %r = fmul arcp float %x, %inverse
  ret float %r
}

; CHECK-LABEL: @another_divisor_needs_arcp(
; CHECK-COUNT-2: fdiv
define float @another_divisor_needs_arcp(float %x, float %y) {
  %inverse = fdiv reassoc float 1.0, %y
  %r = fdiv reassoc float %x, %inverse
  ret float %r
}
