; The target's own vector instructions, only where it has them.
; RUN: %peepsat opt %s --mtriple x86_64-linux-gnu --mcpu x86-64-v2 | FileCheck %s
; RUN: %peepsat opt %s --mtriple aarch64-linux-gnu | FileCheck %s --check-prefix=ARM
; RUN: %peepsat opt %s --mtriple x86_64-linux-gnu | FileCheck %s --check-prefix=PLAIN

; PLAIN-NOT: llvm.x86.ssse3
; CHECK-LABEL: @rounded_product(
; CHECK-NEXT: @llvm.x86.ssse3.pmul.hr.sw.128(
define <8 x i16> @rounded_product(<8 x i16> %a, <8 x i16> %b) {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %product = mul nsw <8 x i32> %x, %y
  %rounded = add nsw <8 x i32> %product, splat (i32 16384)
  %high = lshr <8 x i32> %rounded, splat (i32 15)
  %r = trunc <8 x i32> %high to <8 x i16>
  ret <8 x i16> %r
}

; CHECK-LABEL: @function_of_a_nibble(
; CHECK: @llvm.x86.ssse3.pshuf.b.128(<16 x i8> <i8 0, i8 6, i8 10,
; ARM-LABEL: @function_of_a_nibble(
; ARM: @llvm.aarch64.neon.tbl1.v16i8(
define <16 x i8> @function_of_a_nibble(<16 x i8> noundef %x) {
  %n = and <16 x i8> %x, splat (i8 15)
  %square = mul <16 x i8> %n, %n
  %multiple = mul <16 x i8> %n, splat (i8 7)
  %r = xor <16 x i8> %square, %multiple
  ret <16 x i8> %r
}

; CHECK-LABEL: @five_bits_fit_no_table(
; CHECK-NOT: call {{.*}}pshuf
define <16 x i8> @five_bits_fit_no_table(<16 x i8> noundef %x) {
  %n = and <16 x i8> %x, splat (i8 31)
  %square = mul <16 x i8> %n, %n
  %multiple = mul <16 x i8> %n, splat (i8 7)
  %r = xor <16 x i8> %square, %multiple
  ret <16 x i8> %r
}
