//! The semantics of floats against LLVM, and their formulas against the evaluator.

use std::fmt::Write;

use bstr::ByteSlice;
use fastrand::Rng;
use itertools::{Itertools, iproduct};

use super::{Format, can_vary, class_ranges, vary};
use crate::ir::{Type, declaration, spell_operation};
use crate::semantics::{
    Concrete, Domain, Flags, Int, Op, Prim, Shape, Sort, creates_poison, evaluate, outside, value,
};
use crate::semantics::{likely_float, likely_value};
use crate::solve::{Answer, Budget, Formula, Model, Prover, Query, decide};
use crate::target::llvm::Tools;

/// An operator, the width that it reads, and the width that it gives.
type Signature = (Op, u32, u32);

fn signatures(floats: &[u32]) -> Vec<Signature> {
    let widths = floats.iter().copied().chain([1, 8, 25]).collect_vec();
    let fits = |&(op, from, to): &Signature| match op.shape() {
        Shape::Test => to == 1,
        Shape::Widen | Shape::Narrow | Shape::Convert => true,
        Shape::Typed(_) => (from, to) == (32, 32),
        _ => from == to,
    };
    let ops = Op::LANEWISE.iter().copied().filter(|op| op.is_float());
    iproduct!(ops, widths.clone(), widths)
        .filter(fits)
        .filter(|&(op, from, to)| op.exists_at(from, to))
        .collect()
}

fn operands(rng: &mut Rng, (op, from, _): Signature) -> Vec<Int> {
    let mut earlier = Vec::new();
    for at in 0..op.arity() {
        earlier.push(match op.operand_sort(at, Sort::Float) {
            Sort::Float => likely_float(rng, from, &earlier),
            _ if op == Op::IsFPClass => 0x2a5,
            _ => likely_value(rng, from, &[]),
        });
    }
    earlier.into_iter().map(|it| Int::new(from, it)).collect()
}

/// Whether the operator could give `result`.
fn allows(op: Op, flags: Flags, width: u32, args: &[Int], result: u128) -> bool {
    let (usual, wish) = (Int::new(width, evaluate(op, width, args)), Int::new(width, result));
    wish == if can_vary(op, flags) {
        vary(&mut Concrete::new(), op, flags, args, usual, wish)
    } else {
        usual
    }
}

/// Operands travel as integers, so that every bit of a NaN arrives.
fn caller(index: usize, signature @ (op, from, to): Signature) -> String {
    let mut body = String::new();
    let name = |at: usize| match op.operand_sort(at, Sort::Float) {
        _ if op == Op::IsFPClass && at == 1 => (from, 0x2a5.to_string()),
        Sort::Float => {
            writeln!(body, "%f{at} = bitcast i{from} %a{at} to {}", Type::Float(from)).unwrap();
            (from, format!("%f{at}"))
        }
        _ => (from, format!("%a{at}")),
    };
    let operation =
        spell_operation(op, Flags::empty(), to, &(0..op.arity()).map(name).collect_vec());
    let result = Type::of(signature.0.result_sort().unwrap(), to);
    let parameters = (0..op.arity()).map(|at| format!("i{from} %a{at}")).join(", ");
    let widen = if to == 64 { "bitcast" } else { "zext" };
    format!(
        "define void @f{index}({parameters}) {{\n{body}%r = {operation}\n%bits = bitcast {result} %r to i{to}\n\
         %wide = {widen} i{to} %bits to i64\ncall i32 (ptr, ...) @printf(ptr @format, i64 %wide)\nret void\n}}\n"
    )
}

#[test]
fn compiled_code_gives_an_allowed_result() {
    let (mut rng, signatures) = (Rng::with_seed(1), signatures(&[32, 64]));
    let declarations = signatures.iter().filter_map(|&(op, from, to)| declaration(op, from, to));
    let mut module = declarations.map(|(_, text)| text + "\n").unique().join("");
    let (mut main, mut calls) = (String::new(), Vec::new());
    for (index, &signature @ (op, _, to)) in signatures.iter().enumerate() {
        module += &caller(index, signature);
        for args in (0..40).map(|_| operands(&mut rng, signature)) {
            if !creates_poison(&mut Concrete::new(), op, Flags::empty(), to, &args).is_true() {
                let typed = args.iter().map(|it| format!("i{} {}", it.width, it.value)).join(", ");
                writeln!(main, "call void @f{index}({typed})").unwrap();
                calls.push((op, to, args));
            }
        }
    }
    module += "@format = constant [6 x i8] c\"%llu\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\n";
    module += &format!("define i32 @main() {{\n{main}ret i32 0\n}}\n");
    let printed = Tools::default().run("lli", &["-O1"], module.as_bytes()).unwrap();
    for ((op, to, args), line) in calls.iter().zip_eq(printed.lines()) {
        // Back ends do not yet order the zeros in these two.
        let flags = if matches!(op, Op::MinNum | Op::MaxNum) { Flags::NSZ } else { Flags::empty() };
        let result = line.to_str().unwrap().parse().unwrap();
        assert!(allows(*op, flags, *to, args, result), "{op:?} {args:x?} gave {result:#x}");
    }
}

#[test]
fn llvm_folds_halves_and_overflowing_conversions_alike() {
    let mut rng = Rng::with_seed(2);
    let is_folded = |it: &Signature| {
        matches!(
            it.0.form(),
            crate::semantics::Form::Instruction | crate::semantics::Form::FloatPredicate
        )
    };
    let signatures = signatures(&[16, 32, 64]).into_iter().filter(is_folded);
    let cases =
        signatures.flat_map(|it| [it; 30]).map(|it| (it, operands(&mut rng, it))).collect_vec();
    let function = |(index, ((op, from, to), args)): (usize, &(Signature, Vec<Int>))| {
        let ty = Type::of(op.operand_sort(0, Sort::Float), *from);
        let args = args.iter().map(|it| (*from, ty.spell(it.value))).collect_vec();
        let (operation, result) = (
            spell_operation(*op, Flags::empty(), *to, &args),
            Type::of(op.result_sort().unwrap(), *to),
        );
        format!(
            "define i{to} @f{index}() {{\n%r = {operation}\n%bits = bitcast {result} %r to i{to}\nret i{to} %bits\n}}\n"
        )
    };
    let module = cases.iter().enumerate().map(function).join("");
    let folded =
        Tools::default().run("opt", &["-S", "-passes=instsimplify"], module.as_bytes()).unwrap();
    let returns = folded
        .lines()
        .filter_map(|line| line.strip_prefix(b"  ret ")?.fields().nth(1)?.to_str().ok());
    for (((op, _, to), args), returned) in cases.iter().zip_eq(returns) {
        let is_poison =
            creates_poison(&mut Concrete::new(), *op, Flags::empty(), *to, args).is_true();
        assert_eq!(is_poison, returned == "poison", "{op:?} {args:x?} to {to} bits");
        let result =
            returned.parse::<i128>().map_or(u128::from(returned == "true"), |it| it as u128);
        assert!(
            is_poison || allows(*op, Flags::empty(), *to, args, result),
            "{op:?} {args:x?} gave {returned}"
        );
    }
}

#[test]
fn formulas_with_some_constants_have_the_values_of_the_evaluator() {
    let mut rng = Rng::with_seed(3);
    for (signature @ (op, _, to), _) in iproduct!(signatures(&[16, 64]), 0..200) {
        let (args, mut formula, mut model) =
            (operands(&mut rng, signature), Formula::default(), Model::default());
        let symbol = |arg: &Int| {
            let expr = if rng.bool() {
                formula.variable(arg.width)
            } else {
                formula.constant(arg.width, arg.value)
            };
            model.insert(expr, arg.value);
            expr
        };
        let symbols = args.iter().map(symbol).collect_vec();
        let result = value(&mut formula, op, to, &symbols);
        assert_eq!(
            formula.evaluate(&model)[result.index()],
            evaluate(op, to, &args),
            "{op:?} {args:x?}"
        );
    }
}

#[test]
fn z3_rounds_as_the_evaluator_does() {
    let mut rng = Rng::with_seed(4);
    let budget = Budget {
        prover: Prover::Z3,
        diagram_steps: 0,
        solver_resources: 10_000_000,
        deadline: None,
    };
    let rounds = |it: &Signature| it.0 != Op::FRem && (it.0.is_float_math() || it.0.is_cast());
    for signature @ (op, from, to) in
        signatures(&[16, 32]).into_iter().filter(rounds).filter(|it| it.1 != 32 || it.0.is_cast())
    {
        let formula = &mut Formula::default();
        let mut goal = formula.truth(false);
        let symbols = (0..op.arity()).map(|_| formula.variable(from)).collect_vec();
        let result = value(formula, op, to, &symbols);
        for args in (0..24).map(|_| operands(&mut rng, signature)) {
            let right = formula.with(Prim::Eq, result, evaluate(op, to, &args));
            let wrong =
                symbols.iter().zip(&args).fold(formula.not(right), |all, (&symbol, arg)| {
                    let is_given = formula.with(Prim::Eq, symbol, arg.value);
                    formula.and(all, is_given)
                });
            goal = formula.or(goal, wrong);
        }
        let answer = decide(formula, &Query { goal, ..Query::default() }, budget);
        assert!(matches!(answer, Answer::Impossible(_)), "{signature:?}: {answer:?}");
    }
}

#[test]
fn a_nan_has_any_sign_and_only_the_payloads_of_the_reference() {
    let allowed = |op: Op, flags: Flags, args: &[u128]| {
        let args = args.iter().map(|&it| Int::new(16, it)).collect_vec();
        (0..1 << 16).filter(|&result| allows(op, flags, 16, &args, result)).collect_vec()
    };
    let (none, one, signalling) = (Flags::empty(), 0x3c00, 0x7c05);
    assert_eq!(
        allowed(Op::FAdd, none, &[signalling, one]),
        [0x7c05, 0x7e00, 0x7e05, 0xfc05, 0xfe00, 0xfe05]
    );
    assert_eq!(allowed(Op::FDiv, none, &[0, 0]), [0x7e00, 0xfe00]);
    assert_eq!(allowed(Op::FNeg, none, &[signalling]), [0xfc05]);
    assert_eq!(allowed(Op::FMul, Flags::NSZ, &[0, one]), [0, 0x8000]);
    assert_eq!(allowed(Op::FDiv, Flags::NSZ, &[one, 0]), [0x7c00, 0xfc00]);
    assert_eq!(allowed(Op::MinNum, none, &[0x7e05, one]), [one]);
    assert_eq!(allowed(Op::MinNum, none, &[signalling, one]).len(), 7);
    assert_eq!(allowed(Op::MinimumNum, none, &[signalling, one]), [one]);
    assert_eq!(allowed(Op::Minimum, none, &[0, 0x8000]), [0x8000]);
}

#[test]
fn every_half_is_in_the_ranges_of_its_class_alone() {
    let ranges = (0..10).map(|class| class_ranges(16, 1 << class)).collect_vec();
    for bits in 0..1 << 16 {
        let (half, class) = (Int::new(16, bits), Format::of(16).class(bits));
        let inside =
            ranges.iter().positions(|it| !outside(&mut Concrete::new(), half, it).is_true());
        assert_eq!(inside.collect_vec(), [class]);
        assert_eq!(evaluate(Op::IsFPClass, 1, &[half, Int::new(16, 1 << class)]), 1);
    }
}
