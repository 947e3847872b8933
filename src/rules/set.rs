//! Sets of rules, from files or built in.
//!
//! Invariant: names are unique in a set, and rules keep the order in which they were read.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use rustc_hash::FxHashMap;
use walkdir::WalkDir;

use super::check::{Policy, check};
use super::entry::Entry;
use super::expand;
use super::rule::{Rule, Source};
use crate::error::Error;
use crate::files::input::{MAX_RULE_FILE_BYTES, read_file};

static BUILTIN: LazyLock<RuleSet> = LazyLock::new(|| {
    let mut set = RuleSet::default();
    let added = Entry::builtin().try_for_each(|it| set.add(it.rule().clone()));
    added.unwrap_or_else(|error| panic!("a built-in rule is malformed: {error}"));
    set
});

#[derive(Clone, Debug, Default)]
pub(crate) struct RuleSet {
    rules: Vec<Arc<Rule>>,
    name_to_index: FxHashMap<String, usize>,
}

impl RuleSet {
    pub(crate) fn builtin() -> &'static RuleSet {
        &BUILTIN
    }

    /// Reads rules without checking that they are right. `file` is the name for messages.
    pub(crate) fn parse(file: &str, text: &str) -> Result<RuleSet, Error> {
        let mut set = RuleSet::default();
        set.read(file, text.as_bytes()).map(|()| set)
    }

    /// Reads a file, or every `.rules` file under a folder, without checking the rules.
    pub(crate) fn load(path: &Path) -> Result<RuleSet, Error> {
        let mut set = RuleSet::default();
        let mut files = vec![path.to_path_buf()];
        if path.is_dir() {
            let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
            let paths = entries.map_ok(|entry| entry.into_path());
            let paths = paths.filter_ok(|path| is_rule_file(path) && !path.is_dir());
            files = paths.try_collect().map_err(|error| Error::io(path)(error.into()))?;
        }
        if files.is_empty() {
            return Err(Error::Usage(format!("{}: no .rules file", path.display())));
        }
        for file in files {
            set.read(&file.display().to_string(), &read_file(&file, MAX_RULE_FILE_BYTES)?)?;
        }
        Ok(set)
    }

    /// Like `load`, but a rule that a quick check refutes as an identity of values is an error.
    /// Poison, undef and open widths are no harm, since every change is proved by itself.
    pub(crate) fn load_checked(path: &Path) -> Result<RuleSet, Error> {
        let set = RuleSet::load(path)?;
        let refuted = set.rules.par_iter().find_map_first(|rule| {
            let example = check(&rule.as_identity(), Policy::QUICK).counterexample?;
            Some(rule.error(format!("rule `{}` is wrong: {example}", rule.name)))
        });
        refuted.map_or(Ok(set), Err)
    }

    /// Adds the rules of `other`. A name may occur in both only for the very same rule, or to
    /// replace a built-in one, so that a new built-in rule never makes a file unusable.
    pub(crate) fn merge(&mut self, other: &RuleSet) -> Result<(), Error> {
        for rule in &other.rules {
            match self.name_to_index.get(&rule.name).map(|&index| &mut self.rules[index]) {
                Some(known) if known.text == rule.text => {}
                Some(known)
                    if BUILTIN.named(&rule.name).is_some_and(|it| std::ptr::eq(it, &**known)) =>
                {
                    *known = rule.clone()
                }
                _ => self.add(rule.clone())?,
            }
        }
        Ok(())
    }

    pub(crate) fn rules(&self) -> &[Arc<Rule>] {
        &self.rules
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Rule> {
        self.name_to_index.get(name).map(|&index| &*self.rules[index])
    }

    pub(crate) fn read(&mut self, file: &str, bytes: &[u8]) -> Result<(), Error> {
        let source = Arc::new(Source::new(file, bytes));
        let rules =
            expand::rules(&source).map_err(|fault| fault.located(file, source.text.as_bytes()))?;
        rules.into_iter().try_for_each(|rule| self.add(Arc::new(rule)))
    }

    fn add(&mut self, rule: Arc<Rule>) -> Result<(), Error> {
        if let Some(known) = self.named(&rule.name) {
            let (file, line) = known.location();
            return Err(rule.error(format!("`{}` is already defined at {file}:{line}", rule.name)));
        }
        self.name_to_index.insert(rule.name.clone(), self.rules.len());
        self.rules.push(rule);
        Ok(())
    }
}

pub(crate) fn is_rule_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rules"))
}

#[cfg(test)]
mod tests {
    use super::RuleSet;

    #[test]
    fn templates_give_each_rule_a_name_and_a_text() {
        let text = "(version 1) (for (OP NW) in ((add nsw) (xor _)) (for P in (eq ne)
            (rule cancel-OP (P (OP NW ?x #c) (not #c)) => (P ?x K) where (K (sub -1 #c)))))";
        let set = RuleSet::parse("test", text).unwrap();
        let names: Vec<&str> = set.rules().iter().map(|rule| rule.name.as_str()).collect();
        assert_eq!(names, ["cancel-add-eq", "cancel-add-ne", "cancel-xor-eq", "cancel-xor-ne"]);
        let rule = set.named("cancel-xor-ne").unwrap();
        let expected = "(ne (xor ?x #c) (not #c)) => (ne ?x K) where (K (sub -1 #c)))";
        assert_eq!(rule.text, format!("(rule cancel-xor-ne {expected}"));
        assert_eq!(rule.classes, [None, Some(1)]);
        assert_eq!(rule.instantiate(&[8, 1]).unwrap().guards.len(), 1);
        assert!(rule.instantiate(&[8, 8]).is_none());
    }
}
