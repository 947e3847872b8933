; The output uses nothing that is newer than its LLVM.
; RUN: %peepsat opt %s | FileCheck %s --check-prefix=NEW
; RUN: %peepsat opt %s --llvm-version 17 | FileCheck %s --check-prefix=OLD --implicit-check-not='{{scmp|disjoint|nneg|samesign|trunc n}}'

; NEW: call i8 @llvm.scmp.i8.i32(i32 %x, i32 %y)
define i8 @three_way(i32 noundef %x, i32 noundef %y) {
  %less = icmp slt i32 %x, %y
  %differs = icmp ne i32 %x, %y
  %rest = zext i1 %differs to i8
  %r = select i1 %less, i8 -1, i8 %rest
  ret i8 %r
}

; NEW: trunc nuw
; OLD: = trunc i32
define i8 @narrow(i32 %x) {
  %top = lshr i32 %x, 24
  %half = trunc i32 %top to i16
  %r = trunc i16 %half to i8
  ret i8 %r
}

; Before LLVM 19, an intrinsic must be declared.
; OLD: {{^}}declare i8 @llvm.umin.i8(i8, i8)
define i8 @undeclared(i8 %x, i8 %y) {
  %r = call i8 @llvm.umin.i8(i8 %x, i8 %y)
  ret i8 %r
}
