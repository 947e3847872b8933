; The first byte of 0x0102. The test gives the byte order.

define i8 @src_low() {
  %a = alloca i16
  store i16 258, ptr %a
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt_low() {
  ret i8 2
}

define i8 @src_high() {
  %a = alloca i16
  store i16 258, ptr %a
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt_high() {
  ret i8 1
}
