; RUN: %peepsat opt %s | FileCheck %s
; RUN: %peepsat opt %s | %peepsat verify %s -

declare void @llvm.assume(i1)

; CHECK-LABEL: @pointers_chain(
; CHECK: ret i1 false
define i1 @pointers_chain(ptr %p, ptr %q, ptr %r, ptr %s) {
  %pq = icmp ule ptr %p, %q
  call void @llvm.assume(i1 %pq)
  %rs = icmp ule ptr %r, %s
  call void @llvm.assume(i1 %rs)
  %qr = icmp ult ptr %q, %r
  call void @llvm.assume(i1 %qr)
  %same = icmp eq ptr %p, %s
  ret i1 %same
}

; Equal addresses may belong to different objects.
; CHECK-LABEL: @equal_pointers_stay_apart(
; CHECK: %either = phi ptr [ %p, %same ], [ %q, %entry ]
; CHECK: select i1 %equal, ptr %p, ptr %q
define ptr @equal_pointers_stay_apart(ptr %p, ptr %q) {
entry:
  %equal = icmp eq ptr %p, %q
  br i1 %equal, label %same, label %join
same:
  br label %join
join:
  %either = phi ptr [ %p, %same ], [ %q, %entry ]
  store i8 0, ptr %either
  %chosen = select i1 %equal, ptr %p, ptr %q
  ret ptr %chosen
}

; CHECK-LABEL: @noundef_bundle(
; CHECK: ret i8 %x
define i8 @noundef_bundle(i8 %x) {
  call void @llvm.assume(i1 true) [ "noundef"(i8 %x) ]
  %frozen = freeze i8 %x
  ret i8 %frozen
}

; CHECK-LABEL: @bundle_of_another_value(
; CHECK: ret i8 %frozen
define i8 @bundle_of_another_value(i8 %x, i8 %y) {
  call void @llvm.assume(i1 true) [ "ignore"(i8 %x), "noundef"(i8 %y) ]
  %frozen = freeze i8 %x
  ret i8 %frozen
}

; CHECK-LABEL: @nonnull_bundle(
; CHECK: ret i1 false
define i1 @nonnull_bundle(ptr %p) {
  call void @llvm.assume(i1 true) [ "cold"(), "nonnull"(ptr %p) ]
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; CHECK-LABEL: @bundle_on_another_path(
; CHECK: ret i1 %null
define i1 @bundle_on_another_path(ptr %p, i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  call void @llvm.assume(i1 true) [ "nonnull"(ptr %p) ]
  br label %join
join:
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; CHECK-LABEL: @dereferenceable_bundle(
; CHECK: ret i1 true
define i1 @dereferenceable_bundle(ptr %p) {
  call void @llvm.assume(i1 true) [ "dereferenceable"(ptr %p, i64 4) ]
  %set = icmp ne ptr %p, null
  ret i1 %set
}

; CHECK-LABEL: @no_bytes_are_dereferenceable(
; CHECK: ret i1 %set
define i1 @no_bytes_are_dereferenceable(ptr %p) {
  call void @llvm.assume(i1 true) [ "dereferenceable"(ptr %p, i64 0) ]
  %set = icmp ne ptr %p, null
  ret i1 %set
}

; CHECK-LABEL: @null_is_dereferenceable(
; CHECK: ret i1 %set
define i1 @null_is_dereferenceable(ptr %p) null_pointer_is_valid {
  call void @llvm.assume(i1 true) [ "dereferenceable"(ptr %p, i64 4) ]
  %set = icmp ne ptr %p, null
  ret i1 %set
}

; CHECK-LABEL: @null_in_another_address_space(
; CHECK: ret i1 %set
define i1 @null_in_another_address_space(ptr addrspace(3) %p) {
  call void @llvm.assume(i1 true) [ "dereferenceable"(ptr addrspace(3) %p, i64 4) ]
  %set = icmp ne ptr addrspace(3) %p, null
  ret i1 %set
}

; CHECK-LABEL: @align_bundle(
; CHECK: ret i64 0
define i64 @align_bundle(ptr %p) {
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 16) ]
  %address = ptrtoint ptr %p to i64
  %low = and i64 %address, 15
  ret i64 %low
}

; CHECK-LABEL: @alignment_too_small(
; CHECK: ret i64 %low
define i64 @alignment_too_small(ptr %p) {
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8) ]
  %address = ptrtoint ptr %p to i64
  %low = and i64 %address, 15
  ret i64 %low
}

; CHECK-LABEL: @alignment_with_an_offset(
; CHECK: ret i64 %low
define i64 @alignment_with_an_offset(ptr %p) {
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 16, i64 4) ]
  %address = ptrtoint ptr %p to i64
  %low = and i64 %address, 15
  ret i64 %low
}
