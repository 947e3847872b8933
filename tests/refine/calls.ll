; What a callee may do, by its attributes.

declare void @any()
declare void @quiet() nounwind
declare void @keep(ptr)
declare void @borrow(ptr captures(none))
declare i8 @read(ptr) memory(read) nounwind willreturn
declare void @write(ptr) memory(argmem: write) nounwind willreturn
declare i32 @personality(...)

; expect: refuted
define i8 @src_reload(ptr %p) {
  %a = load i8, ptr %p
  call void @any()
  %b = load i8, ptr %p
  ret i8 %b
}
define i8 @tgt_reload(ptr %p) {
  %a = load i8, ptr %p
  call void @any()
  ret i8 %a
}

; expect: proved
define i8 @src_reload_after_reader(ptr %p) {
  %a = load i8, ptr %p
  %r = call i8 @read(ptr %p)
  %b = load i8, ptr %p
  ret i8 %b
}
define i8 @tgt_reload_after_reader(ptr %p) {
  %a = load i8, ptr %p
  ret i8 %a
}

; expect: proved
define i8 @src_merge_readers(ptr %p) {
  %a = call i8 @read(ptr %p)
  %b = call i8 @read(ptr %p)
  ret i8 %b
}
define i8 @tgt_merge_readers(ptr %p) {
  %a = call i8 @read(ptr %p)
  ret i8 %a
}

; expect: unknown
define i8 @src_merge_readers_past_store(ptr %p) {
  %a = call i8 @read(ptr %p)
  store i8 0, ptr %p
  %b = call i8 @read(ptr %p)
  ret i8 %b
}
define i8 @tgt_merge_readers_past_store(ptr %p) {
  %a = call i8 @read(ptr %p)
  store i8 0, ptr %p
  ret i8 %a
}

; expect: proved
define i8 @src_local_past_writer(ptr %p) {
  %a = alloca i8
  call void @keep(ptr %a)
  store i8 1, ptr %a
  call void @write(ptr %p)
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt_local_past_writer(ptr %p) {
  %a = alloca i8
  call void @keep(ptr %a)
  store i8 1, ptr %a
  call void @write(ptr %p)
  ret i8 1
}

; expect: proved
define i8 @src_borrowed(ptr %p) {
  %a = alloca i8
  call void @borrow(ptr %a)
  store i8 1, ptr %a
  call void @any()
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt_borrowed(ptr %p) {
  %a = alloca i8
  call void @borrow(ptr %a)
  call void @any()
  ret i8 1
}

; expect: refuted
define i8 @src_kept(ptr %p) {
  %a = alloca i8
  call void @keep(ptr %a)
  store i8 1, ptr %a
  call void @any()
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt_kept(ptr %p) {
  %a = alloca i8
  call void @keep(ptr %a)
  store i8 1, ptr %a
  call void @any()
  ret i8 1
}

; expect: refuted
define i8 @src_seen_store(ptr %p) {
  store i8 0, ptr %p
  call void @any()
  store i8 1, ptr %p
  ret i8 0
}
define i8 @tgt_seen_store(ptr %p) {
  call void @any()
  store i8 1, ptr %p
  ret i8 0
}

; expect: proved
define i8 @src_nonnull_after_access(ptr %p) {
  %v = load i8, ptr %p
  call void @keep(ptr %p)
  ret i8 %v
}
define i8 @tgt_nonnull_after_access(ptr %p) {
  %v = load i8, ptr %p
  call void @keep(ptr nonnull %p)
  ret i8 %v
}

; expect: refuted
define i8 @src_nonnull(ptr %p) {
  call void @keep(ptr %p)
  ret i8 0
}
define i8 @tgt_nonnull(ptr %p) {
  call void @keep(ptr nonnull %p)
  ret i8 0
}

; expect: proved
define void @src_invoke_nounwind(ptr %p) personality ptr @personality {
  invoke void @quiet() to label %n unwind label %u
n:
  ret void
u:
  %l = landingpad { ptr, i32 } cleanup
  store i8 1, ptr %p
  resume { ptr, i32 } %l
}
define void @tgt_invoke_nounwind(ptr %p) personality ptr @personality {
  call void @quiet()
  ret void
}

; expect: refuted
define void @src_invoke(ptr %p) personality ptr @personality {
  invoke void @any() to label %n unwind label %u
n:
  ret void
u:
  %l = landingpad { ptr, i32 } cleanup
  store i8 1, ptr %p
  resume { ptr, i32 } %l
}
define void @tgt_invoke(ptr %p) personality ptr @personality {
  call void @any()
  ret void
}

; expect: proved
define i8 @src_volatile_in_step(ptr %p) {
  %v = load volatile i8, ptr %p
  %r = mul i8 %v, 4
  ret i8 %r
}
define i8 @tgt_volatile_in_step(ptr %p) {
  %v = load volatile i8, ptr %p
  %r = shl i8 %v, 2
  ret i8 %r
}

; expect: unknown
define i8 @src_volatile_merged(ptr %p) {
  %a = load volatile i8, ptr %p
  %b = load volatile i8, ptr %p
  ret i8 %b
}
define i8 @tgt_volatile_merged(ptr %p) {
  %a = load volatile i8, ptr %p
  ret i8 %a
}
