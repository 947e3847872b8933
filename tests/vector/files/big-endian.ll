; Here lane 0 is the highest part of an integer.
; FLAGS for CHECK are --cost ir

target datalayout = "E"

; CHECK-LABEL: @the_first_lane_is_no_truncation(
; CHECK-NEXT: %a = bitcast i32 %x to <4 x i8>
; CHECK-NEXT: %r = extractelement <4 x i8> %a, i32 0
; CHECK-NEXT: ret i8 %r
define i8 @the_first_lane_is_no_truncation(i32 %x) {
  %a = bitcast i32 %x to <4 x i8>
  %r = extractelement <4 x i8> %a, i32 0
  ret i8 %r
}
