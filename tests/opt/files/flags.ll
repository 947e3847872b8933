; A flag is a fact only where its poison must reach the root.
; RUN: %peepsat opt %s | FileCheck %s
; RUN: %peepsat opt %s | %peepsat verify %s - >&2

; CHECK-LABEL: @flag_undoes_a_shift(
; CHECK-NEXT: ret i8 %x
define i8 @flag_undoes_a_shift(i8 %x) {
  %up = shl nuw i8 %x, 2
  %down = lshr i8 %up, 2
  ret i8 %down
}

; An equal value with the flag lends it to nobody (llvm/llvm-project#53218).
; CHECK-LABEL: @flag_of_an_equal_value_is_no_fact(
; CHECK: store
; CHECK: [[R:%.*]] = {{and|lshr}}
; CHECK-NEXT: ret i8 [[R]]
define i8 @flag_of_an_equal_value_is_no_fact(i8 %x, ptr %p) {
  %flagged = shl nuw i8 %x, 2
  store i8 %flagged, ptr %p
  %up = shl i8 %x, 2
  %down = lshr i8 %up, 2
  ret i8 %down
}

; CHECK-LABEL: @reused_value_brings_no_new_poison(
; CHECK: [[R:%.*]] = add i8 %{{x, %y|y, %x}}
; CHECK-NOT: add
; CHECK: ret i8 [[R]]
define i8 @reused_value_brings_no_new_poison(i8 %x, i8 noundef %y, ptr %p) {
  %flagged = add nsw i8 %x, %y
  store i8 %flagged, ptr %p
  %minus = sub i8 0, %y
  %sum = sub i8 %x, %minus
  ret i8 %sum
}

; CHECK-LABEL: @flag_survives_where_it_is_proved(
; CHECK-NEXT: add nuw i8 %x, 7
define i8 @flag_survives_where_it_is_proved(i8 %x) {
  %a = add nuw i8 %x, 3
  %b = add nuw i8 %a, 4
  ret i8 %b
}

; CHECK-LABEL: @flag_of_one_step_does_not_cover_both(
; CHECK-NEXT: add i8 %x, 7
define i8 @flag_of_one_step_does_not_cover_both(i8 %x) {
  %a = add i8 %x, 3
  %b = add nuw i8 %a, 4
  ret i8 %b
}

; Dropping the flag for %sum and trusting it for %grew are each right, and wrong together
; (google/souper#304).
; CHECK-LABEL: @dropped_flag_is_not_trusted_later(
; CHECK: add i8 %x, 1
; CHECK: [[R:%.*]] = icmp
; CHECK-NEXT: ret i1 [[R]]
define i1 @dropped_flag_is_not_trusted_later(i8 noundef %x, ptr %p) {
  %flagged = add nsw i8 %x, 1
  store volatile i8 %flagged, ptr %p
  %not = xor i8 %x, -1
  %sum = sub i8 0, %not
  store volatile i8 %sum, ptr %p
  %grew = icmp sgt i8 %sum, %x
  ret i1 %grew
}

; CHECK-LABEL: @kept_flag_is_trusted(
; CHECK: ret i1 true
define i1 @kept_flag_is_trusted(i8 %x, ptr %p) {
  %flagged = add nsw i8 %x, 1
  store volatile i8 %flagged, ptr %p
  %grew = icmp sgt i8 %flagged, %x
  ret i1 %grew
}
