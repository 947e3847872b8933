//! The semantics against LLVM itself, and the column kernels against the evaluator.

use std::fmt::Write;

use bstr::ByteSlice;
use fastrand::Rng;
use itertools::Itertools;

use super::{Column, Concrete, Flags, Form, Int, LANES, Op, Range, Shape, Val, Word};
use super::{apply, outside, poison_lanes, value_column};
use crate::ir::{declaration, spell_constant, spell_operation};
use crate::semantics::likely_value;
use crate::target::llvm::Tools;

struct Case {
    op: Op,
    flags: Flags,
    width: u32,
    args: Vec<Int>,
}

impl Case {
    /// `None` for poison and for undefined behaviour.
    fn result(&self) -> Option<u128> {
        let defined = |&bits: &Int| Val { bits, poison: Int::new(1, 0) };
        let args = self.args.iter().map(defined).collect_vec();
        let (result, ub) = apply(&mut Concrete::new(), self.op, self.flags, self.width, &args);
        (!result.poison.is_true() && !ub.is_true()).then_some(result.bits.value)
    }

    /// Instructions that leave the result in `%r`, without the flags that LLVM's folder ignores.
    fn instructions(&self, args: &[(u32, String)]) -> String {
        let operation = spell_operation(self.op, self.flags & Flags::POISON, self.width, args);
        if self.op.form() == Form::Overflow {
            return format!("%p = {operation}\n%r = extractvalue {{ i{}, i1 }} %p, 1\n", args[0].0);
        }
        format!("%r = {operation}\n")
    }

    /// The wording of the Language Reference for the flag, as IR that sets `%kept`.
    fn promise(&self) -> String {
        let (name, to, w) = (self.op.name(), self.width, self.args[0].width);
        let [a, b] = [0, self.args.len() - 1].map(|at| spell_constant(w, self.args[at].value));
        let extend = if self.flags == Flags::NSW { "sext" } else { "zext" };
        match (self.flags, self.op) {
            (Flags::NUW | Flags::NSW, Op::Trunc) => {
                format!("%e = {extend} i{to} %r to i{w}\n%kept = icmp eq i{w} %e, {a}")
            }
            (Flags::NUW | Flags::NSW, _) => {
                let second = if self.op == Op::Shl { "zext" } else { extend };
                format!(
                    "%a = {extend} i{w} {a} to i512\n%b = {second} i{w} {b} to i512\n\
                     %true = {name} i512 %a, %b\n%e = {extend} i{w} %r to i512\n\
                     %kept = icmp eq i512 %e, %true"
                )
            }
            (Flags::EXACT, op) => {
                let undo = if op.shifts() { "shl" } else { "mul" };
                format!("%e = {undo} i{w} %r, {b}\n%kept = icmp eq i{w} %e, {a}")
            }
            (Flags::DISJOINT, _) => format!("%e = and i{w} {a}, {b}\n%kept = icmp eq i{w} %e, 0"),
            (Flags::NNEG, _) => format!("%kept = icmp sge i{w} {a}, 0"),
            (Flags::SAMESIGN, _) => format!("%e = xor i{w} {a}, {b}\n%kept = icmp sge i{w} %e, 0"),
            _ => "%kept = or i1 true, true".to_string(),
        }
    }

    fn constants(&self) -> Vec<(u32, String)> {
        self.args.iter().map(|arg| (arg.width, spell_constant(arg.width, arg.value))).collect()
    }
}

/// Runs of `each` cases that share the operator, one flag or none, and the widths.
fn cases(widths: &[u32], each: usize) -> Vec<Case> {
    let mut rng = Rng::with_seed(1);
    let mut cases = Vec::new();
    for (&op, &from) in Op::ON_INTEGERS.iter().cartesian_product(widths) {
        let width = match op.shape() {
            Shape::Test => 1,
            Shape::Widen => rng.u32(from..=widths[widths.len() - 1]),
            Shape::Narrow | Shape::ThreeWay => rng.u32(1..=from),
            _ => from,
        };
        let flag_sets = op.allowed_flags().iter().chain([Flags::empty()]);
        for flags in flag_sets.filter(|_| op.exists_at(from, width)) {
            cases.extend((0..each).map(|_| {
                let operand = |at| {
                    let width = if op == Op::Select && at == 0 { 1 } else { from };
                    Int::new(width, likely_value(&mut rng, width, &[]))
                };
                Case { op, flags, width, args: (0..op.arity()).map(operand).collect() }
            }));
        }
    }
    cases
}

fn declarations(cases: &[Case]) -> String {
    let all = cases.iter().filter_map(|case| declaration(case.op, case.args[0].width, case.width));
    all.map(|(_, text)| text + "\n").unique().collect()
}

#[test]
fn llvm_folds_constants_to_the_same_values_and_poison() {
    let mut cases = cases(&[1, 2, 3, 8, 13, 32, 48, 64, 128], 24);
    // LLVM has no constant folding for these two; `lli` runs them.
    cases.retain(|case| !matches!(case.op, Op::UShlSat | Op::SShlSat));
    // LLVM refines the overflow of `sdiv i1 true, true` to a number.
    cases.retain(|case| !(case.width == 1 && matches!(case.op, Op::SDiv | Op::SRem)));
    let function = |(index, case): (usize, &Case)| {
        let (w, body, promise) = (case.width, case.instructions(&case.constants()), case.promise());
        format!(
            "define i{w} @f{index}() {{\n{body}{promise}\n\
             %out = select i1 %kept, i{w} %r, i{w} poison\nret i{w} %out\n}}\n"
        )
    };
    let module = declarations(&cases) + &cases.iter().enumerate().map(function).join("");
    let folded = Tools::default().run("opt", &["-S", "-passes=instsimplify"], module.as_bytes());
    let folded = folded.unwrap();
    let returns = folded.lines().filter_map(|line| line.strip_prefix(b"  ret "));
    for (case, returned) in cases.iter().zip_eq(returns) {
        let ours = case.result().map_or("poison".into(), |it| spell_constant(case.width, it));
        let text = spell_operation(case.op, case.flags, case.width, &case.constants());
        assert_eq!(returned.as_bstr(), format!("i{} {ours}", case.width), "{text}");
    }
}

#[test]
fn compiled_code_computes_the_same_values() {
    const EACH: usize = 12;
    let mut cases = cases(&[3, 16, 64], EACH);
    cases.retain(|case| case.flags.is_empty());
    let (mut module, mut main) = (declarations(&cases), String::new());
    let mut expected = String::new();
    for (index, run) in cases.chunks(EACH).enumerate() {
        let typed =
            |args: &[(u32, String)]| args.iter().map(|(w, it)| format!("i{w} {it}")).join(",");
        let names = run[0].args.iter().enumerate().map(|(at, it)| (it.width, format!("%a{at}")));
        let (names, w) = (names.collect_vec(), run[0].width);
        let widen = if w == 64 { "bitcast" } else { "zext" };
        let (parameters, body) = (typed(&names), run[0].instructions(&names));
        writeln!(
            module,
            "define void @f{index}({parameters}) {{\n{body}%wide = {widen} i{w} %r to i64\n\
             call i32 (ptr, ...) @printf(ptr @format, i64 %wide)\nret void\n}}"
        )
        .unwrap();
        for (case, result) in run.iter().filter_map(|case| Some((case, case.result()?))) {
            writeln!(main, "call void @f{index}({})", typed(&case.constants())).unwrap();
            writeln!(expected, "{result}").unwrap();
        }
    }
    module += "@format = constant [6 x i8] c\"%llu\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\n";
    module += &format!("define i32 @main() {{\n{main}ret i32 0\n}}\n");
    let printed = Tools::default().run("lli", &["-O0"], module.as_bytes()).unwrap();
    for ((call, ours), theirs) in main.lines().zip(expected.lines()).zip_eq(printed.lines()) {
        assert_eq!(theirs.as_bstr(), ours, "{call}");
    }
}

fn check_columns<W: Word>(widths: &[u32]) {
    for run in cases(widths, LANES).chunks(LANES) {
        let Case { op, flags, width, ref args } = run[0];
        let column = |at: usize| std::array::from_fn(|lane| W::truncate(run[lane].args[at].value));
        let columns: Vec<Column<W>> = (0..args.len()).map(column).collect();
        let args = args.iter().map(|arg| arg.width).zip(&columns).collect_vec();
        let values = value_column(op, width, &args);
        let poison = poison_lanes(op, flags, width, &args);
        for (lane, case) in run.iter().enumerate() {
            let result = (poison >> lane & 1 == 0).then(|| values[lane].into());
            assert_eq!(result, case.result(), "{op:?} {flags:?} {:?}", case.args);
        }
    }
}

#[test]
fn columns_agree_with_the_evaluator() {
    check_columns::<u64>(&[1, 2, 7, 32, 63, 64]);
    check_columns::<u128>(&[1, 16, 65, 128]);
}

#[test]
fn poison_operands_spread_or_are_undefined() {
    let val = |width, value: Option<u128>| Val {
        bits: Int::new(width, value.unwrap_or(1)),
        poison: Int::new(1, value.is_none().into()),
    };
    let run = |op, args: &[Val<Int>]| {
        let (result, ub) = apply(&mut Concrete::new(), op, Flags::empty(), 8, args);
        (result.poison.is_true(), ub.is_true())
    };
    let (poison, zero, two) = (val(8, None), val(8, Some(0)), val(8, Some(2)));
    assert_eq!(run(Op::And, &[poison, zero]), (true, false));
    assert_eq!(run(Op::Freeze, &[poison]), (false, false));
    assert_eq!(run(Op::Select, &[val(1, Some(1)), two, poison]), (false, false));
    assert_eq!(run(Op::Select, &[val(1, Some(0)), two, poison]), (true, false));
    assert_eq!(run(Op::Select, &[val(1, None), two, two]), (true, false));
    assert_eq!(run(Op::UDiv, &[two, poison]), (true, true));
    assert_eq!(run(Op::SDiv, &[poison, two]), (true, false));
    assert_eq!(run(Op::SRem, &[poison, val(8, Some(255))]), (true, true));
}

#[test]
fn ranges_are_half_open_and_may_wrap() {
    let inside = |start, end| {
        let holds = |&value: &u128| {
            !outside(&mut Concrete::new(), Int::new(3, value), &[Range { start, end }]).is_true()
        };
        (0..8).filter(holds).collect_vec()
    };
    assert_eq!(inside(2, 4), [2, 3]);
    assert_eq!(inside(6, 1), [0, 6, 7]);
    assert!(inside(0, 0).is_empty());
}
