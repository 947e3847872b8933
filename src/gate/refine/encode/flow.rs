//! Control flow as conditions: blocks are encoded in an order that puts predecessors first.
//!
//! A block in a loop may be encoded more than once, so each edge carries the values of loops that
//! were current when it was taken. Any one run is on just one of the edges that wait.

use super::encoder::Encoder;
use super::record::{Edge, State, Tweak};
use super::setting::{SOURCE, TARGET};
use crate::gate::refine::code::effects::has;
use crate::gate::refine::code::loops::Item;
use crate::gate::refine::model::blocks::Storage;
use crate::gate::refine::model::value::{Value, any};
use crate::gate::refine::model::world::World;
use crate::gate::refine::report::Difference;
use crate::ir::InstId;
use crate::ir::typed::Statement;
use crate::ir::{BlockId, Kind};
use crate::semantics::memory::block_of;
use crate::semantics::{Domain, Prim};
use crate::solve::Expr;

impl Encoder<'_> {
    /// An error names what is not modelled.
    pub(crate) fn run(&mut self) -> Result<(), String> {
        if self.world.is_exact && self.side == SOURCE {
            self.name_globals();
        }
        self.record.landmarks.paths.insert(self.state.path);
        self.code.function.parameters().try_for_each(|id| self.step(id))?;
        if !self.has_ended {
            self.block_to_edges
                .insert(BlockId::default(), vec![Edge { state: self.state, values: Vec::new() }]);
        }
        self.walk(&self.setting.forests[self.side].top)?;
        let returns = std::mem::take(&mut self.returns);
        self.record.exit = self.join(returns);
        self.record.landmarks.expressions = self.world.f.len();
        if let Some(exit) = self.record.exit.clone().filter(|_| self.failure.is_none()) {
            self.state = exit.state;
            self.compare_exit(exit.values.first());
        }
        Ok(())
    }

    /// In an exact check any pointer may name any global, so all must be known from the start.
    fn name_globals(&mut self) {
        let setting = self.setting;
        for side in [SOURCE, TARGET] {
            for argument in
                setting.codes[side].ids.iter().flat_map(|&id| setting.evaluated(side, id))
            {
                argument.for_each_global(&mut |name, ty| {
                    self.global(name, ty);
                });
            }
        }
        self.read_contents(None);
    }

    pub(super) fn walk(&mut self, items: &[Item]) -> Result<(), String> {
        for &item in items {
            // Inside a loop, the rest of the trip shows which guess about it was wrong.
            if self.failure.is_some() && (self.trip.is_none() || self.world.is_exhausted()) {
                break;
            }
            match item {
                Item::Block(block) => self.block(block)?,
                Item::Loop(at) if self.world.is_exact => self.unroll(at)?,
                Item::Loop(at) => self.induct(at)?,
            }
        }
        Ok(())
    }

    fn unroll(&mut self, at: usize) -> Result<(), String> {
        let cycle = &self.setting.forests[self.side].loops[at];
        self.walk(&cycle.body[1..])?;
        for _ in 0..=self.plan.trips {
            if self.block_to_edges.contains_key(&cycle.cut) {
                self.walk(&cycle.body)?;
            }
        }
        let left = self.block_to_edges.remove(&cycle.cut).into_iter().flatten();
        self.record.cut_off.extend(left.map(|it| self.world.paths.holds(it.state.path)));
        Ok(())
    }

    /// The edges that wait before `block`, as one.
    pub(super) fn arrive(&mut self, block: BlockId) -> Option<Edge> {
        let edges = self.block_to_edges.remove(&block)?;
        let is_join = edges.len() > 1;
        let edge = self.join(edges)?;
        self.current = self
            .code
            .function
            .instructions(block)
            .find(|&id| self.code.function[id].kind != Kind::Debug)?;
        Some(if is_join { self.adopt_join(edge, block) } else { edge })
    }

    fn block(&mut self, block: BlockId) -> Result<(), String> {
        let Some(edge) = self.arrive(block) else { return Ok(()) };
        (self.state, self.has_ended) = (edge.state, false);
        for (id, value) in self.code.received[block.index()].iter().zip(edge.values) {
            self.values[id.index()] = Some(value);
        }
        let function = self.code.function;
        for id in function.instructions(block).filter(|&id| function[id].kind != Kind::Debug) {
            if !self.has_ended {
                self.step(id)?;
            }
        }
        Ok(())
    }

    fn join(&mut self, mut edges: Vec<Edge>) -> Option<Edge> {
        if edges.len() < 2 {
            return edges.pop();
        }
        let (world, paths) =
            (&mut *self.world, edges.iter().map(|it| it.state.path).collect::<Vec<_>>());
        let (path, choice) = world.paths.join(&mut world.f, &paths);
        let state = |world: &mut World, condition: Expr, a: State, b: State| State {
            path,
            last: world.f.ite(condition, a.last, b.last),
            sketch: a.sketch | b.sketch,
            memories: [0, 1]
                .map(|at| world.join_memories(condition, a.memories[at], b.memories[at])),
            escaped: a.escaped | b.escaped,
            handed: a.handed & b.handed,
        };
        let state = State { path, ..choice.of(world, &|at| edges[at].state, &state) };
        let value = |position: usize| {
            choice.of(&mut world.f, &|at| edges[at].values[position].clone(), &Value::choose)
        };
        Some(Edge { state, values: (0..edges[0].values.len()).map(value).collect() })
    }

    pub(super) fn branch(&mut self, statement: &Statement) {
        let inst = &self.code.function[self.current];
        let tested = statement.arguments.first().map(|it| self.operand(it));
        let tested =
            tested.map(|it| self.adopt_condition(it)).map(|it| self.well_defined(it).bits());
        let conditions = match tested {
            None => vec![self.world.f.truth(true)],
            Some(tested) if inst.kind == Kind::Br => vec![tested, self.world.f.not(tested)],
            Some(tested) => {
                let case = |it| {
                    let value = self.operand(it).bits();
                    self.world.f.binary(Prim::Eq, tested, value)
                };
                let cases: Vec<Expr> = statement.arguments[1..].iter().map(case).collect();
                let some_case = any(&mut self.world.f, cases.iter().copied());
                [self.world.f.not(some_case)].into_iter().chain(cases).collect()
            }
        };
        self.go_to(conditions);
    }

    /// Leaves the block by each label of the current instruction, under its condition.
    pub(super) fn go_to(&mut self, conditions: Vec<Expr>) {
        let labels = self.code.function[self.current].labels.iter().map(|it| it.0);
        let mut block_to_condition = std::collections::BTreeMap::new();
        for (to, condition) in labels.zip(conditions) {
            let slot = block_to_condition.entry(to).or_insert(condition);
            *slot = self.world.f.or(*slot, condition);
        }
        let (blocks, mut conditions): (Vec<BlockId>, Vec<Expr>) =
            block_to_condition.into_iter().unzip();
        if self.has_ended {
            return;
        }
        if self.leaves_landmarks() && self.setting.alignment.lost_branches.contains(&self.current) {
            self.drop_idle_edges(&mut conditions);
        }
        self.adopt_branch(&mut conditions);
        let before = self.state;
        for (to, condition) in blocks.into_iter().zip(conditions) {
            self.continue_if(condition);
            if !std::mem::take(&mut self.has_ended) {
                self.follow(to);
            }
            self.state = before;
        }
    }

    /// The source does without the edges that it never takes, so that it joins as the target does.
    fn drop_idle_edges(&mut self, conditions: &mut [Expr]) {
        let (reach, is_two_way) = (self.reach(), conditions.len() == 2);
        for at in 0..conditions.len() {
            if self.world.soon_never(conditions[at], reach) {
                self.world.facts.add_guarded(reach, conditions[at]);
                conditions[at] = self.world.f.truth(false);
                if is_two_way {
                    conditions[1 - at] = self.world.f.truth(true);
                    return;
                }
            }
        }
    }

    /// Takes the edge from the current instruction to `to`.
    pub(super) fn follow(&mut self, to: BlockId) {
        let (code, from) = (self.code, self.code.function[self.current].block);
        let value = |&id: &InstId| {
            let inst = &code.function[id];
            if inst.kind != Kind::Phi || inst.block != to {
                return self.values[id.index()]
                    .clone()
                    .unwrap_or_else(|| Value::blank(&mut self.world.f, &code[id].ty, true));
            }
            let at = inst.labels.iter().rposition(|it| it.0 == from);
            self.operand(&code[id].arguments[at.expect("reading a function checks its phis")])
        };
        let values = code.received[to.index()].iter().map(value).collect();

        self.block_to_edges.entry(to).or_default().push(Edge { state: self.state, values });
    }

    pub(super) fn leave(&mut self, statement: &Statement) -> Option<Value> {
        let header = &self.code.header;
        let promises =
            (!self.has_tweak(Tweak::DropAttributes(self.current))).then_some(&header.result.1);
        let value = statement.arguments.first().map(|it| self.operand(it));
        let value = value.map(|it| self.promised(it, promises.into_iter()));
        if let Some(value) = &value {
            self.check_result(value, promises.is_some_and(|it| it.dereferenceable > 0));
        }
        let never_returns = self.world.f.truth(has(&header.attributes, "noreturn"));
        self.undefined_if(never_returns);
        if !self.has_ended {
            self.returns.push(Edge { state: self.state, values: value.iter().cloned().collect() });
        }
        value
    }

    /// What the function's header says of its result, beyond its own promises.
    fn check_result(&mut self, value: &Value, is_dereferenceable: bool) {
        for val in value
            .fields
            .iter()
            .zip(&value.ty.fields)
            .filter(|it| it.1.space.is_some())
            .map(|it| *it.0)
        {
            let is_promised = self.is_based_on(val.bits, |it| it.has("captures(none)"));
            let is_captured = self.world.f.and_not(is_promised, val.poison);
            self.undefined_if(is_captured);
            if is_dereferenceable {
                let block = block_of(&mut self.world.f, val.bits);
                let dies = self.world.is_stored(block, &[Storage::Stack, Storage::Copied]);
                self.undefined_if(dies);
            }
        }
        let returned = |side: usize| {
            self.setting.codes[side].header.parameters.iter().position(|it| it.1.returned)
        };
        let (own, is_new) = (returned(self.side), returned(self.side) != returned(SOURCE));
        if let Some(argument) =
            own.and_then(|at| self.values[at].clone()).filter(|it| it.ty.id == value.ty.id)
        {
            let differs = self.fails_to_refine(value, &argument);
            self.doubt_if(differs, "the `returned` of ");
            if is_new {
                self.rule_out(Difference::Value, differs);
            }
        }
    }
}
