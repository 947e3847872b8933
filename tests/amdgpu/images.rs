//! Images, buffers and exports.

use itertools::Itertools;

use crate::support::{STAYS, check, machine_code, module, optimize};

const IR: &str = "--cost ir --mcpu gfx1030";

fn load(call: &str) -> String {
    format!("%r = call V4 @.image.{call}; ret V4 %r")
}

#[test]
fn zero_arguments_go() {
    check(
        IR,
        &[
            (
                &load(
                    "sample.c.l.o.cube(i32 15, i32 %a, float %z, float %x, float %y, float %z, float -0.0, SAMPLER)",
                ),
                "sample.c.lz.o.cube.v4f32.f32.v8i32.v4i32(i32 15, i32 %a, float %z, float %x, float %y, float %z, <8",
            ),
            (
                &load(
                    "gather4.b.cl.o.2d.v4f32.f32.f32(i32 1, i32 0, float 0.0, float %x, float %y, float %z, SAMPLER)",
                ),
                "gather4.cl.2d.v4f32.f32(i32 1, float %x, float %y, float %z, <8",
            ),
            (
                "call void @.image.store.mip.1darray(V4 %data, i32 15, i32 %a, i32 %b, i32 0, IMAGE); ret void",
                "store.1darray.v4f32.i32",
            ),
            (
                "call void @.image.sample.l.1d.nortn(i32 15, float %x, float 0.0, SAMPLER); ret void",
                "sample.lz.1d.nortn.f32",
            ),
            (
                "%r = call { float, i32 } @.image.load.mip.1d(i32 1, i32 %a, i32 0, <8 x i32> %image, i32 1, i32 0); ret { float, i32 } %r",
                "load.1d.sl_f32i32s.i32",
            ),
            (&load("sample.l.1d(i32 15, float %x, float -2.0, SAMPLER)"), STAYS),
            (&load("sample.cl.1d(i32 15, float %x, float 0.0, SAMPLER)"), STAYS),
            (&load("sample.o.1d(i32 15, i32 1, float %x, SAMPLER)"), STAYS),
            (&load("load.mip.1d(i32 15, i32 %a, i32 %b, IMAGE)"), STAYS),
        ],
    );
}

#[test]
fn sixteen_bits_need_their_generation() {
    let wide = |call: &str| format!("%v = fpext half %h to float; {}", load(call));
    let address = wide("sample.c.2d(i32 15, float %z, float %v, float 0.5, SAMPLER)");
    let gradients = wide("sample.d.1d(i32 15, float %v, float 1.0, float %x, SAMPLER)");
    let result = "%v = call V4 @.image.gather4.2d(i32 1, float %x, float %y, SAMPLER); %r = fptrunc V4 %v to <4 x half>; ret <4 x half> %r";
    let integer = |extension: &str, other: &str| {
        format!(
            "%v = {extension} i16 %s to i32; {}",
            load(&format!("load.2d(i32 15, i32 %v, i32 {other}, IMAGE)"))
        )
    };
    check(
        IR,
        &[
            (&address, "(i32 15, float %z, half %h, half 0xH3800, <8"),
            (&gradients, "(i32 15, half %h, half 0xH3C00, float %x, <8"),
            (result, "gather4.2d.v4f16.f32"),
            (&integer("zext", "65535"), "(i32 15, i16 %s, i16 -1, <8"),
            (
                "%v = call V4 @.image.load.1d(i32 15, i32 %a, IMAGE); %e = extractelement V4 %v, i32 3; %r = fptrunc float %e to half; ret half %r",
                "half @.image.load.1d.f16.i32.v8i32(i32 8,",
            ),
            (&integer("zext", "65536"), STAYS),
            (&integer("sext", "1"), STAYS),
            (&wide("sample.2d(i32 15, float %v, float 2049.0, SAMPLER)"), STAYS),
            (&wide("sample.b.1d(i32 15, float %x, float %v, SAMPLER)"), STAYS),
            (&wide("sample.d.1d(i32 15, float %x, float %y, float %v, SAMPLER)"), STAYS),
            (
                "%v = call float @.image.getlod.1d(i32 1, float %x, SAMPLER); %r = fptrunc float %v to half; ret half %r",
                STAYS,
            ),
            (
                "%v = call float @.image.load.1d(i32 1, i32 %a, IMAGE); %w = fptrunc float %v to half; store half %w, ptr addrspace(3) null; ret float %v",
                STAYS,
            ),
        ],
    );
    check("--cost ir --mcpu gfx900", &[(&address, "half %h"), (&gradients, STAYS)]);
    check("--cost ir --mcpu gfx803", &[(&address, STAYS), (result, "v4f16")]);
    for flags in ["--cost ir --mcpu gfx700", "--cost ir"] {
        check(flags, &[(&address, STAYS), (&gradients, STAYS), (result, STAYS)]);
    }
}

#[test]
fn loads_shrink_to_what_is_read() {
    let element = |call: &str, index: u32| {
        format!("%v = call V4 @.{call}; %r = extractelement V4 %v, i32 {index}; ret float %r")
    };
    let pair = |call: &str, mask: &str| {
        format!(
            "%v = call V4 @.{call}; %r = shufflevector V4 %v, V4 poison, <2 x i32> {mask}; ret <2 x float> %r"
        )
    };
    check(
        IR,
        &[
            (
                &element("image.load.1d(i32 13, i32 %a, IMAGE)", 1),
                "float @.image.load.1d.f32.i32.v8i32(i32 4,",
            ),
            (&element("image.load.1d(i32 3, i32 %a, IMAGE)", 2), "ret float poison"),
            (
                &pair("image.sample.1d(i32 15, float %x, SAMPLER)", "<i32 1, i32 3>"),
                "v2f32.f32.v8i32.v4i32(i32 10,",
            ),
            (
                &pair("image.load.1d(i32 15, i32 %a, IMAGE)", "<i32 2, i32 0>"),
                "<2 x i32> <i32 1, i32 0>",
            ),
            (
                &element("raw.ptr.buffer.load(BUFFER, i32 16, i32 0, i32 0)", 3),
                "load.f32(BUFFER, i32 28, i32 0, i32 0)",
            ),
            (
                &element("struct.ptr.buffer.load(BUFFER, i32 %a, i32 %b, i32 0, i32 0)", 1),
                "add i32 %b, 4",
            ),
            (
                &element("raw.ptr.buffer.load.format(BUFFER, i32 %a, i32 0, i32 0)", 1),
                "format.v2f32(BUFFER, i32 %a,",
            ),
            (
                &element("raw.ptr.buffer.load(BUFFER, i32 %a, i32 0, i32 8)", 1),
                "load.v2f32(BUFFER, i32 %a,",
            ),
            (
                &pair("s.buffer.load(<4 x i32> %sampler, i32 0, i32 0)", "<i32 2, i32 3>"),
                "v2f32(<4 x i32> %sampler, i32 8,",
            ),
            (
                "%v = call <4 x half> @.raw.ptr.buffer.load(BUFFER, i32 0, i32 0, i32 0); %r = extractelement <4 x half> %v, i32 3; ret half %r",
                "load.v2f16(BUFFER, i32 4,",
            ),
            (&element("image.gather4.2d(i32 1, float %x, float %y, SAMPLER)", 0), STAYS),
            (&element("image.load.1d(i32 0, i32 %a, IMAGE)", 0), STAYS),
            (&element("raw.ptr.buffer.load(BUFFER, i32 %a, i32 0, i32 -2147483648)", 0), STAYS),
            (&element("raw.ptr.atomic.buffer.load(BUFFER, i32 %a, i32 0, i32 0)", 0), STAYS),
            (
                "%v = call V4 @.image.load.1d(i32 15, i32 %a, IMAGE); %r = extractelement V4 %v, i32 %b; ret float %r",
                STAYS,
            ),
        ],
    );
}

#[test]
fn stores_and_exports_drop_what_is_not_written() {
    let store = |data: &str| {
        format!("{data}; call void @.image.store.1d(V4 %w, i32 15, i32 %a, IMAGE); ret void")
    };
    let zeros = store(
        "%w = insertelement V4 <float 1.0, float 0.0, float 0.0, float 0.0>, float %x, i32 1",
    );
    let splat = store(
        "%v = insertelement V4 poison, float %x, i32 0; %w = shufflevector V4 %v, V4 poison, <4 x i32> zeroinitializer",
    );
    let buffer = |name: &str| {
        format!(
            "%w = insertelement V4 zeroinitializer, float %x, i32 0; call void @.raw.ptr.buffer.{name}(V4 %w, BUFFER, i32 %a, i32 0, i32 0); ret void"
        )
    };
    check(
        IR,
        &[
            (&zeros, ", i32 3, i32 %a"),
            (&splat, STAYS),
            (
                &store(
                    "%w = insertelement V4 <float 0.0, float 0.0, float 0.0, float -0.0>, float %x, i32 0",
                ),
                STAYS,
            ),
            (&buffer("store.format"), "format.f32(float %x,"),
            (&buffer("store"), STAYS),
            (
                "%v = fadd float %x, %y; call void @.exp.f32(i32 0, i32 5, float %x, float %v, float noundef %z, float noundef %y, i1 true, i1 false); ret void",
                "float %x, float poison, float %z, float poison,",
            ),
            (
                "call void @.exp.compr.v2f16(i32 0, i32 12, <2 x half> zeroinitializer, <2 x half> zeroinitializer, i1 true, i1 false); ret void",
                "<2 x half> poison, <2 x half> zeroinitializer",
            ),
            (
                "call void @.exp.f32(i32 0, i32 15, float %x, float %y, float %z, float %y, i1 true, i1 false); ret void",
                STAYS,
            ),
        ],
    );
    check("--cost ir --mcpu gfx1200", &[(&zeros, STAYS), (&splat, "(float %x, i32 1, i32 %a")]);
    check("--cost ir", &[(&zeros, STAYS), (&splat, STAYS)]);
}

#[test]
fn neighbouring_samples_merge() {
    let two = |dimension: &str, [first, second]: [&str; 2], between: &str| {
        let load = |place: &str| {
            format!("call float @.image.load.{dimension}(i32 2, i32 %a, {place}, IMAGE)")
        };
        format!(
            "%v = {}; {between} %w = {}; %r = fadd float %v, %w; ret float %r",
            load(first),
            load(second)
        )
    };
    let near = two("2dmsaa", ["i32 %b, i32 7", "i32 %b, i32 5"], "");
    check(
        "--mcpu gfx1150",
        &[
            (
                &near,
                "i32 %b, i32 4, IMAGE); %v = extractelement V4 %ps.0, i64 3; %w = extractelement V4 %ps.0, i64 1",
            ),
            (
                &two("2darraymsaa", ["i32 %b, i32 %a, i32 0", "i32 %b, i32 %a, i32 1"], ""),
                "msaa.load.2darraymsaa",
            ),
            (&two("2dmsaa", ["i32 %b, i32 3", "i32 %b, i32 4"], ""), STAYS),
            (&two("2dmsaa", ["i32 %b, i32 0", "i32 %a, i32 1"], ""), STAYS),
            (
                &two(
                    "2dmsaa",
                    ["i32 %b, i32 0", "i32 %b, i32 1"],
                    "store i32 0, ptr addrspace(1) null;",
                ),
                STAYS,
            ),
        ],
    );
    for flags in ["--mcpu gfx1030", "--mcpu gfx1100", "--mcpu gfx1150 --cost ir"] {
        check(flags, &[(&near, STAYS)]);
    }
    let load = |sample| {
        format!(
            "%v{sample} = call <2 x float> @.image.load.2dmsaa(i32 5, i32 %a, i32 %b, i32 {sample}, IMAGE)"
        )
    };
    let body = (0..3).map(load).join("; ")
        + "; %w = fadd <2 x float> %v0, %v1; %r = fmul <2 x float> %w, %v2; ret <2 x float> %r";
    let code =
        machine_code("--mcpu=gfx1200", &optimize("--mcpu gfx1200", &module("", [body.as_str()])))
            .remove(0);
    let masks = code
        .iter()
        .filter(|it| it.starts_with("image_"))
        .map(|it| (&it[..15], &it.split("dmask:").nth(1).unwrap()[..3]));
    assert_eq!(
        masks.sorted().collect_vec(),
        [("image_msaa_load", "0x1"), ("image_msaa_load", "0x4")]
    );
}
