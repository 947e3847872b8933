//! The value and the undefined behaviour of one instruction.

use super::encoder::Encoder;
use super::record::{Executed, Tweak};
use super::setting::SOURCE;
use super::undef::Dependence;
use crate::gate::refine::arithmetic::Pure;
use crate::gate::refine::code::builtin::Builtin;
use crate::gate::refine::code::function::Role;
use crate::gate::refine::digest::digest;
use crate::gate::refine::model::memory::Place;
use crate::gate::refine::model::value::{Fields, Value};
use crate::gate::refine::model::widening::{Extension, WIDE};
use crate::gate::refine::model::world::World;
use crate::ir::typed::Argument;
use crate::ir::typed::{Action, Cast, Shape, Statement, Ty};
use crate::ir::{Cross, InstId, Type};
use crate::semantics::{Domain, Flags, Op, Val, apply, can_vary, vary};
use crate::solve::Expr;

/// Each read of undef doubles what it depends on, so a chain of them must be cut off.
const MAX_CHOICES: usize = 400;
/// How many instructions may be encoded: in an exact check, and in a lockstep proof.
const MAX_EXACT_STEPS: usize = 4000;
const MAX_STEPS: usize = 100_000;
/// How large the formula of an exact check may get.
const MAX_EXACT_EXPRESSIONS: usize = 150_000;

impl Encoder<'_> {
    pub(super) fn step(&mut self, id: InstId) -> Result<(), String> {
        let (statement, reach) = (&self.code[id], self.reach());
        (self.current, self.ub, self.steps) = (id, self.world.f.truth(false), self.steps + 1);
        self.state.escaped |= self.setting.escapes[self.side].get(&id).copied().unwrap_or(0);
        let mut value = self.instruction(id, statement);
        if let Some(own) = value.take() {
            let has_promises = !matches!(statement.action, Action::Call(_) | Action::Return);
            let promises = (has_promises && !self.has_tweak(Tweak::DropAttributes(id)))
                .then_some(&statement.result);
            let mut own = self.promised(own, promises.into_iter());
            // The fields of a structure are read apart, so they share no open choice. Nor do copies
            // of a lane.
            let copies = matches!(self.code.role(id), Role::Pure(pure) if pure.copies_lanes());
            if copies || own.ty.lanes().is_none() {
                for field in own.fields.iter_mut().skip(1) {
                    *field = self.record.choices.reread(&mut self.world.f, &[*field])[0];
                }
            }
            if self.has_tweak(Tweak::Freeze(id)) {
                own = self.freeze(own);
            }
            if own.ty.is_handle {
                self.doubt("the type of ");
            }
            // The target has adopted the value of a phi at the join.
            if self.side == SOURCE || !matches!(statement.action, Action::Phi(_)) {
                own = self.adopt_value(id, own, &[]);
            }
            self.already_read.remove(&id);
            self.values[id.index()] = Some(own.clone());
            value = Some(own);
        }
        if self.world.is_exact {
            let ub = self.world.f.and(reach, self.ub);
            self.record.ub.push(ub);
            self.record.steps.push(Executed { id, reach, value, ub, continues: self.reach() });
        }
        self.check_size()
    }

    /// The value that an instruction would have here, without any effect.
    pub(super) fn tentative(&mut self, id: InstId) -> Value {
        self.current = id;
        let value = self.instruction(id, &self.code[id]).expect("it has a result");
        self.values[id.index()].insert(value).clone()
    }

    fn check_size(&self) -> Result<(), String> {
        if self.record.choices.all.len() > MAX_CHOICES {
            return Err(format!(
                "more than {MAX_CHOICES} choices of undef and `freeze` are not modelled"
            ));
        }
        let is_large = match self.world.is_exact {
            true => self.steps > MAX_EXACT_STEPS || self.world.f.len() > MAX_EXACT_EXPRESSIONS,
            false => self.steps > MAX_STEPS,
        };
        if is_large { Err("the function is too long".into()) } else { Ok(()) }
    }

    fn instruction(&mut self, id: InstId, statement: &Statement) -> Option<Value> {
        let (ty, local) = (&statement.ty, self.setting.locals[self.side].get(&id).copied());
        Some(match (&statement.action, self.code.role(id)) {
            (_, Role::Pure(pure)) => {
                let operand = |it: &Argument| {
                    let value = self.operand(it);
                    self.promised(value, it.promises.as_deref().into_iter())
                };
                let arguments: Vec<Value> = statement.arguments.iter().map(operand).collect();
                self.pure(pure.clone(), (ty, &self.code.function[id].ty), arguments)
            }
            (Action::Parameter, _) => self.parameter(id),
            (&Action::Phi(flags), _) => {
                let value = self.values[id.index()].clone()?;
                if flags.is_empty()
                    || !matches!(self.code.function[id].ty.element(), Type::Float(_))
                {
                    return Some(value);
                }
                let always = self.world.f.truth(true);
                let (condition, other) = (
                    Value::scalar(&mut self.world.f, ty, always),
                    Value::blank(&mut self.world.f, ty, false),
                );
                self.pure(
                    Pure::Op(Op::Select, flags),
                    (ty, &self.code.function[id].ty),
                    vec![condition, value, other],
                )
            }
            (Action::Alloca(element, _), _) => {
                let arguments = self.operands(statement);
                match local {
                    Some(local) => {
                        let pointer = self.alloca(local, element, arguments);
                        Value::scalar(&mut self.world.f, ty, pointer)
                    }
                    None => self.unknown_allocation(arguments),
                }
            }
            (&Action::Load(alignment), _) => {
                let pointer = self.operand(&statement.arguments[0]);
                self.load(ty, pointer, alignment)
            }
            (&Action::Store(alignment), _) => {
                let [value, pointer] = [0, 1].map(|at| self.operand(&statement.arguments[at]));
                self.store(value, pointer, alignment);
                return None;
            }
            (Action::Call(call), _) => return self.call(statement, call),
            (Action::Other(_), &Role::Builtin(Builtin::List(step))) => {
                let lists = self.operands(statement);
                self.list_step(step, ty, &lists)
            }
            (Action::Other(text), _) => return self.unknown_instruction(statement, text),
            (Action::Branch, _) => {
                self.branch(statement);
                return None;
            }
            (Action::Return, _) => return self.leave(statement),
            (Action::Unreachable, _) => {
                let always = self.world.f.truth(true);
                self.undefined_if(always);
                return None;
            }
            _ => self.compute(statement),
        })
    }

    pub(super) fn operands(&mut self, statement: &Statement) -> Vec<Value> {
        statement.arguments.iter().map(|it| self.operand(it)).collect()
    }

    fn parameter(&mut self, id: InstId) -> Value {
        let (statement, inputs) = (&self.code[id], &self.setting.arguments[id.index()]);
        let (promises, value) = (&statement.result, self.received(&statement.ty, inputs));
        if statement.ty.is_pointer() && promises.dereferenceable > 0 && self.side == SOURCE {
            let place = Place::of(&mut self.world.f, inputs[0].bits);
            if promises.has("writable") {
                let extent = self.world.extent(place.block, self.world.f.width(place.address));
                self.undefined_unless(extent.is_writable);
            }
            // LLVM takes such a block to outlive the function.
            self.world.lasting.push(place.block);
        }
        value
    }

    pub(super) fn pure(
        &mut self,
        mut pure: Pure,
        (ty, simple): (&Ty, &Type),
        mut arguments: Vec<Value>,
    ) -> Value {
        if let Pure::Op(_, flags) = &mut pure {
            *flags = flags
                .iter()
                .filter(|&it| !self.has_tweak(Tweak::DropFlag(self.current, it)))
                .collect();
        }
        if pure == Pure::Freeze {
            return self.freeze(arguments.swap_remove(0));
        }
        let arguments = self.adopt_operands(arguments);
        let operands: Vec<Fields> = arguments.iter().map(|it| it.fields.clone()).collect();
        // The wishes are made up front, since the formula is busy while the lanes are computed.
        let is_named = !self.world.is_exact && pure.can_vary();
        let mut wishes = if is_named { self.wishes(&pure, ty, &operands) } else { Vec::new() };
        let choices = &mut self.record.choices;
        let (mut fields, ub) =
            pure.compute(&mut self.world.f, simple, &operands, &mut |f, op, flags, args, usual| {
                match can_vary(op, flags).then(|| wishes.pop()).flatten() {
                    Some(wish) => vary(f, op, flags, args, usual, wish),
                    None => choices.vary(f, op, flags, args, usual),
                }
            });
        self.undefined_if(ub);
        if let (&Pure::Op(op, flags), Shape::Int(_), false) =
            (&pure, &ty.shape, self.world.is_exact)
        {
            let args: Vec<Val<Expr>> = operands.iter().map(|it| it[0]).collect();
            self.world.widenings.note(&self.world.f, (op, flags), &args, fields[0]);
            if matches!(op, Op::SExt | Op::ZExt) && ty.fields[0].width == WIDE {
                fields[0].bits = self.widened((op, flags), args[0]);
            }
        }
        let dependence = match pure {
            Pure::Cross(Cross::Reduce(Op::MinNum | Op::MaxNum, flags), _)
                if !flags.contains(Flags::NNAN) =>
            {
                self.doubt("the order of NaNs in ");
                Dependence::Any
            }
            Pure::Op(op, flags) | Pure::Cross(Cross::Reduce(op, flags), _)
                if op.is_float_math() && flags.intersects(Flags::REWRITE) =>
            {
                self.doubt(&format!("what{} may license in ", (flags & Flags::REWRITE).spelled()));
                Dependence::Any
            }
            Pure::Op(Op::Add | Op::Sub | Op::Xor | Op::ZExt | Op::SExt, _) => Dependence::Injective,
            Pure::Op(Op::Select, _) => Dependence::Selecting,
            _ if pure.copies_lanes() => Dependence::Copying,
            _ => Dependence::Any,
        };
        self.derived((&pure, ty), fields, &arguments, dependence)
    }

    /// For the results of a float operator, the last first. A lane is named as a scalar would be.
    fn wishes(&mut self, pure: &Pure, ty: &Ty, operands: &[Fields]) -> Vec<Expr> {
        let usual = self.world.f.constant(ty.fields[0].width, 0);
        let Pure::Op(op, _) = *pure else {
            let bits: Vec<Expr> = operands.iter().flatten().map(|it| it.bits).collect();
            return (0..bits.len())
                .rev()
                .map(|at| self.choose(&(pure, &bits, at), usual))
                .collect();
        };
        let wish = |lane: usize| {
            let mut bits: Vec<Expr> = operands.iter().map(|it| it[lane % it.len()].bits).collect();
            bits.get_mut(..2).filter(|_| op.commutes()).into_iter().for_each(|it| it.sort());
            self.choose(&(op, bits, usual), usual)
        };
        (0..ty.fields.len()).rev().map(wish).collect()
    }

    /// The bits of an extension. The target spells them as the source does, if it can.
    fn widened(&mut self, (op, flags): (Op, Flags), value: Val<Expr>) -> Expr {
        let own = if op == Op::SExt { Extension::Sign } else { Extension::Zero };
        let other = flags.contains(Flags::NNEG).then_some(Extension::Sign);
        let World { f, widenings, .. } = &mut *self.world;
        let usual = widenings.widen(f, value, own);
        let Some(source) = self.source else { return usual };
        let others = [other.map(|it| widenings.widen(f, value, it)), Some(own.of(f, value.bits))];
        let mut spellings = [usual].into_iter().chain(others.into_iter().flatten());
        spellings.find(|it| it.index() < source.landmarks.expressions).unwrap_or(usual)
    }

    /// An operator on pointers or aggregates, or one in a constant.
    pub(super) fn compute(&mut self, statement: &Statement) -> Value {
        let (arguments, ty) = (self.operands(statement), &statement.ty);
        let mut arguments = self.adopt_operands(arguments);
        let lane = |at: usize, lane: usize| arguments[at].fields[lane % arguments[at].fields.len()];
        let lanes = 0..ty.fields.len();
        let (name, fields, dependence): (_, Fields, _) = match &statement.action {
            Action::Freeze => return self.freeze(arguments.swap_remove(0)),
            Action::Extract(fields) => (
                (0, fields.start as u64),
                arguments[0].fields[fields.clone()].into(),
                Dependence::Any,
            ),
            Action::Insert(fields) => {
                let mut whole = arguments[0].fields.clone();
                whole[fields.clone()].copy_from_slice(&arguments[1].fields);
                ((1, fields.start as u64), whole, Dependence::Any)
            }
            Action::Select => {
                let select = |at: usize| {
                    let operands = [0, 1, 2].map(|it| lane(it, at));
                    apply(
                        &mut self.world.f,
                        Op::Select,
                        Flags::empty(),
                        ty.fields[at].width,
                        &operands,
                    )
                    .0
                };
                ((2, 0), lanes.map(select).collect(), Dependence::Selecting)
            }
            &Action::Binary(op, flags) => {
                let name = (3, digest(&(op, flags)));
                (name, self.binary((op, flags), ty, &arguments), Dependence::Any)
            }
            &Action::Cast(cast) => {
                let fields = lanes.map(|at| self.cast(cast, lane(0, at), ty.fields[at].bits()));
                (
                    (4, cast as u64),
                    fields.collect(),
                    if cast == Cast::Keep { Dependence::Injective } else { Dependence::Any },
                )
            }
            Action::Address(wrapping, element) => {
                let mut wrapping = *wrapping;
                wrapping.unsigned &= !self.has_tweak(Tweak::DropFlag(self.current, Flags::NUW));
                if self.has_tweak(Tweak::DropBounds(self.current)) {
                    (wrapping.in_bounds, wrapping.signed) = (false, false);
                }
                let fields = lanes
                    .map(|at| self.address(statement, wrapping, &|position| lane(position, at)));
                let (fields, is_fixed) =
                    (fields.collect(), arguments[1..].iter().all(|it| it.vague.leaves == 0));
                let dependence = match ty.lanes() {
                    Some(_) => Dependence::Copying,
                    None if is_fixed => Dependence::Injective,
                    None => Dependence::Any,
                };
                ((5, digest(&(wrapping, element.id))), fields, dependence)
            }
            _ => unreachable!("`instruction` takes the others, and no constant is one"),
        };
        self.derived((&name, ty), fields, &arguments, dependence)
    }
}
