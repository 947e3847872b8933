//! The lane-wise intrinsics, the approximate functions, and the forms for machines.

use crate::support::{STAYS, check, check_with, machine_code, module, optimize};

const IR: &str = "--cost ir --mcpu gfx1030";

#[test]
fn bit_fields() {
    check(
        IR,
        &[
            ("%r = call i32 @.sbfe.i32(i32 %a, i32 %b, i32 32); ret i32 %r", "ret i32 0"),
            ("%r = call i32 @.sbfe.i32(i32 %a, i32 24, i32 20); ret i32 %r", "ashr i32 %a, 24"),
            ("%r = call i64 @.ubfe.i64(i64 %l, i32 40, i32 24); ret i64 %r", "lshr i64 %l, 40"),
            ("%r = call i32 @.ubfe.i32(i32 %a, i32 0, i32 8); ret i32 %r", "and i32 %a, 255"),
            (
                "%r = call i32 @.ubfe.i32(i32 %a, i32 37, i32 %b); ret i32 %r",
                "(i32 %a, i32 5, i32 %b)",
            ),
            (
                "%m = and i32 %b, 63; %r = call i32 @.ubfe.i32(i32 %a, i32 3, i32 %m); ret i32 %r",
                "i32 3, i32 %b)",
            ),
            (
                "%m = lshr i32 %a, 4; %r = call i32 @.ubfe.i32(i32 %m, i32 3, i32 5); ret i32 %r",
                "(i32 %a, i32 7, i32 5)",
            ),
            (
                "%m = and i32 %b, 15; %r = call i32 @.ubfe.i32(i32 %a, i32 3, i32 %m); ret i32 %r",
                STAYS,
            ),
            ("%r = call i32 @.ubfe.i32(i32 %a, i32 20, i32 11); ret i32 %r", STAYS),
            ("%r = call i32 @.sbfe.i32(i32 %a, i32 0, i32 8); ret i32 %r", STAYS),
        ],
    );
}

#[test]
fn medians() {
    check(
        IR,
        &[
            (
                "%r = call float @.fmed3.f32(float %x, float %y, float QNAN); ret float %r",
                "@llvm.minnum.f32(float %x, float %y)",
            ),
            // `minnum` could give a NaN for a signalling %x, where the hardware gives %y.
            (
                "%r = call float @.fmed3.f32(float %x, float QNAN, float %y); ret float %r",
                "@llvm.minimumnum.f32(float %x, float %y)",
            ),
            (
                "%r = call float @.fmed3.f32(float SNAN, float %x, float %y); ret float %r",
                "ret float %y",
            ),
            (
                "%r = call nnan float @.fmed3.f32(float %x, float %y, float 0x7FF0000000000000); ret float %r",
                "@llvm.maxnum.f32",
            ),
            // Of two NaNs and infinity the median is infinity.
            (
                "%r = call float @.fmed3.f32(float %x, float %y, float 0x7FF0000000000000); ret float %r",
                STAYS,
            ),
            ("%r = call float @.fmed3.f32(float %x, float 0.0, float 1.0); ret float %r", STAYS),
        ],
    );
    let signalling = "%r = call float @.fmed3.f32(float SNAN, float %x, float %y); ret float %r";
    check_with(
        IR,
        "\"amdgpu-ieee\"=\"false\"",
        &[(signalling, "@llvm.minimumnum.f32(float %x, float %y)")],
    );
    check("--cost ir --mcpu gfx1200", &[(signalling, "@llvm.minimumnum.f32(float %x, float %y)")]);
    let halves = "%v = fpext half %h to float; %w = fpext half %g to float; \
        %r = call float @.fmed3.f32(float %v, float %w, float 2.0); ret float %r";
    check(IR, &[(halves, "@.fmed3.f16(half %h, half %g, half 0xH4000)")]);
    check("--cost ir --mcpu gfx803", &[(halves, STAYS)]);
}

#[test]
fn classes() {
    let zero = "%r = call i1 @.class.f32(float %x, i32 96); ret i1 %r";
    check(
        IR,
        &[
            ("%r = call i1 @.class.f64(double %d, i32 3); ret i1 %r", "fcmp uno double %d"),
            ("%r = call i1 @.class.f16(half %h, i32 -1); ret i1 %r", "ret i1 true"),
            (
                "%r = call i1 @.class.f32(float %x, i32 1025); ret i1 %r",
                "@llvm.is.fpclass.f32(float %x, i32 1)",
            ),
            (zero, "fcmp oeq float %x, 0.0"),
            ("%r = call i1 @.class.f32(float %x, i32 %a); ret i1 %r", STAYS),
        ],
    );
    check_with(
        IR,
        "\"denormal-fp-math-f32\"=\"preserve-sign\"",
        &[(zero, "@llvm.is.fpclass.f32(float %x, i32 96)")],
    );
    check(
        "--cost ir --mcpu gfx1030 --llvm-version 14",
        &[("%r = call i1 @.class.f32(float %x, i32 1); ret i1 %r", STAYS)],
    );
}

#[test]
fn conversions_and_parts() {
    let fraction = "%r = call float @.fract.f32(float -1.25); ret float %r";
    let infinite = "%r = call i32 @.frexp.exp.i32.f32(float 0x7FF0000000000000); ret i32 %r";
    check(
        IR,
        &[
            (
                "%r = call <2 x i16> @.cvt.pk.i16(i32 70000, i32 -40000); ret <2 x i16> %r",
                "<i16 32767, i16 -32768>",
            ),
            (
                "%r = call <2 x i16> @.cvt.pk.u16(i32 -1, i32 7); ret <2 x i16> %r",
                "<i16 -1, i16 7>",
            ),
            (
                "%r = call <2 x i16> @.cvt.pknorm.i16(float 3.0, float -1.0); ret <2 x i16> %r",
                "<i16 32767, i16 -32767>",
            ),
            (
                "%r = call <2 x i16> @.cvt.pknorm.u16(float -0.5, float 1.0); ret <2 x i16> %r",
                "<i16 0, i16 -1>",
            ),
            ("%r = call <2 x i16> @.cvt.pknorm.u16(float 0.5, float 1.0); ret <2 x i16> %r", STAYS),
            (
                "%v = fpext half %h to float; %r = call <2 x half> @.cvt.pkrtz(float %v, float 1.0); ret <2 x half> %r",
                "insertelement <2 x half> <half poison, half 0xH3C00>, half %h, i64 0",
            ),
            ("%r = call <2 x half> @.cvt.pkrtz(float %x, float 1.0); ret <2 x half> %r", STAYS),
            (
                "%v = call half @.frexp.mant.f16(half %h); %r = call half @.frexp.mant.f16(half %v); ret half %r",
                "ret half %v",
            ),
            (fraction, "ret float 7.500000e-01"),
            (infinite, "ret i32 0"),
        ],
    );
    check("--cost ir --mcpu gfx600", &[(fraction, STAYS), (infinite, STAYS)]);
}

#[test]
fn legacy_products() {
    let by_zero = "%r = call float @.fmul.legacy(float -0.0, float %x); ret float %r";
    let by_three = "%r = call float @.fmul.legacy(float %x, float 3.0); ret float %r";
    check(
        IR,
        &[
            (by_zero, "ret float 0.0"),
            // A plain product would be -0 for an %x of -0.
            (by_three, "@llvm.fma.f32(float %x, float 3.000000e+00, float 0.000000e+00)"),
            (
                "%r = call nsz float @.fmul.legacy(float %x, float 3.0); ret float %r",
                "fmul nsz float %x, 3.0",
            ),
            (
                "%r = call float @.fma.legacy(float %x, float 0.0, float %z); ret float %r",
                "fadd float %z, 0.0",
            ),
            (
                "%r = call float @.fma.legacy(float %x, float 3.0, float %z); ret float %r",
                "@llvm.fma.f32",
            ),
            (
                "%r = call float @.fmul.legacy(float %x, float 0x7FF0000000000000); ret float %r",
                STAYS,
            ),
            ("%r = call float @.fma.legacy(float %x, float %y, float %z); ret float %r", STAYS),
        ],
    );
    check_with(
        IR,
        "\"denormal-fp-math-f32\"=\"preserve-sign\"",
        &[(by_zero, "ret float 0.0"), (by_three, STAYS)],
    );
    check_with(
        IR,
        "strictfp",
        &[("%r = call float @.fmul.legacy(float 2.0, float 3.0) strictfp; ret float %r", STAYS)],
    );
}

#[test]
fn approximate_functions() {
    let root = |inner: &str, outer: &str| {
        format!(
            "%v = call {inner}(float %x); %r = call {outer} float @.rcp.f32(float %v); ret float %r"
        )
    };
    check(
        IR,
        &[
            ("%r = call double @.rcp.f64(double -16.0); ret double %r", "ret double -6.250000e-02"),
            ("%r = call float @.sqrt.f32(float 6.25); ret float %r", "ret float 2.500000e+00"),
            ("%r = call half @.rsq.f16(half 4.0); ret half %r", "ret half 0xH3800"),
            ("%r = call float @.rsq.f32(float -0.0); ret float %r", "ret float 0xFFF0000000000000"),
            ("%r = call float @.sqrt.f32(float -1.0); ret float %r", "ret float QNAN"),
            ("%r = call float @.log.f32(float 0.125); ret float %r", "ret float -3.0"),
            ("%r = call float @.exp2.f32(float -2.0); ret float %r", "ret float 2.500000e-01"),
            ("%r = call float @.exp2.f32(float 0x36A0000000000000); ret float %r", "ret float 1.0"),
            ("%r = call half @.sqrt.f16(half %h); ret half %r", "@llvm.sqrt.f16"),
            ("%r = call float @.rcp.f32(float 3.0); ret float %r", STAYS),
            ("%r = call float @.rcp.f32(float 0x47E0000000000000); ret float %r", STAYS),
            ("%r = call float @.sqrt.f32(float 2.0); ret float %r", STAYS),
            ("%r = call float @.rsq.f32(float 9.0); ret float %r", STAYS),
            ("%r = call float @.log.f32(float 3.0); ret float %r", STAYS),
            ("%r = call float @.exp2.f32(float 0.5); ret float %r", STAYS),
            ("%r = call float @.exp2.f32(float -127.0); ret float %r", STAYS),
            (
                &root("contract float @.sqrt.f32", "contract nnan"),
                "call contract float @.rsq.f32(float %x)",
            ),
            (&root("contract afn float @llvm.sqrt.f32", "contract"), "@.rsq.f32(float %x)"),
            (&root("contract float @llvm.sqrt.f32", "contract"), STAYS),
            (&root("float @.sqrt.f32", "contract"), STAYS),
            (&root("contract float @.sqrt.f32", "afn"), STAYS),
            ("%r = call i1 @.is.private(ptr null); ret i1 %r", "ret i1 false"),
            ("%q = inttoptr i64 %l to ptr; %r = call i1 @.is.shared(ptr %q); ret i1 %r", STAYS),
        ],
    );
}

const FIELD: &str = "%v = lshr i32 %a, %b; %w = shl i32 1, %uniform; %m = add i32 %w, -1; %r = and i32 %v, %m; ret i32 %r";
const CLAMP: &str = "%v = call float @llvm.maxnum.f32(float %x, float 2.0); %r = call float @llvm.minnum.f32(float %v, float 4.0); ret float %r";

#[test]
fn forms_shorten_the_machine_code() {
    let signed =
        "%v = ashr i32 %a, %b; %w = trunc i32 %v to i8; %r = sext i8 %w to i32; ret i32 %r";
    let selects = "%c = fcmp nnan ogt float %x, -1.0; %v = select i1 %c, float %x, float -1.0; \
        %e = fcmp olt float %v, 4.0; %r = select i1 %e, float %v, float 4.0; ret float %r";
    let bits = "%c = fcmp olt float %x, %y; %v = bitcast float %x to i32; %w = bitcast float %y to i32; \
        %r = select i1 %c, i32 %v, i32 %w; ret i32 %r";
    let negated = "%c = fcmp olt float %x, %y; %v = fneg float %x; %w = fneg float %y; \
        %r = select i1 %c, float %v, float %w; ret float %r";
    for (cpu, body, instruction) in [
        ("gfx1030", FIELD, "v_bfe_u32"),
        ("gfx1030", signed, "v_bfe_i32"),
        ("gfx1030", CLAMP, "v_med3_f32"),
        ("gfx90a", selects, "v_med3_f32"),
        ("gfx700", bits, "v_min_legacy_f32"),
        ("gfx700", negated, "v_max_legacy_f32"),
    ] {
        let (flags, input) = (format!("--mcpu={cpu}"), module("", [body]));
        let [before, after] =
            [&input, &optimize(&flags, &input)].map(|it| machine_code(&flags, it).remove(0));
        assert!(
            after.len() < before.len() && after.iter().any(|it| it.starts_with(instruction)),
            "{before:?}\n{after:?}"
        );
    }
}

#[test]
fn forms_need_a_proof_and_a_machine_cost() {
    // For a NaN this gives 4, and the median gives 2.
    let reversed = "%v = call float @llvm.minnum.f32(float %x, float 4.0); %r = call float @llvm.maxnum.f32(float %v, float 2.0); ret float %r";
    // Above an offset of 24 the field's sign is a zero that was shifted in.
    let unsigned =
        "%v = lshr i32 %a, %b; %w = trunc i32 %v to i8; %r = sext i8 %w to i32; ret i32 %r";
    for (flags, bodies) in [("--mcpu gfx1030", [reversed, unsigned]), (IR, [FIELD, CLAMP])] {
        assert!(!optimize(flags, &module("", bodies)).contains("llvm.amdgcn"), "{flags}");
    }
}
