; Code that moves bits between lanes.
; FLAGS for CHECK are --cost ir

declare void @use(i8)

; CHECK-LABEL: @shuffles_merge(
; CHECK-NEXT: %r = shufflevector <4 x i8> %y, <4 x i8> %x, <4 x i32> <i32 3, i32 6, i32 1, i32 poison>
; CHECK-NEXT: ret
define <4 x i8> @shuffles_merge(<4 x i8> %x, <4 x i8> %y) {
  %a = shufflevector <4 x i8> %x, <4 x i8> %y, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  %r = shufflevector <4 x i8> %a, <4 x i8> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 poison>
  ret <4 x i8> %r
}

; CHECK-LABEL: @but_not_three_sources(
; CHECK-NEXT: %a = shufflevector <4 x i8> %x, <4 x i8> %y, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
; CHECK-NEXT: %r = shufflevector <4 x i8> %a, <4 x i8> %z, <4 x i32> <i32 0, i32 1, i32 6, i32 7>
; CHECK-NEXT: ret <4 x i8> %r
define <4 x i8> @but_not_three_sources(<4 x i8> %x, <4 x i8> %y, <4 x i8> %z) {
  %a = shufflevector <4 x i8> %x, <4 x i8> %y, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  %r = shufflevector <4 x i8> %a, <4 x i8> %z, <4 x i32> <i32 0, i32 1, i32 6, i32 7>
  ret <4 x i8> %r
}

; CHECK-LABEL: @an_unread_lane_is_dropped(
; CHECK-NEXT: %r = extractelement <4 x i8> %x, i64 2
; CHECK-NEXT: ret
define i8 @an_unread_lane_is_dropped(<4 x i8> %x, i8 %s) {
  %a = insertelement <4 x i8> %x, i8 %s, i32 1
  %r = extractelement <4 x i8> %a, i32 2
  ret i8 %r
}

; CHECK-LABEL: @but_not_under_a_variable_index(
; CHECK-NEXT: %a = insertelement <4 x i8> %x, i8 %s, i32 %i
; CHECK-NEXT: %r = extractelement <4 x i8> %a, i32 2
; CHECK-NEXT: ret i8 %r
define i8 @but_not_under_a_variable_index(<4 x i8> %x, i8 %s, i32 %i) {
  %a = insertelement <4 x i8> %x, i8 %s, i32 %i
  %r = extractelement <4 x i8> %a, i32 2
  ret i8 %r
}

; CHECK-LABEL: @a_lane_that_no_user_reads_is_dropped(
; CHECK-NEXT: %b = extractelement <4 x i8> %x, i64 0
; CHECK-NEXT: call
; CHECK-NEXT: %r = extractelement <4 x i8> %x, i64 2
define i8 @a_lane_that_no_user_reads_is_dropped(<4 x i8> %x, i8 %s) {
  %a = insertelement <4 x i8> %x, i8 %s, i32 1
  %b = extractelement <4 x i8> %a, i32 0
  call void @use(i8 %b)
  %r = extractelement <4 x i8> %a, i32 2
  ret i8 %r
}

; CHECK-LABEL: @a_blend_becomes_identity_constants(
; CHECK-NEXT: %r = add nsw <4 x i8> %x, <i8 1, i8 0, i8 3, i8 0>
; CHECK-NEXT: ret
define <4 x i8> @a_blend_becomes_identity_constants(<4 x i8> %x) {
  %a = add nsw <4 x i8> %x, <i8 1, i8 2, i8 3, i8 4>
  %r = shufflevector <4 x i8> %a, <4 x i8> %x, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  ret <4 x i8> %r
}

; CHECK-LABEL: @an_open_lane_divides_by_one(
; CHECK-NEXT: %r = sdiv <3 x i8> %x, <i8 3, i8 1, i8 1>
; CHECK-NEXT: ret
define <3 x i8> @an_open_lane_divides_by_one(<3 x i8> %x) {
  %a = sdiv <3 x i8> %x, <i8 3, i8 5, i8 7>
  %r = shufflevector <3 x i8> %a, <3 x i8> %x, <3 x i32> <i32 0, i32 poison, i32 5>
  ret <3 x i8> %r
}

; CHECK-LABEL: @a_divisor_gets_no_poison_lane(
; CHECK-NEXT: {{%.*}} = udiv <2 x i8> <i8 {{.*}}7>, %y
; CHECK-NEXT: ret
define <2 x i8> @a_divisor_gets_no_poison_lane(<2 x i8> %x, <2 x i8> %y) {
  %a = udiv <2 x i8> <i8 9, i8 9>, %x
  %b = udiv <2 x i8> <i8 7, i8 7>, %y
  %r = shufflevector <2 x i8> %a, <2 x i8> %b, <2 x i32> <i32 poison, i32 3>
  ret <2 x i8> %r
}

; CHECK-LABEL: @overlapping_bits_are_no_sum(
; CHECK-NEXT: %a = add <2 x i8> %x, <i8 3, i8 3>
; CHECK-NEXT: %b = or <2 x i8> %x, <i8 5, i8 5>
; CHECK-NEXT: %r = shufflevector <2 x i8> %a, <2 x i8> %b, <2 x i32> <i32 0, i32 3>
; CHECK-NEXT: ret <2 x i8> %r
define <2 x i8> @overlapping_bits_are_no_sum(<2 x i8> %x) {
  %a = add <2 x i8> %x, <i8 3, i8 3>
  %b = or <2 x i8> %x, <i8 5, i8 5>
  %r = shufflevector <2 x i8> %a, <2 x i8> %b, <2 x i32> <i32 0, i32 3>
  ret <2 x i8> %r
}

; CHECK-LABEL: @a_poison_condition_spares_the_constant_lane(
; CHECK-NEXT: %a = select i1 %c, <2 x i8> %x, <2 x i8> zeroinitializer
; CHECK-NEXT: %r = insertelement <2 x i8> %a, i8 9, i32 1
; CHECK-NEXT: ret <2 x i8> %r
define <2 x i8> @a_poison_condition_spares_the_constant_lane(i1 %c, <2 x i8> %x) {
  %a = select i1 %c, <2 x i8> %x, <2 x i8> zeroinitializer
  %r = insertelement <2 x i8> %a, i8 9, i32 1
  ret <2 x i8> %r
}

; CHECK-LABEL: @scalar_code_on_all_lanes_is_one_instruction(
; CHECK-NEXT: {{%.*}} = fmul nnan <2 x float> %x, %y
; CHECK-NEXT: ret
define <2 x float> @scalar_code_on_all_lanes_is_one_instruction(<2 x float> %x, <2 x float> %y) {
  %x0 = extractelement <2 x float> %x, i32 0
  %y0 = extractelement <2 x float> %y, i32 0
  %x1 = extractelement <2 x float> %x, i32 1
  %y1 = extractelement <2 x float> %y, i32 1
  %a = fmul nnan float %x0, %y0
  %b = fmul nnan ninf float %y1, %x1
  %v = insertelement <2 x float> poison, float %a, i32 0
  %r = insertelement <2 x float> %v, float %b, i32 1
  ret <2 x float> %r
}

; CHECK-LABEL: @rules_see_through_lanes(
; CHECK-NEXT: ret i1 false
define i1 @rules_see_through_lanes(<4 x i8> %x) {
  %a = or <4 x i8> %x, splat (i8 1)
  %m = call i8 @llvm.vector.reduce.umin.v4i8(<4 x i8> %a)
  %r = icmp eq i8 %m, 0
  ret i1 %r
}

; CHECK-LABEL: @but_one_lane_may_be_zero(
; CHECK: ret i1 %
define i1 @but_one_lane_may_be_zero(<4 x i8> %x) {
  %a = or <4 x i8> %x, <i8 1, i8 1, i8 0, i8 1>
  %m = call i8 @llvm.vector.reduce.umin.v4i8(<4 x i8> %a)
  %r = icmp eq i8 %m, 0
  ret i1 %r
}

; CHECK-LABEL: @the_low_lane_is_a_truncation(
; CHECK-NEXT: %r = trunc i32 %x to i8
; CHECK-NEXT: ret
define i8 @the_low_lane_is_a_truncation(i32 %x) {
  %a = bitcast i32 %x to <4 x i8>
  %r = extractelement <4 x i8> %a, i32 0
  ret i8 %r
}

; CHECK-LABEL: @a_round_trip_is_dropped(
; CHECK-NEXT: ret <4 x i8> %x
define <4 x i8> @a_round_trip_is_dropped(<4 x i8> %x) {
  %a = bitcast <4 x i8> %x to <2 x i16>
  %r = bitcast <2 x i16> %a to <4 x i8>
  ret <4 x i8> %r
}

; CHECK-LABEL: @an_index_past_the_end_is_poison(
; CHECK-NEXT: ret i8 poison
define i8 @an_index_past_the_end_is_poison(<4 x i8> %x) {
  %r = extractelement <4 x i8> %x, i32 4
  ret i8 %r
}

; CHECK-LABEL: @an_exact_lane_does_not_become_approximate(
; CHECK-NEXT: fdiv <2 x float> %x, %y
; CHECK-NEXT: ret
define <2 x float> @an_exact_lane_does_not_become_approximate(<2 x float> %x, <2 x float> %y) {
  %a = fdiv arcp afn <2 x float> %x, %y
  %b = fdiv <2 x float> %x, %y
  %r = shufflevector <2 x float> %a, <2 x float> %b, <2 x i32> <i32 0, i32 3>
  ret <2 x float> %r
}

; CHECK-LABEL: @approximate_lanes_merge(
; CHECK-NEXT: fdiv arcp
; CHECK-NEXT: ret
define <2 x float> @approximate_lanes_merge(<2 x float> %x, <2 x float> %y) {
  %a = fdiv arcp <2 x float> %x, %y
  %b = fdiv arcp <2 x float> %x, %y
  %r = shufflevector <2 x float> %a, <2 x float> %b, <2 x i32> <i32 0, i32 3>
  ret <2 x float> %r
}
