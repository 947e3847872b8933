//! Integers that are computed from pointers and tables: differences, compares and entries.

use super::lift::Lift;
use super::proposer::{Proposal, Proposer};
use crate::gate::memory::{Lowering, Patch, Source, Table};
use crate::ir::{Function, InstId, Kind, Operand, Pointer, Type, Value};
use crate::semantics::term::TermId;
use crate::semantics::{Flags, Op};

/// How far below a root a pointer or a table may lie.
const REACH: u32 = 4;

impl Proposer<'_> {
    /// What the search makes of the lowering of `root`, and then that lowering as it is.
    pub(crate) fn integers(&mut self, root: InstId) -> Vec<Proposal> {
        let function = self.function;
        let is_near = function[root].ty.width().is_some() && reaches_pointer(function, root, REACH);
        let Some(mut lowering) = (is_near && Lowering::can_open(function, root))
            .then(|| Lowering::new(function, &[root]))
            .flatten()
        else {
            return Vec::new();
        };
        let top = lowering.inst(root);
        let is_worth_a_search =
            lowering.terms[top].op().is_some() && promises(function, &lowering, top);
        let found = is_worth_a_search.then(|| {
            lowering.add_facts(self.context, root);
            lowering.notes[top.index()].dies = true;
            (self.search)(lowering.region(top))
        });
        let found = found.flatten();
        let is_table = lowering.opened.iter().any(|&it| matches!(function[it].kind, Kind::Load(_)));
        let name = if is_table { "constant-table" } else { "address-arithmetic" };
        let lifted = |found: Option<&(_, Vec<String>)>| {
            let new = found.map(|it| &it.0);
            let patch = Patch::build(|patch| {
                Lift::new(&lowering, new, &[root], self.dialect, patch)
                    .root(new.map_or(top, |it| it.root))
            })?;
            let mut proposal = self.replace(name, root, patch)?;
            proposal.rules.extend(found.iter().flat_map(|it| it.1.clone()));
            Some(proposal)
        };
        let is_cast = |&id: &InstId| {
            !matches!(
                function[id].kind,
                Kind::Op(..) | Kind::Mixed(..) | Kind::Pointer(Pointer::Address(_))
            )
        };
        let as_it_is = lowering.dying.iter().any(is_cast).then_some(None);
        let lifted = found.as_ref().map(Some).into_iter().chain(as_it_is).filter_map(lifted);
        lifted.chain(self.test_of_base(root)).collect()
    }

    /// A step that stays in bounds is null just where its base is. No number of instructions on
    /// addresses shows that gain.
    fn test_of_base(&self, root: InstId) -> Option<Proposal> {
        let inst = &self.function[root];
        let (Kind::Mixed(op @ (Op::Eq | Op::Ne), _), [tested, null]) =
            (&inst.kind, &inst.operands[..])
        else {
            return None;
        };
        let step = &self.function[tested.inst().filter(|_| null.value == Value::Int(0))?];
        matches!(&step.kind, Kind::Pointer(Pointer::Address(it)) if it.wrapping.in_bounds)
            .then_some(())?;
        let args =
            [step.operands[0].value, null.value].map(|it| (Type::Pointer, Source::Value(it)));
        let patch = Patch::build(|it| {
            Some(it.add(Kind::Mixed(*op, Flags::empty()), Type::Int(1), args.into()))
        })?;
        self.replace("address-arithmetic", root, patch)
    }
}

fn reaches_pointer(function: &Function, id: InstId, depth: u32) -> bool {
    let inst = &function[id];
    match inst.kind {
        Kind::Op(..) => {
            depth > 0
                && inst
                    .operands
                    .iter()
                    .filter_map(Operand::inst)
                    .any(|it| reaches_pointer(function, it, depth - 1))
        }
        // A compare of two pointers of which nothing is known has no other form.
        Kind::Mixed(..) if inst.operands[0].ty == Type::Pointer => {
            let is_plain = |it: InstId| {
                !matches!(function[it].kind, Kind::Pointer(_)) && !is_known(function, it)
            };
            !inst.operands.iter().filter_map(Operand::inst).all(is_plain)
        }
        Kind::Pointer(_) | Kind::Constant(_) => true,
        Kind::Load(_) => Table::of(function, id).is_some(),
        _ => false,
    }
}

fn is_known(function: &Function, pointer: InstId) -> bool {
    let promised = function.promised(pointer);
    function[pointer].object().is_some()
        || function[pointer].is_constant()
        || promised.nonnull
        || promised.low_zeros > 0
}

/// Whether seeing through pointers tells more than that each is some number.
fn promises(function: &Function, lowering: &Lowering, top: TermId) -> bool {
    let cone = lowering.terms.cone(&[top]);
    let pointer = |id: &TermId| lowering.names[id.index()].pointer;
    let reads = |id: &TermId| {
        cone.iter().flat_map(|&it| &lowering.terms[it].args).filter(|&it| it == id).count()
    };
    let is_input = |id: &&TermId| {
        lowering.terms[**id].op().is_none() && lowering.terms[**id].constant().is_none()
    };
    let mut leaves = cone.iter().filter(is_input).filter_map(pointer);
    let is_null = |&id: &TermId| lowering.terms[id].constant() == Some(0);
    let tests_step = |&id: &TermId| {
        let args = &lowering.terms[id].args;
        args.iter().any(is_null)
            && args.iter().any(|it| pointer(it).is_some() && lowering.terms[*it].op().is_some())
    };
    let is_seen_through = |&id: &InstId| {
        matches!(function[id].kind, Kind::Load(_) | Kind::Pointer(Pointer::FromInt | Pointer::Mask))
    };
    lowering.opened.iter().any(is_seen_through)
        || cone.iter().any(|id| {
            (pointer(id).is_some() && lowering.terms[*id].constant().is_none() && reads(id) > 1)
                || tests_step(id)
        })
        || leaves.all(|it| is_known(function, it))
}
