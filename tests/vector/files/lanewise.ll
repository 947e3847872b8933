; Scalar folds in each lane.
; FLAGS for CHECK are --cost ir

declare void @use(<2 x i8>)

; CHECK-LABEL: @splats_fold_as_scalars_do(
; CHECK-NEXT: %r = lshr <4 x i8> %x, splat (i8 5)
; CHECK-NEXT: ret
define <4 x i8> @splats_fold_as_scalars_do(<4 x i8> %x) {
  %a = lshr <4 x i8> %x, splat (i8 3)
  %r = lshr <4 x i8> %a, splat (i8 2)
  ret <4 x i8> %r
}

; CHECK-LABEL: @each_lane_gets_its_own_constant(
; CHECK-NEXT: %r = add <2 x i8> %x, <i8 11, i8 22>
; CHECK-NEXT: ret
define <2 x i8> @each_lane_gets_its_own_constant(<2 x i8> %x) {
  %a = add <2 x i8> %x, <i8 1, i8 2>
  %r = add <2 x i8> %a, <i8 10, i8 20>
  ret <2 x i8> %r
}

; The lanes are 0, a shift and a product.
; CHECK-LABEL: @lanes_of_different_forms_share_one(
; CHECK-NEXT: %r = mul <3 x i8> %x, <i8 0, i8 4, i8 12>
; CHECK-NEXT: ret
define <3 x i8> @lanes_of_different_forms_share_one(<3 x i8> %x) {
  %a = mul <3 x i8> %x, <i8 0, i8 1, i8 3>
  %r = shl <3 x i8> %a, splat (i8 2)
  ret <3 x i8> %r
}

; CHECK-LABEL: @one_lane_that_does_not_fold_keeps_all(
; CHECK-NEXT: %a = and <2 x i8> %x, <i8 15, i8 15>
; CHECK-NEXT: %r = udiv <2 x i8> %a, <i8 16, i8 3>
; CHECK-NEXT: ret <2 x i8> %r
define <2 x i8> @one_lane_that_does_not_fold_keeps_all(<2 x i8> %x) {
  %a = and <2 x i8> %x, <i8 15, i8 15>
  %r = udiv <2 x i8> %a, <i8 16, i8 3>
  ret <2 x i8> %r
}

; CHECK-LABEL: @poison_lanes_do_not_stop_a_fold(
; CHECK-NEXT: %r = sub <3 x i8> zeroinitializer, %x
; CHECK-NEXT: ret
define <3 x i8> @poison_lanes_do_not_stop_a_fold(<3 x i8> %x) {
  %a = xor <3 x i8> %x, <i8 -1, i8 poison, i8 -1>
  %r = add <3 x i8> %a, <i8 1, i8 1, i8 poison>
  ret <3 x i8> %r
}

; CHECK-LABEL: @a_value_with_a_poison_lane_is_not_reused(
; CHECK-NEXT: %a = add <2 x i8> %x, <i8 1, i8 poison>
; CHECK-NEXT: call void @use(<2 x i8> %a)
; CHECK-NEXT: %r = add <2 x i8> %x, splat (i8 1)
; CHECK-NEXT: ret <2 x i8> %r
define <2 x i8> @a_value_with_a_poison_lane_is_not_reused(<2 x i8> %x) {
  %a = add <2 x i8> %x, <i8 1, i8 poison>
  call void @use(<2 x i8> %a)
  %r = add <2 x i8> %x, splat (i8 1)
  ret <2 x i8> %r
}

; CHECK-LABEL: @a_value_without_one_is(
; CHECK-NEXT: add
; CHECK-NEXT: call
; CHECK-NEXT: ret <2 x i8> %a
define <2 x i8> @a_value_without_one_is(<2 x i8> %x) {
  %a = add <2 x i8> %x, splat (i8 1)
  call void @use(<2 x i8> %a)
  %r = add <2 x i8> %x, <i8 1, i8 poison>
  ret <2 x i8> %r
}

; CHECK-LABEL: @a_scalar_condition_stays_scalar(
; CHECK-NEXT: %r = select i1 %c, <2 x i8> <i8 2, i8 3>, <2 x i8> <i8 4, i8 5>
; CHECK-NEXT: ret
define <2 x i8> @a_scalar_condition_stays_scalar(i1 %c) {
  %a = select i1 %c, <2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>
  %r = add <2 x i8> %a, splat (i8 1)
  ret <2 x i8> %r
}

; CHECK-LABEL: @and_is_never_extended(
; CHECK-NEXT: %r = select i1 %c, <2 x i8> splat (i8 1), <2 x i8> zeroinitializer
; CHECK-NEXT: ret <2 x i8> %r
define <2 x i8> @and_is_never_extended(i1 %c) {
  %r = select i1 %c, <2 x i8> splat (i8 1), <2 x i8> zeroinitializer
  ret <2 x i8> %r
}

; CHECK-LABEL: @a_range_holds_in_each_lane(
; CHECK-NEXT: ret <2 x i8> %x
define <2 x i8> @a_range_holds_in_each_lane(<2 x i8> range(i8 0, 16) %x) {
  %r = and <2 x i8> %x, <i8 15, i8 31>
  ret <2 x i8> %r
}

; CHECK-LABEL: @floats_fold_too(
; CHECK-NEXT: %r = fadd <2 x float>
; CHECK-NEXT: ret
define <2 x float> @floats_fold_too(<2 x float> %x, <2 x float> %y) {
  %a = fneg <2 x float> %y
  %r = fsub <2 x float> %x, %a
  ret <2 x float> %r
}

; CHECK-LABEL: @but_keep_the_sign_of_zero(
; CHECK-NEXT: %r = fadd <2 x float> %x, <float -0.0, float 0.0>
; CHECK-NEXT: ret <2 x float> %r
define <2 x float> @but_keep_the_sign_of_zero(<2 x float> %x) {
  %r = fadd <2 x float> %x, <float -0.0, float 0.0>
  ret <2 x float> %r
}

; CHECK-LABEL: @one_undefined_lane_spoils_all(
; CHECK-NEXT: ret <2 x i8> poison
define <2 x i8> @one_undefined_lane_spoils_all(<2 x i8> %x) {
  %r = urem <2 x i8> %x, <i8 3, i8 poison>
  ret <2 x i8> %r
}

; CHECK-LABEL: @scalable_vectors_pass_through(
; CHECK-NEXT: %r = add <vscale x 2 x i8> %x, zeroinitializer
; CHECK-NEXT: ret <vscale x 2 x i8> %r
define <vscale x 2 x i8> @scalable_vectors_pass_through(<vscale x 2 x i8> %x) {
  %r = add <vscale x 2 x i8> %x, zeroinitializer
  ret <vscale x 2 x i8> %r
}

; CHECK-LABEL: @so_do_vectors_past_the_limit(
; CHECK-NEXT: %r = add <65 x i8> %x, zeroinitializer
; CHECK-NEXT: ret <65 x i8> %r
define <65 x i8> @so_do_vectors_past_the_limit(<65 x i8> %x) {
  %r = add <65 x i8> %x, zeroinitializer
  ret <65 x i8> %r
}

; CHECK-LABEL: @the_longest_that_folds(
; CHECK-NEXT: ret <64 x i8> %x
define <64 x i8> @the_longest_that_folds(<64 x i8> %x) {
  %r = add <64 x i8> %x, zeroinitializer
  ret <64 x i8> %r
}

; CHECK-LABEL: @a_store_gets_the_constant(
; CHECK-NEXT: store <2 x i8> zeroinitializer, ptr %p
define void @a_store_gets_the_constant(<2 x i8> %x, ptr %p) {
  %r = sub <2 x i8> %x, %x
  store <2 x i8> %r, ptr %p
  ret void
}
