//! A replacement with holes for its constants, which every lane fills in its own way.

use itertools::Itertools;
use smallvec::SmallVec;

use crate::gate::judge::Candidate;
use crate::gate::region::{Region, Replacement, Site};
use crate::ir::Value;
use crate::search::candidates::Draft;
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Flags, Form, Literal, Op, Size, Sort};
use crate::target::{Goal, Model};

/// Tried with a constant on the right when no lane's own replacement suits the others.
const GENERAL: [Op; 12] = [
    Op::Add,
    Op::And,
    Op::Or,
    Op::Xor,
    Op::Shl,
    Op::LShr,
    Op::AShr,
    Op::Mul,
    Op::UMin,
    Op::UMax,
    Op::SMin,
    Op::SMax,
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Template {
    /// Each after its operands, and the root last.
    pub(super) parts: Vec<Part>,
    stripped: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Existing(Value),
    /// Of this width. Each has one user.
    Hole(u32),
    Op(Op, Flags, u32, SmallVec<[usize; 3]>),
}

impl Template {
    /// `new` with the constants that it had. A `plain` template has no flags, and makes anew the
    /// dying instructions that `new` reuses, so that their constants are holes too.
    pub(crate) fn of(
        (region, site): &(Region, Site),
        new: &Replacement,
        plain: bool,
    ) -> (Template, Vec<u128>) {
        let term_of = |id: TermId| {
            id.index()
                .checked_sub(region.terms.len())
                .map_or_else(|| &region.terms[id], |at| &new.terms[at])
        };
        let stripped = new.stripped.iter().map(|id| site.values[id.index()]).collect();
        let (mut template, mut constants) = (Template { parts: Vec::new(), stripped }, Vec::new());
        let mut made: Vec<(TermId, usize)> = Vec::new();
        let mut work = vec![(new.root, Vec::new())];
        while let Some((id, args)) = work.pop() {
            let (term, value) = (term_of(id), site.values.get(id.index()));
            let is_kept = !(plain && region.dies(id));
            let known = made.iter().find(|it| it.0 == id).map(|it| it.1);
            let part = match (term.head, value) {
                _ if known.is_some() => None,
                (_, Some(&value @ Value::Inst(_))) if is_kept => Some(Part::Existing(value)),
                (Head::Op(..), _) if args.len() < term.args.len() => {
                    let next = term.args[args.len()];
                    work.extend([(id, args), (next, Vec::new())]);
                    continue;
                }
                (Head::Op(op, flags), _) => {
                    let flags = if plain { Flags::empty() } else { flags };
                    Some(Part::Op(op, flags, term.width, args.into()))
                }
                _ => {
                    constants.push(term.constant().unwrap_or(0));
                    Some(Part::Hole(term.width))
                }
            };
            let at = known.unwrap_or(template.parts.len());
            made.extend(matches!(part, Some(Part::Op(..) | Part::Existing(_))).then_some((id, at)));
            template.parts.extend(part);
            if let Some((_, args)) = work.last_mut() {
                args.push(at);
            }
        }
        (template, constants)
    }

    /// Each common instruction on one value that the root reads and on constants.
    pub(crate) fn general((region, site): &(Region, Site)) -> Vec<Template> {
        let width = region.terms[region.root].width;
        let mut all = Vec::new();
        for id in region.terms.cone(&[region.root]).into_iter().filter(|&id| !region.dies(id)) {
            let (value @ Value::Inst(_), own) = (site.values[id.index()], region.terms[id].width)
            else {
                continue;
            };
            let mut add = |op: Op, args: &[usize], hole: u32| {
                let holes = vec![Part::Hole(hole); args.len() - 1];
                let root = Part::Op(op, Flags::empty(), width, args.into());
                let parts = [vec![Part::Existing(value)], holes, vec![root]].concat();
                all.push(Template { parts, stripped: Vec::new() });
            };
            if own == 1 {
                add(Op::Select, &[0, 1, 2], width);
            }
            if region.notes[id.index()].sort != Sort::Integer {
                continue;
            }
            if own == width {
                GENERAL.into_iter().for_each(|op| add(op, &[0, 1], own));
                [Op::Sub, Op::Shl, Op::LShr, Op::AShr]
                    .into_iter()
                    .for_each(|op| add(op, &[1, 0], own));
            }
            for &op in Op::LANEWISE.iter().filter(|op| width == 1 && op.form() == Form::Predicate) {
                add(op, &[0, 1], own);
                if !op.commutes() {
                    add(op, &[1, 0], own);
                }
            }
        }
        all
    }

    pub(crate) fn holes(&self) -> Vec<u32> {
        let width = |part: &Part| if let &Part::Hole(width) = part { Some(width) } else { None };
        self.parts.iter().filter_map(width).collect()
    }

    pub(crate) fn operators(&self) -> impl Iterator<Item = Op> {
        self.parts.iter().filter_map(|it| if let &Part::Op(op, ..) = it { Some(op) } else { None })
    }

    /// Whether the template may be written with these constants. A lane may be priced too
    /// low, when by chance its constants are those of an instruction that is already there.
    pub(crate) fn suits(
        &self,
        (region, site): &(Region, Site),
        model: &Model,
        lane_to_constants: &[&[u128]],
    ) -> bool {
        let kept = self.parts.iter().filter_map(|part| match *part {
            Part::Existing(value) => site.term_of(value),
            _ => None,
        });
        let dying = |roots: &[TermId]| {
            let cone = region.terms.cone(roots).into_iter().filter(|&id| region.dies(id));
            cone.filter_map(|id| region.terms[id].op()).collect_vec()
        };
        let old = dying(&[region.root]);
        let size = self.operators().count() + dying(&kept.collect_vec()).len();
        // The tables price splats. A machine may have to take these apart lane by lane.
        let needs_splat = |op: Op| {
            (op.shifts() || op.divides() || matches!(op, Op::FShl | Op::FShr))
                && model.goal() != Goal::Ir
                && !old.contains(&op)
        };
        let varying = self.readers().into_iter().enumerate();
        let mut varying =
            varying.filter(|(at, _)| !lane_to_constants.iter().map(|it| it[*at]).all_equal());
        size <= old.len()
            && !varying.any(|it| it.1.is_some_and(|op| op == Op::IsFPClass || needs_splat(op)))
    }

    /// For each hole, the operator that reads it.
    fn readers(&self) -> Vec<Option<Op>> {
        let reader = |hole: usize| {
            self.parts.iter().find_map(|part| match part {
                Part::Op(op, _, _, args) => args.contains(&hole).then_some(*op),
                _ => None,
            })
        };
        self.parts.iter().positions(|it| matches!(it, Part::Hole(_))).map(reader).collect()
    }

    /// The template as a candidate for one lane. `None` if the draft would merge instructions
    /// that each make a choice of their own.
    pub(super) fn candidate(
        &self,
        draft: &mut Draft,
        site: &Site,
        constants: &[u128],
    ) -> Option<Candidate> {
        let (region, mut seen) = (draft.region, Vec::new());
        let mut is_apart = true;
        let term = self.build(site, |part| {
            let term = match part {
                Made::Hole(at, width) => Term::scalar(Head::Const(constants[at]), width, &[]),
                Made::Term(term) => term,
            };
            let chooses = term.can_vary() || term.op() == Some(Op::Freeze);
            let id = draft.add(term);
            is_apart &= !chooses || !(region.contains(id) || seen.contains(&id));
            seen.push(id);
            id
        })?;
        is_apart.then(|| Candidate { term, stripped: self.stripped(site) })
    }

    /// The template as a candidate for whole vectors, with the terms that it needs.
    pub(crate) fn for_all_lanes(
        &self,
        (region, site): &(Region, Site),
        lane_to_constants: &[&[u128]],
    ) -> Option<(Terms, Candidate)> {
        let (mut terms, readers) = (region.terms.clone(), self.readers());
        let lanes = terms[region.root].lanes;
        let term = self.build(site, |part| {
            let term = match part {
                Made::Hole(at, width) => {
                    let column =
                        lane_to_constants.iter().map(|it| Literal::Number(it[at])).collect_vec();
                    let lanes = lanes.filter(|_| readers[at] != Some(Op::IsFPClass));
                    Term::literal(Size { width, lanes }, &column, |lane| terms.push(lane))
                }
                Made::Term(term) => Term { lanes, ..term },
            };
            terms.push(term)
        })?;
        Some((terms, Candidate { term, stripped: self.stripped(site) }))
    }

    fn stripped(&self, site: &Site) -> Vec<TermId> {
        self.stripped.iter().filter_map(|&value| site.term_of(value)).collect()
    }

    fn build(&self, site: &Site, mut add: impl FnMut(Made) -> TermId) -> Option<TermId> {
        let (mut ids, mut holes) = (Vec::new(), 0..);
        for part in &self.parts {
            ids.push(match *part {
                Part::Existing(value) => site.term_of(value)?,
                Part::Hole(width) => add(Made::Hole(holes.next()?, width)),
                Part::Op(op, flags, width, ref args) => {
                    let args = args.iter().map(|&arg| ids[arg]).collect_vec();
                    add(Made::Term(Term::scalar(Head::Op(op, flags), width, &args)))
                }
            });
        }
        ids.pop()
    }
}

/// A part that is not in the region.
enum Made {
    /// Which hole, and its width.
    Hole(usize, u32),
    Term(Term),
}
