//! One lane of vector code as a scalar region, so that rules and synthesis see through crossings.

use itertools::Itertools;

use super::algebra::Lane;
use super::sketch::Sketch;
use crate::gate::region::{Note, Region};
use crate::semantics::Sort;
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::target::Use;

/// A larger lane is not searched.
const MAX_TERMS: usize = 40;

/// The region of `root`, and the lane for each of its terms. `None` if no operator could go. What
/// some instruction that stays computes is free.
pub(super) fn region_of(sketch: &Sketch, root: TermId, sort: Sort) -> Option<(Region, Vec<Lane>)> {
    let (algebra, whole) = (&sketch.algebra, sketch.draft.region);
    let cone = algebra.terms.cone(&[root]);
    (cone.len() <= MAX_TERMS).then_some(())?;
    let staying = whole.terms.iter().map(|it| it.0).filter(|&id| !whole.dies(id));
    let staying = staying.flat_map(|id| sketch.known(id)).flatten().copied();
    let free =
        algebra.terms.cone(&staying.filter(|it| cone.binary_search(it).is_ok()).collect_vec());
    // The shifts that stand for a `bitcast` cost nothing, so there is no point in saving them.
    cone.iter().find(|&&id| algebra.is_computed(id) && !free.contains(&id))?;
    let mut region = Region {
        terms: Terms::default(),
        notes: Vec::new(),
        root,
        root_use: Use::Value,
        facts: Vec::new(),
    };
    let (mut ids, mut work): (Vec<Lane>, _) = (Vec::new(), vec![(root, sort, false)]);
    while let Some((id, sort, is_ready)) = work.pop() {
        let term = &algebra.terms[id];
        let place =
            |id: &TermId| ids.iter().position(|&it| it == Some(*id)).map(|it| TermId(it as u32));
        if place(&id).is_some() {
            continue;
        }
        if let Some(op) = term.op().filter(|_| !is_ready) {
            work.push((id, sort, true));
            let args = term.args.iter().enumerate().rev();
            work.extend(args.map(|(at, &arg)| (arg, op.operand_sort(at, sort), false)));
            continue;
        }
        let mut note =
            Note { sort, dies: term.op().is_some() && !free.contains(&id), ..Note::default() };
        let head = match term.head {
            Head::Input(input) => {
                let leaf = &whole.notes[algebra.input_to_leaf[input as usize].index()];
                (note.noundef, note.ranges) = (leaf.noundef, leaf.ranges.clone());
                Head::Input(ids.len() as u32)
            }
            Head::Op(op, _) => Head::Op(op, algebra.flags(id)),
            constant => constant,
        };
        let args = term.args.iter().filter_map(place).collect();
        region.root = region.terms.push(Term { head, width: term.width, args, lanes: None });
        region.notes.push(note);
        ids.push(Some(id));
    }
    Some((region, ids))
}
