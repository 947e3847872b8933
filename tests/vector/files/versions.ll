; What an older LLVM can read, and what its shuffles mean.
; FLAGS for CHECK,OLD are --cost ir --llvm-version 16
; FLAGS for CHECK,NEW are --cost ir --llvm-version 20

; CHECK-LABEL: @splats_are_spelled_out(
; OLD-NEXT: %r = add <2 x i8> %x, <i8 3, i8 3>
; NEW-NEXT: %r = add <2 x i8> %x, splat (i8 3)
define <2 x i8> @splats_are_spelled_out(<2 x i8> %x) {
  %a = add <2 x i8> %x, <i8 1, i8 1>
  %r = add <2 x i8> %a, <i8 2, i8 2>
  ret <2 x i8> %r
}

; CHECK-LABEL: @an_open_lane_was_undef(
; OLD-NEXT: ret i8 0
; NEW-NEXT: ret i8 poison
define i8 @an_open_lane_was_undef(<2 x i8> %x) {
  %a = shufflevector <2 x i8> %x, <2 x i8> undef, <2 x i32> <i32 0, i32 undef>
  %r = extractelement <2 x i8> %a, i32 1
  ret i8 %r
}
