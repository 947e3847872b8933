; RUN: %peepsat opt %s | FileCheck %s

declare void @use(i8)
declare i1 @more()

; CHECK-LABEL: @freeze_stays_before_its_loop(
; CHECK-COUNT-2: freeze
; CHECK: head:
; CHECK-NOT: freeze
; CHECK: }
define void @freeze_stays_before_its_loop(i8 %x, i8 %y) {
entry:
  %first = freeze i8 %x
  %second = freeze i8 %y
  br label %head
head:
  %way = call i1 @more()
  br i1 %way, label %arm, label %join
arm:
  call void @use(i8 1)
  br label %join
join:
  %either = phi i8 [ %first, %arm ], [ %second, %head ]
  call void @use(i8 %either)
  %again = call i1 @more()
  br i1 %again, label %head, label %out
out:
  ret void
}

; CHECK-LABEL: @division_stays_before_its_loop(
; CHECK-COUNT-2: udiv
; CHECK: head:
; CHECK-NOT: udiv
; CHECK: }
define void @division_stays_before_its_loop(i8 %x, i8 %y, i8 %by) {
entry:
  %first = udiv i8 %x, %by
  %second = udiv i8 %y, %by
  br label %head
head:
  %way = call i1 @more()
  br i1 %way, label %arm, label %join
arm:
  call void @use(i8 1)
  br label %join
join:
  %either = phi i8 [ %first, %arm ], [ %second, %head ]
  call void @use(i8 %either)
  %again = call i1 @more()
  br i1 %again, label %head, label %out
out:
  ret void
}

; The way from %side through %join reaches the inner loop past its header.
; CHECK-LABEL: @freeze_stays_out_of_an_irreducible_loop(
; CHECK-COUNT-2: freeze
; CHECK: outer:
; CHECK-NOT: freeze
; CHECK: }
define void @freeze_stays_out_of_an_irreducible_loop(i8 %x, i8 %y) {
entry:
  %first = freeze i8 %x
  %second = freeze i8 %y
  br label %outer
outer:
  %way = call i1 @more()
  br i1 %way, label %side, label %inner
side:
  %which = call i1 @more()
  br i1 %which, label %arm, label %join
arm:
  call void @use(i8 1)
  br label %join
join:
  %either = phi i8 [ %first, %arm ], [ %second, %side ]
  call void @use(i8 %either)
  br label %latch
inner:
  call void @use(i8 2)
  br label %latch
latch:
  %again = call i1 @more()
  br i1 %again, label %inner, label %outer
}

; CHECK-LABEL: @freezes_of_one_trip_merge(
; CHECK: join:
; CHECK-NEXT: phi i8 [ %x, %left ], [ %y, %head ]
; CHECK-NEXT: freeze
define void @freezes_of_one_trip_merge(i8 %x, i8 %y) {
entry:
  br label %head
head:
  %way = call i1 @more()
  br i1 %way, label %left, label %right
left:
  %first = freeze i8 %x
  call void @use(i8 1)
  br label %join
right:
  %second = freeze i8 %y
  br label %join
join:
  %either = phi i8 [ %first, %left ], [ %second, %right ]
  call void @use(i8 %either)
  br label %head
}
