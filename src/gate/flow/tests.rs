//! Proposers that lie. Each lie stands beside a true edit that differs from it in one thing.

use super::edit::{Closed, Cut, Edit};
use crate::gate::edit::Gate;
use crate::gate::region::Code;
use crate::ir::{BlockId, Dialect, Function, InstId, Kind, Module, Value};
use crate::semantics::{Flags, Op};
use crate::solve::{Method, Prover};

/// Finds values and blocks by their names.
pub(super) struct Names<'n>(pub(super) &'n Function<'n>);

impl Names<'_> {
    pub(super) fn block(&self, name: &str) -> BlockId {
        *self.0.cfg.order().iter().find(|&&it| self.0.display_label(it) == name).unwrap()
    }

    pub(super) fn inst(&self, name: &str) -> InstId {
        (0..)
            .map(InstId)
            .find(|&id| self.0[id].has_result() && self.0.display_name(id) == name)
            .unwrap()
    }

    fn value(&self, name: &str) -> Value {
        name.parse().map_or_else(|_| Value::Inst(self.inst(name)), Value::Int)
    }

    /// `op` on values of eight bits, or without one the only value.
    fn code(&self, op: Option<(Op, Flags)>, args: &[&str]) -> Code {
        let build = |code: &mut Code| {
            let args: Vec<_> = args.iter().filter_map(|it| code.value(8, self.value(it))).collect();
            Some(op.map_or(args[0], |(op, flags)| code.add(op, flags, 8, &args)))
        };
        Code::of(build).unwrap()
    }
}

/// Whether the gate makes the change, which must be the same with either prover.
fn changes(body: &str, change: impl Fn(&mut Gate) -> Option<Method>) -> bool {
    let text = format!(
        "declare void @effect()\ndeclare void @llvm.assume(i1)\n\
         declare i8 @use(i8)\ndeclare i8 @other(i8)\ndeclare i8 @wave(i8) convergent\n\
         define i8 @f(i8 %x, i8 %y, i1 %c, i1 %d, ptr %m) {{\nentry:\n{}\n}}\n",
        body.replace("; ", "\n")
    );
    let module = Module::parse("f.ll", text.as_bytes()).unwrap();
    let [auto, z3] = [Prover::Auto, Prover::Z3].map(|prover| {
        let mut function = module.function(&module.definitions[0]).unwrap();
        function.read_memory();
        let mut gate = Gate::new(function, Dialect::of(&module), prover);
        let method = change(&mut gate);
        assert_eq!(gate.function().is_changed(), method.is_some());
        method
    });
    assert_eq!(z3, auto.map(|_| Method::Z3));
    auto.is_some()
}

pub(super) fn admits(body: &str, edit: impl Fn(&Names) -> Edit) -> bool {
    changes(body, |gate| {
        let edit = edit(&Names(gate.function()));
        Some(gate.admit_flow(&edit)?.method)
    })
}

pub(super) fn cuts(body: &str, block: &str, cut: impl Fn(&Function) -> Cut) -> bool {
    changes(body, |gate| {
        let cut = (Names(gate.function()).block(block), cut(gate.function()));
        Some(gate.admit_cuts(&[cut]).pop()??.method)
    })
}

/// A branch on `%k` whose arms meet in `%p`. The function returns `%r`.
fn diamond(test: &str, then: &str, inputs: [&str; 2], rest: &str) -> String {
    let [first, second] = inputs;
    format!(
        "%k = icmp {test}; br i1 %k, label %then, label %else; then:; {then}; br label %join; \
         else:; br label %join; join:; %p = phi i8 [ {first}, %then ], [ {second}, %else ]; \
         {rest}; ret i8 %r"
    )
}

const COPY: &str = "%r = add i8 %p, 0";

#[test]
fn phi_becomes_only_a_value_that_it_equals() {
    let merges = |test, then, inputs, value| {
        let merge = |it: &Names| Edit::Merge { phi: it.inst("%p"), value: it.value(value) };
        admits(&diamond(test, then, inputs, COPY), merge)
    };
    assert!(merges("eq i8 %x, 5", "", ["%x", "%x"], "%x"));
    assert!(!merges("eq i8 %x, 5", "", ["%y", "%x"], "%x"));
    assert!(merges("eq i8 %x, 5", "", ["5", "%x"], "%x"));
    assert!(!merges("ne i8 %x, 5", "", ["5", "%x"], "%x"));
    assert!(merges("eq i8 %x, 5", "", ["poison", "%y"], "%y"));
    assert!(!merges("eq i8 %x, 5", "", ["undef", "%y"], "%y"));
    assert!(!merges("eq i8 %x, 5", "%a = add i8 %x, 1", ["%a", "poison"], "%a"));
}

#[test]
fn select_must_be_that_of_the_branch() {
    let selects = |then, inputs, op, flags, args: [&str; 2]| {
        let code = |it: &Names| it.code(Some((op, flags)), &args);
        let select = |it: &Names| Edit::Select { root: it.inst("%p"), code: code(it) };
        admits(&diamond("ult i8 %x, %y", then, inputs, COPY), select)
    };
    let none = Flags::empty();
    assert!(selects("", ["%x", "%y"], Op::UMin, none, ["%x", "%y"]));
    assert!(!selects("", ["%y", "%x"], Op::UMin, none, ["%x", "%y"]));
    // What the arm implies does not hold on the other way.
    assert!(selects("%a = sub nuw i8 %y, %x", ["%a", "poison"], Op::Sub, Flags::NUW, ["%y", "%x"]));
    assert!(selects("%a = sub nuw i8 %y, %x", ["%a", "0"], Op::USubSat, none, ["%y", "%x"]));
    assert!(!selects("%a = sub nuw i8 %y, %x", ["%a", "0"], Op::Sub, Flags::NUW, ["%y", "%x"]));
    assert!(!selects("%a = udiv i8 %x, %y", ["%a", "poison"], Op::UDiv, none, ["%x", "%y"]));
    assert!(!selects("%a = add i8 %x, 1", ["%a", "poison"], Op::Or, none, ["%a", "0"]));
}

#[test]
fn each_edge_must_get_its_own_value() {
    let translates = |rest, first: &str, second: (Op, [&str; 2])| {
        admits(&diamond("eq i8 %x, 5", "", ["6", "%x"], rest), |it| {
            let second = it.code(Some((second.0, Flags::empty())), &second.1);
            let edges =
                vec![(it.block("%then"), it.code(None, &[first])), (it.block("%else"), second)];
            Edit::Translate { root: it.inst("%r"), phi: it.inst("%p"), edges }
        })
    };
    assert!(translates("%r = mul i8 %p, 2", "12", (Op::Shl, ["%x", "1"])));
    assert!(!translates("%r = mul i8 %p, 2", "10", (Op::Shl, ["%x", "1"])));
    // An undef `%x` could make the sum odd.
    assert!(!translates("%r = mul i8 %p, 2", "12", (Op::Add, ["%x", "%x"])));
    assert!(translates("%r = udiv i8 12, %p", "2", (Op::UDiv, ["12", "%x"])));
    assert!(!translates("call void @effect(); %r = udiv i8 12, %p", "2", (Op::UDiv, ["12", "%x"])));
}

#[test]
fn sunk_instruction_gains_no_flag_and_no_trip() {
    let sinks = |[a, b]: [&str; 2], kind: Kind, end: &str| {
        let body = format!(
            "%a = {a}; %b = {b}; br label %head; head:; br i1 %c, label %arm, label %join; \
             arm:; br label %join; join:; %p = phi i8 [ %a, %arm ], [ %b, %head ]; {end}; \
             out:; ret i8 %p"
        );
        admits(&body, |it| Edit::Sink { phi: it.inst("%p"), kind: kind.clone(), slot: 0 })
    };
    let (leave, repeat) = ("br label %out", "br i1 %d, label %head, label %out");
    let sums = ["add nuw i8 %x, 3", "add i8 %y, 3"];
    assert!(sinks(sums, Kind::Op(Op::Add, Flags::empty()), leave));
    assert!(!sinks(sums, Kind::Op(Op::Add, Flags::NUW), leave));
    assert!(!sinks([sums[0], "add i8 %y, 4"], Kind::Op(Op::Add, Flags::empty()), leave));
    let freezes = ["freeze i8 %x", "freeze i8 %y"];
    assert!(sinks(freezes, Kind::Op(Op::Freeze, Flags::empty()), leave));
    assert!(!sinks(freezes, Kind::Op(Op::Freeze, Flags::empty()), repeat));
}

#[test]
fn only_an_idle_step_restarts() {
    let restarts = |op: &str| {
        let body = format!(
            "br label %loop; loop:; %p = phi i8 [ %x, %entry ], [ %r, %loop ]; \
             %r = {op} i8 %p, %y; br i1 %c, label %loop, label %out; out:; ret i8 %r"
        );
        admits(&body, |it| Edit::Restart { phi: it.inst("%p"), start: it.value("%x") })
    };
    assert!(restarts("or") && !restarts("xor"));
}

/// `%k` is tested behind `%x < 10`.
fn nested(test: &str) -> String {
    format!(
        "%k = icmp {test}; %small = icmp ult i8 %x, 10; br i1 %small, label %in, label %no; \
         in:; br i1 %k, label %yes, label %no; yes:; ret i8 %x; no:; ret i8 0"
    )
}

#[test]
fn edge_is_cut_only_if_no_run_takes_it() {
    assert!(cuts(&nested("ult i8 %x, 20"), "%in", |_| Cut::Jump(0)));
    assert!(!cuts(&nested("ult i8 %x, 20"), "%in", |_| Cut::Jump(1)));
    assert!(!cuts(&nested("ult i8 %x, 9"), "%in", |_| Cut::Jump(0)));
    assert!(!cuts(&nested("ult i8 %x, 20"), "%entry", |_| Cut::Jump(0)));
}

#[test]
fn branch_is_bypassed_only_if_it_decides_nothing() {
    let bypasses =
        |then, inputs| cuts(&diamond("eq i8 %x, 5", then, inputs, COPY), "%entry", |_| Cut::Bypass);
    assert!(bypasses("", ["%y", "%y"]));
    assert!(!bypasses("", ["%y", "%x"]));
    assert!(!bypasses("call void @effect()", ["%y", "%y"]));
}

#[test]
fn only_a_constant_assumption_goes_or_ends_its_block() {
    let first = |function: &Function| function.body(BlockId(0)).next().unwrap();
    let outcomes =
        ["llvm.assume(i1 false)", "llvm.assume(i1 true)", "llvm.assume(i1 %c)", "effect()"]
            .map(|call| format!("call void @{call}; ret i8 0"))
            .map(|body| {
                let stops = cuts(&body, "%entry", |it| Cut::Stop(first(it)));
                (stops, admits(&body, |it| Edit::Unassume(first(it.0))))
            });
    assert_eq!(outcomes, [(true, false), (false, true), (false, false), (false, false)]);
}

#[test]
fn switch_keeps_its_ways() {
    let retests = |step: &str, case: u128| {
        let body = format!(
            "%k = {step}; switch i8 %k, label %no [ i8 4, label %yes ]; \
             yes:; ret i8 1; no:; ret i8 0"
        );
        admits(&body, |it| Edit::Retest {
            block: BlockId(0),
            value: it.inst("%x"),
            cases: vec![case],
        })
    };
    assert!(retests("shl nuw i8 %x, 1", 2));
    assert!(!retests("shl nuw i8 %x, 1", 3) && !retests("shl i8 %x, 1", 2));
}

#[test]
fn constant_is_read_only_where_it_is_settled() {
    let body = "%k = icmp eq i8 %x, 5; br i1 %k, label %yes, label %no; \
                yes:; %a = add i8 %x, %y; ret i8 %a; no:; %b = sub i8 %x, %y; ret i8 %b";
    let substitutes = |arm, user, number| {
        admits(body, |it| {
            let (value, users) = (it.inst("%x"), vec![it.inst(user)]);
            Edit::Substitute { value, arm: it.block(arm), users, number }
        })
    };
    assert!(substitutes("%yes", "%a", 5));
    assert!(!substitutes("%yes", "%a", 4));
    assert!(!substitutes("%yes", "%b", 5) && !substitutes("%no", "%b", 5));
}

#[test]
fn loop_goes_only_if_it_ends_with_that_count() {
    let closes = |step: &str, stride: u8, op: Op| {
        let body = format!(
            "br label %loop; loop:; %bits = phi i8 [ %x, %entry ], [ %rest, %loop ]; \
             %n = phi i8 [ 8, %entry ], [ %less, %loop ]; %rest = {step} i8 %bits, 1; \
             %less = sub i8 %n, {stride}; %k = icmp ne i8 %bits, 0; \
             br i1 %k, label %loop, label %out; out:; ret i8 %n"
        );
        admits(&body, |it| {
            let code = it.code(Some((op, Flags::empty())), &["%x"]);
            let (results, counts) = (vec![code.root], (0..=8).rev().map(Some).collect());
            Edit::Close {
                header: it.block("%loop"),
                form: Closed { code, results, counts, depth: 0 },
            }
        })
    };
    assert!(closes("lshr", 1, Op::Ctlz));
    assert!(!closes("lshr", 1, Op::Cttz) && !closes("lshr", 2, Op::Ctlz));
    assert!(!closes("ashr", 1, Op::Ctlz));
}

#[test]
fn used_value_is_not_erased() {
    let body = diamond("eq i8 %x, 5", "", ["%x", "%y"], COPY);
    assert!(!admits(&body, |it| Edit::Erase(vec![it.inst("%p"), it.inst("%r")])));
}
