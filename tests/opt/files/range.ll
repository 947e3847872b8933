; `range` without `noundef` means "poison or in range".
; RUN: %peepsat opt %s | FileCheck %s

; CHECK-LABEL: @range_decides_a_compare(
; CHECK-NEXT: ret i1 true
define i1 @range_decides_a_compare(i8 range(i8 0, 10) %x) {
  %small = icmp ult i8 %x, 10
  ret i1 %small
}

; CHECK-LABEL: @wider_range_does_not(
; CHECK-NEXT: icmp
define i1 @wider_range_does_not(i8 range(i8 0, 11) %x) {
  %small = icmp ult i8 %x, 10
  ret i1 %small
}

; CHECK-LABEL: @metadata_is_a_range_too(
; CHECK: ret i8 %x
define i8 @metadata_is_a_range_too(ptr %p) {
  %x = load i8, ptr %p, !range !0
  %low = and i8 %x, 15
  ret i8 %low
}

; CHECK-LABEL: @range_passes_a_freeze_with_noundef(
; CHECK: ret i1 true
define i1 @range_passes_a_freeze_with_noundef(ptr %p) {
  %x = load i8, ptr %p, !range !0, !noundef !1
  %frozen = freeze i8 %x
  store i8 %frozen, ptr %p
  %small = icmp ult i8 %frozen, 10
  ret i1 %small
}

; CHECK-LABEL: @range_stops_at_a_freeze_without(
; CHECK: [[R:%.*]] = icmp ult i8 %frozen, 10
; CHECK-NEXT: ret i1 [[R]]
define i1 @range_stops_at_a_freeze_without(ptr %p) {
  %x = load i8, ptr %p, !range !0
  %frozen = freeze i8 %x
  store i8 %frozen, ptr %p
  %small = icmp ult i8 %frozen, 10
  ret i1 %small
}

; CHECK-LABEL: @calls_as_the_optimizer_leaves_them(
; CHECK-NEXT: call i32 @llvm.usub.sat.i32(i32 %x, i32 100)
define i32 @calls_as_the_optimizer_leaves_them(i32 %x) {
  %min = tail call noundef range(i32 0, 101) i32 @llvm.umin.i32(i32 %x, i32 100) #0
  %left = sub i32 %x, %min
  ret i32 %left
}

; The ranged call is poison above 9, where the result is not.
; CHECK-LABEL: @reused_call_loses_its_range(
; CHECK: [[R:%.*]] = call i8 @llvm.umin.i8(i8 %x, i8 %y)
; CHECK-NOT: umin
; CHECK: ret i8 [[R]]
define i8 @reused_call_loses_its_range(i8 noundef %x, i8 noundef %y, ptr %p) {
  %ranged = call range(i8 0, 10) i8 @llvm.umin.i8(i8 %x, i8 %y)
  store i8 %ranged, ptr %p
  %less = icmp ult i8 %x, %y
  %min = select i1 %less, i8 %x, i8 %y
  ret i8 %min
}

attributes #0 = { nounwind }

!0 = !{i8 0, i8 10}
!1 = !{}
