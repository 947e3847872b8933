//! Finds the compares that link a region's values through values outside it.
//!
//! This only chooses among facts that hold, so a mistake here costs a fold and no more.

use smallvec::SmallVec;

use super::carve::{Carver, Ids};
use super::context::Fact;
use crate::ir::{InstId, Operand, Value};
use crate::semantics::{Form, Op};

const MAX_LINKS: usize = 6;

/// A compare with a known result.
pub(super) struct Link {
    pub(super) fact: Fact,
    /// The instructions that the region must see through.
    pub(super) path: SmallVec<[InstId; 3]>,
    ends: [End; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Constant,
    Inside(InstId),
    Outside(InstId),
}

impl Carver<'_> {
    /// The facts on the chains that lead from a value of the region to another or to a constant.
    pub(super) fn chained(&self, facts: &[Fact]) -> Vec<Link> {
        if facts.len() < 2 {
            return Vec::new();
        }
        let mut links: Vec<Link> = facts.iter().filter_map(|&fact| self.link(fact)).collect();
        let is_outside = |end: &End| matches!(end, End::Outside(_));
        links.retain(|link| link.ends.iter().any(is_outside));
        // A value that only one compare mentions passes nothing on.
        let is_dangling = |links: &[Link], end: &End| {
            is_outside(end) && links.iter().filter(|it| it.ends.contains(end)).count() == 1
        };
        while let Some(at) =
            links.iter().position(|it| it.ends.iter().any(|end| is_dangling(&links, end)))
        {
            links.remove(at);
        }
        let (mut chosen, mut reached) = (Vec::new(), Ids::new());
        while chosen.len() < MAX_LINKS {
            let is_reached = |end: &End| match end {
                End::Constant => false,
                End::Inside(_) => true,
                End::Outside(id) => reached.contains(id),
            };
            let Some(at) = links.iter().position(|it| it.ends.iter().any(is_reached)) else {
                break;
            };
            let link = links.remove(at);
            for end in link.ends {
                reached.extend(if let End::Outside(id) = end { Some(id) } else { None });
            }
            chosen.push(link);
        }
        chosen
    }

    fn link(&self, fact: Fact) -> Option<Link> {
        let Fact::Is(id, value) = fact else { return None };
        let (op, _, [a, b]) = self.operation(id).filter(|_| self.is_transparent(id))? else {
            return None;
        };
        let only_differs = matches!((op, value), (Op::Eq, 0) | (Op::Ne, 1));
        if op.form() != Form::Predicate || only_differs {
            return None;
        }
        let mut path = SmallVec::from_slice(&[id]);
        let ends = [a, b].map(|side| self.end(side, &mut path));
        Some(Link { fact, path, ends })
    }

    /// The value behind `side`, which may be extended or offset by a constant.
    fn end(&self, side: &Operand, path: &mut SmallVec<[InstId; 3]>) -> End {
        let Some(mut id) = side.inst() else { return End::Constant };
        if self.term_of(id).is_none() && self.is_transparent(id) {
            let base = match self.operation(id) {
                Some((Op::ZExt | Op::SExt, _, [base])) => base.inst(),
                Some((Op::Add, _, [base, Operand { value: Value::Int(_), .. }])) => base.inst(),
                _ => None,
            };
            path.extend(base.map(|_| id));
            id = base.unwrap_or(id);
        }
        if self.term_of(id).is_some() { End::Inside(id) } else { End::Outside(id) }
    }
}
