//! One function as formulas, over all paths that go round no loop more than `World::trips` times.
//!
//! Invariant: `reach` holds when control gets here and every call so far has returned. It does
//! not look at earlier undefined behaviour, after which nothing else matters.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Event;
use super::choices::Choices;
use super::flow::Edge;
use super::repair::Tweak;
use super::world::{Input, World};
use crate::gate::refine::values::{self, Fields, Pure, attributes_of, is_integral, layout};
use crate::ir::{Attributes, BlockId, Cross, Function, InstId, Kind, Operand, Value};
use crate::semantics::{Domain, Flags, Op, Val};
use crate::solve::Expr;

/// Each read of undef doubles what it depends on, so a chain of them must be cut off.
const MAX_CHOICES: usize = 400;

/// Everything that a function can do.
pub(super) struct Run {
    pub(super) ub: Expr,
    /// A loop goes round too often. The rest says nothing about such runs.
    pub(super) loops: Expr,
    pub(super) returns: Expr,
    pub(super) result: Fields,
    pub(super) events: Vec<Event>,
    pub(super) choices: Choices,
    pub(super) steps: Vec<Executed>,
    /// Why the formulas may allow runs that cannot happen.
    pub(super) inexact: Option<String>,
}

pub(super) struct Executed {
    pub(super) id: InstId,
    pub(super) reach: Expr,
    pub(super) value: Fields,
    pub(super) ub: Expr,
    /// `reach` for the next instruction.
    pub(super) continues: Expr,
}

pub(super) struct Encoder<'a> {
    pub(super) function: &'a Function<'a>,
    /// For the source: the target, whose calls decide which of its own may be left out.
    pub(super) rival: Option<&'a Function<'a>>,
    pub(super) world: &'a mut World,
    pub(super) run: Run,
    pub(super) reach: Expr,
    /// For each number of calls that may have been made so far, when that is the number.
    pub(super) counts: Vec<Expr>,
    /// The undefined behaviour of the current instruction.
    pub(super) ub: Expr,
    pub(super) tweaks: &'a [Tweak],
    pub(super) inst_to_value: FxHashMap<InstId, Fields>,
    already_read: FxHashSet<InstId>,
    /// The edges that are yet to be followed, by the rank of the block that they lead to.
    pub(super) rank_to_edges: BTreeMap<usize, Vec<Edge>>,
    pub(super) header_to_trips: FxHashMap<BlockId, u32>,
}

/// An error names the construct that is not modelled.
pub(super) fn encode<'a>(
    world: &'a mut World,
    function: &'a Function<'a>,
    rival: Option<&'a Function<'a>>,
    tweaks: &'a [Tweak],
) -> Result<Run, String> {
    if !is_integral(&function.return_type) {
        return Err("a result that is no number is not modelled".into());
    }
    let f = &mut world.formula;
    let (yes, no) = (f.truth(true), f.truth(false));
    let zero = |width| Val { bits: f.constant(width, 0), poison: no };
    let run = Run {
        ub: no,
        loops: no,
        returns: no,
        result: layout(&function.return_type).into_iter().map(zero).collect(),
        events: Vec::new(),
        choices: Choices::default(),
        steps: Vec::new(),
        inexact: None,
    };
    let mut encoder = Encoder {
        function,
        rival,
        world,
        run,
        reach: yes,
        counts: vec![yes],
        ub: no,
        tweaks,
        inst_to_value: FxHashMap::default(),
        already_read: FxHashSet::default(),
        rank_to_edges: BTreeMap::from([(0, Vec::new())]),
        header_to_trips: FxHashMap::default(),
    };
    function.parameters().try_for_each(|id| encoder.step(id, &[]))?;
    while let Some((_, edges)) = encoder.rank_to_edges.pop_first() {
        encoder.block(&edges)?;
    }
    Ok(encoder.run)
}

impl Encoder<'_> {
    pub(super) fn undefined_if(&mut self, condition: Expr) {
        self.ub = self.world.formula.or(self.ub, condition);
    }

    pub(super) fn unmodelled(&self, id: InstId) -> String {
        format!("`{}` is not modelled", self.function.text(id))
    }

    /// An operand of `id` after the attributes that it has there.
    pub(super) fn operand(&mut self, id: InstId, at: usize) -> Result<Fields, String> {
        let inst = &self.function[id];
        let value = self.read(&inst.operands[at]).ok_or_else(|| self.unmodelled(id))?;
        Ok(self.attributed(value, attributes_of(inst, at)))
    }

    pub(super) fn attributed(&mut self, value: Fields, attributes: &Attributes) -> Fields {
        let value = values::restrict(&mut self.world.formula, value, attributes);
        if attributes.noundef { self.well_defined(value) } else { value }
    }

    pub(super) fn received(&mut self, inputs: &[Input]) -> Fields {
        let f = &mut self.world.formula;
        let field = |input: &Input| {
            let mut bits = input.bits;
            if f.as_constant(input.undef).is_none() {
                let any = self.run.choices.undef(f, bits);
                bits = f.ite(input.undef, any, bits);
            }
            Val { bits, poison: input.poison }
        };
        inputs.iter().map(field).collect()
    }

    pub(super) fn step(&mut self, id: InstId, edges: &[Edge]) -> Result<(), String> {
        let (inst, reach) = (&self.function[id], self.reach);
        self.ub = self.world.formula.truth(false);
        let mut value = self.instruction(id, edges)?;
        let is_call =
            matches!(inst.kind, Kind::Call { .. }) && Pure::of(self.function, id).is_none();
        if !is_call && !self.tweaks.contains(&Tweak::DropAttributes(id)) {
            value = self.attributed(value, &inst.attributes);
        }
        let f = &mut self.world.formula;
        // The fields of a structure are read apart, so they share no open choice. Nor do copies
        // of a lane.
        let copies = Pure::of(self.function, id).is_some_and(|pure| pure.copies_lanes());
        for field in value.iter_mut().skip(1).filter(|_| copies || inst.ty.lanes().is_none()) {
            *field = self.run.choices.reread(f, &[*field])[0];
        }
        if self.tweaks.contains(&Tweak::Freeze(id)) {
            value = self.run.choices.freeze(f, &value);
        }
        let ub = f.and(reach, self.ub);
        self.run.ub = f.or(self.run.ub, ub);
        self.inst_to_value.insert(id, value.clone());
        self.run.steps.push(Executed { id, reach, value, ub, continues: self.reach });
        if self.run.choices.all.len() > MAX_CHOICES {
            return Err(format!(
                "more than {MAX_CHOICES} choices of undef and `freeze` are not modelled"
            ));
        }
        Ok(())
    }

    fn instruction(&mut self, id: InstId, edges: &[Edge]) -> Result<Fields, String> {
        let inst = &self.function[id];
        if let Some(pure) = Pure::of(self.function, id) {
            return self.pure(id, pure);
        }
        match &inst.kind {
            Kind::Parameter => return Ok(self.received(&self.world.arguments[id.index()].clone())),
            Kind::Call { callee, .. } => return self.call(id, callee),
            Kind::Phi if !inst.attributes.unmodelled => return self.phi(id, edges),
            Kind::Ret => return self.ret(id),
            Kind::Br | Kind::Switch => self.branch(id)?,
            _ if inst.kind == Kind::Unreachable || self.stores_nowhere(id) => {
                self.ub = self.world.formula.truth(true);
            }
            _ => return Err(self.unmodelled(id)),
        }
        Ok(Fields::new())
    }

    fn pure(&mut self, id: InstId, mut pure: Pure) -> Result<Fields, String> {
        let inst = &self.function[id];
        let mut args = Vec::new();
        for at in 0..inst.operands.len() {
            let value = self.operand(id, at)?;
            args.push(if pure == Pure::Assume { self.well_defined(value) } else { value });
        }
        for tweak in self.tweaks {
            if let (&Tweak::DropFlag(at, flag), Pure::Op(_, flags)) = (tweak, &mut pure) {
                flags.set(flag, at != id && flags.contains(flag));
            }
        }
        let f = &mut self.world.formula;
        if pure == Pure::Freeze {
            return Ok(self.run.choices.freeze(f, &args[0]));
        }
        let (value, ub) =
            pure.compute_varying(f, &inst.ty, &args, &mut |f, op, flags, args, usual| {
                self.run.choices.vary(f, op, flags, args, usual)
            });
        if let Pure::Cross(Cross::Reduce(Op::MinNum | Op::MaxNum, flags), _) = pure
            && !flags.contains(Flags::NNAN)
        {
            self.run.inexact =
                Some("the order in which a reduction meets NaNs is not modelled".into());
        }
        self.undefined_if(ub);
        Ok(value)
    }

    /// InstCombine writes `unreachable` so, since it may not change control flow.
    fn stores_nowhere(&self, id: InstId) -> bool {
        self.function[id].opcode == "store"
            && matches!(
                self.function.outline(id).words[..],
                [.., b",", b"ptr", b"poison" | b"undef"]
            )
    }

    pub(super) fn well_defined(&mut self, mut value: Fields) -> Fields {
        for field in &mut value {
            let (settled, ub) = self.run.choices.settle(&mut self.world.formula, *field);
            *field = settled;
            self.undefined_if(ub);
        }
        value
    }

    fn read(&mut self, operand: &Operand) -> Option<Fields> {
        let (f, choices) = (&mut self.world.formula, &mut self.run.choices);
        if !is_integral(&operand.ty) {
            return None;
        }
        if let Some(used) = operand.inst() {
            let value =
                self.inst_to_value.get(&used).filter(|_| self.function[used].ty == operand.ty)?;
            let is_first = self.already_read.insert(used);
            return Some(if is_first { value.clone() } else { choices.reread(f, value) });
        }
        let field = |(value, width)| {
            let number = f.constant(width, if let Value::Int(number) = value { number } else { 0 });
            let bits = if value == Value::Undef { choices.undef(f, number) } else { number };
            Val { bits, poison: f.truth(value == Value::Poison) }
        };
        let fields = self.function.constant_fields(operand)?;
        Some(fields.into_iter().zip(layout(&operand.ty)).map(field).collect())
    }
}
