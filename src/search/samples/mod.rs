//! Fingerprints: the values of terms on a fixed set of inputs.
//!
//! Invariant: on every lane the region's facts hold, nothing is undefined and the root is not
//! poison. Samples only propose and refute; they prove nothing.

mod steer;

use crate::gate::region::{Point, Region};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Column, Flags, Format, LANES, Sort, poison_lanes, value_column};
use steer::Sampler;

pub(crate) struct Samples {
    points: Vec<Point>,
    /// How many lanes are there for a reason. The rest repeat them.
    distinct: usize,
    learned: usize,
    pub(crate) likeness: Likeness,
    term_to_column: Vec<Option<Box<Column>>>,
}

/// Which values of a root may be the same to a proof, although their bits differ.
#[derive(Clone, Copy)]
pub(crate) struct Likeness {
    /// That of a root that is a float. All its NaNs are alike.
    format: Option<Format>,
    merges_zeros: bool,
}

impl Likeness {
    fn of(region: &Region) -> Likeness {
        let is_float = region.notes[region.root.index()].sort == Sort::Float;
        Likeness {
            format: is_float.then(|| Format::of(region.terms[region.root].width)),
            merges_zeros: region
                .terms
                .iter()
                .any(|(id, it)| region.dies(id) && it.flags().contains(Flags::NSZ)),
        }
    }

    pub(crate) fn holds(self, a: u128, b: u128) -> bool {
        a == b
            || self.format.is_some_and(|format| {
                (format.is_nan(a) && format.is_nan(b))
                    || (self.merges_zeros && (a | b) & !format.sign() == 0)
            })
    }
}

/// Many more inputs than a fingerprint has, drawn when they are first needed.
#[derive(Default)]
pub(crate) struct ExtraSamples(Vec<Samples>);

impl ExtraSamples {
    /// An input on which `term` differs from the root. `terms` may only grow between calls.
    pub(crate) fn disagreement(
        &mut self,
        region: &Region,
        terms: &Terms,
        term: TermId,
        rounds: usize,
    ) -> Option<Point> {
        (0..rounds).find_map(|round| {
            if round == self.0.len() {
                self.0.push(Samples::seeded(region, round as u64 + 1, LANES));
            }
            let samples = Some(&mut self.0[round]).filter(|it| !it.is_empty())?;
            let (expected, likeness) = (*samples.column(terms, region.subject()), samples.likeness);
            let mut pairs = samples.column(terms, term).iter().zip(expected);
            let lane = pairs.position(|(&value, it)| !likeness.holds(value, it))?;
            Some(samples.points[lane % samples.points.len()].clone())
        })
    }
}

impl Samples {
    /// It is empty if no input was found on which the root is defined.
    pub(crate) fn new(region: &Region) -> Samples {
        Samples::seeded(region, 0, LANES)
    }

    /// `new` with fewer inputs, for a brisk search.
    pub(crate) fn few(region: &Region) -> Samples {
        Samples::seeded(region, 0, LANES / 2)
    }

    /// Whether the samples show that the root is no constant and no other term of the region. It
    /// draws only as many as that takes.
    pub(crate) fn set_root_apart(region: &Region) -> bool {
        let (root, likeness) = (region.root, Likeness::of(region));
        let is_rival =
            |(id, term): &(TermId, &Term)| *id != root && term.width == region.terms[root].width;
        let is_apart = |points: &[Point]| {
            let differs = |other: &dyn Fn(&Point) -> u128| {
                points.iter().any(|it| !likeness.holds(it[root.index()], other(it)))
            };
            differs(&|_| points[0][root.index()])
                && region.terms.iter().filter(is_rival).all(|(id, _)| differs(&|it| it[id.index()]))
        };
        is_apart(&Sampler::new(region, 0, LANES).points(None, is_apart))
    }

    fn seeded(region: &Region, seed: u64, lanes: usize) -> Samples {
        let points = Sampler::new(region, seed, lanes).points(None, |_| false);
        Samples {
            distinct: points.len(),
            points,
            learned: 0,
            likeness: Likeness::of(region),
            term_to_column: Vec::new(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.points.is_empty()
    }

    /// Gives a counterexample a lane.
    pub(crate) fn learn(&mut self, region: &Region, point: Point) {
        if self.points.is_empty() {
            self.points = Sampler::new(region, 0, LANES).points(Some(point), |_| false);
            self.distinct = self.points.len();
        } else if self.distinct < LANES {
            self.points.push(point);
            self.distinct += 1;
        } else {
            // Odd lanes go first, so that every kind of sample thins out alike.
            let turn = self.learned % LANES;
            self.points[(2 * turn + usize::from(turn < LANES / 2)) % LANES] = point;
            self.learned += 1;
        }
        self.term_to_column.clear();
    }

    /// The total value of `id` in each lane.
    pub(crate) fn column(&mut self, terms: &Terms, id: TermId) -> &Column {
        self.term_to_column.resize(terms.len(), None);
        if self.term_to_column[id.index()].is_none() {
            for part in terms.cone(&[id]) {
                if self.term_to_column[part.index()].is_none() {
                    self.term_to_column[part.index()] = Some(Box::new(self.evaluate(terms, part)));
                }
            }
        }
        self.known(id)
    }

    /// The column of a term that `column` has seen, or of one in its cone.
    pub(crate) fn known(&self, id: TermId) -> &Column {
        self.term_to_column[id.index()].as_deref().expect("operands are evaluated first")
    }

    pub(crate) fn agree(&mut self, terms: &Terms, a: TermId, b: TermId) -> bool {
        self.column(terms, a);
        self.column(terms, b);
        self.known(a).iter().zip(self.known(b)).all(|(&a, &b)| self.likeness.holds(a, b))
    }

    /// Whether `id` itself makes poison in some lane.
    pub(crate) fn makes_poison(&mut self, terms: &Terms, id: TermId) -> bool {
        self.column(terms, id);
        let Head::Op(op, flags) = terms[id].head else { return false };
        poison_lanes(op, flags, terms[id].width, &self.operands(terms, id)) != 0
    }

    fn evaluate(&self, terms: &Terms, id: TermId) -> Column {
        match terms[id].head {
            Head::Input(_) => {
                std::array::from_fn(|lane| self.points[lane % self.points.len()][id.index()])
            }
            Head::Const(value) => [value; LANES],
            Head::Op(op, _) => value_column(op, terms[id].width, &self.operands(terms, id)),
        }
    }

    fn operands(&self, terms: &Terms, id: TermId) -> smallvec::SmallVec<[(u32, &Column); 3]> {
        terms[id].args.iter().map(|&arg| (terms[arg].width, self.known(arg))).collect()
    }
}
