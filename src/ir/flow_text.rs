//! Spells phis and terminators whose edges have changed.

use bstr::ByteSlice;
use itertools::Itertools;

use super::function::{BlockId, Function, InstId, Kind};
use super::lexer::Span;

/// How the values and the blocks of a function are called, each with its `%`.
#[derive(Clone, Copy)]
pub(super) struct Names<'n> {
    pub(super) value: &'n dyn Fn(InstId) -> String,
    pub(super) block: &'n dyn Fn(BlockId) -> String,
}

impl Function<'_> {
    /// The name of `block` for people.
    pub(crate) fn display_label(&self, block: BlockId) -> String {
        format!("%{}", self.label(block).to_str_lossy())
    }

    /// Any instruction for people, on one line and without attachments.
    pub(crate) fn describe(&self, id: InstId) -> String {
        let names =
            Names { value: &|id| self.display_name(id), block: &|it| self.display_label(it) };
        let is_edited = self[id].state.reprint || self[id].state.list.is_some();
        match self[id].kind {
            Kind::Phi if self[id].ty.is_spellable() || is_edited => {
                format!("{} = {}", self.display_name(id), self.spell_flow(id, names, " "))
            }
            Kind::Br | Kind::Switch => self.spell_flow(id, names, " "),
            Kind::Unreachable => "unreachable".to_string(),
            _ if self[id].can_be_printed() => self.display(id),
            _ if self[id].state.reprint => self.display(id),
            _ => self.text_now(id),
        }
    }

    /// `text`, with the operands and labels that `id` now has.
    fn text_now(&self, id: InstId) -> String {
        let (inst, name) = (&self[id], |id| self.display_name(id));
        let values =
            inst.operands.iter().map(|it| (it.span, self.spell_value(it, it.value, &name)));
        let labels = inst.labels.iter().map(|it| (it.1, self.display_label(it.0)));
        let (mut text, mut start) = (Vec::new(), inst.span.start);
        let end = self.attachments_span(id).start;
        for (span, new) in
            values.chain(labels).sorted().chain([(Span { start: end, end }, String::new())])
        {
            text.extend(
                [Span { start, end: span.start }.of(self.module.text), new.as_bytes()].concat(),
            );
            start = span.end;
        }
        bstr::join(" ", text.fields()).to_str_lossy().into_owned()
    }

    /// A phi after its `=`, or a terminator. `gap` stands between the cases of a `switch`.
    pub(super) fn spell_flow(&self, id: InstId, names: Names, gap: &str) -> String {
        let inst = &self[id];
        let typed = |at: usize| {
            let operand = &inst.operands[at];
            format!("{} {}", operand.ty, self.spell_value(operand, operand.value, names.value))
        };
        let label = |at: usize| format!("label {}", (names.block)(inst.labels[at].0));
        match inst.kind {
            Kind::Phi => format!("phi {} [ {} ]", inst.ty, self.spell_inputs(id, names)),
            Kind::Br if inst.operands.is_empty() => format!("br {}", label(0)),
            Kind::Br => format!("br {}, {}, {}", typed(0), label(0), label(1)),
            Kind::Switch => {
                let indent = if gap == " " { "" } else { "  " };
                let case = |at| format!("{gap}{indent}{}, {}", typed(at), label(at));
                let cases = (1..inst.labels.len()).map(case).join("");
                format!("switch {}, {} [{cases}{gap}]", typed(0), label(0))
            }
            _ => "unreachable".to_string(),
        }
    }

    /// The inputs of a phi, without the first and the last bracket.
    pub(super) fn spell_inputs(&self, phi: InstId, names: Names) -> String {
        let inputs = self[phi].operands.iter().zip(&self[phi].labels);
        let mut spelled = inputs.map(|(operand, label)| {
            // Like names, the bytes of a constant pass through as characters.
            let value = match operand.value {
                super::Value::Other => {
                    operand.span.of(self.module.text).iter().map(|&it| char::from(it)).collect()
                }
                value => self.spell_value(operand, value, names.value),
            };
            format!("{value}, {}", (names.block)(label.0))
        });
        spelled.join(" ], [ ")
    }
}

impl super::Type {
    /// Whether its `Display` is the type's whole text. That of a pointer lacks the address space.
    pub(crate) fn is_spellable(&self) -> bool {
        match self {
            Self::Int(_) | Self::Float(_) | Self::Vector(..) => true,
            Self::Struct(fields) => !fields.is_empty() && fields.iter().all(Self::is_spellable),
            _ => false,
        }
    }
}
