; RUN: %peepsat opt %s | FileCheck %s
; RUN: %peepsat opt %s | %peepsat verify %s -

declare void @llvm.assume(i1)
declare void @use(i32)

; CHECK-LABEL: @two_compares_settle_a_minimum(
; CHECK: ret i32 %a
define i32 @two_compares_settle_a_minimum(i32 %a, i32 %b, i32 %c) {
  %ab = icmp sle i32 %a, %b
  call void @llvm.assume(i1 %ab)
  %bc = icmp slt i32 %b, %c
  call void @llvm.assume(i1 %bc)
  %min = call i32 @llvm.smin.i32(i32 %a, i32 %c)
  ret i32 %min
}

; CHECK-LABEL: @signed_and_unsigned_do_not_chain(
; CHECK: ret i32 %min
define i32 @signed_and_unsigned_do_not_chain(i32 %a, i32 %b, i32 %c) {
  %ab = icmp ule i32 %a, %b
  call void @llvm.assume(i1 %ab)
  %bc = icmp slt i32 %b, %c
  call void @llvm.assume(i1 %bc)
  %min = call i32 @llvm.smin.i32(i32 %a, i32 %c)
  ret i32 %min
}

; The middle compares mention neither %a nor %e, and the nearest ones lead nowhere.
; CHECK-LABEL: @long_chain_settles_a_compare(
; CHECK: ret i1 true
define i1 @long_chain_settles_a_compare(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %x) {
entry:
  %ab = icmp ule i64 %a, %b
  call void @llvm.assume(i1 %ab)
  %de = icmp ugt i64 %d, %e
  br i1 %de, label %out, label %next
next:
  %cd = icmp ult i64 %c, %d
  %bc = icmp ule i64 %b, %c
  %both = and i1 %cd, %bc
  br i1 %both, label %inside, label %out
inside:
  %ax = icmp slt i64 %a, %x
  call void @llvm.assume(i1 %ax)
  %less = icmp ult i64 %a, %e
  ret i1 %less
out:
  ret i1 false
}

; CHECK-LABEL: @chain_without_a_strict_link(
; CHECK: ret i1 %less
define i1 @chain_without_a_strict_link(i8 %a, i8 %b, i8 %c, i8 %d) {
  %ab = icmp ule i8 %a, %b
  call void @llvm.assume(i1 %ab)
  %cd = icmp ule i8 %c, %d
  call void @llvm.assume(i1 %cd)
  %bc = icmp ule i8 %b, %c
  call void @llvm.assume(i1 %bc)
  %less = icmp ult i8 %a, %d
  ret i1 %less
}

; CHECK-LABEL: @chain_ends_at_a_constant(
; CHECK: ret i32 %a
define i32 @chain_ends_at_a_constant(i32 %a, i32 %b) {
  %ab = icmp ult i32 %a, %b
  call void @llvm.assume(i1 %ab)
  %small = icmp ule i32 %b, 16
  call void @llvm.assume(i1 %small)
  %low = and i32 %a, 15
  ret i32 %low
}

; CHECK-LABEL: @default_excludes_the_cases(
; CHECK: other:
; CHECK-NEXT: ret i8 %x
; CHECK: small:
; CHECK-NEXT: ret i8 2
define i8 @default_excludes_the_cases(i8 %x) {
entry:
  switch i8 %x, label %other [ i8 0, label %small  i8 1, label %small ]
other:
  %max = call i8 @llvm.umax.i8(i8 %x, i8 2)
  ret i8 %max
small:
  %two = call i8 @llvm.umax.i8(i8 %x, i8 2)
  ret i8 %two
}

; CHECK-LABEL: @case_that_shares_the_default(
; CHECK: ret i8 %max
define i8 @case_that_shares_the_default(i8 %x) {
entry:
  switch i8 %x, label %other [ i8 0, label %other  i8 1, label %one ]
other:
  %max = call i8 @llvm.umax.i8(i8 %x, i8 2)
  ret i8 %max
one:
  ret i8 7
}

; CHECK-LABEL: @guard_holds_in_a_loop_without_preheader(
; CHECK: call void @use(i32 %n)
define void @guard_holds_in_a_loop_without_preheader(i32 %n, i1 %again) {
entry:
  %positive = icmp sgt i32 %n, 0
  br i1 %positive, label %loop, label %out
loop:
  %max = call i32 @llvm.smax.i32(i32 %n, i32 1)
  call void @use(i32 %max)
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @loop_with_a_second_entry(
; CHECK: call void @use(i32 %max)
define void @loop_with_a_second_entry(i32 %n, i1 %again) {
entry:
  %positive = icmp sgt i32 %n, 0
  br i1 %positive, label %loop, label %latch
loop:
  %max = call i32 @llvm.smax.i32(i32 %n, i32 1)
  call void @use(i32 %max)
  br label %latch
latch:
  br i1 %again, label %loop, label %out
out:
  ret void
}
