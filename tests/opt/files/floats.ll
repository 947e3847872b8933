; RUN: %peepsat opt %s | FileCheck %s

; CHECK-LABEL: @signs_cancel_in_a_product(
; CHECK-NEXT: fmul nnan float %x, %y
; CHECK-NEXT: ret
define float @signs_cancel_in_a_product(float %x, float %y) {
  %a = fneg float %x
  %b = fneg float %y
  %r = fmul nnan float %a, %b
  ret float %r
}

; CHECK-LABEL: @minus_zero_is_neutral(
; CHECK-NEXT: ret double %x
define double @minus_zero_is_neutral(double %x) {
  %r = fadd double %x, -0.0
  ret double %r
}

; CHECK-LABEL: @plus_zero_is_not_neutral(
; CHECK-NEXT: fadd double %x, 0.0
define double @plus_zero_is_not_neutral(double %x) {
  %r = fadd double %x, 0.0
  ret double %r
}

; CHECK-LABEL: @plus_zero_is_neutral_under_nsz(
; CHECK-NEXT: ret half %x
define half @plus_zero_is_neutral_under_nsz(half %x) {
  %r = fadd nsz half %x, 0.0
  ret half %r
}

; CHECK-LABEL: @select_is_fabs(
; CHECK-NEXT: call {{.*}}double @llvm.fabs.f64(double %x)
; CHECK-NEXT: ret
define double @select_is_fabs(double %x) {
  %negative = fcmp olt double %x, 0.0
  %minus = fneg double %x
  %r = select nnan nsz i1 %negative, double %minus, double %x
  ret double %r
}

; CHECK-LABEL: @select_keeps_the_sign_of_a_nan(
; CHECK-NOT: fabs
; CHECK: ret
define double @select_keeps_the_sign_of_a_nan(double %x) {
  %negative = fcmp olt double %x, 0.0
  %minus = fneg double %x
  %r = select nsz i1 %negative, double %minus, double %x
  ret double %r
}

; CHECK-LABEL: @select_is_a_minimum(
; CHECK-NEXT: call {{.*}}float @llvm.min{{[a-z]+}}.f32(
; CHECK-NEXT: ret
define float @select_is_a_minimum(float %x, float %y) {
  %less = fcmp nnan olt float %x, %y
  %r = select nsz i1 %less, float %x, float %y
  ret float %r
}

; CHECK-LABEL: @select_passes_a_nan_that_no_minimum_would(
; CHECK-NEXT: fcmp
; CHECK-NEXT: select
define float @select_passes_a_nan_that_no_minimum_would(float %x, float %y) {
  %less = fcmp olt float %x, %y
  %r = select nsz i1 %less, float %x, float %y
  ret float %r
}

; Many back ends give -0 for the maximum of the two zeros.
; CHECK-LABEL: @maxnum_may_keep_a_minus_zero(
; CHECK-NOT: ret float %max
; CHECK: ret
define float @maxnum_may_keep_a_minus_zero(float %x) {
  %max = call nnan float @llvm.maxnum.f32(float %x, float 0.0)
  call void @use(float %max)
  %r = call float @llvm.fabs.f32(float %max)
  ret float %r
}

; CHECK-LABEL: @maximum_orders_the_zeros(
; CHECK: ret float %max
define float @maximum_orders_the_zeros(float %x) {
  %max = call nnan float @llvm.maximum.f32(float %x, float 0.0)
  call void @use(float %max)
  %r = call float @llvm.fabs.f32(float %max)
  ret float %r
}

; CHECK-LABEL: @compares_merge(
; CHECK-NEXT: fcmp ole float %x, %y
; CHECK-NEXT: ret
define i1 @compares_merge(float %x, float %y) {
  %less = fcmp olt float %x, %y
  %equal = fcmp oeq float %y, %x
  %r = or i1 %less, %equal
  ret i1 %r
}

; CHECK-LABEL: @nofpclass_settles_a_compare(
; CHECK-NEXT: ret i1 true
define i1 @nofpclass_settles_a_compare(float nofpclass(nan inf) %x) {
  %r = fcmp olt float %x, 0x7FF0000000000000
  ret i1 %r
}

; CHECK-LABEL: @nofpclass_leaves_nan(
; CHECK-NEXT: {{fcmp|is.fpclass}}
define i1 @nofpclass_leaves_nan(float nofpclass(inf) %x) {
  %r = fcmp olt float %x, 0x7FF0000000000000
  ret i1 %r
}

; CHECK-LABEL: @sign_bit_is_fneg(
; CHECK-NEXT: fneg float %x
; CHECK-NEXT: ret
define float @sign_bit_is_fneg(float %x) {
  %bits = bitcast float %x to i32
  %flipped = xor i32 %bits, -2147483648
  %r = bitcast i32 %flipped to float
  ret float %r
}

; The stored NaN may have either sign, and the test must see the same one.
; CHECK-LABEL: @shared_nan_keeps_its_sign_test(
; CHECK: icmp slt
define i1 @shared_nan_keeps_its_sign_test(float %x, ptr %p) {
  %size = call float @llvm.fabs.f32(float %x)
  %root = call float @llvm.sqrt.f32(float %size)
  store float %root, ptr %p
  %bits = bitcast float %root to i32
  %r = icmp slt i32 %bits, 0
  ret i1 %r
}

; CHECK-LABEL: @one_instruction_cannot_license_another(
; CHECK-NEXT: fadd float
; CHECK-NEXT: fsub fast
define float @one_instruction_cannot_license_another(float %x, float %y) {
  %sum = fadd float %x, %y
  %r = fsub fast float %sum, %y
  ret float %r
}

; CHECK-LABEL: @contract_passes_on(
; CHECK-NEXT: fsub contract float %x, %y
define float @contract_passes_on(float %x, float %y) {
  %minus = fneg float %y
  %r = fadd contract float %x, %minus
  ret float %r
}

; CHECK-LABEL: @denormals_may_be_flushed(
; CHECK-NEXT: fmul
define float @denormals_may_be_flushed(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %r = fmul float %x, 1.0
  ret float %r
}

; CHECK-LABEL: @strict_code_stays(
; CHECK-NEXT: call i32 @llvm.get.rounding()
; CHECK-NEXT: constrained.fadd
; CHECK-NEXT: fneg
; CHECK-NEXT: fneg
define float @strict_code_stays(float %x) strictfp {
  %mode = call i32 @llvm.get.rounding() strictfp
  %sum = call float @llvm.experimental.constrained.fadd.f32(float %x, float -0.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %minus = fneg float %sum
  %r = fneg float %minus
  ret float %r
}

; CHECK-LABEL: @constants_are_written_exactly(
; CHECK-NEXT: store float 0x3FD5555560000000
; CHECK-NEXT: store half 0xH3555
; CHECK-NEXT: ret double 1.500000e+00
define double @constants_are_written_exactly(ptr %p) {
  %third = fdiv float 1.0, 3.0
  store float %third, ptr %p
  %half = fptrunc float %third to half
  store half %half, ptr %p
  %r = call double @llvm.sqrt.f64(double 2.25)
  ret double %r
}

; CHECK-LABEL: @pointer_compares_merge(
; CHECK-NEXT: icmp ule ptr %p, %q
; CHECK-NEXT: ret
define i1 @pointer_compares_merge(ptr %p, ptr %q) {
  %less = icmp ult ptr %p, %q
  %equal = icmp eq ptr %p, %q
  %r = or i1 %less, %equal
  ret i1 %r
}

; CHECK-LABEL: @equal_pointers_are_not_exchanged(
; CHECK-NEXT: icmp eq ptr %p, %q
; CHECK-NEXT: select
define ptr @equal_pointers_are_not_exchanged(ptr %p, ptr %q) {
  %equal = icmp eq ptr %p, %q
  %r = select i1 %equal, ptr %p, ptr %q
  ret ptr %r
}

declare void @use(float)
declare float @llvm.maxnum.f32(float, float)
declare float @llvm.maximum.f32(float, float)
declare float @llvm.fabs.f32(float)
declare float @llvm.sqrt.f32(float)
declare double @llvm.sqrt.f64(double)
declare i32 @llvm.get.rounding()
declare float @llvm.experimental.constrained.fadd.f32(float, float, metadata, metadata)
