//! Runs generated functions with poison, undefined behavior and free choices, which `lli` cannot
//! see.
//!
//! It shares no code with peepsat, and `lli` checks the numbers that it returns.

mod amdgpu;
mod choices;
pub mod floats;
mod integers;
mod read;
mod types;

use smallvec::{SmallVec, smallvec};

pub use choices::Choices;
pub use read::Function;
use read::{Instruction, Operand, Promise, Source};
pub use types::{Lane, Type, Value, mask};

/// Enough blocks for a loop over all values of 8 bits.
const FUEL: usize = 800;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Returned,
    /// By `@stop`, a call that may not return.
    Stopped,
    Undefined,
    OutOfFuel,
}

#[derive(Debug)]
pub struct Trace {
    /// The lanes that `@use` saw, then the returned ones.
    pub effects: Vec<Lane>,
    pub end: End,
    pub steps: usize,
}

struct Machine<'a> {
    slots: Vec<Value>,
    choices: &'a mut Choices,
    is_big_endian: bool,
    trace: Trace,
}

impl Function<'_> {
    pub fn run(&self, inputs: &[Value], is_big_endian: bool, choices: &mut Choices) -> Trace {
        let trace = Trace { effects: Vec::new(), end: End::Returned, steps: 0 };
        let slots = vec![Value::new(); self.slots];
        let mut machine = Machine { slots, choices, is_big_endian, trace };
        machine.trace.end = machine.run(self, inputs).err().unwrap_or(End::Returned);
        machine.trace
    }
}

impl Machine<'_> {
    fn run(&mut self, function: &Function, inputs: &[Value]) -> Result<(), End> {
        let header = &function.header;
        for (parameter, input) in header.operands.iter().zip(inputs) {
            let Source::Slot(slot) = parameter.source else { panic!("a parameter has no name") };
            self.slots[slot] = promised(&parameter.promise, parameter.ty, input.clone())?;
        }
        let (mut from, mut block) = (0, 0);
        for _ in 0..FUEL {
            let (last, all) = function.blocks[block].split_last().unwrap();
            let (phis, others) = all.split_at(all.iter().take_while(|it| it.op == "phi").count());
            self.trace.steps += all.len() + 1;
            let incoming: Vec<Value> = phis.iter().map(|phi| self.incoming(phi, from)).collect();
            phis.iter().zip(incoming).for_each(|(phi, value)| self.slots[phi.slot] = value);
            for it in others {
                let value = self.execute(it)?;
                self.slots[it.slot] = promised(&it.promise, it.ty, value)?;
            }
            let args: Vec<Value> = last.operands.iter().map(|it| self.read(it)).collect();
            let taken = match (last.op, &args[..]) {
                ("ret", [value]) => {
                    self.trace.effects.extend(promised(&header.promise, header.ty, value.clone())?);
                    return Ok(());
                }
                ("br", []) => 0,
                ("br", [condition]) => 1 - condition[0].ok_or(End::Undefined)? as usize,
                ("switch", [value, cases @ ..]) if value[0].is_some() => {
                    cases.iter().position(|case| case == value).map_or(0, |at| at + 1)
                }
                ("switch" | "unreachable", _) => return Err(End::Undefined),
                (other, _) => panic!("a block ends in {other}"),
            };
            (from, block) = (block, last.labels[taken]);
        }
        Err(End::OutOfFuel)
    }

    fn read(&mut self, operand: &Operand) -> Value {
        match &operand.source {
            &Source::Slot(slot) => self.slots[slot].clone(),
            Source::Constant(value, 0) => value.clone(),
            Source::Constant(value, undef) => {
                // What is computed from undef may differ at each use, which is not followed.
                self.choices.is_partial = true;
                let mut any = || Some(self.choices.any(operand.ty.width));
                let lanes = value.iter().enumerate();
                lanes.map(|(at, &lane)| if undef >> at & 1 == 1 { any() } else { lane }).collect()
            }
        }
    }

    fn incoming(&mut self, phi: &Instruction, from: usize) -> Value {
        let value = self.read(&phi.operands[phi.labels.iter().position(|&it| it == from).unwrap()]);
        value.into_iter().map(|lane| self.passed(phi, phi.ty, lane)).collect()
    }

    /// A lane that a `phi` or a `select` hands on.
    fn passed(&mut self, it: &Instruction, ty: Type, lane: Lane) -> Lane {
        if ty.is_float() { floats::flagged(it, ty.width, lane?, self.choices) } else { lane }
    }

    fn execute(&mut self, it: &Instruction) -> Result<Value, End> {
        let args: SmallVec<[Value; 3]> = it.operands.iter().map(|it| self.read(it)).collect();
        let (ty, count) = (it.operands[0].ty, it.operands[0].ty.count() as usize);
        // A scalar operand serves every lane.
        let lane = |arg: &Value, at: usize| arg[at.min(arg.len() - 1)];
        let index = |index: Lane| index.filter(|&at| at < count as u128).map(|at| at as usize);
        Ok(match (it.op, &args[..]) {
            ("use", [value]) => {
                self.trace.effects.extend(value.clone());
                Value::new()
            }
            ("stop", [condition]) if condition[0].ok_or(End::Undefined)? == 1 => {
                return Err(End::Stopped);
            }
            ("assume", [fact]) if fact[0] != Some(1) => return Err(End::Undefined),
            ("stop" | "assume", _) => Value::new(),
            ("freeze", [value]) => {
                value.iter().map(|it| it.or_else(|| Some(self.choices.any(ty.width)))).collect()
            }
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
        let place = |at: u32, width: u32| if self.is_big_endian { width - 1 - at } else { at };
        let bit = |at: u32| Some(value[(at / from) as usize]? >> place(at % from, from) & 1);
        let lane = |lane: u32| {
            (0..to.width).map(|at| Some(bit(lane * to.width + at)? << place(at, to.width))).sum()
        };
        if from == to.width { value.clone() } else { (0..to.count()).map(lane).collect() }
    }
}

fn promised(promise: &Promise, ty: Type, mut value: Value) -> Result<Value, End> {
    for lane in &mut value {
        if let Some((start, end)) = promise.range {
            let offset = |it: u128| it.wrapping_sub(start) & mask(ty.width);
            *lane = lane.filter(|&it| offset(it) < offset(end));
        } else if promise.classes != 0 {
            *lane = lane.filter(|&it| floats::class(ty.width, it) & promise.classes == 0);
        }
    }
    if promise.noundef && value.contains(&None) { Err(End::Undefined) } else { Ok(value) }
}
