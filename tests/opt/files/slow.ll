; No cheap instructions pay for one more division, or for a wider one.
; RUN: %peepsat opt %s | FileCheck %s
; RUN: %peepsat opt %s --effort max | FileCheck %s
; RUN: %peepsat opt %s --mtriple x86_64 --cost size | FileCheck %s

; CHECK-LABEL: @floored_remainder(
; CHECK: {{[su]}}rem
; CHECK-NOT: {{[su](rem|div)}}
; CHECK: ret
define i32 @floored_remainder(i32 noundef %x) {
  %r = srem i32 %x, 11
  %below = icmp slt i32 %r, 0
  %fix = select i1 %below, i32 11, i32 0
  %sum = add i32 %r, %fix
  ret i32 %sum
}

; CHECK-LABEL: @narrow_quotient(
; CHECK: udiv i16
define i64 @narrow_quotient(i64 %x, i64 %y) {
  %a = trunc nuw i64 %x to i16
  %b = trunc nuw i64 %y to i16
  %q = udiv i16 %a, %b
  %wide = zext i16 %q to i64
  ret i64 %wide
}

; CHECK-LABEL: @narrow_lanes(
; CHECK: urem <2 x i16>
define <2 x i64> @narrow_lanes(<2 x i64> %x, <2 x i64> %y) {
  %a = trunc nuw <2 x i64> %x to <2 x i16>
  %b = trunc nuw <2 x i64> %y to <2 x i16>
  %q = urem <2 x i16> %a, %b
  %wide = zext <2 x i16> %q to <2 x i64>
  ret <2 x i64> %wide
}

; CHECK-LABEL: @quotient_stays(
; CHECK: udiv
; CHECK-NOT: urem
; CHECK: ret
define i32 @quotient_stays(i32 %x, i32 %y, ptr %p) {
  %q = udiv i32 %x, %y
  store i32 %q, ptr %p
  %back = mul i32 %q, %y
  %r = sub i32 %x, %back
  ret i32 %r
}

; CHECK-LABEL: @one_root(
; CHECK: @llvm.sqrt.f32
define float @one_root(<4 x float> %v) {
  %first = extractelement <4 x float> %v, i32 0
  %root = call float @llvm.sqrt.f32(float %first)
  ret float %root
}

; One division may take the place of another.
; CHECK-LABEL: @two_become_one(
; CHECK-NEXT: udiv i32 %x, 15
define i32 @two_become_one(i32 %x) {
  %third = udiv i32 %x, 3
  %r = udiv i32 %third, 5
  ret i32 %r
}
