//! Checks the types of what was matched, as far as IR's own rules leave them open.

use super::state::{Writer, width_of};
use crate::rules::{NodeKind, Tree};
use crate::semantics::{Form, Op, Sort};

/// Parts of the left side that IR gives one type.
struct Group<'t> {
    parts: Vec<&'t Tree>,
    /// An operator that takes nothing else shows their sort.
    has_known_sort: bool,
    /// They are the result of a compare, or the condition of a `select`.
    is_truth: bool,
}

impl Writer<'_> {
    pub(super) fn check_types(&mut self) {
        let left = &self.trees.left;
        for Group { parts, has_known_sort, is_truth } in groups(left) {
            let is_variable = |it: &&&Tree| it.varies && matches!(it.kind, NodeKind::Variable(_));
            let root = parts.iter().find(|it| **it == left);
            let Some(part) =
                root.or(parts.iter().find(is_variable)).or(parts.iter().find(|it| it.varies))
            else {
                continue;
            };
            if is_truth && root.is_none() {
                continue;
            }
            let ty = format!("{}->getType()", self.matched(part)).replace("(&I)->", "I.");
            let width = width_of(&ty, part.sort);
            match part.sort {
                Sort::Float => self.require(&format!("isProvedFormat({ty})")),
                Sort::Pointer if !has_known_sort => self.require(&format!("{ty}->isPointerTy()")),
                Sort::Integer if !has_known_sort => {
                    self.require(&format!("{ty}->isIntOrIntVectorTy()"))
                }
                _ => {}
            }
            let alike = self
                .types
                .iter()
                .filter(|it| it.0 == part.class)
                .max_by_key(|it| it.1 == part.sort);
            match (alike, self.rule.classes[part.class]) {
                (Some((_, sort, other)), _) if *sort == part.sort => {
                    self.give_up_if(&format!("{ty} != {other}"))
                }
                (_, Some(_)) if is_truth => {}
                (_, Some(fixed)) => self.give_up_if(&format!("{width} != {fixed}")),
                (Some((_, sort, other)), _) => {
                    self.give_up_if(&format!("{width} != {}", width_of(other, *sort)))
                }
                (None, None) => {}
            }
            self.types.push((part.class, part.sort, ty));
        }
        // The rule speaks of lanes, and one condition may choose for all lanes of a `select`.
        for select in left.parts().into_iter().filter(|it| it.varies && it.op() == Some(Op::Select))
        {
            if select.args[0].varies {
                let condition = self.matched(&select.args[0]);
                self.give_up_if(&format!(
                    "{condition}->getType()->isVectorTy() != I.getType()->isVectorTy()"
                ));
            }
        }
    }
}

fn groups(left: &Tree) -> Vec<Group<'_>> {
    let mut groups: Vec<Group> = Vec::new();
    for part in left.parts().into_iter().filter(|it| it.is_instruction()) {
        let Some(op) = part.op() else { continue };
        let members: Vec<(char, &Tree)> =
            op.width_letters().chars().zip([part].into_iter().chain(&part.args)).collect();
        for &(letter, member) in &members {
            let alike = members.iter().filter(|it| it.0 == letter && it.1.sort == member.sort);
            let takes_any = matches!(op, Op::Select | Op::Freeze | Op::ToBits | Op::FromBits)
                || op.form() == Form::Predicate;
            // Equal constants need not have one type.
            let parts = alike.map(|it| it.1).filter(|it| it.varies).collect();
            let mut new = Group {
                parts,
                has_known_sort: letter == 'b' || !takes_any,
                is_truth: letter == 'b',
            };
            let meets = |it: &Group, new: &Group| it.parts.iter().any(|it| new.parts.contains(it));
            while let Some(at) = groups.iter().position(|it| meets(it, &new)) {
                let old = groups.remove(at);
                new.parts.splice(..0, old.parts);
                new.is_truth |= old.is_truth;
                new.has_known_sort |= old.has_known_sort;
            }
            groups.push(new);
        }
    }
    groups.sort_by_key(|it| !it.parts.contains(&left));
    groups
}
