//! Typed, commutative matching of a rule's left side.

use egg::{Id, Language};
use smallvec::{SmallVec, smallvec};

use super::book::{CONSTANT, Page, Widths, bits};
use super::node::{Egraph, Node};
use crate::rules::{Pattern, PatternKind};
use crate::semantics::{Literal, Size};

/// How many matches one rule may have at one node.
const MAX_MATCHES: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Match {
    /// For each variable of the rule.
    pub(super) classes: SmallVec<[Option<Id>; 8]>,
    /// For each width class; zero until it is known.
    pub(super) widths: Widths,
}

/// The operators in the class `id`, with `CONSTANT` if it is one.
pub(super) fn contents(egraph: &Egraph, id: Id) -> u128 {
    let class = &egraph[id].data;
    if class.is_constant() { CONSTANT } else { class.operators }
}

/// The matches of `page` whose root is `node`.
pub(super) fn matches(egraph: &Egraph, page: &Page, node: &Node) -> Vec<Match> {
    let rule = page.rule();
    let widths = rule.classes.iter().map(|fixed| fixed.unwrap_or(0)).collect();
    let state = Match { classes: smallvec![None; rule.variables.len()], widths };
    let mut matcher = Matcher { egraph, state, pending: SmallVec::new(), found: Vec::new() };
    matcher.with_size(&rule.pattern, node.size, |matcher| matcher.operands(&rule.pattern, node));
    matcher.found
}

struct Matcher<'a> {
    egraph: &'a Egraph,
    state: Match,
    pending: SmallVec<[(&'a Pattern, Id); 8]>,
    found: Vec<Match>,
}

impl<'a> Matcher<'a> {
    /// Matches what is pending in every way, and leaves the state as it found it.
    fn proceed(&mut self) {
        let Some((pattern, id)) = self.pending.pop() else {
            if !self.found.contains(&self.state) {
                self.found.push(self.state.clone());
            }
            return;
        };
        let class = &self.egraph[id];
        let known = class.data.known;
        let size = Size { width: known.width, lanes: class.data.lanes };
        self.with_size(pattern, size, |matcher| match pattern.kind {
            PatternKind::Value(variable) | PatternKind::Constant(variable) => {
                let earlier = matcher.state.classes[variable].replace(class.id);
                if earlier.is_none_or(|earlier| earlier == class.id) {
                    matcher.proceed();
                }
                matcher.state.classes[variable] = earlier;
            }
            PatternKind::Literal(literal) if literal.value(known.width) == known.constant() => {
                matcher.proceed()
            }
            PatternKind::Poison if class.data.literal.as_deref().is_some_and(has_no_number) => {
                matcher.proceed()
            }
            PatternKind::Literal(_) | PatternKind::Poison => {}
            PatternKind::Op(op, ..) => {
                class
                    .nodes
                    .iter()
                    .filter(|node| node.op() == Some(op) && !node.children().contains(&class.id))
                    .for_each(|node| matcher.operands(pattern, node));
            }
        });
        self.pending.push((pattern, id));
    }

    fn operands(&mut self, pattern: &'a Pattern, node: &Node) {
        let PatternKind::Op(op, args) = &pattern.kind else { return };
        let mut ids: SmallVec<[Id; 4]> = node.children().into();
        for _ in 0..if op.commutes() && ids[0] != ids[1] { 2 } else { 1 } {
            let could_match = args
                .iter()
                .zip(&ids)
                .all(|(arg, &id)| bits(arg.need()) & !contents(self.egraph, id) == 0);
            if could_match && self.found.len() < MAX_MATCHES {
                let depth = self.pending.len();
                self.pending.extend(args.iter().zip(ids.iter().copied()).rev());
                self.proceed();
                self.pending.truncate(depth);
            }
            ids.reverse();
        }
    }

    fn with_size(&mut self, pattern: &Pattern, size: Size, rest: impl FnOnce(&mut Self)) {
        self.with_class(pattern.class, size.width, |matcher| match (pattern.lanes, size.lanes) {
            (None, None) => rest(matcher),
            (Some(class), Some(lanes)) => matcher.with_class(class, lanes.into(), rest),
            _ => {}
        });
    }

    fn with_class(&mut self, class: usize, number: u32, rest: impl FnOnce(&mut Self)) {
        let earlier = std::mem::replace(&mut self.state.widths[class], number);
        if earlier == 0 || earlier == number {
            rest(self);
        }
        self.state.widths[class] = earlier;
    }
}

fn has_no_number(lanes: &[Literal]) -> bool {
    !lanes.iter().any(|lane| matches!(lane, Literal::Number(_)))
}
