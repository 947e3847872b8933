//! Answers a query only once. Regions that differ in what a proof does not read give the same one.
//!
//! Invariant: an answer is worked out from the key alone, so remembering it changes no result.

use std::sync::{LazyLock, Mutex, MutexGuard};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::formula::{Expr, Formula, Kind};
use super::query::{Answer, Budget, Query, Taste};

/// Past this many expressions, all queries are forgotten, which bounds the memory.
const MAX_EXPRESSIONS: usize = 150_000;

#[derive(PartialEq, Eq, Hash)]
struct Key {
    nodes: Vec<(Kind, u32)>,
    goal: Expr,
    for_all: Vec<Expr>,
    shared: Vec<Expr>,
    budget: Budget,
    is_tidy: bool,
}

#[derive(Default)]
struct Memo {
    key_to_answer: FxHashMap<Key, (Taste, Answer)>,
    expressions: usize,
}

static MEMO: LazyLock<Mutex<Memo>> = LazyLock::new(Mutex::default);

/// What `solve` says of a copy of the query that holds nothing else.
pub(super) fn answer(
    formula: &Formula,
    query: &Query,
    budget: Budget,
    solve: impl FnOnce(&mut Formula, &Query) -> Answer,
) -> Answer {
    let cone = formula.cone(&[query.goal]);
    let (mut copy, copies) = formula.excerpt(&cone, &cone.iter().copied().collect());
    let copy_of = |expr: &Expr| cone.binary_search(expr).ok().map(|at| copies[at]);
    let key = Key {
        nodes: copy.nodes().to_vec(),
        goal: copies[cone.len() - 1],
        for_all: query.for_all.iter().filter_map(copy_of).collect(),
        shared: query.shared.iter().filter_map(copy_of).collect(),
        budget,
        is_tidy: formula.is_tidy(),
    };
    let answer = recall(&key, query.taste).unwrap_or_else(|| {
        let (for_all, shared) = (key.for_all.clone(), key.shared.clone());
        let answer =
            solve(&mut copy, &Query { goal: key.goal, for_all, shared, taste: query.taste });
        remember(key, query.taste, answer.clone());
        answer
    });
    let Answer::Possible(model) = answer else { return answer };
    let variables =
        cone.iter().zip_eq(&copies).filter(|it| matches!(formula.kind(*it.0), Kind::Var(_)));
    Answer::Possible(variables.filter_map(|(&old, new)| Some((old, *model.get(new)?))).collect())
}

pub(crate) fn forget_answers() {
    *memo() = Memo::default();
}

fn recall(key: &Key, taste: Taste) -> Option<Answer> {
    match memo().key_to_answer.get(key)? {
        (other, Answer::Possible(_)) if *other != taste => None,
        (_, answer) => Some(answer.clone()),
    }
}

fn remember(key: Key, taste: Taste, answer: Answer) {
    let mut memo = memo();
    if memo.expressions > MAX_EXPRESSIONS {
        *memo = Memo::default();
    }
    memo.expressions += key.nodes.len();
    memo.key_to_answer.insert(key, (taste, answer));
}

fn memo() -> MutexGuard<'static, Memo> {
    MEMO.lock().expect("no thread panics while it holds the lock")
}
