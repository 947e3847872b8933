//! The signatures of the intrinsics that no target owns.

use super::constants::Typed;
use super::reader::{Read, is_among, require};
use super::ty::Ty;
use crate::ir::lexer::Span;

/// What can follow `llvm.` in the name of one of LLVM 22's intrinsics, up to the next dot.
const FAMILIES: &str = "abs acos addressofreturnaddress adjust alloc allow annotation arithmetic asan asin assume \
    atan atan2 bitreverse bswap call callbr canonicalize ceil clear_cache clmul codeview \
    convert copysign coro cos cosh ctlz ctpop cttz dbg debugtrap donothing eh exp exp10 exp2 \
    expect experimental fabs fake floor fma fmuladd fptosi fptoui fptrunc frameaddress frexp \
    fshl fshr gcread gcroot gcwrite get hwasan icall init instrprof invariant is launder ldexp \
    lifetime llrint llround load localaddress localescape localrecover log log10 log2 loop \
    lrint lround masked matrix maximum maximumnum maxnum memcpy memmove memset minimum \
    minimumnum minnum modf nearbyint objc objectsize pcmarker pow powi prefetch preserve \
    protected pseudoprobe ptr ptrauth ptrmask public read_register read_volatile_register \
    readcyclecounter readsteadycounter reloc reset returnaddress rint round roundeven sadd \
    scmp sdiv seh set sideeffect sin sincos sincospi sinh smax smin smul sponentry sqrt ssa \
    sshl ssub stackaddress stackguard stackprotector stackrestore stacksave start stepvector \
    strip swift tan tanh test thread threadlocal trap trunc type uadd ubsantrap ucmp udiv umax \
    umin umul ushl usub va_copy va_end va_start var vector vp vscale write_register xray \
    aarch64 amdgcn arm bpf dx hexagon loongarch mips nvvm ppc r600 riscv s390 spv ve wasm x86 \
    xcore flt";

/// Names, and the result and parameters that they take. `|` separates the forms of several LLVMs.
///
/// `I` and `F` are one type of integers or of floats, scalar or vector, and `P` one of pointers.
/// `V` is one vector type, and `e` its element. `j` is integers with the lanes of the last capital,
/// `b` their truth values, and `o` the pair of `I` and `b`. `n` is any integer, `p` any pointer and
/// `_` anything. After `!` the argument must be a number.
const SIGNATURES: [(&str, &str); 34] = [
    ("abs", "I I i1!"),
    ("ctlz cttz", "I I i1! | I I"),
    ("ctpop bitreverse bswap", "I I"),
    ("smin smax umin umax clmul expect", "I I I"),
    ("sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat", "I I I"),
    ("sadd.with.overflow ssub.with.overflow smul.with.overflow", "o I I"),
    ("uadd.with.overflow usub.with.overflow umul.with.overflow", "o I I"),
    ("fshl fshr", "I I I I"),
    ("scmp ucmp", "j I I"),
    ("smul.fix umul.fix sdiv.fix udiv.fix smul.fix.sat umul.fix.sat", "I I I i32!"),
    ("expect.with.probability", "I I I double"),
    ("fabs sqrt floor ceil trunc rint nearbyint round roundeven canonicalize", "F F"),
    ("sin cos tan asin acos atan sinh cosh tanh exp exp2 exp10 log log2 log10", "F F"),
    ("minnum maxnum minimum maximum minimumnum maximumnum copysign pow atan2", "F F F"),
    ("fma fmuladd", "F F F F"),
    ("powi ldexp", "F F _"),
    ("is.fpclass", "b F i32!"),
    ("fptosi.sat fptoui.sat lrint llrint lround llround", "j F"),
    ("vector.reduce.add vector.reduce.mul vector.reduce.and vector.reduce.or", "e V"),
    ("vector.reduce.xor vector.reduce.smin vector.reduce.smax", "e V"),
    ("vector.reduce.umin vector.reduce.umax vector.reduce.fmin vector.reduce.fmax", "e V"),
    ("vector.reduce.fminimum vector.reduce.fmaximum", "e V"),
    ("vector.reduce.fadd vector.reduce.fmul", "e e V"),
    ("vector.reverse", "V V"),
    ("assume", "void i1"),
    ("trap debugtrap donothing sideeffect", "void"),
    ("memcpy memmove memcpy.inline", "void p p n i1! | void p p n i32! i1!"),
    ("memset memset.inline", "void p i8 n i1! | void p i8 n i32! i1!"),
    ("lifetime.start lifetime.end", "void p | void i64 p"),
    ("ptrmask", "P P j"),
    ("objectsize", "n p i1! i1! i1! | n p i1! i1! | n p i1!"),
    ("is.constant", "i1 _"),
    ("va_start va_end stackrestore", "void p"),
    ("vscale", "n"),
];

/// Whether LLVM gives the function its meaning and its attributes.
pub(in crate::ir) fn is_intrinsic(name: &[u8]) -> bool {
    let family = name.strip_prefix(b"llvm.").and_then(|it| it.split(|&byte| byte == b'.').next());
    family.is_some_and(|it| is_among(std::str::from_utf8(it).unwrap_or_default(), FAMILIES))
}

pub(super) fn check_call(callee: &str, at: Span, result: &Ty, arguments: &[Typed]) -> Read<()> {
    let name = without_types(callee.trim_start_matches("llvm."));
    let Some((_, forms)) = SIGNATURES.iter().find(|it| is_among(name, it.0)) else { return Ok(()) };
    let types: Vec<&Ty> = [result].into_iter().chain(arguments.iter().map(|it| &it.ty)).collect();
    let mut forms = forms.split(" | ").map(|form| form.split(' ').collect::<Vec<_>>());
    let count = forms.clone().next().map_or(0, |it| it.len() - 1);
    let Some(form) = forms.find(|it| it.len() == types.len()) else {
        let plural = if count == 1 { "" } else { "s" };
        return Err(at.fault(format!("`llvm.{name}` takes {count} argument{plural}")).into());
    };
    let fits = matches(&form, &types) && fits_further(name, &types, arguments);
    require(fits, at, || format!("these operands do not fit `llvm.{name}`"))?;
    for (argument, _) in arguments.iter().zip(&form[1..]).filter(|it| it.1.ends_with('!')) {
        require(argument.number.is_some(), argument.at, || {
            "this argument must be a number".into()
        })?;
    }
    Ok(())
}

fn without_types(mut name: &str) -> &str {
    let is_type = |suffix: &str| {
        let rest = suffix.trim_start_matches(|c: char| c.is_ascii_lowercase());
        let letters = &suffix[..suffix.len() - rest.len()];
        is_among(letters, "i f bf ppcf p v nxv") && rest.starts_with(|c: char| c.is_ascii_digit())
    };
    while let Some((stem, _)) = name.rsplit_once('.').filter(|it| is_type(it.1)) {
        name = stem;
    }
    name
}

fn matches(form: &[&str], types: &[&Ty]) -> bool {
    let capital = form.iter().rposition(|it| is_among(it, "I F P V"));
    let main = capital.map_or(&Ty::Void, |at| types[at]);
    let truths = Ty::Int(1).with_lanes(main.lanes());
    form.iter().zip(types).all(|(&word, &ty)| match word {
        "I" => ty == main && ty.has_integers(),
        "F" => ty == main && ty.has_floats(),
        "P" => ty == main && ty.has_pointers(),
        "V" => ty == main && ty.lanes().is_some(),
        "e" => ty == main.element(),
        "j" => ty.has_integers() && ty.lanes() == main.lanes(),
        "b" => *ty == truths,
        "o" => {
            matches!(ty, Ty::Struct { fields, .. } if **fields == [main.clone(), truths.clone()])
                || matches!(ty, Ty::Named(..))
        }
        "n" => matches!(ty, Ty::Int(_)),
        "p" => ty.is_pointer(),
        "_" => true,
        _ => ty.to_string() == word.trim_end_matches('!'),
    })
}

/// What the signatures cannot say.
fn fits_further(name: &str, types: &[&Ty], arguments: &[Typed]) -> bool {
    let width = types[0].lane_width().unwrap_or_default();
    match (name, name.strip_prefix("vector.reduce.")) {
        ("bswap", _) => width.is_multiple_of(16),
        ("scmp" | "ucmp", _) => width >= 2,
        ("is.fpclass", _) => arguments[1].number.is_none_or(|it| it < 1024),
        ("powi" | "ldexp", _) => types[2].has_integers(),
        (_, Some(operator)) if operator.starts_with('f') => types[0].has_floats(),
        (_, Some(_)) => types[0].has_integers(),
        _ => true,
    }
}
