//! The values of one function, and what part each instruction plays.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::gate::refine::headers::is_among;
use crate::gate::refine::values::{self, Fields, Pure, attributes_of, layout};
use crate::ir::{Function, InstId, Kind, Operand, Type, Value};
use crate::semantics::{Domain, Flags, Op, Val, apply};
use crate::solve::{Expr, Formula};

/// Opcodes without effects whose result depends on the operands alone.
const DETERMINISTIC: &str = "getelementptr icmp ptrtoint ptrtoaddr bitcast trunc zext sext add \
    sub mul shl lshr ashr and or xor extractvalue insertvalue extractelement insertelement \
    shufflevector";
/// Opcodes without effects that may answer differently each time, as in the bits of a NaN.
const CHOOSING: &str = "fneg fadd fsub fmul fdiv frem fcmp fptrunc fpext fptoui fptosi uitofp \
    sitofp inttoptr addrspacecast select freeze";
/// Narrower addresses embed by sign extension, which keeps both orders.
const ADDRESS_WIDTH: u32 = 128;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Phi,
    Pure(Pure),
    /// An `icmp` of pointers, and whether its operands are swapped.
    CompareAddresses(Op, bool),
    /// Has no effect, and computes a function that is not modelled.
    Unknown {
        deterministic: bool,
    },
    /// Must be matched, in order. A quiet one always passes control on.
    Effect {
        quiet: bool,
        removable: bool,
    },
    /// `br`, `switch`, `ret` or `unreachable`.
    Exit,
}

impl Role {
    fn of(function: &Function, id: InstId) -> Role {
        let inst = &function[id];
        if let Some(pure) = Pure::of(function, id).filter(|it| !it.can_vary()) {
            return Role::Pure(pure);
        }
        let plain = || {
            let outline = function.outline(id);
            !outline.has("volatile") && !outline.has("atomic")
        };
        match (&inst.kind, inst.opcode) {
            (Kind::Phi, _) => Role::Phi,
            (Kind::Br | Kind::Switch | Kind::Ret | Kind::Unreachable, _) => Role::Exit,
            (_, "load" | "alloca") if plain() => Role::Effect { quiet: true, removable: true },
            (_, "store") if plain() => Role::Effect { quiet: true, removable: false },
            (&Kind::Mixed(op, flags), "icmp") if flags.is_empty() => {
                Role::CompareAddresses(op, false)
            }
            (_, "icmp") if inst.operands.len() == 2 && inst.operands[0].ty == Type::Pointer => {
                let word = str::from_utf8(function.outline(id).words[1]).unwrap_or_default();
                let compare = |(op, swapped)| Role::CompareAddresses(op, swapped);
                Op::from_predicate(word).map_or(Role::Unknown { deterministic: true }, compare)
            }
            (_, name) if is_among(name.as_bytes(), DETERMINISTIC) => {
                Role::Unknown { deterministic: true }
            }
            (_, name) if is_among(name.as_bytes(), CHOOSING) => {
                Role::Unknown { deterministic: false }
            }
            _ => Role::Effect { quiet: false, removable: false },
        }
    }
}

/// The formula, with the variables that mean the same on both sides.
#[derive(Default)]
pub(super) struct Symbols<'a> {
    pub(super) formula: Formula,
    /// Constants that are not modelled, by their text and layout.
    constants: FxHashMap<(&'a [u8], Vec<u32>), Fields>,
    handle_to_address: FxHashMap<Expr, Expr>,
}

impl<'a> Symbols<'a> {
    pub(super) fn constant(&mut self, text: &'a [u8], ty: &Type) -> Fields {
        let key = (text, layout(ty).to_vec());
        if !self.constants.contains_key(&key) {
            let mut value = self.fresh(ty);
            // Only an expression or an aggregate can hide poison.
            if !text.iter().any(|byte| b"([{<".contains(byte)) {
                value.iter_mut().for_each(|field| field.poison = self.formula.truth(false));
            }
            self.constants.insert(key.clone(), value);
        }
        self.constants[&key].clone()
    }

    pub(super) fn fresh(&mut self, ty: &Type) -> Fields {
        let f = &mut self.formula;
        layout(ty)
            .into_iter()
            .map(|width| Val { poison: f.variable(1), bits: f.variable(width) })
            .collect()
    }

    pub(super) fn compare_addresses(&mut self, op: Op, swapped: bool, args: &[Fields]) -> Fields {
        let f = &mut self.formula;
        let addresses = [usize::from(swapped), usize::from(!swapped)].map(|at| {
            let Val { bits, poison } = args[at][0];
            let address =
                self.handle_to_address.entry(bits).or_insert_with(|| f.variable(ADDRESS_WIDTH));
            Val { bits: *address, poison }
        });
        [apply(f, op, Flags::empty(), 1, &addresses).0].into()
    }
}

pub(super) struct Side<'a> {
    pub(super) function: &'a Function<'a>,
    pub(super) roles: FxHashMap<InstId, Role>,
    pub(super) values: FxHashMap<InstId, Fields>,
    /// The values that may have undef bits.
    pub(super) loose: FxHashSet<InstId>,
}

impl<'a> Side<'a> {
    pub(super) fn new(function: &'a Function<'a>, undef_inputs: bool) -> Side<'a> {
        let ids = function.cfg.order().iter().flat_map(|&block| function.instructions(block));
        let ids = ids.filter(|&id| function[id].kind != Kind::Debug);
        let roles = ids.map(|id| (id, Role::of(function, id))).collect();
        let mut side =
            Side { function, roles, values: FxHashMap::default(), loose: FxHashSet::default() };
        side.find_loose(undef_inputs);
        side
    }

    /// The instructions of a reachable block with their roles.
    pub(super) fn block(&self, block: crate::ir::BlockId) -> Vec<(InstId, Role)> {
        let with_role = |id| Some((id, self.roles.get(&id)?.clone()));
        self.function.instructions(block).filter_map(with_role).collect()
    }

    pub(super) fn is_loose(&self, operand: &Operand) -> bool {
        match operand.value {
            Value::Inst(id) => self.loose.contains(&id),
            Value::Other | Value::Vector(_) => self.function.mentions_undef(operand.span),
            value => value == Value::Undef,
        }
    }

    pub(super) fn read(&self, symbols: &mut Symbols<'a>, operand: &Operand) -> Fields {
        let (f, widths) = (&mut symbols.formula, layout(&operand.ty));
        let numbers = match operand.value {
            Value::Inst(id) => return self.values[&id].clone(),
            Value::Poison => Some(vec![Value::Poison; widths.len()]),
            _ => self.function.constant_fields(operand).filter(|it| !it.contains(&Value::Undef)),
        };
        if let Some(numbers) = numbers {
            let field = |(value, width)| Val {
                bits: f.constant(width, if let Value::Int(number) = value { number } else { 0 }),
                poison: f.truth(value == Value::Poison),
            };
            return numbers.into_iter().zip(widths).map(field).collect();
        }
        symbols.constant(operand.span.of(self.function.module.text), &operand.ty)
    }

    /// An operand of `id`, poison outside its `range`.
    pub(super) fn operand(&self, symbols: &mut Symbols<'a>, id: InstId, at: usize) -> Fields {
        let value = self.read(symbols, &self.function[id].operands[at]);
        values::restrict(&mut symbols.formula, value, attributes_of(&self.function[id], at))
    }

    pub(super) fn operands(&self, symbols: &mut Symbols<'a>, id: InstId) -> Vec<Fields> {
        (0..self.function[id].operands.len()).map(|at| self.operand(symbols, id, at)).collect()
    }

    /// The value of a modelled instruction and its undefined behaviour, undef apart.
    pub(super) fn compute(
        &self,
        symbols: &mut Symbols<'a>,
        id: InstId,
        pure: &Pure,
    ) -> (Fields, Expr) {
        let (inst, args) = (&self.function[id], self.operands(symbols, id));
        let f = &mut symbols.formula;
        let (mut value, mut ub) = pure.compute(f, &inst.ty, &args);
        if *pure == Pure::Freeze {
            for (field, arg) in value.iter_mut().zip(&args[0]) {
                let choice = f.variable(f.width(arg.bits));
                field.bits = f.ite(arg.poison, choice, arg.bits);
            }
        }
        let value = values::restrict(f, value, &inst.attributes);
        let strict = args.iter().enumerate().filter(|(at, _)| pure.needs_defined(inst, *at));
        for checked in strict.map(|it| it.1).chain(inst.attributes.noundef.then_some(&value)) {
            let poison = values::any_poison(f, checked);
            ub = f.or(ub, poison);
        }
        (value, ub)
    }

    /// Undef spreads to all users, and from a store to all loads. `freeze` does not stop it here,
    /// since its formula still ties it to its operand.
    fn find_loose(&mut self, undef_inputs: bool) {
        let function = self.function;
        let is_effect = |id: &InstId| matches!(self.roles.get(id), Some(Role::Effect { .. }));
        let mut inputs: Vec<InstId> = self.roles.keys().copied().filter(is_effect).collect();
        inputs.retain(|&id| function[id].opcode != "alloca");
        let literal = |id: &InstId| function.mentions_undef(function[*id].span);
        let mut work: Vec<InstId> = self.roles.keys().copied().filter(literal).collect();
        if undef_inputs {
            work.extend(function.parameters().chain(inputs.drain(..)));
        }
        while let Some(id) = work.pop() {
            if function[id].opcode == "store" {
                work.append(&mut inputs);
            }
            if !function[id].attributes.noundef && self.loose.insert(id) {
                work.extend(function.users(id));
            }
        }
    }
}
