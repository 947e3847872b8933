; Vectors. Each expectation is for --disable-undef-input, then for undef inputs.

; expect: proved proved
define <2 x i8> @src_lanes(<2 x i8> %x) {
  %r = mul <2 x i8> %x, <i8 2, i8 8>
  ret <2 x i8> %r
}
define <2 x i8> @tgt_lanes(<2 x i8> %x) {
  %r = shl <2 x i8> %x, <i8 1, i8 3>
  ret <2 x i8> %r
}

; expect: refuted refuted
define <3 x i8> @src_last_lane_differs(<3 x i8> %x) {
  %r = mul <3 x i8> %x, <i8 2, i8 2, i8 8>
  ret <3 x i8> %r
}
define <3 x i8> @tgt_last_lane_differs(<3 x i8> %x) {
  %r = shl <3 x i8> %x, splat (i8 1)
  ret <3 x i8> %r
}

; expect: proved proved
define <2 x i8> @src_poison_lane_filled(<2 x i8> %x) {
  %r = shufflevector <2 x i8> %x, <2 x i8> poison, <2 x i32> <i32 0, i32 poison>
  ret <2 x i8> %r
}
define <2 x i8> @tgt_poison_lane_filled(<2 x i8> %x) {
  ret <2 x i8> %x
}

; expect: refuted refuted
define <2 x i8> @src_poison_lane_made(<2 x i8> %x) {
  ret <2 x i8> %x
}
define <2 x i8> @tgt_poison_lane_made(<2 x i8> %x) {
  %r = add <2 x i8> %x, <i8 0, i8 poison>
  ret <2 x i8> %r
}

; expect: refuted refuted
define <2 x i8> @src_cast_spreads_poison(<2 x i8> %x) {
  ret <2 x i8> %x
}
define <2 x i8> @tgt_cast_spreads_poison(<2 x i8> %x) {
  %a = bitcast <2 x i8> %x to i16
  %r = bitcast i16 %a to <2 x i8>
  ret <2 x i8> %r
}

; expect: proved proved
define i8 @src_low_lane(i16 %x) {
  %a = bitcast i16 %x to <2 x i8>
  %r = extractelement <2 x i8> %a, i32 0
  ret i8 %r
}
define i8 @tgt_low_lane(i16 %x) {
  %r = trunc i16 %x to i8
  ret i8 %r
}

; expect: refuted refuted
define i8 @src_unread_lane_divides(<2 x i8> %x) {
  %a = extractelement <2 x i8> %x, i32 0
  %r = udiv i8 9, %a
  ret i8 %r
}
define i8 @tgt_unread_lane_divides(<2 x i8> %x) {
  %a = udiv <2 x i8> splat (i8 9), %x
  %r = extractelement <2 x i8> %a, i32 0
  ret i8 %r
}

; expect: refuted refuted
define <2 x i8> @src_index_past_the_end(<2 x i8> %x, i8 %i) {
  ret <2 x i8> zeroinitializer
}
define <2 x i8> @tgt_index_past_the_end(<2 x i8> %x, i8 %i) {
  %r = insertelement <2 x i8> zeroinitializer, i8 0, i8 %i
  ret <2 x i8> %r
}

; expect: proved refuted
define i8 @src_copies_of_a_lane(<2 x i8> %x) {
  %a = extractelement <2 x i8> %x, i32 0
  %r = and i8 %a, 0
  ret i8 %r
}
define i8 @tgt_copies_of_a_lane(<2 x i8> %x) {
  %a = shufflevector <2 x i8> %x, <2 x i8> poison, <2 x i32> <i32 0, i32 0>
  %r = call i8 @llvm.vector.reduce.xor.v2i8(<2 x i8> %a)
  ret i8 %r
}

; expect: proved refuted
define <2 x i8> @src_one_condition_for_all(i1 %c) {
  %r = select i1 %c, <2 x i8> splat (i8 1), <2 x i8> zeroinitializer
  ret <2 x i8> %r
}
define <2 x i8> @tgt_one_condition_for_all(i1 %c) {
  %a = insertelement <2 x i1> poison, i1 %c, i32 0
  %b = shufflevector <2 x i1> %a, <2 x i1> poison, <2 x i32> <i32 0, i32 0>
  %r = zext <2 x i1> %b to <2 x i8>
  ret <2 x i8> %r
}

; expect: proved proved
define <2 x i8> @src_frozen_lanes() {
  %r = freeze <2 x i8> <i8 1, i8 poison>
  ret <2 x i8> %r
}
define <2 x i8> @tgt_frozen_lanes() {
  ret <2 x i8> <i8 1, i8 7>
}

; expect: proved proved
define <4 x i32> @src_shift_by_a_register(<4 x i32> %x) {
  %r = call <4 x i32> @llvm.x86.sse2.psra.d(<4 x i32> %x, <4 x i32> <i32 0, i32 1, i32 0, i32 0>)
  ret <4 x i32> %r
}
define <4 x i32> @tgt_shift_by_a_register(<4 x i32> %x) {
  %r = ashr <4 x i32> %x, splat (i32 31)
  ret <4 x i32> %r
}

; expect: refuted refuted
define <4 x i32> @src_shift_reads_64_bits(<4 x i32> %x) {
  %r = call <4 x i32> @llvm.x86.sse2.psrl.d(<4 x i32> %x, <4 x i32> splat (i32 1))
  ret <4 x i32> %r
}
define <4 x i32> @tgt_shift_reads_64_bits(<4 x i32> %x) {
  %r = lshr <4 x i32> %x, splat (i32 1)
  ret <4 x i32> %r
}
