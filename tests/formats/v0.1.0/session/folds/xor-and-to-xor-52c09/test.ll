; RUN: opt < %s -passes=instcombine -S | FileCheck %s

define i32 @fold(i32 %x, i32 %y) {
; CHECK-LABEL: @fold(
; CHECK-NEXT:    {{%.+}} = or{{.*}} i32 {{%.+}}, 8
; CHECK-NEXT:    {{%.+}} = xor{{.*}} i32 {{%.+}}, {{%.+}}
; CHECK-NEXT:    ret i32 {{%.+}}
  %and = and i32 %y, -9
  %xor = xor i32 %x, %and
  %xor2 = xor i32 %xor, 8
  ret i32 %xor2
}

define i32 @commuted1(i32 %x, i32 %y) {
; CHECK-LABEL: @commuted1(
; CHECK-NEXT:    {{%.+}} = or{{.*}} i32 {{%.+}}, 8
; CHECK-NEXT:    {{%.+}} = xor{{.*}} i32 {{%.+}}, {{%.+}}
; CHECK-NEXT:    ret i32 {{%.+}}
  %and = and i32 %x, -9
  %xor = xor i32 %and, %y
  %xor2 = xor i32 %xor, 8
  ret i32 %xor2
}

define i32 @multi_use1(i32 %x, i32 %y) {
; CHECK-LABEL: @multi_use1(
; CHECK-NEXT:    {{%.+}} = and{{.*}} i32 {{%.+}}, -9
; CHECK-NEXT:    call void @use.i32(i32{{.*}} {{%.+}})
; CHECK-NEXT:    {{%.+}} = xor{{.*}} i32 {{%.+}}, {{%.+}}
; CHECK-NEXT:    {{%.+}} = xor{{.*}} i32 {{%.+}}, 8
; CHECK-NEXT:    ret i32 {{%.+}}
  %and = and i32 %y, -9
  call void @use.i32(i32 %and)
  %xor = xor i32 %x, %and
  %xor2 = xor i32 %xor, 8
  ret i32 %xor2
}

define i32 @multi_use2(i32 %x, i32 %y) {
; CHECK-LABEL: @multi_use2(
; CHECK-NEXT:    {{%.+}} = and{{.*}} i32 {{%.+}}, -9
; CHECK-NEXT:    {{%.+}} = xor{{.*}} i32 {{%.+}}, {{%.+}}
; CHECK-NEXT:    call void @use.i32(i32{{.*}} {{%.+}})
; CHECK-NEXT:    {{%.+}} = xor{{.*}} i32 {{%.+}}, 8
; CHECK-NEXT:    ret i32 {{%.+}}
  %and = and i32 %y, -9
  %xor = xor i32 %x, %and
  call void @use.i32(i32 %xor)
  %xor2 = xor i32 %xor, 8
  ret i32 %xor2
}

define i32 @negative(i32 %x, i32 %y, i32 %z) {
; CHECK-LABEL: @negative(
; CHECK-NEXT:    {{%.+}} = and{{.*}} i32 {{%.+}}, {{%.+}}
; CHECK-NEXT:    {{%.+}} = xor{{.*}} i32 {{%.+}}, {{%.+}}
; CHECK-NEXT:    {{%.+}} = xor{{.*}} i32 {{%.+}}, 8
; CHECK-NEXT:    ret i32 {{%.+}}
  %and = and i32 %y, %z
  %xor = xor i32 %x, %and
  %xor2 = xor i32 %xor, 8
  ret i32 %xor2
}

declare void @use.i32(i32)
