//! The top level of a rule file: its version, definitions, tables and templates.
//!
//! Invariant: an unknown form is an error, which leaves room for later versions.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lower::Lowering;
use super::rule::{Node, Rule, Source};
use super::sexp::{self, Sexp};
use crate::error::Fault;

const VERSION: &str = "1";
const MAX_RULES_IN_A_FILE: usize = 100_000;
/// In bytes of memory, after expansion.
const MAX_SIZE_OF_A_FILE: usize = 300_000_000;
const MAX_TEXT_OF_A_RULE: usize = 100_000;

static PRELUDE: LazyLock<Vec<Sexp<'static>>> =
    LazyLock::new(|| sexp::read(include_str!("prelude.rules")).expect("the prelude is balanced"));

/// What upper-case names stand for.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub(super) bindings: Vec<(&'a str, &'a Sexp<'a>)>,
    /// Where the names in the bound values are looked up; `None` is this scope itself.
    pub(super) home: Option<&'a Scope<'a>>,
    pub(super) parent: Option<&'a Scope<'a>>,
}

impl<'a> Scope<'a> {
    /// What `name` stands for, and the scope in which to read that.
    pub(super) fn lookup(&'a self, name: &str) -> Option<(&'a Sexp<'a>, &'a Scope<'a>)> {
        if !is_parameter(name) {
            return None;
        }
        std::iter::successors(Some(self), |scope| scope.parent).find_map(|scope| {
            let (_, value) = scope.bindings.iter().find(|(bound, _)| *bound == name)?;
            Some((*value, scope.home.unwrap_or(scope)))
        })
    }

    /// Appends `sexp` with its names filled in. Only for the scopes of templates, in which no
    /// name stands for itself.
    pub(super) fn render(&self, sexp: &Sexp, text: &mut String) -> Result<(), Fault> {
        let mut work: SmallVec<[(std::slice::Iter<Sexp>, &Scope); 8]> = SmallVec::new();
        work.push((std::slice::from_ref(sexp).iter(), self));
        while let Some((items, scope)) = work.last_mut() {
            let Some(mut item) = items.next() else {
                work.pop();
                text.extend((!work.is_empty()).then_some(')'));
                continue;
            };
            let mut scope = *scope;
            while let Some(bound) = scope.lookup(item.text) {
                (item, scope) = bound;
            }
            if text.len() > MAX_TEXT_OF_A_RULE {
                return Err(sexp.fault("this rule is too large"));
            } else if item.text == "_" {
                continue;
            } else if !text.is_empty() && !text.ends_with('(') {
                text.push(' ');
            }
            text.push_str(item.text);
            if item.is_list() {
                text.push('(');
                work.push((item.items.iter(), scope));
            }
        }
        Ok(())
    }
}

/// A `(define (NAME PARAMETERS...) BODY)`.
#[derive(Clone, Copy)]
pub(super) struct Definition<'a> {
    pub(super) parameters: &'a [Sexp<'a>],
    pub(super) body: &'a Sexp<'a>,
    /// Whether its offsets are the prelude's, and so useless in a message.
    pub(super) in_prelude: bool,
}

pub(super) type Definitions<'a> = FxHashMap<&'a str, Definition<'a>>;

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
            ("rule", [_, name, ..]) if !name.is_list() => {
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
            ("rule", _) => return Err(form.expected("(rule NAME LHS => RHS [if GUARDS...])")),
            ("for", [_, columns, word, rows, body @ ..]) if word.text == "in" => {
                (table(columns, rows.list("a list of rows")?)?, body)
            }
            ("for", [_, name, body @ ..]) if !name.is_list() => {
                (*self.tables.get(name.text).ok_or_else(|| name.expected("a table"))?, body)
            }
            ("for", _) => return Err(form.expected("(for (COLUMNS...) in (ROWS...) RULES...)")),
            _ => return Err(form.items.first().unwrap_or(form).expected("`rule` or `for`")),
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

fn is_parameter(name: &str) -> bool {
    name.as_bytes().first().is_some_and(u8::is_ascii_uppercase)
}

pub(super) fn parameters<'a>(names: &'a [Sexp<'a>]) -> Result<&'a [Sexp<'a>], Fault> {
    match names.iter().find(|name| !is_parameter(name.text)) {
        Some(bad) => Err(bad.expected("a name that starts with a capital letter")),
        None => Ok(names),
    }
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
