//! A function with the role of each instruction, and what flows where in it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::builtin::{Builtin, ListStep, POSITION_BYTES, callee};
use super::effects::Effects;
use crate::gate::refine::arithmetic::Pure;
use crate::gate::refine::digest::digest;
use crate::ir::typed::{Action, Argument, Call, Header, Layout, Reader, Statement, Term};
use crate::ir::{BlockId, Function, InstId, Kind};

/// How many levels of operands the shape of an instruction takes in.
const SHAPE_DEPTH: u32 = 2;

const OPERATORS: &str = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv \
    frem fneg icmp fcmp trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr \
    inttoptr bitcast addrspacecast select getelementptr extractelement insertelement shufflevector \
    extractvalue insertvalue";

pub(crate) enum Role {
    /// Its `Action` says all.
    Plain,
    Pure(Pure),
    Builtin(Builtin),
}

pub(crate) struct Code<'a> {
    pub(crate) function: &'a Function<'a>,
    pub(crate) layout: Layout,
    pub(crate) header: Header<'a>,
    pub(crate) effects: Effects,
    /// The parameters, and the instructions of the reachable blocks but for debug records.
    pub(crate) ids: Vec<InstId>,
    /// These four are by `InstId`.
    statements: Vec<Statement<'a>>,
    roles: Vec<Role>,
    /// Equal for instructions that look alike, in either function.
    pub(crate) shapes: Vec<u64>,
    pub(crate) users: Vec<Vec<InstId>>,
    pub(crate) shape_to_count: FxHashMap<u64, u32>,
    /// By block: its phis, and then the values of loops that are live at its start.
    pub(crate) received: Vec<Vec<InstId>>,
}

impl<'a> std::ops::Index<InstId> for Code<'a> {
    type Output = Statement<'a>;

    fn index(&self, id: InstId) -> &Statement<'a> {
        &self.statements[id.index()]
    }
}

impl<'a> Code<'a> {
    /// An error names what is not understood.
    pub(crate) fn new(
        function: &'a Function<'a>,
        mut reader: Reader<'a>,
    ) -> Result<Code<'a>, String> {
        let header = reader.header_of(function).ok_or("the function's header is not modelled")?;
        let statements = reader
            .statements(function, &header, |id| Pure::of(function, id).is_some())
            .map_err(|id| format!("{} is not modelled", place(function, id)))?;
        let body = function.cfg.order().iter().flat_map(|&block| function.instructions(block));
        let ids = function.parameters().chain(body.filter(|&id| function[id].kind != Kind::Debug));
        let has_default_floats = function.has_default_floats();
        let role = |(id, statement): (u32, &Statement)| match &statement.action {
            Action::Arithmetic => Pure::of(function, InstId(id)).map(Role::Pure),
            Action::Call(call) if function[InstId(id)].labels.is_empty() => {
                Builtin::of(statement, call, &header.attributes, has_default_floats)
                    .map(Role::Builtin)
            }
            Action::Other(_)
                if function[InstId(id)].opcode == "va_arg" && statement.ty.is_plain =>
            {
                Some(Role::Builtin(Builtin::List(ListStep::Next)))
            }
            _ => None,
        };
        let mut code = Code {
            function,
            layout: reader.layout,
            effects: Effects::of(&header.attributes),
            ids: ids.collect(),
            roles: (0..).zip(&statements).map(|it| role(it).unwrap_or(Role::Plain)).collect(),
            shapes: Vec::new(),
            users: vec![Vec::new(); statements.len()],
            shape_to_count: FxHashMap::default(),
            received: vec![Vec::new(); function.blocks.len()],
            header,
            statements,
        };
        for &id in &code.ids {
            for used in code.statements[id.index()].arguments.iter().filter_map(Argument::local) {
                code.users[used.index()].push(id);
            }
        }
        code.forget_open_lists();
        code.find_shapes();
        code.find_received();
        Ok(code)
    }

    pub(crate) fn reader(&self) -> Reader<'a> {
        Reader::new(self.function.module)
    }

    pub(crate) fn len(&self) -> usize {
        self.statements.len()
    }

    pub(crate) fn role(&self, id: InstId) -> &Role {
        &self.roles[id.index()]
    }

    pub(crate) fn builtin(&self, id: InstId) -> Option<Builtin> {
        if let Role::Builtin(builtin) = self.role(id) { Some(*builtin) } else { None }
    }

    /// A call whose callee is known by its attributes alone.
    pub(crate) fn plain_call(&self, id: InstId) -> Option<&Call<'a>> {
        match (&self[id].action, self.role(id)) {
            (Action::Call(call), Role::Plain) => Some(call),
            _ => None,
        }
    }

    /// The pointer that a chain of `getelementptr` starts from.
    pub(crate) fn base_of<'c>(&'c self, mut pointer: &'c Argument<'a>) -> &'c Argument<'a> {
        while let Some(id) =
            pointer.local().filter(|&id| matches!(self[id].action, Action::Address(..)))
        {
            pointer = &self[id].arguments[0];
        }
        pointer
    }

    pub(crate) fn is_in_loop(&self, id: InstId) -> bool {
        self.function[id].kind != Kind::Parameter
            && self.function.cfg.header(self.function[id].block).is_some()
    }

    pub(crate) fn has_loops(&self) -> bool {
        self.function.cfg.order().iter().any(|&it| self.function.cfg.header(it).is_some())
    }

    /// Whether it has no pointer, and no instruction that is not modelled.
    pub(crate) fn is_numeric(&self) -> bool {
        self.ids.iter().all(|&id| {
            let (statement, is_call) = (&self[id], matches!(self[id].action, Action::Call(_)));
            let arguments =
                &statement.arguments[..statement.arguments.len() - usize::from(is_call)];
            !matches!(statement.action, Action::Other(_))
                && !statement.ty.has_pointers()
                && arguments.iter().all(|it| !it.ty.has_pointers())
        })
    }

    pub(crate) fn has_vectors(&self) -> bool {
        self.ids.iter().any(|&id| self[id].ty.lanes().is_some())
    }

    /// Whether an instruction that is not modelled only computes a value from its operands.
    pub(crate) fn is_operator(&self, id: InstId) -> bool {
        let is_other = matches!(self[id].action, Action::Other(_));
        is_other && OPERATORS.split(' ').any(|it| it == self.function[id].opcode)
    }

    /// Whether the address of a function is used other than to call it.
    pub(crate) fn names_functions(&self) -> bool {
        let mut names = false;
        for &id in &self.ids {
            let is_call = matches!(self[id].action, Action::Call(_));
            for argument in self[id].arguments.iter().rev().skip(is_call.into()) {
                argument
                    .for_each_global(&mut |name, _| names |= self.reader().header(name).is_some());
            }
        }
        names
    }

    /// An instruction with its line, for a message.
    pub(crate) fn place(&self, id: InstId) -> String {
        place(self.function, id)
    }

    /// What an instruction does, whatever its operands and flags are.
    pub(crate) fn outline(&self, id: InstId) -> u64 {
        let (statement, inst) = (&self[id], &self.function[id]);
        let name = match &inst.kind {
            Kind::Op(op, _) | Kind::Mixed(op, _) | Kind::Lanewise(op, _) => Some(op.name()),
            _ => callee(statement).filter(|_| matches!(statement.action, Action::Call(_))),
        };
        let parameter = (inst.kind == Kind::Parameter).then_some(id);
        digest(&(inst.opcode, name, statement.ty.id, parameter))
    }

    /// What a list of arguments holds is up to the target, so it is modelled only if no code looks.
    fn forget_open_lists(&mut self) {
        let is_step = |id: &InstId| matches!(self.builtin(*id), Some(Builtin::List(_)));
        let is_closed = |list: &Argument| {
            let is_blind = |id: &InstId| {
                is_step(id) || matches!(self.builtin(*id), Some(Builtin::Lifetime(_)))
            };
            list.local().is_some_and(|id| {
                matches!(&self[id].action, Action::Alloca(ty, _) if ty.size() >= Some(POSITION_BYTES))
                    && !self.is_in_loop(id)
                    && self.users[id.index()].iter().all(is_blind)
            })
        };
        let steps: Vec<InstId> = self.ids.iter().copied().filter(is_step).collect();
        let mut lists = steps.iter().flat_map(|&id| match &self[id].action {
            Action::Call(call) => &self[id].arguments[..call.passed],
            _ => &self[id].arguments,
        });
        if !lists.all(is_closed) {
            steps.into_iter().for_each(|id| self.roles[id.index()] = Role::Plain);
        }
    }

    fn find_shapes(&mut self) {
        let outlines: Vec<u64> =
            (0..self.len() as u32).map(|id| self.outline(InstId(id))).collect();
        self.shapes = outlines.clone();
        for _ in 0..SHAPE_DEPTH {
            let of = |it: &Argument| match it.term {
                Term::Local(id) => self.shapes[id.index()],
                _ => {
                    it.number().map_or(0, |it| (it as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1)
                }
            };
            let shape = |(statement, outline): (&Statement, &u64)| {
                digest(&(outline, statement.arguments.iter().map(of).fold(0, u64::wrapping_add)))
            };
            self.shapes = self.statements.iter().zip(&outlines).map(shape).collect();
        }
        for id in &self.ids {
            *self.shape_to_count.entry(self.shapes[id.index()]).or_default() += 1;
        }
    }

    fn find_received(&mut self) {
        let (function, cfg) = (self.function, &self.function.cfg);
        cfg.order().iter().for_each(|&it| self.received[it.index()].extend(function.phis(it)));
        for &id in &self.ids {
            if !self.is_in_loop(id) {
                continue;
            }
            let mut work: Vec<BlockId> = Vec::new();
            for &user in &self.users[id.index()] {
                let inputs =
                    self.statements[user.index()].arguments.iter().zip(&function[user].labels);
                match function[user].kind {
                    Kind::Phi => {
                        work.extend(inputs.filter(|it| it.0.local() == Some(id)).map(|it| it.1.0))
                    }
                    _ => work.push(function[user].block),
                }
            }
            while let Some(block) = work.pop() {
                let received = &mut self.received[block.index()];
                if block != function[id].block && received.last() != Some(&id) {
                    received.push(id);
                    work.extend(cfg.predecessors(block));
                }
            }
        }
    }

    /// The values that may be undef in part, and whether one of them may get into memory.
    pub(crate) fn vague_values(&self, inputs: bool) -> (FxHashSet<InstId>, bool) {
        let is_local = |&id: &InstId| {
            matches!(self[id].action, Action::Alloca(..))
                || self.builtin(id) == Some(Builtin::Allocate(false))
        };
        let has_literal = |id: InstId| self[id].arguments.iter().any(has_undef);
        let is_padded = |it: &Argument| {
            let bits: u32 = it.ty.fields.iter().map(|it| it.bits().next_multiple_of(8)).sum();
            !it.ty.is_packed && Some(u64::from(bits / 8)) != it.ty.stored
        };
        let has_locals = self.ids.iter().any(is_local);
        let pads = |id: InstId| {
            matches!(self[id].action, Action::Store(_)) && is_padded(&self[id].arguments[0])
        };
        let loads = inputs || has_locals || self.ids.iter().any(|&id| has_literal(id) || pads(id));
        let is_seed = |&id: &InstId| match self[id].action {
            Action::Load(_) => loads,
            Action::Parameter | Action::Call(_) | Action::Other(_) => inputs || has_literal(id),
            _ => has_literal(id),
        };
        let mut work: Vec<InstId> = self.ids.iter().copied().filter(is_seed).collect();
        let mut vague = FxHashSet::default();
        while let Some(id) = work.pop() {
            let is_freeze = self.function[id].opcode == "freeze";
            if !is_freeze && !self[id].result.value.noundef && vague.insert(id) {
                work.extend(&self.users[id.index()]);
            }
        }
        let stores = |&id: &InstId| match (&self[id].action, self.builtin(id)) {
            (Action::Store(_), _) | (_, Some(Builtin::Fill)) => vague.contains(&id) || pads(id),
            (_, builtin) => loads && matches!(builtin, Some(Builtin::Copy(_))),
        };
        let is_stored = self.ids.iter().any(stores);
        (vague, is_stored)
    }
}

fn has_undef(argument: &Argument) -> bool {
    match &argument.term {
        Term::Undef => true,
        Term::Aggregate(parts) => parts.iter().any(has_undef),
        Term::Splat(lane) => has_undef(lane),
        Term::Expression(statement) => statement.arguments.iter().any(has_undef),
        _ => false,
    }
}

fn place(function: &Function, id: InstId) -> String {
    if function[id].kind == Kind::Parameter {
        return format!("the parameter {}", function.display_name(id));
    }
    let before = &function.module.text[..function[id].span.start as usize];
    let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
    format!("`{}` (line {line})", function.text(id))
}
