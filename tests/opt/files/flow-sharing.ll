; RUN: %peepsat opt %s | FileCheck %s
; RUN: %peepsat opt %s --cost speed --mtriple x86_64-linux-gnu | diff %s -

@first = constant [2 x i8] c"a\00"
@second = constant [2 x i8] c"b\00"

declare void @use(i8)
declare void @other()
declare i8 @get(ptr)
declare void @clean(ptr)
declare i32 @personality(...)

; CHECK-LABEL: @stores_meet(
; CHECK: [[STEP:%.*]] = phi i64
; CHECK-NEXT: %right = getelementptr nuw i8, ptr %p, i64 [[STEP]]{{$}}
; CHECK-NEXT: store i32 1, ptr %right, align 2{{$}}
; CHECK-NEXT: ret void
define void @stores_meet(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %else
then:
  call void @use(i8 1)
  %left = getelementptr nuw i8, ptr %p, i64 8
  store i32 1, ptr %left, align 2
  br label %join
else:
  call void @other()
  %right = getelementptr inbounds nuw i8, ptr %p, i64 4
  store i32 1, ptr %right, align 4, !tbaa !0
  br label %join
join:
  ret void
}

; CHECK-LABEL: @some_predecessors_share_a_tail(
; CHECK: [[P:%.*]] = phi ptr [ @second, %entry ], [ @first, %entry2 ]
; CHECK-NEXT: [[A:%.*]] = call i8 @get(ptr [[P]])
; CHECK-NOT: @get
; CHECK: phi i8 [ 0, %entry2 ], [ [[A]], %two ]
define i8 @some_predecessors_share_a_tail(i1 %c, i1 %d) {
entry:
  br i1 %c, label %entry2, label %two
entry2:
  br i1 %d, label %one, label %join
one:
  %a = call i8 @get(ptr @first)
  call void @use(i8 %a)
  br label %join
two:
  %b = call i8 @get(ptr @second)
  call void @use(i8 %b)
  br label %join
join:
  %r = phi i8 [ %a, %one ], [ 0, %entry2 ], [ %b, %two ]
  ret i8 %r
}

; CHECK-LABEL: @one_call_is_not_worth_a_phi_and_a_jump(
; CHECK: @use(i8 1)
; CHECK: @use(i8 2)
define void @one_call_is_not_worth_a_phi_and_a_jump(i8 %x) {
entry:
  switch i8 %x, label %join [ i8 1, label %one  i8 2, label %two ]
one:
  call void @use(i8 1)
  br label %join
two:
  call void @other()
  call void @use(i8 2)
  br label %join
join:
  ret void
}

; CHECK-LABEL: @pads_become_one(
; CHECK-COUNT-2: unwind label %pad2
; CHECK: landingpad
; CHECK-NOT: landingpad
; CHECK: {{^}}}
define void @pads_become_one(ptr %p, ptr %q) personality ptr @personality {
entry:
  invoke void @other() to label %next unwind label %pad1
next:
  invoke void @use(i8 1) to label %out unwind label %pad2
out:
  ret void
pad1:
  %a = landingpad { ptr, i32 } cleanup
  call void @clean(ptr %p)
  resume { ptr, i32 } %a
pad2:
  %b = landingpad { ptr, i32 } cleanup
  call void @clean(ptr %q)
  resume { ptr, i32 } %b
}

; CHECK-LABEL: @lifetimes_name_their_objects(
; CHECK: @llvm.lifetime.end.p0(ptr %a)
; CHECK: @llvm.lifetime.end.p0(ptr %b)
define void @lifetimes_name_their_objects(i1 %c) {
entry:
  %a = alloca i8
  %b = alloca i8
  call void @clean(ptr %a)
  call void @clean(ptr %b)
  br i1 %c, label %then, label %else
then:
  call void @llvm.lifetime.end.p0(ptr %a)
  br label %join
else:
  call void @llvm.lifetime.end.p0(ptr %b)
  br label %join
join:
  ret void
}

; CHECK-LABEL: @load_rises_with_what_both_promise(
; CHECK-NEXT: entry:
; CHECK-NEXT: %a = load i8, ptr %p, align 1, !noundef !3{{$}}
; CHECK-NEXT: br i1 %c
define i8 @load_rises_with_what_both_promise(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %else
then:
  %a = load i8, ptr %p, align 1, !range !4, !noundef !3
  call void @use(i8 %a)
  ret i8 0
else:
  %b = load i8, ptr %p, align 1, !noundef !3
  ret i8 %b
}

; CHECK-LABEL: @value_is_computed_once(
; CHECK-NEXT: entry:
; CHECK-NEXT: %a = mul i8 %x, %y
; CHECK-NOT: mul
; CHECK: ret i8 %a
define i8 @value_is_computed_once(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %then, label %join
then:
  %a = mul nuw i8 %x, %y
  call void @use(i8 %a)
  br label %join
join:
  %b = mul i8 %x, %y
  ret i8 %b
}

; CHECK-LABEL: @value_does_not_enter_a_loop(
; CHECK: %a = mul
; CHECK: %b = mul
define i8 @value_does_not_enter_a_loop(ptr %p, i8 %x) {
entry:
  br label %loop
loop:
  %way = call i8 @get(ptr %p)
  switch i8 %way, label %loop [ i8 1, label %one  i8 2, label %two ]
one:
  %a = mul i8 %x, %x
  call void @use(i8 %a)
  ret i8 0
two:
  %b = mul i8 %x, %x
  ret i8 %b
}

!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}
!3 = !{}
!4 = !{i8 0, i8 2}
