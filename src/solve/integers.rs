//! A query as an SMT-LIB script over integers.
//!
//! Bit-blasting never finishes on wide products and quotients, while algebra often settles them
//! at once. Bitwise operations have no short integer form, so they become unknowns with a few
//! bounds. The script thus has more models than the query: only "unsat" may be trusted.

use rustc_hash::FxHashSet;

use super::formula::{Expr, Formula, Kind};
use super::smtlib::name;
use crate::semantics::{Domain, Prim, mask, sign_bit, to_signed};

/// Which of a bit pattern's two readings an integer of the script stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    Unsigned,
    Signed,
}

pub(super) fn assertions(formula: &Formula, goal: Expr, reading: Reading) -> String {
    let mut script =
        Script { formula, reading, text: String::new(), declared: FxHashSet::default() };
    for expr in formula.cone(&[goal]) {
        script.define(expr);
    }
    script.assert(&name(goal));
    script.text
}

struct Script<'a> {
    formula: &'a Formula,
    reading: Reading,
    text: String,
    declared: FxHashSet<String>,
}

impl Script<'_> {
    fn define(&mut self, expr: Expr) {
        let (this, width) = (name(expr), self.formula.width(expr));
        self.declare(&this, if width == 1 { "Bool" } else { "Int" });
        if width == 1 {
            if let Some(truth) = self.truth(expr) {
                self.assert(&format!("(= {this} {truth})"));
            }
            return;
        }
        let within = in_range(&this, width, self.reading);
        self.assert(&within);
        let Some(exact) = self.number(expr) else { return };
        if matches!(self.formula.kind(expr), Kind::Const(_) | Kind::Ite(..)) {
            return self.assert(&format!("(= {this} {exact})"));
        }
        // The result is the exact one, less some multiple of the modulus. The second fact
        // follows from the first, and spares the solver that step.
        self.declare(&format!("{this}wraps"), "Int");
        self.assert(&format!("(= {this} (- {exact} (* {this}wraps {})))", power(width)));
        self.assert(&format!("(=> {} (= {this}wraps 0))", in_range(&exact, width, self.reading)));
    }

    /// The meaning of a one-bit expression, if it has a short one.
    fn truth(&mut self, expr: Expr) -> Option<String> {
        Some(match self.formula.kind(expr) {
            Kind::Const(value) => (value == 1).to_string(),
            Kind::Ite(c, a, b) => format!("(ite {} {} {})", name(c), name(a), name(b)),
            Kind::Extract(a, bit) if bit + 1 == self.formula.width(a) => {
                format!("(< {} 0)", self.read(a, Reading::Signed))
            }
            Kind::Extract(a, bit) => format!("(= (mod (div {} {}) 2) 1)", name(a), power(bit)),
            Kind::Binary(prim, a, b) => {
                let signed = matches!(prim, Prim::Slt | Prim::SMulO);
                let reading = if signed { Reading::Signed } else { Reading::Unsigned };
                let (x, y) = (self.read(a, reading), self.read(b, reading));
                match prim {
                    Prim::And => format!("(and {} {})", name(a), name(b)),
                    Prim::Or => format!("(or {} {})", name(a), name(b)),
                    Prim::Xor => format!("(xor {} {})", name(a), name(b)),
                    Prim::Eq => format!("(= {} {})", name(a), name(b)),
                    Prim::Ult | Prim::Slt => format!("(< {x} {y})"),
                    Prim::UMulO | Prim::SMulO => {
                        let product = format!("(* {x} {y})");
                        format!("(not {})", in_range(&product, self.formula.width(a), reading))
                    }
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    /// An integer that is congruent to a wider expression, if there is a short one.
    fn number(&mut self, expr: Expr) -> Option<String> {
        let width = self.formula.width(expr);
        Some(match self.formula.kind(expr) {
            Kind::Var(_) | Kind::Rounded(..) => return None,
            Kind::Const(_) => self.read(expr, self.reading),
            Kind::Ite(c, a, b) => format!("(ite {} {} {})", name(c), name(a), name(b)),
            Kind::SExt(a) => self.read(a, Reading::Signed),
            Kind::Extract(a, low) => format!("(div {} {})", name(a), power(low)),
            Kind::Concat(high, low) => {
                let scale = power(self.formula.width(low));
                let [high, low] = [high, low].map(|part| self.read(part, Reading::Unsigned));
                format!("(+ (* {high} {scale}) {low})")
            }
            Kind::Binary(prim, a, b) => {
                let (x, y) = (self.read(a, self.reading), self.read(b, self.reading));
                match prim {
                    Prim::Add => format!("(+ {x} {y})"),
                    Prim::Sub => format!("(- {x} {y})"),
                    Prim::Mul => format!("(* {x} {y})"),
                    Prim::Shl => format!("(* {x} {})", self.scale(b, width)),
                    Prim::LShr | Prim::AShr => {
                        let signed = prim == Prim::AShr;
                        let x =
                            self.read(a, if signed { Reading::Signed } else { Reading::Unsigned });
                        format!("(div {x} {})", self.scale(b, width))
                    }
                    Prim::And | Prim::Or | Prim::Xor => self.bitwise(expr, prim, a, b),
                    _ => self.division(prim, a, b),
                }
            }
        })
    }

    /// Two to the power of a shift amount, which counts as the width at most.
    fn scale(&mut self, amount: Expr, width: u32) -> String {
        if let Some(by) = self.formula.as_constant(amount) {
            return power(by.min(width.into()) as u32);
        }
        let scale = format!("{}scale", name(amount));
        if self.declare(&scale, "Int") {
            let cases =
                (0..width).map(|by| format!("(ite (= {} {by}) {} ", name(amount), power(by)));
            let (cases, close) = (cases.collect::<String>(), ")".repeat(width as usize));
            self.assert(&format!("(= {scale} {cases}{}{close})", power(width)));
            self.assert(&format!("(>= {scale} 1)"));
        }
        scale
    }

    fn bitwise(&mut self, expr: Expr, prim: Prim, a: Expr, b: Expr) -> String {
        let (x, y) = (self.read(a, Reading::Unsigned), self.read(b, Reading::Unsigned));
        let common = format!("and{}{}", name(a), name(b));
        if self.declare(&common, "Int") {
            let ones = mask(self.formula.width(expr));
            self.assert(&format!("(and (<= 0 {common} {x}) (<= {common} {y}))"));
            self.assert(&format!("(<= (- (+ {x} {y}) {common}) {ones})"));
            if let Some(field) = self.formula.as_constant(b) {
                // The bits of one run of ones are a difference of two remainders.
                let low = field.trailing_zeros();
                let high = low + (field >> low).trailing_ones();
                if high == 128 - field.leading_zeros() {
                    let (high, low) = (power(high), power(low));
                    self.assert(&format!("(= {common} (- (mod {x} {high}) (mod {x} {low})))"));
                }
            }
        }
        match prim {
            Prim::And => common,
            Prim::Or => format!("(- (+ {x} {y}) {common})"),
            _ => format!("(- (+ {x} {y}) (* 2 {common}))"),
        }
    }

    /// A quotient or a remainder. Both are left open for a divisor of zero.
    fn division(&mut self, prim: Prim, a: Expr, b: Expr) -> String {
        let signed = matches!(prim, Prim::SDiv | Prim::SRem);
        let reading = if signed { Reading::Signed } else { Reading::Unsigned };
        let (x, y) = (self.read(a, reading), self.read(b, reading));
        let pair = format!("{}{}{}", if signed { "s" } else { "u" }, name(a), name(b));
        let (q, r) = (format!("quotient{pair}"), format!("remainder{pair}"));
        if self.declare(&q, "Int") && self.declare(&r, "Int") {
            let bounds = if signed {
                format!("(< (- (abs {y})) {r} (abs {y})) (ite (< {x} 0) (<= {r} 0) (>= {r} 0))")
            } else {
                format!("(<= 0 {r}) (< {r} {y}) (<= 0 {q} {x})")
            };
            self.assert(&format!("(or (= {y} 0) (and (= {x} (+ (* {q} {y}) {r})) {bounds}))"));
        }
        if matches!(prim, Prim::UDiv | Prim::SDiv) { q } else { r }
    }

    fn read(&self, expr: Expr, reading: Reading) -> String {
        let (this, width) = (name(expr), self.formula.width(expr));
        match (self.formula.as_constant(expr), reading) {
            (Some(value), Reading::Signed) if to_signed(width, value) < 0 => {
                format!("(- {})", to_signed(width, value).unsigned_abs())
            }
            (Some(value), _) => value.to_string(),
            (None, Reading::Signed) if width == 1 => format!("(ite {this} (- 1) 0)"),
            (None, Reading::Unsigned) if width == 1 => format!("(ite {this} 1 0)"),
            _ if reading == self.reading => this,
            (None, Reading::Signed) => {
                format!("(ite (< {this} {}) {this} (- {this} {}))", sign_bit(width), power(width))
            }
            _ => format!("(ite (< {this} 0) (+ {this} {}) {this})", power(width)),
        }
    }

    /// Returns whether the name is new.
    fn declare(&mut self, name: &str, sort: &str) -> bool {
        let new = self.declared.insert(name.to_string());
        if new {
            self.text += &format!("(declare-const {name} {sort})\n");
        }
        new
    }

    fn assert(&mut self, fact: &str) {
        self.text += &format!("(assert {fact})\n");
    }
}

fn in_range(number: &str, width: u32, reading: Reading) -> String {
    match reading {
        Reading::Unsigned => format!("(<= 0 {number} {})", mask(width)),
        Reading::Signed => format!("(<= (- {}) {number} {})", sign_bit(width), sign_bit(width) - 1),
    }
}

fn power(exponent: u32) -> String {
    1u128.checked_shl(exponent).map_or_else(|| format!("(* 2 {})", 1u128 << 127), |p| p.to_string())
}
