; What loops carry, under the cost of speed and with the back end as the judge.
; RUN: %peepsat opt %s --mtriple x86_64-linux-gnu | FileCheck %s
; RUN: %peepsat opt %s --mtriple x86_64-linux-gnu --no-measure | FileCheck %s --check-prefix=PLAIN

; PLAIN: %wide = sext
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

; The loop keeps its phi, and what follows does without it.
; CHECK-LABEL: @runs(
; CHECK: join:
; CHECK: phi i32 [ %new, %change ], [ %old, %loop ]
; CHECK: %sum = add i32 %total, %new
define i32 @runs(ptr %in, i64 %count, i32 %start, ptr %out) {
entry:
  br label %loop
loop:
  %at = phi i64 [ 0, %entry ], [ %next, %join ]
  %old = phi i32 [ %start, %entry ], [ %last, %join ]
  %runs = phi i32 [ 0, %entry ], [ %total, %join ]
  %item = getelementptr inbounds nuw i32, ptr %in, i64 %at
  %new = load i32, ptr %item
  %same = icmp eq i32 %new, %old
  br i1 %same, label %join, label %change
change:
  %more = add nsw i32 %runs, 1
  %index = sext i32 %runs to i64
  %slot = getelementptr inbounds i32, ptr %out, i64 %index
  store i32 %old, ptr %slot
  br label %join
join:
  %last = phi i32 [ %new, %change ], [ %old, %loop ]
  %total = phi i32 [ %more, %change ], [ %runs, %loop ]
  %next = add nuw nsw i64 %at, 1
  %done = icmp eq i64 %next, %count
  br i1 %done, label %end, label %loop
end:
  %sum = add i32 %total, %last
  ret i32 %sum
}
