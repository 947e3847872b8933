//! Extraction against brute force, on random small graphs.

use fastrand::Rng;
use itertools::Itertools;

use super::{Choice, Classes, build, extract, extract_jointly};
use crate::gate::region::{Note, Region};
use crate::ir::Dialect;
use crate::search::candidates::Draft;
use crate::semantics::Op;
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::target::{Cost, Goal, Model, Use};

const OPERATORS: [Op; 6] = [Op::Add, Op::Sub, Op::And, Op::Shl, Op::Mul, Op::SMin];
/// The classes that need a choice. Two inputs and a constant follow them.
const OPEN: usize = 4;

/// Two inputs, and a root so dear that any small program is a gain.
fn region() -> Region {
    let mut terms = Terms::default();
    let [x, y] = [0, 1].map(|at| {
        terms.push(Term { head: Head::Input(at), width: 32, args: Default::default(), lanes: None })
    });
    let root = (0..20).fold(x, |last, _| terms.operation(Op::URem, 32, &[last, y]));
    let notes = terms
        .iter()
        .map(|(_, term)| Note { dies: term.op().is_some(), ..Note::default() })
        .collect();
    Region { terms, notes, root, root_use: Use::Result, facts: Vec::new() }
}

/// Any class may read any other, so some choices make cycles.
fn graph(rng: &mut Rng, draft: &mut Draft) -> Classes {
    let choice = |rng: &mut Rng| Choice {
        op: OPERATORS[rng.usize(..OPERATORS.len())],
        width: 32,
        lanes: None,
        args: [rng.usize(..OPEN + 2), rng.usize(..OPEN + 3)].into_iter().collect(),
    };
    let choices = (0..OPEN).map(|_| (0..rng.usize(1..4)).map(|_| choice(rng)).collect());
    let leaves = [TermId(0), TermId(1), draft.constant(32, 3)].map(Some);
    Classes {
        choices: choices.chain(vec![Vec::new(); 3]).collect(),
        ready: [None; OPEN].into_iter().chain(leaves).collect(),
    }
}

fn cheapest_of_all(draft: &mut Draft, classes: &Classes, roots: &[usize]) -> Option<Cost> {
    let price = |picks: Vec<&Choice>| {
        let mut class_to_term = classes.ready.clone();
        for (_, class) in (0..OPEN).cartesian_product(0..OPEN) {
            class_to_term[class] = build(draft, picks[class], &class_to_term);
        }
        draft.cost_of(&roots.iter().map(|&it| class_to_term[it]).collect::<Option<Vec<_>>>()?)
    };
    classes.choices[..OPEN].iter().multi_cartesian_product().filter_map(price).min()
}

#[test]
fn small_graphs_give_their_cheapest_program() {
    let (region, mut rng) = (region(), Rng::with_seed(5));
    let machines = ["aarch64", "x86-64"].map(|name| Model::shipped(name, Goal::Size).unwrap());
    let mut solvable = 0;
    for (model, _) in machines.iter().chain([&Model::ir()]).cartesian_product(0..300) {
        let mut draft = Draft::new(&region, model, Dialect::default());
        draft.may_grow = model.goal() != Goal::Ir;
        let (classes, limit) = (graph(&mut rng, &mut draft), draft.original_cost());
        let found = extract(&mut draft, &classes, limit, 500)
            .candidates
            .first()
            .and_then(|&it| draft.cost(it));
        assert_eq!(
            found,
            cheapest_of_all(&mut draft, &classes, &[0]),
            "{} {:?}",
            model.name(),
            classes.choices
        );
        solvable += usize::from(found.is_some());
    }
    assert!(solvable > 300, "{solvable}");
}

#[test]
fn several_roots_get_the_program_that_is_cheapest_for_all() {
    let (region, mut rng) = (region(), Rng::with_seed(6));
    let machines = ["arm32", "riscv64"].map(|name| Model::shipped(name, Goal::Size).unwrap());
    let (mut solvable, mut sharing) = (0, 0);
    for (model, turn) in machines.iter().chain([&Model::ir()]).cartesian_product(0..300) {
        let roots = &[0, 1, 2][..2 + turn % 2];
        let output = |&at: &usize| (TermId(region.root.0 - at as u32), Use::Value);
        let outputs = roots.iter().map(output).collect_vec();
        let mut draft = Draft::joint(&region, &outputs, model, Dialect::default());
        draft.may_grow = model.goal() != Goal::Ir;
        let classes = graph(&mut rng, &mut draft);
        let found = extract_jointly(&mut draft, &classes, roots, 500);
        let cost = found.as_ref().and_then(|terms| draft.cost_of(terms));
        let cheapest = cheapest_of_all(&mut draft, &classes, roots);
        assert_eq!(cost, cheapest, "{} {:?}", model.name(), classes.choices);
        solvable += usize::from(found.is_some());
        let paid = found.iter().flatten().flat_map(|&root| draft.paid(root));
        sharing += usize::from(paid.duplicates().next().is_some());
    }
    assert!(solvable > 300 && sharing > 100, "{solvable} {sharing}");
}
