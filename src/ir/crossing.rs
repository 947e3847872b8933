//! The instructions that move bits between lanes, and their spelling.

use itertools::Itertools;

use super::cursor::Type;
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
