//! Writes guards, and expressions on constants as `APInt` and `APFloat`.
//!
//! Invariant: where LLVM's arithmetic would differ from the rule's total one, the code gives up.

use itertools::Itertools;

use super::names::{opcode, predicate};
use super::state::{Code, Writer, member, unwrapped};
use super::words::recognize;
use crate::rules::{Literal, NodeKind, Tree};
use crate::semantics::{Form, Op, Shape, Sort};

impl Writer<'_> {
    /// A `bool`. For values it is true only where LLVM's analyses show it.
    pub(super) fn truth(&mut self, part: &Tree) -> Code {
        let is_not = |it: &Tree| it.kind == NodeKind::Literal(Literal::Negative(1));
        let counts = part.args.iter().map(|it| self.count(it)).collect::<Option<Vec<_>>>();
        match (part.op(), &part.args[..], counts.as_deref()) {
            (Some(op @ (Op::Eq | Op::Ne | Op::Ult | Op::Ule)), _, Some([a, b])) => {
                Ok(format!("({a} {} {b})", symbol(op).expect("these have one")))
            }
            (Some(Op::Xor), [a, b], _) if is_not(b) && !a.varies => {
                Ok(format!("(!{})", self.truth(a)?))
            }
            _ if let Some(code) = self.word(part)? => {
                let is_test =
                    part.op().is_some_and(|op| op.shape() == Shape::Test || op == Op::And)
                        || part.varies;
                Ok(if is_test { code } else { member(&code, "isOne()") })
            }
            (Some(op @ (Op::And | Op::Or)), [a, b], _) => {
                let connective = if op == Op::And { "&&" } else { "||" };
                Ok(format!("({} {connective} {})", self.truth(a)?, self.truth(b)?))
            }
            (Some(op), [a, b], _) if op.form() == Form::Predicate && part.varies => {
                let (a, b) = (self.analyzed(a)?, self.analyzed(b)?);
                Ok(format!("isKnownCompare({}, {a}, {b}, Q)", predicate(op, false)))
            }
            _ if part.varies => Err("a guard on values for which LLVM has no analysis".into()),
            (Some(op), [a, b], _) if op.shape() == Shape::Test && op != Op::IsFPClass => {
                let (a, b) = (self.number(a)?, self.number(b)?);
                Ok(match op.form() {
                    Form::FloatPredicate => {
                        format!("FCmpInst::compare({a}, {b}, {})", predicate(op, false))
                    }
                    Form::Overflow => {
                        format!("overflows(&APInt::{}_ov, {a}, {b})", &op.name()[..4])
                    }
                    _ if op.commutes() => {
                        format!("({a} {} {b})", if op == Op::Eq { "==" } else { "!=" })
                    }
                    _ => member(&a, &format!("{}({})", op.name(), unwrapped(&b))),
                })
            }
            (Some(Op::IsFPClass), ..) => Err("the class of a constant".into()),
            _ => Ok(member(&self.number(part)?, "isOne()")),
        }
    }

    /// An `APInt` or an `APFloat`.
    pub(super) fn number(&mut self, part: &Tree) -> Code {
        if let NodeKind::Variable(index) = part.kind {
            return Ok(format!("*{}", self.variable(index)));
        } else if let Some(known) = self.locals.iter().find(|it| it.0 == *part) {
            return Ok(known.1.clone());
        } else if part.sort == Sort::Float {
            return self.float(part);
        }
        let (op, is_test) = (part.op(), part.op().is_some_and(|op| op.shape() == Shape::Test));
        let word = recognize(part).map(|it| it.0);
        if is_test || (word.is_some() && op == Some(Op::And)) {
            return Ok(format!("APInt(1, {})", unwrapped(&self.truth(part)?)));
        } else if let Some(code) = self.word(part)? {
            return Ok(code);
        }
        self.require_existence(part);
        let args: Vec<String> = part.args.iter().map(|it| self.number(it)).try_collect()?;
        let call = |name: &str| {
            member(
                &args[0],
                &format!("{name}({})", args[1..].iter().map(|it| unwrapped(it)).join(", ")),
            )
        };
        Ok(match (part.kind, &args[..]) {
            (NodeKind::Literal(literal), _) => self.literal(literal, part.class)?,
            (NodeKind::WidthOf(of), _) => {
                let (width, value) = (self.width(part.class), self.width(of));
                if of != part.class && self.rule.classes[part.class].is_none_or(|it| it < 32) {
                    self.require(&format!("isUIntN({width}, {value})"));
                }
                format!("APInt({width}, {value})")
            }
            (NodeKind::Resize(op), [a]) => {
                member(a, &format!("{}OrTrunc({})", op.name(), self.width(part.class)))
            }
            (NodeKind::Op(op, _), [a]) => match op {
                Op::ZExt | Op::SExt | Op::Trunc => {
                    member(a, &format!("{}({})", op.name(), self.width(part.class)))
                }
                Op::Ctlz => format!("APInt({}, {})", self.width(part.class), call("countl_zero")),
                Op::Cttz => format!("APInt({}, {})", self.width(part.class), call("countr_zero")),
                Op::CtPop => format!("APInt({}, {})", self.width(part.class), call("popcount")),
                Op::Abs => call("abs"),
                Op::BSwap => call("byteSwap"),
                Op::BitReverse => call("reverseBits"),
                Op::ToBits => call("bitcastToAPInt"),
                Op::FPToUI | Op::FPToSI => {
                    let width = self.width(part.class);
                    self.optional(
                        part,
                        format!("toInteger({a}, {width}, /*Signed=*/{})", op == Op::FPToSI),
                    )
                }
                _ => return Err(format!("`{}` of a constant", op.name())),
            },
            (NodeKind::Op(Op::Select, _), [_, a, b]) => {
                format!("({} ? {a} : {b})", self.truth(&part.args[0])?)
            }
            (NodeKind::Op(op, _), [a, b]) => match op {
                _ if let Some(symbol) = symbol(op) => format!("({a} {symbol} {b})"),
                Op::UMin | Op::UMax | Op::SMin | Op::SMax => {
                    format!("APIntOps::{}({a}, {b})", op.name())
                }
                Op::Shl | Op::LShr | Op::AShr => call(op.name()),
                Op::UAddSat | Op::SAddSat | Op::USubSat | Op::SSubSat => {
                    call(&op.name().replace('.', "_"))
                }
                _ if op.divides() => {
                    self.give_up_if(&member(b, "isZero()"));
                    call(op.name())
                }
                _ => return Err(format!("`{}` of constants", op.name())),
            },
            _ => return Err("this expression on constants".into()),
        })
    }

    /// Gives up at the widths at which LLVM lacks the operator of `part`.
    pub(super) fn require_existence(&mut self, part: &Tree) {
        let Some(op) = part.op() else { return };
        match op.shape() {
            Shape::Widen => self.require_narrower(part.args[0].class, part.class),
            Shape::Narrow => self.require_narrower(part.class, part.args[0].class),
            Shape::ThreeWay => self.require_bits(part.class, 2),
            _ if op == Op::BSwap => {
                let width = self.width(part.class);
                self.give_up_if(&format!("{width} % 16 != 0"));
            }
            _ => {}
        }
    }

    fn require_bits(&mut self, class: usize, least: u32) {
        if least > 1 && self.rule.classes[class].is_none() {
            let width = self.width(class);
            self.give_up_if(&format!("{width} < {least}"));
        }
    }

    fn literal(&mut self, literal: Literal, class: usize) -> Code {
        let width = self.width(class);
        let least = (1..=u128::BITS).find(|&it| literal.value(it).is_some());
        self.require_bits(class, least.unwrap_or(0));
        Ok(match literal {
            Literal::Natural(0) => format!("APInt::getZero({width})"),
            Literal::Negative(1) => format!("APInt::getAllOnes({width})"),
            Literal::Natural(value) if value <= i64::MAX as u128 => {
                format!("APInt({width}, {value})")
            }
            Literal::Negative(size) if size <= i64::MAX as u128 => {
                format!("APInt({width}, -{size}, /*isSigned=*/true)")
            }
            Literal::Natural(value) => format!("APInt({width}, \"{value}\", 10)"),
            Literal::Negative(size) => format!("(-APInt({width}, \"{size}\", 10))"),
            Literal::SignedMin => format!("APInt::getSignedMinValue({width})"),
            Literal::SignedMax => format!("APInt::getSignedMaxValue({width})"),
            Literal::Width => format!("APInt({width}, {width})"),
            Literal::Msb => format!("APInt({width}, {width} - 1)"),
            Literal::Float(_) => return Err("a float as an integer".into()),
        })
    }

    fn float(&mut self, part: &Tree) -> Code {
        self.require_existence(part);
        let format = format!("{}->getScalarType()->getFltSemantics()", self.type_of(part));
        let args: Vec<String> = part.args.iter().map(|it| self.number(it)).try_collect()?;
        let code = match (part.kind, &args[..]) {
            (NodeKind::Literal(Literal::Natural(0)), _) => {
                return Ok(format!("APFloat::getZero({format})"));
            }
            (NodeKind::Literal(Literal::Float(bits)), _) => match f64::from_bits(bits as u64) {
                number if number.is_nan() => return Err("a NaN".into()),
                number if number.is_infinite() => {
                    return Ok(format!("APFloat::getInf({format}, {})", number < 0.0));
                }
                number => format!("toFormat(APFloat({number:?}), {format}, /*Exactly=*/true)"),
            },
            (NodeKind::Op(Op::FNeg, _), [a]) => return Ok(format!("neg({a})")),
            (NodeKind::Op(Op::FAbs, _), [a]) => return Ok(format!("abs({a})")),
            (NodeKind::Op(Op::FromBits, _), [a]) => return Ok(format!("APFloat({format}, {a})")),
            (NodeKind::Op(op @ (Op::UIToFP | Op::SIToFP), _), [a]) => {
                return Ok(format!("toFloat({a}, {format}, /*Signed=*/{})", op == Op::SIToFP));
            }
            (NodeKind::Op(Op::FPExt | Op::FPTrunc, _), [a]) => {
                format!("toFormat({a}, {format}, /*Exactly=*/false)")
            }
            (NodeKind::Op(op, _), [a, b]) if let Some(symbol) = symbol(op) => {
                format!("toFormat({a} {symbol} {b}, {format}, /*Exactly=*/true)")
            }
            _ => return Err("this expression on floats".into()),
        };
        Ok(self.optional(part, code))
    }

    /// The value in the `std::optional` that `code` gives.
    fn optional(&mut self, part: &Tree, code: String) -> String {
        let name =
            format!("{}{}", part.op().map_or("Literal".into(), opcode), self.locals.len() + 1);
        self.line(format!("auto {name} = {code};"));
        self.require(&name);
        self.locals.push((part.clone(), format!("*{name}")));
        format!("*{name}")
    }

    /// An `unsigned`, for arithmetic on widths alone.
    fn count(&mut self, part: &Tree) -> Option<String> {
        (self.rule.classes[part.class] == Some(32)).then_some(())?;
        match (part.kind, &part.args[..]) {
            (NodeKind::WidthOf(class), _) => Some(self.width(class)),
            (NodeKind::Literal(Literal::Natural(value @ ..=0xffff)), _) => {
                Some(format!("{value}u"))
            }
            (NodeKind::Op(op @ (Op::Add | Op::Sub | Op::Mul), _), [a, b]) => {
                Some(format!("({} {} {})", self.count(a)?, symbol(op)?, self.count(b)?))
            }
            (NodeKind::Op(Op::Select, _), [test, a, b]) if !test.varies => {
                let (a, b) = (self.count(a)?, self.count(b)?);
                Some(format!("({} ? {a} : {b})", self.truth(test).ok()?))
            }
            _ => None,
        }
    }

    /// A `Value *` that an analysis may be asked about.
    fn analyzed(&mut self, part: &Tree) -> Code {
        match part.is_instruction() && !self.plan.reuses(part) {
            true => Err("a guard on a value that the left side does not compute".into()),
            false => self.value(part),
        }
    }

    fn word(&mut self, part: &Tree) -> Result<Option<String>, String> {
        let Some((code, holes)) = recognize(part) else { return Ok(None) };
        let mut code = code.to_string();
        if code.contains("{w}") {
            code = code.replace("{w}", &self.width(part.class));
        }
        for (index, hole) in holes.into_iter().enumerate() {
            let text = if hole.varies { self.analyzed(hole)? } else { self.number(hole)? };
            code = code
                .replace(&format!("{{{index}}}."), &member(&text, ""))
                .replace(&format!("{{{index}}}"), &text);
        }
        Ok(Some(code))
    }
}

fn symbol(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::Add | Op::FAdd => "+",
        Op::Sub | Op::FSub => "-",
        Op::Mul | Op::FMul => "*",
        Op::FDiv => "/",
        Op::And => "&",
        Op::Or => "|",
        Op::Xor => "^",
        Op::Eq => "==",
        Op::Ne => "!=",
        Op::Ult => "<",
        Op::Ule => "<=",
        _ => return None,
    })
}
