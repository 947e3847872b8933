//! Splits what a rule claims into cases, each a program over plain inputs.
//!
//! The cases are: no value is poison or undef; each value in turn is the first that is poison; and
//! values are undef. An undef value is a set, from which each read picks anew. The hardest set is
//! the one that holds just what the right side picked, so each of its reads is an input, and each
//! read of the left side selects among those. A set that also holds poison is no harder than poison.
//!
//! Invariant: a rule holds at some widths exactly if none of its cases there can be broken.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::lanes::split_any;
use crate::rules::rule::{Instance, Latitude, Rule};
use crate::semantics::Op;
use crate::semantics::term::{Head, Term, TermId, Terms};

/// Past these, the case of undef values is not built, and the rule stays open.
const MAX_READS: usize = 32;
const MAX_COPIES_OF_A_GUARD: usize = 256;

/// What an input of a case stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Constant,
    Value,
    Poison,
    /// A bit that the left side may set as suits it.
    Selector,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Plain,
    /// This variable is poison, those before it are not, and those after it may be.
    Poison(usize),
    /// Any variable may be poison. The lanes of vectors are too many to take in turn.
    AnyPoison,
    Undef,
}

/// Here `freeze` has a second operand: what it gives for poison.
pub(super) struct Case {
    pub(super) kind: Kind,
    pub(super) terms: Terms,
    /// For each input.
    pub(super) roles: Vec<Role>,
    /// Without a `freeze` at its root.
    pub(super) lhs: TermId,
    pub(super) rhs: TermId,
    /// Where the left side's root is a `freeze`: what a second user of the right side sees.
    pub(super) again: Option<TermId>,
    /// In the plain case, one for each guard of the rule.
    pub(super) guards: Vec<TermId>,
    /// Terms beside `lhs` whose undefined behaviour is the left side's.
    pub(super) excuses: Vec<TermId>,
    pub(super) is_identity: bool,
    /// For each variable, the values that its reads give.
    pub(super) reads: Vec<Vec<TermId>>,
    /// The terms by which the left side picks one of those, with the variable.
    pub(super) pick_to_variable: FxHashMap<TermId, usize>,
    /// For each variable, which of the rule's it is, and which lane of that.
    origins: Vec<(usize, Option<usize>)>,
    /// For one lane of a rule on vectors.
    pub(super) lane: Option<usize>,
}

impl Case {
    pub(super) fn name(&self, rule: &Rule, variable: usize) -> String {
        let (index, lane) = self.origins[variable];
        format!(
            "{}{}",
            rule.variables.get(index).map_or("exec", |it| &it.name),
            lane.map_or(String::new(), |it| format!("[{it}]"))
        )
    }
}

/// The plain case comes first. `None` is a case that is too large, or not modelled.
pub(super) fn cases(instance: &Instance) -> Box<dyn Iterator<Item = Option<Case>> + '_> {
    if instance.terms.iter().all(|(_, term)| term.is_plain()) {
        return Box::new(scalar_cases(instance));
    }
    match split_any(instance) {
        Some(lanes) => Box::new(lanes.into_iter().flat_map(|it| scalar_cases(&it).collect_vec())),
        None => Box::new([None].into_iter()),
    }
}

fn scalar_cases(instance: &Instance) -> impl Iterator<Item = Option<Case>> {
    let risky = if instance.is_identity { Vec::new() } else { risky_poison(instance) };
    let poisoned = match instance.lane {
        Some(_) if !risky.is_empty() => vec![Kind::AnyPoison],
        _ => risky.iter().copied().map(Kind::Poison).collect(),
    };
    let kinds = [Kind::Plain].into_iter().chain(poisoned);
    let kinds = kinds.chain((!instance.is_identity).then_some(Kind::Undef));
    kinds.filter_map(move |kind| {
        let mut builder = Builder::new(instance, kind, &risky);
        builder.right_side();
        let is_new = kind != Kind::Undef || builder.case.reads.iter().any(|it| it.len() > 1);
        is_new.then(|| builder.finish())
    })
}

pub(super) fn plain_case(instance: &Instance) -> Option<Case> {
    cases(instance).next().flatten()
}

/// The variables whose poison could break the rule. That of the others reaches the left side's
/// root, which excuses all but undefined behaviour.
fn risky_poison(instance: &Instance) -> Vec<usize> {
    let mut is_excused = vec![false; instance.variables.len()];
    let mut work = if divides(instance, instance.rhs) { vec![] } else { vec![instance.lhs] };
    while let Some(id) = work.pop() {
        let term = &instance.terms[id];
        match term.head {
            Head::Input(index) => is_excused[index as usize] = true,
            Head::Op(Op::Freeze, _) => {}
            Head::Op(Op::Select, _) => work.push(term.args[0]),
            _ => work.extend(&term.args),
        }
    }
    let is_risky = |&index: &usize| instance.variables[index].poison && !is_excused[index];
    (0..is_excused.len()).filter(is_risky).collect()
}

fn divides(instance: &Instance, root: TermId) -> bool {
    let cone = instance.terms.cone(&[root]);
    cone.iter().any(|&id| instance.terms[id].op().is_some_and(Op::divides))
}

/// How a copy of a term reads variables.
#[derive(Clone, Copy)]
enum Reader<'a> {
    /// Each read of an undef value is a new input.
    Free,
    /// Each read selects among those.
    Left,
    /// The listed variables give the bits of the listed read, poison or not.
    Guard(&'a [usize], &'a [usize]),
}

struct Builder<'a> {
    instance: &'a Instance,
    case: Case,
    /// For each variable, the bits of each read, and the input that says whether it is poison.
    bits: Vec<Vec<TermId>>,
    poisoned: Vec<Option<TermId>>,
    freeze_to_copy: FxHashMap<TermId, TermId>,
}

impl<'a> Builder<'a> {
    fn new(instance: &'a Instance, kind: Kind, risky: &[usize]) -> Builder<'a> {
        let count = instance.variables.len();
        let case = Case {
            kind,
            terms: Terms::default(),
            roles: Vec::new(),
            lhs: TermId::default(),
            rhs: TermId::default(),
            again: None,
            guards: Vec::new(),
            excuses: Vec::new(),
            is_identity: instance.is_identity,
            reads: vec![Vec::new(); count],
            pick_to_variable: FxHashMap::default(),
            origins: instance.variables.iter().map(|it| it.origin).collect(),
            lane: instance.lane,
        };
        let (bits, poisoned) = (vec![Vec::new(); count], vec![None; count]);
        let mut builder =
            Builder { instance, case, bits, poisoned, freeze_to_copy: FxHashMap::default() };
        for &index in risky {
            if matches!(kind, Kind::Undef | Kind::AnyPoison)
                || matches!(kind, Kind::Poison(first) if first < index)
            {
                builder.poisoned[index] = Some(builder.input(Role::Value, 1));
            }
        }
        builder
    }

    /// Makes every read that the left side has no say in. A `freeze` below its root may have other
    /// users, so what that gives is among them.
    fn right_side(&mut self) {
        let Instance { ref terms, lhs, rhs, .. } = *self.instance;
        // The inputs come in the order of the rule's text, which suits decision diagrams.
        if self.case.kind != Kind::Undef {
            self.read_unread();
        }
        self.case.rhs = self.copy(rhs, Reader::Free);
        if terms[lhs].op() == Some(Op::Freeze) {
            self.case.again = Some(self.copy(rhs, Reader::Free));
        }
        for id in self.inner_freezes() {
            self.copy(id, Reader::Free);
        }
        self.read_unread();
    }

    fn finish(mut self) -> Option<Case> {
        let Instance { ref terms, lhs, ref guards, .. } = *self.instance;
        if self.case.reads.iter().any(|reads| reads.len() > MAX_READS) {
            return None;
        }
        let root = if self.case.again.is_some() { terms[lhs].args[0] } else { lhs };
        self.case.lhs = self.copy(root, Reader::Left);
        for id in self.inner_freezes() {
            if divides(self.instance, id) {
                let operand = self.copy(terms[id].args[0], Reader::Left);
                self.case.excuses.push(operand);
            }
        }
        guards.iter().try_for_each(|&guard| self.guard(guard))?;
        Some(self.case)
    }

    /// A guard holds for all that its variables may be read as, unless one of them is poison.
    fn guard(&mut self, guard: TermId) -> Option<()> {
        let terms = &self.instance.terms;
        let variable = |id: TermId| match terms[id].head {
            Head::Input(index) => Some(index as usize),
            _ => None,
        };
        let read = terms.cone(&[guard]).into_iter().filter_map(variable).collect_vec();
        if read.iter().any(|&index| self.case.kind == Kind::Poison(index)) {
            return Some(());
        }
        let choices = read.iter().map(|&index| 0..self.bits[index].len()).collect_vec();
        for (count, picks) in choices.into_iter().multi_cartesian_product().enumerate() {
            if count == MAX_COPIES_OF_A_GUARD {
                return None;
            }
            let mut holds = self.copy(guard, Reader::Guard(&read, &picks));
            for is_poison in read.iter().filter_map(|&index| self.poisoned[index]) {
                holds = self.case.terms.operation(Op::Or, 1, &[holds, is_poison]);
            }
            self.case.guards.push(holds);
        }
        Some(())
    }

    fn inner_freezes(&self) -> Vec<TermId> {
        let terms = &self.instance.terms;
        let below = terms.cone(&terms[self.instance.lhs].args).into_iter();
        below.filter(|&id| terms[id].op() == Some(Op::Freeze)).collect()
    }

    /// Recursion and size are bounded by those of the rule as it is written.
    fn copy(&mut self, id: TermId, reader: Reader) -> TermId {
        let term = &self.instance.terms[id];
        match term.head {
            Head::Input(index) => self.read(index as usize, term.width, reader),
            Head::Op(Op::Poison, _) => self.input(Role::Poison, term.width),
            Head::Op(Op::Freeze, _) => {
                if let Some(&copy) = self.freeze_to_copy.get(&id) {
                    return copy;
                }
                let args =
                    [self.copy(term.args[0], Reader::Free), self.input(Role::Value, term.width)];
                let copy = self.case.terms.operation(Op::Freeze, term.width, &args);
                self.freeze_to_copy.insert(id, copy);
                copy
            }
            _ => {
                let args = term.args.iter().map(|&arg| self.copy(arg, reader)).collect();
                self.case.terms.intern(Term { args, ..term.clone() })
            }
        }
    }

    fn read(&mut self, index: usize, width: u32, reader: Reader) -> TermId {
        let is_undef = self.case.kind == Kind::Undef && self.instance.variables[index].undef;
        match reader {
            Reader::Guard(read, picks) => {
                let place = read.iter().position(|&it| it == index);
                self.bits[index][picks[place.expect("the guard's variables are listed")]]
            }
            Reader::Free if is_undef || self.case.reads[index].is_empty() => {
                self.new_read(index, width)
            }
            _ => {
                let mut picked = self.case.reads[index][0];
                for at in 1..self.case.reads[index].len() {
                    let args = [self.input(Role::Selector, 1), self.case.reads[index][at], picked];
                    picked = self.case.terms.operation(Op::Select, width, &args);
                    self.case.pick_to_variable.insert(picked, index);
                }
                picked
            }
        }
    }

    fn read_unread(&mut self) {
        for (_, term) in self.instance.terms.iter() {
            if let Head::Input(index) = term.head
                && self.case.reads[index as usize].is_empty()
            {
                self.new_read(index as usize, term.width);
            }
        }
    }

    fn new_read(&mut self, index: usize, width: u32) -> TermId {
        let role = match self.instance.variables[index] {
            Latitude { is_value: false, .. } => Role::Constant,
            _ if self.case.kind == Kind::Poison(index) => Role::Poison,
            _ => Role::Value,
        };
        let mut read = self.input(role, width);
        self.bits[index].push(read);
        if let Some(is_poison) = self.poisoned[index] {
            let args = [is_poison, self.input(Role::Poison, width), read];
            read = self.case.terms.operation(Op::Select, width, &args);
        }
        self.case.reads[index].push(read);
        read
    }

    fn input(&mut self, role: Role, width: u32) -> TermId {
        let head = Head::Input(self.case.roles.len() as u32);
        self.case.roles.push(role);
        self.case.terms.push(Term::scalar(head, width, &[]))
    }
}
