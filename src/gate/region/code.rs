//! Integer code that is not in the function, over values that are.
//!
//! Invariant: `Head::Input(n)` reads the instruction `InstId(n)`.

use smallvec::SmallVec;

use crate::ir::{Function, InstId, Kind, Type, Value};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Concrete, Flags, Int, Op, Val, apply};

#[derive(Clone, Debug, Default)]
pub(crate) struct Code {
    pub(crate) terms: Terms,
    pub(crate) root: TermId,
}

impl Code {
    /// The code whose root `build` makes.
    pub(crate) fn of(build: impl FnOnce(&mut Code) -> Option<TermId>) -> Option<Code> {
        let mut code = Code::default();
        code.root = build(&mut code)?;
        Some(code)
    }

    pub(crate) fn value(&mut self, width: u32, value: Value) -> Option<TermId> {
        let head = match value {
            Value::Inst(id) => Head::Input(id.0),
            Value::Int(number) => return Some(self.terms.constant(width, number)),
            Value::Poison => Head::plain(Op::Poison),
            Value::Undef => Head::plain(Op::Undef),
            _ => return None,
        };
        Some(self.terms.intern(Term::scalar(head, width, &[])))
    }

    pub(crate) fn add(&mut self, op: Op, flags: Flags, width: u32, args: &[TermId]) -> TermId {
        self.terms.intern(Term::scalar(Head::Op(op, flags), width, args))
    }

    /// The integer instruction `id`, on the terms that `operand` gives for what it reads.
    pub(crate) fn copy(
        &mut self,
        function: &Function,
        id: InstId,
        mut operand: impl FnMut(&mut Code, u32, Value) -> Option<TermId>,
    ) -> Option<TermId> {
        let inst = &function[id];
        let Kind::Op(op, flags) = inst.kind else { return None };
        let args = inst.operands.iter().map(|it| operand(self, it.ty.width()?, it.value));
        let args: SmallVec<[TermId; 3]> = args.collect::<Option<_>>()?;
        Some(self.add(op, flags, inst.ty.width()?, &args))
    }

    /// `None` for an instruction.
    pub(crate) fn leaf(&self, id: TermId) -> Option<Value> {
        match self.terms[id].head {
            Head::Input(index) => Some(Value::Inst(InstId(index))),
            head => head.literal().map(Value::from),
        }
    }

    /// Those of the instructions that the root needs.
    pub(crate) fn operators(&self) -> impl Iterator<Item = Op> {
        self.terms.cone(&[self.root]).into_iter().filter_map(|id| self.terms[id].op())
    }

    /// The instructions of the function that the root needs.
    pub(crate) fn reads(&self) -> impl Iterator<Item = InstId> {
        let inst = |id| if let Value::Inst(id) = self.leaf(id)? { Some(id) } else { None };
        self.terms.cone(&[self.root]).into_iter().filter_map(inst)
    }

    /// What `root` needs and no more.
    pub(crate) fn part(&self, root: TermId) -> Code {
        self.rebuilt(root, |code, _, term| code.terms.intern(term))
    }

    /// `part` with a number in the place of one term, and with the operations on numbers
    /// evaluated. One that is undefined gives poison.
    pub(crate) fn folded(&self, root: TermId, given: Option<(TermId, u128)>) -> Code {
        let code = self.rebuilt(root, |code, id, term| {
            let value = given.filter(|it| it.0 == id).map(|it| Value::Int(it.1));
            let value = value.or_else(|| code.evaluate(&term));
            let known = value.and_then(|value| code.value(term.width, value));
            known.unwrap_or_else(|| code.terms.intern(term))
        });
        code.part(code.root)
    }

    /// Inserts what `roots` need before `point`. Returns the new instructions, and the roots.
    pub(in crate::gate) fn insert(
        &self,
        function: &mut Function,
        point: InstId,
        roots: &[TermId],
    ) -> (Vec<InstId>, Vec<Value>) {
        let (mut values, mut added) = (vec![Value::Other; self.terms.len()], Vec::new());
        for id in self.terms.cone(roots) {
            let term = &self.terms[id];
            let typed = |arg: &TermId| (Type::Int(self.terms[*arg].width), values[arg.index()]);
            let args: Vec<(Type, Value)> = term.args.iter().map(typed).collect();
            values[id.index()] = self.leaf(id).unwrap_or_else(|| {
                let kind = Kind::Op(term.op().expect("it is no leaf"), term.flags());
                added.push(function.insert(point, kind, Type::Int(term.width), &args));
                Value::Inst(added[added.len() - 1])
            });
        }
        (added, roots.iter().map(|root| values[root.index()]).collect())
    }

    fn rebuilt(&self, root: TermId, add: impl Fn(&mut Code, TermId, Term) -> TermId) -> Code {
        let (mut code, mut old_to_new) = (Code::default(), vec![root; self.terms.len()]);
        for id in self.terms.cone(&[root]) {
            let args = self.terms[id].args.iter().map(|arg| old_to_new[arg.index()]).collect();
            old_to_new[id.index()] = add(&mut code, id, Term { args, ..self.terms[id] });
        }
        Code { root: old_to_new[root.index()], ..code }
    }

    fn evaluate(&self, term: &Term) -> Option<Value> {
        let val = |&arg: &TermId| {
            let (number, poison) = match self.leaf(arg)? {
                Value::Int(number) => (number, 0),
                Value::Poison if term.op() != Some(Op::Freeze) => (0, 1),
                _ => return None,
            };
            Some(Val { bits: Int::new(self.terms[arg].width, number), poison: Int::new(1, poison) })
        };
        let args: SmallVec<[_; 3]> = term.args.iter().map(val).collect::<Option<_>>()?;
        let (val, ub) = apply(&mut Concrete::new(), term.op()?, term.flags(), term.width, &args);
        let is_lost = val.poison.is_true() || ub.is_true();
        Some(if is_lost { Value::Poison } else { Value::Int(val.bits.value) })
    }
}
