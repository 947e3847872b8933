define i32 @flip(i32 %x, i32 %y) {
  %ps.0 = or i32 %y, 8
  %r = xor i32 %ps.0, %x
  ret i32 %r
}
