; Pointers, loads, stores and blocks.

@g = global i32 0
@h = global i32 0
@table = constant [4 x i8] c"\02\04\06\08"
declare ptr @malloc(i64)
declare void @free(ptr)

; expect: proved
define i32 @src_forward(ptr %p, ptr %q) {
  store i32 7, ptr %p
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_forward(ptr %p, ptr %q) {
  store i32 7, ptr %p
  ret i32 7
}

; expect: refuted
define i32 @src_forward_past_alias(ptr %p, ptr %q) {
  store i32 7, ptr %p
  store i32 8, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_forward_past_alias(ptr %p, ptr %q) {
  store i32 7, ptr %p
  store i32 8, ptr %q
  ret i32 7
}

; expect: proved
define i32 @src_forward_past_noalias(ptr noalias %p, ptr %q) {
  store i32 7, ptr %p
  store i32 8, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_forward_past_noalias(ptr noalias %p, ptr %q) {
  store i32 7, ptr %p
  store i32 8, ptr %q
  ret i32 7
}

; expect: proved
define void @src_swap_globals() {
  store i32 1, ptr @g
  store i32 2, ptr @h
  ret void
}
define void @tgt_swap_globals() {
  store i32 2, ptr @h
  store i32 1, ptr @g
  ret void
}

; expect: proved
define i32 @src_dead_store(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  store i32 3, ptr %p
  ret i32 0
}
define i32 @tgt_dead_store(ptr %p, ptr %q) {
  store i32 2, ptr %q
  store i32 3, ptr %p
  ret i32 0
}

; expect: refuted
define i32 @src_half_dead_store(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i16 3, ptr %p
  ret i32 0
}
define i32 @tgt_half_dead_store(ptr %p, ptr %q) {
  store i16 3, ptr %p
  ret i32 0
}

; expect: unknown
define void @src_new_store() {
  ret void
}
define void @tgt_new_store() {
  %v = load i8, ptr @g
  store i8 %v, ptr @g
  ret void
}

; expect: proved
define i32 @src_promote(i1 %c, i32 %x) {
  %a = alloca i32
  store i32 0, ptr %a
  br i1 %c, label %t, label %j
t:
  store i32 %x, ptr %a
  br label %j
j:
  %v = load i32, ptr %a
  ret i32 %v
}
define i32 @tgt_promote(i1 %c, i32 %x) {
  %v = select i1 %c, i32 %x, i32 0
  ret i32 %v
}

; expect: refuted
define i32 @src_speculate(i1 %c, ptr %p) {
  br i1 %c, label %t, label %f
t:
  %v = load i32, ptr %p
  ret i32 %v
f:
  ret i32 0
}
define i32 @tgt_speculate(i1 %c, ptr %p) {
  %v = load i32, ptr %p
  %r = select i1 %c, i32 %v, i32 0
  ret i32 %r
}

; expect: proved
define i32 @src_speculate_dereferenceable(i1 %c, ptr align 4 dereferenceable(4) %p) {
  br i1 %c, label %t, label %f
t:
  %v = load i32, ptr %p
  ret i32 %v
f:
  ret i32 0
}
define i32 @tgt_speculate_dereferenceable(i1 %c, ptr align 4 dereferenceable(4) %p) {
  %v = load i32, ptr %p
  %r = select i1 %c, i32 %v, i32 0
  ret i32 %r
}

; expect: proved
define ptr @src_merge_steps(ptr noundef %p) {
  %a = getelementptr inbounds i32, ptr %p, i64 1
  %b = getelementptr inbounds i16, ptr %a, i64 3
  ret ptr %b
}
define ptr @tgt_merge_steps(ptr noundef %p) {
  %b = getelementptr inbounds nuw i8, ptr %p, i64 10
  ret ptr %b
}

; expect: refuted
define ptr @src_split_step(ptr noundef %p) {
  %b = getelementptr inbounds i8, ptr %p, i64 1
  ret ptr %b
}
define ptr @tgt_split_step(ptr noundef %p) {
  %a = getelementptr inbounds i8, ptr %p, i64 9
  %b = getelementptr inbounds i8, ptr %a, i64 -8
  ret ptr %b
}

; expect: refuted
define ptr @src_equal_addresses(ptr noundef %p, ptr noundef %q) {
  %e = icmp eq ptr %p, %q
  %r = select i1 %e, ptr %p, ptr %q
  ret ptr %r
}
define ptr @tgt_equal_addresses(ptr noundef %p, ptr noundef %q) {
  ret ptr %q
}

; expect: proved
define i1 @src_distinct_blocks() {
  %e = icmp eq ptr @g, @h
  ret i1 %e
}
define i1 @tgt_distinct_blocks() {
  ret i1 false
}

; expect: refuted
define i1 @src_one_past_the_end() {
  %n = getelementptr i32, ptr @g, i64 1
  %e = icmp eq ptr %n, @h
  ret i1 %e
}
define i1 @tgt_one_past_the_end() {
  ret i1 false
}

; expect: proved
define i8 @src_table(i8 noundef %i) {
  %p = getelementptr i8, ptr @table, i8 %i
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_table(i8 noundef %i) {
  %d = shl i8 %i, 1
  %v = add i8 %d, 2
  ret i8 %v
}

; expect: refuted
define i8 @src_widen_load(ptr dereferenceable(2) %p) {
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_widen_load(ptr dereferenceable(2) %p) {
  %w = load i16, ptr %p, align 1
  %v = trunc i16 %w to i8
  ret i8 %v
}

; expect: proved
define void @src_fill(ptr %p) {
  store i16 257, ptr %p, align 1
  %q = getelementptr i8, ptr %p, i64 2
  store i8 1, ptr %q
  ret void
}
define void @tgt_fill(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 3, i1 false)
  ret void
}

; expect: refuted
define void @src_move_to_copy(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}
define void @tgt_move_to_copy(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}

; expect: proved
define i8 @src_heap_cell() {
  %p = call ptr @malloc(i64 1)
  store i8 5, ptr %p
  %v = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %v
}
define i8 @tgt_heap_cell() {
  ret i8 5
}

; expect: refuted
define i8 @src_use_after_free(ptr %p) {
  %v = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %v
}
define i8 @tgt_use_after_free(ptr %p) {
  call void @free(ptr %p)
  %v = load i8, ptr %p
  ret i8 %v
}

; expect: refuted
define void @src_store_past_lifetime() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 0, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  ret void
}
define void @tgt_store_past_lifetime() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  store i8 0, ptr %a
  ret void
}

; expect: proved
define void @src_stores_what_is_there(ptr %p) {
  %v = load i8, ptr %p
  store i8 %v, ptr %p
  ret void
}
define void @tgt_stores_what_is_there(ptr %p) {
  ret void
}

; expect: proved
define void @src_sunk_store(ptr %p, i1 %c, i8 %x) {
  br i1 %c, label %a, label %b
a:
  store i8 1, ptr %p
  br label %join
b:
  store i8 %x, ptr %p
  br label %join
join:
  ret void
}
define void @tgt_sunk_store(ptr %p, i1 %c, i8 %x) {
  %v = select i1 %c, i8 1, i8 %x
  store i8 %v, ptr %p
  ret void
}

; expect: proved
define i8 @src_index_moves_out(ptr %p, i32 %i) {
  %before = add nsw i32 %i, -1
  %wide = sext i32 %before to i64
  %at = getelementptr inbounds i8, ptr %p, i64 %wide
  %v = load i8, ptr %at
  ret i8 %v
}
define i8 @tgt_index_moves_out(ptr %p, i32 %i) {
  %wide = sext i32 %i to i64
  %after = getelementptr i8, ptr %p, i64 %wide
  %at = getelementptr i8, ptr %after, i64 -1
  %v = load i8, ptr %at
  ret i8 %v
}

; expect: refuted
define i8 @src_index_may_wrap(ptr %p, i32 %i) {
  %before = add i32 %i, -1
  %wide = sext i32 %before to i64
  %at = getelementptr inbounds i8, ptr %p, i64 %wide
  %v = load i8, ptr %at
  ret i8 %v
}
define i8 @tgt_index_may_wrap(ptr %p, i32 %i) {
  %wide = sext i32 %i to i64
  %after = getelementptr i8, ptr %p, i64 %wide
  %at = getelementptr i8, ptr %after, i64 -1
  %v = load i8, ptr %at
  ret i8 %v
}

; expect: proved
define void @src_both_read_twice(ptr %p) {
  %x = load i8, ptr %p
  %small = icmp ult i8 %x, 10
  %digit = add i8 %x, 48
  %letter = add i8 %x, 87
  %r = select i1 %small, i8 %digit, i8 %letter
  store i8 %r, ptr %p
  ret void
}
define void @tgt_both_read_twice(ptr %p) {
  %x = load i8, ptr %p
  %small = icmp ult i8 %x, 10
  %first = select i1 %small, i8 48, i8 87
  %r = add i8 %x, %first
  store i8 %r, ptr %p
  ret void
}

; expect: proved refuted
define void @src_gains_a_read(ptr %p) {
  %x = load i8, ptr %p
  %r = mul i8 %x, 2
  store i8 %r, ptr %p
  ret void
}
define void @tgt_gains_a_read(ptr %p) {
  %x = load i8, ptr %p
  %r = add i8 %x, %x
  store i8 %r, ptr %p
  ret void
}
