//! Reads and spells the instructions that move bits between lanes.

use itertools::Itertools;

use super::cursor::Type;
use super::instruction::Reader;
use super::value::{Kind, Value};
use crate::error::Fault;
use crate::semantics::{Flags, Op};

/// An instruction whose lanes do not each depend on the same lane of its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cross {
    /// Of a vector, at an index.
    Extract,
    /// Into a vector, of a scalar, at an index.
    Insert,
    /// For each lane, one of the lanes of both operands, or poison. The mask is no operand.
    Shuffle(Vec<Option<u32>>),
    /// To or from a vector, unless it only turns each float into its bits or back.
    Bitcast,
    /// The vector is the last operand. `fadd` and `fmul` have a start value before it.
    Reduce(Op, Flags),
    /// An AMDGPU conversion of two scalars into two lanes.
    Pack(Op),
}

impl Cross {
    /// The operator of the instruction that gives a value of type `result`.
    pub(crate) fn operator(&self, result: &Type) -> (Op, Flags) {
        let op = match *self {
            Cross::Extract => Op::Extract,
            Cross::Insert => Op::Insert,
            Cross::Shuffle(_) => Op::Shuffle,
            Cross::Bitcast if matches!(result.element(), Type::Float(_)) => Op::RegroupFloat,
            Cross::Bitcast => Op::Regroup,
            Cross::Pack(op) => op,
            Cross::Reduce(op, flags) => return (reduction_by(op), flags),
        };
        (op, Flags::empty())
    }

    /// What stands after the `=`.
    pub(crate) fn spell(&self, result: &Type, args: &[(Type, String)]) -> String {
        let typed = args.iter().map(|(ty, text)| format!("{ty} {text}")).join(", ");
        match self {
            Cross::Extract => format!("extractelement {typed}"),
            Cross::Insert => format!("insertelement {typed}"),
            Cross::Bitcast => format!("bitcast {typed} to {result}"),
            Cross::Shuffle(mask) => {
                let lane =
                    |it: &Option<u32>| it.map_or("i32 poison".into(), |it| format!("i32 {it}"));
                let lanes = match mask.iter().all(|&it| it == Some(0)) {
                    true => "zeroinitializer".to_string(),
                    false => format!("<{}>", mask.iter().map(lane).join(", ")),
                };
                format!("shufflevector {typed}, <{} x i32> {lanes}", mask.len())
            }
            Cross::Pack(op) => format!("call {result} @llvm.{}({typed})", op.name()),
            &Cross::Reduce(op, flags) => {
                let callee = reduction_name(op, &args[args.len() - 1].0);
                format!("call{} {result} @{callee}({typed})", flags.spelled())
            }
        }
    }

    /// The name and the declaration of the intrinsic, if it is one.
    pub(crate) fn declaration(&self, result: &Type, args: &[&Type]) -> Option<(String, String)> {
        let callee = match *self {
            Cross::Reduce(op, _) => reduction_name(op, args.last()?),
            Cross::Pack(op) => format!("llvm.{}", op.name()),
            _ => return None,
        };
        let text = format!("declare {result} @{callee}({})", args.iter().join(", "));
        Some((callee, text))
    }
}

fn reduction_name(op: Op, vector: &Type) -> String {
    format!("llvm.vector.{}.{}", reduction_by(op).name(), vector.mangled())
}

fn reduction_by(op: Op) -> Op {
    op.reduction().expect("only these operators reduce")
}

impl Reader<'_> {
    /// Reads an `extractelement`, an `insertelement` or a `shufflevector`. Returns whether it is
    /// understood.
    pub(super) fn crossing(&mut self, opcode: &str) -> Result<bool, Fault> {
        let (start, mut ahead) = (self.cursor.peek().span, self.cursor);
        let Ok(vector @ Type::Vector(lanes, _)) = ahead.ty() else { return Ok(false) };
        self.typed_value()?;
        self.cursor.expect(",")?;
        let second = self.typed_value()?;
        let (cross, ty, fits) = match opcode {
            "extractelement" => (Cross::Extract, vector.element().clone(), true),
            "insertelement" => {
                self.cursor.expect(",")?;
                self.typed_value()?;
                (Cross::Insert, vector.clone(), second == *vector.element())
            }
            _ => {
                let Some(mask) = self.mask()? else { return Ok(false) };
                let fits = second == vector && mask.iter().flatten().all(|&it| it < 2 * lanes);
                let ty = vector.with_lanes(Some(mask.len() as u32));
                (Cross::Shuffle(mask), ty, fits)
            }
        };
        if !fits {
            return Err(start.fault(format!("these operands do not fit `{opcode}`")));
        }
        let index = self.inst.operands.last().filter(|_| opcode != "shufflevector");
        if index.is_none_or(|index| index.ty.width().is_some()) {
            self.inst.kind = Kind::Cross(cross);
        }
        self.inst.ty = ty;
        Ok(true)
    }

    fn mask(&mut self) -> Result<Option<Vec<Option<u32>>>, Fault> {
        self.cursor.expect(",")?;
        let ty = self.cursor.ty()?;
        if ty.lanes().is_none() || *ty.element() != Type::Int(32) {
            return Ok(None);
        }
        let lane = |it: Value| if let Value::Int(lane) = it { Some(lane as u32) } else { None };
        Ok(self.cursor.lanes(&ty)?.map(|lanes| lanes.into_iter().map(lane).collect()))
    }

    /// The kind of a call of `callee` whose arguments have been read, if it is a reduction.
    pub(super) fn reduction(&self, callee: &str, math: Flags) -> Option<Kind> {
        let name = callee.strip_prefix("llvm.vector.reduce.")?.split('.').next()?;
        let op = Op::named(&format!("reduce.{name}"))?.reduced()?;
        let (vector, start) = self.inst.operands.split_last()?;
        let fits = vector.ty.lanes().is_some()
            && *vector.ty.element() == self.inst.ty
            && op.is_float() == matches!(self.inst.ty, Type::Float(_))
            && (op.is_float() || math.is_empty())
            && start.len() == usize::from(matches!(op, Op::FAdd | Op::FMul))
            && start.iter().all(|it| it.ty == self.inst.ty);
        fits.then_some(Kind::Cross(Cross::Reduce(op, math)))
    }
}
