//! The shipped tables see the tiles that each machine is known for.

use super::{Crossing, Goal, Model, Use};
use crate::ir::Type;
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Flags, Op, Shape};

/// The instructions for a program in postfix. `iN` sets the width of what follows.
fn price(model: &Model, program: &str, usage: Use) -> Option<f64> {
    let (mut terms, mut stack, mut width) = (Terms::default(), Vec::<TermId>::new(), 32);
    for word in program.split(' ') {
        if let Some(bits) = word.strip_prefix('i').and_then(|it| it.parse().ok()) {
            width = bits;
        } else if let Some(op) = Op::from_name(word) {
            let args = stack.split_off(stack.len() - op.arity());
            stack.push(terms.operation(
                op,
                if op.shape() == Shape::Test { 1 } else { width },
                &args,
            ));
        } else if let Ok(value) = word.parse::<i128>() {
            stack.push(terms.constant(width, value as u128));
        } else {
            let head = Head::Input(word.as_bytes()[0].into());
            stack.push(terms.intern(Term { head, width, args: Default::default(), lanes: None }));
        }
    }
    let outputs: Vec<_> = stack.into_iter().map(|id| (id, usage)).collect();
    model.program(&terms, &outputs).map(|price| f64::from(price) / 1000.0)
}

fn size(target: &str, program: &str, usage: Use) -> f64 {
    price(&Model::shipped(target, Goal::Size).unwrap(), program, usage).unwrap()
}

/// Each case is a target, a program, and a like one for which `llc` needs more instructions.
fn assert_cheaper(cases: &[(&str, &str, &str)], usage: Use) {
    let is_wrong = |&&(target, cheap, dear): &&(&str, &str, &str)| {
        size(target, cheap, usage) + 0.3 > size(target, dear, usage)
    };
    let wrong: Vec<_> = cases.iter().filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn tiles_cover_several_operations() {
    let cases = [
        ("arm32-hwdiv", "a b mul c add", "a b mul c xor"),
        ("arm32-hwdiv", "c a b mul sub", "a b mul c sub"),
        ("arm32-hwdiv", "a 5 shl b xor", "a 5 add b xor"),
        ("arm32-hwdiv", "a 65280 add", "a 305419896 add"),
        ("arm32-hwdiv", "a 9 mul", "a 1234567 mul"),
        ("arm32-hwdiv", "a b add", "i64 a b add"),
        ("arm32-hwdiv", "a b -1 xor and", "a b 77 xor and"),
        ("arm32-hwdiv", "a 5 lshr 1023 and", "a 5 lshr 90 and"),
        ("arm32-hwdiv", "a -128 smax 127 smin", "a b smax c smin"),
        ("arm32-hwdiv", "a 0 smax 255 smin", "a b smax c smin"),
        ("arm32-hwdiv", "a b udiv", "i64 a b udiv"),
        ("aarch64", "a b mul c add", "a b mul c xor"),
        ("aarch64", "a b slt c 1 add d select", "a b slt c 77 add d select"),
        ("aarch64", "a b slt c d eq i1 and i32 a c select", "a b slt c d eq i1 xor i32 a c select"),
        ("aarch64", "a 5 shl b add", "a 5 add b xor"),
        ("aarch64", "a i64 sext b add", "a i64 sext b xor"),
        ("aarch64", "a 5 lshr 1023 and", "a 5 lshr 1234 and"),
        ("aarch64-cssc", "a b smin", "a b slt c d select"),
        ("x86-64", "a 2 shl b add", "a 9 shl b add"),
        ("x86-64", "a b add i64 zext", "a b add i64 sext"),
        ("x86-64", "i64 a b add i32 trunc", "i64 a b add 77 xor"),
        ("x86-64-v3", "a a -1 add and", "a a -77 add and"),
        ("x86-64-v3", "a -1 xor b and", "a 77 xor b and"),
        ("riscv64", "a 2047 add", "a 305419896 add"),
        ("riscv64", "a b add i64 sext", "a b add i64 zext"),
        ("gfx1030", "a b smin c smin", "a b smin c umax"),
        ("gfx1030", "a b umax c umax", "a b smin c umax"),
        ("gfx1030", "a 5 smax 40 smin", "a b smin c umax"),
        ("gfx1030", "a 5 lshr 63 and", "a 5 lshr 42 and"),
        ("gfx1030", "i16 a b mul c add", "i16 a b mul c xor"),
        ("gfx1030", "a b mul", "i64 a b mul"),
    ];
    assert_cheaper(&cases, Use::Value);
}

#[test]
fn an_address_absorbs_a_scale_an_extension_or_an_offset() {
    let cases = [
        ("x86-64", "i64 a 2 shl", "i64 a 9 shl"),
        ("x86-64", "i64 a 7 add", "i64 a 7 xor"),
        ("aarch64", "i64 a 2 shl", "i64 a 9 shl"),
        ("aarch64", "a i64 sext", "i64 a 7 xor"),
        ("arm32-hwdiv", "a 2 shl", "a 7 xor"),
        ("riscv64", "i64 a 7 add", "i64 a 7 xor"),
    ];
    assert_cheaper(&cases, Use::Index);
}

#[test]
fn extensions_make_operations_cheap() {
    let cases = [
        ("x86-64-v2", "x86-64", "a ctpop"),
        ("x86-64-v3", "x86-64", "a ctlz"),
        ("aarch64-cssc", "aarch64", "a ctpop"),
        ("arm32-hwdiv", "arm32", "a b udiv"),
        ("riscv64-zbb", "riscv64", "i64 a b smin"),
        ("riscv64-zbb", "riscv64", "i64 a cttz"),
        ("riscv64-zicond", "riscv64", "i64 a b ult c 0 select"),
    ];
    for (with, without, program) in cases {
        let [with, without] = [with, without].map(|target| size(target, program, Use::Value));
        assert!(with + 0.3 < without, "{program}: {with} {without}");
    }
}

#[test]
fn a_division_helper_is_called_once_and_not_for_a_constant() {
    let model = Model::shipped("arm32", Goal::Speed).unwrap();
    let cycles = |model: &Model, program| price(model, program, Use::Value).unwrap();
    let (call, both) = (cycles(&model, "a b udiv"), "a b udiv a b urem");
    assert!(cycles(&model, "a 10 udiv") < call / 2.0 && cycles(&model, both) < 1.5 * call);
    assert!(cycles(&model.across_blocks(), both) > 1.5 * call);
}

#[test]
fn floats_and_vectors_have_a_measured_price_or_none() {
    let model = Model::shipped("x86-64", Goal::Size).unwrap();
    let lanewise = |lanes: u32, program| price(&model.with_lanes(lanes), program, Use::Value);
    assert!(lanewise(4, "a b mul") > lanewise(4, "a b add") && lanewise(4, "a b add").is_some());
    assert_eq!(lanewise(3, "a b add"), None);
    assert!(lanewise(1, "a b fcmp.olt a b select") < lanewise(1, "a b minnum"));
    let vector = |lanes: u32| Type::Int(32).with_lanes(Some(lanes));
    let sum = |lanes: u32| model.crossing(Crossing::Reduce(Op::Add), &vector(lanes));
    assert!(sum(4) > model.crossing(Crossing::Extract(0), &vector(4)) && sum(3).is_none());
    let bpf = Model::shipped("bpf-v4", Goal::Size).unwrap();
    assert_eq!(price(&bpf, "a b fadd", Use::Value), None);

    let minimum = |flags: Flags| {
        let mut terms = Terms::default();
        let input =
            |at| Term { head: Head::Input(at), width: 32, args: Default::default(), lanes: None };
        let args = [0, 1].into_iter().map(|at| terms.push(input(at))).collect();
        let root =
            terms.push(Term { head: Head::Op(Op::Minimum, flags), width: 32, args, lanes: None });
        model.program(&terms, &[(root, Use::Value)]).unwrap()
    };
    assert!(minimum(Flags::NNAN | Flags::NSZ) < minimum(Flags::NNAN));
    assert!(minimum(Flags::NNAN) < minimum(Flags::empty()));
}
