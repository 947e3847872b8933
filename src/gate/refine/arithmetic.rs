//! The instructions that compute numbers from numbers.

use itertools::Itertools;

use super::x86::X86;
use crate::gate::lanes::{Lanes, Vary, across, is_modelled, lanewise};
use crate::ir::{Cross, Function, InstId, Kind, Operand, Type};
use crate::semantics::{Domain, Flags, Form, Op, can_vary};
use crate::solve::{Expr, Formula};

/// An instruction that has no other effect than undefined behaviour.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Pure {
    /// On a scalar or on each lane.
    Op(Op, Flags),
    Checked(Op),
    /// With whether the module is big-endian.
    Cross(Cross, bool),
    X86(X86),
    Freeze,
}

impl Pure {
    pub(super) fn of(function: &Function, id: InstId) -> Option<Pure> {
        let inst = &function[id];
        Some(match &inst.kind {
            Kind::Op(Op::Freeze, _)
            | Kind::Mixed(Op::Freeze, _)
            | Kind::Lanewise(Op::Freeze, _) => Pure::Freeze,
            &Kind::Op(op, flags) => Pure::Op(op, flags),
            &Kind::Mixed(Op::Select, flags) if flags.is_empty() => Pure::Op(Op::Select, flags),
            &Kind::Mixed(op, flags)
                if op.form() != Form::Predicate && !inst.attributes.unmodelled =>
            {
                function.has_default_floats().then_some(Pure::Op(op, flags))?
            }
            &Kind::Checked(op) => Pure::Checked(op),
            &Kind::Lanewise(op, _) if op.form() == Form::Overflow => Pure::Checked(op),
            &Kind::Lanewise(op, flags) => {
                is_modelled(function, id).then_some(Pure::Op(op, flags))?
            }
            Kind::Cross(cross) if is_modelled(function, id) => {
                Pure::Cross(cross.clone(), function.module.is_big_endian() == Some(true))
            }
            Kind::Call { callee, arguments } => {
                let x86 = X86::of(callee, inst)?;
                let is_plain =
                    |it: &Operand| it.attributes.as_ref().is_none_or(|it| !it.unmodelled);
                let plain = !inst.attributes.unmodelled
                    && inst.operands.iter().all(is_plain)
                    && inst.operands.len() == *arguments
                    && !function.outline(id).has("[")
                    && function.call_attributes(id).iter().all(|it| it.is_inert());
                plain.then_some(Pure::X86(x86))?
            }
            _ => return None,
        })
    }

    /// The result and the undefined behaviour, before any attribute. `vary` picks among the
    /// results of a float operator.
    pub(super) fn compute(
        &self,
        f: &mut Formula,
        ty: &Type,
        args: &[Lanes],
        vary: Vary,
    ) -> (Lanes, Expr) {
        let width = ty.lane_width().unwrap_or(f.width(args[0][0].bits));
        let fields = match self {
            &Pure::Op(op, flags) => return lanewise(f, (op, flags), width, args, vary),
            &Pure::Checked(op) => {
                let wrapping = op.wrapping().expect("a checked operator has a wrapping one");
                let parts = [(wrapping, width), (op, 1)].into_iter();
                parts
                    .flat_map(|(op, width)| lanewise(f, (op, Flags::empty()), width, args, vary).0)
                    .collect()
            }
            Pure::Cross(cross, big_endian) => across(f, (cross, *big_endian), ty, args, vary),
            Pure::X86(x86) => x86.compute(f, width, args),
            Pure::Freeze => unreachable!("the caller makes its choice"),
        };
        (fields, f.truth(false))
    }

    /// Whether it is a float operator with several results.
    pub(super) fn can_vary(&self) -> bool {
        matches!(*self, Pure::Op(op, flags) | Pure::Cross(Cross::Reduce(op, flags), _) if can_vary(op, flags))
    }

    /// Whether the same operands always give the same result.
    pub(super) fn is_function(&self) -> bool {
        *self != Pure::Freeze && !self.can_vary()
    }

    /// Whether it may read one lane for several of its own, each time anew if that is undef.
    pub(super) fn copies_lanes(&self) -> bool {
        match self {
            Pure::Cross(Cross::Shuffle(mask), _) => !mask.iter().flatten().all_unique(),
            _ => *self == Pure::X86(X86::ShuffleBytes),
        }
    }
}
