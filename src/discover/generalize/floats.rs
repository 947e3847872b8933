//! Generalizes a fold of floats. Its constants stay, and its formats become any that it holds in.

use std::rc::Rc;

use super::expr::{Expr, Kind};
use super::scheme::Scheme;
use super::spell::{Speller, Widths, parse};
use super::template::Template;
use crate::discover::fold::infer_sorts;
use crate::rules::{Literal, Policy, check};
use crate::semantics::{Int, Sort, convert_exactly};

pub(super) fn prove(template: &Template) -> Option<Speller<'_>> {
    let sorts = infer_sorts(&template.terms, &[template.before, template.after]);
    let mut exprs: Vec<Rc<Expr>> =
        template.slots.iter().map(|&(width, value)| Expr::number(width, value)).collect();
    for (id, _) in template.terms.iter().filter(|(id, _)| sorts[id.index()] == Sort::Float) {
        let Some(slot) = template.slot_of(id) else { continue };
        let (width, bits) = template.slots[slot];
        let double = convert_exactly(Int::new(width, bits), 64)?;
        exprs[slot] =
            Rc::new(Expr { kind: Kind::Literal(Literal::Float(double)), width, reads: 0, size: 1 });
    }
    [Widths::Named, Widths::Fixed].into_iter().find_map(|widths| {
        let scheme = Scheme { symbols: 0, exprs: exprs.clone() };
        let speller = Speller { template, scheme, guard: Vec::new(), widths, flags: Vec::new() };
        check(&parse(&speller)?.0, Policy::STANDARD).holds().then_some(speller)
    })
}
