define i8 @src(i8 %x, i8 %y, i8 noundef %C1, i8 noundef %C2) {
  %xor = xor i8 %C1, -1
  %eq = icmp eq i8 %C2, %xor
  call void @llvm.assume(i1 %eq)
  %and = and i8 %y, %xor
  %xor2 = xor i8 %x, %and
  %xor3 = xor i8 %xor2, %C1
  ret i8 %xor3
}

define i8 @tgt(i8 %x, i8 %y, i8 noundef %C1, i8 noundef %C2) {
  %or = or i8 %y, %C1
  %xor = xor i8 %or, %x
  ret i8 %xor
}

declare void @llvm.assume(i1)
