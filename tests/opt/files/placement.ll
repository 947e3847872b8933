; Where new code may go, and what other users keep alive.
; RUN: %peepsat opt %s | FileCheck %s

; CHECK-LABEL: @region_spans_blocks(
; CHECK: later:
; CHECK-NEXT: call i8 @llvm.usub.sat.i8(i8 %x, i8 %y)
define i8 @region_spans_blocks(i8 %x, i8 %y) {
entry:
  %min = call i8 @llvm.umin.i8(i8 %x, i8 %y)
  %go = call i1 @use(i8 %x)
  br i1 %go, label %later, label %out
later:
  %left = sub i8 %x, %min
  ret i8 %left
out:
  call i1 @use(i8 0)
  ret i8 0
}

; One `usub.sat` would replace both, but it would run on every turn.
; CHECK-LABEL: @nothing_moves_into_a_loop(
; CHECK-NEXT: entry:
; CHECK-NEXT: %min = call i8 @llvm.umin.i8
; CHECK: loop:
; CHECK-NEXT: %left = sub i8 %x, %min
define void @nothing_moves_into_a_loop(i8 %x, i8 %y) {
entry:
  %min = call i8 @llvm.umin.i8(i8 %x, i8 %y)
  br label %loop
loop:
  %left = sub i8 %x, %min
  %again = call i1 @use(i8 %left)
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @value_of_a_sibling_block_is_not_reused(
; CHECK: right:
; CHECK-NEXT: call i1 @use(i8 %x)
; CHECK-NEXT: %b = udiv i8 %x, %y
define i8 @value_of_a_sibling_block_is_not_reused(i1 %c, i8 noundef %x, i8 noundef %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = udiv i8 %x, %y
  call i1 @use(i8 %a)
  ret i8 0
right:
  call i1 @use(i8 %x)
  %b = udiv i8 %x, %y
  ret i8 %b
}

; CHECK-LABEL: @unshared_operands_pay_for_a_change(
; CHECK-NEXT: and i8
; CHECK-NEXT: xor i8
; CHECK-NEXT: ret i8
define i8 @unshared_operands_pay_for_a_change(i8 %x, i8 %y) {
  %a = xor i8 %x, -1
  %b = xor i8 %y, -1
  %r = or i8 %a, %b
  ret i8 %r
}

; CHECK-LABEL: @shared_operands_do_not(
; CHECK: [[R:%.*]] = or i8 %a, %b
; CHECK-NEXT: ret i8 [[R]]
define i8 @shared_operands_do_not(i8 %x, i8 %y) {
  %a = xor i8 %x, -1
  %b = xor i8 %y, -1
  call i1 @use(i8 %a)
  call i1 @use(i8 %b)
  %r = or i8 %a, %b
  ret i8 %r
}

; CHECK-LABEL: @unreachable_code_may_read_itself(
; CHECK: nowhere:
; CHECK-NEXT: %self = add i8 %self, 1
; CHECK-NEXT: %other = xor i8 %x, %self
define i8 @unreachable_code_may_read_itself(i8 %x) {
entry:
  %same = add i8 %x, 0
  ret i8 %same
nowhere:
  %self = add i8 %self, 1
  %other = xor i8 %same, %self
  ret i8 %other
}

declare i1 @use(i8)
