; RUN: %peepsat opt --cost size --mtriple=amdgcn-amd-amdhsa --mcpu=gfx1030 %s | FileCheck %s

; A candidate copies `ninf` to an instruction of its own, where it makes poison that the old code
; does not have. That flag is dropped from the copy, and not from an instruction of the function.
; CHECK-LABEL: @new_instruction_loses_its_flag(
; CHECK-NOT: bitcast
; CHECK: ret half
define half @new_instruction_loses_its_flag(half noundef nofpclass(nan nzero) %x, half noundef %y) {
  %least = call ninf half @llvm.minnum.f16(half 0xHC60C, half %y)
  %bits = bitcast half %least to i16
  %r = bitcast i16 %bits to half
  ret half %r
}
