define i8 @excess(i8 %x, i8 %y) {
  %r = call i8 @llvm.usub.sat.i8(i8 %x, i8 %y)
  ret i8 %r
}

define i8 @sum(i8 %x, i8 %y) {
  %r = add i8 %x, %y
  ret i8 %r
}

declare i8 @llvm.usub.sat.i8(i8, i8)
