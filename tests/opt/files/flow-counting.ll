; RUN: %peepsat opt %s | FileCheck %s
; RUN: %peepsat opt %s | %peepsat verify --disable-undef-input %s -

declare void @use(i32)

; CHECK-LABEL: @clear_lowest_bit(
; CHECK-NOT: phi
; CHECK: call i32 @llvm.ctpop.i32(i32 %x)
; CHECK-NOT: %again
; CHECK-NOT: phi
define i32 @clear_lowest_bit(i32 %x) {
entry:
  %enters = icmp ne i32 %x, 0
  br i1 %enters, label %loop, label %out
loop:
  %bits = phi i32 [ %x, %entry ], [ %rest, %loop ]
  %n = phi i32 [ 0, %entry ], [ %more, %loop ]
  %less = add i32 %bits, -1
  %rest = and i32 %bits, %less
  %more = add nsw i32 %n, 1
  %again = icmp ne i32 %rest, 0
  br i1 %again, label %loop, label %out
out:
  %r = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %r
}

; CHECK-LABEL: @wide_subject_and_start_offset(
; CHECK-NOT: phi
; CHECK: call i64 @llvm.ctpop.i64(i64 %x)
; CHECK-NOT: %again
define i32 @wide_subject_and_start_offset(i64 %x, i32 %start) {
entry:
  %enters = icmp ne i64 %x, 0
  br i1 %enters, label %loop, label %out
loop:
  %bits = phi i64 [ %x, %entry ], [ %rest, %loop ]
  %n = phi i32 [ %start, %entry ], [ %more, %loop ]
  %less = add i64 %bits, -1
  %rest = and i64 %bits, %less
  %more = add nsw i32 %n, 1
  %again = icmp ne i64 %rest, 0
  br i1 %again, label %loop, label %out
out:
  %r = phi i32 [ %start, %entry ], [ %more, %loop ]
  ret i32 %r
}

; CHECK-LABEL: @shift_right(
; CHECK-NOT: phi
; CHECK: call i32 @llvm.ctlz.i32(i32 %x, i1 false)
; CHECK-NOT: %again
; CHECK-NOT: phi
define i32 @shift_right(i32 %x) {
entry:
  %enters = icmp ne i32 %x, 0
  br i1 %enters, label %loop, label %out
loop:
  %bits = phi i32 [ %x, %entry ], [ %rest, %loop ]
  %n = phi i32 [ 0, %entry ], [ %more, %loop ]
  %rest = lshr i32 %bits, 1
  %more = add nsw i32 %n, 1
  %again = icmp ne i32 %rest, 0
  br i1 %again, label %loop, label %out
out:
  %r = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %r
}

; CHECK-LABEL: @shift_left_and_count_down(
; CHECK-NOT: phi
; CHECK: call i32 @llvm.cttz.i32(i32 %x
; CHECK-NOT: %again
define i32 @shift_left_and_count_down(i32 %x) {
entry:
  %enters = icmp ne i32 %x, 0
  br i1 %enters, label %loop, label %out
loop:
  %bits = phi i32 [ %x, %entry ], [ %rest, %loop ]
  %n = phi i32 [ 32, %entry ], [ %more, %loop ]
  %rest = shl i32 %bits, 1
  %more = add nsw i32 %n, -1
  %again = icmp ne i32 %rest, 0
  br i1 %again, label %loop, label %out
out:
  %r = phi i32 [ 32, %entry ], [ %more, %loop ]
  ret i32 %r
}

; CHECK-LABEL: @zero_still_makes_one_trip(
; CHECK-NOT: phi
; CHECK: call i32 @llvm.ctlz.i32(
; CHECK-NOT: %again
; CHECK-NOT: i1 true
define i32 @zero_still_makes_one_trip(i32 %x) {
entry:
  br label %loop
loop:
  %bits = phi i32 [ %x, %entry ], [ %rest, %loop ]
  %n = phi i32 [ 0, %entry ], [ %more, %loop ]
  %rest = lshr i32 %bits, 1
  %more = add nsw i32 %n, 1
  %again = icmp ne i32 %rest, 0
  br i1 %again, label %loop, label %out
out:
  ret i32 %more
}

; CHECK-LABEL: @arithmetic_shift_of_a_positive(
; CHECK-NOT: phi
; CHECK: call i32 @llvm.ctlz.i32(i32 %x
; CHECK-NOT: %again
define i32 @arithmetic_shift_of_a_positive(i32 %x) {
entry:
  %enters = icmp sgt i32 %x, 0
  br i1 %enters, label %loop, label %out
loop:
  %bits = phi i32 [ %x, %entry ], [ %rest, %loop ]
  %n = phi i32 [ 0, %entry ], [ %more, %loop ]
  %rest = ashr i32 %bits, 1
  %more = add nsw i32 %n, 1
  %again = icmp ne i32 %rest, 0
  br i1 %again, label %loop, label %out
out:
  %r = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %r
}

; CHECK-LABEL: @negative_input_never_ends(
; CHECK: br i1 %again, label %loop
define i32 @negative_input_never_ends(i32 %x) {
entry:
  %enters = icmp ne i32 %x, 0
  br i1 %enters, label %loop, label %out
loop:
  %bits = phi i32 [ %x, %entry ], [ %rest, %loop ]
  %n = phi i32 [ 0, %entry ], [ %more, %loop ]
  %rest = ashr i32 %bits, 1
  %more = add nsw i32 %n, 1
  %again = icmp ne i32 %rest, 0
  br i1 %again, label %loop, label %out
out:
  %r = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %r
}

; CHECK-LABEL: @first_set_bit(
; CHECK-NOT: phi
; CHECK: call i32 @llvm.cttz.i32(i32 %x
; CHECK-NOT: %again
define i32 @first_set_bit(i32 %x) {
entry:
  %enters = icmp ne i32 %x, 0
  br i1 %enters, label %loop, label %out
loop:
  %bits = phi i32 [ %x, %entry ], [ %rest, %loop ]
  %n = phi i32 [ 0, %entry ], [ %more, %loop ]
  %rest = lshr i32 %bits, 1
  %more = add nsw i32 %n, 1
  %low = and i32 %bits, 1
  %again = icmp eq i32 %low, 0
  br i1 %again, label %loop, label %out
out:
  %r = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %r
}

; CHECK-LABEL: @zero_has_no_first_set_bit(
; CHECK: br i1 %again, label %loop
define i32 @zero_has_no_first_set_bit(i32 %x) {
entry:
  br label %loop
loop:
  %bits = phi i32 [ %x, %entry ], [ %rest, %loop ]
  %n = phi i32 [ 0, %entry ], [ %more, %loop ]
  %rest = lshr i32 %bits, 1
  %more = add nsw i32 %n, 1
  %low = and i32 %bits, 1
  %again = icmp eq i32 %low, 0
  br i1 %again, label %loop, label %out
out:
  ret i32 %more
}

; CHECK-LABEL: @two_bits_at_a_time(
; CHECK: br i1 %again, label %loop
define i32 @two_bits_at_a_time(i32 %x) {
entry:
  %enters = icmp ne i32 %x, 0
  br i1 %enters, label %loop, label %out
loop:
  %bits = phi i32 [ %x, %entry ], [ %rest, %loop ]
  %n = phi i32 [ 0, %entry ], [ %more, %loop ]
  %rest = lshr i32 %bits, 2
  %more = add nsw i32 %n, 1
  %again = icmp ne i32 %rest, 0
  br i1 %again, label %loop, label %out
out:
  %r = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %r
}

; No sample is likely to find it, so only the proof tells this loop from a count.
; CHECK-LABEL: @one_input_takes_another_way(
; CHECK: br i1 %again, label %loop
define i32 @one_input_takes_another_way(i32 %x) {
entry:
  %enters = icmp ne i32 %x, 0
  br i1 %enters, label %loop, label %out
loop:
  %bits = phi i32 [ %x, %entry ], [ %rest, %loop ]
  %n = phi i32 [ 0, %entry ], [ %more, %loop ]
  %rest = lshr i32 %bits, 1
  %more = add nsw i32 %n, 1
  %odd = icmp ne i32 %bits, 1234567
  %left = icmp ne i32 %rest, 0
  %again = and i1 %odd, %left
  br i1 %again, label %loop, label %out
out:
  %r = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %r
}

; CHECK-LABEL: @loop_has_an_effect(
; CHECK: br i1 %again, label %loop
define i32 @loop_has_an_effect(i32 %x) {
entry:
  %enters = icmp ne i32 %x, 0
  br i1 %enters, label %loop, label %out
loop:
  %bits = phi i32 [ %x, %entry ], [ %rest, %loop ]
  %n = phi i32 [ 0, %entry ], [ %more, %loop ]
  %rest = lshr i32 %bits, 1
  %more = add nsw i32 %n, 1
  call void @use(i32 %n)
  %again = icmp ne i32 %rest, 0
  br i1 %again, label %loop, label %out
out:
  %r = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %r
}

; CHECK-LABEL: @counter_is_not_linear(
; CHECK: br i1 %again, label %loop
define i32 @counter_is_not_linear(i32 %x) {
entry:
  %enters = icmp ne i32 %x, 0
  br i1 %enters, label %loop, label %out
loop:
  %bits = phi i32 [ %x, %entry ], [ %rest, %loop ]
  %n = phi i32 [ 1, %entry ], [ %more, %loop ]
  %rest = lshr i32 %bits, 1
  %more = mul i32 %n, 3
  %again = icmp ne i32 %rest, 0
  br i1 %again, label %loop, label %out
out:
  %r = phi i32 [ 1, %entry ], [ %more, %loop ]
  ret i32 %r
}
