; Memory and loops. Each expectation is for --disable-undef-input, then for undef inputs.

declare void @use(i8)
declare void @llvm.assume(i1)

!0 = !{i8 0, i8 16}
!1 = !{}

; expect: proved proved
define void @src_fold(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %a = add i8 %v, 1
  %b = add i8 %a, 2
  store i8 %b, ptr %p, align 1
  ret void
}
define void @tgt_fold(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %b = add i8 %v, 3
  store i8 %b, ptr %p, align 1
  ret void
}

; expect: refuted refuted
define void @src_misfold(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %a = add i8 %v, 1
  %b = add i8 %a, 2
  store i8 %b, ptr %p, align 1
  ret void
}
define void @tgt_misfold(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %b = add nuw i8 %v, 3
  store i8 %b, ptr %p, align 1
  ret void
}

; expect: proved refuted
define void @src_double(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %b = shl i8 %v, 1
  store i8 %b, ptr %p, align 1
  ret void
}
define void @tgt_double(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %b = add i8 %v, %v
  store i8 %b, ptr %p, align 1
  ret void
}

; expect: proved proved
define void @src_double_frozen(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %b = shl i8 %v, 1
  store i8 %b, ptr %p, align 1
  ret void
}
define void @tgt_double_frozen(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %f = freeze i8 %v
  %b = add i8 %f, %f
  store i8 %b, ptr %p, align 1
  ret void
}

; expect: refuted refuted
define void @src_drop_freeze(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %f = freeze i8 %v
  store i8 %f, ptr %p, align 1
  ret void
}
define void @tgt_drop_freeze(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  store i8 %v, ptr %p, align 1
  ret void
}

; expect: refuted refuted
define void @src_split_freeze(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %f = freeze i8 %v
  %b = sub i8 %f, %f
  store i8 %b, ptr %p, align 1
  ret void
}
define void @tgt_split_freeze(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %f = freeze i8 %v
  %g = freeze i8 %v
  %b = sub i8 %f, %g
  store i8 %b, ptr %p, align 1
  ret void
}

; expect: refuted refuted
define void @src_stale_load(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  call void @use(i8 0)
  %w = load i8, ptr %p, align 1
  store i8 %w, ptr %p, align 1
  ret void
}
define void @tgt_stale_load(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  call void @use(i8 0)
  %w = load i8, ptr %p, align 1
  store i8 %v, ptr %p, align 1
  ret void
}

; expect: proved proved
define void @src_dead_load(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  store i8 %x, ptr %p, align 1
  ret void
}
define void @tgt_dead_load(ptr %p, i8 %x) {
  store i8 %x, ptr %p, align 1
  ret void
}

; expect: unknown unknown
define void @src_dead_volatile_load(ptr %p, i8 %x) {
  %v = load volatile i8, ptr %p, align 1
  store i8 %x, ptr %p, align 1
  ret void
}
define void @tgt_dead_volatile_load(ptr %p, i8 %x) {
  store i8 %x, ptr %p, align 1
  ret void
}

; expect: refuted refuted
define void @src_new_load(ptr %p, i8 %x) {
  ret void
}
define void @tgt_new_load(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  ret void
}

; expect: refuted refuted
define void @src_lost_store(ptr %p, i8 %x) {
  store i8 %x, ptr %p, align 1
  ret void
}
define void @tgt_lost_store(ptr %p, i8 %x) {
  ret void
}

; expect: refuted refuted
define void @src_more_alignment(ptr %p, i8 %x) {
  store i8 %x, ptr %p, align 1
  ret void
}
define void @tgt_more_alignment(ptr %p, i8 %x) {
  store i8 %x, ptr %p, align 2
  ret void
}

; expect: proved proved
define void @src_implied_alignment(ptr %p, i8 %x) {
  store i8 %x, ptr %p
  ret void
}
define void @tgt_implied_alignment(ptr %p, i8 %x) {
  store i8 %x, ptr %p, align 1
  ret void
}

; expect: proved proved
define void @src_range(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1, !range !0
  %b = and i8 %v, 15
  store i8 %b, ptr %p, align 1
  ret void
}
define void @tgt_range(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1, !range !0
  store i8 %v, ptr %p, align 1
  ret void
}

; expect: refuted refuted
define void @src_new_range(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  store i8 %v, ptr %p, align 1
  ret void
}
define void @tgt_new_range(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1, !range !0
  store i8 %v, ptr %p, align 1
  ret void
}

; expect: refuted refuted
define void @src_new_noundef(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  ret void
}
define void @tgt_new_noundef(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1, !noundef !1
  ret void
}

; expect: refuted refuted
define void @src_new_nonnull(ptr %p, i8 %x) {
  %v = load ptr, ptr %p, align 8
  store ptr %v, ptr %p, align 8
  ret void
}
define void @tgt_new_nonnull(ptr %p, i8 %x) {
  %v = load ptr, ptr %p, align 8, !nonnull !1
  store ptr %v, ptr %p, align 8
  ret void
}

; expect: refuted refuted
define void @src_new_inbounds(ptr %p, i8 %x) {
  %q = getelementptr i8, ptr %p, i8 %x
  store ptr %q, ptr %p, align 8
  ret void
}
define void @tgt_new_inbounds(ptr %p, i8 %x) {
  %q = getelementptr inbounds i8, ptr %p, i8 %x
  store ptr %q, ptr %p, align 8
  ret void
}

; expect: refuted refuted
define void @src_negative_index(ptr %p, i8 %x) {
  %q = getelementptr inbounds i8, ptr %p, i8 %x
  store ptr %q, ptr %p, align 8
  ret void
}
define void @tgt_negative_index(ptr %p, i8 %x) {
  %q = getelementptr inbounds nuw i8, ptr %p, i8 %x
  store ptr %q, ptr %p, align 8
  ret void
}

; expect: proved proved
define void @src_positive_index(ptr %p, i8 %x) {
  %i = zext i8 %x to i64
  %q = getelementptr inbounds i8, ptr %p, i64 %i
  store ptr %q, ptr %p, align 8
  ret void
}
define void @tgt_positive_index(ptr %p, i8 %x) {
  %i = zext i8 %x to i64
  %q = getelementptr inbounds nuw i8, ptr %p, i64 %i
  store ptr %q, ptr %p, align 8
  ret void
}

; expect: proved proved
define void @src_field_to_bytes(ptr %p, i8 %x) {
  %q = getelementptr inbounds { i8, [3 x i16], i32 }, ptr %p, i64 1, i32 2
  store ptr %q, ptr %p, align 8
  ret void
}
define void @tgt_field_to_bytes(ptr %p, i8 %x) {
  %q = getelementptr inbounds nuw i8, ptr %p, i64 20
  store ptr %q, ptr %p, align 8
  ret void
}

; expect: refuted refuted
define void @src_forgotten_padding(ptr %p, i8 %x) {
  %q = getelementptr { i8, i32 }, ptr %p, i64 0, i32 1
  store ptr %q, ptr %p, align 8
  ret void
}
define void @tgt_forgotten_padding(ptr %p, i8 %x) {
  %q = getelementptr i8, ptr %p, i64 1
  store ptr %q, ptr %p, align 8
  ret void
}

; expect: proved proved
define void @src_packed_field(ptr %p, i8 %x) {
  %q = getelementptr <{ i8, i32 }>, ptr %p, i64 0, i32 1
  store ptr %q, ptr %p, align 8
  ret void
}
define void @tgt_packed_field(ptr %p, i8 %x) {
  %q = getelementptr i8, ptr %p, i64 1
  store ptr %q, ptr %p, align 8
  ret void
}

; expect: proved proved
define void @src_detour(ptr %p, i8 %x) {
  %q = getelementptr inbounds i8, ptr %p, i64 1
  store ptr %q, ptr %p, align 8
  ret void
}
define void @tgt_detour(ptr %p, i8 %x) {
  %q = getelementptr inbounds [8 x i8], ptr %p, i64 1, i64 -7
  store ptr %q, ptr %p, align 8
  ret void
}

; expect: proved proved
define void @src_first_field(ptr %p, i8 %x) {
  %q = getelementptr inbounds { i8, i8 }, ptr %p, i64 0, i32 0
  store i8 0, ptr %q, align 1
  ret void
}
define void @tgt_first_field(ptr %p, i8 %x) {
  store i8 0, ptr %p, align 1
  ret void
}

; expect: proved proved
define void @src_counter(ptr %p, i8 %x) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %n, %loop ]
  store i8 %i, ptr %p, align 1
  %n = add nsw i8 %i, 1
  %c = icmp ult i8 %n, %x
  br i1 %c, label %loop, label %done
done:
  ret void
}
define void @tgt_counter(ptr %p, i8 %x) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %n, %loop ]
  store i8 %i, ptr %p, align 1
  %n = add nuw nsw i8 %i, 1
  %c = icmp ult i8 %n, %x
  br i1 %c, label %loop, label %done
done:
  ret void
}

; expect: unknown unknown
define void @src_wrapping_counter(ptr %p, i8 %x) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %n, %loop ]
  store i8 %i, ptr %p, align 1
  %n = add i8 %i, 1
  %c = icmp slt i8 %i, 0
  br i1 %c, label %done, label %loop
done:
  ret void
}
define void @tgt_wrapping_counter(ptr %p, i8 %x) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %n, %loop ]
  store i8 %i, ptr %p, align 1
  %n = add i8 %i, 1
  %c = icmp ne i8 0, 0
  br i1 %c, label %done, label %loop
done:
  ret void
}

; expect: refuted refuted
define void @src_equal_pointers(ptr %p, ptr %q) {
  %e = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %e)
  store i8 0, ptr %p, align 1
  ret void
}
define void @tgt_equal_pointers(ptr %p, ptr %q) {
  store i8 0, ptr %q, align 1
  ret void
}

; expect: refuted refuted
define void @src_hoist_division(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  call void @use(i8 0)
  %d = udiv i8 9, %v
  store i8 %d, ptr %p, align 1
  ret void
}
define void @tgt_hoist_division(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %d = udiv i8 9, %v
  call void @use(i8 0)
  store i8 %d, ptr %p, align 1
  ret void
}

; expect: refuted refuted
define void @src_later_assume(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  call void @use(i8 %v)
  %z = icmp eq i8 %v, 0
  call void @llvm.assume(i1 %z)
  ret void
}
define void @tgt_later_assume(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  call void @use(i8 0)
  ret void
}

; expect: proved proved
define void @src_executed_division(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %d = udiv i8 9, %v
  %z = icmp eq i8 %v, 0
  %b = zext i1 %z to i8
  store i8 %b, ptr %p, align 1
  ret void
}
define void @tgt_executed_division(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  store i8 0, ptr %p, align 1
  ret void
}

; expect: proved proved
define void @src_dominating_branch(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %c = icmp ult i8 %v, 9
  br i1 %c, label %a, label %b
a:
  %m = and i8 %v, 15
  store i8 %m, ptr %p, align 1
  ret void
b:
  ret void
}
define void @tgt_dominating_branch(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %c = icmp ugt i8 %v, 8
  br i1 %c, label %b, label %a
a:
  store i8 %v, ptr %p, align 1
  ret void
b:
  ret void
}

; expect: refuted refuted
define void @src_branch_at_join(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %c = icmp ult i8 %v, 9
  br i1 %c, label %a, label %b
a:
  br label %b
b:
  %m = and i8 %v, 15
  store i8 %m, ptr %p, align 1
  ret void
}
define void @tgt_branch_at_join(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %c = icmp ult i8 %v, 9
  br i1 %c, label %a, label %b
a:
  br label %b
b:
  store i8 %v, ptr %p, align 1
  ret void
}

; expect: proved proved
define void @src_phi_to_select(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %c = icmp ult i8 %v, 9
  br i1 %c, label %a, label %b
a:
  br label %b
b:
  %m = phi i8 [ 1, %a ], [ 0, %0 ]
  store i8 %m, ptr %p, align 1
  ret void
}
define void @tgt_phi_to_select(ptr %p, i8 %x) {
  %v = load i8, ptr %p, align 1
  %c = icmp ult i8 %v, 9
  br i1 %c, label %a, label %b
a:
  br label %b
b:
  %m = zext i1 %c to i8
  store i8 %m, ptr %p, align 1
  ret void
}

; expect: proved proved
define void @src_loop_step(ptr %p, i8 %x) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %n, %loop ]
  store i8 %i, ptr %p, align 1
  %n = sub i8 %i, -1
  %c = icmp ult i8 %n, %x
  br i1 %c, label %loop, label %done
done:
  ret void
}
define void @tgt_loop_step(ptr %p, i8 %x) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %n, %loop ]
  store i8 %i, ptr %p, align 1
  %n = add i8 %i, 1
  %c = icmp uge i8 %n, %x
  br i1 %c, label %done, label %loop
done:
  ret void
}

; expect: refuted refuted
define void @src_loop_start(ptr %p, i8 %x) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %n, %loop ]
  store i8 %i, ptr %p, align 1
  %n = add i8 %i, 1
  %c = icmp ult i8 %n, %x
  br i1 %c, label %loop, label %done
done:
  ret void
}
define void @tgt_loop_start(ptr %p, i8 %x) {
  br label %loop
loop:
  %i = phi i8 [ 1, %0 ], [ %n, %loop ]
  store i8 %i, ptr %p, align 1
  %n = add i8 %i, 1
  %c = icmp ult i8 %n, %x
  br i1 %c, label %loop, label %done
done:
  ret void
}

; expect: unknown unknown
define void @src_loop_second_turn(ptr %p, i8 %x) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %n, %loop ]
  store i8 %i, ptr %p, align 1
  %n = add i8 %i, 1
  %c = icmp ult i8 %n, %x
  br i1 %c, label %loop, label %done
done:
  ret void
}
define void @tgt_loop_second_turn(ptr %p, i8 %x) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %n, %loop ]
  store i8 %i, ptr %p, align 1
  %n = or i8 %i, 1
  %c = icmp ult i8 %n, %x
  br i1 %c, label %loop, label %done
done:
  ret void
}

; expect: refuted refuted
define void @src_loop_bound(ptr %p, i8 %x) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %n, %loop ]
  store i8 %i, ptr %p, align 1
  %n = add i8 %i, 1
  %c = icmp ult i8 %n, %x
  br i1 %c, label %loop, label %done
done:
  ret void
}
define void @tgt_loop_bound(ptr %p, i8 %x) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %n, %loop ]
  store i8 %i, ptr %p, align 1
  %n = add i8 %i, 1
  %c = icmp ule i8 %n, %x
  br i1 %c, label %loop, label %done
done:
  ret void
}

; expect: unknown unknown
define void @src_loop_from_undef(ptr %p, i8 %x) {
  br label %loop
loop:
  %i = phi i8 [ undef, %0 ], [ %n, %loop ]
  store i8 %i, ptr %p, align 1
  %n = shl i8 %i, 1
  %c = icmp eq i8 %x, 0
  br i1 %c, label %loop, label %done
done:
  ret void
}
define void @tgt_loop_from_undef(ptr %p, i8 %x) {
  br label %loop
loop:
  %i = phi i8 [ undef, %0 ], [ %n, %loop ]
  store i8 %i, ptr %p, align 1
  %n = add i8 %i, %i
  %c = icmp eq i8 %x, 0
  br i1 %c, label %loop, label %done
done:
  ret void
}

; expect: refuted refuted
define void @src_stored_undef(ptr %p, i8 %x) {
  store i8 undef, ptr %p, align 1
  %v = load i8, ptr %p, align 1
  store i8 0, ptr %p, align 1
  ret void
}
define void @tgt_stored_undef(ptr %p, i8 %x) {
  store i8 undef, ptr %p, align 1
  %v = load i8, ptr %p, align 1
  %b = sub i8 %v, %v
  store i8 %b, ptr %p, align 1
  ret void
}

; expect: refuted refuted
define float @src_float_flag(float %f) {
  %r = fadd float %f, 1.0
  ret float %r
}
define float @tgt_float_flag(float %f) {
  %r = fadd nnan float %f, 1.0
  ret float %r
}
