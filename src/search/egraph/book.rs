//! Rules made ready for matching.

use std::sync::{Arc, RwLock};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::rules::{Instance, Pattern, PatternKind, Rule};
use crate::semantics::Op;

pub(super) type Widths = SmallVec<[u32; 6]>;

/// In a set of operators, this stands for a constant.
pub(super) const CONSTANT: u128 = 1 << 126;
const ANYTHING: u128 = 1 << 127;

pub(crate) struct Book {
    /// By `shelf`.
    root_to_pages: Vec<Vec<Page>>,
    /// For each page, the position in a set of operators of what the class of each of the root's
    /// operands must contain. They lie apart from the pages, since most pages fail on them.
    root_to_needs: Vec<Vec<[u8; 3]>>,
}

/// The rules that a graph gets.
#[derive(Clone, Copy)]
pub(super) enum Shelf {
    Scalars,
    /// Those that cross lanes. The others have the region of a lane.
    Vectors,
    /// Those that hold only over the real numbers.
    Reals,
}

pub(super) struct Page {
    pub(super) rule: Arc<Rule>,
    widths_to_instance: RwLock<FxHashMap<Widths, Option<Arc<Instance>>>>,
}

impl Book {
    pub(crate) fn new(rules: impl IntoIterator<Item = Arc<Rule>>) -> Book {
        let mut root_to_pages: Vec<Vec<Page>> =
            (0..3 * Op::ALL.len()).map(|_| Vec::new()).collect();
        let mut root_to_needs = vec![Vec::new(); root_to_pages.len()];
        for rule in rules {
            let PatternKind::Op(root, args) = &rule.pattern.kind else { continue };
            let needs = |position: usize| {
                (args.get(position).map_or(0, need) | ANYTHING).trailing_zeros() as u8
            };
            root_to_needs[shelf(*root, Shelf::of(&rule))].push(std::array::from_fn(needs));
            root_to_pages[shelf(*root, Shelf::of(&rule))]
                .push(Page { widths_to_instance: RwLock::default(), rule: rule.clone() });
        }
        Book { root_to_pages, root_to_needs }
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.root_to_pages.iter().flatten().any(|page| page.rule.name == name)
    }

    /// The pages that might match at `op`, where `held` is the contents of each operand.
    pub(super) fn with_root(
        &self,
        op: Op,
        kind: Shelf,
        held: [u128; 3],
    ) -> impl Iterator<Item = &Page> {
        let [a, b, c] = held.map(|it| it | ANYTHING);
        let fits = move |&[first, second, third]: &[u8; 3]| {
            ((a >> first & b >> second) | if op.commutes() { b >> first & a >> second } else { 0 })
                & c >> third
                & 1
                == 1
        };
        let pages =
            self.root_to_needs[shelf(op, kind)].iter().zip(&self.root_to_pages[shelf(op, kind)]);
        pages.filter(move |(needs, _)| fits(needs)).map(|(_, page)| page)
    }
}

impl Page {
    pub(super) fn instance(&self, widths: &Widths) -> Option<Arc<Instance>> {
        const SOUND: &str = "no thread panics while it holds the lock";
        if let Some(known) = self.widths_to_instance.read().expect(SOUND).get(widths) {
            return known.clone();
        }
        let instance = self.rule.instantiate(widths).map(Arc::new);
        self.widths_to_instance.write().expect(SOUND).insert(widths.clone(), instance.clone());
        instance
    }
}

impl Shelf {
    fn of(rule: &Rule) -> Shelf {
        match rule.crosses_lanes() {
            true => Shelf::Vectors,
            false if rule.is_over_reals() => Shelf::Reals,
            false => Shelf::Scalars,
        }
    }
}

fn shelf(root: Op, kind: Shelf) -> usize {
    3 * root as usize + kind as usize
}

pub(super) fn need(pattern: &Pattern) -> u128 {
    match pattern.kind {
        PatternKind::Value(_) => 0,
        PatternKind::Constant(_) | PatternKind::Literal(_) | PatternKind::Poison => CONSTANT,
        PatternKind::Op(op, ..) => op.bit(),
    }
}
