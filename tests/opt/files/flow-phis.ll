; RUN: %peepsat opt %s | FileCheck %s
; RUN: %peepsat opt %s | %peepsat verify %s -

declare void @effect()
declare void @use(i8)

; CHECK-LABEL: @range_of_the_inputs(
; CHECK: ret i1 true
define i1 @range_of_the_inputs(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @effect()
  %a = and i8 %x, 15
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ %a, %then ], [ 9, %else ]
  call void @use(i8 %p)
  %r = icmp ult i8 %p, 16
  ret i1 %r
}

; CHECK-LABEL: @one_input_is_out_of_range(
; CHECK: ret i1 %r
define i1 @one_input_is_out_of_range(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @effect()
  %a = and i8 %x, 15
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ %a, %then ], [ 16, %else ]
  call void @use(i8 %p)
  %r = icmp ult i8 %p, 16
  ret i1 %r
}

; CHECK-LABEL: @undef_input_has_no_range(
; CHECK: ret i1 %r
define i1 @undef_input_has_no_range(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @effect()
  %a = and i8 %x, 15
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ %a, %then ], [ undef, %else ]
  call void @use(i8 %p)
  %r = icmp ult i8 %p, 16
  ret i1 %r
}

; CHECK-LABEL: @range_from_the_edge(
; CHECK: ret i1 true
define i1 @range_from_the_edge(i8 %x) {
entry:
  %c = icmp ult i8 %x, 10
  br i1 %c, label %then, label %else
then:
  call void @effect()
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ %x, %then ], [ 3, %else ]
  call void @use(i8 %p)
  %r = icmp ult i8 %p, 16
  ret i1 %r
}

; CHECK-LABEL: @range_from_the_other_edge(
; CHECK: ret i1 %r
define i1 @range_from_the_other_edge(i8 %x) {
entry:
  %c = icmp ult i8 %x, 10
  br i1 %c, label %then, label %else
then:
  call void @effect()
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ 3, %then ], [ %x, %else ]
  call void @use(i8 %p)
  %r = icmp ult i8 %p, 16
  ret i1 %r
}

; CHECK-LABEL: @phi_is_the_condition(
; CHECK-NOT: phi
; CHECK: ret i1 %c
define i1 @phi_is_the_condition(i1 %c) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @effect()
  br label %join
else:
  br label %join
join:
  %p = phi i1 [ true, %then ], [ false, %else ]
  ret i1 %p
}

; CHECK-LABEL: @inputs_are_equal_on_their_edge(
; CHECK-NOT: phi
; CHECK: ret i8 %x
define i8 @inputs_are_equal_on_their_edge(i8 %x) {
entry:
  %c = icmp eq i8 %x, 5
  br i1 %c, label %then, label %else
then:
  call void @effect()
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ 5, %then ], [ %x, %else ]
  ret i8 %p
}

; CHECK-LABEL: @inputs_differ_on_their_edge(
; CHECK-NOT: ret i8 %x
; CHECK: }
define i8 @inputs_differ_on_their_edge(i8 %x) {
entry:
  %c = icmp ne i8 %x, 5
  br i1 %c, label %then, label %else
then:
  call void @effect()
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ 5, %then ], [ %x, %else ]
  ret i8 %p
}

; CHECK-LABEL: @poison_input_may_be_anything(
; CHECK: ret i8 %x
define i8 @poison_input_may_be_anything(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @effect()
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ poison, %then ], [ %x, %else ]
  ret i8 %p
}

; CHECK-LABEL: @undef_input_may_not_become_poison(
; CHECK: ret i8 %p
define i8 @undef_input_may_not_become_poison(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @effect()
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ undef, %then ], [ %x, %else ]
  ret i8 %p
}

; CHECK-LABEL: @other_input_is_not_available(
; CHECK: ret i8 %p
define i8 @other_input_is_not_available(i1 %c, ptr %q) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @effect()
  %a = load i8, ptr %q
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ %a, %then ], [ poison, %else ]
  ret i8 %p
}

; CHECK-LABEL: @operation_on_constants(
; CHECK: phi i8 [ 30, %then ], [ 60, %entry ]
; CHECK-NEXT: ret
define i8 @operation_on_constants(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @effect()
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ 10, %then ], [ 20, %else ]
  %r = mul i8 %p, 3
  ret i8 %r
}

; CHECK-LABEL: @operation_cancels_on_an_edge(
; CHECK: phi i8 [ %x, %then ], [ -4, %entry ]
; CHECK-NEXT: ret
define i8 @operation_cancels_on_an_edge(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @effect()
  %a = sub i8 0, %x
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ %a, %then ], [ 4, %else ]
  %r = sub i8 0, %p
  ret i8 %r
}

; CHECK-LABEL: @phi_has_another_user(
; CHECK: mul i8 %p, 3
define i8 @phi_has_another_user(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @effect()
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ 10, %then ], [ 20, %else ]
  call void @use(i8 %p)
  %r = mul i8 %p, 3
  ret i8 %r
}

; CHECK-LABEL: @division_moves_to_its_edge(
; CHECK: else:
; CHECK-NEXT: udiv i8 %x, %y
; CHECK: phi i8 [ 4, %then ]
define i8 @division_moves_to_its_edge(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @effect()
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ 12, %then ], [ %x, %else ]
  %q = phi i8 [ 3, %then ], [ %y, %else ]
  %r = udiv i8 %p, %q
  ret i8 %r
}

; CHECK-LABEL: @division_may_not_be_reached(
; CHECK: join:
; CHECK: call void @effect()
; CHECK-NEXT: udiv
define i8 @division_may_not_be_reached(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @effect()
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ 12, %then ], [ %x, %else ]
  %q = phi i8 [ 3, %then ], [ %y, %else ]
  call void @effect()
  %r = udiv i8 %p, %q
  ret i8 %r
}

; CHECK-LABEL: @like_operations_join(
; CHECK: [[P:%.*]] = phi i8 [ %x, %then ], [ %y, %entry ]
; CHECK-NEXT: mul nsw i8 [[P]], 7
define i8 @like_operations_join(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @effect()
  %a = mul nuw nsw i8 %x, 7
  br label %join
else:
  %b = mul nsw i8 %y, 7
  br label %join
join:
  %p = phi i8 [ %a, %then ], [ %b, %else ]
  ret i8 %p
}

; CHECK-LABEL: @operations_differ_twice(
; CHECK: [[X:%.*]] = phi i8 [ %x, %then ], [ %y, %entry ]
; CHECK-NEXT: [[C:%.*]] = phi i8 [ 7, %then ], [ 9, %entry ]
; CHECK-NEXT: mul i8 [[X]], [[C]]
define i8 @operations_differ_twice(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @effect()
  %a = mul i8 %x, 7
  br label %join
else:
  %b = mul i8 %y, 9
  br label %join
join:
  %p = phi i8 [ %a, %then ], [ %b, %else ]
  ret i8 %p
}

; CHECK-LABEL: @twin_phis(
; CHECK: ret i8 0
define i8 @twin_phis(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @effect()
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ %x, %then ], [ %y, %else ]
  %q = phi i8 [ %y, %else ], [ %x, %then ]
  %r = xor i8 %p, %q
  ret i8 %r
}

; CHECK-LABEL: @diamond_is_a_minimum(
; CHECK-NOT: br i1
; CHECK: call i8 @llvm.smin.i8(
define i8 @diamond_is_a_minimum(i8 %x, i8 %y) {
entry:
  %c = icmp slt i8 %x, %y
  br i1 %c, label %then, label %else
then:
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ %x, %then ], [ %y, %else ]
  ret i8 %p
}

; CHECK-LABEL: @diamond_is_a_saturating_difference(
; CHECK-NOT: br i1
; CHECK: call i8 @llvm.usub.sat.i8(i8 %x, i8 %y)
define i8 @diamond_is_a_saturating_difference(i8 %x, i8 %y) {
entry:
  %c = icmp ugt i8 %x, %y
  br i1 %c, label %then, label %else
then:
  %a = sub nuw i8 %x, %y
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ %a, %then ], [ 0, %else ]
  ret i8 %p
}

; CHECK-LABEL: @user_sees_through_a_diamond(
; CHECK: call void @effect()
; CHECK: ret i1 true
define i1 @user_sees_through_a_diamond(i8 %x, i8 %y) {
entry:
  %c = icmp slt i8 %x, %y
  br i1 %c, label %then, label %else
then:
  call void @effect()
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ %x, %then ], [ %y, %else ]
  %r = icmp sle i8 %p, %x
  ret i1 %r
}

; CHECK-LABEL: @arm_divides(
; CHECK: then:
; CHECK-NEXT: udiv
define i8 @arm_divides(i8 %x, i8 %y) {
entry:
  %c = icmp ne i8 %y, 0
  br i1 %c, label %then, label %else
then:
  %a = udiv i8 %x, %y
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ %a, %then ], [ 0, %else ]
  ret i8 %p
}

; CHECK-LABEL: @empty_diamond_is_a_select(
; CHECK-NOT: br i1
; CHECK: select i1 %c, i8 %x, i8 %y
define i8 @empty_diamond_is_a_select(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %then, label %else
then:
  br label %join
else:
  br label %join
join:
  %p = phi i8 [ %x, %then ], [ %y, %else ]
  ret i8 %p
}

; CHECK-LABEL: @arm_has_a_second_entry(
; CHECK: %p = phi i1
define i1 @arm_has_a_second_entry(i1 %c, i1 %d) {
entry:
  br i1 %c, label %then, label %else
else:
  br i1 %d, label %then, label %join
then:
  call void @effect()
  br label %join
join:
  %p = phi i1 [ true, %then ], [ false, %else ]
  ret i1 %p
}

; CHECK-LABEL: @unused_counter_goes(
; CHECK-NOT: phi
; CHECK: br i1 %c
define void @unused_counter_goes(i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  br i1 %c, label %loop, label %out
out:
  ret void
}
