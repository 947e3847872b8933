//! The end of lowering: width classes, the pattern, and the checks that need the whole rule.

use smallvec::SmallVec;

use super::state::{Lowering, Reads};
use crate::error::Fault;
use crate::rules::rule::{Class, Guard, NodeId, NodeKind, Pattern, PatternKind, Variable};
use crate::semantics::{Flags, Op, Shape};

/// The width of arithmetic on widths and literals alone, as in `(ult (width ?x) (width ?y))`.
const DEFAULT_WIDTH: u32 = 32;
const MAX_FREE_WIDTHS: usize = 8;

impl Lowering {
    /// The pattern, the classes, and the first of those that is a number of lanes.
    pub(super) fn finish(
        &mut self,
        lhs: NodeId,
        rhs: NodeId,
    ) -> Result<(Pattern, Vec<Option<u32>>, Class), Fault> {
        let mut classes = self.number_classes();
        // The guard of a computed constant needs this one.
        classes.extend((!classes.contains(&Some(1))).then_some(Some(1)));
        let first_lanes = classes.len();
        self.infer_lanes([lhs, rhs], &mut classes)?;
        let mut matched = Matched {
            classes: SmallVec::from_elem(false, classes.len()),
            variables: SmallVec::from_elem(false, self.variables.len()),
        };
        let pattern = self.pattern(lhs, &classes, &mut matched)?;
        for (node, note) in self.nodes.iter().zip(&self.notes) {
            let fault = |cause: String| Err(Fault::new(note.offset, cause));
            let unknown = |class: Class| classes[class].is_none() && !matched.classes[class];
            match node.kind {
                NodeKind::Variable(index) if matched.variables.get(index) == Some(&false) => {
                    let name = &self.variables[index].name;
                    return fault(format!("`{name}` is never an operand of the left side"));
                }
                NodeKind::WidthOf(class) if unknown(class) => {
                    return fault("the left side does not fix this width".into());
                }
                _ if note.reads != Reads::Literals && unknown(node.class) => {
                    return fault("the left side does not fix this width; use (: VALUE ?x)".into());
                }
                _ if node.lanes.is_some_and(unknown) => {
                    return fault("the left side does not fix the number of these lanes".into());
                }
                _ => {}
            }
        }
        for (fixed, _) in classes.iter_mut().zip(matched.classes).filter(|(_, matched)| !matched) {
            fixed.get_or_insert(DEFAULT_WIDTH);
        }
        if classes.iter().filter(|fixed| fixed.is_none()).count() > MAX_FREE_WIDTHS {
            let cause = format!("this rule has more than {MAX_FREE_WIDTHS} free widths");
            return Err(Fault::new(self.notes[lhs].offset, cause));
        }
        self.check_widths(&classes)?;
        Ok((pattern, classes, first_lanes))
    }

    /// Replaces slots by classes, in the order of first use.
    fn number_classes(&mut self) -> Vec<Option<u32>> {
        let mut classes = Vec::new();
        let mut slot_to_class: SmallVec<[Option<u16>; 64]> =
            SmallVec::from_elem(None, self.widths.len());
        let mut renumber = |slot: &mut usize| {
            let root = self.widths.find(*slot);
            *slot = usize::from(*slot_to_class[root].get_or_insert_with(|| {
                // Nodes of one fixed width share a class.
                let fixed = self.widths.fixed(root);
                let known = classes.iter().position(|&it| fixed.is_some() && it == fixed);
                known.unwrap_or_else(|| {
                    classes.push(fixed);
                    classes.len() - 1
                }) as u16
            }));
        };
        for node in &mut self.nodes {
            renumber(&mut node.class);
            if let NodeKind::WidthOf(of) = &mut node.kind {
                renumber(of);
            }
        }
        self.variables.iter_mut().for_each(|variable| renumber(&mut variable.class));
        classes
    }

    fn pattern(
        &mut self,
        id: NodeId,
        classes: &[Option<u32>],
        matched: &mut Matched,
    ) -> Result<Pattern, Fault> {
        let (class, note) = (self.nodes[id].class, self.notes[id]);
        let lanes = self.nodes[id].lanes;
        [class].into_iter().chain(lanes).for_each(|it| matched.classes[it] = true);
        let kind = match (self.nodes[id].kind, note.reads) {
            (NodeKind::Variable(index), reads) => {
                matched.variables[index] = true;
                let is_value = reads == Reads::Values;
                if is_value { PatternKind::Value(index) } else { PatternKind::Constant(index) }
            }
            (NodeKind::Literal(literal), _) => PatternKind::Literal(literal),
            (NodeKind::Op(Op::Poison, _), _) => PatternKind::Poison,
            (NodeKind::Op(Op::Freeze, _), _) => {
                return self.pattern(self.nodes[id].args[0].into(), classes, matched);
            }
            (NodeKind::Op(op, _), Reads::Values) => {
                let args = self.nodes[id].args.clone().into_iter();
                let args = args.map(|arg| self.pattern(arg.into(), classes, matched));
                PatternKind::Op(op, args.collect::<Result<_, _>>()?)
            }
            (_, Reads::Values) => {
                return Err(Fault::new(note.offset, "a pattern needs zext, sext or trunc here"));
            }
            _ => PatternKind::Constant(self.name_computed_constant(id, classes)),
        };
        Ok(Pattern { kind, class, lanes })
    }

    /// A fresh constant, with a guard that it equals node `id`.
    fn name_computed_constant(&mut self, id: NodeId, classes: &[Option<u32>]) -> usize {
        let (class, offset) = (self.nodes[id].class, self.notes[id].offset);
        let truth = classes.iter().position(|&it| it == Some(1)).expect("`finish` adds it");
        let index = self.variables.len();
        let name = format!("#({index})");
        let text = format!("{name} is the constant that the left side computes");
        self.variables.push(Variable { name, class });
        let fresh = self.push(NodeKind::Variable(index), class, &[], offset);
        let node = self.push(NodeKind::Op(Op::Eq, Flags::empty()), truth, &[fresh, id], offset);
        [fresh, node].into_iter().for_each(|it| self.nodes[it].lanes = self.nodes[id].lanes);
        self.guards.push(Guard {
            text,
            implicit: true,
            limits: false,
            node,
            promise: None,
            offset,
        });
        index
    }

    /// Rejects casts and literals that no choice of widths allows.
    fn check_widths(&self, classes: &[Option<u32>]) -> Result<(), Fault> {
        for (node, note) in self.nodes.iter().zip(&self.notes) {
            let cause = match (node.kind, classes[node.class]) {
                (NodeKind::Literal(literal), Some(width)) if literal.value(width).is_none() => {
                    format!("this literal does not fit i{width}")
                }
                (NodeKind::Op(op, _), to) if !node.args.is_empty() => {
                    let operand = self.nodes[usize::from(node.args[0])].class;
                    let casts = matches!(op.shape(), Shape::Widen | Shape::Narrow);
                    match (classes[operand], to) {
                        (Some(from), Some(to)) if !op.exists_at(from, to) => {
                            format!("there is no `{}` from i{from} to i{to}", op.name())
                        }
                        _ if casts && operand == node.class => {
                            format!("this `{}` would not change the width", op.name())
                        }
                        _ => continue,
                    }
                }
                _ => continue,
            };
            return Err(Fault::new(note.offset, cause));
        }
        Ok(())
    }
}

/// What matching the pattern fixes.
struct Matched {
    classes: SmallVec<[bool; 16]>,
    variables: SmallVec<[bool; 16]>,
}
