; What LLVM's vectorizer makes of a word that is read byte by byte.
; RUN: %peepsat opt %s | FileCheck %s
; RUN: sed 's/^target datalayout = "e/target datalayout = "E/' %s | %peepsat opt - | FileCheck %s --check-prefix=BIG
target datalayout = "e-n8:16:32:64"

; BIG-NOT: bswap
; CHECK-LABEL: @highest_first(
; CHECK-NEXT: load i32
; CHECK-NEXT: @llvm.bswap.i32
; CHECK-NEXT: ret
define i32 @highest_first(ptr %p) {
  %bytes = load <4 x i8>, ptr %p, align 1
  %wide = zext <4 x i8> %bytes to <4 x i32>
  %placed = shl nuw <4 x i32> %wide, <i32 24, i32 16, i32 8, i32 0>
  %r = call i32 @llvm.vector.reduce.or.v4i32(<4 x i32> %placed)
  ret i32 %r
}

; CHECK-LABEL: @lowest_first(
; CHECK-NEXT: bitcast <2 x i8> %bytes to i16
; CHECK-NEXT: ret
define i16 @lowest_first(<2 x i8> %bytes) {
  %wide = zext <2 x i8> %bytes to <2 x i16>
  %placed = shl <2 x i16> %wide, <i16 0, i16 8>
  %r = call i16 @llvm.vector.reduce.add.v2i16(<2 x i16> %placed)
  ret i16 %r
}
