//! Rules as an index holds them. The built-in ones were read when peepsat was built.
//!
//! Invariant: a built-in rule is unpacked when it is first matched or shown, and once.

use std::sync::{Arc, LazyLock, OnceLock};

use super::outline::{Library, Outline, Packed};
use super::rule::{Rule, Source};

const PACKED: &str = "the build script wrote these bytes";

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    postcard::from_bytes(include_bytes!(concat!(env!("OUT_DIR"), "/rules"))).expect(PACKED)
});
static SOURCES: LazyLock<Vec<Arc<Source>>> = LazyLock::new(|| {
    LIBRARY.files.iter().map(|&(file, text)| Arc::new(Source::new(file, text))).collect()
});
static BUILTIN: LazyLock<Vec<Builtin>> = LazyLock::new(|| {
    LIBRARY.rules.iter().map(|packed| Builtin { packed, rule: OnceLock::new() }).collect()
});

pub(crate) struct Builtin {
    packed: &'static Packed<'static>,
    rule: OnceLock<Arc<Rule>>,
}

#[derive(Clone)]
pub(crate) enum Entry {
    Builtin(&'static Builtin),
    Read(Arc<Rule>),
}

impl Entry {
    /// In the order of their files.
    pub(crate) fn builtin() -> impl Iterator<Item = Entry> + Clone {
        BUILTIN.iter().map(Entry::Builtin)
    }

    pub(crate) fn name(&self) -> &str {
        match self {
            Entry::Builtin(it) => it.packed.name,
            Entry::Read(rule) => &rule.name,
        }
    }

    pub(crate) fn outline(&self) -> Outline {
        match self {
            Entry::Builtin(it) => it.packed.outline,
            Entry::Read(rule) => rule.outline(),
        }
    }

    pub(crate) fn rule(&self) -> &Arc<Rule> {
        match self {
            Entry::Builtin(Builtin { packed, rule }) => rule.get_or_init(|| {
                let bare: Rule = postcard::from_bytes(packed.bytes).expect(PACKED);
                Arc::new(Rule { source: SOURCES[packed.file].clone(), ..bare })
            }),
            Entry::Read(rule) => rule,
        }
    }
}

impl From<Arc<Rule>> for Entry {
    fn from(rule: Arc<Rule>) -> Entry {
        Entry::Read(rule)
    }
}
