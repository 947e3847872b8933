define i8 @undo(i8 %x, i8 %y) {
  %up = shl nsw i8 %x, %y
  %r = ashr i8 %up, %y
  ret i8 %r
}

define i8 @merge(i8 %x) {
  %half = lshr i8 %x, 1
  %r = lshr i8 %half, 2
  ret i8 %r
}

define i1 @logical(i1 noundef %a, i1 noundef %b) {
  %not.a = xor i1 %a, true
  %not.b = xor i1 %b, true
  %either = select i1 %not.a, i1 true, i1 %not.b
  %r = xor i1 %either, true
  ret i1 %r
}

define i8 @double(i8 noundef %x) {
  %thrice = mul i8 %x, 3
  %r = sub i8 %thrice, %x
  ret i8 %r
}
