; `freeze` and undef. Each expectation is for --disable-undef-input, then for undef inputs.

declare { i8, i1 } @llvm.uadd.with.overflow.i8(i8, i8)

; expect: refuted refuted
define i8 @src_drop_freeze(i8 %x) {
  %f = freeze i8 %x
  ret i8 %f
}
define i8 @tgt_drop_freeze(i8 %x) {
  ret i8 %x
}

; expect: proved proved
define i8 @src_add_freeze(i8 %x) {
  ret i8 %x
}
define i8 @tgt_add_freeze(i8 %x) {
  %f = freeze i8 %x
  ret i8 %f
}

; expect: proved proved
define i8 @src_frozen_poison_is_any(i8 %x) {
  %f = freeze i8 poison
  ret i8 %f
}
define i8 @tgt_frozen_poison_is_any(i8 %x) {
  ret i8 7
}

; expect: refuted refuted
define i8 @src_any_is_not_seven(i8 %x) {
  ret i8 7
}
define i8 @tgt_any_is_not_seven(i8 %x) {
  %f = freeze i8 poison
  ret i8 %f
}

; expect: refuted refuted
define i8 @src_freeze_undef_is_fixed(i8 %x) {
  %f = freeze i8 undef
  ret i8 %f
}
define i8 @tgt_freeze_undef_is_fixed(i8 %x) {
  ret i8 undef
}

; expect: refuted refuted
define i8 @src_freeze_input_is_fixed(i8 %x) {
  %f = freeze i8 %x
  %r = sub i8 %f, %f
  ret i8 %r
}
define i8 @tgt_freeze_input_is_fixed(i8 %x) {
  %f = freeze i8 %x
  %g = freeze i8 %x
  %r = sub i8 %f, %g
  ret i8 %r
}

; expect: proved proved
define i8 @src_merge_freezes(i8 %x) {
  %f = freeze i8 %x
  %g = freeze i8 %x
  %r = sub i8 %f, %g
  ret i8 %r
}
define i8 @tgt_merge_freezes(i8 %x) {
  ret i8 0
}

; expect: proved proved
define i64 @src_push_freeze(i64 %x, i64 noundef %y) {
  %a = mul nsw i64 %x, %y
  %f = freeze i64 %a
  ret i64 %f
}
define i64 @tgt_push_freeze(i64 %x, i64 noundef %y) {
  %f = freeze i64 %x
  %a = mul i64 %f, %y
  ret i64 %a
}

; expect: refuted refuted
define i8 @src_push_freeze_keeping_flag(i8 %x) {
  %a = add nsw i8 %x, 1
  %f = freeze i8 %a
  ret i8 %f
}
define i8 @tgt_push_freeze_keeping_flag(i8 %x) {
  %f = freeze i8 %x
  %a = add nsw i8 %f, 1
  ret i8 %a
}

; expect: proved refuted
define i8 @src_double(i8 %x) {
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @tgt_double(i8 %x) {
  %r = add i8 %x, %x
  ret i8 %r
}

; expect: proved proved
define i8 @src_halve(i8 %x) {
  %r = add i8 %x, %x
  ret i8 %r
}
define i8 @tgt_halve(i8 %x) {
  %r = shl i8 %x, 1
  ret i8 %r
}

; expect: refuted refuted
define i8 @src_undef_twice(i8 %x) {
  ret i8 0
}
define i8 @tgt_undef_twice(i8 %x) {
  %u = add i8 undef, 0
  %r = xor i8 %u, %u
  ret i8 %r
}

; expect: refuted refuted
define i8 @src_undef_to_poison(i8 %x) {
  ret i8 undef
}
define i8 @tgt_undef_to_poison(i8 %x) {
  ret i8 poison
}

; expect: refuted refuted
define i8 @src_undef_to_input(i8 %x) {
  ret i8 undef
}
define i8 @tgt_undef_to_input(i8 %x) {
  ret i8 %x
}

; expect: refuted refuted
define i8 @src_masked_undef(i8 %x) {
  %r = and i8 undef, 15
  ret i8 %r
}
define i8 @tgt_masked_undef(i8 %x) {
  ret i8 undef
}

; expect: proved proved
define i8 @src_shifted_undef(i8 %x) {
  %r = add i8 undef, 15
  ret i8 %r
}
define i8 @tgt_shifted_undef(i8 %x) {
  ret i8 undef
}

; expect: proved proved
define i8 @src_divide_by_undef(i8 %x) {
  %r = udiv i8 %x, undef
  ret i8 %r
}
define i8 @tgt_divide_by_undef(i8 %x) {
  unreachable
}

; expect: refuted refuted
define i8 @src_branch_on_undef(i8 %x) {
  ret i8 0
}
define i8 @tgt_branch_on_undef(i8 %x) {
  br i1 undef, label %a, label %b
a:
  ret i8 0
b:
  ret i8 0
}

; expect: refuted refuted
define i8 @src_switch_on_some_undef(i8 %x) {
  ret i8 0
}
define i8 @tgt_switch_on_some_undef(i8 %x) {
  %u = and i8 undef, 1
  switch i8 %u, label %a []
a:
  ret i8 0
}

; expect: proved proved
define i8 @src_switch_on_no_undef(i8 %x) {
  ret i8 0
}
define i8 @tgt_switch_on_no_undef(i8 %x) {
  %u = or i8 undef, -1
  switch i8 %u, label %a []
a:
  ret i8 0
}

; expect: proved proved
define i8 @src_frozen_divisor(i8 %x) {
  %f = freeze i8 poison
  %r = udiv i8 1, %f
  ret i8 %r
}
define i8 @tgt_frozen_divisor(i8 %x) {
  unreachable
}

; expect: proved refuted
define i8 @src_bounded_is_not_fixed(i8 %x) {
  %o = or i8 %x, 1
  %d = udiv i8 1, %o
  %f = freeze i8 %x
  ret i8 %f
}
define i8 @tgt_bounded_is_not_fixed(i8 %x) {
  ret i8 %x
}

; expect: refuted refuted
define { i8, i1 } @src_frozen_fields({ i8, i1 } %s) {
  %f = freeze { i8, i1 } %s
  ret { i8, i1 } %f
}
define { i8, i1 } @tgt_frozen_fields({ i8, i1 } %s) {
  ret { i8, i1 } %s
}

; expect: proved proved
define { i8, i1 } @src_filled_fields(i8 %x) {
  %s = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %x, i8 0)
  ret { i8, i1 } %s
}
define { i8, i1 } @tgt_filled_fields(i8 %x) {
  %s = insertvalue { i8, i1 } { i8 undef, i1 false }, i8 %x, 0
  ret { i8, i1 } %s
}

; expect: refuted refuted
define { i8, i1 } @src_unfilled_field(i8 %x) {
  %s = insertvalue { i8, i1 } zeroinitializer, i8 %x, 0
  ret { i8, i1 } %s
}
define { i8, i1 } @tgt_unfilled_field(i8 %x) {
  %s = insertvalue { i8, i1 } undef, i8 %x, 0
  ret { i8, i1 } %s
}
