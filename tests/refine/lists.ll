; Lists of variadic arguments.

; expect: proved
define i32 @src_copy_goes_on(...) {
  %list = alloca ptr
  %copy = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %first = va_arg ptr %list, i32
  call void @llvm.va_copy.p0(ptr %copy, ptr %list)
  %second = va_arg ptr %copy, i32
  ret i32 %second
}
define i32 @tgt_copy_goes_on(...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %first = va_arg ptr %list, i32
  %second = va_arg ptr %list, i32
  ret i32 %second
}

; expect: refuted
define i32 @src_skips_one(...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %first = va_arg ptr %list, i32
  %second = va_arg ptr %list, i32
  ret i32 %second
}
define i32 @tgt_skips_one(...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %first = va_arg ptr %list, i32
  ret i32 %first
}

; expect: refuted
define i8 @src_ends_early(...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %v = va_arg ptr %list, i8
  call void @llvm.va_end.p0(ptr %list)
  ret i8 %v
}
define i8 @tgt_ends_early(...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  call void @llvm.va_end.p0(ptr %list)
  %v = va_arg ptr %list, i8
  ret i8 %v
}

; What a list holds is not known.
; expect: unknown
define i32 @src_looks_inside(...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %v = load i32, ptr %list
  ret i32 %v
}
define i32 @tgt_looks_inside(...) {
  ret i32 0
}

declare void @llvm.va_start.p0(ptr)
declare void @llvm.va_copy.p0(ptr, ptr)
declare void @llvm.va_end.p0(ptr)
