//! Finds which terms are floats, from the operators that read and give them.

use crate::semantics::term::{TermId, Terms};
use crate::semantics::{Flags, Op, Sort};

/// The sort of each term. Those in `alike` have one sort, and that of a constant means nothing.
pub(crate) fn infer_sorts(terms: &Terms, alike: &[TermId]) -> Vec<Sort> {
    let mut sorts = vec![Sort::Integer; terms.len()];
    let mut groups = vec![alike.to_vec()];
    for (id, term) in terms.iter() {
        let Some(op) = term.op() else { continue };
        if op.result_sort() == Some(Sort::Float)
            || (op == Op::Select && term.flags() != Flags::empty())
        {
            sorts[id.index()] = Sort::Float;
        }
        match op.result_sort() {
            None => groups.push([&[id], &term.args[usize::from(op == Op::Select)..]].concat()),
            Some(result) => {
                let floats = term
                    .args
                    .iter()
                    .enumerate()
                    .filter(|it| op.operand_sort(it.0, result) == Sort::Float);
                floats.for_each(|(_, arg)| sorts[arg.index()] = Sort::Float);
            }
        }
    }
    groups.iter_mut().for_each(|group| group.retain(|&id| terms[id].constant().is_none()));
    while let Some(at) =
        groups.iter().position(|group| group.iter().any(|id| sorts[id.index()] == Sort::Float))
    {
        groups.swap_remove(at).into_iter().for_each(|id| sorts[id.index()] = Sort::Float);
    }
    sorts
}
