//! Writes the left side with `PatternMatch`, and the checks that a pattern cannot make.

use itertools::Itertools;

use super::names::{FLAGS, holder, intrinsic, opcode, predicate};
use super::plan::bare;
use super::state::{Code, Writer, member};
use crate::rules::{Literal, NodeKind, Tree};
use crate::semantics::{Flags, Form, Op, Sort};

/// `PatternMatch` does not go back on a choice, so a few orders are written out.
const MAX_PATTERNS: usize = 8;

impl Writer<'_> {
    /// The flags, the uses and the computed constants of the left side.
    pub(super) fn check_left(&mut self) -> Result<(), String> {
        let left = &self.trees.left;
        let parts = left.parts().into_iter().filter(|it| it.is_instruction()).collect_vec();
        for &part in parts.iter().unique() {
            let NodeKind::Op(op, flags) = part.kind else {
                return Err("a cast of either kind".into());
            };
            if op == Op::IsFPClass && literal(&part.args[1]).is_none() {
                return Err("a class of floats that is no literal".into());
            }
            // A second mention only compares, so the flags of all mentions are checked here.
            let is_repeated = parts.iter().filter(|it| bare(it) == bare(part)).count() > 1;
            let unmatched =
                if is_repeated || flagged(op, flags).is_none() { flags } else { Flags::empty() };
            if is_repeated {
                self.matched(part);
            }
            if unmatched.contains(Flags::POISON) && is_repeated {
                let name = self.matched(part);
                self.require(&format!("match(cast<CallInst>({name})->getArgOperand(1), m_One())"));
            }
            for &(flag, getter, _) in FLAGS.iter().filter(|it| unmatched.contains(it.0)) {
                let getter = if (op, flag) == (Op::Gep, Flags::NSW) {
                    "hasNoUnsignedSignedWrap"
                } else {
                    getter
                };
                let name = self.matched(part);
                self.require(&format!("cast<{}>({name})->{getter}()", holder(op, flag)));
            }
            if let Some(count @ 2..) = self.plan.uses_of(part) {
                let name = self.matched(part);
                self.require(&format!("{name}->hasNUses({count})"));
            }
        }
        for (constant, name) in self.compared_constants() {
            let (wanted, actual) = (self.number(&constant)?, format!("*{name}"));
            match constant.sort {
                Sort::Float => self.require(&member(&actual, &format!("bitwiseIsEqual({wanted})"))),
                _ => self.give_up_if(&format!("{actual} != {wanted}")),
            }
        }
        Ok(())
    }

    /// The constants that a pattern binds only to compare them, once for each place.
    pub(super) fn compared_constants(&self) -> Vec<(Tree, String)> {
        let instructions = self.trees.left.parts().into_iter().filter(|it| it.is_instruction());
        let mut seen = Vec::new();
        let is_compared = |it: &&Tree| match it.kind {
            NodeKind::Variable(index) => {
                seen.push(index);
                seen.iter().filter(|&&other| other == index).count() > 1
            }
            _ => literal(it).is_none(),
        };
        let operands = instructions.unique_by(|it| bare(it)).flat_map(|it| &it.args);
        let compared = operands.filter(|it| !it.varies).filter(is_compared);
        compared.zip(1..).map(|(it, count)| (it.clone(), format!("K{count}"))).collect()
    }

    pub(super) fn patterns(&self) -> Result<Vec<String>, String> {
        let left = &self.trees.left;
        let (mut orders, mut seen) = (vec![left.clone()], Vec::new());
        for part in left.parts().into_iter().unique() {
            let binds = |it: &Tree| {
                it.parts().iter().any(|it| it.args.is_empty() && !seen.contains(&it.kind))
            };
            let is_open = part.is_instruction()
                && can_swap(part)
                && part.args[0].op() == part.args[1].op()
                && part.args.iter().all(binds);
            let is_symmetric = || {
                let (new, guards) = (left.swapped(part), &self.trees.guards);
                let is_compare = !part.op().is_some_and(Op::commutes);
                is_compare || (guards.is_empty() && is_renaming(left, &new, part))
            };
            if is_open && !is_symmetric() && 2 * orders.len() <= MAX_PATTERNS {
                orders.extend(orders.clone().iter().map(|it| it.swapped(part)));
            }
            seen.extend(part.args.is_empty().then_some(part.kind));
        }
        let write =
            |order: &Tree| self.pattern(order, &mut Vec::new(), &mut self.compared_constants());
        let mut patterns: Vec<String> = orders.iter().unique().map(write).try_collect()?;
        // Two parts that differ only in their order become one in another order.
        let names = self
            .bound
            .iter()
            .cloned()
            .chain(self.compared_constants())
            .map(|it| it.1)
            .collect_vec();
        patterns.retain(|it| {
            names
                .iter()
                .all(|name| it.contains(&format!("({name},")) || it.contains(&format!("({name})")))
        });
        Some(patterns)
            .filter(|it| !it.is_empty())
            .ok_or_else(|| "one instruction in two orders".into())
    }

    /// `seen` has the parts that are bound already, and `spare` the names that are not.
    fn pattern(&self, part: &Tree, seen: &mut Vec<Tree>, spare: &mut Vec<(Tree, String)>) -> Code {
        let key = self.original(part);
        let is_new = !seen.contains(&key);
        seen.push(key.clone());
        let binder = if part.sort == Sort::Float { "m_APFloat" } else { "m_APInt" };
        let name = self.bound.iter().find(|it| it.0 == key).map(|it| &it.1);
        let (op, flags) = match (part.kind, name) {
            (NodeKind::Variable(index), _) if part.varies || is_new => {
                let binder = if !part.varies {
                    binder
                } else if is_new {
                    "m_Value"
                } else {
                    "m_Deferred"
                };
                return Ok(format!("{binder}({})", self.variable(index)));
            }
            _ if !part.varies => {
                let compared =
                    spare.iter().position(|it| it.0 == *part).map(|at| spare.remove(at).1);
                return compared
                    .map(|it| format!("{binder}({it})"))
                    .or(literal(part))
                    .ok_or_else(|| "this constant".into());
            }
            (_, Some(name)) if !is_new => return Ok(format!("m_Deferred({name})")),
            (NodeKind::Op(op, flags), _) => (op, flags),
            _ => return Err("a cast of either kind".into()),
        };
        let is_swapped = part.args.len() == 2
            && !part.args[0].varies
            && (op.commutes() || matches!(op.form(), Form::Predicate | Form::FloatPredicate));
        let mut args = part.args.iter().collect_vec();
        args.rotate_left(usize::from(is_swapped));
        let args: Vec<String> =
            args.into_iter().map(|it| self.pattern(it, seen, spare)).try_collect()?;
        let (args, either) = (args.join(", "), if can_swap(part) { "c_" } else { "" });
        let mut code = match (op.form(), op) {
            _ if let Some(matcher) = flagged(op, flags) => {
                let either = if matches!(op, Op::Add | Op::Or) { either } else { "" };
                format!("m_{either}{matcher}({args})")
            }
            (Form::Predicate, _) => {
                format!("m_{either}SpecificICmp({}, {args})", predicate(op, is_swapped))
            }
            (Form::FloatPredicate, _) => {
                format!("m_{either}SpecificFCmp({}, {args})", predicate(op, is_swapped))
            }
            (_, Op::Gep) => format!("m_ScaledGEP(Q.DL, {args})"),
            (_, Op::ToBits | Op::FromBits) => format!("m_ElementWiseBitCast({args})"),
            (Form::Instruction, _) | (_, Op::SMin | Op::SMax | Op::UMin | Op::UMax) => {
                format!("m_{either}{}({args})", opcode(op))
            }
            _ if flags.contains(Flags::POISON) => {
                format!("m_Intrinsic<{}>({args}, m_One())", intrinsic(op))
            }
            _ => format!("m_{either}Intrinsic<{}>({args})", intrinsic(op)),
        };
        if op.form() == Form::Overflow {
            code = format!("m_ExtractValue<1>({code})");
        }
        if self.plan.uses_of(&key) == Some(1) {
            code = format!("m_OneUse({code})");
        }
        Ok(name.map_or(code.clone(), |name| format!("m_Value({name}, {code})")))
    }

    /// The part of the left side of which `part` is a commutation, without flags.
    fn original(&self, part: &Tree) -> Tree {
        let (part, left) = (bare(part), bare(&self.trees.left));
        let parts = left.parts();
        let same = parts.iter().find(|it| ***it == part);
        same.or(parts.iter().find(|it| it.commutations().contains(&part)))
            .map_or(part.clone(), |it| (*it).clone())
    }
}

/// Whether its operands may come in either order, which no constant does.
fn can_swap(part: &Tree) -> bool {
    let is_compare = |op: Op| matches!(op.form(), Form::Predicate | Form::FloatPredicate);
    part.op().is_some_and(|op| op.commutes() || is_compare(op))
        && part.args.iter().all(|it| it.varies)
}

/// Whether swapping the operands of `part`, which gave `new`, only exchanges names.
fn is_renaming(left: &Tree, new: &Tree, part: &Tree) -> bool {
    let has_constants = part.parts().iter().any(|it| !it.varies);
    // Operands that are bound already are matched in either order.
    let later = left.parts().into_iter().skip_while(|it| *it != part).skip(part.parts().len());
    let swappable = later.filter(|it| {
        it.op().is_some_and(Op::commutes) && it.args.iter().all(|it| it.args.is_empty())
    });
    let respelled = swappable
        .unique()
        .take(4)
        .powerset()
        .map(|set| set.iter().fold(left.clone(), |tree, it| tree.swapped(it)));
    !has_constants && { respelled }.any(|it| it.outline() == new.outline())
}

/// The matcher that checks just these flags.
fn flagged(op: Op, flags: Flags) -> Option<String> {
    let has_one = matches!(op, Op::Add | Op::Sub | Op::Shl | Op::Trunc);
    match flags {
        Flags::NUW if has_one => Some(format!("NUW{}", opcode(op))),
        Flags::NSW if has_one => Some(format!("NSW{}", opcode(op))),
        Flags::DISJOINT => Some("DisjointOr".into()),
        Flags::NNEG if op == Op::ZExt => Some("NNegZExt".into()),
        _ => None,
    }
}

fn literal(part: &Tree) -> Option<String> {
    let NodeKind::Literal(literal) = part.kind else { return None };
    Some(match (literal, part.sort) {
        (Literal::Natural(0) | Literal::Float(0), Sort::Float) => "m_PosZeroFP()".into(),
        (_, Sort::Float) => return None,
        (Literal::Natural(0), _) => "m_Zero()".into(),
        (Literal::Natural(1), _) => "m_One()".into(),
        (Literal::Natural(value), _) if value <= i64::MAX as u128 => {
            format!("m_SpecificInt({value})")
        }
        (Literal::Negative(1), _) => "m_AllOnes()".into(),
        (Literal::SignedMin, _) => "m_SignMask()".into(),
        (Literal::SignedMax, _) => "m_MaxSignedValue()".into(),
        _ => return None,
    })
}
