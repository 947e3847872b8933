//! Infers which parts of a rule are vectors, and which have the same number of lanes.

use super::state::{Lowering, Reads};
use crate::error::Fault;
use crate::rules::rule::{NodeId, NodeKind};
use crate::rules::typing::{Slot, Widths};
use crate::semantics::Op;

/// What unification takes for the number of lanes of a scalar.
const SCALAR: u32 = 0;

impl Lowering {
    /// Adds a class for each number of lanes, unless the rule is the same in every lane.
    pub(super) fn infer_lanes(
        &mut self,
        sides: [NodeId; 2],
        classes: &mut Vec<Option<u32>>,
    ) -> Result<(), Fault> {
        let names_lanes = |kind: NodeKind| match kind {
            NodeKind::Op(op, _) => !op.is_plain() && !op.sees_wave(),
            other => matches!(other, NodeKind::LanesOf(_) | NodeKind::LaneNumber),
        };
        let first = self.nodes.iter().position(|node| names_lanes(node.kind));
        for (node, note) in self.nodes.iter().zip(&self.notes) {
            if let NodeKind::Op(op, _) = node.kind
                && op.sees_wave()
                && (first.is_some() || !op.fits_rules())
            {
                let place = if op.fits_rules() { " beside vectors or poison" } else { "" };
                let cause = format!("a rule cannot name `{}`{place}", op.name());
                return Err(Fault::new(note.offset, cause));
            }
        }
        let Some(first) = first else { return Ok(()) };
        let crosses =
            |kind: NodeKind| matches!(kind, NodeKind::Op(op, _) if op.lane_letters().is_some());
        if !self.nodes[..=sides[0]].iter().any(|node| crosses(node.kind)) {
            let cause = "this needs a left side with an operator that crosses lanes";
            return Err(Fault::new(self.notes[first].offset, cause));
        }
        let mut counts = Widths::default();
        // Node `id` has the slot `id`, and the variables come next.
        (0..self.nodes.len() + self.variables.len()).for_each(|_| _ = counts.fresh(None));
        let mut vectors = Vec::new();
        let clash =
            |id: NodeId| Fault::new(self.notes[id].offset, "the numbers of lanes clash here");
        for id in 0..self.nodes.len() {
            self.tie_lanes(id, &mut counts, &mut vectors).ok_or_else(|| clash(id))?;
            let node = &self.nodes[id];
            if matches!(node.kind, NodeKind::Op(Op::Shuffle, _))
                && self.notes[usize::from(node.args[2])].reads == Reads::Values
            {
                return Err(Fault::new(self.notes[id].offset, "a mask must be a constant"));
            }
        }
        counts.unify(sides[0], sides[1]).map_err(|_| clash(sides[1]))?;
        // A side of a `bitcast` is a vector unless something makes it a scalar.
        let is_cast =
            |id: NodeId| matches!(self.nodes[id].kind, NodeKind::Op(op, _) if op.regroups());
        vectors.retain(|&(id, slot)| !is_cast(id) || counts.fixed(slot) != Some(SCALAR));
        if let Some(&(id, _)) = vectors.iter().find(|it| counts.fixed(it.1) == Some(SCALAR)) {
            return Err(clash(id));
        }
        // What nothing makes a vector is a scalar.
        let (start, mut roots) = (classes.len(), Vec::new());
        for &(_, slot) in &vectors {
            if !roots.contains(&counts.find(slot)) {
                roots.push(counts.find(slot));
                classes.push(counts.fixed(slot));
            }
        }
        let class_of =
            |slot: Slot| Some(start + roots.iter().position(|&it| it == counts.find(slot))?);
        let count = self.nodes.len();
        for (id, node) in self.nodes.iter_mut().enumerate() {
            node.lanes = class_of(id);
            if let NodeKind::LanesOf(variable) = node.kind {
                node.kind =
                    NodeKind::WidthOf(class_of(count + variable).expect("it is among the vectors"));
            }
        }
        Ok(())
    }

    /// Unifies what node `id` demands. `vectors` gets the slots that it needs to be vectors.
    fn tie_lanes(
        &self,
        id: NodeId,
        counts: &mut Widths,
        vectors: &mut Vec<(NodeId, Slot)>,
    ) -> Option<()> {
        let node = &self.nodes[id];
        let slots: Vec<Slot> =
            [id].into_iter().chain(node.args.iter().map(|&arg| arg.into())).collect();
        let letters = match node.kind {
            NodeKind::Variable(index) => {
                return counts.unify(id, self.nodes.len() + index).ok().map(drop);
            }
            NodeKind::LanesOf(index) => {
                vectors.push((id, self.nodes.len() + index));
                return Some(());
            }
            NodeKind::LaneNumber => "V".to_string(),
            NodeKind::Op(Op::Vector, _) => {
                counts.fix(id, node.args.len() as u32).ok()?;
                format!("V{}", "s".repeat(node.args.len()))
            }
            NodeKind::Op(Op::IsFPClass, _) => "==s".to_string(),
            NodeKind::Op(op, _) if let Some(letters) = op.lane_letters() => letters.to_string(),
            _ => "=".repeat(slots.len()),
        };
        for (letter, &slot) in letters.chars().zip(&slots) {
            match letter {
                's' => counts.fix(slot, SCALAR).ok()?,
                _ => counts.unify(slot, slots[letters.find(letter)?]).ok()?,
            };
            let is_open = matches!(letter, 'a' | 'b');
            vectors.extend((letter.is_uppercase() || is_open).then_some((id, slot)));
        }
        Some(())
    }
}
