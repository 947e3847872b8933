//! Puts a proved replacement into the function.

use super::{Region, Site};
use crate::ir::{Function, InstId, Kind, Type, Value};
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Form, Op, Sort};

/// What takes the place of a region's root.
#[derive(Clone, Debug)]
pub(crate) struct Replacement {
    /// They are numbered after the region's own terms.
    pub(crate) terms: Vec<Term>,
    pub(crate) root: TermId,
    /// The reused instructions that must lose their flags and attributes.
    pub(crate) stripped: Vec<TermId>,
}

/// A constant of a replacement, and its number in each lane.
pub(crate) type Column = (TermId, Vec<u128>);

/// Returns the new instructions, and the value that the root's users now read. In vector code a
/// constant is a splat, unless `columns` has its lanes.
pub(crate) fn graft(
    function: &mut Function,
    region: &Region,
    site: &Site,
    new: &Replacement,
    columns: &[Column],
) -> (Vec<InstId>, Value) {
    let first = region.terms.len();
    let term_of = |id: TermId| {
        id.index().checked_sub(first).map_or_else(|| &region.terms[id], |at| &new.terms[at])
    };
    let sorts = region.sorts(new.root, term_of).expect("only well-typed terms have a cost");
    let lanes = site.spread.as_ref().map(|it| it.lanes);
    let spread = |function: &mut Function, ty: &Type, id: TermId, value: Value| {
        let (Value::Int(number), Some(lanes)) = (value, ty.lanes()) else { return value };
        let column = columns.iter().find(|it| it.0 == id);
        let lane = |lane: u32| Value::Int(column.map_or(number, |it| it.1[lane as usize]));
        function.vector(ty.element(), &(0..lanes).map(lane).collect::<Vec<_>>())
    };
    let mut values = site.values.clone();
    let mut grafter = Grafter { function, point: site.root, added: Vec::new(), calls: Vec::new() };
    for term in &new.terms {
        let sort =
            sorts.iter().find(|it| it.0.index() == values.len()).map_or(Sort::Integer, |it| it.1);
        let typed = |(at, (&arg, sort)): (usize, (&TermId, Sort))| {
            let is_scalar =
                sort == Sort::ScalarCondition || (term.op(), at) == (Some(Op::IsFPClass), 1);
            let ty = Type::of(sort, term_of(arg).width).with_lanes(lanes.filter(|_| !is_scalar));
            let value = spread(grafter.function, &ty, arg, values[arg.index()]);
            (ty, value)
        };
        let args: Vec<(Type, Value)> =
            term.args.iter().zip(region.operand_sorts(term, sort)).enumerate().map(typed).collect();
        let ty = Type::of(sort, term.width).with_lanes(lanes);
        let is_integral = args.iter().map(|arg| &arg.0).chain([&ty]).all(|it| it.width().is_some());
        let value = match term.head {
            Head::Const(number) => Value::Int(number),
            Head::Op(op, _) if op.form() == Form::Overflow => grafter.part(op, &args, 1),
            Head::Op(op, flags) => match checked_twin(new, op, term) {
                Some(checked) => grafter.part(checked, &args, 0),
                None if lanes.is_some() => grafter.insert(Kind::Lanewise(op, flags), ty, &args),
                None if is_integral => grafter.insert(Kind::Op(op, flags), ty, &args),
                None => grafter.insert(Kind::Mixed(op, flags), ty, &args),
            },
            Head::Input(_) => unreachable!("a replacement has no inputs of its own"),
        };
        values.push(value);
    }
    let added = grafter.added;
    for id in &new.stripped {
        if let Value::Inst(inst) = site.values[id.index()] {
            function.drop_flags(inst);
        }
    }
    let ty = function[site.root].ty.clone();
    let value = spread(function, &ty, new.root, values[new.root.index()]);
    function.replace(site.root, value);
    (added, value)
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
