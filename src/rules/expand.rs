//! The top level of a rule file: its version, definitions, tables and templates.
//!
//! Invariant: an unknown form is an error, which leaves room for later versions.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use super::lower::Lowering;
use super::rule::{Node, Rule, Source};
use super::scope::{Definition, Definitions, Scope, parameters};
use super::sexp::{self, Sexp};
use super::slips::suggestion;
use crate::error::Fault;

const VERSION: &str = "1";
const MAX_RULES_IN_A_FILE: usize = 100_000;
/// In bytes of memory, after expansion.
const MAX_SIZE_OF_A_FILE: usize = 300_000_000;

static PRELUDE: LazyLock<Vec<Sexp<'static>>> =
    LazyLock::new(|| sexp::read(include_str!("prelude.rules")).expect("the prelude is balanced"));

#[derive(Clone, Copy)]
struct Table<'a> {
    columns: &'a [Sexp<'a>],
    rows: &'a [Sexp<'a>],
}

pub(super) fn rules(source: &Arc<Source>) -> Result<Vec<Rule>, Fault> {
    let forms = sexp::read(&source.text)?;
    match forms.first().map(|form| &form.items[..]) {
        Some([keyword, version]) if keyword.text == "version" && version.text == VERSION => {}
        Some([keyword, version]) if keyword.text == "version" => {
            return Err(version.expected(&format!("version {VERSION}, the only one known")));
        }
        _ => {
            let offset = forms.first().map_or(0, |form| form.offset);
            return Err(Fault::new(offset, format!("a rule file starts with (version {VERSION})")));
        }
    }
    let mut file = File::default();
    for form in PRELUDE.iter() {
        file.declare(form, true)?;
    }
    for form in &forms[1..] {
        if !file.declare(form, false)? {
            file.expand(source, form, &Scope::default(), 1)?;
        }
    }
    Ok(file.rules)
}

/// The rule that `text` would give in the place of `rule`, with the definitions in force there.
pub(super) fn restated(rule: &Rule, text: &str) -> Option<Rule> {
    let (forms, new) = (sexp::read(&rule.source.text).ok()?, sexp::read(text).ok()?);
    let mut file = File::default();
    for form in PRELUDE.iter().chain(forms.iter().take_while(|form| form.offset < rule.offset)) {
        file.declare(form, false).ok()?;
    }
    let (name, scope) = (rule.name.clone(), Scope::default());
    let read = file.lowering.rule(&rule.source, name, new.first()?, &scope, &file.definitions);
    Some(Rule { offset: rule.offset, ..read.ok()? })
}

impl Rule {
    /// Its text, after the definitions of its file that are in force there.
    pub(crate) fn standalone(&self) -> String {
        let forms = sexp::read(&self.source.text).unwrap_or_default();
        let earlier = forms.iter().filter(|it| it.offset < self.offset && keyword(it) == "define");
        earlier.map(|it| format!("{it}\n")).chain([self.text.clone()]).collect()
    }
}

#[derive(Default)]
struct File<'a> {
    definitions: Definitions<'a>,
    tables: FxHashMap<&'a str, Table<'a>>,
    lowering: Lowering,
    rules: Vec<Rule>,
    size: usize,
}

impl<'a> File<'a> {
    /// Takes in `form` if it is a definition or a table.
    fn declare(&mut self, form: &'a Sexp<'a>, in_prelude: bool) -> Result<bool, Fault> {
        match (keyword(form), &form.items[..]) {
            ("define", [_, head, body]) if !keyword(head).is_empty() => {
                let parameters = parameters(&head.items[1..])?;
                self.definitions.insert(keyword(head), Definition { parameters, body, in_prelude });
            }
            ("define", _) => return Err(form.expected("(define (NAME PARAMETERS...) BODY)")),
            ("table", [_, name, columns, rows @ ..]) if !name.is_list() => {
                self.tables.insert(name.text, table(columns, rows)?);
            }
            ("table", _) => return Err(form.expected("(table NAME (COLUMNS...) ROWS...)")),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// `rows` is the product of the sizes of the tables around `form`.
    fn expand(
        &mut self,
        source: &Arc<Source>,
        form: &Sexp,
        scope: &Scope,
        rows: usize,
    ) -> Result<(), Fault> {
        let (table, body) = match (keyword(form), &form.items[..]) {
            ("rule" | "identity", [_, name, ..]) if !name.is_list() => {
                if self.rules.len() == MAX_RULES_IN_A_FILE {
                    return Err(too_many(form));
                }
                let name = name_in(scope, name.text);
                let rule = self.lowering.rule(source, name, form, scope, &self.definitions)?;
                self.size += rule.text.len() + rule.nodes.len() * size_of::<Node>();
                if self.size > MAX_SIZE_OF_A_FILE {
                    return Err(form.fault("the rules of this file are too large in all"));
                }
                self.rules.push(rule);
                return Ok(());
            }
            (word @ ("rule" | "identity"), _) => {
                return Err(form.expected(&format!("({word} NAME LHS => RHS [if GUARDS...])")));
            }
            ("for", [_, columns, word, rows, body @ ..]) if word.text == "in" => {
                (table(columns, rows.list("a list of rows")?)?, body)
            }
            ("for", [_, name, body @ ..]) if !name.is_list() => {
                let unknown = || {
                    let hint = suggestion(name.text, self.tables.keys().copied());
                    name.fault(format!("expected a table, found `{}`{hint}", name.text))
                };
                (*self.tables.get(name.text).ok_or_else(unknown)?, body)
            }
            ("for", _) => return Err(form.expected("(for (COLUMNS...) in (ROWS...) RULES...)")),
            _ => {
                return Err(form
                    .items
                    .first()
                    .unwrap_or(form)
                    .expected("`rule`, `identity` or `for`"));
            }
        };
        if body.is_empty() {
            return Err(form.fault("this template holds no rule"));
        }
        // Every row gives a rule at least, so nested tables are refused before they are walked.
        let rows = rows.saturating_mul(table.rows.len());
        if rows > MAX_RULES_IN_A_FILE {
            return Err(too_many(form));
        }
        for row in table.rows {
            let bindings = table.columns.iter().map(|it| it.text).zip(cells(row)).collect();
            let inner = Scope { bindings, home: Some(scope), parent: Some(scope) };
            body.iter().try_for_each(|form| self.expand(source, form, &inner, rows))?;
        }
        Ok(())
    }
}

fn too_many(form: &Sexp) -> Fault {
    form.fault(format!("more than {MAX_RULES_IN_A_FILE} rules"))
}

fn keyword<'a>(form: &Sexp<'a>) -> &'a str {
    form.items.first().map_or("", |first| first.text)
}

/// A row of one atom needs no parentheses.
fn cells<'a>(row: &'a Sexp<'a>) -> &'a [Sexp<'a>] {
    if row.is_list() { &row.items } else { std::slice::from_ref(row) }
}

fn table<'a>(columns: &'a Sexp<'a>, rows: &'a [Sexp<'a>]) -> Result<Table<'a>, Fault> {
    let names = parameters(cells(columns))?;
    match rows.iter().find(|row| cells(row).len() != names.len()) {
        _ if names.is_empty() || rows.is_empty() => Err(columns.fault("this table is empty")),
        Some(bad) => Err(bad.fault(format!("expected a row of {} values", names.len()))),
        None => Ok(Table { columns: names, rows }),
    }
}

/// `name` with the words that are columns filled in. A template that the name does not mention
/// adds the first value of its row.
fn name_in(scope: &Scope, name: &str) -> String {
    let atom = |word: &str| {
        let bound = std::iter::successors(scope.lookup(word), |(it, home)| home.lookup(it.text));
        bound.last().map_or(word, |(value, _)| value.text).to_string()
    };
    let mut words: Vec<String> = name.split('-').map(atom).collect();
    let place = words.len();
    for template in std::iter::successors(Some(scope), |scope| scope.parent) {
        let mut columns = template.bindings.iter().map(|(column, _)| *column);
        if !columns.clone().any(|column| name.split('-').any(|word| word == column))
            && let Some(first) = columns.next()
        {
            words.insert(place, atom(first));
        }
    }
    words.join("-")
}
