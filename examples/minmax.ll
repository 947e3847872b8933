; `opt -O3` of LLVM 22 removes no instruction from either function.

; What fits in a buffer, plus what is left over.
define i32 @total(i32 %length, i32 %room) {
  %fits = call i32 @llvm.umin.i32(i32 %length, i32 %room)
  %over = call i32 @llvm.usub.sat.i32(i32 %length, i32 %room)
  %total = add i32 %fits, %over
  ret i32 %total
}

; Of two numbers, the one that is not the larger.
define i32 @other(i32 %x, i32 %y) {
  %larger = call i32 @llvm.umax.i32(i32 %x, i32 %y)
  %both = xor i32 %x, %y
  %other = xor i32 %both, %larger
  ret i32 %other
}

declare i32 @llvm.umax.i32(i32, i32)
declare i32 @llvm.umin.i32(i32, i32)
declare i32 @llvm.usub.sat.i32(i32, i32)
