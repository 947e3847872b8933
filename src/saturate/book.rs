//! Rules made ready for matching.

use std::sync::{Arc, RwLock};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::rules::{Instance, Pattern, PatternKind, Rule};
use crate::semantics::Op;

pub(super) type Widths = SmallVec<[u32; 6]>;

/// In a set of operators, this stands for a constant.
pub(super) const CONSTANT: u128 = 1 << 127;

pub(crate) struct Book {
    root_to_pages: Vec<Vec<Page>>,
}

pub(super) struct Page {
    pub(super) rule: Arc<Rule>,
    /// What the class of each of the root's operands must contain.
    pub(super) needs: [u128; 3],
    widths_to_instance: RwLock<FxHashMap<Widths, Option<Arc<Instance>>>>,
}

impl Book {
    pub(crate) fn new(rules: impl IntoIterator<Item = Arc<Rule>>) -> Book {
        let mut root_to_pages: Vec<Vec<Page>> = Op::EVERY.iter().map(|_| Vec::new()).collect();
        for rule in rules {
            let PatternKind::Op(root, args) = &rule.pattern.kind else { continue };
            let needs = std::array::from_fn(|position| args.get(position).map_or(0, need));
            root_to_pages[*root as usize].push(Page {
                needs,
                widths_to_instance: RwLock::default(),
                rule: rule.clone(),
            });
        }
        Book { root_to_pages }
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.root_to_pages.iter().flatten().any(|page| page.rule.name == name)
    }

    pub(super) fn with_root(&self, op: Op) -> &[Page] {
        &self.root_to_pages[op as usize]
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

pub(super) fn need(pattern: &Pattern) -> u128 {
    match pattern.kind {
        PatternKind::Value(_) => 0,
        PatternKind::Constant(_) | PatternKind::Literal(_) => CONSTANT,
        PatternKind::Op(op, ..) => op.bit(),
    }
}
