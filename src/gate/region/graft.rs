//! Puts a proved replacement into the function.

use itertools::Itertools;

use super::site::Site;
use super::window::Region;
use crate::ir::{Cross, Function, InstId, Kind, Type, Value};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Form, Op, Sort, Subtarget};

/// What takes the place of a region's root.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Replacement {
    /// They are numbered after the region's own terms.
    pub(crate) terms: Vec<Term>,
    pub(crate) root: TermId,
    /// The reused instructions that must lose their flags and attributes.
    pub(crate) stripped: Vec<TermId>,
}

impl Replacement {
    /// `root` with only the new terms that it needs. `terms` starts with those of `region`.
    pub(crate) fn of(
        region: &Region,
        terms: &Terms,
        root: TermId,
        stripped: &[TermId],
    ) -> Replacement {
        let mut new = terms.cone(&[root]);
        new.retain(|&id| !region.contains(id));
        let first = region.terms.len();
        let renumber =
            |id: TermId| new.binary_search(&id).map_or(id, |index| TermId((first + index) as u32));
        let copy = |&id: &TermId| Term {
            args: terms[id].args.iter().map(|&arg| renumber(arg)).collect(),
            ..terms[id]
        };
        let terms = new.iter().map(copy).collect();
        Replacement { terms, root: renumber(root), stripped: stripped.to_vec() }
    }

    /// Whether the processor has each new operator. `None` is any other target than AMDGPU.
    pub(crate) fn suits(&self, region: &Region, subtarget: Option<Subtarget>) -> bool {
        let width = |id: TermId| match id.index().checked_sub(region.terms.len()) {
            Some(index) => self.terms[index].width,
            None => region.terms[id].width,
        };
        let exists = |term: &Term| {
            let from = term.args.first().map_or(term.width, |&it| width(it));
            term.op().is_none_or(|op| op.exists_on(subtarget, from, term.width))
        };
        self.terms.iter().all(exists)
    }

    /// The terms of `region`, and then these.
    pub(crate) fn after(&self, region: &Region) -> Terms {
        let mut terms = region.terms.clone();
        self.terms.iter().for_each(|term| _ = terms.push(term.clone()));
        terms
    }
}

/// Returns the new instructions, and the value that the root's users now read. What replaces the
/// region of a lane is done in every lane.
pub(in crate::gate) fn graft(
    function: &mut Function,
    region: &Region,
    site: &Site,
    new: &Replacement,
) -> (Vec<InstId>, Value) {
    let terms = new.after(region);
    let term_of = |id: TermId| &terms[id];
    let sorts = region.sorts(new.root, term_of).expect("only well-typed terms are proved");
    let type_of = |id: TermId, sort: Sort, is_scalar: bool| {
        let spread = site.spread.as_ref().filter(|_| !is_scalar).map(|it| it.lanes);
        Type::of(sort, terms[id].width).with_lanes(spread.or(terms[id].lanes.map(u32::from)))
    };
    let read = |function: &mut Function, values: &[Value], ty: &Type, id: TermId| {
        let Some(lanes) = terms.literals(id) else { return values[id.index()] };
        let Some(count) = ty.lanes() else { return lanes[0].into() };
        let lanes = lanes.into_iter().cycle().take(count as usize).map(Value::from);
        function.vector(ty.element(), &lanes.collect_vec())
    };
    let mut values = site.values.clone();
    let mut grafter = Grafter { function, point: site.root, added: Vec::new(), calls: Vec::new() };
    for (id, term) in terms.iter().skip(values.len()) {
        let (Head::Op(op, flags), Some(&(_, sort))) =
            (term.head, sorts.iter().find(|it| it.0 == id))
        else {
            values.push(Value::Other);
            continue;
        };
        let typed = |(at, (&arg, sort)): (usize, (&TermId, Sort))| {
            let ty =
                type_of(arg, sort, sort == Sort::ScalarCondition || (op, at) == (Op::IsFPClass, 1));
            let value = read(grafter.function, &values, &ty, arg);
            (ty, value)
        };
        let operands = term.args.iter().zip(region.operand_sorts(term, sort, &term_of));
        let count = term.args.len() - usize::from(op == Op::Shuffle);
        let args = operands.take(count).enumerate().map(typed).collect_vec();
        let ty = type_of(id, sort, false);
        let is_integral = args.iter().map(|arg| &arg.0).chain([&ty]).all(|it| it.width().is_some());
        let kind = match crossing(&terms, id) {
            Some(cross) => Kind::Cross(cross),
            None if ty.lanes().is_some() => Kind::Lanewise(op, flags),
            None if is_integral => Kind::Op(op, flags),
            None => Kind::Mixed(op, flags),
        };
        values.push(match checked_twin(new, op, term) {
            _ if op.form() == Form::Overflow => grafter.part(op, &args, 1),
            Some(checked) => grafter.part(checked, &args, 0),
            None => grafter.insert(kind, ty, &args),
        });
    }
    let added = grafter.added;
    new.stripped.iter().filter_map(|&id| site.inst(id)).for_each(|inst| function.drop_flags(inst));
    let ty = function[site.root].ty.clone();
    let value = read(function, &values, &ty, new.root);
    function.replace(site.root, value);
    (added, value)
}

fn crossing(terms: &Terms, id: TermId) -> Option<Cross> {
    Some(match terms[id].op()? {
        Op::Extract => Cross::Extract,
        Op::Insert => Cross::Insert,
        Op::Shuffle => Cross::Shuffle(terms.shuffle_mask(id)?),
        op if op.packs() => Cross::Pack(op),
        op if op.regroups() => Cross::Bitcast,
        op => Cross::Reduce(op.reduced()?, terms[id].flags()),
    })
}

/// The new `with.overflow` call that also computes `term`. Its result has no flags.
fn checked_twin(new: &Replacement, op: Op, term: &Term) -> Option<Op> {
    let twins = new.terms.iter().filter(|other| other.args == term.args);
    twins.filter_map(Term::op).find(|other| other.wrapping() == Some(op))
}

struct Grafter<'f, 'a> {
    function: &'f mut Function<'a>,
    point: InstId,
    added: Vec<InstId>,
    calls: Vec<(Op, [Value; 2], Type, Value)>,
}

impl Grafter<'_, '_> {
    fn insert(&mut self, kind: Kind, ty: Type, args: &[(Type, Value)]) -> Value {
        let id = self.function.insert(self.point, kind, ty, args);
        self.added.push(id);
        Value::Inst(id)
    }

    fn part(&mut self, op: Op, args: &[(Type, Value)], index: u32) -> Value {
        let lanes = args[0].0.lanes();
        let fields = [args[0].0.clone(), Type::Int(1).with_lanes(lanes)];
        let kind = lanes.map_or(Kind::Checked(op), |_| Kind::Lanewise(op, Default::default()));
        let (operands, pair) = ([args[0].1, args[1].1], Type::Struct(fields.clone().into()));
        let known = self
            .calls
            .iter()
            .find(|call| (call.0, call.1, &call.2) == (op, operands, &pair))
            .map(|call| call.3);
        let call = known.unwrap_or_else(|| self.insert(kind, pair.clone(), args));
        self.calls.push((op, operands, pair.clone(), call));
        self.insert(
            Kind::ExtractValue(vec![index]),
            fields[index as usize].clone(),
            &[(pair, call)],
        )
    }
}
