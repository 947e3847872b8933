; RUN: %peepsat opt %s | FileCheck %s
; RUN: %peepsat opt %s | %peepsat verify %s -

declare void @use(i32)

; CHECK-LABEL: @counter_stays_below_its_limit(
; CHECK: call void @use(i32 %i)
define void @counter_stays_below_its_limit(i32 %n) {
entry:
  %enters = icmp sgt i32 %n, 0
  br i1 %enters, label %loop, label %out
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %r = call i32 @llvm.smin.i32(i32 %i, i32 %n)
  call void @use(i32 %r)
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @first_trip_is_not_guarded(
; CHECK: call void @use(i32 %r)
define void @first_trip_is_not_guarded(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %r = call i32 @llvm.smin.i32(i32 %i, i32 %n)
  call void @use(i32 %r)
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @exit_on_equality(
; CHECK: call void @use(i32 %i)
define void @exit_on_equality(i32 %n) {
entry:
  %enters = icmp sgt i32 %n, 0
  br i1 %enters, label %loop, label %out
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %r = call i32 @llvm.smin.i32(i32 %i, i32 %n)
  call void @use(i32 %r)
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @step_may_jump_over_the_limit(
; CHECK: call void @use(i32 %r)
define void @step_may_jump_over_the_limit(i32 %n) {
entry:
  %enters = icmp sgt i32 %n, 0
  br i1 %enters, label %loop, label %out
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 2
  %r = call i32 @llvm.smin.i32(i32 %i, i32 %n)
  call void @use(i32 %r)
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @counter_without_wrap_is_not_negative(
; CHECK: call void @use(i32 %i)
define void @counter_without_wrap_is_not_negative(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 3
  %r = call i32 @llvm.smax.i32(i32 %i, i32 0)
  call void @use(i32 %r)
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @counter_may_wrap(
; CHECK: call void @use(i32 %r)
define void @counter_may_wrap(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 3
  %r = call i32 @llvm.smax.i32(i32 %i, i32 0)
  call void @use(i32 %r)
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @step_may_be_negative(
; CHECK: call void @use(i32 %r)
define void @step_may_be_negative(i32 %n, i32 %step) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, %step
  %r = call i32 @llvm.smax.i32(i32 %i, i32 0)
  call void @use(i32 %r)
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @start_is_undef(
; CHECK: call void @use(i32 %r)
define void @start_is_undef(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ undef, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %r = call i32 @llvm.smax.i32(i32 %i, i32 0)
  call void @use(i32 %r)
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @counter_falls_from_its_start(
; CHECK: call void @use(i32 %i)
define void @counter_falls_from_its_start(i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, -1
  %r = call i32 @llvm.smin.i32(i32 %i, i32 %n)
  call void @use(i32 %r)
  %again = icmp ne i32 %next, 0
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @distance_from_the_start(
; CHECK: call void @use(i32 %gap)
define void @distance_from_the_start(i32 noundef %n, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, -1
  %gap = sub nsw i32 %n, %i
  %r = call i32 @llvm.abs.i32(i32 %gap, i1 false)
  call void @use(i32 %r)
  %again = icmp eq i1 %c, true
  br i1 %again, label %loop, label %out
out:
  ret void
}

; The phi and the subtraction may see different numbers for %n.
; CHECK-LABEL: @start_may_be_undef(
; CHECK: call void @use(i32 %r)
define void @start_may_be_undef(i32 %n, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, -1
  %gap = sub nsw i32 %n, %i
  %r = call i32 @llvm.abs.i32(i32 %gap, i1 false)
  call void @use(i32 %r)
  %again = icmp eq i1 %c, true
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @constant_limit_gives_a_range(
; CHECK: call void @use(i32 %i)
define void @constant_limit_gives_a_range() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %r = and i32 %i, 63
  call void @use(i32 %r)
  %again = icmp ne i32 %next, 64
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @range_is_one_too_large(
; CHECK: call void @use(i32 %r)
define void @range_is_one_too_large() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %r = and i32 %i, 63
  call void @use(i32 %r)
  %again = icmp ne i32 %next, 65
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @minimum_of_extensions(
; CHECK: call void @use(i32 %wide)
define void @minimum_of_extensions(i16 %n) {
entry:
  %enters = icmp sgt i16 %n, 0
  br i1 %enters, label %loop, label %out
loop:
  %i = phi i16 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i16 %i, 1
  %wide = sext i16 %i to i32
  %limit = sext i16 %n to i32
  %r = call i32 @llvm.smin.i32(i32 %wide, i32 %limit)
  call void @use(i32 %r)
  %again = icmp slt i16 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @widened_counter_needs_no_extension(
; CHECK: call void @use(i32 %i)
define void @widened_counter_needs_no_extension(i16 %n) {
entry:
  %count = zext i16 %n to i32
  %enters = icmp sgt i16 %n, 0
  br i1 %enters, label %loop, label %out
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %narrow = trunc i32 %i to i16
  %r = sext i16 %narrow to i32
  call void @use(i32 %r)
  %again = icmp ne i32 %next, %count
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @widened_counter_may_pass_the_sign(
; CHECK: call void @use(i32 %r)
define void @widened_counter_may_pass_the_sign(i16 %n) {
entry:
  %count = zext i16 %n to i32
  %enters = icmp ne i16 %n, 0
  br i1 %enters, label %loop, label %out
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %narrow = trunc i32 %i to i16
  %r = sext i16 %narrow to i32
  call void @use(i32 %r)
  %again = icmp ne i32 %next, %count
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @loop_that_tests_first(
; CHECK: call void @use(i32 %i)
define void @loop_that_tests_first(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %out
body:
  %r = call i32 @llvm.umin.i32(i32 %i, i32 %n)
  call void @use(i32 %r)
  %next = add i32 %i, 1
  br label %head
out:
  ret void
}

; CHECK-LABEL: @limit_changes_in_the_loop(
; CHECK: call void @use(i32 %r)
define void @limit_changes_in_the_loop(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %n = load i32, ptr %p
  %r = call i32 @llvm.umin.i32(i32 %i, i32 %n)
  call void @use(i32 %r)
  %next = add nuw i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}
