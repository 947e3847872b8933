//! IR that LLVM refuses gets status 2, and IR that it takes does not.

use crate::verify;

const PARAMETERS: &str = "i8 %x, i1 %c, float %f, ptr %p, <2 x i8> %v, {i8, i1} %s";
const TYPES: &str = "%opaque = type opaque %pair = type { i8, ptr }";
const REST: &str = "declare i8 @g(i8)\n@table = global [2 x i8] zeroinitializer\n";

fn llvm_takes(module: &str) -> bool {
    let assembler = duct::cmd!("llvm-as-22", "--disable-output").stdin_bytes(module);
    assembler.stderr_null().unchecked().run().unwrap().status.success()
}

/// `lines` stand on line 2 and on, with `; ` between them.
fn function(lines: &str) -> String {
    let lines = lines.replace("; ", "\n");
    format!(
        "{TYPES} define void @f({PARAMETERS}) personality ptr @g {{\n{lines}\nret void\n}}\n{REST}"
    )
}

#[track_caller]
fn refused(module: &str, parts: &[&str]) {
    assert!(!llvm_takes(module), "{module}");
    verify(&[module, module], &[]).expect(2, parts);
}

#[test]
fn a_wrong_instruction_is_named_with_its_line_and_cause() {
    for (line, cause) in [
        ("and nsw i8 %x, 1", "`and` does not take `nsw`"),
        ("add nsw nsw i8 %x, 1", "`nsw` appears twice"),
        ("addd i8 %x, 1", "`addd` is no instruction"),
        ("add nswe i8 %x, 1", "expected a type, found `nswe`"),
        ("add ptr %p, %p", "expected integers, found `ptr`"),
        ("add i256 %x, 1", "`%x` is of type i8, not i256"),
        ("fadd float %f, 1", "expected a constant of type float"),
        ("fadd float %f, 0x3FB999999999999A", "expected a constant of type float"),
        ("add i8 %x, null", "found `null`"),
        ("select nnan i1 %c, i8 %x, i8 0", "fast-math flags do not apply to i8"),
        ("select i1 %c, ptr %p, i8 %x", "expected `ptr`, found `i8`"),
        ("icmp oeq i8 %x, 0", "expected a predicate"),
        ("bitcast i8 %x to i16", "there is no `bitcast` from i8 to i16"),
        ("bitcast ptr %p to i64", "there is no `bitcast`"),
        ("ptrtoint i8 %x to i64", "there is no `ptrtoint`"),
        ("extractvalue [2 x i8] undef, 2", "has no field 2"),
        ("insertvalue {i8, i1} %s, i8 %x, 1", "expected `i1`, found `i8`"),
        ("shufflevector <2 x i8> %v, <2 x i8> %v, <2 x i8> %v", "a mask must be a constant"),
        ("extractelement i8 %x, i32 0", "expected a vector"),
        ("load i8, i8 %x", "expected a pointer"),
        ("load %opaque, ptr %p", "%opaque has no size"),
        ("load %missing, ptr %p", "`%missing` is not"),
        ("load i8, ptr addrspace(1) %p", "is of type ptr, not ptr addrspace(1)"),
        ("load i8, ptr addrspace(1) @table", "is not in address space 1"),
        ("load i8, ptr %p, align 3", "a power of two"),
        ("load atomic i8, ptr %p release, align 1", "expected one of"),
        ("load i8, ptr %p, !nonnull !{}", "`!nonnull` does not apply"),
        ("load i8, ptr %p, !range !{i16 0, i16 2}", "are not of i8"),
        ("load i8, ptr %p, !range !{i8 0, i8 5, i8 3, i8 9}", "malformed `!range`"),
        ("store [2 x i8] [i8 1], ptr %p", "needs 2 elements"),
        ("store i8 %x", "expected `,`"),
        ("getelementptr %pair, ptr %p, i32 0, i32 2", "no index into %pair"),
        ("getelementptr %pair, ptr %p, i32 0, i8 %x", "no index into %pair"),
        ("getelementptr nsw i8, ptr %p, i8 %x", "does not take `nsw`"),
        ("alloca void", "void has no size"),
        ("atomicrmw add ptr %p, float %f monotonic", "expected an integer"),
        ("cmpxchg ptr %p, i1 %c, i1 %c monotonic monotonic", "atomically"),
        ("call i8 @llvm.abs.i8(i8 %x)", "`llvm.abs` takes 2 arguments"),
        ("call i8 @llvm.abs.i8(i8 %x, i1 %c)", "must be a number"),
        ("call i8 @llvm.bswap.i8(i8 %x)", "do not fit `llvm.bswap`"),
        ("call i16 @llvm.umax.i8(i8 %x, i8 %x)", "do not fit `llvm.umax`"),
        ("call i8 @llvm.umaxx.i8(i8 %x, i8 %x)", "neither declared nor an intrinsic"),
        ("call void @llvm.lifetime.end(ptr %p)", "only an `alloca` has a lifetime"),
        ("call void @llvm.assume(i1 true) [\"align\"(ptr %p)]", "do not fit \"align\""),
        ("call i8 (i8) @g(i1 %c)", "the arguments do not fit i8 (i8)"),
        ("call i8 @g(i8 nonnull %x)", "`nonnull` does not apply to i8"),
        ("call i8 @g(i8 range(i16 0, 2) %x)", "`range` does not apply to i8"),
        ("call i8 @g(i8 range(i8 2, 2) %x)", "equal only if both are 0"),
        ("call i8 @g(i8 signext zeroext %x)", "exclude each other"),
        ("call nounwind i8 @g(i8 %x)", "does not apply to a result"),
        ("call i8 @g(i8 %x) memory(all)", "a kind of access"),
        ("call i8 @g(i8 %x) nounwinds", "found `nounwinds`"),
        ("store ptr @llvm.trap, ptr %p", "has no address"),
    ] {
        refused(&function(line), &["0.ll:2:", cause]);
    }
}

#[test]
fn wrong_control_flow_is_refused() {
    let invoke = "%r = invoke i8 @g(i8 0) to label %a unwind label %b";
    for (lines, cause) in [
        ("e: br label %a; a: add i8 0, 0; phi i8 [0, %e]", "only phis may stand before"),
        ("e: br label %a; a: phi i8 [0, %e], [1, %a]", "is no predecessor"),
        ("e: br i1 %c, label %a, label %a; a: phi i8 [0, %e]", "one value for each edge"),
        ("e: br i1 %c, label %a, label %a; a: phi i8 [0, %e], [1, %e]", "two different values"),
        ("e: br label %a; b: br label %a; a: phi i8 [0, %e]", "one value for each edge"),
        ("switch ptr %p, label %a []; a:", "expected an integer"),
        ("landingpad i8 cleanup", "0.ll:2:"),
        (&format!("{invoke}; a: ret void; b:"), "must unwind to a landing pad"),
        (&format!("{invoke}; a: ret void; b: landingpad i8 cleanup; add i8 %r, 1"), "may not have"),
    ] {
        refused(&function(lines), &[cause]);
    }
}

#[test]
fn wrong_headers_and_initializers_are_refused() {
    for (line, cause) in [
        ("declare void @f(i8 nouned)", "found `nouned`"),
        ("declare noalias i8 @f()", "`noalias` does not apply to i8"),
        ("declare i8 @f(ptr returned)", "the function returns i8"),
        ("declare void @f(void)", "no value has the type void"),
        ("declare void @f() #0 attributes #0 = { nonnull }", "does not apply to a function"),
        ("%t = { i8, i8 }", "expected `type`"),
        ("%t = type { void }", "no aggregate holds void"),
        ("!0 = !tuple{}", "expected a metadata node"),
        ("@g = global i8 1.0", "expected a constant of type i8"),
        ("@g = global [2 x i8] c\"abc\"", "is a [3 x i8]"),
        ("@g = global { i8 } { i16 0 }", "expected `i8`, found `i16`"),
        ("@g = global i8 ptrtoint (ptr @g to i64)", "is of type i64, not i8"),
    ] {
        refused(line, &["0.ll:1:", cause]);
    }
}

#[test]
fn unusual_but_valid_instructions_pass() {
    let module = function(
        "call i16 @g(ptr %p); call i8 @llvm.ctlz.i8(i8 %x, i1 0); load i8, i8* %p; \
         select fast i1 %c, [1 x float] undef, [1 x float] poison; fadd fp128 0xL0, undef; \
         getelementptr nuw inbounds %pair, ptr @table, <2 x i8> %v, <2 x i32> splat (i32 1); \
         store <{ i8, %pair }> <{ i8 u0xFF, %pair { i8 0, ptr getelementptr (i8, ptr @g, i8 1) } }>, ptr %p; \
         alloca target(\"spirv.Event\"), i8 %x, align 4; add <vscale x 2 x i999> splat (i999 1), undef; \
         call void asm sideeffect \"\", \"r\"(i8 %x) \"key\"=\"value\" [\"any\"(i8 %x)]; \
         load i8, ptr %p, !range !{i8 -9, i8 -3, i8 5, i8 -100}; fence syncscope(\"a\") acquire; \
         ret void; dead: %self = add i8 %self, 1",
    );
    assert!(llvm_takes(&module));
    verify(&[&module, &module], &[]).expect(0, &["1 unchanged"]);
}

#[test]
fn a_compiler_may_write_words_that_are_new() {
    let ident = "!llvm.ident = !{!0}\n!0 = !{!\"clang version 30.0.0\"}\n";
    let module = function("frobnicate i8 %x; call i8 @g(i8 shiny %x)") + ident;
    verify(&[&module, &module], &[]).expect(0, &["1 unchanged"]);
    refused(&(function("and nsw i8 %x, 1") + ident), &["does not take `nsw`"]);
}
