; RUN: %peepsat opt %s | FileCheck %s
; RUN: %peepsat opt %s | %peepsat verify %s -
; RUN: %peepsat opt %s --llvm-version 15 | FileCheck %s --check-prefix=OLD

@target = global ptr blockaddress(@block_address_is_taken, %never)

declare void @use(i8)

; CHECK-LABEL: @condition_folds(
; CHECK: br i1 %small, label %always, label %join{{$}}
; CHECK-NOT: never
; CHECK: join: ; preds = %entry, %always
; CHECK-NEXT: phi ptr [ %p, %always ], [ @target, %entry ]
define ptr @condition_folds(i8 %x, ptr %p) {
entry:
  %small = icmp ult i8 %x, 10
  br i1 %small, label %inside, label %join
inside:
  %smaller = icmp ult i8 %x, 20
  br i1 %smaller, label %always, label %never, !prof !0
never:
  %loaded = load ptr, ptr %p
  br label %join
always:
  call void @use(i8 %x)
  br label %join
join: ; preds = %never, %always, %entry
  %r = phi ptr [ %loaded, %never ], [ %p, %always ], [ @target, %entry ]
  ret ptr %r
}

; OLD-LABEL: @condition_is_computed_before_its_fact(
; OLD: br i1 %2, label %3, label %4
; CHECK-LABEL: @condition_is_computed_before_its_fact(
; CHECK-NOT: @use(i8 1)
; CHECK: @use(i8 2)
define void @condition_is_computed_before_its_fact(i8 %0) {
  %2 = icmp ugt i8 %0, 20
  %3 = icmp ult i8 %0, 10
  br i1 %3, label %4, label %7
4:
  br i1 %2, label %5, label %6
5:
  call void @use(i8 1)
  br label %7
6:
  call void @use(i8 2)
  br label %7
7:
  ret void
}

; CHECK-LABEL: @condition_is_open(
; CHECK: @use(i8 1)
define void @condition_is_open(i8 %x) {
entry:
  %large = icmp ugt i8 %x, 8
  %small = icmp ult i8 %x, 10
  br i1 %small, label %inside, label %out
inside:
  br i1 %large, label %nine, label %out
nine:
  call void @use(i8 1)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @switch_on_a_constant(
; CHECK-NOT: switch
; CHECK: ret i8 %x
define i8 @switch_on_a_constant(i8 %x) {
entry:
  switch i8 2, label %other [ i8 1, label %join  i8 2, label %join ]
other:
  call void @use(i8 0)
  br label %join
join:
  %r = phi i8 [ %x, %entry ], [ 0, %other ], [ %x, %entry ]
  ret i8 %r
}

; CHECK-LABEL: @block_address_is_taken(
; CHECK: never:
define void @block_address_is_taken() {
entry:
  br i1 false, label %never, label %out
never:
  call void @use(i8 0)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @endless_loop_stays(
; CHECK: loop:
; CHECK-NEXT: br label %loop, !llvm.loop
define void @endless_loop_stays() {
entry:
  br label %loop
loop:
  br i1 true, label %loop, label %out, !llvm.loop !1
out:
  ret void
}

; CHECK-LABEL: @one_way_may_not_end(
; CHECK: br i1 %c
define void @one_way_may_not_end(i1 %c) {
entry:
  br i1 %c, label %loop, label %out
loop:
  br label %loop
out:
  ret void
}

; CHECK-LABEL: @branch_on_an_inverse(
; CHECK: br i1 %c, label %out, label %then
define void @branch_on_an_inverse(i1 %c) {
entry:
  %not = xor i1 %c, true
  br i1 %not, label %then, label %out
then:
  call void @use(i8 0)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @weights_keep_their_edges(
; CHECK: br i1 %c, label %out, label %then, !prof !{!"branch_weights", i32 9, i32 1}
define void @weights_keep_their_edges(i1 %c) {
entry:
  %not = xor i1 %c, true
  br i1 %not, label %then, label %out, !prof !0
then:
  call void @use(i8 0)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @switch_on_an_extension(
; CHECK: switch i8 %x, label %out [
; CHECK-NEXT: i8 -3, label %then
; CHECK-NEXT: ], !prof
define void @switch_on_an_extension(i8 %x) {
entry:
  %wide = sext i8 %x to i32
  switch i32 %wide, label %out [ i32 -3, label %then ], !prof !0
then:
  call void @use(i8 0)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @case_is_out_of_reach(
; CHECK-NOT: i8 -3, label
; CHECK: }
define void @case_is_out_of_reach(i8 %x) {
entry:
  %wide = zext i8 %x to i32
  switch i32 %wide, label %out [ i32 -3, label %then ]
then:
  call void @use(i8 0)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @shift_loses_a_bit(
; CHECK: switch i8 %twice
define void @shift_loses_a_bit(i8 %x) {
entry:
  %twice = shl i8 %x, 1
  switch i8 %twice, label %out [ i8 4, label %then ]
then:
  call void @use(i8 0)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @branch_settles_a_value(
; CHECK: icmp slt i8 %x, %y
; CHECK: @use(i8 -1)
define void @branch_settles_a_value(i8 %x, i8 %y) {
entry:
  %order = call i8 @llvm.scmp.i8.i8(i8 %x, i8 %y)
  %less = icmp slt i8 %order, 0
  br i1 %less, label %then, label %out
then:
  call void @use(i8 %order)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @branch_leaves_two_values(
; CHECK: @use(i8 %order)
define void @branch_leaves_two_values(i8 %x, i8 %y) {
entry:
  %order = call i8 @llvm.scmp.i8.i8(i8 %x, i8 %y)
  %less = icmp slt i8 %order, 1
  br i1 %less, label %then, label %out
then:
  call void @use(i8 %order)
  br label %out
out:
  ret void
}

declare i8 @llvm.scmp.i8.i8(i8, i8)

!0 = !{!"branch_weights", i32 1, i32 9}
!1 = distinct !{!1}
