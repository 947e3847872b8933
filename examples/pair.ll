; Clearing a bit and then flipping it sets it. `opt -O3` of LLVM 22 leaves @src as it is.

define i32 @src(i32 %x, i32 %y) {
  %cleared = and i32 %y, -65
  %mixed = xor i32 %x, %cleared
  %flipped = xor i32 %mixed, 64
  ret i32 %flipped
}

define i32 @tgt(i32 %x, i32 %y) {
  %set = or i32 %y, 64
  %flipped = xor i32 %x, %set
  ret i32 %flipped
}
