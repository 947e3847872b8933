; Addresses, loads and stores, each fold beside a case that must stay.
; RUN: %peepsat opt %s | FileCheck %s

target datalayout = "e-i64:64-n8:16:32:64"

@table = constant [4 x i8] [i8 3, i8 5, i8 7, i8 9]
declare void @effect()

; CHECK-LABEL: @steps_merge(
; CHECK-NEXT: getelementptr inbounds {{.*}}i8, ptr %p, i64 20
; CHECK-NEXT: ret
define ptr @steps_merge(ptr %p) {
  %a = getelementptr inbounds i32, ptr %p, i64 3
  %b = getelementptr inbounds i64, ptr %a, i64 1
  ret ptr %b
}

; CHECK-LABEL: @difference_is_the_index(
; CHECK-NEXT: ret i64 %i
define i64 @difference_is_the_index(ptr %p, i64 %i) {
  %q = getelementptr i8, ptr %p, i64 %i
  %to = ptrtoint ptr %q to i64
  %from = ptrtoint ptr %p to i64
  %r = sub i64 %to, %from
  ret i64 %r
}

; CHECK-LABEL: @step_in_bounds_is_null_with_its_base(
; CHECK-NEXT: icmp eq ptr %p, null
define i1 @step_in_bounds_is_null_with_its_base(ptr %p, i64 %i) {
  %q = getelementptr inbounds i8, ptr %p, i64 %i
  %r = icmp eq ptr %q, null
  ret i1 %r
}

; CHECK-LABEL: @any_other_step_may_reach_null(
; CHECK: icmp eq ptr %q, null
define i1 @any_other_step_may_reach_null(ptr %p, i64 %i) {
  %q = getelementptr nusw i8, ptr %p, i64 %i
  %r = icmp eq ptr %q, null
  ret i1 %r
}

; CHECK-LABEL: @round_trip_keeps_its_provenance(
; CHECK: inttoptr
define ptr @round_trip_keeps_its_provenance(ptr %p) {
  %i = ptrtoint ptr %p to i64
  %q = inttoptr i64 %i to ptr
  ret ptr %q
}

; CHECK-LABEL: @bytes_load_as_one(
; CHECK-NEXT: load i16, ptr %p, align 1
; CHECK-NEXT: llvm.bswap.i16
; CHECK-NEXT: ret
define i16 @bytes_load_as_one(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %high = zext i8 %a to i16
  %low = zext i8 %b to i16
  %up = shl i16 %high, 8
  %r = or i16 %up, %low
  ret i16 %r
}

; The second byte may be poison where the first decides.
; CHECK-LABEL: @guarded_byte_stays_apart(
; CHECK-COUNT-2: load i8
define i1 @guarded_byte_stays_apart(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %first = icmp eq i8 %a, 1
  %second = icmp eq i8 %b, 2
  %r = select i1 %first, i1 %second, i1 false
  ret i1 %r
}

; CHECK-LABEL: @table_is_arithmetic(
; CHECK-NOT: load
; CHECK: ret i1
define i1 @table_is_arithmetic(i64 %i) {
  %at = getelementptr inbounds i8, ptr @table, i64 %i
  %entry = load i8, ptr %at
  %r = icmp ugt i8 %entry, 5
  ret i1 %r
}

; CHECK-LABEL: @constants_store_as_one(
; CHECK-NEXT: store i16 513, ptr %p, align 1
; CHECK-NEXT: ret
define void @constants_store_as_one(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret void
}

; CHECK-LABEL: @store_before_a_call_stays(
; CHECK-NEXT: store i8 2
; CHECK-NEXT: call void @effect()
; CHECK-NEXT: store i8 3
define void @store_before_a_call_stays(ptr %p) {
  store i8 1, ptr %p
  store i8 2, ptr %p
  call void @effect()
  store i8 3, ptr %p
  ret void
}

; CHECK-LABEL: @volatile_accesses_stay(
; CHECK-COUNT-2: volatile
define i8 @volatile_accesses_stay(ptr %p) {
  store volatile i8 1, ptr %p
  %r = load volatile i8, ptr %p
  ret i8 %r
}

; CHECK-LABEL: @second_assumption_goes(
; CHECK-NEXT: llvm.assume
; CHECK-NEXT: call void @effect()
; CHECK-NEXT: ret
define void @second_assumption_goes(i1 %c) {
  call void @llvm.assume(i1 %c)
  call void @effect()
  call void @llvm.assume(i1 %c)
  ret void
}
