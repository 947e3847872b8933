//! Reading well-formed, malformed and truncated modules.

use super::{Kind, Module};
use crate::error::Error;
use crate::semantics::{Flags, Op};

const SAMPLE: &str = r#"target triple = "x86_64-unknown-linux-gnu"
%0 = type { i32, ptr }
@g = global [2 x i8] c"a\00", align 1
define noundef i32 @f(i32 range(i32 0, 9) %0, ptr %"a b") #0 {
  %2 = getelementptr inbounds %0, ptr %"a b", i32 %0, i32 0
  %3 = load i32, ptr %2, align 4, !range !0
  %4 = icmp samesign ugt i32 %3, 7
  switch i32 %0, label %next [ i32 1, label %done ]
next:
  %pair = tail call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %3, i32 -1)
  %sum = extractvalue { i32, i1 } %pair, 0
  call void @use(i32 noundef %sum, ptr getelementptr (i8, ptr @g, i64 1)) [ "deopt"(i1 %4) ]
  br i1 %4, label %done, label %next
done:
  %out = phi i32 [ 0, %1 ], [ %sum, %next ]
  ret i32 %out
}
declare void @use(i32, ptr)
attributes #0 = { nounwind "key"="value" }
!0 = !{i32 0, i32 10}
"#;

fn kinds(text: &[u8]) -> Result<Vec<Kind>, Error> {
    let module = Module::parse("in.ll", text)?;
    let mut kinds = Vec::new();
    for definition in &module.definitions {
        let function = module.function(definition)?;
        let ids = function.cfg.order().iter().flat_map(|&block| function.instructions(block));
        kinds.extend(ids.map(|id| function[id].kind.clone()));
    }
    Ok(kinds)
}

#[test]
fn known_instructions_are_modelled_and_the_rest_is_opaque() {
    let expected = [
        Kind::Opaque,
        Kind::Opaque,
        Kind::Op(Op::Ult, Flags::SAMESIGN),
        Kind::Switch,
        Kind::Checked(Op::UAddO),
        Kind::ExtractValue(vec![0]),
        Kind::Call { callee: "use".into(), arguments: 2 },
        Kind::Br,
        Kind::Phi,
        Kind::Ret,
    ];
    assert_eq!(kinds(SAMPLE.as_bytes()).unwrap(), expected);
    let foreign = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n").replace("  ", "\t"));
    assert_eq!(kinds(foreign.as_bytes()).unwrap(), expected);
}

#[test]
fn unknown_flags_and_opcodes_are_opaque() {
    for line in ["add novel i8 %x, 1", "add exact i8 %x, 1", "frob i8 %x", "add i256 1, 2"] {
        let text = format!("define void @f(i8 %x) {{\n  %y = {line}\n  ret void\n}}");
        assert_eq!(kinds(text.as_bytes()).unwrap(), [Kind::Opaque, Kind::Ret], "{line}");
    }
}

#[test]
fn malformed_bodies_are_errors_with_a_place() {
    for (body, expected) in [
        ("ret i8 %y", "2:8: `%y` is not a defined value"),
        ("ret i16 0", "2:1: the function returns i8"),
        ("%y = add i16 %x, 1\nret i8 0", "2:14: `%x` is not of type i16"),
        (
            "br label %b\nb:\n%p = phi fp128 [ poison, %0 ]\n%e = icmp eq ptr %p, null\nret i8 0",
            "5:18: `%p` is not of type ptr",
        ),
        ("%y = add i8 %y, 1\nret i8 0", "2:13: `%y` is not defined on every path"),
        ("%x = add i8 1, 1\nret i8 0", "2:1: `%x` is defined twice"),
        ("%y = add i8 %x\nret i8 0", "2:15: expected `,`"),
        ("%y = zext i8 %x to i4\nret i8 0", "2:11: these types do not fit"),
        ("%y = add i8 %x, 1", "3:1: the block that ends here has no terminator"),
        ("br label %gone", "2:10: `%gone` is not a defined block"),
    ] {
        let text = format!("define i8 @f(i8 %x) {{\n{body}\n}}");
        let error = kinds(text.as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with(&format!("in.ll:{expected}")), "{error}");
    }
}

#[test]
fn a_module_cut_after_its_function_starts_is_an_error() {
    for end in 0..SAMPLE.len() - 1 {
        let result = kinds(&SAMPLE.as_bytes()[..end]);
        assert!(result.is_err() || end <= SAMPLE.find("define").unwrap() + 6, "cut at {end}");
    }
}

#[test]
fn damaged_modules_never_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    let words: Vec<&str> = SAMPLE.split_inclusive([' ', '\n', ',', '(', ')']).collect();
    let mut rejected = 0;
    for _ in 0..20_000 {
        let mut damaged = words.clone();
        for _ in 0..rng.usize(1..4) {
            let other = if rng.bool() { "" } else { words[rng.usize(..words.len())] };
            damaged[rng.usize(..words.len())] = other;
        }
        rejected += usize::from(kinds(damaged.concat().as_bytes()).is_err());
    }
    assert!(rejected > 10_000);
}

#[test]
fn deep_types_need_no_stack() {
    for (open, close) in [("{", "}"), ("[1 x ", "]")] {
        let ty = format!("{}i8{}", open.repeat(100_000), close.repeat(100_000));
        let text = format!("define {ty} @f({ty} %x) {{\n  ret {ty} %x\n}}");
        assert_eq!(kinds(text.as_bytes()).unwrap(), [Kind::Ret]);
    }
}
