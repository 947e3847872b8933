//! What the steps of lowering share: the rule so far, and where an expression stands.

use crate::error::Fault;
use crate::rules::rule::{Guard, Node, NodeId, NodeKind, Variable};
use crate::rules::scope::{Definitions, Scope};
use crate::rules::sexp::{MAX_DEPTH, Sexp};
use crate::rules::typing::{Clash, Slot, Widths};

/// The guards that say what a variable is not. The last says both.
pub(super) const PROMISES: [&str; 3] = ["not-poison", "not-undef", "noundef"];

/// A rule under construction, whose classes are still slots of `widths`.
#[derive(Default)]
pub(in crate::rules) struct Lowering {
    pub(super) nodes: Vec<Node>,
    pub(super) notes: Vec<Note>,
    pub(super) variables: Vec<Variable>,
    pub(super) guards: Vec<Guard>,
    pub(super) width_names: Vec<(String, Slot)>,
    pub(super) widths: Widths,
}

/// What is known of a node while its rule is read.
#[derive(Clone, Copy)]
pub(super) struct Note {
    pub(super) offset: usize,
    pub(super) reads: Reads,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reads {
    Literals,
    Constants,
    Values,
}

/// Where an expression stands.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) scope: &'a Scope<'a>,
    pub(super) definitions: &'a Definitions<'a>,
    pub(super) part: Part,
    pub(super) depth: usize,
    /// Inside a definition of the prelude, the offset of its use.
    pub(super) blame: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Left,
    Right,
    Guard,
}

impl<'a> Place<'a> {
    /// What `sexp` stands for, and where that is read.
    pub(super) fn resolve(mut self, mut sexp: &'a Sexp<'a>) -> (&'a Sexp<'a>, Place<'a>) {
        while self.depth <= MAX_DEPTH
            && let Some(bound) = self.scope.lookup(sexp.text)
        {
            (sexp, self.scope) = bound;
            self.depth += 1;
        }
        (sexp, self)
    }
}

impl Lowering {
    pub(super) fn push(
        &mut self,
        kind: NodeKind,
        class: Slot,
        args: &[NodeId],
        offset: usize,
    ) -> NodeId {
        let reads = match kind {
            NodeKind::Variable(index) if self.variables[index].is_constant() => Reads::Constants,
            NodeKind::Variable(_) => Reads::Values,
            _ => args.iter().map(|&arg| self.notes[arg].reads).max().unwrap_or(Reads::Literals),
        };
        self.notes.push(Note { offset, reads });
        self.nodes.push(Node {
            kind,
            class,
            lanes: None,
            args: args.iter().map(|&arg| arg as u16).collect(),
        });
        self.nodes.len() - 1
    }
}

pub(super) fn clash(offset: usize, what: &str) -> impl FnOnce(Clash) -> Fault {
    move |Clash(a, b)| Fault::new(offset, format!("widths clash in {what}: i{a} and i{b}"))
}
