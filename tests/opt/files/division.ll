; A change adds no undefined behavior, not even where the old result was poison.
; RUN: %peepsat opt %s | FileCheck %s
; RUN: %peepsat opt %s --effort max | FileCheck %s
; RUN: %peepsat opt %s --mtriple x86_64 | FileCheck %s
; RUN: %peepsat opt %s --mtriple x86_64 | %peepsat verify %s - >&2

; CHECK-LABEL: @division_stays_behind_its_test(
; CHECK-NOT: div i8
; CHECK: divide:
; CHECK-NEXT: udiv i8 %x, %y
; CHECK: join:
; CHECK-NOT: div i8
; CHECK: ret i8
define i8 @division_stays_behind_its_test(i8 %x, i8 %y) {
entry:
  %zero = icmp eq i8 %y, 0
  br i1 %zero, label %join, label %divide
divide:
  %quotient = udiv i8 %x, %y
  br label %join
join:
  %r = phi i8 [ 0, %entry ], [ %quotient, %divide ]
  ret i8 %r
}

; Dividing by %y itself gives the same wherever it is defined.
; CHECK-LABEL: @divisor_stays_guarded(
; CHECK-NOT: udiv i8 %x, %y
; CHECK: ret i8
define i8 @divisor_stays_guarded(i8 noundef %x, i8 noundef %y) {
  %zero = icmp eq i8 %y, 0
  %safe = select i1 %zero, i8 1, i8 %y
  %quotient = udiv i8 %x, %safe
  %r = select i1 %zero, i8 -1, i8 %quotient
  ret i8 %r
}

; A poison %c makes the result poison, but a division by poison is undefined behavior.
; CHECK-LABEL: @poison_does_not_reach_a_divisor(
; CHECK-NOT: select i1 %c, i8 3, i8 5
; CHECK: ret i8
define i8 @poison_does_not_reach_a_divisor(i1 %c, i8 %x) {
  %third = udiv i8 %x, 3
  %fifth = udiv i8 %x, 5
  %r = select i1 %c, i8 %third, i8 %fifth
  ret i8 %r
}

; After `ashr exact`, a division by -1 is undefined wherever this is poison. Only `verify` can tell
; that from the sound forms.
define i8 @poison_is_not_divided_by_minus_one(i8 noundef %x) {
  %r = sdiv exact i8 %x, -8
  ret i8 %r
}
