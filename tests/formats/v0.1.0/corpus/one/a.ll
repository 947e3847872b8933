define i32 @flip(i32 %x, i32 %y) {
  %a = and i32 %y, -9
  %b = xor i32 %x, %a
  %r = xor i32 %b, 8
  ret i32 %r
}
