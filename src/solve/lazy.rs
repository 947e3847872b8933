//! Decides a query over a large formula by looking at as little of it as it can.
//!
//! An expression starts as free bits, and gets its clauses only once a model needs it. Facts, the
//! definitions of variables and the laws of functions come in likewise. Invariant: every clause
//! is true of the whole formula, so having no model is a proof at any stage.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::blast::{Blaster, Word, constant};
use super::depth::{STEP, cost, is_product};
use super::expr::{Expr, Kind};
use super::facts::Facts;
use super::formula::{Formula, Model};
use super::sat::Lit;
use crate::semantics::{Domain, Prim, Rounded};

/// How far below an expression its value is looked for.
const SIGHT: u32 = 6;
/// Facts and conditions that one round takes in.
const BATCH: usize = 6;
/// From these stages on, the search takes in more.
const NEIGHBOURS: u32 = 2;
const DEFINITIONS: u32 = 3;
const PRODUCTS: u32 = 5;
const EVERYTHING: u32 = 8;

/// What is known beside the formula.
pub(crate) trait Theory {
    fn formula(&mut self) -> &mut Formula;
    /// An expression that a variable equals.
    fn definition(&mut self, variable: Expr) -> Option<Expr>;
    /// The function and the argument that a variable is the result of.
    fn application(&self, variable: Expr) -> Option<(u32, Expr)>;
    fn facts(&self) -> Option<&Facts>;
}

impl Theory for Formula {
    fn formula(&mut self) -> &mut Formula {
        self
    }

    fn definition(&mut self, _: Expr) -> Option<Expr> {
        None
    }

    fn application(&self, _: Expr) -> Option<(u32, Expr)> {
        None
    }

    fn facts(&self) -> Option<&Facts> {
        None
    }
}

/// How far a search may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Effort {
    /// How often it may open more without a model that contradicts something in sight.
    pub(crate) stages: u32,
    pub(crate) work: u64,
}

pub(crate) enum Finding {
    Impossible,
    /// A model of everything but the facts that share nothing with the goal.
    Possible(Model),
    Unknown,
}

pub(crate) struct Search<'t, T> {
    theory: &'t mut T,
    blaster: Blaster,
    expr_to_word: FxHashMap<Expr, Word>,
    /// Those with free bits. A variable is among them until its definition has been asked for.
    open: FxHashSet<Expr>,
    variable_to_definition: FxHashMap<Expr, Expr>,
    /// What is asserted. The claim comes first.
    roots: Vec<Expr>,
    /// The expressions with bits, in the order in which they got them.
    order: Vec<Expr>,
    /// How many of `order` have had their facts looked up.
    triggered: usize,
    near_facts: Vec<u32>,
    seen_facts: FxHashSet<u32>,
    /// Under the current model.
    expr_to_value: FxHashMap<Expr, (Option<u128>, u32)>,
    stage: u32,
}

#[derive(PartialEq, Eq, Hash)]
enum Function {
    Given(u32),
    Primitive(Prim, u32),
    Rounded(Rounded, u32, u32),
}

impl<'t, T: Theory> Search<'t, T> {
    pub(crate) fn new(theory: &'t mut T) -> Self {
        let dead_ends = theory.facts().map_or(Vec::new(), |it| it.dead_ends.clone());
        Search {
            theory,
            blaster: Blaster::new(),
            expr_to_word: FxHashMap::default(),
            open: FxHashSet::default(),
            variable_to_definition: FxHashMap::default(),
            roots: Vec::new(),
            order: Vec::new(),
            triggered: 0,
            near_facts: dead_ends,
            seen_facts: FxHashSet::default(),
            expr_to_value: FxHashMap::default(),
            stage: 0,
        }
    }

    pub(crate) fn work(&self) -> u64 {
        self.blaster.sat.work
    }

    /// Can `claim` hold together with `context` and the facts?
    pub(crate) fn run(&mut self, claim: Expr, context: Expr, effort: Effort) -> Finding {
        self.assert(claim, STEP);
        self.assert(context, 0);
        loop {
            match self.blaster.sat.solve(effort.work) {
                Some(true) => self.expr_to_value.clear(),
                Some(false) => return Finding::Impossible,
                None => return Finding::Unknown,
            }
            let needed = self.needed();
            if self.repair(&needed) {
                continue;
            }
            loop {
                self.stage += 1;
                if self.stage > effort.stages {
                    return Finding::Unknown;
                }
                if self.widen(&needed) {
                    break;
                }
                if self.stage >= EVERYTHING {
                    return self.model(&needed);
                }
            }
        }
    }

    /// All that was taken in, as one goal in a formula of its own. If that has no model, the
    /// query has none.
    pub(crate) fn excerpt(&mut self) -> (Formula, Expr) {
        let f = self.theory.formula();
        let mut kept = FxHashSet::default();
        let mut goal = f.truth(true);
        let laws = self.variable_to_definition.iter().map(|(&a, &b)| (a, b));
        let mut laws: Vec<(Expr, Expr)> = laws.collect();
        laws.sort_unstable();
        let is_kept = |it: &&Expr| !self.open.contains(it) || is_product(f, **it);
        kept.extend(self.order.iter().filter(is_kept));
        let pairs = laws.iter().flat_map(|&(a, b)| [a, b]);
        let roots: Vec<Expr> = self.roots.iter().copied().chain(pairs).chain([goal]).collect();
        let (mut small, copies) = f.excerpt(&roots, &kept);
        let (asserted, pairs) = copies[..copies.len() - 1].split_at(self.roots.len());
        goal = asserted.iter().fold(copies[copies.len() - 1], |all, &it| small.and(all, it));
        for pair in pairs.chunks(2) {
            let equal = small.binary(Prim::Eq, pair[0], pair[1]);
            goal = small.and(goal, equal);
        }
        (small, goal)
    }

    fn assert(&mut self, root: Expr, depth: u32) {
        self.blast(root, depth);
        self.blaster.sat.add(&self.expr_to_word[&root]);
        self.roots.push(root);
    }

    /// Gives `root` bits, and clauses to what lies within `depth` of it and has no bits yet.
    fn blast(&mut self, root: Expr, depth: u32) {
        let mut work = vec![(root, depth, false)];
        while let Some((expr, depth, is_ready)) = work.pop() {
            if self.expr_to_word.contains_key(&expr) {
                continue;
            }
            let f = self.theory.formula();
            let word = match depth.checked_sub(cost(f, expr)) {
                _ if is_ready => self.circuit(expr),
                Some(below) => {
                    work.push((expr, depth, true));
                    work.extend(f.operands(expr).into_iter().map(|it| (it, below, false)));
                    continue;
                }
                None => {
                    self.open.insert(expr);
                    self.blaster.free(f.width(expr))
                }
            };
            self.expr_to_word.insert(expr, word);
            self.order.push(expr);
        }
    }

    fn circuit(&mut self, expr: Expr) -> Word {
        let f = self.theory.formula();
        let (width, of) = (f.width(expr), |it: Expr| &self.expr_to_word[&it][..]);
        self.blaster.sat.work += 8 + u64::from(width) / 4;
        match f.kind(expr) {
            Kind::Const(value) => constant(width, value),
            Kind::Binary(prim, a, b) => self.blaster.binary(prim, of(a), of(b)),
            Kind::Ite(condition, a, b) => self.blaster.choose(of(condition)[0], of(a), of(b)),
            Kind::Extract(a, low) => of(a)[low as usize..][..width as usize].into(),
            Kind::Concat(high, low) => [of(low), of(high)].concat(),
            Kind::SExt(a) => (0..width as usize).map(|at| of(a)[at.min(of(a).len() - 1)]).collect(),
            Kind::Var(_) | Kind::Rounded(..) => unreachable!("these stay open"),
        }
    }

    /// Gives an open expression its clauses. Returns whether there were any.
    fn close(&mut self, expr: Expr, depth: u32) -> bool {
        let word: Vec<Lit> = match self.theory.formula().kind(expr) {
            Kind::Rounded(..) => return false,
            _ if !self.open.remove(&expr) => return false,
            Kind::Var(_) => {
                let Some(definition) = self.theory.definition(expr) else { return false };
                self.variable_to_definition.insert(expr, definition);
                self.blast(definition, depth.max(STEP));
                self.expr_to_word[&definition].clone()
            }
            kind => {
                kind.operands().into_iter().for_each(|it| self.blast(it, depth));
                self.circuit(expr)
            }
        };
        self.blaster.equate(&word, &self.expr_to_word[&expr]);
        true
    }

    fn read(&self, expr: Expr) -> Option<u128> {
        self.expr_to_word.get(&expr).map(|word| self.blaster.read(word))
    }

    /// What the model says of `expr`, through at most `depth` expressions without bits.
    fn value(&mut self, expr: Expr, depth: u32) -> Option<u128> {
        match self.expr_to_value.get(&expr) {
            Some(&(value, tried)) if value.is_some() || tried >= depth => return value,
            _ => self.blaster.sat.work += 4,
        }
        let known = self.read(expr).or(self.theory.formula().as_constant(expr));
        let value = known.or_else(|| self.computed(expr, depth.checked_sub(1)?));
        self.expr_to_value.insert(expr, (value, depth));
        value
    }

    /// The value of `expr` by those of its operands.
    fn computed(&mut self, expr: Expr, depth: u32) -> Option<u128> {
        let f = self.theory.formula();
        let (kind, width) = (f.kind(expr), f.width(expr));
        match kind {
            Kind::Var(_) => return None,
            Kind::Ite(condition, a, b) => {
                let arm = if self.value(condition, depth)? == 1 { a } else { b };
                return self.value(arm, depth);
            }
            Kind::Binary(prim @ (Prim::And | Prim::Or), a, b) if width == 1 => {
                let (decisive, values) =
                    (u128::from(prim == Prim::Or), [a, b].map(|it| self.value(it, depth)));
                return if values.contains(&Some(decisive)) {
                    Some(decisive)
                } else {
                    values[0].and(values[1])
                };
            }
            _ => {}
        }
        let values = kind.operands().into_iter().map(|it| Some((it, self.value(it, depth)?)));
        let values: SmallVec<[_; 3]> = values.collect::<Option<_>>()?;
        let of = |it: Expr| values.iter().find(|value| value.0 == it).map_or(0, |it| it.1);
        Some(self.theory.formula().evaluate_one(expr, &Model::default(), of))
    }

    /// The open expressions and the variables that the roots need in the model, the nearest first,
    /// each with whether the claim needs it.
    fn needed(&mut self) -> Vec<(Expr, bool)> {
        let (mut needed, mut seen) = (Vec::new(), FxHashSet::default());
        for (at, &root) in self.roots.iter().enumerate() {
            let mut work = std::collections::VecDeque::from([root]);
            while let Some(expr) = work.pop_front() {
                if !seen.insert(expr) {
                    continue;
                }
                let holds = |it: Expr| self.blaster.sat.holds(self.expr_to_word[&it][0]);
                let f = self.theory.formula();
                match f.kind(expr) {
                    Kind::Var(_) => {
                        needed.push((expr, at == 0));
                        work.extend(self.variable_to_definition.get(&expr));
                        let argument = self.theory.application(expr).map(|it| it.1);
                        work.extend(argument.filter(|it| self.expr_to_word.contains_key(it)));
                    }
                    kind if self.open.contains(&expr) => {
                        needed.push((expr, at == 0));
                        let operands = kind.operands().into_iter().filter(|_| is_product(f, expr));
                        work.extend(operands.filter(|it| self.expr_to_word.contains_key(it)));
                    }
                    Kind::Ite(condition, a, b) => {
                        work.extend([condition, if holds(condition) { a } else { b }]);
                    }
                    Kind::Binary(prim @ (Prim::And | Prim::Or), a, b)
                        if f.width(expr) == 1 && holds(expr) == (prim == Prim::Or) =>
                    {
                        let prefers_b = holds(b) == holds(expr) && seen.contains(&b);
                        work.push_back(if holds(a) == holds(expr) && !prefers_b { a } else { b });
                    }
                    kind => work.extend(kind.operands()),
                }
            }
        }
        self.blaster.sat.work += 4 * seen.len() as u64;
        needed
    }

    /// Takes in what the model contradicts. Returns whether there was any.
    fn repair(&mut self, needed: &[(Expr, bool)]) -> bool {
        let mut wrong = Vec::new();
        for &(expr, _) in needed {
            let is_closable = self.open.contains(&expr) && !is_product(self.theory.formula(), expr);
            if is_closable
                && self.computed(expr, SIGHT).is_some_and(|it| Some(it) != self.read(expr))
            {
                wrong.push(expr);
            }
        }
        let mut laws = self.broken_laws(needed);
        if wrong.is_empty() && laws.is_empty() {
            laws = self.take_facts(|never, guard| never == Some(1) && guard != Some(0));
        }
        for &expr in wrong.iter().take(4 * BATCH) {
            self.close(expr, STEP);
        }
        laws.iter().for_each(|&law| self.assert(law, STEP));
        !wrong.is_empty() || !laws.is_empty()
    }

    /// What `expr` applies to which arguments, if it is known only as a function.
    fn application(&mut self, expr: Expr) -> Option<(Function, SmallVec<[Expr; 3]>)> {
        if let Some((function, argument)) = self.theory.application(expr) {
            return Some((Function::Given(function), [argument].into_iter().collect()));
        }
        let f = self.theory.formula();
        let function = match f.kind(expr) {
            Kind::Binary(prim, a, _) if is_product(f, expr) => {
                Function::Primitive(prim, f.width(a))
            }
            Kind::Rounded(prim, [a, ..]) => Function::Rounded(prim, f.width(a), f.width(expr)),
            _ => return None,
        };
        Some((function, f.operands(expr)))
    }

    /// That equal arguments give equal results, for the pairs in which the model says otherwise.
    fn broken_laws(&mut self, needed: &[(Expr, bool)]) -> Vec<Expr> {
        let (mut laws, mut call_to_first) = (Vec::new(), FxHashMap::default());
        for &(expr, _) in needed {
            let Some((function, mut arguments)) = self.application(expr) else { continue };
            let values = arguments.iter().map(|&it| self.value(it, SIGHT));
            let Some(mut values) = values.collect::<Option<SmallVec<[u128; 3]>>>() else {
                continue;
            };
            let commutes = matches!(
                function,
                Function::Primitive(Prim::Mul | Prim::UMulO | Prim::SMulO, _)
                    | Function::Rounded(Rounded::Add | Rounded::Mul, ..)
            );
            if commutes && values[0] > values[1] {
                values.swap(0, 1);
                arguments.swap(0, 1);
            }
            let entry = call_to_first.entry((function, values));
            let (first, theirs) = entry.or_insert((expr, arguments.clone())).clone();
            if self.read(first) != self.read(expr) {
                let f = self.theory.formula();
                let differ = f.differ(first, expr);
                let broken = arguments.iter().zip(theirs).fold(differ, |all, (&a, b)| {
                    let equal = f.binary(Prim::Eq, a, b);
                    f.and(all, equal)
                });
                laws.push(f.not(broken));
            }
        }
        laws.retain(|law| !self.roots.contains(law));
        laws
    }

    /// Some of the facts near the query that pass a test of what the model says of them.
    fn take_facts(&mut self, is_wanted: impl Fn(Option<u128>, Option<u128>) -> bool) -> Vec<Expr> {
        let Some(facts) = self.theory.facts() else { return Vec::new() };
        for expr in &self.order[std::mem::replace(&mut self.triggered, self.order.len())..] {
            let near = facts.trigger_to_facts.get(expr).into_iter().flatten();
            self.near_facts.extend(near.filter(|&&it| self.seen_facts.insert(it)));
        }
        let near: Vec<[Expr; 2]> =
            self.near_facts.iter().map(|&it| facts.all[it as usize]).collect();
        let (mut sure, mut unsure) = (Vec::new(), Vec::new());
        for (at, &[guard, never]) in near.iter().enumerate() {
            let guard = self.value(guard, 2 * SIGHT);
            if guard != Some(0) && is_wanted(self.value(never, 2 * SIGHT), guard) {
                if guard.is_some() { sure.push(at) } else { unsure.push(at) }
            }
            if sure.len() >= BATCH * (1 + self.stage as usize / 2) {
                break;
            }
        }
        let mut taken = if sure.is_empty() && self.stage >= NEIGHBOURS { unsure } else { sure };
        taken.truncate(BATCH * (1 + self.stage as usize / 2));
        let f = self.theory.formula();
        let law = |&at: &usize| {
            self.near_facts.remove(at);
            let both = f.and(near[at][0], near[at][1]);
            f.not(both)
        };
        taken.iter().rev().map(law).collect()
    }

    /// Whether something with bits of its own lies just below `expr`.
    fn touches(&mut self, expr: Expr, depth: u32) -> bool {
        let f = self.theory.formula();
        let mut operands = f.operands(expr);
        operands.retain(|it| f.as_constant(*it).is_none());
        operands.into_iter().any(|it| {
            self.expr_to_word.contains_key(&it) || (depth > 0 && self.touches(it, depth - 1))
        })
    }

    /// Takes in what the model says nothing of, by the stage. Returns whether there was any.
    fn widen(&mut self, needed: &[(Expr, bool)]) -> bool {
        let (stage, mut chosen, mut applied) = (self.stage, Vec::new(), Vec::new());
        let mut neighbours = 0;
        for &(expr, is_claimed) in needed {
            let application = self.application(expr);
            let f = self.theory.formula();
            let (is_variable, is_product) =
                (matches!(f.kind(expr), Kind::Var(_)), is_product(f, expr));
            let is_wanted = match (is_variable, is_product) {
                _ if !self.open.contains(&expr) => false,
                (true, _) => stage >= EVERYTHING || (is_claimed && stage >= DEFINITIONS),
                (_, true) => {
                    let is_wrong =
                        self.computed(expr, SIGHT).is_some_and(|it| Some(it) != self.read(expr));
                    is_wrong && stage >= if is_claimed { PRODUCTS } else { PRODUCTS + 1 }
                }
                _ if is_claimed || stage >= EVERYTHING => true,
                _ if stage >= NEIGHBOURS && neighbours < BATCH * stage as usize => {
                    let touches = self.touches(expr, 2);
                    neighbours += usize::from(touches);
                    touches
                }
                _ => false,
            };
            chosen.extend(is_wanted.then_some(expr));
            applied.extend(
                application.map(|it| (it, is_product && (is_claimed || stage >= PRODUCTS))),
            );
        }
        let facts = match stage >= NEIGHBOURS {
            true => self.take_facts(|never, guard| {
                never == Some(1) || (never.is_none() && (guard.is_some() || stage > PRODUCTS))
            }),
            false => Vec::new(),
        };
        let (before, depth) = (self.order.len(), STEP * (stage / 3).min(8));
        let mut function_to_count: FxHashMap<&Function, u32> = FxHashMap::default();
        applied.iter().for_each(|it| *function_to_count.entry(&it.0.0).or_default() += 1);
        for ((function, arguments), is_needed) in &applied {
            if *is_needed || (function_to_count[function] > 1 && stage >= NEIGHBOURS) {
                arguments.iter().for_each(|&it| self.blast(it, depth));
            }
        }
        let closed = chosen.into_iter().filter(|&it| self.close(it, depth)).count();
        facts.iter().for_each(|&fact| self.assert(fact, STEP));
        closed > 0 || !facts.is_empty() || self.order.len() > before
    }

    fn model(&mut self, needed: &[(Expr, bool)]) -> Finding {
        for &(expr, _) in needed {
            let is_variable = matches!(self.theory.formula().kind(expr), Kind::Var(_));
            if !is_variable && self.computed(expr, SIGHT) != self.read(expr) {
                return Finding::Unknown;
            }
        }
        let f = self.theory.formula();
        let variables = self.order.iter().filter(|&&it| matches!(f.kind(it), Kind::Var(_)));
        Finding::Possible(
            variables.map(|it| (*it, self.blaster.read(&self.expr_to_word[it]))).collect(),
        )
    }
}
