//! Turns the terms of one thread into those of its whole wave.

use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Op, Size};

/// The execution mask among the terms of a wave. It is an input, with the number after all others.
pub(crate) const EXEC: TermId = TermId(0);

/// `terms` with `size` lanes each, in their order, and the new term for each old one. An input that
/// `is_uniform` stays a scalar, and is followed by a zero and by its sum with that in all lanes.
pub(crate) fn on_wave(
    terms: &Terms,
    size: u8,
    is_uniform: impl Fn(TermId) -> bool,
) -> (Terms, Vec<TermId>) {
    let (mut wide, mut old_to_new, lanes) = (Terms::default(), Vec::<TermId>::new(), Some(size));
    let number =
        |(_, term): (TermId, &Term)| if let Head::Input(it) = term.head { it + 1 } else { 0 };
    let next = terms.iter().map(number).max().unwrap_or(0);
    wide.push(Term::new(Head::Input(next), Size { width: 1, lanes }, &[]));
    for (id, term) in terms.iter() {
        let mask = term.op().is_some_and(Op::sees_wave).then_some(EXEC);
        let args = mask.into_iter().chain(term.args.iter().map(|arg| old_to_new[arg.index()]));
        let mut new = Term { args: args.collect(), lanes, ..term.clone() };
        if matches!(term.head, Head::Input(_)) && is_uniform(id) {
            let args =
                [term.clone(), Term::new(Head::Const(0), new.size(), &[])].map(|it| wide.push(it));
            new = Term::new(Head::plain(Op::Add), new.size(), &args);
        }
        old_to_new.push(wide.push(new));
    }
    (wide, old_to_new)
}
