; RUN: %peepsat opt %s | FileCheck %s
; RUN: %peepsat opt %s --llvm-version 15 | opt-22 -passes=verify -disable-output

declare void @use(i8)
declare i1 @more()

; CHECK-LABEL: @chain_becomes_one_block(
; CHECK-NEXT: entry:
; CHECK-NEXT: call void @use(i8 1)
; CHECK-NEXT: call void @use(i8 2) ; a comment
; CHECK-NEXT: ret i8 %x
define i8 @chain_becomes_one_block(i8 %x) {
entry:
  call void @use(i8 1)
  br label %next

next:                                             ; preds = %entry
  %same = phi i8 [ %x, %entry ]
  call void @use(i8 2) ; a comment
  ret i8 %same
}

; CHECK-LABEL: @distant_block_moves_and_is_numbered_anew(
; CHECK: 3:
; CHECK-NEXT: call void @use(i8 1)
; CHECK-NEXT: %4 = mul i8 %1, %1
; CHECK-NEXT: ret i8 %4
; CHECK-NEXT: 5:
define i8 @distant_block_moves_and_is_numbered_anew(i1 %0, i8 %1) {
  br i1 %0, label %3, label %4
3:
  call void @use(i8 1)
  br label %6
4:
  %5 = add i8 %1, 3
  ret i8 %5
6:
  %7 = mul i8 %1, %1
  ret i8 %7
}

; CHECK-LABEL: @assumption_moves_with_its_block(
; CHECK: ret i1 true
define i1 @assumption_moves_with_its_block(i8 %x, i1 %c) {
entry:
  br label %first
second:
  %r = icmp ult i8 %x, 20
  ret i1 %r
first:
  %small = icmp ult i8 %x, 10
  call void @llvm.assume(i1 %small)
  br label %second
}

; CHECK-LABEL: @empty_block_goes(
; CHECK: br i1 %c, label %join, label %work, !prof !0
; CHECK: phi ptr [ %q, %work ], [ null, %entry ]
define ptr @empty_block_goes(i1 %c, ptr %q) {
entry:
  br i1 %c, label %empty, label %work, !prof !0
empty:
  br label %join
work:
  call void @use(i8 1)
  br label %join
join:
  %r = phi ptr [ null, %empty ], [ %q, %work ]
  ret ptr %r
}

; The inner loop's promise of progress must not come to cover the outer loop.
; CHECK-LABEL: @latch_stays_apart_from_a_loop_with_hints(
; CHECK: br i1 %again, label %inner, label %latch, !llvm.loop !1
define void @latch_stays_apart_from_a_loop_with_hints() {
entry:
  br label %outer
outer:
  call void @use(i8 1)
  br label %inner
inner:
  %again = call i1 @more()
  br i1 %again, label %inner, label %latch, !llvm.loop !1
latch:
  br label %outer
}

; CHECK-LABEL: @known_way_is_threaded(
; CHECK: br i1 %c, label %ask, label %no
; CHECK: br i1 %answer, label %yes, label %no
define void @known_way_is_threaded(i1 %c) {
entry:
  br i1 %c, label %ask, label %test
ask:
  %answer = call i1 @more()
  br label %test
test:
  %both = phi i1 [ false, %entry ], [ %answer, %ask ]
  br i1 %both, label %yes, label %no
yes:
  call void @use(i8 1)
  br label %no
no:
  ret void
}

; CHECK-LABEL: @addressed_block_stays(
; CHECK: br label %named
define ptr @addressed_block_stays() {
entry:
  br label %named
named:
  ret ptr blockaddress(@addressed_block_stays, %named)
}

; CHECK-LABEL: @loop_runs_once(
; CHECK-NEXT: entry:
; CHECK-NEXT: call void @use(i8 0)
; CHECK-NEXT: ret void
define void @loop_runs_once(i8 %x) {
entry:
  %limit = and i8 %x, 3
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @use(i8 %i)
  %next = add i8 %i, 3
  %again = icmp ult i8 %next, %limit
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @loop_may_run_twice(
; CHECK: br i1 %again, label %loop
define void @loop_may_run_twice(i8 %x) {
entry:
  %limit = and i8 %x, 7
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @use(i8 %i)
  %next = add i8 %i, 3
  %again = icmp ult i8 %next, %limit
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @switch_is_arithmetic(
; CHECK-NOT: switch
; CHECK-NOT: select
; CHECK: ret i8
define i8 @switch_is_arithmetic(i8 %x) {
entry:
  switch i8 %x, label %never [ i8 0, label %join  i8 1, label %one  i8 2, label %two
                               i8 3, label %three  i8 4, label %four ]
one:
  br label %join
two:
  br label %join
three:
  br label %join
four:
  br label %join
never:
  unreachable
join:
  %r = phi i8 [ 7, %entry ], [ 10, %one ], [ 13, %two ], [ 16, %three ], [ 19, %four ]
  ret i8 %r
}

; CHECK-LABEL: @arms_that_only_compute(
; CHECK-NOT: br
; CHECK: select i1 %c
define i8 @arms_that_only_compute(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %then, label %else
then:
  %sum = add nsw i8 %x, 3
  br label %join
else:
  %product = mul i8 %y, %x
  br label %join
join:
  %r = phi i8 [ %sum, %then ], [ %product, %else ]
  ret i8 %r
}

!0 = !{!"branch_weights", i32 1, i32 9}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.mustprogress"}
