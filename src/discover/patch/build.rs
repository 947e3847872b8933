//! Writes the right side with `IRBuilder`, an instruction to a line.

use itertools::Itertools;

use super::names::{FLAGS, intrinsic, opcode, predicate};
use super::state::{Code, Writer, camel_case, member, unwrapped};
use crate::rules::{Literal, NodeKind, Tree};
use crate::semantics::{Flags, Form, Op, Sort};

impl Writer<'_> {
    /// A `Value *`.
    pub(super) fn value(&mut self, part: &Tree) -> Code {
        if !part.varies {
            return self.constant(part);
        } else if !part.is_instruction() || self.plan.reuses(part) {
            return Ok(self.matched(part));
        } else if let Some(known) = self.locals.iter().find(|it| it.0 == *part) {
            return Ok(known.1.clone());
        }
        self.require_existence(part);
        let code = self.instruction(part)?;
        let name = format!(
            "New{}{}",
            camel_case(part.op().map_or("cast", Op::name)),
            self.builds.len() + 1
        );
        self.builds.push(format!("Value *{name} = {code};"));
        if let NodeKind::Op(_, flags) = part.kind {
            for (.., setter) in FLAGS.iter().filter(|it| flags.contains(it.0) && !it.2.is_empty()) {
                let line = format!(
                    "if (auto *Inst = dyn_cast<Instruction>({name}))\n  Inst->{setter}(true);"
                );
                self.builds.push(line);
            }
        }
        self.locals.push((part.clone(), name.clone()));
        Ok(name)
    }

    fn constant(&mut self, part: &Tree) -> Code {
        let ty = self.type_of(part);
        Ok(match (part.kind, part.sort) {
            (NodeKind::Literal(Literal::Natural(0)), _) => format!("Constant::getNullValue({ty})"),
            (NodeKind::Literal(Literal::Natural(1)), Sort::Integer) => {
                format!("ConstantInt::get({ty}, 1)")
            }
            (NodeKind::Literal(Literal::Negative(1)), _) => {
                format!("Constant::getAllOnesValue({ty})")
            }
            (_, Sort::Float) => format!("ConstantFP::get({ty}, {})", self.number(part)?),
            _ => format!("ConstantInt::get({ty}, {})", unwrapped(&self.number(part)?)),
        })
    }

    fn instruction(&mut self, part: &Tree) -> Code {
        let (op, flags) = match part.kind {
            NodeKind::Op(op, flags) => (op, flags),
            NodeKind::Resize(op) => {
                let (arg, ty) = (self.value(&part.args[0])?, self.type_of(part));
                return Ok(format!("Builder.Create{}OrTrunc({arg}, {ty})", opcode(op)));
            }
            _ => unreachable!("nothing else has operands"),
        };
        let count = part.args.len() - usize::from(matches!(op, Op::Gep | Op::IsFPClass));
        let mut args: Vec<String> =
            part.args[..count].iter().map(|it| self.value(it)).try_collect()?;
        let is_compare = matches!(op.form(), Form::Predicate | Form::FloatPredicate);
        let is_swapped = (is_compare || op.commutes()) && !part.args[0].varies;
        args.rotate_left(usize::from(is_swapped));
        let args = args.join(", ");
        let has = |flag: Flags, name: &str| format!(", /*{name}=*/{}", flags.contains(flag));
        let options = match flags - Flags::MATH - Flags::SAMESIGN - Flags::POISON {
            Flags::EXACT => format!(", \"\"{}", has(Flags::EXACT, "isExact")),
            Flags::DISJOINT => format!(", \"\"{}", has(Flags::DISJOINT, "IsDisjoint")),
            Flags::NNEG => format!(", \"\"{}", has(Flags::NNEG, "IsNonNeg")),
            rest if rest.is_empty() => String::new(),
            _ => format!(", \"\"{}{}", has(Flags::NUW, "NUW"), has(Flags::NSW, "NSW")),
        };
        let call = match (op.form(), op) {
            (Form::Predicate, _) => format!("CreateICmp({}, {args})", predicate(op, is_swapped)),
            (Form::FloatPredicate, _) => {
                format!("CreateFCmp({}, {args})", predicate(op, is_swapped))
            }
            (_, Op::Gep) => self.address(part, flags, &args)?,
            (_, Op::IsFPClass) => {
                let mask = self.number(&part.args[1])?;
                self.give_up_if(&member(&mask, "ugt(fcAllFlags)"));
                format!("createIsFPClass({args}, {})", member(&mask, "getZExtValue()"))
            }
            (Form::Instruction, _) if op.is_cast() || op == Op::PtrToInt => {
                format!("Create{}({args}, {}{options})", opcode(op), self.type_of(part))
            }
            (Form::Instruction, _) => format!("Create{}({args}{options})", opcode(op)),
            (Form::Overflow, _) => {
                format!(
                    "CreateExtractValue(Builder.CreateBinaryIntrinsic({}, {args}), 1)",
                    intrinsic(op)
                )
            }
            (_, Op::Abs | Op::Ctlz | Op::Cttz) => {
                let is_poison = flags.contains(Flags::POISON);
                format!(
                    "CreateBinaryIntrinsic({}, {args}, Builder.getInt1({is_poison}))",
                    intrinsic(op)
                )
            }
            _ => format!("CreateIntrinsic({}, {}, {{{args}}})", self.type_of(part), intrinsic(op)),
        };
        Ok(format!("Builder.{call}"))
    }

    fn address(&mut self, part: &Tree, flags: Flags, args: &str) -> Code {
        let size = self.number(&part.args[2])?;
        self.give_up_if(&format!("{} > 32", member(&size, "getActiveBits()")));
        let named = [(Flags::NSW, "noUnsignedSignedWrap"), (Flags::NUW, "noUnsignedWrap")];
        let named = named.iter().filter(|it| flags.contains(it.0)).map(|it| it.1);
        let flags = ["none"].into_iter().filter(|_| flags.is_empty()).chain(named);
        let flags = flags.map(|it| format!("GEPNoWrapFlags::{it}()")).join(" | ");
        Ok(format!(
            "CreateGEP(bytesType(Builder, {}), {args}, \"\", {flags})",
            member(&size, "getZExtValue()")
        ))
    }
}
