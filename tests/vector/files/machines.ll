; Machines do without vectors that only gather scalars, and keep their own shuffles.
; FLAGS for CHECK are --cost size --mtriple x86_64
; FLAGS for CHECK are --cost size --mtriple aarch64

; CHECK-LABEL: @gathered_compares(
; CHECK-NOT: <2 x
; CHECK: ret i1
define i1 @gathered_compares(i64 %a, i64 %b, i64 %c, i64 %d) {
  %l = insertelement <2 x i64> poison, i64 %a, i32 0
  %left = insertelement <2 x i64> %l, i64 %b, i32 1
  %r = insertelement <2 x i64> poison, i64 %c, i32 0
  %right = insertelement <2 x i64> %r, i64 %d, i32 1
  %differ = icmp ne <2 x i64> %left, %right
  %mask = bitcast <2 x i1> %differ to i2
  %same = icmp eq i2 %mask, 0
  ret i1 %same
}

; CHECK-LABEL: @two_cheap_shuffles(
; CHECK-NEXT: %a = shufflevector <8 x i16> %x, <8 x i16> %y, <8 x i32> <i32 0, i32 8, i32 1, i32 9, i32 2, i32 10, i32 3, i32 11>
; CHECK-NEXT: %r = shufflevector <8 x i16> %a, <8 x i16> poison, <8 x i32> <i32 4, i32 5, i32 6, i32 7, i32 0, i32 1, i32 2, i32 3>
; CHECK-NEXT: ret <8 x i16> %r
define <8 x i16> @two_cheap_shuffles(<8 x i16> %x, <8 x i16> %y) {
  %a = shufflevector <8 x i16> %x, <8 x i16> %y, <8 x i32> <i32 0, i32 8, i32 1, i32 9, i32 2, i32 10, i32 3, i32 11>
  %r = shufflevector <8 x i16> %a, <8 x i16> poison, <8 x i32> <i32 4, i32 5, i32 6, i32 7, i32 0, i32 1, i32 2, i32 3>
  ret <8 x i16> %r
}
