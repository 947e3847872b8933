; A function that is marked optnone stays as it is, unused code included.
; RUN: %peepsat opt %s | FileCheck %s
; RUN: %peepsat opt %s --mtriple amdgcn-amd-amdhsa | FileCheck %s

; CHECK-LABEL: @by_group(
; CHECK-NEXT: %unused = mul i32 %x, 3
; CHECK-NEXT: %same = add i32 %x, 0
define i32 @by_group(i32 %x) #0 {
  %unused = mul i32 %x, 3
  %same = add i32 %x, 0
  ret i32 %same
}

; CHECK-LABEL: @by_word(
; CHECK-NEXT: %field = call i32 @llvm.amdgcn.ubfe.i32(i32 %x, i32 4, i32 0)
define i32 @by_word(i32 %x) noinline optnone {
  %field = call i32 @llvm.amdgcn.ubfe.i32(i32 %x, i32 4, i32 0)
  ret i32 %field
}

; CHECK-LABEL: @plain(
; CHECK-NEXT: ret i32 %x
define i32 @plain(i32 %x) noinline {
  %same = add i32 %x, 0
  ret i32 %same
}

attributes #0 = { noinline optnone }
