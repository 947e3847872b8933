; True identities of multiplication, division and remainder at 32 and 64 bits.
; scripts/verify_figures.py counts how many of them each tool proves.

declare { i32, i1 } @llvm.umul.with.overflow.i32(i32, i32)
declare { i64, i1 } @llvm.umul.with.overflow.i64(i64, i64)

define i32 @src_urem_by_definition_i32(i32 %x, i32 %y) {
  %q = udiv i32 %x, %y
  %m = mul i32 %q, %y
  %r = sub i32 %x, %m
  ret i32 %r
}
define i32 @tgt_urem_by_definition_i32(i32 %x, i32 %y) {
  %r = urem i32 %x, %y
  ret i32 %r
}

define i32 @src_udiv_cancels_product_i32(i32 %x, i32 %y) {
  %m = mul nuw i32 %x, %y
  %r = udiv i32 %m, %y
  ret i32 %r
}
define i32 @tgt_udiv_cancels_product_i32(i32 %x, i32 %y) {
  ret i32 %x
}

define i32 @src_urem_of_product_i32(i32 %x, i32 %y) {
  %m = mul nuw i32 %x, %y
  %r = urem i32 %m, %y
  ret i32 %r
}
define i32 @tgt_urem_of_product_i32(i32 %x, i32 %y) {
  ret i32 0
}

define i32 @src_udiv_exact_undone_i32(i32 %x, i32 %y) {
  %q = udiv exact i32 %x, %y
  %r = mul i32 %q, %y
  ret i32 %r
}
define i32 @tgt_udiv_exact_undone_i32(i32 %x, i32 %y) {
  ret i32 %x
}

define i32 @src_udiv_twice_i32(i32 %x) {
  %q = udiv i32 %x, 7
  %r = udiv i32 %q, 9
  ret i32 %r
}
define i32 @tgt_udiv_twice_i32(i32 %x) {
  %r = udiv i32 %x, 63
  ret i32 %r
}

define i32 @src_urem_twice_i32(i32 %x, i32 %y) {
  %q = urem i32 %x, %y
  %r = urem i32 %q, %y
  ret i32 %r
}
define i32 @tgt_urem_twice_i32(i32 %x, i32 %y) {
  %r = urem i32 %x, %y
  ret i32 %r
}

define i32 @src_srem_by_definition_i32(i32 %x, i32 %y) {
  %q = sdiv i32 %x, %y
  %m = mul i32 %q, %y
  %r = sub i32 %x, %m
  ret i32 %r
}
define i32 @tgt_srem_by_definition_i32(i32 %x, i32 %y) {
  %r = srem i32 %x, %y
  ret i32 %r
}

define i32 @src_sdiv_cancels_product_i32(i32 %x, i32 %y) {
  %m = mul nsw i32 %x, %y
  %r = sdiv i32 %m, %y
  ret i32 %r
}
define i32 @tgt_sdiv_cancels_product_i32(i32 %x, i32 %y) {
  ret i32 %x
}

define i32 @src_srem_of_product_i32(i32 %x, i32 %y) {
  %m = mul nsw i32 %x, %y
  %r = srem i32 %m, %y
  ret i32 %r
}
define i32 @tgt_srem_of_product_i32(i32 %x, i32 %y) {
  ret i32 0
}

define i32 @src_sdiv_exact_undone_i32(i32 %x, i32 %y) {
  %q = sdiv exact i32 %x, %y
  %r = mul i32 %q, %y
  ret i32 %r
}
define i32 @tgt_sdiv_exact_undone_i32(i32 %x, i32 %y) {
  ret i32 %x
}

define i32 @src_sdiv_twice_i32(i32 %x) {
  %q = sdiv i32 %x, 7
  %r = sdiv i32 %q, 9
  ret i32 %r
}
define i32 @tgt_sdiv_twice_i32(i32 %x) {
  %r = sdiv i32 %x, 63
  ret i32 %r
}

define i32 @src_srem_twice_i32(i32 %x, i32 %y) {
  %q = srem i32 %x, %y
  %r = srem i32 %q, %y
  ret i32 %r
}
define i32 @tgt_srem_twice_i32(i32 %x, i32 %y) {
  %r = srem i32 %x, %y
  ret i32 %r
}

define i32 @src_distribute_i32(i32 %x, i32 %y, i32 %z) {
  %a = mul i32 %x, %z
  %b = mul i32 %y, %z
  %r = add i32 %a, %b
  ret i32 %r
}
define i32 @tgt_distribute_i32(i32 %x, i32 %y, i32 %z) {
  %s = add i32 %x, %y
  %r = mul i32 %s, %z
  ret i32 %r
}

define i32 @src_squares_i32(i32 %x, i32 %y) {
  %a = mul i32 %x, %x
  %b = mul i32 %y, %y
  %r = sub i32 %a, %b
  ret i32 %r
}
define i32 @tgt_squares_i32(i32 %x, i32 %y) {
  %s = add i32 %x, %y
  %d = sub i32 %x, %y
  %r = mul i32 %s, %d
  ret i32 %r
}

define i32 @src_common_factor_i32(i32 %x, i32 %y, i32 %z) {
  %a = mul nuw i32 %x, %z
  %b = mul nuw i32 %y, %z
  %r = udiv i32 %a, %b
  ret i32 %r
}
define i32 @tgt_common_factor_i32(i32 %x, i32 %y, i32 %z) {
  %r = udiv i32 %x, %y
  ret i32 %r
}

define i32 @src_udiv_by_reciprocal_i32(i32 %x) {
  %r = udiv i32 %x, 10
  ret i32 %r
}
define i32 @tgt_udiv_by_reciprocal_i32(i32 %x) {
  %w = zext i32 %x to i64
  %m = mul i64 %w, 3435973837
  %s = lshr i64 %m, 35
  %r = trunc i64 %s to i32
  ret i32 %r
}

define i1 @src_divisible_by_inverse_i32(i32 %x) {
  %m = urem i32 %x, 3
  %r = icmp eq i32 %m, 0
  ret i1 %r
}
define i1 @tgt_divisible_by_inverse_i32(i32 %x) {
  %m = mul i32 %x, -1431655765
  %r = icmp ule i32 %m, 1431655765
  ret i1 %r
}

define i1 @src_overflow_check_i32(i32 %x, i32 %y) {
  %m = mul i32 %x, %y
  %q = udiv i32 %m, %x
  %r = icmp ne i32 %q, %y
  ret i1 %r
}
define i1 @tgt_overflow_check_i32(i32 %x, i32 %y) {
  %s = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %x, i32 %y)
  %r = extractvalue { i32, i1 } %s, 1
  ret i1 %r
}

define i1 @src_quotient_is_zero_i32(i32 %x, i32 %y) {
  %q = udiv i32 %x, %y
  %r = icmp eq i32 %q, 0
  ret i1 %r
}
define i1 @tgt_quotient_is_zero_i32(i32 %x, i32 %y) {
  %r = icmp ult i32 %x, %y
  ret i1 %r
}

define i32 @src_rem_of_sum_i32(i32 %x, i32 %y) {
  %t = add nuw i32 %x, %y
  %r = urem i32 %t, 1000
  ret i32 %r
}
define i32 @tgt_rem_of_sum_i32(i32 %x, i32 %y) {
  %a = urem i32 %x, 1000
  %b = urem i32 %y, 1000
  %s = add i32 %a, %b
  %r = urem i32 %s, 1000
  ret i32 %r
}

define i64 @src_urem_by_definition_i64(i64 %x, i64 %y) {
  %q = udiv i64 %x, %y
  %m = mul i64 %q, %y
  %r = sub i64 %x, %m
  ret i64 %r
}
define i64 @tgt_urem_by_definition_i64(i64 %x, i64 %y) {
  %r = urem i64 %x, %y
  ret i64 %r
}

define i64 @src_udiv_cancels_product_i64(i64 %x, i64 %y) {
  %m = mul nuw i64 %x, %y
  %r = udiv i64 %m, %y
  ret i64 %r
}
define i64 @tgt_udiv_cancels_product_i64(i64 %x, i64 %y) {
  ret i64 %x
}

define i64 @src_urem_of_product_i64(i64 %x, i64 %y) {
  %m = mul nuw i64 %x, %y
  %r = urem i64 %m, %y
  ret i64 %r
}
define i64 @tgt_urem_of_product_i64(i64 %x, i64 %y) {
  ret i64 0
}

define i64 @src_udiv_exact_undone_i64(i64 %x, i64 %y) {
  %q = udiv exact i64 %x, %y
  %r = mul i64 %q, %y
  ret i64 %r
}
define i64 @tgt_udiv_exact_undone_i64(i64 %x, i64 %y) {
  ret i64 %x
}

define i64 @src_udiv_twice_i64(i64 %x) {
  %q = udiv i64 %x, 7
  %r = udiv i64 %q, 9
  ret i64 %r
}
define i64 @tgt_udiv_twice_i64(i64 %x) {
  %r = udiv i64 %x, 63
  ret i64 %r
}

define i64 @src_urem_twice_i64(i64 %x, i64 %y) {
  %q = urem i64 %x, %y
  %r = urem i64 %q, %y
  ret i64 %r
}
define i64 @tgt_urem_twice_i64(i64 %x, i64 %y) {
  %r = urem i64 %x, %y
  ret i64 %r
}

define i64 @src_srem_by_definition_i64(i64 %x, i64 %y) {
  %q = sdiv i64 %x, %y
  %m = mul i64 %q, %y
  %r = sub i64 %x, %m
  ret i64 %r
}
define i64 @tgt_srem_by_definition_i64(i64 %x, i64 %y) {
  %r = srem i64 %x, %y
  ret i64 %r
}

define i64 @src_sdiv_cancels_product_i64(i64 %x, i64 %y) {
  %m = mul nsw i64 %x, %y
  %r = sdiv i64 %m, %y
  ret i64 %r
}
define i64 @tgt_sdiv_cancels_product_i64(i64 %x, i64 %y) {
  ret i64 %x
}

define i64 @src_srem_of_product_i64(i64 %x, i64 %y) {
  %m = mul nsw i64 %x, %y
  %r = srem i64 %m, %y
  ret i64 %r
}
define i64 @tgt_srem_of_product_i64(i64 %x, i64 %y) {
  ret i64 0
}

define i64 @src_sdiv_exact_undone_i64(i64 %x, i64 %y) {
  %q = sdiv exact i64 %x, %y
  %r = mul i64 %q, %y
  ret i64 %r
}
define i64 @tgt_sdiv_exact_undone_i64(i64 %x, i64 %y) {
  ret i64 %x
}

define i64 @src_sdiv_twice_i64(i64 %x) {
  %q = sdiv i64 %x, 7
  %r = sdiv i64 %q, 9
  ret i64 %r
}
define i64 @tgt_sdiv_twice_i64(i64 %x) {
  %r = sdiv i64 %x, 63
  ret i64 %r
}

define i64 @src_srem_twice_i64(i64 %x, i64 %y) {
  %q = srem i64 %x, %y
  %r = srem i64 %q, %y
  ret i64 %r
}
define i64 @tgt_srem_twice_i64(i64 %x, i64 %y) {
  %r = srem i64 %x, %y
  ret i64 %r
}

define i64 @src_distribute_i64(i64 %x, i64 %y, i64 %z) {
  %a = mul i64 %x, %z
  %b = mul i64 %y, %z
  %r = add i64 %a, %b
  ret i64 %r
}
define i64 @tgt_distribute_i64(i64 %x, i64 %y, i64 %z) {
  %s = add i64 %x, %y
  %r = mul i64 %s, %z
  ret i64 %r
}

define i64 @src_squares_i64(i64 %x, i64 %y) {
  %a = mul i64 %x, %x
  %b = mul i64 %y, %y
  %r = sub i64 %a, %b
  ret i64 %r
}
define i64 @tgt_squares_i64(i64 %x, i64 %y) {
  %s = add i64 %x, %y
  %d = sub i64 %x, %y
  %r = mul i64 %s, %d
  ret i64 %r
}

define i64 @src_common_factor_i64(i64 %x, i64 %y, i64 %z) {
  %a = mul nuw i64 %x, %z
  %b = mul nuw i64 %y, %z
  %r = udiv i64 %a, %b
  ret i64 %r
}
define i64 @tgt_common_factor_i64(i64 %x, i64 %y, i64 %z) {
  %r = udiv i64 %x, %y
  ret i64 %r
}

define i64 @src_udiv_by_reciprocal_i64(i64 %x) {
  %r = udiv i64 %x, 10
  ret i64 %r
}
define i64 @tgt_udiv_by_reciprocal_i64(i64 %x) {
  %w = zext i64 %x to i128
  %m = mul i128 %w, 14757395258967641293
  %s = lshr i128 %m, 67
  %r = trunc i128 %s to i64
  ret i64 %r
}

define i1 @src_divisible_by_inverse_i64(i64 %x) {
  %m = urem i64 %x, 3
  %r = icmp eq i64 %m, 0
  ret i1 %r
}
define i1 @tgt_divisible_by_inverse_i64(i64 %x) {
  %m = mul i64 %x, -6148914691236517205
  %r = icmp ule i64 %m, 6148914691236517205
  ret i1 %r
}

define i1 @src_overflow_check_i64(i64 %x, i64 %y) {
  %m = mul i64 %x, %y
  %q = udiv i64 %m, %x
  %r = icmp ne i64 %q, %y
  ret i1 %r
}
define i1 @tgt_overflow_check_i64(i64 %x, i64 %y) {
  %s = call { i64, i1 } @llvm.umul.with.overflow.i64(i64 %x, i64 %y)
  %r = extractvalue { i64, i1 } %s, 1
  ret i1 %r
}

define i1 @src_quotient_is_zero_i64(i64 %x, i64 %y) {
  %q = udiv i64 %x, %y
  %r = icmp eq i64 %q, 0
  ret i1 %r
}
define i1 @tgt_quotient_is_zero_i64(i64 %x, i64 %y) {
  %r = icmp ult i64 %x, %y
  ret i1 %r
}

define i64 @src_rem_of_sum_i64(i64 %x, i64 %y) {
  %t = add nuw i64 %x, %y
  %r = urem i64 %t, 1000
  ret i64 %r
}
define i64 @tgt_rem_of_sum_i64(i64 %x, i64 %y) {
  %a = urem i64 %x, 1000
  %b = urem i64 %y, 1000
  %s = add i64 %a, %b
  %r = urem i64 %s, 1000
  ret i64 %r
}
