//! The functions of a lit test, each with what the patch makes of it.

use itertools::Itertools;

use super::sample::{Maker, Sample};
use crate::discover::fold::{Listing, input_name};
use crate::discover::patch::{Plan, bare};
use crate::rules::{Literal, NodeKind, Rule, Tree, Trees};
use crate::semantics::term::{Head, TermId};
use crate::semantics::{Flags, Op, Sort};

/// How many choices of constants a negative case gets.
const CHOICES: usize = 3;

/// How a case differs from the plain example.
#[derive(Clone, Default)]
pub(super) struct Twist {
    /// A part of the left side, and what stands in its place.
    change: Option<(Tree, Tree)>,
    escapes: Option<Tree>,
    /// This guard on values, or this promise, is not given.
    lacks: Option<usize>,
    is_vector: bool,
    is_negative: bool,
}

pub(super) struct Case {
    pub(super) name: String,
    pub(super) comment: String,
    /// The first that InstCombine leaves as it is gets used.
    pub(super) choices: Vec<Sample>,
    pub(super) twist: Twist,
}

impl Case {
    pub(super) fn plain(name: &str, choices: Vec<Sample>) -> Case {
        Case { name: name.into(), comment: String::new(), choices, twist: Twist::default() }
    }

    pub(super) fn is_negative(&self) -> bool {
        self.twist.is_negative
    }

    /// The function, and what the patch leaves of it, as one module.
    pub(super) fn module(
        &self,
        rule: &Rule,
        trees: &Trees,
        sample: &Sample,
        names: [&str; 2],
    ) -> Option<String> {
        let Twist { change, escapes, lacks, is_vector, is_negative } = &self.twist;
        let mut maker = Maker::new(sample);
        let change =
            |part: &Tree| change.as_ref().filter(|it| it.0 == *part).map(|it| it.1.clone());
        let before = maker.left(&trees.left, &change)?;
        let escapes = escapes.as_ref().map(|it| maker.made_of(it));
        let facts =
            maker.facts(rule, trees)?.into_iter().filter(|it| Some(it.0) != *lacks).collect_vec();
        let after =
            if *is_negative { before } else { maker.right(&trees.right, &Plan::of(trees))? };
        let terms = &maker.terms;
        let index_of = |id: TermId| {
            if let Head::Input(index) = terms[id].head { Some(index as usize) } else { None }
        };
        let inputs =
            terms.iter().filter_map(|(id, _)| Some((index_of(id)?, id))).sorted().collect_vec();
        let parameter = |&(index, id): &(usize, TermId)| {
            let promises = rule.guards.iter().enumerate().filter(|it| Some(it.0) != *lacks);
            let is_promised = promises.filter_map(|it| it.1.promise).any(|it| it.variable == index);
            (
                id,
                input_name(id, inputs.iter().map(|it| it.1)),
                if is_promised { "noundef " } else { "" },
            )
        };
        let function = |name: &str, result: TermId| {
            let mut listing = Listing::new(terms, name, inputs.iter().map(parameter).collect());
            listing.lanes = is_vector.then_some(2);
            listing.alike(before, result);
            facts.iter().for_each(|it| listing.assume(it.1));
            escapes.into_iter().for_each(|it| listing.escape(it));
            listing.value(before);
            listing.ret_as(result, before);
            listing
        };
        Some(Listing::module(&[function(names[0], before), function(names[1], after)]))
    }
}

/// All but the plain one: commuted, on vectors, with other users, and without each condition.
pub(super) fn twisted(rule: &Rule, trees: &Trees, sample: &Sample) -> Vec<Case> {
    let (plan, mut cases) = (Plan::of(trees), Vec::<Case>::new());
    let mut add = |stem: &str, comment: String, choices: Vec<Sample>, twist: Twist| {
        let count = cases.iter().filter(|it| it.name.starts_with(stem)).count();
        cases.push(Case { name: format!("{stem}{}", count + 1), comment, choices, twist });
    };
    let same = || vec![sample.clone()];
    let negative = Twist { is_negative: true, ..Twist::default() };
    let instructions = trees
        .left
        .parts()
        .into_iter()
        .filter(|it| it.is_instruction())
        .unique_by(|it| bare(it))
        .collect_vec();
    for &part in &instructions {
        if part.op().is_some_and(Op::commutes)
            && part.args.iter().all(|it| it.varies)
            && part.args[0] != part.args[1]
        {
            let swapped = Tree { args: part.args.iter().rev().cloned().collect(), ..*part };
            add(
                "commuted",
                String::new(),
                same(),
                Twist { change: Some((part.clone(), swapped)), ..Twist::default() },
            );
        }
    }
    if !rule.has(Op::is_on_addresses) && !trees.guards.iter().any(|it| it.varies) {
        add("splat", String::new(), same(), Twist { is_vector: true, ..Twist::default() });
    }
    for &part in &instructions[1..] {
        let is_negative = plan.uses_of(part).is_some();
        let comment = if is_negative { "With another user, nothing is saved." } else { "" };
        add(
            "multi_use",
            comment.into(),
            same(),
            Twist { escapes: Some(part.clone()), is_negative, ..Twist::default() },
        );
    }
    for (at, (guard, tree)) in
        rule.guards.iter().zip(&trees.guards).enumerate().filter(|it| !it.1.0.implicit)
    {
        let comment = format!("{} does not hold.", guard.text);
        let mut promises = rule.guards.iter().filter_map(|it| it.promise);
        match guard.promise {
            // One `noundef` stands for both promises.
            Some(own) if promises.by_ref().filter(|it| it.variable == own.variable).count() > 1 => {
            }
            None if !tree.varies => add(
                "negative",
                comment,
                sample.breaking(rule, trees, at, CHOICES),
                negative.clone(),
            ),
            _ => add("negative", comment, same(), Twist { lacks: Some(at), ..negative.clone() }),
        }
    }
    let mut symbols = Vec::new();
    for &part in &instructions {
        let NodeKind::Op(op, flags) = part.kind else { continue };
        let mut changed = |comment: String, new: Tree| {
            add(
                "negative",
                comment,
                same(),
                Twist { change: Some((part.clone(), new)), ..negative.clone() },
            )
        };
        for flag in flags - Flags::REWRITE {
            let new = Tree { kind: NodeKind::Op(op, flags - flag), ..part.clone() };
            changed(format!("The `{}` lacks{}.", op.name(), flag.spelled()), new);
        }
        for (at, arg) in
            part.args.iter().enumerate().filter(|it| !it.1.varies && it.1.sort == Sort::Integer)
        {
            let is_free = matches!(arg.kind, NodeKind::Variable(_)) && !symbols.contains(&arg.kind);
            symbols.push(arg.kind);
            if !is_free && sample.widths[arg.class] > 2 {
                let two =
                    Tree { kind: NodeKind::Literal(Literal::Natural(2)), args: Vec::new(), ..*arg };
                let mut new = part.clone();
                new.args[at] = Tree {
                    kind: NodeKind::Op(Op::Xor, Flags::empty()),
                    args: vec![arg.clone(), two],
                    ..*arg
                };
                changed(format!("The `{}` has another constant.", op.name()), new);
            }
        }
    }
    cases
}
