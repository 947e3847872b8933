; A `select` hides the poison of the arm that it does not take.
; RUN: %peepsat opt %s | FileCheck %s

; CHECK-LABEL: @logical_and_keeps_its_shield(
; CHECK-NEXT: select i1 %a, i1 %b, i1 false
define i1 @logical_and_keeps_its_shield(i1 %a, i1 %b) {
  %both = select i1 %a, i1 %b, i1 false
  ret i1 %both
}

; CHECK-LABEL: @arm_that_adds_nothing_goes(
; CHECK-NEXT: [[R:%.*]] = add i8 %x, %y
; CHECK-NEXT: ret i8 [[R]]
define i8 @arm_that_adds_nothing_goes(i8 noundef %x, i8 noundef %y) {
  %zero = icmp eq i8 %x, 0
  %sum = add i8 %x, %y
  %r = select i1 %zero, i8 %y, i8 %sum
  ret i8 %r
}

; With x = 0 the result is 0 even if y is poison.
; CHECK-LABEL: @arm_that_hides_poison_stays(
; CHECK: {{select|freeze}}
; CHECK: ret i8
define i8 @arm_that_hides_poison_stays(i8 noundef %x, i8 %y) {
  %zero = icmp eq i8 %x, 0
  %product = mul i8 %x, %y
  %r = select i1 %zero, i8 0, i8 %product
  ret i8 %r
}

; CHECK-LABEL: @exposed_arm_loses_its_flag(
; CHECK-NEXT: [[R:%.*]] = add i8 %x, 1
; CHECK-NEXT: ret i8 [[R]]
define i8 @exposed_arm_loses_its_flag(i8 noundef %x) {
  %last = icmp eq i8 %x, 127
  %next = add nsw i8 %x, 1
  %r = select i1 %last, i8 -128, i8 %next
  ret i8 %r
}

; The flag would make both extensions equal, but it holds only where its arm is taken.
; CHECK-LABEL: @flag_in_one_arm_says_nothing_of_the_other(
; CHECK: sext i8 %x to i16
; CHECK: ret i16
define i16 @flag_in_one_arm_says_nothing_of_the_other(i1 %c, i8 %x, i16 %y) {
  %unsigned = zext nneg i8 %x to i16
  %sum = add i16 %unsigned, %y
  %signed = sext i8 %x to i16
  %r = select i1 %c, i16 %sum, i16 %signed
  ret i16 %r
}
