//! Instructions without effects, on values without undef bits.

use smallvec::{SmallVec, smallvec};

use super::machine::Machine;
use super::read::Instruction;
use super::types::{End, Lane, Type, Value};
use super::{amdgpu, floats, integers};

impl Machine<'_, '_> {
    /// A lane that a `phi` or a `select` hands on.
    pub fn passed(&mut self, it: &Instruction, ty: Type, lane: Lane) -> Lane {
        if ty.is_float() { floats::flagged(it, ty.width, lane?, self.choices) } else { lane }
    }

    pub fn execute(&mut self, it: &Instruction, args: &[Value]) -> Result<Value, End> {
        let (ty, count) = (it.operands[0].ty, it.operands[0].ty.count() as usize);
        // A scalar operand serves every lane.
        let lane = |arg: &Value, at: usize| arg[at.min(arg.len() - 1)];
        let index = |index: Lane| index.filter(|&at| at < count as u128).map(|at| at as usize);
        Ok(match (it.op, args) {
            ("select", [condition, yes, no]) => (0..yes.len())
                .map(|at| {
                    let arm = if lane(condition, at)? == 1 { yes } else { no };
                    self.passed(it, it.operands[1].ty, arm[at])
                })
                .collect(),
            ("extractvalue", [pairs, field]) => {
                pairs.iter().skip(field[0].unwrap() as usize).step_by(2).copied().collect()
            }
            (op, [a, b]) if op.ends_with("overflow") => {
                let pair = |(&a, &b): (&Lane, &Lane)| {
                    a.zip(b).map_or([None; 2], |(a, b)| integers::call(op, ty.width, &[a, b]))
                };
                a.iter().zip(b).flat_map(pair).collect()
            }
            ("extractelement", [vector, at]) => smallvec![index(at[0]).and_then(|at| vector[at])],
            ("insertelement", [vector, scalar, place]) => (0..count)
                .map(|at| if index(place[0])? == at { scalar[0] } else { vector[at] })
                .collect(),
            ("shufflevector", [a, b, lanes]) => {
                lanes.iter().map(|&at| *a.iter().chain(b).nth(at? as usize).unwrap()).collect()
            }
            ("bitcast", [value]) => self.bitcast(value, ty.width, it.ty),
            (op, _) if op.starts_with("vector.reduce.") => {
                let op = match &op["vector.reduce.".len()..] {
                    "fmin" => "minnum",
                    "fmax" => "maxnum",
                    "fminimum" => "minimum",
                    "fmaximum" => "maximum",
                    op => op,
                };
                let lanes = args.iter().flatten().copied();
                smallvec![lanes.reduce(|a, b| self.operate(it, op, ty, &[a?, b?])).flatten()]
            }
            (op, [a, b])
                if (0..count).any(|at| integers::traps(op, ty.width, a[at], lane(b, at))) =>
            {
                return Err(End::Undefined);
            }
            (op, _) => (0..count)
                .map(|at| {
                    let numbers: Option<SmallVec<[u128; 3]>> =
                        args.iter().map(|arg| lane(arg, at)).collect();
                    self.operate(it, op, ty, &numbers?)
                })
                .collect(),
        })
    }

    fn operate(&mut self, it: &Instruction, op: &str, from: Type, args: &[u128]) -> Lane {
        match op {
            _ if from.is_pointer() || op == "inttoptr" => self.on_pointers(it, args),
            "sitofp" | "uitofp" => floats::from_integer(it, from.width, args[0]),
            _ if op.starts_with("amdgcn.") => {
                Some(amdgpu::operate(&op["amdgcn.".len()..], from.width, args, self.choices))
            }
            _ if from.is_float() => floats::operate(it, op, from.width, args, self.choices),
            _ => integers::operate(it, op, from.width, args),
        }
    }

    /// A lane is poison if any of its bits was.
    fn bitcast(&self, value: &Value, from: u32, to: Type) -> Value {
        let place =
            |at: u32, width: u32| if self.layout.is_big_endian { width - 1 - at } else { at };
        let bit = |at: u32| Some(value[(at / from) as usize]? >> place(at % from, from) & 1);
        let lane = |lane: u32| {
            (0..to.width).map(|at| Some(bit(lane * to.width + at)? << place(at, to.width))).sum()
        };
        if from == to.width { value.clone() } else { (0..to.count()).map(lane).collect() }
    }
}
