; Each read of an undef value may differ, and a `freeze` makes them agree.
; RUN: %peepsat opt %s | FileCheck %s

; The sum is even, but %triple + %x need not be.
; CHECK-LABEL: @maybe_undef_is_not_read_twice(
; CHECK: [[R:%.*]] = shl i8 %x, 2
; CHECK-NEXT: ret i8 [[R]]
define i8 @maybe_undef_is_not_read_twice(i8 %x, ptr %p) {
  %triple = mul i8 %x, 3
  store i8 %triple, ptr %p
  %double = shl i8 %x, 1
  %sum = add i8 %double, %double
  ret i8 %sum
}

; Both ways give 2x + 2y, but %sum + %sum is odd for some undef.
; CHECK-LABEL: @even_result_stays_even(
; CHECK: [[R:%.*]] = shl i8 %sum, 1
; CHECK-NEXT: ret i8 [[R]]
define i8 @even_result_stays_even(i8 %x, i8 %y, ptr %p) {
  %sum = add i8 %x, %y
  store i8 %sum, ptr %p
  %a = shl i8 %x, 1
  %b = shl i8 %y, 1
  %r = add i8 %a, %b
  ret i8 %r
}

; With y = 0 the result is even, but %sum + %x need not be.
; CHECK-LABEL: @reuse_counts_as_a_read(
; CHECK-NOT: add i8 %{{sum, %x|x, %sum}}
; CHECK: ret i8
define i8 @reuse_counts_as_a_read(i8 %x, i8 %y, ptr %p) {
  %sum = add i8 %x, %y
  store i8 %sum, ptr %p
  %a = shl i8 %x, 1
  %r = add i8 %a, %y
  ret i8 %r
}

; CHECK-LABEL: @noundef_may_be_read_twice(
; CHECK: [[R:%.*]] = add i8 %{{sum, %x|x, %sum}}
; CHECK-NEXT: ret i8 [[R]]
define i8 @noundef_may_be_read_twice(i8 noundef %x, i8 noundef %y, ptr %p) {
  %sum = add i8 %x, %y
  store i8 %sum, ptr %p
  %a = shl i8 %x, 1
  %r = add i8 %a, %y
  ret i8 %r
}

; CHECK-LABEL: @freeze_of_a_defined_value_goes(
; CHECK-NEXT: ret i8 %x
define i8 @freeze_of_a_defined_value_goes(i8 noundef %x) {
  %frozen = freeze i8 %x
  ret i8 %frozen
}

; CHECK-LABEL: @freeze_of_any_other_value_stays(
; CHECK-NEXT: %frozen = freeze i8 %x
; CHECK-NEXT: ret i8 %frozen
define i8 @freeze_of_any_other_value_stays(i8 %x) {
  %frozen = freeze i8 %x
  ret i8 %frozen
}

; CHECK-LABEL: @one_freeze_equals_itself(
; CHECK: ret i8 0
define i8 @one_freeze_equals_itself(i8 %x, ptr %p) {
  %frozen = freeze i8 %x
  store i8 %frozen, ptr %p
  %zero = sub i8 %frozen, %frozen
  ret i8 %zero
}

; Two freezes may differ, so the difference is zero only if every user reads one of them.
; CHECK-LABEL: @two_freezes_become_one_for_all_users(
; CHECK-COUNT-2: store volatile i8 %a
; CHECK-NEXT: ret i8 0
define i8 @two_freezes_become_one_for_all_users(i8 %x, ptr %p) {
  %a = freeze i8 %x
  %b = freeze i8 %x
  store volatile i8 %a, ptr %p
  store volatile i8 %b, ptr %p
  %difference = sub i8 %a, %b
  ret i8 %difference
}

; The stored value may have any top bits, and the result must agree with it.
; CHECK-LABEL: @flag_does_not_pass_a_shared_freeze(
; CHECK: [[R:%.*]] = lshr i8 %frozen, 2
; CHECK-NEXT: ret i8 [[R]]
define i8 @flag_does_not_pass_a_shared_freeze(i8 %x, ptr %p) {
  %up = shl nuw i8 %x, 2
  %frozen = freeze i8 %up
  store i8 %frozen, ptr %p
  %down = lshr i8 %frozen, 2
  ret i8 %down
}
