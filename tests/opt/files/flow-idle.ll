; RUN: %peepsat opt %s | FileCheck %s

declare void @use(i32)

; CHECK-LABEL: @second_step_changes_nothing(
; CHECK: %next = or i32 %x, %y
define void @second_step_changes_nothing(i32 %x, i32 %y, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %x, %entry ], [ %next, %loop ]
  %next = or i32 %i, %y
  %r = mul i32 %next, %next
  call void @use(i32 %r)
  %again = icmp eq i1 %c, true
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @operand_changes_in_the_loop(
; CHECK: %i = phi
define void @operand_changes_in_the_loop(i32 %x, ptr %p, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %x, %entry ], [ %next, %loop ]
  %y = load i32, ptr %p
  %next = or i32 %i, %y
  %r = mul i32 %next, %next
  call void @use(i32 %r)
  %again = icmp eq i1 %c, true
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @nothing_follows_a_false_assumption(
; CHECK-NEXT: call void @use(i32 1)
; CHECK-NEXT: unreachable
; CHECK-NEXT: }
define i32 @nothing_follows_a_false_assumption(i32 %x) {
  call void @llvm.assume(i1 true)
  call void @use(i32 1)
  call void @llvm.assume(i1 false)
  %y = add i32 %x, 1
  call void @use(i32 %y)
  br label %next
next:
  ret i32 %y
}

declare void @llvm.assume(i1)
