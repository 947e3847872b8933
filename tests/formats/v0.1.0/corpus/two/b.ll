define i8 @excess(i8 %x, i8 %y) {
  %min = call i8 @llvm.umin.i8(i8 %x, i8 %y)
  %r = sub i8 %x, %min
  ret i8 %r
}

define i8 @sum(i8 %x, i8 %y) {
  %r = add i8 %x, %y
  ret i8 %r
}
