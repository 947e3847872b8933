; Names, numbers and comments of hand-written IR.
; RUN: %peepsat opt %s | FileCheck %s --strict-whitespace
; RUN: %peepsat opt %s --llvm-version 22 | opt-22 -passes=verify -disable-output

%0 = type { i8, i8 }

; CHECK: {{^}}@table = constant ptr blockaddress(@numbered, %1)
@table = constant ptr blockaddress(@numbered, %3)

; CHECK-LABEL: @numbered(
; CHECK-NEXT: br label %1
; CHECK-NEXT: {{^}}1: ; preds = %0
; CHECK-NEXT: ret i8 %x
define i8 @numbered(i8 %x) {
  %1 = xor i8 %x, 5
  %2 = xor i8 %1, 5
  br label %3
3: ; preds = %0
  ret i8 %2
}

; CHECK-LABEL: @number_names_a_type_too(
; CHECK: %0 = getelementptr %0, ptr %p, i8 %x, i32 1
; CHECK-NEXT: ret ptr %0
define ptr @number_names_a_type_too(i8 %x, ptr %p) {
entry:
  %0 = add i8 %x, 0
  %1 = getelementptr %0, ptr %p, i8 %0, i32 1
  ret ptr %1
}

; CHECK-LABEL: @numbers_left_out(
; CHECK-NEXT: load i8, ptr %p
; CHECK-NEXT: ret i8 %1
define i8 @numbers_left_out(ptr %p) {
  add i8 1, 2
  load i8, ptr %p
  add i8 %2, 0
  ret i8 %3
}

; CHECK-LABEL: @"quoted name"(
; CHECK-NEXT: %"größe;\22" = call i8 @llvm.usub.sat.i8(i8 %"a b", i8 %"7")
define i8 @"quoted name"(i8 %"a b", i8 %"7") {
  %min = call i8 @llvm.umin.i8(i8 %"a b", i8 %"7")
  %"größe;\22" = sub i8 %"a b", %min
  ret i8 %"größe;\22"
}

; CHECK-LABEL: @new_names_avoid_old_ones(
; CHECK-NEXT: %ps.2 = and i8
define i8 @new_names_avoid_old_ones(i8 %ps.0, i8 %"ps.1") {
  %a = xor i8 %ps.0, -1
  %b = xor i8 %"ps.1", -1
  %r = or i8 %a, %b
  ret i8 %r
}

; CHECK-LABEL: @comments_stay(
; CHECK-NEXT: {{^}}  ; first
; CHECK-NEXT: {{^}}  %b = add i8 %x, 3 ; second
define i8 @comments_stay(i8 %x) {
  %a = add i8 %x, 1 ; first
  %b = add i8 %a, 2 ; second
  ret i8 %b
}

; CHECK-LABEL: @one_line(i8 %x) { ret i8 %x }
define i8 @one_line(i8 %x) { %a = sub i8 0, %x %b = sub i8 0, %a ret i8 %b }

; CHECK-LABEL: @use_list_order(
; CHECK-NOT: {{^ *}}uselistorder
define i8 @use_list_order(i8 %x) {
  %a = and i8 %x, %x
  ret i8 %a
  uselistorder i8 %x, { 1, 0 }
}

; CHECK: {{^}}declare i8 @llvm.usub.sat.i8(i8, i8)
