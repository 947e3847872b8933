; Branches and `llvm.assume` give facts, and only where they must have been executed.
; RUN: %peepsat opt %s | FileCheck %s

; CHECK-LABEL: @assume_holds_after_it(
; CHECK-NEXT: %small = icmp ult i8 %x, 16
; CHECK-NEXT: call void @llvm.assume(i1 %small)
; CHECK-NEXT: ret i8 %x
define i8 @assume_holds_after_it(i8 %x) {
  %small = icmp ult i8 %x, 16
  call void @llvm.assume(i1 %small)
  %low = and i8 %x, 15
  ret i8 %low
}

; CHECK-LABEL: @assume_does_not_hold_before_a_call_that_may_exit(
; CHECK-NEXT: %low = and i8 %x, 15
define void @assume_does_not_hold_before_a_call_that_may_exit(i8 %x) {
  %low = and i8 %x, 15
  call void @use(i8 %low)
  %small = icmp ult i8 %x, 16
  call void @llvm.assume(i1 %small)
  ret void
}

; CHECK-LABEL: @assume_on_one_path_does_not_hold_at_the_join(
; CHECK: join:
; CHECK-NEXT: %low = and i8 %x, 15
define i8 @assume_on_one_path_does_not_hold_at_the_join(i1 %c, i8 %x) {
entry:
  br i1 %c, label %assumed, label %join
assumed:
  %small = icmp ult i8 %x, 16
  call void @llvm.assume(i1 %small)
  br label %join
join:
  %low = and i8 %x, 15
  ret i8 %low
}

; CHECK-LABEL: @each_edge_has_its_own_fact(
; CHECK: yes:
; CHECK-NEXT: ret i8 %x
; CHECK: no:
; CHECK-NEXT: %b = and i8 %x, 15
define i8 @each_edge_has_its_own_fact(i8 %x) {
entry:
  %small = icmp ult i8 %x, 16
  br i1 %small, label %yes, label %no
yes:
  %a = and i8 %x, 15
  ret i8 %a
no:
  %b = and i8 %x, 15
  ret i8 %b
}

; CHECK-LABEL: @two_edges_to_one_block_say_nothing(
; CHECK: one:
; CHECK-NEXT: ret i8 9
; CHECK: two:
; CHECK-NOT: ret i8 {{[0-9]}}
; CHECK: default:
define i8 @two_edges_to_one_block_say_nothing(i8 %x) {
entry:
  switch i8 %x, label %default [ i8 3, label %one
                                 i8 4, label %two
                                 i8 5, label %two ]
one:
  %a = mul i8 %x, %x
  ret i8 %a
two:
  %b = mul i8 %x, %x
  ret i8 %b
default:
  ret i8 %x
}

declare void @use(i8)
