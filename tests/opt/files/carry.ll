; What loops carry, under the cost of speed and with the back end as the judge.
; RUN: %peepsat opt %s --mtriple x86_64-linux-gnu | FileCheck %s
; RUN: %peepsat opt %s --mtriple x86_64-linux-gnu --no-measure | FileCheck %s --check-prefix=PLAIN

; PLAIN-NOT: phi i64
; CHECK-LABEL: @chain(
; CHECK: loop:
; CHECK-NEXT: phi i64
define i32 @chain(ptr %links, i32 %start, i32 %limit) {
entry:
  br label %loop
loop:
  %at = phi i32 [ %start, %entry ], [ %next, %loop ]
  %wide = sext i32 %at to i64
  %link = getelementptr inbounds i32, ptr %links, i64 %wide
  %next = load i32, ptr %link
  %more = icmp sgt i32 %next, %limit
  br i1 %more, label %loop, label %out
out:
  ret i32 %next
}

declare void @streak(i32, ptr)

; CHECK-LABEL: @streaks(
; CHECK: join:
; CHECK-NEXT: phi i32 [ %old, %loop ], [ %new, %change ]
define void @streaks(ptr %first, ptr %end, i32 %start) {
entry:
  br label %loop
loop:
  %old = phi i32 [ %start, %entry ], [ %new, %join ]
  %since = phi ptr [ %first, %entry ], [ %begun, %join ]
  %at = phi ptr [ %first, %entry ], [ %next, %join ]
  %new = load i32, ptr %at
  %same = icmp eq i32 %new, %old
  br i1 %same, label %join, label %change
change:
  call void @streak(i32 %old, ptr %since)
  br label %join
join:
  %begun = phi ptr [ %since, %loop ], [ %at, %change ]
  %next = getelementptr inbounds i8, ptr %at, i64 4
  %done = icmp eq ptr %next, %end
  br i1 %done, label %out, label %loop
out:
  ret void
}
