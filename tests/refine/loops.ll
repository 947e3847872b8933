; Loops without a bound.

; expect: proved
define void @src_rotate(ptr noundef %p, i32 noundef %n) {
e:
  br label %h
h:
  %i = phi i32 [ 0, %e ], [ %j, %b ]
  %c = icmp slt i32 %i, %n
  br i1 %c, label %b, label %x
b:
  %q = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 %i, ptr %q
  %j = add nsw i32 %i, 1
  br label %h
x:
  ret void
}
define void @tgt_rotate(ptr noundef %p, i32 noundef %n) {
e:
  %g = icmp sgt i32 %n, 0
  br i1 %g, label %b, label %x
b:
  %i = phi i32 [ 0, %e ], [ %j, %b ]
  %q = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 %i, ptr %q
  %j = add nsw i32 %i, 1
  %c = icmp slt i32 %j, %n
  br i1 %c, label %b, label %x
x:
  ret void
}

; expect: refuted
define void @src_rotate_without_guard(ptr noundef %p, i32 noundef %n) {
e:
  br label %h
h:
  %i = phi i32 [ 0, %e ], [ %j, %b ]
  %c = icmp slt i32 %i, %n
  br i1 %c, label %b, label %x
b:
  %q = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 %i, ptr %q
  %j = add nsw i32 %i, 1
  br label %h
x:
  ret void
}
define void @tgt_rotate_without_guard(ptr noundef %p, i32 noundef %n) {
e:
  br label %b
b:
  %i = phi i32 [ 0, %e ], [ %j, %b ]
  %q = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 %i, ptr %q
  %j = add nsw i32 %i, 1
  %c = icmp slt i32 %j, %n
  br i1 %c, label %b, label %x
x:
  ret void
}

; expect: refuted
define void @src_one_more_trip(ptr noundef %p, i32 noundef %n) {
e:
  br label %h
h:
  %i = phi i32 [ 0, %e ], [ %j, %b ]
  %c = icmp slt i32 %i, %n
  br i1 %c, label %b, label %x
b:
  %q = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 %i, ptr %q
  %j = add nsw i32 %i, 1
  br label %h
x:
  ret void
}
define void @tgt_one_more_trip(ptr noundef %p, i32 noundef %n) {
e:
  br label %h
h:
  %i = phi i32 [ 0, %e ], [ %j, %b ]
  %c = icmp sle i32 %i, %n
  br i1 %c, label %b, label %x
b:
  %q = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 %i, ptr %q
  %j = add nsw i32 %i, 1
  br label %h
x:
  ret void
}

; expect: proved
define void @src_widen(ptr noundef %p, i32 noundef %n) {
e:
  %g = icmp sgt i32 %n, 0
  br i1 %g, label %b, label %x
b:
  %i = phi i32 [ 0, %e ], [ %j, %b ]
  %q = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 %i, ptr %q
  %j = add nsw i32 %i, 1
  %c = icmp slt i32 %j, %n
  br i1 %c, label %b, label %x
x:
  ret void
}
define void @tgt_widen(ptr noundef %p, i32 noundef %n) {
e:
  %m = zext i32 %n to i64
  %g = icmp sgt i32 %n, 0
  br i1 %g, label %b, label %x
b:
  %i = phi i64 [ 0, %e ], [ %j, %b ]
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  %t = trunc i64 %i to i32
  store i32 %t, ptr %q
  %j = add nuw nsw i64 %i, 1
  %c = icmp ne i64 %j, %m
  br i1 %c, label %b, label %x
x:
  ret void
}

; expect: proved
define void @src_hoist(ptr noundef %p, i32 noundef %n) {
e:
  %q = getelementptr i8, ptr %p, i64 2
  br label %b
b:
  %i = phi i32 [ 0, %e ], [ %j, %b ]
  %v = load i16, ptr %p, align 1
  %w = xor i16 %v, 257
  store i16 %w, ptr %q, align 1
  %j = add i32 %i, 1
  %c = icmp ult i32 %j, %n
  br i1 %c, label %b, label %x
x:
  ret void
}
define void @tgt_hoist(ptr noundef %p, i32 noundef %n) {
e:
  %q = getelementptr i8, ptr %p, i64 2
  %v = load i16, ptr %p, align 1
  br label %b
b:
  %i = phi i32 [ 0, %e ], [ %j, %b ]
  %w = xor i16 %v, 257
  store i16 %w, ptr %q, align 1
  %j = add i32 %i, 1
  %c = icmp ult i32 %j, %n
  br i1 %c, label %b, label %x
x:
  ret void
}

; expect: refuted
define void @src_hoist_past_overlap(ptr noundef %p, i32 noundef %n) {
e:
  %q = getelementptr i8, ptr %p, i64 1
  br label %b
b:
  %i = phi i32 [ 0, %e ], [ %j, %b ]
  %v = load i16, ptr %p, align 1
  %w = xor i16 %v, 257
  store i16 %w, ptr %q, align 1
  %j = add i32 %i, 1
  %c = icmp ult i32 %j, %n
  br i1 %c, label %b, label %x
x:
  ret void
}
define void @tgt_hoist_past_overlap(ptr noundef %p, i32 noundef %n) {
e:
  %q = getelementptr i8, ptr %p, i64 1
  %v = load i16, ptr %p, align 1
  br label %b
b:
  %i = phi i32 [ 0, %e ], [ %j, %b ]
  %w = xor i16 %v, 257
  store i16 %w, ptr %q, align 1
  %j = add i32 %i, 1
  %c = icmp ult i32 %j, %n
  br i1 %c, label %b, label %x
x:
  ret void
}

; expect: unknown
define void @src_wrong_on_a_late_trip(ptr noundef %p, i32 noundef %n) {
e:
  br label %b
b:
  %i = phi i32 [ 0, %e ], [ %j, %b ]
  store i32 %i, ptr %p
  %j = add i32 %i, 1
  %c = icmp ult i32 %j, %n
  br i1 %c, label %b, label %x
x:
  ret void
}
define void @tgt_wrong_on_a_late_trip(ptr noundef %p, i32 noundef %n) {
e:
  br label %b
b:
  %i = phi i32 [ 0, %e ], [ %j, %b ]
  %l = and i32 %i, 65535
  store i32 %l, ptr %p
  %j = add i32 %i, 1
  %c = icmp ult i32 %j, %n
  br i1 %c, label %b, label %x
x:
  ret void
}

; expect: proved
define i32 @src_closed_form(i32 noundef %n) {
e:
  br label %b
b:
  %i = phi i32 [ 0, %e ], [ %j, %b ]
  %j = add nuw i32 %i, 1
  %c = icmp ult i32 %i, %n
  br i1 %c, label %b, label %x
x:
  ret i32 %i
}
define i32 @tgt_closed_form(i32 noundef %n) {
  ret i32 %n
}

; expect: unknown
define void @src_delete_endless(ptr noundef %p, i32 noundef %n) {
e:
  br label %b
b:
  %i = phi i32 [ %n, %e ], [ %j, %b ]
  %j = add i32 %i, 2
  %c = icmp ne i32 %j, 0
  br i1 %c, label %b, label %x
x:
  ret void
}
define void @tgt_delete_endless(ptr noundef %p, i32 noundef %n) {
  ret void
}

; expect: proved
define void @src_delete_promised(ptr noundef %p, i32 noundef %n) mustprogress {
e:
  br label %b
b:
  %i = phi i32 [ %n, %e ], [ %j, %b ]
  %j = add i32 %i, 2
  %c = icmp ne i32 %j, 0
  br i1 %c, label %b, label %x
x:
  ret void
}
define void @tgt_delete_promised(ptr noundef %p, i32 noundef %n) mustprogress {
  ret void
}

; expect: unknown
define void @src_make_endless(ptr noundef %p, i32 noundef %n) {
  ret void
}
define void @tgt_make_endless(ptr noundef %p, i32 noundef %n) {
e:
  br label %b
b:
  %i = phi i32 [ %n, %e ], [ %j, %b ]
  %j = add i32 %i, 2
  %c = icmp ne i32 %j, 0
  br i1 %c, label %b, label %x
x:
  ret void
}

; The load has moved across the header's phi.
; expect: proved
define i32 @src_walks_a_list(ptr %head) {
entry:
  %first = load ptr, ptr %head
  br label %loop
loop:
  %node = phi ptr [ %first, %entry ], [ %next, %body ]
  %count = phi i32 [ 0, %entry ], [ %more, %body ]
  %ends = icmp eq ptr %node, null
  br i1 %ends, label %done, label %body
body:
  %more = add i32 %count, 1
  %next = load ptr, ptr %node
  br label %loop
done:
  ret i32 %count
}
define i32 @tgt_walks_a_list(ptr %head) {
entry:
  br label %loop
loop:
  %link = phi ptr [ %head, %entry ], [ %node, %body ]
  %count = phi i32 [ 0, %entry ], [ %more, %body ]
  %node = load ptr, ptr %link
  %ends = icmp eq ptr %node, null
  br i1 %ends, label %done, label %body
body:
  %more = add i32 %count, 1
  br label %loop
done:
  ret i32 %count
}
