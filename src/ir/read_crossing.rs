//! Reads the instructions that move bits between lanes.

use super::crossing::Cross;
use super::cursor::Type;
use super::instruction::Reader;
use super::value::{Kind, Value};
use crate::error::Fault;
use crate::semantics::{Flags, Op};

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
