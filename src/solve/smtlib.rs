//! A query as an SMT-LIB script over bit-vectors, which any solver can read.

use std::fmt::Write;

use itertools::Itertools;

use super::formula::{Expr, Formula, Kind};
use super::query::Query;
use crate::semantics::{Direction, Domain, Format, Prim, Rounded};

/// A script that is unsatisfiable exactly when the query has no model.
pub(crate) fn script(formula: &Formula, query: &Query) -> String {
    let logic = match (query.for_all.is_empty(), formula.roundings(query.goal).is_empty()) {
        (true, true) => "QF_BV",
        (false, true) => "BV",
        _ => "ALL",
    };
    format!("(set-logic {logic})\n{}(check-sat)\n", assertions(formula, query))
}

pub(super) fn name(expr: Expr) -> String {
    format!("v{}", expr.index())
}

/// Declares the variables and asserts the goal. One-bit expressions have sort `Bool`.
pub(super) fn assertions(formula: &Formula, query: &Query) -> String {
    let (mut declarations, mut bound, mut lets) = (String::new(), String::new(), String::new());
    let (mut depth, mut constraints) = (0, String::new());
    for expr in formula.cone(&[query.goal]) {
        let sort = match formula.width(expr) {
            1 => "Bool".to_string(),
            width => format!("(_ BitVec {width})"),
        };
        let name = name(expr);
        // Writing to a `String` cannot fail.
        let _ = match formula.kind(expr) {
            Kind::Var(_) if query.for_all.contains(&expr) => write!(bound, "({name} {sort})"),
            Kind::Var(_) => writeln!(declarations, "(declare-const {name} {sort})"),
            Kind::Rounded(prim, _) => {
                constraints += &format!("\n {}", float_constraint(formula, expr, prim));
                match query.for_all.is_empty() {
                    true => writeln!(declarations, "(declare-const {name} {sort})"),
                    false => write!(bound, "({name} {sort})"),
                }
            }
            _ => {
                depth += 1;
                writeln!(lets, " (let (({name} {}))", definition(formula, expr))
            }
        };
    }
    // Each constraint has one solution, so under a quantifier it is a premise.
    let goal = match (name(query.goal), query.for_all.is_empty()) {
        (goal, _) if constraints.is_empty() => goal,
        (goal, true) => format!("(and{constraints} {goal})"),
        (goal, false) => format!("(=>{constraints} {goal})"),
    };
    let mut body = format!("\n{lets} {goal}{}", ")".repeat(depth));
    if !bound.is_empty() {
        body = format!(" (forall ({bound}){body})");
    }
    format!("{declarations}(assert{body})\n")
}

pub(super) fn bit_vector(formula: &Formula, expr: Expr) -> String {
    if formula.width(expr) == 1 { format!("(ite {} #b1 #b0)", name(expr)) } else { name(expr) }
}

fn definition(formula: &Formula, expr: Expr) -> String {
    let width = formula.width(expr);
    let vector = |operand: Expr| bit_vector(formula, operand);
    let call =
        |head: &str, args: &[Expr]| format!("({head} {})", args.iter().map(|&a| name(a)).join(" "));
    let term = match formula.kind(expr) {
        Kind::Var(_) | Kind::Rounded(..) => return name(expr),
        Kind::Const(value) if width == 1 => return (value == 1).to_string(),
        Kind::Ite(c, a, b) => return call("ite", &[c, a, b]),
        Kind::Binary(Prim::Eq, a, b) => return call("=", &[a, b]),
        Kind::Binary(prim @ (Prim::And | Prim::Or | Prim::Xor), a, b) if width == 1 => {
            return call(&function(prim)[2..], &[a, b]);
        }
        Kind::Binary(prim @ (Prim::UMulO | Prim::SMulO), a, b) => {
            return product_overflows(prim, formula.width(a), &vector(a), &vector(b));
        }
        Kind::Binary(prim, a, b) => {
            let term = format!("({} {} {})", function(prim), vector(a), vector(b));
            if prim.is_test() {
                return term;
            }
            term
        }
        Kind::Const(value) => format!("(_ bv{value} {width})"),
        Kind::Extract(a, low) => format!("((_ extract {} {low}) {})", low + width - 1, name(a)),
        Kind::Concat(high, low) => format!("(concat {} {})", vector(high), vector(low)),
        Kind::SExt(a) => format!("((_ sign_extend {}) {})", width - formula.width(a), vector(a)),
    };
    if width == 1 { format!("(= {term} #b1)") } else { term }
}

/// Written out, because `bvumulo` and `bvsmulo` are too new for many solvers.
fn product_overflows(prim: Prim, width: u32, a: &str, b: &str) -> String {
    let kind = if prim == Prim::SMulO { "sign" } else { "zero" };
    let extend = format!("(_ {kind}_extend {width})");
    format!("(distinct (bvmul ({extend} {a}) ({extend} {b})) ({extend} (bvmul {a} {b})))")
}

fn function(prim: Prim) -> String {
    format!("bv{prim:?}").to_ascii_lowercase()
}

/// What holds of the variable that stands for `expr`, in SMT-LIB.
fn float_constraint(formula: &Formula, expr: Expr, prim: Rounded) -> String {
    let cast = |width: u32| {
        let fraction = Format::of(width).fraction;
        format!("{} {})", width - 1 - fraction, fraction + 1)
    };
    let float = |it: Expr| format!("((_ to_fp {} {})", cast(formula.width(it)), name(it));
    let (args, width) = (formula.operands(expr), formula.width(expr));
    let call = |head: &str| format!("({head} {})", args.iter().map(|&it| float(it)).join(" "));
    let result = match prim {
        Rounded::Add => call("fp.add RNE"),
        Rounded::Mul => call("fp.mul RNE"),
        Rounded::Div => call("fp.div RNE"),
        Rounded::Fma => call("fp.fma RNE"),
        Rounded::Sqrt => call("fp.sqrt RNE"),
        Rounded::Rem => return "true".to_string(),
        Rounded::Integral(direction) => call(match direction {
            Direction::Down => "fp.roundToIntegral RTN",
            Direction::Up => "fp.roundToIntegral RTP",
            Direction::TowardZero => "fp.roundToIntegral RTZ",
            Direction::TiesAway => "fp.roundToIntegral RNA",
            Direction::TiesToEven => "fp.roundToIntegral RNE",
        }),
        Rounded::Convert => call(&format!("(_ to_fp {} RNE", cast(width))),
        // With a wider exponent the product is exact.
        Rounded::Scale => {
            let zeros = format!("(_ bv0 {})", Format::of(width).fraction);
            let wide =
                format!("((_ to_fp 16 {}) RNE {})", Format::of(width).fraction + 1, float(args[0]));
            let power = format!("(fp #b0 (bvadd {} #x7fff) {zeros})", name(args[1]));
            format!("((_ to_fp {} RNE (fp.mul RNE {wide} {power}))", cast(width))
        }
        Rounded::FromUnsigned => {
            format!("((_ to_fp_unsigned {} RNE {})", cast(width), bit_vector(formula, args[0]))
        }
        Rounded::ToUnsigned => {
            let from = formula.width(args[0]);
            let limit = Format::of(from).power_of_two(width);
            let fits = format!("(bvult {} (_ bv{limit} {from}))", name(args[0]));
            let whole = call(&format!("(_ fp.to_ubv {width}) RTZ"));
            return format!(
                "(= {} (ite {fits} {whole} (_ bv0 {width})))",
                bit_vector(formula, expr)
            );
        }
    };
    let (own, nan) = (float(expr), Format::of(width).nan());
    format!("(and (= {own} {result}) (=> (fp.isNaN {own}) (= {} (_ bv{nan} {width}))))", name(expr))
}
