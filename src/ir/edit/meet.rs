//! Tells when two instructions do the same, and lets one do the work of both.
//!
//! Invariant: an instruction only loses promises here, so it stays right for its own users.

use crate::ir::attributes::Attributes;
use crate::ir::crossing::Cross;
use crate::ir::function::{Attachment, Function, InstId, Kind};
use crate::ir::lexer::Span;
use crate::ir::memory::Pointer;
use crate::ir::read_memory::RESULT_PROMISES;
use crate::semantics::Flags;

/// An instruction that is known only by its text may lose these attachments. It must share all
/// others that are no mere hints.
pub(in crate::ir) const DISPENSABLE: [&[u8]; 5] =
    [b"!tbaa", b"!tbaa.struct", b"!alias.scope", b"!noalias", b"!llvm.access.group"];

impl Kind {
    /// Without the flags that `meet` can take away.
    pub(crate) fn bare(&self) -> Kind {
        let mut bare = self.clone();
        if let Some(flags) = bare.flags_mut() {
            *flags = Flags::empty();
        }
        if let Kind::Pointer(Pointer::Address(address)) = &mut bare {
            address.wrapping = Default::default();
        }
        bare
    }

    /// Whether it has two operands that may change places.
    pub(crate) fn commutes(&self) -> bool {
        matches!(self, Kind::Op(op, _) | Kind::Mixed(op, _) | Kind::Lanewise(op, _) | Kind::Checked(op) if op.commutes())
    }

    fn flags_mut(&mut self) -> Option<&mut Flags> {
        match self {
            Kind::Op(_, flags) | Kind::Mixed(_, flags) | Kind::Lanewise(_, flags) => Some(flags),
            Kind::Cross(Cross::Reduce(_, flags)) => Some(flags),
            _ => None,
        }
    }
}

impl Function<'_> {
    /// Whether `a` and `b` do the same when their operands are the same, once they have met. It
    /// says nothing of the operands' values, of which a `Value::Other` is known by its text.
    pub(crate) fn are_alike(&self, a: InstId, b: InstId) -> bool {
        let (first, second) = (&self[a], &self[b]);
        let types = |id: InstId| self[id].operands.iter().map(|it| &it.ty).chain([&self[id].ty]);
        let is_spelled = |id: InstId| types(id).all(|it| it.is_spellable());
        types(a).eq(types(b))
            && match (&first.kind, &second.kind) {
                (Kind::Load(x), Kind::Load(y)) | (Kind::Store(x), Kind::Store(y)) => {
                    x.shape() == y.shape()
                }
                (Kind::ExtractValue(_) | Kind::InsertValue(_), _) if !is_spelled(a) => {
                    self.have_one_outline(a, b)
                }
                (Kind::Call { .. } | Kind::Opaque, _) => self.have_one_outline(a, b),
                (x, y) => first.is_pure() && x.bare() == y.bare(),
            }
    }

    /// Leaves `kept` only the flags, alignment, attributes and metadata that `gone` has too, so
    /// that it may run wherever either ran. The two must be alike.
    pub(crate) fn meet(&mut self, kept: InstId, gone: InstId) {
        let mut kind = self[kept].kind.clone();
        match (&mut kind, self[gone].kind.clone()) {
            (Kind::Load(own), Kind::Load(other)) | (Kind::Store(own), Kind::Store(other)) => {
                own.alignment = own.alignment.min(other.alignment);
            }
            (Kind::Pointer(Pointer::Address(own)), Kind::Pointer(Pointer::Address(other))) => {
                own.wrapping.in_bounds &= other.wrapping.in_bounds;
                own.wrapping.signed &= other.wrapping.signed;
                own.wrapping.unsigned &= other.wrapping.unsigned;
            }
            (own, mut other) => {
                own.flags_mut().zip(other.flags_mut()).into_iter().for_each(|it| *it.0 &= *it.1)
            }
        }
        let arguments = |id: InstId| self[id].operands.iter().map(|it| &it.attributes);
        let has_other_attributes = self[kept].is_pure()
            && (self[kept].attributes != self[gone].attributes
                || arguments(kept).ne(arguments(gone)));
        if kind != self[kept].kind || has_other_attributes {
            (self[kept].kind, self[kept].state.reprint) = (kind, true);
            self.touch();
        }
        self.keep_shared(kept, gone, |_| true);
        // A pure instruction that is printed from its fields has no attributes.
        if self[kept].is_pure() && self[kept].state.reprint {
            let inst = &mut self[kept];
            inst.attributes =
                Attributes { unmodelled: inst.attributes.unmodelled, ..<_>::default() };
            inst.operands.iter_mut().for_each(|it| it.attributes = None);
            let mut all = self.attachments(kept);
            all.retain(|it| !speaks_of_result(it) && it.kind != b"!noundef");
            self.set_attachments(kept, all);
        }
    }

    /// `meet`, where `kept` stays in its place and runs before `gone`. It loses only what could
    /// make it poison where `gone` is not.
    pub(crate) fn stand_in(&mut self, kept: InstId, gone: InstId) {
        match self[kept].kind {
            Kind::Load(_) if self[kept].attributes.noundef => {}
            Kind::Load(_) => self.keep_shared(kept, gone, speaks_of_result),
            _ => self.meet(kept, gone),
        }
    }

    /// Gives the new access `heir` what `old`, of the same bytes, says of aliasing.
    pub(crate) fn pass_on_aliasing(&mut self, heir: InstId, old: InstId) {
        let mut all = self.attachments(old);
        all.retain(|it| DISPENSABLE.contains(&&it.kind[..]) || it.kind == b"!invariant.load");
        self.set_attachments(heir, all);
    }

    /// Takes from `kept` each attachment that `matters` and that `gone` lacks.
    fn keep_shared(&mut self, kept: InstId, gone: InstId, matters: fn(&Attachment) -> bool) {
        let (mut all, others) = (self.attachments(kept), self.attachments(gone));
        let is_shared =
            |it: &Attachment| others.iter().any(|to| (&to.kind, &to.node) == (&it.kind, &it.node));
        let lost: Vec<_> = all.extract_if(.., |it| matters(it) && !is_shared(it)).collect();
        let (inst, loses) = (&mut self[kept], |kind: &[u8]| lost.iter().any(|it| it.kind == kind));
        if lost.is_empty() {
            return;
        }
        inst.attributes.noundef &= !loses(b"!noundef");
        if loses(b"!range") {
            inst.attributes.ranges.clear();
        }
        inst.state.reprint |= inst.can_be_printed();
        inst.state.attachments = Some(all.into());
        self.touch();
    }

    fn have_one_outline(&self, a: InstId, b: InstId) -> bool {
        let facts = |id: InstId| {
            let (inst, mut outline) = (&self[id], self.outline(id));
            outline.attachments.retain(|it| !DISPENSABLE.contains(&it.0));
            let text = |it: &crate::ir::lexer::Token| it.span.of(self.module.text);
            let attached =
                outline.attachments.iter().flat_map(|it| it.1.iter().map(text).chain([it.0]));
            let metadata: Vec<_> =
                attached.chain(outline.metadata_arguments.iter().map(text)).collect();
            let arguments: Vec<_> = inst.operands.iter().map(|it| &it.attributes).collect();
            let marks = (outline.alignment, outline.address_flags, outline.is_tail_call);
            (outline.words, marks, metadata, arguments, &inst.attributes, &inst.kind)
        };
        [a, b].iter().all(|&it| self[it].span != Span::default() && !self[it].state.reprint)
            && facts(a) == facts(b)
    }
}

fn speaks_of_result(attachment: &Attachment) -> bool {
    RESULT_PROMISES.contains(&&attachment.kind[..])
}
