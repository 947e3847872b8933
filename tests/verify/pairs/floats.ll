; Each pair has its verdict without undef inputs, and then with them.

; expect: proved proved
define float @src_minus_zero_is_neutral(float noundef %x) {
  %r = fadd float %x, -0.0
  ret float %r
}
define float @tgt_minus_zero_is_neutral(float noundef %x) {
  ret float %x
}

; expect: refuted refuted
define float @src_arithmetic_may_change_a_nan(float noundef %x) {
  ret float %x
}
define float @tgt_arithmetic_may_change_a_nan(float noundef %x) {
  %r = fadd float %x, -0.0
  ret float %r
}

; expect: proved proved
define half @src_doubling(half noundef %x) {
  %r = fmul half %x, 2.0
  ret half %r
}
define half @tgt_doubling(half noundef %x) {
  %r = fadd half %x, %x
  ret half %r
}

; expect: refuted refuted
define half @src_sums_do_not_associate(half noundef %x, half noundef %y) {
  %sum = fadd nnan nsz half %x, %y
  %r = fsub nnan nsz half %sum, %y
  ret half %r
}
define half @tgt_sums_do_not_associate(half noundef %x, half noundef %y) {
  ret half %x
}

; expect: unknown unknown
define half @src_reassoc_is_not_refuted(half noundef %x, half noundef %y) {
  %sum = fadd reassoc nsz half %x, %y
  %r = fsub reassoc nsz half %sum, %y
  ret half %r
}
define half @tgt_reassoc_is_not_refuted(half noundef %x, half noundef %y) {
  ret half %x
}

; expect: unknown unknown
define half @src_new_licence_is_not_proved(half noundef %x, half noundef %y) {
  %r = fdiv half %x, %y
  ret half %r
}
define half @tgt_new_licence_is_not_proved(half noundef %x, half noundef %y) {
  %r = fdiv arcp half %x, %y
  ret half %r
}

; expect: unknown unknown
define half @src_rough_twin_is_not_proved(half noundef %x, half noundef %y, i1 noundef %c) {
  %rough = fdiv arcp half %x, %y
  %exact = fdiv half %x, %y
  %r = select i1 %c, half %rough, half %exact
  ret half %r
}
define half @tgt_rough_twin_is_not_proved(half noundef %x, half noundef %y, i1 noundef %c) {
  %r = fdiv arcp half %x, %y
  ret half %r
}

; expect: proved proved
define half @src_licence_may_be_dropped(half noundef %x, half noundef %y) {
  %r = fdiv arcp afn half %x, %y
  ret half %r
}
define half @tgt_licence_may_be_dropped(half noundef %x, half noundef %y) {
  %r = fdiv arcp half %x, %y
  ret half %r
}

; expect: refuted refuted
define half @src_minnum_may_give_a_nan(half noundef %x) {
  %r = call half @llvm.minimumnum.f16(half %x, half 1.0)
  ret half %r
}
define half @tgt_minnum_may_give_a_nan(half noundef %x) {
  %r = call half @llvm.minnum.f16(half %x, half 1.0)
  ret half %r
}

; expect: proved proved
define half @src_minnum_of_quiet_nans(half noundef nofpclass(snan) %x) {
  %r = call half @llvm.minimumnum.f16(half %x, half 1.0)
  ret half %r
}
define half @tgt_minnum_of_quiet_nans(half noundef nofpclass(snan) %x) {
  %r = call half @llvm.minnum.f16(half %x, half 1.0)
  ret half %r
}

; expect: refuted refuted
define double @src_new_nsz(double noundef %x) {
  %r = fneg double %x
  ret double %r
}
define double @tgt_new_nsz(double noundef %x) {
  %r = fneg nsz double %x
  ret double %r
}

; expect: refuted refuted
define float @src_new_nofpclass(float noundef %x) {
  ret float %x
}
define nofpclass(nsub) float @tgt_new_nofpclass(float noundef %x) {
  ret float %x
}

; expect: unknown unknown
define float @src_flushed_denormals(float noundef %x) "denormal-fp-math"="preserve-sign" {
  %r = fmul float %x, 1.0
  ret float %r
}
define float @tgt_flushed_denormals(float noundef %x) "denormal-fp-math"="preserve-sign" {
  ret float %x
}
