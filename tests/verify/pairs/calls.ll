; Calls as events. Each expectation is for --disable-undef-input, then for undef inputs.

declare void @use(i8)
declare void @strict(i8 noundef)
declare void @brief(i8) willreturn nounwind
declare void @stop() noreturn
declare i8 @get(i8)
declare i8 @pure(i8) memory(none)
declare i32 @abs(i32)
declare i32 @llvm.abs.i32(i32, i1)
declare void @llvm.assume(i1)

; expect: refuted refuted
define i8 @src_drop(i8 %x) {
  call void @use(i8 %x)
  ret i8 0
}
define i8 @tgt_drop(i8 %x) {
  ret i8 0
}

; expect: refuted refuted
define i8 @src_add(i8 %x) {
  ret i8 0
}
define i8 @tgt_add(i8 %x) {
  call void @use(i8 %x)
  ret i8 0
}

; expect: refuted refuted
define i8 @src_swap(i8 %x, i8 %y) {
  call void @use(i8 %x)
  call void @use(i8 %y)
  ret i8 0
}
define i8 @tgt_swap(i8 %x, i8 %y) {
  call void @use(i8 %y)
  call void @use(i8 %x)
  ret i8 0
}

; expect: proved proved
define i8 @src_refine_argument(i8 %x) {
  %a = add nsw i8 %x, 1
  call void @use(i8 %a)
  ret i8 0
}
define i8 @tgt_refine_argument(i8 %x) {
  %a = add i8 %x, 1
  call void @use(i8 %a)
  ret i8 0
}

; expect: refuted refuted
define i8 @src_poison_argument(i8 %x) {
  %a = add i8 %x, 1
  call void @use(i8 %a)
  ret i8 0
}
define i8 @tgt_poison_argument(i8 %x) {
  %a = add nsw i8 %x, 1
  call void @use(i8 %a)
  ret i8 0
}

; expect: refuted refuted
define i8 @src_hoist_division(i8 %x) {
  call void @use(i8 %x)
  %d = udiv i8 9, %x
  ret i8 %d
}
define i8 @tgt_hoist_division(i8 %x) {
  %d = udiv i8 9, %x
  call void @use(i8 %x)
  ret i8 %d
}

; expect: proved proved
define i8 @src_sink_division(i8 %x) {
  %d = udiv i8 9, %x
  call void @use(i8 %x)
  ret i8 %d
}
define i8 @tgt_sink_division(i8 %x) {
  call void @use(i8 %x)
  %d = udiv i8 9, %x
  ret i8 %d
}

; expect: proved proved
define i8 @src_hoist_over_returning_call(i8 %x) {
  call void @brief(i8 %x)
  %d = udiv i8 9, %x
  ret i8 %d
}
define i8 @tgt_hoist_over_returning_call(i8 %x) {
  %d = udiv i8 9, %x
  call void @brief(i8 %x)
  ret i8 %d
}

; expect: refuted refuted
define i8 @src_later_assume(i8 %x) {
  call void @use(i8 %x)
  %z = icmp eq i8 %x, 0
  call void @llvm.assume(i1 %z)
  ret i8 0
}
define i8 @tgt_later_assume(i8 %x) {
  call void @use(i8 0)
  ret i8 0
}

; expect: refuted refuted
define i8 @src_call_before_unreachable(i8 %x) {
  call void @use(i8 %x)
  unreachable
}
define i8 @tgt_call_before_unreachable(i8 %x) {
  unreachable
}

; expect: proved proved
define i8 @src_after_noreturn(i8 %x) {
  call void @stop()
  ret i8 1
}
define i8 @tgt_after_noreturn(i8 %x) {
  call void @stop()
  unreachable
}

; expect: proved proved
define i8 @src_merge_arms(i1 %c, i8 %x) {
  br i1 %c, label %a, label %b
a:
  %p = call i8 @get(i8 %x)
  ret i8 %p
b:
  %q = call i8 @get(i8 0)
  ret i8 %q
}
define i8 @tgt_merge_arms(i1 %c, i8 %x) {
  %s = select i1 %c, i8 %x, i8 0
  %r = call i8 @get(i8 %s)
  ret i8 %r
}

; expect: refuted refuted
define i8 @src_speculate(i1 %c, i8 %x) {
  br i1 %c, label %a, label %b
a:
  call void @use(i8 %x)
  br label %b
b:
  ret i8 0
}
define i8 @tgt_speculate(i1 %c, i8 %x) {
  call void @use(i8 %x)
  ret i8 0
}

; expect: refuted refuted
define i8 @src_results_differ(i8 %x) {
  %p = call i8 @get(i8 0)
  %q = call i8 @get(i8 0)
  ret i8 %p
}
define i8 @tgt_results_differ(i8 %x) {
  %p = call i8 @get(i8 0)
  %q = call i8 @get(i8 0)
  ret i8 %q
}

; expect: refuted refuted
define i8 @src_result_may_be_poison(i8 %x) {
  %p = call i8 @get(i8 0)
  %f = freeze i8 %p
  ret i8 %f
}
define i8 @tgt_result_may_be_poison(i8 %x) {
  %p = call i8 @get(i8 0)
  ret i8 %p
}

; expect: proved refuted
define i8 @src_result_may_be_undef(i8 %x) {
  %p = call i8 @get(i8 0)
  %r = shl i8 %p, 1
  ret i8 %r
}
define i8 @tgt_result_may_be_undef(i8 %x) {
  %p = call i8 @get(i8 0)
  %r = add i8 %p, %p
  ret i8 %r
}

; expect: proved proved
define i8 @src_declared_noundef(i8 %x) {
  call void @strict(i8 %x)
  %f = freeze i8 %x
  ret i8 %f
}
define i8 @tgt_declared_noundef(i8 %x) {
  call void @strict(i8 %x)
  ret i8 %x
}

; expect: refuted refuted
define i8 @src_new_noundef(i8 %x) {
  call void @use(i8 %x)
  ret i8 0
}
define i8 @tgt_new_noundef(i8 %x) {
  call void @use(i8 noundef %x)
  ret i8 0
}

; expect: refuted refuted
define i8 @src_new_attribute(i8 %x) {
  call void @use(i8 %x)
  ret i8 0
}
define i8 @tgt_new_attribute(i8 %x) {
  call void @use(i8 %x) nounwind
  ret i8 0
}

; expect: unknown unknown
define i8 @src_new_promise(i8 %x) {
  call void @use(i8 %x)
  ret i8 0
}
define i8 @tgt_new_promise(i8 %x) willreturn {
  call void @use(i8 %x)
  ret i8 0
}

; expect: proved proved
define i8 @src_pure_callee(i8 %x) {
  %p = call i8 @pure(i8 0)
  %q = call i8 @pure(i8 0)
  ret i8 %q
}
define i8 @tgt_pure_callee(i8 %x) {
  %p = call i8 @pure(i8 0)
  %q = call i8 @pure(i8 0)
  ret i8 %p
}

; expect: proved proved
define i32 @src_library(i32 %x) {
  %r = call i32 @abs(i32 %x)
  ret i32 %r
}
define i32 @tgt_library(i32 %x) {
  %r = call i32 @llvm.abs.i32(i32 %x, i1 true)
  ret i32 %r
}
