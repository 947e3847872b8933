; RUN: %peepsat opt %s --mtriple x86_64 --mcpu x86-64-v3 | FileCheck %s --check-prefixes CHECK,POP,CLZ
; RUN: %peepsat opt %s --mtriple x86_64 | FileCheck %s --check-prefixes CHECK,NOPOP,CLZ
; RUN: %peepsat opt %s --mtriple aarch64 | FileCheck %s --check-prefixes CHECK,POP,CLZ
; RUN: %peepsat opt %s --mtriple riscv64 --mattr +zbb --cost size | FileCheck %s --check-prefixes CHECK,POP,CLZ
; RUN: %peepsat opt %s --mtriple riscv64 | FileCheck %s --check-prefixes CHECK,NOPOP,NOCLZ
; RUN: %peepsat opt %s --mtriple bpf | FileCheck %s --check-prefixes CHECK,NOPOP,NOCLZ

; CHECK-LABEL: @ones(
; POP: @llvm.ctpop
; NOPOP: %bits = phi
define i32 @ones(i32 %x) {
entry:
  %enters = icmp ne i32 %x, 0
  br i1 %enters, label %loop, label %out
loop:
  %bits = phi i32 [ %x, %entry ], [ %rest, %loop ]
  %n = phi i32 [ 0, %entry ], [ %more, %loop ]
  %less = add i32 %bits, -1
  %rest = and i32 %bits, %less
  %more = add nsw i32 %n, 1
  %again = icmp ne i32 %rest, 0
  br i1 %again, label %loop, label %out
out:
  %r = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %r
}

; CHECK-LABEL: @length(
; CLZ: @llvm.ctlz
; NOCLZ: %bits = phi
define i32 @length(i32 %x) {
entry:
  %enters = icmp ne i32 %x, 0
  br i1 %enters, label %loop, label %out
loop:
  %bits = phi i32 [ %x, %entry ], [ %rest, %loop ]
  %n = phi i32 [ 0, %entry ], [ %more, %loop ]
  %rest = lshr i32 %bits, 1
  %more = add nsw i32 %n, 1
  %again = icmp ne i32 %rest, 0
  br i1 %again, label %loop, label %out
out:
  %r = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %r
}
