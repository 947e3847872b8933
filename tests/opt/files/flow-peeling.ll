; RUN: %peepsat explain %s | FileCheck %s --implicit-check-not=advice

declare void @use(i32)

; CHECK-LABEL: @maximum_becomes_the_counter (
; CHECK: advice: peel 2 iterations of the loop %loop: after that, %r is %i
define void @maximum_becomes_the_counter(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %r = call i32 @llvm.smax.i32(i32 %i, i32 2)
  call void @use(i32 %r)
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @minimum_becomes_the_bound (
; CHECK: advice: peel 2 iterations of the loop %loop: after that, %r is 7
define void @minimum_becomes_the_bound(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %loop ]
  %next = add nuw i32 %i, 4
  %r = call i32 @llvm.umin.i32(i32 %i, i32 7)
  call void @use(i32 %r)
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @falling_counter (
; CHECK: advice: peel 3 iterations of the loop %loop: after that, %r is %i
define void @falling_counter(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 10, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, -1
  %r = call i32 @llvm.smin.i32(i32 %i, i32 7)
  call void @use(i32 %r)
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @counter_with_an_offset (
; CHECK: advice: peel 1 iteration of the loop %loop: after that, %r is %i - 1
define void @counter_with_an_offset(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %before = add nsw i32 %i, -1
  %r = call i32 @llvm.smax.i32(i32 %before, i32 0)
  call void @use(i32 %r)
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @bound_near_the_start (
; CHECK: advice: peel 2 iterations of the loop %loop: after that, %r is %bound
define void @bound_near_the_start(i32 %s, i32 %n) {
entry:
  %bound = add nsw i32 %s, 2
  br label %loop
loop:
  %i = phi i32 [ %s, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %r = call i32 @llvm.smin.i32(i32 %i, i32 %bound)
  call void @use(i32 %r)
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}

define void @counter_may_wrap(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %r = call i32 @llvm.smax.i32(i32 %i, i32 2)
  call void @use(i32 %r)
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}

define void @bound_is_far(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %r = call i32 @llvm.smax.i32(i32 %i, i32 100)
  call void @use(i32 %r)
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}

define void @bound_is_unknown(i32 %n, i32 %m) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %r = call i32 @llvm.smax.i32(i32 %i, i32 %m)
  call void @use(i32 %r)
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}
