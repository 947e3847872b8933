//! Spells the instructions on pointers and memory.

use itertools::Itertools;

use super::cursor::Type;
use super::function::{Function, InstId, Kind};
use super::lexer::Span;
use super::memory::{Access, Address, Pointer, Stride};

impl Function<'_> {
    /// What stands after the `=`, for operands of the given types and spellings.
    pub(super) fn spell_memory(&self, id: InstId, args: &[(Type, String)]) -> String {
        let (inst, typed) = (&self[id], |(ty, text): &(Type, String)| format!("{ty} {text}"));
        let all = args.iter().map(typed).join(", ");
        let accessed = |access: &Access, ty: &Type| {
            access.other.map_or_else(|| ty.to_string(), |it| self.text_at(it.0))
        };
        match &inst.kind {
            Kind::Load(it) => {
                format!("load {}, {all}, align {}", accessed(it, &inst.ty), it.alignment)
            }
            Kind::Store(it) => {
                let (ty, address) = (accessed(it, &args[0].0), typed(&args[1]));
                format!("store {ty} {}, {address}, align {}", args[0].1, it.alignment)
            }
            Kind::Pointer(Pointer::Address(address)) => {
                format!("getelementptr{} {}, {all}", flags(address), self.element(address))
            }
            Kind::Pointer(Pointer::Select) => format!("select {all}"),
            Kind::Pointer(Pointer::Mask) => {
                format!("call ptr @llvm.ptrmask.p0.{}({all})", args[1].0)
            }
            Kind::Pointer(cast) => format!("{} {all} to {}", cast.opcode(), inst.ty),
            _ => unreachable!("it is no instruction on pointers"),
        }
    }

    fn element(&self, address: &Address) -> String {
        match address.strides[..] {
            _ if address.element != Span::default() => self.text_at(address.element),
            [Stride::Scaled(size @ 2..)] => format!("[{size} x i8]"),
            _ => "i8".to_string(),
        }
    }
}

fn flags(address: &Address) -> String {
    let wrapping = address.wrapping;
    let signed = if wrapping.in_bounds { " inbounds" } else { " nusw" };
    let words = [(wrapping.signed, signed), (wrapping.unsigned, " nuw")];
    words.into_iter().filter(|it| it.0).map(|it| it.1).collect()
}
