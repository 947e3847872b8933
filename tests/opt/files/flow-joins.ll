; A phi of an acyclic join is searched as selects on the conditions that lead to it.
; RUN: %peepsat opt %s | FileCheck %s

declare void @effect()
declare void @use(i8)

; CHECK-LABEL: @three_ways(
; CHECK: join:
; CHECK-NEXT: ret i8 %least
define i8 @three_ways(i8 %x, i8 %y) {
entry:
  %least = call i8 @llvm.umin.i8(i8 %x, i8 %y)
  call void @use(i8 %least)
  %less = icmp ult i8 %x, %y
  br i1 %less, label %join, label %rest
rest:
  %zero = icmp eq i8 %y, 0
  br i1 %zero, label %join, label %more
more:
  call void @effect()
  br label %join
join:
  %p = phi i8 [ %x, %entry ], [ 0, %rest ], [ %y, %more ]
  ret i8 %p
}

; CHECK-LABEL: @cases_of_a_switch(
; CHECK: ret i8 %next
define i8 @cases_of_a_switch(i8 %x) {
entry:
  %next = add i8 %x, 1
  switch i8 %x, label %join [ i8 3, label %three  i8 7, label %seven ]
three:
  call void @effect()
  br label %join
seven:
  br label %join
join:
  %p = phi i8 [ %next, %entry ], [ 4, %three ], [ 8, %seven ]
  ret i8 %p
}

; CHECK-LABEL: @one_case_differs(
; CHECK: ret i8 %p
define i8 @one_case_differs(i8 %x) {
entry:
  %next = add i8 %x, 1
  switch i8 %x, label %join [ i8 3, label %three  i8 7, label %seven ]
three:
  call void @effect()
  br label %join
seven:
  br label %join
join:
  %p = phi i8 [ %next, %entry ], [ 4, %three ], [ 9, %seven ]
  ret i8 %p
}

; CHECK-LABEL: @two_phis_of_one_branch(
; CHECK-NOT: phi
; CHECK: mul i8 %{{[xy]}}, %{{[xy]}}
define i8 @two_phis_of_one_branch(i8 %x, i8 %y) {
entry:
  %c = icmp ult i8 %x, %y
  br i1 %c, label %then, label %join
then:
  call void @effect()
  br label %join
join:
  %p = phi i8 [ %x, %then ], [ %y, %entry ]
  %q = phi i8 [ %y, %then ], [ %x, %entry ]
  %r = mul i8 %p, %q
  ret i8 %r
}

; The division says that %y is not zero, but only on its own way.
; CHECK-LABEL: @arm_implies_nothing_after_the_join(
; CHECK-NOT: ret i1 false
; CHECK: }
define i1 @arm_implies_nothing_after_the_join(i8 %x, i8 %y) {
entry:
  %c = icmp ult i8 %y, %x
  br i1 %c, label %then, label %join
then:
  call void @effect()
  %q = udiv i8 %x, %y
  br label %join
join:
  %p = phi i8 [ %q, %then ], [ %y, %entry ]
  %zero = icmp eq i8 %p, 0
  ret i1 %zero
}
