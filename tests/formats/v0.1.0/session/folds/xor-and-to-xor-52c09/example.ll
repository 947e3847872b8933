define i32 @src(i32 %x, i32 %y) {
  %and = and i32 %y, -9
  %xor = xor i32 %x, %and
  %xor2 = xor i32 %xor, 8
  ret i32 %xor2
}

define i32 @tgt(i32 %x, i32 %y) {
  %or = or i32 %y, 8
  %xor = xor i32 %or, %x
  ret i32 %xor
}
