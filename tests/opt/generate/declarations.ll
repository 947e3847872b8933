%pair = type { i16, i32 }
%record = type { i8, [3 x i16], i32, %pair }

@g0 = global [32 x i8] zeroinitializer, align 8
@g1 = global [2 x %record] zeroinitializer, align 8

declare void @use(...) nounwind willreturn
declare void @stop(i1)
declare void @show(...) nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @halt(i1) memory(none)
declare ptr @touch(ptr)
declare void @poke(ptr captures(none)) nounwind willreturn memory(argmem: readwrite)
declare i32 @peek(ptr captures(none)) nounwind willreturn memory(argmem: read)
declare i32 @glance() nounwind willreturn memory(read)
declare i32 @pure(i32) nounwind willreturn memory(none)
declare i32 @memcmp(ptr captures(none), ptr captures(none), i64) nounwind willreturn memory(argmem: read)
declare i32 @bcmp(ptr captures(none), ptr captures(none), i64) nounwind willreturn memory(argmem: read)

!0 = !{}
!1 = !{!"types"}
!2 = !{!"first", !1, i64 0}
!3 = !{!"second", !1, i64 0}
!4 = !{i64 4}
!5 = !{!2, !2, i64 0}
!6 = !{!3, !3, i64 0}
!7 = !{i64 16}
!8 = !{i8 0, i8 100}
!10 = distinct !{!10}
!11 = distinct !{!11, !10}
!12 = !{!11}
!16 = !{i16 1, i16 -1}
!32 = !{i32 0, i32 -2147483648}
!64 = !{i64 1, i64 0}
