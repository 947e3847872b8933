//! Finds the other operators for which a rule holds, and writes all as one template.
//!
//! Invariant: each variant is proved at every width at which the rule itself is.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::statement::{Form, Statement};
use crate::rules::{Flaw, NodeKind, Policy, Rule, Tree, Verdict, check, check_all};
use crate::semantics::{Flags, Int, Op, Shape, evaluate};

const MAX_ROWS: usize = 16;

/// Words that change places. A predicate of `fcmp` has an `f` before it.
const SIGNS: &str = "ult slt, ule sle, ugt sgt, uge sge, umin smin, umax smax, zext sext, lshr ashr, \
    nuw nsw, udiv sdiv, urem srem, ucmp scmp, uitofp sitofp, fptoui fptosi, uadd.sat sadd.sat, \
    usub.sat ssub.sat, ushl.sat sshl.sat, uadd.with.overflow sadd.with.overflow, \
    usub.with.overflow ssub.with.overflow, umul.with.overflow smul.with.overflow, \
    reduce.umin reduce.smin, reduce.umax reduce.smax";
const ORDERS: &str = "ult ugt, ule uge, slt sgt, sle sge, umin umax, smin smax, folt fogt, \
    fole foge, fult fugt, fule fuge, minnum maxnum, minimum maximum, floor ceil, \
    reduce.umin reduce.umax, reduce.smin reduce.smax";
const NEGATIONS: &str = "eq ne, ult uge, ule ugt, slt sge, sle sgt, foeq fune, fone fueq, \
    folt fuge, fole fugt, fogt fule, foge fult, ford funo";
const STRICTNESS: &str =
    "ult ule, ugt uge, slt sle, sgt sge, folt fole, fogt foge, fult fule, fugt fuge";
const ORDEREDNESS: &str = "folt fult, fole fule, fogt fugt, foge fuge, foeq fueq, fone fune";
/// Each kind of change. The first pair that has a word decides.
const CHANGES: [&[&str]; 15] = [
    &[SIGNS],
    &[SIGNS, "0 INT_MIN, -1 INT_MAX"],
    &[ORDERS],
    &[ORDERS, "0 -1, INT_MIN INT_MAX, negative nonnegative"],
    &[NEGATIONS],
    &[NEGATIONS, "and or, true false"],
    &["eq ne, true false"],
    &["and or"],
    &["and or, 0 -1, true false"],
    &[STRICTNESS],
    &[ORDEREDNESS],
    &["folt foeq, fogt foeq, ult eq, ugt eq, slt eq, sgt eq"],
    &["shl lshr, ctlz cttz, fshl fshr"],
    &["lshr ashr"],
    &["add sub, fadd fsub, fmul fdiv"],
];

/// The text of the template, if there is any variant.
pub(super) fn family(statement: &Statement, verdict: &Verdict) -> Option<String> {
    let (mut rows, mut tried) = (vec![statement.clone()], FxHashSet::default());
    let mut outlines: FxHashSet<_> = statement.rule()?.trees()?.left.outlines().collect();
    let mut next = 0;
    while let Some(row) = rows.get(next).cloned() {
        next += 1;
        let reaches = [2 + row.guards.len(), 2, 1];
        for (change, reach) in CHANGES.into_iter().cartesian_product(reaches) {
            let other = changed(&row, change, reach);
            if rows.len() == MAX_ROWS || other.left == row.left || !tried.insert(other.clone()) {
                continue;
            }
            let Some(rule) = other.rule() else { continue };
            let Some(left) = rule.trees().map(|it| it.left) else { continue };
            if !left.outlines().any(|it| outlines.contains(&it))
                && left.parts().into_iter().all(is_canonical)
                && is_as_proved(rule, verdict)
            {
                outlines.extend(left.outlines());
                rows.push(other);
            }
        }
    }
    (rows.len() > 1).then(|| template(&rows))
}

fn is_as_proved(rule: std::sync::Arc<Rule>, verdict: &Verdict) -> bool {
    check(&rule, Policy::QUICK).counterexample.is_none()
        && check_all(&[rule], Policy::STANDARD, |_| {}).iter().all(|it| {
            it.verdict.holds()
                && verdict.proved.iter().all(|mix| it.verdict.proved.contains(mix))
                && !it.flaws.iter().any(Flaw::is_fatal)
        })
}

/// With the change made in the first `reach` of the left side, the right side and the guards.
fn changed(statement: &Statement, change: &[&str], reach: usize) -> Statement {
    let mut new = statement.clone();
    let forms = [&mut new.left, &mut new.right].into_iter().chain(&mut new.guards).take(reach);
    let is_of_widths =
        |(at, form): &(usize, &mut Form)| *at > 1 && !form.reads('?') && !form.reads('#');
    forms.enumerate().filter(|it| !is_of_widths(it)).for_each(|it| exchange(it.1, change));
    new
}

fn exchange(form: &mut Form, change: &[&str]) {
    let prefix = if form.head() == "fcmp" { "f" } else { "" };
    let Form::List(items) = form else {
        return *form = exchanged(form.text(), change).map_or(form.clone(), Form::word);
    };
    let predicate = items.len().saturating_sub(3);
    for (at, item) in items.iter_mut().enumerate() {
        match exchanged(&format!("{prefix}{}", item.text()), change) {
            Some(new) if at == predicate => *item = Form::word(&new[prefix.len()..]),
            _ if at == predicate && !prefix.is_empty() => {}
            _ => exchange(item, change),
        }
    }
}

fn exchanged<'c>(word: &str, change: &[&'c str]) -> Option<&'c str> {
    let pairs = change.iter().flat_map(|it| it.split(", ")).filter_map(|it| it.split_once(' '));
    pairs.flat_map(|(a, b)| [(a, b), (b, a)]).find(|it| it.0 == word).map(|it| it.1)
}

/// Whether InstCombine would leave this instruction as it is, as far as its constant tells.
fn is_canonical(part: &Tree) -> bool {
    let (Some(op), [a, b], true) = (part.op(), &part.args[..], part.varies) else { return true };
    let Some(at) = [a, b].iter().position(|it| !it.varies) else { return true };
    if matches!((op, at), (Op::Ule | Op::Sle, _) | (Op::Sub | Op::FSub, 1)) {
        return false;
    }
    let literal = match part.args[at].kind {
        NodeKind::Literal(literal) if Op::ON_INTEGERS.contains(&op) => literal.value(8),
        _ => None,
    };
    let Some(literal) = literal else { return true };
    let width = if op.shape() == Shape::Test { 1 } else { 8 };
    let result = |x: u128| {
        let mut args = [Int::new(8, x); 2];
        args[at] = Int::new(8, literal);
        evaluate(op, width, &args)
    };
    // An order that singles out one value is written with `eq` or `ne`.
    let is_lopsided =
        matches!(op, Op::Ult | Op::Slt) && matches!((0..256).map(result).sum(), 1 | 255);
    !(is_lopsided || (0..256).map(result).all_equal() || (0..256).all(|x| result(x) == x))
}

/// One column for each set of words that change together.
fn template(rows: &[Statement]) -> String {
    let parts = rows.iter().map(Statement::parts).collect_vec();
    let (mut general, mut columns) = (rows[0].clone(), Vec::<(String, Vec<&str>)>::new());
    for place in 0..parts[0].len() {
        let cells = parts.iter().map(|row| row[place].text()).collect_vec();
        if cells.iter().all_equal() {
            continue;
        }
        if !columns.iter().any(|it| it.1 == cells) {
            let stem = column_name(cells[0]);
            let count =
                columns.iter().filter(|it| it.0.trim_end_matches(char::is_numeric) == stem).count();
            columns.push((
                if count == 0 { stem.into() } else { format!("{stem}{}", count + 1) },
                cells.clone(),
            ));
        }
        let column = columns.iter().find(|it| it.1 == cells).expect("it was added");
        general = general.with(place, &Form::word(&column.0));
    }
    // The name mentions enough columns to tell the rows apart.
    let mut words = general.title();
    for column in &columns {
        let named = |row: usize| {
            columns.iter().filter(|it| words.contains(&&*it.0)).map(|it| it.1[row]).collect_vec()
        };
        if !(0..rows.len()).map(named).all_unique() && !words.contains(&&*column.0) {
            words.push(&column.0);
        }
    }
    let list = |cells: Vec<&str>| match cells[..] {
        [cell] => cell.to_string(),
        _ => format!("({})", cells.join(" ")),
    };
    let table =
        (0..rows.len()).map(|row| list(columns.iter().map(|it| it.1[row]).collect())).join(" ");
    let rule = general.named(&format!("{}-{}", words.join("-"), rows[0].digest()), "  ");
    format!("(for {} in ({table})\n{rule})", list(columns.iter().map(|it| &*it.0).collect()))
}

fn column_name(word: &str) -> &'static str {
    let is_predicate = Op::from_predicate(word).or(Op::from_float_predicate(word)).is_some();
    match word {
        "true" | "false" | "0" | "-1" | "INT_MIN" | "INT_MAX" => "LIMIT",
        _ if is_predicate => "PRED",
        _ if Flags::from_word(word).is_some() => "FLAG",
        _ if word.contains("min") || word.contains("max") => "MINMAX",
        _ if Op::named(word).is_some_and(Op::is_cast) => "CAST",
        _ => "OP",
    }
}
