; Ladders and chains become reductions.
; FLAGS for CHECK,IR are --cost ir
; FLAGS for CHECK are --cost size --mtriple aarch64
; FLAGS for CHECK are --cost speed --mtriple x86_64 --mcpu x86-64-v3

; CHECK-LABEL: @ladder(
; CHECK-NEXT: %r = call i16 @llvm.vector.reduce.umin.v8i16(<8 x i16> %x)
; CHECK-NEXT: ret
define i16 @ladder(<8 x i16> %x) {
  %up4 = shufflevector <8 x i16> %x, <8 x i16> poison, <8 x i32> <i32 4, i32 5, i32 6, i32 7, i32 poison, i32 poison, i32 poison, i32 poison>
  %at4 = call <8 x i16> @llvm.umin.v8i16(<8 x i16> %x, <8 x i16> %up4)
  %up2 = shufflevector <8 x i16> %at4, <8 x i16> poison, <8 x i32> <i32 2, i32 3, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison>
  %at2 = call <8 x i16> @llvm.umin.v8i16(<8 x i16> %at4, <8 x i16> %up2)
  %up1 = shufflevector <8 x i16> %at2, <8 x i16> poison, <8 x i32> <i32 1, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison>
  %at1 = call <8 x i16> @llvm.umin.v8i16(<8 x i16> %at2, <8 x i16> %up1)
  %r = extractelement <8 x i16> %at1, i32 0
  ret i16 %r
}

; CHECK-LABEL: @ladder_with_flags(
; IR-NEXT: %r = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %x)
; IR-NEXT: ret
define i32 @ladder_with_flags(<4 x i32> %x) {
  %up2 = shufflevector <4 x i32> %x, <4 x i32> poison, <4 x i32> <i32 2, i32 3, i32 poison, i32 poison>
  %at2 = add nsw <4 x i32> %x, %up2
  %up1 = shufflevector <4 x i32> %at2, <4 x i32> poison, <4 x i32> <i32 1, i32 poison, i32 poison, i32 poison>
  %at1 = add nsw <4 x i32> %at2, %up1
  %r = extractelement <4 x i32> %at1, i32 0
  ret i32 %r
}

; CHECK-LABEL: @a_difference_is_no_reduction(
; CHECK-NOT: call {{.*}}reduce
define i32 @a_difference_is_no_reduction(<4 x i32> %x) {
  %up2 = shufflevector <4 x i32> %x, <4 x i32> poison, <4 x i32> <i32 2, i32 3, i32 poison, i32 poison>
  %at2 = sub <4 x i32> %x, %up2
  %up1 = shufflevector <4 x i32> %at2, <4 x i32> poison, <4 x i32> <i32 1, i32 poison, i32 poison, i32 poison>
  %at1 = sub <4 x i32> %at2, %up1
  %r = extractelement <4 x i32> %at1, i32 0
  ret i32 %r
}

; CHECK-LABEL: @chain(
; CHECK-NEXT: %r = call i32 @llvm.vector.reduce.smin.v4i32(<4 x i32> %x)
; CHECK-NEXT: ret
define i32 @chain(<4 x i32> %x) {
  %x0 = extractelement <4 x i32> %x, i32 0
  %x1 = extractelement <4 x i32> %x, i32 1
  %x2 = extractelement <4 x i32> %x, i32 2
  %x3 = extractelement <4 x i32> %x, i32 3
  %less = icmp slt i32 %x0, %x2
  %a = select i1 %less, i32 %x0, i32 %x2
  %b = call i32 @llvm.smin.i32(i32 %a, i32 %x3)
  %r = call i32 @llvm.smin.i32(i32 %x1, i32 %b)
  ret i32 %r
}

; CHECK-LABEL: @a_lane_that_counts_twice(
; IR-NEXT: {{%.*}} = extractelement <2 x i8> %x, i{{..}} 1
; IR-NEXT: ret
define i8 @a_lane_that_counts_twice(<2 x i8> %x) {
  %x0 = extractelement <2 x i8> %x, i32 0
  %x1 = extractelement <2 x i8> %x, i32 1
  %a = xor i8 %x0, %x1
  %r = xor i8 %a, %x0
  ret i8 %r
}

; CHECK-LABEL: @floats_without_nans(
; IR-NEXT: %r = call nnan float @llvm.vector.reduce.fmax.v4f32(<4 x float> %x)
; IR-NEXT: ret
define float @floats_without_nans(<4 x float> %x) {
  %up2 = shufflevector <4 x float> %x, <4 x float> poison, <4 x i32> <i32 2, i32 3, i32 poison, i32 poison>
  %at2 = call nnan <4 x float> @llvm.maxnum.v4f32(<4 x float> %x, <4 x float> %up2)
  %up1 = shufflevector <4 x float> %at2, <4 x float> poison, <4 x i32> <i32 1, i32 poison, i32 poison, i32 poison>
  %at1 = call nnan <4 x float> @llvm.maxnum.v4f32(<4 x float> %at2, <4 x float> %up1)
  %r = extractelement <4 x float> %at1, i32 0
  ret float %r
}

; CHECK-LABEL: @a_sum_of_floats_in_order(
; IR-NEXT: %r = call float @llvm.vector.reduce.fadd.v2f32(float %s, <2 x float> %x)
; IR-NEXT: ret
define float @a_sum_of_floats_in_order(float %s, <2 x float> %x) {
  %x0 = extractelement <2 x float> %x, i32 0
  %x1 = extractelement <2 x float> %x, i32 1
  %a = fadd float %s, %x0
  %r = fadd float %a, %x1
  ret float %r
}

; CHECK-LABEL: @but_not_as_a_ladder(
; CHECK-NOT: call {{.*}}reduce
define float @but_not_as_a_ladder(<4 x float> %x) {
  %up2 = shufflevector <4 x float> %x, <4 x float> poison, <4 x i32> <i32 2, i32 3, i32 poison, i32 poison>
  %at2 = fadd reassoc <4 x float> %x, %up2
  %up1 = shufflevector <4 x float> %at2, <4 x float> poison, <4 x i32> <i32 1, i32 poison, i32 poison, i32 poison>
  %at1 = fadd reassoc <4 x float> %at2, %up1
  %r = extractelement <4 x float> %at1, i32 0
  ret float %r
}
