//! The source as formulas over free variables, with the facts that its definedness gives.

use rustc_hash::FxHashMap;

use super::facts::{Facts, Point};
use super::side::{Role, Side, Symbols};
use crate::gate::refine::Pair;
use crate::gate::refine::values::{self, Fields, Pure, attributes_of};
use crate::gate::region::{Context, Fact};
use crate::ir::{Attributes, BlockId, InstId, Kind, Type, Value};
use crate::semantics::{Domain, Flags, Op, Prim, Val, apply, outside};
use crate::solve::Expr;

pub(super) struct Source<'a> {
    pub(super) side: Side<'a>,
    /// Of parameters and effects: the value before the attributes that the target may change.
    pub(super) raw: FxHashMap<InstId, Fields>,
    /// For each effect and exit: the last point that the source must reach once it is there.
    pub(super) horizons: FxHashMap<InstId, Point>,
    /// For each modelled instruction: how many facts of its block hold once it has run.
    pub(super) excluded: FxHashMap<InstId, usize>,
    /// The instructions that are not modelled and have no effect, by block and outline.
    pub(super) unknowns: FxHashMap<(BlockId, Vec<&'a [u8]>), Vec<InstId>>,
}

struct Encoder<'a, 'b> {
    source: Source<'a>,
    facts: Facts,
    context: Context,
    symbols: &'b mut Symbols<'a>,
    block: BlockId,
    /// Whether the target has a `freeze` in this block, whose choice the source may need.
    rival_freezes: bool,
    /// Effects whose horizon is not yet reached.
    waiting: Vec<InstId>,
}

impl<'a> Source<'a> {
    pub(super) fn encode(
        symbols: &mut Symbols<'a>,
        pair: &Pair<'a>,
        undef: bool,
    ) -> Result<(Source<'a>, Facts), String> {
        let (function, block) = (pair.source, BlockId::default());
        let source = Source {
            side: Side::new(function, undef),
            raw: FxHashMap::default(),
            horizons: FxHashMap::default(),
            excluded: FxHashMap::default(),
            unknowns: FxHashMap::default(),
        };
        let (facts, context) = (Facts::default(), Context::of(function));
        let mut encoder = Encoder {
            source,
            facts,
            context,
            symbols,
            block,
            rival_freezes: false,
            waiting: Vec::new(),
        };
        function.parameters().for_each(|id| encoder.input(id, &Attributes::default()));
        for &block in function.cfg.order() {
            encoder.block = block;
            encoder.rival_freezes =
                pair.target.instructions(block).any(|id| pair.target[id].opcode == "freeze");
            encoder.facts.enter(&mut encoder.symbols.formula, block, &function.cfg);
            for (id, role) in encoder.source.side.block(block) {
                encoder.instruction(id, &role)?;
            }
            encoder.reach_horizon();
        }
        Ok((encoder.source, encoder.facts))
    }
}

/// A phi outside loop headers as a choice among its inputs.
pub(super) fn merge<'a>(
    side: &Side<'a>,
    symbols: &mut Symbols<'a>,
    facts: &Facts,
    id: InstId,
) -> Option<Fields> {
    let phi = &side.function[id];
    let mut merged: Option<Fields> = None;
    for &(from, came) in facts.arrivals.get(&phi.block).filter(|_| !phi.attributes.unmodelled)? {
        let value = side.operand(symbols, id, values::incoming(phi, from));
        let f = &mut symbols.formula;
        if !value.iter().map(|field| f.width(field.bits)).eq(values::layout(&phi.ty)) {
            return None;
        }
        merged = Some(merged.map_or(value.clone(), |rest| values::choose(f, came, &value, &rest)));
    }
    merged
}

impl Encoder<'_, '_> {
    fn instruction(&mut self, id: InstId, role: &Role) -> Result<(), String> {
        let side = &self.source.side;
        let (function, loose) = (side.function, side.loose.contains(&id));
        // A value that may be undef and that the target can take over must be a free variable:
        // each read of it is a new one, which a formula over its operands would hide.
        let value = match role {
            Role::Phi if !loose => merge(side, self.symbols, &self.facts, id),
            Role::Phi => None,
            Role::Pure(Pure::Freeze) if loose => None,
            Role::Pure(Pure::Freeze) if !self.rival_freezes => {
                let args = side.operands(self.symbols, id);
                Some(Pure::Freeze.compute(&mut self.symbols.formula, &function[id].ty, &args).0)
            }
            Role::Pure(pure) => {
                let (value, ub) = side.compute(self.symbols, id, pure);
                self.exclude(ub);
                self.source.excluded.insert(id, self.facts.end(self.block).known);
                Some(value)
            }
            &Role::CompareAddresses(op, swapped) => {
                let args = side.operands(self.symbols, id);
                Some(self.symbols.compare_addresses(op, swapped, &args))
            }
            Role::Unknown { .. } => Some(self.unknown(id, loose)),
            &Role::Effect { quiet, .. } => {
                self.effect(id, quiet);
                let bundled: Vec<Fact> = self.context.bundled(function, id).collect();
                bundled.into_iter().for_each(|fact| self.note_bundle(fact, id));
                return Ok(());
            }
            Role::Exit => return self.exit(id),
        };
        let is_free_phi = *role == Role::Phi && value.is_none();
        let value = value.unwrap_or_else(|| self.symbols.fresh(&function[id].ty));
        self.source.side.values.insert(id, value);
        if function[id].opcode == "ptrtoint" {
            let facts = self.context.facts_at(function, id).into_iter();
            facts
                .filter(|it| matches!(it, Fact::Aligned(..)))
                .for_each(|it| self.note_bundle(it, id));
        }
        if is_free_phi && function[id].ty.width().is_some() {
            self.bound(id);
        }
        Ok(())
    }

    /// Adds what an operand bundle says of the values up to `point`.
    fn note_bundle(&mut self, fact: Fact, point: InstId) {
        let side = &self.source.side;
        let (function, mut truths) = (side.function, Vec::new());
        match fact {
            Fact::Defined(id) => return self.require_defined(&side.values[&id].clone()),
            Fact::NonNull(id) => {
                let sides =
                    [side.values[&id].clone(), self.symbols.constant(b"null", &Type::Pointer)];
                truths.extend(self.symbols.compare_addresses(Op::Ne, false, &sides));
            }
            Fact::Aligned(id, zeros) => {
                let is_address = |&it: &InstId| {
                    function[it].opcode == "ptrtoint"
                        && function[it].ty.width().is_some()
                        && (it == point || function.dominates(it, point))
                };
                for user in function.users(id).filter(is_address) {
                    let (f, address) = (&mut self.symbols.formula, side.values[&user][0]);
                    let low = f.with(Prim::And, address.bits, (1 << zeros) - 1);
                    truths.push(Val { bits: f.with(Prim::Eq, low, 0), ..address });
                }
            }
            Fact::Is(..) | Fact::Case(..) => {}
        }
        for truth in truths {
            self.facts.add(self.block, self.symbols.formula.or(truth.bits, truth.poison));
        }
    }

    /// Adds the bounds that are proved of a phi, by induction if it is in a loop. InstCombine
    /// relies on those of most loop counters.
    fn bound(&mut self, id: InstId) {
        let (side, f) = (&self.source.side, &mut self.symbols.formula);
        let (bounds, phi) = (self.context.bounds(side.function, id), side.values[&id][0]);
        for ranges in &bounds.ranges {
            let beyond = outside(f, phi.bits, ranges);
            let breaks = f.and_not(beyond, phi.poison);
            self.facts.add(self.block, f.not(breaks));
        }
        for bound in &bounds.orders {
            let Value::Inst(limit) = bound.limit else { continue };
            let sides = bound.sides(phi, side.values[&limit][0]);
            let (order, _) = apply(f, bound.op, Flags::empty(), 1, &sides);
            self.facts.add(self.block, f.or(order.bits, order.poison));
        }
    }

    fn unknown(&mut self, id: InstId, loose: bool) -> Fields {
        let side = &self.source.side;
        let inst = &side.function[id];
        self.source
            .unknowns
            .entry((self.block, side.function.outline(id).words))
            .or_default()
            .push(id);
        let mut value = self.symbols.fresh(&inst.ty);
        if let ([address], "getelementptr", false) = (&mut value[..], inst.opcode, loose) {
            for operand in side.operands(self.symbols, id) {
                let poison = values::any_poison(&mut self.symbols.formula, &operand);
                address.poison = self.symbols.formula.or(address.poison, poison);
            }
        }
        value
    }

    fn effect(&mut self, id: InstId, quiet: bool) {
        let function = self.source.side.function;
        let inst = &function[id];
        // Intrinsics have attributes that their declarations need not show.
        let declared = match &inst.kind {
            Kind::Call { callee, .. } if !callee.starts_with("llvm.") => {
                function.module.interface(callee.as_bytes())
            }
            _ => None,
        };
        for (at, operand) in inst.operands.iter().enumerate() {
            let slot = declared
                .as_ref()
                .and_then(|it| it.parameters.get(at))
                .filter(|it| it.ty == operand.ty);
            let is_address = quiet
                && at + 1 == inst.operands.len()
                && function.outline(id).words.ends_with(&[b",", b"ptr", b"_"]);
            if is_address
                || attributes_of(inst, at).noundef
                || slot.is_some_and(|it| it.attributes.noundef)
            {
                let value = self.source.side.operand(self.symbols, id, at);
                self.require_defined(&value);
            }
        }
        self.waiting.push(id);
        if !quiet {
            self.reach_horizon();
        }
        let result = declared.map(|it| it.result).filter(|it| it.ty == inst.ty);
        self.input(id, &result.map(|it| it.attributes).unwrap_or_default());
    }

    fn input(&mut self, id: InstId, declared: &Attributes) {
        let inst = &self.source.side.function[id];
        let fresh = self.symbols.fresh(&inst.ty);
        let raw = values::restrict(&mut self.symbols.formula, fresh, declared);
        let value = values::restrict(&mut self.symbols.formula, raw.clone(), &inst.attributes);
        // The result of an `invoke` does not exist on every edge out of its block.
        if (inst.attributes.noundef || declared.noundef) && inst.labels.is_empty() {
            self.require_defined(&value);
        }
        self.source.raw.insert(id, raw);
        self.source.side.values.insert(id, value);
    }

    fn exit(&mut self, id: InstId) -> Result<(), String> {
        let function = self.source.side.function;
        let inst = &function[id];
        let operand =
            (!inst.operands.is_empty()).then(|| self.source.side.operand(self.symbols, id, 0));
        self.waiting.push(id);
        let f = &mut self.symbols.formula;
        match (&inst.kind, operand) {
            (Kind::Unreachable, _) => {
                let always = f.truth(true);
                self.exclude(always);
            }
            (Kind::Ret, Some(value)) if function.return_attributes.noundef => {
                let value = values::restrict(f, value, &function.return_attributes);
                self.require_defined(&value);
            }
            (Kind::Ret, _) => {}
            (_, tested) => {
                let is_integer = inst.operands.iter().all(|it| matches!(it.ty, Type::Int(_)));
                let bits = tested.as_ref().filter(|_| is_integer).map(|value| value[0].bits);
                let unmodelled = || format!("`{}` is not modelled", function.text(id));
                for (to, condition) in values::successors(f, inst, bits).ok_or_else(unmodelled)? {
                    self.facts.edge_to_condition.insert((self.block, to), condition);
                }
                self.require_defined(&tested.unwrap_or_default());
            }
        }
        Ok(())
    }

    fn reach_horizon(&mut self) {
        let point = self.facts.end(self.block);
        self.source.horizons.extend(self.waiting.drain(..).map(|id| (id, point)));
    }

    fn require_defined(&mut self, value: &Fields) {
        let poison = values::any_poison(&mut self.symbols.formula, value);
        self.exclude(poison);
    }

    fn exclude(&mut self, condition: Expr) {
        let fact = self.symbols.formula.not(condition);
        self.facts.add(self.block, fact);
    }
}
