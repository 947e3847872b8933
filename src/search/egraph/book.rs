//! Rules made ready for matching.

use std::sync::{Arc, RwLock};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::rules::{Entry, Instance, Need, Outline, Rule, Shelf};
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

pub(super) struct Page {
    entry: Entry,
    widths_to_instance: RwLock<FxHashMap<Widths, Option<Arc<Instance>>>>,
}

impl Book {
    pub(crate) fn new(rules: impl IntoIterator<Item = impl Into<Entry>>) -> Book {
        let mut root_to_pages: Vec<Vec<Page>> =
            (0..3 * Op::ALL.len()).map(|_| Vec::new()).collect();
        let mut root_to_needs = vec![Vec::new(); root_to_pages.len()];
        for entry in rules.into_iter().map(Into::into) {
            let Outline { root: Need::Op(root), operands, shelf: kind, .. } = entry.outline()
            else {
                continue;
            };
            let needs = operands.map(|it| (bits(it) | ANYTHING).trailing_zeros() as u8);
            root_to_needs[shelf(root, kind)].push(needs);
            root_to_pages[shelf(root, kind)]
                .push(Page { entry, widths_to_instance: RwLock::default() });
        }
        Book { root_to_pages, root_to_needs }
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.root_to_pages.iter().flatten().any(|page| page.entry.name() == name)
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
    pub(super) fn rule(&self) -> &Rule {
        self.entry.rule()
    }

    pub(super) fn instance(&self, widths: &Widths) -> Option<Arc<Instance>> {
        const SOUND: &str = "no thread panics while it holds the lock";
        if let Some(known) = self.widths_to_instance.read().expect(SOUND).get(widths) {
            return known.clone();
        }
        let instance = self.rule().instantiate(widths).map(Arc::new);
        self.widths_to_instance.write().expect(SOUND).insert(widths.clone(), instance.clone());
        instance
    }
}

fn shelf(root: Op, kind: Shelf) -> usize {
    3 * root as usize + kind as usize
}

pub(super) fn bits(need: Need) -> u128 {
    match need {
        Need::Anything => 0,
        Need::Constant => CONSTANT,
        Need::Op(op) => op.bit(),
    }
}
