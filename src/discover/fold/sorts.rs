//! Finds which terms are floats and pointers, from the operators that read and give them.

use crate::semantics::term::{Term, TermId, Terms};
use crate::semantics::{Flags, Form, Op, Sort};

/// The sort of each term. Those in `alike` have one sort, and that of a constant means nothing.
pub(crate) fn infer_sorts(terms: &Terms, alike: &[TermId]) -> Vec<Sort> {
    let mut sorts = vec![Sort::Integer; terms.len()];
    let mut groups = vec![alike.to_vec()];
    for (id, term) in terms.iter() {
        let Some(op) = term.op() else { continue };
        sorts[id.index()] = match op {
            Op::Gep => Sort::Pointer,
            Op::Select if term.flags() != Flags::empty() => Sort::Float,
            _ => op.result_sort().unwrap_or_default(),
        };
        let mut group = vec![id];
        for (position, &arg) in term.args.iter().enumerate() {
            match op.operand_sort(position, op.result_sort().unwrap_or(Sort::Pointer)) {
                _ if op.is_on_addresses() && position == 0 => sorts[arg.index()] = Sort::Pointer,
                Sort::Float => sorts[arg.index()] = Sort::Float,
                Sort::Pointer => group.push(arg),
                _ => {}
            }
        }
        groups.push(if op.form() == Form::Predicate { term.args.to_vec() } else { group });
    }
    groups.iter_mut().for_each(|group| group.retain(|&id| !terms[id].is_literal()));
    let known = |sorts: &[Sort], group: &[TermId]| {
        group.iter().map(|id| sorts[id.index()]).find(|&sort| sort != Sort::Integer)
    };
    while let Some((at, sort)) =
        groups.iter().enumerate().find_map(|(at, group)| Some((at, known(&sorts, group)?)))
    {
        groups.swap_remove(at).into_iter().for_each(|id| sorts[id.index()] = sort);
    }
    sorts
}

/// The sort in which `id` reads an operand, which may be a constant.
pub(crate) fn operand_sort(terms: &Terms, sorts: &[Sort], id: TermId, position: usize) -> Sort {
    let Term { args, .. } = &terms[id];
    let own = |arg: &TermId| (!terms[*arg].is_literal()).then(|| sorts[arg.index()]);
    match terms[id].op() {
        Some(op) if op.is_on_addresses() && position == 0 => Sort::Pointer,
        Some(op) if op.form() == Form::Predicate || op.regroups() => {
            args.iter().find_map(own).unwrap_or_default()
        }
        op => op.map_or(Sort::Integer, |op| op.operand_sort(position, sorts[id.index()])),
    }
}
