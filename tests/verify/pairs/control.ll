; Branches, attributes and assumptions. Each expectation is for --disable-undef-input, then for undef inputs.

declare i8 @llvm.ctpop.i8(i8)
declare void @llvm.assume(i1)

; expect: refuted refuted
define i8 @src_select_to_branch(i1 %c, i8 %x) {
  %r = select i1 %c, i8 %x, i8 0
  ret i8 %r
}
define i8 @tgt_select_to_branch(i1 %c, i8 %x) {
  br i1 %c, label %a, label %b
a:
  ret i8 %x
b:
  ret i8 0
}

; expect: proved proved
define i8 @src_branch_to_select(i1 %c, i8 %x) {
  br i1 %c, label %a, label %b
a:
  ret i8 %x
b:
  ret i8 0
}
define i8 @tgt_branch_to_select(i1 %c, i8 %x) {
  %r = select i1 %c, i8 %x, i8 0
  ret i8 %r
}

; expect: refuted refuted
define i1 @src_select_to_and(i1 %a, i1 %b) {
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}
define i1 @tgt_select_to_and(i1 %a, i1 %b) {
  %r = and i1 %a, %b
  ret i1 %r
}

; expect: refuted refuted
define i8 @src_hoist_division(i1 %c, i8 %x) {
  br i1 %c, label %a, label %b
a:
  %d = udiv i8 9, %x
  ret i8 %d
b:
  ret i8 0
}
define i8 @tgt_hoist_division(i1 %c, i8 %x) {
  %d = udiv i8 9, %x
  %r = select i1 %c, i8 %d, i8 0
  ret i8 %r
}

; expect: refuted refuted
define i8 @src_poison_dividend(i8 %x) {
  ret i8 0
}
define i8 @tgt_poison_dividend(i8 %x) {
  %o = or i8 %x, 1
  %d = sdiv i8 %o, -1
  ret i8 0
}

; expect: proved proved
define i8 @src_unreachable_arm(i1 %c, i8 %x) {
  br i1 %c, label %a, label %b
a:
  ret i8 %x
b:
  unreachable
}
define i8 @tgt_unreachable_arm(i1 %c, i8 %x) {
  ret i8 %x
}

; expect: refuted refuted
define i8 @src_new_unreachable(i1 %c, i8 %x) {
  br i1 %c, label %a, label %b
a:
  ret i8 %x
b:
  ret i8 poison
}
define i8 @tgt_new_unreachable(i1 %c, i8 %x) {
  br i1 %c, label %a, label %b
a:
  ret i8 %x
b:
  unreachable
}

; expect: proved proved
define i8 @src_switch_shared_target(i8 %x) {
  switch i8 %x, label %b [ i8 1, label %a i8 2, label %a i8 3, label %b ]
a:
  br label %b
b:
  %r = phi i8 [ 0, %0 ], [ 0, %0 ], [ 1, %a ]
  ret i8 %r
}
define i8 @tgt_switch_shared_target(i8 %x) {
  %d = add i8 %x, -1
  %c = icmp ult i8 %d, 2
  %r = zext i1 %c to i8
  ret i8 %r
}

; expect: refuted refuted
define i8 @src_switch_lost_case(i8 %x) {
  switch i8 %x, label %b [ i8 1, label %a i8 2, label %a ]
a:
  ret i8 1
b:
  ret i8 0
}
define i8 @tgt_switch_lost_case(i8 %x) {
  switch i8 %x, label %b [ i8 1, label %a ]
a:
  ret i8 1
b:
  ret i8 0
}

; expect: refuted refuted
define i8 @src_new_noundef_parameter(i8 %x) {
  ret i8 0
}
define i8 @tgt_new_noundef_parameter(i8 noundef %x) {
  ret i8 0
}

; expect: refuted refuted
define i8 @src_new_noundef_result(i8 %x) {
  ret i8 %x
}
define noundef i8 @tgt_new_noundef_result(i8 %x) {
  ret i8 %x
}

; expect: proved proved
define i8 @src_noundef_removes_freeze(i8 noundef %x) {
  %f = freeze i8 %x
  ret i8 %f
}
define i8 @tgt_noundef_removes_freeze(i8 noundef %x) {
  ret i8 %x
}

; expect: proved proved
define i8 @src_range_bounds(i8 range(i8 0, 16) %x) {
  %r = and i8 %x, 15
  ret i8 %r
}
define i8 @tgt_range_bounds(i8 range(i8 0, 16) %x) {
  ret i8 %x
}

; expect: refuted refuted
define i8 @src_range_is_only_poison(i8 range(i8 0, 16) %x) {
  %f = freeze i8 %x
  %r = and i8 %f, 15
  ret i8 %r
}
define i8 @tgt_range_is_only_poison(i8 range(i8 0, 16) %x) {
  %f = freeze i8 %x
  ret i8 %f
}

; expect: refuted refuted
define i8 @src_new_result_range(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %r
}
define range(i8 0, 8) i8 @tgt_new_result_range(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %r
}

; expect: proved proved
define i8 @src_true_call_range(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %r
}
define i8 @tgt_true_call_range(i8 %x) {
  %r = call range(i8 0, 9) i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %r
}

; expect: refuted refuted
define i8 @src_new_noundef_argument(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %r
}
define i8 @tgt_new_noundef_argument(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 noundef %x)
  ret i8 %r
}

; expect: refuted refuted
define i8 @src_assume_in_other_arm(i1 %c, i8 %x) {
  br i1 %c, label %a, label %b
a:
  %z = icmp eq i8 %x, 0
  call void @llvm.assume(i1 %z)
  br label %b
b:
  ret i8 %x
}
define i8 @tgt_assume_in_other_arm(i1 %c, i8 %x) {
  ret i8 0
}

; expect: refuted refuted
define i8 @src_new_assume(i1 %c, i8 %x) {
  ret i8 %x
}
define i8 @tgt_new_assume(i1 %c, i8 %x) {
  call void @llvm.assume(i1 %c)
  ret i8 %x
}

; expect: refuted refuted
define i8 @src_new_noreturn(i8 %x) {
  ret i8 0
}
define i8 @tgt_new_noreturn(i8 %x) noreturn {
  ret i8 0
}

; expect: proved proved
define i8 @src_dead_loop(i8 %x) {
  ret i8 %x
}
define i8 @tgt_dead_loop(i8 %x) {
  br i1 false, label %a, label %b
a:
  br label %a
b:
  ret i8 %x
}

; expect: refuted refuted
define i8 @src_new_loop(i1 %c, i8 %x) {
  ret i8 %x
}
define i8 @tgt_new_loop(i1 %c, i8 %x) {
  br i1 %c, label %a, label %b
a:
  br label %a
b:
  ret i8 %x
}
